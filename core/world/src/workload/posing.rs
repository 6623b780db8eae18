//! Crowds in which everyone animates, each at their own phase.

use teem_animation::{
    Action, Animation, Character, CharacterSettings, Condition, JointMask, JointPose, Layering,
    Model, Queuing, Target, Tracker, model,
};
use teem_table::Error;

use super::{Workload, standing};
use crate::{Command, Machine, View, WorldSettings};

/// Seconds. It outlasts a bench, so everyone who starts it blends two clips throughout.
const FADE: f32 = 600.0;

/// What everyone in a crowd does.
#[derive(Clone, Copy, PartialEq)]
pub enum Load {
    /// Walks.
    OneClip,
    /// Blends walking with running.
    TwoClips,
    /// Walks a gait, with its feet locked or not.
    Gait(bool),
    /// Walks with a joint frozen, which takes the general kernel.
    Frozen,
    /// A base clip, an upper-body layer that joins it this way, and a head tracker.
    Layered(Layering),
}

/// The clips that a model walks, runs and waves with. For one that it lacks, its first.
fn clips_of(model: &Model) -> Result<[String; 3], Error> {
    let character = Character::new(model, &CharacterSettings::default())?;
    let index = |name| character.actions().iter().find(|action| action.name == name)?.clip_index;
    Ok(["walk", "run", "wave"].map(|name| index(name).unwrap_or(0).to_string()))
}

/// Its passes are those that animate.
pub fn crowd(
    settings: &WorldSettings,
    count: usize,
    model: &Model,
    load: Load,
) -> Result<Workload, Error> {
    let [walk, run, wave] = &clips_of(model)?;
    let action =
        |clip: &str, trigger| Action::new(clip, clip, trigger).random_start().fades(FADE, FADE);
    let actions = vec![action(run, Condition::always().with(1)), action(walk, Condition::always())];
    let mut own = CharacterSettings::default();
    own.actions = actions;
    if let Load::Gait(is_locked) = load {
        own.actions[1] = action(walk, Condition::always()).movement().by_clock();
        own.loose_feet = !is_locked;
    }
    if let Load::Layered(layering) = load {
        // One that is not shaped like a person does with any joints.
        let joints = &model::data(model).skeleton.joints;
        let bone = |name: &str, thirds: usize| {
            let found = model.humanoid().find(|bone| bone.0 == name).and_then(|bone| bone.1);
            found.unwrap_or_else(|| joints[joints.len() * thirds / 3].label())
        };
        let upper = Animation::new("upper", wave).mask(JointMask::all().include(bone("spine", 1)));
        own.animations.push(upper.layering(layering));
        own.actions.push(Action::queued("wave", "upper").track(1).filler());
        let head = bone("head", 2);
        let above =
            joints[model::data(model).find_joint(&head)?].parent.map(|joint| joints[joint].label());
        let mut look = Tracker::look("look", head);
        if let Some(joint) = above {
            look = look.secondary(joint, 0.5);
        }
        own.trackers.push(look);
    }
    let (mut world, handles) =
        standing(settings, &Character::new(model, &own)?, &Machine::travel(), count)?;
    for (index, &handle) in handles.iter().enumerate() {
        world.apply(handle, Command::SetCapabilities((load == Load::TwoClips).into()))?;
        if load == Load::Frozen {
            let joint = &model::data(model).skeleton.joints[0];
            world.animate(handle)?.freeze(&joint.label(), JointPose::of(joint.rest))?;
        }
        if let Load::Layered(_) = load {
            let mut animate = world.animate(handle)?;
            animate
                .queue_action("wave", Queuing::default().delay((index as f32 * 0.618).fract()))?;
            animate.aim("look", Target::character(handles[count - 1 - count.isqrt() / 2], 1.5))?;
        }
    }
    let passes = &["matcher", "queue", "trackers"];
    // Until every delay has run out, and the fade is well under way.
    let seconds = if load == Load::TwoClips { FADE as usize / 5 } else { 2 };
    for _ in 0..seconds {
        world.step_passes(1.0, |name| name == "events" || passes.contains(&name))?;
    }
    Ok(Workload { view: Some(View::default().force()), ..Workload::new(world, passes) })
}
