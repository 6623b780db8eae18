//! Values of the game's own that characters have.

use std::collections::BTreeMap;
use std::mem::discriminant;

use teem_table::Handle;
use teem_table::error::{Error, invalid, unknown};

use super::World;
use crate::net::Value;

/// The most fields in one world, which bounds the size of a packet.
const MOST_FIELDS: usize = 48;

/// A field that every character of a world has, from [`World::add_field`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldId(pub(crate) u32);

/// A field that was set, its value, and the revision at which it was.
pub(crate) type Entry = (u32, Value, u64);

#[derive(Default)]
pub(crate) struct FieldStore {
    /// Names and defaults.
    pub declared: Vec<(String, Value)>,
    /// Sorted by field.
    pub values: BTreeMap<Handle, Vec<Entry>>,
    /// Counts changes. It is no part of the state.
    pub revision: u64,
}

impl FieldStore {
    pub fn check(&self, field: FieldId, value: &Value) -> Result<(), Error> {
        let (name, default) = self
            .declared
            .get(field.0 as usize)
            .ok_or_else(|| invalid("the field", "is not of this world"))?;
        match discriminant(default) == discriminant(value) {
            true => value.check(),
            false => Err(invalid(
                format!("field {name:?}"),
                format!("holds {}, not {}", default.noun(), value.noun()),
            )),
        }
    }
}

impl World {
    /// Declares one of up to 48 fields. Its type is that of its default. Fields are saved and replicated.
    pub fn add_field(
        &mut self,
        name: impl Into<String>,
        default: impl Into<Value>,
    ) -> Result<FieldId, Error> {
        let (name, default, declared) =
            (name.into(), default.into(), &mut self.state.fields.declared);
        default.check()?;
        if declared.len() == MOST_FIELDS || declared.iter().any(|known| known.0 == name) {
            return Err(invalid(
                format!("field {name:?}"),
                format!("is there already, or is more than {MOST_FIELDS}"),
            ));
        }
        declared.push((name, default));
        Ok(FieldId(declared.len() as u32 - 1))
    }

    /// Each field, and its name.
    pub fn fields(&self) -> impl Iterator<Item = (FieldId, &str)> {
        (0..).map(FieldId).zip(self.state.fields.declared.iter().map(|known| known.0.as_str()))
    }

    /// The field of this name.
    pub fn find_field(&self, name: &str) -> Result<FieldId, Error> {
        let names = || self.state.fields.declared.iter().map(|known| known.0.as_str());
        let index = names()
            .position(|known| known == name)
            .ok_or_else(|| unknown("field", name, names()))?;
        Ok(FieldId(index as u32))
    }

    /// A character's value of a field.
    pub fn field(&self, handle: Handle, field: FieldId) -> Result<&Value, Error> {
        let fields = self.state.slots.find(handle).map(|_| &self.state.fields)?;
        let own = fields.values.get(&handle).into_iter().flatten().find(|entry| entry.0 == field.0);
        let default = || fields.declared.get(field.0 as usize).map(|known| &known.1);
        own.map(|entry| &entry.1)
            .or_else(default)
            .ok_or_else(|| invalid("the field", "is not of this world"))
    }

    /// Sets a character's value of a field, which must be of the field's type, and returns what it was.
    pub fn set_field(
        &mut self,
        handle: Handle,
        field: FieldId,
        value: impl Into<Value>,
    ) -> Result<Value, Error> {
        let (value, old) = (value.into(), self.field(handle, field)?.clone());
        let fields = &mut self.state.fields;
        fields.check(field, &value)?;
        if value != old {
            fields.revision += 1;
            let (entries, entry) =
                (fields.values.entry(handle).or_default(), (field.0, value, fields.revision));
            match entries.binary_search_by_key(&field.0, |entry| entry.0) {
                Ok(index) => entries[index] = entry,
                Err(index) => entries.insert(index, entry),
            }
        }
        Ok(old)
    }
}
