//! `teem run`, which `teem render` starts with too.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail, ensure};
use teem::checks::check_memory;
use teem::{Character, JointMatrix, Loader, Overrides, Poses, Scenario, Simulation, View};

use crate::arguments::{Change, RunArguments, RunOptions};
use crate::inspect::describe_character;
use crate::output::{OutputFile, Report, keep_apart, tell, warn};
use crate::stepping::{Outcome, Posed, Stepping};
use crate::study;

/// A matrix, and a share of what is kept beside each pose.
const BYTES_PER_JOINT: usize = size_of::<JointMatrix>() + 16;

pub fn command(arguments: &RunArguments) -> Result<Report> {
    let mut run = Run::prepare(arguments, false)?;
    run.check_room_to_pose(1)?;
    let poser = poser(&run.scenario);
    run.finish(true, poser)
}

/// What poses everyone after each step.
pub fn poser(scenario: &Scenario) -> impl FnMut(&Simulation, u64) -> Result<Posed> + use<> {
    let mut poses = Poses::default();
    let view = view_of(scenario);
    move |simulation, _| {
        let start = Instant::now();
        simulation.world().pose(&view, &mut poses)?;
        Ok(Some((start.elapsed(), poses.joints_posed())))
    }
}

/// With no camera everyone is posed in every tick, changed or not, so that the times compare.
pub fn view_of(scenario: &Scenario) -> View<'static> {
    scenario.view().unwrap_or(View::default().force())
}

/// A file that was given as a scenario is a character.
#[derive(Debug)]
pub struct IsCharacter(PathBuf);

impl fmt::Display for IsCharacter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.0.display();
        write!(formatter, "{path}: this is a character, not a scenario; give it as --character")
    }
}

/// A model that cannot move is a level, unless it makes none.
fn open_model(path: &Path, changes: &[Change], loader: &Loader) -> Result<Scenario> {
    let model = loader.load_model(path)?;
    if !model.joints().is_empty() || !model.clips().is_empty() {
        bail!(IsCharacter(path.into()));
    }
    let level = Scenario::load_with_keys(path, loader, changes);
    // A character has a scale too, but whoever sets any other key means a scenario.
    if changes.iter().any(|(key, _)| key != "level.scale") {
        return Ok(level?);
    }
    level.map_err(|error| anyhow!("as a level, {}", error.cause).context(IsCharacter(path.into())))
}

/// Whether a scenario that asks to end once it is empty has done so.
pub fn has_ended(simulation: &Simulation) -> bool {
    simulation.scenario().until_empty() && simulation.is_over()
}

pub fn open(path: Option<&Path>, loader: &Loader) -> Result<Scenario> {
    open_changed(path, &[], loader)
}

fn open_changed(path: Option<&Path>, changes: &[Change], loader: &Loader) -> Result<Scenario> {
    let names: Vec<&str> = Scenario::built_in_names().collect();
    let path = path.unwrap_or(Path::new(names[0]));
    if let Some(scenario) = path.to_str().and_then(Scenario::built_in) {
        return Ok(scenario.with_keys(changes.iter().cloned())?);
    }
    if loader.is_shape(path) {
        bail!(IsCharacter(path.into()));
    }
    if teem::files::ModelFormat::of(path).is_some() {
        return open_model(path, changes, loader);
    }
    if path.extension().is_none() && !path.exists() {
        if path.with_extension("toml").is_file() {
            return Ok(Scenario::load_with_keys(&path.with_extension("toml"), loader, changes)?);
        }
        bail!(
            "{}: there is no such file or built-in scenario; those are {}",
            path.display(),
            names.join(", ")
        );
    }
    Ok(Scenario::load_with_keys(path, loader, changes)?)
}

/// The files that a simulation was made from. A built-in scenario has a name, but no file.
pub fn inputs_of(simulation: &Simulation) -> impl Iterator<Item = &Path> {
    simulation.files().chain(Some(simulation.scenario().path()).filter(|path| path.is_file()))
}

/// Writes the snapshot that was asked for, if any.
pub fn save(options: &RunOptions, simulation: &Simulation) -> Result<()> {
    let Some(path) = &options.save else { return Ok(()) };
    teem::save_file(path, &simulation.snapshot()?)
        .with_context(|| format!("{}: cannot write", path.display()))
}

/// A simulation that is ready to step.
pub struct Run<'a> {
    pub options: &'a RunOptions,
    pub scenario: Scenario,
    pub simulation: Simulation,
    pub overrides: Overrides,
    pub ticks: u64,
    pub threads: usize,
}

impl<'a> Run<'a> {
    /// With `has_own_pool`, it is for a caller that steps it, rather than [`Self::finish`].
    pub fn prepare(arguments: &'a RunArguments, has_own_pool: bool) -> Result<Self> {
        let options = &arguments.options;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = options.threads.map_or(cores, usize::from);
        let mut overrides = Overrides::default();
        overrides.agents = options.agents;
        overrides.seed = options.seed;
        overrides.simd = options.simd;
        // Otherwise the world uses the pool that `finish` runs it in.
        overrides.threads = if has_own_pool { threads } else { usize::from(threads == 1) };
        overrides.character.clone_from(&options.character);
        overrides.radius = options.radius;
        overrides.character_settings = options.choices.settings();
        overrides.loader = options.roots.loader();
        let loader = &overrides.loader;
        let named = arguments.scenario.as_deref();
        let mut changes = options.changes.clone();
        // As for `inspect`, the scale is that of the one file that is named.
        if options.character.is_none()
            && named.is_some_and(|path| Scenario::is_level(path, loader))
            && let Some(scale) = overrides.character_settings.scale.take()
        {
            changes.insert(0, ("level.scale".into(), Some(scale.into())));
        }

        let simulation = match &options.resume {
            None => Simulation::new(&open_changed(named, &changes, loader)?, &overrides)?,
            Some(path) => {
                let given = named.map(|_| open_changed(named, &changes, loader)).transpose()?;
                ensure!(
                    changes.is_empty()
                        || given.as_ref().is_some_and(|given| given.path().is_file()),
                    "with --resume, --set needs the scenario's file to be named too"
                );
                let resumed =
                    Simulation::resume(&loader.read_file(path)?, given.as_ref(), &overrides);
                resumed.with_context(|| path.display().to_string())?
            }
        };
        let scenario = simulation.scenario().clone();
        // What cannot be written is found out before the run.
        let outputs: Vec<&Path> = options.outputs().map(|output| output.0).collect();
        keep_apart(&outputs, inputs_of(&simulation))?;
        for (path, kind) in options.outputs() {
            OutputFile::check(path, kind)?;
        }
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

    /// Whether there is memory to pose everyone in so many runs at once.
    pub fn check_room_to_pose(&self, runs: usize) -> Result<()> {
        if self.scenario.view().is_some() {
            return Ok(());
        }
        let world = self.simulation.world();
        let characters = world.statuses().flat_map(|status| world.character(status.kind));
        let joints = runs * characters.map(Character::joint_count).sum::<usize>();
        check_memory(format!("posing {joints} joints"), joints.saturating_mul(BYTES_PER_JOINT))
            .with_context(|| self.scenario.path().display().to_string())
    }

    /// Takes every step, or if it `may_end_early` those until the scenario has ended. `show` is called before the first and after each, with the number taken.
    pub fn finish(
        &mut self,
        may_end_early: bool,
        show: impl FnMut(&Simulation, u64) -> Result<Posed> + Send,
    ) -> Result<Report> {
        let stepping = Stepping {
            options: self.options,
            ticks: self.ticks,
            may_end_early,
            is_alone: true,
            is_drawn: true,
        };
        // The whole loop runs inside the pool, so that no tick pays for waking it.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads).build()?;
        let Outcome { report, measured, maps, warnings } =
            pool.install(|| stepping.run(&mut self.simulation, show))?;
        warnings.iter().for_each(warn);
        save(self.options, &self.simulation)?;
        study::write(self.options, &self.scenario, &measured.into_iter().collect(), maps)?;
        Ok(report)
    }
}
