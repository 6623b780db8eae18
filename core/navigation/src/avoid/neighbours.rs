//! Puts the neighbours of a block of agents into lanes.

use arrayvec::ArrayVec;
use teem_simd::{Floats, LANES, Lanes, Select, SimdBase, SimdMask, WIDEST, set_lanes, transpose};

use super::blocks::Block;
use super::kernel::Task;
use super::rules::{COINCIDENT, FAR, Fields, Vector, difference, dot, nudge};
use super::{Agent, Index, NEIGHBOURS, large, nearest, walls};
use crate::level::{Mesh, NONE, Place};

/// The first four fields of each lane's agent, or the last.
#[inline(always)]
pub(super) fn fetch<F: Lanes>(
    simd: F::Simd,
    index: &Index,
    places: &F::Bits,
    half: usize,
) -> [F; 4] {
    let agents = bytemuck::cast_slice::<_, [[f32; 4]; 2]>(&index.agents);
    F::gather_fours(
        simd,
        #[inline(always)]
        |lane| &agents[places[lane] as usize][half],
    )
}

#[inline(always)]
pub(super) fn join<F: Lanes>([a, b, c, d]: [F; 4], [e, f, g, h]: [F; 4]) -> Fields<F> {
    [a, b, c, d, e, f, g, h].into()
}

/// One neighbour of each lane.
#[derive(Clone, Copy)]
pub(super) struct Neighbour<F: Lanes> {
    pub offset: Vector<F>,
    pub velocity: Vector<F>,
    pub places: F::Bits,
}

impl Task<'_> {
    /// The wanted velocity's two parts and the height of the agents at some places.
    #[inline(always)]
    pub fn intents_of<F: Lanes>(&self, simd: F::Simd, places: &F::Bits) -> [F; 3] {
        let rows = bytemuck::cast_slice::<_, [f32; 4]>(self.intents);
        let [x, z, height, _] = F::gather_fours(
            simd,
            #[inline(always)]
            |lane| &rows[self.index.number(places[lane] as usize)],
        );
        [x, z, height]
    }

    /// Fills `near`, nearest first. Where a lane has no more, it has its own place there, and an offset of [`FAR`].
    /// Returns whether any large body may be among them.
    #[inline(always)]
    pub fn find_neighbours<F: Lanes>(
        &self,
        simd: F::Simd,
        block: &Block,
        (own, own_places, heights): (&Fields<F>, F::Bits, F),
        openness: F,
        near: &mut [Neighbour<F>; NEIGHBOURS],
    ) -> bool {
        let index = self.index;
        let far = F::splat(simd, FAR);
        let limit = nearest::limit(index, self.rules.movement.range);
        let keys = match index.plain_radius.is_some() {
            true => nearest::find::<F, true>(simd, index, block, own, heights, limit),
            false => nearest::find::<F, false>(simd, index, block, own, heights, limit),
        };

        // Short loops keep more in flight than one long chain of roots and divisions.
        for slot in 0..NEIGHBOURS {
            let present = keys[slot].simd_lt(limit);
            near[slot].places =
                F::select_bits(present, nearest::places(simd, block, keys[slot]), own_places);
        }
        let has_large = index.pairs.meets(block.agents.clone());
        if has_large {
            self.add_large(block, near);
        }
        let mut furthest = far.constant(0.0);
        for slot in 0..NEIGHBOURS {
            let present = near[slot].places.simd_ne(own_places);
            let [x, z, velocity @ ..] = fetch::<F>(simd, index, &near[slot].places, 0);
            near[slot].offset = [present.select(x - own.position[0], far), z - own.position[1]];
            near[slot].velocity = velocity;
            let square = dot(near[slot].offset, near[slot].offset);
            furthest = present.select(furthest.at_least(square), furthest);
        }
        if let Some(walls) = self.walls {
            let lanes = (openness * openness).simd_lt(furthest).to_bitmask() & block.lanes();
            if lanes != 0 {
                let thinned = self.hide(simd, walls.mesh, block, (lanes, furthest.root()), near);
                let last = keys[NEIGHBOURS - 1];
                for lane in set_lanes(thinned & last.simd_lt(limit).to_bitmask()) {
                    self.top_up(walls.mesh, block, lane, last[lane], near);
                }
            }
        }
        let mut least = far;
        for neighbour in &*near {
            least = least.at_most(dot(neighbour.offset, neighbour.offset));
        }
        if least.simd_lt(COINCIDENT).any_true() {
            for Neighbour { offset, places, .. } in &mut *near {
                let coincide = dot(*offset, *offset).simd_lt(COINCIDENT);
                let apart = nudge(small::<F>(own_places), small(*places));
                *offset =
                    [coincide.select(apart[0], offset[0]), coincide.select(apart[1], offset[1])];
            }
        }
        has_large
    }

    /// Adds the large bodies that are near to each lane's neighbours.
    #[cold]
    fn add_large<F: Lanes>(&self, block: &Block, near: &mut [Neighbour<F>; NEIGHBOURS]) {
        let index = self.index;
        for (lane, place) in block.agents.clone().enumerate() {
            if index.pairs.meets(place..place + 1) {
                let mut neighbours = std::array::from_fn(|slot| near[slot].places[lane]);
                large::merge(index, place, index.pairs.partners(place), &mut neighbours);
                for (slot, other) in neighbours.into_iter().enumerate() {
                    near[slot].places[lane] = other;
                }
            }
        }
    }

    /// Takes those who are behind a wall out of the neighbours of some `lanes`, which are all within `reach`. Here the lanes are one agent's neighbours.
    /// Returns the lanes that have lost any.
    #[inline(always)]
    fn hide<F: Lanes>(
        &self,
        simd: F::Simd,
        mesh: &Mesh,
        block: &Block,
        (lanes, reach): (u64, F),
        near: &mut [Neighbour<F>; NEIGHBOURS],
    ) -> u64 {
        let index = self.index;
        let mut thinned = 0;
        // For each eight lanes, each lane's first eight offsets and its others, along x and z.
        let mut rows = [[[[Floats::splat(simd, 0.0); LANES]; 2]; 2]; WIDEST / LANES];
        for (eight, rows) in rows[..F::LEN / LANES].iter_mut().enumerate() {
            for slot in 0..NEIGHBOURS {
                for axis in 0..2 {
                    rows[slot / LANES][axis][slot % LANES] = near[slot].offset[axis].block(eight);
                }
            }
            for offsets in rows.as_flattened_mut() {
                *offsets = transpose(simd, *offsets);
            }
        }
        for lane in set_lanes(lanes) {
            let place = block.agents.start + lane as u32;
            let triangle = self.intents[index.number(place as usize)].surface;
            let from = Place { triangle, point: index.agents[place as usize].position.into() };
            if triangle == NONE || mesh.is_in_the_open(from, reach[lane]) {
                continue;
            }
            let count = near.iter().filter(|neighbour| neighbour.places[lane] != place).count();
            let [first, last] = &rows[lane / LANES];
            let first = [first[0][lane % LANES], first[1][lane % LANES]];
            let last = [last[0][lane % LANES], last[1][lane % LANES]];
            let hidden = walls::hidden(
                mesh,
                from,
                (1 << count) - 1,
                #[inline(always)]
                |ends| {
                    let first = walls::leaving(first, ends).simd_lt(0.0);
                    let last = walls::leaving(last, ends).simd_lt(0.0);
                    (first.to_bitmask() | last.to_bitmask() << LANES) as u32
                },
            );
            if hidden != 0 {
                close_ranks(near, lane, hidden, (place, &index.agents[place as usize]));
                thinned |= 1 << lane;
            }
        }
        thinned
    }

    /// Gives the slots that hidden neighbours have left in a lane to the nearest in sight who come after the key `last`.
    #[inline(never)]
    fn top_up<F: Lanes>(
        &self,
        mesh: &Mesh,
        block: &Block,
        lane: usize,
        last: f32,
        near: &mut [Neighbour<F>; NEIGHBOURS],
    ) {
        let index = self.index;
        let place = block.agents.start + lane as u32;
        let own = &index.agents[place as usize];
        // Large bodies are paired apart from the strips.
        let is_small = |place: &u32| index.agents[*place as usize].radius <= index.widest;
        if !is_small(&place) {
            return;
        }
        let triangle = self.intents[index.number(place as usize)].surface;
        let from = Place { triangle, point: own.position.into() };
        let offset_to =
            |other: u32| difference(index.agents[other as usize].position, own.position);
        let limit = nearest::limit(index, self.rules.movement.range);
        let mut further = nearest::beyond(index, block, place, last, limit).filter(is_small);
        let mut count = near.iter().filter(|neighbour| neighbour.places[lane] != place).count();
        while count < NEIGHBOURS {
            let others: ArrayVec<u32, NEIGHBOURS> = further.by_ref().take(NEIGHBOURS).collect();
            if others.is_empty() {
                return;
            }
            let offsets: ArrayVec<_, NEIGHBOURS> = others.iter().copied().map(offset_to).collect();
            let hidden = walls::hidden(mesh, from, (1 << others.len()) - 1, |ends| {
                let leaves = offsets.iter().map(|&offset| walls::leaving(offset, ends) < 0.0);
                leaves.rev().fold(0, |bits, leaves| bits << 1 | u32::from(leaves))
            });
            let seen = (0..others.len()).filter(|at| hidden >> at & 1 == 0);
            for (neighbour, at) in near[count..].iter_mut().zip(seen) {
                neighbour.places[lane] = others[at];
                for axis in 0..2 {
                    neighbour.offset[axis][lane] = offsets[at][axis];
                    neighbour.velocity[axis][lane] =
                        index.agents[others[at] as usize].velocity[axis];
                }
                count += 1;
            }
        }
    }
}

/// Takes some of one lane's neighbours out, a bit for each, and keeps the rest in order. The lane is that of this agent.
#[inline(always)]
fn close_ranks<F: Lanes>(
    near: &mut [Neighbour<F>; NEIGHBOURS],
    lane: usize,
    gone: u32,
    (place, own): (u32, &Agent),
) {
    let mut kept = (0..NEIGHBOURS).filter(|slot| gone >> slot & 1 == 0);
    for slot in 0..NEIGHBOURS {
        let source = kept.next();
        near[slot].places[lane] = source.map_or(place, |source| near[source].places[lane]);
        for axis in 0..2 {
            near[slot].offset[axis][lane] =
                source.map_or([FAR, 0.0][axis], |source| near[source].offset[axis][lane]);
            near[slot].velocity[axis][lane] =
                source.map_or(own.velocity[axis], |source| near[source].velocity[axis][lane]);
        }
    }
}

/// The low bits of places, which floats hold exactly with room for a fraction.
#[inline(always)]
fn small<F: Lanes>(places: F::Bits) -> F {
    F::from_bits(places & 4095).convert_integers()
}
