//! What analysts ask of a run: how long it took to empty, flows across lines, and densities.

use std::collections::BTreeSet;

use glam::Vec2;
use teem_navigation::level::geometry::side;
use teem_navigation::level::same_floor;
use teem_world::{Event, Handle};

use super::Simulation;
use super::armoury::Armoury;
use super::tally::{Mean, Tally};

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
}

impl Density {
    fn show(&mut self, measured: &Mean) {
        self.mean = measured.mean();
        self.max = measured.max;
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
    tally: Tally,
    lost: BTreeSet<(bool, Handle)>,
    /// For each line and each person.
    has_crossed: Vec<Vec<bool>>,
    previous: Vec<Option<[f32; 3]>>,
    near: Vec<(Handle, f32)>,
}

impl Analysis {
    /// Starts measuring from now. On a simulation that has just been [resumed](Simulation::resume), it goes on from
    /// what was measured before the snapshot.
    pub fn new(simulation: &Simulation) -> Self {
        let file = &simulation.scenario.file;
        let resumed = simulation
            .tally
            .as_ref()
            .filter(|tally| tally.is_resumed && tally.until == simulation.world().tick());
        let tally = resumed.map_or_else(
            || Tally::new(simulation),
            |tally| Tally { is_resumed: false, ..tally.clone() },
        );
        let name =
            |name: &Option<String>, number: usize| name.clone().unwrap_or(number.to_string());
        let lines = file.lines.iter().zip(1..).map(|(line, number)| LineFlow {
            name: name(&line.name, number),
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
        let has_crossed = tally.lines.iter().map(|line| {
            let mut flags = vec![false; simulation.handles().len()];
            line.people.iter().for_each(|&person| flags[person as usize] = true);
            flags
        });
        let previous =
            if file.lines.is_empty() { Vec::new() } else { simulation.positions().collect() };
        let mut analysis = Self {
            lines: lines.collect(),
            zones: zones.collect(),
            traps: traps
                .map(|(trap, _)| TrapCount { name: trap.name.clone(), ..TrapCount::default() })
                .collect(),
            lost: tally.lost.iter().copied().collect(),
            has_crossed: has_crossed.collect(),
            previous,
            near: Vec::with_capacity(256),
            tally,
            ..Self::default()
        };
        analysis.show(simulation);
        analysis
    }

    /// What in it does not cover the run from its first tick: all of it, or lines and zones that were added when the run
    /// was resumed.
    pub fn warnings(&self) -> Vec<String> {
        let start = self.tally.since;
        let lines = self
            .lines
            .iter()
            .zip(&self.tally.lines)
            .map(|(line, sums)| ("line", &line.name, sums.since));
        let zones = self
            .zones
            .iter()
            .zip(&self.tally.zones)
            .map(|(zone, sums)| ("zone", &zone.name, sums.since));
        let late = lines.chain(zones).filter(|(.., since)| *since > start);
        let whole = (start > 0).then(|| {
            format!("flows, densities and counts are from tick {start} on, as nothing was measured before")
        });
        let parts = late.map(|(what, name, since)| {
            format!("{what} {name} has measured only from tick {since} on")
        });
        whole.into_iter().chain(parts).collect()
    }

    /// Takes in the step that the simulation has just made. It changes nothing in the run, and the simulation's
    /// snapshots then hold what has been measured.
    pub fn record(&mut self, simulation: &mut Simulation) {
        let now = simulation.world().time();
        self.count_events(simulation);
        // An empty building would only thin the means.
        if self.tally.totals.evacuation_time.is_none() {
            self.tally.totals.evacuation_time = simulation.is_over().then_some(now as f32);
            self.count_crossings(simulation, now);
            self.measure_zones(simulation);
            if now >= self.tally.totals.next_sample {
                self.tally.totals.next_sample += 1.0;
                self.sample_people(simulation);
            }
        }
        self.tally.until = simulation.world().tick();
        self.tally.copy_to(&mut simulation.tally);
        self.show(simulation);
    }

    /// Works the public figures out from the sums.
    fn show(&mut self, simulation: &Simulation) {
        let Tally { totals, lines, zones, traps, lost, .. } = &self.tally;
        self.arrived = totals.arrived;
        self.left = totals.left;
        self.shots = totals.shots;
        self.unreachable = lost.len();
        self.evacuation_time = totals.evacuation_time;
        self.density.show(&totals.density);
        for (density, zone) in self.zones.iter_mut().zip(zones) {
            density.show(&zone.density);
        }
        for ((flow, line), &width) in
            self.lines.iter_mut().zip(lines).zip(&simulation.survey.widths)
        {
            let [first, last] = line.times;
            flow.crossings = line.people.len();
            flow.flow =
                (last > first).then(|| ((flow.crossings as f64 - 1.0) / (last - first)) as f32);
            flow.specific_flow = flow.flow.filter(|_| width > 0.0).map(|flow| flow / width);
        }
        for count in &mut self.traps {
            let tag = simulation.scenario.file.trap_tag(&count.name);
            if let Some(&sums) = tag.ok().and_then(|tag| traps.get(tag as usize)) {
                [count.entered, count.left] = sums;
            }
        }
    }

    fn count_events(&mut self, simulation: &Simulation) {
        let Tally { totals, traps, lost, .. } = &mut self.tally;
        let count = |sum: &mut usize| *sum = sum.saturating_add(1);
        for (is_remote, event) in simulation.events() {
            match *event {
                Event::Arrived { .. } => count(&mut totals.arrived),
                Event::Left { .. } => count(&mut totals.left),
                Event::Unreachable { character, .. }
                    if self.lost.insert((is_remote, character)) =>
                {
                    lost.push((is_remote, character));
                }
                Event::TrapEntered { tag, .. } | Event::TrapLeft { tag, .. } => {
                    let keys = simulation.scenario.file.traps.get(tag as usize);
                    // A trap that stands still is in both worlds, and the twins spring it here.
                    if keys.is_some_and(|keys| !is_remote || keys.on.is_some())
                        && let Some(sums) = traps.get_mut(tag as usize)
                    {
                        count(&mut sums[usize::from(matches!(event, Event::TrapLeft { .. }))]);
                    }
                }
                _ => {}
            }
        }
        let world = simulation.world();
        let shots = world.item_events().iter().filter(|event| Armoury::is_shot(world, event));
        totals.shots = totals.shots.saturating_add(shots.count());
    }

    fn measure_zones(&mut self, simulation: &Simulation) {
        let zones = simulation.scenario.file.zones.iter().zip(&simulation.survey.areas);
        for (sums, (zone, &area)) in self.tally.zones.iter_mut().zip(zones) {
            let (min, max) = (Vec2::from(zone.min.ground), Vec2::from(zone.max.ground));
            let inside = |&[x, y, z]: &[f32; 3]| {
                Vec2::new(x, z).cmpge(min).all()
                    && Vec2::new(x, z).cmplt(max).all()
                    && same_floor(zone.min.height, y)
            };
            let people = simulation.positions().flatten().filter(inside).count();
            sums.density.add(if area > 0.0 { people as f32 / area } else { 0.0 });
        }
    }

    fn sample_people(&mut self, Simulation { world, handles, .. }: &mut Simulation) {
        for &handle in handles.iter().step_by(handles.len() / SAMPLED + 1) {
            let Ok(position) = world.status(handle).map(|status| status.position) else { continue };
            if world.neighbours().within(position, LOCAL_RADIUS, &mut self.near).is_ok() {
                self.tally.totals.density.add(self.near.len() as f32 / 4.0);
            }
        }
    }

    fn count_crossings(&mut self, simulation: &Simulation, now: f64) {
        for (person, (previous, position)) in
            self.previous.iter_mut().zip(simulation.positions()).enumerate()
        {
            let Some((from, to)) = std::mem::replace(previous, position).zip(position) else {
                continue;
            };
            let step = [from, to].map(|[x, _, z]| Vec2::new(x, z));
            let lines = simulation.scenario.file.lines.iter().zip(&mut self.has_crossed);
            for (sums, (line, has_crossed)) in self.tally.lines.iter_mut().zip(lines) {
                let ends = [line.from.ground, line.to.ground].map(Vec2::from);
                let crosses = (side(ends, step[0]) < 0.0) != (side(ends, step[1]) < 0.0)
                    && side(step, ends[0]) * side(step, ends[1]) <= 0.0;
                if crosses && same_floor(line.from.height, to[1]) && !has_crossed[person] {
                    has_crossed[person] = true;
                    sums.times = [if sums.people.is_empty() { now } else { sums.times[0] }, now];
                    sums.people.push(person as u32);
                }
            }
        }
    }
}
