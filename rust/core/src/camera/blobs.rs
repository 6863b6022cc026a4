//! Blobs: the connected parts of the foreground. They are the objects where nothing better finds them, and
//! otherwise show what the detector has missed.

use super::UNKNOWN;
use crate::boxes::Rect;
use crate::frame::{Channel, Frame};
use crate::{Result, ensure};

/// The foreground is halved until it is under this many cells wide.
const MAX_COLUMNS: f64 = 256.0;
/// Hysteresis on a cell's mean foreground: weak cells join a blob, which needs a share of strong ones.
/// The weak level is this many times the objects' contrast in grey levels, within the range that follows.
const WEAK_PER_CONTRAST: f32 = 1.25;
const WEAK_RANGE: [f32; 2] = [40.0, 128.0];
const STRONG_PER_WEAK: f32 = 1.75;
const MIN_STRONG: f32 = 0.25;
/// A blob needs this fraction of the area of the usual object's box there.
const MIN_AREA: f32 = 0.15;
/// Two blobs are parts of one object if the box around both is at most this many times the usual side.
const MAX_JOINED: f32 = 1.3;
/// Specks are many in rain or noise. Only this many blobs, the largest, are considered.
const MAX_BLOBS: usize = 128;
/// Detections, scaled by the first, explain a blob if they cover the second fraction of it.
const DETECTION_SCALE: f32 = 1.2;
const MIN_COVERED: f32 = 0.3;
/// A blob is other traffic if it has this IoU with a remembered box.
const SAME_TRAFFIC: f32 = 0.4;
/// A blob of this many times the usual area probably holds several objects.
const CROWDED: f32 = 2.5;

/// What moved when the model was made, in the pixels of its frames.
#[derive(Clone)]
pub struct Traffic {
    /// The factors of x, y and 1 that give the side of a square as large as the usual object centred there.
    side: [f32; 3],
    min_side: f32,
    /// How much the usual object differs from the background, in grey levels.
    contrast: f32,
    /// Boxes of things that the model is not meant to find.
    others: Vec<Rect>,
}

#[derive(Clone, Copy)]
pub struct Blob {
    pub rect: Rect,
    /// Of its cells, and of those under a detection, in square pixels.
    area: f32,
    covered: f32,
}

impl Blob {
    fn joined(&self, other: &Self) -> Self {
        let (a, b) = (self.rect, other.rect);
        let rect = [a.x1.min(b.x1), a.y1.min(b.y1), a.x2.max(b.x2), a.y2.max(b.y2)].into();
        Self { rect, area: self.area + other.area, covered: self.covered + other.covered }
    }
}

impl Traffic {
    pub fn new(side: [f32; 3], min_side: f32, contrast: f32, others: Vec<Rect>) -> Result<Self> {
        ensure!(
            side.iter().all(|value| value.is_finite()) && min_side > 0.0,
            "the traffic's size is out of range"
        );
        Ok(Self { side, min_side, contrast, others })
    }

    /// For frames `scale` times the size.
    pub fn scaled(&self, scale: f32) -> Self {
        let others = self.others.iter().map(|rect| rect.corners().map(|edge| edge * scale).into()).collect();
        Self {
            side: [self.side[0], self.side[1], scale * self.side[2]],
            min_side: scale * self.min_side,
            contrast: self.contrast,
            others,
        }
    }

    fn usual_area(&self, rect: &Rect) -> f32 {
        let [x, y] = rect.centre();
        (self.side[0] * x + self.side[1] * y + self.side[2]).max(self.min_side).powi(2)
    }

    /// The blobs that are large enough to be objects, largest first, with each object's parts joined.
    pub fn blobs(&self, frame: &Frame, detections: &[Rect]) -> Vec<Blob> {
        let mut parts = components(
            frame,
            detections,
            (WEAK_PER_CONTRAST * self.contrast).clamp(WEAK_RANGE[0], WEAK_RANGE[1]),
        );
        parts.sort_by(|a, b| b.area.total_cmp(&a.area));
        let mut blobs: Vec<Blob> = Vec::new();
        for part in parts.into_iter().take(MAX_BLOBS) {
            let is_whole = |blob: &&mut Blob| {
                let rect = blob.joined(&part).rect;
                let limit = MAX_JOINED * self.usual_area(&rect).sqrt();
                rect.width().max(rect.height()) <= limit
                    || blob.rect.intersection(&part.rect) > part.rect.area() / 2.0
            };
            match blobs.iter_mut().find(is_whole) {
                Some(blob) => *blob = blob.joined(&part),
                None => blobs.push(part),
            }
        }
        blobs.retain(|blob| blob.area >= MIN_AREA * self.usual_area(&blob.rect));
        blobs
    }

    pub fn is_unexplained(&self, blob: &Blob) -> bool {
        blob.covered < MIN_COVERED * blob.area
            && self.others.iter().all(|other| other.iou(&blob.rect) < SAME_TRAFFIC)
    }

    pub fn is_crowded(&self, blob: &Blob) -> bool {
        blob.area > CROWDED * self.usual_area(&blob.rect)
    }
}

/// The 8-connected components of the foreground.
fn components(frame: &Frame, detections: &[Rect], weak: f32) -> Vec<Blob> {
    let (weak, strong) = (weak as u8, (STRONG_PER_WEAK * weak) as u8);
    let step = 2.0 * frame.width() as f64 / MAX_COLUMNS;
    let Some(cells) = frame.octave(Channel::Foreground, step) else { return Vec::new() };
    let (width, height, side) = (cells.width, cells.height, (1 << cells.halvings) as f32);
    let values = &cells.data[..width * height];
    let mut is_open: Vec<bool> = values.iter().map(|&value| value >= weak && value != UNKNOWN).collect();
    let mut is_covered = vec![false; values.len()];
    detections.iter().for_each(|rect| rect.scaled(DETECTION_SCALE).paint(&mut is_covered, width, side, true));
    let cell = |&[column, row]: &[usize; 2]| {
        let (x, y) = (column as f32 * side, row as f32 * side);
        let covered = if is_covered[row * width + column] { side * side } else { 0.0 };
        Blob { rect: [x, y, x + side, y + side].into(), area: side * side, covered }
    };
    let (mut blobs, mut members, mut seed) = (Vec::new(), Vec::new(), 0);
    while let Some(skipped) = first_set(&is_open[seed..]) {
        seed += skipped;
        is_open[seed] = false;
        members.clear();
        members.push([seed % width, seed / width]);
        let mut done = 0;
        while let Some(&[column, row]) = members.get(done) {
            let near = |centre: usize, end: usize| centre.saturating_sub(1)..(centre + 2).min(end);
            for y in near(row, height) {
                for x in near(column, width) {
                    if std::mem::take(&mut is_open[y * width + x]) {
                        members.push([x, y]);
                    }
                }
            }
            done += 1;
        }
        if members.iter().filter(|[x, y]| values[y * width + x] >= strong).count() as f32
            >= MIN_STRONG * members.len() as f32
        {
            blobs.extend(members.iter().map(cell).reduce(|blob, cell| blob.joined(&cell)));
        }
    }
    blobs
}

/// The index of the first true value. Most are false, so whole blocks are passed over at once.
fn first_set(values: &[bool]) -> Option<usize> {
    let start = 32 * values.as_chunks::<32>().0.iter().take_while(|block| **block == [false; 32]).count();
    Some(start + values[start..].iter().position(|&is_set| is_set)?)
}
