//! What fields hold, and messages carry.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use teem_table::error::{Error, invalid};

use super::wire::{GARBLED, Reader, Writer};

/// The most bytes that a value takes in a packet, and the most lists within each other.
const LARGEST: usize = 1024;
const DEEPEST: usize = 8;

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
        match self.is_sound(0) && self.bits() <= 8 * LARGEST {
            true => Ok(()),
            false => Err(invalid(
                "a value",
                format!("must be finite, at most {LARGEST} bytes and at most {DEEPEST} lists deep"),
            )),
        }
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        writer.fixed(3, self.tag().into());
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
        Ok(match reader.fixed(3)? {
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

    /// The smallest part that holds every difference from `new`: the indices that lead to it, the range of `new` that
    /// replaced it if it is a slice of a list, and what it was.
    pub(super) fn narrowed(
        self,
        new: &Self,
        mut path: Vec<usize>,
    ) -> (Vec<usize>, Option<Range<usize>>, Self) {
        let (mut old, new) = match (self, new) {
            (Self::List(old), Self::List(new)) => (old, new),
            (old, _) => return (path, None, old),
        };
        let start = old.iter().zip(new).take_while(|pair| pair.0 == pair.1).count();
        let kept = old[start..]
            .iter()
            .rev()
            .zip(new[start..].iter().rev())
            .take_while(|pair| pair.0 == pair.1)
            .count();
        let gone = start..old.len() - kept;
        let come = start..new.len() - kept;
        if (gone.len(), come.len()) == (1, 1) {
            path.push(start);
            return old.swap_remove(start).narrowed(&new[start], path);
        }
        (path, Some(come), Self::List(old.drain(gone).collect()))
    }
}
