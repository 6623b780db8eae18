//! Structure-of-arrays storage, and the handles that point into it.

mod columns;
mod fields;
mod handle;
mod outbox;
mod short;
mod sparse;
mod stacks;

pub(crate) use columns::row;
pub use columns::{CHUNK_BLOCKS, CHUNK_ROWS, Chunk, Columns, Digest, Row, Whole};
pub use fields::Fields;
pub(crate) use fields::record;
pub use handle::Handle;
pub(crate) use handle::{Location, Slots};
pub use outbox::Outbox;
pub use short::Short;
pub(crate) use sparse::Sparse;
pub use stacks::{Stacks, edit_lane};

/// Rows from which memory that a burst has touched, as when everyone sets off at once, is worth handing back.
pub const LARGE: usize = 1 << 17;

/// Hands back what the allocator has kept from setting up so many rows, if they are [many](LARGE).
pub fn tidy(rows: usize) {
    if rows >= LARGE {
        teem_simd::release_freed();
    }
}
