//! Traps, and the census of the crowd that they and behaviours' senses search.

mod census;
mod kernel;
mod pass;
#[cfg(test)]
mod tests;

pub(crate) use census::{Census, Member};
pub(crate) use kernel::{Poller, TrapState};
pub(crate) use pass::Traps;
