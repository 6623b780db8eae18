//! Text as editors really save it.

use std::borrow::Cow;

/// UTF-8 or UTF-16, with or without a byte-order mark, and failing those Windows-1252.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let encoding = match bytes {
        [1..=127, 0, 1..=255, 0, ..] => encoding_rs::UTF_16LE,
        [0, 1..=127, 0, 1..=255, ..] => encoding_rs::UTF_16BE,
        _ if std::str::from_utf8(bytes).is_ok() => encoding_rs::UTF_8,
        _ => encoding_rs::WINDOWS_1252,
    };
    // A byte-order mark overrides the guess.
    encoding.decode(bytes).0
}

/// As [`decode`], with every kind of line ending made a line feed.
pub fn lines(bytes: &[u8]) -> String {
    with_line_feeds(&decode(bytes))
}

/// The same for text that has been decoded already.
pub fn with_line_feeds(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}
