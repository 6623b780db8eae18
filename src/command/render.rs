//! `teem render`.

use std::time::Instant;

use anyhow::Result;
use teem::{Camera, Effects, FrameCounts, Lighting, Poses, Renderer, Scene, Simulation};

use crate::arguments::RenderArguments;
use crate::film::Film;
use crate::output::{Report, keep_apart, spinner};
use crate::run::{Run, inputs_of};
use crate::stepping::Posed;
use crate::timing::Times;

/// Draws the ticks of a run that a film wants.
struct Crew<'a> {
    arguments: &'a RenderArguments,
    renderer: Renderer,
    film: Film,
    /// It is chosen at the first frame.
    camera: Option<Camera>,
    poses: Poses,
    effects: Effects,
    /// The last frame's.
    counts: FrameCounts,
    uploaded: usize,
    preparing: Times,
}

impl Crew<'_> {
    fn choose_camera(&self, simulation: &Simulation) -> Camera {
        let (own, arguments) = (simulation.scenario().camera(), self.arguments);
        let mut camera = own.unwrap_or_else(|| Camera::framing(simulation.world()));
        camera.eye = arguments.camera.unwrap_or(camera.eye);
        camera.target = arguments.look_at.unwrap_or(camera.target);
        camera.field_of_view =
            arguments.field_of_view.map_or(camera.field_of_view, f32::to_radians);
        camera
    }

    fn lighting(&self, simulation: &Simulation) -> Lighting {
        simulation.lighting(self.arguments.time_of_day)
    }

    fn show(&mut self, simulation: &Simulation, tick: u64) -> Result<Posed> {
        let (world, size, lighting) =
            (simulation.world(), self.arguments.size, self.lighting(simulation));
        self.effects.record(world);
        if !self.film.wants(tick) {
            return Ok(None);
        }
        let camera = self.camera.unwrap_or_else(|| self.choose_camera(simulation));
        self.camera = Some(camera);
        // Forced, so that a frame does not depend on who was in view in the one before.
        let (view, start) = (camera.view(size, &lighting).force(), Instant::now());
        world.pose(
            &if self.arguments.no_cull { view.margin(f32::INFINITY) } else { view },
            &mut self.poses,
        )?;
        let sprites = simulation.sprites(camera.eye, 1.0);
        let posing = start.elapsed();

        let mut scene = Scene::new(&self.poses, camera);
        (scene.lighting, scene.level, scene.effects) =
            (lighting, world.level(), Some(&self.effects));
        (scene.time, scene.sprites) = (world.time(), &sprites);
        let picture = match self.film.frames() {
            1 => spinner(&format!("drawing on {}", self.renderer.adapter()), || {
                self.renderer.render(&scene, size)
            }),
            _ => self.renderer.render(&scene, size),
        }?;
        (self.counts, self.uploaded) =
            (picture.counts, self.uploaded + picture.counts.upload_bytes);
        self.preparing.record(posing + picture.preparing);
        self.film.add(&picture)?;
        Ok(Some((posing, self.poses.joints_posed())))
    }
}

pub fn command(arguments: &RenderArguments) -> Result<Report> {
    // Whatever can fail is tried before the run, which may be long.
    Renderer::check_size(arguments.size)?;
    let mut run = Run::prepare(&arguments.run, false)?;
    let mut outputs: Vec<_> = arguments.run.options.outputs().map(|output| output.0).collect();
    keep_apart(&[&outputs[..], &[&*arguments.out]].concat(), inputs_of(&run.simulation))?;
    let film = Film::new(arguments, run.ticks, run.scenario.tick_rate())?;
    outputs.extend(inputs_of(&run.simulation));
    film.check(&outputs)?;
    let (frames, (camera, poses, effects, counts, uploaded)) = (film.frames(), Default::default());
    let preparing = Times::new("prepare", frames);
    let mut crew = Crew {
        arguments,
        renderer: Renderer::new()?,
        film,
        camera,
        poses,
        effects,
        counts,
        uploaded,
        preparing,
    };
    crew.choose_camera(&run.simulation)
        .view(arguments.size, &crew.lighting(&run.simulation))
        .check()?;

    let mut report = run.finish(false, |simulation, tick| crew.show(simulation, tick))?;
    crew.film.finish()?;
    let (FrameCounts { drawn, sprites, draw_calls, triangles, upload_bytes, .. }, adapter) =
        (crew.counts, crew.renderer.adapter());
    let numbers = [
        ("drawn", drawn),
        ("sprites", sprites),
        ("draw_calls", draw_calls),
        ("triangles", triangles),
        ("upload_bytes", upload_bytes),
        ("frames", frames as usize),
        ("mean_upload_bytes", crew.uploaded / frames as usize),
    ];
    numbers.into_iter().for_each(|(name, number)| report.json[name] = number.into());
    (report.json["adapter"], report.json["prepare_ms"]) =
        (adapter.into(), crew.preparing.quantile(0.5).into());
    let which = if frames > 1 { format!("{frames} frames, the last with ") } else { String::new() };
    let which = if sprites > 0 { format!("{which}{sprites} sprites and ") } else { which };
    report.lines.push(format!("\n{}: {which}{drawn} drawn as {triangles} triangles in {draw_calls} draw calls from {upload_bytes} bytes, on {adapter}", arguments.out.display()));
    Ok(report)
}
