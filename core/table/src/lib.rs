//! Internal to `teem`: use that crate instead, as nothing here is stable.
//!
//! What all the other crates stand on: columns and handles, workers, errors, limits and random numbers.

pub mod axes;
pub mod body;
mod changes;
mod columns;
pub mod error;
mod fields;
mod handle;
mod ids;
pub mod image;
pub mod limits;
mod listing;
pub mod material;
mod outbox;
pub mod placement;
pub mod random;
mod registry;
mod sheet;
mod short;
pub mod source;
mod sparse;
mod stacks;
mod tail;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
mod tiles;
pub mod timeline;
pub mod workers;

pub use changes::{MarkedChunk, Marks, Reader};
pub use columns::{CHUNK_BLOCKS, CHUNK_ROWS, Chunk, Columns, Digest, Row, Whole};
pub use error::{Error, ErrorKind};
pub use fields::Fields;
pub use handle::{Handle, Location, Slots};
pub use listing::Listing;
pub use outbox::Outbox;
pub use placement::Placement;
pub use registry::{Column, Numbered, Saved, joined};
pub use sheet::{Sheet, Sink};
pub use short::Short;
pub use sparse::Sparse;
pub use stacks::{Stacks, edit_lane};
pub use tail::Tail;
pub use tiles::{TILE_BLOCKS, TILE_ROWS, Tile, Tiles, Turn, Turns};
pub use timeline::Timeline;

/// Rows from which memory that a burst has touched, as when everyone sets off at once, is worth handing back.
pub const LARGE: usize = 1 << 17;
