//! The length of a table and the order of its keys, from what is in it alone. Lua's own follow where things lie in
//! memory, which differs between processes.

use std::cmp::Ordering;

use mlua::{Lua, Table, Value};

use crate::budget::{BYTES_EACH, charge_sandbox};
use crate::host::{Host, Id};
use crate::sandbox::offer;

/// The most nils in a row that a list goes on after, and the most such gaps, so that `{1, nil, 3}` has three items.
const WIDEST_GAP: i64 = 4;
const MOST_GAPS: usize = 16;
/// No list is longer, so searching one cannot overflow.
const LONGEST: i64 = 1 << 53;
/// The instructions that looking at one key, and sorting it among the others, count as.
const LOOK: f64 = 4.0;
const SORT: f64 = 40.0;
/// The keys that are looked at in one call of a handler, to find first ones, before their order is reused.
const MOST_KEYS_SEEN: f64 = 1e6;

/// A border in Lua's sense: an index that has an item, or 0, with none after it. A list with no gaps has just one.
fn border(lua: &Lua, table: Table) -> mlua::Result<i64> {
    let mut looks = 0.0;
    let mut has = |index: i64| {
        looks += LOOK;
        index <= LONGEST && table.raw_get(index).is_ok_and(|item: Option<bool>| item.is_some())
    };
    let mut last = 0;
    for gaps in 0..=MOST_GAPS {
        let first = if gaps == 0 { 1 } else { last + 2 };
        let Some(next) = (first..=last + WIDEST_GAP + 1).find(|&index| has(index)) else { break };
        last = next;
        let mut stride = 1;
        while has(last + stride) {
            last += stride;
            stride *= 2;
        }
        while stride > 1 {
            stride /= 2;
            if has(last + stride) {
                last += stride;
            }
        }
    }
    charge_sandbox(lua, looks).map(|()| last)
}

/// What a key sorts by. Objects and handles go by age, and other tables and functions have none.
#[derive(PartialEq, PartialOrd)]
enum Rank {
    /// With its exact value, for whole numbers that a float would round.
    Number(f64, i128),
    Text(Vec<u8>),
    Boolean(bool),
    Table(Option<i64>),
    Handle(Option<i64>),
    Function,
}

impl Rank {
    fn of(lua: &Lua, key: &Value) -> mlua::Result<Self> {
        let age = |handle: &Value| {
            Some(match *handle.as_userdata()?.borrow::<Id>().ok()? {
                Id::Sprite(serial) => serial as i64 + i64::MIN,
                Id::Character(handle) => (handle.to_bits() & i64::MAX as u64) as i64,
            })
        };
        Ok(match key {
            Value::Integer(number) => Self::Number(*number as f64, (*number).into()),
            Value::Number(number) if number.is_nan() => {
                return Err(mlua::Error::runtime("NaN is no key"));
            }
            Value::Number(number) => Self::Number(*number, *number as i128),
            Value::String(text) => {
                let bytes = text.as_bytes();
                charge_sandbox(lua, (bytes.len() / BYTES_EACH as usize) as f64)?;
                Self::Text(bytes.to_vec())
            }
            Value::Boolean(truth) => Self::Boolean(*truth),
            Value::Table(object) => Self::Table(age(&object.raw_get("objnum")?)),
            Value::UserData(_) => Self::Handle(age(key)),
            _ => Self::Function,
        })
    }

    fn order(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).expect("NaN has no rank")
    }
}

fn no_order() -> mlua::Error {
    mlua::Error::runtime(
        "keys that are functions, or tables other than objects, have no order that repeats",
    )
}

/// A list of a table's keys in order: all of them, or those after one.
fn keys(lua: &Lua, (table, after): (Table, Value)) -> mlua::Result<Table> {
    let after = (!after.is_nil()).then(|| Rank::of(lua, &after)).transpose()?;
    // Lua holds the keys, as Rust can refer to only so many of its values at once.
    let unsorted = lua.create_table()?;
    let mut ranks = Vec::new();
    table.for_each(|key: Value, _: bool| {
        ranks.push((Rank::of(lua, &key)?, ranks.len() + 1));
        unsorted.raw_set(ranks.len(), key)
    })?;
    charge_sandbox(lua, SORT * ranks.len() as f64)?;
    ranks.sort_unstable_by(|a, b| a.0.order(&b.0));
    if ranks.array_windows().any(|[first, second]| first.0 == second.0) {
        return Err(no_order());
    }
    ranks.retain(|(rank, _)| after.as_ref().is_none_or(|after| rank > after));
    let sorted = lua.create_table_with_capacity(ranks.len(), 0)?;
    for ((_, place), index) in ranks.iter().zip(1..) {
        sorted.raw_set(index, unsorted.raw_get::<Value>(*place)?)?;
    }
    Ok(sorted)
}

/// The first of those keys, or nil; or else true, if the handler has had too many keys looked at already.
fn first_key(lua: &Lua, table: Table) -> mlua::Result<(Value, bool)> {
    if Host::of(lua).budget.keys_seen > MOST_KEYS_SEEN {
        return Ok((Value::Nil, true));
    }
    let mut first: Option<(Rank, Value)> = None;
    let mut is_tied = false;
    let mut count = 0.0;
    table.for_each(|key: Value, _: bool| {
        let rank = Rank::of(lua, &key)?;
        match first.as_ref().map_or(Ordering::Less, |first| rank.order(&first.0)) {
            Ordering::Less => {
                first = Some((rank, key));
                is_tied = false;
            }
            Ordering::Equal => is_tied = true,
            Ordering::Greater => {}
        }
        count += 1.0;
        Ok(())
    })?;
    Host::of(lua).budget.keys_seen += count;
    charge_sandbox(lua, 4.0 * LOOK * count)?;
    if is_tied { Err(no_order()) } else { Ok((first.map_or(Value::Nil, |first| first.1), false)) }
}

pub(crate) fn offer_all(lua: &Lua, shared: &Table) -> mlua::Result<()> {
    offer(lua, shared, "border", border)?;
    // Lua's `getmetatable` can be made to hide it.
    offer(lua, shared, "border_unless_len", |lua, table: Table| {
        let method = table.metatable().map(|meta| meta.raw_get::<Option<bool>>("__len"));
        match method.transpose()?.flatten() {
            Some(_) => Ok(None),
            None => border(lua, table).map(Some),
        }
    })?;
    offer(lua, shared, "keys", keys)?;
    offer(lua, shared, "first_key", first_key)
}
