//! What walls mean for an agent: it keeps off them, and takes no notice of those who are behind them.

use glam::Vec2;
use teem_simd::maths::Real;
use teem_simd::{Lanes, WIDEST};

use super::rules::{Plane, Rules, SIDESTEP, Vector};
use super::walking::{WALL_ROOM, wall_push};
use super::{Agent, NEIGHBOURS, WALLS};
use crate::level::{Girth, Limits, Mesh, NONE, Place, Walkable};

/// Seconds ahead that walls are avoided.
const WALL_HORIZON: f32 = 0.25;
/// Triangles beyond which the lines to the neighbours are taken to be clear.
const MOST_TRIANGLES: usize = 256;

/// A level, as each agent meets it.
#[derive(Clone, Copy)]
pub struct Walls<'a> {
    /// The level.
    pub mesh: &'a Mesh,
    /// The limits that apply to each agent, by number. It is empty where the level has none.
    pub barred: &'a [Limits],
}

impl<'a> Walls<'a> {
    /// Metres from each lane within which there is surely no wall.
    #[inline(always)]
    pub(super) fn openness<F: Lanes>(&self, [x, z]: Vector<F>) -> F {
        let mut metres = [0.0; WIDEST];
        for lane in 0..F::LEN {
            metres[lane] = self.mesh.openness(Vec2::new(x[lane], z[lane]));
        }
        F::from_slice(x.token(), &metres[..F::LEN])
    }

    #[inline]
    pub(crate) fn ground_of(&self, number: usize) -> Walkable<'a> {
        self.mesh.without(self.barred.get(number).copied().unwrap_or(0))
    }
}

/// For the offset of a neighbour, a number that is negative just if the line to it leaves a triangle by an edge. The ends of
/// that are offsets too.
#[inline(always)]
pub(super) fn leaving<R: Real>([x, z]: Vector<R>, [first, last]: [Vec2; 2]) -> R {
    let along = last - first;
    let beyond = (z - first.y) * along.x - (x - first.x) * along.y;
    let is_within = (z * first.x - x * first.y).at_most(x * last.y - z * last.x);
    is_within.if_below(x.constant(0.0), x.constant(1.0), beyond)
}

/// Which of some neighbours, a bit for each, are behind a wall. It follows the lines to all of them at once, and `leave`
/// tells which of those [leave](leaving) by an edge.
#[inline(always)]
pub(super) fn hidden(
    mesh: &Mesh,
    from: Place,
    neighbours: u32,
    leave: impl Fn([Vec2; 2]) -> u32,
) -> u32 {
    let mut hidden = 0;
    // Each line is in one of these at most.
    let mut open = [(from.triangle, usize::MAX, neighbours); NEIGHBOURS];
    let mut count = 1;
    for _ in 0..MOST_TRIANGLES {
        if count == 0 {
            break;
        }
        count -= 1;
        let (triangle, entry, mut lines) = open[count];
        let corners = mesh.corners(triangle).map(|corner| corner - from.point);
        for edge in (0..3).filter(|&edge| edge != entry) {
            let leavers = lines & leave([corners[edge], corners[(edge + 1) % 3]]);
            lines &= !leavers;
            if leavers == 0 {
                continue;
            }
            match mesh.across(triangle, edge) {
                None => hidden |= leavers,
                Some((beyond, entry)) => {
                    open[count] = (beyond, entry, leavers);
                    count += 1;
                }
            }
        }
    }
    hidden
}

/// What the nearest walls mean for one agent.
pub(super) struct NearWalls {
    /// The first `count` keep it off them.
    pub planes: [Plane<f32>; WALLS],
    pub count: usize,
    /// The sum of the normals of the nearest two, each times its [push](wall_push).
    pub push: Vector<f32>,
}

impl Rules {
    /// Metres within which walls matter to an agent.
    #[inline(always)]
    pub fn wall_reach<R: Real>(&self, radius: R, top_speed: R) -> R {
        let room = if self.is_on_foot { WALL_ROOM } else { 0.0 };
        radius + (top_speed * WALL_HORIZON.max(self.dt)).at_least(radius.constant(room))
    }

    /// Those of an agent that is on the triangle `surface`, if it is on any.
    pub fn walls(
        &self,
        ground: &Walkable,
        surface: u32,
        agent: &Agent,
        top_speed: f32,
    ) -> NearWalls {
        let mut near = NearWalls { planes: [Plane::OPEN; WALLS], count: 0, push: [0.0; 2] };
        if surface == NONE {
            return near;
        }
        let horizon = WALL_HORIZON.max(self.dt);
        let (walls, count) = ground.nearest_walls::<WALLS>(
            Place { triangle: surface, point: agent.position.into() },
            self.wall_reach(agent.radius, top_speed),
        );
        let radius = self.narrowed(agent.radius, agent.stall);
        // A body that is too near a wall backs off it, but not where the wall opposite is too near as well.
        let pinched = count > 1
            && walls[1].distance < radius + 0.02
            && walls[0].normal.dot(walls[1].normal) < -0.5;
        let backing = if pinched { 0.0 } else { 0.3 * SIDESTEP };
        for (plane, wall) in near.planes.iter_mut().zip(&walls[..count]) {
            let offset = ((radius - Girth::GIVE - wall.distance) / horizon).min(backing);
            *plane = Plane { normal: wall.normal.into(), offset };
        }
        near.count = count;
        let nearest = walls[..count].iter().take(2);
        let pushes = nearest.map(|wall| wall.normal * wall_push(wall.distance - agent.radius));
        near.push = pushes.sum::<Vec2>().into();
        near
    }
}
