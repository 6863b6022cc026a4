//! Fixed cameras and their streams.

use std::sync::{Arc, Mutex, PoisonError};

use numpy::{PyArray2, PyReadonlyArray2, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use quickspot_core::camera::{self, GroundPlane, Region, TemporalSmoothing, Traffic, View};
use quickspot_core::frame::Channel;
use quickspot_core::scan::{Geometry, Heights};

use crate::boxes::{LabelledArrays, labelled_arrays};
use crate::convert::{Outcome, elements, matrix, rows};
use crate::input::Input;
use crate::motion::Flow;
use crate::scan::{Frame, Model, with_frame};

/// A ground plane's coefficients, its allowed ratios of real to expected height, and its fitted heights.
type PlaneRow = ([f32; 3], [f32; 2], Option<[f32; 2]>);
/// The usual side's coefficients, its least value, the contrast, the boxes of other traffic, and whether blobs are the objects.
type TrafficRow<'py> = ([f32; 3], f32, f32, PyReadonlyArray2<'py, f32>, bool);

#[pyclass(frozen, module = "quickspot._core")]
pub struct Camera(pub camera::Camera);

#[pymethods]
impl Camera {
    #[new]
    fn new(
        size: [usize; 2],
        planes: Vec<Option<PlaneRow>>,
        region: Option<PyReadonlyArray2<'_, u8>>,
        smoothing: [f32; 3],
        scene: Option<&Frame>,
        traffic: Option<TrafficRow<'_>>,
    ) -> Outcome<Self> {
        let plane = |(coefficients, band, seen): PlaneRow| GroundPlane::new(coefficients, band, seen);
        let planes = planes.into_iter().map(|row| row.map(plane).transpose()).collect::<Result<_, _>>()?;
        let region = region.map(|mask| {
            let inside: Vec<bool> = elements(&mask).iter().map(|&value| value > 0).collect();
            Region::new(&inside, mask.shape()[1], size)
        });
        let view = View::new(size, planes, region.transpose()?)?;
        let smoothing = TemporalSmoothing::new(smoothing[0], smoothing[1], smoothing[2])?;
        let finds_blobs = traffic.as_ref().is_some_and(|row| row.4);
        let traffic = traffic.map(|(side, min_side, contrast, others, _)| -> Outcome<_> {
            let others = rows::<_, 4>("other traffic", &others)?.into_iter().map(Into::into);
            Ok(Traffic::new(side, min_side, contrast, others.collect())?)
        });
        let scene = scene.map(|scene| Arc::new(scene.0.clone()));
        Ok(Self(camera::Camera { view, smoothing, scene, traffic: traffic.transpose()?, finds_blobs }))
    }

    /// Whether the ground plane and the region allow each box of a group, in a frame of `size`.
    fn allows(&self, boxes: PyReadonlyArray2<'_, f32>, group: usize, size: [usize; 2]) -> Outcome<Vec<bool>> {
        let geometry = self.0.view.at(self.0.view.scale_of(size)?);
        let boxes = rows::<_, 4>("boxes", &boxes)?;
        Ok(boxes.into_iter().map(|corners| geometry.allows(&corners.into(), group)).collect())
    }
}

#[pyclass(frozen, module = "quickspot._core")]
struct StreamState {
    state: Mutex<camera::StreamState>,
    uses_chroma: bool,
}

#[pymethods]
impl StreamState {
    #[new]
    fn new(model: &Model, camera: &Camera, min: Option<f32>, max: Option<f32>) -> Self {
        let state = camera::StreamState::new(model.0.clone(), camera.0.clone(), Heights { min, max });
        Self { state: Mutex::new(state), uses_chroma: model.0.uses_chroma() || camera.0.finds_blobs }
    }

    /// The objects, and the boxes of unexplained motion.
    #[pyo3(signature = (image, flow=None))]
    fn detect<'py>(
        &self,
        image: Input<'py>,
        flow: Option<&Flow>,
    ) -> Outcome<(LabelledArrays<'py>, Bound<'py, PyArray2<f32>>)> {
        let found = image.with_frame(self.uses_chroma, |mut frame| {
            flow.map(|flow| flow.0.attach_to(&mut frame)).transpose()?;
            self.state.lock().unwrap_or_else(PoisonError::into_inner).detect(frame)
        })?;
        let corners = found.unexplained.iter().flat_map(|rect| rect.corners()).collect();
        Ok((
            labelled_arrays(image.py(), &found.objects)?,
            matrix(image.py(), corners, [found.unexplained.len(), 4])?,
        ))
    }
}

/// The background model on its own, which tests compare with a NumPy reference.
#[pyclass(module = "quickspot._core")]
#[derive(Default)]
struct Background(Option<camera::Background>);

#[pymethods]
impl Background {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// The image's foreground, at half size. The background then learns from it, except under `objects`.
    fn advance<'py>(
        &mut self,
        image: PyReadonlyArrayDyn<'py, u8>,
        objects: PyReadonlyArray2<'py, f32>,
    ) -> Outcome<Bound<'py, PyArray2<u8>>> {
        let objects = rows::<_, 4>("objects", &objects)?;
        let (values, shape) = with_frame(&image, true, |mut frame| {
            let background = self.0.get_or_insert_with(|| camera::Background::new(&frame, false));
            background.subtract(&mut frame)?;
            background.learn(&frame, objects.into_iter().map(Into::into));
            let half = frame.octave(Channel::Foreground, 2.0);
            Ok(half
                .map(|half| (half.data[..half.width * half.height].to_vec(), [half.height, half.width]))
                .unwrap_or_default())
        })?;
        matrix(image.py(), values, shape)
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("UNKNOWN_FOREGROUND", camera::UNKNOWN)?;
    module.add_class::<Camera>()?;
    module.add_class::<Background>()?;
    module.add_class::<StreamState>()
}
