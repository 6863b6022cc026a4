//! Global Chamfer matching.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray2, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::prelude::*;
use quickspot_core::ensure;
use quickspot_core::keypoints::Area;
use quickspot_core::shape::{self, Templates};

use crate::convert::{Outcome, elements, matrix, rows};
use crate::scan::Frame;

/// The corner's x and y, the side of a cell, and the columns and rows.
type AreaRow = (f32, f32, f32, usize, usize);

fn area((x, y, step, columns, rows): AreaRow) -> Area {
    Area { x, y, step, columns, rows }
}

#[pyfunction]
fn describe_outline<'py>(
    points: PyReadonlyArray2<'py, u8>,
    size: [usize; 2],
) -> Outcome<Bound<'py, PyArray1<f32>>> {
    Ok(shape::describe_outline(&rows("points", &points)?, size)?.into_pyarray(points.py()))
}

#[pyclass(frozen, module = "quickspot._core")]
struct Matcher(shape::Matcher);

#[pymethods]
impl Matcher {
    #[new]
    fn new(
        points: PyReadonlyArray3<'_, u8>,
        size: [usize; 2],
        tree: PyReadonlyArray2<'_, i32>,
        edge_threshold: f32,
    ) -> Outcome<Self> {
        ensure!(points.shape()[2] == 3, "a template's point must be a column, a row and an orientation");
        let (all, length, tree) =
            (elements(&points).as_chunks().0.to_vec(), points.shape()[1], rows("tree", &tree)?);
        let templates = points.py().detach(|| Templates::new(all, length, size, &tree))?;
        Ok(Self(shape::Matcher::new(templates, edge_threshold)?))
    }

    /// Rows of x, y, template, distance and distance by chance.
    fn search<'py>(
        &self,
        py: Python<'py>,
        frame: &Frame,
        within: AreaRow,
        limit: f32,
    ) -> Outcome<Bound<'py, PyArray2<f32>>> {
        let fits = py.detach(|| self.0.search(&frame.0, area(within), limit))?;
        matrix(
            py,
            fits.iter().flat_map(|f| [f.x, f.y, f.template as f32, f.distance, f.chance]).collect(),
            [fits.len(), 5],
        )
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Matcher>()?;
    module.add_function(wrap_pyfunction!(describe_outline, module)?)
}
