//! Those who have just left by an exit. Real people walk on beyond it, and hold back whoever is behind them. If they
//! vanished, an exit in a doorway would pass twice what the door does.

use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use teem_table::limits;

use super::rules::Rules;
use super::walking::{Other, Purpose};
use super::{Agent, Index, Intent, Movement};
use crate::level::{BODY_HEIGHT, Girth, Mesh, NONE, Place};
use crate::route::SIGHT;

/// Seconds for which one walks on. By then it is further ahead than anyone's time gap.
const WALKING_ON: f32 = 2.5;

/// One who walks straight on, unseen and through any wall.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Leaver {
    /// Where it left.
    exit: Vec3,
    position: Vec2,
    velocity: Vec2,
    wanted: Vec2,
    radius: f32,
    /// Seconds since it left.
    age: f32,
}

impl Leaver {
    /// One who leaves now, and would go on at the velocity that it `wanted`.
    pub fn new(exit: Vec3, velocity: Vec2, wanted: Vec2, radius: f32) -> Self {
        Self { exit, position: exit.xz(), velocity, wanted, radius, age: 0.0 }
    }

    /// Whether a snapshot could have held it.
    pub fn is_plausible(&self) -> bool {
        let Self { exit, position, velocity, wanted, radius, age } = *self;
        let vectors = [exit.xz(), position, velocity, wanted, Vec2::new(exit.y, radius)];
        vectors.iter().all(|vector| vector.abs().cmple(Vec2::splat(2.0 * limits::EXTENT)).all())
            && radius >= 0.0
            && (0.0..=WALKING_ON).contains(&age)
    }

    /// The speed that keeps an agent its time gap behind.
    fn speed_allowed(&self, rules: &Rules, agent: &Agent, purpose: &Purpose<f32>) -> f32 {
        let other = Other {
            offset: (self.position - Vec2::from(agent.position)).into(),
            velocity: self.velocity.into(),
            heading: self.wanted.normalize_or_zero().into(),
            radii: self.radius + agent.radius,
        };
        rules.speed_behind(purpose, agent.velocity, &other)
    }

    /// Whether an agent has a clear line to where it left.
    fn was_seen_by(&self, mesh: Option<&Mesh>, agent: &Agent, intent: &Intent) -> bool {
        let from = Place { triangle: intent.surface, point: agent.position.into() };
        (intent.height - self.exit.y).abs() < BODY_HEIGHT
            && mesh.is_none_or(|mesh| {
                from.triangle == NONE
                    || mesh.walkable().sweep(from, self.exit.xz(), Girth::POINT, SIGHT).clear
            })
    }
}

/// Slows the `intents` of those who are close behind a leaver, and moves the leavers on by `dt` seconds.
pub fn follow_leavers(
    leavers: &mut Vec<Leaver>,
    (index, intents): (&Index, &mut [Intent]),
    mesh: Option<&Mesh>,
    movement: &Movement,
    dt: f32,
) {
    let rules = Rules::new(movement, dt);
    for leaver in &mut *leavers {
        let corners = [leaver.position - movement.range, leaver.position + movement.range];
        index.in_box(corners, |number, agent, _| {
            let intent = &mut intents[number];
            let purpose = Purpose::of(intent.wanted);
            let allowed = leaver.speed_allowed(&rules, agent, &purpose);
            if allowed < purpose.speed && leaver.was_seen_by(mesh, agent, intent) {
                intent.wanted = purpose.heading.map(|part| part * allowed);
            }
        });
        leaver.velocity += (leaver.wanted - leaver.velocity) * rules.ease;
        leaver.position += leaver.velocity * dt;
        leaver.age += dt;
    }
    leavers.retain(|leaver| leaver.age < WALKING_ON);
}
