//! What the two ends of a connection must agree on.

use teem_animation::Character;
use teem_animation::character;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::wire::Schema;
use crate::items::MAIN;
use crate::{KindId, World};

/// How many places for kinds, items and fields the two ends have in common.
#[derive(Clone, Copy)]
pub(super) struct Catalogue {
    pub kinds: usize,
    pub items: usize,
    pub fields: usize,
}

/// Adds a name and a number to a hash.
fn mix(hash: u64, name: &str, number: u64) -> u64 {
    xxh3_64_with_seed(name.as_bytes(), hash ^ number.rotate_left(32))
}

/// A hash of what tells one kind from another on a client. It leaves out the machine, which a twin does not run, and
/// whatever has been measured, which may differ in its last bits.
pub(crate) fn fingerprint(character: &Character) -> u64 {
    let data = character::data(character);
    let settings = &data.settings;
    let size = [settings.scale, settings.height, settings.facing];
    let size = size.into_iter().map(|given| given.map_or(0, f32::to_bits));
    let hash = size.fold(data.model.source.0, |hash, bits| mix(hash, "", bits.into()));
    let names = (character.actions().iter().map(|action| &action.name))
        .chain(data.trackers.iter().map(|tracker| &tracker.name))
        .chain(&settings.hide);
    names.fold(hash, |hash, name| mix(hash, name, 0))
}

impl World {
    pub(super) fn schema(&self, catalogue: Catalogue) -> Schema {
        let mut hash = catalogue.kinds as u64;
        for item in self.items.known.iter().take(catalogue.items) {
            let settings = item.settings();
            let shape = item.0.shapes[MAIN].as_ref();
            let model = shape
                .filter(|_| settings.checks_model)
                .map_or(0, |shape| character::data(&shape.character).model.source.0);
            hash = mix(hash, &settings.name, settings.states.len() as u64 ^ model);
        }
        for field in self.fields.declared.iter().take(catalogue.fields) {
            hash = if field.is_removed {
                mix(hash, "", 0)
            } else {
                mix(hash, &field.name, field.default.tag().into())
            };
        }
        let one_per_kind = self.crowd.tables.iter().step_by(2).take(catalogue.kinds);
        let kinds = one_per_kind.fold(0, |hash, table| {
            mix(hash, "", if table.is_vacant { 0 } else { table.fingerprint })
        });
        Schema { catalogue: hash as u32, kinds: kinds as u32 }
    }

    /// The catalogue of everything that this world has.
    pub(super) fn catalogue(&self) -> Catalogue {
        let one_per_kind = self.crowd.tables.iter().step_by(2);
        Catalogue {
            kinds: one_per_kind.len()
                - one_per_kind.rev().take_while(|table| table.is_vacant).count(),
            items: self.items.known.len(),
            fields: self.fields.declared.len(),
        }
    }

    /// The kind that was added after so many others.
    pub(super) fn kind_at(&self, index: u32) -> KindId {
        self.crowd.tables.get(2 * index as usize).map_or(KindId(u32::MAX), |table| table.kind)
    }
}
