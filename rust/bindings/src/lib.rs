//! `quickspot._core`: converts arguments, releases the GIL, calls the core and maps its errors.

use pyo3::prelude::*;

mod boxes;
mod convert;
mod runtime;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    boxes::register(module)?;
    runtime::register(module)
}
