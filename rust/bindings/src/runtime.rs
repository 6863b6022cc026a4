//! Process-wide settings: the number of threads and the SIMD level.

use pyo3::prelude::*;
use quickspot_core::{simd, threads};

use crate::convert::Outcome;

#[pyfunction]
fn thread_count() -> usize {
    threads::count()
}

#[pyfunction]
fn set_thread_count(count: usize) -> Outcome<()> {
    Ok(threads::set_count(count)?)
}

#[pyfunction]
fn with_own_core<'py>(work: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    threads::with_own_core(|| work.call0())
}

#[pyfunction]
fn simd_level() -> &'static str {
    simd::level_name()
}

#[pyfunction]
fn simd_levels() -> Vec<&'static str> {
    simd::level_names()
}

#[pyfunction]
fn set_simd_level(name: &str) -> Outcome<()> {
    Ok(simd::set_level(name)?)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(thread_count, module)?)?;
    module.add_function(wrap_pyfunction!(set_thread_count, module)?)?;
    module.add_function(wrap_pyfunction!(with_own_core, module)?)?;
    module.add_function(wrap_pyfunction!(simd_level, module)?)?;
    module.add_function(wrap_pyfunction!(simd_levels, module)?)?;
    module.add_function(wrap_pyfunction!(set_simd_level, module)?)
}
