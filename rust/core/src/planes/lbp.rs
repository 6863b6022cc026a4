//! Histograms of local binary patterns over the four nearest neighbours.
//!
//! From the lowest, a code's bits say whether the sample to the right, above, to the left and below is
//! brighter than the centre by more than a margin. Plane k is the share of a cell's samples with code k.

use fearless_simd::prelude::*;

use super::APRON;
use super::neighbours::Phases;

pub const PLANES: usize = 16;

/// Keeps the noise of a flat area out of the codes.
const MARGIN: i16 = 1;
/// The value of a cell whose samples all have the plane's code.
const FULL: usize = 112;

#[inline(always)]
pub fn compute<S: Simd, const CELL: usize>(simd: S, phases: &Phases<CELL>, raw: &mut [u8]) {
    let (flat, lanes) = (phases.flat.inside(APRON - 2), S::u8s::LEN);
    let (none, vote) = (S::u8s::splat(simd, 0), S::u8s::splat(simd, (FULL / (CELL * CELL)) as u8));
    for cell in flat.cells().step_by(lanes) {
        let mut counts = [none; PLANES];
        for phase in 0..CELL * CELL {
            let (first, second) =
                (codes(simd, phases, cell, phase), codes(simd, phases, cell + lanes / 2, phase));
            let codes = first.relaxed_narrow(second).cast_unsigned();
            for (code, count) in counts.iter_mut().enumerate() {
                *count += codes.simd_eq(code as u8).select(vote, none);
            }
        }
        for (code, count) in counts.iter().enumerate() {
            count.store_slice(&mut raw[code * flat.length + cell..][..lanes]);
        }
    }
}

#[inline(always)]
fn codes<S: Simd, const CELL: usize>(simd: S, phases: &Phases<CELL>, cell: usize, phase: usize) -> S::i16s {
    let near = phases.cross(simd, cell, phase);
    let mut codes = S::i16s::splat(simd, 0);
    for (bit, neighbour) in [near.right, near.up, near.left, near.down].into_iter().enumerate() {
        codes |= neighbour.simd_gt(near.centre + MARGIN).to_vector() & (1 << bit);
    }
    codes
}
