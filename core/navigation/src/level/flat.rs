//! Level ground from walls and from grids, by constrained Delaunay triangulation.

use glam::{Vec2, Vec3};
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};
use teem_table::error::{Error, check_range, invalid};
use teem_table::limits;

use super::mesh::Mesh;
use super::triangulation::{MOST_CROSSINGS, refinement, too_many_crossings};

/// Edges of an outline and its obstacles, or straight runs of a grid's.
const MOST_WALLS: usize = limits::TRIANGLES / 16;

pub(super) fn check_walls(count: usize) -> Result<(), Error> {
    if count > MOST_WALLS {
        Err(invalid("the level", format!("has more than {MOST_WALLS} walls")))
    } else {
        Ok(())
    }
}

/// Triangulates round `walls`, which may cross, and keeps what is `open`.
pub(super) fn triangulate(walls: &[[Vec2; 2]], open: impl Fn(Vec2) -> bool) -> Result<Mesh, Error> {
    check_walls(walls.len())?;
    let mut crossings = 0;
    let mut triangulation = ConstrainedDelaunayTriangulation::<Point2<f64>>::new();
    for wall in walls {
        let mut insert = |end: Vec2| {
            triangulation.insert(spade::mitigate_underflow(Point2::new(end.x.into(), end.y.into())))
        };
        let refusal = |error: spade::InsertionError| invalid("a wall", error.to_string());
        let from = insert(wall[0]).map_err(refusal)?;
        let to = insert(wall[1]).map_err(refusal)?;
        let before = triangulation.num_vertices();
        triangulation.add_constraint_and_split(from, to, |point| point);
        crossings += triangulation.num_vertices() - before;
        if crossings > MOST_CROSSINGS {
            return Err(too_many_crossings());
        }
    }
    triangulation.refine(refinement(walls.len()));

    let vertices = triangulation
        .vertices()
        .map(|vertex| Vec3::new(vertex.position().x as f32, 0.0, vertex.position().y as f32));
    let faces = triangulation
        .inner_faces()
        .filter(|face| open(Vec2::new(face.center().x as f32, face.center().y as f32)));
    Mesh::new(
        vertices.collect(),
        faces.map(|face| (face.vertices().map(|vertex| vertex.index() as u32), 1.0)).collect(),
    )
}

pub(super) fn from_grid(width: usize, open: &[bool], cell: f32) -> Result<Mesh, Error> {
    if width == 0 || open.is_empty() || !open.len().is_multiple_of(width) {
        return Err(invalid(
            "the grid",
            format!("has {} cells, which is no number of rows of {width}", open.len()),
        ));
    }
    let size = [width, open.len() / width];
    check_range("the cell size", cell, 0.01, limits::EXTENT / size[0].max(size[1]) as f32)?;
    let is_open = |[x, z]: [usize; 2]| x < size[0] && z < size[1] && open[z * width + x];
    let mut walls = Vec::new();
    for axis in 0..2 {
        let cell_at =
            |along: usize, line: usize| if axis == 0 { [along, line] } else { [line, along] };
        for line in 0..=size[1 - axis] {
            // Runs of cell edges that are open on the same one side become one wall.
            let sides = |along: usize| {
                [line.wrapping_sub(1), line].map(|line| is_open(cell_at(along, line)))
            };
            let mut start = 0;
            for along in (1..=size[axis])
                .filter(|&along| along == size[axis] || sides(along) != sides(along - 1))
            {
                if sides(start)[0] != sides(start)[1] {
                    walls.push(
                        [start, along].map(|end| {
                            Vec2::from(cell_at(end, line).map(|part| part as f32 * cell))
                        }),
                    );
                }
                start = along;
            }
        }
    }
    triangulate(&walls, |point| is_open((point / cell).to_array().map(|part| part as usize)))
}
