//! The voting kernel: each vector of a field shares its length between two orientation bins.

use std::f32::consts::PI;

use fearless_simd::{f32x16, i32x16, prelude::*};

use crate::{Result, ensure, with_simd};

/// Vectors on a rectangle of pixels, such as an image's gradients or the differences of a flow.
pub trait Field {
    /// Writes both components along row `y` of the rectangle. Rows are asked for once, from the top.
    fn row(&mut self, y: usize, along_x: &mut [f32], along_y: &mut [f32]);
}

impl<F: FnMut(usize, &mut [f32], &mut [f32])> Field for F {
    fn row(&mut self, y: usize, along_x: &mut [f32], along_y: &mut [f32]) {
        self(y, along_x, along_y);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orientations {
    bins: usize,
    signed: bool,
}

impl Orientations {
    pub fn new(bins: i64, signed: bool) -> Result<Self> {
        ensure!((2..=64).contains(&bins), "bins must be 2 to 64, not {bins}");
        Ok(Self { bins: bins as usize, signed })
    }

    pub const fn unsigned<const BINS: usize>() -> Self {
        const { assert!(2 <= BINS && BINS <= 64) };
        Self { bins: BINS, signed: false }
    }

    #[inline]
    pub fn bins(self) -> usize {
        self.bins
    }
}

/// The votes of one row: pixel x gives `lower[x]` to `bin[x]`, and `upper[x]` to the next bin round.
pub struct Votes {
    orientations: Orientations,
    width: usize,
    pub bin: Vec<i32>,
    pub lower: Vec<f32>,
    pub upper: Vec<f32>,
}

impl Votes {
    pub fn new(orientations: Orientations, width: usize) -> Self {
        let len = width.next_multiple_of(16);
        Self { orientations, width, bin: vec![0; len], lower: vec![0.0; len], upper: vec![0.0; len] }
    }

    pub fn cast(&mut self, field: &mut dyn Field, y: usize) {
        // The components are replaced by their votes in place.
        field.row(y, &mut self.lower[..self.width], &mut self.upper[..self.width]);
        let Orientations { bins, signed } = self.orientations;
        let bins_per_radian = bins as f32 / if signed { 2.0 * PI } else { PI };
        let chunks = self.lower.as_chunks_mut().0.iter_mut().zip(self.upper.as_chunks_mut().0);
        with_simd!(simd => for ((lower, upper), bin) in chunks.zip(self.bin.as_chunks_mut().0) {
            let (x, y) = (f32x16::load_array_ref(simd, lower), f32x16::load_array_ref(simd, upper));
            let length = (x * x + y * y).sqrt();
            let position = angle(simd, x, y, signed) * bins_per_radian - 0.5;
            let below = position.floor();
            let share = length * (position - below);
            (length - share).store_array(lower);
            share.store_array(upper);
            let below = below.simd_lt(0.0).select(below + bins as f32, below);
            // The clamp only matters to a field that is not finite.
            below.to_int::<i32x16<_>>().max(0).min(bins as i32 - 1).store_array(bin);
        });
    }
}

/// The angle of (x, y) in -π..π, or unsigned in 0..π, to about 1e-5. It takes only exactly rounded
/// operations, so it is the same on every CPU.
#[inline(always)]
fn angle<S: Simd>(simd: S, x: f32x16<S>, y: f32x16<S>, signed: bool) -> f32x16<S> {
    let (across, down) = (x.abs(), y.abs());
    let tangent = across.min(down) / across.max(down).max(f32::MIN_POSITIVE);
    let square = tangent * tangent;
    // Hastings's polynomial for the arctangent on 0..1.
    let series = (((square * 0.020_835_1 - 0.085_133) * square + 0.180_141) * square - 0.330_299_5) * square;
    let octant = (series + 0.999_866) * tangent;
    let quadrant = down.simd_gt(across).select(f32x16::splat(simd, PI / 2.0) - octant, octant);
    let (leftward, upward) = (x.simd_lt(0.0), y.simd_lt(0.0));
    let opposite = f32x16::splat(simd, PI) - quadrant;
    if signed {
        let half = leftward.select(opposite, quadrant);
        upward.select(-half, half)
    } else {
        (leftward ^ upward).select(opposite, quadrant)
    }
}
