//! Asking a level.

use teem::movement::PathSettings;

use crate::arguments::{hand_over, output};
use crate::error::{Failure, TeemResult, guard};
use crate::geometry::TeemVec3;
use crate::level::TeemLevel;
use crate::registry::Id;

/// Finds the point on the ground at a position's x and z, on the floor nearest to its height.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_level_ground(
    level: TeemLevel,
    position: TeemVec3,
    ground: *mut TeemVec3,
) -> TeemResult {
    guard(|| {
        let ground = output(ground, "ground")?;
        let found =
            level.read(|level| Ok(level.ground([position.x, position.z], Some(position.y))))?;
        let problem = "is inside a wall, or outside the level";
        let found = found.ok_or_else(|| Failure::new(TeemResult::OffLevel, "position", problem))?;
        ground.write(found.into());
        Ok(())
    })
}

/// Lists the corners of the shortest path for a body of `radius` metres, from the start to the end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_level_path(
    level: TeemLevel,
    from: TeemVec3,
    to: TeemVec3,
    radius: f32,
    points: *mut TeemVec3,
    capacity: usize,
    count: *mut usize,
) -> TeemResult {
    guard(|| {
        let mut settings = PathSettings::default();
        settings.radius = radius;
        let path = level.read(|level| Ok(level.path(from, to, &settings)?))?;
        hand_over(path.points.into_iter().map(TeemVec3::from), points, "points", capacity, count)
    })
}

/// Lists the corners of the triangles of a level's ground, walls and closed barriers, three for each, to draw.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_level_triangles(
    level: TeemLevel,
    corners: *mut TeemVec3,
    capacity: usize,
    count: *mut usize,
) -> TeemResult {
    guard(|| {
        let facets = level.read(|level| Ok([level.facets(), level.barrier_facets()].concat()))?;
        let all: Vec<TeemVec3> =
            facets.iter().flat_map(|facet| facet.corners).map(TeemVec3::from).collect();
        hand_over(all.into_iter(), corners, "corners", capacity, count)
    })
}
