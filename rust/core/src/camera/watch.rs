//! One camera's stream: the only place where detection has state.

use std::sync::Arc;

use super::{Background, Memory, Region, Tracks, UNKNOWN, View};
use crate::Result;
use crate::boxes::{Rect, Scored};
use crate::frame::{Channel, Frame};
use crate::scan::{Heights, Model, Plans, Tile};

/// Change is judged on squares of this many pixels, or smaller ones where objects are small.
const LARGEST_SQUARE: f32 = 8.0;
/// A square has changed if its mean foreground is above this, as it is where the background is unknown.
const CHANGED: u8 = 24;
/// A window is scanned if this share of its object has changed.
const LEAST_CHANGED: f32 = 0.25;
/// A hidden object is followed while this share of its box is behind another, or known to have changed.
const LEAST_HIDING: f32 = 0.3;
/// One that fades while this much more of its box crosses the border in a frame has left.
const LEAVING: f32 = 0.02;
/// Unchanged places are scanned this often too, in case an object was missed until it had been absorbed.
const FULL_SCAN_EVERY: u64 = 64;
/// The pyramid's levels take turns. An object shows on neighbouring levels too, and once it has been seen
/// its forecast is always looked at.
const TURNS: usize = 2;
/// The background is frozen this far around an object, as a part of its size.
const FROZEN_MARGIN: f32 = 0.1;

#[derive(Clone)]
pub struct Camera {
    pub view: View,
    pub memory: Memory,
}

impl Camera {
    fn plans(&self, model: &Model, size: [usize; 2], limits: Heights) -> Result<Plans> {
        let scale = self.view.scale_of(size)?;
        let everywhere = model.plans(size, model.range(limits, scale)?)?;
        Ok(model.trimmed(&everywhere, |places| {
            self.view.is_worth_scanning(&places.feet(), places.object[1], scale)
        }))
    }

    /// The objects at every plausible place of one frame, with no state.
    pub fn detect_in_view(&self, model: &Model, frame: &Frame) -> Result<Vec<Scored>> {
        let (limits, scale) = (Heights::default(), self.view.scale_of(frame.size())?);
        model.run(frame, &self.plans(model, frame.size(), limits)?, &[], limits, |rect| {
            self.view.allows_box(rect, scale)
        })
    }
}

/// What holds for as long as the frames keep their size.
struct State {
    size: [usize; 2],
    scale: f32,
    smallest: f32,
    plans: Plans,
    turns: [Plans; TURNS],
    background: Background,
    tracks: Tracks,
    frames: u64,
}

pub struct Watch {
    model: Arc<Model>,
    camera: Camera,
    limits: Heights,
    state: Option<State>,
}

impl Watch {
    pub fn new(model: Arc<Model>, camera: Camera, limits: Heights) -> Self {
        Self { model, camera, limits, state: None }
    }

    /// The objects in the next frame, best first.
    pub fn detect(&mut self, mut frame: Frame) -> Result<Vec<Scored>> {
        let camera = &self.camera;
        let state = match self.state.take() {
            Some(state) if state.size == frame.size() => self.state.insert(state),
            _ => self.state.insert(State::new(&self.model, camera, self.limits, &frame)?),
        };
        state.background.subtract(&mut frame)?;
        let size = state.size.map(|side| side as f32);
        let square = (state.smallest / 4.0).clamp(2.0, LARGEST_SQUARE);
        let changed = squares(&frame, square, |mean| mean > CHANGED)?;
        let covered = squares(&frame, square, |mean| mean > CHANGED && mean != UNKNOWN)?;
        let forecasts: Vec<Rect> = state.tracks.forecasts().collect();
        let plans = if state.frames.is_multiple_of(FULL_SCAN_EVERY) {
            state.plans.clone()
        } else {
            let turn = &state.turns[state.frames as usize % TURNS];
            self.model.trimmed(turn, |places| changed.share(&places.middle_object(), size) >= LEAST_CHANGED)
        };
        state.frames += 1;

        let is_plausible = |rect: &Rect| camera.view.allows_box(rect, state.scale);
        let found = self.model.run(&frame, &plans, &forecasts, self.limits, is_plausible)?;
        let inside = |rect: &Rect| rect.intersection(&[0.0, 0.0, size[0], size[1]].into()) / rect.area();
        let sure: Vec<Rect> = found.iter().take_while(|now| now.score > 0.0).map(|now| now.rect).collect();
        let found = state.tracks.advance(found, |last, next| {
            let is_leaving = inside(next) < inside(last) - LEAVING;
            let is_behind = sure.iter().any(|other| other.intersection(next) >= LEAST_HIDING * next.area());
            !is_leaving && is_plausible(next) && (is_behind || covered.share(next, size) >= LEAST_HIDING)
        });
        let objects = found.iter().take_while(|object| object.score > 0.0);
        state.background.learn(&frame, objects.map(|object| object.rect.scaled(1.0 + 2.0 * FROZEN_MARGIN)));
        Ok(found)
    }
}

impl State {
    fn new(model: &Model, camera: &Camera, limits: Heights, frame: &Frame) -> Result<Self> {
        let scale = camera.view.scale_of(frame.size())?;
        let plans = camera.plans(model, frame.size(), limits)?;
        Ok(Self {
            size: frame.size(),
            scale,
            smallest: model.range(limits, scale)?[0],
            turns: std::array::from_fn(|turn| every_other_level(&plans, turn)),
            plans,
            background: Background::new(frame, false),
            tracks: Tracks::new(camera.memory),
            frames: 0,
        })
    }
}

fn every_other_level(plans: &Plans, turn: usize) -> Plans {
    let mut number = 0;
    let mut levels_of = |plan: &Vec<Tile>| {
        let levels = plan.chunk_by(|a, b| a.first.cell_height == b.first.cell_height);
        let has_turn = |_: &&[Tile]| {
            number += 1;
            number % TURNS == turn
        };
        levels.filter(has_turn).flatten().copied().collect()
    };
    plans.iter().map(&mut levels_of).collect()
}

/// The squares whose mean foreground passes the test.
fn squares(frame: &Frame, side: f32, test: impl Fn(u8) -> bool) -> Result<Region> {
    let Some(octave) = frame.octave(Channel::Foreground, side.into()) else {
        return Region::new([true].into_iter(), 1);
    };
    Region::new(octave.data[..octave.width * octave.height].iter().map(|&mean| test(mean)), octave.width)
}
