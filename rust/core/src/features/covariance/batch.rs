//! Descriptors of a batch of regions of any size.
//!
//! The whole tensor would take up to 392 bytes a pixel in 64-bit sums, so it is swept and never stored.

use super::cues::{Source, first_channel};
use super::moments::Moments;
use super::{Covariance, Cues, Form};
use crate::features::columns::{regions_per_sweep, sweep};
use crate::features::lanes::{LANES, cholesky, each};
use crate::features::{Batch, Pixels};
use crate::{Result, ensure, with_simd};

impl Covariance {
    /// Fills `out` with a descriptor of [`Self::shape`] for each region.
    pub fn describe(&self, image: Pixels<'_>, regions: Batch<'_>, out: &mut [f32]) -> Result<()> {
        regions.in_clusters(out, self.shape().iter().product(), |regions, out| {
            self.of_cluster(image, regions, out)
        })
    }

    fn of_cluster(&self, image: Pixels<'_>, regions: Batch<'_>, out: &mut [f32]) -> Result<()> {
        let source = Source::new(self.cues, image, regions.bounds())?;
        let (depth, len) = (first_channel(self.cues.count()), self.shape().iter().product());
        regions.fill(out, len, regions_per_sweep(regions), |regions, out| {
            for region in regions.iter() {
                ensure!(
                    region.area() > 1,
                    "region {region} is 1x1, but a covariance needs at least 2 pixels"
                );
            }
            let (mut sums, mut packed) =
                (vec![0; regions.count() * depth], vec![[0; 4]; regions.bounds().width()]);
            sweep(regions, depth, &mut |y, columns| source.add_row(y, &mut packed, columns), &mut sums);
            match self.cues {
                Cues::Gradients => self.finish::<4>(regions, &sums, out),
                Cues::Tuzel => self.finish::<9>(regions, &sums, out),
            }
            Ok(())
        })
    }

    fn finish<const D: usize>(&self, regions: Batch<'_>, sums: &[i64], out: &mut [f32]) {
        let (depth, len) = (first_channel(D), self.shape()[0] * D);
        let (mut gathered, mut values) = (vec![[0; LANES]; depth], vec![[0.0; LANES]; len]);
        with_simd!(_ => for (group, out) in out.chunks_mut(LANES * len).enumerate() {
            let (mut corner, mut size) = ([[0; LANES]; 2], [[0.0; LANES]; 2]);
            for l in 0..LANES {
                let index = (group * LANES + l).min(regions.count() - 1);
                let region = regions.get(index).within(regions.bounds());
                (corner[0][l], corner[1][l]) = (region.x1 as i64, region.y1 as i64);
                (size[0][l], size[1][l]) = (region.width() as f64, region.height() as f64);
                for (lanes, &sum) in gathered.iter_mut().zip(&sums[index * depth..][..depth]) {
                    lanes[l] = sum;
                }
            }
            self.embed(Moments::<D, LANES>::new(&gathered, corner, size), values.as_chunks_mut().0);
            for (l, descriptor) in (0..LANES).zip(out.chunks_exact_mut(len)) {
                for (slot, lanes) in descriptor.iter_mut().zip(&values) {
                    *slot = lanes[l];
                }
            }
        });
    }

    #[inline(always)]
    fn embed<const D: usize>(&self, moments: Moments<D, LANES>, mut points: &mut [[[f32; LANES]; D]]) {
        let Moments { mut mean, mut matrix } = moments;
        match self.form {
            Form::Matrix => {
                for (row, values) in points.iter_mut().enumerate() {
                    for (column, value) in values.iter_mut().enumerate() {
                        *value = each(|l| matrix[row.max(column)][row.min(column)][l] as f32);
                    }
                }
                return;
            }
            Form::SigmaSet => mean = [[0.0; LANES]; D],
            Form::Kluckner => {
                for cue in 0..D {
                    points[0][cue] = each(|l| mean[cue][l] as f32);
                }
                points = &mut points[1..];
            }
        }
        cholesky(matrix.as_flattened_mut(), D, self.epsilon);
        let reach = (D as f64).sqrt();
        for column in 0..D {
            for cue in 0..D {
                points[column][cue] = each(|l| (mean[cue][l] + reach * matrix[cue][column][l]) as f32);
                points[D + column][cue] = each(|l| (mean[cue][l] - reach * matrix[cue][column][l]) as f32);
            }
        }
    }
}
