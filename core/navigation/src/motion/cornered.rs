//! How a character gets free when it ought to give way, but is up against a wall in a narrow place.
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
/// A place is narrow for two if it is under this many times their summed widths. In a wider one they can pass, and backing
/// out or claiming priority there only breaks up the lanes of a crowd.
const NARROW: f32 = 1.5;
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

/// The nearest oncoming neighbour that it must give way to, if it is up against a wall and either is in a narrow place.
#[inline(never)]
fn find_opponent(ground: &Walkable, others: Others, number: usize) -> Option<usize> {
    let own = &others.agents[number];
    let intent = &others.intents[number];
    let from = Place { triangle: intent.surface, point: own.position.into() };
    if !own.is_present() || ground.clearance(from, 2.0 * own.radius) > AT_WALL * own.radius {
        return None;
    }
    let heading = |number: usize| Vec2::from(others.intents[number].wanted).normalize_or_zero();
    let mut nearest: Option<((f32, usize), Place)> = None;
    let visit = |other_number: usize, other: &Agent, height: f32| {
        let order = (own.gap_to(other), other_number);
        if own.gives_way_to(other)
            && nearest.is_none_or(|(known, _)| order < known)
            && (height - intent.height).abs() < BODY_HEIGHT
            && heading(other_number).dot(heading(number)) < -ONCOMING
        {
            let point = other.position.into();
            let sight = ground.sweep(from, point, Girth::POINT, SIGHT);
            if sight.clear {
                nearest = Some((order, Place { triangle: sight.triangle, point }));
            }
        }
    };
    others.index.bodies_near(from.point, own.radius + RETREAT_GAP, visit);
    let ((_, opponent), there) = nearest?;
    let width = NARROW * 2.0 * (own.radius + others.agents[opponent].radius);
    let is_narrow = ground.is_narrower(from, heading(number), width)
        || ground.is_narrower(there, heading(opponent), width);
    is_narrow.then_some(opponent)
}

#[cfg(test)]
mod tests {
    use teem_table::workers::Workers;

    use super::*;
    use crate::avoid::{Index, Intent};
    use crate::level::Level;

    /// The opponent of one who meets another head on along a corridor's wall, and has further to go.
    fn opponent_in_corridor(width: f32) -> Option<usize> {
        let outline = [[0.0, 0.0], [10.0, 0.0], [10.0, width], [0.0, width]];
        let level = Level::from_outline(&outline, &[]).unwrap();
        let mesh = &level.0;
        let walker = Agent { radius: 0.25, priority: 1.0, stall: 1.0, ..Agent::default() };
        let agents = [
            Agent { position: [5.0, 0.25], rank: 9.0, ..walker },
            Agent { position: [5.5, 0.25], rank: 8.0, ..walker },
        ];
        let intent = |number: usize, speed: f32| Intent {
            wanted: [speed, 0.0],
            height: 0.0,
            surface: mesh.locate(agents[number].position.into(), None, 0.1).unwrap().triangle,
        };
        let intents = [intent(0, 1.0), intent(1, -1.0)];
        let mut index = Index::default();
        index.build(&Workers::single(teem_simd::Level::best()), &agents, &intents, 3.0);
        let others = Others { index: &index, agents: &agents, intents: &intents };
        find_opponent(&mesh.walkable(), others, 0)
    }

    #[test]
    fn nobody_is_cornered_where_there_is_room_to_pass() {
        assert_eq!(opponent_in_corridor(0.8), Some(1));
        assert_eq!(opponent_in_corridor(2.0), None);
    }
}
