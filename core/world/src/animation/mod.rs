//! What characters play: matched and queued actions, clips and trackers.

mod animate;
pub(crate) mod columns;
pub(crate) mod history;
pub(crate) mod loads;
pub(crate) mod passes;
#[cfg(test)]
mod person_tests;
mod wardrobe;

pub use animate::Animate;
pub use history::ActionWeight;
pub use wardrobe::Wardrobe;
