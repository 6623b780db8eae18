//! Who is drawn at each level of detail, and where each was in the last frame.

use bevy::prelude::*;
use bytemuck::{Pod, Zeroable};
use teem::poses::{Instance, ItemBatch, JointMatrix, PoseBatch, SharedPoses};
use teem::{Character, Handle};

use super::buffers::Room;
use super::lights::Casters;
use super::meshes::LEVELS;
use super::view::Lens;

/// There is a list for each level of detail of those who cast shadows, and then one for each of the rest.
pub const LISTS: usize = 2 * LEVELS;
/// The slots that a character has for items.
const ITEM_SLOTS: usize = 4;

/// Characters or items that have one look.
#[derive(Clone, Copy)]
pub struct Members<'a> {
    pub character: &'a Character,
    pub instances: &'a [Instance],
    pub joints: &'a [JointMatrix],
    pub sliders: &'a [f32],
    /// Items have none.
    pub shared: Option<&'a SharedPoses>,
    handles: &'a [Handle],
    carriers: &'a [(Handle, u8)],
}

impl<'a> Members<'a> {
    pub fn of_characters(batch: &'a PoseBatch) -> Self {
        Self {
            character: batch.character(),
            instances: batch.instances(),
            joints: batch.joints(),
            sliders: batch.sliders(),
            shared: Some(batch.shared()),
            handles: batch.handles(),
            carriers: &[],
        }
    }

    pub fn of_items(batch: &'a ItemBatch) -> Self {
        Self {
            character: batch.character(),
            instances: batch.instances(),
            joints: batch.joints(),
            sliders: batch.sliders(),
            shared: None,
            handles: &[],
            carriers: batch.carriers(),
        }
    }

    fn shared_instances(&self) -> &'a [Instance] {
        self.shared.map_or(&[], SharedPoses::instances)
    }

    pub fn count(&self) -> usize {
        self.instances.len() + self.shared_instances().len()
    }

    pub fn shared_pose_count(&self) -> usize {
        self.shared.map_or(0, |shared| shared.joints().len() / self.character.joint_count())
    }

    /// Who the one with this index is, and a small number that no other has.
    fn identity(&self, index: usize) -> (Handle, usize) {
        let handle = match (self.shared, index.checked_sub(self.instances.len())) {
            (Some(shared), Some(index)) => shared.handles()[index],
            (Some(_), None) => self.handles[index],
            (None, _) => {
                let (carrier, slot) = self.carriers[index];
                return (carrier, carrier.slot() * ITEM_SLOTS + usize::from(slot));
            }
        };
        (handle, handle.slot())
    }
}

/// The `Entry` of the shader.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    now: Place,
    past: Place,
}

/// Indices into a batch's buffers.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Place {
    instance: u32,
    pose: u32,
}

/// The shader's `Frame`, up to its entries.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    joint_count: u32,
    slider_count: u32,
    /// The last is spare, to make whole entries.
    lists: [[u32; 2]; LISTS + 1],
}

#[derive(Clone, Copy, Default)]
struct Sighting {
    handle: Handle,
    frame: u64,
    place: Place,
}

/// What a frame's lists are made for.
pub struct Listing<'a> {
    pub lenses: &'a [Lens],
    /// Tells who is hidden, if anyone is.
    pub is_hidden: Option<&'a dyn Fn(Handle) -> bool>,
    pub casters: Casters,
    /// Pixels of error that a coarser mesh may cause.
    pub tolerance: f32,
    /// Metres by which each level's mesh strays from the full one.
    pub errors: [f32; LEVELS],
    pub room: Room,
    /// It counts from 1.
    pub frame: u64,
    pub needs_past: bool,
    /// Whether the last frame's instances and poses are still in the buffers, and its shared poses too.
    pub has_past: bool,
    pub has_shared_past: bool,
}

impl Listing<'_> {
    /// The coarsest whose error does not show to any camera.
    fn level_of(&self, instance: &Instance, reach: f32) -> usize {
        let pixels = self
            .lenses
            .iter()
            .map(|lens| lens.pixel_at(instance.position.into(), reach * instance.scale));
        let allowed = pixels.fold(f32::INFINITY, f32::min) * self.tolerance / instance.scale;
        self.errors.iter().rposition(|&error| error <= allowed).unwrap_or(0)
    }
}

#[derive(Default)]
pub struct Lists {
    pub all: [Vec<Entry>; LISTS],
    /// By identity, where each was last drawn from.
    sightings: Vec<Sighting>,
}

impl Lists {
    pub fn clear(&mut self) {
        self.all.iter_mut().for_each(Vec::clear);
    }

    /// Returns how many did not fit in the buffers.
    pub fn fill(&mut self, members: &Members, listing: &Listing) -> usize {
        self.clear();
        let room = listing.room;
        let half = (listing.frame % 2) as usize;
        let reach = members.character.reach();
        let own = members.instances.iter().enumerate().take(room.poses);
        let own = own.map(|(index, instance)| {
            (index, instance, room.shared_poses + half * room.poses + index)
        });
        let shared = (members.instances.len()..).zip(members.shared_instances());
        let shared = shared.map(|(index, instance)| (index, instance, instance.pose as usize));
        let fitting = own.chain(shared.filter(|&(_, _, pose)| pose < room.shared_poses));
        let fitting = fitting.filter(|&(index, ..)| index < room.instances);
        let mut left_out = members.count();
        fitting.for_each(|(index, instance, pose)| {
            left_out -= 1;
            if listing.is_hidden.is_some_and(|is_hidden| is_hidden(members.identity(index).0)) {
                return;
            }
            let now = Place { instance: (half * room.instances + index) as u32, pose: pose as u32 };
            let past = if listing.needs_past {
                self.exchange(members.identity(index), now, listing)
            } else {
                now
            };
            let casts = listing.casters.has(instance.position.into(), reach * instance.scale);
            let level = listing.level_of(instance, reach);
            let list = if casts { level } else { LEVELS + level };
            self.all[list].push(Entry { now, past });
        });
        left_out
    }

    /// Notes where someone is now, and returns where it was. For one who has just come into view, that is where it is now.
    fn exchange(
        &mut self,
        (handle, number): (Handle, usize),
        now: Place,
        listing: &Listing,
    ) -> Place {
        if self.sightings.len() <= number {
            self.sightings.resize(number + 1, default());
        }
        let last = std::mem::replace(
            &mut self.sightings[number],
            Sighting { handle, frame: listing.frame, place: now },
        );
        if !listing.has_past || last.handle != handle || last.frame + 1 != listing.frame {
            return now;
        }
        let is_pose_gone =
            !listing.has_shared_past && (last.place.pose as usize) < listing.room.shared_poses;
        if is_pose_gone { Place { pose: now.pose, ..last.place } } else { last.place }
    }

    pub fn header(&self, character: &Character) -> Header {
        let mut header = Header {
            joint_count: character.joint_count() as u32,
            slider_count: character.slider_count() as u32,
            lists: default(),
        };
        let mut first = 0;
        for (list, entries) in header.lists.iter_mut().zip(&self.all) {
            *list = [first, entries.len() as u32];
            first += entries.len() as u32;
        }
        header
    }
}
