//! The learners' tables against the batch functions, which the Python tests compare with NumPy.

use super::covariance::{Covariance, Cues, Form};
use super::haar::{Haar, Kind};
use super::hog::{Gradients, Hog, Norm, Orientations, Quarters};
use super::lbp::{Lbp, Mapping};
use super::*;

const WIDTH: usize = 37;
const HEIGHT: usize = 29;
const CORNERS: [[i64; 4]; 1] = [[6, 4, 30, 22]];
const REGION: Region = Region { x1: 6, y1: 4, x2: 30, y2: 22 };

fn samples() -> Vec<Vec<u8>> {
    let noise = |at: usize| ((at as u32).wrapping_mul(2_654_435_761).wrapping_pow(3) >> 24) as u8;
    (0..3).map(|sample| (0..WIDTH * HEIGHT * 3).map(|at| noise(at + sample * 9999)).collect()).collect()
}

fn images(samples: &[Vec<u8>]) -> Vec<Pixels<'_>> {
    samples.iter().map(|bytes| Pixels::new(bytes, WIDTH, HEIGHT, 3).unwrap()).collect()
}

fn filled<T: Clone + Default>(len: usize, fill: impl FnOnce(&mut [T])) -> Vec<T> {
    let mut values = vec![T::default(); len];
    fill(&mut values);
    values
}

fn lane<const L: usize>(values: &[[f32; L]], lane: usize) -> Vec<f32> {
    values.iter().map(|lanes| lanes[lane]).collect()
}

/// A stack whose last group has the tables in its first lanes, after they have replaced others.
fn stack<T: Sum>(tables: &[Table<T>]) -> Stack<T> {
    let mut stack = Stack::new(&tables[0], LANES + tables.len()).unwrap();
    stack.put(LANES - 1, tables).unwrap();
    stack.put(LANES, tables).unwrap();
    stack
}

fn last<T: Sum>(stack: &Stack<T>) -> View<'_, T, LANES> {
    stack.groups().last().unwrap()
}

fn distance(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt()
}

#[test]
fn a_haar_feature_in_a_window_equals_the_batch() {
    let samples = samples();
    let images = images(&samples);
    let window = Region { x1: 2, y1: 1, x2: 35, y2: 28 };
    for (_, kind) in Kind::NAMED {
        let (mut gains, mut tables) = ([0.0; LANES], vec![]);
        for (&image, gain) in images.iter().zip(&mut gains) {
            let all = haar::Tables::new(image, image.whole(), true, true).unwrap();
            *gain = all.gain(window);
            tables.push(if kind.is_rotated() { all.rotated.unwrap() } else { all.upright });
        }
        let stacked =
            Haar::new(kind, REGION.within(window), 0.4).unwrap().read(last(&stack(&tables)), 2, 1, gains);
        for (index, &image) in images.iter().enumerate() {
            let regions = Batch::new(image.whole(), &CORNERS).unwrap();
            let plain = filled(1, |out| haar::describe(image, regions, kind, 0.4, false, out).unwrap());
            assert_eq!(stacked[index], plain[0] * gains[index]);
        }
    }
}

#[test]
fn lbp_shares_equal_the_batch_on_any_lattice() {
    let (samples, lbp) = (samples(), Lbp::circular(8, 1.0, Mapping::Uniform).unwrap());
    let images = images(&samples);
    for step in [1, 2] {
        let tables: Vec<_> = images.iter().map(|&image| lbp.table(image, step).unwrap()).collect();
        let stacked = filled(59, |out| lbp.read(last(&stack(&tables)), REGION, out));
        for (index, &image) in images.iter().enumerate() {
            let counts = filled(59, |out| {
                lbp.histograms(image, Batch::new(image.whole(), &CORNERS).unwrap(), out).unwrap()
            });
            let shares: Vec<f32> = counts.iter().map(|&count| count as f32 / REGION.area() as f32).collect();
            assert!(distance(&lane(&stacked, index), &shares) < 1e-6);
            assert_eq!(
                lane(&stacked, index),
                lane(&filled(59, |out| lbp.read(tables[index].view(), REGION, out)), 0)
            );
        }
    }
}

/// Checks that the tensors' short vectors are as far apart as the full ones.
fn assert_same_distance(settings: Covariance, images: &[Pixels<'_>], corners: [i64; 4]) {
    let corners = [corners];
    let regions = Batch::new(images[0].whole(), &corners).unwrap();
    let tensors: Vec<_> = images.iter().map(|&image| settings.table(image, 2).unwrap()).collect();
    let (region, len) = (regions.get(0), settings.dimensions());
    let stacked = filled(len, |out| settings.read(last(&stack(&tensors)), region, out));
    assert_eq!(lane(&stacked, 1), lane(&filled(len, |out| settings.read(tensors[1].view(), region, out)), 0));
    let full = |image| {
        filled(settings.shape().iter().product(), |out| settings.describe(image, regions, out).unwrap())
    };
    let ratio =
        distance(&lane(&stacked, 0), &lane(&stacked, 1)) / distance(&full(images[0]), &full(images[1]));
    assert!((ratio - 1.0).abs() < 1e-4, "{settings:?}: {ratio}");
}

#[test]
fn short_covariance_vectors_keep_distances() {
    for (_, cues) in Cues::NAMED {
        for form in [Form::Kluckner, Form::SigmaSet] {
            assert_same_distance(Covariance::new(cues, form, 1e-3).unwrap(), &images(&samples()), CORNERS[0]);
        }
    }
}

#[test]
fn the_largest_regions_survive_a_tensor_that_wraps() {
    // Stripes two pixels wide have the steepest first derivative, and one pixel wide the second.
    for (cues, stripe, side) in [(Cues::Gradients, 2, 256), (Cues::Tuzel, 1, 128)] {
        let stripes: Vec<u8> = (0..600 * 260).map(|at| (at / stripe % 2 * 255) as u8).collect();
        let flat = vec![9; stripes.len()];
        let images = [&stripes, &flat].map(|bytes| Pixels::new(bytes, 600, 260, 1).unwrap());
        let settings = Covariance::new(cues, Form::Kluckner, 1e-3).unwrap();
        assert_same_distance(settings, &images, [340, 2, 340 + side, 2 + side]);
    }
}

#[test]
fn a_hog_read_sums_the_votes_of_each_quarter() {
    let (samples, orientations) = (samples(), Orientations::new(9, false).unwrap());
    let images = images(&samples);
    let raw = Quarters { orientations, norm: Norm::None };
    let table = |&image: &Pixels<'_>| {
        raw.table(&mut Gradients::new(image, image.whole(), true), image.whole(), 2).unwrap()
    };
    let tables: Vec<_> = images.iter().map(table).collect();
    // With cells and blocks of one pixel, the batch gives each pixel's votes.
    let pixelwise = Hog::new(orientations, 1, 1, f64::INFINITY, Norm::None).unwrap();
    let regions = Batch::new(images[1].whole(), &CORNERS).unwrap();
    let votes = filled(REGION.area() * 9, |out| pixelwise.describe(images[1], true, regions, out).unwrap());
    let mut expected = [0.0; 36];
    for (at, vote) in votes.iter().enumerate() {
        let (x, y) = (at / 9 % REGION.width(), at / 9 / REGION.width());
        expected[(2 * usize::from(y >= 8) + usize::from(x >= 12)) * 9 + at % 9] += vote;
    }
    assert!(distance(&lane(&filled(36, |out| raw.read(tables[1].view(), REGION, out)), 0), &expected) < 0.3);
    for (_, norm) in Norm::NAMED {
        let hog = Quarters { norm, ..raw };
        let stacked = filled(36, |out| hog.read(last(&stack(&tables)), REGION, out));
        assert_eq!(lane(&stacked, 1), lane(&filled(36, |out| hog.read(tables[1].view(), REGION, out)), 0));
    }
}

#[test]
fn a_stack_refuses_what_it_cannot_hold() {
    let (samples, lbp) = (samples(), Lbp::square(Mapping::RotationInvariant));
    let image = images(&samples)[0];
    let tables = [2, 4].map(|step| lbp.table(image, step).unwrap());
    assert!(Stack::new(&tables[0], 2).unwrap().put(0, &tables).is_err());
    assert!(Stack::new(&tables[0], 2).unwrap().put(LANES, &tables[..1]).is_err());
    assert!(Stack::new(&tables[0], 1 << 30).is_err());
    assert!(lbp.table(image, 3).is_err());
}
