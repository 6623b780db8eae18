//! One agent a square metre, going opposite ways at random: radius 0.25 m, 1.4 m/s, ten neighbours
//! within 3 m and a 2 s horizon. Both sides search, avoid and move, and start again every 300 steps.

use std::borrow::Cow;
use std::time::Duration;

use criterion::Criterion;
use dodgy_2d::{Agent, AvoidanceOptions, Vec2};
use teem_core::random::Random;
use teem_core::{Character, Goal, Machine, Settings, Spawn, World};

use crate::{DT, group, measure, timed};

const RANGE: f32 = 3.0;
const HORIZON: f32 = 2.0;
const NEIGHBOURS: usize = 10;
const SPEED: f32 = 1.4;
const STEPS: u64 = 300;

/// Positions and directions.
fn lattice(count: usize) -> Vec<([f32; 2], f32)> {
    let (side, mut random) = (count.isqrt(), Random(1));
    let agent = |index: usize| {
        (
            [index % side, index / side].map(|part| part as f32 + random.between(-0.2, 0.2)),
            if random.unit() < 0.5 { 1.0 } else { -1.0 },
        )
    };
    (0..count).map(agent).collect()
}

pub fn teem_world(count: usize) -> World {
    let mut settings = Settings::default();
    (settings.threads, settings.movement.horizon, settings.movement.range) = (1, HORIZON, RANGE);
    let mut world = World::new(&settings).unwrap();
    let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
    let spawn = |([x, z], way): ([f32; 2], f32)| {
        Spawn::at([x, 0.0, z]).speed(SPEED).goal(Goal::Direction([way, 0.0]))
    };
    world.spawn(kind, lattice(count).into_iter().map(spawn)).unwrap();
    world
}

/// dodgy_2d has no search of its own, so it gets a counting-sort grid that allocates nothing.
#[derive(Default)]
struct Peer {
    /// Each with its direction, in the order of the grid's cells.
    agents: Vec<(Agent, f32)>,
    spare: Vec<(Agent, f32)>,
    starts: Vec<usize>,
    velocities: Vec<Vec2>,
}

impl Peer {
    fn new(count: usize) -> Self {
        let agent = |(position, way): ([f32; 2], f32)| {
            (
                Agent {
                    position: position.into(),
                    velocity: Vec2::ZERO,
                    radius: 0.25,
                    avoidance_responsibility: 1.0,
                },
                way,
            )
        };
        let agents: Vec<_> = lattice(count).into_iter().map(agent).collect();
        Self { spare: agents.clone(), agents, ..Self::default() }
    }

    fn step(&mut self) {
        let (min, max) =
            self.agents.iter().fold((Vec2::MAX, Vec2::MIN), |(min, max), (agent, _)| {
                (min.min(agent.position), max.max(agent.position))
            });
        let [columns, rows] = ((max - min) / RANGE).to_array().map(|cells| cells as usize + 3);
        let cell = |agent: &Agent| {
            let [column, row] =
                ((agent.position - min) / RANGE).to_array().map(|part| part as usize + 1);
            row * columns + column
        };
        self.starts.clear();
        self.starts.resize(columns * rows + 1, 0);
        self.agents.iter().for_each(|(agent, _)| self.starts[cell(agent)] += 1);
        (1..self.starts.len()).for_each(|index| self.starts[index] += self.starts[index - 1]);
        for entry in &self.agents {
            self.starts[cell(&entry.0)] -= 1;
            self.spare[self.starts[cell(&entry.0)]] = entry.clone();
        }
        std::mem::swap(&mut self.agents, &mut self.spare);

        let options = AvoidanceOptions {
            obstacle_margin: 0.0,
            time_horizon: HORIZON,
            obstacle_time_horizon: HORIZON,
        };
        let (mut near, mut neighbours) =
            (Vec::<(f32, usize)>::with_capacity(256), Vec::with_capacity(NEIGHBOURS));
        self.velocities.clear();
        for (index, (agent, way)) in self.agents.iter().enumerate() {
            near.clear();
            for middle in [cell(agent) - columns, cell(agent), cell(agent) + columns] {
                let candidates = (self.starts[middle - 1]..self.starts[middle + 2]).map(|other| {
                    (self.agents[other].0.position.distance_squared(agent.position), other)
                });
                near.extend(
                    candidates.filter(|&(square, other)| square < RANGE * RANGE && other != index),
                );
            }
            if near.len() > NEIGHBOURS {
                near.select_nth_unstable_by_key(NEIGHBOURS, |entry| entry.0.to_bits());
            }
            neighbours.clear();
            neighbours.extend(
                near.iter().take(NEIGHBOURS).map(|entry| Cow::Borrowed(&self.agents[entry.1].0)),
            );
            self.velocities.push(agent.compute_avoiding_velocity(
                &neighbours,
                &[],
                Vec2::X * *way * SPEED,
                SPEED,
                DT,
                &options,
            ));
        }
        for ((agent, _), &velocity) in self.agents.iter_mut().zip(&self.velocities) {
            (agent.position, agent.velocity) = (agent.position + velocity * DT, velocity);
        }
    }
}

/// The passes of one step that do what the peer does.
fn teem_step(world: &mut World) -> Duration {
    world.step(DT).unwrap();
    let counts =
        |pass: &(&str, _)| ["routes", "neighbours", "avoidance", "motion"].contains(&pass.0);
    world.pass_times().filter(counts).map(|pass| pass.1).sum()
}

pub fn bench(criterion: &mut Criterion) {
    for count in [10_000, 100_000] {
        let mut group = group(criterion, &format!("avoid/{count}"), count);
        let (mut peer, mut world) = (None, None);
        let mut totals = [Duration::ZERO; 2];
        // The two take turns, so that both meet the same crowd and the same load on the machine.
        measure(&mut group, "teem", STEPS as usize, || {
            if world.as_ref().is_none_or(|world: &World| world.tick() == STEPS) {
                (peer, world) = (Some(Peer::new(count)), Some(teem_world(count)));
            }
            let times =
                [timed(|| peer.as_mut().unwrap().step()), teem_step(world.as_mut().unwrap())];
            totals = [totals[0] + times[0], totals[1] + times[1]];
            if world.as_ref().unwrap().tick() == STEPS {
                let [peer, teem] = std::mem::take(&mut totals)
                    .map(|total| total.as_nanos() / (count as u128 * u128::from(STEPS)));
                eprintln!("over {STEPS} steps, ns an agent: dodgy_2d {peer}, Teem {teem}");
            }
            times[1]
        });
    }
}
