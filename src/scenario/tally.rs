//! The sums behind an [`Analysis`](super::Analysis), which a snapshot carries over.

use serde::{Deserialize, Serialize};
use teem_world::Handle;

use super::Simulation;
use super::schema::Point;

/// The two points that make a line or a zone. By these it is known again, whatever its name and place in the file.
type Corners = [([f32; 2], Option<f32>); 2];

fn corners(points: [&Point; 2]) -> Corners {
    points.map(|point| (point.ground, point.height))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Mean {
    sum: f64,
    count: u64,
    pub max: f32,
}

impl Mean {
    pub fn add(&mut self, value: f32) {
        self.sum += f64::from(value);
        self.count = self.count.saturating_add(1);
        self.max = self.max.max(value);
    }

    pub fn mean(&self) -> f32 {
        (self.sum / self.count.max(1) as f64) as f32
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Crossings {
    ends: Corners,
    /// The tick from which it has counted.
    pub since: u64,
    /// The times of the first and of the last.
    pub times: [f64; 2],
    /// Their places among the handles, as they crossed.
    pub people: Vec<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Zone {
    corners: Corners,
    /// The tick from which it has measured.
    pub since: u64,
    pub density: Mean,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Totals {
    pub arrived: usize,
    pub left: usize,
    pub shots: usize,
    pub evacuation_time: Option<f32>,
    pub density: Mean,
    /// The time at which that is next measured.
    pub next_sample: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Tally {
    /// The ticks from and up to which it has counted.
    pub since: u64,
    pub until: u64,
    /// Whether it has come from a snapshot, and waits for an analysis to go on with it.
    #[serde(skip)]
    pub is_resumed: bool,
    pub totals: Totals,
    pub lines: Vec<Crossings>,
    pub zones: Vec<Zone>,
    /// The entries and the exits of each of the scenario's traps, by tag.
    pub traps: Vec<[usize; 2]>,
    /// Those who have had no way, and whether each is at the far end of the feeds.
    pub lost: Vec<(bool, Handle)>,
}

impl Tally {
    /// One that starts now.
    pub fn new(simulation: &Simulation) -> Self {
        let file = &simulation.scenario.file;
        let since = simulation.world.tick();
        let lines = file.lines.iter().map(|line| Crossings {
            ends: corners([&line.from, &line.to]),
            since,
            ..Crossings::default()
        });
        let zones = file.zones.iter().map(|zone| Zone {
            corners: corners([&zone.min, &zone.max]),
            since,
            density: Mean::default(),
        });
        Self {
            since,
            until: since,
            is_resumed: false,
            totals: Totals { next_sample: simulation.world.time(), ..Totals::default() },
            lines: lines.collect(),
            zones: zones.collect(),
            traps: vec![[0; 2]; file.traps.len()],
            lost: Vec::new(),
        }
    }

    /// What a snapshot held, for the lines and zones that the scenario has now. New ones start now.
    pub fn resumed(saved: Option<Self>, simulation: &Simulation) -> Self {
        let mut tally = Self { is_resumed: true, ..Self::new(simulation) };
        let Some(mut saved) = saved else { return tally };
        for line in &mut tally.lines {
            if let Some(old) = saved.lines.iter().find(|old| old.ends == line.ends) {
                line.clone_from(old);
                line.people.retain(|&person| (person as usize) < simulation.handles.len());
            }
        }
        for zone in &mut tally.zones {
            *zone = *saved.zones.iter().find(|old| old.corners == zone.corners).unwrap_or(zone);
        }
        saved.traps.resize(tally.traps.len(), [0; 2]);
        Self {
            since: saved.since,
            totals: saved.totals,
            traps: saved.traps,
            lost: saved.lost,
            ..tally
        }
    }

    /// Brings a simulation's copy up to date, at the cost of only what is new. Of several, it keeps the longest.
    pub fn copy_to(&self, copy: &mut Option<Self>) {
        match copy {
            Some(copy) if copy.since < self.since && copy.until + 1 >= self.until => {}
            Some(copy) if copy.since == self.since => copy.catch_up(self),
            _ => *copy = Some(self.clone()),
        }
    }

    fn catch_up(&mut self, newer: &Self) {
        self.until = newer.until;
        self.is_resumed = false;
        self.totals = newer.totals;
        self.zones.clone_from(&newer.zones);
        self.traps.clone_from(&newer.traps);
        self.lost.extend(newer.lost.iter().skip(self.lost.len()));
        for (line, newer) in self.lines.iter_mut().zip(&newer.lines) {
            line.times = newer.times;
            line.people.extend(newer.people.iter().skip(line.people.len()));
        }
    }
}
