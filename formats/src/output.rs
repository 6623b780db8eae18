//! Files that are replaced whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::folder_of;

/// What will be a file once it is [finished](Self::finish). If it is dropped before that, the earlier file stays.
pub struct NewFile {
    writer: BufWriter<File>,
    /// Where it is being written, and where it goes. A device or a pipe cannot be replaced, and has neither.
    places: Option<(TempPath, PathBuf)>,
}

#[cfg(unix)]
fn standard_stream(path: &Path) -> Option<io::Result<std::os::fd::OwnedFd>> {
    use std::os::fd::AsFd;
    match path.to_str()? {
        "/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1" => {
            Some(io::stdout().as_fd().try_clone_to_owned())
        }
        "/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2" => {
            Some(io::stderr().as_fd().try_clone_to_owned())
        }
        _ => None,
    }
}

/// Where a file that is not there yet goes. A link may already point to it.
fn unmade(path: &Path) -> PathBuf {
    path.read_link().map_or_else(|_| path.into(), |target| folder_of(path).join(target))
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
        // If that is a file, the shell has it open, and it must not be replaced.
        #[cfg(unix)]
        if let Some(stream) = standard_stream(path) {
            return Ok(Self { writer: BufWriter::new(stream?.into()), places: None });
        }
        let earlier = path.metadata().ok();
        if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
            let device = File::options().write(true).open(path)?;
            return Ok(Self { writer: BufWriter::new(device), places: None });
        }
        let (target, mut builder) =
            (path.canonicalize().unwrap_or_else(|_| unmade(path)), tempfile::Builder::new());
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let made = builder.prefix(".teem-").tempfile_in(folder_of(&target));
        // The error would name the temporary file, which means nothing to a user.
        let reworded = |error: io::Error| match error.kind() {
            kind @ io::ErrorKind::NotFound => io::Error::new(kind, "its folder does not exist"),
            kind => kind.into(),
        };
        let (file, place) = made.map_err(reworded)?.into_parts();
        // Some file systems have no permissions.
        earlier.into_iter().for_each(|earlier| _ = file.set_permissions(earlier.permissions()));
        Ok(Self { writer: BufWriter::new(file), places: Some((place, target)) })
    }

    /// Puts it in place.
    pub fn finish(self) -> io::Result<()> {
        let file = self.writer.into_inner()?;
        let Some((place, target)) = self.places else { return Ok(()) };
        // Otherwise the new name could reach the disk before the bytes do.
        file.sync_all()?;
        drop(file);
        place.persist(target).map_err(|error| error.error)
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
