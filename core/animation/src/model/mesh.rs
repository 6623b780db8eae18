//! Meshes, their morph targets and their dyes.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DVec3, Vec3};
use teem_table::limits;

/// A vertex as the GPU takes it, in 68 bytes. Rigid parts are skinned too, to one joint.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// In the mesh's space.
    pub position: [f32; 3],
    /// Of unit length.
    pub normal: [f32; 3],
    /// Texture coordinates.
    pub uv: [f32; 2],
    /// Indices into the skeleton.
    pub joints: [u16; 4],
    /// Heaviest first, summing to 1.
    pub weights: [f32; 4],
    /// Linear RGBA, as fractions of 65,535.
    pub colour: [u16; 4],
    /// Which of the colours that vary between characters it takes, from 1, or 0 for none.
    pub dye: u32,
}

impl Default for Vertex {
    fn default() -> Self {
        Self { weights: [1.0, 0.0, 0.0, 0.0], colour: [u16::MAX; 4], ..Self::zeroed() }
    }
}

impl Vertex {
    /// Where it is under these skinning matrices.
    #[doc(hidden)]
    pub fn skinned(&self, skin: &[DAffine3]) -> DVec3 {
        let position = Vec3::from(self.position).as_dvec3();
        let influences = self.joints.iter().zip(self.weights).filter(|(_, weight)| *weight > 0.0);
        influences
            .map(|(&joint, weight)| {
                skin[usize::from(joint)].transform_point3(position) * f64::from(weight)
            })
            .sum()
    }
}

/// Gives each vertex the area-weighted normal of its triangles.
pub fn smooth_normals(vertices: &mut [Vertex], indices: &[u32]) {
    let mut sums = vec![DVec3::ZERO; vertices.len()];
    for triangle in indices.as_chunks::<3>().0 {
        let [a, b, c] =
            triangle.map(|index| Vec3::from(vertices[index as usize].position).as_dvec3());
        triangle.iter().for_each(|&index| sums[index as usize] += (b - a).cross(c - a));
    }
    for (vertex, sum) in vertices.iter_mut().zip(sums) {
        vertex.normal = sum.normalize_or(DVec3::Y).as_vec3().into();
    }
}

/// Triangles with one material. Their fronts wind anticlockwise.
#[derive(Clone, Debug, Default)]
pub struct Part {
    /// The name to hide it by.
    pub name: String,
    /// An index into the model's materials.
    pub material: usize,
    /// The joint that a rigid part hangs from.
    pub joint: Option<usize>,
    /// The vertices.
    pub vertices: Vec<Vertex>,
    /// Three per triangle.
    pub indices: Vec<u32>,
    /// Its morph targets.
    pub morphs: Vec<Morph>,
    /// For each vertex, if a texture of its material takes the second set of coordinates.
    pub second_uvs: Vec<[f32; 2]>,
    /// Where its file says that it comes from, if other parts may come from there too.
    pub copies: Option<Copies>,
}

/// A part's vertices and triangles, as one or more copies of a file's mesh, one after another.
#[derive(Clone, Debug)]
pub struct Copies {
    /// The mesh's number in the file, and that of the faces in it that have one material.
    pub shape: [usize; 2],
    /// From the mesh's space to that of the part's vertices.
    pub transforms: Vec<DAffine3>,
}

impl Copies {
    /// One, as it is in the file.
    pub fn one(shape: [usize; 2]) -> Self {
        Self { shape, transforms: vec![DAffine3::IDENTITY] }
    }
}

/// What one slider does to one part.
#[derive(Clone, Debug)]
pub struct Morph {
    /// An index into the model's sliders.
    pub slider: usize,
    /// For each vertex, what a value of 1 adds to its position and to its normal.
    pub changes: Vec<[[f32; 3]; 2]>,
}

/// The weight of a morph target.
#[derive(Clone, Debug)]
pub struct Slider {
    /// The name in the file, or else that of its part and its index.
    pub name: String,
    /// Its value where no clip says otherwise.
    pub rest: f32,
}

impl Slider {
    /// Adds one to a model's, and returns its index. The second of a name is called `PART/NAME`.
    pub fn add(all: &mut Vec<Self>, part: &str, name: &str, rest: f32) -> Result<usize, String> {
        if all.len() == limits::SLIDERS {
            return Err(format!(
                "there are over {} morph targets, which is the limit",
                limits::SLIDERS
            ));
        }
        let is_taken = all.iter().any(|slider| slider.name == name);
        let name = if is_taken { format!("{part}/{name}") } else { name.into() };
        all.push(Self { name, rest: rest.clamp(-limits::WEIGHT, limits::WEIGHT) });
        Ok(all.len() - 1)
    }
}

/// A colour that each character picks by four bits of its variation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dye {
    /// What a [`Dyeing`](crate::Dyeing) can call it, or nothing.
    pub name: &'static str,
    /// Whether a character's tint multiplies it. Where any dye has this, the tint paints nothing else.
    pub is_tinted: bool,
    /// The lowest of those bits. Dyes that share it change together, as a shirt and its sleeves.
    pub shift: u32,
    /// sRGB. `None` shows the model's first dye, as bare skin below a short sleeve.
    pub colours: [Option<[u8; 3]>; Dye::COLOURS],
}

impl Dye {
    /// The most that a model has.
    pub const MOST: usize = 16;
    /// The colours of each: one for each value of four bits.
    pub const COLOURS: usize = 16;
}
