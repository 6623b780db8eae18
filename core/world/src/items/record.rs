//! Items' events as plain data.

use bytemuck::{Pod, Zeroable};
use teem_table::Handle;

use super::{ItemEffect, ItemEvent};
use crate::World;

/// What an [`ItemRecord`] tells of. The numbers never change, and later versions add more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct ItemEffectKind(pub u32);

impl ItemEffectKind {
    /// [`ItemEffect::Mounted`].
    pub const MOUNTED: Self = Self(0);
    /// [`ItemEffect::Unmounted`].
    pub const UNMOUNTED: Self = Self(1);
    /// [`ItemEffect::Entered`].
    pub const ENTERED: Self = Self(2);
    /// [`ItemEffect::Repeated`].
    pub const REPEATED: Self = Self(3);
    /// [`ItemEffect::Loop`].
    pub const LOOP: Self = Self(4);
    /// [`ItemEffect::Announced`]. The first value is 0 for a shot, 1 for an alternate one, and 2 for a reload.
    pub const ANNOUNCED: Self = Self(5);
    /// [`ItemEffect::Script`].
    pub const SCRIPT: Self = Self(6);
    /// [`ItemEffect::Sound`].
    pub const SOUND: Self = Self(7);
    /// [`ItemEffect::StopSounds`].
    pub const STOP_SOUNDS: Self = Self(8);
    /// [`ItemEffect::Emitter`]. The values are its place and its seconds.
    pub const EMITTER: Self = Self(9);
    /// [`ItemEffect::Shell`]. The values are its velocity.
    pub const SHELL: Self = Self(10);
    /// [`ItemEffect::Shake`].
    pub const SHAKE: Self = Self(11);
    /// [`ItemEffect::Light`].
    pub const LIGHT: Self = Self(12);
}

impl ItemEffect {
    pub(super) fn flat(self) -> (ItemEffectKind, [f32; 3]) {
        let plain = |kind| (kind, [0.0; 3]);
        match self {
            Self::Mounted => plain(ItemEffectKind::MOUNTED),
            Self::Unmounted => plain(ItemEffectKind::UNMOUNTED),
            Self::Entered => plain(ItemEffectKind::ENTERED),
            Self::Repeated => plain(ItemEffectKind::REPEATED),
            Self::Loop => plain(ItemEffectKind::LOOP),
            Self::Announced(which) => {
                (ItemEffectKind::ANNOUNCED, [f32::from(which as u8), 0.0, 0.0])
            }
            Self::Script => plain(ItemEffectKind::SCRIPT),
            Self::Sound => plain(ItemEffectKind::SOUND),
            Self::StopSounds => plain(ItemEffectKind::STOP_SOUNDS),
            Self::Emitter { place, seconds } => {
                (ItemEffectKind::EMITTER, [place.into(), seconds, 0.0])
            }
            Self::Shell { velocity } => (ItemEffectKind::SHELL, velocity),
            Self::Shake => plain(ItemEffectKind::SHAKE),
            Self::Light => plain(ItemEffectKind::LIGHT),
        }
    }
}

/// An [`ItemEvent`] in 80 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct ItemRecord {
    /// What happened.
    pub kind: ItemEffectKind,
    /// Which slot the item is in.
    pub slot: u32,
    /// Who holds it.
    pub carrier: Handle,
    /// That character's [own number](crate::Spawn::user_id).
    pub user_id: u64,
    /// The bits of the item's id.
    pub item: u64,
    /// An index into its states.
    pub state: u32,
    /// As [`ItemEvent::leftover`].
    pub leftover: f32,
    /// What its [kind](ItemEffectKind) says, or else 0.
    pub values: [f32; 3],
    /// Metres.
    pub position: [f32; 3],
    /// A quaternion, x, y, z and w. It is all 0 for an effect that has no placement.
    pub rotation: [f32; 4],
}

impl World {
    /// The same as [`Self::item_events`], as flat records.
    pub fn item_records(&self) -> impl ExactSizeIterator<Item = ItemRecord> {
        self.item_events().iter().map(|event: &ItemEvent| {
            let (kind, values) = event.effect.flat();
            ItemRecord {
                kind,
                slot: event.slot.into(),
                carrier: event.carrier,
                user_id: self.user_id_in_event(event.carrier),
                item: event.item.to_bits(),
                state: event.state,
                leftover: event.leftover,
                values,
                position: event.placement.map_or([0.0; 3], |placement| placement.position),
                rotation: event.placement.map_or([0.0; 4], |placement| placement.rotation),
            }
        })
    }
}
