//! What each field of an item means in Teem's terms, axes and units.

use glam::DVec3;
use teem_table::limits;
use teem_world::{
    Announcement, ItemInput, ItemSettings, ItemState, Light, LightKind, Recoil, Shake, Spin,
};

use super::value::{integer, number, truth, turn, vector};

/// The size of any number that has no tighter limit.
const LARGEST: f32 = 1e9;

/// What follows `stateTransition`, for an input that is true and for one that is false.
const CONDITIONS: [(ItemInput, [&str; 2]); 11] = [
    (ItemInput::Loaded, ["onloaded", "onnotloaded"]),
    (ItemInput::Generic0, ["generic0in", "generic0out"]),
    (ItemInput::Generic1, ["generic1in", "generic1out"]),
    (ItemInput::Generic2, ["generic2in", "generic2out"]),
    (ItemInput::Generic3, ["generic3in", "generic3out"]),
    (ItemInput::Ammunition, ["onammo", "onnoammo"]),
    (ItemInput::Target, ["ontarget", "onnotarget"]),
    (ItemInput::Wet, ["onwet", "onnotwet"]),
    (ItemInput::Motion, ["onmotion", "onnomotion"]),
    (ItemInput::Trigger, ["ontriggerdown", "ontriggerup"]),
    (ItemInput::AlternateTrigger, ["onalttriggerdown", "onalttriggerup"]),
];

/// The condition that a field, named in lower case, gives a target to.
pub fn condition(field: &str) -> Option<(ItemInput, bool)> {
    let suffix = field.strip_prefix("statetransition")?;
    let (input, names) = CONDITIONS.iter().find(|(_, names)| names.contains(&suffix))?;
    Some((*input, suffix == names[0]))
}

pub fn is_in_classic_engine(input: ItemInput) -> bool {
    use ItemInput::{Ammunition, Loaded, Target, Trigger, Wet};
    matches!(input, Loaded | Ammunition | Target | Wet | Trigger)
}

/// The text of one field, and what was amiss with it.
pub struct Reading<'a> {
    pub text: &'a str,
    pub problem: Option<String>,
}

impl Reading<'_> {
    fn flag(&self) -> bool {
        truth(self.text)
    }

    fn name(&self) -> Option<String> {
        (!self.text.is_empty()).then(|| self.text.into())
    }

    fn limited(&mut self, value: f64, least: f32, most: f32) -> f32 {
        let kept = (value as f32).clamp(least, most);
        if kept != value as f32 {
            self.problem = Some(format!("is out of range, so {kept} is used"));
        }
        kept
    }

    fn within(&mut self, least: f32, most: f32) -> f32 {
        self.limited(number(self.text), least, most)
    }

    fn number(&mut self) -> f32 {
        self.within(-LARGEST, LARGEST)
    }

    fn seconds(&mut self) -> f32 {
        self.within(0.0, limits::DURATION)
    }

    fn numbers<const N: usize>(&mut self, defaults: [f64; N], most: f32) -> [f32; N] {
        vector(self.text, defaults).map(|value| self.limited(value, -most, most))
    }

    /// Torque has X right, Y forward and Z up.
    fn point(&mut self) -> [f32; 3] {
        let [right, forward, up] = self.numbers([0.0; 3], limits::EXTENT);
        [0.0 - right, up, forward]
    }

    /// A size for each axis, which has no direction to mirror.
    fn sizes(&mut self) -> [f32; 3] {
        let [right, forward, up] = self.numbers([0.0; 3], LARGEST);
        [right, up, forward]
    }

    fn rotation(&mut self) -> [f32; 4] {
        let [right, forward, up, clockwise] = vector(self.text, [0.0; 4]);
        let axis = DVec3::new(-right, up, forward);
        let unit = match axis.try_normalize() {
            Some(unit) if clockwise != 0.0 => unit,
            _ => return [0.0, 0.0, 0.0, 1.0],
        };
        if (axis.length() - 1.0).abs() > 0.01 {
            self.problem = Some("has an axis that is not of unit length, and is made so".into());
        }
        turn(unit, -clockwise).as_quat().into()
    }

    /// `none` is the first value of Torque's enumeration, which unknown text also gives.
    fn choice<T: Copy>(&mut self, none: &str, others: &[(&str, T)]) -> Option<T> {
        let chosen = others.iter().find(|(name, _)| name.eq_ignore_ascii_case(self.text));
        if chosen.is_none() && !self.text.is_empty() && !none.eq_ignore_ascii_case(self.text) {
            self.problem = Some(format!("is the unknown {:?}, so {none} is used", self.text));
        }
        chosen.map(|choice| choice.1)
    }
}

/// An item whose fields are still coming, in any order.
pub struct Draft {
    pub item: ItemSettings,
    light_kind: Option<LightKind>,
    light: Light,
    shakes: bool,
    shake: Shake,
    uses_energy: bool,
    minimum_energy: f32,
}

impl Draft {
    pub fn new(item: ItemSettings) -> Self {
        Self {
            item,
            light_kind: None,
            light: Light::default(),
            shakes: false,
            shake: Shake::default(),
            uses_energy: false,
            minimum_energy: 2.0,
        }
    }

    /// Takes a field that is named in lower case, and tells whether it is one of an item's.
    pub fn set(&mut self, field: &str, value: &mut Reading) -> bool {
        let Self { item, light, shake, .. } = self;
        match field {
            "mountpoint" => item.mount = format!("mount{}", integer(value.text)),
            "offset" => item.offset.position = value.point(),
            "rotation" => item.offset.rotation = value.rotation(),
            "eyeoffset" => item.eye_offset.position = value.point(),
            "eyerotation" => item.eye_offset.rotation = value.rotation(),
            "useeyenode" => item.uses_eye_node = value.flag(),
            "correctmuzzlevector" => item.corrects_aim[0] = value.flag(),
            "correctmuzzlevectortp" => item.corrects_aim[1] = value.flag(),
            "animateonserver" => item.animates_on_server = value.flag(),
            "imageanimprefix" => item.carrier_prefix = value.text.into(),
            "imageanimprefixfp" => item.arms_prefix = value.text.into(),
            "scriptanimtransitiontime" => item.prefix_blend_time = value.seconds(),
            "useremainderdt" if !item.classic => item.carry_remainder = value.flag(),
            "usesenergy" => self.uses_energy = value.flag(),
            "minenergy" => self.minimum_energy = value.number(),
            "mass" => item.mass = value.number(),
            "projectile" => item.projectile = value.name(),
            "casing" => item.casing = value.name(),
            "shellexitdir" => item.shell_direction = value.point(),
            "shellexitvariance" => item.shell_scatter = value.within(-1e5, 1e5).to_radians(),
            "shellvelocity" => item.shell_speed = value.number(),
            "lighttype" => {
                let kinds = [
                    ("ConstantLight", LightKind::Constant),
                    ("SpotLight", LightKind::Spot),
                    ("PulsingLight", LightKind::Pulsing),
                    ("WeaponFireLight", LightKind::Fire),
                ];
                self.light_kind = value.choice("NoLight", &kinds);
            }
            "lightcolor" => light.colour = value.numbers([0.0, 0.0, 0.0, 1.0], LARGEST),
            "lightradius" => light.radius = value.number(),
            "lightduration" => light.duration = value.within(0.0, LARGEST).trunc() / 1000.0,
            "lightbrightness" => light.brightness = value.number(),
            "shakecamera" => self.shakes = value.flag(),
            "camshakefreq" => shake.frequency = value.sizes(),
            "camshakeamp" => shake.amplitude = value.sizes(),
            "camshakeduration" => shake.duration = value.seconds(),
            "camshakeradius" => shake.radius = value.number(),
            "camshakefalloff" => shake.falloff = value.number(),
            "maxconcurrentsounds" => {
                item.sound_limit = u32::try_from(integer(value.text)).ok().filter(|&most| most > 0);
            }
            "computecrc" => item.checks_model = value.flag(),
            "firstperson" => item.shows_in_first_person = value.flag(),
            _ => return false,
        }
        true
    }

    /// Whether a field that it took is for a light, a shake or a store of energy that the item does not have.
    pub fn is_switched_off(&self, field: &str) -> bool {
        match field {
            "lightcolor" | "lightradius" | "lightduration" | "lightbrightness" => {
                self.light_kind.is_none()
            }
            "minenergy" => !self.uses_energy,
            _ => field.starts_with("camshake") && !self.shakes,
        }
    }

    pub fn finish(self) -> ItemSettings {
        let Self { mut item, mut light, .. } = self;
        light.kind = self.light_kind.unwrap_or_default();
        item.light = self.light_kind.is_some().then_some(light);
        item.shake = self.shakes.then_some(self.shake);
        item.minimum_energy = self.uses_energy.then_some(self.minimum_energy);
        item
    }
}

/// As [`Draft::set`], for the fields of a state other than its conditions.
pub fn set_state(state: &mut ItemState, field: &str, value: &mut Reading) -> bool {
    let mut announce = |what: Announcement| {
        state.announces.retain(|&known| known != what);
        if value.flag() {
            state.announces.push(what);
        }
        state.announces.sort_by_key(|&known| known as u8);
    };
    match field.strip_prefix("state").unwrap_or_default() {
        "fire" => announce(Announcement::Fire),
        "alternatefire" => announce(Announcement::AlternateFire),
        "reload" => announce(Announcement::Reload),
        "name" => state.name = value.text.into(),
        "timeoutvalue" => state.timeout = value.seconds(),
        "waitfortimeout" => state.interruptible = !value.flag(),
        "transitionontimeout" => state.then = value.name(),
        "allowimagechange" => state.allows_change = value.flag(),
        "loadedflag" => {
            state.loaded = value.choice("Ignore", &[("Loaded", true), ("Empty", false)])
        }
        "energydrain" => state.drain = value.within(0.0, LARGEST),
        "ignoreloadedforready" => state.assumes_loaded = value.flag(),
        "script" => state.script = value.name(),
        "sound" => state.sound = value.name(),
        "emitter" => state.emitter = value.name(),
        "emittertime" => state.emitter_time = value.seconds(),
        "emitternode" => state.emitter_node = value.name(),
        "ejectshell" => state.ejects_shell = value.flag(),
        "recoil" => {
            let kinds = [
                ("LightRecoil", Recoil::Light),
                ("MediumRecoil", Recoil::Medium),
                ("HeavyRecoil", Recoil::Heavy),
            ];
            state.recoil = value.choice("NoRecoil", &kinds);
        }
        "sequence" => state.clip = value.name(),
        "direction" => state.reversed = !value.flag(),
        "scaleanimation" => state.fits_clip[0] = value.flag(),
        "scaleanimationfp" => state.fits_clip[1] = value.flag(),
        "sequencetransitionin" => state.blends_in = value.flag(),
        "sequencetransitionout" => state.blends_out = value.flag(),
        "sequencenevertransition" => state.never_blends = value.flag(),
        "sequencetransitiontime" => state.blend_time = value.seconds(),
        "sequencerandomflash" => state.flashes = value.flag(),
        "spinthread" => {
            let kinds = [
                ("Stop", Spin::Stop),
                ("SpinUp", Spin::Up),
                ("SpinDown", Spin::Down),
                ("FullSpeed", Spin::Full),
            ];
            state.spin = value.choice("Ignore", &kinds);
        }
        "shapesequence" => state.carrier_action = value.name(),
        "scaleshapesequence" => state.fits_carrier_action = value.flag(),
        _ => return false,
    }
    true
}
