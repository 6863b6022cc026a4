//! Background subtraction at half resolution, by the approximate median (McFarlane and Schofield, 1995).
//!
//! A pixel's background is known once it has held still for a few frames. From then on it moves one grey
//! level toward each frame. Pixels under detected objects are not updated, so that someone who stands still
//! is not absorbed, and someone in the first frame leaves no ghost.

use fearless_simd::prelude::*;

use super::plane::Plane;
use crate::boxes::Rect;
use crate::frame::{Channel, Frame, Pixels};
use crate::{Result, ensure, with_simd};

/// The foreground value where the background is not yet known: neither clearly background nor foreground.
pub const UNKNOWN: u8 = 96;
const KNOWN_AGE: u8 = 5;
/// A difference up to this is noise. Past it, foreground rises by 8 for each grey level.
const NOISE: u8 = 6;
/// A pixel that differs by more than this has changed.
const CHANGE: u8 = 16;
/// If more of the known pixels than this change at once, the lighting or the camera has changed: start again.
const MAX_CHANGED: f32 = 0.5;
/// The remembered scene is used only if at most this fraction of the first frame differs from it.
const MAX_UNLIKE: f32 = 0.3;
/// Noise reaches this many times the median difference. No more than the second is allowed for.
const NOISE_PER_MEDIAN: f32 = 2.5;
const MAX_EXTRA_NOISE: u8 = 16;
const NOISE_SAMPLES: usize = 500;

pub struct Background {
    channels: Vec<Vec<u8>>,
    /// For how many frames each pixel has held still, up to [`KNOWN_AGE`].
    ages: Vec<u8>,
    /// The last frame's largest difference over the channels, chroma counting double.
    differences: Vec<u8>,
    /// Whether the thresholds rise in a noisy picture.
    follows_noise: bool,
    width: usize,
}

fn halves(frame: &Frame) -> impl Iterator<Item = &[u8]> {
    Plane::halves_of(frame).into_iter().map(|plane| plane.data)
}

impl Background {
    /// Starts from `frame`. Its pixels count as known only if it `is_empty` of objects.
    pub fn new(frame: &Frame, is_empty: bool) -> Self {
        let channels: Vec<_> = halves(frame).map(<[u8]>::to_vec).collect();
        let (count, age) = (channels[0].len(), if is_empty { KNOWN_AGE } else { 0 });
        Self {
            channels,
            ages: vec![age; count],
            differences: vec![0; count],
            follows_noise: false,
            width: frame.width().div_ceil(2),
        }
    }

    /// The remembered empty `scene`, of any size, stretched over `frame`.
    pub fn of_scene(scene: &Frame, frame: &Frame) -> Self {
        let mut background = Self { follows_noise: true, ..Self::new(frame, true) };
        let size = [background.width, background.ages.len() / background.width];
        for (channel, plane) in background.channels.iter_mut().zip(Plane::halves_of(scene)) {
            *channel = plane.resampled(size, [0, 0]);
        }
        background
    }

    /// Takes the first `frame`'s pixels wherever they are like the remembered scene's, which then only shows
    /// what is behind objects. If too few are, as in another light, it starts from the frame alone.
    pub fn confirm(&mut self, frame: &Frame) {
        let (now, scene) = (Plane::halves_of(frame), self.planes()[0]);
        let (last, tolerance) = (scene.data.len() - 1, CHANGE);
        // The scene may be coarser than the frame, so an edge may be a pixel off.
        let is_alike = |(at, &value): (usize, &u8)| {
            let around = [at, at.saturating_sub(1), at + 1, at.saturating_sub(self.width), at + self.width];
            let around = around.map(|at| scene.data[at.min(last)]);
            around.iter().any(|near| near.saturating_add(tolerance) >= value)
                && around.iter().any(|near| near.saturating_sub(tolerance) <= value)
        };
        let alike: Vec<bool> = now[0].data.iter().enumerate().map(is_alike).collect();
        if alike.iter().filter(|&&is_alike| !is_alike).count() as f32 > MAX_UNLIKE * alike.len() as f32 {
            *self = Self { follows_noise: true, ..Self::new(frame, false) };
            return;
        }
        for (channel, now) in self.channels.iter_mut().zip(now) {
            for ((value, &now), &is_alike) in channel.iter_mut().zip(now.data).zip(&alike) {
                *value = if is_alike { now } else { *value };
            }
        }
    }

    pub(super) fn planes(&self) -> Vec<Plane<'_>> {
        self.channels.iter().map(|data| Plane { data, width: self.width }).collect()
    }

    /// Moves with the picture, by `shift` of its own pixels.
    pub fn shift(&mut self, shift: [isize; 2]) {
        let size = [self.width, self.ages.len() / self.width];
        for data in self.channels.iter_mut().chain([&mut self.ages]) {
            *data = Plane { data, width: size[0] }.resampled(size, shift);
        }
    }

    /// Gives `frame` its foreground channel.
    pub fn subtract(&mut self, frame: &mut Frame) -> Result<()> {
        let height = self.ages.len() / self.width;
        ensure!(
            [frame.width(), frame.height()].map(|side| side.div_ceil(2)) == [self.width, height],
            "a frame and its background must have one size"
        );
        let foreground = with_simd!(simd => self.foreground(simd, frame));
        frame.attach(
            Channel::Foreground,
            Frame::new(Pixels::new(&foreground, self.width, height, 1)?, false)?,
            1,
        );
        Ok(())
    }

    #[inline(always)]
    fn foreground<S: Simd>(&mut self, _: S, frame: &Frame) -> Vec<u8> {
        self.differences.fill(0);
        for (channel, (median, now)) in self.channels.iter().zip(halves(frame)).enumerate() {
            let doubling = if channel == 0 { 0 } else { u8::MAX };
            for ((largest, &median), &now) in self.differences.iter_mut().zip(median).zip(now) {
                let difference = median.abs_diff(now);
                *largest = (*largest).max(difference.saturating_add(difference & doubling));
            }
        }
        let extra_noise = if self.follows_noise { self.extra_noise() } else { 0 };
        self.differences
            .iter_mut()
            .for_each(|difference| *difference = difference.saturating_sub(extra_noise));
        let (mut known, mut changed) = (0u32, 0u32);
        for (&difference, &age) in self.differences.iter().zip(&self.ages) {
            known += u32::from(age >= KNOWN_AGE);
            changed += u32::from((age >= KNOWN_AGE) & (difference > CHANGE));
        }
        if changed as f32 > MAX_CHANGED * known as f32 {
            self.ages.fill(0);
        }
        let mut foreground = self.differences.clone();
        for (value, &age) in foreground.iter_mut().zip(&self.ages) {
            let known = value.saturating_sub(NOISE).min(31) << 3;
            *value = if age < KNOWN_AGE { UNKNOWN } else { known };
        }
        foreground
    }

    /// By how many grey levels the last differences' noise exceeds [`NOISE`].
    fn extra_noise(&self) -> u8 {
        let plane = Plane { data: &self.differences, width: self.width };
        let mut samples: Vec<u8> = plane.grid(NOISE_SAMPLES, 0).map(|[x, y]| plane.at(x, y)).collect();
        let middle = samples.len() / 2;
        let median = f32::from(*samples.select_nth_unstable(middle).1);
        ((NOISE_PER_MEDIAN * median) as u8).saturating_sub(NOISE).min(MAX_EXTRA_NOISE)
    }

    /// Learns from the frame that was last subtracted, except under `objects`.
    pub fn learn(&mut self, frame: &Frame, objects: impl Iterator<Item = Rect>) {
        let mut free = vec![true; self.ages.len()];
        objects.for_each(|rect| rect.paint(&mut free, self.width, 2.0, false));
        with_simd!(simd => self.learn_where(simd, frame, &free));
    }

    #[inline(always)]
    fn learn_where<S: Simd>(&mut self, _: S, frame: &Frame, free: &[bool]) {
        // A pass of its own: with this choice inside it, the next loop is not vectorised.
        let mut steps = vec![0; free.len()];
        for ((step, &age), &free) in steps.iter_mut().zip(&self.ages).zip(free) {
            *step = (u8::from(age < KNOWN_AGE) * u8::MAX) | u8::from(free);
        }
        for (median, now) in self.channels.iter_mut().zip(halves(frame)) {
            for ((median, &now), &step) in median.iter_mut().zip(now).zip(&steps) {
                *median = now.max(median.saturating_sub(step)).min(median.saturating_add(step));
            }
        }
        for ((age, &difference), &free) in self.ages.iter_mut().zip(&self.differences).zip(free) {
            let is_steady = (*age >= KNOWN_AGE) | (free & (difference <= CHANGE));
            *age = if is_steady { (*age + 1).min(KNOWN_AGE) } else { 0 };
        }
    }
}
