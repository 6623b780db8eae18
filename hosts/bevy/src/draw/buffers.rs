//! A batch's poses and instances on the GPU.
//!
//! Frames take turns at two halves of each buffer, so that the last frame's is still there for motion vectors. Shared poses come before
//! the halves, and are only added to.

use bevy::render::render_resource::{Buffer, BufferDescriptor, BufferUsages};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use teem::poses::{Instance, JointMatrix};

use super::lists::{Entry, Header, Members};

/// How many of each there is room for.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Room {
    pub shared_poses: usize,
    /// These two are for one half.
    pub poses: usize,
    pub instances: usize,
}

impl Room {
    /// The same if it is enough, and else with half as much again as is needed, within what the device can bind.
    pub fn grown(self, members: &Members, device: &RenderDevice) -> Self {
        let grow =
            |room: usize, needed: usize| if needed > room { needed + needed / 2 } else { room };
        let limits = device.limits();
        let bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) as usize;
        let character = members.character;
        let most_poses = bytes
            / (character.joint_count() * size_of::<JointMatrix>())
                .max(character.slider_count() * size_of::<f32>());
        let shared_poses = grow(self.shared_poses, members.shared_pose_count()).min(most_poses / 2);
        Self {
            shared_poses,
            poses: grow(self.poses, members.instances.len()).min((most_poses - shared_poses) / 2),
            instances: grow(self.instances, members.count())
                .min(bytes / (2 * size_of::<Instance>())),
        }
    }
}

pub struct Buffers {
    pub room: Room,
    pub frame: Buffer,
    pub joints: Buffer,
    pub sliders: Buffer,
    pub instances: Buffer,
}

fn storage(device: &RenderDevice, bytes: usize) -> Buffer {
    /// A binding must hold one of whatever its array is of.
    const LEAST: usize = 256;
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
    device.create_buffer(&BufferDescriptor {
        label: Some("crowd"),
        size: bytes.max(LEAST) as u64,
        usage,
        mapped_at_creation: false,
    })
}

/// Writes what fits in `room` items of an array, from the item `first` on.
fn write<T: bytemuck::Pod>(
    queue: &RenderQueue,
    buffer: &Buffer,
    first: usize,
    room: usize,
    items: &[T],
) {
    let bytes: &[u8] = bytemuck::cast_slice(&items[..items.len().min(room)]);
    if !bytes.is_empty() {
        queue.write_buffer(buffer, (first * size_of::<T>()) as u64, bytes);
    }
}

impl Buffers {
    pub fn new(device: &RenderDevice, character: &teem::Character, room: Room) -> Self {
        let poses = room.shared_poses + 2 * room.poses;
        Self {
            room,
            frame: storage(device, size_of::<Header>() + room.instances * size_of::<Entry>()),
            joints: storage(device, poses * character.joint_count() * size_of::<JointMatrix>()),
            sliders: storage(device, poses * character.slider_count() * size_of::<f32>()),
            instances: storage(device, 2 * room.instances * size_of::<Instance>()),
        }
    }

    /// `sent` is how many of the shared poses are there already.
    pub fn write_members(&self, queue: &RenderQueue, members: &Members, half: usize, sent: usize) {
        let joints = members.character.joint_count();
        let sliders = members.character.slider_count();
        let write_poses = |first: usize, room: usize, matrices: &[JointMatrix], weights: &[f32]| {
            write(queue, &self.joints, first * joints, room * joints, matrices);
            write(queue, &self.sliders, first * sliders, room * sliders, weights);
        };
        let room = self.room;
        write_poses(
            room.shared_poses + half * room.poses,
            room.poses,
            members.joints,
            members.sliders,
        );
        write(queue, &self.instances, half * room.instances, room.instances, members.instances);
        if let Some(shared) = members.shared {
            let own = members.instances.len();
            write_poses(
                sent,
                room.shared_poses.saturating_sub(sent),
                &shared.joints()[sent * joints..],
                &shared.sliders()[sent * sliders..],
            );
            write(
                queue,
                &self.instances,
                half * room.instances + own,
                room.instances.saturating_sub(own),
                shared.instances(),
            );
        }
    }

    pub fn write_lists(&self, queue: &RenderQueue, header: &Header, lists: &[Vec<Entry>]) {
        queue.write_buffer(&self.frame, 0, bytemuck::bytes_of(header));
        let mut first = size_of::<Header>() / size_of::<Entry>();
        for list in lists {
            write(queue, &self.frame, first, list.len(), list);
            first += list.len();
        }
    }
}
