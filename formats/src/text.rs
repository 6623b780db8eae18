//! Text as editors really save it.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

/// UTF-8 or UTF-16, with or without a byte-order mark, and failing those Windows-1252.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let encoding = match bytes {
        [1..=127, 0, 1..=127, 0, ..] => encoding_rs::UTF_16LE,
        [0, 1..=127, 0, 1..=127, ..] => encoding_rs::UTF_16BE,
        _ if std::str::from_utf8(bytes).is_ok() => encoding_rs::UTF_8,
        _ => encoding_rs::WINDOWS_1252,
    };
    // A byte-order mark overrides the guess.
    encoding.decode(bytes).0
}

/// As [`decode`], with every kind of line ending made a line feed.
pub fn lines(bytes: &[u8]) -> String {
    decode(bytes).replace("\r\n", "\n").replace('\r', "\n")
}

/// The file that `written` names inside the file at `origin`, whichever way its slashes lean.
pub fn beside(origin: &Path, written: &str) -> PathBuf {
    origin.parent().unwrap_or(Path::new("")).join(written.replace('\\', "/"))
}
