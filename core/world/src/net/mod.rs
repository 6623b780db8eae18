//! Replication: a server's world as packets, and a client's world from them. No transport is assumed.
//!
//! Every update of an entity has its whole pose, and whatever else has changed since the last one that the client
//! acknowledged. So any update makes up for all that were lost, and one that has nothing new need not be sent.

mod appearance;
mod catalogue;
mod client;
mod ledger;
mod server;
#[cfg(test)]
mod tests;
mod value;
mod wire;

pub(crate) use appearance::Sources;
pub(crate) use catalogue::fingerprint;
pub use client::{NetEvent, PacketSender, Replica, ReplicaSettings};
pub(crate) use ledger::{Farewell, Ledger};
pub use server::{Replicator, ReplicatorSettings};
pub use value::Value;
pub(crate) use wire::LONGEST_NAME;
pub use wire::LeftReason;

/// A number that another start of a program is unlikely to draw, unless one is given.
fn identity_or_random(identity: Option<u32>) -> u32 {
    use std::hash::{BuildHasher, RandomState};
    // On the web the hasher's keys are the same at every start.
    identity.unwrap_or_else(|| RandomState::new().hash_one(web_time::SystemTime::now()) as u32)
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
