//! Uploads the poses of a frame, and sorts everyone into lists by view and mesh level.

use std::sync::Arc;

use glam::Vec3;
use teem_world::{Character, CompactJoint, CompactJoints, Instance, JointMatrix, SharedPoses};
use wgpu::BufferUsages;
use wgpu::util::DrawIndexedIndirectArgs;

use crate::buffers::{Pages, Run};
use crate::camera::Lens;
use crate::cascades::{CASCADES, Cascade};
use crate::gpu::{Gpu, RenderError};
use crate::mesh::{LEVELS, Meshes};
use crate::pipelines::Pipelines;
use crate::{FrameCounts, Scene};

/// The camera's view comes after the sun's.
pub(crate) const CAMERA: usize = CASCADES;
/// Frames for which what is not drawn is kept, as it may be back.
const PATIENCE: u32 = 3600;
const LEVEL_TINTS: [[u8; 4]; LEVELS] = [
    [255; 4],
    [90, 255, 90, 255],
    [90, 140, 255, 255],
    [255, 255, 60, 255],
    [255, 150, 40, 255],
    [255, 50, 50, 255],
];

/// A pose buffer in either form.
#[derive(Clone, Copy)]
struct Joints<'a> {
    bytes: &'a [u8],
    /// Those of the compact form.
    units: Option<[f32; 2]>,
}

impl<'a> Joints<'a> {
    fn new(matrices: &'a [JointMatrix], compact: Option<CompactJoints<'a>>) -> Self {
        match compact {
            Some(compact) => {
                Self { bytes: bytemuck::cast_slice(compact.joints), units: Some(compact.units) }
            }
            None => Self { bytes: bytemuck::cast_slice(matrices), units: None },
        }
    }
}

fn bytes_per_pose(character: &Character, units: Option<[f32; 2]>) -> usize {
    character.joint_count()
        * if units.is_some() { size_of::<CompactJoint>() } else { size_of::<JointMatrix>() }
}

/// Characters or items that have one look.
struct Batch<'a> {
    character: &'a Character,
    instances: &'a [Instance],
    joints: Joints<'a>,
    sliders: &'a [f32],
    /// Items have none.
    shared: Option<&'a SharedPoses>,
}

/// What a batch has on the GPU.
struct Troop {
    meshes: Arc<Meshes>,
    /// The shared poses, room for more of them, and then the others.
    joints: Pages,
    sliders: Pages,
    /// Those of its joints, and the same for the shaders.
    units: Option<[f32; 2]>,
    unit_buffer: wgpu::Buffer,
    groups: Vec<wgpu::BindGroup>,
    /// The epoch of the shared poses that are there, how many they are, and how many there is room for.
    epoch: u64,
    sent: usize,
    room: usize,
    /// By page, view and level.
    lists: Vec<[[Vec<Instance>; LEVELS]; CASCADES + 1]>,
    stands: bool,
    /// The place of its batch in this frame.
    rank: usize,
    /// Frames since it was drawn.
    idle: u32,
}

impl Troop {
    fn new(gpu: &Gpu, meshes: Arc<Meshes>, units: Option<[f32; 2]>, limit: usize) -> Self {
        let strides = [
            bytes_per_pose(&meshes.character, units),
            meshes.character.slider_count() * size_of::<f32>(),
        ];
        let [joints, sliders] = strides.map(|stride| {
            Pages::new(BufferUsages::STORAGE, stride, limit / strides[0].max(strides[1]))
        });
        Self {
            meshes,
            joints,
            sliders,
            units,
            unit_buffer: gpu
                .buffer(BufferUsages::UNIFORM, bytemuck::bytes_of(&[units.unwrap_or_default(); 2])),
            groups: Vec::new(),
            epoch: 0,
            sent: 0,
            room: 0,
            lists: Vec::new(),
            stands: false,
            rank: 0,
            idle: 0,
        }
    }

    /// Returns how many bytes it sent.
    fn upload(&mut self, gpu: &Gpu, pipelines: &Pipelines, batch: &Batch) -> usize {
        let pose_bytes = bytes_per_pose(batch.character, self.units);
        let slider_count = batch.character.slider_count();
        let (epoch, joints, sliders) = batch.shared.map_or((0, &[][..], &[][..]), |shared| {
            (
                shared.epoch(),
                Joints::new(shared.joints(), shared.compact_joints()).bytes,
                shared.sliders(),
            )
        });
        let shared = joints.len() / pose_bytes;
        self.room = if shared > self.room { shared + shared / 2 } else { self.room };
        let [is_new, _] = [&mut self.joints, &mut self.sliders]
            .map(|pages| pages.fit(gpu, self.room + batch.instances.len()));
        if is_new {
            let bind = |(joints, sliders): (&wgpu::Buffer, &wgpu::Buffer)| {
                gpu.bind(
                    &pipelines.crowd_layout,
                    &[
                        joints,
                        &self.meshes.kind,
                        sliders,
                        &self.meshes.morphs,
                        joints,
                        &self.unit_buffer,
                    ]
                    .map(wgpu::Buffer::as_entire_binding),
                )
            };
            self.groups = self.joints.buffers.iter().zip(&self.sliders.buffers).map(bind).collect();
        }
        let sent = if is_new || epoch != self.epoch { 0 } else { self.sent };
        (self.epoch, self.sent) = (epoch, shared);
        self.joints.write(gpu, sent, &joints[sent * pose_bytes..])
            + self.sliders.write(gpu, sent, &sliders[sent * slider_count..])
            + self.joints.write(gpu, self.room, batch.joints.bytes)
            + self.sliders.write(gpu, self.room, batch.sliders)
    }

    fn sort(&mut self, batch: &Batch, lens: &Lens, cascades: &[Cascade], shows_detail: bool) {
        let (reach, per_page) = (batch.character.reach(), self.joints.per_page as u32);
        self.lists.resize_with(self.groups.len(), Default::default);
        self.lists.iter_mut().flatten().flatten().for_each(Vec::clear);
        let own = batch.instances.iter().zip(self.room as u32..);
        let shared = batch
            .shared
            .into_iter()
            .flat_map(SharedPoses::instances)
            .map(|instance| (instance, instance.pose));
        let slant = (lens.forward + lens.right + lens.up).length_recip();
        own.chain(shared).for_each(|(instance, pose)| {
            let (offset, radius) =
                (Vec3::from(instance.position) - lens.eye, reach * instance.scale);
            let tolerance =
                (offset.dot(lens.forward).max(offset.length() * slant) - radius) * lens.pixel;
            let (level, page) = (
                self.meshes.level_for(tolerance / instance.scale),
                if pose < per_page { 0 } else { pose / per_page },
            );
            let (lists, mut instance) = (
                &mut self.lists[page as usize],
                Instance { pose: pose - page * per_page, ..*instance },
            );
            for (cascade, lists) in
                cascades.iter().zip(lists.iter_mut()).filter(|pair| pair.0.holds(offset, radius))
            {
                lists[level.max(self.meshes.level_for(cascade.texel() / instance.scale))]
                    .push(instance);
            }
            instance.tint = if shows_detail { LEVEL_TINTS[level] } else { instance.tint };
            lists[CAMERA][level].push(instance);
        });
    }
}

/// One indirect draw.
struct Call {
    rank: usize,
    meshes: Arc<Meshes>,
    level: usize,
    draw: usize,
    group: wgpu::BindGroup,
    instances: Run,
    /// The index of its arguments.
    arguments: usize,
}

pub(crate) struct Crowd {
    /// The most bytes in a buffer.
    limit: usize,
    troops: Vec<Troop>,
    instances: Pages,
    arguments: Pages,
    calls: [Vec<Call>; CASCADES + 1],
    /// Those who have a smudge for a shadow when they are far away.
    smudges: Vec<(wgpu::BindGroup, Run)>,
}

impl Crowd {
    pub fn new(limit: usize) -> Self {
        let stride = size_of::<Instance>();
        Self {
            limit,
            troops: Vec::new(),
            instances: Pages::new(BufferUsages::VERTEX, stride, limit / stride),
            arguments: Pages::new(
                BufferUsages::INDIRECT,
                size_of::<DrawIndexedIndirectArgs>(),
                u32::MAX as usize,
            ),
            calls: Default::default(),
            smudges: Vec::new(),
        }
    }

    /// A troop of this look that the frame has not used yet. Its meshes are made only if no other has them.
    fn troop_for(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        batch: &Batch,
    ) -> Result<&mut Troop, RenderError> {
        let alike = || {
            self.troops
                .iter()
                .enumerate()
                .filter(|(_, troop)| troop.meshes.character == *batch.character)
        };
        let free = alike()
            .filter(|(_, troop)| troop.idle > 0 && troop.units == batch.joints.units)
            .min_by_key(|(_, troop)| Some(troop.epoch) != batch.shared.map(SharedPoses::epoch));
        let (free, meshes) =
            (free.map(|found| found.0), alike().next().map(|(_, troop)| troop.meshes.clone()));
        if free.is_none() {
            let meshes = match meshes {
                Some(meshes) => meshes,
                None => Arc::new(Meshes::new(gpu, pipelines, batch.character)?),
            };
            self.troops.push(Troop::new(gpu, meshes, batch.joints.units, self.limit));
        }
        let index = free.unwrap_or(self.troops.len() - 1);
        Ok(&mut self.troops[index])
    }

    /// With no `cascades` there are no shadows.
    pub fn prepare(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        scene: &Scene,
        (lens, cascades): (&Lens, &[Cascade]),
        counts: &mut FrameCounts,
    ) -> Result<(), RenderError> {
        self.troops.retain_mut(|troop| {
            troop.idle += 1;
            troop.idle < PATIENCE
        });
        let people = scene.poses.batches().map(|batch| Batch {
            character: batch.character(),
            instances: batch.instances(),
            joints: Joints::new(batch.joints(), batch.compact_joints()),
            sliders: batch.sliders(),
            shared: Some(batch.shared()),
        });
        let items = scene.poses.items().map(|batch| Batch {
            character: batch.character(),
            instances: batch.instances(),
            joints: Joints::new(batch.joints(), None),
            sliders: batch.sliders(),
            shared: None,
        });
        for (rank, batch) in people.chain(items).enumerate() {
            let troop = self.troop_for(gpu, pipelines, &batch)?;
            (troop.idle, troop.stands, troop.rank) = (0, batch.shared.is_some(), rank);
            counts.upload_bytes += troop.upload(gpu, pipelines, &batch);
            troop.sort(&batch, lens, cascades, scene.shows_detail);
        }
        counts.drawn = scene.poses.character_count();
        self.list_calls(gpu, cascades.len(), counts);
        Ok(())
    }

    /// Sends the lists, and makes a call for each of their materials, however few are in them.
    fn list_calls(&mut self, gpu: &Gpu, cascades: usize, counts: &mut FrameCounts) {
        let drawn = || self.troops.iter().filter(|troop| troop.idle == 0);
        self.instances.fit(
            gpu,
            drawn().flat_map(|troop| &troop.lists).flatten().flatten().map(Vec::len).sum(),
        );
        self.calls.iter_mut().for_each(Vec::clear);
        self.smudges.clear();
        let (mut next, mut arguments) = (0, Vec::new());
        for (troop, (lists, group)) in drawn()
            .flat_map(|troop| troop.lists.iter().zip(&troop.groups).map(move |page| (troop, page)))
        {
            for view in (0..cascades).chain([CAMERA]) {
                let first = next;
                for (level, list) in lists[view].iter().enumerate() {
                    counts.upload_bytes += self.instances.write(gpu, next, list);
                    for (index, draw) in troop.meshes.levels[level].iter().enumerate() {
                        counts.triangles += list.len() * draw.indices.len() / 3;
                        for run in self.instances.runs(next..next + list.len()) {
                            let (first_index, index_count) =
                                (draw.indices.start, draw.indices.len() as u32);
                            arguments.push(DrawIndexedIndirectArgs {
                                index_count,
                                instance_count: run.count,
                                first_index,
                                base_vertex: 0,
                                first_instance: 0,
                            });
                            let (meshes, group) = (troop.meshes.clone(), group.clone());
                            self.calls[view].push(Call {
                                rank: troop.rank,
                                meshes,
                                level,
                                draw: index,
                                group,
                                instances: run,
                                arguments: arguments.len() - 1,
                            });
                        }
                    }
                    next += list.len();
                }
                if view == CAMERA && troop.stands && cascades > 0 {
                    self.smudges
                        .extend(self.instances.runs(first..next).map(|run| (group.clone(), run)));
                }
            }
        }
        // Some adapters shade an edge by what was drawn before it, so the order must not depend on pages or on earlier frames.
        self.calls[CAMERA].sort_by_key(|call| (call.rank, call.level, call.draw));
        self.arguments.fit(gpu, arguments.len());
        counts.upload_bytes += self.arguments.write(gpu, 0, &arguments);
        counts.draw_calls += arguments.len() + self.smudges.len();
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass, pipelines: &Pipelines, view: usize) {
        for Call { meshes, level, draw, group, instances, arguments, .. } in &self.calls[view] {
            let draw = &meshes.levels[*level][*draw];
            pass.set_pipeline(match view {
                CAMERA if draw.careful => &pipelines.careful,
                CAMERA => &pipelines.solid,
                _ if draw.is_cut_out => &pipelines.cut_out_shadow,
                _ => &pipelines.solid_shadow,
            });
            pass.set_bind_group(1, group, &[]);
            pass.set_bind_group(2, &draw.material, &[]);
            pass.set_vertex_buffer(0, instances.buffer.slice(instances.offset..));
            pass.set_vertex_buffer(1, meshes.vertices.slice(..));
            pass.set_index_buffer(meshes.indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed_indirect(
                &self.arguments.buffers[0],
                (arguments * size_of::<DrawIndexedIndirectArgs>()) as u64,
            );
        }
    }

    pub fn draw_smudges(&self, pass: &mut wgpu::RenderPass, pipelines: &Pipelines) {
        for (group, run) in &self.smudges {
            pass.set_pipeline(&pipelines.smudges);
            pass.set_bind_group(1, group, &[]);
            pass.set_vertex_buffer(0, run.buffer.slice(run.offset..));
            pass.draw(0..4, 0..run.count);
        }
    }
}
