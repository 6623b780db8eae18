//! The tables that stand for characters who have no script.
//!
//! Each lives only while a script can reach it, or has changed it, so when memory is collected shows in nothing.

use mlua::{Lua, Table, Value};
use teem_world::Handle;

use crate::host::{Host, Id};
use crate::sandbox::offer;

pub(crate) struct Strangers {
    /// Weakly, by the bits of their handles.
    known: Table,
    /// The same for good, of those that scripts have changed.
    kept: Table,
    kept_handles: Vec<Handle>,
    /// It notices a change.
    meta: Table,
}

impl Strangers {
    pub fn new(lua: &Lua, shared: &Table) -> mlua::Result<Self> {
        offer(lua, shared, "keep", keep)?;
        offer(lua, shared, "fill_strangers", fill)?;
        let meta = lua.create_table()?;
        shared.raw_set("stranger", &meta)?;
        let known = lua.load("setmetatable({}, { __mode = 'v' })").eval()?;
        Ok(Self { known, kept: lua.create_table()?, kept_handles: Vec::new(), meta })
    }
}

fn with<T>(lua: &Lua, work: impl FnOnce(&mut Strangers) -> T) -> T {
    work(&mut lua.app_data_mut().expect("every state is made with strangers"))
}

/// A character's table, which at first has just an `objnum`.
pub(crate) fn table_of(lua: &Lua, handle: Handle) -> mlua::Result<Table> {
    let (known, meta) = with(lua, |strangers| (strangers.known.clone(), strangers.meta.clone()));
    if let Some(table) = known.raw_get(handle.to_bits() as i64)? {
        return Ok(table);
    }
    let objnum = lua.create_userdata(Id::Character(handle))?;
    let table = lua.create_table_from([("objnum", &objnum)])?;
    // A script that holds on to the handle alone must be given the same one again.
    objnum.set_user_value(&table)?;
    table.set_metatable(Some(meta))?;
    known.raw_set(handle.to_bits() as i64, &table)?;
    Ok(table)
}

/// Puts their tables in place of the bits of handles that are left in a list.
fn fill(lua: &Lua, (list, count): (Table, usize)) -> mlua::Result<()> {
    for index in 1..=count {
        if let Value::Integer(bits) = list.raw_get(index)? {
            list.raw_set(index, table_of(lua, Handle::from_bits(bits as u64))?)?;
        }
    }
    Ok(())
}

/// Makes one an ordinary table, which lasts as long as its character.
fn keep(lua: &Lua, table: Table) -> mlua::Result<()> {
    table.set_metatable(None)?;
    let Ok(Id::Character(handle)) = table.raw_get("objnum") else { return Ok(()) };
    let kept = with(lua, |strangers| {
        strangers.kept_handles.push(handle);
        strangers.kept.clone()
    });
    kept.raw_set(handle.to_bits() as i64, table)
}

/// Lets go of those who have left the world.
pub(crate) fn drop_departed(lua: &Lua) {
    let host = Host::of(lua);
    with(lua, |Strangers { kept, kept_handles, .. }| {
        for handle in kept_handles.extract_if(.., |handle| !host.world.contains(*handle)) {
            _ = kept.raw_set(handle.to_bits() as i64, mlua::Nil);
        }
    });
}
