//! The keys of items, and of how a group carries them.

use std::collections::BTreeMap;

use crate::{Announcement, Carrier, ItemInput, ItemSettings, ItemState, Placement, Recoil, Spin};
use schemars::JsonSchema;
use serde::Deserialize;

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
        use ItemInput::*;
        [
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
        ][self as usize]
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
        (state.timeout, state.then, state.interruptible) =
            (self.timeout, self.then, self.interruptible);
        state.conditions = self
            .when
            .into_iter()
            .map(|test| (test.input.input(), test.is.unwrap_or(true), test.to))
            .collect();
        (state.allows_change, state.loaded, state.drain) =
            (self.allows_change.unwrap_or(true), self.loaded, self.drain);
        let announcements = [Announcement::Fire, Announcement::AlternateFire, Announcement::Reload];
        state.announces.extend(self.announces.map(|key| announcements[key as usize]));
        (state.spends, state.refills, state.script, state.sound) =
            (self.spends, self.refills, self.script, self.sound);
        (state.emitter, state.emitter_time, state.ejects_shell) =
            (self.emitter, self.emitter_time, self.ejects_shell);
        state.recoil =
            self.recoil.map(|key| [Recoil::Light, Recoil::Medium, Recoil::Heavy][key as usize]);
        (state.clip, state.reversed, state.flashes) = (self.clip, self.reversed, self.flashes);
        (state.blends_in, state.blend_time) =
            (self.blend_time.is_some(), self.blend_time.unwrap_or(state.blend_time));
        state.spin =
            self.spin.map(|key| [Spin::Stop, Spin::Up, Spin::Down, Spin::Full][key as usize]);
        (state.carrier_action, state.fits_carrier_action) = (self.carrier_action, true);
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
        (base.name, base.classic) = (keys.name, keys.classic.unwrap_or(base.classic));
        (base.mount, base.grip) =
            (keys.mount.unwrap_or(base.mount), keys.grip.unwrap_or(base.grip));
        (base.magazine, base.minimum_energy) =
            (keys.magazine.or(base.magazine), keys.minimum_energy.or(base.minimum_energy));
        base.carry_remainder = keys.carry_remainder.unwrap_or(base.carry_remainder);
        (base.carrier_prefix, base.casing) =
            (keys.carrier_prefix.unwrap_or(base.carrier_prefix), keys.casing.or(base.casing));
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
        (carrier.energy, carrier.recharge, carrier.mass) =
            (self.energy.unwrap_or(carrier.energy), self.recharge, self.mass);
        carrier.prefixes[0].clone_from(&self.prefix);
        carrier
    }
}
