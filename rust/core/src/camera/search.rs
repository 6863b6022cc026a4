//! The scan schedule of a stream: only foreground is scanned, and on only some pyramid levels each frame.
//!
//! That loses little, since an object also responds on neighbouring levels, and a tracked object's predicted
//! box is scored in every frame.

use super::{Region, UNKNOWN};
use crate::Result;
use crate::boxes::Rect;
use crate::frame::{Channel, Frame};
use crate::scan::{Model, Plans, Tile, WindowBlocks};

/// The foreground is averaged over squares of this many pixels a side, or smaller ones for small objects.
const MAX_SQUARE: f32 = 8.0;
/// A square has changed if its mean foreground is above this, as it is where the background is unknown.
const CHANGED: u8 = 24;
/// A window is scanned if this share of its object has changed.
const MIN_CHANGED: f32 = 0.25;
/// Frames between scans of everything, which find objects that the background has absorbed.
const FULL_SCAN_EVERY: usize = 64;
/// Frames between scans of a level: for new foreground, and for foreground that tracked objects explain.
const NEW_EVERY: usize = 2;
const KNOWN_EVERY: usize = 3 * NEW_EVERY;
/// A tracked object explains the foreground inside its box, scaled by this.
const EXPLAINED: f32 = 1.2;

pub struct Search {
    plans: Plans,
    /// Entry i has the pyramid levels whose number, modulo [`KNOWN_EVERY`], is i.
    turns: [Plans; KNOWN_EVERY],
    /// The same without the fallback shapes, which scan only new foreground, once in [`KNOWN_EVERY`] frames.
    usual_turns: [Plans; KNOWN_EVERY],
    square: f32,
    frames: usize,
}

impl Search {
    /// Schedules parts of `plans`. `smallest` is the least object height, in pixels.
    pub fn new(model: &Model, plans: Plans, smallest: f32) -> Self {
        let turns = std::array::from_fn(|turn| levels_of_turn(&plans, turn));
        let usual_turns = turns.each_ref().map(|turn| model.without_fallbacks(turn.clone()));
        Self { plans, turns, usual_turns, square: (smallest / 4.0).clamp(2.0, MAX_SQUARE), frames: 0 }
    }

    /// The tiles to scan in the next frame. `known` are the tracked objects' predicted boxes.
    pub fn next_plans(
        &mut self,
        model: &Model,
        frame: &Frame,
        known: impl Iterator<Item = Rect>,
    ) -> Result<Plans> {
        let number = self.frames;
        self.frames += 1;
        if number.is_multiple_of(FULL_SCAN_EVERY) {
            return Ok(self.plans.clone());
        }
        let changed = self.squares(frame, |mean| mean > CHANGED, [])?;
        let new = self.squares(frame, |mean| mean > CHANGED, known.map(|rect| rect.scaled(EXPLAINED)))?;
        let mut plans = vec![Vec::new(); self.plans.len()];
        for delay in (0..KNOWN_EVERY).step_by(NEW_EVERY) {
            let region = if delay == 0 { &changed } else { &new };
            let is_wanted = |blocks: &WindowBlocks, _| {
                region.area(&blocks.objects) >= MIN_CHANGED * blocks.object[0] * blocks.object[1]
            };
            let turns = if delay == NEW_EVERY { &self.turns } else { &self.usual_turns };
            let part = model.trimmed(&turns[(number + delay) % KNOWN_EVERY], is_wanted);
            plans.iter_mut().zip(part).for_each(|(plan, part)| plan.extend(part));
        }
        Ok(plans)
    }

    /// The foreground mask, without the squares whose background is unknown.
    pub fn covered(&self, frame: &Frame) -> Result<Region> {
        self.squares(frame, |mean| mean > CHANGED && mean != UNKNOWN, [])
    }

    /// The squares whose mean foreground passes the test, outside the boxes `except`.
    fn squares(
        &self,
        frame: &Frame,
        test: impl Fn(u8) -> bool,
        except: impl IntoIterator<Item = Rect>,
    ) -> Result<Region> {
        let Some(octave) = frame.octave(Channel::Foreground, self.square.into()) else {
            return Region::new(&[true], 1, frame.size());
        };
        let mut mask: Vec<bool> =
            octave.data[..octave.width * octave.height].iter().map(|&mean| test(mean)).collect();
        let side = (1 << octave.halvings) as f32;
        except.into_iter().for_each(|rect| rect.paint(&mut mask, octave.width, side, false));
        Region::new(&mask, octave.width, frame.size())
    }
}

fn levels_of_turn(plans: &Plans, turn: usize) -> Plans {
    let mut number = 0;
    let mut levels_of = |plan: &Vec<Tile>| {
        let levels = plan.chunk_by(|a, b| a.first.cell_height == b.first.cell_height);
        let has_turn = |_: &&[Tile]| {
            number += 1;
            number % KNOWN_EVERY == turn
        };
        levels.filter(has_turn).flatten().copied().collect()
    };
    plans.iter().map(&mut levels_of).collect()
}
