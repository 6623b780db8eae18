//! Actions as people write them, and the table that they are baked into.

use std::f32::consts::TAU;
use std::ops::RangeInclusive;

use teem_simd::Lookup;

use crate::error::{Error, check_range, invalid};
use crate::limits;

/// A test on how a character moves. Every part must hold; the default always holds.
///
/// Angles are radians, positive to the left. A window may run past π to take in the back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Condition {
    pub(super) speed: [f32; 2],
    pub(super) direction: [f32; 2],
    pub(super) turn: [f32; 2],
    pub(super) on: u32,
    pub(super) off: u32,
}

pub(super) const OPEN: [f32; 2] = [f32::NEG_INFINITY, f32::INFINITY];

impl Default for Condition {
    fn default() -> Self {
        Self { speed: OPEN, direction: OPEN, turn: OPEN, on: 0, off: 0 }
    }
}

impl Condition {
    /// A condition that always holds, to narrow with the other methods.
    pub fn always() -> Self {
        Self::default()
    }

    /// A condition that never holds.
    pub fn never() -> Self {
        Self::always().speed(-1.0..=-1.0)
    }

    /// Ground speed in metres per second, divided by the character's own scale.
    pub fn speed(mut self, range: RangeInclusive<f32>) -> Self {
        self.speed = range.into_inner().into();
        self
    }

    /// The direction of travel, from where the model faces. It is 0 at rest.
    pub fn direction(mut self, window: RangeInclusive<f32>) -> Self {
        self.direction = window.into_inner().into();
        self
    }

    /// The turn that is due: the character's heading, from where the model faces.
    pub fn turn(mut self, window: RangeInclusive<f32>) -> Self {
        self.turn = window.into_inner().into();
        self
    }

    /// Capability bits that must all be set.
    pub fn with(mut self, bits: u32) -> Self {
        self.on = bits;
        self
    }

    /// Capability bits that must all be clear.
    pub fn without(mut self, bits: u32) -> Self {
        self.off = bits;
        self
    }

    fn check(&self, what: &str) -> Result<(), Error> {
        for (name, [low, high]) in
            [("speed", self.speed), ("direction", self.direction), ("turn", self.turn)]
        {
            if low.is_nan() || high.is_nan() || low > high {
                return Err(invalid(
                    what,
                    format!("has a {name} from {low} to {high}, which is no range"),
                ));
            }
        }
        Ok(())
    }
}

/// A clip, and when the matcher plays it.
///
/// Each tick the matcher takes the first action whose trigger holds, or that it took last tick
/// and whose cancel condition does not hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    pub(crate) name: String,
    pub(crate) clip: String,
    pub(crate) trigger: Condition,
    cancel: Condition,
    fades: [f32; 2],
    pub(crate) movement: bool,
    pub(crate) natural_speed: Option<f32>,
    one_shot: bool,
    random_start: bool,
    turn_rate: f32,
}

impl Action {
    /// The capability bit that asks for the automatic `"wave"` action. Bits 0 to 23 are the
    /// game's; the rest are reserved for automatic actions.
    pub const WAVE: u32 = 1 << 31;

    /// An action that loops `clip`, given by name or index, for as long as `trigger` holds.
    pub fn new(name: impl Into<String>, clip: impl Into<String>, trigger: Condition) -> Self {
        Self {
            name: name.into(),
            clip: clip.into(),
            trigger,
            cancel: Condition::always(),
            fades: [0.3; 2],
            movement: false,
            natural_speed: None,
            one_shot: false,
            random_start: false,
            turn_rate: TAU,
        }
    }

    /// Keeps the action after its trigger fails, until `cancel` holds. Default: always.
    pub fn until(mut self, cancel: Condition) -> Self {
        self.cancel = cancel;
        self
    }

    /// Seconds to fade in and to fade out. Default 0.3 each; 0 cuts.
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

    /// Makes this a gait whose clip covers this many metres a second, instead of measuring.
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

    /// Radians a second at which the model turns to the character's heading. Default 2π. With 0
    /// it stays put, so that the turn that is due can build up and trigger a turning action.
    pub fn turn_rate(mut self, radians_per_second: f32) -> Self {
        self.turn_rate = radians_per_second;
        self
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let of = |field: &str| format!("the {field} of action {:?}", self.name);
        self.trigger.check(&of("trigger"))?;
        self.cancel.check(&of("cancel condition"))?;
        check_range(&of("fade in"), self.fades[0], 0.0, limits::DURATION)?;
        check_range(&of("fade out"), self.fades[1], 0.0, limits::DURATION)?;
        check_range(&of("natural speed"), self.natural_speed.unwrap_or(1.0), 0.001, limits::SPEED)?;
        check_range(&of("turn rate"), self.turn_rate, 0.0, limits::ANGLE)
    }
}

/// What an action needs to know of its clip.
#[derive(Clone, Copy, Debug, Default)]
pub struct ClipTiming {
    /// The clip's index among the character's baked clips.
    pub clip: u32,
    /// Seconds.
    pub duration: f32,
    /// Metres per second, or 0 to play by the clock.
    pub natural_speed: f32,
    /// The phase at which the left foot is furthest forward.
    pub footfall: f32,
}

/// An action as the matcher reads it. Phases are fractions of the clip.
#[derive(Clone, Debug, Default)]
pub(crate) struct BakedAction {
    pub name: String,
    pub trigger: Condition,
    pub cancel: Condition,
    /// Whether the cancel condition can fail, and so keep the action past its trigger.
    pub lingers: bool,
    pub timing: ClipTiming,
    pub phase_per_second: f32,
    /// Positive for a gait, and only for one.
    pub phase_per_metre: f32,
    pub fade_in_rate: f32,
    pub fade_out_rate: f32,
    pub turn_rate: f32,
    /// How much of the clip a one-shot plays before it is let go. Over 1 for other actions.
    pub spent_at: f32,
    pub random_start: bool,
}

/// Per second. Completes a fade or a turn within any step, and is still harmless times 0.
const AT_ONCE: f32 = 1e12;

impl BakedAction {
    fn new(action: &Action, timing: ClipTiming) -> Self {
        let rate = |seconds: f32| (1.0 / seconds).min(AT_ONCE);
        // A clip shorter than this is a held pose.
        let cycles = if timing.duration > 1e-4 { 1.0 / timing.duration } else { 0.0 };
        let gait = timing.natural_speed > 0.0;
        let one_shot_end = if cycles > 0.0 { 1.0 - action.fades[1] * cycles } else { 0.0 };
        Self {
            name: action.name.clone(),
            trigger: action.trigger,
            cancel: action.cancel,
            lingers: action.cancel != Condition::always(),
            timing,
            phase_per_second: if gait { 0.0 } else { cycles },
            phase_per_metre: if gait { cycles / timing.natural_speed } else { 0.0 },
            fade_in_rate: rate(action.fades[0]),
            fade_out_rate: rate(action.fades[1]),
            turn_rate: action.turn_rate,
            spent_at: if action.one_shot { one_shot_end } else { 2.0 },
            random_start: action.random_start,
        }
    }
}

/// A kind's actions in matching order, behind an entry for "none".
#[derive(Clone, Debug)]
pub struct ActionList {
    pub(crate) actions: Vec<BakedAction>,
    pub(super) tests_direction: bool,
    pub(super) phase_per_second: Lookup,
    pub(super) phase_per_metre: Lookup,
    pub(super) fade_in_rate: Lookup,
    pub(super) fade_out_rate: Lookup,
    pub(super) turn_rate: Lookup,
}

impl ActionList {
    /// Bakes checked actions.
    pub fn new<'a>(listed: impl IntoIterator<Item = (&'a Action, ClipTiming)>) -> Self {
        let mut actions = vec![BakedAction { turn_rate: AT_ONCE, ..BakedAction::default() }];
        actions.extend(listed.into_iter().map(|(action, timing)| BakedAction::new(action, timing)));
        let lookup = |field: fn(&BakedAction) -> f32| Lookup::new(actions.iter().map(field));
        Self {
            tests_direction: actions
                .iter()
                .any(|action| action.trigger.direction != OPEN || action.cancel.direction != OPEN),
            phase_per_second: lookup(|action| action.phase_per_second),
            phase_per_metre: lookup(|action| action.phase_per_metre),
            fade_in_rate: lookup(|action| action.fade_in_rate),
            fade_out_rate: lookup(|action| action.fade_out_rate),
            turn_rate: lookup(|action| action.turn_rate),
            actions,
        }
    }
}
