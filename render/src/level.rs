//! A level on the GPU, whatever it is made of.

use teem_world::{Facet, Level, Surface};

use crate::course::GpuCourse;
use crate::facets::Facets;
use crate::frame::{CAMERA, Views};
use crate::glass::Glazing;
use crate::gpu::{Gpu, RenderError};
use crate::pieces::Pieces;
use crate::pipelines::Pipelines;
use crate::scenery::GpuScenery;
use crate::surfaces::Phase;
use crate::{FrameCounts, Scene};

#[derive(Default)]
pub(crate) struct GpuLevel {
    level: Option<Level>,
    ground: Vec<Facets>,
    /// These two are drawn after the shade under feet, which would otherwise show through them.
    walls: Vec<Facets>,
    barriers: Vec<Facets>,
    /// What those three are drawn with, for the sun and for the camera.
    facet_pipelines: Option<[wgpu::RenderPipeline; 2]>,
    scenery: GpuScenery,
    pub course: Option<GpuCourse>,
}

impl GpuLevel {
    /// Uploads what has changed. A buffer has at most `limit` bytes.
    pub fn upload(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        scene: &Scene,
        limit: usize,
    ) -> Result<(), RenderError> {
        let Some(level) = scene.level else {
            *self = Self::default();
            return Ok(());
        };
        if !self.level.as_ref().is_some_and(|old| old.is_alike(level)) {
            *self = Self::default();
            let course = level.course().map(|course| GpuCourse::new(gpu, pipelines, course, limit));
            self.course = course.transpose()?;
            match level.scenery() {
                Some(scenery) => self.scenery = GpuScenery::new(gpu, pipelines, scenery)?,
                None => {
                    let is_wall =
                        |facet: &Facet| matches!(facet.surface, Surface::Wall | Surface::Coping);
                    let (walls, ground) = level.facets().into_iter().partition(is_wall);
                    self.ground = Facets::upload(gpu, ground, limit);
                    self.walls = Facets::upload(gpu, walls, limit);
                }
            }
        }
        if self.level.replace(level.clone()).as_ref() != Some(level) {
            self.barriers = Facets::upload(gpu, level.barrier_facets(), limit);
        }
        let is_cut = scene.camera.cut_above.is_some();
        if let Some(scenery) = level.scenery() {
            self.scenery.choose_shaders(pipelines, scenery, is_cut);
        }
        let has_facets = self.ground.len() + self.walls.len() + self.barriers.len() > 0;
        self.facet_pipelines =
            has_facets.then(|| Facets::recipes(is_cut).map(|own| pipelines.get(own)));
        Ok(())
    }

    /// Finds what shows in each view.
    pub fn cull(&mut self, scene: &Scene, views: &Views, counts: &mut FrameCounts) {
        for view in views.all() {
            let cull = |pieces: &mut Pieces| {
                pieces.cull(view, scene.culls_level.then_some(views), scene.camera.cut())
            };
            for facets in self.ground.iter_mut().chain(&mut self.walls).chain(&mut self.barriers) {
                cull(&mut facets.pieces);
                let runs = &facets.pieces.runs[view];
                counts.draw_calls += runs.len();
                counts.level_triangles += runs.iter().map(|run| run.len()).sum::<usize>();
            }
            for gpu_mesh in &mut self.scenery.all {
                cull(&mut gpu_mesh.pieces);
            }
            if view == CAMERA {
                self.scenery.sort_translucent(views.lens.eye);
            }
            let [calls, triangles] = self.scenery.counts(view);
            counts.draw_calls += calls + self.course.as_ref().map_or(0, GpuCourse::calls);
            counts.level_triangles += triangles;
        }
    }

    /// `None` if it has no glass.
    pub fn glazing<'a>(&'a self, scene: &Scene<'a>, views: &Views) -> Option<Glazing<'a>> {
        let panes = &self.scenery.panes;
        let level = scene.level.filter(|_| !panes.is_empty())?;
        Some(Glazing { level, panes, eye: views.lens.eye, cut: scene.camera.cut() })
    }

    fn draw_facets(&self, pass: &mut wgpu::RenderPass, all: &[Facets], view: usize, phase: Phase) {
        if let Some(pipelines) = &self.facet_pipelines {
            for facets in all {
                facets.draw(pass, &pipelines[phase as usize], view);
            }
        }
    }

    /// All that anyone may stand on, for the sun or for the camera.
    pub fn draw_ground(&self, pass: &mut wgpu::RenderPass, view: usize, phase: Phase) {
        self.scenery.draw(pass, view, phase);
        if let Some(course) = &self.course {
            course.draw(pass, phase);
        }
        self.draw_facets(pass, &self.ground, view, phase);
    }

    pub fn draw_walls(&self, pass: &mut wgpu::RenderPass, view: usize, phase: Phase) {
        self.draw_facets(pass, &self.walls, view, phase);
        self.draw_facets(pass, &self.barriers, view, phase);
    }

    pub fn draw_glass(&self, pass: &mut wgpu::RenderPass) {
        self.scenery.draw(pass, CAMERA, Phase::Translucent);
    }
}
