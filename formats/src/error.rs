//! Why a file could not be loaded.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

/// The broad cause of a [`LoadError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadErrorKind {
    /// The file, or one that it needs, is missing or cannot be read.
    Unreadable,
    /// It is cut, garbled or contradicts itself, or a value is out of range.
    Malformed,
    /// It uses something that Teem does not read.
    Unsupported,
    /// It needs a file from outside its own folder, which [`Loader::root`](crate::Loader::root) would allow.
    Outside,
}

/// A file that could not be loaded. It prints as the file, the place and the cause.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub struct LoadError {
    /// The file.
    pub path: PathBuf,
    /// Where in it, such as `accessors[3]` or `line 12`. Empty for the file as a whole.
    pub place: String,
    /// What is wrong.
    pub cause: String,
    /// The broad cause.
    pub kind: LoadErrorKind,
}

impl LoadError {
    /// Something [malformed](LoadErrorKind::Malformed), in a format of your own.
    pub fn new(path: &Path, place: impl Display, cause: impl Display) -> Self {
        Fault::new(place, cause).in_file(path)
    }
}

impl Display for LoadError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.place.is_empty() { "" } else { ": " };
        write!(formatter, "{}: {}{separator}{}", self.path.display(), self.place, self.cause)
    }
}

/// So that `?` takes both in one function.
impl From<LoadError> for teem_world::Error {
    fn from(error: LoadError) -> Self {
        Self::Load(error.to_string())
    }
}

/// A [`LoadError`] that does not know its file yet.
#[derive(Debug)]
pub(crate) struct Fault {
    place: String,
    cause: String,
    kind: LoadErrorKind,
}

impl Fault {
    /// Something malformed at `place`.
    pub fn new(place: impl Display, cause: impl Display) -> Self {
        Self { place: place.to_string(), cause: cause.to_string(), kind: LoadErrorKind::Malformed }
    }

    /// Something malformed on a line, counting from 1.
    pub fn at_line(line: impl Display, cause: impl Display) -> Self {
        Self::new(format!("line {line}"), cause)
    }

    /// Something at `place` that is not read, or is over a limit.
    pub fn unsupported(place: impl Display, cause: impl Display) -> Self {
        Self::new(place, cause).of_kind(LoadErrorKind::Unsupported)
    }

    /// The same, with another broad cause.
    pub fn of_kind(self, kind: LoadErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// Names the file.
    pub fn in_file(self, path: &Path) -> LoadError {
        LoadError { path: path.to_owned(), place: self.place, cause: self.cause, kind: self.kind }
    }
}

impl Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.place, self.cause)
    }
}
