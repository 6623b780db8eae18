//! `teem render`.

use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Map, Value};
use teem::render::ColourBy;
use teem::studies::Times;
use teem::{FrameCounts, Picture, Renderer, Simulation};

use crate::arguments::RenderArguments;
use crate::film::Film;
use crate::output::{Report, keep_apart, spinner, warn};
use crate::run::{Run, inputs_of};
use crate::shooting::{Shooting, ShotOptions};
use crate::stepping::Posed;

/// What the frames took.
struct Costs {
    frames: u64,
    /// The last frame's.
    counts: FrameCounts,
    uploaded: usize,
    preparing: Times,
    /// Each of the GPU's passes, and then all of them.
    gpu: Vec<Times>,
}

impl Costs {
    fn record(&mut self, picture: &Picture, posing: Duration) {
        self.counts = picture.counts;
        self.uploaded += picture.counts.upload_bytes;
        self.preparing.record(posing + picture.preparing);
        let total = picture.gpu_times.iter().map(|pass| pass.1).reduce(|sum, own| sum + own);
        let passes = picture.gpu_times.iter().copied().chain(total.map(|total| ("total", total)));
        for (index, (name, taken)) in passes.enumerate() {
            if index == self.gpu.len() {
                self.gpu.push(Times::new(name, self.frames));
            }
            self.gpu[index].record(taken);
        }
    }

    fn add_to(&self, report: &mut Report, arguments: &RenderArguments, adapter: &str) {
        let Self { frames, counts, .. } = self;
        let FrameCounts { drawn, sprites, draw_calls, triangles, upload_bytes, .. } = *counts;
        let numbers = [
            ("drawn", drawn),
            ("sprites", sprites),
            ("draw_calls", draw_calls),
            ("triangles", triangles),
            ("level_triangles", counts.level_triangles),
            ("texture_bytes", counts.texture_bytes),
            ("upload_bytes", upload_bytes),
            ("frames", *frames as usize),
            ("mean_upload_bytes", self.uploaded / *frames as usize),
        ];
        for (name, number) in numbers {
            report.json[name] = number.into();
        }
        report.json["adapter"] = adapter.into();
        report.json["prepare_ms"] = self.preparing.quantile(0.5).into();
        let medians = || self.gpu.iter().map(|times| (times.name, times.quantile(0.5)));
        let by_name = Map::from_iter(medians().map(|(name, median)| (name.into(), median.into())));
        report.json["gpu_ms"] = if by_name.is_empty() { Value::Null } else { by_name.into() };

        let which =
            if *frames > 1 { format!("{frames} frames, the last with ") } else { String::new() };
        let which = if sprites > 0 { format!("{which}{sprites} sprites and ") } else { which };
        report.lines.push(format!("\n{}: {which}{drawn} drawn as {triangles} triangles in {draw_calls} draw calls from {upload_bytes} bytes, on {adapter}", arguments.out.display()));
        let passes = Vec::from_iter(medians().map(|(name, median)| format!("{name} {median:.2}")));
        if !passes.is_empty() {
            report.lines.push(format!("GPU ms: {}", passes.join(", ")));
        }
    }
}

/// Draws the ticks of a run that a film wants.
struct Filming {
    shooting: Shooting,
    film: Film,
    costs: Costs,
}

impl Filming {
    fn show(&mut self, simulation: &Simulation, tick: u64) -> Result<Posed> {
        self.shooting.keep_up(simulation);
        if !self.film.wants(tick) {
            return Ok(None);
        }
        let message = format!("drawing on {}", self.shooting.renderer.adapter());
        let (picture, posing) = match self.film.frames() {
            1 => spinner(&message, || self.shooting.draw(simulation)),
            _ => self.shooting.draw(simulation),
        }?;
        self.costs.record(&picture, posing);
        self.film.add(&picture)?;
        Ok(Some((posing, self.shooting.poses.joints_posed())))
    }
}

fn shot_options(arguments: &RenderArguments, simulation: &Simulation) -> Result<ShotOptions> {
    let is_asked =
        |name: &str| arguments.colour_by.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name));
    let by = ColourBy::ALL.into_iter().find(|choice| is_asked(choice.1));
    let mut colouring = simulation.colouring(by.map(|choice| choice.0));
    if let Some(top) = arguments.colour_max {
        let scale = colouring.filter(|colouring| colouring.legend().is_scale);
        colouring =
            Some(scale.context("--colour-max is for colours by speed or by density")?.up_to(top));
    }
    Ok(ShotOptions {
        eye: arguments.camera,
        target: arguments.look_at,
        field_of_view: arguments.field_of_view.map(f32::to_radians),
        follow: arguments.follow.map(|id| id as usize),
        cut_above: arguments.cut_above,
        hour: arguments.time_of_day,
        colouring,
        no_cull: arguments.no_cull,
    })
}

pub fn command(arguments: &RenderArguments) -> Result<Report> {
    // Whatever can fail is tried before the run, which may be long.
    Renderer::check_size(arguments.size)?;
    let mut run = Run::prepare(&arguments.run, false)?;
    run.ticks = arguments.run.options.ticks.unwrap_or(run.scenario.fixed_ticks());
    let mut outputs: Vec<_> = arguments.run.options.outputs().map(|output| output.0).collect();
    let has_other_outputs = !outputs.is_empty();
    keep_apart(&[&outputs[..], &[&*arguments.out]].concat(), inputs_of(&run.simulation))?;
    let film = Film::new(arguments, run.ticks, run.scenario.tick_rate())?;
    outputs.extend(inputs_of(&run.simulation));
    film.check(&outputs)?;
    let frames = film.frames();
    let costs = Costs {
        frames,
        counts: FrameCounts::default(),
        uploaded: 0,
        preparing: Times::new("prepare", frames),
        gpu: Vec::new(),
    };
    let shooting =
        Shooting::new(&run.simulation, arguments.size, shot_options(arguments, &run.simulation)?)?;
    let mut filming = Filming { shooting, film, costs };

    let mut failure = None;
    let mut report = run.finish(false, |simulation, tick| {
        if failure.is_some() {
            return Ok(None);
        }
        match filming.show(simulation, tick) {
            Err(error) if has_other_outputs => {
                warn(format_args!(
                    "tick {tick} cannot be drawn; the run goes on, for its other files"
                ));
                failure = Some(error);
                Ok(None)
            }
            shown => shown,
        }
    })?;
    if let Some(error) = failure {
        return Err(error);
    }
    filming.film.finish()?;
    filming.costs.add_to(&mut report, arguments, filming.shooting.renderer.adapter());
    Ok(report)
}
