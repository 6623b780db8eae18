//! Triangles of a level that have no material, and are coloured by what they are.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use teem_world::{Facet, Surface};
use wgpu::BufferUsages;

use crate::gpu::Gpu;
use crate::pieces::{Pieces, TRIANGLES, bounds_of};
use crate::pipelines::{Input, Manner, Recipe};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct FacetVertex {
    position: Vec3,
    normal: Vec3,
    /// Linear, and then 1 where it is paved.
    colour: [f32; 4],
}

fn colour(surface: Surface, normal: Vec3) -> [f32; 4] {
    const GRASS: Vec3 = Vec3::new(0.13, 0.2, 0.06);
    match surface {
        Surface::Wall => [0.5, 0.46, 0.4, 0.0],
        Surface::Coping => [0.17, 0.155, 0.14, 0.0],
        Surface::Stairs => [0.4, 0.29, 0.18, 0.0],
        Surface::Reserved => [0.09, 0.09, 0.1, 0.0],
        Surface::Barrier => [0.36, 0.17, 0.08, 0.0],
        Surface::Terrain(0.0) => [0.04, 0.12, 0.22, 0.0],
        // Mud where it is slow, a road where it is fast, and rock where it is steep.
        Surface::Terrain(speed) => {
            let other =
                if speed < 1.0 { Vec3::new(0.13, 0.08, 0.04) } else { Vec3::new(0.36, 0.31, 0.22) };
            let ground = GRASS.lerp(other, (3.0 * (speed - 1.0).abs()).min(1.0));
            ground
                .lerp(Vec3::new(0.22, 0.21, 0.2), ((0.82 - normal.y) * 6.0).clamp(0.0, 1.0))
                .extend(0.0)
                .into()
        }
        _ => [0.33, 0.32, 0.29, 1.0],
    }
}

/// As many as fit in one buffer.
pub(crate) struct Facets {
    vertices: wgpu::Buffer,
    pub pieces: Pieces,
}

impl Facets {
    /// A buffer has at most `limit` bytes.
    pub fn upload(gpu: &Gpu, mut facets: Vec<Facet>, limit: usize) -> Vec<Self> {
        let vertices = |facet: &Facet| {
            [0, 1, 2].map(|corner| FacetVertex {
                position: facet.corners[corner].into(),
                normal: facet.normals[corner].into(),
                colour: colour(facet.surface, facet.normals[corner].into()),
            })
        };
        let upload = |facets: &mut [Facet]| {
            let pieces =
                Pieces::new(facets, TRIANGLES, |facet| bounds_of(facet.corners.map(Vec3::from)));
            let vertices = Vec::from_iter(facets.iter().flat_map(vertices));
            Self {
                vertices: gpu.buffer(BufferUsages::VERTEX, bytemuck::cast_slice(&vertices)),
                pieces,
            }
        };
        facets.chunks_mut((limit / size_of::<[FacetVertex; 3]>()).max(1)).map(upload).collect()
    }

    /// For the sun and for the camera.
    pub fn recipes(is_cut: bool) -> [Recipe; 2] {
        let recipe =
            |fragment, manner| Recipe::new(Input::Facets, "facet_vertex", fragment, manner);
        if is_cut {
            [
                recipe("facet_tested_caster_fragment", Manner::Shadow),
                recipe("facet_tested_fragment", Manner::Opaque(None)),
            ]
        } else {
            [
                Recipe::caster(Input::Facets, "facet_vertex"),
                recipe("facet_fragment", Manner::Opaque(None)),
            ]
        }
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline, view: usize) {
        pass.set_pipeline(pipeline);
        pass.set_vertex_buffer(0, self.vertices.slice(..));
        for run in &self.pieces.runs[view] {
            pass.draw(3 * run.start..3 * run.end, 0..1);
        }
    }
}
