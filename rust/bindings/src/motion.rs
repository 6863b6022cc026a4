//! Optical flow.

use numpy::{PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::prelude::*;
use quickspot_core::features::motion::Vectors;
use quickspot_core::{Result, ensure, motion};

use crate::convert::{Outcome, elements};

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

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Flow>()
}
