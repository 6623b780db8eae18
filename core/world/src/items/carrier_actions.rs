//! The carrier's actions that an item has a use for.

use teem_animation::action::ActionList;
use teem_animation::model::{self, humanoid};
use teem_animation::{Action, Animation, CharacterSettings, JointMask, Layering, Model};

use super::Item;
use super::names::is_joined;

/// Tracks that a user is unlikely to have taken.
const RECOIL_TRACK: u32 = 1000;
const GESTURE_TRACK: u32 = 1001;

impl Item {
    /// Gives a character an action for each clip of its `model` that this item would have it play, unless it has
    /// one of that name. Recoils add to the pose, and other actions cover a humanoid's upper body.
    pub fn add_actions(&self, model: &Model, settings: &mut CharacterSettings) {
        let item = self.settings();
        let model = model::data(model);
        let spine = humanoid::find(model)[humanoid::SPINE]
            .map(|joint| model.skeleton.joints[joint].label());
        let upper_body = spine
            .iter()
            .fold(JointMask::all(), |mask, name| mask.include(glob::Pattern::escape(name)));
        for clip in &model.clips {
            let name = clip.name.rsplit('|').next().unwrap_or_default();
            let lower = name.to_lowercase();
            let prefix = item.carrier_prefix.to_lowercase() + "_";
            let ends_with = |end: &str| {
                is_joined(name, [end]) || lower.ends_with(&format!("_{}", end.to_lowercase()))
            };
            let action = Action::queued(name, name);
            let animation = Animation::new(name, &clip.name);
            let states = || item.states.iter();
            let (action, animation) = if states()
                .filter_map(|state| state.recoil)
                .any(|recoil| is_joined(name, [recoil.action()]))
            {
                (action.track(RECOIL_TRACK).fades(0.0, 0.05), animation.layering(Layering::Add))
            } else if states().filter_map(|state| state.carrier_action.as_deref()).any(ends_with) {
                let animation =
                    animation.layering(Layering::Over).mask(upper_body.clone().keyed_only());
                (action.track(GESTURE_TRACK).fades(0.2, 0.2), animation)
            } else if prefix.len() > 1
                && (lower.starts_with(&prefix) || lower.contains(&format!("_{prefix}")))
            {
                // Measuring it as a gait makes it play in place.
                let is_gait =
                    ["walk", "run", "jog", "sprint"].iter().any(|word| lower.contains(word));
                (if is_gait { action.movement() } else { action }, animation)
            } else {
                continue;
            };
            if !settings.actions.iter().any(|known| known.name.eq_ignore_ascii_case(name)) {
                settings.actions.push(action);
                settings.animations.push(animation);
            }
        }
    }
}

/// For each of a carrier's actions, the one whose clip shows in its place while its slots have these prefixes.
pub(crate) fn stance(list: &ActionList, clips: &[&str], prefixes: &[&str]) -> Vec<u32> {
    let replacement = |index: usize| {
        let names = [list.actions[index].name.as_str(), clips[index - 1].rsplit('|').next()?];
        let lengths = (1..=prefixes.len()).rev().filter(|&length| !prefixes[length - 1].is_empty());
        let mut forms = lengths.flat_map(|length| names.map(|name| (&prefixes[..length], name)));
        forms.find_map(|(prefixes, name)| {
            let parts = || prefixes.iter().copied().chain([name]);
            list.actions.iter().position(|action| is_joined(&action.name, parts()))
        })
    };
    let own = (1..list.actions.len()).map(|index| replacement(index).unwrap_or(index) as u32);
    [0].into_iter().chain(own).collect()
}
