//! Input as people save it, as disks damage it, and as nobody should have written it.

mod damaged;
mod files;
mod limits;
#[cfg(feature = "command")]
mod output;
mod saved;
mod sealed;
