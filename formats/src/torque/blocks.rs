//! Runs scripts as far as their datablocks need: globals, `exec`, parents and redeclaration.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::Warnings;
use super::evaluation::{Doubt, Surroundings, Value, evaluate};
use super::expression::Expression;
use super::folders::{check_reach, home_of};
use super::library::Library;
use super::script::{Assignment, Declaration, Script, Statement};
use crate::LoadError;

/// Files that run each other, or blocks in other files that need each other.
const DEEPEST: u32 = 64;
/// The work that one named script may cause, counted roughly in bytes made or copied.
const BUDGET: usize = 128 << 20;
/// What a field, a look-up or an operation counts as, besides its text.
const OVERHEAD: usize = 64;
/// What looking for a name in one open script counts as.
const LOOK: usize = 8;

pub struct Field {
    pub name: String,
    /// Empty if none is written.
    pub index: String,
    /// None if it could never be evaluated.
    pub text: Option<String>,
    pub doubt: Option<Doubt>,
    /// Where it was last assigned.
    pub script: Rc<Script>,
    pub line: u32,
    order: usize,
}

impl Field {
    pub fn label(&self) -> String {
        label(&self.name, &self.index)
    }
}

fn label(name: &str, index: &str) -> String {
    if index.is_empty() { name.into() } else { format!("{name}[{index}]") }
}

/// No index means 0, in the arrays that describe states.
fn field_key(name: &str, index: &str) -> String {
    let name = name.to_ascii_lowercase();
    let index = if index == "0" && name.starts_with("state") { "" } else { index };
    label(&name, &index.to_ascii_lowercase())
}

fn global_key(name: &str) -> String {
    name.trim_start_matches('$').to_ascii_lowercase()
}

#[derive(Clone)]
pub struct Block {
    pub name: String,
    class: String,
    /// Where it was first declared.
    pub script: Rc<Script>,
    pub line: u32,
    fields: HashMap<String, Rc<Field>>,
}

impl Block {
    /// In the order that they were last assigned.
    pub fn fields(&self) -> Vec<&Field> {
        let mut fields: Vec<&Field> = self.fields.values().map(Rc::as_ref).collect();
        fields.sort_by_key(|field| field.order);
        fields
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.fields.get(&field_key(name, ""))?.text.as_deref()
    }
}

/// What running has made. A script that is only borrowed from has one to itself, so that it
/// changes nothing for the others.
#[derive(Default)]
struct Scope {
    globals: HashMap<String, Value>,
    /// None while one is being borrowed, or if it could not be.
    blocks: HashMap<String, Option<Rc<Block>>>,
}

#[derive(Default)]
pub struct Interpreter {
    pub library: Library,
    pub warnings: Warnings,
    given_globals: HashMap<String, String>,
    shared: Scope,
    /// By the script's number, as are the next.
    borrowed: HashMap<usize, Scope>,
    /// The names of the items in each script that has begun to run.
    items: HashMap<usize, Vec<String>>,
    /// The scripts that the caller named, whose lost items are worth a warning.
    named: HashSet<usize>,
    assignments: usize,
    depth: u32,
    spent: usize,
}

/// The interpreter, as one script sees it.
struct Within<'a> {
    interpreter: &'a mut Interpreter,
    script: &'a Rc<Script>,
}

impl Interpreter {
    pub fn new(library: Library, named: &[Rc<Script>], globals: &[(String, String)]) -> Self {
        let given_globals =
            globals.iter().map(|(name, text)| (global_key(name), text.clone())).collect();
        let named = named.iter().map(|script| script.number).collect();
        Self { library, given_globals, named, ..Self::default() }
    }

    /// Lets the next named script do as much work as the last.
    pub fn renew_budget(&mut self) {
        self.spent = 0;
    }

    /// The items that a script declared, as they are now.
    pub fn items_of(&self, script: &Script) -> Vec<Rc<Block>> {
        let keys = self.items.get(&script.number).into_iter().flatten();
        keys.filter_map(|key| self.shared.blocks.get(key)?.clone()).collect()
    }

    fn afford(&mut self, bytes: usize) -> bool {
        self.spent = self.spent.saturating_add(bytes + OVERHEAD);
        self.spent < BUDGET
    }

    /// Runs a script, unless it has begun to run already.
    pub fn run(&mut self, script: &Rc<Script>) -> Result<(), LoadError> {
        if self.items.contains_key(&script.number) || self.depth >= DEEPEST {
            return Ok(());
        }
        self.items.insert(script.number, Vec::new());
        self.depth += 1;
        for statement in &script.statements {
            let line = match statement {
                Statement::Declare(declaration) => {
                    self.declare(script, declaration);
                    declaration.line
                }
                Statement::SetGlobal(assignment) => {
                    let (key, value) = self.assigned_global(script, assignment);
                    self.shared.globals.insert(key, value);
                    assignment.line
                }
                Statement::Exec(path, line) => {
                    self.exec(script, path, *line)?;
                    *line
                }
            };
            if !self.afford(0) {
                let cause = "the script expands to more than 128 MiB of fields and text";
                return Err(script.error(&(line, cause.into())));
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn exec(&mut self, script: &Rc<Script>, path: &Expression, line: u32) -> Result<(), LoadError> {
        let written = evaluate(path, &mut Within { interpreter: self, script });
        // Looking for a file costs far more than its name.
        self.afford(64 * OVERHEAD);
        let Some(path) = self.library.folders.resolve(&script.path, &written.text) else {
            return Ok(());
        };
        check_reach(&self.library.loader, &script.path, &written.text, &path)
            .map_err(|error| script.caused_by(line, &error))?;
        let Some(inner) = self.library.open_unnamed(&path) else { return Ok(()) };
        self.library.put_to_use(&inner);
        self.run(&inner)
    }

    fn assigned_global(&mut self, script: &Rc<Script>, assignment: &Assignment) -> (String, Value) {
        let [index, value] = [&assignment.index, &assignment.value]
            .map(|expression| evaluate(expression, &mut Within { interpreter: self, script }));
        let index = if index.is_known() { &index.text } else { "?" };
        (global_key(&format!("{}{index}", assignment.name)), value)
    }

    fn declare(&mut self, script: &Rc<Script>, declaration: &Declaration) {
        let name = evaluate(&declaration.name, &mut Within { interpreter: self, script });
        if !name.is_known() || name.text.is_empty() {
            return self.tell(script, declaration, "an item is left out, as its name is not known");
        }
        let key = name.text.to_ascii_lowercase();
        let earlier = self.shared.blocks.get(&key).cloned().flatten();
        if let Some(block) = self.build(script, declaration, &name.text, earlier) {
            self.shared.blocks.insert(key.clone(), Some(block));
            let items = self.items.entry(script.number).or_default();
            if declaration.is_item {
                items.push(key);
            }
        }
    }

    /// Warns of an item, if it is one that the caller asked for.
    fn tell(&mut self, script: &Script, declaration: &Declaration, problem: &str) {
        if declaration.is_item && self.named.contains(&script.number) {
            self.warnings.add(format!("{}: {problem}", script.place(declaration.line)));
        }
    }

    /// The block as a declaration leaves it, or None if that has no effect.
    fn build(
        &mut self,
        script: &Rc<Script>,
        declaration: &Declaration,
        name: &str,
        earlier: Option<Rc<Block>>,
    ) -> Option<Rc<Block>> {
        if let Some(mistake) = &declaration.mistake {
            self.warnings.add(format!("{}, so it is left out", script.error(mistake)));
            return None;
        }
        let class = declaration.class.clone();
        let line = declaration.line;
        let mut block = match earlier {
            Some(earlier) if earlier.class.eq_ignore_ascii_case(&class) => Block::clone(&earlier),
            Some(earlier) => {
                let problem =
                    format!("{name} is left out, as it is already of class {}", earlier.class);
                self.tell(script, declaration, &problem);
                return None;
            }
            None => {
                let fields = self.inherited(script, declaration, name)?;
                Block { name: name.into(), class, script: script.clone(), line, fields }
            }
        };
        for assignment in &declaration.fields {
            self.assign(script, assignment, &mut block);
        }
        // Inherited text is shared here, but every item gets a copy of its own.
        let size = |(key, field): (&String, &Rc<Field>)| {
            OVERHEAD + key.len() + field.text.as_ref().map_or(0, String::len)
        };
        self.afford(block.fields.iter().map(size).sum()).then(|| block.into())
    }

    fn inherited(
        &mut self,
        script: &Rc<Script>,
        declaration: &Declaration,
        name: &str,
    ) -> Option<HashMap<String, Rc<Field>>> {
        let Some(written) = &declaration.parent else { return Some(HashMap::new()) };
        let Some(parent) = self.find(script, written) else {
            let problem = format!("{name} is left out, as its parent {written} was not found");
            if declaration.is_item && !self.items.contains_key(&script.number) {
                // It is being borrowed, so this is the true cause of another block's loss.
                self.warnings.add(format!("{}: {problem}", script.place(declaration.line)));
            } else {
                self.tell(script, declaration, &problem);
            }
            return None;
        };
        let is_guess = !self.items.contains_key(&parent.script.number)
            && home_of(&self.library.loader, &parent.script.path)
                != home_of(&self.library.loader, &script.path);
        if is_guess {
            let source = parent.script.path.display();
            let note = format!("{name}: its parent {written} is taken from {source}");
            self.tell(script, declaration, &note);
        }
        Some(parent.fields.clone())
    }

    fn assign(&mut self, script: &Rc<Script>, assignment: &Assignment, block: &mut Block) {
        let [index, value] = [&assignment.index, &assignment.value]
            .map(|expression| evaluate(expression, &mut Within { interpreter: self, script }));
        let value = value.doubting(&index);
        let index = if index.is_known() { index.text } else { "?".into() };
        let key = field_key(&assignment.name, &index);
        let text = if value.is_known() {
            Some(value.text)
        } else {
            block.fields.get(&key).and_then(|earlier| earlier.text.clone())
        };
        self.afford(text.as_ref().map_or(0, String::len));
        self.assignments += 1;
        let field = Field {
            name: assignment.name.clone(),
            index,
            text,
            doubt: value.doubt,
            script: script.clone(),
            line: assignment.line,
            order: self.assignments,
        };
        block.fields.insert(key, field.into());
    }

    /// The block that `script` means by a name: one that has been declared, or else one nearby.
    pub fn find(&mut self, script: &Script, name: &str) -> Option<Rc<Block>> {
        let key = name.to_ascii_lowercase();
        if let Some(known) = self.shared.blocks.get(&key) {
            return known.clone();
        }
        if self.depth >= DEEPEST || key.is_empty() || !self.afford(0) {
            return None;
        }
        // What a running script has not declared yet does not exist yet.
        let is_idle = |source: &Script| !self.items.contains_key(&source.number);
        let (source, tried) = self.library.source_of(script, &key, is_idle);
        self.afford(tried * LOOK);
        let source = source?;
        self.depth += 1;
        let block = self.borrow(&source, &key);
        self.depth -= 1;
        block
    }

    /// Makes one block of a script that is not run.
    fn borrow(&mut self, script: &Rc<Script>, key: &str) -> Option<Rc<Block>> {
        let is_first = !self.borrowed.contains_key(&script.number);
        if let Some(known) = self.own_scope(script).blocks.get(key) {
            return known.clone();
        }
        self.own_scope(script).blocks.insert(key.into(), None);
        if is_first {
            for statement in &script.statements {
                if let Statement::SetGlobal(assignment) = statement {
                    let (key, value) = self.assigned_global(script, assignment);
                    self.own_scope(script).globals.insert(key, value);
                }
            }
        }
        let mut block = None;
        for declaration in script.declarations(key) {
            let name = declaration.name.constant().unwrap_or(key);
            if self.afford(0) {
                block = self.build(script, declaration, name, block.clone()).or(block);
            }
        }
        self.own_scope(script).blocks.insert(key.into(), block.clone());
        block
    }

    fn own_scope(&mut self, script: &Script) -> &mut Scope {
        self.borrowed.entry(script.number).or_default()
    }
}

impl Surroundings for Within<'_> {
    fn global(&mut self, name: &str) -> Value {
        let Self { interpreter, script } = self;
        let key = global_key(name);
        let is_borrowed = !interpreter.items.contains_key(&script.number);
        let own = if is_borrowed { interpreter.borrowed.get(&script.number) } else { None };
        let assigned = || {
            own.into_iter().chain([&interpreter.shared]).find_map(|scope| scope.globals.get(&key))
        };
        let given = interpreter.given_globals.get(&key).map(Value::sure);
        given.or_else(|| assigned().cloned()).unwrap_or_else(|| Value::unset(name))
    }

    fn field(&mut self, block: &str, name: &str, index: &str) -> Value {
        let written = format!("{block}.{}", label(name, index));
        let Some(block) = self.interpreter.find(self.script, block) else {
            return Value::unknown(&written);
        };
        match block.fields.get(&field_key(name, index)).map(Rc::as_ref) {
            Some(Field { text, doubt, .. }) => {
                Value { text: text.clone().unwrap_or_default(), doubt: doubt.clone() }
            }
            None => Value::unset(&written),
        }
    }

    fn afford(&mut self, bytes: usize) -> bool {
        self.interpreter.afford(bytes)
    }
}
