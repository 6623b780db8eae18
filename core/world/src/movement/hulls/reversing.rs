//! Of two hulls that block each other, one reverses along the way that it came.
//!
//! It goes a few metres, and then tries again. The other has come on meanwhile, and so has even less far to go and still
//! has the right of way. That repeats until they are where they can pass.

use std::collections::VecDeque;

use glam::Vec2;
use serde::{Deserialize, Serialize};
use teem_navigation::avoid::Obstacle;
use teem_table::random::Random;

use crate::snapshot::plausible::are_moderate;

/// A hull is held while it stays within this many metres, or within what it would drive in this many seconds.
const HELD_METRES: f32 = 0.15;
const HELD_DRIVING: f32 = 0.25;
/// Seconds for which two must be held to count as locked, and after which one that is held in reverse gives up.
const LOCKED_AFTER: f32 = 1.5;
const GIVE_UP_AFTER: f32 = 4.0;
/// Seconds for which people may hold it before it reverses.
const PATIENCE: f32 = 3.0;
/// Seconds for which the right of way stays with a hull that could not reverse, or with people who could not back away.
const CORNERED_TIME: f32 = 20.0;
/// Metres that it reverses at a time besides its own length, at least and at most.
const LEAST_STINT: f32 = 1.0;
const MOST_STINT: f32 = 4.0;
/// Metres per second at which it reverses at most, and below which it has stopped.
const FASTEST: f32 = 1.5;
pub(super) const STOPPED: f32 = 0.1;
/// The points of its track that a hull remembers, and the least metres between them. Beyond them, it reverses straight.
const TRACK_POINTS: usize = 128;
const LEAST_SPACING: f32 = 0.25;
/// It makes for the first point of its track that is this many spacings away.
const LOOK_BACK: f32 = 1.5;

/// What a hull keeps, so as to get out of a lock.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Reversing {
    /// Where it has driven, with the latest last.
    track: VecDeque<Vec2>,
    /// Where it has been held, and for how many seconds.
    anchor: Vec2,
    held: f32,
    /// The seconds that are left of the right of way that it has because it could not reverse.
    cornered: f32,
    /// The seconds for which it still lets people go first.
    deferring: f32,
    /// While it reverses, the metres that it has still to go. At 0 it brakes.
    left: Option<f32>,
}

/// Of two hulls, the greater has the right of way.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) struct Precedence {
    pub cornered: f32,
    /// So that those behind it reverse too.
    pub is_reversing: bool,
    pub priority: f32,
    /// Minus the metres that it has to go.
    pub progress: f32,
    pub number: usize,
}

/// Metres for a hull of a length to reverse. They vary, or two that both reverse would meet again at the same spot.
pub(super) fn stint(length: f32, stream: u32) -> f32 {
    length + Random(stream).between(LEAST_STINT, MOST_STINT)
}

impl Reversing {
    pub fn is_unused(&self) -> bool {
        *self == Self::default()
    }

    pub fn is_plausible(&self) -> bool {
        let Self { track, anchor, held, cornered, deferring, left } = self;
        track.len() <= TRACK_POINTS
            && track.iter().chain([anchor]).all(|point| are_moderate(&[&point.to_array()]))
            && are_moderate(&[&[*held, *cornered, *deferring, left.unwrap_or_default()]])
    }

    pub(super) fn is_under_way(&self) -> bool {
        self.left.is_some()
    }

    pub(super) fn is_held(&self) -> bool {
        self.held > LOCKED_AFTER
    }

    pub(super) fn cornered(&self) -> f32 {
        self.cornered
    }

    /// Those who are behind it must still make way when it reverses.
    pub(super) fn defers(&self) -> bool {
        self.deferring > 0.0 && !self.is_under_way()
    }

    /// It has nowhere to go, or is not its own to steer.
    pub(super) fn rest(&mut self) {
        self.held = 0.0;
        self.left = None;
    }

    /// Notes how a hull that means to drive at `speed` has got on. `hull` faces the way that it travels.
    pub(super) fn note(&mut self, hull: &Obstacle, radius: f32, speed: f32, dt: f32) {
        let moved = hull.centre.distance(self.anchor);
        let spacing = radius.max(LEAST_SPACING);
        self.cornered = (self.cornered - dt).max(0.0);
        self.deferring = (self.deferring - dt).max(0.0);
        if moved < HELD_METRES.min(speed * HELD_DRIVING) {
            self.held = (self.held + dt).min(2.0 * GIVE_UP_AFTER);
        } else {
            self.anchor = hull.centre;
            self.held = 0.0;
            self.left = self.left.map(|left| (left - moved).max(0.0));
        }
        // It did not drive here, but was put here or carried.
        if moved > spacing + 2.0 * speed * dt {
            self.track.clear();
        }
        if !self.is_under_way() {
            self.lay_track(hull.centre, spacing);
        } else if self.held > GIVE_UP_AFTER {
            self.give_up();
        } else if self.left == Some(0.0) && hull.velocity.length() < STOPPED {
            self.rest();
        } else {
            let is_passed = |point: &Vec2| {
                let offset = *point - hull.centre;
                offset.length() < LOOK_BACK * spacing || offset.dot(hull.ahead) < 0.0
            };
            while self.track.back().is_some_and(is_passed) {
                self.track.pop_back();
            }
        }
    }

    fn lay_track(&mut self, point: Vec2, spacing: f32) {
        if self.track.back().is_none_or(|last| last.distance(point) >= spacing) {
            if self.track.len() == TRACK_POINTS {
                self.track.pop_front();
            }
            self.track.reserve(TRACK_POINTS - self.track.len());
            self.track.push_back(point);
        }
    }

    fn give_up(&mut self) {
        self.rest();
        self.cornered = CORNERED_TIME;
        self.deferring = 0.0;
    }

    /// It is locked with one that has the right of way.
    pub(super) fn give_way(&mut self, metres: f32) {
        if self.is_under_way() {
            self.give_up();
        } else {
            self.left = Some(metres);
            self.held = 0.0;
        }
    }

    /// The one before it is reversing into it.
    pub(super) fn back_too(&mut self, metres: f32) {
        if !self.is_under_way() {
            self.give_way(metres);
        }
    }

    /// It is held by people who cannot get by it. If they do not back away, it does.
    pub(super) fn defer(&mut self, metres: f32) {
        if !self.is_under_way() && (self.deferring > 0.0 || self.held > PATIENCE) {
            self.give_way(metres);
            self.deferring = CORNERED_TIME;
        }
    }

    /// It is still locked with one that could reverse, so it keeps any right of way that it has for being cornered.
    pub(super) fn insist(&mut self) {
        if self.cornered > 0.0 {
            self.cornered = CORNERED_TIME;
        }
    }

    /// The velocity that it wants in reverse, and the metres to its aim, if it is reversing.
    pub(super) fn wanted(&self, hull: &Obstacle, speed: f32) -> Option<(Vec2, f32)> {
        let left = self.left?;
        let offset =
            self.track.back().map_or(hull.ahead * MOST_STINT, |point| *point - hull.centre);
        let speed = if left > 0.0 { speed.min(FASTEST) } else { 0.0 };
        Some((offset.normalize_or(hull.ahead) * speed, offset.length()))
    }
}
