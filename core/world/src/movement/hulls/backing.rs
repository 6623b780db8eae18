//! Of two people who meet between standing hulls, one backs out.
//!
//! Avoidance would have it retreat straight away from the other, but it does not know that a hull is there.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use teem_navigation::avoid::STUCK;
use teem_navigation::level::BODY_HEIGHT;

use super::Placed;
use crate::crowd::Crowd;
use crate::movement::{Controls, Neighbourhood};
use crate::snapshot::plausible::are_moderate;

/// Seconds for which it backs out at a time, and for which it has the right of way if it could not.
const BACKING_TIME: f32 = 2.0;
const CORNERED_TIME: f32 = 6.0;
/// Metres between two bodies within which one is in the other's way, and the largest radius that is looked for.
const TOUCHING: f32 = 0.2;
const LARGEST_RADIUS: f32 = 1.0;
/// The cosine beyond which someone is going another's way, or against it.
const SAME_WAY: f32 = 0.5;

/// What someone keeps, so as to get out of a lock.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Backing {
    direction: Vec2,
    /// The seconds that are left of backing out, and of the right of way that it has because it could not.
    seconds: f32,
    cornered: f32,
}

impl Backing {
    pub fn is_plausible(&self) -> bool {
        self.direction.length() < 2.0 && are_moderate(&[&[self.seconds, self.cornered]])
    }

    /// The way that it backs out, while it does.
    pub fn direction(&self) -> Option<Vec2> {
        (self.seconds > 0.0).then_some(self.direction)
    }

    pub fn is_over(&self) -> bool {
        self.seconds == 0.0 && self.cornered == 0.0
    }

    pub fn count_down(&mut self, stall: f32, dt: f32) {
        self.cornered = (self.cornered - dt).max(0.0);
        if self.seconds > 0.0 && self.seconds <= dt && stall > STUCK {
            self.cornered = CORNERED_TIME;
        }
        self.seconds = (self.seconds - dt).max(0.0);
    }
}

/// Of two people, the greater has the right of way.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Precedence {
    cornered: f32,
    /// So that those behind it back out too.
    is_backing: bool,
    priority: f32,
    /// Minus the metres that it has to go.
    progress: f32,
    number: usize,
}

/// Someone who may be in a lock.
#[derive(Clone, Copy)]
struct Party {
    precedence: Precedence,
    direction: Vec2,
}

impl Party {
    fn gives_way_to(&self, first: &Self) -> bool {
        // At the mouth of a gap, those who wait for it come from the sides too.
        let most_agreement = if first.precedence.is_backing { SAME_WAY } else { -SAME_WAY };
        self.precedence < first.precedence
            && !self.precedence.is_backing
            && self.direction.dot(first.direction) < most_agreement
    }
}

impl Controls {
    fn party(&self, crowd: &Crowd, neighbourhood: &Neighbourhood, number: usize) -> Party {
        let backing =
            self.bypass_of_number(crowd, number).map(|bypass| bypass.backing).unwrap_or_default();
        let agent = &neighbourhood.agents[number];
        let wanted = Vec2::from(neighbourhood.intents[number].wanted);
        let precedence = Precedence {
            cornered: backing.cornered,
            is_backing: backing.seconds > 0.0,
            priority: agent.priority,
            progress: -agent.rank,
            number,
        };
        // It may have been turned back in this very step.
        Party { precedence, direction: backing.direction().unwrap_or(wanted.normalize_or_zero()) }
    }

    fn start_backing(
        &mut self,
        crowd: &Crowd,
        neighbourhood: &Neighbourhood,
        number: usize,
        direction: Vec2,
    ) {
        if let Some(bypass) = self.start_bypass(crowd, neighbourhood, number) {
            bypass.backing = Backing { direction, seconds: BACKING_TIME, cornered: 0.0 };
        }
    }

    /// Has those back out who are before one of the `stuck`, and must give way. That holds from the next step.
    pub(super) fn back_out(
        &mut self,
        crowd: &Crowd,
        neighbourhood: &Neighbourhood,
        stuck: &[usize],
    ) {
        let Neighbourhood { hulls, index, agents, intents, .. } = neighbourhood;
        let is_person = |number| Placed::find(hulls, number).is_none();
        for &number in stuck.iter().filter(|number| is_person(**number)) {
            let first = self.party(crowd, neighbourhood, number);
            let here = Vec2::from(agents[number].position);
            let reach = agents[number].radius + TOUCHING;
            let corners = [here - (reach + LARGEST_RADIUS), here + (reach + LARGEST_RADIUS)];
            index.in_box(corners, |other_number, other, height| {
                let offset = Vec2::from(other.position) - here;
                let is_in_way = offset.length() < reach + other.radius
                    && offset.dot(first.direction) > 0.0
                    && (height - intents[number].height).abs() < BODY_HEIGHT
                    && is_person(other_number);
                if !is_in_way {
                    return;
                }
                let second = self.party(crowd, neighbourhood, other_number);
                let both_back = first.precedence.is_backing && second.precedence.is_backing;
                if second.gives_way_to(&first) {
                    self.start_backing(crowd, neighbourhood, other_number, first.direction);
                } else if both_back && second.direction.dot(first.direction) > SAME_WAY {
                    // It is not cornered, but only waits for the rest of a file.
                    self.start_backing(crowd, neighbourhood, number, first.direction);
                }
            });
        }
    }
}
