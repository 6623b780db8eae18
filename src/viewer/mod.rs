//! A window to watch and debug a crowd in, and to build a small game on.
//!
//! ```no_run
//! use teem::viewer::Viewer;
//! use teem::{Overrides, Scenario, Simulation};
//!
//! let overrides = Overrides::default();
//! let simulation = Simulation::new(&Scenario::load("square.toml")?, &overrides)?;
//! Viewer::new(simulation, &overrides).run(&mut ())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod application;
mod cameras;
mod canvas;
mod command_post;
#[cfg(feature = "lua")]
mod console;
mod controls;
mod inspector;
mod legend;
mod looks;
mod overlays;
mod panels;
mod screen;
mod session;
mod subject;
#[cfg(test)]
mod tests;
mod transitions;
mod turntable;
mod window;

use std::path::Path;

pub use application::{Application, Axis, Key, Mouse, Text};
pub use cameras::CameraMode;
pub use session::Session;
use subject::{Recipe, Reloader, Subject};
use winit::event_loop::EventLoop;

use crate::checks::check_range;
use crate::{
    CharacterSettings, Error, Loader, Overrides, RenderError, ScenarioError, Simulation, World,
};

/// Why a window could not be shown.
#[derive(Debug)]
#[non_exhaustive]
pub enum ViewerError {
    /// There is no display to open it on, for this reason.
    NoDisplay(String),
    /// There is no adapter, it failed, or it cannot draw what is to be shown.
    Render(RenderError),
}

impl std::fmt::Display for ViewerError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NoDisplay(cause) => write!(
                formatter,
                "no display was found ({cause}); `teem run` and `teem render` need none"
            ),
            Self::Render(error) => error.fmt(formatter),
        }
    }
}

impl std::error::Error for ViewerError {}

impl From<RenderError> for ViewerError {
    fn from(error: RenderError) -> Self {
        Self::Render(error)
    }
}

/// winit's errors start with the place in its own source.
fn no_display(error: impl std::fmt::Display) -> ViewerError {
    let text = error.to_string();
    let cause = text
        .strip_prefix("os error at ")
        .and_then(|rest| rest.split_once(": "))
        .map_or(&text[..], |parts| parts.1);
    ViewerError::NoDisplay(cause.trim_end_matches('.').into())
}

/// What a window is to show.
#[derive(Debug)]
pub struct Viewer(Session);

impl Viewer {
    /// Shows a simulation. When its files are saved, or the crowd's size is changed, it is made anew with these `overrides`.
    pub fn new(simulation: Simulation, overrides: &Overrides) -> Self {
        let files = simulation.files().map(Into::into).collect();
        let scenario = simulation.scenario();
        let recipe = Recipe::Crowd {
            scenario: Box::new(scenario.clone()),
            overrides: Box::new(overrides.clone()),
            has_file: scenario.has_file(),
        };
        Self(Session::new(Subject::Crowd(Box::new(simulation)), Some(Reloader::new(recipe, files))))
    }

    /// Shows a world of your own, and steps it so many times a second, 1 to 10,000. An [`Application`] can change it
    /// between steps.
    pub fn of_world(world: World, tick_rate: f32) -> Result<Self, Error> {
        check_range("tick_rate", tick_rate, 1.0, 10_000.0)?;
        Ok(Self(Session::new(Subject::World(Box::new(world), 1.0 / tick_rate), None)))
    }

    /// Shows a character file alone, to play and scrub its clips. It is loaded anew when it is saved.
    pub fn turntable(
        file: impl AsRef<Path>,
        settings: &CharacterSettings,
    ) -> Result<Self, ScenarioError> {
        Self::turntable_with(file, settings, &Loader::default())
    }

    /// The same, with a loader that has wider [roots](Loader::root).
    pub fn turntable_with(
        file: impl AsRef<Path>,
        settings: &CharacterSettings,
        loader: &Loader,
    ) -> Result<Self, ScenarioError> {
        let recipe = Recipe::Turntable {
            path: file.as_ref().into(),
            settings: Box::new(settings.clone()),
            loader: loader.clone(),
        };
        let (subject, files) = recipe.make();
        Ok(Self(Session::new(subject?, Some(Reloader::new(recipe, files)))))
    }

    /// Opens the window, and returns when it is closed. Call it once in a program, on the main thread. `&mut ()` has no hooks.
    pub fn run(self, application: &mut impl Application) -> Result<(), ViewerError> {
        let mut handler = window::Handler::new(self.0, application);
        EventLoop::new().map_err(no_display)?.run_app(&mut handler).map_err(no_display)?;
        handler.failure.map_or(Ok(()), Err)
    }
}
