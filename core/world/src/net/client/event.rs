//! What a client is told of its twins.

use std::ops::Range;

use teem_table::{Error, Handle};

use crate::FieldId;
use crate::net::{LeftReason, Value};

/// What a [`Replica`](crate::Replica) reports.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum NetEvent {
    /// A character was added. Its fields have their first values, which are not reported.
    #[non_exhaustive]
    Entered {
        /// Its handle in this world.
        character: Handle,
        /// Its handle in the server's.
        remote: Handle,
    },
    /// A character was removed, once it had been shown to the end.
    #[non_exhaustive]
    Left {
        /// Its handle, which is now stale.
        character: Handle,
        /// Its handle in the server's world.
        remote: Handle,
        /// Why.
        reason: LeftReason,
    },
    /// A field has a new value, which [`World::field`](crate::World::field) gives.
    #[non_exhaustive]
    FieldChanged {
        /// Whose.
        character: Handle,
        /// Which.
        field: FieldId,
        /// The indices that lead through lists to the part that changed. Empty for the whole.
        path: Vec<usize>,
        /// If that part is a list of which a slice was replaced, the range that is new.
        slice: Option<Range<usize>>,
        /// What the part, or the slice, was.
        old: Value,
    },
    /// A message came, from [`Replicator::send`](crate::Replicator::send).
    #[non_exhaustive]
    Message {
        /// For whom.
        character: Handle,
        /// What it is called.
        name: String,
        /// What it carries.
        argument: Value,
    },
    /// A packet was refused: one from a [`PacketSender`](crate::PacketSender), or one of another connection.
    Refused(Error),
}
