//! Holds runs to their pinned results. The suite and the programs for other platforms share it.

use std::error::Error;
use std::path::Path;

use serde::Deserialize;
use teem::{Loader, Overrides, Poses, Scenario, SimdLevel, Simulation, View};

/// Poses are not state, and may differ in their last bits.
const POSE_TOLERANCE: f64 = 1e-4;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct List {
    run: Vec<Run>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Run {
    /// A built-in scenario, a scenario's file or a snapshot; or the name of `text`.
    name: String,
    text: Option<String>,
    agents: Option<usize>,
    seed: Option<u64>,
    ticks: u32,
    hash: String,
    pose: f64,
}

impl Run {
    fn start(&self, folder: &Path, loader: &Loader) -> Result<Simulation, Box<dyn Error>> {
        let mut overrides = Overrides::default();
        overrides.agents = self.agents;
        overrides.seed = self.seed;
        overrides.loader = loader.clone();
        let path = folder.join(&self.name);
        if self.name.ends_with(".snapshot") {
            return Ok(Simulation::resume(&loader.read_file(&path)?, None, &overrides)?);
        }
        let scenario = match (&self.text, Scenario::built_in(&self.name)) {
            (Some(text), _) => Scenario::parse(text, path)?,
            (None, Some(scenario)) => scenario,
            (None, None) => Scenario::load_with(path, loader)?,
        };
        Ok(Simulation::new(&scenario, &overrides)?)
    }

    /// What is wrong with its end, if anything.
    fn check(&self, folder: &Path, loader: &Loader) -> Result<(), Box<dyn Error>> {
        let mut simulation = self.start(folder, loader)?;
        for _ in 0..self.ticks {
            simulation.step()?;
        }
        let hash = format!("{:016x}", simulation.state_hash());
        let pose = pose_figure(&simulation)?;
        if hash == self.hash && (pose - self.pose).abs() <= POSE_TOLERANCE {
            return Ok(());
        }
        Err(format!("hash = \"{hash}\", pose = {pose:.5}").into())
    }
}

/// A mean over all joints, to which every element of a matrix adds with a weight of its own.
fn pose_figure(simulation: &Simulation) -> Result<f64, teem::Error> {
    let mut poses = Poses::default();
    simulation.world().pose(&View::default(), &mut poses)?;
    let mut sum = 0.0;
    let mut count = 0;
    for joint in poses.batches().flat_map(|batch| batch.joints()) {
        let [x, y, z] = joint.transform_point([0.3, 1.1, 0.7]);
        sum += f64::from(x + 2.0 * y + 3.0 * z);
        count += 1;
    }
    Ok(sum / f64::from(count.max(1)))
}

/// Runs a list, whose paths lead from `folder`. It gives a summary, or a line for each run that failed.
pub fn check(list: &str, folder: &Path, loader: &Loader) -> Result<String, String> {
    let list: List = toml::from_str(list).map_err(|error| error.to_string())?;
    let mut faults = Vec::new();
    for run in &list.run {
        if let Err(fault) = run.check(folder, loader) {
            faults.push(format!("{}: {fault}", run.name));
        }
    }
    if !faults.is_empty() {
        return Err(faults.join("\n"));
    }
    let best = SimdLevel::available().pop().unwrap_or_default().to_string();
    // On wasm32 it is chosen by the build, and is then the baseline.
    let level = if cfg!(target_feature = "simd128") { "simd128" } else { &best };
    Ok(format!("{} runs are as pinned, on {} with {level}", list.run.len(), std::env::consts::ARCH))
}
