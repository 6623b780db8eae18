//! Where files are read from.

use std::ffi::{CStr, c_char, c_void};
use std::io;
use std::path::Path;

use teem::files::{FileEntry, FileSource, Loader};

use crate::arguments::optional_text;
use crate::error::Outcome;
use crate::keep::c_string;

/// Where files come from. All zeros means the disk.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemFiles {
    /// A file may name others in its own folder and below. This is one more such folder, or null.
    pub root: *const c_char,
    /// Reads from your own archive, and nothing from the disk, unless it is null. `path` leads down from the archive's
    /// top, with "/" between names. Return the file's size, or -1 if there is no such file. If `capacity` is at least
    /// that size, also copy the file to `bytes`. It may be called from any thread, until the call that it was given to
    /// returns, or for a scenario until its world is destroyed. It cannot list a folder, so names must be in the right case, and
    /// what is a whole folder cannot be read.
    pub read: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            path: *const c_char,
            bytes: *mut u8,
            capacity: usize,
        ) -> i64,
    >,
    /// Passed to `read`.
    pub context: *mut c_void,
}

/// Files that a host reads.
struct Archive(TeemFiles);

// SAFETY: the host promises that `read` can be called with its context from any thread.
unsafe impl Send for Archive {}
// SAFETY: as above.
unsafe impl Sync for Archive {}

impl Archive {
    /// Returns the file's size.
    fn ask(&self, path: &CStr, bytes: &mut [u8]) -> io::Result<usize> {
        let size = self.0.read.map_or(-1, |read| {
            // SAFETY: the path is text, and `bytes` has that room.
            unsafe { read(self.0.context, path.as_ptr(), bytes.as_mut_ptr(), bytes.len()) }
        });
        usize::try_from(size).map_err(|_| io::ErrorKind::NotFound.into())
    }
}

/// With "/" between its names, on every system.
fn archive_path(path: &Path) -> std::ffi::CString {
    c_string(&path.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/"))
}

impl FileSource for Archive {
    fn entry(&self, path: &Path) -> io::Result<FileEntry> {
        self.ask(&archive_path(path), &mut []).map(|size| FileEntry::File(size as u64))
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let path = archive_path(path);
        let mut bytes = vec![0; self.ask(&path, &mut [])?];
        if self.ask(&path, &mut bytes)? != bytes.len() {
            return Err(io::Error::other("its size changed while it was read"));
        }
        Ok(bytes)
    }
}

impl TeemFiles {
    pub(crate) const DISK: Self =
        Self { root: std::ptr::null(), read: None, context: std::ptr::null_mut() };

    pub(crate) unsafe fn loader(&self) -> Outcome<Loader> {
        let loader = if self.read.is_some() {
            Loader::with_source(Archive(*self))
        } else {
            Loader::default()
        };
        Ok(match optional_text(self.root, "files.root")? {
            Some(root) => loader.root(root),
            None => loader,
        })
    }
}
