//! Takes requests for ways, shares them among desks, and paces the desks' work.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use teem_table::Handle;
use teem_table::workers::Workers;

use super::desk::{Answer, Desk, Inquiry, LARGEST_BATCH, Request};
use super::job::Setting;
use super::{Batch, Leg, Planner};
use crate::level::Mesh;

/// The same on any number of threads, so that runs repeat.
const DESKS: usize = 16;
/// Triangles that a search crosses in one step of the budget.
const WORK_PER_STEP: u64 = 4;
/// The work of a tick in which anyone has no way, unless the queue needs more to be done in time.
const URGENT_WORK: u64 = 40_000;
/// The work of a tick in which all have a way: so much, and one for so many characters.
const SPARE_WORK: u64 = 8000;
const CHARACTERS_PER_WORK: usize = 4;
/// Seconds over which optional requests are gathered, so that more of them share a search.
const GATHERING: f32 = 0.5;
/// Requests that may wait beyond two for each character before those that are no longer wanted are looked for.
const SPARE_REQUESTS: usize = 4096;

/// A request that has no desk yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Asked {
    batch: Batch,
    number: u32,
    character: Handle,
}

/// The searches that are wanted.
#[derive(Default, Serialize, Deserialize)]
pub struct Searches {
    desks: Vec<Desk>,
    /// The urgent requests of this tick.
    #[serde(skip)]
    urgent: Vec<Asked>,
    /// The optional ones that are being gathered, and the seconds since the first.
    optional: Vec<Asked>,
    gathered: f32,
    /// The number of the last request.
    requests: u32,
    /// How many characters the desks have room for.
    #[serde(skip)]
    room: usize,
    /// Steps of search in the last tick.
    #[serde(skip)]
    pub steps: u32,
}

impl Searches {
    /// With none yet, for a level.
    pub(super) fn new() -> Self {
        Self { desks: (0..DESKS).map(|_| Desk::default()).collect(), ..Self::default() }
    }

    /// Makes room for everyone to ask at once.
    pub fn reserve(&mut self, mesh: &Mesh, characters: usize) {
        if characters > self.room {
            self.room = characters.max(2 * self.room);
            for list in [&mut self.urgent, &mut self.optional] {
                teem_simd::reserve_untouched(list, self.room.saturating_sub(list.len()));
            }
            self.desks.iter_mut().for_each(|desk| desk.fit(mesh, self.room));
        }
    }

    /// Takes a request, and returns its number, which is never 0. It is read only when its turn comes.
    pub fn request(&mut self, character: Handle, batch: Batch, is_urgent: bool) -> u32 {
        self.requests = self.requests.checked_add(1).unwrap_or(1);
        let list = if is_urgent { &mut self.urgent } else { &mut self.optional };
        list.push(Asked { batch, number: self.requests, character });
        self.requests
    }

    /// Starts the jobs again that have been through triangles which have just been cut anew.
    pub(super) fn recut(&mut self, mesh: &Mesh) {
        for desk in &mut self.desks {
            desk.recut(mesh.changed());
            desk.fit(mesh, self.room);
        }
    }

    /// Works for one tick, within `budget` steps. `read` tells what a character wants, unless it no longer waits for
    /// the request of that number.
    pub fn work<'a>(
        &mut self,
        workers: &Workers,
        (mesh, planner, stair_delay): (&Mesh, &Planner, f32),
        (budget, characters, dt): (u32, usize, f32),
        read: &'a (dyn Fn(Handle, u32) -> Option<Inquiry<'a>> + Sync),
    ) {
        deal(&mut self.urgent, &mut self.desks, mesh, true);
        self.gathered = if self.optional.is_empty() { 0.0 } else { self.gathered + dt };
        if self.gathered >= GATHERING && self.desks.iter().all(|desk| desk.optional.is_empty()) {
            deal(&mut self.optional, &mut self.desks, mesh, false);
        }
        let load = self.desks.iter().map(Desk::load).sum::<usize>() + self.optional.len();
        if load > 2 * characters + SPARE_REQUESTS {
            self.optional.retain(|asked| read(asked.character, asked.number).is_some());
            for queue in
                self.desks.iter_mut().flat_map(|desk| [&mut desk.urgent, &mut desk.optional])
            {
                queue.retain(|request| read(request.character, request.number).is_some());
            }
        }
        self.steps = 0;
        if self.desks.iter().all(Desk::is_idle) {
            return;
        }
        self.allow(u64::from(budget) * WORK_PER_STEP, characters, dt);
        let setting = Setting {
            mesh,
            legs: &planner.legs,
            crowding: &planner.crowding,
            stair_delay,
            simd: workers.level,
            revision: planner.revision(),
        };
        workers.for_each(self.desks.par_iter_mut().with_max_len(1), |desk| {
            desk.run(&setting, read, dt)
        });
        self.steps =
            self.desks.iter().map(|desk| desk.work).sum::<u64>().div_ceil(WORK_PER_STEP) as u32;
    }

    /// Gives each desk its work for this tick, and no more than `most` to all.
    fn allow(&mut self, most: u64, characters: usize, dt: f32) {
        let urgent = self.desks.iter().filter(|desk| desk.backlog() > 0).count() as u64;
        let busy = self.desks.iter().filter(|desk| !desk.is_idle()).count() as u64;
        let spare = SPARE_WORK + (characters / CHARACTERS_PER_WORK) as u64;
        for desk in &mut self.desks {
            desk.work = match desk.backlog() {
                _ if desk.is_idle() => 0,
                0 => spare / busy,
                _ => desk.pace(dt).max(URGENT_WORK / urgent).min(most),
            };
        }
        let wanted: u64 = self.desks.iter().map(|desk| desk.work).sum();
        if wanted > most {
            for desk in &mut self.desks {
                desk.work = (u128::from(desk.work) * u128::from(most) / u128::from(wanted)) as u64;
            }
        }
    }

    /// Takes the answers of this tick.
    pub fn answers(&mut self) -> impl Iterator<Item = Answer> {
        self.desks.iter_mut().flat_map(|desk| desk.answers.drain(..))
    }

    /// A copy of what a snapshot holds.
    pub(super) fn saved(&self) -> Self {
        let desks = self.desks.iter().map(Desk::saved).collect();
        Self { desks, urgent: Vec::new(), optional: self.optional.clone(), ..*self }
    }

    /// Goes on from that, unless it makes no sense.
    pub(super) fn restore(mut self, mesh: &Mesh, legs: &[Leg]) -> Option<Self> {
        let is_sound =
            self.desks.len() <= DESKS && self.desks.iter_mut().all(|desk| desk.restore(mesh, legs));
        self.desks.resize_with(DESKS, Desk::default);
        is_sound.then_some(self)
    }
}

/// Sorts requests into batches, and gives each to the desk that has least to do.
fn deal(asked: &mut Vec<Asked>, desks: &mut [Desk], mesh: &Mesh, is_urgent: bool) {
    asked.sort_unstable();
    let mut loads: [usize; DESKS] = std::array::from_fn(|desk| desks[desk].load());
    for alike in asked.chunk_by(|a, b| a.batch.query == b.batch.query) {
        // A search for one crosses about the root of the triangles, and one for people all over the level crosses all.
        let is_crowd = 4 * alike.len() * alike.len() >= mesh.triangles.len();
        let batches = alike.chunk_by(|a, b| is_crowd || a.batch == b.batch);
        for batch in batches.flat_map(|batch| batch.chunks(LARGEST_BATCH)) {
            let desk = (0..DESKS).min_by_key(|&desk| loads[desk]).unwrap_or(0);
            loads[desk] += batch.len();
            let queue = if is_urgent { &mut desks[desk].urgent } else { &mut desks[desk].optional };
            for (index, &Asked { character, number, .. }) in batch.iter().enumerate() {
                queue.push_back(Request { character, number, joins: index > 0 });
            }
        }
    }
    asked.clear();
}
