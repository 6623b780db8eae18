//! Finishes the fed characters that have extras. They are few and far apart, so each is fetched a little ahead.

use teem_simd::{LANES, prefetch, prefetch_whole};
use teem_table::axes::Pose;
use teem_table::workers::Workers;
use teem_table::{Handle, Location, Row};

use super::Feeding;
use super::pass::drop_to_ground;
use crate::Event;
use crate::feeds::ride::{self, Ride};
use crate::feeds::{Extras, Filter, Filtering, Waypoint};
use crate::movement::mesh_of;
use crate::table::{Drive, Table};

/// The most vehicles on top of each other.
const MOST_NESTING: usize = 8;
/// How many are fetched before they are needed.
const AHEAD: usize = 6;
/// Few enough passengers that their bodies are still in the cache.
const CARRIED_TOGETHER: usize = 32;

/// One character that has extras.
#[derive(Clone, Copy)]
struct Special {
    handle: Handle,
    location: Location,
    /// Its index among those that were saved, if the kernel cannot deal with it.
    saved: Option<u32>,
    vehicle: Option<Handle>,
    /// Whether it has gaps or marks to deal with.
    is_refined: bool,
    is_done: bool,
}

#[derive(Default)]
pub(crate) struct Scratch {
    /// In the order of the extras.
    specials: Vec<Special>,
    /// Filters and poses as they were before the kernel.
    saved: Vec<(Filter, Pose<f32>)>,
    /// By a handle's slot, whether it is a passenger who has not been carried yet.
    is_waiting: Vec<bool>,
    riders: Vec<(Handle, Location)>,
    rides: Vec<Ride>,
}

impl Feeding<'_> {
    /// Drops the extras that have nothing to say, and saves what the kernel would spoil.
    pub(crate) fn list_specials(&mut self) {
        let Scratch { specials, saved, is_waiting, .. } = &mut self.feeds.scratch;
        let all = &mut self.feeds.extras;
        specials.clear();
        saved.clear();
        while let Some(&(handle, ref extras)) = all.entries().get(specials.len()) {
            if let Some((later, extras)) = all.entries().get(specials.len() + 2 * AHEAD) {
                prefetch_whole(later);
                extras.prefetch();
            }
            if let Some(&(later, _)) = all.entries().get(specials.len() + AHEAD) {
                self.crowd.slots.prefetch(later);
            }
            let Some(location) = self.crowd.slots.find(handle).ok().filter(|_| !extras.is_plain())
            else {
                all.remove(handle);
                continue;
            };
            let (table, row) = self.crowd.at(location);
            let vehicle = extras.whereabouts.playing.vehicle;
            let is_saved = extras.whereabouts.is_crossing
                || vehicle.is_some_and(|vehicle| self.crowd.slots.find(vehicle).is_err());
            let index = is_saved.then_some(saved.len() as u32);
            if is_saved && let Drive::Fed(filters) = &table.drive {
                saved.push((filters.lanes.get(row), Pose::of(&table.bodies.get(row))));
            }
            if is_saved || vehicle.is_some() {
                is_waiting.resize(self.crowd.slots.capacity(), false);
                is_waiting[handle.slot()] = true;
            }
            let is_refined = !(extras.gaps.is_empty() && extras.marks.is_empty());
            specials.push(Special {
                handle,
                location,
                saved: index,
                vehicle,
                is_refined,
                is_done: false,
            });
        }
    }

    /// Most gaps and marks are only waiting, which takes two numbers to tell.
    fn skip_idle_specials(&self, specials: &mut [Special], all: &[(Handle, Extras)], now: f64) {
        let block_of =
            |special: &Special| match &self.crowd.tables[special.location.table as usize].drive {
                Drive::Fed(filters) if special.is_refined && special.saved.is_none() => {
                    Some(filters.lanes.block_of(special.location.row as usize))
                }
                _ => None,
            };
        for index in 0..specials.len() {
            if let Some(block) = specials.get(index + 2 * AHEAD).and_then(block_of) {
                prefetch_whole(&block.latency);
                prefetch_whole(&block.to.age);
                all[index + 2 * AHEAD].1.prefetch();
            }
            if specials.get(index + AHEAD).is_some_and(|later| later.is_refined) {
                prefetch(&all[index + AHEAD].1.gaps, 0);
                prefetch(&all[index + AHEAD].1.marks, 0);
            }
            let special = &mut specials[index];
            if let Some(block) = block_of(special) {
                let [latency, end] = [&block.latency, &block.to.age]
                    .map(|column| f32::get(column, special.location.row as usize % LANES));
                special.is_refined = all[index].1.is_due(now, latency, end);
                // With styles it may have to be dropped onto the ground.
                special.is_done = !special.is_refined
                    && special.vehicle.is_none()
                    && !self.crowd.tables[special.location.table as usize].has_styles;
            }
        }
    }

    /// Finishes them all, each after its vehicles.
    pub(crate) fn finish_specials(&mut self, workers: &Workers, now: f64, dt: f32) {
        let mut scratch = std::mem::take(&mut self.feeds.scratch);
        let mut all = std::mem::take(&mut self.feeds.extras);
        let Scratch { specials, saved, is_waiting, riders, rides } = &mut scratch;
        self.skip_idle_specials(specials, all.entries(), now);
        for round in 1..=MOST_NESTING {
            let mut are_left = false;
            for index in 0..specials.len() {
                if let Some(later) = specials.get(index + AHEAD).filter(|later| !later.is_done) {
                    self.prefetch_special(later);
                    all.entries()[index + AHEAD].1.prefetch();
                }
                let special = &mut specials[index];
                let extras = all.value_mut(index);
                if special.is_done {
                    continue;
                }
                let waits_for = |vehicle: Option<Handle>| {
                    vehicle.is_some_and(|vehicle| {
                        is_waiting.get(vehicle.slot()) == Some(&true)
                            && self.crowd.slots.find(vehicle).is_ok()
                    })
                };
                let may_board =
                    || extras.whereabouts.samples.iter().any(|realm| waits_for(realm.vehicle));
                if round < MOST_NESTING
                    && (waits_for(special.vehicle) || special.saved.is_some() && may_board())
                {
                    are_left = true;
                    continue;
                }
                special.is_done = true;
                let before = special.saved.map(|index| &mut saved[index as usize]);
                if let Some(ride) = self.finish_special(special, extras, before, now, dt) {
                    riders.push((special.handle, special.location));
                    rides.push(ride);
                } else if let Some(is_waiting) = is_waiting.get_mut(special.handle.slot()) {
                    *is_waiting = false;
                }
                if rides.len() == CARRIED_TOGETHER {
                    self.carry(workers, riders, rides, is_waiting);
                }
            }
            self.carry(workers, riders, rides, is_waiting);
            if !are_left {
                break;
            }
        }
        self.feeds.scratch = scratch;
        self.feeds.extras = all;
    }

    /// Takes passengers from their vehicles' frames into the world.
    fn carry(
        &mut self,
        workers: &Workers,
        riders: &mut Vec<(Handle, Location)>,
        rides: &mut Vec<Ride>,
        is_waiting: &mut [bool],
    ) {
        ride::carry(workers.level, rides);
        for ((handle, location), ride) in riders.drain(..).zip(rides.drain(..)) {
            is_waiting[handle.slot()] = false;
            let (table, row) = self.crowd.at_mut(location);
            table.bodies.edit(row, |body| ride.apply(body));
        }
    }

    #[inline(always)]
    fn prefetch_special(&self, special: &Special) {
        let table = &self.crowd.tables[special.location.table as usize];
        let row = special.location.row as usize;
        let Drive::Fed(filters) = &table.drive else { return };
        let block = filters.lanes.block_of(row);
        prefetch_whole(table.bodies.block_of(row));
        prefetch_whole(filters.styles.block_of(row));
        if special.is_refined {
            prefetch_whole(&block.from);
            prefetch_whole(&block.to);
        }
    }

    /// Plays one character in its own realm, and returns what is needed to carry it into the world.
    #[inline(never)]
    fn finish_special(
        &mut self,
        special: &Special,
        extras: &mut Extras,
        mut before: Option<&mut (Filter, Pose<f32>)>,
        now: f64,
        dt: f32,
    ) -> Option<Ride> {
        let character = special.handle;
        let index = special.location.table as usize;
        let row = special.location.row as usize;
        let mut body = self.crowd.tables[index].bodies.get(row);
        let old = extras.whereabouts.playing;
        if let (Some((filter, shown)), Drive::Fed(filters)) =
            (&mut before, &self.crowd.tables[index].drive)
        {
            shown.apply(&mut body);
            extras.update(
                &self.feeds.settings,
                (filter, filters.history(row)),
                &mut body,
                dt,
                |vehicle| self.crowd.pose_of(vehicle),
            );
        }
        let realm = extras.whereabouts.playing;
        let mesh = mesh_of(&self.movement.level);
        let vehicle = realm.vehicle.map(|vehicle| self.crowd.pose_of(vehicle));
        let Table { drive: Drive::Fed(filters), bodies, .. } = &mut self.crowd.tables[index] else {
            return None;
        };
        if let Some((filter, _)) = &before {
            filters.lanes.set(row, *filter);
        }
        let block = filters.lanes.block_of(row);
        let lane = row % LANES;
        let filtering = filters.style(row);
        if realm.space != old.space {
            self.events.reported.push(Event::SpaceChanged { character, space: realm.space });
        }
        if matches!(filtering, Filtering::Custom(_)) {
            return None;
        }
        if realm.vehicle.or(old.vehicle).is_some() {
            body.roll = if filtering.is_avatar() { 0.0 } else { filters.history(row).roll };
        }
        if let (Some(None), Some((_, pose))) = (vehicle, before) {
            pose.apply(&mut body);
            body.velocity = [0.0; 3];
        } else if special.is_refined {
            let from = Waypoint::get(&block.from, lane);
            let to = Waypoint::get(&block.to, lane);
            let latency = f32::get(&block.latency, lane);
            extras.refine((from, to, latency), &mut body, now, |tag, missed_by| {
                self.events.reported.push(Event::Mark { character, tag, missed_by })
            });
        }
        if vehicle.is_none() && matches!(filtering, Filtering::Drop | Filtering::DropAligned) {
            drop_to_ground(mesh, &mut body, filtering == Filtering::DropAligned);
        }
        let Some(Some(vehicle)) = vehicle else {
            bodies.set(row, body);
            return None;
        };
        Some(Ride::new(Pose::of(&body), body.velocity, vehicle))
    }
}
