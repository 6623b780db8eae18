//! Mends an index in which few have stirred. It ends just as if it had been sorted again.

use std::ops::Range;

use rayon::prelude::*;
use teem_simd::{Scatter, reserve_untouched};
use teem_table::workers::Workers;
use teem_table::{CHUNK_ROWS, Outbox};

use super::blocks::BATCH;
use super::{Index, Members, Stirring};

/// An agent that is no longer where it was.
#[derive(Clone, Copy, Debug)]
pub struct Moved {
    /// Which.
    pub number: u32,
    /// Where the index has it, if it has it at all.
    pub from: Option<[f32; 2]>,
}

/// All that has happened since an index was last brought up to date. The agents are as many as they were.
pub struct Changes<'a> {
    /// Everyone who differs in any way.
    pub stirring: &'a Stirring,
    /// Those of them who have moved, come or gone. The lists are left empty.
    pub moved: &'a mut [Outbox<Moved>],
}

impl Changes<'_> {
    /// With more than one in so many stirring, sorting again is quicker.
    pub const RARITY: usize = 12;
}

/// Places that keep their order, and where the first of them goes.
struct Shift {
    places: Range<usize>,
    to: usize,
}

/// Scratch.
#[derive(Default)]
pub(super) struct Patch {
    /// The keys that go, and those that come.
    leaving: Vec<u64>,
    coming: Vec<u64>,
    /// The place of each that is coming.
    arrivals: Vec<usize>,
    shifts: Vec<Shift>,
}

impl Patch {
    pub fn make_room(&mut self, agents: usize) {
        let most = agents / Changes::RARITY + 1;
        self.clear();
        reserve_untouched(&mut self.leaving, most);
        reserve_untouched(&mut self.coming, most);
        reserve_untouched(&mut self.arrivals, most);
        reserve_untouched(&mut self.shifts, 2 * most + 1);
    }

    fn clear(&mut self) {
        self.leaving.clear();
        self.coming.clear();
        self.arrivals.clear();
        self.shifts.clear();
    }

    /// Works out what moves where, among the old `keys`. Returns how many there will be.
    fn plan(&mut self, keys: &[u64]) -> usize {
        self.leaving.sort_unstable();
        self.coming.sort_unstable();
        let mut leaving = self.leaving.iter().peekable();
        let mut coming = self.coming.iter().peekable();
        let mut from = 0;
        let mut to = 0;
        loop {
            let is_leaving = match (leaving.peek(), coming.peek()) {
                (Some(leaves), Some(comes)) => leaves < comes,
                (leaves, _) => leaves.is_some(),
            };
            let key = if is_leaving { leaving.next() } else { coming.next() };
            let rest = &keys[from..];
            let kept = key.map_or(rest.len(), |key| rest.partition_point(|own| own < key));
            if from != to {
                self.shifts.push(Shift { places: from..from + kept, to });
            }
            from += kept;
            to += kept;
            match key {
                None => return to,
                Some(_) if is_leaving => from += 1,
                Some(_) => {
                    self.arrivals.push(to);
                    to += 1;
                }
            }
        }
    }

    /// Carries the shifts out, in an order in which none overwrites another's values.
    fn shift<T: Copy>(&self, values: &mut [T]) {
        let back = self.shifts.iter().filter(|shift| shift.to < shift.places.start);
        let on = self.shifts.iter().rev().filter(|shift| shift.to > shift.places.start);
        for Shift { places, to } in back.chain(on) {
            values.copy_within(places.clone(), *to);
        }
    }
}

impl Index {
    /// Its grid must be the same as before.
    pub(super) fn mend(
        &mut self,
        workers: &Workers,
        Members { agents, intents, .. }: Members,
        Changes { stirring, moved }: Changes,
    ) {
        self.patch.clear();
        for Moved { number, from } in moved.iter_mut().flat_map(Outbox::drain) {
            let agent = &agents[number as usize];
            let old = from.map(|position| self.grid.key(number as usize, position));
            let new = agent.is_present().then(|| self.grid.key(number as usize, agent.position));
            if old != new {
                self.patch.leaving.extend(old);
                self.patch.coming.extend(new);
            }
        }
        let count = self.patch.plan(&self.keys);
        let room = count.max(self.keys.len());
        self.keys.resize(room, 0);
        self.patch.shift(&mut self.keys);
        self.keys.truncate(count);
        for (&place, &key) in self.patch.arrivals.iter().zip(&self.patch.coming) {
            self.keys[place] = key;
        }
        self.patch.shift(&mut self.agents);
        let has_heights = !self.heights.is_empty();
        if has_heights {
            self.heights.resize(room + BATCH, 0.0);
            self.patch.shift(&mut self.heights);
            self.heights.truncate(count + BATCH);
            self.heights[count..].fill(0.0);
        }

        let grid = self.grid;
        let keys = &self.keys;
        let sorted = Scatter::<8>::new(&mut self.agents);
        let heights = Scatter::<1>::new(&mut self.heights);
        workers.for_each((0..agents.len()).into_par_iter().step_by(CHUNK_ROWS), |first| {
            let numbers = stirring.among(first..agents.len().min(first + CHUNK_ROWS));
            for number in numbers.filter(|&number| agents[number].is_present()) {
                let key = grid.key(number, agents[number].position);
                let place = keys.partition_point(|&own| own < key);
                sorted.write::<8>(place, 0, bytemuck::cast(agents[number]));
                if has_heights {
                    heights.write(place, 0, [intents[number].height.to_bits()]);
                }
            }
        });
    }
}
