//! What a Lua pattern costs to match. Lua's matcher cannot be interrupted, so this one goes first, and counts its steps.

/// Lua refuses a match that nests deeper.
const DEEPEST: usize = 200;

/// The steps ran out, or Lua will refuse the pattern here.
struct Halt;

struct Matcher<'a> {
    subject: &'a [u8],
    pattern: &'a [u8],
    /// Each one's start, and its end once it is closed.
    captures: Vec<(usize, Option<usize>)>,
    steps: usize,
    most: usize,
}

fn is_in_class(letter: u8, class: u8) -> bool {
    let is_member = match class.to_ascii_lowercase() {
        b'a' => letter.is_ascii_alphabetic(),
        b'c' => letter.is_ascii_control(),
        b'd' => letter.is_ascii_digit(),
        b'g' => letter.is_ascii_graphic(),
        b'l' => letter.is_ascii_lowercase(),
        b'p' => letter.is_ascii_punctuation(),
        b's' => letter.is_ascii_whitespace() || letter == 11,
        b'u' => letter.is_ascii_uppercase(),
        b'w' => letter.is_ascii_alphanumeric(),
        b'x' => letter.is_ascii_hexdigit(),
        b'z' => letter == 0,
        _ => return letter == class,
    };
    is_member != class.is_ascii_uppercase()
}

/// Whether an item, which stands for one letter, takes this one.
fn takes(item: &[u8], letter: u8) -> bool {
    let (mut set, is_inverted) = match item {
        [b'[', b'^', set @ .., b']'] => (set, true),
        [b'[', set @ .., b']'] => (set, false),
        [b'%', class] => return is_in_class(letter, *class),
        _ => return item == b"." || item == [letter],
    };
    loop {
        let is_member;
        (is_member, set) = match set {
            [] => return is_inverted,
            [b'%', class, rest @ ..] => (is_in_class(letter, *class), rest),
            [low, b'-', high, rest @ ..] => ((*low..=*high).contains(&letter), rest),
            [own, rest @ ..] => (*own == letter, rest),
        };
        if is_member {
            return !is_inverted;
        }
    }
}

impl<'a> Matcher<'a> {
    fn spend(&mut self, steps: usize) -> Result<(), Halt> {
        self.steps += steps;
        if self.steps > self.most { Err(Halt) } else { Ok(()) }
    }

    /// The item that starts at a place of the pattern.
    fn item(&self, start: usize) -> Result<&'a [u8], Halt> {
        let pattern = self.pattern;
        let mut last = start;
        match pattern.get(start) {
            Some(b'%') => last += 1,
            Some(b'[') => {
                last += 1 + usize::from(pattern.get(start + 1) == Some(&b'^'));
                loop {
                    last += 1 + usize::from(*pattern.get(last).ok_or(Halt)? == b'%');
                    if pattern.get(last) == Some(&b']') {
                        break;
                    }
                }
            }
            _ => {}
        }
        pattern.get(start..=last).ok_or(Halt)
    }

    fn accepts(&mut self, item: &[u8], at: usize) -> Result<bool, Halt> {
        self.spend(1 + item.len() / 4)?;
        Ok(self.subject.get(at).is_some_and(|&letter| takes(item, letter)))
    }

    /// The end of the balanced text that starts at a place of the subject.
    fn balanced(&mut self, at: usize, [open, close]: [u8; 2]) -> Result<Option<usize>, Halt> {
        if self.subject.get(at) != Some(&open) {
            return Ok(None);
        }
        let mut depth = 1;
        for end in at + 1..self.subject.len() {
            self.spend(1)?;
            match self.subject[end] {
                letter if letter == close && depth == 1 => return Ok(Some(end + 1)),
                letter if letter == close => depth -= 1,
                letter => depth += usize::from(letter == open),
            }
        }
        Ok(None)
    }

    /// Where a match of the pattern from `place` on ends, in the subject from `at` on.
    fn run(
        &mut self,
        mut at: usize,
        mut place: usize,
        depth: usize,
    ) -> Result<Option<usize>, Halt> {
        if depth > DEEPEST {
            return Err(Halt);
        }
        loop {
            self.spend(1)?;
            let (end, length) = match self.pattern[place..] {
                [] => return Ok(Some(at)),
                [b'$'] => return Ok((at == self.subject.len()).then_some(at)),
                [b'(', ..] => {
                    // A capture of a position is equal to no text.
                    let is_position = self.pattern.get(place + 1) == Some(&b')');
                    self.captures.push((at, is_position.then_some(usize::MAX)));
                    let end = self.run(at, place + 1 + usize::from(is_position), depth + 1)?;
                    self.captures.pop();
                    return Ok(end);
                }
                [b')', ..] => {
                    let open = self
                        .captures
                        .iter()
                        .rposition(|capture| capture.1.is_none())
                        .ok_or(Halt)?;
                    self.captures[open].1 = Some(at);
                    let end = self.run(at, place + 1, depth + 1)?;
                    self.captures[open].1 = None;
                    return Ok(end);
                }
                [b'%', b'b', open, close, ..] => (self.balanced(at, [open, close])?, 4),
                [b'%', b'f', b'[', ..] => {
                    let set = self.item(place + 2)?;
                    self.spend(set.len() / 2)?;
                    let has = |at: usize| takes(set, self.subject.get(at).copied().unwrap_or(0));
                    ((has(at) && !has(at.wrapping_sub(1))).then_some(at), 2 + set.len())
                }
                [b'%', digit @ b'1'..=b'9', ..] => {
                    let (start, end) = *self.captures.get(usize::from(digit - b'1')).ok_or(Halt)?;
                    let text = self.subject.get(start..end.ok_or(Halt)?);
                    self.spend(text.map_or(0, |text| text.len() / 16))?;
                    (
                        text.filter(|text| self.subject[at..].starts_with(text))
                            .map(|text| at + text.len()),
                        2,
                    )
                }
                _ => {
                    let item = self.item(place)?;
                    let mark = self.pattern.get(place + item.len());
                    let rest = place + item.len() + 1;
                    match (self.accepts(item, at)?, mark) {
                        (false, Some(b'*' | b'?' | b'-')) => (Some(at), item.len() + 1),
                        (true, Some(b'?')) => match self.run(at + 1, rest, depth + 1)? {
                            None => (Some(at), item.len() + 1),
                            found => return Ok(found),
                        },
                        (true, Some(&mark @ (b'*' | b'+' | b'-'))) => {
                            return self.repeat(item, mark, at, rest, depth + 1);
                        }
                        (accepts, _) => (accepts.then_some(at + 1), item.len()),
                    }
                }
            };
            let Some(end) = end else { return Ok(None) };
            at = end;
            place += length;
        }
    }

    /// Tries the `rest` of the pattern after each run of an item, from the shortest or from the longest.
    fn repeat(
        &mut self,
        item: &[u8],
        mark: u8,
        at: usize,
        rest: usize,
        depth: usize,
    ) -> Result<Option<usize>, Halt> {
        let mut end = at;
        loop {
            if mark == b'-'
                && let Some(found) = self.run(end, rest, depth)?
            {
                return Ok(Some(found));
            }
            if !self.accepts(item, end)? {
                break;
            }
            end += 1;
        }
        if mark == b'-' {
            return Ok(None);
        }
        for end in (at + usize::from(mark == b'+')..=end).rev() {
            if let Some(found) = self.run(end, rest, depth)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}

/// The steps that finding the first match from `start` on takes, or `all` of them. It stops just past `most`.
pub(crate) fn steps(subject: &[u8], pattern: &[u8], start: usize, all: bool, most: usize) -> usize {
    let anchored = pattern.strip_prefix(b"^");
    let mut matcher = Matcher {
        subject,
        pattern: anchored.unwrap_or(pattern),
        captures: Vec::new(),
        steps: 0,
        most,
    };
    let mut at = start;
    let mut last = None;
    while at <= subject.len() {
        match matcher.run(at, 0, 0) {
            Ok(found) if anchored.is_some() || found.is_some() && !all => break,
            Ok(Some(end)) if last != Some(end) => {
                at = end;
                last = Some(end);
            }
            Ok(_) => at += 1,
            Err(Halt) => break,
        }
    }
    matcher.steps
}
