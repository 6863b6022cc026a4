//! COCO's long list of objects: the whole document, or else its member "annotations".

use std::ops::Range;

use jiter::{Jiter, JiterError, Peek};

use super::{ABSENT, Labels, NO_NUMBER, finite, number};

pub struct Records<'a> {
    /// Where the list stands in the text, if there is one of nothing but objects.
    pub list: Option<Range<usize>>,
    /// Where each object starts.
    pub starts: Vec<usize>,
    /// For each object, "bbox" and then the numbers asked for. A number may be written as a string.
    pub numbers: Vec<f64>,
    /// For each key asked for, the values as JSON. One that is absent is `null`.
    pub labels: Vec<Labels<'a>>,
}

type Parsed<T> = Result<T, JiterError>;

/// `None` if the text is not JSON, or is nested over 200 deep.
pub fn records<'a>(text: &'a str, numeric: &[String], labelled: &[String]) -> Option<Records<'a>> {
    let read = |bytes: &[u8]| {
        let labels = labelled.iter().map(|_| Labels::default()).collect();
        let records = Records { list: None, starts: vec![], numbers: vec![], labels };
        let mut reader =
            Reader { text, json: Jiter::new(bytes).with_allow_inf_nan(), numeric, labelled, records };
        reader.document().ok().map(|()| reader.records)
    };
    // Python writes a file name that is not Unicode with lone surrogates, which the parser refuses. It only
    // finds where strings are, so it may see other escapes of the same length.
    read(text.as_bytes()).or_else(|| read(text.replace("\\ud", "\\u0").replace("\\uD", "\\u0").as_bytes()))
}

struct Reader<'a, 'k> {
    text: &'a str,
    json: Jiter<'k>,
    numeric: &'k [String],
    labelled: &'k [String],
    records: Records<'a>,
}

enum Member {
    Box,
    Number(usize),
    Label(usize),
    Other,
}

impl<'a> Reader<'a, '_> {
    fn document(&mut self) -> Parsed<()> {
        if self.json.peek()? != Peek::Object {
            self.list()?;
            return self.json.finish();
        }
        let mut key = self.json.next_object_bytes()?;
        while let Some(name) = key {
            if name == b"annotations" { self.list() } else { self.json.next_skip() }?;
            key = self.json.next_key_bytes()?;
        }
        self.json.finish()
    }

    fn list(&mut self) -> Parsed<()> {
        if self.json.peek()? != Peek::Array {
            return self.json.next_skip();
        }
        let (start, mut is_sound) = (self.json.current_index(), self.records.list.is_none());
        let mut labels = vec![""; self.labelled.len()];
        let mut next = self.json.known_array()?;
        while let Some(item) = next {
            is_sound &= item == Peek::Object;
            if is_sound { self.record(&mut labels) } else { self.json.known_skip(item) }?;
            next = self.json.array_step()?;
        }
        self.records.list = is_sound.then_some(start..self.json.current_index());
        Ok(())
    }

    fn record(&mut self, labels: &mut [&'a str]) -> Parsed<()> {
        let Self { text, json, numeric, labelled, records } = self;
        records.starts.push(json.current_index());
        let first = records.numbers.len();
        records.numbers.resize(first + 4 + numeric.len(), ABSENT);
        let (bbox, numbers) = records.numbers[first..].split_at_mut(4);
        labels.fill("null");
        let member = |key: &[u8]| {
            let among = |names: &[String]| names.iter().position(|name| name.as_bytes() == key);
            let own = (key == b"bbox").then_some(Member::Box);
            own.or_else(|| among(numeric).map(Member::Number))
                .or_else(|| among(labelled).map(Member::Label))
                .unwrap_or(Member::Other)
        };
        let mut next = json.next_object_bytes()?.map(member);
        while let Some(kind) = next {
            let value = json.peek()?;
            match kind {
                Member::Box => read_box(json, value, bbox)?,
                Member::Number(index) => numbers[index] = read_number(json, value)?,
                Member::Label(index) => {
                    let start = json.current_index();
                    json.known_skip(value)?;
                    labels[index] = &text[start..json.current_index()];
                }
                Member::Other => json.known_skip(value)?,
            }
            next = json.next_key_bytes()?.map(member);
        }
        records.labels.iter_mut().zip(labels).for_each(|(column, label)| column.push((*label).into()));
        Ok(())
    }
}

fn read_box(json: &mut Jiter, value: Peek, bbox: &mut [f64]) -> Parsed<()> {
    bbox.fill(NO_NUMBER);
    if value != Peek::Array {
        return json.known_skip(value);
    }
    let (mut next, mut count) = (json.known_array()?, 0);
    while let Some(item) = next {
        let value = read_number(json, item)?;
        if count < 4 {
            bbox[count] = value
        } else {
            bbox.fill(NO_NUMBER)
        }
        (next, count) = (json.array_step()?, count + 1);
    }
    Ok(())
}

fn read_number(json: &mut Jiter, value: Peek) -> Parsed<f64> {
    match value {
        Peek::String => Ok(str::from_utf8(json.known_bytes()?).map_or(NO_NUMBER, |text| number(text.trim()))),
        _ if value.is_num() => json.known_float(value).map(finite),
        _ => json.known_skip(value).map(|()| NO_NUMBER),
    }
}
