//! A level's own meshes and materials on the GPU.

use std::ops::Range;

use glam::{Affine3A, Mat3A, Vec3, Vec4};
use teem_world::{Scenery, SceneryMesh};
use wgpu::BufferUsages;

use crate::frame::CAMERA;
use crate::gpu::{Gpu, RenderError};
use crate::material::BoundMaterial;
use crate::pieces::{Bounds, Pieces, TRIANGLES, bounds_of};
use crate::pipelines::Pipelines;
use crate::surfaces::{Phase, Shaders, Wearer, alphas};

/// About the most pieces that a level's glass is in. Each is sorted by depth, and takes a draw of its own.
const PANES: usize = 512;

type Placement = [[f32; 4]; 3];

fn placed(rows: &Placement, [min, max]: Bounds) -> Bounds {
    let rows = rows.map(Vec4::from);
    let matrix = Mat3A::from_cols_array_2d(&rows.map(|row| row.truncate().into())).transpose();
    let placement = Affine3A { matrix3: matrix, translation: rows.map(|row| row.w).into() };
    let middle = placement.transform_point3(min.midpoint(max));
    let reach = matrix.abs() * ((max - min) / 2.0);
    [middle - reach, middle + reach]
}

/// One mesh. Its pieces are runs of its copies, or of its triangles if it has only one.
pub(crate) struct GpuMesh {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    placements: wgpu::Buffer,
    triangles: u32,
    is_instanced: bool,
    pub pieces: Pieces,
    material: BoundMaterial,
    alphas: [f32; 2],
    /// Chosen with the first frame, and again when a cut comes or goes.
    shaders: Option<Shaders>,
}

impl GpuMesh {
    fn new(
        gpu: &Gpu,
        mesh: &SceneryMesh,
        material: BoundMaterial,
        alphas: [f32; 2],
        per_piece: usize,
    ) -> Result<Self, RenderError> {
        let point = |index: u32| Vec3::from(mesh.vertices[index as usize].position);
        let mut triangles = mesh.indices.as_chunks::<3>().0.to_vec();
        let mut placements = mesh.placements.clone();
        let pieces = match placements[..] {
            [only] => Pieces::new(&mut triangles, per_piece, |corners| {
                placed(&only, bounds_of(corners.map(point)))
            }),
            _ => {
                let own = bounds_of(mesh.indices.iter().copied().map(point));
                Pieces::new(&mut placements, per_piece / triangles.len().max(1), |rows| {
                    placed(rows, own)
                })
            }
        };
        Ok(Self {
            vertices: gpu.checked_buffer(
                "a level's vertices",
                BufferUsages::VERTEX,
                &mesh.vertices,
            )?,
            indices: gpu.checked_buffer("a level's triangles", BufferUsages::INDEX, &triangles)?,
            placements: gpu.checked_buffer(
                "a level's copies",
                BufferUsages::VERTEX,
                &placements,
            )?,
            triangles: triangles.len() as u32,
            is_instanced: placements.len() != 1,
            pieces,
            material,
            alphas,
            shaders: None,
        })
    }

    fn pipeline(&self, phase: Phase) -> Option<&wgpu::RenderPipeline> {
        self.shaders.as_ref()?.of(phase)
    }

    fn triangles_in(&self, run: &Range<u32>) -> usize {
        run.len() * if self.is_instanced { self.triangles as usize } else { 1 }
    }

    fn draw(&self, pass: &mut wgpu::RenderPass, phase: Phase, runs: &[Range<u32>]) {
        let Some(pipeline) = self.pipeline(phase) else { return };
        if runs.is_empty() {
            return;
        }
        pass.set_pipeline(pipeline);
        pass.set_bind_group(1, &self.material.group, &[]);
        pass.set_vertex_buffer(0, self.placements.slice(..));
        pass.set_vertex_buffer(1, self.vertices.slice(..));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
        for run in runs {
            if self.is_instanced {
                pass.draw_indexed(0..3 * self.triangles, 0, run.clone())
            } else {
                pass.draw_indexed(3 * run.start..3 * run.end, 0, 0..1)
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct GpuScenery {
    pub all: Vec<GpuMesh>,
    /// The box round each piece whose material is translucent.
    pub panes: Vec<Bounds>,
    /// What their shaders are for, once they have any.
    is_cut: Option<bool>,
    /// The mesh and the run of each translucent piece that shows, from the back to the front.
    translucent: Vec<(usize, Range<u32>)>,
}

impl GpuScenery {
    pub fn new(gpu: &Gpu, pipelines: &Pipelines, scenery: &Scenery) -> Result<Self, RenderError> {
        let mut bound = vec![None; scenery.materials.len()];
        let glass =
            scenery.meshes.iter().filter(|mesh| scenery.materials[mesh.material].is_translucent);
        let glass: usize = glass.map(|mesh| mesh.indices.len() / 3 * mesh.placements.len()).sum();
        let gpu_mesh = |mesh: &SceneryMesh| {
            let material = &scenery.materials[mesh.material];
            let alphas = alphas(gpu, material, mesh.vertices.iter().map(|vertex| vertex.colour[3]));
            let per_piece = if material.is_translucent { glass.div_ceil(PANES) } else { TRIANGLES };
            let bind = || BoundMaterial::new(gpu, pipelines, material);
            GpuMesh::new(
                gpu,
                mesh,
                bound[mesh.material].get_or_insert_with(bind).clone(),
                alphas,
                per_piece,
            )
        };
        let all: Vec<_> = scenery.meshes.iter().map(gpu_mesh).collect::<Result<_, _>>()?;
        let mut panes = Vec::new();
        for (gpu_mesh, mesh) in all.iter().zip(&scenery.meshes) {
            if scenery.materials[mesh.material].is_translucent {
                panes.extend(&gpu_mesh.pieces.bounds);
            }
        }
        Ok(Self { all, panes, ..Self::default() })
    }

    pub fn choose_shaders(&mut self, pipelines: &Pipelines, scenery: &Scenery, is_cut: bool) {
        if self.is_cut.replace(is_cut) == Some(is_cut) {
            return;
        }
        for (gpu_mesh, mesh) in self.all.iter_mut().zip(&scenery.meshes) {
            let material = &scenery.materials[mesh.material];
            gpu_mesh.shaders =
                Some(Shaders::new(pipelines, material, gpu_mesh.alphas, Wearer::Level { is_cut }));
        }
    }

    /// After they are culled.
    pub fn sort_translucent(&mut self, eye: Vec3) {
        self.translucent.clear();
        for (index, gpu_mesh) in self.all.iter().enumerate() {
            if gpu_mesh.pipeline(Phase::Translucent).is_some() {
                let runs = gpu_mesh.pieces.runs[CAMERA]
                    .iter()
                    .flat_map(|run| gpu_mesh.pieces.split(run.clone()));
                self.translucent.extend(runs.map(|run| (index, run)));
            }
        }
        self.translucent.sort_by_cached_key(|(index, run)| {
            std::cmp::Reverse(self.all[*index].pieces.middle_of(run.start).distance(eye).to_bits())
        });
    }

    /// The calls and the triangles of one view.
    pub fn counts(&self, view: usize) -> [usize; 2] {
        let phase = if view == CAMERA { Phase::Opaque } else { Phase::Shadow };
        let mut calls = if view == CAMERA { self.translucent.len() } else { 0 };
        let mut triangles = 0;
        for gpu_mesh in &self.all {
            let runs = &gpu_mesh.pieces.runs[view];
            calls += gpu_mesh.pipeline(phase).map_or(0, |_| runs.len());
            triangles += runs.iter().map(|run| gpu_mesh.triangles_in(run)).sum::<usize>();
        }
        [calls, triangles]
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, view: usize, phase: Phase) {
        if phase == Phase::Translucent {
            for (index, run) in &self.translucent {
                self.all[*index].draw(pass, phase, std::slice::from_ref(run));
            }
        } else {
            for gpu_mesh in &self.all {
                gpu_mesh.draw(pass, phase, &gpu_mesh.pieces.runs[view]);
            }
        }
    }
}
