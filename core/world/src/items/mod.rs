//! Things that are carried: each a model and a state machine, in one of a carrier's four slots.
//!
//! A slot is a set of columns that lines up with its carriers' rows. The hot loop reads no table, so the
//! lanes of one block may hold different items.

mod carrier_actions;
#[cfg(test)]
mod carrier_tests;
mod columns;
mod definition;
mod effects;
mod equipment;
mod event;
pub mod kernel;
mod known;
mod names;
mod pass;
mod places;
mod record;
pub mod reference;
mod rifle;
mod settings;
pub(crate) mod show;
mod snapshot;
mod state;
mod status;
#[cfg(test)]
mod tests;

pub(crate) use carrier_actions::stance;
pub(crate) use columns::ItemColumns;
pub(crate) use definition::{ARMS, FIRST_PERSON, ItemData, MAIN, SHAPES};
pub use definition::{Item, ItemId};
pub use equipment::{Equipment, Mounting};
pub(crate) use equipment::{LONGEST_PREFIX, MOST_PREFIXES};
pub use event::{ItemEffect, ItemEvent};
pub(crate) use names::choose;
pub(crate) use pass::Carrying;
pub use places::ItemPlaces;
pub(crate) use places::mounted;
pub use record::{ItemEffectKind, ItemRecord};
pub use settings::{ItemSettings, Light, LightKind, Shake};
pub(crate) use snapshot::SavedItem;
pub use state::{Announcement, ItemInput, ItemState, Recoil, Spin};
pub use status::ItemStatus;

use teem_table::record;

use crate::behaviour::Passage;

/// In place of a number of rounds.
pub(crate) const UNCOUNTED: u32 = u32::MAX;
/// The bits of every [`ItemInput`].
const INPUTS: u32 = (1 << 11) - 1;
/// The bits of the two triggers.
pub(crate) const TRIGGERS: u32 = ItemInput::Trigger.bit() | ItemInput::AlternateTrigger.bit();
/// How far above those the triggers that are asked for wait, until the tick's update is over.
pub const ASKED: u32 = 7;

/// The entry that has this number, where they count from 1 and 0 is none.
#[inline(always)]
pub(crate) fn numbered<T>(list: &[T], number: u32) -> Option<&T> {
    list.get((number as usize).wrapping_sub(1))
}

record! {
    /// What to mount.
    Request {
        /// Its index in the world plus one, or 0 for none.
        item: u32,
        /// Whether it is loaded at its first entry, and has ammunition after that.
        inputs: u32,
        /// Rounds besides those in its magazine.
        spare: u32 = UNCOUNTED,
    }
}

record! {
    /// One slot of one carrier, besides its place in the machine.
    #[repr(align(32))]
    Hold {
        /// As [`Request::item`].
        item: u32,
        /// What waits for a state that allows a change.
        pending: Request,
        /// Three bits for each [`Announcement`].
        counters: u32,
        /// [`Hold::PREDICTED`], and above it three bits for each announcement: its `Hold::lead`.
        flags: u32,
        /// In the magazine.
        rounds: u32 = UNCOUNTED,
        /// Besides.
        spare: u32 = UNCOUNTED,
    }
}

impl Hold {
    /// It follows a server's.
    pub const PREDICTED: u32 = 8;

    /// Whether it follows a server's.
    #[inline(always)]
    pub fn is_predicted(&self) -> bool {
        self.flags & Self::PREDICTED != 0
    }

    /// How many more of an announcement a client has shown than it has heard of, from −4 to 3.
    fn lead(&self, which: u32) -> i32 {
        (self.flags << (25 - 3 * which)) as i32 >> 29
    }

    fn set_lead(&mut self, which: u32, lead: i32) {
        let shift = 4 + 3 * which;
        self.flags = self.flags & !(7 << shift) | (lead.clamp(-4, 3) as u32 & 7) << shift;
    }
}

/// What a server tells of one slot. It never tells the state or the timer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Bulletin {
    /// As [`Request::item`].
    pub item: u32,
    /// Eleven bits.
    pub inputs: u32,
    /// As [`Hold::counters`].
    pub counters: u32,
    /// A bit for each [`Announcement`] that its state makes.
    pub announcing: u32,
    /// In its magazine, if they are counted.
    pub rounds: Option<u32>,
    /// Besides those.
    pub spare: Option<u32>,
}

/// Something that happened in a slot, whose effects are still to come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The carrier's.
    pub row: u32,
    /// 0 to 3.
    pub slot: u8,
    /// A bit for each [`Announcement`] to report.
    pub announced: u8,
    /// The item's state.
    pub state: u16,
    /// As [`Request::item`].
    pub item: u32,
    /// What happened.
    pub change: Change,
}

/// What a [`Step`] is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    /// The item is about to enter its first state.
    Mounting,
    /// It has.
    Mounted,
    /// It was taken away.
    Unmounted,
    /// The state became current.
    Came(Passage),
    /// A server's counter changed.
    Heard,
}

/// The items that a world knows, and what they have done.
#[derive(Default)]
pub(crate) struct Items {
    pub known: Vec<Item>,
    pub water_level: Option<f32>,
    /// Those that slots have been given for their clips.
    pub prefixes: Vec<String>,
    /// What the last step reported.
    pub events: Vec<ItemEvent>,
    /// What has happened since.
    pub pending: Vec<ItemEvent>,
    /// Scratch for finding nodes, for each task.
    pub chains: Vec<teem_animation::pose::Chain>,
}
