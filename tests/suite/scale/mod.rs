//! What makes the largest crowds affordable: foci, the order of rows, culling by tiles, and compact poses.

mod compact;
mod foci;
mod order;

use crate::{DT, read};
