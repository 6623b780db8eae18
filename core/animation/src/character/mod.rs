//! A model made ready for a crowd: scaled, with its actions chosen and its clips baked.

mod automatic;
mod carrier;
mod dyeing;
#[cfg(feature = "meshopt")]
mod finish;
mod fit;
mod foot_lock;
mod gait;
mod handover;
#[cfg(feature = "meshopt")]
mod levels;
mod palette;
mod parts;
mod plan;
mod roles;
mod root;
mod settings;
mod skeleton;
mod soles;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

#[cfg(feature = "meshopt")]
pub use finish::Finish;
use foot_lock::Legs;
use gait::Feet;
use plan::Planned;
use roles::Roles;
pub use soles::Sole;
use teem_table::Error;

use crate::action::{ActionList, ClipTiming, Cue};
use crate::control::Animation;
use crate::model::{self, FrameBudget, Model, ModelData, Node, humanoid};
use crate::pose::{Blending, Limb, Rig, Rounder, Style};
use crate::tracker::{self, BakedTracker};

pub use carrier::Carrier;
pub use dyeing::Dyeing;
#[cfg(feature = "meshopt")]
pub use levels::{MeshLevels, PartLevels};
pub use palette::DYEING_WGSL;
pub use parts::MeshPart;
pub use settings::CharacterSettings;
pub use skeleton::SkeletonJoint;

/// The inside of a [`Character`].
#[derive(Debug)]
pub struct CharacterData {
    /// The parts that show, with the skeleton in metres and facing +Z.
    pub model: ModelData,
    /// For posing.
    pub rig: Rig,
    /// For matching.
    pub actions: ActionList,
    /// For aiming, in the order of the rig's solvers.
    pub trackers: Vec<BakedTracker>,
    /// What it was made with.
    pub settings: CharacterSettings,
    /// That of everyone who has none of their own.
    pub style: Style,
    /// Whether the matcher's clips need only the plain kernel.
    pub is_plain: bool,
    /// For sharing poses across lanes, if it is plain.
    pub rounder: Option<Rounder>,
    stand_ins: OnceLock<Vec<(&'static str, Node)>>,
    described: Vec<ActionInfo>,
    notes: Vec<String>,
    scale: f32,
    height: f32,
}

/// A [`Model`] made ready for a crowd: in metres, facing +Z, with its actions chosen and its clips
/// baked. Clones share the data, and only clones compare equal.
#[derive(Clone, Debug)]
pub struct Character(Arc<CharacterData>);

/// The inside of a character, for the other internal crates.
#[inline]
pub fn data(character: &Character) -> &CharacterData {
    &character.0
}

impl CharacterData {
    /// The joint or socket of this name, or else what stands in for it.
    pub fn node(&self, name: &str) -> Option<Node> {
        self.model.skeleton.node(name).or_else(|| {
            let stand_ins = self.stand_ins.get_or_init(|| model::stand_ins(&self.model));
            stand_ins.iter().find(|known| known.0.eq_ignore_ascii_case(name)).map(|known| known.1)
        })
    }

    /// The animation of this name, or else the whole of the clip that has it.
    pub fn animation(&self, name: &str) -> Animation {
        self.settings.animation(name)
    }
}

/// The legs that are bent to put a humanoid's feet on slopes.
fn planted_legs(model: &ModelData) -> Result<[Limb; 2], Error> {
    let whose = "the character whose feet are to be planted";
    let bones = humanoid::corrected(model, humanoid::find(model), whose, &Default::default())?;
    let [left, right] = humanoid::LEGS
        .map(|thigh| tracker::limb(model, [0, 1, 2].map(|link| bones[thigh + link].unwrap_or(0))));
    Ok([left?, right?])
}

impl PartialEq for Character {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// One of a character's actions.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ActionInfo {
    /// The automatic ones are `run`, `walk`, `wave`, `turn left`, `turn right`, `idle`, `step back`, `step left` and `step right`.
    pub name: String,
    /// The name of its clip.
    pub clip: String,
    /// That clip's index in the file, if it is one of the file's.
    pub clip_index: Option<usize>,
    /// How that clip was found, in words for people.
    pub reason: &'static str,
    /// Whether it has a trigger.
    pub matchable: bool,
    /// Seconds.
    pub duration: f32,
    /// For a gait, the metres per second that the clip covers at its own rate.
    pub natural_speed: Option<f32>,
    /// For an impacting action, where it takes the character: metres of x and z, and radians of yaw, in its own space.
    pub impact: Option<[f32; 3]>,
    /// For a coordinated action, the same for where a partner should stand; and for where this one
    /// should stand, in the partner's space.
    pub seek: Option<[[f32; 3]; 2]>,
    /// Its cues.
    pub cues: Vec<Cue>,
    /// Keys per second after baking, or `None` where the file's own keys are played.
    pub key_rate: Option<f32>,
    /// The largest error that baking was measured to cause at a joint or the skin, in metres.
    pub error: f32,
    /// Whether it is posed at full speed. Joints that scale unevenly or shear are slower.
    pub fast: bool,
}

impl Character {
    /// Prepares a model. See [`Self::actions`] and [`Self::notes`] for what was chosen.
    ///
    /// The frames of all its actions, times its joints, may come to 16 million.
    pub fn new(model: &Model, settings: &CharacterSettings) -> Result<Self, Error> {
        settings.check()?;
        let whole = &*fit::stood_up(model::data(model), settings);
        let mut shown = fit::hide_parts(whole, &settings.hide)?;
        let mut notes = Vec::new();
        let stance = fit::stance(whole);
        let height = fit::height(&shown, &stance);
        let scale = fit::scale(height, settings, &mut notes)?;

        let feet = Feet::new(whole, &stance);
        let roles = Roles::find(whole, &feet, settings)?;
        let mut planned = Vec::new();
        let mut budget = FrameBudget::new(&[whole]);
        for action in &settings.actions {
            if let Some(plan) = Planned::own(action, settings, whole, &feet, scale, &mut notes)? {
                budget.spend(&plan.clip)?;
                planned.push(plan);
            }
        }
        if !settings.own_actions_only {
            for plan in automatic::plan(whole, &roles, settings, scale) {
                budget.spend(&plan.clip)?;
                planned.push(plan);
            }
            if !planned.iter().any(|plan| plan.action.movement) {
                notes.push("no clip to walk or run with was found, so it glides".into());
            }
        }
        plan::add_variants(&mut planned, settings, |action| {
            let plan = Planned::own(action, settings, whole, &feet, scale, &mut notes)?;
            if let Some(plan) = &plan {
                budget.spend(&plan.clip)?;
            }
            Ok(plan)
        })?;
        for plan in planned.iter().filter(|plan| plan.action.movement && plan.natural_speed == 0.0)
        {
            notes.push(format!(
                "no speed could be measured in {:?}, so its feet may slide",
                plan.clip.name
            ));
        }

        // A figure of spheres faces +Z, whichever way its feet go.
        let facing = settings.facing.or(whole.lift.map(|_| 0.0));
        let placement = fit::placement(
            &feet,
            &roles,
            &CharacterSettings { facing, ..settings.clone() },
            scale,
            &mut notes,
        );
        shown.skeleton.transform(placement);
        fit::note_crowded_joints(&shown, &mut notes);
        settings.animations.iter().try_for_each(|animation| animation.check(&shown))?;

        dyeing::apply(&mut shown, whole, &settings.dyes)?;
        let locks_feet =
            !settings.loose_feet && planned.iter().any(|plan| plan.natural_speed > 0.0);
        let legs = if locks_feet { Legs::find(&shown, &stance, height * scale) } else { None };

        let mut rig = Rig::new(&shown);
        let baked = planned
            .iter()
            .map(|plan| plan.bake(settings, &shown, placement, legs.as_ref(), &mut rig));
        let (timings, described): (Vec<_>, _) = baked.collect::<Result<_, _>>()?;
        let is_plain_clip = |(timing, action): (&ClipTiming, &Planned)| {
            !action.action.is_matchable() || rig.clip(timing.clip).is_plain()
        };
        let is_plain = timings.iter().zip(&planned).all(is_plain_clip)
            && rig.clip(0).is_plain()
            && shown.sliders.is_empty()
            && settings.blending == Blending::default()
            && !settings.plant_feet;
        let trackers;
        (trackers, rig.solvers) = settings
            .trackers
            .iter()
            .map(|tracker| tracker.bake(&shown))
            .collect::<Result<_, _>>()?;
        if settings.plant_feet {
            rig.legs = Some(planted_legs(&shown)?);
        }
        let actions = ActionList::new(planned.iter().map(|plan| &plan.action).zip(timings))?;
        Ok(Self(Arc::new(CharacterData {
            model: shown,
            rounder: is_plain.then(|| Rounder::new(&rig, &actions)),
            rig,
            actions,
            trackers,
            settings: settings.clone(),
            style: Style { blending: settings.blending, ..Style::default() },
            is_plain,
            stand_ins: OnceLock::new(),
            described,
            notes,
            scale: scale as f32,
            height: (height * scale) as f32,
        })))
    }

    /// The built-in person: 1.75 m tall, with varied clothes, and every automatic action.
    pub fn person() -> Self {
        static PERSON: OnceLock<Character> = OnceLock::new();
        let build = || Self::new(&Model::person(), &CharacterSettings::default());
        PERSON.get_or_init(|| build().expect("the built-in person is valid")).clone()
    }

    /// Its actions, in matching order.
    pub fn actions(&self) -> &[ActionInfo] {
        &self.0.described
    }

    /// What was guessed about its units, its facing and its parts, in words for people.
    pub fn notes(&self) -> &[String] {
        &self.0.notes
    }

    /// Metres per unit of its file.
    pub fn scale(&self) -> f32 {
        self.0.scale
    }

    /// Metres from its lowest point to its highest, at rest.
    pub fn height(&self) -> f32 {
        self.0.height
    }

    /// How many matrices a pose of it has.
    pub fn joint_count(&self) -> usize {
        self.0.rig.joint_count()
    }

    /// How many sliders a pose of it has.
    pub fn slider_count(&self) -> usize {
        self.0.rig.slider_count()
    }
}
