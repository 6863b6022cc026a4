//! Rows of cells, as editors and spreadsheets save them. Lines end in `\n`.
//!
//! Cells are trimmed, and may be quoted as in CSV, also after spaces. With a space as the separator, any run
//! of spaces and tabs is one. Empty cells at a row's end are dropped. So are rows that are empty, comments,
//! and a spreadsheet's totals.

use std::borrow::Cow;

use super::{ABSENT, Labels, number};

const TOTALS: [&str; 7] = ["total", "totals", "subtotal", "grand total", "sum", "average", "mean"];

pub struct Rows<'a> {
    rest: &'a str,
    separator: u8,
    /// The line on which the row in `cells` ends, from 1.
    pub line: usize,
    pub cells: Vec<Cow<'a, str>>,
}

impl<'a> Rows<'a> {
    /// The rows after the first `skipped` lines. The separator must be ASCII.
    pub fn new(text: &'a str, separator: u8, skipped: usize) -> Self {
        let rest = text.splitn(skipped + 1, '\n').nth(skipped).unwrap_or_default();
        Self { rest, separator: separator & 0x7f, line: skipped, cells: vec![] }
    }

    /// Moves to the next row, if there is one.
    pub fn advance(&mut self) -> bool {
        while !self.rest.is_empty() {
            self.cells.clear();
            self.line += 1;
            while self.read_cell() {}
            while self.cells.pop_if(|cell| cell.is_empty()).is_some() {}
            if self.holds_data() {
                return true;
            }
        }
        false
    }

    fn holds_data(&self) -> bool {
        let Some(first) = self.cells.iter().find(|cell| !cell.is_empty()) else { return false };
        let is_comment = self.cells[0].starts_with('#') && (self.cells.len() == 1 || self.separator == b' ');
        let word = first.trim_end_matches(':');
        !is_comment && !TOTALS.iter().any(|total| total.eq_ignore_ascii_case(word))
    }

    /// Returns whether the row goes on.
    fn read_cell(&mut self) -> bool {
        let tab = if self.separator == b' ' { b'\t' } else { self.separator };
        let is_padding = |byte: u8| byte == b' ' || (byte == b'\t' && self.separator == b' ');
        self.rest = &self.rest[self.rest.bytes().take_while(|&byte| is_padding(byte)).count()..];
        let quoted = self.rest.strip_prefix('"').map(|inside| self.read_quoted(inside));
        let end = self.rest.bytes().position(|byte| byte == self.separator || byte == tab || byte == b'\n');
        let (plain, after) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.cells.push(match quoted {
            None => plain.trim().into(),
            Some(quoted) => (quoted + plain).trim().to_owned().into(),
        });
        self.rest = after.get(1..).unwrap_or_default();
        !after.is_empty() && !after.starts_with('\n')
    }

    fn read_quoted(&mut self, mut inside: &'a str) -> String {
        let mut cell = String::new();
        loop {
            let (part, after) = inside.split_once('"').unwrap_or((inside, ""));
            cell += part;
            self.rest = after;
            let Some(more) = after.strip_prefix('"') else { break };
            cell.push('"');
            inside = more;
        }
        self.line += cell.matches('\n').count();
        cell
    }
}

#[derive(Default)]
pub struct Columns<'a> {
    /// How many cells each row has.
    pub lengths: Vec<i64>,
    /// For each row, the cells asked for.
    pub numbers: Vec<f64>,
    pub labels: Labels<'a>,
}

pub fn columns<'a>(mut rows: Rows<'a>, numeric: &[usize], labelled: Option<usize>) -> Columns<'a> {
    // Only where commas do not separate the cells can one be the decimal mark.
    let has_commas = rows.separator != b',';
    let value = |cell: &Cow<str>| {
        if has_commas && cell.contains(',') { number(&cell.replace(',', ".")) } else { number(cell) }
    };
    let mut columns = Columns::default();
    while rows.advance() {
        columns.lengths.push(rows.cells.len() as i64);
        columns.numbers.extend(numeric.iter().map(|&index| rows.cells.get(index).map_or(ABSENT, value)));
        if let Some(index) = labelled {
            columns.labels.push(rows.cells.get(index).cloned().unwrap_or_default());
        }
    }
    columns
}
