//! What analysts ask of a scenario's run: how long it took to empty, who went where, flows and densities.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Simulation;
use crate::studies::{Density, LineFlow, Survey, SurveyProgress};
use crate::{Event, Handle};

/// The comings and goings in a scenario's traps of one name.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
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
    counts: Counts,
    survey: Survey,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Counts {
    /// The ticks from and up to which it has counted.
    since: u64,
    until: u64,
    arrived: usize,
    left: usize,
    shots: usize,
    unreachable: usize,
    evacuation_time: Option<f32>,
    is_over: bool,
    /// The entries and the exits of each of the scenario's traps, by tag.
    traps: Vec<[usize; 2]>,
    /// Those who have had no way, until they leave, and whether each is on the server of the feeds.
    lost: BTreeSet<(bool, Handle)>,
}

/// The sums behind an analysis, which a snapshot carries over.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Tally {
    counts: Counts,
    survey: SurveyProgress,
    /// Whether it has come from a snapshot, and waits for an analysis to go on with it.
    #[serde(skip)]
    pub is_resumed: bool,
}

impl Tally {
    pub fn reaches(&self, tick: u64) -> bool {
        self.counts.until == tick
    }
}

impl Analysis {
    /// Starts measuring from now. On a simulation that has just been [resumed](Simulation::resume), it goes on from
    /// what was measured before the snapshot.
    pub fn new(simulation: &Simulation) -> Self {
        let file = &simulation.scenario.file;
        let tick = simulation.world.tick();
        let mut traps = Vec::new();
        for (trap, index) in file.traps.iter().zip(0..) {
            let is_first_of_its_name = file.trap_tag(&trap.name) == Ok(index);
            if is_first_of_its_name {
                traps.push(TrapCount { name: trap.name.clone(), ..TrapCount::default() });
            }
        }
        let mut analysis = Self {
            traps,
            counts: Counts { since: tick, until: tick, ..Counts::default() },
            survey: simulation.survey.clone(),
            ..Self::default()
        };
        if let Some(tally) =
            simulation.tally.as_ref().filter(|tally| tally.is_resumed && tally.reaches(tick))
        {
            analysis.counts = tally.counts.clone();
            analysis.survey.resume(&tally.survey);
        }
        analysis.counts.traps.resize(file.traps.len(), [0; 2]);
        analysis.survey.record(&simulation.world);
        analysis.show(simulation);
        analysis
    }

    /// What in it does not cover the run from its first tick: all of it, or lines and zones that were added when the run
    /// was resumed.
    pub fn warnings(&self) -> Vec<String> {
        let start = self.counts.since;
        let whole = (start > 0).then(|| {
            format!("flows, densities and counts are from tick {start} on, as nothing was measured before")
        });
        whole.into_iter().chain(self.survey.warnings()).collect()
    }

    /// Takes in the step that the simulation has just made. It changes nothing in the run, and the simulation's
    /// snapshots then hold what has been measured.
    pub fn record(&mut self, simulation: &mut Simulation) {
        let left = self.counts.left;
        self.counts.record(simulation);
        // More can be added once it is empty, and may even have left again within the step.
        let have_all_left = simulation.have_all_left();
        let has_news = self.counts.left != left || !have_all_left;
        if has_news || self.counts.evacuation_time.is_none() {
            let time = simulation.world.time() as f32;
            self.counts.evacuation_time = have_all_left.then_some(time);
        }
        // An empty building would only thin the means.
        let was_over = std::mem::replace(&mut self.counts.is_over, simulation.is_over());
        if has_news || !was_over {
            self.survey.record(&simulation.world);
        }
        self.show(simulation);
        // Of several analyses, snapshots hold the longest.
        let is_longer = |other: &Tally| {
            other.counts.since < self.counts.since
                && other.counts.until.saturating_add(1) >= self.counts.until
        };
        if !simulation.tally.as_ref().is_some_and(is_longer) {
            let survey = self.survey.progress().clone();
            simulation.tally =
                Some(Tally { counts: self.counts.clone(), survey, is_resumed: false });
        }
    }

    /// Works the public figures out from the sums.
    fn show(&mut self, simulation: &Simulation) {
        self.arrived = self.counts.arrived;
        self.left = self.counts.left;
        self.shots = self.counts.shots;
        self.unreachable = self.counts.unreachable;
        self.evacuation_time = self.counts.evacuation_time;
        self.density = self.survey.density();
        self.lines = self.survey.lines().collect();
        self.zones = self.survey.zones().collect();
        for count in &mut self.traps {
            let tag = simulation.scenario.file.trap_tag(&count.name);
            if let Some(&sums) = tag.ok().and_then(|tag| self.counts.traps.get(tag as usize)) {
                [count.entered, count.left] = sums;
            }
        }
    }
}

impl Counts {
    fn record(&mut self, simulation: &Simulation) {
        let count = |sum: &mut usize| *sum = sum.saturating_add(1);
        for (is_on_server, event) in simulation.events() {
            match *event {
                Event::Arrived { .. } => count(&mut self.arrived),
                Event::Left { character, .. } => {
                    self.lost.remove(&(is_on_server, character));
                    count(&mut self.left);
                }
                Event::Unreachable { character, .. }
                    if self.lost.insert((is_on_server, character)) =>
                {
                    count(&mut self.unreachable);
                }
                Event::TrapEntered { tag, .. } | Event::TrapLeft { tag, .. } => {
                    let keys = simulation.scenario.file.traps.get(tag as usize);
                    // A trap that stands still is in both worlds, and the twins spring it here.
                    if keys.is_some_and(|keys| !is_on_server || keys.on.is_some())
                        && let Some(sums) = self.traps.get_mut(tag as usize)
                    {
                        count(&mut sums[usize::from(matches!(event, Event::TrapLeft { .. }))]);
                    }
                }
                _ => {}
            }
        }
        let world = &simulation.world;
        let shots = world.item_events().iter().filter(|event| event.is_shot(world));
        self.shots = self.shots.saturating_add(shots.count());
        self.until = world.tick();
    }
}
