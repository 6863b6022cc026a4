//! Complete trees of one depth, as flat arrays, with a soft cascade over them.
//!
//! Node n's children are 2n + 1 and 2n + 2, and a window goes to the second if one of its features less
//! another is above a threshold. After every [`TREES_PER_CHECK`] trees, a window whose sum of leaves is
//! under that checkpoint's floor is rejected.

use fearless_simd::prelude::*;

use crate::{Result, ensure, with_simd};

pub const MAX_DEPTH: usize = 5;
/// With [`TREES_PER_CHECK`], this lets the leaves between two checkpoints add up in a signed byte.
pub const MAX_LEAF: i8 = 31;
pub const TREES_PER_CHECK: usize = 4;
/// The score of a rejected window in a dense scan.
pub const REJECTED: i16 = i16::MIN;

/// Eight bytes, so that a large forest stays in a core's own cache.
#[derive(Clone, Copy, Default)]
pub struct Split {
    plus: u32,
    minus_and_threshold: u32,
}

impl Split {
    /// Above the number of features of any window, and the length of any tile's planes.
    const FEATURE_LIMIT: u32 = 1 << 24;

    pub fn new(plus: u32, minus: u32, threshold: i8) -> Self {
        Self {
            plus,
            minus_and_threshold: minus.min(Self::FEATURE_LIMIT - 1) << 8 | u32::from(threshold as u8),
        }
    }

    #[inline(always)]
    pub fn plus(self) -> u32 {
        self.plus
    }

    #[inline(always)]
    pub fn minus(self) -> u32 {
        self.minus_and_threshold >> 8
    }

    #[inline(always)]
    pub fn threshold(self) -> i8 {
        self.minus_and_threshold as i8
    }
}

/// Runs the expression with `$constant` set to the depth, so that loops over a tree unroll.
macro_rules! at_depth {
    ($depth:expr, $constant:ident => $body:expr) => {
        match $depth {
            1 => at_depth!(1, $constant: $body),
            2 => at_depth!(2, $constant: $body),
            3 => at_depth!(3, $constant: $body),
            4 => at_depth!(4, $constant: $body),
            _ => at_depth!(5, $constant: $body),
        }
    };
    ($value:literal, $constant:ident: $body:expr) => {{
        const $constant: usize = $value;
        $body
    }};
}

#[derive(Clone)]
pub struct Forest {
    depth: usize,
    splits: Vec<Split>,
    leaves: Vec<i8>,
    floors: Vec<i32>,
}

impl Forest {
    /// Splits may read features up to `zero`, the one that is always 0.
    pub fn new(
        depth: usize,
        splits: Vec<Split>,
        leaves: Vec<i8>,
        floors: Vec<i32>,
        zero: usize,
    ) -> Result<Self> {
        ensure!((1..=MAX_DEPTH).contains(&depth), "a tree's depth must be 1 to {MAX_DEPTH}, not {depth}");
        let trees = floors.len() * TREES_PER_CHECK;
        ensure!(
            trees > 0 && leaves.len() == trees << depth && splits.len() == leaves.len() - trees,
            "{} splits, {} leaves and {} checkpoints do not make trees of depth {depth}",
            splits.len(),
            leaves.len(),
            floors.len()
        );
        ensure!(
            leaves.iter().all(|leaf| (-MAX_LEAF..=MAX_LEAF).contains(leaf)),
            "a leaf is beyond {MAX_LEAF}"
        );
        check_features(&splits, zero + 1)?;
        Ok(Self { depth, splits, leaves, floors })
    }

    pub fn tree_count(&self) -> usize {
        self.floors.len() * TREES_PER_CHECK
    }

    /// The same trees, reading each feature at `offset(feature)`.
    pub fn relocated(&self, offset: impl Fn(u32) -> u32) -> Self {
        let relocate =
            |split: &Split| Split::new(offset(split.plus), offset(split.minus()), split.threshold());
        let splits = self.splits.iter().map(relocate).collect();
        Self { depth: self.depth, splits, leaves: self.leaves.clone(), floors: self.floors.clone() }
    }

    /// The sum of one window's leaves, unless it is rejected.
    pub fn score(&self, features: &[u8]) -> Option<i32> {
        at_depth!(self.depth, DEPTH => self.score_at::<DEPTH>(features))
    }

    fn score_at<const DEPTH: usize>(&self, features: &[u8]) -> Option<i32> {
        let mut sum = 0;
        for ((splits, leaves), &floor) in self.groups::<DEPTH>() {
            // The group's trees descend together, so that their loads overlap.
            let mut nodes = [0; TREES_PER_CHECK];
            for _ in 0..DEPTH {
                for (tree, node) in nodes.iter_mut().enumerate() {
                    let split = splits[tree * ((1 << DEPTH) - 1) + *node];
                    let value = features[split.plus as usize].wrapping_sub(features[split.minus() as usize]);
                    *node = 2 * *node + 1 + usize::from(value as i8 > split.threshold());
                }
            }
            for (tree, node) in nodes.into_iter().enumerate() {
                sum += i32::from(leaves[(tree << DEPTH) + node + 1 - (1 << DEPTH)]);
            }
            if sum < floor {
                return None;
            }
        }
        Some(sum)
    }

    #[inline(always)]
    fn groups<const DEPTH: usize>(&self) -> impl Iterator<Item = ((&[Split], &[i8]), &i32)> {
        let splits = self.splits.chunks_exact(TREES_PER_CHECK * ((1 << DEPTH) - 1));
        splits.zip(self.leaves.chunks_exact(TREES_PER_CHECK << DEPTH)).zip(&self.floors)
    }

    /// Scores windows that start at consecutive bytes of `features`, a vector of them at a time, and
    /// returns the indices of those not [`REJECTED`]. `scores` is whole vectors long. Sums must fit 16 bits.
    pub fn scan(&self, features: &[u8], scores: &mut [i16]) -> Vec<usize> {
        at_depth!(self.depth, DEPTH => with_simd!(simd => self.scan_at::<_, DEPTH>(simd, features, scores)))
    }

    #[inline(always)]
    fn scan_at<S: Simd, const DEPTH: usize>(
        &self,
        simd: S,
        features: &[u8],
        scores: &mut [i16],
    ) -> Vec<usize> {
        let lanes = S::i8s::LEN;
        let rejected = S::i16s::splat(simd, REJECTED);
        let mut survivors = Vec::new();
        scores.fill(REJECTED);
        'blocks: for (block, scores) in scores.chunks_exact_mut(lanes).enumerate() {
            let features = &features[block * lanes..];
            let mut sums = [S::i16s::splat(simd, 0); 2];
            let mut alive = [S::mask16s::splat(simd, true); 2];
            for ((splits, leaves), &floor) in self.groups::<DEPTH>() {
                let mut group = S::i8s::splat(simd, 0);
                for (splits, leaves) in
                    splits.chunks_exact((1 << DEPTH) - 1).zip(leaves.chunks_exact(1 << DEPTH))
                {
                    group += descend::<S, DEPTH>(simd, splits, leaves, features, 1);
                }
                let (low, high) = group.widen();
                sums = [sums[0] + low, sums[1] + high];
                let floor = floor.clamp(i32::from(REJECTED) + 1, i16::MAX.into()) as i16;
                alive = [alive[0] & sums[0].simd_ge(floor), alive[1] & sums[1].simd_ge(floor)];
                if !(alive[0] | alive[1]).any_true() {
                    continue 'blocks;
                }
            }
            for (half, scores) in scores.chunks_exact_mut(lanes / 2).enumerate() {
                alive[half].select(sums[half], rejected).store_slice(scores);
            }
            survivors
                .extend((0..lanes).filter(|&lane| scores[lane] != REJECTED).map(|lane| block * lanes + lane));
        }
        survivors
    }
}

/// One tree's leaf for a vector of windows, with no branch: every split is tested, and the answers
/// pick among the leaves from the bottom up. Feature f of the first window is at `f * spacing`.
#[inline(always)]
fn descend<S: Simd, const DEPTH: usize>(
    simd: S,
    splits: &[Split],
    leaves: &[i8],
    features: &[u8],
    spacing: usize,
) -> S::i8s {
    let mut values = [S::i8s::splat(simd, 0); 1 << (MAX_DEPTH - 1)];
    for level in (0..DEPTH).rev() {
        for node in 0..1 << level {
            let split = splits[(1 << level) - 1 + node];
            let (plus, minus) = (split.plus as usize * spacing, split.minus() as usize * spacing);
            let plus = S::u8s::from_slice(simd, &features[plus..plus + S::u8s::LEN]);
            let minus = S::u8s::from_slice(simd, &features[minus..minus + S::u8s::LEN]);
            let above = (plus - minus).cast_signed().simd_gt(split.threshold());
            values[node] = if level == DEPTH - 1 {
                above.select(S::i8s::splat(simd, leaves[2 * node + 1]), S::i8s::splat(simd, leaves[2 * node]))
            } else {
                above.select(values[2 * node + 1], values[2 * node])
            };
        }
    }
    values[0]
}

pub(super) fn check_features(splits: &[Split], count: usize) -> Result<()> {
    let last = splits.iter().map(|split| split.plus.max(split.minus())).max().unwrap_or(0);
    ensure!((last as usize) < count, "a split reads feature {last}, and there are only {count}");
    Ok(())
}

/// Training samples with each feature's values side by side, which is how a scan sees its windows.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    pub(super) data: &'a [u8],
    pub(super) capacity: usize,
}

impl<'a> Columns<'a> {
    pub fn new(data: &'a [u8], capacity: usize) -> Result<Self> {
        ensure!(
            capacity > 0 && capacity.is_multiple_of(64) && data.len().is_multiple_of(capacity),
            "samples must have a multiple of 64 columns, not {capacity}"
        );
        Ok(Self { data, capacity })
    }

    pub(super) fn feature_count(&self) -> usize {
        self.data.len() / self.capacity
    }

    /// The leaf of one tree that each of the first `count` samples reaches.
    pub fn route(&self, splits: &[Split], count: usize) -> Result<Vec<i8>> {
        let depth = (splits.len() + 1).ilog2() as usize;
        ensure!(
            (1..=MAX_DEPTH).contains(&depth) && splits.len() + 1 == 1 << depth,
            "{} splits are no tree",
            splits.len()
        );
        ensure!(count <= self.capacity, "there are {} samples, not {count}", self.capacity);
        check_features(splits, self.feature_count())?;
        let mut reached = vec![0; count.next_multiple_of(64)];
        at_depth!(depth, DEPTH => with_simd!(simd => self.route_at::<_, DEPTH>(simd, splits, &mut reached)));
        reached.truncate(count);
        Ok(reached)
    }

    #[inline(always)]
    fn route_at<S: Simd, const DEPTH: usize>(&self, simd: S, splits: &[Split], reached: &mut [i8]) {
        let numbers: [i8; 1 << MAX_DEPTH] = std::array::from_fn(|leaf| leaf as i8);
        for (block, reached) in reached.chunks_exact_mut(S::i8s::LEN).enumerate() {
            let features = &self.data[block * S::i8s::LEN..];
            descend::<S, DEPTH>(simd, splits, &numbers, features, self.capacity).store_slice(reached);
        }
    }
}
