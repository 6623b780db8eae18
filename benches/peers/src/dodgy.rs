//! A crowd in dodgy_2d. It has no search of its own, so it gets a sorted grid that allocates nothing.

use std::borrow::Cow;

use dodgy_2d::{Agent, AvoidanceOptions, Vec2};
use teem_world::workload::DT;
use teem_world::workload::walking::{RADIUS, RANGE, SPEED};

const NEIGHBOURS: usize = 10;
/// Cells are a range high and this many to a range wide, so that three runs of them fit closely round an agent.
const FINENESS: usize = 4;

#[derive(Clone)]
pub struct Walker {
    pub agent: Agent,
    /// 1 or −1, along x.
    pub way: f32,
    /// Its place in the list that the crowd was made from.
    pub number: u32,
}

#[derive(Default)]
pub struct Crowd {
    /// In the order of the grid's cells.
    pub walkers: Vec<Walker>,
    horizon: f32,
    top_speed: f32,
    spare: Vec<Walker>,
    positions: Vec<Vec2>,
    starts: Vec<u32>,
    /// A squared distance above, and a place below.
    near: Vec<u64>,
    velocities: Vec<Vec2>,
}

impl Crowd {
    /// From each one's position, velocity and way.
    pub fn new(
        starts: impl Iterator<Item = ([f32; 2], [f32; 2], f32)>,
        horizon: f32,
        top_speed: f32,
    ) -> Self {
        let walker = |((position, velocity, way), number): (([f32; 2], [f32; 2], f32), u32)| {
            let position = position.into();
            let velocity = velocity.into();
            Walker {
                agent: Agent { position, velocity, radius: RADIUS, avoidance_responsibility: 1.0 },
                way,
                number,
            }
        };
        let walkers: Vec<_> = starts.zip(0..).map(walker).collect();
        Self {
            spare: walkers.clone(),
            near: vec![0; walkers.len() + 1],
            walkers,
            horizon,
            top_speed,
            ..Self::default()
        }
    }

    /// Searches, avoids and moves.
    pub fn step(&mut self) {
        let positions = self.walkers.iter().map(|walker| walker.agent.position);
        let (min, max) = positions
            .fold((Vec2::MAX, Vec2::MIN), |(min, max), point| (min.min(point), max.max(point)));
        let scale = Vec2::new(FINENESS as f32, 1.0) / RANGE;
        let [columns, rows] = ((max - min) * scale).to_array().map(|cells| cells as usize);
        let columns = columns + 2 * FINENESS + 2;
        let rows = rows + 3;
        let cell = |agent: &Agent| {
            let [column, row] =
                ((agent.position - min) * scale).to_array().map(|part| part as usize);
            (row + 1) * columns + column + FINENESS
        };
        self.starts.clear();
        self.starts.resize(columns * rows + 1, 0);
        self.walkers.iter().for_each(|walker| self.starts[cell(&walker.agent)] += 1);
        (1..self.starts.len()).for_each(|index| self.starts[index] += self.starts[index - 1]);
        for walker in &self.walkers {
            let start = &mut self.starts[cell(&walker.agent)];
            *start -= 1;
            self.spare[*start as usize] = walker.clone();
        }
        std::mem::swap(&mut self.walkers, &mut self.spare);
        self.positions.clear();
        self.positions.extend(self.walkers.iter().map(|walker| walker.agent.position));

        let options = AvoidanceOptions {
            obstacle_margin: 0.0,
            time_horizon: self.horizon,
            obstacle_time_horizon: self.horizon,
        };
        let mut neighbours = Vec::with_capacity(NEIGHBOURS);
        self.velocities.clear();
        for (place, Walker { agent, way, .. }) in self.walkers.iter().enumerate() {
            let mut count = 0;
            for middle in [cell(agent) - columns, cell(agent), cell(agent) + columns] {
                let run = self.starts[middle - FINENESS] as usize
                    ..self.starts[middle + FINENESS + 1] as usize;
                // Each is written, and kept only if it is in range, as a branch would be a toss of a coin.
                for (position, other) in self.positions[run.clone()].iter().zip(run) {
                    let square = position.distance_squared(agent.position);
                    self.near[count] = u64::from(square.to_bits()) << 32 | other as u64;
                    count += usize::from((square < RANGE * RANGE) & (other != place));
                }
            }
            // Nearest first is the order in which its program does the least work.
            let near = &mut self.near[..count];
            near.sort_unstable();
            neighbours.clear();
            neighbours.extend(
                near.iter()
                    .take(NEIGHBOURS)
                    .map(|&key| Cow::Borrowed(&self.walkers[key as u32 as usize].agent)),
            );
            let wanted = Vec2::X * *way * SPEED;
            self.velocities.push(agent.compute_avoiding_velocity(
                &neighbours,
                &[],
                wanted,
                self.top_speed,
                DT,
                &options,
            ));
        }
        for (Walker { agent, .. }, &velocity) in self.walkers.iter_mut().zip(&self.velocities) {
            (agent.position, agent.velocity) = (agent.position + velocity * DT, velocity);
        }
    }
}
