//! Standard output, standard error and files, none of which may panic.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::Value;
use tempfile::NamedTempFile;

/// What a command found, in both forms.
pub struct Report {
    pub json: Value,
    pub lines: Vec<String>,
    /// Whether a check failed, which is exit status 1.
    pub failed: bool,
}

impl Report {
    pub fn new(json: Value, lines: Vec<String>) -> Self {
        Self { json, lines, failed: false }
    }

    pub fn print(&self, as_json: bool) -> Result<ExitCode> {
        let text = if as_json { self.json.to_string() } else { printable(&self.lines.join("\n")) };
        match writeln!(io::stdout().lock(), "{text}") {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(error).context("cannot write the report")
            }
            _ => Ok(ExitCode::from(u8::from(self.failed))),
        }
    }
}

/// Names come from users' files, and must not be able to drive the terminal.
fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && !['\n', '\t'].contains(&letter), "\u{fffd}")
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn tell(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(&message.to_string()));
}

/// Shows that `work` is going on.
pub fn spinner<T>(message: &str, work: impl FnOnce() -> T) -> T {
    let spinner = indicatif::ProgressBar::new_spinner().with_message(message.to_owned());
    spinner.enable_steady_tick(std::time::Duration::from_millis(150));
    let result = work();
    spinner.finish_and_clear();
    result
}

/// An `f32` as JSON, without the digits that widening it would add.
pub fn number(value: f32) -> Value {
    value.to_string().parse::<f64>().map_or(Value::Null, Value::from)
}

/// A file that replaces its path whole, or not at all.
pub struct OutputFile {
    path: PathBuf,
    pub writer: BufWriter<NamedTempFile>,
}

impl OutputFile {
    /// Finds out, before a long run, whether a picture could be written there.
    pub fn check_png(path: &Path) -> Result<()> {
        let is_png =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
        anyhow::ensure!(
            is_png,
            "{}: the picture is a PNG, so its name must end in .png",
            path.display()
        );
        Self::create(path).map(drop)
    }

    pub fn create(path: &Path) -> Result<Self> {
        let folder = teem_formats::folder_of(path).display();
        let file = teem_formats::file_beside(path)
            .with_context(|| format!("{}: cannot write in {folder}", path.display()))?;
        Ok(Self { path: path.to_owned(), writer: BufWriter::new(file) })
    }

    /// Puts the file in place, if `written` went well.
    pub fn finish(self, written: io::Result<()>) -> Result<()> {
        let file = written.and_then(|()| self.writer.into_inner().map_err(io::Error::from));
        let placed = file.and_then(|file| file.persist(&self.path).map_err(|error| error.error));
        placed.map(drop).with_context(|| format!("{}: cannot write", self.path.display()))
    }
}
