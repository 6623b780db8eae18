//! `teem run`, which `teem render` starts with too.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use teem::checks::check_memory;
use teem::studies::TrackPlot;
use teem::{
    Analysis, Character, JointMatrix, Loader, Overrides, Poses, Scenario, Simulation, Timeline,
    View,
};
use teem_formats::{FileKind, has_extension};

use crate::arguments::{RunArguments, RunOptions};
use crate::inspect::describe_character;
use crate::output::{OutputFile, Report, keep_apart, tell, warn};
use crate::plot::Plot;
use crate::summary;
use crate::timing::Times;

/// A run that is over sooner than this shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

/// A matrix, and a share of what is kept beside each pose.
const BYTES_PER_JOINT: usize = size_of::<JointMatrix>() + 16;

pub fn command(arguments: &RunArguments) -> Result<Report> {
    let mut run = Run::prepare(arguments, false)?;
    if run.scenario.view().is_none() {
        let world = run.simulation.world();
        let characters = world.statuses().flat_map(|status| world.character(status.kind));
        let joints: usize = characters.map(Character::joint_count).sum();
        check_memory(format!("posing {joints} joints"), joints.saturating_mul(BYTES_PER_JOINT))
            .with_context(|| run.scenario.path().display().to_string())?;
    }
    let (mut poses, view) = (Poses::default(), view_of(&run.scenario));
    run.finish(true, |simulation, _| {
        let start = Instant::now();
        simulation.world().pose(&view, &mut poses)?;
        Ok(Some((start.elapsed(), poses.joints_posed())))
    })
}

/// With no camera everyone is posed in every tick, changed or not, so that the times compare.
pub fn view_of(scenario: &Scenario) -> View<'static> {
    scenario.view().unwrap_or(View::default().force())
}

/// Whether a file is a character, by its name.
pub fn is_character(path: &Path) -> bool {
    Loader::default().is_shape(path) || has_extension(path, &["glb", "gltf"])
}

/// Whether a scenario that asks to end once it is empty has done so.
pub fn has_ended(simulation: &Simulation) -> bool {
    simulation.scenario().until_empty() && simulation.is_over()
}

/// How long posing took and how many joints it blended, in a tick that had any.
pub type Posed = Option<(Duration, usize)>;

pub fn open(path: Option<&Path>, loader: &Loader) -> Result<Scenario> {
    let names: Vec<&str> = Scenario::built_in_names().collect();
    let path = path.unwrap_or(Path::new(names[0]));
    if let Some(scenario) = path.to_str().and_then(Scenario::built_in) {
        return Ok(scenario);
    }
    if is_character(path) {
        bail!("{}: this is a character, not a scenario; give it as --character", path.display());
    }
    if path.extension().is_none() && !path.exists() {
        if path.with_extension("toml").is_file() {
            return Ok(Scenario::load_with(path.with_extension("toml"), loader)?);
        }
        bail!(
            "{}: there is no such file or built-in scenario; those are {}",
            path.display(),
            names.join(", ")
        );
    }
    Ok(Scenario::load_with(path, loader)?)
}

/// The files that a simulation was made from. A built-in scenario has a name, but no file.
pub fn inputs_of(simulation: &Simulation) -> impl Iterator<Item = &Path> {
    simulation.files().chain(Some(simulation.scenario().path()).filter(|path| path.is_file()))
}

/// Starts an output, if it was asked for.
pub fn create(path: &Option<PathBuf>, kind: FileKind) -> Result<Option<OutputFile>> {
    path.as_deref().map(|path| OutputFile::create(path, kind)).transpose()
}

/// Starts a file of trajectories with where everyone is now.
pub fn start_trajectories(simulation: &Simulation, file: &mut OutputFile) -> std::io::Result<()> {
    simulation.write_trajectory_header(&mut file.writer)?;
    simulation.write_trajectory_frame(&mut file.writer)
}

/// Writes the snapshot that was asked for, if any.
pub fn save(options: &RunOptions, simulation: &Simulation) -> Result<()> {
    let Some(path) = &options.save else { return Ok(()) };
    teem::save_file(path, &simulation.snapshot()?)
        .with_context(|| format!("{}: cannot write", path.display()))
}

/// Passes on what scripts have printed.
#[cfg_attr(not(feature = "lua"), expect(unused_variables))]
fn print_output(simulation: &mut Simulation) {
    #[cfg(feature = "lua")]
    for line in simulation.scripts_mut().map(teem::Scripts::take_output).unwrap_or_default().lines()
    {
        tell(format_args!("{line}"));
    }
}

/// A simulation that is ready to step.
pub struct Run<'a> {
    options: &'a RunOptions,
    pub scenario: Scenario,
    pub simulation: Simulation,
    #[cfg_attr(not(feature = "viewer"), expect(dead_code))]
    pub overrides: Overrides,
    pub ticks: u64,
    threads: usize,
}

impl<'a> Run<'a> {
    /// With `has_own_pool`, it is for a caller that steps it, rather than [`Self::finish`].
    pub fn prepare(arguments: &'a RunArguments, has_own_pool: bool) -> Result<Self> {
        let options = &arguments.options;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = options.threads.map_or(cores, usize::from);
        let mut overrides = Overrides::default();
        (overrides.agents, overrides.seed, overrides.simd) =
            (options.agents, options.seed, options.simd);
        // Otherwise the world uses the pool that `finish` runs it in.
        overrides.threads = if has_own_pool { threads } else { usize::from(threads == 1) };
        overrides.character.clone_from(&options.character);
        (overrides.radius, overrides.character_settings) =
            (options.radius, options.choices.settings());
        overrides.loader = options.roots.loader();
        let loader = &overrides.loader;

        let simulation = match &options.resume {
            None => Simulation::new(&open(arguments.scenario.as_deref(), loader)?, &overrides)?,
            Some(path) => {
                let given = arguments
                    .scenario
                    .as_deref()
                    .map(|path| open(Some(path), loader))
                    .transpose()?;
                let resumed =
                    Simulation::resume(&loader.read_file(path)?, given.as_ref(), &overrides);
                resumed.with_context(|| path.display().to_string())?
            }
        };
        let scenario = simulation.scenario().clone();
        // What cannot be written is found out before the run.
        let outputs: Vec<&Path> = options.outputs().map(|output| output.0).collect();
        keep_apart(&outputs, inputs_of(&simulation))?;
        options.outputs().try_for_each(|(path, kind)| OutputFile::check(path, kind))?;
        if options.save.is_some() {
            scenario.check_snapshots().with_context(|| scenario.path().display().to_string())?;
        }
        for (path, model, character) in simulation.characters() {
            let is_own = *character != Character::person()
                && (arguments.scenario.as_deref().is_some_and(Path::is_file)
                    || overrides.character_settings != Default::default());
            let Some(path) = path.or(is_own.then_some(Path::new("the built-in person"))) else {
                continue;
            };
            let name = path.display().to_string();
            for warning in model.warnings() {
                let place =
                    if warning.starts_with(&name) { String::new() } else { format!("{name}: ") };
                warn(format_args!("{place}{warning}"));
            }
            tell(format_args!(
                "{}:\n{}\n",
                path.display(),
                describe_character(character).join("\n")
            ));
        }
        Ok(Self {
            options,
            simulation,
            ticks: options.ticks.unwrap_or(scenario.ticks()),
            scenario,
            overrides,
            threads,
        })
    }

    /// Takes every step, or if it `may_end_early` those until the scenario has ended. `show` is called before the first and after each, with the number taken.
    pub fn finish(
        &mut self,
        may_end_early: bool,
        show: impl FnMut(&Simulation, u64) -> Result<Posed> + Send,
    ) -> Result<Report> {
        // The whole loop runs inside the pool, so that no tick pays for waking it.
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads)
            .build()?
            .install(|| self.step_all(may_end_early, show))
    }

    fn step_all(
        &mut self,
        may_end_early: bool,
        mut show: impl FnMut(&Simulation, u64) -> Result<Posed>,
    ) -> Result<Report> {
        let (simulation, ticks) = (&mut self.simulation, self.ticks);
        let names = simulation.pass_times().map(|pass| pass.0).chain(["pose", "tick"]);
        let mut times: Vec<Times> = names.map(|name| Times::new(name, ticks)).collect();
        let mut joints_posed = show(simulation, 0)?.map_or(0, |posed| posed.1);

        let trace = create(&self.options.timeline, FileKind::Timeline)?;
        let timeline = trace.as_ref().map(|_| Timeline::default());
        simulation.set_timeline(timeline.clone());
        let plot = self.options.plot.as_deref().map(Plot::create).transpose()?;
        let mut map = plot.as_ref().map(|_| TrackPlot::new(simulation.world()));
        let mut trajectories = create(&self.options.trajectories, FileKind::Trajectories)?;
        let mut written =
            trajectories.as_mut().map_or(Ok(()), |file| start_trajectories(simulation, file));
        let (mut analysis, first) = (Analysis::new(simulation), simulation.world().tick());
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} ticks, {eta} left")?;
        let (progress, began) = (ProgressBar::new(ticks).with_style(style), Instant::now());
        for tick in 1..=ticks {
            let start = Instant::now();
            simulation.step()?;
            let (stepping, posed) = (start.elapsed(), show(simulation, tick)?);
            timeline.iter().for_each(|timeline| timeline.record("tick", start));
            let posing = posed.map(|posed| posed.0);
            let taken = simulation
                .pass_times()
                .map(|pass| Some(pass.1))
                .chain([posing, Some(stepping + posing.unwrap_or_default())]);
            times
                .iter_mut()
                .zip(taken)
                .for_each(|(times, taken)| taken.into_iter().for_each(|taken| times.record(taken)));
            joints_posed = posed.map_or(joints_posed, |posed| posed.1);
            print_output(simulation);
            analysis.record(simulation);
            if let Some(map) = &mut map {
                map.record(simulation.world());
            }
            if let Some(file) = &mut trajectories {
                written =
                    written.and_then(|()| simulation.write_trajectory_frame(&mut file.writer));
            }
            if written.is_err() || may_end_early && has_ended(simulation) {
                break;
            }
            if began.elapsed() > PATIENCE {
                progress.set_position(tick);
            }
        }
        progress.finish_and_clear();
        print_output(simulation);
        simulation.warnings().iter().chain(&analysis.warnings()).for_each(warn);
        trajectories.map(|file| file.finish(written)).transpose()?;
        if let Some((mut file, timeline)) = trace.zip(timeline) {
            let written = teem::write_timeline(&timeline, &mut file.writer);
            file.finish(written)?;
        }
        save(self.options, simulation)?;
        if let Some((map, plot)) = map.zip(plot) {
            plot.write(&map.png(simulation.world(), &simulation.scenario().markings())?)?;
        }
        let mut report =
            summary::report(simulation, simulation.world().tick() - first, &times, joints_posed);
        summary::add_analysis(&mut report, simulation, &analysis);
        Ok(report)
    }
}
