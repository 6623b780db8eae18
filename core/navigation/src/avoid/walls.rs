//! What walls mean for an agent: it keeps off them, and takes no notice of those who are behind them.

use glam::Vec2;

use super::rules::{Plane, Rules, SIDESTEP};
use super::{Index, NEIGHBOURS, WALLS};
use crate::level::{Girth, Limits, Mesh, NONE, Place, Walkable};

/// Seconds ahead that walls are avoided.
const WALL_HORIZON: f32 = 0.25;
/// The neighbours, in whole lanes of four.
const PADDED: usize = NEIGHBOURS.next_multiple_of(4);

/// A level, as each agent meets it.
#[derive(Clone, Copy)]
pub struct Walls<'a> {
    /// The level.
    pub mesh: &'a Mesh,
    /// The limits that apply to each agent, by number. It is empty where the level has none.
    pub barred: &'a [Limits],
}

impl<'a> Walls<'a> {
    #[inline]
    pub(crate) fn ground_of(&self, number: usize) -> Walkable<'a> {
        self.mesh.without(self.barred.get(number).copied().unwrap_or(0))
    }

    /// Takes those who are behind a wall out of the neighbours of the agent at `place`, which is on `surface`. That place
    /// stands for no neighbour, and the others stay in order.
    #[inline]
    pub(super) fn hide(
        &self,
        index: &Index,
        (place, surface): (u32, u32),
        neighbours: &mut [u32; NEIGHBOURS],
    ) {
        let here = Vec2::from(index.agents[place as usize].position);
        let mut offsets = [[0.0; PADDED]; 2];
        let mut reach = 0.0_f32;
        for (slot, &other) in neighbours.iter().enumerate() {
            let offset = Vec2::from(index.agents[other as usize].position) - here;
            offsets[0][slot] = offset.x;
            offsets[1][slot] = offset.y;
            reach = reach.max(offset.length_squared());
        }
        let mut hidden = [false; PADDED];
        let from = Place { triangle: surface, point: here };
        self.mesh.walkable().walls_near(from, reach.sqrt(), |ends, _| {
            let [first, last] = ends.map(|end| end - here);
            let along = last - first;
            // A wall is seen from its inner side, so its ends run anticlockwise.
            for slot in 0..PADDED {
                let [x, z] = [offsets[0][slot], offsets[1][slot]];
                hidden[slot] |= (first.x * z >= first.y * x)
                    & (x * last.y >= z * last.x)
                    & (along.x * (z - first.y) < along.y * (x - first.x))
                    & (first.perp_dot(last) > 0.0);
            }
        });
        let mut count = 0;
        for slot in 0..NEIGHBOURS {
            neighbours[count] = neighbours[slot];
            count += usize::from(!hidden[slot]);
        }
        neighbours[count..].fill(place);
    }
}

impl Rules {
    /// The planes that keep one agent off the nearest walls, and how many there are.
    pub fn walls(
        &self,
        ground: &Walkable,
        surface: u32,
        position: [f32; 2],
        radius: f32,
        top_speed: f32,
    ) -> ([Plane<f32>; WALLS], usize) {
        let mut planes = [Plane::OPEN; WALLS];
        let horizon = WALL_HORIZON.max(self.dt);
        if surface == NONE {
            return (planes, 0);
        }
        let (walls, count) = ground.nearest_walls::<WALLS>(
            Place { triangle: surface, point: position.into() },
            radius + top_speed * horizon,
        );
        // A body that is too near a wall backs off it, but not where the wall opposite is too near as well.
        let pinched = count > 1
            && walls[1].distance < radius + 0.02
            && walls[0].normal.dot(walls[1].normal) < -0.5;
        for (plane, wall) in planes.iter_mut().zip(&walls[..count]) {
            let offset = ((radius - Girth::GIVE - wall.distance) / horizon).min(if pinched {
                0.0
            } else {
                0.3 * SIDESTEP
            });
            *plane = Plane { normal: wall.normal.into(), offset };
        }
        (planes, count)
    }
}
