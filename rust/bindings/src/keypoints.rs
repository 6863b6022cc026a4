//! The scale space, its interest points and their descriptors.

use numpy::{PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;
use quickspot_core::keypoints::{self, Area, Descriptor, Plane};

use crate::convert::{Outcome, matrix, rows};
use crate::scan::Frame;

#[pyclass(frozen, module = "quickspot._core")]
struct PointSearch(keypoints::Search);

#[pymethods]
impl PointSearch {
    #[new]
    fn new(detector: &str, threshold: f32, tolerance: f32) -> Outcome<Self> {
        Ok(Self(keypoints::Search::new(detector.parse()?, threshold, tolerance)?))
    }
}

#[pyclass(frozen, module = "quickspot._core")]
struct ScaleSpace(keypoints::ScaleSpace);

#[pymethods]
impl ScaleSpace {
    #[new]
    fn new(py: Python<'_>, frame: &Frame, zoom: f32) -> Outcome<Self> {
        let area = Area::whole(&frame.0, zoom)?;
        Ok(Self(py.detach(|| keypoints::ScaleSpace::new(Plane::of_frame(&frame.0, area)))?))
    }

    #[getter]
    fn size(&self) -> (usize, usize) {
        self.0.size().into()
    }

    fn find<'py>(
        &self,
        py: Python<'py>,
        search: &PointSearch,
        sigmas: [f32; 2],
    ) -> Outcome<Bound<'py, PyArray2<f32>>> {
        point_rows(py, &py.detach(|| keypoints::find(&self.0, search.0, sigmas))?)
    }

    fn describe<'py>(
        &self,
        py: Python<'py>,
        squares: PyReadonlyArray2<'py, f32>,
        descriptor: &str,
    ) -> Outcome<Bound<'py, PyArray2<f32>>> {
        let (squares, descriptor): (_, Descriptor) = (rows("points", &squares)?, descriptor.parse()?);
        let values = py.detach(|| keypoints::describe(&self.0, &squares, descriptor))?;
        matrix(py, values, [squares.len(), descriptor.length()])
    }
}

/// Rows of x, y, sigma and response.
fn point_rows<'py>(py: Python<'py>, points: &[keypoints::Keypoint]) -> Outcome<Bound<'py, PyArray2<f32>>> {
    matrix(py, points.iter().flat_map(|p| [p.x, p.y, p.sigma, p.response]).collect(), [points.len(), 4])
}

#[pyfunction]
fn harris_corners<'py>(
    py: Python<'py>,
    frame: &Frame,
    threshold: f32,
    sigma: f32,
) -> Outcome<Bound<'py, PyArray2<f32>>> {
    let area = Area::whole(&frame.0, 1.0)?;
    point_rows(py, &py.detach(|| keypoints::corners(Plane::of_frame(&frame.0, area), threshold, sigma))?)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(harris_corners, module)?)?;
    module.add_class::<PointSearch>()?;
    module.add_class::<ScaleSpace>()
}
