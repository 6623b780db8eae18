//! Where a loader's files come from: the disk, or a host's own archives.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// What is at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileEntry {
    /// A file of this many bytes.
    File(u64),
    /// A folder.
    Folder,
    /// A device, a pipe or the like, which is never read.
    Other,
}

/// Files of your own, such as those of an archive, for [`Loader::with_source`](crate::Loader::with_source).
///
/// The paths that it is asked for lead down from its top, with no `.` or `..`. The top itself is the empty path. A map from
/// such paths to bytes is one.
pub trait FileSource: Send + Sync {
    /// What is at a path, or an error if nothing is.
    fn entry(&self, path: &Path) -> io::Result<FileEntry>;

    /// All of a file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The names in a folder, in any order. Without them, names must be in the right case, and nothing is searched for.
    fn list(&self, _folder: &Path) -> io::Result<Vec<OsString>> {
        Ok(Vec::new())
    }
}

/// The first name of each path in a map, after that of a folder.
fn names_within<'a>(
    files: &'a BTreeMap<PathBuf, Vec<u8>>,
    folder: &'a Path,
) -> impl Iterator<Item = OsString> {
    let inside =
        files.range(folder.to_owned()..).map_while(move |file| file.0.strip_prefix(folder).ok());
    inside.filter_map(|rest| Some(rest.iter().next()?.to_owned()))
}

impl FileSource for BTreeMap<PathBuf, Vec<u8>> {
    fn entry(&self, path: &Path) -> io::Result<FileEntry> {
        match self.get(path) {
            Some(bytes) => Ok(FileEntry::File(bytes.len() as u64)),
            None if names_within(self, path).next().is_some() => Ok(FileEntry::Folder),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        Ok(BTreeSet::from_iter(names_within(self, folder)).into_iter().collect())
    }
}

/// The one place where reading touches the file system.
#[derive(Clone, Default)]
pub(crate) enum Store {
    #[default]
    Disk,
    Host(Arc<dyn FileSource>),
}

impl std::fmt::Debug for Store {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(if self.is_disk() { "Disk" } else { "Host" })
    }
}

impl PartialEq for Store {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Host(own), Self::Host(other)) => Arc::ptr_eq(own, other),
            _ => self.is_disk() && other.is_disk(),
        }
    }
}

/// A path as a host's source takes it. Nothing climbs above the top.
pub(crate) fn from_top(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => plain.push(name),
            Component::ParentDir => _ = plain.pop(),
            _ => {}
        }
    }
    plain
}

impl Store {
    pub fn is_disk(&self) -> bool {
        matches!(self, Self::Disk)
    }

    pub fn entry(&self, path: &Path) -> io::Result<FileEntry> {
        match self {
            Self::Host(source) => source.entry(&from_top(path)),
            Self::Disk => Ok(match path.metadata()? {
                facts if facts.is_file() => FileEntry::File(facts.len()),
                facts if facts.is_dir() => FileEntry::Folder,
                _ => FileEntry::Other,
            }),
        }
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.entry(path).is_ok()
    }

    pub fn is_link(&self, path: &Path) -> bool {
        self.is_disk() && path.is_symlink()
    }

    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self {
            Self::Host(source) => source.read(&from_top(path)),
            Self::Disk => std::fs::read(path),
        }
    }

    /// Up to `most` of the names in a folder. One that cannot be listed has none.
    pub fn list(&self, folder: &Path, most: usize) -> Vec<OsString> {
        match self {
            Self::Host(source) => {
                source.list(&from_top(folder)).into_iter().flatten().take(most).collect()
            }
            Self::Disk => {
                let entries = folder.join(".").read_dir().into_iter().flatten().take(most);
                entries.flatten().map(|entry| entry.file_name()).collect()
            }
        }
    }

    /// A whole path with no links or dots in it.
    pub fn resolved(&self, path: &Path) -> PathBuf {
        match self {
            Self::Host(_) => Path::new("/").join(from_top(path)),
            Self::Disk => crate::resolved(path),
        }
    }
}
