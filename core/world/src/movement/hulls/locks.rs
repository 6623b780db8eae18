//! Who gives way where a hull cannot be passed. People back away before it. If they cannot, or if it has met a
//! hull that has the right of way, it [reverses](super::reversing).

use glam::Vec2;
use teem_navigation::avoid::{IMMOVABLE, Index, STUCK};
use teem_navigation::level::{BODY_HEIGHT, Girth, Mesh, Place};
use teem_navigation::route::SIGHT;

use super::{CLEAR_METRES, Placed, Scene};
use crate::movement::{Controls, Neighbourhood};

/// Metres within which two hulls touch.
const TOUCHING: f32 = 0.1;
/// Metres before a hull within which people back away, if they cannot step aside.
const WARNING_METRES: f32 = 2.0;
/// Metres per second at which they do, at least.
const SLOWEST_BACKING: f32 = 0.5;
/// The cosine beyond which someone is going a hull's way already, or against it.
const SAME_WAY: f32 = 0.5;
/// The most hulls in a ring, of which each waits for the next, that is looked for.
const LONGEST_RING: usize = 64;

impl Placed {
    /// The metres that it can drive before it meets another, if that keeps it from driving on.
    fn room_if_blocked(&self, other: &Self) -> Option<f32> {
        let own = &self.obstacle;
        let touches = own.gap_to(&other.obstacle).0 < TOUCHING;
        if touches && self.can_back_from(other) {
            return Some(0.0);
        }
        own.room_before_hull(&other.obstacle).filter(|room| *room < CLEAR_METRES + TOUCHING)
    }

    /// Whether another is before or beside it, so that reversing would not lead into that.
    fn can_back_from(&self, other: &Self) -> bool {
        (other.obstacle.centre - self.obstacle.centre).dot(self.obstacle.ahead) > -self.reach
    }

    /// Whether two face each other or are wedged side by side. One that only waits behind another is not locked with it.
    fn is_locked_with(&self, other: &Self) -> bool {
        self.can_back_from(other)
            && other.can_back_from(self)
            && self.room_if_blocked(other).or(other.room_if_blocked(self)).is_some()
    }

    /// Whether it drives up to the back of one that reverses, and could reverse too.
    fn follows(&self, reversing: &Self) -> bool {
        self.means_to_drive()
            && !self.precedence.is_reversing
            && self.precedence.cornered == 0.0
            && self.obstacle.ahead.dot(reversing.obstacle.ahead) < 0.0
            && reversing.room_if_blocked(self).is_some()
    }

    /// Visits the other hulls that are held near it.
    fn visit_held<'a>(&self, scene: Scene<'a>, mut visit: impl FnMut(&'a Self)) {
        scene.visit_near(self, CLEAR_METRES + TOUCHING, |other| {
            if other.is_held {
                visit(other);
            }
        });
    }

    /// Whether it waits for a hull that, by way of others, waits for it, and all of those have the right of way.
    fn is_last_in_ring(&self, hulls: &[Self]) -> bool {
        let next = |placed: &&Self| Self::find(hulls, placed.waits_for?);
        std::iter::successors(next(&self), next)
            .take(LONGEST_RING)
            .take_while(|other| other.precedence >= self.precedence)
            .any(|other| other.number == self.number)
    }

    /// Whether the walls are far enough apart for it and another, where each of them is.
    pub(super) fn has_room_to_pass(&self, mesh: &Mesh, other: &Self) -> bool {
        let width = 2.0 * (self.obstacle.half_width() + other.obstacle.half_width() + TOUCHING);
        let is_narrow = |placed: &Self| {
            mesh.walkable().is_narrower(placed.middle(), placed.obstacle.ahead, width)
        };
        !is_narrow(self) && !is_narrow(other)
    }

    /// Whether a body at a place has room to get out of its way, to either side.
    fn has_room_beside(&self, mesh: &Mesh, place: Place, radius: f32) -> bool {
        let across = self.obstacle.ahead.perp();
        let offset = (place.point - self.obstacle.centre).dot(across);
        let needed = self.obstacle.half_width() + 2.0 * radius + TOUCHING;
        [needed, -needed].into_iter().any(|side| {
            let to = place.point + across * (side - offset);
            mesh.walkable().sweep(place, to, Girth::POINT, SIGHT).clear
        })
    }
}

/// Turns back the people who are before a hull and cannot get by it. Notes which hulls have met any.
pub(super) fn turn_people_back(neighbourhood: &mut Neighbourhood, mesh: &Mesh) {
    let Neighbourhood { hulls, index, intents, stirring, .. } = neighbourhood;
    for at in 0..hulls.len() {
        let placed = hulls[at];
        let Some(direction) = placed.wanted.try_normalize().filter(|_| placed.is_steered) else {
            continue;
        };
        let hull = placed.obstacle;
        let mut meets_people = false;
        index.in_box(hull.surroundings(WARNING_METRES), |number, agent, height| {
            let intent = &mut intents[number];
            let own = Vec2::from(intent.wanted);
            let place = Place { triangle: intent.surface, point: agent.position.into() };
            let room = hull.room_before(place.point, agent.radius);
            let is_in_way = room.is_some_and(|room| room < WARNING_METRES)
                && (height - placed.height).abs() < BODY_HEIGHT
                && agent.priority < IMMOVABLE
                && Placed::find(hulls, number).is_none()
                && own.dot(hull.ahead) <= SAME_WAY * own.length();
            let has_room = |place| placed.has_room_beside(mesh, place, agent.radius);
            if is_in_way && !(has_room(place) && has_room(placed.middle())) {
                meets_people = true;
                if !placed.defers {
                    let away = (place.point - hull.centre).normalize_or_zero();
                    let speed = own.length().max(SLOWEST_BACKING);
                    intent.wanted = ((away + direction).normalize_or_zero() * speed).into();
                    stirring.rouse(number);
                }
            } else if is_in_way && agent.stall > STUCK {
                // The room beside it may be full of others.
                meets_people |= own.dot(hull.ahead) < -SAME_WAY * own.length();
            }
        });
        hulls[at].meets_people = meets_people;
    }
}

/// Notes the nearest hull that each is held by.
fn find_who_waits(hulls: &mut [Placed], index: &Index, longest: f32) {
    for at in 0..hulls.len() {
        let scene = Scene { hulls, index, mesh: None, longest };
        let placed = &hulls[at];
        let mut nearest = None;
        if placed.is_held {
            placed.visit_held(scene, |other| {
                let found = placed.room_if_blocked(other).map(|room| (room, other.number));
                if found.is_some() && (nearest.is_none() || found < nearest) {
                    nearest = found;
                }
            });
        }
        hulls[at].waits_for = nearest.map(|(_, number)| number);
    }
}

impl Controls {
    /// Reads the hulls as they were placed, so the order does not matter. What it decides holds from the next step.
    pub(super) fn break_locks(&mut self, neighbourhood: &mut Neighbourhood) {
        let Neighbourhood { hulls, index, longest_hull, .. } = neighbourhood;
        find_who_waits(hulls, index, *longest_hull);
        let scene = Scene { hulls, index, mesh: None, longest: *longest_hull };
        for placed in hulls.iter().filter(|placed| placed.is_held) {
            let mut gives_way = placed.is_last_in_ring(hulls);
            let mut insists = false;
            placed.visit_held(scene, |other| {
                if placed.is_locked_with(other) {
                    gives_way |= placed.precedence < other.precedence;
                    insists |= other.precedence.cornered == 0.0;
                }
            });
            // It has cut too close to one that will not move, and needs a run at it.
            scene.visit_near(placed, TOUCHING, |other| {
                gives_way |= !other.means_to_drive()
                    && !placed.precedence.is_reversing
                    && placed.room_if_blocked(other) == Some(0.0);
            });
            let reversing = &mut self.all.value_mut(placed.entry).reversing;
            if gives_way {
                reversing.give_way(placed.stint);
            } else if insists {
                reversing.insist();
            } else if placed.meets_people {
                reversing.defer(placed.stint);
            }
        }
        // Those behind one that reverses do so at once, or it would give up before a long file had started.
        for placed in hulls.iter().filter(|placed| placed.precedence.is_reversing) {
            scene.visit_near(placed, CLEAR_METRES + TOUCHING, |other| {
                if other.follows(placed) {
                    self.all.value_mut(other.entry).reversing.back_too(other.stint);
                }
            });
        }
    }
}
