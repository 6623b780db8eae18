//! Files that are replaced whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::paths::{destination, folder_of, links_from};

/// What will be a file once it is [finished](Self::finish). If it is dropped before that, the earlier file stays.
pub struct NewFile {
    writer: BufWriter<File>,
    place: Place,
}

/// Where it is being written, and where it goes.
enum Place {
    /// A device or a pipe, which cannot be replaced.
    Stream,
    Beside(TempPath, PathBuf),
    #[cfg(target_os = "linux")]
    Nameless(PathBuf),
}

/// What a path leads to, if that is by way of a descriptor that this process was given. It may be a file that the shell
/// has open, which must not be replaced.
#[cfg(unix)]
fn inherited(path: &Path) -> Option<io::Result<File>> {
    use std::os::fd::AsFd;
    let number = links_from(path).find_map(|link| {
        let folders = ["/dev/fd", "/proc/self/fd"].map(Path::new);
        folders.iter().find_map(|folder| link.strip_prefix(folder).ok()?.to_str()?.parse().ok())
    })?;
    Some(match number {
        1_u32 => io::stdout().as_fd().try_clone_to_owned().map(File::from),
        2 => io::stderr().as_fd().try_clone_to_owned().map(File::from),
        _ => File::options().append(true).open(path),
    })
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
    pub fn check(path: &Path) -> io::Result<()> {
        match path.metadata() {
            Ok(earlier) if !earlier.is_file() && !earlier.is_dir() => Ok(()),
            _ => Self::create(path).map(drop),
        }
    }

    /// Starts one. A link is followed, and the earlier file's permissions are kept.
    pub fn create(path: &Path) -> io::Result<Self> {
        #[cfg(unix)]
        if let Some(stream) = inherited(path) {
            return Ok(Self { writer: BufWriter::new(stream?), place: Place::Stream });
        }
        if links_from(path).any(|link| is_written_as_folder(&link)) {
            return Err(io::Error::new(
                io::ErrorKind::IsADirectory,
                "that is the name of a folder",
            ));
        }
        let earlier = match path.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            found => Some(found?),
        };
        if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
            let device = File::options().write(true).open(path)?;
            return Ok(Self { writer: BufWriter::new(device), place: Place::Stream });
        }
        let (file, place) = start(destination(path))?;
        // Some file systems have no permissions.
        earlier.into_iter().for_each(|earlier| _ = file.set_permissions(earlier.permissions()));
        Ok(Self { writer: BufWriter::new(file), place })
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

/// Writes a file so that a crash or a full disk leaves the earlier one whole. Use it for snapshots.
pub fn save_file(path: impl AsRef<Path>, bytes: &[u8]) -> io::Result<()> {
    let mut file = NewFile::create(path.as_ref())?;
    file.write_all(bytes)?;
    file.finish()
}
