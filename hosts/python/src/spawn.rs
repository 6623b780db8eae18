//! Adding characters.

use pyo3::prelude::*;
use teem::studies::Simulation;
use teem::world::KindId;
use teem::{Spawn, World};

use crate::arrays::Values;
use crate::errors::argument;
use crate::goals::Goals;

/// Python's `Spawns`. Each array has a row for each character.
#[derive(FromPyObject)]
pub struct Spawns {
    kind: u64,
    positions: Values,
    goals: Goals,
    speed: Option<Values>,
    radius: Option<Values>,
    delay: Option<Values>,
    priority: Option<Values>,
    heading: Option<Values>,
}

/// As in a scenario, a point with no height is on the lowest connected floor.
fn on_ground(world: &World, index: usize, [x, z]: [f32; 2], y: Option<f32>) -> PyResult<Spawn> {
    let position = match world.level() {
        Some(level) => level.ground([x, z], y),
        None => Some([x, y.unwrap_or(0.0), z]),
    };
    let problem = || format!("[{x}, {z}] is inside a wall or off the level");
    position.map(Spawn::at).ok_or_else(|| argument(format!("positions[{index}]"), problem()))
}

fn check(world: &World, keyword: &str, spawns: &[Spawn]) -> PyResult<()> {
    for (index, spawn) in spawns.iter().enumerate() {
        world.check_spawn(spawn).map_err(|error| argument(format!("{keyword}[{index}]"), error))?;
    }
    Ok(())
}

impl Spawns {
    fn placed(&self, world: &World) -> PyResult<Vec<Spawn>> {
        let points: Vec<_> = match &self.positions {
            Values::Pairs(points) => points.iter().map(|&point| (point, None)).collect(),
            Values::Vectors(points) => points.iter().map(|&[x, y, z]| ([x, z], Some(y))).collect(),
            _ => Vec::new(),
        };
        let place = |(index, (point, height))| on_ground(world, index, point, height);
        points.into_iter().enumerate().map(place).collect()
    }

    /// Gives their ids.
    pub fn add_to(&self, simulation: &mut Simulation) -> PyResult<Vec<i64>> {
        let world = simulation.world();
        let kind = KindId::from_bits(self.kind);
        world.character(kind).map_err(|error| argument("kind", error))?;
        let mut spawns = self.placed(world)?;
        check(world, "positions", &spawns)?;
        type Setter = fn(Spawn, f32) -> Spawn;
        let numbers: [(&str, &Option<Values>, Setter); 5] = [
            ("speed", &self.speed, Spawn::speed),
            ("radius", &self.radius, Spawn::radius),
            ("delay", &self.delay, Spawn::delay),
            ("priority", &self.priority, Spawn::priority),
            ("heading", &self.heading, Spawn::heading),
        ];
        for (keyword, values, set) in numbers {
            let Some(Values::Floats(values)) = values else { continue };
            for (spawn, &value) in spawns.iter_mut().zip(values) {
                *spawn = set(*spawn, value);
            }
            check(world, keyword, &spawns)?;
        }
        let goals = self.goals.checked(world, spawns.len())?;
        let first = simulation.handles().len() as i64 + 1;
        let spawns = spawns.into_iter().zip(goals).map(|(spawn, goal)| spawn.goal(goal));
        let handles =
            simulation.spawn(kind, spawns).map_err(|error| argument("positions", error))?;
        Ok((first..).take(handles.len()).collect())
    }
}
