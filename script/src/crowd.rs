//! The calls that only characters have.

use mlua::{FromLua, IntoLua, Lua, Value as LuaValue, Variadic};
use teem_world::{Area, Command, Error, FieldId, Goal, Handle, PathSettings, Value};

use crate::budget::{Name, charge, charge_sandbox};
use crate::host::{Host, Id, has_room};
use crate::sandbox::offer;
use crate::strangers;

/// The most neighbours that a character can have and still be in the next step's search, which holds everyone's at once.
const MOST_BATCHED: usize = 256;
/// The instructions that asking for neighbours counts as, and giving a script each one.
const SEARCH_COST: f64 = 100.0;
const NEIGHBOUR_COST: f64 = 50.0;
/// The same for setting a timer, and for finding a path.
const TIMER_COST: f64 = 5000.0;
const PATH_COST: f64 = 50_000.0;
/// Metres at which a character follows another, unless its script says.
const FOLLOWING_DISTANCE: f32 = 1.5;
/// The timers in a world beyond which scripts can set no more.
const MOST_TIMERS: usize = 1_000_000;

pub(crate) fn refused(error: Error) -> mlua::Error {
    mlua::Error::runtime(error)
}

/// The handle of a character.
pub(crate) struct Member(pub Handle);

impl FromLua for Member {
    fn from_lua(value: LuaValue, lua: &Lua) -> mlua::Result<Self> {
        match Id::from_lua(value, lua)? {
            Id::Character(handle) => Ok(Self(handle)),
            Id::Sprite(_) => Err(mlua::Error::runtime("a character is needed, not a sprite")),
        }
    }
}

/// It becomes its object, or a table with just an `objnum`.
impl IntoLua for Member {
    fn into_lua(self, lua: &Lua) -> mlua::Result<LuaValue> {
        let host = Host::of(lua);
        let scripted = host.characters.get(&self.0).and_then(|serial| host.objects.get(serial));
        let known = scripted.map(|object| object.table.clone());
        drop(host);
        known.map_or_else(|| strangers::table_of(lua, self.0), Ok).map(LuaValue::Table)
    }
}

/// A field's value.
pub(crate) struct Datum(pub Value);

impl IntoLua for Datum {
    fn into_lua(self, lua: &Lua) -> mlua::Result<LuaValue> {
        match self.0 {
            Value::Bool(value) => value.into_lua(lua),
            Value::Integer(value) => value.into_lua(lua),
            Value::Float(value) => value.into_lua(lua),
            Value::Vector(value) => value.into_lua(lua),
            Value::Text(value) => value.into_lua(lua),
            Value::Bytes(value) => lua.create_string(value).map(LuaValue::String),
            Value::List(values) => {
                lua.create_sequence_from(values.into_iter().map(Self)).map(LuaValue::Table)
            }
            _ => Ok(LuaValue::Nil),
        }
    }
}

/// Lua's value as a field's, of the same type as `like` where it can be.
fn datum(lua: &Lua, value: LuaValue, like: Option<&Value>, depth: usize) -> mlua::Result<Value> {
    // A list can hold one long string many times over, and each is copied.
    charge(lua, value.as_string().map_or(1, |text| text.as_bytes().len()) as f64)?;
    Ok(match (value, like) {
        (LuaValue::Boolean(value), _) => value.into(),
        (LuaValue::Integer(value), Some(Value::Float(_))) => (value as f32).into(),
        (LuaValue::Integer(value), _) => value.into(),
        (LuaValue::Number(value), Some(Value::Integer(_))) if value.fract() == 0.0 => {
            (value as i64).into()
        }
        (LuaValue::Number(value), _) => (value as f32).into(),
        (LuaValue::String(value), Some(Value::Bytes(_))) => Value::Bytes(value.as_bytes().to_vec()),
        (LuaValue::String(value), _) => value.to_string_lossy().into(),
        (LuaValue::Table(list), Some(Value::Vector(_))) => {
            [list.raw_get::<f32>(1)?, list.raw_get(2)?, list.raw_get(3)?].into()
        }
        (LuaValue::Table(list), _)
            if depth < 3 && list.sequence_values::<bool>().nth(256 >> (2 * depth)).is_none() =>
        {
            Value::List(
                list.sequence_values()
                    .map(|value| datum(lua, value?, None, depth + 1))
                    .collect::<mlua::Result<_>>()?,
            )
        }
        _ => {
            return Err(mlua::Error::runtime(
                "a field holds a boolean, a number, a string, or a short list of those",
            ));
        }
    })
}

fn apply(lua: &Lua, Member(handle): Member, command: Command) -> mlua::Result<()> {
    Host::of(lua).world.apply(handle, command).map_err(refused)
}

fn set_goal(
    lua: &Lua,
    (member, Name(name), rest): (Member, Name, Variadic<LuaValue>),
) -> mlua::Result<()> {
    let given = |index: usize| rest.get(index).cloned().unwrap_or_default();
    let number = |index| {
        f32::from_lua(given(index), lua)
            .map_err(|_| mlua::Error::runtime(format!("argument {} must be a number", index + 3)))
    };
    let area =
        || Ok::<_, mlua::Error>(Area::new([number(0)?, number(1)?], [number(2)?, number(3)?]));
    let goal = match name.as_str() {
        "stand" => Goal::Stand,
        "direction" => Goal::Direction([number(0)?, number(1)?]),
        "reach" => Goal::Reach(area()?),
        "exit" => Goal::Exit(area()?),
        "wander" => Goal::Wander(area()?),
        "follow" => Goal::Follow(
            Member::from_lua(given(0), lua)?.0,
            number(1).unwrap_or(FOLLOWING_DISTANCE),
        ),
        _ => {
            return Err(refused(teem_world::checks::unknown(
                "goal",
                &name,
                ["stand", "direction", "reach", "exit", "wander", "follow"].into_iter(),
            )));
        }
    };
    apply(lua, member, Command::SetGoal(goal))
}

fn set_timer(
    lua: &Lua,
    (Member(handle), seconds, tag): (Member, f32, Option<u32>),
) -> mlua::Result<()> {
    charge(lua, TIMER_COST)?;
    let world = &mut Host::of(lua).world;
    has_room(world.timer_count(), MOST_TIMERS, "timers")?;
    world.set_timer(seconds, tag.unwrap_or(0), Some(handle)).map(drop).map_err(refused)
}

/// A character's neighbours: the bits of their handles, and their distances. If it asked in the last step too, they have
/// been found already.
fn neighbours(
    lua: &Lua,
    (Member(handle), radius): (Member, f32),
) -> mlua::Result<(mlua::Table, Vec<f32>)> {
    let mut host = Host::of(lua);
    host.world.status(handle).map_err(refused)?;
    teem_world::checks::check_range("the radius", radius, 0.0, 1e6).map_err(refused)?;
    let Host { world, neighbours, .. } = &mut *host;
    let (mut found, looks) = neighbours.round(world, handle, radius);
    found.retain(|other| other.1 <= radius);
    if found.len() <= MOST_BATCHED
        && let Ok(object) = host.object(Id::Character(handle))
    {
        object.asked_radius = object.asked_radius.max(radius);
    }
    drop(host);
    charge(lua, SEARCH_COST)?;
    charge_sandbox(lua, looks as f64 + NEIGHBOUR_COST * found.len() as f64)?;
    let handles = lua.create_sequence_from(found.iter().map(|other| other.0.to_bits() as i64))?;
    Ok((handles, found.iter().map(|other| other.1).collect()))
}

/// Its points and its length, or two nils.
type Way = (Option<Vec<[f32; 3]>>, Option<f32>);

fn find_path(
    lua: &Lua,
    (from_x, from_z, to_x, to_z, radius): (f32, f32, f32, f32, Option<f32>),
) -> mlua::Result<Way> {
    charge(lua, PATH_COST)?;
    let Some(level) = Host::of(lua).world.level().cloned() else {
        let across = to_x - from_x;
        let along = to_z - from_z;
        return Ok((
            Some(vec![[from_x, from_z, 0.0], [to_x, to_z, 0.0]]),
            Some((across * across + along * along).sqrt()),
        ));
    };
    let mut settings = PathSettings::default();
    settings.radius = radius.unwrap_or(settings.radius);
    let ends = level.ground([from_x, from_z], None).zip(level.ground([to_x, to_z], None));
    match ends.map_or(Err(Error::NoPath), |(from, to)| level.path(from, to, &settings)) {
        Ok(path) => {
            Ok((Some(path.points.iter().map(|&[x, y, z]| [x, z, y]).collect()), Some(path.length)))
        }
        Err(Error::NoPath) => Ok((None, None)),
        Err(error) => Err(refused(error)),
    }
}

fn play_action(lua: &Lua, (Member(handle), Name(name)): (Member, Name)) -> mlua::Result<()> {
    let world = &mut Host::of(lua).world;
    world
        .animate(handle)
        .and_then(|mut animate| animate.play_action(&name))
        .map(drop)
        .map_err(refused)
}

fn stop_action(lua: &Lua, (Member(handle), Name(name)): (Member, Name)) -> mlua::Result<()> {
    let world = &mut Host::of(lua).world;
    world.animate(handle).and_then(|mut animate| animate.stop_action(&name)).map_err(refused)
}

/// The field of this name, and a character's value of it.
fn field(lua: &Lua, handle: Handle, name: &str) -> mlua::Result<(FieldId, Value)> {
    let world = &Host::of(lua).world;
    let field = world.find_field(name).map_err(refused)?;
    Ok((field, world.field(handle, field).map_err(refused)?.clone()))
}

fn get_field(lua: &Lua, (Member(handle), Name(name)): (Member, Name)) -> mlua::Result<Datum> {
    let (_, value) = field(lua, handle, &name)?;
    Ok(Datum(value))
}

fn set_field(
    lua: &Lua,
    (Member(handle), Name(name), value): (Member, Name, LuaValue),
) -> mlua::Result<()> {
    let (field, old) = field(lua, handle, &name)?;
    let value = datum(lua, value, Some(&old), 0)?;
    Host::of(lua).world.set_field(handle, field, value).map(drop).map_err(refused)
}

pub(crate) fn offer_all(lua: &Lua) -> mlua::Result<()> {
    let globals = &lua.globals();
    offer(lua, globals, "C_obj_setGoal", set_goal)?;
    offer(lua, &crate::sandbox::shared(lua)?, "neighbours", neighbours)?;
    offer(lua, globals, "C_findpath", find_path)?;
    offer(lua, globals, "C_obj_setSpeed", |lua, (member, speed)| {
        apply(lua, member, Command::SetSpeed(speed))
    })?;
    offer(lua, globals, "C_obj_setInput", |lua, (member, bit, is_on)| {
        apply(lua, member, Command::SetInput(bit, is_on))
    })?;
    offer(lua, globals, "C_obj_setCapabilities", |lua, (member, bits)| {
        apply(lua, member, Command::SetCapabilities(bits))
    })?;
    offer(lua, globals, "C_obj_playAction", play_action)?;
    offer(lua, globals, "C_obj_stopAction", stop_action)?;
    offer(lua, globals, "C_obj_getState", |lua, Member(handle)| {
        Host::of(lua)
            .world
            .status(handle)
            .map(|status| (status.state.to_owned(), status.action.map(str::to_owned)))
            .map_err(refused)
    })?;
    offer(lua, globals, "C_obj_setTimer", set_timer)?;
    offer(lua, globals, "C_addfield", |lua, (Name(name), default): (Name, LuaValue)| {
        let default = datum(lua, default, None, 0)?;
        Host::of(lua).keep(name.len())?;
        Host::of(lua).world.add_field(name, default).map(drop).map_err(refused)
    })?;
    offer(lua, globals, "C_obj_getField", get_field)?;
    offer(lua, globals, "C_obj_setField", set_field)?;
    offer(lua, globals, "C_gettime", |lua, ()| Ok(Host::of(lua).world.time()))
}
