//! Files that are replaced whole or not at all, and only by one of their own kind.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use teem_table::limits::SCENARIO_MEBIBYTES;
use tempfile::TempPath;

use crate::FileKind;
use crate::paths::{destination, folder_of, links_from};

/// What will be a file once it is [finished](Self::finish). If it is dropped before that, the earlier file stays.
pub struct NewFile {
    writer: BufWriter<File>,
    place: Place,
    /// `None` for a user's own bytes.
    kind: Option<FileKind>,
}

/// Where it is being written, and where it goes.
enum Place {
    /// A device or a pipe, which cannot be replaced.
    Stream,
    Beside(TempPath, PathBuf),
    #[cfg(target_os = "linux")]
    Nameless(PathBuf),
}

/// The descriptor of this process that a path leads to, if it does. It may be a file that the shell has open, which
/// must not be replaced.
fn descriptor_of(path: &Path) -> Option<u32> {
    links_from(path).find_map(|link| {
        let folders = ["/dev/fd", "/proc/self/fd"].map(Path::new);
        folders.iter().find_map(|folder| link.strip_prefix(folder).ok()?.to_str()?.parse().ok())
    })
}

/// Whether a path is of something that is written to and not replaced: a device, a pipe or an open descriptor.
pub fn is_stream(path: &Path) -> bool {
    descriptor_of(path).is_some()
        || path.metadata().is_ok_and(|facts| !facts.is_file() && !facts.is_dir())
}

fn open_stream(path: &Path) -> io::Result<File> {
    #[cfg(unix)]
    use std::os::fd::AsFd;
    match descriptor_of(path) {
        #[cfg(unix)]
        Some(1) => io::stdout().as_fd().try_clone_to_owned().map(File::from),
        #[cfg(unix)]
        Some(2) => io::stderr().as_fd().try_clone_to_owned().map(File::from),
        _ => File::options().append(true).open(path),
    }
}

/// Refuses to write over anything but an empty file or one of this kind.
fn check_kind(path: &Path, kind: Option<FileKind>) -> io::Result<()> {
    let Ok(facts) = path.metadata() else { return Ok(()) };
    #[cfg(unix)]
    if std::os::unix::fs::FileTypeExt::is_block_device(&facts.file_type()) {
        return Err(io::Error::other("it is a disk, so it is not written over"));
    }
    if !facts.is_file() || facts.len() == 0 || descriptor_of(path).is_some() {
        return Ok(());
    }
    let mut start = Vec::new();
    File::open(path)?.take(SCENARIO_MEBIBYTES << 20).read_to_end(&mut start)?;
    let what = match (FileKind::of(path, &start), kind) {
        (Some(found), Some(kind)) if found != kind => {
            format!("{} and not {}", found.words(), kind.words())
        }
        (Some(found), None) => found.words().into(),
        (None, Some(kind)) => format!("not {}", kind.words()),
        _ => return Ok(()),
    };
    let cause = format!("it is {what}, so it is not replaced; give another name, or delete it");
    Err(io::Error::new(io::ErrorKind::AlreadyExists, cause))
}

/// Files that have no name while they are written, so that a process that is killed leaves nothing behind.
#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, PathBuf, io};

    fn link_to(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }

    /// Not every file system can.
    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?.into();
        link_to(&file).exists().then_some(file)
    }

    pub fn name(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, link_to(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}

/// Makes a file under a free, hidden name in a folder.
fn draft<T>(folder: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    let made = tempfile::Builder::new().prefix(".teem-").make_in(folder, make);
    made.map(tempfile::NamedTempFile::into_parts).map_err(|error| match error.kind() {
        kind @ io::ErrorKind::NotFound => io::Error::new(kind, "its folder does not exist"),
        _ => error,
    })
}

/// Whether it ends in a slash or a dot, which `Path` drops.
fn is_written_as_folder(path: &Path) -> bool {
    let text = path.to_string_lossy();
    matches!(text.rsplit(std::path::is_separator).next(), Some("" | "." | ".."))
}

/// Starts a file that is to become `target`.
fn start(target: PathBuf) -> io::Result<(File, Place)> {
    #[cfg(target_os = "linux")]
    if let Some(file) = nameless::create(folder_of(&target)) {
        return Ok((file, Place::Nameless(target)));
    }
    let (file, path) = draft(folder_of(&target), |path| File::create_new(path))?;
    Ok((file, Place::Beside(path, target)))
}

impl NewFile {
    /// Finds out whether a file could be written, before the work that goes into it. A pipe is left unopened, as its
    /// reader would take the closing for the end.
    pub fn check(path: &Path, kind: FileKind) -> io::Result<()> {
        if is_stream(path) {
            check_kind(path, Some(kind))
        } else {
            Self::create(path, kind).map(drop)
        }
    }

    /// Starts one. A link is followed, and the earlier file's permissions are kept.
    pub fn create(path: &Path, kind: FileKind) -> io::Result<Self> {
        Self::begin(path, Some(kind))
    }

    fn begin(path: &Path, kind: Option<FileKind>) -> io::Result<Self> {
        check_kind(path, kind)?;
        if is_stream(path) {
            return Ok(Self {
                writer: BufWriter::new(open_stream(path)?),
                place: Place::Stream,
                kind,
            });
        }
        if path.is_dir() || links_from(path).any(|link| is_written_as_folder(&link)) {
            return Err(io::Error::new(
                io::ErrorKind::IsADirectory,
                "that is the name of a folder",
            ));
        }
        let earlier = match path.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            found => Some(found?),
        };
        let (file, place) = start(destination(path))?;
        if let Some(earlier) = earlier {
            // Some file systems have no permissions.
            _ = file.set_permissions(earlier.permissions());
        }
        Ok(Self { writer: BufWriter::new(file), place, kind })
    }

    /// Puts it in place.
    pub fn finish(self) -> io::Result<()> {
        let file = self.writer.into_inner()?;
        // Without a sync, the new name could reach the disk before the bytes do.
        let (path, target) = match self.place {
            Place::Stream => return Ok(()),
            Place::Beside(path, target) => file.sync_all().map(|()| (path, target))?,
            #[cfg(target_os = "linux")]
            Place::Nameless(target) => {
                file.sync_all()?;
                (draft(folder_of(&target), |path| nameless::name(&file, path))?.1, target)
            }
        };
        // Another file may have come there during a long run.
        check_kind(&target, self.kind)?;
        drop(file);
        path.persist(target).map_err(|error| error.error)
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Writes a file so that a crash or a full disk leaves the earlier one whole. Use it for snapshots and pictures.
///
/// A snapshot, a PNG or anything else that Teem writes replaces only an empty file or one of its own kind, and other
/// bytes replace none of those. Otherwise the error is of the kind `AlreadyExists`.
pub fn save_file(path: impl AsRef<Path>, bytes: &[u8]) -> io::Result<()> {
    let start = &bytes[..bytes.len().min((SCENARIO_MEBIBYTES << 20) as usize)];
    let mut file = NewFile::begin(path.as_ref(), FileKind::of(path.as_ref(), start))?;
    file.write_all(bytes)?;
    file.finish()
}
