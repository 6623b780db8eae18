//! A scenario with some of its keys changed, as a sweep needs.

use serde::Serialize;
use toml::{Table, Value};

use super::schema::Group;
use super::source::Source;
use super::{Scenario, implied};
use crate::LoadError;

/// A dotted key, and its new value, or none to leave it out.
pub(super) type Change = (String, Option<Value>);

pub(super) fn touch_level(changes: &[Change]) -> bool {
    changes.iter().any(|(key, _)| key.split('.').next() == Some("level"))
}

/// Where in a list the item is that has this index, from 0, or this `name`.
fn index_in(list: &[Value], item: &str) -> Result<usize, String> {
    if let Ok(index) = item.parse::<usize>() {
        return if index < list.len() {
            Ok(index)
        } else {
            Err(format!("there is no item {index} in a list of {}; they count from 0", list.len()))
        };
    }
    let is_named = |index: &usize| list[*index].get("name").and_then(Value::as_str) == Some(item);
    match Vec::from_iter((0..list.len()).filter(is_named))[..] {
        [index] => Ok(index),
        [] => {
            Err(format!("`{item}` is neither an index of the list nor the name of an item in it"))
        }
        _ => Err(format!("several items are named `{item}`, so give an index")),
    }
}

fn change(mut holder: &mut Value, key: &str, value: Option<Value>) -> Result<(), String> {
    let mut names = key.split('.');
    let last = names.next_back().unwrap_or_default();
    // A bare preset becomes a table, which can take other keys.
    if let Some(preset) = holder.get_mut("movement").filter(|own| own.is_str())
        && key.starts_with("movement.")
    {
        *preset = Table::from_iter([("preset".into(), preset.clone())]).into();
    }
    let is_index = |name: &str| name.parse::<usize>().is_ok();
    let is_no_holder =
        |name: &str| format!("what stands before `{name}` is neither a table nor a list");
    for name in names {
        holder = match holder {
            Value::Table(table) if value.is_none() && !table.contains_key(name) => {
                let has_item = key.split('.').skip_while(|&own| own != name).any(is_index);
                return if has_item { Err(format!("there is no `{name}`")) } else { Ok(()) };
            }
            Value::Table(table) => table.entry(name).or_insert_with(|| Table::new().into()),
            Value::Array(list) => index_in(list, name).map(|index| &mut list[index])?,
            _ => return Err(is_no_holder(name)),
        };
    }
    match (holder, value) {
        (Value::Table(table), Some(value)) => _ = table.insert(last.into(), value),
        (Value::Table(table), None) => _ = table.remove(last),
        (Value::Array(list), value) => {
            let index = index_in(list, last)?;
            list.splice(index..=index, value);
        }
        _ => return Err(is_no_holder(last)),
    }
    Ok(())
}

impl Scenario {
    /// The same with other values for some keys, such as `"movement"`, `"group.0.count"` or `"group.staff.speed.mean"`. An item
    /// of a list is picked by its index, from 0, or by its `name`. `None` leaves a key out. The result is checked as a file is.
    ///
    /// They are changed in order, so leaving an item out moves the later ones up. The counts of a built-in scenario cannot be
    /// changed, as they are only shares of its [size](super::Overrides::agents).
    pub fn with_keys(
        &self,
        keys: impl IntoIterator<Item = (impl Into<String>, Option<impl Serialize>)>,
    ) -> Result<Self, LoadError> {
        let mut changes = Vec::new();
        for (key, value) in keys {
            let key = key.into();
            let value = value.map(Value::try_from).transpose();
            let value = value.map_err(|error| self.refuse_key(&key, error))?;
            if value.is_none() {
                self.check_known(&key, &changes)?;
            }
            changes.push((key, value));
        }
        let changed = self.with_changes(&changes)?;
        let sizes = |scenario: &Self| Vec::from_iter(scenario.file.groups.iter().map(Group::size));
        if self.default_agents.is_some() && sizes(&changed) != sizes(self) {
            let cause =
                "the counts of a built-in scenario are only shares; set its size by `agents`";
            return Err(self.refuse_key("group", cause));
        }
        Ok(changed)
    }

    /// To leave out a key that is misspelt would change nothing, and nobody would notice.
    fn check_known(&self, key: &str, earlier: &[Change]) -> Result<(), LoadError> {
        match self.edited(&[earlier, &[(key.into(), Some(Table::new().into()))]].concat()) {
            Err(error) if error.cause.starts_with("unknown key") => Err(error),
            _ => Ok(()),
        }
    }

    fn refuse_key(&self, key: &str, cause: impl std::fmt::Display) -> LoadError {
        LoadError::new(self.path(), "", format!("`{key}` cannot be set: {cause}"))
    }

    pub(super) fn with_changes(&self, changes: &[Change]) -> Result<Self, LoadError> {
        let changed = self.edited(changes)?;
        let Self { source, file, .. } = &changed;
        match &file.level {
            // The crowd was fitted to the level as it was.
            Some(keys) if self.is_of_level && touch_level(changes) => {
                let text =
                    implied::of_level(self.path(), &keys.build(file, source)?, &source.loader)?;
                let fitted = Self::of_source(Source { text, ..source.clone() })?;
                Self { is_of_level: true, ..fitted }.edited(&changed.changes)
            }
            _ => Ok(changed),
        }
    }

    fn edited(&self, changes: &[Change]) -> Result<Self, LoadError> {
        if changes.is_empty() {
            return Ok(self.clone());
        }
        let mut keys = Value::Table(self.source.parse()?);
        for (key, value) in changes {
            change(&mut keys, key, value.clone()).map_err(|cause| self.refuse_key(key, cause))?;
        }
        let text =
            toml::to_string(&keys).map_err(|error| LoadError::new(self.path(), "", error))?;
        let source = Source { text, has_lines: false, ..self.source.clone() };
        Ok(Self {
            rewrite: self.rewrite,
            changes: [&self.changes, changes].concat(),
            default_agents: self.default_agents,
            is_built_in: self.is_built_in,
            is_of_level: self.is_of_level,
            ..Self::of_source(source)?
        })
    }
}
