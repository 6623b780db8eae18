//! Teem as its users see it. It is one binary, because linking each costs more than running it.

mod bad_files;
#[cfg(feature = "command")]
mod command;
mod gltf_builder;
mod import;
mod real_characters;
#[cfg(feature = "render")]
mod render;
mod repeatable;
mod scenario;

use std::path::PathBuf;

use teem::{Overrides, Scenario, Simulation};

/// A file of the outside data.
fn data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("TEEM_TEST_DATA").expect("TEEM_TEST_DATA names the data folder"))
        .join(name)
}

fn start(text: &str) -> Simulation {
    Simulation::new(&Scenario::parse(text, "test.toml").unwrap(), &Overrides::default()).unwrap()
}

fn run(simulation: &mut Simulation, ticks: usize) {
    (0..ticks).for_each(|_| simulation.step().unwrap());
}

#[track_caller]
fn assert_close(found: impl Into<[f32; 3]>, expected: impl Into<[f32; 3]>, tolerance: f32) {
    let (found, expected) = (glam::Vec3::from(found.into()), glam::Vec3::from(expected.into()));
    assert!(
        found.distance(expected) <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}
