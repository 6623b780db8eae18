//! TorqueScript's words, numbers, strings and symbols.

use super::value::numeric_prefix;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Global,
    Local,
    Number,
    Quoted,
    Symbol,
    /// A string that runs to the end of its line. Only a datablock minds.
    OpenString,
    /// A comment that runs to the end of the file.
    OpenComment,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    /// As written, with its quotes or its `$`, so that no string is taken for a symbol or a keyword.
    pub text: &'a str,
    pub line: u32,
}

/// Longest first.
const LONG_SYMBOLS: [&str; 23] = [
    "!$=", "<<=", ">>=", "$=", "==", "!=", "<=", ">=", "&&", "||", "<<", ">>", "::", "++", "--",
    "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=",
];

fn starts_name(letter: char) -> bool {
    letter.is_alphabetic() || letter == '_'
}

fn continues_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn span(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.len() - text.trim_start_matches(belongs).len()
}

fn variable_length(text: &str) -> usize {
    let mut length = 1;
    loop {
        length += span(&text[length..], continues_name);
        let colons = span(&text[length..], |letter| letter == ':');
        if colons == 0 || !text[length + colons..].starts_with(continues_name) {
            return length;
        }
        length += colons;
    }
}

fn string(text: &str, quote: char) -> (Kind, usize) {
    let mut is_escaped = false;
    for (at, letter) in text.char_indices().skip(1) {
        if letter == '\n' {
            return (Kind::OpenString, at);
        } else if letter == quote && !is_escaped {
            return (Kind::Quoted, at + 1);
        }
        is_escaped = letter == '\\' && !is_escaped;
    }
    (Kind::OpenString, text.len())
}

/// The kind and the length of the token that `text` starts with, whose first letter is `first`.
fn measure(text: &str, first: char) -> (Kind, usize) {
    let rest = &text[first.len_utf8()..];
    match first {
        '"' | '\'' => string(text, first),
        '/' if rest.starts_with('*') => (Kind::OpenComment, text.len()),
        '$' if rest.starts_with(starts_name) => (Kind::Global, variable_length(text)),
        '%' if rest.starts_with(starts_name) => (Kind::Local, variable_length(text)),
        '0' if rest.starts_with(['x', 'X']) => {
            (Kind::Number, 2 + span(&text[2..], |digit| digit.is_ascii_hexdigit()))
        }
        '0'..='9' | '.' if !numeric_prefix(text).is_empty() => {
            (Kind::Number, numeric_prefix(text).len())
        }
        _ if starts_name(first) => (Kind::Word, span(text, continues_name)),
        _ => {
            let long = LONG_SYMBOLS.iter().find(|symbol| text.starts_with(**symbol));
            (Kind::Symbol, long.map_or(first.len_utf8(), |symbol| symbol.len()))
        }
    }
}

/// The length of the comment or the space that `text` starts with.
fn blank_length(text: &str) -> usize {
    if text.starts_with("//") {
        span(text, |letter| letter != '\n')
    } else if let Some(comment) = text.strip_prefix("/*") {
        comment.find("*/").map_or(0, |end| end + 4)
    } else {
        // Files that were joined together have byte-order marks in the middle.
        span(text, |letter| letter.is_whitespace() || letter == '\u{feff}')
    }
}

/// Any text has tokens. The last is [`Kind::End`].
pub fn tokenise(mut text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut line = 1;
    while let Some(first) = text.chars().next() {
        let mut length = blank_length(text);
        if length == 0 {
            let kind;
            (kind, length) = measure(text, first);
            tokens.push(Token { kind, text: &text[..length], line });
        }
        line += text[..length].matches('\n').count() as u32;
        text = &text[length..];
    }
    let line = tokens.last().map_or(1, |last| last.line);
    tokens.push(Token { kind: Kind::End, text: "", line });
    tokens
}

/// What a [`Kind::Quoted`] token says.
pub fn unquote(quoted: &str) -> String {
    let mut letters = quoted[1..quoted.len() - 1].chars();
    let mut text = String::new();
    while let Some(letter) = letters.next() {
        if letter != '\\' {
            text.push(letter);
            continue;
        }
        match letters.next() {
            Some('n') => text.push('\n'),
            Some('r') => text.push('\r'),
            Some('t') => text.push('\t'),
            Some('x') => {
                let digits: String = letters.by_ref().take(2).collect();
                text.extend(u8::from_str_radix(&digits, 16).map(char::from));
            }
            // A change of colour in Torque's own chat window.
            Some('c') => _ = letters.next(),
            other => text.extend(other),
        }
    }
    text
}

/// A line, and what is wrong there.
pub type Mistake = (u32, String);

/// A place in a file's tokens. It stops at the end.
pub struct Cursor<'a> {
    pub tokens: &'a [Token<'a>],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn previous(&self) -> Option<Token<'a>> {
        self.at.checked_sub(1).map(|at| self.tokens[at])
    }

    pub fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    /// Passes `text` if it comes next.
    pub fn take(&mut self, text: &str) -> bool {
        let is_next = self.peek().text == text;
        self.at += usize::from(is_next);
        is_next
    }

    pub fn expect(&mut self, symbol: &str) -> Result<(), Mistake> {
        if self.take(symbol) { Ok(()) } else { Err(self.lacks(&format!("`{symbol}`"))) }
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str, Mistake> {
        match self.peek().kind {
            Kind::Word => Ok(self.advance().text),
            _ => Err(self.lacks(what)),
        }
    }

    /// Whether a datablock starts here. The keyword is also the name of a field.
    pub fn is_at_datablock(&self) -> bool {
        self.peek().text == "datablock"
            && self.ahead(1).kind == Kind::Word
            && self.previous().is_none_or(|previous| previous.text != ".")
    }

    /// The mistake of not finding `wanted` next. It is on the line that should have gone on.
    pub fn lacks(&self, wanted: &str) -> Mistake {
        let found = self.peek();
        let line = self.previous().unwrap_or(found).line;
        let what = match found.kind {
            Kind::OpenString => return (found.line, "a string is not closed on its line".into()),
            Kind::OpenComment => return (found.line, "a comment is never closed".into()),
            Kind::End => "the end of the file".into(),
            _ if found.line == line => format!("`{:.40}`", found.text),
            _ => format!("`{:.40}` on line {}", found.text, found.line),
        };
        let advice = match crate::text::advice_on_dashes(found.text) {
            Some(advice) if found.kind != Kind::Quoted => format!("; {advice}"),
            _ => String::new(),
        };
        (line, format!("expected {wanted}, but found {what}{advice}"))
    }
}
