//! The SP format: records of `[tag] value` fields.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use teem_table::limits;

use crate::{Fault, LoadError, Loader, text};

pub(super) struct Record {
    /// Where it starts.
    pub line: usize,
    fields: Vec<Field>,
}

struct Field {
    tag: String,
    value: String,
    line: usize,
}

/// The records of one file.
pub(super) struct List {
    pub path: PathBuf,
    pub records: Vec<Record>,
}

impl List {
    pub fn read(loader: &Loader, path: &Path) -> Result<Self, LoadError> {
        Ok(Self::parse(&loader.read_text(path, limits::SCRIPT_MEBIBYTES)?, path))
    }

    pub fn parse(text: &str, path: &Path) -> Self {
        // Each record's text, and where each of its lines starts in that.
        let mut joined: Vec<(String, Vec<(usize, usize)>)> = Vec::new();
        for (line, number) in text.lines().zip(1..) {
            if line.trim().is_empty() || line.starts_with('#') {
                continue;
            }
            if line.starts_with('*') || joined.is_empty() {
                joined.push(Default::default());
            }
            if let Some((text, starts)) = joined.last_mut() {
                starts.push((text.len(), number));
                text.push_str(line);
            }
        }
        let record = |(text, starts): &(String, Vec<(usize, usize)>)| {
            let field = |(at, _)| {
                let rest: &str = &text[at + 1..];
                let (tag, value) = rest[..rest.find('[').unwrap_or(rest.len())].split_once(']')?;
                let value = value.split('#').next()?.trim_matches([' ', '\t']);
                let line = starts[starts.partition_point(|start| start.0 <= at) - 1].1;
                Some(Field { tag: tag.into(), value: value.into(), line })
            };
            Record {
                line: starts[0].1,
                fields: text.match_indices('[').filter_map(field).collect(),
            }
        };
        Self { path: path.into(), records: joined.iter().map(record).collect() }
    }

    /// An error at a tag of a record, or else at its start.
    pub fn error(&self, record: &Record, tag: &str, cause: impl Display) -> LoadError {
        let line = record.field(tag).map_or(record.line, |field| field.line);
        Fault::at_line(line, cause).in_file(&self.path)
    }

    /// The same, as a warning.
    pub fn warning(&self, record: &Record, tag: &str, cause: impl Display) -> String {
        self.error(record, tag, cause).to_string()
    }

    /// Warnings about what the format reads in another way than its writer will have meant.
    pub fn oddities(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for record in &self.records {
            for Field { tag, value, line } in &record.fields {
                let is_number = |byte: u8| b"0123456789+-, ".contains(&byte);
                let cause = if value.ends_with(" *") || value.ends_with("\t*") {
                    format!(
                        "the record after [{tag}] is indented, so it counts as part of this one"
                    )
                } else if value.contains(',') && value.bytes().all(is_number) {
                    format!("[{tag}] has a comma, but numbers take a point, and spaces part them")
                } else {
                    continue;
                };
                warnings.push(Fault::at_line(line, cause).in_file(&self.path).to_string());
            }
        }
        warnings
    }

    /// A number that must be in a range.
    pub fn bounded(
        &self,
        record: &Record,
        tag: &str,
        default: f64,
        [min, max]: [f64; 2],
    ) -> Result<f64, LoadError> {
        match record.number(tag).unwrap_or(default) {
            value if (min..=max).contains(&value) => Ok(value),
            value => Err(self.error(
                record,
                tag,
                format!("[{tag}] is {value}, but must be from {min} to {max}"),
            )),
        }
    }
}

/// Takes the longest decimal number that `text` starts with.
fn take_number(text: &mut &str) -> Option<f64> {
    let rest = text.trim_start();
    let (number, length) = text::leading_number::<f64>(rest, 400)?;
    *text = &rest[length..];
    Some(number.clamp(-1e30, 1e30))
}

impl Record {
    fn field(&self, tag: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.tag == tag)
    }

    pub fn has(&self, tag: &str) -> bool {
        self.field(tag).is_some()
    }

    /// Each tag and its value.
    pub fn fields(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.fields.iter().map(|field| (field.tag.as_str(), field.value.as_str()))
    }

    /// A value, unless it is empty.
    pub fn text(&self, tag: &str) -> Option<&str> {
        self.field(tag).map(|field| field.value.as_str()).filter(|value| !value.is_empty())
    }

    /// `None` if there are fewer.
    pub fn numbers<const N: usize>(&self, tag: &str) -> Option<[f64; N]> {
        let value = text::with_plain_minus(self.text(tag)?);
        let mut text = &*value;
        let mut numbers = [0.0; N];
        for number in &mut numbers {
            *number = take_number(&mut text)?;
        }
        Some(numbers)
    }

    pub fn number(&self, tag: &str) -> Option<f64> {
        self.numbers(tag).map(|[number]| number)
    }

    pub fn integer(&self, tag: &str) -> Option<i32> {
        self.number(tag).map(|number| number as i32)
    }

    pub fn flag(&self, tag: &str) -> Option<bool> {
        match self.text(tag)? {
            "true" => Some(true),
            "false" => Some(false),
            _ => self.integer(tag).map(|number| number != 0),
        }
    }
}
