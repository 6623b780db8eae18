//! Finds the walkable part of a mesh, with Recast's method.

use glam::Vec3;
use rerecast::{Aabb3d, AreaType, BuildContoursFlags, DetailNavmesh, HeightfieldBuilder, TriMesh};
use teem_navigation::level::{self, Mesh, Relief};
use teem_table::error::{Error, invalid};
use teem_table::limits;
use teem_table::source::Source;
use teem_world::Level;

use super::LevelSettings;

/// Columns of voxels that the default cell size keeps to, and that any must.
const USUAL_COLUMNS: f32 = 500_000.0;
const MOST_COLUMNS: f32 = 50_000_000.0;
/// Metres: the height of a voxel, the longest wall in one piece, and the side of the least island that is kept.
const CELL_HEIGHT: f32 = 0.05;
const LONGEST_WALL: f32 = 6.0;
const SMALLEST_ISLAND: f32 = 1.0;

fn failed(error: impl std::fmt::Display) -> Error {
    invalid("the mesh", format!("cannot be baked: {error}; try a larger cell_size"))
}

/// Bakes a level from any triangles, with ramps, stairs and floors above floors. A triangle can be
/// stood on from the side where its corners run anticlockwise.
pub fn level_from_triangles(
    triangles: &[[[f32; 3]; 3]],
    settings: &LevelSettings,
) -> Result<Level, Error> {
    settings.check()?;
    if triangles.len() > limits::TRIANGLES {
        let problem =
            format!("has {} triangles, and the limit is {}", triangles.len(), limits::TRIANGLES);
        return Err(invalid("the mesh", problem));
    }
    let LevelSettings { scale, step_height, headroom, max_slope, cell_size } = *settings;
    let input = Source::default()
        .and_numbers([scale, step_height, headroom, max_slope, cell_size.unwrap_or(0.0)])
        .and_numbers(triangles.as_flattened().as_flattened().iter().copied());
    let triangles: Vec<[Vec3; 3]> = triangles
        .iter()
        .map(|corners| corners.map(|corner| Vec3::from(corner) * settings.scale))
        .collect();
    let points = || triangles.as_flattened().iter().copied();
    if !points().all(|point| point.abs().cmple(Vec3::splat(limits::EXTENT)).all()) {
        return Err(invalid(
            "the mesh",
            format!("must lie within {} m of the origin", limits::EXTENT),
        ));
    }
    let is_walkable = |[a, b, c]: &[Vec3; 3]| {
        (*b - *a).cross(*c - *a).normalize_or_zero().y >= libm::cosf(settings.max_slope) - 1e-4
    };
    let surfaces: Vec<[Vec3; 3]> = triangles.iter().copied().filter(is_walkable).collect();
    if surfaces.is_empty() {
        return Err(invalid("the mesh", "has no ground: no triangle faces +Y, within max_slope"));
    }
    let (min, max) = (points().fold(Vec3::MAX, Vec3::min), points().fold(Vec3::MIN, Vec3::max));
    let size = max - min;
    let cell = settings.cell_size.unwrap_or(
        (size.x * size.z / USUAL_COLUMNS).sqrt().max(0.1).max(size.x.max(size.z) / 30_000.0),
    );
    if (size.x / cell + 4.0) * (size.z / cell + 4.0) > MOST_COLUMNS
        || size.x.max(size.z) / cell > 32_000.0
    {
        return Err(failed(format!("it is {:.0} × {:.0} m", size.x, size.z)));
    }
    let cell_height = CELL_HEIGHT.max((size.y + settings.headroom) / 30_000.0);
    // A slope rises between one column and the next, and that must not count as a step.
    let climb = (settings.step_height.max(2.0 * cell) / cell_height).round().min(250.0) as u16;
    let headroom = (settings.headroom / cell_height).ceil().min(250.0) as u16;

    // Relative to a corner, to keep precision far from the origin.
    let origin = min - Vec3::new(2.0 * cell, cell_height, 2.0 * cell);
    let source = TriMesh {
        vertices: points().map(|point| (point - origin).to_array().into()).collect(),
        indices: (0..triangles.len() as u32)
            .map(|index| [3 * index, 3 * index + 1, 3 * index + 2].into())
            .collect(),
        area_types: triangles
            .iter()
            .map(|corners| {
                if is_walkable(corners) {
                    AreaType::DEFAULT_WALKABLE
                } else {
                    AreaType::NOT_WALKABLE
                }
            })
            .collect(),
    };
    let far_corner = max - origin + Vec3::new(2.0 * cell, settings.headroom, 2.0 * cell);
    let aabb = Aabb3d { min: [0.0; 3].into(), max: far_corner.to_array().into() };
    let mut voxels =
        HeightfieldBuilder { aabb, cell_size: cell, cell_height }.build().map_err(failed)?;
    voxels.populate_from_trimesh(source, headroom, climb).map_err(failed)?;
    let mut floors = voxels.into_compact(headroom, climb).map_err(failed)?;
    // Nothing is eroded: each character's own radius keeps it off the walls.
    floors.build_distance_field();
    let cells_in = |side: f32| (side / cell * (side / cell)).min(60_000.0) as u16;
    floors.build_regions(0, cells_in(SMALLEST_ISLAND), cells_in(4.0)).map_err(failed)?;
    let contours = floors.build_contours(
        1.1,
        (LONGEST_WALL / cell) as u16,
        BuildContoursFlags::TESSELLATE_SOLID_WALL_EDGES,
    );
    let polygons = contours.into_polygon_mesh(3).map_err(failed)?;
    let detail =
        DetailNavmesh::new(&polygons, &floors, (6.0 * cell).max(1.0), 0.2).map_err(failed)?;

    let scale = Vec3::new(cell, cell_height, cell);
    let vertices = polygons
        .vertices
        .iter()
        .map(|vertex| origin + Vec3::from(vertex.to_array().map(f32::from)) * scale);
    let faces =
        polygons.polygons.as_chunks::<3>().0.iter().map(|corners| (corners.map(u32::from), 1.0));
    let fine = detail.meshes.iter().map(|part| {
        let corner = |index: u8| {
            origin
                + Vec3::from(
                    detail.vertices[part.base_vertex_index as usize + usize::from(index)]
                        .to_array(),
                )
        };
        detail.triangles[part.base_triangle_index as usize..][..part.triangle_count as usize]
            .iter()
            .map(|corners| corners.map(corner))
            .collect()
    });
    Mesh::new(vertices.collect(), faces.collect(), Some(Relief::new(fine.collect(), surfaces)))
        .map(|mesh| level::from_mesh(mesh.drawn_as(triangles.clone()), input))
}
