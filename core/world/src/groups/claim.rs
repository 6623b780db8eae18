//! What a character wants of the holders of slots, and what it has from them.

use teem_animation::Action;
use teem_navigation::Goal;
use teem_navigation::motion::journey::mode;
use teem_navigation::route::Planner;
use teem_table::error::{Error, invalid, require};
use teem_table::{Handle, Location, record};

use crate::Machine;
use crate::crowd::Crowd;
use crate::table::{Drive, Table};

/// What [`Claim::want`] can be.
pub(crate) mod want {
    pub const NOTHING: u32 = 0;
    /// Its slot in its party.
    pub const PARTY: u32 = 1;
    pub const QUEUE: u32 = 2;
    pub const SEAT: u32 = 3;
}

/// What [`Claim::stage`] can be.
pub(super) mod stage {
    /// It has yet to look for a queue or a seat.
    pub const NEW: u32 = 0;
    /// It has found none, or is on its way to the back of a queue.
    pub const LOOKING: u32 = 1;
    /// It has a place of its own.
    pub const PLACED: u32 = 2;
    /// It is in that place.
    pub const IN: u32 = 3;
}

record! {
    /// A party is a formation, or companions. Ids are 0 for none.
    Claim {
        /// One of [`want`].
        want: u32,
        /// That of the queues or seats that it wants.
        tag: u32,
        party: u32,
        /// Its queue or its seat. It may have one along with the leader of its party.
        holder: u32,
        /// One of [`stage`].
        stage: u32,
        /// The share of its formation that is lost.
        losses: f32,
        /// Metres within which it has found seats that it cannot get to.
        barren: f32,
    }
}

impl Claim {
    pub fn goal(&self) -> Option<Goal> {
        match self.want {
            want::PARTY => Some(Goal::Slot),
            want::QUEUE => Some(Goal::Queue(self.tag)),
            want::SEAT => Some(Goal::Seat(self.tag)),
            _ => None,
        }
    }

    pub fn has_slot(&self) -> bool {
        self.holder != 0 || self.want == want::PARTY && self.party != 0
    }

    pub fn is_in_slot(&self) -> bool {
        self.has_slot() && self.stage == stage::IN
    }

    pub fn is_plausible(&self) -> bool {
        self.want <= want::SEAT && self.stage <= stage::IN
    }
}

impl Table {
    /// Notes a row's new goal. One that it has already keeps it its queue or its seat.
    pub(crate) fn claim_for(&mut self, row: usize, goal: Goal) {
        let old = self.claims.get(row);
        let (want, tag) = match goal {
            Goal::Slot => (want::PARTY, 0),
            Goal::Queue(tag) => (want::QUEUE, tag),
            Goal::Seat(tag) => (want::SEAT, tag),
            _ => (want::NOTHING, 0),
        };
        if (want, tag) != (old.want, old.tag) {
            let Claim { party, losses, .. } = old;
            self.claims.set(row, Claim { want, tag, party, losses, ..Claim::default() });
        } else if want == want::SEAT && old.is_in_slot() {
            self.behaviour.machines.set_input(row, Machine::ARRIVED, true);
        }
    }

    /// Refuses restored claims that make no sense.
    pub(crate) fn fit_claims(&mut self) -> Result<(), Error> {
        // A slot may have held the facing of one whose claim is now empty, and only those that are stored are let go.
        if self
            .animation
            .matchers
            .iter()
            .any(|matcher| matcher.state_capabilities & Action::SIDLING != 0)
        {
            self.claims.get_mut(self.handles.len() - 1);
        }
        let is_fed = self.steered().is_none();
        let is_sound =
            |claim: &Claim| claim.is_plausible() && !(is_fed && claim.want != want::NOTHING);
        require(self.claims.stored.iter().all(is_sound), "claims")
    }

    /// Makes a row a member of a party. Unless it `leads`, its own goal becomes its slot there.
    pub(super) fn join_party(&mut self, row: usize, party: u32, leads: bool, planner: &Planner) {
        self.claims.set(row, Claim { party, losses: 0.0, ..self.claims.get(row) });
        if !leads {
            self.set_own_goal(row, Goal::Slot, planner);
        }
    }

    /// Takes a row out of any party. That finds out when it next looks.
    pub(crate) fn leave_party(&mut self, row: usize) {
        self.claims.set(row, Claim { party: 0, ..self.claims.get(row) });
    }

    /// Whether a row counts among others, and moves by its own will.
    #[inline]
    pub(super) fn is_at_large(&self, row: usize) -> bool {
        !self.is_ghost(row) && !self.behaviour.machines.is_dormant(row)
    }

    /// Whether a row wants its slot in its party, and has no other.
    #[inline]
    pub fn keeps_party_slot(&self, row: usize) -> bool {
        let claim = self.claims.get(row);
        claim.want == want::PARTY && claim.holder == 0 && !self.behaviour.machines.is_dormant(row)
    }

    /// Whether a row has a slot that it must drive into by itself. A seat draws its user in.
    pub fn has_slot_to_park_in(&self, row: usize) -> bool {
        let claim = self.claims.get(row);
        claim.has_slot() && claim.want != want::SEAT
    }

    /// Whether it has been told that no way leads to its slot.
    pub(super) fn is_lost(&self, row: usize) -> bool {
        self.steered().is_some_and(|columns| columns.journeys.get(row).lost != 0)
    }

    /// Whether it is finding a way to its slot, as it cannot walk straight there.
    pub(super) fn is_joining(&self, row: usize) -> bool {
        self.steered().is_some_and(|columns| columns.journeys.get(row).mode == mode::JOIN)
    }

    /// Has a row start afresh for its next slot.
    pub(super) fn forget_way_to_slot(&mut self, row: usize) {
        if let Drive::Steered(columns) = &mut self.drive {
            columns.journeys.edit(row, |journey| {
                journey.lost = 0;
                journey.drop_way();
            });
        }
    }
}

impl Crowd {
    /// Where a member of a party is, unless it has gone, broken away or become a ghost.
    #[inline]
    pub(super) fn member_of(&self, party: u32, handle: Handle) -> Option<Location> {
        let location = self.slots.find(handle).ok()?;
        let (table, row) = self.at(location);
        (table.claims.get(row).party == party && !table.is_ghost(row)).then_some(location)
    }

    /// Whether it is still a member. A ghost is taken out, so that it is not one again when it comes back.
    pub(super) fn stays_in(&mut self, party: u32, handle: Handle) -> bool {
        let stays = self.member_of(party, handle).is_some();
        if let Ok((table, row)) = self.row_mut(handle)
            && !stays
            && table.claims.get(row).party == party
        {
            table.leave_party(row);
        }
        stays
    }

    /// Where one who has a queue or a seat is, unless it has given that up.
    pub(super) fn user_of(&self, holder: u32, handle: Handle) -> Option<Location> {
        let location = self.slots.find(handle).ok()?;
        let (table, row) = self.at(location);
        (table.claims.get(row).holder == holder
            && table.is_at_large(row)
            && table.steered().is_some())
        .then_some(location)
    }

    /// Takes a queue or a seat from a character that still has it. If it wants one, it looks for another.
    pub(super) fn dismiss(&mut self, holder: u32, handle: Handle) {
        let Ok((table, row)) = self.row_mut(handle) else { return };
        let claim = table.claims.get(row);
        if claim.holder == holder {
            table.claims.set(row, Claim { holder: 0, stage: stage::NEW, ..claim });
        }
    }

    /// Refuses characters who cannot follow in a party: any that is stale, fed, or listed twice.
    pub(super) fn check_followers(&self, handles: &[Handle]) -> Result<(), Error> {
        for &handle in handles {
            if self.row(handle)?.0.steered().is_none() {
                return Err(invalid(
                    "a fed character",
                    "is moved only by samples, and cannot keep a slot",
                ));
            }
        }
        let mut sorted = handles.to_vec();
        sorted.sort_unstable();
        match sorted.array_windows().find(|[first, second]| first == second) {
            Some([twice, _]) => Err(invalid(format!("{twice:?}"), "is listed twice")),
            None => Ok(()),
        }
    }
}
