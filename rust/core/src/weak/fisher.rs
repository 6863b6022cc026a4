//! Fisher's linear discriminant, weighted: the direction (S + λI)⁻¹ (μ₊ - μ₋), scaled to length 1.
//!
//! S is the sum of the two classes' covariances. Histograms make it singular, so λ is a thousandth of
//! its mean diagonal entry.

use fearless_simd::{f32x16, prelude::*};

use super::samples::{Targets, Vectors, total};
use crate::features::LANES;
use crate::features::lanes::cholesky;
use crate::{Result, ensure, with_simd};

const MAX_DIMENSIONS: usize = 1024;
const RIDGE: f64 = 1e-3;
/// Groups are centred this many at a time, so that their products are summed in registers.
const RUN: usize = 8;

pub fn direction(vectors: Vectors<'_>, targets: &Targets) -> Result<Vec<f32>> {
    let size = vectors.dimensions();
    ensure!(
        size <= MAX_DIMENSIONS,
        "Fisher's discriminant takes up to {MAX_DIMENSIONS} dimensions, not {size}"
    );
    let means = [false, true].map(|label| {
        let mut mean = vec![0.0; size];
        vectors.mean(targets.class_weights(label), &mut mean);
        mean
    });
    let mut factor = scatter(vectors, targets, &means);
    let trace: f64 = (0..size).map(|at| factor[at * size + at][0]).sum();
    cholesky(&mut factor, size, (RIDGE * trace / size as f64).max(1e-30));

    let entry = |row: usize, column: usize| factor[row * size + column][0];
    let mut solution: Vec<f64> = (0..size).map(|at| f64::from(means[1][at] - means[0][at])).collect();
    for row in 0..size {
        let known: f64 = (0..row).map(|column| entry(row, column) * solution[column]).sum();
        solution[row] = (solution[row] - known) / entry(row, row);
    }
    for column in (0..size).rev() {
        let known: f64 = (column + 1..size).map(|row| entry(row, column) * solution[row]).sum();
        solution[column] = (solution[column] - known) / entry(column, column);
    }
    let length = solution.iter().map(|value| value * value).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
    Ok(solution.iter().map(|value| (value / length) as f32).collect())
}

/// The lower triangle of S.
fn scatter(vectors: Vectors<'_>, targets: &Targets, means: &[Vec<f32>; 2]) -> Vec<[f64; 1]> {
    let size = vectors.dimensions();
    let [per_negative, per_positive] = [false, true].map(|label| (1.0 / targets.class_total(label)) as f32);
    let (negatives, positives) = (targets.class_weights(false), targets.class_weights(true));
    let mut sums = vec![[0.0; LANES]; size * size];
    with_simd!(simd => {
        let zero = f32x16::splat(simd, 0.0);
        let mut centred = vec![[zero; RUN]; size];
        for (run, blocks) in vectors.blocks().chunks(RUN * size).enumerate() {
            if blocks.len() < RUN * size {
                centred.fill([zero; RUN]);
            }
            for (slot, group) in blocks.chunks_exact(size).enumerate() {
                let negative = f32x16::load_array_ref(simd, &negatives[run * RUN + slot]);
                let positive = f32x16::load_array_ref(simd, &positives[run * RUN + slot]);
                let (root, is_positive) = ((negative * per_negative + positive * per_positive).sqrt(), positive.simd_gt(0.0));
                for (at, values) in group.iter().enumerate() {
                    let mean = is_positive.select(f32x16::splat(simd, means[1][at]), f32x16::splat(simd, means[0][at]));
                    centred[at][slot] = (f32x16::load_array_ref(simd, values) - mean) * root;
                }
            }
            for (row, &first) in centred.iter().enumerate() {
                for (sum, second) in sums[row * size..][..=row].iter_mut().zip(&centred) {
                    let mut products = f32x16::load_array_ref(simd, sum);
                    for slot in 0..RUN {
                        products += first[slot] * second[slot];
                    }
                    products.store_array(sum);
                }
            }
        }
    });
    sums.iter().map(|sum| [total(sum)]).collect()
}
