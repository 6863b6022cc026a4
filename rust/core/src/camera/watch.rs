//! One camera's stream: the only place where detection has state.

use std::sync::Arc;

use super::search::Search;
use super::{Background, Memory, Tracks, View};
use crate::Result;
use crate::boxes::{Rect, Scored};
use crate::frame::Frame;
use crate::scan::{Heights, Model, Plans};

/// A hidden object is followed while this share of its box is behind another, or known to have changed.
const LEAST_HIDING: f32 = 0.3;
/// One that fades while this much more of its box crosses the border in a frame has left.
const LEAVING: f32 = 0.02;
/// A box with less than this inside the frame is mostly a guess, and is not reported.
const LEAST_INSIDE: f32 = 0.5;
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
    search: Search,
    background: Background,
    tracks: Tracks,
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
        let forecasts: Vec<Rect> = state.tracks.forecasts().collect();
        let plans = state.search.next_plans(&self.model, &frame, state.tracks.settled())?;
        let covered = state.search.covered(&frame)?;

        let is_plausible = |rect: &Rect| camera.view.allows_box(rect, state.scale);
        let found = self.model.run(&frame, &plans, &forecasts, self.limits, is_plausible)?;
        let inside = |rect: &Rect| rect.intersection(&[0.0, 0.0, size[0], size[1]].into()) / rect.area();
        let sure: Vec<Rect> = found.iter().take_while(|now| now.score > 0.0).map(|now| now.rect).collect();
        let mut found = state.tracks.advance(found, |last, next| {
            let is_leaving = inside(next) < inside(last) - LEAVING;
            let is_behind = sure.iter().any(|other| other.intersection(next) >= LEAST_HIDING * next.area());
            !is_leaving && is_plausible(next) && (is_behind || covered.share(next) >= LEAST_HIDING)
        });
        let objects = found.iter().take_while(|object| object.score > 0.0);
        state.background.learn(&frame, objects.map(|object| object.rect.scaled(1.0 + 2.0 * FROZEN_MARGIN)));
        found.retain(|object| inside(&object.rect) >= LEAST_INSIDE);
        Ok(found)
    }
}

impl State {
    fn new(model: &Model, camera: &Camera, limits: Heights, frame: &Frame) -> Result<Self> {
        let scale = camera.view.scale_of(frame.size())?;
        Ok(Self {
            size: frame.size(),
            scale,
            search: Search::new(camera.plans(model, frame.size(), limits)?, model.range(limits, scale)?[0]),
            background: Background::new(frame, false),
            tracks: Tracks::new(camera.memory),
        })
    }
}
