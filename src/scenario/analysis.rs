//! What analysts ask of a run: how long it took to empty, flows across lines, and densities.

use std::io::{self, Write};

use glam::Vec2;
use teem_core::level::geometry::side;
use teem_core::level::same_floor;
use teem_core::{Event, Handle};

use super::Simulation;
use super::armoury::Armoury;

/// Metres. The circle round a person that local density is counted in covers 4 m².
const LOCAL_RADIUS: f32 = std::f32::consts::FRAC_2_SQRT_PI;
/// The most people whose local density is taken at one time.
const SAMPLED: usize = 2000;

/// The crossings of one of a scenario's lines.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LineFlow {
    /// The line's name, or else its number.
    pub name: String,
    /// How many people have crossed it, either way. Each counts once.
    pub crossings: usize,
    /// People per second between the first crossing and the last, once there have been two.
    pub flow: Option<f32>,
    /// That flow per metre of the line, counting only what can be walked across.
    pub specific_flow: Option<f32>,
    first: f64,
    has_crossed: Vec<bool>,
}

/// People per square metre.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Density {
    /// The zone's name, or else its number.
    pub name: String,
    /// The mean of all that was measured.
    pub mean: f32,
    /// The most.
    pub max: f32,
    sum: f64,
    count: u64,
}

impl Density {
    fn add(&mut self, density: f32) {
        (self.sum, self.count) = (self.sum + f64::from(density), self.count + 1);
        (self.mean, self.max) = ((self.sum / self.count as f64) as f32, self.max.max(density));
    }
}

/// The comings and goings in a scenario's traps of one name.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TrapCount {
    /// That name.
    pub name: String,
    /// How many times someone entered.
    pub entered: usize,
    /// How many times someone left.
    pub left: usize,
}

/// Measures a [`Simulation`] as it runs. Call [`Self::record`] after each step.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Analysis {
    /// How many have reached their goals.
    pub arrived: usize,
    /// How many of those have left the world.
    pub left: usize,
    /// How many have, at some time, had no way to their goals.
    pub unreachable: usize,
    /// The seconds after which the last person left, once everyone has.
    pub evacuation_time: Option<f32>,
    /// Density in the 4 m² round each person, that person included, once a second.
    pub density: Density,
    /// One for each of the scenario's lines.
    pub lines: Vec<LineFlow>,
    /// Density on the walkable part of each of the scenario's zones, every tick until everyone has left.
    pub zones: Vec<Density>,
    /// One for each name of the scenario's traps.
    pub traps: Vec<TrapCount>,
    /// How many shots have been shown.
    pub shots: usize,
    lost: std::collections::BTreeSet<(bool, Handle)>,
    previous: Vec<Option<[f32; 3]>>,
    near: Vec<(Handle, f32)>,
    next_sample: f64,
}

impl Analysis {
    /// Starts measuring from now.
    pub fn new(simulation: &Simulation) -> Self {
        let (file, people) = (&simulation.scenario.file, simulation.handles().len());
        let name =
            |name: &Option<String>, number: usize| name.clone().unwrap_or(number.to_string());
        let lines = file.lines.iter().zip(1..).map(|(line, number)| LineFlow {
            name: name(&line.name, number),
            has_crossed: vec![false; people],
            ..LineFlow::default()
        });
        let zones = file
            .zones
            .iter()
            .zip(1..)
            .map(|(zone, number)| Density { name: name(&zone.name, number), ..Density::default() });
        let traps = file
            .traps
            .iter()
            .zip(0..)
            .filter(|(trap, index)| file.trap_tag(&trap.name) == Ok(*index));
        let previous =
            if file.lines.is_empty() { Vec::new() } else { simulation.positions().collect() };
        Self {
            lines: lines.collect(),
            zones: zones.collect(),
            traps: traps
                .map(|(trap, _)| TrapCount { name: trap.name.clone(), ..TrapCount::default() })
                .collect(),
            previous,
            near: Vec::with_capacity(256),
            next_sample: simulation.world().time(),
            ..Self::default()
        }
    }

    /// Takes in the step that the simulation has just made. It changes nothing in it.
    pub fn record(&mut self, simulation: &mut Simulation) {
        let now = simulation.world().time();
        for (is_remote, event) in simulation.events() {
            match *event {
                Event::Arrived { .. } => self.arrived += 1,
                Event::Left { .. } => self.left += 1,
                Event::Unreachable { character, .. } => {
                    self.unreachable += usize::from(self.lost.insert((is_remote, character)))
                }
                Event::TrapEntered { tag, .. } | Event::TrapLeft { tag, .. } => {
                    let keys = simulation.scenario.file.traps.get(tag as usize);
                    // A trap that stands still is in both worlds, and the twins spring it here.
                    let name =
                        keys.filter(|keys| !is_remote || keys.on.is_some()).map(|keys| &keys.name);
                    for count in self.traps.iter_mut().filter(|count| Some(&count.name) == name) {
                        *if matches!(event, Event::TrapLeft { .. }) {
                            &mut count.left
                        } else {
                            &mut count.entered
                        } += 1;
                    }
                }
                _ => {}
            }
        }
        let world = simulation.world();
        self.shots +=
            world.item_events().iter().filter(|event| Armoury::is_shot(world, event)).count();
        // An empty building would only thin the means.
        if self.evacuation_time.is_some() {
            return;
        }
        self.evacuation_time = simulation.is_over().then_some(now as f32);
        self.count_crossings(simulation, now);
        self.measure_zones(simulation);
        if now >= self.next_sample {
            self.next_sample += 1.0;
            self.sample_people(simulation);
        }
    }

    fn measure_zones(&mut self, simulation: &Simulation) {
        let zones = simulation.scenario.file.zones.iter().zip(&simulation.survey.areas);
        for (density, (zone, &area)) in self.zones.iter_mut().zip(zones) {
            let (min, max) = (Vec2::from(zone.min.ground), Vec2::from(zone.max.ground));
            let inside = |&[x, y, z]: &[f32; 3]| {
                Vec2::new(x, z).cmpge(min).all()
                    && Vec2::new(x, z).cmplt(max).all()
                    && same_floor(zone.min.height, y)
            };
            let people = simulation.positions().flatten().filter(inside).count();
            density.add(if area > 0.0 { people as f32 / area } else { 0.0 });
        }
    }

    fn sample_people(&mut self, Simulation { world, handles, .. }: &mut Simulation) {
        for &handle in handles.iter().step_by(handles.len() / SAMPLED + 1) {
            let Ok(position) = world.status(handle).map(|status| status.position) else { continue };
            if world.neighbours().within(position, LOCAL_RADIUS, &mut self.near).is_ok() {
                self.density.add(self.near.len() as f32 / 4.0);
            }
        }
    }

    fn count_crossings(&mut self, simulation: &Simulation, now: f64) {
        for (id, (previous, position)) in
            self.previous.iter_mut().zip(simulation.positions()).enumerate()
        {
            let Some((from, to)) = std::mem::replace(previous, position).zip(position) else {
                continue;
            };
            let step = [from, to].map(|[x, _, z]| Vec2::new(x, z));
            let lines = simulation.scenario.file.lines.iter().zip(&simulation.survey.widths);
            for (flow, (line, &width)) in self.lines.iter_mut().zip(lines) {
                let ends = [line.from.ground, line.to.ground].map(Vec2::from);
                let crosses = (side(ends, step[0]) < 0.0) != (side(ends, step[1]) < 0.0)
                    && side(step, ends[0]) * side(step, ends[1]) <= 0.0;
                if crosses
                    && same_floor(line.from.height, to[1])
                    && !std::mem::replace(&mut flow.has_crossed[id], true)
                {
                    flow.first = if flow.crossings == 0 { now } else { flow.first };
                    flow.flow = (now > flow.first)
                        .then(|| (flow.crossings as f64 / (now - flow.first)) as f32);
                    flow.specific_flow = flow.flow.filter(|_| width > 0.0).map(|flow| flow / width);
                    flow.crossings += 1;
                }
            }
        }
    }
}

impl Simulation {
    /// Where each of [`Self::handles`] is, if it is in the world.
    pub fn positions(&self) -> impl Iterator<Item = Option<[f32; 3]>> {
        self.handles()
            .iter()
            .map(|&handle| self.world().status(handle).ok().map(|status| status.position))
    }

    /// Writes the header of PedPy's text format.
    pub fn write_trajectory_header(&self, mut writer: impl Write) -> io::Result<()> {
        writeln!(writer, "# framerate: {} fps\n# id frame x/m y/m z/m", self.scenario.tick_rate())
    }

    /// Writes everyone's position now as one frame of that format. The columns are id, frame, and x, −z and
    /// height in metres. Buffer the writer.
    pub fn write_trajectory_frame(&self, mut writer: impl Write) -> io::Result<()> {
        let frame = self.world().tick();
        for (position, id) in self.positions().zip(1..) {
            let Some([x, y, z]) = position else { continue };
            writeln!(writer, "{id} {frame} {x:.4} {:.4} {y:.4}", 0.0 - z)?;
        }
        Ok(())
    }
}
