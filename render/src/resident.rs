//! Uploads the poses of one batch, and sorts its members into lists by view and mesh level.

use std::sync::Arc;

use glam::Vec3;
use teem_world::{Character, CompactJoint, CompactJoints, Instance, JointMatrix, SharedPoses};
use wgpu::BufferUsages;

use crate::Scene;
use crate::buffers::Pages;
use crate::frame::{CAMERA, VIEWS, Views};
use crate::glass::Glazing;
use crate::gpu::Gpu;
use crate::member::Member;
use crate::mesh::{LEVELS, Meshes};
use crate::pipelines::Pipelines;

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
pub(crate) struct Joints<'a> {
    bytes: &'a [u8],
    /// Those of the compact form.
    pub units: Option<[f32; 2]>,
}

impl<'a> Joints<'a> {
    pub fn new(matrices: &'a [JointMatrix], compact: Option<CompactJoints<'a>>) -> Self {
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
pub(crate) struct Batch<'a> {
    pub character: &'a Character,
    pub instances: &'a [Instance],
    pub joints: Joints<'a>,
    pub sliders: &'a [f32],
    /// Items have none.
    pub shared: Option<&'a SharedPoses>,
    /// For items, where the carrier of each stands.
    pub carriers: &'a [[f32; 3]],
    /// The colours that stand for their own, for those who do not share and then those who do.
    pub paints: &'a [[u8; 3]],
}

/// What a batch has on the GPU.
pub(crate) struct ResidentBatch {
    pub meshes: Arc<Meshes>,
    /// The shared poses, room for more of them, and then the others.
    joints: Pages,
    sliders: Pages,
    /// Those of its joints, and the same for the shaders.
    pub units: Option<[f32; 2]>,
    unit_buffer: wgpu::Buffer,
    pub groups: Vec<wgpu::BindGroup>,
    /// The epoch of the shared poses that are there, how many they are, and how many there is room for.
    pub epoch: u64,
    sent: usize,
    room: usize,
    /// By page, view and level.
    pub lists: Vec<[[Vec<Member>; LEVELS]; VIEWS]>,
    /// By page and level, how many at the end of the camera's list are in front of the level's glass.
    pub in_front: Vec<[usize; LEVELS]>,
    /// Whether it is of characters, who have shade under them, and not of items.
    pub stands: bool,
    /// The place of its batch in this frame.
    pub rank: usize,
    /// Frames since it was drawn.
    pub idle: u32,
}

impl ResidentBatch {
    pub fn new(gpu: &Gpu, meshes: Arc<Meshes>, units: Option<[f32; 2]>, limit: usize) -> Self {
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
            in_front: Vec::new(),
            stands: false,
            rank: 0,
            idle: 0,
        }
    }

    /// Returns how many bytes it sent.
    pub fn upload(&mut self, gpu: &Gpu, pipelines: &Pipelines, batch: &Batch) -> usize {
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
        if shared > self.room {
            self.room = shared + shared / 2;
        }
        let poses = self.room + batch.instances.len();
        let is_new = self.joints.fit(gpu, poses);
        self.sliders.fit(gpu, poses);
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
                        &self.meshes.palette,
                    ]
                    .map(wgpu::Buffer::as_entire_binding),
                )
            };
            self.groups = self.joints.buffers.iter().zip(&self.sliders.buffers).map(bind).collect();
        }
        let sent = if is_new || epoch != self.epoch { 0 } else { self.sent };
        self.epoch = epoch;
        self.sent = shared;
        self.joints.write(gpu, sent, &joints[sent * pose_bytes..])
            + self.sliders.write(gpu, sent, &sliders[sent * slider_count..])
            + self.joints.write(gpu, self.room, batch.joints.bytes)
            + self.sliders.write(gpu, self.room, batch.sliders)
    }

    /// Returns how many are not cut away.
    pub fn sort(
        &mut self,
        batch: &Batch,
        scene: &Scene,
        views: &Views,
        glazing: Option<Glazing>,
    ) -> usize {
        let lens = &views.lens;
        let reach = batch.character.reach();
        let per_page = self.joints.per_page as u32;
        let cut = scene.camera.cut();
        let slant = (lens.forward + lens.right + lens.up).length_recip();
        self.lists.resize_with(self.groups.len(), Default::default);
        self.lists.iter_mut().flatten().flatten().for_each(Vec::clear);
        let own = batch.instances.iter().zip(self.room as u32..);
        let shared = batch.shared.into_iter().flat_map(SharedPoses::instances);
        let members = own.chain(shared.map(|instance| (instance, instance.pose)));
        members.enumerate().for_each(|(index, (instance, pose))| {
            if batch.carriers.get(index).unwrap_or(&instance.position)[1] > cut {
                return;
            }
            let offset = Vec3::from(instance.position) - lens.eye;
            let radius = reach * instance.scale;
            let depth = offset.dot(lens.forward).max(offset.length() * slant) - radius;
            let level = self.meshes.level_for(depth * lens.pixel / instance.scale);
            let page = if pose < per_page { 0 } else { pose / per_page };
            let lists = &mut self.lists[page as usize];
            let mut member = Member::new(instance, pose - page * per_page);
            for (cascade, lists) in views.cascades().iter().zip(lists.iter_mut()) {
                if cascade.holds(offset, radius) {
                    let coarsest = self.meshes.level_for(cascade.texel() / instance.scale);
                    lists[level.max(coarsest)].push(member);
                }
            }
            if scene.shows_detail {
                member.tint = LEVEL_TINTS[level];
            } else if let Some(&[red, green, blue]) = batch.paints.get(index) {
                // With no alpha, the shader takes a tint for paint.
                member.tint = [red, green, blue, 0];
            }
            lists[CAMERA][level].push(member);
        });
        let distance = |member: &Member| lens.eye.distance_squared(member.position.into());
        let mut count = 0;
        self.in_front.clear();
        for lists in &mut self.lists {
            let mut in_front = [0; LEVELS];
            for (level, list) in lists[CAMERA].iter_mut().enumerate() {
                if self.meshes.is_translucent(level) {
                    list.sort_by_cached_key(|member| std::cmp::Reverse(distance(member).to_bits()));
                    in_front[level] =
                        glazing.map_or(0, |glazing| glazing.move_to_front(list, reach));
                }
                count += list.len();
            }
            self.in_front.push(in_front);
        }
        count
    }
}
