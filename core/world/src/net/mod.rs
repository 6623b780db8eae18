//! Replication: a server's world as packets, and a client's world from them. No transport is assumed.
//!
//! Every update of an entity has its whole pose, so a lost one costs nothing later. Whatever else has changed
//! goes with each update until the client has acknowledged one that had it.

mod access;
mod bits;
mod clock;
mod entity;
mod packet;
mod replica;
mod replicator;
#[cfg(test)]
mod tests;
mod twin;
mod value;

pub(crate) use packet::{Condition, Introduction, LONGEST_NAME};
pub use replica::{NetEvent, PacketSender, Replica, ReplicaSettings};
pub use replicator::{Replicator, ReplicatorSettings};
pub use value::Value;
