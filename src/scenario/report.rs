//! What a run reports, as JSON.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Analysis, Simulation, TrapCount};
use crate::studies::{LineFlow, Timings};

#[derive(Serialize)]
struct Report<'a> {
    agents: usize,
    ticks: u64,
    state_hash: String,
    movement: &'static str,
    arrived: usize,
    left: usize,
    unreachable: usize,
    evacuation_time: Option<f32>,
    density: MeanAndMax,
    lines: &'a [LineFlow],
    zones: Vec<Zone<'a>>,
    traps: &'a [TrapCount],
    shots: usize,
    groups: Vec<GroupStates<'a>>,
    #[serde(flatten)]
    scripts: Option<Scripts>,
    threads: usize,
    simd: String,
    joints_posed: usize,
    tick_ms: TickTimes,
    passes: BTreeMap<&'static str, f64>,
}

#[derive(Serialize)]
struct MeanAndMax {
    mean: f32,
    max: f32,
}

#[derive(Serialize)]
struct Zone<'a> {
    name: &'a str,
    mean: f32,
    max: f32,
}

/// How many of a group are in each state of its behaviour.
#[derive(Serialize)]
struct GroupStates<'a> {
    name: String,
    states: BTreeMap<&'a str, usize>,
}

#[derive(Serialize)]
struct TickTimes {
    median: f64,
    p99: f64,
    max: f64,
}

#[derive(Serialize)]
struct Scripts {
    objects: usize,
    script_problems: Vec<String>,
    script_stopped: bool,
}

impl Simulation {
    /// The JSON that `teem run --json` prints, of the run so far.
    pub fn report(&self, analysis: &Analysis, timings: &Timings) -> String {
        let zones = analysis.zones.iter();
        let tick = &timings.tick;
        let report = Report {
            agents: self.world.len(),
            ticks: timings.ticks(),
            state_hash: format!("{:016x}", self.state_hash()),
            movement: self.scenario.movement_name(),
            arrived: analysis.arrived,
            left: analysis.left,
            unreachable: analysis.unreachable,
            evacuation_time: analysis.evacuation_time,
            density: MeanAndMax { mean: analysis.density.mean, max: analysis.density.max },
            lines: &analysis.lines,
            zones: zones
                .map(|zone| Zone { name: &zone.name, mean: zone.mean, max: zone.max })
                .collect(),
            traps: &analysis.traps,
            shots: analysis.shots,
            groups: self.states_of_groups(),
            scripts: self.report_of_scripts(),
            threads: self.world.threads(),
            simd: self.world.simd().to_string(),
            joints_posed: timings.joints_posed,
            tick_ms: TickTimes {
                median: tick.quantile(0.5),
                p99: tick.quantile(0.99),
                max: tick.max,
            },
            passes: timings.passes.iter().map(|pass| (pass.name, pass.quantile(0.5))).collect(),
        };
        serde_json::to_string(&report).expect("a report has only names for keys")
    }

    /// For those that run a behaviour of the scenario's. That of a fed group runs on its server.
    fn states_of_groups(&self) -> Vec<GroupStates<'_>> {
        let file = &self.scenario.file;
        let mut all = Vec::new();
        for (index, group) in file.groups.iter().enumerate().filter(|own| own.1.feed.is_none()) {
            let Some(behaviour) = file.behaviour_of(group) else { continue };
            let names = behaviour.states.iter().map(|state| state.name.as_str());
            let mut states = BTreeMap::from_iter(names.map(|name| (name, 0)));
            let handles = &self.handles[self.members[index].clone()];
            for status in handles.iter().flat_map(|&handle| self.world.status(handle)) {
                *states.entry(status.state).or_default() += 1;
            }
            let name = group.name.clone().unwrap_or((index + 1).to_string());
            all.push(GroupStates { name, states });
        }
        all
    }

    fn report_of_scripts(&self) -> Option<Scripts> {
        #[cfg(feature = "lua")]
        return self.scripts().map(|scripts| Scripts {
            objects: scripts.len(),
            script_problems: scripts.problems(),
            script_stopped: scripts.were_stopped(),
        });
        #[cfg(not(feature = "lua"))]
        None
    }
}
