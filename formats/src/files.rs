//! Reading and writing whole files.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use teem_core::model::Source;

use crate::{Fault, LoadError, LoadErrorKind};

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

/// The largest file that is read, in bytes.
const LARGEST_FILE: u64 = 1 << 31;

/// A whole file. Devices and pipes are refused, as they may never end.
pub fn read_file(path: &Path) -> Result<Vec<u8>, LoadError> {
    let unreadable = |cause: &dyn Display| {
        Fault::new("", cause).of_kind(LoadErrorKind::Unreadable).in_file(path)
    };
    ATTEMPTS.with_borrow_mut(|paths| paths.iter_mut().for_each(|paths| paths.push(path.into())));
    let metadata = path.metadata().map_err(|error| unreadable(&error))?;
    if !metadata.is_file() {
        return Err(unreadable(&"it is not a plain file"));
    }
    if metadata.len() > LARGEST_FILE {
        return Err(unreadable(&"it is over the limit of 2 GiB"));
    }
    let bytes = std::fs::read(path).map_err(|error| unreadable(&error))?;
    RECORD.with_borrow_mut(|record| {
        record
            .iter_mut()
            .for_each(|files| files.push((path.to_owned(), Source::default().and(&bytes))))
    });
    Ok(bytes)
}

/// The file that `written` names in a folder, whichever way its slashes lean and whatever its case.
pub fn find(folder: &Path, written: &str) -> Option<PathBuf> {
    let mut path = folder.to_owned();
    for name in written.split(['/', '\\']).filter(|name| !name.is_empty()) {
        let alike = || {
            let entries = std::fs::read_dir(path.join(".")).ok()?.flatten();
            entries
                .map(|entry| entry.file_name())
                .filter(|own| own.eq_ignore_ascii_case(name))
                .min()
        };
        path = if path.join(name).exists() { path.join(name) } else { path.join(alike()?) };
    }
    path.is_file().then_some(path)
}

/// A new file beside `path`, that can be moved onto it.
pub fn file_beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    builder.prefix(".teem-").tempfile_in(folder_of(path)).map_err(|error| error.kind().into())
}

/// The folder that a file is in.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes a file so that a crash or a full disk leaves the earlier one whole. It is for snapshots.
pub fn save_file(path: impl AsRef<Path>, bytes: &[u8]) -> io::Result<()> {
    let mut file = file_beside(path.as_ref())?;
    file.write_all(bytes)?;
    // Otherwise the new name could reach the disk before the bytes do.
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|error| error.error)
}
