//! One character, as the server's end of a connection keeps track of it.

use serde::{Deserialize, Serialize};
use teem_table::Handle;

use super::extras::{Departure, Extras};
use super::glance::{Glance, digest};
use crate::net::LeftReason;
use crate::net::appearance::Appearance;
use crate::net::wire::{Condition, Grid, Introduction, Motion, News, Stance};

/// Seconds for which a stance must last to count as a rest. A slow walker's lasts for a few rounds.
const REST_AFTER: f32 = 0.3;
/// Each reason to be sent is weighed as metres by which the client is wrong. These are for news that has never been
/// sent, for a radian of turning, and for a second of waiting.
const NEWS_ERROR: f32 = 5.0;
const ERROR_PER_RADIAN: f32 = 0.3;
const ERROR_PER_SECOND: f32 = 0.5;
/// About how many bits news takes in itself, and how many more with an introduction or a condition.
const NEWS_BITS: u32 = 10;
const INTRODUCTION_BITS: u32 = 140;
const CONDITION_BITS: u32 = 20;

/// Counts writes, from 1.
pub(super) type Round = u32;

/// A value, and the round in which it last changed.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Tracked<T> {
    pub value: T,
    pub changed: Round,
}

impl<T: PartialEq> Tracked<T> {
    /// Tells whether it is another value.
    #[inline(always)]
    pub fn note(&mut self, value: T, round: Round) -> bool {
        let is_other = self.value != value;
        if is_other {
            *self = Self { value, changed: round };
        }
        is_other
    }

    pub fn since(&self, round: Round) -> Option<&T> {
        (self.changed > round).then_some(&self.value)
    }
}

/// The round and the time of one write.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Moment {
    pub round: Round,
    /// The world's time at it, and at the one before.
    pub time: f64,
    pub previous: f64,
    pub elapsed: f32,
}

impl Moment {
    pub fn next(self, time: f64) -> Self {
        Self {
            round: self.round + 1,
            time,
            previous: self.time,
            elapsed: (time - self.time) as f32,
        }
    }

    fn milliseconds_since(self, time: f64) -> u32 {
        (1000.0 * (self.time - time) + 0.5) as u32
    }
}

/// What is seldom read.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Details {
    introduction: Tracked<Introduction>,
    condition: Tracked<Condition>,
    vehicle: Option<u64>,
    /// When its last rest ended.
    woke: Tracked<f64>,
    extras: Option<Box<Extras>>,
}

/// Every write reads all of these in no order, so each is one cache line.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[repr(align(64))]
pub(super) struct Entity {
    pub handle: Handle,
    details: Box<Details>,
    position: [i32; 3],
    angles: u32,
    rides: bool,
    is_resting: bool,
    /// Whether the client may not know that its last rest is over.
    is_waking: bool,
    pub has_left: bool,
    was_sent: bool,
    has_unsent_news: bool,
    /// As in a [`Glance`].
    digest: u32,
    /// Seconds for which its stance has lasted, until it rests.
    still_for: f32,
    /// Metres of [error](Self::error) since it was last sent, but for its news.
    drift: f32,
    /// The latest round in which it was not at rest, and that in which anything else has changed.
    moved: Round,
    news: Round,
    /// The latest round of which the client has had it.
    acknowledged: Round,
}

const _: () = assert!(size_of::<Entity>() == 64);

impl Entity {
    pub fn new(appearance: &Appearance, stance: Stance, changed: Round) -> Self {
        let details = Details {
            introduction: Tracked { value: appearance.introduction, changed },
            condition: Tracked { value: appearance.condition, changed },
            vehicle: stance.vehicle,
            ..Details::default()
        };
        Self {
            handle: appearance.introduction.remote,
            details: Box::new(details),
            position: stance.position,
            angles: stance.angles,
            rides: stance.vehicle.is_some(),
            is_resting: true,
            is_waking: false,
            has_left: false,
            was_sent: false,
            has_unsent_news: true,
            digest: digest(appearance),
            still_for: 0.0,
            drift: 0.0,
            moved: changed,
            news: changed,
            acknowledged: 0,
        }
    }

    #[inline(always)]
    pub fn stance(&self) -> Stance {
        let vehicle = if self.rides { self.details.vehicle } else { None };
        Stance { position: self.position, angles: self.angles, vehicle }
    }

    pub fn kind(&self) -> u32 {
        self.details.introduction.value.kind
    }

    /// A client that has no twin of it then never gets one.
    pub fn withhold_introduction(&mut self) {
        self.details.introduction.changed = 0;
    }

    pub fn extras(&self) -> Option<&Extras> {
        self.details.extras.as_deref()
    }

    pub fn extras_mut(&mut self) -> &mut Extras {
        self.details.extras.get_or_insert_default()
    }

    /// Whether one from a snapshot can be written.
    pub fn is_sound(&self) -> bool {
        self.stance().is_sound()
            && self.has_left == self.departure().is_some()
            && self.extras().is_none_or(Extras::is_sound)
    }

    pub fn note_news(&mut self, round: Round) {
        self.news = round;
        self.has_unsent_news = true;
    }

    /// Takes a glance, and tells whether that was enough.
    #[inline(always)]
    pub fn observe_glance(&mut self, glance: &Glance, grid: Grid, now: Moment) -> bool {
        let has_only_moved = glance.digest == self.digest && !self.rides;
        if has_only_moved {
            self.observe_pose(glance.position, glance.angles, grid, now);
        }
        has_only_moved
    }

    pub fn observe(&mut self, appearance: &Appearance, stance: Stance, grid: Grid, now: Moment) {
        let digest = digest(appearance);
        if digest != self.digest || stance.vehicle != self.stance().vehicle {
            self.digest = digest;
            self.details.introduction.note(appearance.introduction, now.round);
            self.details.condition.note(appearance.condition, now.round);
            self.details.vehicle = stance.vehicle;
            self.rides = stance.vehicle.is_some();
            self.note_news(now.round);
        }
        self.observe_pose(stance.position, stance.angles, grid, now);
    }

    #[inline(always)]
    fn observe_pose(&mut self, position: [i32; 3], angles: u32, grid: Grid, now: Moment) {
        let along = |axis: usize| position[axis].abs_diff(self.position[axis]);
        let steps = along(0).max(along(1)).max(along(2));
        if steps != 0 || angles != self.angles {
            self.drift += grid.precision * steps as f32
                + ERROR_PER_RADIAN * Stance::turn(angles, self.angles);
            self.position = position;
            self.angles = angles;
            self.still_for = 0.0;
            self.moved = now.round;
            if self.is_resting {
                self.wake(now);
            }
        } else if !self.is_resting {
            self.moved = now.round;
            self.still_for += now.elapsed;
            self.is_resting = self.still_for >= REST_AFTER;
        }
    }

    #[cold]
    fn wake(&mut self, now: Moment) {
        self.is_resting = false;
        // A client that has missed one waking may be waiting at the rest before that.
        if !self.is_waking {
            self.is_waking = true;
            self.details.woke.value = now.previous;
        }
        self.details.woke.changed = now.round;
    }

    /// It keeps all that it has now, until the client has had that.
    pub fn leave(&mut self, reason: LeftReason, time: f64, round: Round) {
        self.has_left = true;
        self.note_news(round);
        self.extras_mut().departure = Some(Departure { reason, time, told: None });
    }

    pub fn departure(&self) -> Option<&Departure> {
        self.extras()?.departure.as_ref()
    }

    /// Whether it has left, and the client knows so or need never hear of it.
    #[inline]
    pub fn is_done(&self) -> bool {
        if !self.has_left {
            return false;
        }
        let Some(extras) = self.extras() else { return false };
        let told = extras.departure.as_ref().and_then(|departure| departure.told);
        told.is_some_and(|round| round <= self.acknowledged)
            || !self.was_sent && extras.messages.is_empty()
    }

    /// Whether the client has its twin, and is to keep that, so that others' updates can name it.
    pub fn is_known(&self) -> bool {
        self.acknowledged > 0 && !self.has_left
    }

    /// Has everything be sent again, for a client that has none of it.
    pub fn start_again(&mut self) {
        self.acknowledged = 0;
        self.was_sent = false;
        self.has_unsent_news = true;
        if let Some(extras) = &mut self.details.extras {
            extras.start_again();
        }
    }

    #[inline]
    pub fn acknowledge(&mut self, round: Round) {
        if self.has_news()
            && let Some(extras) = &mut self.details.extras
        {
            extras.drop_messages_up_to(round);
        }
        self.is_waking = self.is_waking && self.details.woke.changed > round;
        self.acknowledged = self.acknowledged.max(round);
    }

    /// Whether the client may lack more of it than its stance.
    #[inline(always)]
    pub fn has_news(&self) -> bool {
        self.news > self.acknowledged
    }

    #[inline(always)]
    pub fn is_due(&self) -> bool {
        self.news.max(self.moved) > self.acknowledged
    }

    /// Its x and z, unless they are in a vehicle's frame.
    #[inline(always)]
    pub fn ground(&self) -> Option<[i32; 2]> {
        (!self.rides).then_some([self.position[0], self.position[2]])
    }

    /// Adds seconds of waiting, and returns the metres by which the client then counts as wrong. Waiting adds to those, so
    /// even the farthest entity has its turn.
    #[inline(always)]
    pub fn error(&mut self, seconds: f32) -> f32 {
        self.drift += ERROR_PER_SECOND * seconds;
        self.drift + if self.has_unsent_news { NEWS_ERROR } else { 0.0 }
    }

    /// About how many bits its news takes.
    #[inline(always)]
    pub fn news_bits(&self) -> u32 {
        if !self.has_news() {
            return 0;
        }
        let known = self.acknowledged;
        let own = INTRODUCTION_BITS * u32::from(self.details.introduction.changed > known)
            + CONDITION_BITS * u32::from(self.details.condition.changed > known);
        NEWS_BITS + own + self.extras().map_or(0, |extras| extras.bits_since(known))
    }

    /// Its motion, which then counts as sent.
    #[inline(always)]
    pub fn take_motion(&mut self, id: u64, now: Moment) -> Motion {
        self.drift = 0.0;
        let departure = if self.has_left { self.departure() } else { None };
        Motion {
            id,
            stance: self.stance(),
            age: departure.map_or(0, |departure| now.milliseconds_since(departure.time)),
            rests: self.is_resting,
            woke: self.is_waking.then(|| now.milliseconds_since(self.details.woke.value)),
        }
    }

    /// The same for whatever else the client has not acknowledged.
    pub fn take_news(&mut self, round: Round) -> News {
        let known = self.acknowledged;
        let mut news = News {
            introduction: self.details.introduction.since(known).copied(),
            condition: self.details.condition.since(known).copied(),
            ..News::default()
        };
        self.was_sent = true;
        self.has_unsent_news = false;
        if let Some(extras) = &mut self.details.extras
            && extras.tell(known, round, &mut news)
        {
            self.note_news(round + 1);
        }
        news
    }
}
