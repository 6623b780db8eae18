//! Reads a `VisualRep` table.

use std::collections::BTreeMap;

use mlua::{Lua, LuaString, Table, Value};
use teem_world::Visual;

use crate::budget::charge;
use crate::host::Host;
use crate::sandbox::shared;
use crate::sources::{place, place_of};

/// A string for the tree to keep.
fn kept(lua: &Lua, text: &LuaString) -> mlua::Result<String> {
    Host::of(lua).keep(text.as_bytes().len())?;
    Ok(text.to_string_lossy())
}

/// A key as text, and what it sorts by when its place in the text is unknown.
fn key_of(lua: &Lua, key: &Value) -> mlua::Result<Option<(String, f64)>> {
    Ok(match key {
        Value::Integer(number) => Some((number.to_string(), *number as f64)),
        Value::Number(number) => Some((number.to_string(), *number)),
        Value::String(name) => Some((kept(lua, name)?, f64::INFINITY)),
        _ => None,
    })
}

/// `outer` is the place of the set that it is in.
pub(crate) fn read(
    lua: &Lua,
    table: &Table,
    outer: Option<&str>,
    depth: usize,
) -> mlua::Result<Visual> {
    /// More than a tree may have, so that it is met only by one that holds itself.
    const DEEPEST: usize = 210;
    /// The instructions that reading one table counts as.
    const TABLE_COST: f64 = 200.0;
    charge(lua, TABLE_COST)?;
    let origin: Option<Table> = shared(lua)?.raw_get::<Table>("origins")?.raw_get(table)?;
    let mut own = None;
    let mut written = BTreeMap::new();
    if let Some(origin) = origin {
        let chunk = origin.raw_get::<String>(1)?;
        let line = origin.raw_get(2)?;
        own = place_of(&Host::of(lua), &chunk, line);
        for (rank, key) in origin.raw_get::<Table>(3)?.sequence_values::<Value>().enumerate() {
            charge(lua, 1.0)?;
            if let Some((text, _)) = key_of(lua, &key?)? {
                written.entry(text).or_insert(rank);
            }
        }
    }
    let place = own.or(outer.map(Into::into)).or_else(|| place(lua)).unwrap_or_default();
    let refuse = |cause: &dyn std::fmt::Display| mlua::Error::runtime(format!("{place}: {cause}"));
    let property = match (table.raw_get("IndexedBy")?, table.raw_get(1)?) {
        _ if depth > DEEPEST => return Err(refuse(&"the tree is too deep, or holds itself")),
        (Value::String(property), _) => kept(lua, &property)?,
        (Value::Nil, Value::String(name)) => {
            return Ok(Visual::leaf(kept(lua, &name)?.replace('\\', "/")));
        }
        (Value::Nil, _) => {
            return Err(refuse(
                &"a table in the tree has no IndexedBy, and does not start with a file's name",
            ));
        }
        _ => return Err(refuse(&"IndexedBy must be a string")),
    };
    let mut children = Vec::new();
    for pair in table.pairs::<Value, Value>() {
        charge(lua, 1.0)?;
        if let (key, Value::Table(child)) = pair?
            && let Some((text, number)) = key_of(lua, &key)?
        {
            children.push((written.get(&text).copied().unwrap_or(usize::MAX), number, text, child));
        }
    }
    children.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(a.2.cmp(&b.2)));
    let children = children
        .into_iter()
        .map(|(_, _, key, child)| Ok((key, read(lua, &child, Some(&place), depth + 1)?)));
    Visual::set(&property, children.collect::<mlua::Result<Vec<_>>>()?)
        .map_err(|error| refuse(&error))
}
