//! Flows across lines, and densities.

use serde::{Deserialize, Serialize};

use super::crossings::Crossings;
use super::layout::Laid;
use super::per_character::{PerCharacter, Positions};
use super::{Line, Zone};
use crate::movement::Region;
use crate::{Error, Handle, Level, World};

/// Metres. The circle round a person that local density is counted in covers 4 m².
const LOCAL_RADIUS: f32 = std::f32::consts::FRAC_2_SQRT_PI;
/// The most people whose local density is taken at one time.
const SAMPLED: usize = 2000;

/// The crossings of one line.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LineFlow {
    /// The line's name. In a scenario, one that has none has its number.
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
    /// The zone's name. In a scenario, one that has none has its number.
    pub name: String,
    /// The mean of all that was measured.
    pub mean: f32,
    /// The most.
    pub max: f32,
    /// The last.
    pub latest: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Mean {
    sum: f64,
    count: u64,
    max: f32,
    latest: f32,
}

impl Mean {
    fn add(&mut self, value: f32) {
        self.sum += f64::from(value);
        self.count = self.count.saturating_add(1);
        self.max = self.max.max(value);
        self.latest = value;
    }

    fn density(&self, name: &str) -> Density {
        let mean = (self.sum / self.count.max(1) as f64) as f32;
        Density { name: name.into(), mean, max: self.max, latest: self.latest }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct ZoneSums {
    /// By this it is known again, whatever its name and its place in the list.
    area: Region,
    /// The tick from which it has measured.
    since: Option<u64>,
    density: Mean,
}

/// What a [`Survey`] has measured, to save beside a snapshot of its world.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SurveyProgress {
    /// The tick of its first record.
    since: Option<u64>,
    lines: Vec<Crossings>,
    zones: Vec<ZoneSums>,
    density: Mean,
    /// The time at which that is next measured.
    next_sample: Option<f64>,
}

/// Measures flows and densities in a world. Call [`Self::record`] once before the first step, and then after each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Survey {
    lines: Vec<Laid<Line>>,
    zones: Vec<Laid<Zone>>,
    progress: SurveyProgress,
    /// The tick of the last record, and where everyone was then.
    recorded: Option<u64>,
    previous: PerCharacter<[f32; 3]>,
    /// Scratch.
    now: Positions,
    steps: Vec<(Handle, [[f32; 3]; 2])>,
    near: Vec<(Handle, f32)>,
}

impl Survey {
    /// Flows per metre and densities count only what can be walked on in `level`. So give it with its doors open.
    pub fn new(level: Option<&Level>, lines: &[Line], zones: &[Zone]) -> Result<Self, Error> {
        let mut survey = Self::default();
        for line in lines {
            survey.lines.push(line.lay(level)?);
            survey.progress.lines.push(Crossings::new(line));
        }
        for zone in zones {
            survey.zones.push(zone.lay(level)?);
            survey.progress.zones.push(ZoneSums { area: zone.area.clone(), ..ZoneSums::default() });
        }
        Ok(survey)
    }

    /// The metres of each line that can be walked across.
    pub fn open_widths(&self) -> impl Iterator<Item = f32> {
        self.lines.iter().map(|line| line.open)
    }

    /// The square metres of each zone that can be walked on.
    pub fn open_areas(&self) -> impl Iterator<Item = f32> {
        self.zones.iter().map(|zone| zone.open)
    }

    /// Takes in the world as it is now. The first call only notes where everyone is, and a second in one tick does no more.
    pub fn record(&mut self, world: &World) {
        let has_stepped =
            self.recorded.replace(world.tick()).is_some_and(|tick| tick != world.tick());
        let is_sample_due = self.progress.next_sample.is_some_and(|due| world.time() >= due);
        if has_stepped && !is_sample_due && self.lines.is_empty() && self.zones.is_empty() {
            return;
        }
        self.now.read(world);
        self.steps.clear();
        if !self.lines.is_empty() {
            for (person, to) in self.now.iter() {
                if let Some(from) = self.previous.replace(person, to) {
                    self.steps.push((person, [from, to]));
                }
            }
        }
        if has_stepped {
            self.measure(world);
        } else {
            self.start(world);
        }
    }

    fn start(&mut self, world: &World) {
        let SurveyProgress { since, lines, zones, next_sample, .. } = &mut self.progress;
        let of_lines = lines.iter_mut().map(|line| &mut line.since);
        for since in of_lines.chain(zones.iter_mut().map(|zone| &mut zone.since)).chain([since]) {
            since.get_or_insert(world.tick());
        }
        next_sample.get_or_insert(world.time());
    }

    fn measure(&mut self, world: &World) {
        for (crossings, line) in self.progress.lines.iter_mut().zip(&self.lines) {
            crossings.record(line, &self.steps, world.time());
        }
        for (sums, zone) in self.progress.zones.iter_mut().zip(&self.zones) {
            let people =
                self.now.positions.iter().filter(|&&position| zone.contains(position)).count();
            sums.density.add(if zone.open > 0.0 { people as f32 / zone.open } else { 0.0 });
        }
        if let Some(due) = self.progress.next_sample.filter(|&due| world.time() >= due) {
            self.progress.next_sample = Some(due + 1.0);
            self.sample_people(world);
            for line in &mut self.progress.lines {
                line.forget_those_gone(world);
            }
        }
    }

    fn sample_people(&mut self, world: &World) {
        let neighbours = world.neighbours();
        for &position in self.now.positions.iter().step_by(world.len() / SAMPLED + 1) {
            if neighbours.within(position, LOCAL_RADIUS, &mut self.near).is_ok() {
                self.progress.density.add(self.near.len() as f32 / 4.0);
            }
        }
    }

    /// The flow across each line.
    pub fn lines(&self) -> impl Iterator<Item = LineFlow> {
        self.lines.iter().zip(&self.progress.lines).map(|(line, crossings)| LineFlow {
            name: line.own.name.clone(),
            crossings: crossings.count,
            flow: crossings.flow(),
            specific_flow: if line.open > 0.0 {
                crossings.flow().map(|flow| flow / line.open)
            } else {
                None
            },
        })
    }

    /// The density on the walkable part of each zone, at every record.
    pub fn zones(&self) -> impl Iterator<Item = Density> {
        self.zones
            .iter()
            .zip(&self.progress.zones)
            .map(|(zone, sums)| sums.density.density(&zone.own.name))
    }

    /// The density in the 4 m² round each person, that person included, once a second. Of a large crowd, 2,000 are asked.
    pub fn density(&self) -> Density {
        self.progress.density.density("")
    }

    /// What it has measured so far.
    pub fn progress(&self) -> &SurveyProgress {
        &self.progress
    }

    /// Goes on from that, for the lines and zones that are where they were. The next record is as a first one.
    pub fn resume(&mut self, saved: &SurveyProgress) {
        for line in &mut self.progress.lines {
            if let Some(old) = saved.lines.iter().find(|old| old.is_same_line(line)) {
                line.clone_from(old);
            }
        }
        for zone in &mut self.progress.zones {
            if let Some(old) = saved.zones.iter().find(|old| old.area == zone.area) {
                zone.clone_from(old);
            }
        }
        self.progress.since = saved.since;
        self.progress.density = saved.density;
        self.progress.next_sample = saved.next_sample;
        self.recorded = None;
    }

    /// A line for each line and zone that has measured for less time than the rest, as it was added on resuming.
    pub fn warnings(&self) -> Vec<String> {
        let lines = self.lines.iter().zip(&self.progress.lines);
        let lines = lines.map(|(line, sums)| ("line", &line.own.name, sums.since));
        let zones = self.zones.iter().zip(&self.progress.zones);
        let zones = zones.map(|(zone, sums)| ("zone", &zone.own.name, sums.since));
        let warning = |(what, name, since): (&str, &String, Option<u64>)| {
            if since <= self.progress.since {
                return None;
            }
            let since = since?;
            Some(format!("{what} {name} has measured only from tick {since} on"))
        };
        lines.chain(zones).filter_map(warning).collect()
    }
}
