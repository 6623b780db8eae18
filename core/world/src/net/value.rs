//! What fields hold, and messages carry.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use teem_table::error::{Error, invalid};

use super::wire::{GARBLED, Reader, Writer};

/// The most bytes that a value takes in a packet.
const LARGEST: usize = 1024;
/// The most lists within each other.
const DEEPEST: usize = 8;
/// Bits of the tag that tells a value's type.
const TAG_BITS: u32 = 3;

/// A field's value, or a message's argument. It may take up to 1,024 bytes in a packet, lists nest up to eight deep,
/// and its floats are finite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Value {
    /// True or false, in one bit.
    Bool(bool),
    /// A whole number. The nearer to 0, the fewer bits it takes.
    Integer(i64),
    /// A finite number, in four bytes.
    Float(f32),
    /// Three finite numbers, in twelve bytes.
    Vector([f32; 3]),
    /// Text, sent as UTF-8.
    Text(String),
    /// Bytes that mean what you like.
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
    /// Values of any types.
    List(Vec<Value>),
}

/// The smallest part of a value that holds all of a change to it.
pub(super) struct Difference {
    /// The indices that lead through lists to the part.
    pub path: Vec<usize>,
    /// If the part is a slice of a list, the range of the new list that has replaced it.
    pub slice: Option<Range<usize>>,
    /// What the part was.
    pub old: Value,
}

macro_rules! from {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
from!(bool => Bool, i32 => Integer, i64 => Integer, f32 => Float, [f32; 3] => Vector, &str => Text, String => Text, Vec<Value> => List);

impl Value {
    pub(crate) fn tag(&self) -> u8 {
        match self {
            Self::Bool(_) => 0,
            Self::Integer(_) => 1,
            Self::Float(_) => 2,
            Self::Vector(_) => 3,
            Self::Text(_) => 4,
            Self::Bytes(_) => 5,
            Self::List(_) => 6,
        }
    }

    pub(crate) fn noun(&self) -> &'static str {
        ["a bool", "an integer", "a float", "a vector", "text", "bytes", "a list"]
            [usize::from(self.tag())]
    }

    fn is_sound(&self, depth: usize) -> bool {
        match self {
            Self::Float(value) => value.is_finite(),
            Self::Vector(values) => values.iter().all(|value| value.is_finite()),
            Self::List(values) => {
                depth < DEEPEST && values.iter().all(|value| value.is_sound(depth + 1))
            }
            _ => true,
        }
    }

    pub(super) fn bits(&self) -> usize {
        let mut writer = Writer::bare();
        self.write(&mut writer);
        writer.count
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.is_sound(0) && self.bits() <= 8 * LARGEST {
            return Ok(());
        }
        let problem =
            format!("must be finite, at most {LARGEST} bytes and at most {DEEPEST} lists deep");
        Err(invalid("a value", problem))
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        writer.fixed(TAG_BITS, self.tag().into());
        match self {
            Self::Bool(value) => _ = writer.flag(*value),
            Self::Integer(value) => writer.signed(*value),
            Self::Float(value) => writer.float(*value),
            Self::Vector(values) => values.iter().for_each(|&value| writer.float(value)),
            Self::Text(text) => writer.bytes(text.as_bytes()),
            Self::Bytes(bytes) => writer.bytes(bytes),
            Self::List(values) => {
                writer.number(values.len() as u64);
                values.iter().for_each(|value| value.write(writer));
            }
        }
    }

    pub(super) fn read(reader: &mut Reader, depth: usize) -> Result<Self, Error> {
        let float = |reader: &mut Reader| reader.float(f32::MIN, f32::MAX);
        Ok(match reader.fixed(TAG_BITS)? {
            0 => Self::Bool(reader.flag()?),
            1 => Self::Integer(reader.signed()?),
            2 => Self::Float(float(reader)?),
            3 => Self::Vector([float(reader)?, float(reader)?, float(reader)?]),
            4 => Self::Text(reader.text(LARGEST)?),
            5 => Self::Bytes(reader.bytes(LARGEST)?),
            6 if depth < DEEPEST => Self::List(
                (0..reader.below(2 * LARGEST)?)
                    .map(|_| Self::read(reader, depth + 1))
                    .collect::<Result<_, _>>()?,
            ),
            _ => return Err(GARBLED),
        })
    }

    /// How `new` differs from this value, which `path` leads to.
    pub(super) fn difference(self, new: &Self, mut path: Vec<usize>) -> Difference {
        let (mut old, new) = match (self, new) {
            (Self::List(old), Self::List(new)) => (old, new),
            (old, _) => return Difference { path, slice: None, old },
        };
        let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        let kept = old[start..]
            .iter()
            .rev()
            .zip(new[start..].iter().rev())
            .take_while(|(old, new)| old == new)
            .count();
        let removed = start..old.len() - kept;
        let added = start..new.len() - kept;
        if (removed.len(), added.len()) == (1, 1) {
            path.push(start);
            return old.swap_remove(start).difference(&new[start], path);
        }
        Difference { path, slice: Some(added), old: Self::List(old.drain(removed).collect()) }
    }
}
