//! Text as editors really save it.

use std::borrow::Cow;
use std::str::FromStr;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::Fault;

/// The most lines that an old encoding is told from. The detector reads only a few megabytes a second.
const TELLING_LINES: usize = 10_000;
/// What word processors and web pages have in place of a minus, and the name of each.
const DASHES: [(char, &str); 8] = [
    ('\u{2212}', "a Unicode minus sign"),
    ('\u{2010}', "a Unicode hyphen"),
    ('\u{2011}', "a no-break hyphen"),
    ('\u{2012}', "a figure dash"),
    ('\u{2013}', "an en dash"),
    ('\u{2014}', "an em dash"),
    ('\u{fe63}', "a small minus sign"),
    ('\u{ff0d}', "a full-width minus sign"),
];

fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    if Encoding::for_bom(bytes).is_some() || std::str::from_utf8(bytes).is_ok() {
        // Decoding follows a byte-order mark.
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    for line in lines.filter(|line| !line.is_ascii()).take(TELLING_LINES) {
        detector.feed(line, false);
    }
    // A word or two cannot tell one Latin code page from another, so say that the text is from western Europe.
    detector.guess(Some(b"fr"), Utf8Detection::Deny)
}

/// UTF-8, UTF-16 with a byte-order mark, or the older encoding that it reads best in.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Fault> {
    let text = encoding_of(bytes).decode(bytes).0;
    // Lenient formats would read such a file as an empty one.
    if text.trim_end_matches('\0').chars().take(16).any(|letter| letter == '\0') {
        let cause = "there are zero bytes, so this is not text, or is UTF-16 with no byte-order mark; save it as UTF-8";
        return Err(Fault::unsupported("line 1", cause));
    }
    Ok(text)
}

/// Refuses what a clone without Git LFS has in place of a large file.
pub(crate) fn refuse_pointer(bytes: &[u8]) -> Result<(), Fault> {
    if bytes.starts_with(b"version https://git-lfs") {
        Err(Fault::new("", "this is a Git LFS pointer, not the file; run `git lfs pull`"))
    } else {
        Ok(())
    }
}

/// As [`decode`], with every kind of line ending made a line feed.
pub(crate) fn lines(bytes: &[u8]) -> Result<String, Fault> {
    decode(bytes).map(|text| with_line_feeds(&text))
}

/// Text with no byte-order mark, and with every kind of line ending made a line feed.
pub fn with_line_feeds(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// Numbers with whatever stands for a minus made one, for formats that would otherwise take it for their end.
pub fn with_plain_minus(numbers: &str) -> Cow<'_, str> {
    if numbers.is_ascii() {
        numbers.into()
    } else {
        numbers.replace(DASHES.map(|dash| dash.0), "-").into()
    }
}

/// The longest decimal number that `text` starts with, within its first `most` bytes, and its length.
pub(crate) fn leading_number<T: FromStr>(text: &str, most: usize) -> Option<(T, usize)> {
    let longest =
        text.bytes().take(most).take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
    (1..=longest).rev().find_map(|length| Some((text[..length].parse().ok()?, length)))
}

/// What to tell someone whose text has something else where a minus belongs.
pub fn advice_on_dashes(text: &str) -> Option<String> {
    let (dash, name) = DASHES.iter().find(|dash| text.contains(dash.0))?;
    Some(format!("{dash} is {name} (U+{:04X}); type a plain -", u32::from(*dash)))
}
