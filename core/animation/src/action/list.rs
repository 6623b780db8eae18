//! The table that a kind's actions are baked into.

use teem_simd::Lookup;
use teem_simd::maths::Real;
use teem_table::error::{Error, invalid, unknown};

use super::condition::OPEN;
use super::{Action, Condition, RootMotion};

/// What an action needs to know of its clip.
#[derive(Clone, Debug, Default)]
pub struct ClipTiming {
    /// The clip's index among the character's baked clips.
    pub clip: u32,
    /// Seconds.
    pub duration: f32,
    /// How many frames that is.
    pub frames: usize,
    /// Metres per second, or 0 to play by the clock.
    pub natural_speed: f32,
    /// The direction in which it travels.
    pub natural_yaw: f32,
    /// The phase at which the left foot is furthest forward.
    pub footfall: f32,
    /// The travel that was taken out of it.
    pub motion: RootMotion,
}

/// An action as the matcher and the queue read it. Phases are fractions of the clip.
#[derive(Clone, Debug, Default)]
pub struct BakedAction {
    pub name: String,
    pub trigger: Condition,
    pub cancel: Condition,
    /// Whether the cancel condition can fail, and so keep the action past its trigger.
    pub lingers: bool,
    pub falling: Option<[f32; 2]>,
    pub timing: ClipTiming,
    pub phase_per_second: f32,
    /// Positive for an action that follows the ground covered.
    pub phase_per_metre: f32,
    pub fade_in_rate: f32,
    pub fade_out_rate: f32,
    pub fade_out: f32,
    pub turn_rate: f32,
    /// How much of the clip a one-shot plays before it is let go. Over 1 for other actions.
    pub spent_at: f32,
    pub random_start: bool,
    pub movement: bool,
    pub feet_follow: bool,
    pub filler: bool,
    /// Whether it stays on its last frame.
    pub holds: bool,
    pub impacting: bool,
    /// One bit for its track.
    pub track: u32,
    /// The phase of each cue.
    pub cues: Vec<f32>,
    /// Which of the clips of its name it has, and how many there are in a row.
    pub variant: [u32; 2],
}

/// Spreads a [taste](super::Manner::taste) over so many variants. The whole part is the index of the one that suits it.
#[inline(always)]
pub(super) fn variant_for<R: Real>(taste: R, count: u32) -> R {
    taste * count as f32
}

/// Per second. Completes a fade or a turn within any step, and is still harmless times 0.
pub(super) const AT_ONCE: f32 = 1e12;
/// The latest phase that an action is held at, or has a cue at. At 1 it would start again.
const LAST_PHASE: f32 = 0.9999;
/// More of its clip than an action that is no one-shot ever counts as having played.
const NEVER_SPENT: f32 = 2.0;
/// Seconds under which a clip is a held pose.
const SHORTEST_LOOP: f32 = 1e-4;
/// Beyond this many loops in one step, cues and root motion are not counted.
pub(super) const MOST_LOOPS: u8 = 16;
/// The bit of the actions that are on no track, and that of track 0.
pub(crate) const NO_TRACK: u32 = 1 << 31;
pub(crate) const MAIN_TRACK: u32 = 1;

impl BakedAction {
    fn new(action: &Action, timing: ClipTiming, track: u32) -> Self {
        let rate = |seconds: f32| (1.0 / seconds).min(AT_ONCE);
        let cycles = if timing.duration > SHORTEST_LOOP { 1.0 / timing.duration } else { 0.0 };
        let paced = timing.natural_speed > 0.0 && !action.by_clock;
        let one_shot_end = if cycles > 0.0 { 1.0 - action.fades[1] * cycles } else { 0.0 };
        Self {
            name: action.name.clone(),
            trigger: action.trigger.unwrap_or(Condition::never()),
            cancel: action.cancel,
            lingers: action.cancel != Condition::always(),
            falling: action.falling,
            phase_per_second: if paced { 0.0 } else { cycles },
            phase_per_metre: if paced { cycles / timing.natural_speed } else { 0.0 },
            fade_in_rate: rate(action.fades[0]),
            fade_out_rate: rate(action.fades[1]),
            fade_out: action.fades[1],
            turn_rate: action.turn_rate,
            spent_at: if action.one_shot { one_shot_end } else { NEVER_SPENT },
            random_start: action.random_start,
            movement: action.movement || timing.natural_speed > 0.0,
            feet_follow: action.feet_follow && action.movement,
            filler: action.filler && !action.holds,
            holds: action.holds,
            impacting: action.impacting,
            track,
            variant: action.variant.map(|number| number as u32),
            // One on the last frame must still be passed before the clip ends.
            cues: action
                .cues
                .iter()
                .map(|cue| (cue.frame / timing.frames as f32).min(LAST_PHASE))
                .collect(),
            timing,
        }
    }

    /// The phase that the matcher never plays it beyond.
    #[inline]
    pub(super) fn last_phase(&self) -> f32 {
        if self.holds { LAST_PHASE } else { f32::MAX }
    }

    /// Calls `fire` with each cue whose time is in `from..to` when a loop is `length` long, and with how
    /// far before `to` that is.
    pub fn pass_cues(&self, length: f32, [from, to]: [f32; 2], mut fire: impl FnMut(u32, f32)) {
        for start in (0..MOST_LOOPS)
            .map(|turn| f32::from(turn) * length)
            .take_while(|&start| start < to && length > 0.0)
        {
            for (phase, cue) in self.cues.iter().zip(0..) {
                if (from - start..to - start).contains(&(phase * length)) {
                    fire(cue, to - start - phase * length);
                }
            }
        }
    }
}

/// A kind's actions in matching order, behind an entry for "none".
#[derive(Clone, Debug)]
pub struct ActionList {
    /// By the number that [`Playing::action`](super::Playing::action) has.
    pub actions: Vec<BakedAction>,
    /// The indices of those that have triggers.
    pub(super) matchable: Vec<u32>,
    /// Those of them that have cues or move the model.
    pub(super) eventful: Vec<u32>,
    /// If the direction of travel ever matters: the capabilities without which it does not.
    pub(super) tests_direction: Option<u32>,
    /// `None` unless a matchable action holds its last frame.
    pub(super) last_phase: Option<Lookup>,
    pub(super) phase_per_second: Lookup,
    pub(super) phase_per_metre: Lookup,
    pub(super) fade_in_rate: Lookup,
    pub(super) fade_out_rate: Lookup,
    pub(super) turn_rate: Lookup,
    /// For a one-shot that lingers, how much of it is played before it is let go. Otherwise 0.
    pub(super) held_until: Lookup,
    /// The bits of each one's track.
    pub(super) track: Lookup,
    /// Infinite for those whose feet do not follow the direction.
    pub(super) natural_yaw: Lookup,
}

impl ActionList {
    /// Bakes checked actions.
    pub fn new<'a>(
        listed: impl IntoIterator<Item = (&'a Action, ClipTiming)>,
    ) -> Result<Self, Error> {
        let mut actions = vec![BakedAction { turn_rate: AT_ONCE, ..BakedAction::default() }];
        let mut tracks = vec![0];
        let mut matchable = Vec::new();
        let mut own_matchable = 0;
        for ((action, timing), index) in listed.into_iter().zip(1..) {
            if let Some(track) = action.track
                && !tracks.contains(&track)
            {
                tracks.push(track);
            }
            if tracks.len() > 31 {
                return Err(invalid("the actions", "are on more than 31 tracks"));
            }
            if let Some(cue) = action.cues.iter().find(|cue| cue.frame > timing.frames as f32) {
                let problem =
                    format!("is at frame {}, but the clip has {}", cue.frame, timing.frames);
                return Err(invalid(
                    format!("cue {:?} of action {:?}", cue.name, action.name),
                    problem,
                ));
            }
            let bit = tracks.iter().position(|&track| Some(track) == action.track);
            actions.push(BakedAction::new(action, timing, bit.map_or(NO_TRACK, |bit| 1 << bit)));
            match action.trigger {
                // Automatic steps are listed last, so that the others keep their indices without them, but are tried before
                // the other automatic actions.
                Some(trigger) if action.is_automatic && trigger.on & Action::SIDLING != 0 => {
                    matchable.insert(own_matchable, index)
                }
                Some(_) => matchable.push(index),
                None => {}
            }
            own_matchable += usize::from(action.is_matchable() && !action.is_automatic);
        }
        let lookup = |field: fn(&BakedAction) -> f32| Lookup::new(actions.iter().map(field));
        let is_eventful = |action: &BakedAction| action.impacting || !action.cues.is_empty();
        let direction_needs = |action: &BakedAction| {
            if action.feet_follow || action.cancel.direction != OPEN {
                Some(0)
            } else if action.trigger.direction != OPEN {
                Some(action.trigger.on)
            } else {
                None
            }
        };
        let any_holds = matchable.iter().any(|&index| actions[index as usize].holds);
        Ok(Self {
            eventful: matchable
                .iter()
                .copied()
                .filter(|&index| is_eventful(&actions[index as usize]))
                .collect(),
            matchable,
            tests_direction: actions.iter().filter_map(direction_needs).reduce(|a, b| a & b),
            last_phase: any_holds.then(|| lookup(BakedAction::last_phase)),
            phase_per_second: lookup(|action| action.phase_per_second),
            phase_per_metre: lookup(|action| action.phase_per_metre),
            fade_in_rate: lookup(|action| action.fade_in_rate),
            fade_out_rate: lookup(|action| action.fade_out_rate),
            turn_rate: lookup(|action| action.turn_rate),
            held_until: lookup(|action| {
                if action.lingers && action.spent_at <= 1.0 { action.spent_at } else { 0.0 }
            }),
            track: lookup(|action| f32::from_bits(action.track)),
            natural_yaw: lookup(|action| {
                if action.feet_follow { action.timing.natural_yaw } else { f32::INFINITY }
            }),
            actions,
        })
    }

    /// Whether matching takes more than the plain kernel does.
    pub fn needs_manners(&self) -> bool {
        !self.eventful.is_empty()
            || self.last_phase.is_some()
            || self.actions.iter().any(|action| {
                action.feet_follow || action.falling.is_some() || action.variant[1] > 1
            })
    }

    /// The action of the same name that a character of this taste plays.
    #[inline]
    pub fn variant(&self, action: u32, taste: f32) -> u32 {
        let [index, count] = self.actions[action as usize].variant;
        action - index + variant_for(taste, count) as u32
    }

    /// The index of the first action with this name, counting "none".
    pub fn find(&self, name: &str) -> Result<u32, Error> {
        let names = || self.actions[1..].iter().map(|action| action.name.as_str());
        names()
            .position(|known| known == name)
            .map(|index| index as u32 + 1)
            .ok_or_else(|| unknown("action", name, names()))
    }
}
