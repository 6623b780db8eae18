//! The statements of a file that bear on datablocks. Everything else is passed over.

use std::collections::HashMap;
use std::path::PathBuf;

use super::expression::Expression;
use super::tokens::{Cursor, Kind, Mistake, Token, tokenise};
use crate::{Fault, LoadError};

const TURRET: &str = "TurretImageData";

fn is_item_class(class: &str) -> bool {
    ["ShapeBaseImageData", TURRET].iter().any(|known| class.eq_ignore_ascii_case(known))
}

/// Of a field or a global.
pub struct Assignment {
    pub name: String,
    pub index: Expression,
    pub value: Expression,
    pub line: u32,
}

/// A datablock, or another named object, whose fields a datablock may read.
#[derive(Default)]
pub struct Declaration {
    pub class: String,
    pub name: Expression,
    pub parent: Option<String>,
    pub fields: Vec<Assignment>,
    pub line: u32,
    pub is_item: bool,
    /// If set, the rest is only what came before it.
    pub mistake: Option<Mistake>,
}

pub enum Statement {
    Declare(Declaration),
    SetGlobal(Assignment),
    /// A path, and its line.
    Exec(Expression, u32),
}

#[derive(Default)]
pub struct Script {
    /// Tells it from the other scripts of one load.
    pub number: usize,
    pub path: PathBuf,
    pub statements: Vec<Statement>,
    /// Which statements declare each name, in lower case.
    declared: HashMap<String, Vec<usize>>,
    /// The plain paths in its calls of `exec`, even those in functions.
    pub mentions: Vec<String>,
    /// Whether it has something that only Tribes 2 has.
    pub is_classic: bool,
    /// What may be hiding an item.
    pub doubts: Vec<Mistake>,
}

/// For each token, whether it belongs to a function, and so does not run when the file is loaded.
fn in_functions(tokens: &[Token]) -> Vec<bool> {
    let mut depth = None;
    let inside = |(at, token): (usize, &Token)| {
        depth = match (token.text, depth) {
            ("function", _) if tokens[at + 1].kind == Kind::Word => Some(0),
            ("{", Some(depth)) => Some(depth + 1),
            ("}", Some(depth)) => Some(depth - 1).filter(|&depth| depth > 0),
            _ => depth,
        };
        depth.is_some()
    };
    tokens.iter().enumerate().map(inside).collect()
}

impl Script {
    pub fn parse(text: &str, path: PathBuf, number: usize) -> Self {
        let tokens = tokenise(text);
        let is_deferred = in_functions(&tokens);
        let mut cursor = Cursor { tokens: &tokens, at: 0 };
        let mut script = Self { number, path, ..Self::default() };
        while cursor.peek().kind != Kind::End {
            let runs = !is_deferred[cursor.at];
            let Some(statement) = script.statement(&mut cursor, runs) else { continue };
            if let Statement::Declare(declaration) = &statement
                && let Some(name) = declaration.name.constant()
            {
                let places = script.declared.entry(name.to_ascii_lowercase()).or_default();
                places.push(script.statements.len());
            }
            script.statements.push(statement);
        }
        script
    }

    /// The start of a warning.
    pub fn place(&self, line: u32) -> String {
        format!("{}: line {line}", self.path.display())
    }

    /// An error in a file that this line names.
    pub fn caused_by(&self, line: u32, inner: &LoadError) -> LoadError {
        LoadError { kind: inner.kind, ..self.error(&(line, inner.to_string())) }
    }

    pub fn error(&self, (line, cause): &Mistake) -> LoadError {
        Fault::at_line(line, cause).in_file(&self.path)
    }

    pub fn first_error(&self) -> Option<LoadError> {
        self.statements.iter().find_map(|statement| match statement {
            Statement::Declare(block) => block.mistake.as_ref().map(|mistake| self.error(mistake)),
            _ => None,
        })
    }

    /// What it declares, in lower case and in no order.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.declared.keys()
    }

    /// Those of a name, which is given in lower case.
    pub fn declarations(&self, key: &str) -> impl Iterator<Item = &Declaration> {
        self.declared.get(key).into_iter().flatten().filter_map(|&at| match &self.statements[at] {
            Statement::Declare(declaration) => Some(declaration),
            _ => None,
        })
    }

    /// Passes at least one token, and never goes back, so that any file takes linear time.
    fn statement(&mut self, cursor: &mut Cursor, runs: bool) -> Option<Statement> {
        let is_datablock = cursor.is_at_datablock();
        let previous = cursor.previous().map_or(";", |previous| previous.text);
        let Token { kind, text, line } = cursor.advance();
        if is_datablock {
            let is_item = is_item_class(cursor.peek().text);
            let mut block = Declaration { line, is_item, ..Declaration::default() };
            block.mistake = self.declaration(cursor, &mut block).err().map(|(line, cause)| {
                let name = block.name.constant().unwrap_or(&block.class);
                (line, format!("in datablock {name}: {cause}"))
            });
            return Some(Statement::Declare(block));
        }
        if kind == Kind::Word && is_item_class(cursor.peek().text) && cursor.ahead(1).text == "(" {
            let doubt =
                format!("this item is passed over, as it starts with `{text}`, not `datablock`");
            self.doubts.push((line, doubt));
        } else if kind == Kind::OpenComment {
            self.doubts.push((line, "a comment is never closed, and hides the rest".into()));
        } else if runs && matches!(text, "new" | "singleton") {
            let mut object = Declaration { line, ..Declaration::default() };
            return self.declaration(cursor, &mut object).ok().map(|()| Statement::Declare(object));
        } else if text.eq_ignore_ascii_case("exec") && previous != "." && cursor.take("(") {
            let path = Expression::parse(cursor).ok()?;
            self.mentions.extend(path.constant().map(String::from));
            return runs.then_some(Statement::Exec(path, line));
        } else if runs && kind == Kind::Global && matches!(previous, ";" | "{" | "}" | ")" | "else")
        {
            let index = Expression::parse_index(cursor).ok()?;
            let value = Expression::parse_assigned(cursor, text, &index)?;
            let assignment = Assignment { name: text.into(), index, value, line };
            return cursor.take(";").then_some(Statement::SetGlobal(assignment));
        }
        None
    }

    fn declaration(&mut self, cursor: &mut Cursor, block: &mut Declaration) -> Result<(), Mistake> {
        let parent = |cursor: &mut Cursor| {
            cursor.take(":").then(|| cursor.word("the parent's name").map(String::from)).transpose()
        };
        block.class = cursor.word("the name of a class")?.into();
        cursor.expect("(")?;
        if !matches!(cursor.peek().text, ")" | ":") {
            block.name = Expression::parse(cursor)?;
        }
        let inside = parent(cursor)?;
        cursor.expect(")")?;
        let outside = parent(cursor)?;
        self.is_classic |= outside.is_some() || block.class.eq_ignore_ascii_case(TURRET);
        block.parent = inside.or(outside);
        if cursor.take(";") {
            return Ok(());
        }
        cursor.expect("{")?;
        while !cursor.take("}") {
            if !cursor.take(";") {
                block.fields.push(field(cursor, block.line)?);
            }
        }
        cursor.expect(";")
    }
}

fn field(cursor: &mut Cursor, opened: u32) -> Result<Assignment, Mistake> {
    // Torque 3D lets a type come before the name.
    if cursor.peek().text.starts_with("Type") && cursor.ahead(1).kind == Kind::Word {
        cursor.advance();
    }
    let Token { kind, text, line } = cursor.peek();
    let is_statement = matches!(text, "datablock" | "function" | "package" | "new" | "singleton")
        && cursor.ahead(1).kind == Kind::Word;
    if kind == Kind::End || is_statement {
        return Err(cursor.lacks(&format!("`}}` to close the block of line {opened}")));
    } else if kind != Kind::Word {
        return Err((line, cursor.lacks("the name of a field, or `}`").1));
    }
    cursor.advance();
    let index = Expression::parse_index(cursor)?;
    cursor.expect("=")?;
    let value = Expression::parse(cursor)?;
    cursor.expect(";")?;
    Ok(Assignment { name: text.into(), index, value, line })
}
