//! Avoidance across lanes.

use std::mem::offset_of;

use rayon::prelude::*;
use teem_simd::maths::Real;
use teem_simd::{
    Floats, LANES, Mask, Scatter, Select, Simd, SimdBase, SimdInt, SimdMask, Words, dispatch,
    gather_rows, live_lanes, prefetch, set_lanes, transpose,
};
use teem_table::workers::Workers;

use super::blocks::{Block, Blocks};
use super::program::{PLANES, relax, solve};
use super::rules::{
    COINCIDENT, CONTACTS, Cone, Contact, FAR, Fields, Outlook, Plane, Rules, Vector, difference,
    dot, nudge, share,
};
use super::{
    Agent, IMMOVABLE, Index, Intent, Movement, NEIGHBOURS, WALLS, Walls, large, nearest, walls,
};
use crate::level::{Mesh, NONE, Place};

/// Agents that one task avoids for.
const CHUNK: usize = 1024;

/// Chooses everyone's velocity for a step of `dt` seconds. Each of the `agents` that the index was built from is left
/// with its [outcome](Agent::outcome).
pub fn update(
    workers: &Workers,
    index: &Index,
    walls: Option<Walls>,
    movement: &Movement,
    dt: f32,
    (agents, intents): (&mut [Agent], &[Intent]),
) {
    let task = Task {
        index,
        walls,
        rules: &Rules::new(movement, dt),
        agents: Scatter::new(agents),
        intents,
    };
    workers.for_each((0..index.count()).into_par_iter().step_by(CHUNK), |first| {
        let places = first..index.count().min(first + CHUNK);
        dispatch!(workers.level, simd => task.run(simd, Blocks::new(index, places)));
    });
}

struct Task<'a> {
    index: &'a Index,
    walls: Option<Walls<'a>>,
    rules: &'a Rules,
    agents: Scatter<'a, 8>,
    intents: &'a [Intent],
}

/// Eight agents' programs.
#[derive(Clone, Copy)]
struct Programs<S: Simd> {
    /// The last `walls` of the first `WALLS` are in use.
    planes: [Plane<Floats<S>>; PLANES],
    walls: usize,
    /// The first `touching` are in use.
    contacts: [Contact<Floats<S>>; CONTACTS],
    touching: usize,
    preferred: Vector<Floats<S>>,
    speed: Floats<S>,
    top_speed: Floats<S>,
    velocity: Vector<Floats<S>>,
    places: [u32; LANES],
}

impl<S: Simd> Programs<S> {
    #[inline(always)]
    fn copy_lane(&mut self, to: usize, other: &Self, from: usize, first_plane: usize) {
        let copy = |own: &mut Floats<S>, other: &Floats<S>| own[to] = other[from];
        for (own, other) in self.planes[first_plane..].iter_mut().zip(&other.planes[first_plane..])
        {
            (0..2).for_each(|axis| copy(&mut own.normal[axis], &other.normal[axis]));
            copy(&mut own.offset, &other.offset);
        }
        // A contact with no direction holds nothing back.
        for own in &mut self.contacts[other.touching..] {
            own.direction[0][to] = 0.0;
            own.direction[1][to] = 0.0;
            own.limit[to] = 0.0;
        }
        for (own, other) in self.contacts.iter_mut().zip(&other.contacts[..other.touching]) {
            (0..2).for_each(|axis| copy(&mut own.direction[axis], &other.direction[axis]));
            copy(&mut own.limit, &other.limit);
        }
        for axis in 0..2 {
            copy(&mut self.preferred[axis], &other.preferred[axis]);
            copy(&mut self.velocity[axis], &other.velocity[axis]);
        }
        copy(&mut self.speed, &other.speed);
        copy(&mut self.top_speed, &other.top_speed);
        self.touching = self.touching.max(other.touching);
        (self.places[to], self.walls) = (other.places[from], self.walls.max(other.walls));
    }
}

/// The first four fields of eight agents, or the last.
#[inline(always)]
fn fetch<S: Simd>(simd: S, index: &Index, places: &[u32; LANES], half: usize) -> [Floats<S>; 4] {
    let agents = bytemuck::cast_slice::<_, [[f32; 4]; 2]>(&index.agents);
    gather_rows(
        simd,
        #[inline(always)]
        |lane| &agents[places[lane] as usize][half],
    )
}

#[inline(always)]
fn join<S: Simd>([a, b, c, d]: [Floats<S>; 4], [e, f, g, h]: [Floats<S>; 4]) -> Fields<Floats<S>> {
    [a, b, c, d, e, f, g, h].into()
}

/// One neighbour of each lane.
#[derive(Clone, Copy)]
struct Neighbour<S: Simd> {
    offset: Vector<Floats<S>>,
    velocity: Vector<Floats<S>>,
    places: [u32; LANES],
}

/// What the loops that set up a block hand on. In a uniform crowd, the radii and the shares stay as they start.
struct Scratch<S: Simd> {
    near: [Neighbour<S>; NEIGHBOURS],
    radii: [Floats<S>; NEIGHBOURS],
    shares: [Floats<S>; NEIGHBOURS],
    cones: [Cone<Floats<S>>; NEIGHBOURS],
}

impl Task<'_> {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, mut blocks: Blocks) {
        let zero = Floats::splat(simd, 0.0);
        let open =
            Plane { normal: [zero.constant(1.0), zero], offset: zero.constant(Plane::OPEN.offset) };
        let contacts = [Contact { direction: [zero; 2], limit: zero }; CONTACTS];
        let mut programs = Programs {
            planes: [open; PLANES],
            walls: 0,
            contacts,
            touching: 0,
            preferred: [zero; 2],
            speed: zero,
            top_speed: open.normal[0],
            velocity: [zero; 2],
            places: [0; LANES],
        };
        let mut scratch = Scratch {
            near: [Neighbour { offset: [zero; 2], velocity: [zero; 2], places: [0; LANES] };
                NEIGHBOURS],
            radii: [zero.constant(self.index.widest); NEIGHBOURS],
            shares: [zero.constant(0.5); NEIGHBOURS],
            cones: [Cone::splat(zero); NEIGHBOURS],
        };
        // Few lanes of a block have no allowed velocity, so they wait here until they fill one.
        let mut stuck = programs;
        let mut count = 0;
        let first_plane = if self.walls.is_some() { 0 } else { WALLS };
        while let Some(block) = blocks.next(simd) {
            // These lie all over memory, so those of the next block are fetched while this one is worked on.
            for &key in self.index.keys[block.agents.end as usize..].iter().take(LANES) {
                self.agents.prefetch(key as u32 as usize);
                prefetch(self.intents, key as u32 as usize * size_of::<Intent>());
            }
            let steered = self.set_up(simd, &block, &mut programs, &mut scratch);
            let planes = &programs.planes[WALLS - programs.walls..];
            let (velocity, failed) = solve(planes, programs.preferred, programs.top_speed, steered);
            programs.velocity = velocity;
            self.finish(&programs, block.agents.len());

            let mut failures = set_lanes(failed.to_bitmask());
            let is_last = blocks.is_done();
            loop {
                for lane in failures.by_ref().take(LANES - count) {
                    stuck.copy_lane(count, &programs, lane, first_plane);
                    count += 1;
                }
                if count < LANES && !(is_last && count > 0) {
                    break;
                }
                stuck.velocity = relax(
                    &stuck.planes[WALLS - stuck.walls..],
                    stuck.walls,
                    stuck.velocity,
                    stuck.top_speed,
                );
                self.finish(&stuck, count);
                count = 0;
                stuck.walls = 0;
                stuck.touching = 0;
            }
        }
    }

    /// Builds a block's programs, and returns the lanes that need solving.
    #[inline(always)]
    fn set_up<S: Simd>(
        &self,
        simd: S,
        block: &Block,
        programs: &mut Programs<S>,
        scratch: &mut Scratch<S>,
    ) -> Mask<S> {
        let index = self.index;
        let rules = self.rules;
        let zero = Floats::splat(simd, 0.0);
        let lanes = Words::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        let own_places = (lanes + block.agents.start).min(block.agents.end - 1);
        own_places.store_array(&mut programs.places);
        let own =
            join(fetch(simd, index, &programs.places, 0), fetch(simd, index, &programs.places, 1));
        let mut intents = [[0.0; LANES]; 3];
        for lane in 0..LANES {
            let intent = &self.intents[index.number(programs.places[lane] as usize)];
            intents[0][lane] = intent.wanted[0];
            intents[1][lane] = intent.wanted[1];
            intents[2][lane] = intent.height;
        }
        let mut outlook = Outlook::new([
            Floats::load_array(simd, intents[0]),
            Floats::load_array(simd, intents[1]),
        ]);
        let heights = Floats::load_array(simd, intents[2]);
        let limit = nearest::limit(index, rules.movement.range);
        let keys = match index.plain_radius.is_some() {
            true => nearest::find::<S, true>(simd, index, block, &own, heights, limit),
            false => nearest::find::<S, false>(simd, index, block, &own, heights, limit),
        };

        // Short loops keep more in flight than one long chain of roots and divisions.
        let Scratch { near, radii, shares, cones } = scratch;
        for slot in 0..NEIGHBOURS {
            let present = keys[slot].simd_lt(limit);
            present
                .select(nearest::places(simd, block, keys[slot]), own_places)
                .store_array(&mut near[slot].places);
        }
        let has_large = index.pairs.meets(block.agents.clone());
        if has_large {
            self.add_large(block, near);
        }
        for slot in 0..NEIGHBOURS {
            let present = Words::load_array_ref(simd, &near[slot].places).simd_ne(own_places);
            let [x, z, velocity @ ..] = fetch(simd, index, &near[slot].places, 0);
            near[slot].offset =
                [present.select(x - own.position[0], zero.constant(FAR)), z - own.position[1]];
            near[slot].velocity = velocity;
        }
        if let Some(walls) = self.walls {
            self.hide(simd, walls.mesh, block, if has_large { FAR } else { index.reach }, near);
        }
        if !index.is_uniform || has_large {
            for slot in 0..NEIGHBOURS {
                let other = join([zero; 4], fetch(simd, index, &near[slot].places, 1));
                radii[slot] = other.radius;
                shares[slot] = share(&own, &other);
            }
        }
        let gap = rules.touching_gap(outlook.top_speed) + own.radius;
        let mut touches = 0_u32;
        let mut coincide = zero.constant(FAR);
        for slot in 0..NEIGHBOURS {
            let square = dot(near[slot].offset, near[slot].offset);
            let reach = gap + radii[slot];
            coincide = coincide.at_most(square);
            if slot < CONTACTS {
                touches |= u32::from(square.simd_lt(reach * reach).any_true()) << slot;
            }
        }
        if coincide.simd_lt(COINCIDENT).any_true() {
            for Neighbour { offset, places, .. } in &mut *near {
                let coincide = dot(*offset, *offset).simd_lt(COINCIDENT);
                let apart = nudge(small(own_places), small(Words::load_array_ref(simd, places)));
                *offset =
                    [coincide.select(apart[0], offset[0]), coincide.select(apart[1], offset[1])];
            }
        }
        for (neighbour, radius) in near.iter().zip(&*radii) {
            rules.look_ahead(&mut outlook, neighbour.offset, own.radius + *radius);
        }
        // In most blocks, only the nearest few could touch anyone.
        programs.touching = (u32::BITS - touches.leading_zeros()) as usize;
        for (contact, Neighbour { offset, velocity, places }) in
            programs.contacts[..programs.touching].iter_mut().zip(&*near)
        {
            let other = join([zero, zero, velocity[0], velocity[1]], fetch(simd, index, places, 1));
            let order = (Words::load_array_ref(simd, places) - own_places).cast_signed().to_float();
            *contact = rules.touch(&mut outlook, &own, &other, *offset, order);
        }
        (programs.preferred, programs.speed) = rules.prefer(&outlook, &own, near[0].offset);
        for (slot, Neighbour { offset, velocity, .. }) in near.iter().enumerate() {
            cones[slot] =
                rules.cone(*offset, difference(own.velocity, *velocity), own.radius + radii[slot]);
        }
        for (slot, Neighbour { offset, velocity, .. }) in near.iter().enumerate() {
            let closing = difference(own.velocity, *velocity);
            let radii = own.radius + radii[slot];
            programs.planes[WALLS + slot] =
                cones[slot].plane((*offset, closing, radii), own.velocity, shares[slot]);
        }
        if has_large {
            radii.fill(zero.constant(index.widest));
            shares.fill(zero.constant(0.5));
        }
        programs.top_speed = outlook.top_speed;
        if let Some(walls) = self.walls {
            programs.walls = 0;
            for lane in 0..LANES {
                let agent = &index.agents[programs.places[lane] as usize];
                let number = index.number(programs.places[lane] as usize);
                let (planes, count) = rules.walls(
                    &walls.ground_of(number),
                    self.intents[number].surface,
                    agent.position,
                    agent.radius,
                    programs.top_speed[lane],
                );
                for (own, plane) in programs.planes[..WALLS].iter_mut().rev().zip(planes) {
                    own.normal[0][lane] = plane.normal[0];
                    own.normal[1][lane] = plane.normal[1];
                    own.offset[lane] = plane.offset;
                }
                programs.walls = programs.walls.max(count);
            }
        }
        Mask::from_bitmask(simd, live_lanes(0, block.agents.len()))
            & own.priority.simd_lt(IMMOVABLE)
    }

    /// Adds the large bodies that are near to each lane's neighbours.
    #[cold]
    fn add_large<S: Simd>(&self, block: &Block, near: &mut [Neighbour<S>; NEIGHBOURS]) {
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

    /// Takes those who are behind a wall out of each lane's neighbours. Here the lanes are one agent's neighbours.
    #[inline(always)]
    fn hide<S: Simd>(
        &self,
        simd: S,
        mesh: &Mesh,
        block: &Block,
        reach: f32,
        near: &mut [Neighbour<S>; NEIGHBOURS],
    ) {
        let index = self.index;
        let zero = Floats::splat(simd, 0.0);
        let mut offsets = [[[zero; LANES]; 2]; 2];
        for slot in 0..NEIGHBOURS {
            for axis in 0..2 {
                offsets[slot / LANES][axis][slot % LANES] = near[slot].offset[axis];
            }
        }
        let [[first_x, first_z], [last_x, last_z]] = offsets;
        let first = [transpose(simd, first_x), transpose(simd, first_z)];
        let last = [transpose(simd, last_x), transpose(simd, last_z)];
        for (lane, place) in block.agents.clone().enumerate() {
            let triangle = self.intents[index.number(place as usize)].surface;
            if near[0].places[lane] == place || triangle == NONE || mesh.is_remote(triangle, reach)
            {
                continue;
            }
            let count = near.iter().filter(|neighbour| neighbour.places[lane] != place).count();
            let from = Place { triangle, point: index.agents[place as usize].position.into() };
            let hidden = walls::hidden(
                mesh,
                from,
                (1 << count) - 1,
                #[inline(always)]
                |ends| {
                    let first = walls::leaving([first[0][lane], first[1][lane]], ends).simd_lt(0.0);
                    let last = walls::leaving([last[0][lane], last[1][lane]], ends).simd_lt(0.0);
                    (first.to_bitmask() | last.to_bitmask() << LANES) as u32
                },
            );
            if hidden != 0 {
                close_ranks(near, lane, hidden, (place, &index.agents[place as usize]));
            }
        }
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, programs: &Programs<S>, count: usize) {
        let velocity = Rules::restrain(
            programs.velocity,
            &programs.contacts[..programs.touching],
            &programs.planes[WALLS - programs.walls..WALLS],
        );
        let hindrance = self.rules.hindrance(programs.preferred, programs.speed, velocity);
        for lane in 0..count {
            let number = self.index.number(programs.places[lane] as usize);
            let velocity = [velocity[0][lane].to_bits(), velocity[1][lane].to_bits()];
            self.agents.write(number, offset_of!(Agent, velocity) / 4, velocity);
            self.agents.write(number, offset_of!(Agent, stall) / 4, [hindrance[lane].to_bits()]);
        }
    }
}

/// Takes some of one lane's neighbours out, a bit for each, and keeps the rest in order. The lane is that of this agent.
#[inline(always)]
fn close_ranks<S: Simd>(
    near: &mut [Neighbour<S>; NEIGHBOURS],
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
fn small<S: Simd>(places: Words<S>) -> Floats<S> {
    (places & 4095).cast_signed().to_float()
}
