//! Temporal smoothing of detections.
//!
//! The [`Tracker`] links boxes from frame to frame. A track adds part of its score to the box that continues
//! it, and coasts on its prediction through a short occlusion. An object that moves as predicted needs a full
//! detection in only some frames, and in the others is merely located. Scores are log-odds.

use std::collections::BTreeMap;

use crate::boxes::{Rect, Scored};
use crate::tracking::{Detection, Tracker};
use crate::{Result, ensure};

/// The seconds between frames, as when counting. At higher rates objects only seem slower and steadier.
const STEP: f64 = 0.1;
/// Boxes down to this score are followed, so that the scan looks again where it nearly found something.
const MIN_SCORE: f32 = -4.0;
/// It goes on looking for this many seconds after an object's last box.
const HINT_SECONDS: f64 = 1.0;
/// A confident match with a lower IoU with the prediction shows that the prediction is poor, as at a low frame
/// rate. The object must then become steady again.
const CLOSE_IOU: f32 = 0.5;
/// The frames in a row after which an object is steady, and its prediction trusted.
const MIN_STREAK: u32 = 3;
/// A steady object's box is a blend of detection and prediction. They weigh the same when the detection has
/// this score, and the prediction's weight has this minimum.
const PREDICTION_SCORE: f32 = 2.0;
const MIN_PREDICTION_WEIGHT: f32 = 0.35;
/// An object duplicates a stronger one if their IoU is above this, and their relative speed is under this
/// many widths a second.
const DUPLICATE_IOU: f32 = 0.3;
const DUPLICATE_SPEED: f32 = 1.0;
/// With a weak match, a steady object's score falls by at most this fraction of the decay.
const WEAK_DECAY: f32 = 0.25;
/// A steady object is confirmed if it was detected with this score.
const CONFIRMED_SCORE: f32 = 5.0;
/// A confirmed object is merely located for one frame for each of these that the IoU of its last detection
/// with the prediction exceeded.
const SKIP_IOUS: [f32; 2] = [0.7, 0.8];
/// Unless it overlaps another object by this fraction of the smaller one.
const MAX_SKIP_OVERLAP: f32 = 0.1;

/// A track's score is clipped at `cap`. A matched box adds `previous_weight` times that to its own score, and
/// a frame with no match subtracts `decay`. With a weight of 0, boxes too are left as they were detected.
#[derive(Clone, Copy)]
pub struct TemporalSmoothing {
    previous_weight: f32,
    cap: f32,
    decay: f32,
}

impl TemporalSmoothing {
    pub fn new(weight: f32, cap: f32, decay: f32) -> Result<Self> {
        ensure!(
            (0.0..=1.0).contains(&weight) && (0.0..=20.0).contains(&cap) && (0.01..=20.0).contains(&decay),
            "temporal smoothing cannot be {weight}, {cap}, {decay}"
        );
        Ok(Self { previous_weight: weight, cap, decay })
    }
}

/// A track whose score is above 0.
struct Object {
    key: i64,
    last: Scored,
    history: History,
    predicted: Rect,
    velocity: [f32; 2],
    /// Whether it was merely located in this frame.
    is_located: bool,
}

#[derive(Clone, Copy)]
struct History {
    /// The frames in a row in which the object was near its prediction.
    streak: u32,
    /// The detector's last score for it, before smoothing.
    detected_score: f32,
    /// For how many more frames it may be merely located.
    skips: usize,
}

impl Object {
    fn new(key: i64, last: Scored, history: History) -> Self {
        Self { key, last, history, predicted: last.rect, velocity: [0.0; 2], is_located: false }
    }

    fn is_steady(&self) -> bool {
        self.history.streak >= MIN_STREAK
    }

    fn is_confirmed(&self) -> bool {
        self.is_steady() && self.history.detected_score >= CONFIRMED_SCORE
    }

    /// How many frames may be skipped after the one in which it was matched to `rect`.
    fn skips_after(&self, rect: &Rect) -> usize {
        if self.is_located {
            return self.history.skips.saturating_sub(1);
        }
        SKIP_IOUS.iter().filter(|&&least| self.predicted.iou(rect) > least).count()
    }

    fn moves_with(&self, other: &Self) -> bool {
        let speed = (other.velocity[0] - self.velocity[0]).hypot(other.velocity[1] - self.velocity[1]);
        other.predicted.iou(&self.predicted) > DUPLICATE_IOU
            && speed < DUPLICATE_SPEED * self.predicted.width()
    }
}

pub struct Tracks {
    smoothing: TemporalSmoothing,
    tracker: Tracker,
    now: f64,
    /// Highest score first.
    objects: Vec<Object>,
}

impl Tracks {
    pub fn new(smoothing: TemporalSmoothing) -> Self {
        Self { smoothing, tracker: Tracker::new(0.5), now: 0.0, objects: Vec::new() }
    }

    /// Moves on to the next frame, and gives the boxes in which to look.
    pub fn predict(&mut self) -> Result<Vec<Rect>> {
        let now = self.now + STEP;
        self.tracker.predict(now)?;
        self.now = now;
        let tracks = self.tracker.tracks();
        self.objects.retain_mut(|object| {
            let Some(track) = tracks.iter().find(|track| track.key == object.key) else { return false };
            (object.predicted, object.velocity) = (track.filter.rect(), track.filter.velocity());
            true
        });
        let recent = tracks.iter().filter(|track| now - track.last_seen <= HINT_SECONDS);
        Ok(recent.map(|track| track.filter.rect()).collect())
    }

    /// The predicted boxes of the confirmed objects.
    pub fn confirmed(&self) -> impl Iterator<Item = Rect> {
        self.objects.iter().filter(|object| object.is_confirmed()).map(|object| object.predicted)
    }

    /// The objects that need no full detection in this frame, where `locate` finds them from their predictions.
    pub fn locate(&mut self, locate: impl Fn(Scored) -> Option<Scored>) -> Vec<Scored> {
        let boxes: Vec<Rect> = self.objects.iter().map(|object| object.predicted).collect();
        let mut found = Vec::new();
        for own in self.objects.iter_mut().filter(|own| own.is_confirmed() && own.history.skips > 0) {
            let overlaps = |other: &&Rect| {
                other.intersection(&own.predicted) > MAX_SKIP_OVERLAP * other.area().min(own.predicted.area())
            };
            // It overlaps itself.
            if boxes.iter().filter(overlaps).count() == 1 {
                let located =
                    locate(Scored { rect: own.predicted, score: own.history.detected_score, ..own.last });
                own.is_located = located.is_some();
                found.extend(located);
            }
        }
        found
    }

    /// Updates the tracks with the frame's boxes, and returns the smoothed boxes; both are best first. An
    /// unmatched object coasts only if `may_be_hidden(last box, predicted box, class)`.
    pub fn advance(
        &mut self,
        mut found: Vec<Scored>,
        may_be_hidden: impl Fn(&Rect, &Rect, u16) -> bool,
    ) -> Vec<Scored> {
        let TemporalSmoothing { previous_weight: weight, cap, decay } = self.smoothing;
        let matches = self.matches(&found);
        let mut histories: Vec<(i64, usize, History)> = Vec::new();
        for (rank, object) in self.objects.iter().enumerate() {
            let (predicted, score) = (object.predicted, object.last.score.min(cap));
            let is_steady = object.is_steady();
            let is_duplicate = self.objects[..rank].iter().any(|stronger| object.moves_with(stronger));
            let coasts = is_steady
                && !is_duplicate
                && may_be_hidden(&object.last.rect, &predicted, object.last.label.class);
            if let Some(&index) = matches.get(&object.key) {
                let now = &mut found[index];
                let is_close = now.score < 0.0 || predicted.iou(&now.rect) > CLOSE_IOU;
                let streak = if is_close { object.history.streak.saturating_add(1) } else { 1 };
                let history =
                    History { streak, detected_score: now.score, skips: object.skips_after(&now.rect) };
                if is_steady && is_close && weight > 0.0 && !object.is_located {
                    let blend = 1.0 / (1.0 + ((now.score - PREDICTION_SCORE) / 2.0).exp2());
                    now.rect = now.rect.toward(&predicted, blend.max(MIN_PREDICTION_WEIGHT));
                }
                let at_least = if coasts { score - WEAK_DECAY * decay } else { f32::MIN };
                now.score = at_least.max(now.score + weight * score);
                histories.push((object.key, index, history));
            } else if coasts {
                histories.push((object.key, found.len(), History { skips: 0, ..object.history }));
                found.push(Scored { rect: predicted, score: score - decay, ..object.last });
            }
        }
        let is_new = |key: &i64| self.objects.iter().all(|object| object.key != *key);
        histories.extend(matches.iter().filter(|(key, _)| is_new(key)).map(|(&key, &index)| {
            (key, index, History { streak: 1, detected_score: found[index].score, skips: 0 })
        }));
        let objects =
            histories.into_iter().map(|(key, index, history)| Object::new(key, found[index], history));
        self.objects = objects.filter(|object| object.last.score > 0.0).collect();
        self.objects.sort_by(|a, b| b.last.score.total_cmp(&a.last.score));
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
        found
    }

    /// Updates the tracker, and gives the index of the box that each track's key got.
    fn matches(&mut self, found: &[Scored]) -> BTreeMap<i64, usize> {
        let followed =
            found.iter().take_while(|now| now.score >= MIN_SCORE).map(|&Scored { rect, score, .. }| {
                Detection { rect, confidence: 1.0 / (1.0 + (-score).exp()), class: 0, family: 0 }
            });
        let assignments = self.tracker.assign(&followed.collect::<Vec<_>>()).into_iter().enumerate();
        assignments.filter_map(|(index, assignment)| Some((assignment?.key, index))).collect()
    }
}
