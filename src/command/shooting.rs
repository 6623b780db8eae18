//! Draws the ticks of a simulation, for `teem render` and `teem bench`.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use teem::render::{CameraPath, Chase, Colouring, draw_legend};
use teem::{Camera, Effects, Picture, Poses, Renderer, Scene, Simulation};

/// What is asked for, over what the scenario has.
#[derive(Clone, Default)]
pub struct ShotOptions {
    pub eye: Option<[f32; 3]>,
    pub target: Option<[f32; 3]>,
    /// Radians.
    pub field_of_view: Option<f32>,
    pub follow: Option<usize>,
    pub cut_above: Option<f32>,
    pub hour: Option<f32>,
    pub colouring: Option<Colouring>,
    pub no_cull: bool,
}

enum Motion {
    Still,
    Path(CameraPath),
    /// The index of a character among the simulation's.
    Chase(usize, Chase),
}

impl Motion {
    fn new(simulation: &Simulation, options: &ShotOptions) -> Result<Self> {
        let scenario = simulation.scenario();
        let Some(id) = options.follow.or(scenario.follows()) else {
            return Ok(match scenario.camera_path() {
                Some(path) if options.eye.is_none() => Self::Path(path),
                _ => Self::Still,
            });
        };
        let count = simulation.handles().len();
        let name = scenario.path().display();
        ensure!(id <= count, "{name}: the camera is to follow id {id}, but the ids end at {count}");
        let mut chase = scenario.chase();
        chase.eye = options.eye.or(chase.eye);
        chase.target = options.target.or(chase.target);
        chase.cut_above = options.cut_above.or(chase.cut_above);
        Ok(Self::Chase(id - 1, chase))
    }
}

pub struct Shooting {
    pub renderer: Renderer,
    pub poses: Poses,
    size: [u32; 2],
    options: ShotOptions,
    motion: Motion,
    /// Where it was last. A still one is chosen at the first frame.
    camera: Option<Camera>,
    effects: Effects,
}

impl Shooting {
    pub fn new(simulation: &Simulation, size: [u32; 2], options: ShotOptions) -> Result<Self> {
        let shooting = Self {
            motion: Motion::new(simulation, &options)?,
            renderer: Renderer::new()?,
            poses: Poses::default(),
            size,
            options,
            camera: None,
            effects: Effects::default(),
        };
        let camera = shooting.with_options(shooting.opening(simulation));
        camera.view(size, &simulation.lighting(shooting.options.hour)).check()?;
        Ok(shooting)
    }

    fn opening(&self, simulation: &Simulation) -> Camera {
        match (simulation.scenario().camera(), self.options.cut_above) {
            (None, cut @ Some(_)) => Camera::framing_below(simulation.world(), cut),
            _ => simulation.camera(),
        }
    }

    fn with_options(&self, mut camera: Camera) -> Camera {
        let options = &self.options;
        if !matches!(self.motion, Motion::Chase(..)) {
            camera.eye = options.eye.unwrap_or(camera.eye);
            camera.target = options.target.unwrap_or(camera.target);
        }
        camera.field_of_view = options.field_of_view.unwrap_or(camera.field_of_view);
        camera.cut_above = options.cut_above.or(camera.cut_above);
        camera
    }

    /// Call it at the start and after each step, whether or not that is drawn.
    pub fn keep_up(&mut self, simulation: &Simulation) {
        let world = simulation.world();
        self.effects.record(world);
        let moved = match &mut self.motion {
            Motion::Still => None,
            Motion::Path(path) => Some(path.at(world.time())),
            Motion::Chase(index, chase) => chase.follow(world, simulation.handles()[*index]),
        };
        self.camera = moved.or(self.camera);
    }

    /// The picture, and how long posing took.
    pub fn draw(&mut self, simulation: &Simulation) -> Result<(Picture, Duration)> {
        let world = simulation.world();
        let camera = self.camera.unwrap_or_else(|| self.opening(simulation));
        self.camera = Some(camera);
        let camera = self.with_options(camera);
        let lighting = simulation.lighting(self.options.hour);
        // Forced, so that a frame does not depend on who was in view in the one before.
        let view = camera.view(self.size, &lighting).force();
        let view = if self.options.no_cull { view.margin(f32::INFINITY) } else { view };
        let start = Instant::now();
        world.pose(&view, &mut self.poses)?;
        let sprites = simulation.sprites(camera.eye, 1.0);
        let posing = start.elapsed();
        if let Some(colouring) = &mut self.options.colouring {
            simulation.colour(colouring, &self.poses);
        }

        let mut scene = Scene::new(&self.poses, camera);
        scene.lighting = lighting;
        scene.level = world.level();
        scene.effects = Some(&self.effects);
        scene.time = world.time();
        scene.sprites = &sprites;
        scene.colouring = self.options.colouring.as_ref();
        scene.culls_level = !self.options.no_cull;
        let mut picture = self.renderer.render(&scene, self.size)?;
        if let Some(colouring) = &self.options.colouring {
            draw_legend(&mut picture, &colouring.legend())?;
        }
        Ok((picture, posing))
    }
}
