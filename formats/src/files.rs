//! Reading whole files, and keeping track of which were read.

use std::cell::RefCell;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use teem_core::limits;
use teem_core::model::Source;

use crate::{Fault, LoadError, LoadErrorKind, text};

pub(crate) type Files = Vec<(PathBuf, Source)>;

thread_local! {
    /// Importers find further files at any depth, and a snapshot must know them all.
    static RECORD: RefCell<Option<Files>> = const { RefCell::new(None) };
    static ATTEMPTS: RefCell<Option<Vec<PathBuf>>> = const { RefCell::new(None) };
}

/// Runs `work`, and lists the files that it tried to read on this thread, whether or not they were there.
pub fn record_attempts<T>(work: impl FnOnce() -> T) -> (T, Vec<PathBuf>) {
    let outer = ATTEMPTS.replace(Some(Vec::new()));
    let result = work();
    (result, ATTEMPTS.replace(outer).unwrap_or_default())
}

/// Runs `work`, and lists the files that it read on this thread, each with a hash of its bytes.
pub fn record_files<T>(work: impl FnOnce() -> T) -> (T, Files) {
    let (result, files) = record_apart(work);
    note_files(&files);
    (result, files)
}

/// The same, for files that may turn out to be of no use: a record that is under way does not get them.
pub(crate) fn record_apart<T>(work: impl FnOnce() -> T) -> (T, Files) {
    let outer = RECORD.replace(Some(Vec::new()));
    let result = work();
    (result, RECORD.replace(outer).unwrap_or_default())
}

/// Adds to the record that is under way.
pub(crate) fn note_files(files: &[(PathBuf, Source)]) {
    RECORD.with_borrow_mut(|record| {
        record.iter_mut().for_each(|record| record.extend_from_slice(files))
    });
}

/// The hash of `start` and of each of these files.
pub(crate) fn source_of(start: Source, files: &Files) -> Source {
    files.iter().fold(start, |all, file| all.and(&file.1.0.to_le_bytes()))
}

/// A whole file of any format.
pub fn read_file(path: &Path) -> Result<Vec<u8>, LoadError> {
    read_within(path, limits::FILE_MEBIBYTES)
}

/// A whole text file, with line feeds, unless it has over so many MiB.
pub fn read_text(path: &Path, mebibytes: u64) -> Result<String, LoadError> {
    read_within(path, mebibytes).map(|bytes| text::lines(&bytes))
}

/// Devices and pipes are refused, as they may never end.
pub(crate) fn read_within(path: &Path, mebibytes: u64) -> Result<Vec<u8>, LoadError> {
    let refusal = |kind, cause: &dyn Display| Fault::new("", cause).of_kind(kind).in_file(path);
    let unreadable = |cause: &dyn Display| refusal(LoadErrorKind::Unreadable, cause);
    ATTEMPTS.with_borrow_mut(|paths| paths.iter_mut().for_each(|paths| paths.push(path.into())));
    let metadata =
        path.metadata().map_err(|error| match path.to_string_lossy().contains("://") {
            true => unreadable(&"it is not a local file, and nothing is fetched"),
            false => unreadable(&error),
        })?;
    if !metadata.is_file() {
        return Err(unreadable(&"it is not a plain file"));
    }
    if metadata.len() > mebibytes << 20 {
        let cause = format!("it is over the limit of {mebibytes} MiB for such a file");
        return Err(refusal(LoadErrorKind::Unsupported, &cause));
    }
    let bytes = std::fs::read(path).map_err(|error| unreadable(&error))?;
    RECORD.with_borrow_mut(|record| {
        record
            .iter_mut()
            .for_each(|files| files.push((path.to_owned(), Source::default().and(&bytes))))
    });
    Ok(bytes)
}
