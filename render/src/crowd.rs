//! The draw calls for everyone in a frame.

use std::sync::Arc;

use teem_world::SharedPoses;
use wgpu::BufferUsages;
use wgpu::util::DrawIndexedIndirectArgs;

use crate::buffers::{Pages, Run};
use crate::frame::{CAMERA, VIEWS, Views};
use crate::glass::Glazing;
use crate::gpu::{Gpu, RenderError};
use crate::kind::SOLES;
use crate::member::Member;
use crate::mesh::{LEVELS, Meshes, UNSHADED};
use crate::pipelines::{Input, Manner, Pipelines, Recipe};
use crate::resident::{Batch, Joints, ResidentBatch};
use crate::surfaces::Phase;
use crate::{FrameCounts, Scene};

/// Frames for which what is not drawn is kept, as it may be back.
const PATIENCE: u32 = 3600;
const SMUDGES: Recipe =
    Recipe::new(Input::Members, "smudge_vertex", "smudge_fragment", Manner::BlendedStrips);
const CONTACTS: Recipe =
    Recipe::new(Input::Members, "contact_vertex", "contact_fragment", Manner::Blended);

/// One indirect draw, in each phase that its material shows in.
struct Call {
    rank: usize,
    meshes: Arc<Meshes>,
    level: usize,
    draw: usize,
    group: wgpu::BindGroup,
    instances: Run,
    /// Whether they are in front of the level's glass.
    is_in_front: bool,
    /// The index of its arguments.
    arguments: usize,
}

/// Dark patches on the ground under some characters.
struct Shade {
    pipeline: wgpu::RenderPipeline,
    /// For each character.
    vertices: u32,
    group: wgpu::BindGroup,
    instances: Run,
}

pub(crate) struct Crowd {
    /// The most bytes in a buffer.
    limit: usize,
    residents: Vec<ResidentBatch>,
    instances: Pages,
    arguments: Pages,
    calls: [Vec<Call>; VIEWS],
    /// The camera's calls that are translucent, in their order.
    translucent: Vec<usize>,
    shades: Vec<Shade>,
}

/// A frame's calls, as they are being listed.
struct Listing<'a> {
    gpu: &'a Gpu,
    instances: &'a Pages,
    /// The first of those that is not written yet.
    next: usize,
    calls: &'a mut [Vec<Call>; VIEWS],
    shades: &'a mut Vec<Shade>,
    arguments: Vec<DrawIndexedIndirectArgs>,
    counts: &'a mut FrameCounts,
}

impl Listing<'_> {
    /// Sends one list of members, and makes a call for each of their materials.
    fn add_list(&mut self, resident: &ResidentBatch, page: usize, view: usize, level: usize) {
        let list = &resident.lists[page][view][level];
        self.counts.upload_bytes += self.instances.write(self.gpu, self.next, list);
        let first = self.next;
        self.next += list.len();
        let phase = if view == CAMERA { Phase::Opaque } else { Phase::Shadow };
        let in_front = if view == CAMERA { resident.in_front[page][level] } else { 0 };
        let glass = self.next - in_front;
        let parts = [(first..glass, false), (glass..self.next, true)];
        let parts = &parts[..if in_front > 0 { 2 } else { 1 }];
        for (index, draw) in resident.meshes.levels[level].iter().enumerate() {
            self.counts.triangles += list.len() * draw.indices.len() / 3;
            for (members, is_in_front) in parts.iter().cloned() {
                for run in self.instances.runs(members) {
                    self.arguments.push(DrawIndexedIndirectArgs {
                        index_count: draw.indices.len() as u32,
                        instance_count: run.count,
                        first_index: draw.indices.start,
                        ..Default::default()
                    });
                    self.counts.draw_calls += usize::from(draw.shaders.of(phase).is_some());
                    self.calls[view].push(Call {
                        rank: resident.rank,
                        meshes: resident.meshes.clone(),
                        level,
                        draw: index,
                        group: resident.groups[page].clone(),
                        instances: run,
                        is_in_front,
                        arguments: self.arguments.len() - 1,
                    });
                }
            }
        }
    }

    /// Adds the shade under those in the camera's lists, which must be the last that were sent.
    fn add_shades(
        &mut self,
        resident: &ResidentBatch,
        page: usize,
        scene: &Scene,
        pipelines: &Pipelines,
    ) {
        let lists = &resident.lists[page][CAMERA];
        let count = |levels: &[Vec<Member>]| levels.iter().map(Vec::len).sum::<usize>();
        let first = self.next - count(lists);
        let near = first + count(&lists[..UNSHADED]);
        let shades = [
            (scene.lighting.shadows, SMUDGES, 4, first..self.next),
            (scene.lighting.contact_shading, CONTACTS, 6 * (1 + SOLES as u32), first..near),
        ];
        for (is_wanted, recipe, vertices, members) in shades {
            if is_wanted {
                self.shades.extend(self.instances.runs(members).map(|instances| Shade {
                    pipeline: pipelines.get(recipe),
                    vertices,
                    group: resident.groups[page].clone(),
                    instances,
                }));
            }
        }
    }
}

fn batches<'a>(scene: &'a Scene) -> impl Iterator<Item = Batch<'a>> {
    let people = scene.poses.batches().enumerate().map(|(index, batch)| Batch {
        character: batch.character(),
        instances: batch.instances(),
        joints: Joints::new(batch.joints(), batch.compact_joints()),
        sliders: batch.sliders(),
        shared: Some(batch.shared()),
        carriers: &[],
        paints: scene.colouring.map_or(&[], |colouring| colouring.of_batch(index)),
    });
    let items = scene.poses.items().map(|batch| Batch {
        character: batch.character(),
        instances: batch.instances(),
        joints: Joints::new(batch.joints(), None),
        sliders: batch.sliders(),
        shared: None,
        carriers: batch.carrier_positions(),
        paints: &[],
    });
    people.chain(items)
}

impl Crowd {
    pub fn new(limit: usize) -> Self {
        let stride = size_of::<Member>();
        Self {
            limit,
            residents: Vec::new(),
            instances: Pages::new(BufferUsages::VERTEX, stride, limit / stride),
            arguments: Pages::new(
                BufferUsages::INDIRECT,
                size_of::<DrawIndexedIndirectArgs>(),
                u32::MAX as usize,
            ),
            calls: Default::default(),
            translucent: Vec::new(),
            shades: Vec::new(),
        }
    }

    /// A resident batch of this look that the frame has not used yet. Its meshes are made only if no other has them.
    fn resident_for(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        batch: &Batch,
    ) -> Result<&mut ResidentBatch, RenderError> {
        let alike = || {
            self.residents
                .iter()
                .enumerate()
                .filter(|(_, resident)| resident.meshes.character == *batch.character)
        };
        let free = alike()
            .filter(|(_, resident)| resident.idle > 0 && resident.units == batch.joints.units)
            .min_by_key(|(_, resident)| {
                Some(resident.epoch) != batch.shared.map(SharedPoses::epoch)
            });
        let index = match free {
            Some((index, _)) => index,
            None => {
                let meshes = match alike().next() {
                    Some((_, resident)) => resident.meshes.clone(),
                    None => Arc::new(Meshes::new(gpu, pipelines, batch.character)?),
                };
                self.residents.push(ResidentBatch::new(
                    gpu,
                    meshes,
                    batch.joints.units,
                    self.limit,
                ));
                self.residents.len() - 1
            }
        };
        Ok(&mut self.residents[index])
    }

    pub fn prepare(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        scene: &Scene,
        views: &Views,
        glazing: Option<Glazing>,
        counts: &mut FrameCounts,
    ) -> Result<(), RenderError> {
        self.residents.retain_mut(|resident| {
            resident.idle += 1;
            resident.idle < PATIENCE
        });
        for (rank, batch) in batches(scene).enumerate() {
            let resident = self.resident_for(gpu, pipelines, &batch)?;
            resident.idle = 0;
            resident.stands = batch.shared.is_some();
            resident.rank = rank;
            counts.upload_bytes += resident.upload(gpu, pipelines, &batch);
            let shown = resident.sort(&batch, scene, views, glazing);
            if resident.stands {
                counts.drawn += shown;
            }
        }
        self.list_calls(gpu, pipelines, scene, views, counts);
        self.order_calls();
        counts.draw_calls += self.shades.len() + self.translucent.len();
        Ok(())
    }

    /// Sends the lists, and makes a call for each of their materials, however few are in them.
    fn list_calls(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        scene: &Scene,
        views: &Views,
        counts: &mut FrameCounts,
    ) {
        let mut drawn = Vec::from_iter(self.residents.iter().filter(|resident| resident.idle == 0));
        drawn.sort_by_key(|resident| resident.rank);
        let lists = drawn.iter().flat_map(|resident| &resident.lists).flatten().flatten();
        self.instances.fit(gpu, lists.map(Vec::len).sum());
        self.calls.iter_mut().for_each(Vec::clear);
        self.shades.clear();
        let mut listing = Listing {
            gpu,
            instances: &self.instances,
            next: 0,
            calls: &mut self.calls,
            shades: &mut self.shades,
            arguments: Vec::new(),
            counts,
        };
        for resident in drawn {
            for page in 0..resident.groups.len() {
                for view in views.all() {
                    for level in 0..LEVELS {
                        listing.add_list(resident, page, view, level);
                    }
                }
                if resident.stands {
                    listing.add_shades(resident, page, scene, pipelines);
                }
            }
        }
        let arguments = listing.arguments;
        self.arguments.fit(gpu, arguments.len());
        counts.upload_bytes += self.arguments.write(gpu, 0, &arguments);
    }

    fn order_calls(&mut self) {
        // Some adapters shade an edge by what was drawn before it, so the order must not depend on pages or on earlier frames.
        let calls = &mut self.calls[CAMERA];
        calls.sort_by_key(|call| (call.rank, call.level, call.draw));
        self.translucent.clear();
        self.translucent.extend((0..calls.len()).filter(|&index| {
            let Call { meshes, level, draw, .. } = &calls[index];
            meshes.levels[*level][*draw].shaders.of(Phase::Translucent).is_some()
        }));
        self.translucent.sort_by_key(|&index| std::cmp::Reverse(calls[index].level));
    }

    fn issue(&self, pass: &mut wgpu::RenderPass, call: &Call, phase: Phase) {
        let Call { meshes, group, instances, .. } = call;
        let draw = &meshes.levels[call.level][call.draw];
        let Some(pipeline) = draw.shaders.of(phase) else { return };
        pass.set_pipeline(pipeline);
        pass.set_bind_group(1, &draw.material.group, &[]);
        pass.set_bind_group(2, group, &[]);
        pass.set_vertex_buffer(0, instances.buffer.slice(instances.offset..));
        pass.set_vertex_buffer(1, meshes.vertices.slice(..));
        pass.set_index_buffer(meshes.indices.slice(..), wgpu::IndexFormat::Uint32);
        let offset = call.arguments * size_of::<DrawIndexedIndirectArgs>();
        pass.draw_indexed_indirect(&self.arguments.buffers[0], offset as u64);
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, view: usize, phase: Phase) {
        for call in &self.calls[view] {
            self.issue(pass, call, phase);
        }
    }

    /// What is translucent of those who are in front of the level's glass, or of the others.
    pub fn draw_translucent(&self, pass: &mut wgpu::RenderPass, is_in_front: bool) {
        let calls = self.translucent.iter().map(|&index| &self.calls[CAMERA][index]);
        for call in calls.filter(|call| call.is_in_front == is_in_front) {
            self.issue(pass, call, Phase::Translucent);
        }
    }

    /// After the ground, and before those who stand on it.
    pub fn draw_shades(&self, pass: &mut wgpu::RenderPass) {
        for Shade { pipeline, vertices, group, instances } in &self.shades {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(2, group, &[]);
            pass.set_vertex_buffer(0, instances.buffer.slice(instances.offset..));
            pass.draw(0..*vertices, 0..instances.count);
        }
    }
}
