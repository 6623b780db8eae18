//! The calls of HZ. Those on a handle serve for sprites and for characters.

use std::sync::Arc;

use mlua::{FromLua, Lua, Table, Value};
use teem_world::{Area, Command, Goal, VisualTree};

use crate::budget::{Name, charge};
use crate::crowd::refused;
use crate::game::{EDGE, spawn};
use crate::host::{Host, Id, Look, Type, has_room};
use crate::looks::{Bar, MAP};
use crate::sandbox::offer;
use crate::sources::place;
use crate::trees;

/// Pixels a millisecond of a sprite that is sent somewhere.
const STROLL: f64 = 0.05;
/// The most types, the most tiles and the most bars.
const MOST: usize = 10_000;
/// The most ancestors that a type's tree is looked for through.
const DEEPEST: usize = 100;
/// The instructions that looking at one of those counts as, and loading a picture.
const ANCESTOR_COST: f64 = 10.0;
const PICTURE_COST: f64 = 1000.0;

impl FromLua for Id {
    fn from_lua(value: Value, _: &Lua) -> mlua::Result<Self> {
        let id = value.as_userdata().and_then(|data| data.borrow::<Self>().ok());
        id.map(|id| *id).ok_or_else(|| {
            mlua::Error::runtime(format!(
                "an objnum is needed, not a value of type {}",
                value.type_name()
            ))
        })
    }
}

/// A number, or nothing for any other value.
struct Number(Option<f64>);

impl FromLua for Number {
    fn from_lua(value: Value, lua: &Lua) -> mlua::Result<Self> {
        Ok(Self(
            lua.coerce_number(value)?
                .filter(|number| number.is_finite())
                .map(|number| number.clamp(-1e30, 1e30)),
        ))
    }
}

/// A position, or with `is_velocity` a velocity. A character's is x, z and then y.
fn get(lua: &Lua, id: Id, is_velocity: bool) -> mlua::Result<(f32, f32, Option<f32>)> {
    let mut host = Host::of(lua);
    let Id::Character(handle) = id else {
        let object = host.object(id)?;
        let [x, y] = if is_velocity { object.velocity } else { object.position };
        return Ok((x as f32, y as f32, None));
    };
    let status = host.world.status(handle).map_err(refused)?;
    let [x, y, z] = if is_velocity { status.velocity } else { status.position };
    Ok((x, z, Some(y)))
}

fn set(
    lua: &Lua,
    (id, Number(x), Number(y)): (Id, Number, Number),
    is_velocity: bool,
) -> mlua::Result<()> {
    let old = get(lua, id, is_velocity)?;
    let mut host = Host::of(lua);
    let Id::Character(handle) = id else {
        let object = host.object(id)?;
        let pair = if is_velocity { &mut object.velocity } else { &mut object.position };
        *pair = [x.unwrap_or(pair[0]), y.unwrap_or(pair[1])];
        return Ok(());
    };
    let [x, z] = [x.map_or(old.0, |x| x as f32), y.map_or(old.1, |z| z as f32)];
    let speed = (x * x + z * z).sqrt();
    let Host { world, neighbours, .. } = &mut *host;
    let applied = if !is_velocity {
        let teleport = Command::Teleport([x, old.2.unwrap_or(0.0), z]);
        neighbours.change(world, handle, |world| world.apply(handle, teleport))
    } else if speed > 1e-6 {
        world
            .apply(handle, Command::SetSpeed(speed))
            .and_then(|()| world.apply(handle, Command::SetGoal(Goal::Direction([x, z]))))
    } else {
        world.apply(handle, Command::SetGoal(Goal::Stand))
    };
    applied.map_err(refused)
}

fn go_to(lua: &Lua, (id, x, y): (Id, f64, f64)) -> mlua::Result<()> {
    let mut host = Host::of(lua);
    if let Id::Character(handle) = id {
        let [min, max] = [-0.5, 0.5].map(|side| [x as f32 + side, y as f32 + side]);
        return host
            .world
            .apply(handle, Command::SetGoal(Goal::Reach(Area::new(min, max))))
            .map_err(refused);
    }
    let object = host.object(id)?;
    let way = [x - object.position[0], y - object.position[1]];
    let length = (way[0] * way[0] + way[1] * way[1]).sqrt();
    object.velocity = way.map(|part| if length.is_normal() { part / length * STROLL } else { 0.0 });
    Ok(())
}

fn delete(lua: &Lua, id: Id) -> mlua::Result<()> {
    let mut host = Host::of(lua);
    let marked = host.object(id).map(|object| object.is_deleted = true);
    let Id::Character(handle) = id else { return marked };
    let Host { world, neighbours, .. } = &mut *host;
    neighbours
        .change(world, handle, |world| world.despawn(&[handle]))
        .map_err(refused)
        .or_else(|error| marked.map_err(|_| error))
}

fn add_sprite(
    lua: &Lua,
    (Name(name), x, y, vx, vy): (Name, Number, Number, Number, Number),
) -> mlua::Result<Option<Table>> {
    let [x, y, vx, vy] = [x, y, vx, vy].map(|number| number.0.unwrap_or(0.0));
    let found = Host::of(lua).find_type(&name);
    let kind = match found {
        Ok(kind) => kind,
        Err(error) => {
            let place = place(lua).map(|place| place + ": ").unwrap_or_default();
            Host::of(lua).report(format!("{place}{error}"));
            return Ok(None);
        }
    };
    let position =
        if x < 0.0 { [(); 2].map(|()| (Host::of(lua).draw() * EDGE).floor()) } else { [x, y] };
    spawn(lua, kind, None, position, [vx, vy]).map(Some)
}

fn picture(lua: &Lua, name: &str, is_sprite: bool) -> mlua::Result<u32> {
    charge(lua, PICTURE_COST)?;
    let place = place(lua).unwrap_or_default();
    let host = &mut *Host::of(lua);
    let (index, problem) = host.load_picture(name, is_sprite);
    if let Some(problem) = problem {
        host.report(format!("{place}: {problem}"));
    }
    Ok(index)
}

/// The tree of the first type among a table's ancestors that has one. It was taken from its table when that was registered.
fn inherited_tree(lua: &Lua, table: &Table, depth: usize) -> mlua::Result<Option<Look>> {
    let parents = match table.raw_get::<Option<Table>>("_parents")? {
        Some(parents) if depth < DEEPEST => parents,
        _ => return Ok(None),
    };
    for parent in parents.sequence_values::<Table>().map_while(Result::ok) {
        charge(lua, ANCESTOR_COST)?;
        let own = Host::of(lua)
            .types
            .iter()
            .find(|kind| kind.table == parent)
            .map(|kind| kind.visual.clone());
        if let Some(tree) = own.map_or_else(|| inherited_tree(lua, &parent, depth + 1), Ok)? {
            return Ok(Some(tree));
        }
    }
    Ok(None)
}

fn add_type(lua: &Lua, (Name(name), table): (Name, Table)) -> mlua::Result<()> {
    has_room(Host::of(lua).types.len(), MOST, "types")?;
    Host::of(lua).keep(name.len())?;
    let visual = match table.get::<Option<Table>>("VisualRep")? {
        Some(root) => {
            let tree = VisualTree::new(&trees::read(lua, &root, None, 0)?).map_err(refused)?;
            let pictures = tree
                .leaves()
                .iter()
                .map(|leaf| picture(lua, leaf, true))
                .collect::<mlua::Result<_>>()?;
            Some(Arc::new((tree, pictures)))
        }
        None => inherited_tree(lua, &table, 0)?,
    };
    table.raw_set("VisualRep", Value::Nil)?;
    let place = place(lua).unwrap_or_default();
    Host::of(lua).types.push(Type { name, table, visual, place });
    Ok(())
}

fn square(x: f64, y: f64) -> Option<usize> {
    [x, y]
        .iter()
        .all(|place| (0.0..MAP as f64).contains(place))
        .then(|| y as usize * MAP + x as usize)
}

pub(crate) fn offer_all(lua: &Lua, shared: &Table) -> mlua::Result<()> {
    let globals = &lua.globals();
    offer(lua, globals, "C_obj_getPos", |lua, id| get(lua, id, false))?;
    offer(lua, globals, "C_obj_getVelocity", |lua, id| get(lua, id, true))?;
    offer(lua, globals, "C_obj_setPos", |lua, given| set(lua, given, false))?;
    offer(lua, globals, "C_obj_setVelocity", |lua, given| set(lua, given, true))?;
    offer(lua, globals, "C_obj_delete", delete)?;
    offer(lua, globals, "C_obj_goTo", go_to)?;
    offer(lua, globals, "C_obj_setLayer", |lua, (id, layer): (Id, f64)| {
        Host::of(lua).object(id).map(|object| object.layer = layer as i64)
    })?;
    for name in ["C_obj_viewFollow", "C_obj_followsprite"] {
        offer(lua, globals, name, |lua, id| {
            let mut host = Host::of(lua);
            host.object(id)?;
            host.followed = host.serial(id);
            Ok(())
        })?;
    }
    offer(lua, globals, "C_addsprite", add_sprite)?;
    offer(lua, globals, "C_sprite_addtype", add_type)?;
    offer(lua, globals, "C_sprite_listtypes", |lua, ()| {
        let mut host = Host::of(lua);
        let names: String = host.types.iter().flat_map(|kind| [&kind.name, "\n"]).collect();
        host.write(&names);
        Ok(())
    })?;
    offer(lua, globals, "C_tile_addtype", |lua, Name(name)| {
        has_room(Host::of(lua).gallery.tiles.len(), MOST, "tiles")?;
        Host::of(lua).keep(name.len())?;
        picture(lua, &name, false).map(|picture| Host::of(lua).gallery.tiles.push(picture))
    })?;
    offer(lua, globals, "C_setmapsquare", |lua, (x, y, tile): (f64, f64, f64)| {
        if let Some(square) = square(x, y) {
            Host::of(lua).gallery.map[square] = tile as u32;
        }
        Ok(())
    })?;
    offer(lua, globals, "C_getmapsquare", |lua, (x, y)| {
        Ok(square(x, y).map(|square| Host::of(lua).gallery.map[square]))
    })?;
    offer(lua, globals, "C_getmapsize", |_, ()| Ok((MAP, MAP)))?;
    offer(lua, shared, "add_bar", |lua, (left, top, width, height): (f32, f32, f32, f32)| {
        let bars = &mut Host::of(lua).gallery.bars;
        has_room(bars.len(), MOST, "bars")?;
        bars.push(Bar { left, top, width, height, share: 1.0 });
        Ok(bars.len() - 1)
    })?;
    offer(lua, shared, "fill_bar", |lua, (bar, share): (usize, Number)| {
        if let Some(bar) = Host::of(lua).gallery.bars.get_mut(bar) {
            bar.share = share.0.unwrap_or(0.0).clamp(0.0, 1.0) as f32;
        }
        Ok(())
    })
}
