//! What the two ends of a connection read from a world, and write to one.

use teem_animation::character;
use teem_table::axes::Pose;
use teem_table::body::ghost;
use teem_table::error::Error;
use teem_table::limits::ITEM_SLOTS;
use teem_table::{Handle, Location};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::items::{Bulletin, MAIN};
use crate::net::{Condition, Introduction};
use crate::{Column, Command, Filtering, KindId, Spawn, World};

/// One character, as a server tells of it.
pub(crate) struct Appearance<'a> {
    pub introduction: Introduction,
    pub condition: Condition,
    pub pose: Pose<f32>,
    pub vehicle: Option<Handle>,
    /// Each slot, and its prefix.
    pub slots: [(Bulletin, &'a str); ITEM_SLOTS],
}

/// How many places for kinds, items and fields the two ends have in common.
#[derive(Clone, Copy)]
pub(crate) struct Catalogue {
    pub kinds: usize,
    pub items: usize,
    pub fields: usize,
}

impl World {
    /// A hash of what both ends must agree on: how many kinds there are, and the items and fields.
    pub(crate) fn schema(&self, catalogue: Catalogue) -> u32 {
        let and = |hash: u64, name: &str, number: u64| {
            xxh3_64_with_seed(name.as_bytes(), hash ^ number.rotate_left(32))
        };
        let mut hash = catalogue.kinds as u64;
        for item in self.items.known.iter().take(catalogue.items) {
            let settings = item.settings();
            let shape = item.0.shapes[MAIN].as_ref();
            let model = shape
                .filter(|_| settings.checks_model)
                .map_or(0, |shape| character::data(&shape.character).model.source.0);
            hash = and(hash, &settings.name, settings.states.len() as u64 ^ model);
        }
        for field in self.fields.declared.iter().take(catalogue.fields) {
            hash = match field.is_removed {
                true => and(hash, "", 0),
                false => and(hash, &field.name, field.default.tag().into()),
            };
        }
        hash as u32
    }

    /// All that it has.
    pub(crate) fn catalogue(&self) -> Catalogue {
        let firsts = self.crowd.tables.iter().step_by(2);
        Catalogue {
            kinds: firsts.len() - firsts.rev().take_while(|table| table.is_vacant).count(),
            items: self.items.known.len(),
            fields: self.fields.declared.len(),
        }
    }

    /// The kind that was added after so many others.
    pub(crate) fn kind_at(&self, index: u32) -> KindId {
        self.crowd.tables.get(2 * index as usize).map_or(KindId(u32::MAX), |table| table.kind)
    }

    pub(crate) fn appearance(&self, handle: Handle) -> Option<Appearance<'_>> {
        let location = self.crowd.slots.find(handle).ok()?;
        let table = &self.crowd.tables[location.table as usize];
        let row = location.row as usize;
        let body = table.bodies.get(row);
        let matcher = table.animation.matchers.get(row);
        let standing = table.standings.get(row);
        let realm = self.feeds.realm(handle);
        Some(Appearance {
            introduction: Introduction {
                remote: handle,
                kind: table.kind.index() as u32,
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
                look: table.looks.get(row),
            },
            pose: Pose::of(&body),
            vehicle: realm.vehicle,
            slots: std::array::from_fn(|slot| self.bulletin(location, slot)),
        })
    }

    /// Gives a twin its server's capabilities, groups, look and solidity.
    pub(crate) fn adopt(&mut self, handle: Handle, condition: &Condition) -> Result<(), Error> {
        let Location { table, row } = self.crowd.slots.find(handle)?;
        self.crowd.tables[table as usize].set_ghost(
            row as usize,
            ghost::REMOTELY,
            condition.is_ghost,
        );
        self.crowd.tables[table as usize].looks.set(row as usize, condition.look);
        self.crowd.index.invalidate();
        self.apply(handle, Command::SetCapabilities(condition.capabilities))?;
        self.apply(handle, Command::SetGroups(condition.groups))
    }

    /// Gives a twin its server's scale and radius.
    pub(crate) fn resize_twin(
        &mut self,
        handle: Handle,
        introduction: &Introduction,
    ) -> Result<(), Error> {
        self.set(Column::SCALE, handle, introduction.scale)?;
        self.set(Column::RADIUS, handle, introduction.radius)
    }

    /// Adds the twin of a server's character.
    pub(crate) fn spawn_twin(
        &mut self,
        kind: KindId,
        introduction: &Introduction,
        pose: &Pose<f32>,
        filtering: Filtering,
    ) -> Result<Handle, Error> {
        let Introduction { scale, radius, variation, .. } = *introduction;
        let mut spawn = Spawn::at(pose.position)
            .heading(pose.angles[0])
            .scale(scale)
            .radius(radius)
            .variation(variation);
        spawn.thinks = false;
        Ok(self.spawn(kind, [spawn.filtered(filtering)])?[0])
    }
}
