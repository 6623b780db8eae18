//! The gaps beside a hull that stands.

use glam::Vec2;
use teem_navigation::avoid::{Obstacle, STUCK};
use teem_navigation::level::BODY_HEIGHT;

use super::{Placed, Scene};

/// Metres up to which the gap beside a hull is looked at. A wider one lets everyone through.
const WIDEST_GAP: f32 = 4.0;
/// Metres up to which people can jam in a gap.
const JAMMED_GAP: f32 = 1.5;

/// The narrowest place between a hull that stands and another, or a wall.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    /// The hull, and what is beyond the gap.
    pub sides: [Obstacle; 2],
    /// The place of that among the hulls. A wall has none.
    pub other: Option<usize>,
    pub point: Vec2,
    metres: f32,
    is_jammed: bool,
}

impl Gap {
    /// Whether a body would go into it. One whose aim is in it needs no slack, and has no other way.
    pub fn admits(&self, radius: f32, slack: f32, aim: Vec2) -> bool {
        let spare = self.metres - 2.0 * radius;
        spare >= slack && !self.is_jammed || spare >= 0.0 && self.holds(aim, radius)
    }

    /// Whether a body at a point is in it.
    fn holds(&self, point: Vec2, radius: f32) -> bool {
        let [one, other] = self.sides.map(|side| side.distance(point).0);
        one + other < self.metres + radius
    }

    /// Whether someone is stuck in it, where two could not pass. Those who pressed on from outside would leave that one no
    /// way to back out.
    fn holds_someone_stuck(&self, scene: Scene, floor: f32) -> bool {
        let mut is_found = false;
        if (0.0..JAMMED_GAP).contains(&self.metres) {
            scene.index.in_box(self.sides[0].surroundings(self.metres), |_, agent, height| {
                is_found |= agent.stall > STUCK
                    && (height - floor).abs() < BODY_HEIGHT
                    && self.metres < 4.0 * agent.radius
                    && self.holds(agent.position.into(), agent.radius);
            });
        }
        is_found
    }
}

/// Adds a hull's gaps to a list.
pub(super) fn list_gaps(scene: Scene, placed: &Placed, gaps: &mut Vec<Gap>) {
    let hull = placed.obstacle;
    let mut add = |beyond: &Obstacle, other| {
        let metres = hull.gap_to(beyond).0;
        if metres < WIDEST_GAP {
            let point = hull.point_between(beyond);
            let gap = Gap { sides: [hull, *beyond], other, point, metres, is_jammed: false };
            gaps.push(Gap { is_jammed: gap.holds_someone_stuck(scene, placed.height), ..gap });
        }
    };
    scene.visit_near(placed, WIDEST_GAP, |other| {
        if other.stands() {
            add(&other.obstacle, Some(scene.place_of(other)));
        }
    });
    if let Some(mesh) = scene.mesh {
        hull.visit_walls(mesh, placed.surface, WIDEST_GAP, |wall| add(wall, None));
    }
}
