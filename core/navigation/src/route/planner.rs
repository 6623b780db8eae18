//! All that a world keeps in order to find ways.

use serde::{Deserialize, Serialize};

use super::searches::Searches;
use super::{Crowding, Landmarks, Leg, Then};
use crate::level::{DOORS, Mesh};

/// When the level's doors last changed. Each change has a number, its revision.
#[derive(Clone, Serialize, Deserialize)]
struct Changes {
    revision: u32,
    /// For each door's bit.
    doors: Vec<u32>,
    /// The last in which triangles were cut anew.
    recut: u32,
}

impl Default for Changes {
    fn default() -> Self {
        Self { revision: 0, doors: vec![0; DOORS], recut: 0 }
    }
}

/// The routes that walkers follow, and the searches for their ways.
#[derive(Default)]
pub struct Planner {
    /// Of all routes, one after another.
    pub legs: Vec<Leg>,
    /// Where the crowd is slow in this step.
    pub crowding: Crowding,
    /// The searches that are wanted.
    pub searches: Searches,
    changes: Changes,
}

/// What a snapshot holds of a planner.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Plans {
    legs: Vec<Leg>,
    /// `searches` is the name of something else in earlier snapshots.
    #[serde(rename = "wanted")]
    searches: Searches,
    changes: Changes,
}

impl Plans {
    /// Without what depends on the level's triangles.
    pub fn for_another_bake(self) -> Self {
        Self { legs: self.legs, ..Self::default() }
    }
}

impl Planner {
    /// Drops every request, and works out what searches need to know of a new level.
    pub fn set_level(&mut self, mesh: Option<&Mesh>) {
        *self = Self { legs: std::mem::take(&mut self.legs), ..Self::default() };
        if let Some(mesh) = mesh {
            Landmarks::of(mesh);
            self.searches = Searches::new();
        }
    }

    /// Notes that a barrier has opened or closed, or with `is_recut` come or gone.
    pub fn note_change(&mut self, mesh: &Mesh, barrier: u64, is_recut: bool) {
        let changes = &mut self.changes;
        changes.revision = changes.revision.wrapping_add(1);
        changes.doors[barrier as usize % DOORS] = changes.revision;
        if is_recut {
            changes.recut = changes.revision;
            self.searches.recut(mesh);
        }
    }

    /// The number of the last change to the level.
    #[inline]
    pub fn revision(&self) -> u32 {
        self.changes.revision
    }

    /// The doors that have changed since a revision, and whether any triangles have been cut anew.
    pub(crate) fn changes_since(&self, revision: u32) -> (u64, bool) {
        let Changes { revision: now, doors, recut } = &self.changes;
        let is_later = |other: u32| now.wrapping_sub(other) < now.wrapping_sub(revision);
        let bits = doors.iter().enumerate().map(|(bit, &own)| u64::from(is_later(own)) << bit);
        (bits.fold(0, |all, bit| all | bit), is_later(*recut))
    }

    /// All that it needs to go on to the bit.
    pub fn save(&self) -> Plans {
        Plans {
            legs: self.legs.clone(),
            searches: self.searches.saved(),
            changes: self.changes.clone(),
        }
    }

    /// Goes on from there, unless the plans make no sense.
    pub fn restore(Plans { legs, searches, changes }: Plans, mesh: Option<&Mesh>) -> Option<Self> {
        let leads_on = |leg: &Leg| {
            leg.is_plausible()
                && !matches!(leg.then, Then::Leg(next) if next as usize >= legs.len())
        };
        if !legs.iter().all(leads_on) || changes.doors.len() != DOORS {
            return None;
        }
        let searches = match mesh {
            Some(mesh) => searches.restore(mesh, &legs)?,
            None => Searches::default(),
        };
        Some(Self { legs, crowding: Crowding::default(), searches, changes })
    }
}
