//! Where characters can walk.

mod adjacency;
mod bake;
mod barrier;
mod buckets;
mod building;
pub(crate) mod contours;
pub mod course;
mod cover;
mod division;
mod flat;
mod gaps;
pub mod geometry;
mod grid;
mod ground;
mod height_field;
mod inventory;
mod link;
mod locate;
mod looks;
mod masonry;
mod mesh;
mod near_walls;
mod necks;
mod openness;
mod outline;
mod perches;
mod ray;
mod region_floor;
mod relief;
mod room;
pub mod scenery;
mod storeys;
mod straight_walls;
#[cfg(test)]
mod tests;
mod tree;
pub(crate) mod triangulation;
mod walk;
mod walkable;

use std::sync::Arc;

use glam::Vec2;
use teem_table::error::{Error, check_range};
use teem_table::source::Source;

pub(crate) use adjacency::Side;
pub use bake::{Input, Rules, bake};
pub use barrier::{Barrier, Numbering, add_barriers, with_barriers_fixed};
pub use building::{Building, Flight};
pub use cover::{Cover, Footing, Terrain};
pub use gaps::Girth;
pub(crate) use gaps::Passage;
pub use grid::Grid;
pub use ground::Ground;
pub use height_field::HeightField;
pub use inventory::{Floor, Inventory, Island, Stairs};
pub use link::Link;
pub use looks::{Scenery, SceneryMesh, SceneryVertex};
pub(crate) use mesh::DOORS;
use mesh::ON_GROUND;
pub use mesh::{Mesh, NONE, Place};
pub(crate) use necks::{MOST_NECKS, Necks};
pub use outline::Outline;
pub use ray::{Ray, RayHit, Sight};
pub use region_floor::RegionFloor;
pub use walk::{Escape, Sweep};
pub use walkable::{Limits, Walkable};

/// Metres of height within which two things are on the same floor.
pub const BODY_HEIGHT: f32 = 1.8;

/// Whether `height` is on `floor`: within 1.8 m of it. With no floor, it is.
#[inline]
pub fn same_floor(floor: Option<f32>, height: f32) -> bool {
    floor.is_none_or(|floor| (floor - height).abs() < BODY_HEIGHT)
}

/// Connected walkable surfaces, with heights, speeds and walls. Clones share the data.
///
/// Points on the ground are `[x, z]`, in metres. Where there are floors above floors, the height of
/// an `[x, y, z]` picks the nearest.
#[derive(Clone)]
pub struct Level(#[doc(hidden)] pub Arc<Mesh>);

impl std::fmt::Debug for Level {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Level({} triangles)", self.0.triangles.len())
    }
}

impl PartialEq for Level {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// A level from an importer's mesh.
pub fn from_mesh(mut mesh: Mesh, source: Source) -> Level {
    mesh.source = source;
    mesh.fence_perches();
    mesh.charge_for_climbs();
    Level(Arc::new(mesh))
}

impl Level {
    /// Level ground inside a polygon, with other polygons cut out. Each may run either way round
    /// and repeat its first point, but not cross itself. Obstacles may overlap anything.
    ///
    /// Each has 3 to 20,000 points, within 20 km of the origin on each axis. Together they may have
    /// 500,000 edges, which cross up to 250,000 times.
    pub fn from_outline(outline: &[[f32; 2]], obstacles: &[Vec<[f32; 2]>]) -> Result<Self, Error> {
        let outline = obstacles.iter().cloned().fold(Outline::new(outline), Outline::obstacle);
        Self::from_outlines(&[outline])
    }

    /// The same for several outlines, which may touch and overlap. An obstacle is cut out of its own outline alone.
    pub fn from_outlines(outlines: &[Outline]) -> Result<Self, Error> {
        let source = outlines.iter().fold(Source::default(), |all, outline| outline.add_to(all));
        let shapes: Vec<_> = outlines.iter().map(Outline::checked).collect::<Result<_, _>>()?;
        Ok(from_mesh(outline::from_shapes(&shapes)?, source))
    }

    /// Level ground from rows of `width` square cells. Cell `i` of row `j` starts at
    /// `[i, j] × cell_size`. Cells that touch only at a corner are not connected.
    /// A cell is at least 0.01 metres across, and the whole at most 20 km.
    pub fn from_grid(width: usize, open: &[bool], cell_size: f32) -> Result<Self, Error> {
        let source = Source::default()
            .and_numbers([width as f32, cell_size])
            .and(bytemuck::cast_slice(open));
        Ok(from_mesh(flat::from_grid(width, open, cell_size)?, source))
    }

    /// Sloping ground, with kinds of terrain that change speed.
    pub fn from_height_field(field: &HeightField) -> Result<Self, Error> {
        let HeightField { width, heights, cell_size, kinds, speeds, max_slope } = field;
        let numbers = [*width as f32, *cell_size, *max_slope]
            .into_iter()
            .chain(heights.iter().chain(speeds).copied());
        Ok(from_mesh(field.mesh()?, Source::default().and_numbers(numbers).and(kinds)))
    }

    /// The point on the ground at `[x, z]`: on the floor nearest to `height`, or else on the lowest connected one.
    /// `None` inside a wall or off the level.
    pub fn ground(&self, point: impl Into<[f32; 2]>, height: Option<f32>) -> Option<[f32; 3]> {
        let point = Vec2::from(point.into());
        let place = self.0.locate(point, height, ON_GROUND)?;
        Some([point.x, self.0.height(place), point.y])
    }

    /// Metres from a position to the nearest wall on its floor, up to `reach`, which is at least 0.
    pub fn clearance(&self, position: impl Into<[f32; 3]>, reach: f32) -> Result<f32, Error> {
        check_range("the reach", reach, 0.0, f32::INFINITY)?;
        Ok(self.0.walkable().far_clearance(self.0.find("the position", position.into())?, reach))
    }

    /// What was left out of its file, or is doubtful in it.
    pub fn warnings(&self) -> &[String] {
        self.course().map_or(&self.0.warnings, |course| &course.warnings)
    }

    /// The least and the greatest `[x, z]`, in metres.
    pub fn bounds(&self) -> [[f32; 2]; 2] {
        [self.0.buckets.min.into(), self.0.buckets.max.into()]
    }

    /// The ends of every piece of wall, to draw.
    pub fn walls(&self) -> impl Iterator<Item = [[f32; 3]; 2]> {
        self.0.wall_edges().map(|wall| self.0.edge_in_space(wall).map(Into::into))
    }

    /// The corners of every walkable triangle, to draw.
    pub fn triangles(&self) -> impl Iterator<Item = [[f32; 3]; 3]> {
        self.0.open_triangles().map(|triangle| {
            self.0.corners(triangle).map(|point| self.0.position(Place { triangle, point }))
        })
    }
}
