//! Crowds in which everyone animates, each at their own phase.

use super::{Workload, standing};
use crate::{
    Action, Animation, Character, CharacterSettings, Command, Condition, Error, JointMask, Layering, Machine, Model,
    Play, Settings, Target, Tracker,
};

/// The clips that KayKit's Knight walks, runs and attacks with.
pub const KNIGHT_CLIPS: [&str; 3] = ["Walking_A", "Running_A", "1H_Melee_Attack_Chop"];

/// What everyone in a crowd does.
#[derive(Clone, Copy, PartialEq)]
pub enum Load {
    /// Walks.
    OneClip,
    /// Blends walking with running.
    TwoClips,
    /// A base clip, an upper-body layer that joins it this way, and a head tracker.
    Layered(Layering),
}

/// Its passes are those that animate.
pub fn crowd(
    settings: &Settings,
    count: usize,
    (model, [walk, run, attack]): (&Model, [&str; 3]),
    load: Load,
) -> Result<Workload, Error> {
    // The fade outlasts the bench, so everyone who starts it blends two clips throughout.
    let action = |clip: &str, trigger| Action::new(clip, clip, trigger).random_start().fades(3600.0, 3600.0);
    let actions = vec![action(run, Condition::always().with(1)), action(walk, Condition::always())];
    let mut own = CharacterSettings { actions, ..CharacterSettings::default() };
    if let Load::Layered(layering) = load {
        let upper = Animation::new("upper", attack).mask(JointMask::all().include("spine"));
        own.animations.push(upper.layering(layering));
        own.actions.push(Action::queued("attack", "upper").track(1).filler());
        own.trackers.push(Tracker::look("look", "head").secondary("chest", 0.5));
    }
    let (mut world, handles) = standing(settings, (&Character::new(model, &own)?, &Machine::travel()), count)?;
    for (index, &handle) in handles.iter().enumerate() {
        world.apply(handle, Command::SetCapabilities((load == Load::TwoClips).into()))?;
        if let Load::Layered(_) = load {
            let mut animate = world.animate(handle)?;
            animate.queue_action("attack", Play::default().delay((index as f32 * 0.618).fract()))?;
            animate.aim("look", Target::character(handles[count - 1 - count.isqrt() / 2], 1.5))?;
        }
    }
    let mut crowd = Workload::new(world, &["matcher", "queue", "trackers"]);
    // Until every delay has run out.
    (0..45).try_for_each(|_| crowd.step().map(drop))?;
    Ok(Workload { is_posed: true, ..crowd })
}
