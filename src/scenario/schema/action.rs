//! The keys of a group's actions, and of its matcher.

use crate::{Action, Collision, Condition, Matching, SizeRule};
use schemars::JsonSchema;
use serde::Deserialize;

use super::values::{Bits, ClipName, Switch, radians, switched};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct ActionCondition {
    /// The least and the most metres a second.
    speed: Option<[f32; 2]>,
    /// The window, in degrees, of the direction of travel from where the model faces.
    direction: Option<[f32; 2]>,
    /// The window, in degrees, of the turn that is due.
    turn: Option<[f32; 2]>,
    /// Capability bits that must be set.
    with: Bits,
    /// Capability bits that must be clear.
    without: Bits,
}

/// A window in degrees. One that starts behind on the right is the same as one that runs past the back.
fn window([low, high]: [f32; 2]) -> std::ops::RangeInclusive<f32> {
    let turn = if low < -180.0 && high - low < 360.0 { 360.0 } else { 0.0 };
    radians([low + turn, high + turn])
}

impl ActionCondition {
    fn condition(&self) -> Condition {
        let mut condition = Condition::always().with(self.with.0).without(self.without.0);
        if let Some([low, high]) = self.speed {
            condition = condition.speed(low..=high);
        }
        if let Some(degrees) = self.direction {
            condition = condition.direction(window(degrees));
        }
        if let Some(degrees) = self.turn {
            condition = condition.turn(window(degrees));
        }
        condition
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ name, frame, values }")]
struct CueKeys {
    /// What it is called.
    name: String,
    /// The frame of the clip that it comes at.
    frame: f32,
    /// Numbers of your own.
    #[serde(default)]
    values: Vec<f32>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ActionKeys {
    /// What orders and states call it.
    pub name: String,
    /// An animation or a clip. Default: its name.
    clip: Option<ClipName>,
    /// When it is matched. With neither this nor falling, only states and orders play it.
    trigger: Option<ActionCondition>,
    /// When it may end, once its trigger fails. Default: at once.
    cancel: Option<ActionCondition>,
    /// Also match between these vertical speeds, in metres a second.
    falling: Option<[f32; 2]>,
    /// Seconds to fade in and out. Default 0.3 each.
    fades: Option<[f32; 2]>,
    /// Queued actions on one track displace each other. Default 0; −1 is none.
    track: Option<i32>,
    /// Metres a second that the clip covers, which makes it a gait.
    natural_speed: Option<f32>,
    /// Degrees a second at which the model turns. Default 360.
    turn_rate: Option<f32>,
    /// Whether it is a gait, which plays as fast as the ground is covered.
    movement: bool,
    /// Play a gait at its own rate.
    by_clock: bool,
    /// Twist the model so that its feet go the way that it travels.
    feet_follow_direction: bool,
    /// Play it to its end, once.
    one_shot: bool,
    /// Start each character at its own point in the clip.
    random_start: bool,
    /// Loop when it is queued, until it is stopped.
    filler: bool,
    /// Stay on the last frame.
    hold: bool,
    /// Let the clip's travel move the character.
    impacting: bool,
    /// Start where the animation's cognate does.
    coordinated: bool,
    /// Events at frames of the clip.
    cues: Vec<CueKeys>,
}

impl ActionKeys {
    pub fn action(&self) -> Action {
        let clip = self.clip.as_ref().map_or(self.name.clone(), ClipName::text);
        let trigger = self.trigger.as_ref().map(ActionCondition::condition);
        let mut action = match (trigger, self.falling) {
            (_, Some([low, high])) => {
                // With no speed of its own, the trigger only gives the bits that a fall needs.
                let has_speed = self.trigger.as_ref().is_some_and(|keys| keys.speed.is_some());
                let mut trigger = trigger.unwrap_or_default();
                if !has_speed {
                    trigger = trigger.speed(-1.0..=-1.0);
                }
                Action::new(&self.name, clip, trigger).falling(low.min(high)..low.max(high))
            }
            (Some(trigger), None) => Action::new(&self.name, clip, trigger),
            (None, None) => Action::queued(&self.name, clip),
        };
        if let Some(cancel) = &self.cancel {
            action = action.cancel(cancel.condition());
        } else if self.one_shot {
            // A one-shot plays out unless it says otherwise.
            action = action.cancel(Condition::never());
        }
        if let Some([fade_in, fade_out]) = self.fades {
            action = action.fades(fade_in, fade_out);
        }
        if let Some(track) = self.track {
            action = action.track(u32::try_from(track).ok());
        }
        if let Some(speed) = self.natural_speed {
            action = action.natural_speed(speed);
        }
        if let Some(degrees) = self.turn_rate {
            action = action.turn_rate(degrees.to_radians());
        }
        for cue in &self.cues {
            action = action.cue(&cue.name, cue.frame, &cue.values);
        }
        let switches: [Switch<Action>; _] = [
            (self.movement, Action::movement),
            (self.by_clock, Action::by_clock),
            (self.feet_follow_direction, Action::feet_follow_direction),
            (self.one_shot, Action::one_shot),
            (self.random_start, Action::random_start),
            (self.filler, Action::filler),
            (self.hold, Action::hold),
            (self.impacting, Action::impacting),
            (self.coordinated, Action::coordinated),
        ];
        switched(action, &switches)
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum SizeRuleKey {
    #[default]
    Divide,
    Ignore,
    Multiply,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum CollisionKey {
    #[default]
    Off,
    Rooted,
    Loose,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MatchingKeys {
    /// Degrees a second at which the model turns. Default: each action's own.
    turn_rate: Option<f32>,
    /// Turn during actions whose own rate is 0 too.
    always_turn: bool,
    /// Degrees a second at which feet follow the direction. Default 540.
    twist_rate: Option<f32>,
    /// Also turn to the character's pitch and roll.
    tilt: bool,
    /// What size does to the speed that is tested. Default "divide".
    size_rule: SizeRuleKey,
    /// Multiplies the pace of gaits. Default 1.
    move_scale: Option<f32>,
    /// Multiplies time for fades and other actions. Default 1.
    action_scale: Option<f32>,
    /// Seconds of one action after which it is bored. 0 is never.
    patience: f32,
    /// Whether starting to move is an event.
    report_starts: bool,
    /// Whether fed characters are drawn apart. Default "off".
    collision: CollisionKey,
}

impl MatchingKeys {
    pub fn matching(&self) -> Matching {
        let mut matching = Matching::default();
        matching.turn_rate = self.turn_rate.map(f32::to_radians);
        matching.twist_rate = self.twist_rate.map_or(matching.twist_rate, f32::to_radians);
        matching.always_turn = self.always_turn;
        matching.tilt = self.tilt;
        matching.report_starts = self.report_starts;
        matching.move_scale = self.move_scale.unwrap_or(1.0);
        matching.action_scale = self.action_scale.unwrap_or(1.0);
        matching.patience = self.patience;
        matching.size_rule = match self.size_rule {
            SizeRuleKey::Divide => SizeRule::Divide,
            SizeRuleKey::Ignore => SizeRule::Ignore,
            SizeRuleKey::Multiply => SizeRule::Multiply,
        };
        matching.collision = match self.collision {
            CollisionKey::Off => Collision::Off,
            CollisionKey::Rooted => Collision::Rooted,
            CollisionKey::Loose => Collision::Loose,
        };
        matching
    }
}
