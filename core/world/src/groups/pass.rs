//! The pass in which holders set out their slots.

use rayon::prelude::*;
use teem_navigation::avoid::{Agent, Index};
use teem_navigation::level::Mesh;
use teem_navigation::motion::slot::Slot;
use teem_simd::{LANES, Scatter};
use teem_table::Location;
use teem_table::workers::Workers;

use super::claim::stage;
use super::{Beat, Groups, want};
use crate::animation::AnimationState;
use crate::crowd::Crowd;
use crate::event::Events;
use crate::movement::{MovementState, Neighbourhood, mesh_of};
use crate::table::Table;

/// Parties that one task sets out the slots of.
const FORMATIONS_PER_TASK: usize = 32;
const COMPANIONS_PER_TASK: usize = 512;
/// Metres from its slot in a party within which a member is in it.
pub(super) const IN_SLOT: f32 = 0.5;

/// What the holders of slots borrow.
pub(crate) struct Grouping<'a> {
    pub groups: &'a mut Groups,
    pub crowd: &'a mut Crowd,
    pub neighbourhood: &'a mut Neighbourhood,
    pub movement: &'a MovementState,
    pub animation: &'a mut AnimationState,
    pub events: &'a mut Events,
}

/// What parties read as they set out their slots side by side, and where they write those.
#[derive(Clone, Copy)]
pub(super) struct PartyScene<'a> {
    pub crowd: &'a Crowd,
    pub movement: &'a MovementState,
    pub index: &'a Index,
    pub agents: &'a [Agent],
    pub beat: Beat,
    pub dt: f32,
    firsts: &'a [usize],
    slots: Scatter<'a, 8>,
}

impl<'a> PartyScene<'a> {
    #[inline]
    pub fn number(&self, location: Location) -> usize {
        self.firsts[location.table as usize] + location.row as usize
    }

    #[inline]
    pub fn set_slot(&self, location: Location, slot: Slot) {
        self.slots.write(self.number(location), 0, bytemuck::cast::<_, [u32; 8]>(slot));
    }

    pub fn mesh(&self) -> Option<&'a Mesh> {
        mesh_of(&self.movement.level)
    }
}

impl Table {
    pub(super) fn has_claims(&self) -> bool {
        !self.claims.stored.is_empty() && self.steered().is_some()
    }
}

impl Grouping<'_> {
    /// Reads bodies, claims and the index. Writes the holders, and what their members want in this step.
    pub fn keep_slots(&mut self, workers: &Workers, tick: u64, dt: f32) {
        if dt == 0.0 || self.groups.is_empty() && !self.crowd.tables.iter().any(Table::has_claims) {
            return;
        }
        let scratch = &mut self.groups.scratch;
        teem_simd::resize_large(
            &mut scratch.slots,
            self.neighbourhood.agents.len(),
            Slot::default(),
        );
        scratch.facing.resize(scratch.slots.len().div_ceil(LANES), false);
        let beat = Beat::new(tick, dt);

        self.lead_parties(workers, beat, dt);
        self.attend_to_formations();
        self.attend_to_companions();
        self.find_queues_and_seats(beat);
        self.serve_queues(dt);
        self.tend_seats(dt);
        self.steer(workers, beat, dt);
    }

    pub(super) fn set_slot(&mut self, location: Location, slot: Slot) {
        let (table, row) = self.crowd.at_mut(location);
        // Only rows whose claims are stored have their slots read.
        table.claims.get_mut(row);
        self.groups.scratch.slots[self.neighbourhood.number(location)] = slot;
    }

    fn lead_parties(&mut self, workers: &Workers, beat: Beat, dt: f32) {
        let Groups { formations, formation_indices, companions, scratch, .. } = &mut *self.groups;
        scratch.signals.clear();
        scratch.signals.extend(formations.iter().map(|formation| formation.signal()));
        let signals = &scratch.signals;
        let signal_of = |id: u32| Some(signals[*formation_indices.get(&id)?]);
        let scene = PartyScene {
            crowd: self.crowd,
            movement: self.movement,
            index: &self.neighbourhood.index,
            agents: &self.neighbourhood.agents,
            beat,
            dt,
            firsts: &self.neighbourhood.firsts,
            slots: Scatter::new(&mut scratch.slots),
        };
        workers.for_each(formations.par_chunks_mut(FORMATIONS_PER_TASK), |formations| {
            for index in 0..formations.len() {
                if let Some(next) = formations.get(index + 1) {
                    next.prefetch();
                }
                formations[index].step(&scene, &signal_of);
            }
        });
        workers.for_each(companions.par_chunks_mut(COMPANIONS_PER_TASK), |parties| {
            parties.iter_mut().for_each(|companions| companions.step(&scene))
        });
    }

    /// Finds a holder for each who wants one, and leads those who are coming to a queue to its back.
    fn find_queues_and_seats(&mut self, beat: Beat) {
        let Groups { queues, seats, scratch, .. } = &mut *self.groups;
        if queues.is_empty() && seats.is_empty() {
            return;
        }
        scratch.queue_sites.refresh(queues.iter().map(|queue| queue.site()));
        scratch.seat_sites.refresh(seats.iter().map(|seat| seat.site()));
        queues.iter_mut().for_each(|queue| queue.start_step());
        for index in 0..self.crowd.tables.len() {
            for row in 0..self.crowd.tables[index].claims.stored.len() {
                let table = &self.crowd.tables[index];
                let claim = table.claims.get(row);
                if claim.want < want::QUEUE || claim.stage == stage::IN || !table.is_at_large(row) {
                    continue;
                }
                let location = Location { table: index as u32, row: row as u32 };
                let turn = table.handles[row].slot();
                if claim.want == want::QUEUE && beat.is_due(turn) {
                    self.cut_in_if_caught(location);
                }
                if self.crowd.tables[index].claims.get(row).stage >= stage::PLACED {
                    continue;
                }
                match claim.want {
                    want::QUEUE => self.come_to_queue(location, beat.slower(4).is_due(turn)),
                    _ if claim.stage == stage::NEW || beat.is_due(turn) => self.find_seat(location),
                    _ => {}
                }
            }
        }
    }
}
