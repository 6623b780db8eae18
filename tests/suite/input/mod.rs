//! Input as people save it, as disks damage it, and as nobody should have written it.

mod damaged;
mod files;
#[cfg(feature = "command")]
mod kinds;
mod limits;
#[cfg(feature = "command")]
mod output;
mod roots;
mod saved;
mod sealed;

pub use files::copy_folder;
