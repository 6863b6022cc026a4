//! When an object has crossed a line, however long it lingers there.

use super::motion::Motion;
use crate::{Result, ensure};

/// As shares of an object's extent across the line: how far its feet must be from the line to be on one side,
/// to have paid that side a visit even if they then go back, and for its box to be clear of the line.
const ASIDE: f64 = 0.06;
const VISIT: f64 = 0.3;
const CLEAR: f64 = 0.6;

/// A segment. Distances are positive to the right of one that runs down the image.
pub struct Line {
    start: [f64; 2],
    direction: [f64; 2],
    length: f64,
}

impl Line {
    pub fn new([x1, y1, x2, y2]: [f64; 4]) -> Result<Self> {
        let length = (x2 - x1).hypot(y2 - y1);
        ensure!(length.is_normal(), "a line needs two different ends, not {x1},{y1} and {x2},{y2}");
        Ok(Self { start: [x1, y1], direction: [(x2 - x1) / length, (y2 - y1) / length], length })
    }

    fn place(&self, point: [f64; 2], seconds: f64) -> Place {
        let ([x, y], [dx, dy]) = ([0, 1].map(|axis| point[axis] - self.start[axis]), self.direction);
        Place { along: x * dx + y * dy, across: x * dy - y * dx, seconds }
    }
}

#[derive(Clone, Copy)]
struct Place {
    along: f64,
    across: f64,
    seconds: f64,
}

/// One object's dealings with one line. A side is `true` where distances are positive.
#[derive(Clone, Default)]
pub struct Passage {
    last: Option<Place>,
    /// The side that the counts so far leave it on, and the one that it was last seen on.
    sides: Option<(bool, bool)>,
    is_clear: bool,
    /// When it last changed sides, unless it went around an end.
    crossed: Option<f64>,
    /// The same for its latest visit to the side that it is not counted on.
    visit: Option<Option<f64>>,
}

impl Passage {
    pub fn follow(&mut self, line: &Line, motion: &Motion, seconds: f64) {
        let now = line.place(motion.feet(), seconds);
        let side = now.across > 0.0;
        if let Some(last) = self.last.replace(now).filter(|last| (last.across > 0.0) != side) {
            let between = |from: f64, to: f64| from + (to - from) * last.across / (last.across - now.across);
            let is_through = (0.0..=line.length).contains(&between(last.along, now.along));
            self.crossed = is_through.then(|| between(last.seconds, seconds));
        }
        // The filter overshoots when an object stops, and a box jitters, so both must agree.
        let detected = line.place(motion.detected_feet, seconds).across * now.across.signum();
        let ([width, height], [dx, dy]) = (motion.size, line.direction);
        let distance = now.across.abs().min(detected) / (width * dy).hypot(height * dx);
        if distance > ASIDE {
            let counted = self.sides.map_or(side, |(counted, _)| counted);
            self.sides = Some((counted, side));
            if distance > VISIT && side != counted {
                self.visit = Some(self.crossed);
            }
        }
        self.is_clear = distance > CLEAR;
    }

    /// The side reached and the time, for each crossing to count. However often an object sways over the line
    /// before it gets clear, that is one crossing, or one each way.
    pub fn settle(&mut self, has_ended: bool) -> [Option<(bool, f64)>; 2] {
        let Some((counted, seen)) = self.sides.filter(|_| self.is_clear || has_ended) else {
            return [None; 2];
        };
        self.sides = Some((seen, seen));
        let arrival = self.crossed.map(|seconds| (seen, seconds));
        match self.visit.take() {
            _ if counted != seen => [None, arrival],
            Some(visit) => [visit.map(|seconds| (!seen, seconds)), arrival],
            None => [None; 2],
        }
    }
}
