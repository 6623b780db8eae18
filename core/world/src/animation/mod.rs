//! What characters play: matched and queued actions, clips and trackers.

mod animate;
mod columns;
mod following;
mod history;
mod loads;
mod passes;
#[cfg(test)]
mod person_tests;
mod player;
mod snapshot;
mod wardrobe;

pub use animate::Animate;
pub(crate) use columns::AnimationColumns;
pub use following::JointControl;
pub(crate) use following::{CharacterPart, Followers, follow_leaders};
pub use history::ActionWeight;
pub(crate) use passes::Animating;
pub(crate) use player::{Player, find_tracker};
use teem_animation::control::Repertoire;
pub use wardrobe::Wardrobe;

#[derive(Default)]
pub(crate) struct AnimationState {
    /// One per kind.
    pub repertoires: Vec<Repertoire>,
    pub loads: loads::Loads,
    /// The last one given out.
    pub ticket: u32,
    pub watch: history::Watch,
    pub followers: Followers,
}
