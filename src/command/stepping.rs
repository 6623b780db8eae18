//! The steps of one run, timed and measured.

use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use teem::studies::{StudyRun, Timings, TrackPlot};
use teem::{Analysis, Simulation, Timeline};
use teem_formats::FileKind;

use crate::arguments::RunOptions;
use crate::output::{OutputFile, Report};
use crate::plot::Plot;
use crate::run::has_ended;
use crate::summary;
use crate::trajectories::TrajectoryFile;

/// A run that is over sooner than this shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

/// How long posing took and how many joints it blended, in a tick that had any.
pub type Posed = Option<(Duration, usize)>;

#[derive(Clone, Copy)]
pub struct Stepping<'a> {
    pub options: &'a RunOptions,
    pub ticks: u64,
    /// Whether it stops once the scenario has ended.
    pub may_end_early: bool,
    /// Whether it is no part of a study of many runs.
    pub is_alone: bool,
    /// Whether the maps of a plot are of this run.
    pub is_drawn: bool,
}

pub struct Outcome {
    pub report: Report,
    /// Unless nothing will read it.
    pub measured: Option<StudyRun>,
    /// The PNGs from above.
    pub maps: Vec<Vec<u8>>,
    pub warnings: Vec<String>,
}

/// Following each person costs time, so it is done only where it is asked for.
enum Measures {
    Figures(Analysis),
    Whole(StudyRun),
}

impl Measures {
    fn record(&mut self, simulation: &mut Simulation) {
        match self {
            Self::Figures(analysis) => analysis.record(simulation),
            Self::Whole(run) => run.record(simulation),
        }
    }

    fn analysis(&self) -> &Analysis {
        match self {
            Self::Figures(analysis) | Self::Whole(StudyRun { analysis, .. }) => analysis,
        }
    }
}

/// Passes on what scripts have printed.
#[cfg_attr(not(feature = "lua"), expect(unused_variables))]
fn print_output(simulation: &mut Simulation) {
    #[cfg(feature = "lua")]
    for line in simulation.scripts_mut().map(teem::Scripts::take_output).unwrap_or_default().lines()
    {
        crate::output::tell(line);
    }
}

fn draw_maps(plot: &TrackPlot, simulation: &Simulation) -> Result<Vec<Vec<u8>>> {
    let markings = simulation.scenario().markings();
    let mut maps = vec![plot.png(simulation.world(), &markings)?];
    if plot.longest_congestion() > 0.0 {
        maps.push(plot.congestion_png(simulation.world(), &markings)?);
    }
    Ok(maps)
}

impl Stepping<'_> {
    /// `show` is called before the first step and after each, with the number taken.
    pub fn run(
        self,
        simulation: &mut Simulation,
        mut show: impl FnMut(&Simulation, u64) -> Result<Posed>,
    ) -> Result<Outcome> {
        let Self { options, ticks, .. } = self;
        let mut timings = Timings::new(simulation, ticks);
        timings.joints_posed = show(simulation, 0)?.map_or(0, |posed| posed.1);

        let create = |path| OutputFile::create(path, FileKind::Timeline);
        let trace = options.timeline.as_deref().map(create).transpose()?;
        let timeline = trace.as_ref().map(|_| Timeline::default());
        simulation.set_timeline(timeline.clone());
        let mut map = None;
        if self.is_drawn
            && let Some(path) = &options.plot
        {
            Plot::create(path)?;
            map = Some(TrackPlot::new(simulation.world()));
        }
        let mut trajectories = TrajectoryFile::create(options)?;
        if let Some(file) = &mut trajectories {
            file.start(simulation);
        }
        let mut measures = if self.is_alone && !options.needs_records() {
            Measures::Figures(Analysis::new(simulation))
        } else {
            Measures::Whole(StudyRun::new(simulation))
        };
        let first = simulation.world().tick();
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} ticks, {eta} left")?;
        let progress = ProgressBar::new(ticks).with_style(style);
        let began = Instant::now();
        for tick in 1..=ticks {
            let start = Instant::now();
            simulation.step()?;
            let stepping = start.elapsed();
            let posed = show(simulation, tick)?;
            if let Some(timeline) = &timeline {
                timeline.record("tick", start);
            }
            timings.record(simulation, stepping, posed.map(|posed| posed.0));
            if let Some((_, joints)) = posed {
                timings.joints_posed = joints;
            }
            print_output(simulation);
            measures.record(simulation);
            if let Some(map) = &mut map {
                map.record(simulation.world());
            }
            if let Some(file) = &mut trajectories {
                file.record(simulation);
            }
            if trajectories.as_ref().is_some_and(TrajectoryFile::has_failed)
                || self.may_end_early && has_ended(simulation)
            {
                break;
            }
            if self.is_alone && began.elapsed() > PATIENCE {
                progress.set_position(tick);
            }
        }
        if self.is_alone {
            progress.finish_and_clear();
        }
        print_output(simulation);
        if let Some(file) = trajectories {
            file.finish()?;
        }
        if let Some((mut file, timeline)) = trace.zip(timeline) {
            let written = teem::write_timeline(&timeline, &mut file.writer);
            file.finish(written)?;
        }
        let report = summary::report(simulation, measures.analysis(), &timings)?;
        let mut warnings = summary::warnings(simulation, measures.analysis());
        if first > 0 && options.people.is_some() {
            warnings.push(format!("the table of people starts at the snapshot's tick {first}: it has those who were there or came later, from then on"));
        }
        Ok(Outcome {
            report,
            maps: map.map(|map| draw_maps(&map, simulation)).transpose()?.unwrap_or_default(),
            warnings,
            measured: match measures {
                Measures::Figures(_) => None,
                Measures::Whole(run) => Some(run),
            },
        })
    }
}
