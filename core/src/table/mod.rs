//! Structure-of-arrays storage, and the handles that point into it.

mod columns;
mod fields;
mod handle;
mod outbox;
mod sparse;
mod stacks;

pub(crate) use columns::row;
pub use columns::{CHUNK_BLOCKS, CHUNK_ROWS, Chunk, Columns, Digest, Row, Whole};
pub use fields::Fields;
pub(crate) use fields::record;
pub use handle::Handle;
pub(crate) use handle::{Location, Slots};
pub use outbox::Outbox;
pub(crate) use sparse::Sparse;
pub use stacks::{Stacks, edit_lane};
