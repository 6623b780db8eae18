//! Expressions, held in postfix order, so that no length of one can exhaust the stack.

use super::tokens::{Cursor, Kind, Mistake, unquote};
use super::value;

/// Brackets and operators within each other.
const DEEPEST: u32 = 64;

/// Loosest first.
const BINARY: [&[&str]; 11] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">=", "$=", "!$="],
    &["@", "SPC", "TAB", "NL"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

const ASSIGNMENTS: [&str; 11] = ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="];

/// Each takes its operands from a stack, and leaves one value there.
#[derive(Clone, Debug)]
pub enum Step {
    Text(String),
    /// Takes an index, which is empty if none is written.
    Global(String),
    /// Takes a block's name and an index.
    Field(String),
    /// An operator, a function, or with a leading dot a method, and its number of operands.
    Apply(String, usize),
    /// Takes a condition and two values.
    Choose,
    /// Something that only a running game could evaluate, and its number of operands.
    Opaque(String, usize),
}

#[derive(Clone, Debug, Default)]
pub struct Expression(pub Vec<Step>);

impl Expression {
    pub fn parse(cursor: &mut Cursor) -> Result<Self, Mistake> {
        let mut parser = Parser { cursor, steps: Vec::new(), depth: 0 };
        parser.whole()?;
        Ok(Self(parser.steps))
    }

    /// The `[index]` that may come next. Without one it is empty text.
    pub fn parse_index(cursor: &mut Cursor) -> Result<Self, Mistake> {
        let mut parser = Parser { cursor, steps: Vec::new(), depth: 0 };
        parser.index()?;
        Ok(Self(parser.steps))
    }

    /// What the assignment that comes next, such as `+= 2` or `++`, makes of a global.
    pub fn parse_assigned(cursor: &mut Cursor, global: &str, index: &Self) -> Option<Self> {
        let operator = cursor.peek().text;
        let operand = if cursor.take("++") || cursor.take("--") {
            Self(vec![Step::Text("1".into())])
        } else if ASSIGNMENTS.contains(&operator) {
            cursor.advance();
            Self::parse(cursor).ok()?
        } else {
            return None;
        };
        let read = Step::Global(global.into());
        let change = Step::Apply(operator[..operator.len() - 1].into(), 2);
        Some(match operator {
            "=" => operand,
            _ => Self([index.0.clone(), vec![read], operand.0, vec![change]].concat()),
        })
    }

    /// Its text, if it is a single word or string.
    pub fn constant(&self) -> Option<&str> {
        match &self.0[..] {
            [Step::Text(text)] => Some(text),
            _ => None,
        }
    }
}

struct Parser<'c, 'a> {
    cursor: &'c mut Cursor<'a>,
    steps: Vec<Step>,
    depth: u32,
}

impl Parser<'_, '_> {
    fn nested(&mut self, part: fn(&mut Self) -> Result<(), Mistake>) -> Result<(), Mistake> {
        if self.depth == DEEPEST {
            let problem = format!("an expression is nested more than {DEEPEST} deep");
            return Err((self.cursor.peek().line, problem));
        }
        self.depth += 1;
        part(self)?;
        self.depth -= 1;
        Ok(())
    }

    fn whole(&mut self) -> Result<(), Mistake> {
        self.binary(0)?;
        // A bare word before `=` is the next field, after a value that was left out.
        let is_variable = !matches!(self.steps.last(), Some(Step::Text(_) | Step::Apply(..)));
        if is_variable && ASSIGNMENTS.contains(&self.cursor.peek().text) {
            self.cursor.advance();
            self.nested(Self::whole)?;
            self.steps.push(Step::Opaque("an assignment".into(), 2));
        } else if self.cursor.take("?") {
            self.nested(Self::whole)?;
            self.cursor.expect(":")?;
            self.nested(Self::whole)?;
            self.steps.push(Step::Choose);
        }
        Ok(())
    }

    fn binary(&mut self, loosest: usize) -> Result<(), Mistake> {
        self.unary()?;
        loop {
            let operator = self.cursor.peek().text;
            let level = BINARY.iter().position(|level| level.contains(&operator));
            let Some(level) = level.filter(|&level| level >= loosest) else { return Ok(()) };
            self.cursor.advance();
            self.binary(level + 1)?;
            self.steps.push(Step::Apply(operator.into(), 2));
        }
    }

    fn unary(&mut self) -> Result<(), Mistake> {
        if let operator @ ("-" | "!" | "~") = self.cursor.peek().text {
            self.cursor.advance();
            self.nested(Self::unary)?;
            self.steps.push(Step::Apply(operator.into(), 1));
            return Ok(());
        }
        self.primary()?;
        while self.cursor.take(".") {
            let name = self.cursor.word("the name of a field")?;
            let step = if self.cursor.take("(") {
                Step::Apply(format!(".{name}"), 1 + self.arguments()?)
            } else {
                self.index().map(|()| Step::Field(name.into()))?
            };
            self.steps.push(step);
        }
        if self.cursor.take("++") || self.cursor.take("--") {
            self.steps.push(Step::Opaque("an assignment".into(), 1));
        }
        Ok(())
    }

    fn primary(&mut self) -> Result<(), Mistake> {
        if self.cursor.take("(") {
            self.nested(Self::whole)?;
            return self.cursor.expect(")");
        }
        let token = self.cursor.peek();
        let is_value = matches!(
            token.kind,
            Kind::Number | Kind::Quoted | Kind::Global | Kind::Local | Kind::Word
        );
        if !is_value || self.cursor.is_at_datablock() {
            return Err(self.cursor.lacks("a value"));
        }
        self.cursor.advance();
        let step = match (token.kind, token.text) {
            (Kind::Number, written) => Step::Text(value::literal(written)),
            (Kind::Quoted, written) => Step::Text(unquote(written)),
            (Kind::Global, name) => self.index().map(|()| Step::Global(name.into()))?,
            (Kind::Local, name) => self.index().map(|()| Step::Opaque(name.into(), 1))?,
            (_, "true") => Step::Text("1".into()),
            (_, "false") => Step::Text("0".into()),
            (_, "new") => self.object().map(|()| Step::Opaque("a new object".into(), 0))?,
            (_, space) if self.cursor.take("::") => {
                let name = self.cursor.word("the name of a function")?;
                self.cursor.expect("(")?;
                Step::Apply(format!("{space}::{name}"), self.arguments()?)
            }
            (_, name) if self.cursor.take("(") => Step::Apply(name.into(), self.arguments()?),
            (_, word) => Step::Text(word.into()),
        };
        self.steps.push(step);
        Ok(())
    }

    /// Reads up to the closing bracket, and counts them.
    fn arguments(&mut self) -> Result<usize, Mistake> {
        let mut count = 0;
        while !self.cursor.take(")") {
            if count > 0 && !self.cursor.take(",") {
                return Err(self.cursor.lacks("`,` or `)`"));
            }
            self.nested(Self::whole)?;
            count += 1;
        }
        Ok(count)
    }

    fn index(&mut self) -> Result<(), Mistake> {
        if !self.cursor.take("[") {
            self.steps.push(Step::Text(String::new()));
            return Ok(());
        }
        self.nested(Self::whole)?;
        // Torque has no arrays: `[1, 2]` is the suffix `1_2`.
        while self.cursor.take(",") {
            self.steps.extend([Step::Text("_".into()), Step::Apply("@".into(), 2)]);
            self.nested(Self::whole)?;
            self.steps.push(Step::Apply("@".into(), 2));
        }
        self.cursor.expect("]")
    }

    /// Passes what follows `new`.
    fn object(&mut self) -> Result<(), Mistake> {
        self.cursor.word("the name of a class")?;
        for [open, close] in [["(", ")"], ["{", "}"]] {
            let mut depth = usize::from(self.cursor.take(open));
            while depth > 0 {
                if matches!(
                    self.cursor.peek().kind,
                    Kind::End | Kind::OpenString | Kind::OpenComment
                ) || self.cursor.is_at_datablock()
                {
                    return Err(self.cursor.lacks(&format!("`{close}`")));
                }
                let text = self.cursor.advance().text;
                depth = depth + usize::from(text == open) - usize::from(text == close);
            }
        }
        Ok(())
    }
}
