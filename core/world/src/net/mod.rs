//! Replication: a server's world as packets, and a client's world from them. No transport is assumed.
//!
//! Every update of an entity has its whole pose, so a lost one costs nothing later. Whatever else has changed
//! goes with each update until the client has acknowledged one that had it.

mod bits;
mod clock;
mod packet;
mod replica;
mod replicator;
#[cfg(test)]
mod tests;
pub(crate) mod twins;
mod value;

pub(crate) use packet::{Condition, Introduction, LONGEST_NAME};
pub use replica::{NetEvent, PacketSender, Replica, ReplicaSettings};
pub use replicator::{Replicator, ReplicatorSettings};
pub use twins::{bulletins, hear};
pub use value::Value;
