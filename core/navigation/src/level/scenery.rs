//! What a level looks like.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::relief::probe;
use super::{BODY_HEIGHT, HeightField, Level, Mesh, Place, flat};

/// Metres. Walls are low, so that the crowd shows over them.
const WALL_HEIGHT: f32 = 1.2;
/// Metres of wall round a flat level's bounds.
const RIM: f32 = 0.3;

/// What a level was made from.
#[derive(Debug)]
pub(super) enum Origin {
    Flat,
    Terrain(HeightField),
    Course(Box<super::course::Course>),
    Triangles(Vec<[Vec3; 3]>),
}

/// What a facet is part of.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Surface {
    /// Made ground.
    Floor,
    /// Anything solid.
    Wall,
    /// One that is closed.
    Barrier,
    /// Natural ground, and what it multiplies speeds by.
    Terrain(f32),
}

/// One triangle to draw.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Facet {
    /// Anticlockwise, from its front.
    pub corners: [[f32; 3]; 3],
    /// At each corner.
    pub normals: [[f32; 3]; 3],
    /// What it is part of.
    pub surface: Surface,
}

impl Facet {
    fn flat(corners: [Vec3; 3], surface: Surface) -> Self {
        let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize_or(Vec3::Y);
        Self { corners: corners.map(Into::into), normals: [normal; 3].map(Into::into), surface }
    }
}

/// A triangle of the mesh, lifted.
fn lid(mesh: &Mesh, triangle: u32, lift: f32, surface: Surface) -> Facet {
    let [a, b, c] = mesh
        .corners(triangle)
        .map(|point| Vec3::from(mesh.position(Place { triangle, point })) + Vec3::Y * lift);
    Facet::flat([a, c, b], surface)
}

/// The lids and the sides of these triangles of a mesh, as a block.
fn raise(mesh: &Mesh, is_solid: impl Fn(u32) -> bool, surface: Surface, facets: &mut Vec<Facet>) {
    for triangle in (0..mesh.triangles.len() as u32).filter(|&triangle| is_solid(triangle)) {
        facets.push(lid(mesh, triangle, WALL_HEIGHT, surface));
        for edge in
            (0..3).filter(|&edge| !mesh.twin(triangle, edge).is_some_and(|twin| is_solid(twin.0)))
        {
            let [a, b] = mesh
                .edge(triangle, edge)
                .map(|point| Vec3::from(mesh.position(Place { triangle, point })));
            let up = Vec3::Y * WALL_HEIGHT;
            facets.extend(
                [[a, a + up, b], [b, a + up, b + up]].map(|corners| Facet::flat(corners, surface)),
            );
        }
    }
}

/// Everything within a flat level's bounds that is not its ground.
fn solid_of(mesh: &Mesh) -> Option<Mesh> {
    let min = mesh.buckets.min - RIM;
    let max = mesh.buckets.max + RIM;
    let corners = [min, min.with_x(max.x), max, min.with_y(max.y)];
    let mut walls: Vec<[Vec2; 2]> =
        (0..4).map(|side| [corners[side], corners[(side + 1) % 4]]).collect();
    for triangle in 0..mesh.triangles.len() as u32 {
        walls.extend(
            (0..3)
                .filter(|&edge| mesh.twin(triangle, edge).is_none())
                .map(|edge| mesh.edge(triangle, edge)),
        );
    }
    flat::triangulate(&walls, |point| {
        !mesh.near_any([point; 2]).any(|triangle| mesh.clamp(triangle, point) == point)
    })
    .ok()
}

fn add_terrain(field: &HeightField, facets: &mut Vec<Facet>) {
    let width = field.width;
    let depth = field.heights.len() / field.width;
    let point = |x: usize, z: usize| {
        Vec3::new(
            x as f32 * field.cell_size,
            field.heights[z * width + x],
            z as f32 * field.cell_size,
        )
    };
    let normal = |x: usize, z: usize| {
        let across = point((x + 1).min(width - 1), z) - point(x.saturating_sub(1), z);
        (point(x, (z + 1).min(depth - 1)) - point(x, z.saturating_sub(1)))
            .cross(across)
            .normalize_or(Vec3::Y)
    };
    for cell in 0..(width - 1) * (depth - 1) {
        let x = cell % (width - 1);
        let z = cell / (width - 1);
        let kind = field.kinds.get(cell).copied().unwrap_or(0);
        facets.extend(
            [[(x, z), (x, z + 1), (x + 1, z)], [(x + 1, z), (x, z + 1), (x + 1, z + 1)]].map(
                |corners| Facet {
                    corners: corners.map(|(x, z)| point(x, z).into()),
                    normals: corners.map(|(x, z)| normal(x, z).into()),
                    surface: Surface::Terrain(field.speeds[usize::from(kind)]),
                },
            ),
        );
    }
    // A skirt closes the gap to the plain that it stands on.
    let lowest = field.heights.iter().copied().fold(f32::MAX, f32::min);
    let along_x = (1..width).flat_map(|x| {
        [[point(x - 1, 0), point(x, 0)], [point(x, depth - 1), point(x - 1, depth - 1)]]
    });
    let along_z = (1..depth).flat_map(|z| {
        [[point(0, z), point(0, z - 1)], [point(width - 1, z - 1), point(width - 1, z)]]
    });
    for [a, b] in along_x.chain(along_z) {
        facets.extend(
            [[a, b, b.with_y(lowest)], [a, b.with_y(lowest), a.with_y(lowest)]]
                .map(|corners| Facet::flat(corners, Surface::Wall)),
        );
    }
}

impl Level {
    /// The triangles to draw of its ground and walls. Two levels that are [alike](Self::is_alike) have the same.
    pub fn facets(&self) -> Vec<Facet> {
        let mesh = &*self.0;
        let mut facets = Vec::new();
        match &*mesh.origin {
            Origin::Flat => {
                facets.extend(
                    (0..mesh.triangles.len() as u32)
                        .map(|triangle| lid(mesh, triangle, 0.0, Surface::Floor)),
                );
                solid_of(mesh)
                    .iter()
                    .for_each(|solid| raise(solid, |_| true, Surface::Wall, &mut facets));
            }
            // It is drawn from its own grid.
            Origin::Course(_) => {}
            Origin::Terrain(field) => add_terrain(field, &mut facets),
            Origin::Triangles(triangles) => facets.extend(triangles.iter().map(|&corners| {
                let facet = Facet::flat(corners, Surface::Wall);
                if facet.normals[0][1] > 0.7 {
                    Facet { surface: Surface::Floor, ..facet }
                } else {
                    facet
                }
            })),
        }
        facets
    }

    /// Those of its closed barriers.
    pub fn barrier_facets(&self) -> Vec<Facet> {
        let mut facets = Vec::new();
        raise(&self.0, |triangle| !self.0.is_open(triangle), Surface::Barrier, &mut facets);
        facets
    }

    /// Whether two levels differ only in their barriers.
    pub fn is_alike(&self, other: &Level) -> bool {
        std::sync::Arc::ptr_eq(&self.0.origin, &other.0.origin)
    }

    /// The least height of anything in a level.
    pub fn lowest(&self) -> f32 {
        self.0.lowest
    }
}

impl Level {
    /// Whether the mesh that it was made from has anything over the head of someone who stands here. It looks at every triangle.
    pub fn is_indoors(&self, position: impl Into<[f32; 3]>) -> bool {
        let (Origin::Triangles(triangles), position) =
            (&*self.0.origin, Vec3::from(position.into()))
        else {
            return false;
        };
        triangles
            .iter()
            .map(|triangle| probe(triangle, position.xz()))
            .any(|(height, inside)| inside >= 0.0 && height >= position.y + BODY_HEIGHT)
    }
}
