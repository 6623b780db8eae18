//! Adding and removing characters.

use teem_simd::maths::{atan2, wrap_angle};

use super::table::{Drive, Table};
use super::{Kind, State, World};
use crate::action::{self, Matcher};
use crate::body::Body;
use crate::error::{Error, check_range, invalid};
use crate::filter::{self, Sample};
use crate::motion::{Goal, Steering, check_position, mode};
use crate::random::Random;
use crate::table::{Handle, Location};
use crate::{character, limits};

/// Events that are made room for, per character, so that a step need not.
const EVENTS_PER_CHARACTER: usize = 4;

/// How one character starts. It starts at rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spawn {
    position: [f32; 3],
    heading: Option<f32>,
    goal: Goal,
    speed: f32,
    scale: Option<f32>,
    variation: Option<u32>,
    fed: bool,
}

impl Spawn {
    /// A character that stands at `position`, in metres, within 20 km of the origin on each axis.
    pub fn at(position: impl Into<[f32; 3]>) -> Self {
        let position = position.into();
        Self {
            position,
            heading: None,
            goal: Goal::Stand,
            speed: 1.34,
            scale: None,
            variation: None,
            fed: false,
        }
    }

    /// Radians from +Z towards +X. Default: towards the goal, or else 0.
    pub fn heading(self, radians: f32) -> Self {
        Self { heading: Some(radians), ..self }
    }

    /// What it does. Default: stand.
    pub fn goal(self, goal: Goal) -> Self {
        Self { goal, ..self }
    }

    /// The preferred speed, 0 to 1,000 metres per second. Default 1.34.
    pub fn speed(self, metres_per_second: f32) -> Self {
        Self { speed: metres_per_second, ..self }
    }

    /// Its size relative to its kind, 0.01 to 100. Its stride follows. Default 1, but
    /// the built-in person varies by 8% either way.
    pub fn scale(self, scale: f32) -> Self {
        Self { scale: Some(scale), ..self }
    }

    /// Bits that choose its colours. Default: drawn from the seed.
    pub fn variation(self, bits: u32) -> Self {
        Self { variation: Some(bits), ..self }
    }

    /// Moves it by [`Command::Sample`](crate::Command::Sample) instead of by a goal.
    pub fn fed(self) -> Self {
        Self { fed: true, ..self }
    }

    fn check(&self) -> Result<(), Error> {
        check_position(self.position)?;
        check_range("the heading", self.heading.unwrap_or(0.0), -limits::ANGLE, limits::ANGLE)?;
        check_range("the speed", self.speed, 0.0, limits::SPEED)?;
        check_range("the scale", self.scale.unwrap_or(1.0), 0.01, 100.0)?;
        if self.fed && self.goal != Goal::Stand {
            return Err(invalid("a fed character", "cannot have a goal"));
        }
        self.goal.check()
    }
}

impl World {
    /// Adds characters of one kind, and returns their handles in order. If any is invalid, none
    /// is added.
    pub fn spawn(
        &mut self,
        kind: Kind,
        spawns: impl IntoIterator<Item = Spawn>,
    ) -> Result<Vec<Handle>, Error> {
        let first = self.state.first_table(kind)?;
        let room = limits::CHARACTERS - self.len();
        let too_many =
            || invalid("a world", format!("holds at most {} characters", limits::CHARACTERS));
        let spawns = spawns.into_iter();
        if spawns.size_hint().0 > room {
            return Err(too_many());
        }
        let spawns: Vec<Spawn> = spawns.take(room + 1).collect();
        if spawns.len() > room {
            return Err(too_many());
        }
        spawns.iter().try_for_each(Spawn::check)?;

        let total = self.len() + spawns.len();
        let state = &mut self.state;
        let fed = spawns.iter().filter(|spawn| spawn.fed).count();
        let old_rows = [first, first + 1].map(|table| state.tables[table].rows());
        state.tables[first].reserve(spawns.len() - fed);
        state.tables[first + 1].reserve(fed);
        state.events.reserve((total * EVENTS_PER_CHARACTER).saturating_sub(state.events.len()));
        state.pending.reserve(total.saturating_sub(state.pending.len()));

        let handles =
            spawns.iter().map(|spawn| state.add(first + usize::from(spawn.fed), spawn)).collect();
        for (table, old_rows) in state.tables[first..].iter_mut().zip(old_rows) {
            table.take_entries(&mut state.pending);
            start_matchers(table, old_rows);
        }
        Ok(handles)
    }

    /// Removes characters. If any handle is stale, none is removed.
    pub fn despawn(&mut self, handles: &[Handle]) -> Result<(), Error> {
        handles.iter().try_for_each(|&handle| self.state.slots.find(handle).map(drop))?;
        handles.iter().for_each(|&handle| self.state.remove(handle));
        Ok(())
    }
}

fn start_matchers(table: &mut Table, from_row: usize) {
    let list = &character::data(&table.character).actions;
    for row in from_row..table.handles.len() {
        let body = table.bodies.get(row);
        table.matchers.edit(row, |matcher| action::reference::start(list, matcher, &body));
    }
}

impl State {
    fn add(&mut self, index: usize, spawn: &Spawn) -> Handle {
        let mut random = Random::new(self.seed, self.spawned);
        self.spawned += 1;
        let table = &mut self.tables[index];
        let handle = self.slots.insert(Location { table: index as u32, row: table.rows() as u32 });

        let [x, _, z] = spawn.position;
        let mut steering =
            Steering { speed: spawn.speed, random: random.word(), ..Steering::default() };
        spawn.goal.apply(&mut steering, [x, z]);
        let heading = spawn.heading.map_or_else(
            || match steering.mode {
                mode::STAND | mode::DIRECTION => atan2(steering.target[0], steering.target[1]),
                _ => atan2(steering.target[0] - x, steering.target[1] - z),
            },
            wrap_angle,
        );
        match &mut table.drive {
            Drive::Steered(column) => column.push(steering),
            Drive::Fed(filters) => {
                let sample = Sample::new(self.time, spawn.position, heading);
                filters.push(filter::reset(
                    &self.filter,
                    &sample,
                    self.time,
                    self.filter.initial_latency,
                ));
            }
        }
        let spread = character::data(&table.character).model.size_spread;
        let scale = spawn.scale.unwrap_or(1.0 + spread * (random.unit() - random.unit()));
        table.handles.push(handle);
        table.bodies.push(Body { position: spawn.position, heading, scale, ..Body::default() });
        table.machines.start(random.word());
        table.matchers.push(Matcher { yaw: heading, random: random.word(), ..Matcher::default() });
        table.variations.push(spawn.variation.unwrap_or(random.word()));
        handle
    }

    /// Removes a character, if it is still there.
    pub(super) fn remove(&mut self, handle: Handle) {
        let Ok(location) = self.slots.find(handle) else { return };
        self.slots.remove(handle);
        if let Some(moved) = self.tables[location.table as usize].swap_remove(location.row as usize)
        {
            self.slots.moved(moved, location);
        }
    }
}
