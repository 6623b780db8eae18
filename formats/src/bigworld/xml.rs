//! BigWorld's XML. No conforming parser takes it: names may start with a digit, comments nest, and
//! anything may follow the root.

use crate::Fault;

const DEEPEST: usize = 64;

/// An element. Its attributes are among its children.
#[derive(Debug, Default)]
pub(super) struct Element {
    pub name: String,
    pub text: String,
    pub children: Vec<Element>,
    pub line: usize,
}

impl Element {
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Element> {
        self.children.iter().filter(move |child| child.name == name)
    }

    pub fn child(&self, name: &str) -> Option<&Element> {
        self.children.iter().find(|child| child.name == name)
    }

    /// A child's text, unless that is empty.
    pub fn text_of(&self, name: &str) -> Option<&str> {
        self.child(name).map(|child| child.text.as_str()).filter(|text| !text.is_empty())
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.text_of(name).is_some_and(|text| text.eq_ignore_ascii_case("true"))
    }

    pub fn number_of(&self, name: &str) -> Option<f32> {
        self.child(name)?.number()
    }

    /// The longest start of its text that is a finite number.
    pub fn number(&self) -> Option<f32> {
        let text = crate::text::with_plain_minus(&self.text);
        let (number, _) = crate::text::leading_number::<f32>(&text, 64)?;
        number.is_finite().then_some(number)
    }
}

/// The letter that stands between an `&` and a `;`.
fn entity(name: &str) -> Option<char> {
    match name {
        "amp" => Some('&'),
        "lt" => Some('<'),
        "gt" => Some('>'),
        "quot" => Some('"'),
        "apos" => Some('\''),
        _ => char::from_u32(match name.strip_prefix("#x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok()?,
            None => name.strip_prefix('#')?.parse().ok()?,
        }),
    }
}

/// Leaves an `&` that starts no entity as it is.
fn unescape(text: &str) -> String {
    let mut pieces = text.split('&');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let escaped = piece.split_once(';').and_then(|(name, rest)| Some((entity(name)?, rest)));
        let (letter, rest) = escaped.unwrap_or(('&', piece));
        plain.push(letter);
        plain.push_str(rest);
    }
    plain
}

struct Parser<'a> {
    rest: &'a str,
    line: usize,
}

/// The root element.
pub(super) fn parse(text: &str) -> Result<Element, Fault> {
    let mut parser = Parser { rest: text, line: 1 };
    loop {
        parser.take_while(char::is_whitespace);
        if !parser.skip_markup()? {
            break;
        }
    }
    if parser.eat("<") {
        parser.element(0)
    } else {
        Err(parser.fault("this is no XML: there is no root element"))
    }
}

impl<'a> Parser<'a> {
    fn fault(&self, cause: impl std::fmt::Display) -> Fault {
        Fault::at_line(self.line, cause)
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        self.line += taken.matches('\n').count();
        taken
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|letter| !keep(letter)).unwrap_or(self.rest.len()))
    }

    fn eat(&mut self, start: &str) -> bool {
        let is_next = self.rest.starts_with(start);
        if is_next {
            self.take(start.len());
        }
        is_next
    }

    fn until(&mut self, end: &str, what: &str) -> Result<&'a str, Fault> {
        let length =
            self.rest.find(end).ok_or_else(|| self.fault(format!("{what} is never closed")))?;
        Ok(&self.take(length + end.len())[..length])
    }

    fn name(&mut self) -> &'a str {
        self.take_while(|letter| !letter.is_whitespace() && !"<>/=".contains(letter))
    }

    /// Skips one comment, instruction or document type, and tells whether there was one.
    fn skip_markup(&mut self) -> Result<bool, Fault> {
        if self.eat("<!--") {
            let unclosed = self.fault("a comment is never closed");
            let mut open = 1;
            while open > 0 {
                let Ok(inside) = self.until("-->", "") else { return Err(unclosed) };
                open = open + inside.matches("<!--").count() - 1;
            }
        } else if self.eat("<?") {
            self.until("?>", "an instruction")?;
        } else if self.eat("<!DOCTYPE") {
            self.until(">", "the document type")?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// The rest of an element whose `<` has been read.
    fn element(&mut self, depth: usize) -> Result<Element, Fault> {
        let mut element =
            Element { line: self.line, name: self.name().into(), ..Element::default() };
        if element.name.is_empty() {
            return Err(self.fault("a tag has no name"));
        }
        if depth == DEEPEST {
            return Err(self.fault(format!("elements are nested more than {DEEPEST} deep")));
        }
        loop {
            self.take_while(char::is_whitespace);
            if self.eat("/>") {
                return Ok(element);
            }
            if self.eat(">") {
                return self.content(element, depth);
            }
            let line = self.line;
            let name = self.name().to_owned();
            let between = self.take_while(|letter| letter.is_whitespace() || letter == '=');
            let quote =
                ["\"", "'"].into_iter().find(|quote| between.contains('=') && self.eat(quote));
            let quote = quote.ok_or_else(|| {
                self.fault(format!("the tag <{}> is not closed by `>`", element.name))
            })?;
            let text = unescape(self.until(quote, "a value")?).trim().into();
            element.children.push(Element { name, text, line, children: Vec::new() });
        }
    }

    fn content(&mut self, mut element: Element, depth: usize) -> Result<Element, Fault> {
        loop {
            let mut run = unescape(self.take_while(|letter| letter != '<'));
            while self.eat("<![CDATA[") {
                run += self.until("]]>", "a CDATA section")?;
                run += &unescape(self.take_while(|letter| letter != '<'));
            }
            if !run.trim().is_empty()
                && !std::mem::replace(&mut element.text, run.trim().into()).is_empty()
            {
                return Err(self.fault(format!(
                    "<{}> has a second run of text, {:?}",
                    element.name, element.text
                )));
            }
            if self.eat("</") {
                let name = self.until(">", "a closing tag")?.trim();
                return if name == element.name {
                    Ok(element)
                } else {
                    Err(self.fault(format!(
                        "</{name}> closes <{}>, which was opened on line {}",
                        element.name, element.line
                    )))
                };
            } else if !self.skip_markup()? {
                if !self.eat("<") {
                    return Err(self.fault(format!(
                        "the file is cut short: <{}>, from line {}, is never closed",
                        element.name, element.line
                    )));
                }
                element.children.push(self.element(depth + 1)?);
            }
        }
    }
}
