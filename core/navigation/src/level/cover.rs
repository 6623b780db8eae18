//! What covers the ground, where that changes from point to point: how fast it is, how deep, and what trails it takes.

use std::sync::Arc;

use glam::Vec2;
use teem_table::error::Error;

use super::Mesh;
use super::geometry::Polygon;
use super::grid::Grid;

/// One kind of ground.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Terrain {
    /// Its label, which others may share.
    pub name: String,
    /// 0 to 1. It multiplies speeds by √(0.35 ÷ friction), from 0.5 to 2.
    pub friction: f32,
    /// Metres that a body is drawn sunk into it.
    pub depth: f32,
    /// The name of the sound of sliding on it.
    pub sound: Option<String>,
    /// The file's number for the kind of that sound.
    pub sound_kind: i32,
    /// Whether moving over it throws up spray.
    pub spray: bool,
    /// Whether moving over it leaves marks.
    pub track_marks: bool,
    /// The images of a track's start, middle and end, as the file names or numbers them.
    pub track_images: [Option<String>; 3],
    /// Whether it mirrors the sky and the sun.
    pub shiny: bool,
}

/// The ground at one point.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Footing {
    /// Metres.
    pub height: f32,
    /// From 0 to 1, mixed from the terrains of the three nearest vertices.
    pub friction: f32,
    /// Metres that a body is drawn sunk, mixed as the friction is.
    pub depth: f32,
    /// The index in [`Course::terrains`](crate::Course::terrains) of the one that has the most weight.
    pub terrain: usize,
}

/// Kinds of ground, and where each lies.
#[derive(Clone, Debug, Default)]
pub struct Cover {
    /// Its terrains are indices into those below.
    pub grid: Grid,
    /// The kinds.
    pub terrains: Vec<Terrain>,
    /// The friction that leaves speeds as they are.
    pub usual_friction: f32,
    /// What it multiplies all speeds by.
    pub speed: f32,
}

impl Cover {
    /// The ground at a point. Beyond the edges, the nearest triangles go on.
    #[inline]
    pub fn footing(&self, point: Vec2) -> Footing {
        let corners = self.grid.corners(point);
        let mut footing =
            Footing { height: self.grid.height(&corners), friction: 0.0, depth: 0.0, terrain: 0 };
        let kinds = corners.map(|(vertex, _)| usize::from(self.grid.terrains[vertex]));
        let mut most = f32::MIN;
        for (kind, (_, weight)) in kinds.into_iter().zip(corners) {
            let Some(terrain) = self.terrains.get(kind) else { continue };
            footing.friction += terrain.friction * weight;
            footing.depth += terrain.depth * weight;
            let share: f32 =
                (0..3).filter(|&other| kinds[other] == kind).map(|other| corners[other].1).sum();
            if share > most {
                most = share;
                footing.terrain = kind;
            }
        }
        footing
    }

    /// What ground of this friction multiplies speeds by.
    #[inline]
    pub(crate) fn pace(&self, friction: f32) -> f32 {
        (self.usual_friction / friction.max(1e-3)).sqrt().clamp(0.5, 2.0) * self.speed
    }

    /// The ground's rise along a unit direction, over about a body's length.
    pub(crate) fn rise(&self, point: Vec2, direction: Vec2) -> f32 {
        let height = |offset: f32| self.grid.height(&self.grid.corners(point + direction * offset));
        height(0.5) - height(-0.5)
    }

    /// The mesh of its grid, less some small obstacles.
    pub fn into_mesh(self, obstacles: impl Iterator<Item = Vec<Vec2>>) -> Result<Mesh, Error> {
        let grid = &self.grid;
        let face = |corners: [usize; 3]| {
            let frictions =
                corners.map(|vertex| self.terrains[usize::from(grid.terrains[vertex])].friction);
            (corners.map(|vertex| vertex as u32), self.pace(frictions.iter().sum::<f32>() / 3.0))
        };
        let vertices = (0..grid.heights.len()).map(|index| grid.vertex(index)).collect();
        let mut mesh = Mesh::new(vertices, grid.triangles().map(face).collect())?;
        mesh.carve(obstacles.map(Polygon))?;
        mesh.cover = Some(Arc::new(self));
        Ok(mesh)
    }
}
