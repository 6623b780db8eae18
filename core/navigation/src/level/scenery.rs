//! What a level looks like.

use glam::{Vec2, Vec3};

use super::contours::sides;
use super::geometry::corners_of_box;
use super::{BODY_HEIGHT, HeightField, Level, Mesh, Place, Ray, Scenery, Side, flat, masonry};

/// Metres. Walls are low, so that the crowd shows over them.
pub(super) const DRAWN_WALL: f32 = 1.2;
/// Metres of wall round a flat level's bounds.
const RIM: f32 = 0.3;

/// What a level was made from.
#[derive(Debug)]
pub(super) enum Origin {
    Flat,
    Terrain(HeightField),
    Course(Box<super::course::Course>),
    /// The triangles that are in the first of the mesh's solids, and what their file says that they look like.
    Triangles(Option<Scenery>),
    /// Floors and flights, whose edges stand for walls; and the ground that its obstacles cover.
    Building {
        faces: Vec<[Vec3; 3]>,
        blocks: Vec<[Vec3; 3]>,
    },
}

impl Origin {
    /// Whether it has walls that were given no height.
    pub fn has_bare_walls(&self) -> bool {
        matches!(self, Self::Flat | Self::Building { .. })
    }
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
    /// Made ground that [not everyone may enter](super::Ground::except), such as a road.
    Reserved,
    /// A building's treads and risers.
    Stairs,
    /// The top of a building's wall.
    Coping,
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
    pub(super) fn flat(corners: [Vec3; 3], surface: Surface) -> Self {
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

/// An upright sheet on an edge, facing away from its triangle.
fn panel(mesh: &Mesh, side: Side, height: f32, surface: Surface) -> [Facet; 2] {
    let [a, b] = mesh.edge_in_space(side);
    let up = Vec3::Y * height;
    [[a, a + up, b], [b, a + up, b + up]].map(|corners| Facet::flat(corners, surface))
}

/// The lids and the sides of these triangles of a mesh, in order, as a block.
fn raise(mesh: &Mesh, triangles: &[u32], height: f32, surface: Surface) -> Vec<Facet> {
    let mut facets = Vec::new();
    for &triangle in triangles {
        facets.push(lid(mesh, triangle, height, surface));
        for edge in 0..3 {
            if mesh
                .twin(triangle, edge)
                .is_none_or(|twin| triangles.binary_search(&twin.0).is_err())
            {
                facets.extend(panel(mesh, (triangle, edge), height, surface));
            }
        }
    }
    facets
}

/// The lid of a closed piece of a barrier, and those of its sides that no other hides.
pub(super) fn barrier_facets(mesh: &Mesh, piece: u32, height: f32) -> impl Iterator<Item = Facet> {
    let is_bare =
        move |&edge: &usize| mesh.twin(piece, edge).is_none_or(|twin| mesh.is_open(twin.0));
    let panels = (0..3)
        .filter(is_bare)
        .flat_map(move |edge| panel(mesh, (piece, edge), height, Surface::Barrier));
    [lid(mesh, piece, height, Surface::Barrier)].into_iter().chain(panels)
}

/// Everything within a flat level's bounds that is not its ground.
fn solid_of(mesh: &Mesh) -> Option<Mesh> {
    let corners = corners_of_box([mesh.buckets.min - RIM, mesh.buckets.max + RIM]);
    let mut walls: Vec<[Vec2; 2]> = sides(&corners).collect();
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
    let point = |x: usize, z: usize| field.vertex(z * width + x);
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

/// A triangle of a user's own, which is a floor if it is flat enough.
fn given(corners: &[Vec3; 3]) -> Facet {
    let facet = Facet::flat(*corners, Surface::Wall);
    if facet.normals[0][1] > 0.7 { Facet { surface: Surface::Floor, ..facet } } else { facet }
}

/// The facets of a mesh that has no barriers, with its bare walls so high.
fn facets_of(mesh: &Mesh, wall_height: f32) -> Vec<Facet> {
    let all = |mesh: &Mesh| 0..mesh.triangles.len() as u32;
    let mut facets = Vec::new();
    match &*mesh.origin {
        Origin::Flat => {
            facets.extend(all(mesh).map(|triangle| {
                let is_free = mesh.triangles[triangle as usize].limits == 0;
                lid(mesh, triangle, 0.0, if is_free { Surface::Floor } else { Surface::Reserved })
            }));
            if let Some(solid) = solid_of(mesh) {
                facets.extend(raise(
                    &solid,
                    &Vec::from_iter(all(&solid)),
                    wall_height,
                    Surface::Wall,
                ));
            }
        }
        // It is drawn from its own grid.
        Origin::Course(_) => {}
        Origin::Terrain(field) => add_terrain(field, &mut facets),
        Origin::Triangles(_) => {
            facets.extend(mesh.solids[0].get().iter().flat_map(|own| &own.triangles).map(given));
        }
        Origin::Building { faces, .. } => {
            facets.extend(faces.iter().map(given));
            for facet in
                mesh.wall_edges().flat_map(|wall| panel(mesh, wall, wall_height, Surface::Wall))
            {
                let [a, b, c] = facet.corners.map(Vec3::from);
                facets.extend([facet, Facet::flat([a, c, b], Surface::Wall)]);
            }
        }
    }
    facets
}

/// All that rays meet of a mesh that has no barriers.
pub(super) fn solid_facets(mesh: &Mesh, wall_height: f32) -> Vec<[Vec3; 3]> {
    match &*mesh.origin {
        Origin::Course(course) => course.solids(),
        _ => {
            facets_of(mesh, wall_height).iter().map(|facet| facet.corners.map(Vec3::from)).collect()
        }
    }
}

impl Mesh {
    /// Gives one that was baked from a file's triangles the looks of those.
    pub fn set_scenery(&mut self, scenery: Option<Scenery>) {
        self.origin = Origin::Triangles(scenery).into();
    }

    pub(super) fn set_blocks(&mut self, own: Vec<[Vec3; 3]>) {
        if let Some(Origin::Building { blocks, .. }) = std::sync::Arc::get_mut(&mut self.origin) {
            *blocks = own;
        }
    }
}

impl Level {
    /// The triangles to draw of its ground and walls. Two levels that are [alike](Self::is_alike) have the same.
    pub fn facets(&self) -> Vec<Facet> {
        match &*self.0.origin {
            Origin::Building { faces, blocks } => masonry::facets(self.0.uncut(), faces, blocks),
            _ => facets_of(self.0.uncut(), DRAWN_WALL),
        }
    }

    /// The same triangles with their own materials, if it is from a file that has any. Draw these in their place.
    pub fn scenery(&self) -> Option<&Scenery> {
        if let Origin::Triangles(scenery) = &*self.0.origin { scenery.as_ref() } else { None }
    }

    /// The triangles to draw of its closed barriers.
    pub fn barrier_facets(&self) -> Vec<Facet> {
        let is_closed = |&triangle: &u32| {
            !self.0.is_open(triangle) && self.0.triangles[triangle as usize].area() > 0.0
        };
        let closed = (0..self.0.triangles.len() as u32).filter(is_closed);
        closed.flat_map(|piece| barrier_facets(&self.0, piece, DRAWN_WALL)).collect()
    }

    /// Whether two levels differ only in their barriers.
    pub fn is_alike(&self, other: &Level) -> bool {
        std::sync::Arc::ptr_eq(&self.0.origin, &other.0.origin) && self.0.source == other.0.source
    }

    /// The least height of anything in a level.
    pub fn lowest(&self) -> f32 {
        self.0.lowest
    }

    /// Whether a level of triangles, or a building, has anything over the head of someone who stands here.
    pub fn is_indoors(&self, position: impl Into<[f32; 3]>) -> bool {
        let head = Vec3::from(position.into()) + Vec3::Y * (BODY_HEIGHT - 0.01);
        self.0.storeys.is_some()
            && self.cast(Ray::pick(head, Vec3::Y)).is_ok_and(|hit| hit.is_some())
    }
}
