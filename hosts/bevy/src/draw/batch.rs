//! Batches: each has all that it takes to draw one kind of character, or one item.

use std::collections::BTreeMap;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::render::Extract;
use bevy::render::render_resource::{Buffer, BufferInitDescriptor, BufferUsages};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use teem::items::ItemId;
use teem::models::Material;
use teem::world::KindId;
use teem::{Character, Poses};

use super::buffers::{Buffers, Room};
use super::hidden::Hidden;
use super::lists::{LISTS, Listing, Lists, Members};
use super::material::{CrowdMaterial, Skinning};
use super::meshes::{LEVELS, Morph, Shapes};
use super::pool::{Living, Pool};
use super::surfaces::Textures;
use super::{CrowdDetail, CrowdPoses};
use crate::Crowd;

/// Frames for which the meshes of an item that nobody shows are kept.
const ITEM_PATIENCE: u64 = 3600;

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Kind(KindId),
    Item(ItemId),
}

fn all_members(poses: &Poses) -> impl Iterator<Item = (Owner, Members<'_>)> {
    let characters =
        poses.batches().map(|batch| (Owner::Kind(batch.kind()), Members::of_characters(batch)));
    let items = poses.items().filter(|batch| !batch.is_first_person());
    characters.chain(items.map(|batch| (Owner::Item(batch.item()), Members::of_items(batch))))
}

#[derive(SystemParam)]
pub(super) struct Stores<'w> {
    device: Res<'w, RenderDevice>,
    meshes: ResMut<'w, Assets<Mesh>>,
    images: ResMut<'w, Assets<Image>>,
    materials: ResMut<'w, Assets<CrowdMaterial>>,
}

struct Batch {
    owner: Owner,
    character: Character,
    errors: [f32; LEVELS],
    materials: Vec<Handle<CrowdMaterial>>,
    pools: Vec<Pool>,
    buffers: Buffers,
    lists: Lists,
    /// The last frame that it was drawn in.
    frame: u64,
    /// The epoch and the number of the shared poses, as of that frame.
    shared_epoch: u64,
    shared_count: usize,
    /// How many of them had been uploaded before it.
    sent: usize,
}

fn morph_buffer(device: &RenderDevice, mut morphs: Vec<Morph>) -> Buffer {
    // A binding must hold at least one.
    morphs.push(bytemuck::Zeroable::zeroed());
    let contents = bytemuck::cast_slice(&morphs);
    device.create_buffer_with_data(&BufferInitDescriptor {
        label: Some("crowd morphs"),
        contents,
        usage: BufferUsages::STORAGE,
    })
}

fn skinning(buffers: &Buffers, morphs: Buffer, character: &Character) -> Skinning {
    let palette = character.palette();
    Skinning {
        frame: buffers.frame.clone(),
        joints: buffers.joints.clone(),
        sliders: buffers.sliders.clone(),
        instances: buffers.instances.clone(),
        morphs,
        palette: std::array::from_fn(|index| {
            palette.get(index).copied().unwrap_or_default().into()
        }),
    }
}

impl Batch {
    fn new(owner: Owner, members: &Members, stores: &mut Stores) -> Self {
        let character = members.character;
        let shapes = Shapes::new(character);
        let buffers =
            Buffers::new(&stores.device, character, Room::default().grown(members, &stores.device));
        let extension = skinning(&buffers, morph_buffer(&stores.device, shapes.morphs), character);
        let mut baked = Material::default();
        baked.double_sided = character.materials().iter().any(|material| material.double_sided);
        let can_mirror = character.can_mirror();

        let mut textures = Textures::new(&mut stores.images);
        let mut materials = BTreeMap::new();
        let mut levels = Vec::new();
        for meshes in shapes.meshes {
            let pieces = meshes.into_iter().map(|(index, mesh)| {
                let material = materials.entry(index).or_insert_with(|| {
                    let base = textures.standard(
                        index.map_or(&baked, |index| &character.materials()[index]),
                        can_mirror,
                    );
                    stores.materials.add(CrowdMaterial { base, extension: extension.clone() })
                });
                (stores.meshes.add(mesh), material.clone())
            });
            levels.push(pieces.collect::<Vec<_>>());
        }
        let pool =
            |list| Pool::new(list, shapes.copies[list % LEVELS], levels[list % LEVELS].clone());
        Self {
            owner,
            character: character.clone(),
            errors: shapes.errors,
            materials: materials.into_values().collect(),
            pools: (0..LISTS).map(pool).collect(),
            buffers,
            lists: Lists::default(),
            frame: 0,
            shared_epoch: 0,
            shared_count: 0,
            sent: 0,
        }
    }

    fn is_for(&self, owner: Owner, members: &Members) -> bool {
        self.owner == owner && self.character == *members.character
    }

    /// Returns whether the buffers are new.
    fn make_room(&mut self, members: &Members, stores: &mut Stores) -> bool {
        let room = self.buffers.room.grown(members, &stores.device);
        if room == self.buffers.room {
            return false;
        }
        self.buffers = Buffers::new(&stores.device, &self.character, room);
        for handle in &self.materials {
            if let Some(mut material) = stores.materials.get_mut(handle) {
                material.extension =
                    skinning(&self.buffers, material.extension.morphs.clone(), &self.character);
            }
        }
        true
    }

    fn list(
        &mut self,
        members: &Members,
        posed: &CrowdPoses,
        frame: u64,
        tolerance: f32,
        is_hidden: Option<&dyn Fn(teem::Handle) -> bool>,
        stores: &mut Stores,
    ) {
        let is_kept = !self.make_room(members, stores);
        let epoch = members.shared.map_or(0, |shared| shared.epoch());
        let has_shared_past = is_kept && self.shared_epoch == epoch;
        self.sent = if has_shared_past { self.shared_count } else { 0 };
        self.shared_epoch = epoch;
        self.shared_count = members.shared_pose_count();
        self.frame = frame;
        let listing = Listing {
            lenses: &posed.lenses,
            is_hidden,
            casters: posed.casters,
            tolerance,
            errors: self.errors,
            room: self.buffers.room,
            frame,
            needs_past: posed.needs_past,
            has_past: is_kept,
            has_shared_past,
        };
        let left_out = self.lists.fill(members, &listing);
        if left_out > 0 {
            warn_once!(
                "{left_out} of the crowd are not drawn, as this device cannot bind all their poses: mark one CrowdCamera"
            );
        }
    }

    fn is_needed(&self, crowd: &Crowd, frame: u64) -> bool {
        match self.owner {
            Owner::Kind(kind) => {
                crowd.character(kind).is_ok_and(|character| *character == self.character)
            }
            Owner::Item(_) => frame < self.frame + ITEM_PATIENCE,
        }
    }
}

#[derive(Resource, Default)]
pub(super) struct Batches {
    all: Vec<Batch>,
    frame: u64,
}

pub(super) fn update(
    mut commands: Commands,
    mut batches: ResMut<Batches>,
    (crowd, posed, detail): (Res<Crowd>, Res<CrowdPoses>, Res<CrowdDetail>),
    hidden: Res<Hidden>,
    living: Living,
    mut stores: Stores,
) {
    batches.frame += 1;
    let Batches { all, frame } = &mut *batches;
    all.iter_mut().for_each(|batch| batch.lists.clear());
    let is_hidden: &dyn Fn(teem::Handle) -> bool = &|handle| hidden.has(&crowd, handle);
    let is_hidden = (!hidden.is_empty()).then_some(is_hidden);
    for (owner, members) in all_members(&posed) {
        let index =
            all.iter().position(|batch| batch.is_for(owner, &members)).unwrap_or_else(|| {
                all.push(Batch::new(owner, &members, &mut stores));
                all.len() - 1
            });
        all[index].list(&members, &posed, *frame, detail.tolerance, is_hidden, &mut stores);
    }
    all.retain_mut(|batch| {
        let is_needed = batch.is_needed(&crowd, *frame);
        for (pool, list) in batch.pools.iter_mut().zip(&batch.lists.all) {
            if !is_needed || !pool.suits(&detail, &living) {
                pool.clear(&mut commands);
            }
            pool.show(list.len(), &detail, &mut commands);
        }
        is_needed
    });
}

/// It runs while both of Bevy's worlds wait, so the poses are copied once, and never while the last frame is being submitted.
pub(super) fn upload(
    queue: Res<RenderQueue>,
    batches: Extract<Res<Batches>>,
    posed: Extract<Res<CrowdPoses>>,
) {
    for (owner, members) in all_members(&posed) {
        if let Some(batch) = batches.all.iter().find(|batch| batch.is_for(owner, &members)) {
            batch.buffers.write_members(&queue, &members, (batch.frame % 2) as usize, batch.sent);
            batch.buffers.write_lists(
                &queue,
                &batch.lists.header(&batch.character),
                &batch.lists.all,
            );
        }
    }
}
