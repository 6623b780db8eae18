//! The characters of one kind that are moved the same way.

use super::sides::Sides;
use super::{Event, Kind, Status};
use crate::action::{Matcher, Report};
use crate::body::Body;
use crate::character::{self, Character};
use crate::filter::Filter;
use crate::machine::{Arrival, Entry, Machine, Machines};
use crate::motion::Steering;
use crate::motion::journey::{Journey, Note};
use crate::pose::Style;
use crate::table::{Columns, Digest, Handle, Outbox};

/// What moves a table's bodies. Its rows line up with theirs, so a kernel needs no scatter.
pub(super) enum Drive {
    Steered(Columns<Steering>, Columns<Journey>),
    Fed(Columns<Filter>),
}

pub(super) struct Table {
    pub kind: Kind,
    pub character: Character,
    pub handles: Vec<Handle>,
    pub variations: Vec<u32>,
    pub bodies: Columns<Body>,
    pub machines: Machines,
    pub matchers: Columns<Matcher>,
    pub drive: Drive,
    pub notes: Outbox<(u32, Note)>,
    pub sides: Sides,
    pub reports: Outbox<(u32, Report)>,
}

impl Table {
    pub fn new(kind: Kind, character: &Character, machine: &Machine, fed: bool) -> Self {
        Self {
            kind,
            character: character.clone(),
            handles: Vec::new(),
            variations: Vec::new(),
            bodies: Columns::default(),
            machines: Machines::new(machine.clone()),
            matchers: Columns::default(),
            drive: if fed {
                Drive::Fed(Columns::default())
            } else {
                Drive::Steered(Columns::default(), Columns::default())
            },
            notes: Outbox::default(),
            sides: Sides::new(character),
            reports: Outbox::default(),
        }
    }

    pub fn rows(&self) -> usize {
        self.handles.len()
    }

    pub fn reserve(&mut self, more: usize) {
        self.notes.fit(self.rows() + more, 2);
        self.reports.fit(self.rows() + more, 1);
        self.sides.reserve(self.rows(), more);
        self.handles.reserve(more);
        self.variations.reserve(more);
        self.bodies.reserve(more);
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
        self.bodies.swap_remove(row);
        self.machines.swap_remove(row);
        self.matchers.swap_remove(row);
        self.sides.swap_remove(row);
        match &mut self.drive {
            Drive::Steered(steering, journeys) => {
                steering.swap_remove(row);
                journeys.swap_remove(row);
            }
            Drive::Fed(filters) => filters.swap_remove(row),
        }
        self.handles.get(row).copied()
    }

    #[inline]
    pub fn style(&self, row: usize) -> &Style {
        self.sides.style(&self.character, row)
    }

    pub fn status(&self, row: usize) -> Status<'_> {
        let (body, matcher) = (self.bodies.get(row), self.matchers.get(row));
        let action = matcher.current.action as usize;
        let actions = &character::data(&self.character).actions.actions;
        Status {
            handle: self.handles[row],
            kind: self.kind,
            position: body.position,
            velocity: body.velocity,
            heading: body.heading,
            yaw: matcher.yaw,
            pitch: body.pitch,
            radius: body.radius,
            state: &self.machines.machine().states[self.machines.runs.get(row).state as usize].name,
            action: (action > 0).then(|| actions[action].name.as_str()),
            phase: matcher.current.phase,
            latency: match &self.drive {
                Drive::Steered(..) => None,
                Drive::Fed(filters) => Some(filters.get(row).latency),
            },
        }
    }

    pub fn digest(&self, digest: &mut Digest) {
        digest.update(bytemuck::cast_slice(&self.handles));
        digest.update(bytemuck::cast_slice(&self.variations));
        self.bodies.digest(digest);
        self.machines.runs.digest(digest);
        self.matchers.digest(digest);
        self.sides.digest(digest);
        match &self.drive {
            Drive::Steered(steering, journeys) => {
                steering.digest(digest);
                journeys.digest(digest);
            }
            Drive::Fed(filters) => filters.digest(digest),
        }
    }

    /// Gives states that were entered their effect on pace and capabilities, and reports them.
    pub fn take_entries(&mut self, events: &mut Vec<Event>) {
        let (machine, entries) = self.machines.drain();
        for Entry { row, state, leftover, arrival } in entries {
            let (row, character) = (row as usize, self.handles[row as usize]);
            events.push(match arrival {
                Arrival::Entered => Event::StateEntered { character, state, leftover },
                Arrival::Repeated => Event::StateRepeated { character, state, leftover },
                Arrival::Runaway | Arrival::Passed => Event::StateLoop { character, state },
            });
            let state = &machine.states[state as usize];
            let (block, lane) = self.matchers.lane_mut(row);
            block.state_capabilities.as_mut_array()[lane] = state.effects.capabilities;
            if let Drive::Steered(steering, _) = &mut self.drive {
                let (block, lane) = steering.lane_mut(row);
                block.pace.as_mut_array()[lane] = state.effects.pace;
            }
        }
    }
}
