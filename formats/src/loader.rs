//! Reading whole files: which may be read, and which were.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use teem_table::limits;
use teem_table::source::Source;

use crate::file_source::{FileEntry, FileSource, Store, from_top};
use crate::{Fault, LoadError, LoadErrorKind, text};

/// Files in the order in which they were read, each with a hash of its bytes.
pub(crate) type Files = Vec<(PathBuf, u64)>;

/// The hash of `start` and of each of these files.
pub(crate) fn source_of(start: Source, files: &Files) -> Source {
    files.iter().fold(start, |all, file| all.and(&file.1.to_le_bytes()))
}

/// A list that the clones of a loader add to, on any thread.
#[derive(Clone, Debug, Default)]
struct Log<T>(Arc<Mutex<T>>);

impl<T> Log<T> {
    fn edit<R>(&self, edit: impl FnOnce(&mut T) -> R) -> R {
        edit(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Loads files, and decides which others they may read.
///
/// A file that you name is read wherever it is. The files that it names are read only from its own folder and below,
/// after links and escapes are resolved, unless you give a wider [root](Self::root). Functions such as
/// [`load_gltf`](crate::load_gltf) are the methods of the default loader.
#[derive(Clone, Debug, Default)]
pub struct Loader {
    pub(crate) store: Store,
    roots: Vec<PathBuf>,
    /// While a file that another has named is read: the folders besides the roots that it may be in, resolved.
    bounds: Option<Vec<PathBuf>>,
    reads: Option<Log<Files>>,
    looks: Option<Log<Files>>,
    attempts: Option<Log<BTreeSet<PathBuf>>>,
    copies: Option<Log<BTreeMap<PathBuf, Vec<u8>>>>,
}

impl PartialEq for Loader {
    fn eq(&self, other: &Self) -> bool {
        self.roots == other.roots && self.store == other.store
    }
}

impl Loader {
    /// One that reads everything from a source of your own, and nothing from the disk.
    pub fn with_source(source: impl FileSource + 'static) -> Self {
        Self { store: Store::Host(Arc::new(source)), ..Self::default() }
    }

    /// Adds another's roots, and takes its source unless this has one.
    pub fn and(mut self, other: &Self) -> Self {
        if self.store.is_disk() {
            self.store = other.store.clone();
        }
        self.roots.extend_from_slice(&other.roots);
        self
    }

    /// Lets files also read from this folder and below. Call it again for more folders.
    pub fn root(mut self, folder: impl AsRef<Path>) -> Self {
        self.roots.push(self.store.resolved(folder.as_ref()));
        self
    }

    /// The folders that have been given as roots, with their links resolved.
    pub fn roots(&self) -> &[PathBuf] {
        &self.roots
    }
}

/// For reading formats of your own by the same rules.
impl Loader {
    /// What is at a path, if anything is.
    pub fn entry(&self, path: &Path) -> Option<FileEntry> {
        self.store.entry(path).ok()
    }

    /// Whether that is a plain file.
    pub fn is_file(&self, path: &Path) -> bool {
        matches!(self.entry(path), Some(FileEntry::File(_)))
    }

    /// Whether it is a folder.
    pub fn is_folder(&self, path: &Path) -> bool {
        self.entry(path) == Some(FileEntry::Folder)
    }

    /// A path that leads to the same place from any working folder.
    pub fn absolute(&self, path: &Path) -> PathBuf {
        match self.store {
            Store::Disk => std::path::absolute(path).unwrap_or_else(|_| path.into()),
            Store::Host(_) => self.store.resolved(path),
        }
    }

    /// One that reads only from these folders and from its roots.
    pub fn confined<'a>(&self, folders: impl IntoIterator<Item = &'a Path>) -> Self {
        let bounds = folders.into_iter().map(|folder| self.store.resolved(folder)).collect();
        Self { bounds: Some(bounds), ..self.clone() }
    }

    /// Refuses a file that is out of bounds, in the same words whether or not it is there.
    pub fn check(&self, path: &Path) -> Result<(), LoadError> {
        let Some(bounds) = &self.bounds else { return Ok(()) };
        let real = self.store.resolved(path);
        if bounds.iter().chain(&self.roots).any(|folder| real.starts_with(folder)) {
            return Ok(());
        }
        let cause = format!(
            "it lies outside {}, so it is not read; to allow another folder, give it as --root FOLDER, as `root` in a scenario, or to Loader::root",
            bounds.first().map_or(Path::new("the roots"), PathBuf::as_path).display()
        );
        Err(Fault::new("", cause).of_kind(LoadErrorKind::Outside).in_file(path))
    }

    /// Runs `work`, and lists the files that it tried to read through the loader that it is given, whether or not
    /// they were there.
    pub fn record_attempts<T>(&self, work: impl FnOnce(&Self) -> T) -> (T, Vec<PathBuf>) {
        let log = Log::default();
        let result = work(&Self { attempts: Some(log.clone()), ..self.clone() });
        (result, log.edit(std::mem::take).into_iter().collect())
    }

    /// Runs `work`, and copies the files that it read through the loader that it is given. As a
    /// [source](Self::with_source), the copies stand at the absolute paths that those have here.
    pub fn gather<T>(&self, work: impl FnOnce(&Self) -> T) -> (T, BTreeMap<PathBuf, Vec<u8>>) {
        let log = Log::default();
        let result = work(&Self { copies: Some(log.clone()), ..self.clone() });
        (result, log.edit(std::mem::take))
    }

    /// The path that a [`FileSource`] is asked for in place of this one.
    pub fn in_source(&self, path: &Path) -> PathBuf {
        from_top(&self.absolute(path))
    }

    /// Runs `work`, and lists the files that it read through the loader that it is given, each with a hash of its bytes.
    pub fn record<T>(&self, work: impl FnOnce(&Self) -> T) -> (T, Vec<(PathBuf, u64)>) {
        let (result, files) = self.record_apart(work);
        self.note(&files);
        (result, files)
    }

    /// The same, for files that may turn out to be of no use: a record that is under way does not get them.
    pub(crate) fn record_apart<T>(&self, work: impl FnOnce(&Self) -> T) -> (T, Files) {
        let log = Log::default();
        let result = work(&Self { reads: Some(log.clone()), ..self.clone() });
        (result, log.edit(std::mem::take))
    }

    /// One whose reads no record gets.
    pub fn unrecorded(&self) -> Self {
        Self { reads: None, ..self.clone() }
    }

    /// One whose reads [for looks alone](Self::for_looks) go to the record that is now under way, and to no later one.
    pub(crate) fn keeping_looks_apart(&self) -> Self {
        Self { looks: self.reads.clone(), ..self.clone() }
    }

    /// One for the pictures that are no part of what snapshots know a model by.
    pub(crate) fn for_looks(&self) -> Self {
        Self { reads: self.looks.clone(), ..self.clone() }
    }

    /// Adds to the record that is under way.
    pub(crate) fn note(&self, files: &[(PathBuf, u64)]) {
        if let Some(reads) = &self.reads {
            reads.edit(|reads| reads.extend_from_slice(files));
        }
    }

    /// A whole file of any format.
    pub fn read_file(&self, path: &Path) -> Result<Vec<u8>, LoadError> {
        self.read_within(path, limits::FILE_MEBIBYTES)
    }

    /// A whole text file, with line feeds, unless it has over so many MiB.
    pub fn read_text(&self, path: &Path, mebibytes: u64) -> Result<String, LoadError> {
        text::lines(&self.read_within(path, mebibytes)?).map_err(|fault| fault.in_file(path))
    }

    /// Devices and pipes are refused, as they may never end.
    pub(crate) fn read_within(&self, path: &Path, mebibytes: u64) -> Result<Vec<u8>, LoadError> {
        let refusal = |kind, cause: &dyn Display| Fault::new("", cause).of_kind(kind).in_file(path);
        let unreadable = |cause: &dyn Display| refusal(LoadErrorKind::Unreadable, cause);
        if let Some(attempts) = &self.attempts {
            attempts.edit(|attempts| attempts.insert(path.into()));
        }
        self.check(path)?;
        let entry = self.store.entry(path).map_err(|error| {
            if path.to_string_lossy().contains("://") {
                unreadable(&"it is not a local file, and nothing is fetched")
            } else {
                unreadable(&error)
            }
        })?;
        let FileEntry::File(length) = entry else {
            return Err(unreadable(&"it is not a plain file"));
        };
        if length > mebibytes.saturating_mul(1 << 20) {
            let cause = format!("it is over the limit of {mebibytes} MiB for such a file");
            return Err(refusal(LoadErrorKind::Unsupported, &cause));
        }
        let bytes = self.store.read(path).map_err(|error| unreadable(&error))?;
        if self.reads.is_some() {
            self.note(&[(path.to_owned(), Source::default().and(&bytes).0)]);
        }
        if let Some(copies) = &self.copies {
            copies.edit(|copies| copies.insert(self.in_source(path), bytes.clone()));
        }
        Ok(bytes)
    }
}
