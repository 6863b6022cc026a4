//! Files of boxes as columns, since they can run to millions of rows.
//!
//! Nothing here judges a value. A number that is absent is NaN and anything else in its place is infinite,
//! so that the caller can name the fault.

pub mod json;
pub mod table;

use std::borrow::Cow;
use std::collections::HashMap;

const ABSENT: f64 = f64::NAN;
const NO_NUMBER: f64 = f64::INFINITY;

fn number(text: &str) -> f64 {
    text.parse().map_or(NO_NUMBER, finite)
}

fn finite(value: f64) -> f64 {
    if value.is_finite() { value } else { NO_NUMBER }
}

/// A column of texts that repeat: each of `codes` indexes `values`, which are in the order first seen.
#[derive(Default)]
pub struct Labels<'a> {
    pub values: Vec<Cow<'a, str>>,
    pub codes: Vec<i64>,
    known: HashMap<Cow<'a, str>, i64>,
}

impl<'a> Labels<'a> {
    fn push(&mut self, value: Cow<'a, str>) {
        let code = match self.codes.last() {
            Some(&last) if self.values[last as usize] == value => last,
            _ => *self.known.entry(value).or_insert_with_key(|value| {
                self.values.push(value.clone());
                self.values.len() as i64 - 1
            }),
        };
        self.codes.push(code);
    }
}
