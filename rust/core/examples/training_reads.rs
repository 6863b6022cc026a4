//! Times what a round of boosting does for each feature: read it on every sample, and fit a weak
//! classifier. Run with `cargo run --release -p quickspot-core --example training_reads`.

use std::hint::black_box;
use std::time::Instant;

use quickspot_core::features::covariance::{Covariance, Cues, Form};
use quickspot_core::features::haar::{self, Haar, Kind};
use quickspot_core::features::hog::{Gradients, Norm, Orientations, Quarters};
use quickspot_core::features::lbp::{Lbp, Mapping};
use quickspot_core::features::{LANES, Pixels, Region, Stack, Sum, Table};
use quickspot_core::weak::{Learner, Targets, Vectors};
use quickspot_core::{Result, with_simd};
use rand_pcg::Pcg64;
use rand_pcg::rand_core::Rng;

const WINDOW: Region = Region { x1: 0, y1: 0, x2: 100, y2: 40 };
const SAMPLES: usize = 2000;
const FEATURES: usize = 300;
const STEP: usize = 2;

struct Round {
    samples: Vec<Vec<u8>>,
    regions: Vec<Region>,
    targets: Targets,
}

impl Round {
    fn stack<T: Sum>(&self, mut table: impl FnMut(Pixels<'_>) -> Result<Table<T>>) -> Result<Stack<T>> {
        let mut table = |bytes: &Vec<u8>| table(Pixels::new(bytes, WINDOW.x2, WINDOW.y2, 1)?);
        let mut stack = Stack::new(&table(&self.samples[0])?, SAMPLES)?;
        for (group, samples) in self.samples.chunks(LANES).enumerate() {
            stack.put(group * LANES, &samples.iter().map(&mut table).collect::<Result<Vec<_>>>()?)?;
        }
        Ok(stack)
    }

    /// `read` describes one feature on all the samples.
    fn time(&self, name: &str, dimensions: usize, read: impl Fn(usize, &mut [[f32; LANES]])) -> Result<()> {
        let learners: &[Learner] = match dimensions {
            1 => &[Learner::Threshold],
            _ => &[
                Learner::default(),
                Learner::KMeans { clusters: 2, iterations: 0 },
                Learner::NearestNeighbour { prototypes: 16 },
                Learner::RandomVector,
                Learner::Fisher,
            ],
        };
        let mut blocks = vec![[0.0; LANES]; SAMPLES.div_ceil(LANES) * dimensions];
        let mut times = vec![vec![]; 1 + learners.len()];
        for feature in 0..FEATURES {
            let start = Instant::now();
            read(feature, &mut blocks);
            times[0].push(start.elapsed());
            for (learner, times) in learners.iter().zip(&mut times[1..]) {
                let start = Instant::now();
                black_box(learner.fit(Vectors::new(&blocks, dimensions)?, &self.targets, feature as u64)?);
                times.push(start.elapsed());
            }
        }
        println!("{name}, {dimensions} values: median ns a sample");
        let steps = ["read".into()].into_iter().chain(learners.iter().map(|learner| format!("{learner:?}")));
        for (step, mut times) in steps.zip(times) {
            times.sort();
            println!("{:8.1}  {step}", times[FEATURES / 2].as_nanos() as f64 / SAMPLES as f64);
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let mut generator = Pcg64::new(0, 0);
    let mut below = |limit: usize| generator.next_u64() as usize % limit;
    let samples = (0..SAMPLES).map(|_| (0..WINDOW.area()).map(|_| below(256) as u8).collect()).collect();
    let mut region = || {
        let size = Region::sized(STEP * (3 + below(15)), STEP * (3 + below(15)));
        size.at(STEP * below((WINDOW.x2 - size.x2) / STEP), STEP * below((WINDOW.y2 - size.y2) / STEP))
    };
    let labels: Vec<bool> = (0..SAMPLES).map(|sample| sample % 2 == 0).collect();
    let regions = (0..FEATURES).map(|_| region()).collect();
    let round = Round { samples, regions, targets: Targets::new(&labels, &[1.0; SAMPLES])? };

    let upright = round.stack(|image| Ok(haar::Tables::new(image, WINDOW)?.upright))?;
    let rotated = round.stack(|image| Ok(haar::Tables::new(image, WINDOW)?.rotated))?;
    let mut gains = vec![[0.0; LANES]; SAMPLES.div_ceil(LANES)];
    for (gain, bytes) in gains.as_flattened_mut().iter_mut().zip(&round.samples) {
        *gain = haar::Tables::new(Pixels::new(bytes, WINDOW.x2, WINDOW.y2, 1)?, WINDOW)?.gain(WINDOW);
    }
    let kind = |feature: usize| Kind::NAMED[feature % Kind::NAMED.len()].1;
    let features = (0..FEATURES).map(|feature| Haar::new(kind(feature), round.regions[feature], 0.5));
    let features = features.collect::<Result<Vec<_>>>()?;
    round.time("Haar", 1, |feature, out| {
        let stack = if kind(feature).is_rotated() { &rotated } else { &upright };
        with_simd!(_ => for ((group, &gain), out) in stack.groups().zip(&gains).zip(out) {
            *out = features[feature].read(group, 0, 0, gain);
        });
    })?;

    for lbp in [Lbp::circular(4, 1.0, Mapping::Plain)?, Lbp::square(Mapping::Uniform)] {
        let (stack, bins) = (round.stack(|image| lbp.table(image, STEP))?, lbp.bins()?);
        round.time("LBP", bins, |feature, out| {
            with_simd!(_ => for (group, out) in stack.groups().zip(out.chunks_mut(bins)) {
                lbp.read(group, round.regions[feature], out);
            });
        })?;
    }

    let covariance = Covariance::new(Cues::Gradients, Form::Kluckner, 1e-3)?;
    let stack = round.stack(|image| covariance.table(image, STEP))?;
    round.time("Covariance", covariance.dimensions(), |feature, out| {
        with_simd!(_ => for (group, out) in stack.groups().zip(out.chunks_mut(covariance.dimensions())) {
            covariance.read(group, round.regions[feature], out);
        });
    })?;

    let hog = Quarters { orientations: Orientations::new(9, false)?, norm: Norm::L2Hys };
    let stack = round.stack(|image| hog.table(&mut Gradients::new(image, WINDOW, true), WINDOW, STEP))?;
    round.time("HOG", hog.dimensions(), |feature, out| {
        with_simd!(_ => for (group, out) in stack.groups().zip(out.chunks_mut(hog.dimensions())) {
            hog.read(group, round.regions[feature], out);
        });
    })
}
