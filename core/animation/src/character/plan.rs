//! An action on its way from the settings to the baked list.

use std::f64::consts::FRAC_PI_4;

use glam::{DAffine3, DVec2, DVec3};
use teem_table::error::{Error, unknown};
use teem_table::placement::axis_angle;

use super::foot_lock::Legs;
use super::gait::{Feet, Gait};
use super::{ActionInfo, CharacterSettings, root};
use crate::action::{Action, ClipTiming, RootMotion, inverse};
use crate::control::Animation;
use crate::model::{Clip, ModelData};
use crate::pose::{BakedClip, Layering, Rig};

/// The share by which a set speed may differ from the measured one, for feet to be locked at it.
const MOST_STRETCH: f64 = 0.25;
/// Radians from ahead, aside, back or half way between, within which a gait is taken to be meant to go that way.
const ASKEW: f64 = 0.17;

/// The way that a gait is meant to go.
fn trued(course: DVec3) -> DVec3 {
    let yaw = libm::atan2(course.x, course.z);
    let meant = (yaw / FRAC_PI_4).round() * FRAC_PI_4;
    if (yaw - meant).abs() < ASKEW { axis_angle(DVec3::Y, meant) * DVec3::Z } else { course }
}

/// An action with its clip found.
pub(super) struct Planned {
    pub action: Action,
    pub animation: Animation,
    pub clip: Clip,
    pub clip_index: Option<usize>,
    /// Metres per second, or 0 to play by the clock.
    pub natural_speed: f32,
    /// The way that it travels, in the file's space.
    course: DVec2,
    footfall: f32,
    /// Whether it is a gait that loops, at about the speed that its feet go.
    can_lock: bool,
    pub reason: &'static str,
}

impl Planned {
    /// An action that plays all of `clip` as it is.
    pub fn new(
        action: Action,
        clip: Clip,
        clip_index: Option<usize>,
        reason: &'static str,
    ) -> Self {
        Self {
            action,
            animation: Animation::new("", ""),
            clip,
            clip_index,
            natural_speed: 0.0,
            course: DVec2::ZERO,
            footfall: 0.0,
            can_lock: false,
            reason,
        }
    }

    /// The same as a gait, with this many metres to the file's unit.
    pub fn in_place(self, gait: &Gait, scale: f64) -> Self {
        let natural_speed =
            self.action.natural_speed.unwrap_or((gait.velocity.length() * scale) as f32);
        let mismatch = f64::from(natural_speed) / (gait.velocity.length() * scale) - 1.0;
        Self {
            can_lock: gait.loops && mismatch.abs() < MOST_STRETCH,
            clip: gait.in_place.clone(),
            natural_speed,
            course: gait.velocity,
            footfall: gait.footfall,
            ..self
        }
    }

    /// One of the user's actions, unless it is optional and has to be left out.
    pub fn own(
        action: &Action,
        settings: &CharacterSettings,
        model: &ModelData,
        feet: &Feet,
        scale: f64,
        notes: &mut Vec<String>,
    ) -> Result<Option<Self>, Error> {
        let mut leave_out = |why: &dyn std::fmt::Display| {
            notes.push(format!("action {:?} is left out: {why}", action.name));
            Ok(None)
        };
        let animation = settings.animation(&action.clip);
        let cognate = match &animation.cognate {
            Some(name) if action.coordinated => settings.animation(name).find_clip(model).map(drop),
            _ => Ok(()),
        };
        let index = match cognate.and(animation.find_clip(model)) {
            Err(error) if action.optional => return leave_out(&error),
            found => found?,
        };
        let mut plan =
            Self::new(action.clone(), animation.cut(&model.clips[index])?, Some(index), "as set");
        if action.movement {
            let gait = feet.measure(&plan.clip);
            plan = plan.in_place(&gait, scale);
            if action.optional && plan.natural_speed == 0.0 {
                return leave_out(&"it is a gait, but neither its root nor its feet travel");
            }
        }
        Ok(Some(Self { animation, ..plan }))
    }

    /// Bakes its clip into the rig. `model` has been moved by `placement`, and has `legs` if its feet are to be locked.
    pub fn bake(
        &self,
        settings: &CharacterSettings,
        model: &ModelData,
        placement: DAffine3,
        legs: Option<&Legs>,
        rig: &mut Rig,
    ) -> Result<(ClipTiming, ActionInfo), Error> {
        rig.check_room()?;
        let mut clip = self.clip.clone();
        let duration = self.clip.duration();
        let mask = self.animation.mask.resolve(model, &clip)?;
        let mut seek = None;
        if self.action.coordinated {
            let cognate = self.animation.cognate.as_deref().map(|name| settings.animation(name));
            let cognate = cognate
                .map(|cognate| cognate.cut(&model.clips[cognate.find_clip(model)?]))
                .transpose()?;
            seek = Some(root::align(model, &mut clip, &cognate.unwrap_or_default()));
        }
        let course = (placement.matrix3 * DVec3::new(self.course.x, 0.0, self.course.y))
            .normalize_or(DVec3::Z);
        let legs =
            if self.can_lock && self.animation.layering != Layering::Add { legs } else { None };
        let course = if legs.is_some() { trued(course) } else { course };
        let stride = course.as_vec3() * (self.natural_speed * duration);
        if let Some(locked) = legs.and_then(|legs| legs.lock(model, &clip, stride.as_dvec3())) {
            clip = locked;
        }
        let motion = match (self.action.movement, self.action.impacting) {
            (true, _) => RootMotion(vec![[0.0; 3], [stride.x, stride.z, 0.0]]),
            (false, true) => root::pin(model, &mut clip),
            (false, false) => RootMotion::default(),
        };

        let baked = BakedClip::new(rig, clip, mask.as_deref(), self.animation.layering);
        let info = ActionInfo {
            name: self.action.name.clone(),
            clip: self.clip.name.clone(),
            clip_index: self.clip_index,
            reason: self.reason,
            matchable: self.action.is_matchable(),
            duration,
            natural_speed: (self.natural_speed > 0.0).then_some(self.natural_speed),
            impact: self.action.impacting.then(|| motion.at(1.0)),
            seek: seek.map(|seek| [seek, inverse(seek)]),
            cues: self.action.cues.clone(),
            key_rate: baked.key_rate(),
            error: baked.error,
            fast: baked.is_rigid() && !baked.is_stretched(),
        };
        let timing = ClipTiming {
            duration,
            frames: baked.frames,
            natural_speed: self.natural_speed,
            natural_yaw: libm::atan2(course.x, course.z) as f32,
            footfall: self.footfall,
            motion,
            clip: rig.insert(baked),
        };
        Ok((timing, info))
    }
}

/// Follows each action that has further clips with one more action for each, and shares the characters out among them.
pub(super) fn add_variants(
    planned: &mut Vec<Planned>,
    settings: &CharacterSettings,
    mut plan: impl FnMut(&Action) -> Result<Option<Planned>, Error>,
) -> Result<(), Error> {
    for (name, clip) in &settings.variants {
        let names = || planned.iter().map(|own| own.action.name.as_str());
        let first = names()
            .position(|known| known == name)
            .ok_or_else(|| unknown("action", name, names()))?;
        let count = planned[first].action.variant[1];
        let mut action = planned[first].action.clone();
        action.clip.clone_from(clip);
        action.natural_speed = None;
        action.optional = false;
        planned.splice(first + count..first + count, plan(&action)?);
        for (index, own) in planned[first..=first + count].iter_mut().enumerate() {
            own.action.variant = [index, count + 1];
        }
    }
    Ok(())
}
