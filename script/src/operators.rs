//! Puts calls of the sandbox round the operators that it cannot reach otherwise: `#` and `^`, whose results differ
//! between processes, and `..`, `...` and comparisons, which can take long in one instruction.
//!
//! The text is Lua 5.4 that is known to compile, so only its expressions are parsed. Every token stays on its line.

use crate::tokens::{Sort, Token, split};

/// The chunk's locals, in the order in which `operators.lua` gives them.
const HELPERS: &str = "__teem_length, __teem_power, __teem_weighed, __teem_joined, __teem_spread";
const KEYWORDS: [&str; 18] = [
    "and", "break", "do", "else", "elseif", "end", "for", "goto", "if", "in", "local", "not", "or",
    "repeat", "return", "then", "until", "while",
];
/// Bytes of a literal beyond which comparing it is worth counting.
const SHORT: usize = 256;
/// Lua's priorities: of a unary operator, and of `..`, whose operands are taken one by one.
const UNARY: u8 = 12;
const JOIN: u8 = 9;

/// How tightly a binary operator binds on its left and on its right.
fn priorities(operator: &str) -> Option<[u8; 2]> {
    Some(match operator {
        "or" => [1, 1],
        "and" => [2, 2],
        "<" | ">" | "<=" | ">=" | "~=" | "==" => [3, 3],
        "|" => [4, 4],
        "~" => [5, 5],
        "&" => [6, 6],
        "<<" | ">>" => [7, 7],
        ".." => [JOIN, JOIN],
        "+" | "-" => [10, 10],
        "*" | "/" | "//" | "%" => [11, 11],
        "^" => [14, 13],
        _ => return None,
    })
}

/// A token that is not blank, and what is written in its place.
struct Word<'a> {
    token: Token<'a>,
    /// The blanks and comments before it.
    space: &'a str,
    /// Innermost first.
    openings: Vec<&'static str>,
    text: &'a str,
    closings: String,
}

struct Parser<'a> {
    words: Vec<Word<'a>>,
    at: usize,
}

impl<'a> Parser<'a> {
    fn new(code: &'a str) -> Self {
        let mut words = Vec::new();
        let mut space = 0..0;
        for token in split(code, false) {
            if matches!(token.sort, Sort::Blank | Sort::Comment) {
                space.end += token.text.len();
                continue;
            }
            let end = space.end + token.text.len();
            let space = &code[std::mem::replace(&mut space, end..end)];
            words.push(Word {
                token,
                space,
                openings: Vec::new(),
                text: token.text,
                closings: String::new(),
            });
        }
        Self { words, at: 0 }
    }

    /// Empty at the end.
    fn next(&self) -> &'a str {
        self.words.get(self.at).map_or("", |word| word.token.text)
    }

    fn next_sort(&self) -> Option<Sort> {
        self.words.get(self.at).map(|word| word.token.sort)
    }

    fn take(&mut self) -> &'a str {
        let text = self.next();
        self.at = (self.at + 1).min(self.words.len());
        text
    }

    fn skip_past(&mut self, closer: &str) {
        while ![closer, ""].contains(&self.take()) {}
    }

    /// Puts text round the words from `first` up to `end`.
    fn wrap(&mut self, first: usize, end: usize, opening: &'static str, closing: &str) {
        self.words[first].openings.push(opening);
        self.words[end - 1].closings.push_str(closing);
    }

    fn starts_expression(&self) -> bool {
        match self.next_sort() {
            Some(Sort::Sign) => ["(", "{", "-", "#", "~", "..."].contains(&self.next()),
            Some(Sort::Name) => self.next() == "not" || !KEYWORDS.contains(&self.next()),
            sort => sort.is_some(),
        }
    }

    /// Statements, or what is in brackets, up to and with the word that closes them.
    fn block(&mut self) {
        loop {
            if self.starts_expression() {
                self.expression(0);
                // A statement that starts with a bracket must not become a call of what was put before it.
                if self.next() == "(" {
                    self.words[self.at - 1].closings.push(';');
                }
                continue;
            }
            match self.take() {
                "" | "end" | ")" | "]" | "}" => return,
                "do" | "if" | "[" => self.block(),
                "::" => self.skip_past("::"),
                "goto" => _ = self.take(),
                "local" if self.next() != "function" => self.local_names(),
                _ => {}
            }
        }
    }

    /// They may have attributes in angle brackets, which are no comparisons.
    fn local_names(&mut self) {
        loop {
            self.take();
            if self.next() == "<" {
                self.skip_past(">");
            }
            if self.next() != "," {
                return;
            }
            self.take();
        }
    }

    /// An operand with no operator. It tells whether that may be a long string.
    fn operand(&mut self) -> bool {
        let first = self.at;
        match (self.next_sort(), self.take()) {
            (Some(Sort::Quoted | Sort::Long), text) => return text.len() > SHORT,
            (Some(Sort::Number), _) | (_, "nil" | "true" | "false") => return false,
            (_, "...") => {
                self.wrap(first, self.at, " __teem_spread(", ")");
                return true;
            }
            (_, "function") => {
                self.skip_past(")");
                self.block();
                return false;
            }
            (_, "{") => {
                self.block();
                return false;
            }
            (_, "(") => self.block(),
            _ => {}
        }
        loop {
            match (self.next_sort(), self.next()) {
                (_, "." | ":") => {
                    self.take();
                    self.take();
                }
                (_, "(" | "[" | "{") => {
                    self.take();
                    self.block();
                }
                (Some(Sort::Quoted | Sort::Long), _) => _ = self.take(),
                _ => return true,
            }
        }
    }

    fn unary(&mut self) {
        let first = self.at;
        let is_length = self.take() == "#";
        self.expression(UNARY);
        if is_length {
            self.words[first].text = "";
            self.wrap_named(first, self.at, "(__teem_length(");
        }
    }

    /// Passes some words to a helper, with their last name for its message. The outer brackets keep the script's
    /// line on the stack.
    fn wrap_named(&mut self, first: usize, end: usize, opening: &'static str) {
        let last = self.words[end - 1].token;
        let name = if last.sort == Sort::Name { last.text } else { "" };
        self.wrap(first, end, opening, &format!(",'{name}'))"));
    }

    fn wrap_joined(&mut self, first: usize, end: usize) {
        let Token { sort, text, .. } = self.words[first].token;
        let is_short_literal = end == first + 1 && sort == Sort::Quoted && text.len() <= SHORT;
        if !is_short_literal {
            self.wrap_named(first, end, "(__teem_joined(");
        }
    }

    /// As much as binds tighter than `limit`. It tells whether that may be a long string.
    fn expression(&mut self, limit: u8) -> bool {
        let first = self.at;
        let mut may_be_long = false;
        let mut is_in_chain = false;
        match self.next() {
            "not" | "-" | "#" | "~" => self.unary(),
            _ => may_be_long = self.operand(),
        }
        while let Some([_, right]) = priorities(self.next()).filter(|[left, _]| *left > limit) {
            let place = self.at;
            let operator = self.take();
            let other_may_be_long = self.expression(right);
            let is_square =
                self.at == place + 2 && ["2", "2.0"].contains(&self.words[place + 1].text);
            match operator {
                // Lua squares by multiplying, which is the same everywhere.
                "^" if !is_square => {
                    self.words[place].text = ",";
                    self.wrap(first, self.at, "(__teem_power(", "))");
                }
                ".." => {
                    if !is_in_chain {
                        self.wrap_joined(first, place);
                    }
                    self.wrap_joined(place + 1, self.at);
                }
                "<" | ">" | "<=" | ">=" | "~=" | "==" if may_be_long && other_may_be_long => {
                    self.wrap(first, place, " __teem_weighed(", ")");
                }
                _ => {}
            }
            is_in_chain = operator == "..";
            may_be_long = is_in_chain;
        }
        may_be_long
    }
}

/// A chunk that takes the sandbox's operators, and returns the function that `code` stands for.
pub(crate) fn guarded(code: &str) -> String {
    let mut parser = Parser::new(code);
    parser.block();
    let mut text = format!("local {HELPERS} = ... return function(...) ");
    for word in &parser.words {
        text.push_str(word.space);
        text.extend(word.openings.iter().rev().copied());
        text.push_str(word.text);
        text.push_str(&word.closings);
    }
    text + " end"
}
