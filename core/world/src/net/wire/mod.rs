//! What packets hold, and how each part is written and read.

mod aiming;
mod bits;
mod header;
mod news;
mod reply;
mod stance;
mod update;

pub(super) use aiming::Aiming;
#[cfg(test)]
pub(super) use bits::sealed;
pub(super) use bits::{GARBLED, LARGEST, Reader, Sender, Writer};
pub(super) use header::{Header, PRECISIONS, Schema};
pub(crate) use news::LONGEST_NAME;
pub use news::LeftReason;
pub(super) use news::{Condition, Introduction, News, SlotNews};
pub(super) use reply::{Greeting, Receipt, Reply};
pub(super) use stance::{ANGLE_BITS, Grid, Stance, steps_per_radian};
pub(super) use update::{Context, END, MOST_UPDATES, Motion, Update};

/// A count that a packet or a snapshot gives must be below this, so that counting on cannot overflow.
pub(super) const HIGHEST_COUNT: u64 = 1 << 62;
