//! Things that are carried: each a model and a state machine, in one of a carrier's four slots.

mod definition;
mod settings;
mod state;

pub use definition::Item;
pub use settings::{Carrier, ItemSettings, Light, LightKind, Shake};
pub use state::{Announcement, ItemInput, ItemState, Recoil, Spin};
