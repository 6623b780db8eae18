//! What a host adds to a world: columns and passes of its own.

mod columns;
mod passes;

pub(crate) use columns::{HostColumn, HostColumns};
pub use passes::{Batch, Stage};
use teem_table::Outbox;

use crate::{Command, Handle};

#[derive(Default)]
pub(crate) struct Extensions {
    /// With no rows, for new tables to copy.
    pub columns: Vec<HostColumn>,
    passes: Vec<passes::HostPass>,
    /// Scratch: what the tasks of one table have asked for.
    outbox: Outbox<(Handle, Command)>,
    /// What all passes have asked for in this step, in order.
    commands: Vec<(Handle, Command)>,
}
