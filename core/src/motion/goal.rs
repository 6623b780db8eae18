//! Goals, and how they become targets.

use super::{REACH, Steering, mode};
use crate::error::{Error, check_range, invalid};
use crate::limits;
use crate::random::Random;

/// A rectangle on the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    min: [f32; 2],
    max: [f32; 2],
}

impl Area {
    /// From the corner with the least `[x, z]` to the corner with the greatest, in metres.
    pub fn new(min: impl Into<[f32; 2]>, max: impl Into<[f32; 2]>) -> Self {
        Self { min: min.into(), max: max.into() }
    }

    fn check(&self) -> Result<(), Error> {
        for axis in 0..2 {
            check_range("the goal's min", self.min[axis], -limits::EXTENT, limits::EXTENT)?;
            check_range("the goal's max", self.max[axis], self.min[axis], limits::EXTENT)?;
        }
        Ok(())
    }

    /// The nearest point that is far enough in for a character within reach of it to be inside.
    fn entry(&self, from: [f32; 2]) -> [f32; 2] {
        [0, 1].map(|axis| {
            let inset = (2.0 * REACH).min((self.max[axis] - self.min[axis]) / 2.0);
            from[axis].max(self.min[axis] + inset).min(self.max[axis] - inset)
        })
    }
}

/// What a character is trying to do.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Goal {
    /// Stay.
    #[default]
    Stand,
    /// Keep a heading, given as `[x, z]` of any length but 0.
    Direction([f32; 2]),
    /// Walk into an area, and stop.
    Reach(Area),
    /// Walk into an area, and leave the world.
    Exit(Area),
    /// Walk from one random point of an area to the next.
    Wander(Area),
}

pub(crate) fn check_position(position: [f32; 3]) -> Result<(), Error> {
    let check =
        |value| check_range("a coordinate of the position", value, -limits::EXTENT, limits::EXTENT);
    position.into_iter().try_for_each(check)
}

impl Goal {
    pub(crate) fn check(&self) -> Result<(), Error> {
        match self {
            Goal::Stand => Ok(()),
            Goal::Direction([x, z]) if (x * x + z * z).is_normal() => Ok(()),
            Goal::Direction(direction) => {
                Err(invalid("the direction", format!("is {direction:?}, which points nowhere")))
            }
            Goal::Reach(area) | Goal::Exit(area) | Goal::Wander(area) => area.check(),
        }
    }

    /// Aims a character that stands at `from`.
    pub(crate) fn apply(&self, steering: &mut Steering, from: [f32; 2]) {
        (steering.mode, steering.target) = match *self {
            Goal::Stand => (mode::STAND, [0.0; 2]),
            Goal::Direction([x, z]) => {
                (mode::DIRECTION, [x, z].map(|part| part / (x * x + z * z).sqrt()))
            }
            Goal::Reach(area) => (mode::STOP, area.entry(from)),
            Goal::Exit(area) => (mode::LEAVE, area.entry(from)),
            Goal::Wander(area) => {
                steering.area = [area.min, area.max];
                (mode::WANDER, draw_target(steering))
            }
        };
    }
}

fn draw_target(steering: &mut Steering) -> [f32; 2] {
    let (mut random, [min, max]) = (Random(steering.random), steering.area);
    let target = [0, 1].map(|axis| random.between(min[axis], max[axis]));
    steering.random = random.0;
    target
}

/// Moves on from a target that has been reached. Returns the mode that led there.
pub(crate) fn on_arrival(steering: &mut Steering) -> u32 {
    let reached = steering.mode;
    match reached {
        mode::WANDER => steering.target = draw_target(steering),
        _ => steering.mode = mode::STAND,
    }
    reached
}
