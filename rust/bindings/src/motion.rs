//! Optical flow.

use numpy::{PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::prelude::*;
use quickspot_core::features::motion::Vectors;
use quickspot_core::{Result, ensure, motion};

use crate::convert::{Outcome, elements};
use crate::features::{Array, Image, filled, pixels};

/// The `values` of a `field` that must be shaped (H, W, 2).
pub fn vectors<'a>(values: &'a [f32], field: &PyReadonlyArray3<'_, f32>) -> Result<Vectors<'a>> {
    let shape = field.shape();
    ensure!(shape[2] == 2, "the field must be shaped (H, W, 2), not {shape:?}");
    field.py().detach(|| Vectors::new(values.as_chunks().0, shape[1], shape[0]))
}

/// A flow in the compact form that frames carry.
#[pyclass(frozen, module = "quickspot._core")]
pub struct Flow(pub motion::Flow);

#[pymethods]
impl Flow {
    #[new]
    fn new(field: PyReadonlyArray3<'_, f32>) -> Outcome<Self> {
        let values = elements(&field);
        let vectors = vectors(&values, &field)?;
        Ok(Self(field.py().detach(|| motion::Flow::new(vectors))?))
    }
}

#[pyfunction]
fn huber_l1<'py>(
    first: Image<'py>,
    second: Image<'py>,
    data_weight: f32,
    warps: usize,
    steps: usize,
) -> Outcome<Array<'py, f32>> {
    let (py, method) = (first.py(), motion::HuberL1::new(data_weight, warps, steps)?);
    let bytes = [elements(&first), elements(&second)];
    let (first, second) = (pixels(&bytes[0], &first)?, pixels(&bytes[1], &second)?);
    let shape = [first.whole().height(), first.whole().width(), 2];
    filled(py, &shape, |out| method.estimate(first, second, out.as_chunks_mut().0))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(huber_l1, module)?)?;
    module.add_class::<Flow>()
}
