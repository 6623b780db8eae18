//! The keys of items, and of how a group carries them.

use std::collections::BTreeMap;

use serde::Deserialize;
use teem_core::{
    Announcement, Carrier, ItemInput, ItemSettings, ItemState, Placement, Recoil, Spin,
};

#[derive(Clone, Copy, Debug, Deserialize)]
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

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "{ input, is, to }")]
struct ConditionKeys {
    input: InputKey,
    is: Option<bool>,
    to: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum AnnouncementKey {
    Fire,
    AlternateFire,
    Reload,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RecoilKey {
    Light,
    Medium,
    Heavy,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SpinKey {
    Stop,
    Up,
    Down,
    Full,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StateKeys {
    name: String,
    timeout: f32,
    then: Option<String>,
    when: Vec<ConditionKeys>,
    interruptible: bool,
    allows_change: Option<bool>,
    loaded: Option<bool>,
    drain: f32,
    announces: Option<AnnouncementKey>,
    spends: u32,
    refills: bool,
    script: Option<String>,
    sound: Option<String>,
    emitter: Option<String>,
    emitter_time: f32,
    ejects_shell: bool,
    recoil: Option<RecoilKey>,
    clip: Option<String>,
    reversed: bool,
    blend_time: Option<f32>,
    flashes: bool,
    spin: Option<SpinKey>,
    carrier_action: Option<String>,
}

impl StateKeys {
    fn state(self) -> ItemState {
        let mut state = ItemState::new(self.name);
        (state.timeout, state.on_timeout, state.waits) =
            (self.timeout, self.then, !self.interruptible);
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
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "{ chance, input }")]
pub struct Hit {
    pub chance: f32,
    pub input: u8,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ItemKeys {
    pub name: String,
    pub file: Option<String>,
    pub datablock: Option<String>,
    pub globals: BTreeMap<String, toml::Value>,
    pub classic: Option<bool>,
    #[serde(rename = "state")]
    states: Vec<StateKeys>,
    pub model: Option<String>,
    mount: Option<String>,
    grip: Option<String>,
    offset: Option<[f32; 3]>,
    angles: Option<[f32; 3]>,
    magazine: Option<u32>,
    pub spare: Option<u32>,
    minimum_energy: Option<f32>,
    carry_remainder: Option<bool>,
    carrier_prefix: Option<String>,
    casing: Option<String>,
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
            base.states = keys.states.into_iter().map(StateKeys::state).collect();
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
        base.carries_remainder = keys.carry_remainder.unwrap_or(base.carries_remainder);
        (base.carrier_prefix, base.casing) =
            (keys.carrier_prefix.unwrap_or(base.carrier_prefix), keys.casing.or(base.casing));
        base
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "{ energy, recharge, mass, prefix }")]
pub struct CarrierKeys {
    energy: Option<f32>,
    recharge: f32,
    mass: f32,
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
