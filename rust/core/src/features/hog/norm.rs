//! Dalal and Triggs's block normalisations.

use crate::features::lanes::{each, keep_across_lanes};

/// Keeps a flat block at zero.
const EPSILON: f32 = 1e-3;
const CLIP: f32 = 0.2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Norm {
    /// L2, clipped at 0.2, and L2 again.
    #[default]
    L2Hys,
    /// v / √(|v|² + ε²).
    L2,
    /// v / (|v|₁ + ε).
    L1,
    /// The square root of L1.
    L1Sqrt,
    None,
}

impl Norm {
    pub const NAMED: [(&str, Self); 5] = [
        ("l2_hys", Self::L2Hys),
        ("l2", Self::L2),
        ("l1", Self::L1),
        ("l1_sqrt", Self::L1Sqrt),
        ("none", Self::None),
    ];

    #[inline(always)]
    pub(super) fn apply<const L: usize>(self, block: &mut [[f32; L]]) {
        match self {
            Self::L2Hys => {
                rescale(block, l2_scale(block), |value| if value < CLIP { value } else { CLIP });
                rescale(block, l2_scale(block), |value| value);
            }
            Self::L2 => rescale(block, l2_scale(block), |value| value),
            Self::L1 => rescale(block, l1_scale(block), |value| value),
            Self::L1Sqrt => rescale(block, l1_scale(block), f32::sqrt),
            Self::None => {}
        }
    }
}

#[inline(always)]
fn l2_scale<const L: usize>(block: &[[f32; L]]) -> [f32; L] {
    let squares = total(block, |value| value * value);
    each(|l| 1.0 / (squares[l] + EPSILON * EPSILON).sqrt())
}

#[inline(always)]
fn l1_scale<const L: usize>(block: &[[f32; L]]) -> [f32; L] {
    let sum = total(block, |value| value);
    each(|l| 1.0 / (sum[l] + EPSILON))
}

/// Four running sums, so that the additions need not wait for each other.
#[inline(always)]
fn total<const L: usize>(block: &[[f32; L]], term: impl Fn(f32) -> f32) -> [f32; L] {
    let (fours, rest) = block.as_chunks::<4>();
    let mut sums = [[0.0; L]; 4];
    for four in fours {
        for (sum, values) in sums.iter_mut().zip(four) {
            *sum = each(|l| sum[l] + term(values[l]));
        }
    }
    let mut sum: [f32; L] = each(|l| (sums[0][l] + sums[2][l]) + (sums[1][l] + sums[3][l]));
    for values in rest {
        sum = each(|l| sum[l] + term(values[l]));
    }
    sum
}

#[inline(always)]
fn rescale<const L: usize>(block: &mut [[f32; L]], scale: [f32; L], then: impl Fn(f32) -> f32) {
    for values in block {
        keep_across_lanes::<L>();
        *values = each(|l| then(values[l] * scale[l]));
    }
}
