//! Weak classifiers for boosting, each fitted to one feature's weighted values.
//!
//! Vectors come [`LANES`] samples at a time, as stacked feature tables give them. Sums run in a fixed
//! order, so a model depends only on the data and the seed. Samples of zero weight play no part.

mod fisher;
mod kmeans;
mod prototypes;
mod samples;
mod threshold;

use rand_pcg::Pcg64;
use rand_pcg::rand_core::Rng;

pub use prototypes::Prototypes;
pub use samples::{Targets, Vectors, interleave};
pub use threshold::Threshold;

use crate::features::LANES;
use crate::features::lanes::each;
use crate::{Result, ensure, with_simd};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Learner {
    /// The best threshold on a scalar.
    Threshold,
    /// The label of the nearest cluster, after at most so many of Lloyd's iterations.
    KMeans { clusters: usize, iterations: usize },
    /// The label of the nearest of at most so many stored samples.
    NearestNeighbour { prototypes: usize },
    /// The best threshold on the distance to a point drawn uniformly from the samples' bounding box.
    RandomVector,
    /// The best threshold along Fisher's linear discriminant.
    Fisher,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Classifier {
    Scalar(Threshold),
    Nearest(Prototypes),
    /// A threshold on the squared distance to a point.
    Distance(Vec<f32>, Threshold),
    /// A threshold on the dot product with a direction.
    Projection(Vec<f32>, Threshold),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    pub classifier: Classifier,
    /// The share of the weight that it labels wrongly.
    pub error: f64,
}

impl Learner {
    pub fn fit(self, vectors: Vectors<'_>, targets: &Targets, seed: u64) -> Result<Fit> {
        ensure!(vectors.groups().len() == targets.weights().len(), "every label needs one vector");
        let mut generator = Pcg64::new(seed.into(), 0);
        let mut uniform = || (generator.next_u64() >> 11) as f64 / (1u64 << 53) as f64;
        match self {
            Self::Threshold => {
                ensure!(
                    vectors.dimensions() == 1,
                    "a threshold takes scalars, not {} values",
                    vectors.dimensions()
                );
                let (threshold, error) = Threshold::fit(vectors.blocks(), targets);
                Ok(Fit { classifier: Classifier::Scalar(threshold), error })
            }
            Self::KMeans { clusters, iterations } => {
                kmeans::fit(vectors, targets, clusters, iterations, uniform())
            }
            Self::NearestNeighbour { prototypes } => prototypes::fit(vectors, targets, prototypes, uniform()),
            Self::RandomVector => {
                let draw = |(low, high): (f32, f32)| low + uniform() as f32 * (high - low);
                let point: Vec<f32> = vectors.ranges(targets).into_iter().map(draw).collect();
                let (threshold, error) = threshold_on(vectors, targets, &point, squared_difference);
                Ok(Fit { classifier: Classifier::Distance(point, threshold), error })
            }
            Self::Fisher => {
                let direction = fisher::direction(vectors, targets)?;
                let (threshold, error) = threshold_on(vectors, targets, &direction, product);
                Ok(Fit { classifier: Classifier::Projection(direction, threshold), error })
            }
        }
    }
}

impl Classifier {
    /// Whether the vector, as long as those it was fitted to, is taken for the object.
    #[inline(always)]
    pub fn predict(&self, vector: &[f32]) -> bool {
        self.predict_lanes::<1>(vector.as_chunks().0)[0]
    }

    #[inline(always)]
    pub fn predict_lanes<const L: usize>(&self, vectors: &[[f32; L]]) -> [bool; L] {
        let (values, threshold) = match self {
            Self::Nearest(prototypes) => return prototypes.predict(vectors),
            Self::Scalar(threshold) => (vectors[0], threshold),
            Self::Distance(point, threshold) => (sum_of(vectors, point, squared_difference), threshold),
            Self::Projection(direction, threshold) => (sum_of(vectors, direction, product), threshold),
        };
        each(|l| threshold.predict(values[l]))
    }
}

fn threshold_on(
    vectors: Vectors<'_>,
    targets: &Targets,
    point: &[f32],
    term: impl Fn(f32, f32) -> f32 + Copy,
) -> (Threshold, f64) {
    let mut values = vec![[0.0; LANES]; vectors.groups().len()];
    with_simd!(_ => for (values, group) in values.iter_mut().zip(vectors.groups()) {
        *values = sum_of(group, point, term);
    });
    Threshold::fit(&values, targets)
}

/// The sum of `term` over the coordinates of each vector and of `point`.
#[inline(always)]
fn sum_of<const L: usize>(vectors: &[[f32; L]], point: &[f32], term: impl Fn(f32, f32) -> f32) -> [f32; L] {
    let mut sums = [0.0; L];
    for (values, &coordinate) in vectors.iter().zip(point) {
        sums = each(|l| sums[l] + term(values[l], coordinate));
    }
    sums
}

#[inline(always)]
fn squared_difference(a: f32, b: f32) -> f32 {
    (a - b) * (a - b)
}

#[inline(always)]
fn product(a: f32, b: f32) -> f32 {
    a * b
}
