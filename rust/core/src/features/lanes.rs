//! Arithmetic on `L` independent problems side by side. With `L` = 1 it is scalar code; with
//! [`LANES`] it compiles to vector instructions. A lane's result never depends on `L`.

use fearless_simd::{f32x16, prelude::*};

pub const LANES: usize = 16;

/// Like `std::array::from_fn`, but sure to be inlined into the caller's instruction set.
#[inline(always)]
pub fn each<T: Copy + Default, const L: usize>(value: impl Fn(usize) -> T) -> [T; L] {
    let mut lanes = [T::default(); L];
    for (lane, slot) in lanes.iter_mut().enumerate() {
        *slot = value(lane);
    }
    lanes
}

/// Called in a loop over lane arrays, stops the compiler from vectorising across the iterations, with
/// slow gathers, in place of across the lanes. It emits no instruction.
#[inline(always)]
pub fn keep_across_lanes<const L: usize>() {
    if L > 1 {
        std::hint::black_box(());
    }
}

/// Replaces the lower triangle of a positive semi-definite matrix A, `size` by `size`, with the
/// factor F of A + ridge I = F Fᵀ.
#[inline(always)]
pub fn cholesky<const L: usize>(matrix: &mut [[f64; L]], size: usize, ridge: f64) {
    for column in 0..size {
        let mut inverse = [0.0; L];
        for row in column..size {
            let mut rest = matrix[row * size + column];
            for earlier in 0..column {
                let (a, b) = (matrix[row * size + earlier], matrix[column * size + earlier]);
                rest = each(|l| rest[l] - a[l] * b[l]);
            }
            matrix[row * size + column] = if row == column {
                // Only rounding can make the rest negative.
                let pivot: [f64; L] = each(|l| (if rest[l] > 0.0 { rest[l] } else { 0.0 } + ridge).sqrt());
                inverse = each(|l| 1.0 / pivot[l]);
                pivot
            } else {
                each(|l| rest[l] * inverse[l])
            };
        }
    }
}

/// Makes the first values of [`LANES`] rows, which start `pitch` apart, into `columns`.
#[inline(always)]
pub fn transpose<S: Simd>(simd: S, rows: &[f32], pitch: usize, columns: &mut [[f32; LANES]]) {
    for (block, columns) in columns.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
        let mut vectors = [f32x16::splat(simd, 0.0); LANES];
        for (row, vector) in vectors.iter_mut().enumerate() {
            *vector = f32x16::from_slice(simd, &rows[row * pitch + block * LANES..][..LANES]);
        }
        for _ in 0..LANES.ilog2() {
            let old = vectors;
            for row in 0..LANES / 2 {
                (vectors[2 * row], vectors[2 * row + 1]) = old[row].interleave(old[row + LANES / 2]);
            }
        }
        for (vector, column) in vectors.iter().zip(columns) {
            vector.store_array(column);
        }
    }
}
