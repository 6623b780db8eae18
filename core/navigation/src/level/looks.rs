//! A level's own meshes and materials.

use bytemuck::{Pod, Zeroable};
use teem_table::material::Material;

/// What a level's file looks like, from [`Level::scenery`](super::Level::scenery).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Scenery {
    /// What the file repeats is here once. All the rest of one material is one mesh.
    pub meshes: Vec<SceneryMesh>,
    /// What those refer to.
    pub materials: Vec<Material>,
}

/// Triangles of one material, and where their copies stand.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SceneryMesh {
    /// In the mesh's own space.
    pub vertices: Vec<SceneryVertex>,
    /// Three for each triangle. Fronts wind anticlockwise.
    pub indices: Vec<u32>,
    /// An index into [`Scenery::materials`].
    pub material: usize,
    /// For each copy, the top three rows of its matrix to the world, in metres. None mirrors.
    pub placements: Vec<[[f32; 4]; 3]>,
}

/// A vertex of a level, in 48 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct SceneryVertex {
    /// In the mesh's space.
    pub position: [f32; 3],
    /// Of unit length.
    pub normal: [f32; 3],
    /// The first and the second set of texture coordinates.
    pub uvs: [[f32; 2]; 2],
    /// Linear RGBA, as fractions of 65,535.
    pub colour: [u16; 4],
}
