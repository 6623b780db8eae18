//! One value for each character, in and out as whole arrays.

use pyo3::prelude::*;
use teem::checks::unknown;
use teem::movement::Progress;
use teem::world::{KindId, Status};
use teem::{Column, Handle, World};

use crate::arrays::Values;
use crate::errors::{argument, failure};

#[derive(Clone, Copy)]
enum Typed {
    Vector(Column<[f32; 3]>),
    Float(Column<f32>),
    Bits16(Column<u16>),
    Bits32(Column<u32>),
    Kind,
    Name(for<'a> fn(&Status<'a>) -> Option<&'a str>),
}

const BUILT_IN: [(&str, Typed); 17] = [
    ("position", Typed::Vector(Column::POSITION)),
    ("velocity", Typed::Vector(Column::VELOCITY)),
    ("heading", Typed::Float(Column::HEADING)),
    ("yaw", Typed::Float(Column::YAW)),
    ("speed", Typed::Float(Column::SPEED)),
    ("radius", Typed::Float(Column::RADIUS)),
    ("priority", Typed::Float(Column::PRIORITY)),
    ("scale", Typed::Float(Column::SCALE)),
    ("kind", Typed::Kind),
    ("progress", Typed::Name(|status| Some(progress_name(status.progress)))),
    ("state", Typed::Name(|status| Some(status.state))),
    ("action", Typed::Name(|status| status.action)),
    ("phase", Typed::Float(Column::PHASE)),
    ("groups", Typed::Bits32(Column::GROUPS)),
    ("enemies", Typed::Bits32(Column::ENEMIES)),
    ("capabilities", Typed::Bits32(Column::CAPABILITIES)),
    ("inputs", Typed::Bits16(Column::INPUTS)),
];

fn progress_name(progress: Progress) -> &'static str {
    match progress {
        Progress::Moving => "moving",
        Progress::Waiting => "waiting",
        Progress::NoWay => "no_way",
        Progress::HeldUp => "held_up",
        Progress::OnLink(_) => "on_link",
        _ => "idle",
    }
}

/// The built-in columns, and then the scenario's. One of those that has a built-in name is `column.NAME`.
fn all(world: &World) -> impl Iterator<Item = (String, Typed)> {
    let added = world.column_names().filter_map(|name| {
        let prefix =
            if BUILT_IN.iter().any(|&(built_in, _)| built_in == name) { "column." } else { "" };
        Some((format!("{prefix}{name}"), Typed::Float(world.find_column(name)?)))
    });
    BUILT_IN.into_iter().map(|(name, column)| (name.into(), column)).chain(added)
}

pub fn names(world: &World) -> Vec<String> {
    all(world).map(|(name, _)| name).collect()
}

fn find(world: &World, name: &str) -> PyResult<Typed> {
    let found = all(world).find(|(own, _)| own == name).map(|(_, column)| column);
    found.ok_or_else(|| {
        argument("column", unknown("column", name, names(world).iter().map(String::as_str)))
    })
}

fn values<T: Clone>(
    world: &World,
    column: Column<T>,
    handles: Option<&[Handle]>,
    blank: T,
) -> PyResult<Vec<T>> {
    let values = match handles {
        Some(handles) => handles.iter().map(|&handle| world.get(column, handle)).collect(),
        None => {
            let mut values = vec![blank; world.len()];
            world.read(column, &mut values).map(|()| values)
        }
    };
    values.map_err(failure)
}

pub fn read(world: &World, name: &str, handles: Option<&[Handle]>) -> PyResult<Values> {
    Ok(match find(world, name)? {
        Typed::Vector(column) => Values::Vectors(values(world, column, handles, [0.0; 3])?),
        Typed::Float(column) => Values::Floats(values(world, column, handles, 0.0)?),
        Typed::Bits16(column) => {
            Values::integers(values(world, column, handles, 0)?.into_iter().map(i64::from))
        }
        Typed::Bits32(column) => {
            Values::integers(values(world, column, handles, 0)?.into_iter().map(i64::from))
        }
        Typed::Kind => {
            let kinds = values(world, Column::KIND, handles, KindId::from_bits(0))?;
            Values::integers(kinds.into_iter().map(|kind| kind.to_bits() as i64))
        }
        Typed::Name(name_of) => {
            let handles = values(world, Column::HANDLE, handles, Handle::default())?;
            Values::names(handles.into_iter().map(|handle| name_of(&world.status(handle).ok()?)))
        }
    })
}

pub fn replace<T: Copy>(
    world: &mut World,
    column: Column<T>,
    handles: Option<&[Handle]>,
    values: &[T],
) -> Result<(), teem::Error> {
    match handles {
        Some(handles) => world.write_some(column, handles, values),
        None => world.write(column, values),
    }
}

fn bits<T: TryFrom<i64>>(values: Vec<i64>) -> PyResult<Vec<T>> {
    let narrow = |(index, value): (usize, i64)| {
        let problem = || format!("{value} is not a set of {} bits", 8 * size_of::<T>());
        T::try_from(value).map_err(|_| argument(format!("values[{index}]"), problem()))
    };
    values.into_iter().enumerate().map(narrow).collect()
}

pub fn write(
    world: &mut World,
    name: &str,
    handles: Option<&[Handle]>,
    values: Values,
) -> PyResult<()> {
    let written = match (find(world, name)?, values) {
        (Typed::Vector(column), Values::Vectors(values)) => {
            replace(world, column, handles, &values)
        }
        (Typed::Float(column), Values::Floats(values)) => replace(world, column, handles, &values),
        (Typed::Bits16(column), Values::Integers(values)) => {
            replace(world, column, handles, &bits(values)?)
        }
        (Typed::Bits32(column), Values::Integers(values)) => {
            replace(world, column, handles, &bits(values)?)
        }
        _ => return Err(argument("column", format!("{name} cannot be written"))),
    };
    written.map_err(|error| argument(format!("values of {name}"), error))
}
