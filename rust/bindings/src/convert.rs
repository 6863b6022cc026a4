//! Arrays and errors, between Python and the core.

use std::borrow::Cow;

use numpy::ndarray::Dimension;
use numpy::{
    Element, IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray, PyReadonlyArray2, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use quickspot_core::Error;

/// An error on its way to Python; `?` makes one from the core's errors and from PyO3's.
pub struct Failure(PyErr);

pub type Outcome<T> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(match error {
            Error::Invalid(message) => PyValueError::new_err(message),
            Error::Threads(_) => PyRuntimeError::new_err(error.to_string()),
        })
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

/// The elements in C order, copied only if they are stored otherwise. (`as_slice` alone also accepts
/// Fortran order, and would scramble a transposed array.)
pub fn elements<'a, T: Element + Clone, D: Dimension>(array: &'a PyReadonlyArray<'_, T, D>) -> Cow<'a, [T]> {
    match array.as_slice() {
        Ok(slice) if array.is_c_contiguous() => Cow::Borrowed(slice),
        _ => Cow::Owned(array.as_array().iter().cloned().collect()),
    }
}

/// The rows of an array that must have `N` columns.
pub fn rows<T: Element + Copy, const N: usize>(
    name: &str,
    array: &PyReadonlyArray2<'_, T>,
) -> Outcome<Vec<[T; N]>> {
    quickspot_core::ensure!(array.shape()[1] == N, "{name} must have {N} columns, not {}", array.shape()[1]);
    Ok(elements(array).as_chunks().0.to_vec())
}

pub fn matrix<T: Element>(
    py: Python<'_>,
    values: Vec<T>,
    shape: [usize; 2],
) -> Outcome<Bound<'_, PyArray2<T>>> {
    Ok(values.into_pyarray(py).reshape(shape)?)
}
