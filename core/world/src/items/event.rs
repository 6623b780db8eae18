//! What items report.

use serde::{Deserialize, Serialize};
use teem_table::{Handle, Placement};

use super::{Announcement, ItemId};
use crate::World;

/// Something that an item did, from [`World::item_events`](crate::World::item_events).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ItemEvent {
    /// Who holds it.
    pub carrier: Handle,
    /// Which slot it is in, 0 to 3.
    pub slot: u8,
    /// What it is.
    pub item: ItemId,
    /// An index into its [states](crate::ItemSettings::states), which have the names of sounds, scripts and emitters.
    pub state: u32,
    /// Seconds of the step that were left, in an item that carries the remainder. Else 0.
    pub leftover: f32,
    /// What happened.
    pub effect: ItemEffect,
    /// Where, at the end of the step, for the effects that say so.
    pub placement: Option<Placement>,
}

impl ItemEvent {
    /// Whether it is a shot. A fire state that leads to itself shoots each time, though it is announced once.
    pub fn is_shot(&self, world: &World) -> bool {
        let fires = |which: &Announcement| *which != Announcement::Reload;
        match self.effect {
            ItemEffect::Announced(which) => fires(&which),
            ItemEffect::Repeated => {
                let states = world.item(self.item).map_or(&[][..], |item| &item.settings().states);
                states
                    .get(self.state as usize)
                    .is_some_and(|state| state.announces.iter().any(fires))
            }
            _ => false,
        }
    }
}

/// What an [`ItemEvent`] is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ItemEffect {
    /// It was mounted, and has entered its first state.
    Mounted,
    /// It was taken away. Stop its sounds, emitters and light.
    Unmounted,
    /// The state took effect.
    Entered,
    /// The state led to itself, which only restarts the timer.
    Repeated,
    /// It entered 64 states in one step, and was stopped until the next.
    Loop,
    /// A shot or a reload, at the muzzle. A client reports each at most once.
    Announced(Announcement),
    /// Call the state's script, at the muzzle. Not reported where the item is predicted.
    Script,
    /// Play the state's sound, at the item's origin.
    Sound,
    /// Stop the slot's sounds, because a state whose sound loops was left.
    StopSounds,
    /// Run the state's emitter, at its node, in place of whatever else has that place.
    #[non_exhaustive]
    Emitter {
        /// One of the slot's three, 0 to 2.
        place: u8,
        /// For how many seconds from now.
        seconds: f32,
    },
    /// Throw the item's casing, from `ejectPoint`.
    #[non_exhaustive]
    Shell {
        /// Metres per second, in the world, besides the carrier's own.
        velocity: [f32; 3],
    },
    /// Play the item's [`Shake`](crate::Shake), from the muzzle.
    Shake,
    /// The item's [`Light`](crate::Light) comes on or flares, at its origin.
    Light,
}

impl ItemEvent {
    /// Its bits, for the hash.
    pub(crate) fn words(&self) -> [u32; 17] {
        let (kind, detail) = self.effect.flat();
        let Placement { position, rotation } = self.placement.unwrap_or_default();
        let [index, generation] = bytemuck::cast(self.carrier);
        let numbers = detail.into_iter().chain([self.leftover]).chain(position).chain(rotation);
        let whole = [kind.0, index, generation, self.slot.into(), self.item.0, self.state];
        let mut words = whole.into_iter().chain(numbers.map(f32::to_bits));
        std::array::from_fn(|_| words.next().unwrap_or(0))
    }
}
