//! The slabs, stairs and walls that a building of polygons is drawn with. Nothing in the simulation meets them.

use std::collections::HashMap;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::scenery::{DRAWN_WALL, Facet, Surface};
use super::{Mesh, Place};

/// Metres. A wall stands beyond the edge of the floor, so that nobody is drawn in it.
const SLAB: f32 = 0.2;
const WALL: f32 = 0.1;
/// The most that a sharp corner juts out, in thicknesses of a wall.
const LONGEST_MITRE: f32 = 3.0;

fn add_quad(facets: &mut Vec<Facet>, [a, b, c, d]: [Vec3; 4], surface: Surface) {
    facets.extend([[a, b, c], [a, c, d]].map(|corners| Facet::flat(corners, surface)));
}

/// Ends that are within a centimetre on the ground, and on one floor, are one corner.
fn corner_of(end: Vec3) -> [i32; 3] {
    (end * Vec3::new(100.0, 1.0, 100.0) + 0.37).round().as_ivec3().into()
}

fn add_walls(mesh: &Mesh, facets: &mut Vec<Facet>) {
    let walls = Vec::from_iter(mesh.wall_edges().map(|(triangle, edge)| {
        let ends = mesh.edge(triangle, edge);
        let outwards = (ends[0] - ends[1]).perp().normalize_or_zero();
        (ends.map(|point| Vec3::from(mesh.position(Place { triangle, point }))), outwards)
    }));
    let mut meeting = HashMap::<_, Vec<Vec2>>::new();
    for (ends, outwards) in &walls {
        ends.iter().for_each(|&end| meeting.entry(corner_of(end)).or_default().push(*outwards));
    }
    for (ends, outwards) in walls {
        let mitre = |end: Vec3| match meeting[&corner_of(end)][..] {
            [one, other] => Some(
                ((one + other) / (1.0 + one.dot(other)).max(1e-3)).clamp_length_max(LONGEST_MITRE),
            ),
            _ => None,
        };
        let [a, b] = ends;
        let [c, d] =
            [b, a].map(|end| end + (mitre(end).unwrap_or(outwards) * WALL).extend(0.0).xzy());
        let plan = [a, b, c, d];
        let bottom = plan.map(|point| point - Vec3::Y * SLAB);
        let top = plan.map(|point| point + Vec3::Y * DRAWN_WALL);
        add_quad(facets, top, Surface::Coping);
        add_quad(facets, [3, 2, 1, 0].map(|corner| bottom[corner]), Surface::Wall);
        let is_bare = [true, mitre(b).is_none(), true, mitre(a).is_none()];
        for from in (0..4).filter(|&side| is_bare[side]) {
            let to = (from + 1) % 4;
            add_quad(facets, [bottom[from], bottom[to], top[to], top[from]], Surface::Wall);
        }
    }
}

fn surface_of(mesh: &Mesh, [a, b, c]: [Vec3; 3]) -> Surface {
    let middle = (a + b + c) / 3.0;
    let is_riser = (b - a).cross(c - a).normalize_or_zero().y.abs() < 0.1;
    let place = mesh.locate(middle.xz(), Some(middle.y), 0.005);
    let is_tread = place.is_some_and(|place| {
        mesh.stairs(place).is_some() && (mesh.height(place) - middle.y).abs() < SLAB
    });
    if is_riser || is_tread { Surface::Stairs } else { Surface::Floor }
}

/// `faces` are the upper sides of its floors and flights.
pub(super) fn facets(mesh: &Mesh, faces: &[[Vec3; 3]]) -> Vec<Facet> {
    let mut facets = Vec::new();
    for &corners in faces {
        facets.push(Facet::flat(corners, surface_of(mesh, corners)));
        let [a, b, c] = corners.map(|corner| corner - Vec3::Y * SLAB);
        facets.push(Facet::flat([a, c, b], Surface::Wall));
    }
    add_walls(mesh, &mut facets);
    facets
}
