//! One round of one case. Each has a process of its own, so that memory is counted afresh, and so that the luck of
//! where it lies evens out.

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use teem::studies::Times;
use teem::{Loader, Overrides, Poses, Scenario, Simulation, World, WorldSettings};
use teem_world::workload::wall_clock;
use teem_world::workload::{self, Workload};

use super::case::{Case, DRAWINGS};
use super::drawing::{Drawing, Drawn};
use super::machine::{MemoryProbe, resident_bytes, yardstick};
use super::shelter;
use crate::output::Report;
use crate::run;

const KERNEL_AGENTS: usize = 10_000;
const TICKS: u64 = 100;
const DRAWN_TICKS: u64 = 10;
/// Ticks that come before those that are timed. Buffers are first touched in them.
const WARM_UP: u64 = 5;
/// The most stretches that a round's ticks are summed in.
const STRETCHES: u64 = 250;

/// What a case does. It is the same in every round.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// Alive at the start.
    pub agents: usize,
    pub ticks: u64,
    pub simd: String,
    pub state_hash: String,
    /// In the last tick.
    pub joints_posed: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drawing: Option<Drawn>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Memory {
    /// Of the whole process, after the last tick.
    pub resident_bytes: u64,
    pub pose_buffer_bytes: u64,
    /// What the process grew by, less the pose buffer.
    pub bytes_per_agent: u64,
}

/// Milliseconds.
#[derive(Serialize, Deserialize)]
pub struct PassTimes {
    pub name: String,
    pub median: f64,
    pub p99: f64,
    pub max: f64,
    /// The sum over each stretch of ticks.
    pub stretches: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Trial {
    pub work: Work,
    pub memory: Memory,
    pub warnings: Vec<String>,
    pub was_script_stopped: bool,
    /// The files that it was made from.
    pub inputs: Vec<String>,
    /// The passes, then whole ticks, the memory probe and the yardstick.
    pub times: Vec<PassTimes>,
}

/// Has a new process run a round.
pub fn spawn(case: &Case) -> Result<Trial> {
    let mut child = Command::new(std::env::current_exe()?)
        .args(["bench", "--json", "--trial", &serde_json::to_string(case)?])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot start a process for a round")?;
    // The system closes this pipe however we end, and the child ends with it.
    let _lifeline = child.stdin.take();
    let output = child.wait_with_output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => Ok(serde_json::from_slice(&output.stdout)?),
        Some(2) => bail!("{}", complaint.trim().trim_start_matches("error: ")),
        _ => bail!("{}: a round ended with {} {}", case.name, output.status, complaint.trim()),
    }
}

/// What that process does.
pub fn answer(case: &str) -> Result<Report> {
    std::thread::spawn(|| {
        _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        std::process::exit(1);
    });
    let case: Case = serde_json::from_str(case)?;
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(case.threads.into())
        .start_handler(|_| shelter::ask_for_priority())
        .build()?;
    Ok(Report::new(serde_json::to_value(pool.install(|| take(&case))?)?, Vec::new()))
}

type Clock = fn() -> Duration;

fn timed<T>(clock: Clock, work: impl FnOnce() -> T) -> (T, Duration) {
    let start = clock();
    let result = work();
    (result, clock() - start)
}

enum Subject {
    Scene(Box<Simulation>),
    Kernel(Box<Workload>),
}

impl Subject {
    fn new(case: &Case, loader: &Loader, clock: Clock) -> Result<Self> {
        let simd = case.simd.parse().map_err(|error| anyhow!("{}: {error}", case.simd))?;
        // Else the world takes the pool that it runs in.
        let threads = usize::from(case.threads == 1);
        let agents = case.agents.map(|agents| agents as usize);
        let Some((_, _, build)) = workload::ALL.iter().find(|kernel| kernel.0 == case.name) else {
            let mut overrides = Overrides::default();
            let drawing = DRAWINGS.iter().find(|drawing| drawing.name == case.name);
            overrides.agents = agents.or(drawing.map(|drawing| drawing.agents));
            overrides.threads = threads;
            overrides.simd = simd;
            overrides.loader = loader.clone();
            overrides.character.clone_from(&case.character);
            let scene = drawing.map_or(&case.name[..], |drawing| drawing.scene);
            let scenario = run::open(Some(scene.as_ref()), loader)?;
            let mut simulation = Simulation::new(&scenario, &overrides)?;
            simulation.set_pass_clock(clock);
            return Ok(Self::Scene(Box::new(simulation)));
        };
        let mut settings = WorldSettings::default();
        settings.threads = threads;
        settings.simd = simd;
        let model = case.character.as_ref().map(|path| loader.load_model(path)).transpose()?;
        let kernel = build(&settings, agents.unwrap_or(KERNEL_AGENTS), model.as_ref());
        let mut kernel = kernel.with_context(|| case.name.clone())?;
        kernel.world.set_pass_clock(clock);
        Ok(Self::Kernel(Box::new(kernel)))
    }

    fn world(&self) -> &World {
        match self {
            Self::Scene(simulation) => simulation.world(),
            Self::Kernel(kernel) => &kernel.world,
        }
    }

    fn has_ended(&self) -> bool {
        matches!(self, Self::Scene(simulation) if run::has_ended(simulation))
    }

    /// The time of each pass and of the whole tick. Posing is as in `teem run`.
    fn tick(
        &mut self,
        clock: Clock,
        poses: &mut Poses,
        drawing: Option<&mut Drawing>,
        probe: &MemoryProbe,
        times: &mut Vec<(&'static str, Duration)>,
    ) -> Result<()> {
        let (mut whole, view) = match self {
            Self::Scene(simulation) => {
                let (stepped, stepping) = timed(clock, || simulation.step());
                stepped?;
                times.extend(simulation.pass_times());
                match drawing {
                    Some(drawing) => {
                        let frame = drawing.frame(simulation)?;
                        times.extend(&frame);
                        (stepping + frame.iter().map(|pass| pass.1).sum::<Duration>(), None)
                    }
                    None => (stepping, Some(run::view_of(simulation.scenario()))),
                }
            }
            Self::Kernel(kernel) => {
                let stepping = kernel.step()?;
                times.extend(kernel.pass_times());
                (stepping, kernel.view)
            }
        };
        if let Some(view) = view {
            let (posed, posing) = timed(clock, || self.world().pose(&view, poses));
            posed?;
            times.push(("pose", posing));
            whole += posing;
        }
        times.push(("tick", whole));
        times.push(("memory probe", timed(clock, || probe.read()).1));
        times.push(("yardstick", timed(clock, yardstick).1));
        Ok(())
    }
}

fn take(case: &Case) -> Result<Trial> {
    let probe = MemoryProbe::new();
    let empty = resident_bytes();
    // Threads wait for each other, so only the wall can time several.
    let clock = if case.threads == 1 { shelter::running_clock } else { wall_clock };
    let loader = case.roots.iter().fold(Loader::default(), Loader::root);
    let (subject, inputs) = loader.record_attempts(|loader| Subject::new(case, loader, clock));
    let mut subject = subject?;
    let mut poses = Poses::default();
    let mut taken = Vec::new();
    let mut drawing = match &subject {
        Subject::Scene(simulation) if case.draw => Some(Drawing::new(simulation)?),
        _ => None,
    };
    let ticks = case.ticks.unwrap_or(match &subject {
        _ if case.draw => DRAWN_TICKS,
        Subject::Scene(simulation) if Scenario::built_in(&case.name).is_none() => {
            simulation.scenario().ticks().max(1)
        }
        _ => TICKS,
    });
    let agents = subject.world().len();
    for _ in 0..WARM_UP {
        taken.clear();
        subject.tick(clock, &mut poses, drawing.as_mut(), &probe, &mut taken)?;
    }
    let stretch = ticks.div_ceil(STRETCHES);
    let sums = vec![0.0; ticks.div_ceil(stretch) as usize];
    let mut records: Vec<_> =
        taken.iter().map(|pass| (Times::new(pass.0, ticks), sums.clone())).collect();
    let mut tick = 0;
    while tick < ticks && (tick == 0 || !subject.has_ended()) {
        taken.clear();
        subject.tick(clock, &mut poses, drawing.as_mut(), &probe, &mut taken)?;
        for ((times, sums), (_, time)) in records.iter_mut().zip(&taken) {
            times.record(*time);
            sums[(tick / stretch) as usize] += time.as_secs_f64() * 1e3;
        }
        tick += 1;
    }

    let resident_bytes = resident_bytes();
    let poses = drawing.as_ref().map_or(&poses, Drawing::poses);
    let pose_buffer_bytes = poses.joint_bytes() as u64;
    let most_agents = agents.max(subject.world().len()).max(1) as u64;
    let bytes_per_agent = resident_bytes.saturating_sub(empty + pose_buffer_bytes) / most_agents;
    let (hash, mut warnings) = match &subject {
        Subject::Scene(simulation) => (simulation.state_hash(), simulation.warnings()),
        Subject::Kernel(kernel) => (kernel.world.state_hash(), Vec::new()),
    };
    if subject.world().len() < agents.div_ceil(2) && !subject.has_ended() {
        let left = subject.world().len();
        warnings.push(format!(
            "only {left} of {agents} agents were there at the end, so fewer --ticks would say more"
        ));
    }
    let summary = |(times, stretches): (Times, _)| PassTimes {
        name: times.name.to_owned(),
        median: times.quantile(0.5),
        p99: times.quantile(0.99),
        max: times.max,
        stretches,
    };
    Ok(Trial {
        work: Work {
            agents,
            ticks: tick,
            simd: subject.world().simd().to_string(),
            state_hash: format!("{hash:016x}"),
            joints_posed: poses.joints_posed(),
            drawing: drawing.as_ref().map(Drawing::drawn),
        },
        memory: Memory { resident_bytes, pose_buffer_bytes, bytes_per_agent },
        warnings,
        was_script_stopped: matches!(&subject, Subject::Scene(scene) if scene.was_script_stopped()),
        inputs: inputs.iter().map(|path| path.display().to_string()).collect(),
        times: records.into_iter().map(summary).collect(),
    })
}
