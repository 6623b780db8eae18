//! A model made ready for a crowd: scaled, with its actions chosen and its clips baked.

mod automatic;
mod fit;
mod gait;
mod roles;
mod settings;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

use automatic::Planned;
use gait::Feet;
use roles::{Pick, Roles};
pub use settings::CharacterSettings;

use crate::Error;
use crate::action::{ActionList, ClipTiming};
use crate::model::{self, Model, ModelData};
use crate::pose::Rig;

/// The inside of a [`Character`].
#[derive(Debug)]
pub struct CharacterData {
    /// The parts that show, with the skeleton in metres and facing +Z.
    pub model: ModelData,
    /// For posing.
    pub rig: Rig,
    /// For matching.
    pub actions: ActionList,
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

impl PartialEq for Character {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// One of a character's actions.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ActionInfo {
    /// The automatic ones are `run`, `walk`, `wave`, `turn left`, `turn right` and `idle`.
    pub name: String,
    /// The name of its clip.
    pub clip: String,
    /// That clip's index in the file, if it is one of the file's.
    pub clip_index: Option<usize>,
    /// How that clip was found, in words for people.
    pub reason: &'static str,
    /// For a gait, the metres per second that the clip covers at its own rate.
    pub natural_speed: Option<f32>,
    /// Keys per second after baking, or `None` where the file's own keys are played.
    pub key_rate: Option<f32>,
    /// The largest error that baking was measured to cause at a joint or the skin, in metres.
    pub error: f32,
    /// Whether the fast kernel plays it. Uneven scale, shear and stepped keys take a slower one.
    pub fast: bool,
}

impl Character {
    /// Prepares a model. See [`Self::actions`] and [`Self::notes`] for what was chosen.
    pub fn new(model: &Model, settings: &CharacterSettings) -> Result<Self, Error> {
        settings.check()?;
        let whole = model::data(model);
        let mut shown = fit::hide_parts(whole, &settings.hide)?;
        let mut notes = Vec::new();
        let stance = fit::stance(whole);
        let height = fit::height(&shown, &stance);
        let scale = fit::scale(height, settings, &mut notes)?;

        let feet = Feet::new(whole, &stance);
        let roles = Roles::find(whole, &feet, settings)?;
        let mut planned = Vec::new();
        for action in &settings.actions {
            let index = whole.find_clip(&action.clip)?;
            let pick = Pick { index, gait: feet.measure(&whole.clips[index]), reason: "as set" };
            planned.push(Planned::new(action.clone(), whole, &pick, scale));
        }
        planned.extend(automatic::plan(whole, &roles, settings, scale));
        if !planned.iter().any(|plan| plan.action.movement) {
            notes.push("no clip to walk or run with was found, so it glides".into());
        }
        for plan in planned.iter().filter(|plan| plan.action.movement && plan.natural_speed == 0.0)
        {
            notes.push(format!(
                "no speed could be measured in {:?}, so its feet may slide",
                plan.clip.name
            ));
        }

        shown.skeleton.transform(fit::placement(&feet, &roles, settings, scale, &mut notes));
        fit::note_crowded_joints(&shown, &mut notes);
        Ok(Self::bake(shown, &planned, notes, scale as f32, (height * scale) as f32))
    }

    fn bake(
        model: ModelData,
        planned: &[Planned],
        notes: Vec<String>,
        scale: f32,
        height: f32,
    ) -> Self {
        let mut rig = Rig::new(&model);
        let (mut timings, mut described) = (Vec::new(), Vec::new());
        for plan in planned {
            let clip = rig.add_clip(&model, plan.clip.clone());
            let (baked, natural_speed) = (rig.clip(clip), plan.natural_speed);
            timings.push(ClipTiming {
                clip,
                duration: plan.clip.duration(),
                natural_speed,
                footfall: plan.footfall,
            });
            described.push(ActionInfo {
                name: plan.action.name.clone(),
                clip: plan.clip.name.clone(),
                clip_index: plan.clip_index,
                reason: plan.reason,
                natural_speed: (natural_speed > 0.0).then_some(natural_speed),
                key_rate: baked.key_rate(),
                error: baked.error,
                fast: baked.is_rigid(),
            });
        }
        let actions = ActionList::new(planned.iter().map(|plan| &plan.action).zip(timings));
        Self(Arc::new(CharacterData { model, rig, actions, described, notes, scale, height }))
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
}
