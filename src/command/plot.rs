//! The files that charts are written to.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
pub use teem::charts::{Canvas, FONT};
use teem_formats::FileKind;

use crate::output::OutputFile;

/// A file that is known to be writable, waiting for its chart.
pub struct Plot<'a>(&'a Path);

impl<'a> Plot<'a> {
    pub fn create(path: &'a Path) -> Result<Self> {
        let is_png = teem_formats::has_extension(path, &["png"]);
        ensure!(is_png, "{}: the picture is a PNG, so its name must end in .png", path.display());
        OutputFile::check(path, FileKind::Png).map(|()| Self(path))
    }

    pub fn draw(self, size: [u32; 2], chart: impl FnOnce(&Canvas) -> Result<()>) -> Result<()> {
        self.write(&teem::charts::png(size, chart)?)
    }

    pub fn write(self, png: &[u8]) -> Result<()> {
        OutputFile::write(self.0, FileKind::Png, |file| file.write_all(png))
    }
}
