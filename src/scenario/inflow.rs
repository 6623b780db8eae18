//! A group that comes in at a rate.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::bodies::{Body, body_of};
use super::schema::Group;
use super::starts;
use crate::studies::Inflow;
use crate::world::Random;
use crate::{Error, Goal, Handle, World};

/// What a snapshot holds of one.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SavedInflow {
    /// The places among the simulation's handles that are still to be filled.
    ids: Range<usize>,
    owed: f32,
    random: Random,
}

pub(super) struct GroupInflow {
    pub group: usize,
    pub bodies: Vec<Body>,
    pub goal: Goal,
    /// Its places among the handles.
    pub members: Range<usize>,
    pub inflow: Inflow,
}

impl GroupInflow {
    fn unfilled(&self) -> Range<usize> {
        self.members.end - self.inflow.progress.still_to_come..self.members.end
    }

    pub fn save(&self) -> SavedInflow {
        let progress = &self.inflow.progress;
        SavedInflow { ids: self.unfilled(), owed: progress.owed, random: progress.random }
    }

    /// Takes what was saved, and tells whether it fits.
    pub fn restore(&mut self, saved: SavedInflow) -> bool {
        if saved.ids.end != self.members.end || saved.ids.start < self.unfilled().start {
            return false;
        }
        let progress = &mut self.inflow.progress;
        progress.still_to_come = saved.ids.len();
        progress.owed = saved.owed;
        progress.random = saved.random;
        true
    }

    /// Adds those who are due, wherever there is room.
    pub fn step(
        &mut self,
        group: &Group,
        world: &mut World,
        handles: &mut [Handle],
        dt: f32,
    ) -> Result<(), Error> {
        let first = self.unfilled().start;
        // A leader may have gone by now.
        let goal = match self.goal {
            Goal::Follow(leader, _) if !world.contains(leader) => Goal::Stand,
            goal => goal,
        };
        let next = first - self.members.start;
        let mut number = next;
        let build_of = |later: usize| {
            let body = body_of(&self.bodies, next + later);
            (body.kind, body.equipment.mix.of(next + later).radius)
        };
        let come = self.inflow.step_mixed(world, dt, build_of, |place, random| {
            let equipment = &body_of(&self.bodies, number).equipment;
            let spawn = starts::member(group, equipment, number, place, random);
            number += 1;
            spawn.goal(goal)
        })?;
        handles[first..][..come.len()].copy_from_slice(&come);
        self.bodies[0].equipment.give(world, &come)
    }
}
