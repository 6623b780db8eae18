//! Levels: their files, their storeys, and what can be asked of them.

mod buildings;
mod files;
mod meshes;
mod rays;
mod regions;
mod storeys;

use teem::{Level, LevelSettings, Simulation};
use teem_navigation::testing::Soup;

fn bake(soup: &Soup) -> Level {
    teem::level_from_triangles(&soup.triangles(), &LevelSettings::default()).unwrap()
}

/// A scenario of pedestrians on a mesh.
fn start_on(soup: &Soup, rest: &str) -> Simulation {
    let folder = crate::folder_of(&[("level.obj", soup.obj())]);
    crate::start(&format!(
        "movement = 'pedestrian'\n[level]\nfile = {:?}\n{rest}",
        folder.path().join("level.obj")
    ))
}

struct Evacuation {
    /// The time by which everyone had left.
    seconds: f64,
    /// The most that anyone's height changed in a tick, in metres.
    jump: f32,
}

/// Runs until everyone has left, which must be within `seconds`.
fn evacuate(simulation: &mut Simulation, seconds: f64) -> Evacuation {
    let mut before = Vec::from_iter(simulation.positions());
    let mut jump = 0.0_f32;
    crate::run_to_arrival(simulation, seconds, |simulation| {
        for (before, now) in before.iter_mut().zip(simulation.positions()) {
            if let (Some(from), Some(to)) = (*before, now) {
                jump = jump.max((from[1] - to[1]).abs());
            }
            *before = now;
        }
    });
    Evacuation { seconds: simulation.world().time(), jump }
}
