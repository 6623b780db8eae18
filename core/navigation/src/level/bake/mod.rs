//! From triangles to a level whose walls are theirs, by exact operations on polygons.
//!
//! The ground is kept in sheets, each of which has one height at each point. A sheet's triangles follow only its
//! outline, and its heights are looked up in the relief. So rough ground of a million faces is a few large triangles.

mod bridges;
mod convex;
mod doubts;
mod exposure;
mod faces;
mod filling;
mod islands;
mod leaders;
mod patches;
mod seams;
mod shadows;
mod sheets;
mod stairs;
mod stock;
#[cfg(test)]
mod tests;
mod uprights;

use std::sync::Arc;

use glam::Vec3;
use teem_table::error::{Error, invalid};
use teem_table::limits;

use super::BODY_HEIGHT;
use super::mesh::Mesh;
use super::ray::Solids;
use super::relief::Climb;
use super::scenery::Origin;
use patches::Ground;
pub(super) use sheets::EASY_STEP;

/// The most faces or sheets that a thread takes at once. One may be most of the work, and must not hold up the rest.
const SMALL_BATCH: usize = 16;

/// What the triangles are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    /// All that can be seen: floors, walls, furniture.
    Soup,
    /// The ground alone, which has been kept so many metres from the walls.
    Navigation(f32),
    /// The ground alone, with no cracks, and with its stairs marked.
    Building,
}

/// What can be walked on.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// Metres of the highest step.
    pub step_height: f32,
    /// Metres of clear height that is needed.
    pub headroom: f32,
    /// Radians of the steepest ground.
    pub max_slope: f32,
    /// What the triangles are.
    pub input: Input,
}

impl Rules {
    /// The highest step, with a little allowed for rounding.
    fn step(&self) -> f64 {
        f64::from(self.step_height) + 0.001
    }
}

/// The walkable part of some triangles.
pub fn bake(triangles: Vec<[Vec3; 3]>, rules: &Rules) -> Result<Mesh, Error> {
    bake_marked(triangles, &[], rules)
}

/// The same, where the first triangles are known to climb as `climbs` say.
pub(super) fn bake_marked(
    triangles: Vec<[Vec3; 3]>,
    climbs: &[Option<Climb>],
    rules: &Rules,
) -> Result<Mesh, Error> {
    let is_far = |point: &&Vec3| !point.abs().cmple(Vec3::splat(limits::EXTENT)).all();
    if let Some(point) = triangles.as_flattened().iter().find(is_far) {
        let problem = format!(
            "must lie within {} m of the origin, but reaches {:?}",
            limits::EXTENT,
            point.to_array()
        );
        return Err(invalid("the mesh", problem));
    }
    // What can be walked under is no step, or the floor above would cover this one.
    let step_height = rules.step_height.min(rules.headroom.max(BODY_HEIGHT) - 0.1);
    let rules = &Rules { step_height, ..*rules };
    if cfg!(target_family = "wasm") {
        // It has no threads to start.
        return steps(triangles, climbs, rules);
    }
    // Its own threads, which end with it, leave the host's as they were. A worker of another pool that waited for
    // them itself would take on that pool's jobs, one inside the other.
    let failed = |error: &dyn std::fmt::Display| Error::Threads(error.to_string());
    let on_pool = || {
        let work = |pool: &rayon::ThreadPool| pool.install(|| steps(triangles, climbs, rules));
        rayon::ThreadPoolBuilder::new()
            .build_scoped(|thread| thread.run(), work)
            .map_err(|error| failed(&error))?
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .spawn_scoped(scope, on_pool)
            .map_err(|error| failed(&error))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn steps(
    triangles: Vec<[Vec3; 3]>,
    climbs: &[Option<Climb>],
    rules: &Rules,
) -> Result<Mesh, Error> {
    let mut faces = faces::classify(&triangles, climbs, rules);
    let ((), solids) =
        rayon::join(|| faces::turn_walls_outwards(&mut faces), || Solids::new(triangles));
    let bridges = bridges::find(&faces, &solids, rules);
    faces.extend(bridges);
    let pieces = exposure::pieces(&faces, rules)?;
    let refusal = faces::why_no_ground(&faces, !pieces.is_empty(), rules);
    drop(faces);

    let mut ground = Ground::new(pieces);
    if rules.input != Input::Building {
        stairs::find(&mut ground, rules);
    }
    let sheets = sheets::gather(ground, &solids, rules)?;
    let undersides = Vec::from_iter(sheets.iter().map(|sheet| sheet.is_underside));
    let mut mesh = seams::sew(sheets, &solids, rules)?.ok_or_else(|| refusal.clone())?;
    let standings = islands::sort_out(&mut mesh, &solids, &undersides, rules).ok_or(refusal)?;
    mesh.storeys = Some(Arc::new(stock::take(&mesh, &standings)));
    mesh.warnings = doubts::find(&mesh, &solids, rules).collect();

    mesh.lowest =
        solids.triangles.as_flattened().iter().map(|corner| corner.y).fold(mesh.lowest, f32::min);
    mesh.origin = Arc::new(match rules.input {
        Input::Building => Origin::Building { faces: solids.triangles, blocks: Vec::new() },
        _ => {
            mesh.solids[0].get_or_init(|| solids);
            Origin::Triangles(None)
        }
    });
    Ok(mesh)
}
