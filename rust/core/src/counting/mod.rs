//! Following objects from frame to frame, and noting when their feet cross a line.
//!
//! Lengths are measured in an object's own size and times in seconds, so one set of constants serves people
//! at 7 frames a second and cars at 30. As in ByteTrack (Zhang and others, ECCV 2022), sure boxes are matched
//! first, and doubtful ones may only continue a track.

mod line;
mod motion;

pub use line::Line;
use line::Passage;
use motion::Motion;

use crate::boxes::{Rect, Scored};
use crate::{Result, ensure};

/// A sure box continues a track up to this squared distance, in standard deviations; a doubtful one, up to that.
const SURE_GATE: f64 = 14.0;
const DOUBTFUL_GATE: f64 = 4.0;
/// A track is an object once it has had this many sure boxes.
const LEAST_HITS: u32 = 3;
/// A track waits for a sure box for so many times as long as it was seen, within these seconds.
const PATIENCE: f64 = 2.0;
const LEAST_WAIT: f64 = 0.3;
const LONGEST_WAIT: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crossing {
    pub line: usize,
    /// Toward the side on which [`Line`] measures positive distances.
    pub is_forward: bool,
    pub seconds: f64,
}

struct Track {
    id: u64,
    motion: Motion,
    hits: u32,
    born: f64,
    last_sure: f64,
    last_seen: f64,
    /// One for each line.
    passages: Vec<Passage>,
}

impl Track {
    fn is_object(&self) -> bool {
        self.hits >= LEAST_HITS
    }

    fn is_lost(&self, now: f64) -> bool {
        let earned = if self.is_object() { PATIENCE * (self.last_sure - self.born) } else { 0.0 };
        now - self.last_sure > earned.clamp(LEAST_WAIT, LONGEST_WAIT)
    }

    fn see(&mut self, lines: &[Line], now: f64, is_sure: bool) {
        self.last_seen = now;
        if is_sure {
            (self.hits, self.last_sure) = (self.hits.saturating_add(1), now);
        }
        for (passage, line) in self.passages.iter_mut().zip(lines) {
            passage.follow(line, &self.motion, now);
        }
    }

    /// Reports the crossings that are beyond doubt or, if the track `has_ended`, will get no surer.
    fn settle(&mut self, has_ended: bool, crossings: &mut Vec<Crossing>) {
        if !self.is_object() {
            return;
        }
        for (line, passage) in self.passages.iter_mut().enumerate() {
            for (is_forward, seconds) in passage.settle(has_ended).into_iter().flatten() {
                crossings.push(Crossing { line, is_forward, seconds });
            }
        }
    }
}

/// The end of a clip, after which the recorder may have paused, and the objects that its last frame showed.
struct Cut {
    seconds: f64,
    witnesses: Vec<u64>,
}

pub struct Tracker {
    lines: Vec<Line>,
    /// The least confidence of a sure box.
    sure: f32,
    tracks: Vec<Track>,
    started: u64,
    now: f64,
    cut: Option<Cut>,
}

impl Tracker {
    pub fn new(lines: Vec<Line>, sure: f32) -> Self {
        Self { lines, sure, tracks: Vec::new(), started: 0, now: f64::NEG_INFINITY, cut: None }
    }

    /// Takes the boxes of the frame at `now` seconds, scored by confidence. A crossing is returned once the
    /// object is clear of the line, so its time is a little earlier.
    pub fn advance(&mut self, found: &[Scored], now: f64) -> Result<Vec<Crossing>> {
        ensure!(now.is_finite() && now >= self.now, "time cannot go from {} s to {now} s", self.now);
        let step = now - self.now;
        let mut crossings = if step > LONGEST_WAIT { self.finish() } else { Vec::new() };
        self.now = now;
        self.tracks.iter_mut().for_each(|track| track.motion.advance(step));

        let has_area = |found: &&Scored| found.rect.width() > 0.0 && found.rect.area().is_normal();
        let found: Vec<&Scored> = found.iter().filter(has_area).collect();
        let (mut is_continued, mut is_taken) = (vec![false; self.tracks.len()], vec![false; found.len()]);
        for (track, index) in self.likely_pairs(&found) {
            if !is_continued[track] && !is_taken[index] {
                (is_continued[track], is_taken[index]) = (true, true);
                self.tracks[track].motion.correct(&found[index].rect);
                self.tracks[track].see(&self.lines, now, found[index].score >= self.sure);
            }
        }
        let pause = self.proven_pause();
        self.tracks.retain_mut(|track| {
            let is_lost = track.is_lost(now) || pause.is_some_and(|seconds| track.last_seen <= seconds);
            track.settle(is_lost, &mut crossings);
            !is_lost
        });
        for (found, is_taken) in found.iter().zip(is_taken) {
            if !is_taken && found.score >= self.sure {
                self.start(&found.rect);
            }
        }
        Ok(crossings)
    }

    /// Says that the next frame is another clip's. Unless half of the objects in view go on where they were
    /// heading, time has jumped, and a track that waited would take some other object for its own.
    pub fn cut(&mut self) {
        let witnesses = self.objects().filter_map(|(id, _, is_seen)| is_seen.then_some(id)).collect();
        self.cut.get_or_insert(Cut { seconds: self.now, witnesses });
    }

    /// Ends every track, and returns the crossings of those that had not got clear of a line.
    pub fn finish(&mut self) -> Vec<Crossing> {
        let mut crossings = Vec::new();
        self.tracks.drain(..).for_each(|mut track| track.settle(true, &mut crossings));
        crossings
    }

    /// Each object's number and box, and whether the last frame showed it.
    pub fn objects(&self) -> impl Iterator<Item = (u64, Rect, bool)> {
        let objects = self.tracks.iter().filter(|track| track.is_object());
        objects.map(|track| (track.id, track.motion.rect(), track.last_seen == self.now))
    }

    /// The time of the last cut, in the one frame that shows it to have been a pause.
    fn proven_pause(&mut self) -> Option<f64> {
        let Cut { seconds, witnesses } = self.cut.take_if(|cut| self.now - cut.seconds >= LEAST_WAIT)?;
        let goes_on = |track: &&Track| track.last_seen > seconds && witnesses.contains(&track.id);
        (2 * self.tracks.iter().filter(goes_on).count() < witnesses.len()).then_some(seconds)
    }

    /// Tracks and boxes that may belong together: those with sure boxes first, and then the likeliest.
    fn likely_pairs(&self, found: &[&Scored]) -> impl Iterator<Item = (usize, usize)> + use<> {
        let mut pairs = Vec::new();
        for (number, track) in self.tracks.iter().enumerate() {
            for (index, found) in found.iter().enumerate() {
                let (surprise, is_sure) = (track.motion.surprise(&found.rect), found.score >= self.sure);
                let gate = if is_sure { SURE_GATE } else { DOUBTFUL_GATE };
                if surprise < gate && (is_sure || track.is_object()) {
                    pairs.push((!is_sure, surprise + track.motion.vagueness(), number, index));
                }
            }
        }
        pairs.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        pairs.into_iter().map(|(_, _, number, index)| (number, index))
    }

    fn start(&mut self, rect: &Rect) {
        self.started += 1;
        let (id, now, passages) = (self.started, self.now, vec![Passage::default(); self.lines.len()]);
        let motion = Motion::new(rect);
        let mut track = Track { id, motion, hits: 0, born: now, last_sure: now, last_seen: now, passages };
        track.see(&self.lines, now, true);
        self.tracks.push(track);
    }
}
