//! What became of each person in a run, and its counts over time.

use glam::Vec3;

use super::{Analysis, Simulation};
use crate::movement::{Progress, Region};
use crate::{Event, Handle};

/// Seconds between two moments.
const INTERVAL: f64 = 1.0;
/// Metres from an exit, beyond its own radius, within which one who has gone counts as having taken it.
const AT_EXIT: f32 = 2.0;

/// One person's part in a run. Times are seconds from its start.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PersonRecord {
    /// From 1, as in trajectories.
    pub id: usize,
    /// Its group's number, from 1. It is 0 for one who was [added](Simulation::spawn).
    pub group: usize,
    /// That group's name, if it has one.
    pub group_name: Option<String>,
    /// The name of its kind in that group's mix.
    pub kind: Option<String>,
    /// Where it was first seen.
    pub start: [f32; 3],
    /// Where it was last.
    pub end: [f32; 3],
    /// Which of its group's exits it left by, from 1.
    pub exit: Option<usize>,
    /// When it was first seen.
    pub entered: f32,
    /// When it began to walk.
    pub set_off: Option<f32>,
    /// When it first reached its goal.
    pub arrived: Option<f32>,
    /// When it went out of the world.
    pub left: Option<f32>,
    /// Metres that it has moved.
    pub distance: f32,
    /// Seconds for which it was [held up](Progress::HeldUp).
    pub held_up: f32,
}

/// A run at one time.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Moment {
    /// Seconds from its start.
    pub time: f32,
    /// How many are in the world.
    pub inside: usize,
    /// How many have yet to come.
    pub to_come: usize,
    /// How many have left.
    pub left: usize,
    /// How many have crossed each line.
    pub crossings: Vec<usize>,
    /// People to a square metre in each zone.
    pub densities: Vec<f32>,
}

/// Follows each person of a [`Simulation`], and takes its counts once a second. Call [`Self::record`] after each step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Records {
    /// By id, for those who have been seen.
    people: Vec<Option<PersonRecord>>,
    /// Those of them who are in the world: each one's index, and its handle.
    present: Vec<(usize, Handle)>,
    /// For each group, how many of its members have been looked for.
    admitted: Vec<usize>,
    moments: Vec<Moment>,
    /// The last step's, unless it is among those.
    latest: Option<Moment>,
    time: f64,
    due: f64,
}

impl Records {
    /// Starts from now.
    pub fn new(simulation: &Simulation, analysis: &Analysis) -> Self {
        let time = simulation.world.time();
        let mut records = Self {
            people: vec![None; simulation.members.last().map_or(0, |members| members.end)],
            admitted: vec![0; simulation.members.len()],
            time,
            due: time,
            ..Self::default()
        };
        records.admit(simulation);
        records.count(simulation, analysis);
        records
    }

    /// Takes in the step that the simulation has just made, after the analysis has.
    pub fn record(&mut self, simulation: &Simulation, analysis: &Analysis) {
        self.admit(simulation);
        self.follow(simulation);
        self.count(simulation, analysis);
    }

    /// Everyone who has been in the world, by id.
    pub fn people(&self) -> impl Iterator<Item = &PersonRecord> {
        self.people.iter().flatten()
    }

    /// The counts at the start, at each second after it, and at the last step.
    pub fn moments(&self) -> impl Iterator<Item = &Moment> {
        self.moments.iter().chain(&self.latest)
    }

    /// Starts a record for those who have come.
    fn admit(&mut self, simulation: &Simulation) {
        for (group, members) in simulation.members.iter().enumerate() {
            let inflow = simulation.inflows.iter().find(|inflow| inflow.group == group);
            let come = members.len() - inflow.map_or(0, |own| own.inflow.progress.still_to_come);
            for member in std::mem::replace(&mut self.admitted[group], come)..come {
                let person = PersonRecord {
                    group: group + 1,
                    group_name: simulation.scenario.file.groups[group].name.clone(),
                    kind: simulation.mixes[group].of(member).keys.name.clone(),
                    ..PersonRecord::default()
                };
                self.begin(simulation, members.start + member, person);
            }
        }
        for added in self.people.len()..simulation.handles.len() {
            self.people.push(None);
            self.begin(simulation, added, PersonRecord::default());
        }
    }

    fn begin(&mut self, simulation: &Simulation, index: usize, person: PersonRecord) {
        let handle = simulation.handles[index];
        let Ok(status) = simulation.world.status(handle) else { return };
        self.present.push((index, handle));
        self.people[index] = Some(PersonRecord {
            id: index + 1,
            start: status.position,
            end: status.position,
            entered: self.time as f32,
            ..person
        });
    }

    fn follow(&mut self, simulation: &Simulation) {
        let world = &simulation.world;
        let before = std::mem::replace(&mut self.time, world.time());
        let now = self.time as f32;
        let arrival = |event: &Event| match *event {
            Event::Arrived { character, .. } => Some(character),
            _ => None,
        };
        let mut arrivals = Vec::from_iter(world.events().iter().filter_map(arrival));
        arrivals.sort_unstable();
        let departures = crate::studies::Departures::of(world);
        self.present.retain(|&(index, handle)| {
            let Some(person) = &mut self.people[index] else { return false };
            let status = world.status(handle).ok();
            let position = status.as_ref().map(|own| own.position).or(departures.position(handle));
            let position = position.unwrap_or(person.end);
            person.distance += Vec3::from(position).distance(person.end.into());
            person.end = position;
            if arrivals.binary_search(&handle).is_ok() {
                person.arrived.get_or_insert(now);
            }
            let Some(status) = status else {
                person.left = Some(now);
                let Some(group) = person.group.checked_sub(1) else { return false };
                let group = &simulation.scenario.file.groups[group];
                let reach = AT_EXIT + group.radius(&world.movement());
                if group.leaves() {
                    person.exit = nearest(group.goals(), position, reach);
                }
                // Of a fed group, only the leaving is heard of.
                if person.exit.is_some() {
                    person.arrived.get_or_insert(now);
                }
                return false;
            };
            if matches!(status.progress, Progress::Moving | Progress::HeldUp | Progress::OnLink(_))
            {
                person.set_off.get_or_insert(before as f32);
            }
            if status.progress == Progress::HeldUp {
                person.held_up += (self.time - before) as f32;
            }
            true
        });
    }

    fn count(&mut self, simulation: &Simulation, analysis: &Analysis) {
        let moment = Moment {
            time: self.time as f32,
            inside: simulation.world.len(),
            to_come: simulation.still_to_come(),
            left: analysis.left,
            crossings: analysis.lines.iter().map(|line| line.crossings).collect(),
            densities: analysis.zones.iter().map(|zone| zone.latest).collect(),
        };
        let half_tick = 0.5 / f64::from(simulation.scenario.tick_rate());
        self.latest = Some(moment);
        if self.time + half_tick >= self.due {
            self.due += INTERVAL;
            self.moments.extend(self.latest.take());
        }
    }
}

/// The number from 1 of the nearest region, if any is within `reach` metres.
fn nearest<'a>(
    regions: impl Iterator<Item = &'a Region>,
    [x, y, z]: [f32; 3],
    reach: f32,
) -> Option<usize> {
    let away = |region: &Region| {
        let across = (-region.depth([x, z])).max(0.0);
        // Of two that lie one above the other, that with a height is the surer.
        across + region.height().map_or(0.01, |height| (height - y).abs())
    };
    let near = regions.map(away).zip(1..).filter(|own| own.0 < reach);
    near.min_by(|a, b| a.0.total_cmp(&b.0)).map(|own| own.1)
}
