//! Files of boxes as columns.

use std::borrow::Cow;

use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use quickspot_core::text::{Labels, json, table};

use crate::convert::{Outcome, matrix};

type Numbers<'py> = Bound<'py, PyArray2<f64>>;
type Integers<'py> = Bound<'py, PyArray1<i64>>;
/// The distinct texts, and each row's index into them.
type Coded<'a, 'py> = (Vec<Cow<'a, str>>, Integers<'py>);

fn coded<'a, 'py>(py: Python<'py>, labels: Labels<'a>) -> Coded<'a, 'py> {
    (labels.values, labels.codes.into_pyarray(py))
}

/// The document with its list emptied, the byte at which each record starts, and the columns. `None` if the
/// text is not JSON with such a list.
#[pyfunction]
#[expect(clippy::type_complexity)]
fn json_columns<'a, 'py>(
    py: Python<'py>,
    text: &'a str,
    numeric: Vec<String>,
    labelled: Vec<String>,
) -> Outcome<Option<(String, Bound<'py, PyArray1<usize>>, Numbers<'py>, Vec<Coded<'a, 'py>>)>> {
    let Some(json::Records { list: Some(list), starts, numbers, labels }) =
        py.detach(|| json::records(text, &numeric, &labelled))
    else {
        return Ok(None);
    };
    let rest = [&text[..list.start], "[]", &text[list.end..]].concat();
    let numbers = matrix(py, numbers, [starts.len(), 4 + numeric.len()])?;
    Ok(Some((rest, starts.into_pyarray(py), numbers, labels.into_iter().map(|own| coded(py, own)).collect())))
}

/// The line and cells of every row, or of the `wanted` ones, which must ascend.
#[pyfunction]
fn table_rows(
    text: &str,
    separator: u8,
    skipped: usize,
    wanted: Option<Vec<usize>>,
) -> Vec<(usize, Vec<Cow<'_, str>>)> {
    let (mut rows, mut found, mut index) = (table::Rows::new(text, separator, skipped), vec![], 0);
    while wanted.as_ref().is_none_or(|wanted| found.len() < wanted.len()) && rows.advance() {
        if wanted.as_ref().is_none_or(|wanted| wanted[found.len()] == index) {
            found.push((rows.line, rows.cells.clone()));
        }
        index += 1;
    }
    found
}

/// Each row's number of cells, and the columns.
#[pyfunction]
fn table_columns<'a, 'py>(
    py: Python<'py>,
    text: &'a str,
    separator: u8,
    skipped: usize,
    numeric: Vec<usize>,
    labelled: Option<usize>,
) -> Outcome<(Integers<'py>, Numbers<'py>, Coded<'a, 'py>)> {
    let columns =
        py.detach(|| table::columns(table::Rows::new(text, separator, skipped), &numeric, labelled));
    let numbers = matrix(py, columns.numbers, [columns.lengths.len(), numeric.len()])?;
    Ok((columns.lengths.into_pyarray(py), numbers, coded(py, columns.labels)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(json_columns, module)?)?;
    module.add_function(wrap_pyfunction!(table_rows, module)?)?;
    module.add_function(wrap_pyfunction!(table_columns, module)?)
}
