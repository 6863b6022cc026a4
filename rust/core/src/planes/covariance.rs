//! Region covariance of five cues around each cell: luma, |Ix|, |Iy|, |Ixx| and |Iyy|.
//!
//! The region is the 2x2 cells from each one on, whose moments are exact integers. The planes are the five
//! deviations, squeezed into range, and then the ten correlations, in the order (0, 1), (0, 2) ... (3, 4).
//! Only correctly rounded operations are used, so every CPU gives the same bytes.

use fearless_simd::prelude::*;

use super::neighbours::Phases;
use super::{APRON, reuse};

const CUES: usize = 5;
pub const PLANES: usize = CUES * (CUES + 1) / 2;

/// The deviation, in grey levels, that lands in the middle of a plane's range.
const MIDDLE_DEVIATION: f32 = 12.0;

/// Each cue with itself, then each pair.
const PAIRS: [(usize, usize); PLANES] = {
    let mut pairs = [(0, 0); PLANES];
    let (mut first, mut next) = (0, CUES);
    while first < CUES {
        pairs[first] = (first, first);
        let mut second = first + 1;
        while second < CUES {
            pairs[next] = (first, second);
            (second, next) = (second + 1, next + 1);
        }
        first += 1;
    }
    pairs
};

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "one index runs across several arrays")]
pub fn compute<S: Simd, const CELL: usize>(
    simd: S,
    phases: &Phases<CELL>,
    floats: &mut Vec<f32>,
    raw: &mut [u8],
) {
    let flat = phases.flat.inside(APRON - 2);
    let moments = reuse(floats, (CUES + PLANES) * flat.length);
    sum_moments(simd, phases, moments);
    let share = 1.0 / (4 * CELL * CELL) as f32;
    let lanes = S::f32s::LEN;
    for first_cell in flat.cells().step_by(4 * lanes) {
        let mut values = [[S::i32s::splat(simd, 0); 4]; PLANES];
        for quarter in 0..4 {
            let cell = first_cell + quarter * lanes;
            let mut means = [S::f32s::splat(simd, 0.0); CUES + PLANES];
            for (plane, mean) in means.iter_mut().enumerate() {
                let near = &moments[plane * flat.length + cell..][..flat.stride + 1 + lanes];
                let upper =
                    S::f32s::from_slice(simd, &near[..lanes]) + S::f32s::from_slice(simd, &near[1..=lanes]);
                let near = &near[flat.stride..];
                let lower =
                    S::f32s::from_slice(simd, &near[..lanes]) + S::f32s::from_slice(simd, &near[1..=lanes]);
                *mean = (upper + lower) * share;
            }
            let mut inverses = [S::f32s::splat(simd, 0.0); CUES];
            for (plane, (a, b)) in PAIRS.into_iter().enumerate() {
                let covariance = means[CUES + plane] - means[a] * means[b];
                let value = if a == b {
                    // One grey level of noise keeps a flat region's correlations at 0.
                    let deviation = (covariance + 1.0).sqrt();
                    inverses[a] = S::f32s::splat(simd, 1.0) / deviation;
                    deviation * 127.0 / (deviation + MIDDLE_DEVIATION)
                } else {
                    covariance * inverses[a] * inverses[b] * 63.0 + 64.0
                };
                values[plane][quarter] = value.to_int();
            }
        }
        for (plane, [a, b, c, d]) in values.into_iter().enumerate() {
            let bytes = a.saturating_narrow(b).saturating_narrow(c.saturating_narrow(d)).max(0);
            bytes.cast_unsigned().store_slice(&mut raw[plane * flat.length + first_cell..][..4 * lanes]);
        }
    }
}

/// Fills a plane with each cue's sum over a cell, then one with each pair's sum of products.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "one index runs across several arrays")]
fn sum_moments<S: Simd, const CELL: usize>(simd: S, phases: &Phases<CELL>, moments: &mut [f32]) {
    let (flat, lanes) = (phases.flat.inside(1), S::i32s::LEN);
    let ones = S::i16s::splat(simd, 1);
    for cell in flat.cells().step_by(2 * lanes) {
        // Two phases side by side, so that one instruction multiplies and adds both.
        let mut zipped = [[[ones; CUES]; 8]; 2];
        for pair in 0..CELL * CELL / 2 {
            let (even, odd) = (cues(simd, phases, cell, 2 * pair), cues(simd, phases, cell, 2 * pair + 1));
            for cue in 0..CUES {
                (zipped[0][pair][cue], zipped[1][pair][cue]) = even[cue].interleave(odd[cue]);
            }
        }
        for (half, zipped) in zipped.iter().enumerate() {
            let mut sums = [S::i32s::splat(simd, 0); CUES + PLANES];
            for cues in &zipped[..CELL * CELL / 2] {
                for cue in 0..CUES {
                    sums[cue] += cues[cue].pairwise_dot_product(ones);
                }
                for (plane, (a, b)) in PAIRS.into_iter().enumerate() {
                    sums[CUES + plane] += cues[a].pairwise_dot_product(cues[b]);
                }
            }
            for (plane, sum) in sums.into_iter().enumerate() {
                let target = &mut moments[plane * flat.length + cell + half * lanes..][..lanes];
                sum.to_float::<S::f32s>().store_slice(target);
            }
        }
    }
}

#[inline(always)]
fn cues<S: Simd, const CELL: usize>(
    simd: S,
    phases: &Phases<CELL>,
    cell: usize,
    phase: usize,
) -> [S::i16s; CUES] {
    let near = phases.cross(simd, cell, phase);
    let twice = near.centre + near.centre;
    [
        near.centre - 128,
        (near.right - near.left).abs(),
        (near.down - near.up).abs(),
        (near.right + near.left - twice).abs(),
        (near.down + near.up - twice).abs(),
    ]
}
