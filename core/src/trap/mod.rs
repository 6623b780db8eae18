//! Traps, and the census of the crowd that they and behaviours' senses search.

mod census;
mod definition;
mod kernel;
#[cfg(test)]
mod tests;

pub(crate) use census::{Census, Member};
pub(crate) use definition::Subject;
pub use definition::{Trap, TrapId};
pub(crate) use kernel::{Laid, Poller};
