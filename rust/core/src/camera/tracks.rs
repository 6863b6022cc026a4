//! Evidence from earlier frames. An object that was sure a moment ago lends its score to the box that
//! continues it, and is still reported for a short while when something hides it.

use crate::boxes::{Rect, Scored, match_greedily};
use crate::{Result, ensure};

/// A box continues a track if it overlaps the track's forecast this much.
const MATCH_IOU: f32 = 0.3;
/// A confident box that overlaps it less than this shows that the motion is not understood, as at a low
/// frame rate, and the track must settle again.
const FORESEEN_IOU: f32 = 0.5;
/// Only a track that was seen this many times has a velocity worth following.
const SETTLED_HITS: u32 = 3;
/// The share of each new step that goes into the velocity.
const VELOCITY_GAIN: f32 = 0.3;
/// A settled track's forecast counts for as much as a box with this score, and never for under this share.
const FORECAST_SCORE: f32 = 2.0;
const LEAST_FORECAST_SHARE: f32 = 0.35;
/// A track that overlaps a surer one this much, and keeps pace to within this share of its width, is its double.
const DOUBLE_IOU: f32 = 0.3;
const DOUBLE_PACE: f32 = 0.1;

/// A frame with only a weak box costs a settled track this share of what a frame with none does.
const GLIMPSE_DECAY: f32 = 0.25;

/// Scores are log-odds. A track's counts for at most `cap`. The next box gains `carry` of it; a frame
/// with no box costs it `decay`.
#[derive(Clone, Copy)]
pub struct Memory {
    carry: f32,
    cap: f32,
    decay: f32,
}

impl Memory {
    pub fn new(carry: f32, cap: f32, decay: f32) -> Result<Self> {
        ensure!(
            (0.0..=1.0).contains(&carry) && (0.0..=20.0).contains(&cap) && (0.01..=20.0).contains(&decay),
            "a camera's memory cannot be {carry}, {cap}, {decay}"
        );
        Ok(Self { carry, cap, decay })
    }
}

struct Track {
    rect: Rect,
    velocity: [f32; 2],
    belief: f32,
    hits: u32,
}

impl Track {
    fn forecast(&self) -> Rect {
        self.rect.shifted(self.velocity)
    }

    fn moves_with(&self, other: &Self) -> bool {
        let parting = (other.velocity[0] - self.velocity[0]).hypot(other.velocity[1] - self.velocity[1]);
        other.forecast().iou(&self.forecast()) > DOUBLE_IOU && parting < DOUBLE_PACE * self.rect.width()
    }
}

pub struct Tracks {
    memory: Memory,
    /// Surest first.
    tracks: Vec<Track>,
}

impl Tracks {
    pub fn new(memory: Memory) -> Self {
        Self { memory, tracks: Vec::new() }
    }

    /// Where the objects of the last frame should be in the next.
    pub fn forecasts(&self) -> impl Iterator<Item = Rect> {
        self.tracks.iter().map(Track::forecast)
    }

    /// The forecasts that can be relied on.
    pub fn settled(&self) -> impl Iterator<Item = Rect> {
        let is_sure = |track: &&Track| track.hits >= SETTLED_HITS && track.belief >= self.memory.cap;
        self.tracks.iter().filter(is_sure).map(Track::forecast)
    }

    /// Joins a frame's boxes to the tracks and returns both, best first. A track without a box goes on
    /// only if `may_be_hidden`, given its last box and its forecast.
    pub fn advance(
        &mut self,
        mut found: Vec<Scored>,
        may_be_hidden: impl Fn(&Rect, &Rect) -> bool,
    ) -> Vec<Scored> {
        let Memory { carry, cap, decay } = self.memory;
        let fit =
            |forecast: Rect| found.iter().map(move |now| f64::from(forecast.iou(&now.rect) - MATCH_IOU));
        let quality: Vec<f64> = self.forecasts().flat_map(fit).collect();
        let matches = match_greedily(&quality, self.tracks.len(), found.len());
        let mut histories = vec![([0.0; 2], 1); found.len()];
        for (rank, (track, matched)) in self.tracks.iter().zip(matches).enumerate() {
            let (forecast, belief) = (track.forecast(), track.belief.min(cap));
            let is_settled = track.hits >= SETTLED_HITS;
            let is_double = self.tracks[..rank].iter().any(|surer| track.moves_with(surer));
            let is_followed = is_settled && !is_double && may_be_hidden(&track.rect, &forecast);
            if let Ok(index) = usize::try_from(matched) {
                let now = &mut found[index];
                let was_foreseen = now.score < 0.0 || forecast.iou(&now.rect) > FORESEEN_IOU;
                if is_settled && was_foreseen {
                    let doubt = 1.0 / (1.0 + ((now.score - FORECAST_SCORE) / 2.0).exp2());
                    now.rect = now.rect.toward(&forecast, doubt.max(LEAST_FORECAST_SHARE));
                }
                let at_least = if is_followed { belief - GLIMPSE_DECAY * decay } else { f32::MIN };
                now.score = at_least.max(now.score + carry * belief);
                let gain = VELOCITY_GAIN.max(1.0 / track.hits as f32);
                let surprise = |axis: usize| now.rect.centre()[axis] - forecast.centre()[axis];
                histories[index] = (
                    [0, 1].map(|axis| track.velocity[axis] + gain * surprise(axis)),
                    if was_foreseen { track.hits.saturating_add(1) } else { 1 },
                );
            } else if is_followed {
                found.push(Scored { rect: forecast, score: belief - decay });
                histories.push((track.velocity, track.hits));
            }
        }
        let track = |(now, (velocity, hits)): (&Scored, _)| Track {
            rect: now.rect,
            velocity,
            belief: now.score,
            hits,
        };
        self.tracks = found.iter().zip(histories).map(track).filter(|track| track.belief > 0.0).collect();
        self.tracks.sort_by(|a, b| b.belief.total_cmp(&a.belief));
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
        found
    }
}
