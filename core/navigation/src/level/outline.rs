//! Level ground from polygons.

use glam::{DVec2, Vec2, Vec3};
use teem_table::error::{Error, within};
use teem_table::source::Source;

use super::adjacency::{join_opposites, sides_of};
use super::buckets::Buckets;
use super::contours::{Contour, bands, distance_to_side, sides, simplify, subtract, to_metres};
use super::flat::{check_walls, triangulate};
use super::geometry::{Polygon, box_of_segment, cross};
use super::mesh::{Mesh, Triangle, check_count};
use super::tree::{Bounds, Tree};
use super::triangulation::{MOST_CROSSINGS, Triangulation, too_many_crossings};

/// Metres within which a corner was meant to be on a wall. Drawings that have been turned miss by their rounding.
const NEAR: f64 = 0.001;
/// Points of the grid of exact operations by which polygons grow so as to close such gaps.
const GROWTH: i32 = 2;

/// A polygon of `[x, z]` points with others cut out of it, as for [`Level::from_outline`](super::Level::from_outline).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    points: Vec<[f32; 2]>,
    obstacles: Vec<Vec<[f32; 2]>>,
}

impl Outline {
    /// One with nothing cut out.
    pub fn new(points: impl Into<Vec<[f32; 2]>>) -> Self {
        Self { points: points.into(), obstacles: Vec::new() }
    }

    /// Cuts a polygon out.
    pub fn obstacle(mut self, points: impl Into<Vec<[f32; 2]>>) -> Self {
        self.obstacles.push(points.into());
        self
    }

    pub(super) fn checked(&self) -> Result<Shape, Error> {
        let outline = Polygon::new("the outline", &self.points)?;
        let mut count = outline.0.len();
        let mut obstacles = Vec::new();
        for (index, points) in self.obstacles.iter().enumerate() {
            let obstacle = Polygon::new(&format!("obstacle {}", index + 1), points)
                .map_err(within(&format!("obstacles.{index}")))?;
            count += obstacle.0.len();
            check_walls(count)?;
            obstacles.push(obstacle);
        }
        Ok(Shape { outline, obstacles })
    }

    pub(super) fn add_to(&self, source: Source) -> Source {
        let polygons = [&self.points].into_iter().chain(&self.obstacles);
        polygons
            .fold(source, |all, polygon| all.and_numbers(polygon.as_flattened().iter().copied()))
    }
}

/// An outline with obstacles, which have been checked.
pub(super) struct Shape {
    pub outline: Polygon,
    pub obstacles: Vec<Polygon>,
}

/// The ground that is inside the outline of any shape, and outside that shape's obstacles.
pub(super) fn from_shapes(shapes: &[Shape]) -> Result<Mesh, Error> {
    let polygons =
        shapes.iter().flat_map(|shape| [&shape.outline].into_iter().chain(&shape.obstacles));
    let walls: Vec<[Vec2; 2]> = polygons.flat_map(Polygon::edges).collect();
    check_walls(walls.len())?;
    let near = Buckets::of_boxes(walls.iter().copied().map(box_of_segment).collect());
    let around = |point: Vec2| {
        near.near([point - NEAR as f32, point + NEAR as f32]).map(|wall| walls[wall as usize])
    };
    let nearly_meets = |point: Vec2| {
        around(point).map(|wall| wall.map(|end| end.as_dvec2())).any(|wall| {
            let point = point.as_dvec2();
            let is_on_line = (wall[1] - wall[0]).perp_dot(point - wall[0]) == 0.0;
            let away = distance_to_side(point, wall);
            away < NEAR && !(is_on_line && away < 1e-9)
        })
    };
    if walls.iter().any(|wall| nearly_meets(wall[0])) {
        let corner = |point: DVec2| {
            let away = |corner: &Vec2| corner.as_dvec2().distance(point);
            let corners = around(point.as_vec2()).flatten().filter(|corner| away(corner) < NEAR);
            corners.min_by(|a, b| away(a).total_cmp(&away(b))).unwrap_or(point.as_vec2())
        };
        return welded(shapes, &walls, corner);
    }
    let outlines = Buckets::of_boxes(shapes.iter().map(|shape| shape.outline.bounds()).collect());
    let obstacles_of =
        |shape: &Shape| Buckets::of_boxes(shape.obstacles.iter().map(Polygon::bounds).collect());
    let obstacles = Vec::from_iter(shapes.iter().map(obstacles_of));
    triangulate(&walls, |point| {
        outlines.near([point; 2]).any(|index| {
            let shape = &shapes[index as usize];
            let mut near = obstacles[index as usize].near([point; 2]);
            !near.any(|index| shape.obstacles[index as usize].contains(point))
                && shape.outline.contains(point)
        })
    })
}

/// The same where walls nearly meet. Between them would be slivers, which leak and block, so they are first made one.
/// `corner` puts a point back on the corner that it came from.
fn welded(
    shapes: &[Shape],
    walls: &[[Vec2; 2]],
    corner: impl Fn(DVec2) -> Vec2,
) -> Result<Mesh, Error> {
    check_crossings(walls)?;
    let grown = |contours: Vec<Contour>, growth: i32| [bands(&contours, growth), contours].concat();
    let ground = |shape: &Shape| {
        let obstacles = grown(shape.obstacles.iter().map(Polygon::contour).collect(), 2 * GROWTH);
        subtract(&grown(vec![shape.outline.contour()], GROWTH), &obstacles).concat()
    };
    let grounds: Vec<Contour> = shapes.iter().flat_map(ground).collect();
    let mut edges = Vec::new();
    for contour in subtract(&grounds, []).concat() {
        let corners = Vec::from_iter(
            simplify(&contour, NEAR).into_iter().map(|point| corner(to_metres(point)).as_dvec2()),
        );
        if corners.len() > 2 {
            edges.extend(sides(&corners));
        }
    }
    let flat = |corners: [DVec2; 3]| {
        Triangle::new(corners.map(|at| Vec3::new(at.x as f32, 0.0, at.y as f32)), 1.0)
    };
    let mut triangles =
        Vec::from_iter(Triangulation::new(&edges, &[])?.refined().inside().into_iter().map(flat));
    check_count(triangles.len())?;
    let all = sides_of(0..triangles.len() as u32);
    join_opposites(&mut triangles, all, |_, _, _| true);
    Ok(Mesh::of_linked(triangles, 0.0))
}

/// Exact operations have no limit of their own, and their work goes with the crossings.
fn check_crossings(walls: &[[Vec2; 2]]) -> Result<(), Error> {
    let bounds = |wall: &[Vec2; 2]| Bounds::of(wall.map(|end| Vec3::new(end.x, 0.0, end.y)));
    let tree = Tree::new(walls.iter().map(bounds));
    let mut crossings = 0;
    for wall in walls {
        let own = bounds(wall);
        tree.for_each(
            |other| other.meets(&own),
            |other| crossings += usize::from(cross(*wall, walls[other])),
        );
        if crossings / 2 > MOST_CROSSINGS {
            return Err(too_many_crossings());
        }
    }
    Ok(())
}
