//! Light normalisation: each frame is brought to the brightness, contrast and tint of the scene that the
//! model was made in.
//!
//! Matching a frame's own mean and deviation would let a large object dim everything else. So the frame is
//! matched to the running background, on the pixels that agree with it, and the background to the scene.

use super::plane::Plane;
use crate::frame::Light;

const SAMPLES: usize = 1500;
const ROUNDS: usize = 3;
/// A pixel may still agree if the gain is this far off. Else a dark scene would be fitted without its few lights.
const GAIN_ERROR: f32 = 0.2;
/// Beyond these gains there is no picture left to recover.
const GAINS: [f32; 2] = [0.25, 6.0];
/// A change of less than this many grey levels is not worth a pass over the frame.
const NEGLIGIBLE: f32 = 2.0;
/// A fit serves for up to this many frames, while their mean stays within this fraction of their deviation.
const MAX_AGE: usize = 8;
const SAME_BRIGHTNESS: f32 = 0.02;

#[derive(Clone, Copy)]
struct Moments {
    mean: f32,
    deviation: f32,
}

impl Moments {
    fn of(values: impl Iterator<Item = f32>) -> Self {
        let sums = values.fold([0.0; 3], |[n, sum, squares], x| [n + 1.0, sum + x, squares + x * x]);
        let [mean, square] = [sums[1], sums[2]].map(|sum| sum / sums[0].max(1.0));
        // The 1 keeps the gain finite in a flat scene.
        Self { mean, deviation: ((square - mean * mean).max(0.0) + 1.0).sqrt() }
    }

    fn of_chosen(values: &[f32], is_chosen: &[bool]) -> Self {
        Self::of(values.iter().zip(is_chosen).filter(|(_, chosen)| **chosen).map(|(value, _)| *value))
    }
}

fn samples(plane: &Plane) -> Vec<f32> {
    let mut values = Vec::with_capacity(2 * SAMPLES);
    // Several times as fast as collecting the nested iterators.
    plane.grid(SAMPLES, 0).for_each(|[x, y]| values.push(plane.at(x, y).into()));
    values
}

pub struct Normaliser {
    /// Of the model's empty scene: luma, and chroma if it has any.
    target: Vec<Moments>,
    last: Option<Fit>,
}

struct Fit {
    light: Option<Light>,
    /// Of the frame that it was made for.
    luma: Moments,
    age: usize,
}

impl Normaliser {
    pub fn new(scene: &[Plane]) -> Self {
        Self {
            target: scene.iter().map(|plane| Moments::of(samples(plane).into_iter())).collect(),
            last: None,
        }
    }

    /// The change of light that `frame` needs, if any, to be in that of the `background` and the scene.
    pub fn light_for(&mut self, frame: &[Plane], background: &[Plane]) -> Option<Light> {
        let luma = Moments::of(samples(&frame[0]).into_iter());
        let still_serves = |fit: &Fit| {
            let change = (luma.mean - fit.luma.mean).abs() + (luma.deviation - fit.luma.deviation).abs();
            fit.age < MAX_AGE && change < SAME_BRIGHTNESS * luma.deviation
        };
        let fit = self.last.take().filter(still_serves);
        let fit = fit.unwrap_or_else(|| Fit { light: self.fit(frame, background), luma, age: 0 });
        self.last.insert(Fit { age: fit.age + 1, ..fit }).light
    }

    fn fit(&self, frame: &[Plane], background: &[Plane]) -> Option<Light> {
        let (now, usual) = (samples(&frame[0]), samples(&background[0]));
        let mut agrees = vec![true; now.len()];
        let (mut gain, mut offset) = (1.0, median(now.iter().zip(&usual).map(|(a, b)| b - a)));
        let whole = Moments::of(usual.iter().copied());
        for _ in 0..ROUNDS {
            let errors = now.iter().zip(&usual).map(|(now, usual)| (gain * now + offset - usual).abs());
            let noise = 2.5 * median(errors.clone()) + 1.0;
            let is_small =
                |(error, usual): (f32, &f32)| error <= noise + GAIN_ERROR * (usual - whole.mean).abs();
            agrees = errors.zip(&usual).map(is_small).collect();
            let [from, to] = [&now, &usual].map(|values| Moments::of_chosen(values, &agrees));
            gain = to.deviation / from.deviation;
            offset = to.mean - gain * from.mean;
        }
        let to_target = self.target[0].deviation / whole.deviation;
        let mut light = Light { gain: (gain * to_target).clamp(GAINS[0], GAINS[1]), offsets: [0.0; 3] };
        let mut largest_change = 0.0f32;
        for (channel, ((frame, background), target)) in
            frame.iter().zip(background).zip(&self.target).enumerate()
        {
            let usual = samples(background);
            let [from, to] = [&samples(frame), &usual].map(|values| Moments::of_chosen(values, &agrees));
            let wanted = target.mean + to_target * (to.mean - Moments::of(usual.into_iter()).mean);
            light.offsets[channel] = wanted - light.gain * from.mean;
            let change = (wanted - from.mean).abs() + (light.gain - 1.0).abs() * from.deviation;
            largest_change = largest_change.max(change);
        }
        // A grey scene says nothing of tint, so colourless stays colourless.
        light.offsets[self.target.len()..].fill(128.0 * (1.0 - light.gain));
        (largest_change >= NEGLIGIBLE).then_some(light)
    }
}

fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values: Vec<f32> = values.collect();
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f32::total_cmp).1
}
