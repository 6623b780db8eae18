//! The characters of one kind that are moved the same way.

use teem_animation::action::{Matcher, Report};
use teem_animation::character::{self, Character};
pub(crate) use teem_animation::pose::{Look, Style};
use teem_navigation::level::{NONE, Place};
use teem_navigation::motion::Steering;
pub(crate) use teem_navigation::motion::journey::{Journey, Note};
use teem_navigation::route::{Goal, Planner};
use teem_table::body::{Body, Standing};
use teem_table::error::Error;
use teem_table::{Columns, Digest, Handle, Outbox, Short};

use super::animation::columns::Sides;
use super::behaviour::effects::Conduct;
use super::items::carriers::Gear;
use super::poses::Past;
use super::{KindId, Status};
use crate::behaviour::{Machine, Machines};
use crate::feeds::{Filters, Realm};
use crate::items::reference::with;

/// What moves a table's bodies. Its rows line up with theirs, so a kernel needs no scatter.
pub(crate) enum Drive {
    Steered(Columns<Steering>, Short<Journey>),
    Fed(Filters),
}

pub(crate) struct Table {
    pub kind: KindId,
    pub character: Character,
    pub handles: Vec<Handle>,
    pub variations: Vec<u32>,
    /// Up to the last row that has ever had one of its own.
    pub looks: Vec<Look>,
    /// Each row before the last step, if the world keeps that.
    pub past: Vec<Past>,
    pub bodies: Columns<Body>,
    pub machines: Machines,
    pub matchers: Columns<Matcher>,
    pub drive: Drive,
    pub notes: Outbox<(u32, Note)>,
    pub sides: Sides,
    pub reports: Outbox<(u32, Report)>,
    pub standings: Short<Standing>,
    pub conduct: Conduct,
    pub gear: Option<Gear>,
    /// Whether anyone has ever been unnoticed, and whether anyone has had another filter than the avatar one.
    pub has_ghosts: bool,
    pub has_styles: bool,
}

/// Moves row `last` into `row`, in a column whose missing rows have the default.
fn swap_remove_short<T: Default>(column: &mut Vec<T>, row: usize, last: usize) {
    let moved = if column.len() > last { column.pop().unwrap_or_default() } else { T::default() };
    if let Some(value) = column.get_mut(row) {
        *value = moved;
    }
}

impl Table {
    pub fn new(
        kind: KindId,
        character: &Character,
        machine: &Machine,
        fed: bool,
    ) -> Result<Self, Error> {
        Ok(Self {
            kind,
            character: character.clone(),
            handles: Vec::new(),
            variations: Vec::new(),
            looks: Vec::new(),
            past: Vec::new(),
            bodies: Columns::default(),
            machines: Machines::new(machine.clone()),
            matchers: Columns::default(),
            drive: if fed {
                Drive::Fed(Filters::default())
            } else {
                Drive::Steered(Columns::default(), Short::default())
            },
            notes: Outbox::default(),
            sides: Sides::new(character),
            reports: Outbox::default(),
            standings: Short::default(),
            conduct: Conduct::new(character, machine)?,
            gear: None,
            has_ghosts: machine.states.iter().any(|state| state.effects.is_ghost),
            has_styles: false,
        })
    }

    pub fn rows(&self) -> usize {
        self.handles.len()
    }

    pub fn reserve(&mut self, more: usize) {
        self.notes.fit(self.rows() + more, 2);
        self.reports.fit(self.rows() + more, 2);
        self.sides.reserve(self.rows(), more);
        teem_simd::reserve_large(&mut self.handles, more);
        teem_simd::reserve_large(&mut self.variations, more);
        self.bodies.reserve(more);
        self.standings.reserve(more);
        self.conduct
            .watchers
            .fit(self.rows() + more, usize::from(!self.conduct.sightings.is_empty()));
        self.machines.reserve(more);
        self.matchers.reserve(more);
        match &mut self.drive {
            Drive::Steered(steering, journeys) => {
                steering.reserve(more);
                journeys.reserve(more);
            }
            Drive::Fed(filters) => filters.reserve(more),
        }
    }

    /// Removes a row, and returns the character that was moved into it.
    pub fn swap_remove(&mut self, row: usize) -> Option<Handle> {
        self.handles.swap_remove(row);
        self.variations.swap_remove(row);
        swap_remove_short(&mut self.looks, row, self.handles.len());
        swap_remove_short(&mut self.past, row, self.handles.len());
        self.bodies.swap_remove(row);
        self.machines.swap_remove(row);
        self.matchers.swap_remove(row);
        self.sides.swap_remove(row);
        self.standings.swap_remove(row);
        self.conduct.swap_remove(row);
        self.gear.iter_mut().for_each(|gear| gear.swap_remove(row));
        match &mut self.drive {
            Drive::Steered(steering, journeys) => {
                steering.swap_remove(row);
                journeys.swap_remove(row);
            }
            Drive::Fed(filters) => filters.swap_remove(row),
        }
        self.handles.get(row).copied()
    }

    /// `None` for fed characters.
    #[inline]
    pub fn steering(&self) -> Option<&Columns<Steering>> {
        if let Drive::Steered(steering, _) = &self.drive { Some(steering) } else { None }
    }

    /// `None` for a fed character.
    pub fn journey_of(&self, row: usize) -> Option<Journey> {
        if let Drive::Steered(_, journeys) = &self.drive { Some(journeys.get(row)) } else { None }
    }

    /// Where a row is on the level. A fed character is on no triangle.
    #[inline]
    pub fn place_of(&self, row: usize) -> Place {
        let [x, _, z] = self.bodies.get(row).position;
        let triangle = self.steering().map_or(NONE, |steering| steering.get(row).surface);
        Place { triangle, point: [x, z].into() }
    }

    #[inline(always)]
    pub fn look(&self, row: usize) -> Look {
        self.looks.get(row).copied().unwrap_or_default()
    }

    pub fn set_look(&mut self, row: usize, look: Look) {
        if look != self.look(row) {
            self.looks.resize(self.looks.len().max(row + 1), Look::default());
            self.looks[row] = look;
        }
    }

    #[inline]
    pub fn style(&self, row: usize) -> &Style {
        self.sides.style(&self.character, row)
    }

    pub fn status(&self, row: usize, realm: impl FnOnce(Handle) -> Realm) -> Status<'_> {
        let (body, matcher) = (self.bodies.get(row), self.matchers.get(row));
        let action = matcher.current.action as usize;
        let actions = &character::data(&self.character).actions.actions;
        let filter = match &self.drive {
            Drive::Steered(..) => None,
            Drive::Fed(filters) => Some((filters.style(row), filters.lanes.get(row).latency)),
        };
        let Realm { space, vehicle } = filter.map(|_| realm(self.handles[row])).unwrap_or_default();
        let standing = self.standings.get(row);
        Status {
            handle: self.handles[row],
            kind: self.kind,
            position: body.position,
            velocity: body.velocity,
            heading: body.heading,
            yaw: matcher.yaw,
            pitch: body.pitch,
            radius: body.radius,
            state: &self.state_of(row).name,
            action: (action > 0).then(|| actions[action].name.as_str()),
            phase: matcher.current.phase,
            latency: filter
                .map(|(filtering, latency)| if filtering.is_avatar() { latency } else { 0.0 }),
            filtering: filter.map(|filter| filter.0),
            roll: body.roll,
            capabilities: matcher.capabilities | matcher.state_capabilities,
            groups: standing.groups,
            ghost: standing.ghost != 0,
            space,
            vehicle,
        }
    }

    pub fn digest(&self, digest: &mut Digest) {
        digest.update(bytemuck::cast_slice(&self.handles));
        digest.update(bytemuck::cast_slice(&self.variations));
        for (look, row) in self.looks.iter().zip(0..).filter(|look| *look.0 != Look::default()) {
            digest.update(bytemuck::bytes_of(&[row, look.tint, look.hidden_parts]));
        }
        self.bodies.digest(digest);
        self.machines.runs.digest(digest);
        self.matchers.digest(digest);
        self.sides.digest(digest);
        self.standings.digest(digest);
        self.conduct.sightings.iter().flatten().for_each(|found| found.digest(digest));
        super::snapshot::digest(&self.conduct.own_goals, digest);
        self.gear.iter().for_each(|gear| gear.digest(digest));
        match &self.drive {
            Drive::Steered(steering, journeys) => {
                steering.digest(digest);
                journeys.digest(digest);
            }
            Drive::Fed(filters) => filters.digest(digest),
        }
    }

    /// Gives a steered character a checked goal.
    pub fn set_goal(&mut self, row: usize, goal: Goal, planner: &Planner) {
        if let Drive::Steered(steering, journeys) = &mut self.drive {
            journeys.edit(row, |journey| {
                steering.edit(row, |steering| journey.start(steering, goal, planner))
            });
            self.machines.set_input(row, Machine::ARRIVED, false);
        }
    }

    /// Gives a character one [reason](teem_table::body::ghost) to be unnoticed, or takes it away.
    pub fn set_ghost(&mut self, row: usize, reason: u32, is_ghost: bool) {
        self.standings
            .edit(row, |standing| standing.ghost = with(standing.ghost, reason, is_ghost));
        self.has_ghosts |= is_ghost;
    }

    pub fn count_teleport(&mut self, row: usize, has_jumped: bool) {
        self.standings.edit(row, |standing| {
            standing.teleports = standing.teleports.wrapping_add(has_jumped.into())
        });
    }
}
