//! `teem run`, which `teem render` starts with too.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};
use teem::{
    Analysis, Character, Density, LineFlow, Overrides, Poses, Scenario, Simulation, Timeline, View,
};

use crate::arguments::{RunArguments, RunOptions};
use crate::inspect::describe_character;
use crate::map::Map;
use crate::output::{OutputFile, Report, number, tell};
use crate::plot::Plot;
use crate::timing::Times;

/// A run that is over sooner than this shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

pub fn command(arguments: &RunArguments) -> Result<Report> {
    let mut run = Run::prepare(arguments, false)?;
    let (mut poses, view) = (Poses::default(), view_of(&run.scenario));
    run.finish(|simulation, _| {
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
    teem_formats::is_shape(path)
        || path.extension().is_some_and(|extension| {
            extension.eq_ignore_ascii_case("glb") || extension.eq_ignore_ascii_case("gltf")
        })
}

/// How long posing took and how many joints it blended, in a tick that had any.
pub type Posed = Option<(Duration, usize)>;

pub fn open(path: Option<&Path>) -> Result<Scenario> {
    let names: Vec<&str> = Scenario::built_in_names().collect();
    let path = path.unwrap_or(Path::new(names[0]));
    if let Some(scenario) = path.to_str().and_then(Scenario::built_in) {
        return Ok(scenario);
    }
    if is_character(path) {
        bail!("{}: this is a character, not a scenario; give it as --character", path.display());
    }
    if path.extension().is_none() && !path.exists() {
        bail!(
            "{}: there is no such file or built-in scenario; those are {}",
            path.display(),
            names.join(", ")
        );
    }
    Ok(Scenario::load(path)?)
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
        overrides.character.clone_from(&options.character.file);
        overrides.character_settings = options.character.settings();

        let simulation = match &options.resume {
            None => Simulation::new(&open(arguments.scenario.as_deref())?, &overrides)?,
            Some(path) => {
                let given =
                    arguments.scenario.as_deref().map(|path| open(Some(path))).transpose()?;
                let resumed =
                    Simulation::resume(&teem_formats::read_file(path)?, given.as_ref(), &overrides);
                resumed.with_context(|| path.display().to_string())?
            }
        };
        let scenario = simulation.scenario().clone();
        // What cannot be written is found out before the run.
        if let Some(path) = &options.save {
            scenario.check_snapshots().with_context(|| scenario.path().display().to_string())?;
            OutputFile::create(path)?;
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
                tell(format_args!("warning: {place}{warning}"));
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

    /// Takes every step. `show` is called before the first and after each, with the number taken.
    pub fn finish(
        &mut self,
        show: impl FnMut(&Simulation, u64) -> Result<Posed> + Send,
    ) -> Result<Report> {
        // The whole loop runs inside the pool, so that no tick pays for waking it.
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads)
            .build()?
            .install(|| self.step_all(show))
    }

    fn step_all(
        &mut self,
        mut show: impl FnMut(&Simulation, u64) -> Result<Posed>,
    ) -> Result<Report> {
        let (simulation, ticks) = (&mut self.simulation, self.ticks);
        let names = simulation.pass_times().map(|pass| pass.0).chain(["pose", "tick"]);
        let mut times: Vec<Times> = names.map(|name| Times::new(name, ticks)).collect();
        let mut joints_posed = show(simulation, 0)?.map_or(0, |posed| posed.1);

        let trace = self.options.timeline.as_deref().map(OutputFile::create).transpose()?;
        let timeline = trace.as_ref().map(|_| Timeline::default());
        simulation.set_timeline(timeline.clone());
        let plot = self.options.plot.as_deref().map(Plot::create).transpose()?;
        let mut map = plot.as_ref().map(|_| Map::new(simulation, ticks));
        let mut trajectories =
            self.options.trajectories.as_deref().map(OutputFile::create).transpose()?;
        if let Some(file) = trajectories.as_mut().filter(|_| simulation.world().tick() > 0) {
            simulation.write_header(&mut file.writer)?;
        }
        let mut write_frame = |simulation: &Simulation| {
            trajectories.as_mut().map_or(Ok(()), |file| simulation.write_frame(&mut file.writer))
        };
        let (mut analysis, mut written) = (Analysis::new(simulation), write_frame(simulation));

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
            map.iter_mut().for_each(|map| map.record(simulation));
            written = written.and_then(|()| write_frame(simulation));
            if written.is_err() {
                break;
            }
            if began.elapsed() > PATIENCE {
                progress.set_position(tick);
            }
        }
        progress.finish_and_clear();
        print_output(simulation);
        simulation.warnings().iter().for_each(|warning| tell(format_args!("warning: {warning}")));
        trajectories.map(|file| file.finish(written)).transpose()?;
        if let Some((mut file, timeline)) = trace.zip(timeline) {
            let written = teem::write_timeline(&timeline, &mut file.writer);
            file.finish(written)?;
        }
        save(self.options, simulation)?;
        map.zip(plot).map(|(map, plot)| map.draw(plot, simulation.world().level())).transpose()?;
        let mut report = self.report(&times, joints_posed);
        add_analysis(&mut report, &analysis);
        Ok(report)
    }

    /// The last of `times` is of whole ticks.
    fn report(&self, times: &[Times], joints_posed: usize) -> Report {
        let (world, hash) =
            (self.simulation.world(), format!("{:016x}", self.simulation.state_hash()));
        let (passes, tick) = (&times[..times.len() - 1], &times[times.len() - 1]);
        let medians = passes.iter().map(|pass| (pass.name.to_owned(), pass.quantile(0.5).into()));
        let json = json!({
            "agents": world.len(),
            "ticks": self.ticks,
            "threads": world.threads(),
            "simd": world.simd().to_string(),
            "state_hash": hash,
            "tick_ms": { "median": tick.quantile(0.5), "p99": tick.quantile(0.99), "max": tick.max },
            "passes": medians.collect::<serde_json::Map<_, _>>(),
            "joints_posed": joints_posed,
        });
        let mut lines = vec![
            format!(
                "{} agents, {} ticks, {} threads, {}",
                world.len(),
                self.ticks,
                world.threads(),
                world.simd()
            ),
            format!("{joints_posed} joints posed in the last tick"),
            format!("state hash {hash}\n"),
            format!("{:<12}{:>10}{:>10}{:>10}", "pass (ms)", "median", "p99", "max"),
        ];
        let row = |pass: &Times| {
            format!(
                "{:<12}{:>10.3}{:>10.3}{:>10.3}",
                pass.name,
                pass.quantile(0.5),
                pass.quantile(0.99),
                pass.max
            )
        };
        lines.extend(times.iter().map(row));
        #[cfg_attr(not(feature = "lua"), expect(unused_mut))]
        let mut report = Report::new(json, lines);
        #[cfg(feature = "lua")]
        if let Some(scripts) = self.simulation.scripts() {
            (report.json["objects"], report.json["script_problems"]) =
                (scripts.len().into(), scripts.problems().into());
            report.lines.insert(1, format!("{} scripted objects", scripts.len()));
        }
        report
    }
}

fn add_analysis(Report { json, lines, .. }: &mut Report, analysis: &Analysis) {
    let Analysis { arrived, left, unreachable, evacuation_time, density, .. } = analysis;
    let line = |line: &LineFlow| json!({ "name": line.name, "crossings": line.crossings, "flow": line.flow.map(number), "specific_flow": line.specific_flow.map(number) });
    let zone = |zone: &Density| json!({ "name": zone.name, "mean": number(zone.mean), "max": number(zone.max) });
    (json["arrived"], json["left"], json["unreachable"]) =
        ((*arrived).into(), (*left).into(), (*unreachable).into());
    json["evacuation_time"] = evacuation_time.map(number).into();
    json["density"] = json!({ "mean": number(density.mean), "max": number(density.max) });
    json["lines"] = analysis.lines.iter().map(line).collect::<Value>();
    let trap = |trap: &teem::TrapCount| json!({ "name": trap.name, "entered": trap.entered, "left": trap.left });
    (json["shots"], json["traps"]) =
        (analysis.shots.into(), analysis.traps.iter().map(trap).collect());
    json["zones"] = analysis.zones.iter().map(zone).collect::<Value>();

    lines.push(format!(
        "\ndensity round a person: mean {:.2}, max {:.2} people/m²",
        density.mean, density.max
    ));
    lines.extend((*arrived > 0).then(|| format!("{arrived} arrived, and {left} of them left")));
    lines.extend(evacuation_time.map(|time| format!("evacuation time {time:.1} s")));
    lines.extend(analysis.lines.iter().map(|line| {
        let flow = line
            .flow
            .zip(line.specific_flow)
            .map(|(flow, specific)| format!(", {flow:.2} people/s, {specific:.2} per metre"));
        format!("line {}: {} crossed{}", line.name, line.crossings, flow.unwrap_or_default())
    }));
    lines.extend(analysis.zones.iter().map(|zone| {
        format!("zone {}: mean {:.2}, max {:.2} people/m²", zone.name, zone.mean, zone.max)
    }));
    lines.extend(
        analysis.traps.iter().map(|trap| {
            format!("trap {}: {} entered, {} left", trap.name, trap.entered, trap.left)
        }),
    );
    lines.extend((analysis.shots > 0).then(|| format!("{} shots", analysis.shots)));
    if *unreachable > 0 {
        tell(format_args!("warning: the goal was unreachable for {unreachable} of the agents"));
    }
}
