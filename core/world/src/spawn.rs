//! Adding and removing characters.

use teem_animation::action::{self, Matcher};
use teem_animation::character;
pub(crate) use teem_animation::pose::Look;
use teem_navigation::level::Place;
pub(crate) use teem_navigation::motion::journey::{Journey, mode};
use teem_navigation::motion::{Steering, aim};
use teem_navigation::route::Goal;
use teem_simd::maths::{atan2, wrap_angle};
use teem_table::body::{Body, Standing};
use teem_table::error::{Error, check_range, invalid};
use teem_table::placement::check_position;
use teem_table::random::Random;
use teem_table::{Handle, Location, limits};

use super::movement::passes::{mesh_of, stand};
use super::table::{Drive, Table};
use super::{KindId, World};
use crate::feeds::{Filtering, Sample};
use crate::world::State;

/// Events that are made room for, per character, so that a step need not.
const EVENTS_PER_CHARACTER: usize = 4;

/// How one character starts. It starts at rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spawn {
    position: [f32; 3],
    heading: Option<f32>,
    goal: Goal,
    speed: f32,
    radius: Option<f32>,
    priority: f32,
    delay: f32,
    scale: Option<f32>,
    variation: Option<u32>,
    look: Look,
    groups: u32,
    /// Its filter, if it is fed.
    fed: Option<Filtering>,
    /// Whether its machine runs. That of a server's twin does not.
    pub(crate) thinks: bool,
}

impl Spawn {
    /// A character that stands at `position`, in metres, within 20 km of the origin on each axis.
    /// In a level it is put on the floor nearest to that height.
    pub fn at(position: impl Into<[f32; 3]>) -> Self {
        let position = position.into();
        Self {
            position,
            heading: None,
            goal: Goal::Stand,
            speed: 1.34,
            radius: None,
            priority: 1.0,
            delay: 0.0,
            scale: None,
            variation: None,
            look: Look::default(),
            groups: 1,
            fed: None,
            thinks: true,
        }
    }

    /// Radians from +Z towards +X, up to 10,000 either way. Default: towards the goal, or else 0.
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

    /// Metres from its centre that others and walls are kept out of, 0.01 to 100. Default: that of the world's
    /// [movement](teem_navigation::Movement::radius).
    pub fn radius(self, metres: f32) -> Self {
        Self { radius: Some(metres), ..self }
    }

    /// From 0.001 to 1,000. Of two characters, one with nine times the other's priority does a tenth
    /// of the avoiding, and goes first in a jam. Default 1.
    pub fn priority(self, priority: f32) -> Self {
        Self { priority, ..self }
    }

    /// Seconds that it holds its place before setting off, up to a day. Default 0.
    pub fn delay(self, seconds: f32) -> Self {
        Self { delay: seconds, ..self }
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

    /// Multiplies its colours by this one, in sRGB. Default white.
    pub fn tint(self, colour: [u8; 3]) -> Self {
        Self { look: self.look.tinted(colour), ..self }
    }

    /// Leaves these [parts](teem_animation::Character::part_bits) of it undrawn. Default none.
    pub fn hide_parts(self, bits: u32) -> Self {
        Self { look: Look { hidden_parts: bits, ..self.look }, ..self }
    }

    /// Moves it by [`Command::Sample`](crate::Command::Sample) instead of by a goal. Others
    /// avoid it, and it avoids nothing.
    pub fn fed(self) -> Self {
        self.filtered(Filtering::Avatar)
    }

    /// As [`Self::fed`], with another filter than [`Filtering::Avatar`].
    pub fn filtered(self, filtering: Filtering) -> Self {
        Self { fed: Some(filtering), ..self }
    }

    /// A bit for each of 32 groups that it is in, for [`Input::Near`](crate::Input::Near) and traps. Default 1.
    pub fn groups(self, bits: u32) -> Self {
        Self { groups: bits, ..self }
    }

    fn check(&self) -> Result<(), Error> {
        check_position(self.position)?;
        check_range("the heading", self.heading.unwrap_or(0.0), -limits::ANGLE, limits::ANGLE)?;
        check_range("the speed", self.speed, 0.0, limits::SPEED)?;
        check_range("the scale", self.scale.unwrap_or(1.0), 0.01, 100.0)?;
        if self.fed.is_some() && self.goal != Goal::Stand {
            return Err(invalid("a fed character", "cannot have a goal"));
        }
        check_range("the radius", self.radius.unwrap_or(1.0), 0.01, limits::RADIUS)?;
        check_range("the priority", self.priority, 0.001, 1000.0)?;
        check_range("the delay", self.delay, 0.0, limits::DURATION)
    }
}

impl World {
    /// Adds characters of one kind, and returns their handles in order. If any is invalid, none
    /// is added. A world holds up to 16,000,000.
    pub fn spawn(
        &mut self,
        kind: KindId,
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
        // An iterator that does not tell its length is read no further than its first fault.
        let mut checked = Vec::with_capacity(spawns.size_hint().0);
        for spawn in spawns.take(room + 1) {
            spawn.check()?;
            checked.push(spawn);
        }
        let spawns = checked;
        if spawns.len() > room {
            return Err(too_many());
        }
        spawns
            .iter()
            .filter_map(|spawn| spawn.fed)
            .try_for_each(|filtering| self.state.check_filtering(filtering))?;
        spawns
            .chunk_by(|a, b| a.goal == b.goal)
            .try_for_each(|alike| self.state.check_goal(&alike[0].goal))?;
        let level = mesh_of(&self.state.level);
        let on_level = level.iter().flat_map(|mesh| spawns.iter().map(move |spawn| (mesh, spawn)));
        let places = on_level.map(|(mesh, spawn)| {
            spawn.fed.is_none().then(|| mesh.find("the start", spawn.position)).transpose()
        });
        let places: Vec<Option<Place>> = places.collect::<Result<_, _>>()?;

        let total = self.len() + spawns.len();
        let state = &mut self.state;
        let fed = spawns.iter().filter(|spawn| spawn.fed.is_some()).count();
        let old_rows = [first, first + 1].map(|table| state.tables[table].rows());
        state.tables[first].reserve(spawns.len() - fed);
        state.tables[first + 1].reserve(fed);
        state.reserve(total);
        state.crowd.is_current = false;
        let handles = spawns
            .iter()
            .zip(places.into_iter().chain(std::iter::repeat(None)))
            .map(|(spawn, place)| state.add(first + usize::from(spawn.fed.is_some()), spawn, place))
            .collect();
        for (index, old_rows) in (first..).zip(old_rows) {
            let table = &mut state.tables[index];
            if table.rows() > old_rows {
                table.prepare_conduct();
                table.gear.iter_mut().for_each(|gear| gear.widen(0));
                state.take_entries(index, true);
                start_matchers(&mut state.tables[index], old_rows);
            }
        }
        Ok(handles)
    }

    /// Removes characters. If any handle is stale, as is that of one who has left by an exit, none is removed.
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
        let factor =
            table.sides.manners.as_ref().map_or(1.0, |manners| manners.get(row).speed_factor);
        table.matchers.edit(row, |matcher| action::reference::start(list, matcher, &body, factor));
    }
}

impl State {
    /// Makes room for what a step of this many characters needs.
    pub(crate) fn reserve(&mut self, total: usize) {
        for (events, each) in [(&mut self.events, EVENTS_PER_CHARACTER), (&mut self.pending, 1)] {
            teem_simd::reserve_untouched(events, (total * each).saturating_sub(events.len()));
        }
        self.slots.reserve(total);
        teem_simd::reserve_untouched(&mut self.settling, total);
        self.planner.reserve(total);
    }

    fn add(&mut self, index: usize, spawn: &Spawn, place: Option<Place>) -> Handle {
        let mut random = Random::new(self.seed, self.spawned);
        self.spawned += 1;
        let table = &mut self.tables[index];
        let handle = self.slots.insert(Location { table: index as u32, row: table.rows() as u32 });

        let Spawn { mut position, speed, priority, delay, .. } = *spawn;
        let radius = spawn.radius.unwrap_or(self.movement.radius);
        let (mut steering, mut journey) = (
            Steering { speed, priority, delay, random: random.word(), ..Steering::default() },
            Journey::default(),
        );
        journey.start(&mut steering, spawn.goal, &self.planner);
        if let Some((mesh, place)) = mesh_of(&self.level).zip(place) {
            stand(mesh, place, &mut steering, &mut position);
        }
        let ground = glam::Vec2::new(position[0], position[2]);
        let [x, z] = match journey.mode {
            _ if steering.aim_kind == aim::DIRECTION => steering.aim,
            mode::WANDER => [random.between(-1.0, 1.0), random.between(-1.0, 1.0)],
            mode::STOP.. => (journey.goal_area().entry(ground) - ground).into(),
            _ => [0.0; 2],
        };
        let heading = spawn.heading.map_or(atan2(x, z), wrap_angle);
        match &mut table.drive {
            Drive::Steered(steering_column, journeys) => {
                steering_column.push(steering);
                journeys.push(journey);
            }
            Drive::Fed(filters) => {
                let sample = Sample::new(self.time, spawn.position, heading);
                let style = spawn.fed.unwrap_or_default();
                filters.push(&self.filter, style, &sample, self.time);
                table.has_styles |= style != Filtering::Avatar;
            }
        }
        let spread = character::data(&table.character).model.size_spread;
        let scale = spawn.scale.unwrap_or(1.0 + spread * (random.unit() - random.unit()));
        table.handles.push(handle);
        table.bodies.push(Body { position, heading, scale, radius, ..Body::default() });
        match spawn.thinks {
            true => table.machines.start(random.word()),
            false => table.machines.push_dormant(),
        }
        table.matchers.push(Matcher { yaw: heading, random: random.word(), ..Matcher::default() });
        table.sides.push(&table.character, scale);
        table.standings.push(Standing { groups: spawn.groups, ..Standing::default() });
        table.conduct.push(spawn.goal);
        let energy = character::data(&table.character).settings.carrier.energy;
        table.gear.iter_mut().for_each(|gear| gear.push(energy));
        table.variations.push(spawn.variation.unwrap_or(random.word()));
        table.set_look(table.rows() - 1, spawn.look);
        handle
    }

    /// Removes a character, if it is still there.
    pub(crate) fn remove(&mut self, handle: Handle) {
        let Ok(location) = self.slots.find(handle) else { return };
        self.slots.remove(handle);
        self.timers.drop_those_of(handle);
        self.fields.values.remove(&handle);
        self.feeds.extras.remove(handle);
        self.pollers.is_tidy = false;
        self.crowd.is_current = false;
        if let Some(moved) = self.tables[location.table as usize].swap_remove(location.row as usize)
        {
            self.slots.moved(moved, location);
        }
    }
}
