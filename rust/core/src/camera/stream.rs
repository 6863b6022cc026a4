//! Detection in one camera's stream, the only detection that keeps state. Each frame goes through light
//! normalisation, background subtraction, a scheduled scan, temporal smoothing and a background update.

use std::sync::Arc;

use super::knock::KnockFinder;
use super::light::Normaliser;
use super::plane::Plane;
use super::search::Search;
use super::{Background, TemporalSmoothing, Tracks, Traffic, View};
use crate::Result;
use crate::boxes::{Rect, Scored};
use crate::frame::Frame;
use crate::scan::{Geometry, Heights, Model, Plans};

/// An undetected object coasts while this fraction of its box is behind another detection, or is foreground.
const MIN_OCCLUSION: f32 = 0.3;
/// It is leaving, and does not coast, if the fraction of its box inside the frame falls by this in one step.
const LEAVING: f32 = 0.02;
/// A box with less than this inside the frame is mostly a guess, and is not reported.
const MIN_INSIDE: f32 = 0.5;
/// Boxes with this fraction of their area inside a located object's are on that object, and are not scored.
const ON_LOCATED: f32 = 0.5;
/// The background is not updated within this margin around an object, as a fraction of its size.
const FROZEN_MARGIN: f32 = 0.1;
/// The log-odds of a blob that is reported as an object.
const BLOB_SCORE: f32 = 2.0;
/// Under such blobs the background is updated only once in this many frames: often enough for a ghost to fade.
const UNDER_BLOBS_EVERY: usize = 4;

#[derive(Clone)]
pub struct Camera {
    pub view: View,
    pub smoothing: TemporalSmoothing,
    /// The empty scene, at any size. Frames are normalised to its light.
    pub scene: Option<Arc<Frame>>,
    pub traffic: Option<Traffic>,
    /// Whether the objects are the `traffic`'s blobs, and the model is not run.
    pub finds_blobs: bool,
}

/// What a stream saw in one frame.
pub struct Sighting {
    /// Best first.
    pub objects: Vec<Scored>,
    /// Motion that may be objects, and is not among them.
    pub unexplained: Vec<Rect>,
}

impl Camera {
    fn plans(&self, model: &Model, size: [usize; 2], limits: Heights) -> Result<Plans> {
        let scale = self.view.scale_of(size)?;
        let everywhere = model.plans(size, limits, scale)?;
        Ok(model.trimmed(&everywhere, |blocks, group| {
            self.view.is_worth_scanning(&blocks.feet(), blocks.object[1], group, scale)
        }))
    }

    /// Detects in one frame, using the scene geometry but no earlier frames.
    pub fn detect_in_view(&self, model: &Model, frame: &Frame) -> Result<Vec<Scored>> {
        let (limits, scale) = (Heights::default(), self.view.scale_of(frame.size())?);
        model.run(frame, &self.plans(model, frame.size(), limits)?, &[], limits, &self.view.at(scale))
    }
}

/// A `geometry` without the places that are `taken` by objects of the same group.
struct Except<'a, G> {
    geometry: &'a G,
    taken: Vec<(Rect, usize)>,
}

impl<G: Geometry> Geometry for Except<'_, G> {
    fn allows(&self, rect: &Rect, group: usize) -> bool {
        let limit = ON_LOCATED * rect.area();
        self.taken.iter().all(|(taken, own)| *own != group || taken.intersection(rect) < limit)
            && self.geometry.allows(rect, group)
    }

    fn expected_height(&self, rect: &Rect, group: usize) -> Option<f32> {
        self.geometry.expected_height(rect, group)
    }
}

/// The state that is reset when the frame size changes.
struct SizedState {
    size: [usize; 2],
    scale: f32,
    search: Search,
    background: Background,
    tracks: Tracks,
    normaliser: Option<Normaliser>,
    knocks: KnockFinder,
    traffic: Option<Traffic>,
    frames: usize,
}

pub struct StreamState {
    model: Arc<Model>,
    camera: Camera,
    limits: Heights,
    state: Option<SizedState>,
}

impl StreamState {
    pub fn new(model: Arc<Model>, camera: Camera, limits: Heights) -> Self {
        Self { model, camera, limits, state: None }
    }

    /// Takes the next frame.
    pub fn detect(&mut self, mut frame: Frame) -> Result<Sighting> {
        let camera = &self.camera;
        let state = match self.state.take() {
            Some(state) if state.size == frame.size() => self.state.insert(state),
            _ => self.state.insert(SizedState::new(&self.model, camera, self.limits, &frame)?),
        };
        state.normalise(&mut frame);
        state.background.subtract(&mut frame)?;
        state.frames += 1;
        if camera.finds_blobs {
            return Ok(state.blobs_as_objects(&frame, &camera.view));
        }
        let size = state.size.map(|side| side as f32);
        let predictions = state.tracks.predict()?;
        let plans = state.search.next_plans(&self.model, &frame, state.tracks.confirmed())?;
        let covered = state.search.covered(&frame)?;

        let geometry = camera.view.at(state.scale);
        let inside = |rect: &Rect| rect.intersection(&[0.0, 0.0, size[0], size[1]].into()) / rect.area();
        let located = state.tracks.locate(|predicted| {
            let located = self.limits.admit(self.model.locate(&frame, predicted)?)?;
            let is_plausible = geometry.allows(&located.rect, self.model.group_of(located.label.class));
            (is_plausible && inside(&located.rect) > 1.0 - LEAVING).then_some(located)
        });
        let taken =
            located.iter().map(|object| (object.rect, self.model.group_of(object.label.class))).collect();
        let elsewhere = Except { geometry: &geometry, taken };
        let mut found = self.model.run(&frame, &plans, &predictions, self.limits, &elsewhere)?;
        found.extend(located);
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
        let seen: Vec<Rect> = found.iter().take_while(|now| now.score > 0.0).map(|now| now.rect).collect();
        let mut found = state.tracks.advance(found, |last, next, class| {
            let is_leaving = inside(next) < inside(last) - LEAVING;
            let is_behind = seen.iter().any(|other| other.intersection(next) >= MIN_OCCLUSION * next.area());
            !is_leaving
                && geometry.allows(next, self.model.group_of(class))
                && (is_behind || covered.share(next) >= MIN_OCCLUSION)
        });
        let sure: Vec<Rect> = found.iter().take_while(|now| now.score > 0.0).map(|now| now.rect).collect();
        state.background.learn(&frame, sure.iter().map(|rect| rect.scaled(1.0 + 2.0 * FROZEN_MARGIN)));
        found.retain(|object| inside(&object.rect) >= MIN_INSIDE);
        Ok(Sighting { objects: found, unexplained: state.unexplained(&frame, &sure, &camera.view) })
    }
}

impl SizedState {
    fn new(model: &Model, camera: &Camera, limits: Heights, frame: &Frame) -> Result<Self> {
        let scale = camera.view.scale_of(frame.size())?;
        Ok(Self {
            size: frame.size(),
            scale,
            search: Search::new(
                model,
                camera.plans(model, frame.size(), limits)?,
                model.range(limits, scale)?[0],
            ),
            background: match &camera.scene {
                Some(scene) => Background::of_scene(scene, frame),
                None => Background::new(frame, false),
            },
            tracks: Tracks::new(camera.smoothing),
            normaliser: camera.scene.as_ref().map(|scene| Normaliser::new(&Plane::halves_of(scene))),
            knocks: KnockFinder::default(),
            traffic: camera.traffic.as_ref().map(|traffic| traffic.scaled(scale)),
            frames: 0,
        })
    }

    /// Brings the frame to the scene's light, and the background to the frame's position.
    fn normalise(&mut self, frame: &mut Frame) {
        let Some(normaliser) = &mut self.normaliser else { return };
        let light = normaliser.light_for(&Plane::halves_of(frame), &self.background.planes());
        light.inspect(|light| frame.relight(light));
        if let Some(shift) = self.knocks.find(&Plane::halves_of(frame)[0], &self.background.planes()[0]) {
            self.background.shift(shift);
        }
        if self.frames == 0 {
            self.background.confirm(frame);
        }
    }

    fn unexplained(&self, frame: &Frame, objects: &[Rect], view: &View) -> Vec<Rect> {
        let Some(traffic) = &self.traffic else { return Vec::new() };
        let blobs = traffic.blobs(frame, objects).into_iter().filter(|blob| traffic.is_unexplained(blob));
        blobs.map(|blob| blob.rect).filter(|rect| view.is_in_region(rect, self.scale)).collect()
    }

    /// A blob that may hold several objects counts as one, and is unexplained too.
    fn blobs_as_objects(&mut self, frame: &Frame, view: &View) -> Sighting {
        let mut sighting = Sighting { objects: Vec::new(), unexplained: Vec::new() };
        let Some(traffic) = &self.traffic else { return sighting };
        for blob in traffic.blobs(frame, &[]).iter().filter(|blob| view.is_in_region(&blob.rect, self.scale))
        {
            sighting.objects.push(Scored::new(blob.rect, BLOB_SCORE));
            sighting.unexplained.extend(traffic.is_crowded(blob).then_some(blob.rect));
        }
        let frozen = sighting.objects.iter().filter(|_| !self.frames.is_multiple_of(UNDER_BLOBS_EVERY));
        self.background.learn(frame, frozen.map(|object| object.rect));
        sighting
    }
}
