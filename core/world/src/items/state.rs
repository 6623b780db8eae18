//! The states of an item, as people write them.

use teem_table::error::{Error, check_range};
use teem_table::limits;

use crate::behaviour::State;

/// What an item's conditions test. They are tried in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ItemInput {
    /// Written by states, and by the game.
    Loaded,
    /// The game's own.
    Generic0,
    /// The game's own.
    Generic1,
    /// The game's own.
    Generic2,
    /// The game's own.
    Generic3,
    /// The game's, unless energy or a count of rounds decides it.
    Ammunition,
    /// The game's own.
    Target,
    /// The game's, or in slot 0 decided by the [water level](crate::WorldSettings::water_level).
    Wet,
    /// Whether the carrier is trying to move.
    Motion,
    /// Whether the trigger is held down.
    Trigger,
    /// Whether the second trigger is held down.
    AlternateTrigger,
}

impl ItemInput {
    pub(super) const NAMES: [&str; 11] = [
        "loaded",
        "generic 0",
        "generic 1",
        "generic 2",
        "generic 3",
        "ammunition",
        "target",
        "wet",
        "motion",
        "trigger",
        "alternate trigger",
    ];

    pub(crate) const fn bit(self) -> u32 {
        1 << self as u32
    }
}

/// What a server counts for its clients.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Announcement {
    /// A shot.
    Fire,
    /// A shot of the other kind.
    AlternateFire,
    /// A reload.
    Reload,
}

impl Announcement {
    pub(crate) const ALL: [Self; 3] = [Self::Fire, Self::AlternateFire, Self::Reload];
}

/// The action with which a carrier takes a shot's kick, if it has one of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Recoil {
    /// Plays `light_recoil`.
    Light,
    /// Plays `medium_recoil`.
    Medium,
    /// Plays `heavy_recoil`.
    Heavy,
}

impl Recoil {
    pub(crate) fn action(self) -> &'static str {
        match self {
            Self::Light => "light_recoil",
            Self::Medium => "medium_recoil",
            Self::Heavy => "heavy_recoil",
        }
    }
}

/// What a state does to the rate of the clip `spin`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spin {
    /// Stands still, at rate 0.
    Stop,
    /// From 0 to 1 over the timeout.
    Up,
    /// From 1 to 0 over the timeout.
    Down,
    /// The clip's own speed, which is rate 1.
    Full,
}

/// One state of an [`Item`](crate::Item). States are named by their names, or else their indices.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ItemState {
    /// Of states that share a name, transitions lead to the first.
    pub name: String,
    /// Seconds on its timer, 0 to a day. Default 0.
    pub timeout: f32,
    /// Whether its conditions are tried while its timer still runs. Default false.
    pub interruptible: bool,
    /// Where to go when the timer is spent and no condition holds. Default: nowhere.
    pub then: Option<String>,
    /// Where to go while an input has a value, in any order. Default: none.
    pub conditions: Vec<(ItemInput, bool, String)>,
    /// If false, mounting another item waits for a state that allows it. Default true.
    pub allows_change: bool,
    /// What it sets [`ItemInput::Loaded`] to. Default: it is left as it is.
    pub loaded: Option<bool>,
    /// The carrier's energy that it takes each second, 0 to 10⁹. Default 0.
    pub drain: f32,
    /// What entering it counts as. Default: nothing.
    pub announces: Vec<Announcement>,
    /// Rounds that it takes, at each entry and each repeat, if they are counted. Default 0.
    pub spends: u32,
    /// Whether it fills the magazine from the spare rounds. Default false.
    pub refills: bool,
    /// Whether [`ItemStatus::would_fire`](crate::ItemStatus::would_fire) takes it to be loaded here. Default false.
    pub assumes_loaded: bool,
    /// The name of a call for the game to make. Default: none.
    pub script: Option<String>,
    /// The name of a sound. Default: none.
    pub sound: Option<String>,
    /// Whether that sound goes on until it is stopped. Default false.
    pub sound_loops: bool,
    /// The name of an emitter of particles. Default: none.
    pub emitter: Option<String>,
    /// Seconds that it emits for, 0 to a day. Default 0.
    pub emitter_time: f32,
    /// The node that it emits from. Default, or if there is no such node: the muzzle.
    pub emitter_node: Option<String>,
    /// Whether it throws out a shell, if the item has a casing. Default false.
    pub ejects_shell: bool,
    /// The carrier's recoil. Default: none.
    pub recoil: Option<Recoil>,
    /// The name of the item's clip to play. Default: none.
    pub clip: Option<String>,
    /// Whether that plays backwards. Default false.
    pub reversed: bool,
    /// Whether it is fitted to the timeout, in the main model and in the first-person one. Default true.
    pub fits_clip: [bool; 2],
    /// Whether clips blend on arriving here. Default false.
    pub blends_in: bool,
    /// Whether they blend on leaving. Default false.
    pub blends_out: bool,
    /// Whether they cut on arriving, whatever else asks for a blend. Default false.
    pub never_blends: bool,
    /// Seconds of a blend on arriving, 0 to a day. Default 0.25.
    pub blend_time: f32,
    /// Holds the clip at a random phase, and plays `<clip>_vis` over it. Default false.
    pub flashes: bool,
    /// What it does to the spin. Default: the spin goes on as it is.
    pub spin: Option<Spin>,
    /// An action for the carrier to play. Default: none.
    pub carrier_action: Option<String>,
    /// Whether that is fitted to the timeout. Default false.
    pub fits_carrier_action: bool,
}

impl ItemState {
    /// A state that lasts for ever, and does nothing.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            timeout: 0.0,
            interruptible: false,
            then: None,
            conditions: Vec::new(),
            allows_change: true,
            loaded: None,
            drain: 0.0,
            announces: Vec::new(),
            spends: 0,
            refills: false,
            assumes_loaded: false,
            script: None,
            sound: None,
            sound_loops: false,
            emitter: None,
            emitter_time: 0.0,
            emitter_node: None,
            ejects_shell: false,
            recoil: None,
            clip: None,
            reversed: false,
            fits_clip: [true; 2],
            blends_in: false,
            blends_out: false,
            never_blends: false,
            blend_time: 0.25,
            flashes: false,
            spin: None,
            carrier_action: None,
            fits_carrier_action: false,
        }
    }

    /// Goes to `target` after this many seconds.
    pub fn after(self, seconds: f32, target: impl Into<String>) -> Self {
        Self { timeout: seconds, then: Some(target.into()), ..self }
    }

    /// Goes to `target` while `input` has `value`.
    pub fn when(mut self, input: ItemInput, value: bool, target: impl Into<String>) -> Self {
        self.conditions.push((input, value, target.into()));
        self
    }

    /// Its part in the item's machine.
    pub(super) fn checked(&self) -> Result<State, Error> {
        let of = |field: &str| format!("the {field} of state {:?}", self.name);
        check_range(&of("emitter time"), self.emitter_time, 0.0, limits::DURATION)?;
        check_range(&of("blend time"), self.blend_time, 0.0, limits::DURATION)?;
        let mut state = State::new(&self.name).timeout(self.timeout).drain(self.drain);
        if self.interruptible {
            state = state.interruptible();
        }
        if let Some(target) = &self.then {
            state = state.then(target);
        }
        if let Some(is_loaded) = self.loaded {
            state = state.set_input(ItemInput::Loaded as u8, is_loaded);
        }
        let mut conditions: Vec<_> = self.conditions.iter().collect();
        conditions.sort_by_key(|(input, ..)| *input);
        for (input, value, target) in conditions {
            state = state.when(*input as u8, *value, target);
        }
        Ok(state)
    }
}
