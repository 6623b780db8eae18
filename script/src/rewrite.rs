//! Makes Lua 3.1 into Lua 5.4, and has the sets of any tree remember where and in what order they were written.
//! Every token stays on its line.

use crate::tokens::{Sort, Token, split};

/// Names of Lua 3.1 that later became keywords.
const RESERVED: [&str; 6] = ["for", "in", "break", "goto", "true", "false"];
/// The keywords that an operand follows.
const OPERATORS: [&str; 12] = [
    "and", "or", "not", "if", "elseif", "while", "until", "return", "then", "else", "do", "repeat",
];
/// The most `$if`s inside one another.
const DEEPEST: usize = 100;

fn is_significant(token: &&Token) -> bool {
    !matches!(token.sort, Sort::Blank | Sort::Comment | Sort::Pragma)
}

/// Whether the text has anything that only Lua 3.1 allows.
pub(crate) fn looks_classic(text: &str) -> bool {
    let tokens = split(text, false);
    let words: Vec<&Token> = tokens.iter().filter(is_significant).collect();
    let tells = |[before, token]: &[&Token; 2]| match token.text {
        ";" => [",", "{"].contains(&before.text),
        "%" => {
            OPERATORS.contains(&before.text)
                || before.sort == Sort::Sign && ![")", "]", "}", "..."].contains(&before.text)
        }
        _ => false,
    };
    tokens.iter().any(|token| token.sort == Sort::Pragma) || words.array_windows().any(tells)
}

/// Blanks the pragmas, and what they leave out. `is_set` tells whether a global is.
fn obey_pragmas(
    tokens: &mut [Token],
    is_set: impl Fn(&str) -> bool,
) -> Result<(), (usize, String)> {
    let mut conditions = Vec::<(bool, usize)>::new();
    let mut has_ended = false;
    for token in tokens {
        let is_skipped = has_ended || conditions.iter().any(|condition| !condition.0);
        let holds = |name: &str| name == "1" || name != "nil" && is_set(name);
        if token.sort == Sort::Pragma && !has_ended {
            let depth = conditions.len();
            let words: Vec<&str> = token.text[1..].split_whitespace().take(2).collect();
            match (&words[..], conditions.last_mut()) {
                (["debug" | "nodebug", ..], _) => {}
                (["endinput", ..], _) => has_ended = !is_skipped,
                (["if" | "ifnot", _], _) if depth == DEEPEST => {
                    return Err((token.line, format!("this $if is inside {DEEPEST} others")));
                }
                (["if", name], _) => conditions.push((holds(name), token.line)),
                (["ifnot", name], _) => conditions.push((!holds(name), token.line)),
                (["else", ..], Some(condition)) => condition.0 = !condition.0,
                (["end", ..], Some(_)) => _ = conditions.pop(),
                _ => {
                    return Err((token.line, format!("{:?} is no pragma here", token.text.trim())));
                }
            }
        }
        if is_skipped || token.sort == Sort::Pragma {
            token.sort = Sort::Comment;
        }
    }
    match conditions.last() {
        Some(&(_, line)) if !has_ended => Err((line, "this $if has no $end".into())),
        _ => Ok(()),
    }
}

/// A string of Lua 3.1, where a backslash before anything but `n`, `t` and `r` is dropped.
fn requoted(text: &str) -> String {
    let mut result = String::new();
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        let escaped = if letter == '\\' { letters.next() } else { None };
        match escaped {
            Some(escaped @ ('n' | 't' | 'r' | '\\' | '"' | '\'' | '\n')) => {
                result.extend(['\\', escaped])
            }
            escaped => result.push(escaped.unwrap_or(letter)),
        }
    }
    result
}

/// The key that a constructor's entry starts with, as Lua.
fn key_of(entry: &[&Token]) -> Option<String> {
    match entry {
        [name, sign, ..] if name.sort == Sort::Name && sign.text == "=" => {
            Some(format!("\"{}\"", name.text))
        }
        [open, key, close, ..]
            if (open.text, close.text) == ("[", "]") && !key.text.contains('\n') =>
        {
            matches!(key.sort, Sort::Quoted | Sort::Number).then(|| key.text.into())
        }
        _ => None,
    }
}

/// An error has its line.
pub(crate) fn rewrite(
    text: &str,
    file: &str,
    is_classic: bool,
    is_set: impl Fn(&str) -> bool,
) -> Result<String, (usize, String)> {
    let mut tokens = split(text, is_classic);
    obey_pragmas(&mut tokens, is_set)?;
    let (places, words): (Vec<usize>, Vec<&Token>) =
        tokens.iter().enumerate().filter(|token| is_significant(&token.1)).unzip();
    let plain = |token: &Token| {
        if token.sort == Sort::Comment {
            format!(" {}", "\n".repeat(token.text.matches('\n').count()))
        } else {
            token.text.into()
        }
    };
    let mut pieces: Vec<String> = tokens.iter().map(plain).collect();
    // For each open constructor, its brace and its keys.
    let mut open: Vec<(usize, Vec<String>)> = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let before = index.checked_sub(1).map_or("", |before| words[before].text);
        let after = words.get(index + 1).map_or("", |after| after.text);
        let starts_entry = ["{", ",", ";"].contains(&before);
        let key = if starts_entry { key_of(&words[index..]) } else { None };
        if let Some(key) = &key
            && let Some((_, keys)) = open.last_mut()
        {
            keys.push(key.clone());
        }
        let piece = &mut pieces[places[index]];
        match (word.sort, word.text) {
            (Sort::Sign, "{") => open.push((places[index], Vec::new())),
            (Sort::Sign, "}") => {
                let Some((brace, keys)) = open.pop() else { continue };
                // In brackets, it serves as a call's argument too.
                if keys.iter().any(|key| key.trim_matches(['"', '\'']) == "IndexedBy") {
                    *piece = format!("}},{},{{{}}}))", tokens[brace].line, keys.join(","));
                    pieces[brace] = format!("(__set([==[{file}]==],{{");
                } else if is_classic {
                    *piece = "})".into();
                    pieces[brace] = "(__table{".into();
                }
            }
            _ if !is_classic => {}
            (Sort::Sign, "%") => *piece = " ".into(),
            (Sort::Sign, ",") if after == ";" => *piece = " ".into(),
            (Sort::Sign, ";") if before == "{" => *piece = " ".into(),
            (Sort::Sign, "..") => *piece = " ..__glue.. ".into(),
            // There were no integers to overflow.
            (Sort::Number, text) if text.bytes().all(|byte| byte.is_ascii_digit()) => {
                piece.push_str(".0")
            }
            (Sort::Quoted, text) => *piece = requoted(text),
            (Sort::Long, text) if text.len() >= 4 && text.ends_with("]]") => {
                *piece = format!("[====[{}]====]", &text[2..text.len() - 2])
            }
            (Sort::Name, name) if RESERVED.contains(&name) => match key {
                Some(key) if !open.is_empty() => *piece = format!("[{key}]"),
                _ if before == "." => {
                    *piece = format!("[\"{name}\"]");
                    pieces[places[index - 1]].clear();
                }
                _ => piece.push('_'),
            },
            _ => {}
        }
    }
    Ok(pieces.concat())
}
