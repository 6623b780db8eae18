//! One round's look at the world: what has become of each entity, and who enters and leaves.

use teem_table::Handle;

use super::budget::Claims;
use super::entity::{Entity, Moment};
use super::glance::weight;
use super::interest::{BATCH, Interest, Sighting};
use super::roster::Roster;
use crate::net::appearance::Appearance;
use crate::net::wire::{Aiming, Grid, Stance};
use crate::net::{Farewell, LeftReason};
use crate::table::Table;
use crate::{FieldId, Value, World};

/// Where there is no room, one takes another's place only at this share of its rank, so that they do not take turns.
const NEARER: f32 = 0.8;

/// One who has a place, or wants one.
#[derive(Clone, Copy)]
struct Contender {
    rank: f32,
    handle: Handle,
    has_place: bool,
}

/// What one survey leaves for the next, to save it work.
#[derive(Default)]
pub(super) struct Notes {
    /// The revision of the world's fields up to which they have been seen, and the id that each place had then.
    pub fields_seen: u64,
    field_ids: Vec<Option<FieldId>>,
    contenders: Vec<Contender>,
}

pub(super) struct Survey<'a> {
    pub world: &'a World,
    pub interest: Interest<'a>,
    pub grid: Grid,
    pub now: Moment,
    pub max_characters: usize,
    pub roster: &'a mut Roster,
    pub claims: &'a mut Claims,
    pub notes: &'a mut Notes,
}

impl Survey<'_> {
    pub fn run(&mut self) {
        self.roster.drop_finished();
        self.claims.start(self.roster.entities.len(), self.now);
        self.forget_removed_fields();
        self.observe_fields();
        self.notes.contenders.clear();
        let Self { world, interest, grid, .. } = *self;
        interest.visit(world, grid, &mut |sightings| self.observe_batch(sightings));
        self.dismiss_the_unseen();
        self.admit_newcomers();
        self.admit_addressees();
        self.roster.owned.retain(|&handle, _| world.contains(handle));
    }

    fn forget_removed_fields(&mut self) {
        let declared = self.world.fields.declared.iter();
        let ids = declared.map(|field| (!field.is_removed).then_some(field.id));
        if ids.clone().eq(self.notes.field_ids.iter().copied()) {
            return;
        }
        let mut gone = 0;
        for (place, (old, new)) in self.notes.field_ids.iter().zip(ids.clone()).enumerate() {
            gone |= u64::from(*old != new) << place;
        }
        for entity in self.roster.entities.iter_mut().filter(|entity| entity.extras().is_some()) {
            entity.extras_mut().forget_fields(gone);
        }
        self.notes.field_ids = ids.collect();
    }

    fn observe_fields(&mut self) {
        let fields = &self.world.fields;
        let seen = std::mem::replace(&mut self.notes.fields_seen, fields.revision);
        if seen == fields.revision {
            return;
        }
        for (&handle, entries) in &fields.values {
            if entries.iter().any(|&(.., revision)| revision > seen)
                && let Some(index) = self.roster.staying(handle)
            {
                self.observe_values(index, entries.iter().map(|(field, value, _)| (*field, value)));
            }
        }
    }

    fn observe_values<'a>(&mut self, index: usize, values: impl Iterator<Item = (u32, &'a Value)>) {
        let entity = &mut self.roster.entities[index];
        let is_owned = self.roster.owned.contains_key(&entity.handle);
        let round = self.now.round;
        if entity.extras_mut().observe_fields(&self.world.fields, values, is_owned, round) {
            entity.note_news(round);
        }
    }

    fn observe_batch(&mut self, sightings: &[Sighting]) {
        let mut indices = [0; BATCH];
        for (index, sighting) in indices.iter_mut().zip(sightings) {
            *index = self.roster.guess(sighting.handle);
        }
        let Self { world, grid, now, .. } = *self;
        for (sighting, &index) in sightings.iter().zip(&indices) {
            let Sighting { handle, location, rank, may_enter, .. } = *sighting;
            let entity = self.roster.entities.get_mut(index).filter(|own| own.handle == handle);
            let Some(entity) = entity else {
                if may_enter {
                    self.notes.contenders.push(Contender { rank, handle, has_place: false });
                }
                continue;
            };
            if entity.has_left || self.claims.has_seen(index) {
                continue;
            }
            let (table, row) = world.crowd.at(location);
            if sighting.has_vehicle || !entity.observe_glance(&sighting.glance, grid, now) {
                self.observe_closely(index, table, row);
            }
            self.observe_items_and_aims(index, table, row);
            self.claims.note(index, &mut self.roster.entities[index], sighting.glance.weight, now);
        }
    }

    #[inline(never)]
    fn observe_closely(&mut self, index: usize, table: &Table, row: usize) {
        let appearance = self.world.sources().appearance(table.handles[row], table, row);
        self.observe(index, &appearance, self.now);
    }

    /// Until the client has its vehicle, a passenger is sent where it is in the world.
    fn stance(&self, appearance: &Appearance) -> Stance {
        if let Some((vehicle, pose)) = &appearance.seat
            && let Some(id) = self.roster.known(*vehicle)
        {
            return Stance::new(self.grid, pose, Some(id));
        }
        Stance::new(self.grid, &appearance.pose, None)
    }

    fn observe(&mut self, index: usize, appearance: &Appearance, now: Moment) {
        let stance = self.stance(appearance);
        self.roster.entities[index].observe(appearance, stance, self.grid, now);
    }

    #[inline(always)]
    fn observe_items_and_aims(&mut self, index: usize, table: &Table, row: usize) {
        if table.items.is_some() {
            self.observe_items(index, table, row);
        }
        if table.animation.aims.depth() > 0 {
            self.observe_aims(index, table, row);
        }
    }

    #[inline(never)]
    fn observe_items(&mut self, index: usize, table: &Table, row: usize) {
        let slots = self.world.sources().slots(table, row);
        let entity = &mut self.roster.entities[index];
        if entity.extras_mut().observe_slots(slots, self.now.round) {
            entity.note_news(self.now.round);
        }
    }

    #[inline(never)]
    fn observe_aims(&mut self, index: usize, table: &Table, row: usize) {
        let sources = self.world.sources();
        let aiming = |aim| sources.aiming(&aim, self.grid, |other| self.roster.known(other));
        let aims = table.animation.aims.get(row).map(aiming);
        let aims = arrayvec::ArrayVec::<_, { teem_table::limits::TRACKERS }>::from_iter(aims);
        let entity = &mut self.roster.entities[index];
        let has_any = entity.extras().is_some() || aims.iter().any(|&own| own != Aiming::Idle);
        if has_any && entity.extras_mut().observe_aims(aims.into_iter(), self.now.round) {
            entity.note_news(self.now.round);
        }
    }

    fn dismiss_the_unseen(&mut self) {
        let world = self.world;
        for index in 0..self.roster.entities.len() {
            if self.claims.has_seen(index) {
                continue;
            }
            let Entity { handle, has_left, .. } = self.roster.entities[index];
            if has_left {
                self.claim(index);
            } else if world.contains(handle) {
                // It leaves from where it was last seen, since where it has gone is not for this client to know.
                let reason = self.interest.reason_to_leave(world.feeds.realm(handle).space);
                self.dismiss(index, reason, self.now.time);
            } else {
                self.dismiss_removed(index, world.ledger.farewells.get(&handle));
            }
        }
    }

    fn claim(&mut self, index: usize) {
        let entity = &mut self.roster.entities[index];
        // A client refuses a kind that has been removed.
        if self.world.character(self.world.kind_at(entity.kind())).is_err() {
            entity.withhold_introduction();
        }
        // A passenger's stance does not tell where it is.
        let pose = if entity.has_left { None } else { self.world.crowd.pose_of(entity.handle) };
        let pose = pose.unwrap_or_else(|| entity.stance().pose(self.grid));
        let distance = if entity.has_left && entity.ground().is_none() {
            0.0
        } else {
            self.interest.distance(pose.position)
        };
        self.claims.note(index, &mut self.roster.entities[index], weight(distance), self.now);
    }

    fn dismiss(&mut self, index: usize, reason: LeftReason, time: f64) {
        self.roster.entities[index].leave(reason, time, self.now.round);
        self.roster.leavers += 1;
        self.claim(index);
    }

    /// Dismisses an entity whose character has been removed, with the last state that the ledger has of it.
    fn dismiss_removed(&mut self, index: usize, farewell: Option<&Farewell>) {
        let Some(Farewell { time, reason, appearance, slots, fields }) = farewell else {
            return self.dismiss(index, LeftReason::Despawned, self.now.time);
        };
        let time = time.min(self.now.time).max(self.now.previous);
        if self.interest.may_see(appearance) {
            self.observe(index, appearance, Moment { time, ..self.now });
        }
        if let Some(slots) = slots {
            let slots = slots.each_ref().map(|(bulletin, prefix)| (*bulletin, prefix.as_str()));
            self.roster.entities[index].extras_mut().observe_slots(slots, self.now.round);
        }
        self.observe_values(index, fields.iter().map(|(field, value)| (*field, value)));
        self.dismiss(index, *reason, time);
    }

    fn admit_newcomers(&mut self) {
        let mut contenders = std::mem::take(&mut self.notes.contenders);
        let most = self.max_characters;
        // In a tie, whoever has a place keeps it.
        let by_rank = |a: &Contender, b: &Contender| {
            a.rank
                .total_cmp(&b.rank)
                .then(b.has_place.cmp(&a.has_place))
                .then(a.handle.cmp(&b.handle))
        };
        if self.roster.entities.len() - self.roster.leavers + contenders.len() > most {
            self.interest.visit(self.world, self.grid, &mut |sightings| {
                for &Sighting { handle, rank, .. } in sightings {
                    if self.roster.staying(handle).is_some() {
                        contenders.push(Contender { rank: NEARER * rank, handle, has_place: true });
                    }
                }
            });
            contenders.select_nth_unstable_by(most, by_rank);
            for loser in contenders.drain(most..).filter(|loser| loser.has_place) {
                let Some(index) = self.roster.staying(loser.handle) else { continue };
                self.dismiss(index, LeftReason::NoRoom, self.now.time);
            }
            contenders.retain(|contender| !contender.has_place);
        }
        // A place is free once the client has given it up.
        if self.roster.entities.len() + contenders.len() > most {
            contenders.sort_unstable_by(by_rank);
        }
        for contender in &contenders {
            self.admit(contender.handle);
        }
        self.notes.contenders = contenders;
    }

    fn has_room_for(&self, handle: Handle) -> bool {
        self.roster.entities.len() < self.max_characters && self.roster.index_of(handle).is_none()
    }

    fn add(&mut self, appearance: &Appearance) -> usize {
        self.roster.add(Entity::new(appearance, self.stance(appearance), self.now.round))
    }

    fn admit(&mut self, handle: Handle) {
        let world = self.world;
        if !self.has_room_for(handle) {
            return;
        }
        let Ok((table, row)) = world.crowd.row(handle) else { return };
        let index = self.add(&world.sources().appearance(handle, table, row));
        self.observe_items_and_aims(index, table, row);
        if let Some(entries) = world.fields.values.get(&handle) {
            self.observe_values(index, entries.iter().map(|(field, value, _)| (*field, value)));
        }
        self.claim(index);
    }

    /// One that was spawned, sent a message and removed between two writes enters just for that. Messages are held for as
    /// long as their characters only lack room.
    fn admit_addressees(&mut self) {
        let world = self.world;
        for handle in Vec::from_iter(self.roster.held.keys().copied()) {
            let farewell = world.ledger.farewells.get(&handle);
            let appearance = match world.crowd.row(handle) {
                Ok((table, row)) => Some(world.sources().appearance(handle, table, row)),
                Err(_) => farewell.map(|farewell| farewell.appearance.clone()),
            };
            let is_wanted =
                |own: &Appearance| own.introduction.remote == handle && self.interest.admits(own);
            match appearance.filter(is_wanted) {
                None => _ = self.roster.held.remove(&handle),
                Some(appearance) if farewell.is_some() && self.has_room_for(handle) => {
                    let index = self.add(&appearance);
                    self.dismiss_removed(index, farewell);
                }
                Some(_) => {}
            }
        }
    }
}
