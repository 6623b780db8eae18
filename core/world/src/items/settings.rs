//! Items and their carriers, as people write them.

use std::f32::consts::PI;

use teem_animation::Model;
use teem_table::error::{Error, check_range};
use teem_table::{Placement, limits};

use super::ItemState;
use crate::ranges::check_angle;

/// What an [`Item`](crate::Item) is made from. Its models are in metres, and point along +Z with +Y up.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ItemSettings {
    /// What it is called.
    pub name: String,
    /// Up to 1,024. It starts in the first. With none, the default, it rests in one that has no name.
    pub states: Vec<ItemState>,
    /// What it looks like. Default: a placeholder.
    pub model: Option<Model>,
    /// Whether it is drawn for a carrier who is in first person. It works all the same. Default true.
    pub shows_in_first_person: bool,
    /// Shown in first person, if `uses_eye_node` or an `eye_offset` is set too. Default: none.
    pub first_person_model: Option<Model>,
    /// Arms that are shown with it in first person, and play its clips with `arms_prefix`. Default: none.
    pub arms_model: Option<Model>,
    /// Patterns for the lower-case names of clips that loop. Default `*idle*`, `*run*` and `*loop*`.
    pub looping_clips: Vec<String>,
    /// The carrier's node that holds it. Default `mount0`.
    pub mount: String,
    /// Its own node that is put there. Default `mountPoint`.
    pub grip: String,
    /// Where the grip is, from the mount. Default: on it.
    pub offset: Placement,
    /// Where it is from the carrier's eye, in first person. With the default, it stays at the mount.
    pub eye_offset: Placement,
    /// In first person, puts its node `eyeMount` at the carrier's eye. Default false.
    pub uses_eye_node: bool,
    /// Whether aim bends towards what the camera looks at, in first and in third person. Default true.
    pub corrects_aim: [bool; 2],
    /// Whether its clips move the muzzle and other nodes where it is not predicted. Default false.
    pub animates_on_server: bool,
    /// Put before the names of the carrier's actions. Default: empty.
    pub carrier_prefix: String,
    /// Put before the names of the arms' clips. Default: empty.
    pub arms_prefix: String,
    /// Seconds of the blend after a change of the slot's prefix, 0 to a day. Default 0.25.
    pub prefix_blend_time: f32,
    /// Spends what is left of a tick in the following states. Default false.
    pub carry_remainder: bool,
    /// The rules of Torque before Torque 3D: waiting states are tested on entry too, a spent timer still
    /// drains, only the first fire state is counted, and no remainder is carried. Default false.
    pub classic: bool,
    /// If set, it has ammunition while its carrier has more energy than this, within ±10⁹. Default: none.
    pub minimum_energy: Option<f32>,
    /// If set, rounds are counted, and it is mounted with this many, up to a billion. Default: none.
    pub magazine: Option<u32>,
    /// Added to the carrier's, in a unit of your own, within ±10⁹. Default 0.
    pub mass: f32,
    /// A name for the game. The item spawns nothing. Default: none.
    pub projectile: Option<String>,
    /// The name of the shell that states eject. With none, the default, they eject nothing.
    pub casing: Option<String>,
    /// Which way shells fly, in the carrier's space. Default: right and up.
    pub shell_direction: [f32; 3],
    /// Radians by which they stray either way, within ±10,000. Default 20°.
    pub shell_scatter: f32,
    /// Their speed, in metres per second, within ±10⁹. Default 1.
    pub shell_speed: f32,
    /// A light at its origin. Default: none.
    pub light: Option<Light>,
    /// A shake on each shot. Default: none.
    pub shake: Option<Shake>,
    /// For the game: the most of its sounds to play at once. Default: none.
    pub sound_limit: Option<u32>,
    /// Whether a client refuses a server whose model for it is from another file. Default false.
    pub checks_model: bool,
    /// Names and values of the game's own. Default: none.
    pub extras: Vec<(String, String)>,
}

impl ItemSettings {
    /// An item that does nothing.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            states: Vec::new(),
            model: None,
            shows_in_first_person: true,
            first_person_model: None,
            arms_model: None,
            looping_clips: ["*idle*", "*run*", "*loop*"].map(Into::into).into(),
            mount: "mount0".into(),
            grip: "mountPoint".into(),
            offset: Placement::default(),
            eye_offset: Placement::default(),
            uses_eye_node: false,
            corrects_aim: [true; 2],
            animates_on_server: false,
            carrier_prefix: String::new(),
            arms_prefix: String::new(),
            prefix_blend_time: 0.25,
            carry_remainder: false,
            classic: false,
            minimum_energy: None,
            magazine: None,
            mass: 0.0,
            projectile: None,
            casing: None,
            shell_direction: [-1.0, 1.0, 0.0],
            shell_scatter: 20_f32.to_radians(),
            shell_speed: 1.0,
            light: None,
            shake: None,
            sound_limit: None,
            checks_model: false,
            extras: Vec::new(),
        }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        self.offset.check("the offset")?;
        self.eye_offset.check("the eye offset")?;
        check_range("the prefix's blend time", self.prefix_blend_time, 0.0, limits::DURATION)?;
        check_range("the minimum energy", self.minimum_energy.unwrap_or(0.0), -1e9, 1e9)?;
        check_range("the magazine", self.magazine.unwrap_or(0) as f32, 0.0, 1e9)?;
        check_angle("the shells' scatter", self.shell_scatter)?;
        let light = self.light.iter().flat_map(|light| {
            light.colour.into_iter().chain([light.radius, light.duration, light.brightness])
        });
        let shake = self.shake.iter().flat_map(|shake| {
            let axes = shake.frequency.into_iter().chain(shake.amplitude);
            axes.chain([shake.duration, shake.radius, shake.falloff])
        });
        let shells = self.shell_direction.into_iter().chain([self.shell_speed, self.mass]);
        shells.chain(light).chain(shake).try_for_each(|value| {
            check_range("a number of its mass, shells, light or shake", value, -1e9, 1e9)
        })
    }
}

/// How a [`Light`] behaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LightKind {
    /// Steady, all round.
    #[default]
    Constant,
    /// Steady, in cones of 15° and 40°.
    Spot,
    /// It swells and dims.
    Pulsing,
    /// It flares at each shot, and fades.
    Fire,
}

/// A light for the game to draw. Its numbers are within ±10⁹.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Light {
    /// How it behaves. Default: constant.
    pub kind: LightKind,
    /// RGBA. Default white.
    pub colour: [f32; 4],
    /// Metres. Default 10.
    pub radius: f32,
    /// Seconds of a fade, or of half a pulse. Default 1.
    pub duration: f32,
    /// The peak of a flare. Default 1.
    pub brightness: f32,
}

impl Default for Light {
    fn default() -> Self {
        let kind = LightKind::default();
        let colour = [1.0; 4];
        Self { kind, colour, radius: 10.0, duration: 1.0, brightness: 1.0 }
    }
}

impl Light {
    /// Its strength, `age` seconds after it was mounted, or for a flare after the last shot.
    pub(crate) fn intensity(&self, age: f64) -> f32 {
        let share = age / f64::from(self.duration.max(1e-3));
        match self.kind {
            LightKind::Constant | LightKind::Spot => 1.0,
            LightKind::Pulsing => 0.575 + 0.425 * libm::sinf(PI * (share % 2.0) as f32),
            LightKind::Fire => self.brightness * (1.0 - share).max(0.0) as f32,
        }
    }
}

/// A shake of the camera, for the game to play. Its numbers are within ±10⁹.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shake {
    /// Hertz, about each axis. Default 0.
    pub frequency: [f32; 3],
    /// About each axis, in a unit of your own. Default 0.
    pub amplitude: [f32; 3],
    /// Seconds. Default 1.5.
    pub duration: f32,
    /// Metres from the muzzle within which it is felt. Default 3.
    pub radius: f32,
    /// How fast it dies away. Default 10.
    pub falloff: f32,
}

impl Default for Shake {
    fn default() -> Self {
        Self { frequency: [0.0; 3], amplitude: [0.0; 3], duration: 1.5, radius: 3.0, falloff: 10.0 }
    }
}

impl Shake {
    /// The amplitude for a viewer this many metres from the muzzle.
    pub fn amplitude_at(&self, distance: f32) -> [f32; 3] {
        let damping = 1.0 + 10.0 * distance / self.radius;
        self.amplitude
            .map(|axis| if distance < self.radius { axis / (damping * damping) } else { 0.0 })
    }
}
