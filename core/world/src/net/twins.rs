//! What the two ends of a connection read from a world, and write to one.

use glam::Vec3;
use teem_animation::character;
use teem_table::axes::Pose;
use teem_table::body::ghost;
use teem_table::error::Error;
use teem_table::limits::ITEM_SLOTS;
use teem_table::{Handle, Location};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::items::{Bulletin, MAIN};
use crate::net::{Condition, Introduction};
use crate::world::State;
use crate::{Command, Filtering, KindId, Spawn, World};

/// One character, as a server tells of it.
pub(crate) struct Appearance<'a> {
    pub introduction: Introduction,
    pub condition: Condition,
    pub pose: Pose<f32>,
    pub vehicle: Option<Handle>,
    /// Each slot, and its prefix.
    pub slots: [(Bulletin, &'a str); ITEM_SLOTS],
}

/// What a server would tell of a character's slots.
pub fn bulletins(world: &World, handle: Handle) -> Result<[Bulletin; ITEM_SLOTS], Error> {
    let location = world.state.slots.find(handle)?;
    Ok(std::array::from_fn(|slot| world.state.bulletin(location, slot).0))
}

/// Has a character's slots follow such news, from a world that has the same items.
pub fn hear(world: &mut World, handle: Handle, news: [Bulletin; ITEM_SLOTS]) -> Result<(), Error> {
    let known = bulletins(world, handle)?;
    for ((news, known), slot) in news.into_iter().zip(known).zip(0..) {
        let is_used = news.item != 0 || known.item != 0;
        if is_used && news != known && news.item as usize <= world.state.items.len() {
            world.state.equip(handle)?.hear(slot, news, false)?;
        }
    }
    Ok(())
}

impl State {
    /// A hash of what both ends must agree on: how many kinds there are, and the items and fields.
    pub(crate) fn schema(&self) -> u32 {
        let and = |hash: u64, name: &str, number: u64| {
            xxh3_64_with_seed(name.as_bytes(), hash ^ number.rotate_left(32))
        };
        let hash = self.items.iter().fold(self.repertoires.len() as u64, |hash, item| {
            let (settings, shape) = (item.settings(), item.0.shapes[MAIN].as_ref());
            let model = shape
                .filter(|_| settings.checks_model)
                .map_or(0, |shape| character::data(&shape.character).model.source.0);
            and(hash, &settings.name, settings.states.len() as u64 ^ model)
        });
        self.fields
            .declared
            .iter()
            .fold(hash, |hash, (name, default)| and(hash, name, default.tag().into()))
            as u32
    }

    /// How many kinds and items there are.
    pub(crate) fn catalogue(&self) -> [usize; 2] {
        [self.repertoires.len(), self.items.len()]
    }

    /// Visits everyone within `radius` of a point, ghosts too.
    pub(crate) fn visit_near(&self, centre: Vec3, radius: f32, mut visit: impl FnMut(Handle)) {
        for table in &self.tables {
            for (block, handles) in table.handles.chunks(teem_simd::LANES).enumerate() {
                let position = &table.bodies.block_of(block * teem_simd::LANES).position;
                let [x, y, z] = [0, 1, 2].map(|axis| position[axis] - centre[axis]);
                let near = u64::from((x * x + y * y + z * z).simd_le(radius * radius).to_bitmask());
                teem_simd::set_lanes(near & teem_simd::live_lanes(0, handles.len()))
                    .for_each(|lane| visit(handles[lane]));
            }
        }
    }

    #[inline]
    pub(crate) fn pose_of(&self, handle: Handle) -> Option<Pose<f32>> {
        self.body_of(handle).as_ref().map(Pose::of)
    }

    pub(crate) fn appearance(&self, handle: Handle) -> Option<Appearance<'_>> {
        let location = self.slots.find(handle).ok()?;
        let (table, row) = (&self.tables[location.table as usize], location.row as usize);
        let (body, matcher, standing, realm) = (
            table.bodies.get(row),
            table.matchers.get(row),
            table.standings.get(row),
            self.feeds.realm(handle),
        );
        Some(Appearance {
            introduction: Introduction {
                remote: handle,
                kind: table.kind.0,
                scale: body.scale,
                radius: body.radius,
                variation: table.variations[row],
            },
            condition: Condition {
                capabilities: matcher.capabilities | matcher.state_capabilities,
                groups: standing.groups,
                teleports: standing.teleports,
                space: realm.space,
                is_ghost: standing.ghost != 0,
                look: table.look(row),
            },
            pose: Pose::of(&body),
            vehicle: realm.vehicle,
            slots: std::array::from_fn(|slot| self.bulletin(location, slot)),
        })
    }

    /// Gives a twin its server's capabilities, groups, look and solidity.
    pub(crate) fn adopt(&mut self, handle: Handle, condition: &Condition) -> Result<(), Error> {
        let Location { table, row } = self.slots.find(handle)?;
        self.tables[table as usize].set_ghost(row as usize, ghost::REMOTELY, condition.is_ghost);
        self.tables[table as usize].set_look(row as usize, condition.look);
        self.crowd.is_current = false;
        self.apply(handle, Command::SetCapabilities(condition.capabilities))?;
        self.apply(handle, Command::SetGroups(condition.groups))
    }
}

impl World {
    /// Adds the twin of a server's character.
    pub(crate) fn spawn_twin(
        &mut self,
        introduction: &Introduction,
        pose: &Pose<f32>,
        filtering: Filtering,
    ) -> Result<Handle, Error> {
        let Introduction { kind, scale, radius, variation, .. } = *introduction;
        let mut spawn = Spawn::at(pose.position)
            .heading(pose.angles[0])
            .scale(scale)
            .radius(radius)
            .variation(variation);
        spawn.thinks = false;
        Ok(self.spawn(KindId(kind), [spawn.filtered(filtering)])?[0])
    }
}
