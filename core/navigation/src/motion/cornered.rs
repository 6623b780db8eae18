//! How a character gets free when it ought to give way, but is up against a wall.
//!
//! Avoidance backs it straight away from the other, which in a bend or a niche is into the wall. So it tries three things
//! in turn, for as long as it gets nowhere. It goes the way that the other wants to go. It goes that way with the right of
//! way, so that the other makes room. And then it goes its own way, and the other is the one to back out.

use glam::Vec2;

use super::Steering;
use super::detour::{ONCOMING, Others};
use super::look::NO_BRAKING;
use crate::avoid::{Agent, HULL_PRIORITY, RETREAT_GAP};
use crate::level::{BODY_HEIGHT, Girth, Place, Walkable};
use crate::route::{LEAST_REST, SIGHT};

/// The seconds of getting nowhere after which it tries each. All come before it [steps aside](super::stuck).
const BACK_OUT_AFTER: f32 = 1.0;
const INSIST_AFTER: f32 = 2.0;
const CLAIM_AFTER: f32 = 3.0;
/// Radii from a wall within which it is up against it.
const AT_WALL: f32 = 1.1;
/// Metres behind it that it aims at to back out.
const BACKWARD: f32 = 1.0;

/// Helps one who has got nowhere for so many seconds, if it is cornered. Returns the direction of its new aim, if it has one.
#[inline(always)]
pub(super) fn break_free(
    ground: &Walkable,
    others: Others,
    number: usize,
    seconds: f32,
    steering: &mut Steering,
) -> Option<Vec2> {
    if seconds <= BACK_OUT_AFTER {
        return None;
    }
    let opponent = find_opponent(ground, others, number)?;
    if seconds > CLAIM_AFTER {
        let priority = others.agents[opponent].priority;
        if priority < HULL_PRIORITY {
            steering.claimed_priority = priority.next_up();
        }
        return None;
    }
    let here = Vec2::from(others.agents[number].position);
    let direction = Vec2::from(others.intents[opponent].wanted).normalize();
    let left = steering.rest + here.distance(steering.aim.into());
    // The right of way goes to whoever has least left to walk.
    steering.rest = if seconds > INSIST_AFTER { LEAST_REST } else { left };
    steering.aim = (here + direction * BACKWARD).into();
    // It is still in a hurry, and so still counts as held up.
    steering.run_out = NO_BRAKING;
    Some(direction)
}

/// The nearest oncoming neighbour that it must give way to, if it is up against a wall.
#[inline(never)]
fn find_opponent(ground: &Walkable, others: Others, number: usize) -> Option<usize> {
    let own = &others.agents[number];
    let intent = &others.intents[number];
    let from = Place { triangle: intent.surface, point: own.position.into() };
    if !own.is_present() || ground.clearance(from, 2.0 * own.radius) > AT_WALL * own.radius {
        return None;
    }
    let heading = |number: usize| Vec2::from(others.intents[number].wanted).normalize_or_zero();
    let mut nearest = None;
    let visit = |other_number: usize, other: &Agent, height: f32| {
        let candidate = (own.gap_to(other), other_number);
        if own.gives_way_to(other)
            && nearest.is_none_or(|known| candidate < known)
            && (height - intent.height).abs() < BODY_HEIGHT
            && heading(other_number).dot(heading(number)) < -ONCOMING
            && ground.sweep(from, other.position.into(), Girth::POINT, SIGHT).clear
        {
            nearest = Some(candidate);
        }
    };
    others.index.bodies_near(from.point, own.radius + RETREAT_GAP, visit);
    nearest.map(|(_, number)| number)
}
