//! The stored integral tensor, for learners: four bytes a channel and corner.
//!
//! A learner compares one rectangle's descriptors across windows, by Euclidean distance. Most of
//! Kluckner's vector is then repeated or constant, so a read gives only the part that varies, scaled
//! to keep every distance: for each cue after the positions, √(2d + 1) times its mean (which the sigma
//! set lacks) and √(2d) times its row of the factor. That is 9 values for 36, or 49 for 171.

use super::cues::{Source, first_channel};
use super::moments::Moments;
use super::{Covariance, Cues, Form};
use crate::features::lanes::{cholesky, each};
use crate::features::{Pixels, Region, Table, View};
use crate::{Result, ensure};

impl Covariance {
    /// Regions can then be read on multiples of `step`, a power of two.
    pub fn table(&self, image: Pixels<'_>, step: usize) -> Result<Table<u32>> {
        ensure!(self.form != Form::Matrix, "a table gives Kluckner's vector or the sigma set, not a matrix");
        let (size, depth) = (image.whole(), first_channel(self.cues.count()));
        let (source, mut packed) = (Source::new(self.cues, image, size)?, vec![[0; 4]; size.width()]);
        Table::accumulate(size, depth, step, false, &mut |y, columns| source.add_row(y, &mut packed, columns))
    }

    /// The length of what [`Self::read`] writes.
    pub fn dimensions(&self) -> usize {
        first_channel(self.cues.count()) - if self.form == Form::Kluckner { 0 } else { self.cues.count() - 2 }
    }

    #[inline(always)]
    pub fn read<const L: usize>(&self, table: View<'_, u32, L>, region: Region, out: &mut [[f32; L]]) {
        match self.cues {
            Cues::Gradients => self.read_cues::<4, { first_channel(4) }, L>(table, region, out),
            Cues::Tuzel => self.read_cues::<9, { first_channel(9) }, L>(table, region, out),
        }
    }

    #[inline(always)]
    fn read_cues<const D: usize, const DEPTH: usize, const L: usize>(
        &self,
        table: View<'_, u32, L>,
        region: Region,
        out: &mut [[f32; L]],
    ) {
        let mut sums = [[0; L]; DEPTH];
        table.sums(region, &mut sums, |sum| sum);
        let corner = [[region.x1 as u32; L], [region.y1 as u32; L]];
        let size = [[region.width() as f64; L], [region.height() as f64; L]];
        let Moments { mean, mut matrix } = Moments::<D, L>::new(&sums, corner, size);
        cholesky(matrix.as_flattened_mut(), D, self.epsilon);
        let (mean_scale, factor_scale) = (((2 * D + 1) as f64).sqrt(), ((2 * D) as f64).sqrt());
        let mut at = 0;
        for cue in 2..D {
            if self.form == Form::Kluckner {
                out[at] = each(|l| (mean_scale * mean[cue][l]) as f32);
                at += 1;
            }
            for entry in &matrix[cue][..cue + 1] {
                out[at] = each(|l| (factor_scale * entry[l]) as f32);
                at += 1;
            }
        }
    }
}
