//! One character's slot, for users to read.

use teem_table::{Error, Handle};

use super::{FormationId, QueueId, SeatId};
use crate::World;

/// What holds a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Holder {
    /// A formation.
    Formation(FormationId),
    /// The companions whom this character leads.
    Companions(Handle),
    /// A queue.
    Queue(QueueId),
    /// A seat.
    Seat(SeatId),
}

/// The slot that a character has.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SlotStatus {
    /// What holds it.
    pub holder: Holder,
    /// How many of that holder's come before it. One who is on its way to a queue is after all who wait there.
    pub index: usize,
    /// Metres, as of the last step.
    pub position: [f32; 3],
    /// As [`Input::InSlot`](crate::Input::InSlot).
    pub is_in: bool,
}

impl World {
    /// A character's slot: in its queue or its seat, or else in its formation or among its companions.
    pub fn slot(&self, handle: Handle) -> Result<Option<SlotStatus>, Error> {
        let (table, row) = self.crowd.row(handle)?;
        let claim = table.claims.get(row);
        let groups = &self.groups;
        let found = groups
            .queue_slot(claim.holder, handle)
            .or_else(|| groups.seat_slot(claim.holder))
            .or_else(|| groups.formation_slot(claim.party, handle))
            .or_else(|| groups.companion_slot(claim.party, handle));
        Ok(found.map(|(holder, index, position)| SlotStatus {
            holder,
            index,
            position: position.into(),
            is_in: claim.is_in_slot(),
        }))
    }
}
