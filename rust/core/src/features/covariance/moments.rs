//! From a region's channel sums to the mean and covariance of its `D` cues.

use super::cues::first_channel;
use crate::features::columns::Sum;
use crate::features::lanes::{each, keep_across_lanes};

pub struct Moments<const D: usize, const L: usize> {
    pub mean: [[f64; L]; D],
    /// The lower triangle; zeros above it.
    pub matrix: [[[f64; L]; D]; D],
}

impl<const D: usize, const L: usize> Moments<D, L> {
    /// Each lane's region has its `corner` and its `size` as (x, y), and at least two pixels.
    #[inline(always)]
    pub fn new<T: Sum>(sums: &[[T; L]], corner: [[T; L]; 2], size: [[f64; L]; 2]) -> Self {
        let (mut mean, mut matrix) = ([[0.0; L]; D], [[[0.0; L]; D]; D]);
        let area: [f64; L] = each(|l| size[0][l] * size[1][l]);
        let scale: [f64; L] = each(|l| 1.0 / (area[l] * (area[l] - 1.0)));
        let mut totals = [[0.0; L]; D];
        for axis in 0..2 {
            let side = size[axis];
            mean[axis] = each(|l| (side[l] - 1.0) * 0.5);
            totals[axis] = each(|l| mean[axis][l] * area[l]);
            matrix[axis][axis] =
                each(|l| area[l] * area[l] * (side[l] * side[l] - 1.0) * scale[l] * (1.0 / 12.0));
        }
        for cue in 2..D {
            keep_across_lanes::<L>();
            let sums = &sums[first_channel(cue)..][..cue + 2];
            totals[cue] = each(|l| sums[0][l].as_());
            mean[cue] = each(|l| totals[cue][l] / area[l]);
            for other in 0..cue + 1 {
                keep_across_lanes::<L>();
                let mut products = sums[other + 1];
                if let Some(origin) = corner.get(other) {
                    // Moving the origin to the region's corner also undoes any wrapping.
                    products = each(|l| products[l].wrapping_sub(&origin[l].wrapping_mul(&sums[0][l])));
                }
                matrix[cue][other] =
                    each(|l| (products[l].as_() * area[l] - totals[cue][l] * totals[other][l]) * scale[l]);
            }
        }
        Self { mean, matrix }
    }
}
