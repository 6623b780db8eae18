//! One value for each character, in and out as whole arrays.

use std::ffi::{c_char, c_void};

use bytemuck::Contiguous;
use teem::world::KindId;
use teem::{Column, Goal, Handle, World};

use crate::arguments::{array, array_mut, choice, each, output, text};
use crate::error::{Failure, Outcome, TeemResult, guard};
use crate::geometry;
use crate::geometry::TeemHandle;
use crate::goals::TeemGoal;
use crate::kinds::TeemKind;
use crate::registry::Id;
use crate::world::{TeemWorld, WorldObject};

/// A value that every character has, with its type. A whole column is in the order of `TEEM_COLUMN_HANDLE`, which changes only
/// when someone comes or goes.
#[derive(Clone, Copy, Contiguous)]
#[repr(u32)]
pub enum TeemColumn {
    /// `TeemHandle`: who it is. It cannot be written.
    Handle = 0,
    /// `TeemKind`: what it is. It cannot be written.
    Kind = 1,
    /// `uint64_t`: your own number for it.
    UserId = 2,
    /// `TeemVec3`: where its feet are. Changing it teleports.
    Position = 3,
    /// `TeemVec3`: metres a second. One whom you have taken over keeps what you write.
    Velocity = 4,
    /// `float`: the way that it means to face, in radians from +Z towards +X.
    Heading = 5,
    /// `float`: the way that its model faces. It cannot be written.
    Yaw = 6,
    /// `float`: metres from its centre that others keep out of.
    Radius = 7,
    /// `float`: its size relative to its kind.
    Scale = 8,
    /// `float`: its preferred speed.
    Speed = 9,
    /// `float`: whoever has the lower does more of the avoiding.
    Priority = 10,
    /// `TeemGoal`: what is left of its goal.
    Goal = 11,
    /// `uint32_t`: the index of its state, not counting those that stand for any. It cannot be written.
    State = 12,
    /// `uint32_t`: the index of its matched action, or `TEEM_NONE`. It cannot be written.
    Action = 13,
    /// `float`: how far through that action it is, from 0 to 1. It cannot be written.
    Phase = 14,
    /// `uint32_t`: a bit for each group that it is in.
    Groups = 15,
    /// `uint32_t`: the groups that it counts as enemies.
    Enemies = 16,
    /// `uint32_t`: the bits that its actions' conditions test.
    Capabilities = 17,
    /// `uint16_t`: the bits that its states' transitions test.
    Inputs = 18,
}

/// An index that stands for none.
pub const TEEM_NONE: u32 = 0xFFFF_FFFF;

/// The number of the first column that a host adds.
const FIRST_ADDED: u32 = 1024;

/// A column by the type of its values.
enum Typed {
    Handle(Column<Handle>),
    Kind(Column<KindId>),
    Goal(Column<Goal>),
    Vector(Column<[f32; 3]>),
    Float(Column<f32>),
    Bits16(Column<u16>),
    Bits32(Column<u32>),
    Bits64(Column<u64>),
}

impl WorldObject {
    pub fn added_column(&self, number: u32) -> Outcome<Column<f32>> {
        let column =
            number.checked_sub(FIRST_ADDED).and_then(|index| self.columns.get(index as usize));
        let problem = || format!("is {number}, which teem_column_add did not give for this world");
        column.copied().ok_or_else(|| Failure::invalid("column", problem()))
    }

    /// Refuses values of the wrong size.
    fn column(&self, number: u32, value_size: usize) -> Outcome<Typed> {
        let column = if number >= FIRST_ADDED {
            Typed::Float(self.added_column(number)?)
        } else {
            Typed::built_in(choice(number, "column")?)
        };
        let expected = column.value_size();
        if value_size != expected {
            let problem =
                format!("is {value_size}, but a value of this column has {expected} bytes");
            return Err(Failure::invalid("value_size", problem));
        }
        Ok(column)
    }
}

fn read<T: Copy>(
    world: &World,
    column: Column<T>,
    some: Option<&[Handle]>,
    values: &mut [T],
) -> Outcome {
    let Some(handles) = some else { return Ok(world.read(column, values)?) };
    for (index, (value, &handle)) in values.iter_mut().zip(handles).enumerate() {
        *value = world
            .get(column, handle)
            .map_err(|error| Failure::from(error).within("handles", index))?;
    }
    Ok(())
}

/// For a column whose values C spells another way.
fn read_converted<T: Copy, Converted: From<T>>(
    world: &World,
    column: Column<T>,
    blank: T,
    some: Option<&[Handle]>,
    values: &mut [std::mem::MaybeUninit<Converted>],
) -> Outcome {
    let mut own = vec![blank; values.len()];
    read(world, column, some, &mut own)?;
    for (value, own) in values.iter_mut().zip(own) {
        value.write(own.into());
    }
    Ok(())
}

fn write<T: Copy>(
    world: &mut World,
    column: Column<T>,
    some: Option<&[Handle]>,
    values: &[T],
) -> Outcome {
    match some {
        Some(handles) => world.write_some(column, handles, values)?,
        None => world.write(column, values)?,
    }
    Ok(())
}

impl Typed {
    fn built_in(column: TeemColumn) -> Self {
        match column {
            TeemColumn::Handle => Self::Handle(Column::HANDLE),
            TeemColumn::Kind => Self::Kind(Column::KIND),
            TeemColumn::UserId => Self::Bits64(Column::USER_ID),
            TeemColumn::Position => Self::Vector(Column::POSITION),
            TeemColumn::Velocity => Self::Vector(Column::VELOCITY),
            TeemColumn::Heading => Self::Float(Column::HEADING),
            TeemColumn::Yaw => Self::Float(Column::YAW),
            TeemColumn::Radius => Self::Float(Column::RADIUS),
            TeemColumn::Scale => Self::Float(Column::SCALE),
            TeemColumn::Speed => Self::Float(Column::SPEED),
            TeemColumn::Priority => Self::Float(Column::PRIORITY),
            TeemColumn::Goal => Self::Goal(Column::GOAL),
            TeemColumn::State => Self::Bits32(Column::STATE),
            TeemColumn::Action => Self::Bits32(Column::ACTION),
            TeemColumn::Phase => Self::Float(Column::PHASE),
            TeemColumn::Groups => Self::Bits32(Column::GROUPS),
            TeemColumn::Enemies => Self::Bits32(Column::ENEMIES),
            TeemColumn::Capabilities => Self::Bits32(Column::CAPABILITIES),
            TeemColumn::Inputs => Self::Bits16(Column::INPUTS),
        }
    }

    fn value_size(&self) -> usize {
        match self {
            Self::Handle(_) => size_of::<TeemHandle>(),
            Self::Kind(_) => size_of::<TeemKind>(),
            Self::Goal(_) => size_of::<TeemGoal>(),
            Self::Vector(_) => size_of::<[f32; 3]>(),
            Self::Float(_) | Self::Bits32(_) => size_of::<u32>(),
            Self::Bits16(_) => size_of::<u16>(),
            Self::Bits64(_) => size_of::<u64>(),
        }
    }

    unsafe fn read(
        self,
        world: &World,
        some: Option<&[Handle]>,
        values: *mut c_void,
        count: usize,
    ) -> Outcome {
        macro_rules! values {
            () => {
                array_mut(values.cast(), count, "values")?
            };
        }
        match self {
            Self::Handle(column) => read(world, column, some, values!()),
            Self::Vector(column) => read(world, column, some, values!()),
            Self::Float(column) => read(world, column, some, values!()),
            Self::Bits16(column) => read(world, column, some, values!()),
            Self::Bits32(column) => read(world, column, some, values!()),
            Self::Bits64(column) => read(world, column, some, values!()),
            Self::Kind(column) => {
                read_converted::<_, TeemKind>(world, column, KindId::from_bits(0), some, values!())
            }
            Self::Goal(column) => {
                read_converted::<_, TeemGoal>(world, column, Goal::Stand, some, values!())
            }
        }
    }

    unsafe fn write(
        self,
        world: &mut World,
        some: Option<&[Handle]>,
        values: *const c_void,
        count: usize,
    ) -> Outcome {
        macro_rules! values {
            () => {
                array(values.cast(), count, "values")?
            };
        }
        match self {
            Self::Vector(column) => write(world, column, some, values!()),
            Self::Float(column) => write(world, column, some, values!()),
            Self::Bits16(column) => write(world, column, some, values!()),
            Self::Bits32(column) => write(world, column, some, values!()),
            Self::Bits64(column) => write(world, column, some, values!()),
            Self::Goal(column) => {
                let goals = each(values!(), "values", TeemGoal::own)?;
                let written = write(world, column, some, &goals);
                if written.is_err() {
                    // Teem's own error has no index for a goal that is off the level.
                    each(&goals, "values", |goal| Ok(world.check_goal(goal)?))?;
                }
                written
            }
            Self::Handle(_) | Self::Kind(_) => Err(Failure::invalid("column", "cannot be written")),
        }
    }
}

/// Fills an array with everyone's value of a column: a `TeemColumn`, or one that you have added. `count` must be the world's, and
/// `value_size` the size of one value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_column_read(
    world: TeemWorld,
    column: u32,
    values: *mut c_void,
    count: usize,
    value_size: usize,
) -> TeemResult {
    guard(|| {
        world.read(|object| {
            object.column(column, value_size)?.read(object.world(), None, values, count)
        })
    })
}

/// The same for `count` characters of your choice.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_column_read_some(
    world: TeemWorld,
    column: u32,
    handles: *const TeemHandle,
    values: *mut c_void,
    count: usize,
    value_size: usize,
) -> TeemResult {
    guard(|| {
        let some = Some(geometry::handles(handles, count, "handles")?);
        world.read(|object| {
            object.column(column, value_size)?.read(object.world(), some, values, count)
        })
    })
}

/// Replaces everyone's value of a column. Those that are as they were have no effect, so a column can be read, edited and written
/// back. If any is refused, none changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_column_write(
    world: TeemWorld,
    column: u32,
    values: *const c_void,
    count: usize,
    value_size: usize,
) -> TeemResult {
    guard(|| {
        world.change(|object| {
            object.column(column, value_size)?.write(object.world_mut(), None, values, count)
        })
    })
}

/// The same for `count` characters of your choice.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_column_write_some(
    world: TeemWorld,
    column: u32,
    handles: *const TeemHandle,
    values: *const c_void,
    count: usize,
    value_size: usize,
) -> TeemResult {
    guard(|| {
        let some = Some(geometry::handles(handles, count, "handles")?);
        world.change(|object| {
            object.column(column, value_size)?.write(object.world_mut(), some, values, count)
        })
    })
}

/// Gives every character a `float` of your own, such as health, which starts at `initial`. States can test it and add to it. It is
/// hashed and saved under `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_column_add(
    world: TeemWorld,
    name: *const c_char,
    initial: f32,
    column: *mut u32,
) -> TeemResult {
    guard(|| {
        let column = output(column, "column")?;
        let name = text(name, "name")?;
        world.change(|object| {
            let added = object.world_mut().add_column(name, initial)?;
            column.write(FIRST_ADDED + object.columns.len() as u32);
            object.columns.push(added);
            object.is_extended = true;
            Ok(())
        })
    })
}
