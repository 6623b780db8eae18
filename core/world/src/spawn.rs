//! Adding characters.

use teem_animation::action::{self, Matcher};
use teem_animation::character;
use teem_animation::pose::Look;
use teem_navigation::Hull;
use teem_navigation::level::Place;
use teem_navigation::motion::journey::{Journey, mode};
use teem_navigation::motion::{Steering, aim};
use teem_navigation::route::Goal;
use teem_simd::maths::{atan2, wrap_angle};
use teem_table::body::{Body, Standing};
use teem_table::error::{Error, check_range, invalid};
use teem_table::placement::check_position;
use teem_table::random::Random;
use teem_table::{Column, Handle, LARGE, Location, limits};

use super::movement::{mesh_of, stand};
use super::table::{Drive, Table};
use super::{Event, KindId, World};
use crate::feeds::{Filtering, Sample};
use crate::order::{ORDERED, in_order};
use crate::ranges::{check_angle, check_priority, check_radius, check_scale, check_speed};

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
    enemies: u32,
    hull: Option<Hull>,
    user_id: u64,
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
            enemies: 0,
            hull: None,
            user_id: 0,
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

    /// The [groups](Self::groups) that it counts as its enemies, for [`Targeting::enemies`](crate::Targeting::enemies). Default none.
    pub fn enemies(self, bits: u32) -> Self {
        Self { enemies: bits, ..self }
    }

    /// Makes it a box or a capsule, which people go round and which never steps aside. Its [radius](Self::radius) is then half its
    /// shorter side. Default: it is round.
    pub fn hull(self, hull: Hull) -> Self {
        Self { hull: Some(hull), ..self }
    }

    /// A number of your own, such as that of your entity, which comes back in each [record](World::event_records) of
    /// its events. Default 0.
    pub fn user_id(self, id: u64) -> Self {
        Self { user_id: id, ..self }
    }

    fn check(&self) -> Result<(), Error> {
        check_position(self.position)?;
        check_angle("the heading", self.heading.unwrap_or(0.0))?;
        check_speed(self.speed)?;
        check_scale(self.scale.unwrap_or(1.0))?;
        if self.fed.is_some() && self.goal != Goal::Stand {
            return Err(invalid("a fed character", "cannot have a goal"));
        }
        check_radius(self.radius.unwrap_or(1.0))?;
        if let Some(hull) = &self.hull {
            hull.check()?;
        }
        check_priority(self.priority)?;
        check_range("the delay", self.delay, 0.0, limits::DURATION)
    }
}

impl World {
    /// Whether [`Self::spawn`] would take this one: its numbers, its goal, and that it is on the level.
    pub fn check_spawn(&self, spawn: &Spawn) -> Result<(), Error> {
        spawn.check()?;
        match (spawn.fed, mesh_of(&self.movement.level)) {
            (Some(filtering), _) => self.feeds.check_filtering(filtering)?,
            (None, Some(mesh)) => _ = mesh.find("the start", spawn.position)?,
            (None, None) => {}
        }
        self.check_goal(&spawn.goal)
    }

    /// Adds characters of one kind, and returns their handles in order. If any is invalid, none
    /// is added. A world holds up to 16,000,000.
    pub fn spawn(
        &mut self,
        kind: KindId,
        spawns: impl IntoIterator<Item = Spawn>,
    ) -> Result<Vec<Handle>, Error> {
        let first = self.crowd.first_table(kind)?;
        let spawns = self.checked_spawns(spawns.into_iter())?;
        let places = self.places_on_level(&spawns)?;

        self.reserve(self.len() + spawns.len());
        self.crowd.index.invalidate();
        let fed = spawns.iter().filter(|spawn| spawn.fed.is_some()).count();
        let mut old_rows = [0; 2];
        for (side, more) in [spawns.len() - fed, fed].into_iter().enumerate() {
            let table = &mut self.crowd.tables[first + side];
            old_rows[side] = table.rows();
            table.make_room(table.rows(), more);
            table.grow(table.rows() + more);
        }

        // Handles and random streams go by the order given, and rows by place.
        let orders = [0, 1].map(|side| order_of(&spawns, side == 1, old_rows[side]));
        let mut locations = vec![Location { table: 0, row: 0 }; spawns.len()];
        for (side, order) in orders.iter().enumerate() {
            for (&index, row) in order.iter().zip(old_rows[side] as u32..) {
                locations[index as usize] = Location { table: (first + side) as u32, row };
            }
        }
        let mut ranks = old_rows;
        let mut handles = Vec::with_capacity(spawns.len());
        for &location in &locations {
            let (table, row) = self.crowd.at_mut(location);
            let rank = &mut ranks[location.table as usize - first];
            if table.rows() >= ORDERED {
                table.listing.store();
                table.listing.set(row, *rank);
            }
            *rank += 1;
            let handle = self.crowd.slots.insert(location);
            self.crowd.at_mut(location).0.handles[row] = handle;
            handles.push(handle);
        }
        // So many first looks along the way would make one step several times as long as the rest.
        let is_staggered = spawns.len() >= LARGE;
        for index in orders.iter().flatten().map(|&index| index as usize) {
            let random = Random::new(self.seed, self.crowd.spawned + index as u64);
            let place = places.get(index).copied().flatten();
            self.start(locations[index], &spawns[index], place, random, is_staggered);
        }
        self.crowd.spawned += spawns.len() as u64;
        if spawns.len() >= ORDERED {
            self.crowd.index.prepare(self.len() + self.crowd.tables.len() * teem_simd::LANES);
        }
        for (index, old_rows) in (first..).zip(old_rows) {
            if self.crowd.tables[index].rows() > old_rows {
                self.crowd.tables[index].prepare_behaviour();
                self.behaving().take_entries(index, true);
                start_matchers(&mut self.crowd.tables[index], old_rows);
            }
        }
        Ok(handles)
    }

    fn checked_spawns(&self, spawns: impl Iterator<Item = Spawn>) -> Result<Vec<Spawn>, Error> {
        let room = limits::CHARACTERS - self.len();
        let too_many =
            || invalid("a world", format!("holds at most {} characters", limits::CHARACTERS));
        if spawns.size_hint().0 > room {
            return Err(too_many());
        }
        // An iterator that does not tell its length is read no further than its first fault.
        let mut checked = Vec::with_capacity(spawns.size_hint().0);
        for spawn in spawns.take(room + 1) {
            spawn.check()?;
            checked.push(spawn);
        }
        if checked.len() > room {
            return Err(too_many());
        }
        for filtering in checked.iter().filter_map(|spawn| spawn.fed) {
            self.feeds.check_filtering(filtering)?;
        }
        for alike in checked.chunk_by(|a, b| a.goal == b.goal) {
            self.check_goal(&alike[0].goal)?;
        }
        Ok(checked)
    }

    /// Where each one that is steered starts on the level. With no level, the list is empty.
    fn places_on_level(&self, spawns: &[Spawn]) -> Result<Vec<Option<Place>>, Error> {
        let Some(mesh) = mesh_of(&self.movement.level) else { return Ok(Vec::new()) };
        let place = |spawn: &Spawn| match spawn.fed {
            Some(_) => Ok(None),
            None => mesh.find("the start", spawn.position).map(Some),
        };
        spawns.iter().map(place).collect()
    }
}

/// The indices of the spawns that are fed, or steered, in the order of the rows that they get after the `old_rows`.
fn order_of(spawns: &[Spawn], is_fed: bool, old_rows: usize) -> Vec<u32> {
    let own = spawns.iter().enumerate().filter(|(_, spawn)| spawn.fed.is_some() == is_fed);
    if old_rows + own.clone().count() >= ORDERED {
        in_order(own.map(|(index, spawn)| (index, spawn.position)))
    } else {
        own.map(|(index, _)| index as u32).collect()
    }
}

fn start_matchers(table: &mut Table, from_row: usize) {
    let list = &character::data(&table.character).actions;
    for row in from_row..table.handles.len() {
        let body = table.bodies.get(row);
        let manner = table.animation.manners.as_ref().map(|manners| manners.get(row));
        table
            .animation
            .matchers
            .edit(row, |matcher| action::reference::start(list, matcher, &body, manner.as_ref()));
    }
}

impl World {
    /// Makes room for what a step of this many characters needs.
    pub(crate) fn reserve(&mut self, total: usize) {
        let make_room = |events: &mut Vec<Event>, count: usize| {
            teem_simd::reserve_untouched(events, count.saturating_sub(events.len()));
        };
        make_room(&mut self.events.reported, total * EVENTS_PER_CHARACTER);
        make_room(&mut self.events.pending, total);
        self.crowd.slots.reserve(total);
        self.crowd.sorting.reserve(total);
        teem_simd::reserve_untouched(&mut self.movement.settling, total);
        if self.movement.settings.is_on_foot() {
            teem_simd::reserve_untouched(&mut self.movement.leavers, total);
        }
        if let Some(mesh) = mesh_of(&self.movement.level) {
            self.movement.planner.searches.reserve(mesh, total);
        }
    }

    /// Gives a new row what a spawn asks for.
    fn start(
        &mut self,
        location: Location,
        spawn: &Spawn,
        place: Option<Place>,
        mut random: Random,
        is_staggered: bool,
    ) {
        let (table, row) = self.crowd.at_mut(location);
        let handle = table.handles[row];

        let Spawn { mut position, speed, priority, delay, .. } = *spawn;
        let radius = spawn.hull.map(|hull| hull.radius()).or(spawn.radius);
        let radius = radius.unwrap_or(self.movement.settings.radius);
        let mut steering =
            Steering { speed, priority, delay, random: random.word(), ..Steering::default() };
        let mut journey = Journey::default();
        journey.start(&mut steering, spawn.goal, &self.movement.planner);
        if is_staggered {
            journey.start_later(Random(steering.random).unit());
        }
        if let Some((mesh, place)) = mesh_of(&self.movement.level).zip(place) {
            stand(mesh, place, &mut steering, &mut position);
        }
        let ground = glam::Vec2::new(position[0], position[2]);
        let [x, z] = match journey.mode {
            _ if steering.aim_kind == aim::DIRECTION => steering.aim,
            mode::WANDER => [random.between(-1.0, 1.0), random.between(-1.0, 1.0)],
            _ if journey.has_area() => (journey.goal_area().entry(ground) - ground).into(),
            _ => [0.0; 2],
        };
        let heading = spawn.heading.map_or(atan2(x, z), wrap_angle);
        match &mut table.drive {
            Drive::Steered(columns) => {
                columns.steering.set(row, steering);
                columns.journeys.set(row, journey);
            }
            Drive::Fed(filters) => {
                let sample = Sample::new(self.clock.time, spawn.position, heading);
                let style = spawn.fed.unwrap_or_default();
                filters.reset(&self.feeds.settings, row, &sample, self.clock.time);
                filters.styles.set(row, style.code());
                table.has_styles |= style != Filtering::Avatar;
            }
        }
        let spread = character::data(&table.character).model.size_spread;
        let scale = spawn.scale.unwrap_or(1.0 + spread * (random.unit() - random.unit()));
        table.bodies.set(row, Body { position, heading, scale, radius, ..Body::default() });
        table.claim_for(row, spawn.goal);
        table.behaviour.enemies.set(row, spawn.enemies);
        if spawn.hull.is_some() {
            self.movement.controls.all.get_or_default(handle).hull = spawn.hull;
        }
        if spawn.thinks {
            let inputs = table.gauge_inputs(row);
            table.behaviour.machines.start(row, random.word(), inputs)
        } else {
            table.behaviour.machines.set_dormant(row, true)
        }
        if let Some(goals) = &mut table.behaviour.own_goals {
            goals[row] = spawn.goal;
        }
        let matcher = Matcher { yaw: heading, random: random.word(), ..Matcher::default() };
        table.animation.start(&table.character, row, matcher, scale);
        if let Some(items) = &mut table.items {
            items.racks.energy.set(row, character::data(&table.character).settings.carrier.energy);
        }
        table.standings.set(row, Standing { groups: spawn.groups, ..Standing::default() });
        table.variations[row] = spawn.variation.unwrap_or(random.word());
        table.looks.set(row, spawn.look);
        table.user_ids.set(row, spawn.user_id);
    }
}
