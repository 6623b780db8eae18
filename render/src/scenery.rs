//! A level on the GPU.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use teem_world::{Facet, Level, Surface};
use wgpu::BufferUsages;

use crate::course::Slopes;
use crate::gpu::{Gpu, RenderError};
use crate::pipelines::Pipelines;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SceneryVertex {
    position: Vec3,
    normal: Vec3,
    /// Linear, and then 1 where it is paved.
    colour: [f32; 4],
}

fn colour(surface: Surface, normal: Vec3) -> [f32; 4] {
    const GRASS: Vec3 = Vec3::new(0.13, 0.2, 0.06);
    match surface {
        Surface::Wall => [0.5, 0.46, 0.4, 0.0],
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

/// Buffers, and how many vertices each has.
fn upload(gpu: &Gpu, facets: &[Facet], limit: usize) -> Vec<(wgpu::Buffer, u32)> {
    let vertices = |facet: &Facet| {
        [0, 1, 2].map(|corner| SceneryVertex {
            position: facet.corners[corner].into(),
            normal: facet.normals[corner].into(),
            colour: colour(facet.surface, facet.normals[corner].into()),
        })
    };
    let buffer = |facets: &[Facet]| {
        let vertices: Vec<_> = facets.iter().flat_map(vertices).collect();
        (gpu.buffer(BufferUsages::VERTEX, bytemuck::cast_slice(&vertices)), vertices.len() as u32)
    };
    facets.chunks((limit / size_of::<[SceneryVertex; 3]>()).max(1)).map(buffer).collect()
}

#[derive(Default)]
pub(crate) struct Scenery {
    level: Option<Level>,
    ground: Vec<(wgpu::Buffer, u32)>,
    barriers: Vec<(wgpu::Buffer, u32)>,
    pub slopes: Option<Slopes>,
}

impl Scenery {
    /// Uploads what has changed. A buffer has at most `limit` bytes.
    pub fn prepare(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        level: Option<&Level>,
        limit: usize,
    ) -> Result<(), RenderError> {
        let Some(level) = level else {
            *self = Self::default();
            return Ok(());
        };
        if !self.level.as_ref().is_some_and(|old| old.is_alike(level)) {
            let slopes = level.course().map(|course| Slopes::new(gpu, pipelines, course, limit));
            self.slopes = slopes.transpose()?;
            self.ground = upload(gpu, &level.facets(), limit);
        }
        if self.level.replace(level.clone()).as_ref() != Some(level) {
            self.barriers = upload(gpu, &level.barrier_facets(), limit);
        }
        Ok(())
    }

    pub fn calls(&self) -> usize {
        self.ground.len() + self.barriers.len() + self.slopes.as_ref().map_or(0, Slopes::calls)
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, pipelines: &Pipelines, is_shadow: bool) {
        self.slopes.iter().for_each(|slopes| slopes.draw(pass, pipelines, is_shadow));
        for (buffer, count) in self.ground.iter().chain(&self.barriers) {
            pass.set_pipeline(&pipelines.scenery[usize::from(is_shadow)]);
            pass.set_vertex_buffer(0, buffer.slice(..));
            pass.draw(0..*count, 0..1);
        }
    }
}
