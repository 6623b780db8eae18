//! The keys of a group's actions, and of its matcher.

use serde::Deserialize;
use teem_core::{Action, Collision, Condition, Matching, SizeRule};

use super::values::{Bits, ClipName, radians};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ConditionKeys {
    speed: Option<[f32; 2]>,
    direction: Option<[f32; 2]>,
    turn: Option<[f32; 2]>,
    with: Bits,
    without: Bits,
}

/// A window in degrees. One that starts behind on the right is the same as one that runs past the back.
fn window([low, high]: [f32; 2]) -> std::ops::RangeInclusive<f32> {
    let turn = if low < -180.0 && high - low < 360.0 { 360.0 } else { 0.0 };
    radians([low + turn, high + turn])
}

impl ConditionKeys {
    fn condition(&self) -> Condition {
        let mut condition = Condition::always().with(self.with.0).without(self.without.0);
        condition = self.speed.map_or(condition, |[low, high]| condition.speed(low..=high));
        condition =
            self.direction.map_or(condition, |degrees| condition.direction(window(degrees)));
        self.turn.map_or(condition, |degrees| condition.turn(window(degrees)))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "{ name, frame, values }")]
struct CueKeys {
    name: String,
    frame: f32,
    #[serde(default)]
    values: Vec<f32>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ActionKeys {
    pub name: String,
    clip: Option<ClipName>,
    trigger: Option<ConditionKeys>,
    cancel: Option<ConditionKeys>,
    falling: Option<[f32; 2]>,
    fades: Option<[f32; 2]>,
    track: Option<i32>,
    natural_speed: Option<f32>,
    turn_rate: Option<f32>,
    movement: bool,
    by_clock: bool,
    feet_follow_direction: bool,
    one_shot: bool,
    random_start: bool,
    filler: bool,
    impacting: bool,
    coordinated: bool,
    cues: Vec<CueKeys>,
}

impl ActionKeys {
    pub fn action(&self) -> Action {
        let clip = self.clip.as_ref().map_or(self.name.clone(), ClipName::text);
        let trigger = self.trigger.as_ref().map(ConditionKeys::condition);
        let mut action = match (trigger, self.falling) {
            (_, Some([low, high])) => {
                // With no speed of its own, the trigger only gives the bits that a fall needs.
                let has_speed = self.trigger.as_ref().is_some_and(|keys| keys.speed.is_some());
                let trigger = trigger
                    .filter(|_| has_speed)
                    .unwrap_or(trigger.unwrap_or_default().speed(-1.0..=-1.0));
                Action::new(&self.name, clip, trigger).falling(low.min(high)..low.max(high))
            }
            (Some(trigger), None) => Action::new(&self.name, clip, trigger),
            (None, None) => Action::queued(&self.name, clip),
        };
        // A one-shot plays out unless it says otherwise.
        let cancel = self
            .cancel
            .as_ref()
            .map(ConditionKeys::condition)
            .or(self.one_shot.then(Condition::never));
        action = cancel.into_iter().fold(action, Action::until);
        action = self
            .fades
            .into_iter()
            .fold(action, |action, [fade_in, fade_out]| action.fades(fade_in, fade_out));
        action = self
            .track
            .into_iter()
            .fold(action, |action, track| action.track(u32::try_from(track).ok()));
        action = self.natural_speed.into_iter().fold(action, Action::natural_speed);
        action = self.turn_rate.map(f32::to_radians).into_iter().fold(action, Action::turn_rate);
        action = self
            .cues
            .iter()
            .fold(action, |action, cue| action.cue(&cue.name, cue.frame, &cue.values));
        let switches = [
            self.movement,
            self.by_clock,
            self.feet_follow_direction,
            self.one_shot,
            self.random_start,
            self.filler,
            self.impacting,
            self.coordinated,
        ];
        let options = [
            Action::movement,
            Action::by_clock,
            Action::feet_follow_direction,
            Action::one_shot,
            Action::random_start,
            Action::filler,
            Action::impacting,
            Action::coordinated,
        ];
        options
            .into_iter()
            .zip(switches)
            .fold(action, |action, (option, is_on)| if is_on { option(action) } else { action })
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum SizeRuleKey {
    #[default]
    Divide,
    Ignore,
    Multiply,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum CollisionKey {
    #[default]
    Off,
    Rooted,
    Loose,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MatchingKeys {
    turn_rate: Option<f32>,
    always_turn: bool,
    twist_rate: Option<f32>,
    tilt: bool,
    size_rule: SizeRuleKey,
    move_scale: Option<f32>,
    action_scale: Option<f32>,
    patience: f32,
    report_starts: bool,
    collision: CollisionKey,
}

impl MatchingKeys {
    pub fn matching(&self) -> Matching {
        let mut matching = Matching::default();
        matching.turn_rate = self.turn_rate.map(f32::to_radians);
        matching.twist_rate = self.twist_rate.map_or(matching.twist_rate, f32::to_radians);
        (matching.always_turn, matching.tilt, matching.report_starts) =
            (self.always_turn, self.tilt, self.report_starts);
        (matching.move_scale, matching.action_scale) =
            (self.move_scale.unwrap_or(1.0), self.action_scale.unwrap_or(1.0));
        matching.patience = self.patience;
        matching.size_rule =
            [SizeRule::Divide, SizeRule::Ignore, SizeRule::Multiply][self.size_rule as usize];
        matching.collision =
            [Collision::Off, Collision::Rooted, Collision::Loose][self.collision as usize];
        matching
    }
}
