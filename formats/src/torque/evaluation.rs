//! Works out expressions, and keeps track of what could not be worked out.

use super::expression::{Expression, Step};
use super::value::{apply, truth};

/// Bytes in one value.
const LONGEST_TEXT: usize = 16_384;

/// Why a value may not be what the game would have. The worse sorts last.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// It used this, which is not set and so is empty, as in Torque.
    Unset(String),
    /// It depends on this, so its text means nothing.
    Unknown(String),
}

#[derive(Clone, Debug, Default)]
pub struct Value {
    pub text: String,
    pub doubt: Option<Doubt>,
}

impl Value {
    pub fn sure(text: impl Into<String>) -> Self {
        Self { text: text.into(), doubt: None }
    }

    pub fn unset(what: &str) -> Self {
        Self { text: String::new(), doubt: Some(Doubt::Unset(format!("{what:.80}"))) }
    }

    pub fn unknown(what: &str) -> Self {
        Self { text: String::new(), doubt: Some(Doubt::Unknown(format!("{what:.80}"))) }
    }

    pub fn is_known(&self) -> bool {
        !matches!(self.doubt, Some(Doubt::Unknown(_)))
    }

    /// The same, as doubtful as something that it was made from.
    pub fn doubting(self, source: &Self) -> Self {
        // The first unknown is the cause, and those after it are only its effects.
        let doubt = if source.is_known() {
            self.doubt.max(source.doubt.clone())
        } else {
            source.doubt.clone()
        };
        Self { doubt, ..self }
    }
}

/// What expressions can refer to.
pub trait Surroundings {
    fn global(&mut self, name: &str) -> Value;
    fn field(&mut self, block: &str, name: &str, index: &str) -> Value;
    /// Counts a value's bytes as work, and tells whether there may be any more.
    fn afford(&mut self, bytes: usize) -> bool;
}

fn operate(operation: &str, operands: &[Value]) -> Value {
    let texts: Vec<&str> = operands.iter().map(|operand| operand.text.as_str()).collect();
    apply(operation, &texts).map(Value::sure).unwrap_or_else(|| match texts[..] {
        [left, right] if !operation.ends_with(|last: char| last.is_alphanumeric()) => {
            Value::unknown(&format!("{left:.20} {operation} {right:.20}"))
        }
        _ => Value::unknown(&format!("{operation}()")),
    })
}

pub fn evaluate(expression: &Expression, surroundings: &mut impl Surroundings) -> Value {
    let mut stack: Vec<Value> = Vec::new();
    for step in &expression.0 {
        let count = match step {
            Step::Text(_) => 0,
            Step::Global(_) => 1,
            Step::Field(_) => 2,
            Step::Choose => 3,
            Step::Apply(_, count) | Step::Opaque(_, count) => *count,
        };
        let mut operands = stack.split_off(stack.len() - count);
        let value = match step {
            Step::Text(text) => Value::sure(text),
            Step::Global(name) => surroundings.global(&format!("{name}{}", operands[0].text)),
            Step::Field(name) => surroundings.field(&operands[0].text, name, &operands[1].text),
            Step::Apply(operation, _) => operate(operation, &operands),
            Step::Opaque(what, _) => Value::unknown(what),
            Step::Choose => {
                let chosen = operands.swap_remove(if truth(&operands[0].text) { 1 } else { 2 });
                operands.truncate(1);
                chosen
            }
        };
        if !surroundings.afford(value.text.len()) || value.text.len() > LONGEST_TEXT {
            return Value::unknown("text over 16 KiB");
        }
        stack.push(operands.iter().fold(value, Value::doubting));
    }
    stack.pop().unwrap_or_default()
}
