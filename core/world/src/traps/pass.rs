//! A world's traps.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use teem_navigation::trap::{Subject, Trap, TrapId};
use teem_table::Handle;
use teem_table::axes::Pose;
use teem_table::error::{Error, invalid};
use teem_table::placement::check_position;
use teem_table::workers::Workers;

use crate::crowd::Crowd;
use crate::event::Events;
use crate::movement::Neighbourhood;
use crate::traps::{Poller, TrapState};
use crate::{Event, World};

/// The fewest traps that one task polls, and the most tasks for each thread, as each has scratch the size of the crowd.
const FEWEST_PER_TASK: usize = 256;
const MOST_TASKS_PER_THREAD: usize = 4;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Traps {
    /// By id.
    pub laid: Vec<TrapState>,
    added: u64,
    pub viewer: Option<[f32; 3]>,
    /// Scratch.
    #[serde(skip)]
    pollers: Vec<Poller>,
    /// Whether nobody has left the world since the last poll.
    #[serde(skip)]
    pub is_tidy: bool,
}

impl Traps {
    /// A copy with no scratch, for a snapshot.
    pub fn saved(&self) -> Self {
        Self { laid: self.laid.clone(), added: self.added, viewer: self.viewer, ..Self::default() }
    }

    /// Refuses restored ones that no run could have left.
    pub fn check(&self) -> Result<(), Error> {
        let mut traps = self.laid.iter().filter_map(|laid| laid.trap);
        let is_sorted = self.laid.is_sorted_by(|a, b| a.id < b.id);
        teem_table::error::require(is_sorted && traps.all(|trap| trap.check().is_ok()), "traps")
    }

    fn find(&self, id: TrapId) -> Result<usize, Error> {
        let index = self.laid.binary_search_by_key(&id, |laid| laid.id).ok();
        index
            .filter(|&index| self.laid[index].trap.is_some())
            .ok_or_else(|| invalid("the trap", "is not in this world"))
    }
}

impl World {
    fn check_trap(&self, trap: &Trap) -> Result<(), Error> {
        if let Some(owner) = trap.owner {
            self.crowd.slots.find(owner)?;
        }
        if let Subject::One(watched) = trap.subject {
            self.crowd.slots.find(watched)?;
        }
        trap.check()
    }

    /// Adds a trap. It starts empty, so the next step reports whoever is in it already.
    pub fn add_trap(&mut self, trap: Trap) -> Result<TrapId, Error> {
        self.check_trap(&trap)?;
        let id = TrapId(self.traps.added);
        let traps = &mut self.traps;
        traps.added = traps.added.wrapping_add(1);
        traps.laid.push(TrapState { id, trap: Some(trap), inside: Vec::new(), has_viewer: false });
        Ok(id)
    }

    /// Moves or changes a trap. The next step reports the difference.
    pub fn set_trap(&mut self, id: TrapId, trap: Trap) -> Result<(), Error> {
        self.check_trap(&trap)?;
        let index = self.traps.find(id)?;
        self.traps.laid[index].trap = Some(trap);
        Ok(())
    }

    /// Removes a trap, with no events.
    pub fn remove_trap(&mut self, id: TrapId) -> Result<(), Error> {
        let index = self.traps.find(id)?;
        self.traps.laid[index].trap = None;
        Ok(())
    }

    /// The character that a trap is [on](Trap::on), if any.
    pub fn trap_owner(&self, id: TrapId) -> Result<Option<Handle>, Error> {
        Ok(self.traps.laid[self.traps.find(id)?].trap.and_then(|trap| trap.owner))
    }

    /// Who was in a trap at the last step.
    pub fn trapped(&self, id: TrapId) -> Result<&[Handle], Error> {
        Ok(&self.traps.laid[self.traps.find(id)?].inside)
    }

    /// Sets the point that traps with [`Trap::watch_viewer`] watch, such as the camera: in metres, within
    /// 20 km of the origin on each axis. Until it is set, they see nothing.
    pub fn set_viewer(&mut self, position: impl Into<[f32; 3]>) -> Result<(), Error> {
        let position = position.into();
        check_position(position)?;
        self.traps.viewer = Some(position);
        Ok(())
    }
}

impl Traps {
    /// Whether any looks for whoever is near it.
    pub fn are_searching(&self) -> bool {
        self.laid
            .iter()
            .any(|laid| laid.trap.is_some_and(|trap| matches!(trap.subject, Subject::Groups(_))))
    }

    /// Reads bodies and groups. Writes who is in each.
    pub fn poll(
        &mut self,
        workers: &Workers,
        crowd: &Crowd,
        neighbourhood: &mut Neighbourhood,
        events: &mut Events,
    ) {
        neighbourhood.forget_census();
        let slots = &crowd.slots;
        let is_tidy = std::mem::replace(&mut self.is_tidy, true);
        let is_gone = |handle: Handle| !is_tidy && slots.find(handle).is_err();
        self.laid.retain(|laid| laid.trap.is_some_and(|trap| !trap.owner.is_some_and(is_gone)));
        if !is_tidy {
            for laid in &mut self.laid {
                let tag = laid.trap.map_or(0, |trap| trap.tag);
                for character in laid.inside.extract_if(.., |&mut handle| is_gone(handle)) {
                    events.reported.push(Event::TrapLeft { trap: laid.id, tag, character });
                }
            }
        }
        if self.are_searching() {
            neighbourhood.take_census(workers, &crowd.tables, u32::MAX);
        }
        let tasks = &mut self.pollers;
        let find = |handle| {
            let (table, row) = crowd.row(handle).ok()?;
            Some((Pose::of(&table.bodies.get(row)), !table.is_ghost(row)))
        };
        let size =
            self.laid.len().div_ceil(MOST_TASKS_PER_THREAD * workers.count()).max(FEWEST_PER_TASK);
        tasks.resize_with(tasks.len().max(self.laid.len().div_ceil(size)), Poller::default);
        let census = &neighbourhood.census;
        workers.for_each(self.laid.par_chunks_mut(size).zip(&mut *tasks), |(traps, poller)| {
            poller.poll(workers.level, traps, census, self.viewer, slots.capacity(), find);
        });
        tasks.iter_mut().for_each(|poller| events.reported.append(&mut poller.events));
    }
}
