//! An integral histogram of orientations, for learners: four bytes a bin and corner.
//!
//! Any rectangle is read as one block of 2x2 cells. Votes are interpolated between bins, but a
//! rectangle sum cannot interpolate between cells or apply a Gaussian window.

use super::votes::{Field, Votes};
use super::{Norm, Orientations};
use crate::features::{Region, Table, View};
use crate::{Result, with_simd};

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
        let (width, mut places, mut amounts) = (size.width(), vec![0; size.width()], vec![0; size.width()]);
        Table::<u32>::accumulate(size, bins, step, true, &mut |y, columns| {
            votes.cast(field, y);
            with_simd!(_ => for (next, shares) in [(0, &votes.lower), (1, &votes.upper)] {
                let (own, shares, shift) = (&votes.bin[..width], &shares[..width], step.ilog2());
                let (places, amounts) = (&mut places[..width], &mut amounts[..width]);
                for x in 0..width {
                    let bin = own[x] as u32 + next;
                    places[x] = columns.place(x as u32 >> shift, if bin == bins as u32 { 0 } else { bin });
                    // Adding 2^23 leaves a whole number in the low bits. A cast would not be vectorised.
                    let whole = (shares[x] * UNIT + 0.5).min(MAX_VOTE).floor();
                    amounts[x] = (whole + 8_388_608.0).to_bits() & 0x7f_ffff;
                }
                let sums = columns.all_mut();
                for (&place, &amount) in places.iter().zip(&*amounts) {
                    sums[place as usize] = sums[place as usize].wrapping_add(amount);
                }
            });
        })
    }

    /// The length of a block.
    pub fn dimensions(&self) -> usize {
        4 * self.orientations.bins()
    }

    #[cfg(test)]
    pub fn read<const L: usize>(&self, table: View<'_, u32, L>, region: Region, out: &mut [[f32; L]]) {
        self.read_raw(table, region, out);
        self.normalise(out);
    }

    #[inline(always)]
    pub fn normalise<const L: usize>(&self, block: &mut [[f32; L]]) {
        self.norm.apply(block);
    }

    /// The histograms of the region's quarters in reading order, to be normalised together. The cuts are
    /// rounded down to the lattice. It may overwrite the rest of `out`.
    #[inline(always)]
    pub fn read_raw<const L: usize>(&self, table: View<'_, u32, L>, region: Region, out: &mut [[f32; L]]) {
        let (Region { x1, y1, x2, y2 }, bins) = (region, self.orientations.bins());
        let (xs, ys) = ([x1, (x1 + x2) / 2, x2], [y1, (y1 + y2) / 2, y2]);
        for cell in 0..4 {
            let (column, row) = (cell % 2, cell / 2);
            let quarter = Region { x1: xs[column], y1: ys[row], x2: xs[column + 1], y2: ys[row + 1] };
            table.histogram(quarter, &mut out[cell * bins..], |sum| sum as i32 as f32 / UNIT);
        }
    }
}
