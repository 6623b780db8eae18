//! What a snapshot holds besides tables and the level.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use teem_navigation::Rota;
use teem_table::error::damaged;

use super::Renumbering;
use crate::animation::{CharacterPart, Followers};
use crate::attachments::Attachment;
use crate::feeds::Extras;
use crate::feeds::boids::Flock;
use crate::fields::SavedFields;
use crate::groups::SavedGroups;
use crate::movement::{Control, Controls, check_foci};
use crate::timers::Timers;
use crate::traps::Traps;
use crate::{Error, Focus, Handle, ItemEvent, World};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Services {
    timers: Timers,
    traps: Traps,
    extras: Vec<(Handle, Extras)>,
    flocks: BTreeMap<Handle, Flock>,
    attachments: Vec<Attachment>,
    followers: Vec<[CharacterPart; 2]>,
    prefixes: Vec<String>,
    item_events: Vec<ItemEvent>,
    fields: SavedFields,
    departed: BTreeMap<Handle, crate::event::Departure>,
    controls: Vec<(Handle, Control)>,
    groups: SavedGroups,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    foci: Vec<Focus>,
    #[serde(skip_serializing_if = "Rota::is_at_start")]
    rota: Rota,
}

impl Services {
    pub fn of(world: &World) -> Self {
        Self {
            timers: world.timers.clone(),
            traps: world.traps.saved(),
            extras: world.feeds.extras.entries().to_vec(),
            flocks: world.feeds.flocks.clone(),
            attachments: world.attachments.links.clone(),
            followers: world.animation.followers.saved(),
            prefixes: world.items.prefixes.clone(),
            item_events: world.items.pending.clone(),
            fields: world.fields.saved(),
            departed: world.events.departed.clone(),
            controls: world.movement.controls.all.entries().to_vec(),
            groups: world.groups.saved(),
            foci: world.movement.foci.clone(),
            rota: world.movement.rota,
        }
    }

    /// Puts them into a world that has its characters. `old` has the fields that are declared.
    pub fn restore(
        self,
        world: &mut World,
        old: &World,
        item_states: &[Renumbering],
        is_same_bake: bool,
    ) -> Result<(), Error> {
        self.traps.check()?;
        world.traps = self.traps;
        world.timers = self.timers.restored(&world.crowd.slots);
        world.feeds.restore(&world.crowd, self.extras, self.flocks)?;
        world.items.restore(self.prefixes, self.item_events, item_states)?;
        world.restore_attachments(self.attachments)?;
        world.animation.followers = Followers::restore(self.followers, &world.crowd)?;
        world.fields = old.fields.restored(self.fields, &world.crowd.slots)?;
        world.events.departed = self.departed;
        world.movement.controls = Controls::restore(self.controls, &world.crowd)?;
        world.groups = self.groups.restore(&world.movement, is_same_bake)?;
        check_foci(&self.foci).map_err(|_| damaged("foci"))?;
        world.movement.foci = self.foci;
        world.movement.rota = self.rota;
        Ok(())
    }
}
