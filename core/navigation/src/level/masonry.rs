//! The slabs, stairs and walls that a building of polygons is drawn with. Nothing in the simulation meets them.

use std::collections::HashMap;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::scenery::{DRAWN_WALL, Facet, Surface};
use super::{BODY_HEIGHT, Mesh, ON_GROUND, Place, Side};

/// Metres. A wall stands beyond the edge of the floor, so that nobody is drawn in it.
const SLAB: f32 = 0.2;
const WALL: f32 = 0.1;
/// Metres high beside a flight, so that its treads show.
const PARAPET: f32 = 0.6;
/// The cosine of the sharpest corner that is mitred. Any other would jut out far.
const SHARPEST: f32 = -0.8;

fn add_quad(facets: &mut Vec<Facet>, [a, b, c, d]: [Vec3; 4], surface: Surface) {
    facets.extend([[a, b, c], [a, c, d]].map(|corners| Facet::flat(corners, surface)));
}

/// Ends that are within a centimetre on the ground, and on one floor, are one corner.
fn corner_of(end: Vec3) -> [i32; 3] {
    (end * Vec3::new(100.0, 1.0, 100.0) + 0.37).round().as_ivec3().into()
}

struct Wall {
    ends: [Vec3; 2],
    outwards: Vec2,
    height: f32,
}

/// An edge that only keeps heads from the underside of a flight has none.
fn wall_of(mesh: &Mesh, (triangle, edge): Side) -> Option<Wall> {
    let points = mesh.edge(triangle, edge);
    let ends = mesh.edge_in_space((triangle, edge));
    let outwards = (points[0] - points[1]).perp().normalize_or_zero();
    let middle = ends[0].midpoint(ends[1]);
    let beyond = mesh.locate(middle.xz() + outwards * WALL, Some(middle.y + BODY_HEIGHT), 0.0);
    let is_overhead = |place: Place| {
        let corners = mesh.triangles[place.triangle as usize].heights;
        let is_flight = mesh.stairs(place).is_some()
            || corners.iter().any(|&own| (own - corners[0]).abs() > 0.01);
        is_flight && (0.05..BODY_HEIGHT + 2.0 * SLAB).contains(&(mesh.height(place) - middle.y))
    };
    let height = if (ends[0].y - ends[1].y).abs() > 0.01 { PARAPET } else { DRAWN_WALL };
    (!beyond.is_some_and(is_overhead)).then_some(Wall { ends, outwards, height })
}

fn add_walls(mesh: &Mesh, facets: &mut Vec<Facet>) {
    let walls = Vec::from_iter(mesh.wall_edges().filter_map(|side| wall_of(mesh, side)));
    // By the corner that they start at, and by the one that they end at.
    let meeting = [0, 1].map(|end| {
        HashMap::<_, _>::from_iter(walls.iter().map(|wall| (corner_of(wall.ends[end]), wall)))
    });
    for &Wall { ends: [a, b], outwards, height } in &walls {
        let mitre = |end: usize| {
            let other = meeting[1 - end].get(&corner_of([a, b][end]))?;
            let cosine = outwards.dot(other.outwards);
            (cosine > SHARPEST && other.height == height)
                .then(|| (outwards + other.outwards) / (1.0 + cosine))
        };
        let [d, c] = [0, 1]
            .map(|end| [a, b][end] + (mitre(end).unwrap_or(outwards) * WALL).extend(0.0).xzy());
        let plan = [a, b, c, d];
        let bottom = plan.map(|point| point - Vec3::Y * SLAB);
        let top = plan.map(|point| point + Vec3::Y * height);
        add_quad(facets, top, Surface::Coping);
        add_quad(facets, [3, 2, 1, 0].map(|corner| bottom[corner]), Surface::Wall);
        let is_bare = [true, mitre(1).is_none(), true, mitre(0).is_none()];
        for from in (0..4).filter(|&side| is_bare[side]) {
            let to = (from + 1) % 4;
            add_quad(facets, [bottom[from], bottom[to], top[to], top[from]], Surface::Wall);
        }
    }
}

fn surface_of(mesh: &Mesh, [a, b, c]: [Vec3; 3]) -> Surface {
    let middle = (a + b + c) / 3.0;
    let is_riser = (b - a).cross(c - a).normalize_or_zero().y.abs() < 0.1;
    let place = mesh.locate(middle.xz(), Some(middle.y), ON_GROUND);
    let is_tread = place.is_some_and(|place| {
        mesh.stairs(place).is_some() && (mesh.height(place) - middle.y).abs() < SLAB
    });
    if is_riser || is_tread { Surface::Stairs } else { Surface::Floor }
}

/// `faces` are the upper sides of its floors and flights, and `blocks` the ground under its obstacles.
pub(super) fn facets(mesh: &Mesh, faces: &[[Vec3; 3]], blocks: &[[Vec3; 3]]) -> Vec<Facet> {
    let mut facets = Vec::new();
    for &corners in faces {
        facets.push(Facet::flat(corners, surface_of(mesh, corners)));
        let [a, b, c] = corners.map(|corner| corner - Vec3::Y * SLAB);
        facets.push(Facet::flat([a, c, b], Surface::Wall));
    }
    for corners in blocks {
        facets.push(Facet::flat(
            corners.map(|corner| corner + Vec3::Y * DRAWN_WALL),
            Surface::Coping,
        ));
    }
    add_walls(mesh, &mut facets);
    facets
}
