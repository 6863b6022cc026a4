//! An integral histogram of orientations, for learners: four bytes a bin and corner.
//!
//! Any rectangle is read as one block of 2x2 cells. Votes are interpolated between bins, but a
//! rectangle sum cannot interpolate between cells or apply a Gaussian window.

use super::votes::{Field, Votes};
use super::{Norm, Orientations};
use crate::Result;
use crate::features::{Region, Table, View};

/// Votes are counted in units of 1 / `UNIT`.
const UNIT: f32 = 64.0;
/// Longer votes are cut to this many units, so that a cell of 128x128 fits 31 bits. An image's
/// gradients stay far below it.
const MAX_VOTE: f32 = 131_071.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quarters {
    pub orientations: Orientations,
    pub norm: Norm,
}

impl Quarters {
    /// `field` covers `size`. Regions can then be read on multiples of `step`, a power of two.
    pub fn table(&self, field: &mut dyn Field, size: Region, step: usize) -> Result<Table<u32>> {
        let (bins, mut votes) = (self.orientations.bins(), Votes::new(self.orientations, size.width()));
        Table::<u32>::accumulate(size, bins, step, &mut |y, columns| {
            votes.cast(field, y);
            for x in 0..size.width() {
                let bin = votes.bin[x] as usize;
                let next = if bin + 1 == bins { 0 } else { bin + 1 };
                for (bin, vote) in [(bin, votes.lower[x]), (next, votes.upper[x])] {
                    columns.add(x, bin, (vote * UNIT + 0.5).min(MAX_VOTE) as u32);
                }
            }
        })
    }

    /// The length of what [`Self::read`] writes.
    pub fn dimensions(&self) -> usize {
        4 * self.orientations.bins()
    }

    /// The histograms of the region's quarters in reading order, normalised together. The cuts are
    /// rounded down to the lattice.
    #[inline(always)]
    pub fn read<const L: usize>(&self, table: View<'_, u32, L>, region: Region, out: &mut [[f32; L]]) {
        let (Region { x1, y1, x2, y2 }, bins) = (region, self.orientations.bins());
        let (xs, ys) = ([x1, (x1 + x2) / 2, x2], [y1, (y1 + y2) / 2, y2]);
        for cell in 0..4 {
            let (column, row) = (cell % 2, cell / 2);
            let quarter = Region { x1: xs[column], y1: ys[row], x2: xs[column + 1], y2: ys[row + 1] };
            table.sums(quarter, &mut out[cell * bins..][..bins], |sum| sum as i32 as f32 / UNIT);
        }
        self.norm.apply(out);
    }
}
