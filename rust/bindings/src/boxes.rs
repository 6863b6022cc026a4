//! Overlap, matching and suppression.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use quickspot_core::boxes::{self, Scored};
use quickspot_core::ensure;

use crate::convert::{Outcome, elements, matrix, rows};

/// Boxes, shaped (N, 4), and their scores.
pub type BoxArrays<'py> = (Bound<'py, PyArray2<f32>>, Bound<'py, PyArray1<f32>>);

pub fn box_arrays<'py>(py: Python<'py>, boxes: &[Scored]) -> Outcome<BoxArrays<'py>> {
    let corners = boxes.iter().flat_map(|found| found.rect.corners()).collect();
    let scores: Vec<f32> = boxes.iter().map(|found| found.score).collect();
    Ok((matrix(py, corners, [boxes.len(), 4])?, scores.into_pyarray(py)))
}

pub fn scored_boxes(
    xyxy: &PyReadonlyArray2<'_, f32>,
    scores: &PyReadonlyArray1<'_, f32>,
) -> Outcome<Vec<Scored>> {
    let (xyxy, scores) = (rows::<_, 4>("boxes", xyxy)?, elements(scores));
    ensure!(xyxy.len() == scores.len(), "{} boxes came with {} scores", xyxy.len(), scores.len());
    Ok(xyxy.iter().zip(&*scores).map(|(&rect, &score)| Scored { rect: rect.into(), score }).collect())
}

#[pyfunction]
fn intersections<'py>(
    py: Python<'py>,
    first: PyReadonlyArray2<'py, f64>,
    second: PyReadonlyArray2<'py, f64>,
) -> Outcome<Bound<'py, PyArray2<f64>>> {
    let (first, second) = (rows("boxes", &first)?, rows("boxes", &second)?);
    matrix(py, boxes::intersections(&first, &second), [first.len(), second.len()])
}

#[pyfunction]
fn match_greedily<'py>(py: Python<'py>, quality: PyReadonlyArray2<'py, f64>) -> Bound<'py, PyArray1<i64>> {
    boxes::match_greedily(&elements(&quality), quality.shape()[0], quality.shape()[1]).into_pyarray(py)
}

#[pyclass(frozen, module = "quickspot._core")]
pub struct Suppression(pub boxes::Suppression);

#[pymethods]
impl Suppression {
    #[new]
    fn new(max_iou: f32, max_cover: f32, vote_span: f32) -> Outcome<Self> {
        Ok(Self(boxes::Suppression::new(max_iou, max_cover, vote_span)?))
    }

    fn apply<'py>(
        &self,
        py: Python<'py>,
        xyxy: PyReadonlyArray2<'py, f32>,
        scores: PyReadonlyArray1<'py, f32>,
    ) -> Outcome<BoxArrays<'py>> {
        let boxes = scored_boxes(&xyxy, &scores)?;
        box_arrays(py, &py.detach(|| self.0.apply(boxes, usize::MAX)))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Suppression>()?;
    module.add_function(wrap_pyfunction!(intersections, module)?)?;
    module.add_function(wrap_pyfunction!(match_greedily, module)?)
}
