//! A scenario's text, kept so that errors can name their line.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::checks::nearest_name;
use crate::files::{LoadError, Loader, advice_on_dashes, with_line_feeds};
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::schema::json_schema;

#[derive(Clone, Debug)]
pub struct Source {
    pub text: String,
    pub path: PathBuf,
    /// What the files that it names are read with.
    pub loader: Loader,
    /// Whether someone wrote the text, so that a line number would help them.
    pub has_lines: bool,
}

/// Puts a message of the parser's in the file's own terms. `line` is the text that it points at.
fn explain(message: &str, line: &str) -> String {
    let what = match message {
        _ if message.starts_with("unknown field") => "key",
        _ if message.starts_with("unknown variant") => "value",
        _ => return explain_form(message, line.trim()),
    };
    let mut quoted = message.split('`').skip(1).step_by(2);
    let name = quoted.next().unwrap_or_default();
    let nearest =
        nearest_name(name, quoted).map(|nearest| format!("; the nearest known one is `{nearest}`"));
    let is_misplaced = what == "key" && json_schema()["properties"].get(name).is_some();
    let advice =
        if is_misplaced { ". For the whole scenario, put it above the first table" } else { "" };
    format!("unknown {what} `{name}`{}{advice}", nearest.unwrap_or_default())
}

fn explain_form(message: &str, line: &str) -> String {
    let whole = "a whole number";
    let terms = [
        ("f32", "a number"),
        ("a sequence", "a list in [ ]"),
        ("type: sequence", "type: list"),
        ("type: map", "type: table"),
        ("usize", whole),
        ("u64", whole),
        ("u32", whole),
        ("i32", whole),
        ("u8", "a whole number up to 255"),
    ];
    let plain =
        terms.iter().fold(message.to_owned(), |text, (term, words)| text.replace(term, words));
    plain + advice_on_form(message, line)
}

/// What the line suggests has gone wrong, to put after the parser's message. It may be empty.
fn advice_on_form(message: &str, line: &str) -> &'static str {
    let is_header = line.starts_with('[') && !line.starts_with("[[");
    let has_comma =
        line.as_bytes().windows(3).any(|run| matches!(run, [b'0'..=b'9', b',', b'0'..=b'9']));
    if is_header && message.contains("expected a sequence") {
        "; this table takes double brackets"
    } else if line.contains('\\') && (message.contains("escape") || message.contains("unicode")) {
        "; write a path with /, or in single quotes"
    } else if line.contains(['“', '”', '‘', '’']) {
        "; quotes must be straight ones"
    } else if line.contains(|letter: char| letter.is_whitespace() && !letter.is_ascii()) {
        "; the line has a no-break or other special space, as text from a web page often does"
    } else if line.contains('\u{feff}') {
        "; the line has a byte-order mark, as where two files were joined"
    } else if line.contains('\0') {
        "; it has a zero byte, as no text does"
    } else if has_comma && !line.contains(['[', '{']) {
        "; numbers take a point, and no commas"
    } else {
        ""
    }
}

/// The keys and indices that lead from a value to the innermost one that holds a byte.
fn keys_at(holder: &DeValue, offset: usize) -> Option<Vec<String>> {
    let within = |name: String, is_in_name: bool, value: &Spanned<DeValue>| {
        // The span of a table under a header is only that header.
        let is_here = is_in_name || value.span().contains(&offset);
        let inner = keys_at(value.get_ref(), offset).or(is_here.then(Vec::new))?;
        Some([vec![name], inner].concat())
    };
    match holder {
        DeValue::Table(table) => table.iter().find_map(|(key, value)| {
            within(key.get_ref().to_string(), key.span().contains(&offset), value)
        }),
        DeValue::Array(list) => {
            list.iter().enumerate().find_map(|(index, item)| within(index.to_string(), false, item))
        }
        _ => None,
    }
}

impl Source {
    pub fn new(text: &str, path: &Path) -> Self {
        Self {
            text: with_line_feeds(text),
            path: path.to_owned(),
            loader: Loader::default(),
            has_lines: true,
        }
    }

    /// The file or folder that a path in it names.
    pub fn beside(&self, written: &str) -> PathBuf {
        self.loader.beside(&self.path, written)
    }

    fn line(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }

    /// Advice, if the bare word that an error points at has something else for a minus.
    fn stray_dash(&self, span: std::ops::Range<usize>) -> Option<String> {
        let rest = self.text.get(span.start..)?;
        let word = rest.split([',', ']', '}', '=', '#', '"', '\'', '\n']).next()?;
        advice_on_dashes(word)
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, LoadError> {
        toml::from_str(&self.text).map_err(|error| {
            let number = error.span().map(|span| self.line(span.start));
            let line = number.and_then(|number| self.text.lines().nth(number - 1));
            let place = if self.has_lines {
                number.map(|number| format!("line {number}"))
            } else {
                error.span().and_then(|span| self.key_at(span.start))
            };
            let cause = error.span().and_then(|span| self.stray_dash(span));
            let cause =
                cause.unwrap_or_else(|| explain(error.message().trim(), line.unwrap_or_default()));
            LoadError::new(&self.path, place.unwrap_or_default(), cause)
        })
    }

    /// The dotted key that a byte of the text belongs to.
    fn key_at(&self, offset: usize) -> Option<String> {
        let root = DeValue::Table(DeTable::parse(&self.text).ok()?.into_inner());
        Some(format!("`{}`", keys_at(&root, offset)?.join(".")))
    }

    /// The line of as much of `keys` as the text has. A number picks an item of a list.
    fn locate(&self, keys: &[&str]) -> Option<String> {
        let root = DeValue::Table(DeTable::parse(&self.text).ok()?.into_inner());
        let mut value = &root;
        let mut offset = None;
        for key in keys {
            let found =
                key.parse::<usize>().map_or_else(|_| value.get(*key), |index| value.get(index));
            let Some(found) = found else { break };
            value = found.get_ref();
            offset = Some(found.span().start);
        }
        offset.map(|offset| format!("line {}", self.line(offset)))
    }

    /// An error at a key outside the groups.
    pub fn error(&self, keys: &[&str], cause: impl Display) -> LoadError {
        let place = if self.has_lines { self.locate(keys) } else { None };
        LoadError::new(&self.path, place.unwrap_or_default(), cause)
    }

    /// An error at a key of one table of a list.
    pub fn item_error(
        &self,
        list: &str,
        index: usize,
        key: &str,
        cause: impl Display,
    ) -> LoadError {
        // Not to be taken for the line of the file.
        let name = if list == "line" { "[[line]]" } else { list };
        self.error(&[list, &index.to_string(), key], format!("{name} {}: {cause}", index + 1))
    }

    /// An error at a key of the group with this index.
    pub fn group_error(&self, group: usize, key: &str, cause: impl Display) -> LoadError {
        self.item_error("group", group, key, cause)
    }

    /// An error in one table of a list in that group.
    pub fn part_error(
        &self,
        group: usize,
        list: &str,
        index: usize,
        cause: impl Display,
    ) -> LoadError {
        self.nested_error(["group", list], [group, index], cause)
    }

    /// An error in one table of a list, in one table of another.
    pub fn nested_error(
        &self,
        [outer, inner]: [&str; 2],
        [first, second]: [usize; 2],
        cause: impl Display,
    ) -> LoadError {
        let cause = format!("{outer} {}: {inner} {}: {cause}", first + 1, second + 1);
        self.error(&[outer, &first.to_string(), inner, &second.to_string()], cause)
    }

    /// An error in the scenario that has the broad cause of one in a file that it names.
    pub fn caused_by(&self, mut error: LoadError, inner: &LoadError) -> LoadError {
        error.kind = inner.kind;
        error
    }
}
