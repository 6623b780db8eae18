//! Actions as people write them.

use std::f32::consts::TAU;
use std::ops::Range;

use teem_table::error::{Error, check_range, invalid};
use teem_table::limits;

use super::Condition;

/// A mark in an action's clip, which `Event::Cue` reports.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cue {
    /// What it is called.
    pub name: String,
    /// The frame of the clip that it is at, counting from 0.
    pub frame: f32,
    /// Numbers of your own.
    pub values: Vec<f32>,
}

/// A clip, and how the matcher and the queue play it.
///
/// Each tick the matcher takes the first action whose trigger holds, or that it took last tick
/// and whose cancel condition does not hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    #[doc(hidden)]
    pub name: String,
    pub(crate) clip: String,
    pub(crate) trigger: Option<Condition>,
    pub(super) cancel: Condition,
    pub(super) falling: Option<[f32; 2]>,
    pub(super) fades: [f32; 2],
    pub(crate) movement: bool,
    pub(crate) natural_speed: Option<f32>,
    pub(super) by_clock: bool,
    pub(super) feet_follow: bool,
    pub(super) one_shot: bool,
    pub(super) random_start: bool,
    pub(super) turn_rate: f32,
    pub(super) track: Option<u32>,
    pub(super) filler: bool,
    pub(super) holds: bool,
    pub(crate) impacting: bool,
    pub(crate) coordinated: bool,
    pub(crate) optional: bool,
    pub(crate) is_automatic: bool,
    pub(crate) cues: Vec<Cue>,
    /// Which of its clips this plays, and how many it has. Each is an action of the same name.
    pub(crate) variant: [usize; 2],
}

impl Action {
    /// The capability bit that asks for the automatic `"wave"` action. Bits 0 to 23 are the
    /// game's; the rest are reserved for automatic actions.
    pub const WAVE: u32 = 1 << 31;

    /// The capability bit that is set while a character's facing is held, so that it may go sideways or backwards.
    pub const SIDLING: u32 = 1 << 30;

    /// An action that loops `clip` for as long as `trigger` holds. The clip is the name of an
    /// [`Animation`](crate::Animation), or else the name or the index of one of the model's.
    pub fn new(name: impl Into<String>, clip: impl Into<String>, trigger: Condition) -> Self {
        Self { trigger: Some(trigger), ..Self::queued(name, clip) }
    }

    /// An action that is never matched, and plays only when it is asked for.
    pub fn queued(name: impl Into<String>, clip: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            clip: clip.into(),
            trigger: None,
            cancel: Condition::always(),
            falling: None,
            fades: [0.3; 2],
            movement: false,
            natural_speed: None,
            by_clock: false,
            feet_follow: false,
            one_shot: false,
            random_start: false,
            turn_rate: TAU,
            track: Some(0),
            filler: false,
            holds: false,
            impacting: false,
            coordinated: false,
            optional: false,
            is_automatic: false,
            cues: Vec::new(),
            variant: [0, 1],
        }
    }

    /// What it is called.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it plays.
    pub fn clip(&self) -> &str {
        &self.clip
    }

    /// Whether it has a trigger.
    pub fn is_matchable(&self) -> bool {
        self.trigger.is_some()
    }

    /// Keeps the action after its trigger fails, until `cancel` holds. Default: always.
    pub fn cancel(mut self, cancel: Condition) -> Self {
        self.cancel = cancel;
        self
    }

    /// Seconds to fade in and to fade out, each up to a day. Default 0.3 each; 0 cuts.
    pub fn fades(mut self, fade_in: f32, fade_out: f32) -> Self {
        self.fades = [fade_in, fade_out];
        self
    }

    /// Makes this a gait: it plays in place, as fast as keeps the feet from sliding, and stays in
    /// step with other gaits through a fade. Its natural speed is measured from the feet.
    pub fn movement(mut self) -> Self {
        self.movement = true;
        self
    }

    /// Makes this a gait whose clip covers this many metres a second, 0.001 to 1,000, instead of measuring.
    pub fn natural_speed(mut self, metres_per_second: f32) -> Self {
        self.natural_speed = Some(metres_per_second);
        self.movement()
    }

    /// Lets the action go at the end of its clip, unless its trigger still holds.
    pub fn one_shot(mut self) -> Self {
        self.one_shot = true;
        self
    }

    /// Starts each character at its own point in the clip, so that a crowd is not in lockstep.
    pub fn random_start(mut self) -> Self {
        self.random_start = true;
        self
    }

    /// Radians a second at which the model turns to the character's heading, 0 to 10,000. Default 2π. With 0
    /// it stays put, so that the turn that is due can build up and trigger a turning action.
    pub fn turn_rate(mut self, radians_per_second: f32) -> Self {
        self.turn_rate = radians_per_second;
        self
    }

    /// Plays a gait at its own rate, whatever the ground covered.
    pub fn by_clock(mut self) -> Self {
        self.by_clock = true;
        self
    }

    /// Twists the drawn model so that a gait's feet go the way that the character travels.
    pub fn feet_follow_direction(mut self) -> Self {
        self.feet_follow = true;
        self
    }

    /// Also matches while the vertical speed, in metres a second, is strictly within this range, such as `-50.0..-3.0`, and
    /// the trigger's capabilities agree. `Event::Falling` reports it.
    pub fn falling(mut self, metres_per_second: Range<f32>) -> Self {
        self.falling = Some([metres_per_second.start, metres_per_second.end]);
        self
    }

    /// A queued action displaces the others on its track, and keeps the matcher off that track. One on
    /// track 0, the default, keeps it off all of them. With `None` it displaces nothing. Besides track 0, a
    /// character's actions can be on 30 different ones.
    pub fn track(mut self, track: impl Into<Option<u32>>) -> Self {
        self.track = track.into();
        self
    }

    /// Makes it loop when it is queued, until it is stopped or displaced.
    pub fn filler(mut self) -> Self {
        self.filler = true;
        self
    }

    /// Makes it stay on its last frame: until it is stopped or displaced, or for as long as it is matched.
    pub fn hold(mut self) -> Self {
        self.holds = true;
        self
    }

    /// Root motion: the clip's travel and turn on the ground are taken out of it, and move the character.
    pub fn impacting(mut self) -> Self {
        self.impacting = true;
        self
    }

    /// Moves the clip so that it starts where its [cognate](crate::Animation::cognate) does, or else the
    /// rest pose. [`ActionInfo::seek`](crate::ActionInfo::seek) tells where a partner should stand.
    pub fn coordinated(mut self) -> Self {
        self.coordinated = true;
        self
    }

    /// Adds a cue at a frame of the clip, from 0 to its number of frames.
    pub fn cue(mut self, name: impl Into<String>, frame: f32, values: &[f32]) -> Self {
        self.cues.push(Cue { name: name.into(), frame, values: values.to_vec() });
        self
    }

    /// Leaves it out with a note, instead of failing, if its clip is missing or it is a gait that goes nowhere.
    pub fn optional(mut self) -> Self {
        self.optional = true;
        self
    }

    /// Refuses numbers that are NaN or out of range.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let of = |field: &str| format!("the {field} of action {:?}", self.name);
        self.trigger.unwrap_or_default().check(&of("trigger"))?;
        if self.falling.iter().flatten().any(|speed| speed.is_nan()) {
            return Err(invalid(of("falling speed"), "is NaN"));
        }
        self.cues.iter().try_for_each(|cue| {
            check_range(&of("frame of a cue"), cue.frame, 0.0, limits::WEIGHT)
        })?;
        self.cancel.check(&of("cancel condition"))?;
        check_range(&of("fade in"), self.fades[0], 0.0, limits::DURATION)?;
        check_range(&of("fade out"), self.fades[1], 0.0, limits::DURATION)?;
        check_range(&of("natural speed"), self.natural_speed.unwrap_or(1.0), 0.001, limits::SPEED)?;
        check_range(&of("turn rate"), self.turn_rate, 0.0, limits::ANGLE)
    }
}
