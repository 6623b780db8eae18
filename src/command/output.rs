//! Standard output, standard error and files, none of which may panic.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use teem_formats::{FileKind, NewFile, is_same_file};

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

    /// The same, ending with these.
    pub fn with_warnings(mut self, warnings: &[String]) -> Self {
        self.lines.extend(warnings.iter().map(|warning| format!("warning: {}", plain(warning))));
        self.json["warnings"] = warnings.into();
        self
    }

    pub fn print(&self, as_json: bool) -> Result<ExitCode> {
        let text = if as_json { escaped(&self.json) } else { printable(&self.lines.join("\n")) };
        match writeln!(io::stdout().lock(), "{text}") {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(error).context("cannot write the report")
            }
            _ => Ok(ExitCode::from(u8::from(self.failed))),
        }
    }
}

/// Whether a character could drive a terminal, or reorder the text round it. Names come from users' files.
fn is_unruly(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A name, which stays on its line.
pub fn plain(name: &str) -> String {
    name.replace(is_unruly, "\u{fffd}")
}

fn printable(text: &str) -> String {
    text.replace(|letter: char| is_unruly(letter) && !['\n', '\t'].contains(&letter), "\u{fffd}")
}

/// JSON may go to a terminal too, and by itself escapes only some of those characters.
fn escaped(json: &Value) -> String {
    let escape = |letter: char| {
        if is_unruly(letter) { format!("\\u{:04x}", u32::from(letter)) } else { letter.into() }
    };
    json.to_string().chars().map(escape).collect()
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn tell(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(&message.to_string()));
}

/// The same for a warning.
pub fn warn(warning: impl Display) {
    tell(format_args!("warning: {}", plain(&warning.to_string())));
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

/// A coordinate that shows no minus sign where it rounds to nothing at so many decimals.
pub fn without_minus_zero(value: f32, decimals: i32) -> f32 {
    if value.abs() < 0.5 * 0.1_f32.powi(decimals) { 0.0 } else { value }
}

/// A file that replaces one of its kind whole, or not at all.
pub struct OutputFile {
    path: PathBuf,
    pub writer: NewFile,
}

fn cannot_write(path: &Path) -> String {
    format!("{}: cannot write", path.display())
}

impl OutputFile {
    /// Finds out, before a long run, whether it could be written.
    pub fn check(path: &Path, kind: FileKind) -> Result<()> {
        NewFile::check(path, kind).with_context(|| cannot_write(path))
    }

    pub fn create(path: &Path, kind: FileKind) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            writer: NewFile::create(path, kind).with_context(|| cannot_write(path))?,
        })
    }

    /// Puts the file in place, if `written` went well.
    pub fn finish(self, written: io::Result<()>) -> Result<()> {
        written.and_then(|()| self.writer.finish()).with_context(|| cannot_write(&self.path))
    }

    /// All of that at once.
    pub fn write(
        path: &Path,
        kind: FileKind,
        fill: impl FnOnce(&mut NewFile) -> io::Result<()>,
    ) -> Result<()> {
        let mut file = Self::create(path, kind)?;
        let written = fill(&mut file.writer);
        file.finish(written)
    }
}

/// Refuses outputs that would replace an input, or each other.
pub fn keep_apart<'a>(outputs: &[&Path], inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let inputs: Vec<&Path> = inputs.into_iter().collect();
    for (index, output) in outputs.iter().enumerate() {
        let name = output.display();
        let is_it = |other: &&Path| is_same_file(output, other);
        let is_device = output.exists() && !output.is_file();
        ensure!(!inputs.iter().any(is_it), "{name}: the output would replace a file that is read");
        ensure!(
            is_device || !outputs[..index].iter().any(is_it),
            "{name}: two outputs have this name"
        );
    }
    Ok(())
}
