//! Splits Lua 3.1 or 5.4 into tokens, which together are the whole text.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sort {
    Blank,
    Comment,
    /// A line of Lua 3.1 that starts with `$`.
    Pragma,
    Name,
    Number,
    /// A string in quotes.
    Quoted,
    /// A string in square brackets.
    Long,
    Sign,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub sort: Sort,
    pub text: &'a str,
    pub line: usize,
}

/// The length of the long string that `text` starts with, if it does. In Lua 3.1 they nest.
fn long_string(text: &[u8], is_classic: bool) -> Option<usize> {
    let level =
        text.strip_prefix(b"[")?.iter().take_while(|&&byte| byte == b'=' && !is_classic).count();
    if text.get(level + 1) != Some(&b'[') {
        return None;
    }
    let close = [b"]", &text[1..=level], b"]"].concat();
    let mut depth = 1;
    let mut at = level + 2;
    while at < text.len() && depth > 0 {
        (depth, at) = match &text[at..] {
            rest if rest.starts_with(&close) => (depth - 1, at + close.len()),
            [b'[', b'[', ..] if is_classic => (depth + 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    Some(at)
}

fn is_blank(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || *byte == b'\x0b'
}

fn quoted(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != text[0] {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    (at + 1).min(text.len())
}

fn number(text: &[u8]) -> usize {
    let exponents: &[u8] = if matches!(text, [b'0', b'x' | b'X', ..]) { b"pP" } else { b"eE" };
    let goes_on = |&at: &usize| match text[at] {
        b'+' | b'-' => exponents.contains(&text[at - 1]),
        b'.' => text.get(at + 1) != Some(&b'.'),
        byte => byte.is_ascii_alphanumeric(),
    };
    1 + (1..text.len()).take_while(goes_on).count()
}

pub(crate) fn split(mut text: &str, is_classic: bool) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut line = 1;
    let mut starts_line = true;
    while let Some(first) = text.chars().next() {
        let bytes = text.as_bytes();
        let rest_of_line = || text.find('\n').unwrap_or(text.len());
        let run = |is_part: fn(&u8) -> bool| bytes.iter().take_while(|byte| is_part(byte)).count();
        let (sort, length) = match bytes {
            [b'$', ..] if starts_line => (Sort::Pragma, rest_of_line()),
            [b'#', b'!', ..] if tokens.is_empty() => (Sort::Comment, rest_of_line()),
            [b'-', b'-', rest @ ..] => {
                let block = if is_classic { None } else { long_string(rest, false) };
                (Sort::Comment, block.map_or_else(rest_of_line, |length| length + 2))
            }
            [b'"' | b'\'', ..] => (Sort::Quoted, quoted(bytes)),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Sort::Number, number(bytes)),
            [b'.', b'.', b'.', ..] => (Sort::Sign, 3),
            [b'=' | b'~' | b'<' | b'>', b'=', ..] => (Sort::Sign, 2),
            [sign @ (b'.' | b'<' | b'>' | b'/' | b':'), twin, ..] if sign == twin => {
                (Sort::Sign, 2)
            }
            _ if is_blank(&bytes[0]) => (Sort::Blank, run(is_blank)),
            _ if first.is_ascii_alphabetic() || first == '_' => {
                (Sort::Name, run(|byte| byte.is_ascii_alphanumeric() || *byte == b'_'))
            }
            _ => long_string(bytes, is_classic)
                .map_or((Sort::Sign, first.len_utf8()), |length| (Sort::Long, length)),
        };
        let (own, rest) = text.split_at(length);
        text = rest;
        tokens.push(Token { sort, text: own, line });
        line += own.matches('\n').count();
        starts_line = own.ends_with('\n');
    }
    tokens
}
