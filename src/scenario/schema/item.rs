//! The keys of items, and of how a group carries them.

use std::collections::BTreeMap;

use crate::{Announcement, Carrier, ItemInput, ItemSettings, ItemState, Placement, Recoil, Spin};
use schemars::JsonSchema;
use serde::Deserialize;

// `ItemInput` as a file spells it. The engine's own knows nothing of files or schemas.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum InputKey {
    Loaded,
    Generic0,
    Generic1,
    Generic2,
    Generic3,
    Ammunition,
    Target,
    Wet,
    Motion,
    Trigger,
    AlternateTrigger,
}

impl InputKey {
    pub fn input(self) -> ItemInput {
        match self {
            Self::Loaded => ItemInput::Loaded,
            Self::Generic0 => ItemInput::Generic0,
            Self::Generic1 => ItemInput::Generic1,
            Self::Generic2 => ItemInput::Generic2,
            Self::Generic3 => ItemInput::Generic3,
            Self::Ammunition => ItemInput::Ammunition,
            Self::Target => ItemInput::Target,
            Self::Wet => ItemInput::Wet,
            Self::Motion => ItemInput::Motion,
            Self::Trigger => ItemInput::Trigger,
            Self::AlternateTrigger => ItemInput::AlternateTrigger,
        }
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ input, is, to }")]
struct ItemCondition {
    /// What to test.
    input: InputKey,
    /// The result to go on. Default true.
    is: Option<bool>,
    /// The state to go to.
    to: String,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum AnnouncementKey {
    Fire,
    AlternateFire,
    Reload,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum RecoilKey {
    Light,
    Medium,
    Heavy,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum SpinKey {
    Stop,
    Up,
    Down,
    Full,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct ItemStateKeys {
    /// What other states call it.
    name: String,
    /// Seconds.
    timeout: f32,
    /// The state after the timeout.
    then: Option<String>,
    /// Conditions.
    when: Vec<ItemCondition>,
    /// Whether conditions are tried before the timeout is over.
    interruptible: bool,
    /// Whether another item can be mounted meanwhile. Default true.
    allows_change: Option<bool>,
    /// Sets or clears the loaded input.
    loaded: Option<bool>,
    /// Energy a second.
    drain: f32,
    /// What entering it counts as.
    announces: Option<AnnouncementKey>,
    /// Rounds that it takes.
    spends: u32,
    /// Whether it fills the magazine.
    refills: bool,
    /// A name for the host to call.
    script: Option<String>,
    /// A name for the host to play.
    sound: Option<String>,
    /// A name for the host to show.
    emitter: Option<String>,
    /// Seconds that the emitter runs.
    emitter_time: f32,
    /// Whether it throws a casing.
    ejects_shell: bool,
    /// What the carrier plays.
    recoil: Option<RecoilKey>,
    /// A clip of the item's model.
    clip: Option<String>,
    /// Whether that plays backwards.
    reversed: bool,
    /// Seconds to blend into it. Default: a cut.
    blend_time: Option<f32>,
    /// Whether the clip's flash shows.
    flashes: bool,
    /// What its spin clip does.
    spin: Option<SpinKey>,
    /// An action for the carrier to play.
    carrier_action: Option<String>,
}

impl ItemStateKeys {
    fn state(self) -> ItemState {
        let mut state = ItemState::new(self.name);
        state.timeout = self.timeout;
        state.then = self.then;
        state.interruptible = self.interruptible;
        state.conditions = self
            .when
            .into_iter()
            .map(|test| (test.input.input(), test.is.unwrap_or(true), test.to))
            .collect();
        state.allows_change = self.allows_change.unwrap_or(true);
        state.loaded = self.loaded;
        state.drain = self.drain;
        state.announces.extend(self.announces.map(|key| match key {
            AnnouncementKey::Fire => Announcement::Fire,
            AnnouncementKey::AlternateFire => Announcement::AlternateFire,
            AnnouncementKey::Reload => Announcement::Reload,
        }));
        state.spends = self.spends;
        state.refills = self.refills;
        state.script = self.script;
        state.sound = self.sound;
        state.emitter = self.emitter;
        state.emitter_time = self.emitter_time;
        state.ejects_shell = self.ejects_shell;
        state.recoil = self.recoil.map(|key| match key {
            RecoilKey::Light => Recoil::Light,
            RecoilKey::Medium => Recoil::Medium,
            RecoilKey::Heavy => Recoil::Heavy,
        });
        state.clip = self.clip;
        state.reversed = self.reversed;
        state.flashes = self.flashes;
        state.blends_in = self.blend_time.is_some();
        state.blend_time = self.blend_time.unwrap_or(state.blend_time);
        state.spin = self.spin.map(|key| match key {
            SpinKey::Stop => Spin::Stop,
            SpinKey::Up => Spin::Up,
            SpinKey::Down => Spin::Down,
            SpinKey::Full => Spin::Full,
        });
        state.carrier_action = self.carrier_action;
        state.fits_carrier_action = true;
        state
    }
}

/// What a shot does to its carrier's target.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ chance, input, add }")]
pub struct Hit {
    /// From 0 to 1.
    pub chance: f32,
    /// The bit of the target's behaviour that is set.
    pub input: Option<u8>,
    /// Amounts that are added to the target's columns, such as `{ health = -40 }`.
    #[serde(default)]
    pub add: super::condition::Amounts,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ItemKeys {
    /// What groups call it. "rifle" starts from the built-in one.
    pub name: String,
    /// A TorqueScript file to start from.
    pub file: Option<String>,
    /// Which of its items. Default: the name, or the only one.
    pub datablock: Option<String>,
    /// Values for its globals.
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    pub globals: BTreeMap<String, toml::Value>,
    /// Whether it follows the rules of Torque before Torque 3D.
    pub classic: Option<bool>,
    /// It starts in the first.
    #[serde(rename = "state")]
    states: Vec<ItemStateKeys>,
    /// A glTF or FBX file.
    pub model: Option<String>,
    /// The carrier's node that holds it. Default "mount0".
    mount: Option<String>,
    /// Its own node that is put there. Default "mountPoint".
    grip: Option<String>,
    /// Metres from the mount.
    offset: Option<[f32; 3]>,
    /// Yaw, pitch and roll from the mount, in degrees.
    angles: Option<[f32; 3]>,
    /// Rounds that it holds.
    magazine: Option<u32>,
    /// Rounds to refill from. Default: endless.
    pub spare: Option<u32>,
    /// The energy that a shot needs.
    minimum_energy: Option<f32>,
    /// Whether time left over in a tick counts towards the next state.
    carry_remainder: Option<bool>,
    /// With "rifle", the carrier shows rifle_walk in place of walk.
    carrier_prefix: Option<String>,
    /// The name of what it ejects.
    casing: Option<String>,
    /// What a shot does to its carrier's target.
    pub hit: Option<Hit>,
}

impl ItemKeys {
    pub fn has_states(&self) -> bool {
        !self.states.is_empty()
    }

    /// Puts what is given here over `base`.
    pub fn over(&self, mut base: ItemSettings) -> ItemSettings {
        let keys = self.clone();
        if self.has_states() {
            base.states = keys.states.into_iter().map(ItemStateKeys::state).collect();
        }
        base.offset.position = keys.offset.unwrap_or(base.offset.position);
        if let Some([yaw, pitch, roll]) = keys.angles.map(|angles| angles.map(f32::to_radians)) {
            base.offset = Placement::facing(base.offset, yaw, pitch, roll);
        }
        base.name = keys.name;
        base.classic = keys.classic.unwrap_or(base.classic);
        base.mount = keys.mount.unwrap_or(base.mount);
        base.grip = keys.grip.unwrap_or(base.grip);
        base.magazine = keys.magazine.or(base.magazine);
        base.minimum_energy = keys.minimum_energy.or(base.minimum_energy);
        base.carry_remainder = keys.carry_remainder.unwrap_or(base.carry_remainder);
        base.carrier_prefix = keys.carrier_prefix.unwrap_or(base.carrier_prefix);
        base.casing = keys.casing.or(base.casing);
        base
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "{ energy, recharge, mass, prefix }")]
pub struct CarrierKeys {
    /// The most that it has. Default 100.
    energy: Option<f32>,
    /// Energy a second.
    recharge: f32,
    /// Its own, without its items.
    mass: f32,
    /// Chooses among its items' clips.
    prefix: String,
}

impl CarrierKeys {
    pub fn carrier(&self) -> Carrier {
        let mut carrier = Carrier::default();
        carrier.energy = self.energy.unwrap_or(carrier.energy);
        carrier.recharge = self.recharge;
        carrier.mass = self.mass;
        carrier.prefixes[0].clone_from(&self.prefix);
        carrier
    }
}
