//! Values of the game's own that characters have.

use std::collections::BTreeMap;
use std::mem::discriminant;

use teem_table::error::{Error, invalid, require, unknown};
use teem_table::{Handle, Slots};

use super::World;
use crate::net::Value;
use crate::seal::refusal;

/// The most fields in one world, which bounds the size of a packet.
const MOST_FIELDS: usize = 48;

/// A field that every character of a world has, from [`World::add_field`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldId(pub(crate) u32);

teem_table::id_bits!(FieldId(u32));

/// The bits of an id that tell its place. Those above count how often that place has been used before.
const INDEX_BITS: u32 = 6;

impl FieldId {
    fn index(self) -> u32 {
        self.0 % (1 << INDEX_BITS)
    }
}

/// The place of a field that was set, its value, and the revision at which it was.
pub(crate) type Entry = (u32, Value, u64);

/// Which clients are sent a field's values. The others have its default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Audience {
    /// All that have the character.
    #[default]
    Everyone,
    /// Only those whose [own](crate::Replicator::set_owned) it is.
    Owner,
    /// None.
    Nobody,
}

#[derive(Clone)]
pub(crate) struct Declared {
    pub audience: Audience,
    pub id: FieldId,
    pub name: String,
    pub default: Value,
    pub is_removed: bool,
}

#[derive(Default)]
pub(crate) struct FieldStore {
    pub declared: Vec<Declared>,
    /// Sorted by field.
    pub values: BTreeMap<Handle, Vec<Entry>>,
    /// Counts changes. It is no part of the state.
    pub revision: u64,
}

impl FieldStore {
    fn living(&self) -> impl Iterator<Item = &Declared> {
        self.declared.iter().filter(|field| !field.is_removed)
    }

    fn find(&self, id: FieldId) -> Result<&Declared, Error> {
        let field = self.declared.get(id.index() as usize);
        field
            .filter(|field| field.id == id && !field.is_removed)
            .ok_or_else(|| invalid("the field", "is not of this world"))
    }

    /// The id of whatever field is in a place, which is how packets name it.
    pub fn id_at(&self, index: u32) -> FieldId {
        self.declared.get(index as usize).map_or(FieldId(u32::MAX), |field| field.id)
    }

    pub fn check(&self, field: FieldId, value: &Value) -> Result<(), Error> {
        let Declared { name, default, .. } = self.find(field)?;
        if discriminant(default) == discriminant(value) {
            value.check()
        } else {
            Err(invalid(
                format!("field {name:?}"),
                format!("holds {}, not {}", default.noun(), value.noun()),
            ))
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
        let name = name.into();
        let default = default.into();
        default.check()?;
        let mut vacant = self.fields.declared.iter().filter(|field| field.is_removed);
        let reused = vacant.find_map(|field| field.id.0.checked_add(1 << INDEX_BITS));
        let id = FieldId(reused.unwrap_or(self.fields.declared.len() as u32));
        if id.index() as usize == MOST_FIELDS
            || self.fields.living().any(|known| known.name == name)
        {
            return Err(invalid(
                format!("field {name:?}"),
                format!("is there already, or is more than {MOST_FIELDS}"),
            ));
        }
        let field = Declared { id, name, default, audience: Audience::Everyone, is_removed: false };
        match self.fields.declared.get_mut(id.index() as usize) {
            Some(place) => *place = field,
            None => self.fields.declared.push(field),
        }
        Ok(id)
    }

    /// Makes a field private, or public again. It is a setting of the server's world, and no part of a snapshot.
    pub fn set_field_audience(&mut self, field: FieldId, audience: Audience) -> Result<(), Error> {
        let fields = &mut self.fields;
        fields.find(field)?;
        fields.declared[field.index() as usize].audience = audience;
        fields.revision += 1;
        for entry in fields.values.values_mut().flatten().filter(|entry| entry.0 == field.index()) {
            entry.2 = fields.revision;
        }
        Ok(())
    }

    /// Removes a field, with everyone's value of it. Its id is then refused for good.
    pub fn remove_field(&mut self, field: FieldId) -> Result<(), Error> {
        self.fields.find(field)?;
        self.fields.declared[field.index() as usize].is_removed = true;
        for farewell in self.ledger.farewells.values_mut() {
            farewell.fields.retain(|(place, _)| *place != field.index());
        }
        self.fields.values.retain(|_, entries| {
            entries.retain(|entry| entry.0 != field.index());
            !entries.is_empty()
        });
        Ok(())
    }

    /// Each field, and its name.
    pub fn fields(&self) -> impl Iterator<Item = (FieldId, &str)> {
        self.fields.living().map(|field| (field.id, field.name.as_str()))
    }

    /// The field of this name.
    pub fn find_field(&self, name: &str) -> Result<FieldId, Error> {
        let found = self.fields().find(|field| field.1 == name);
        found
            .map(|field| field.0)
            .ok_or_else(|| unknown("field", name, self.fields().map(|field| field.1)))
    }

    /// A character's value of a field.
    pub fn field(&self, handle: Handle, field: FieldId) -> Result<&Value, Error> {
        self.crowd.slots.find(handle)?;
        let default = &self.fields.find(field)?.default;
        let mut own = self.fields.values.get(&handle).into_iter().flatten();
        Ok(own.find(|entry| entry.0 == field.index()).map_or(default, |entry| &entry.1))
    }

    /// Sets a character's value of a field, which must be of the field's type, and returns what it was.
    pub fn set_field(
        &mut self,
        handle: Handle,
        field: FieldId,
        value: impl Into<Value>,
    ) -> Result<Value, Error> {
        let value = value.into();
        let old = self.field(handle, field)?.clone();
        let fields = &mut self.fields;
        fields.check(field, &value)?;
        if value != old {
            fields.revision += 1;
            let entries = fields.values.entry(handle).or_default();
            let entry = (field.index(), value, fields.revision);
            match entries.binary_search_by_key(&field.index(), |entry| entry.0) {
                Ok(index) => entries[index] = entry,
                Err(index) => entries.insert(index, entry),
            }
        }
        Ok(old)
    }
}

/// Each character's values, by the names of their fields.
pub(crate) type SavedFields = BTreeMap<Handle, BTreeMap<String, Value>>;

impl FieldStore {
    pub fn saved(&self) -> SavedFields {
        let named = |entry: &Entry| (self.declared[entry.0 as usize].name.clone(), entry.1.clone());
        self.values
            .iter()
            .map(|(&handle, entries)| (handle, entries.iter().map(named).collect()))
            .collect()
    }

    /// The same fields, with the values of a snapshot.
    pub fn restored(&self, saved: SavedFields, slots: &Slots) -> Result<Self, Error> {
        // A server that is already sending must see every value as new.
        let revision = self.revision + 1;
        let entry = |(name, value): (String, Value)| match self
            .living()
            .find(|known| known.name == name && self.check(known.id, &value).is_ok())
        {
            Some(known) => Ok((known.id.index(), value, revision)),
            None => {
                Err(refusal(format!("has field {name:?}, which this world lacks in that type")))
            }
        };
        let mut values = BTreeMap::new();
        for (handle, own) in saved {
            require(slots.find(handle).is_ok(), "fields")?;
            let mut entries = own.into_iter().map(entry).collect::<Result<Vec<_>, _>>()?;
            entries.sort_by_key(|entry| entry.0);
            values.insert(handle, entries);
        }
        Ok(Self { declared: self.declared.clone(), values, revision })
    }
}
