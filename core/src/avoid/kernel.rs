//! Avoidance across lanes.

use rayon::prelude::*;
use teem_simd::maths::Real;
use teem_simd::{
    Floats, LANES, Mask, Select, Simd, SimdBase, SimdInt, SimdMask, Words, dispatch, live_lanes,
    set_lanes, transpose,
};

use super::index::{Block, Index};
use super::program::{PLANES, relax, solve};
use super::rules::{CONTACTS, Contact, FAR, Fields, Outlook, Plane, Rules, Vector, dot, nudge};
use super::{IMMOVABLE, Movement, NEIGHBOURS, Outcome, WALLS, nearest};
use crate::level::Mesh;
use crate::workers::Workers;

/// Agents that one task avoids for, to the nearest block.
const CHUNK: usize = 512;

/// Chooses everyone's velocity for a step of `dt` seconds, in the index's order.
pub fn update(
    workers: &Workers,
    index: &Index,
    mesh: Option<&Mesh>,
    movement: &Movement,
    dt: f32,
    outcomes: &mut Vec<Outcome>,
) {
    let rules = Rules::new(movement, dt);
    outcomes.resize(index.agents.len(), Outcome::default());
    workers.for_each(outcomes.par_chunks_mut(CHUNK).enumerate(), |(chunk, outcomes)| {
        // A block that straddles two chunks is done by both, and each keeps its own part.
        let first = chunk * CHUNK;
        let blocks = &index.blocks
            [index.blocks.partition_point(|block| block.agents.end as usize <= first)..];
        let blocks = &blocks[..blocks
            .partition_point(|block| (block.agents.start as usize) < first + outcomes.len())];
        let mut task = Task { index, mesh, rules: &rules, first, outcomes };
        dispatch!(workers.level, simd => task.run(simd, blocks));
    });
}

struct Task<'a> {
    index: &'a Index,
    mesh: Option<&'a Mesh>,
    rules: &'a Rules,
    first: usize,
    outcomes: &'a mut [Outcome],
}

/// Eight agents' programs.
#[derive(Clone, Copy)]
struct Programs<S: Simd> {
    /// The last `walls` of the first `WALLS` are in use.
    planes: [Plane<Floats<S>>; PLANES],
    walls: usize,
    contacts: [Contact<Floats<S>>; CONTACTS],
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
        for (own, other) in self.contacts.iter_mut().zip(&other.contacts) {
            (0..2).for_each(|axis| copy(&mut own.direction[axis], &other.direction[axis]));
            copy(&mut own.limit, &other.limit);
        }
        for axis in 0..2 {
            copy(&mut self.preferred[axis], &other.preferred[axis]);
            copy(&mut self.velocity[axis], &other.velocity[axis]);
        }
        copy(&mut self.speed, &other.speed);
        copy(&mut self.top_speed, &other.top_speed);
        (self.places[to], self.walls) = (other.places[from], self.walls.max(other.walls));
    }
}

#[inline(always)]
fn fetch<S: Simd>(simd: S, index: &Index, places: &[u32; LANES]) -> Fields<Floats<S>> {
    let mut rows = [Floats::splat(simd, 0.0); LANES];
    for lane in 0..LANES {
        rows[lane] =
            Floats::load_array_ref(simd, bytemuck::cast_ref(&index.agents[places[lane] as usize]));
    }
    transpose(simd, rows).into()
}

impl Task<'_> {
    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, blocks: &[Block]) {
        let zero = Floats::splat(simd, 0.0);
        let open =
            Plane { normal: [zero.constant(1.0), zero], offset: zero.constant(Plane::OPEN.offset) };
        let contacts = [Contact { direction: [zero; 2], limit: zero }; CONTACTS];
        let mut programs = Programs {
            planes: [open; PLANES],
            walls: 0,
            contacts,
            preferred: [zero; 2],
            speed: zero,
            top_speed: open.normal[0],
            velocity: [zero; 2],
            places: [0; LANES],
        };
        // Few lanes of a block have no allowed velocity, so they wait here until they fill one.
        let (mut stuck, mut count) = (programs, 0);
        let first_plane = if self.mesh.is_some() { 0 } else { WALLS };
        for (number, block) in blocks.iter().enumerate() {
            let steered = self.set_up(simd, block, &mut programs);
            let planes = &programs.planes[WALLS - programs.walls..];
            let (velocity, failed) = solve(planes, programs.preferred, programs.top_speed, steered);
            programs.velocity = velocity;
            self.finish(&programs, block.agents.len());

            let (mut failures, is_last) =
                (set_lanes(failed.to_bitmask()), number + 1 == blocks.len());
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
                (count, stuck.walls) = (0, 0);
            }
        }
    }

    /// Builds a block's programs, and returns the lanes that need solving.
    #[inline(always)]
    fn set_up<S: Simd>(&self, simd: S, block: &Block, programs: &mut Programs<S>) -> Mask<S> {
        let (index, rules, zero) = (self.index, self.rules, Floats::splat(simd, 0.0));
        let lanes = Words::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        let own_places = (lanes + block.agents.start).min(block.agents.end - 1);
        own_places.store_array(&mut programs.places);
        let own = fetch(simd, index, &programs.places);
        let mut intents = [[0.0; LANES]; 3];
        for lane in 0..LANES {
            let intent = &index.intents[programs.places[lane] as usize];
            (intents[0][lane], intents[1][lane], intents[2][lane]) =
                (intent.wanted[0], intent.wanted[1], intent.height);
        }
        let mut outlook = Outlook::new([
            Floats::load_array(simd, intents[0]),
            Floats::load_array(simd, intents[1]),
        ]);
        let (heights, limit) =
            (Floats::load_array(simd, intents[2]), nearest::limit(rules.movement.range));
        let keys = match index.has_floors {
            true => nearest::find::<S, true>(simd, index, block, &own, heights, limit),
            false => nearest::find::<S, false>(simd, index, block, &own, heights, limit),
        };

        // Three short loops keep more in flight than one long chain of roots and divisions.
        let (mut others, mut offsets, mut orders) =
            ([own; NEIGHBOURS], [[zero; 2]; NEIGHBOURS], [zero; NEIGHBOURS]);
        for slot in 0..NEIGHBOURS {
            let present = keys[slot].simd_lt(limit);
            let places = present.select(nearest::places(simd, block, keys[slot]), own_places);
            others[slot] = fetch(simd, index, &places.to_array());
            let mut offset = [
                present.select(others[slot].position[0] - own.position[0], zero.constant(FAR)),
                others[slot].position[1] - own.position[1],
            ];
            let coincide = dot(offset, offset).simd_lt(1e-12);
            if coincide.any_true() {
                let apart = nudge(small(own_places), small(places));
                offset =
                    [coincide.select(apart[0], offset[0]), coincide.select(apart[1], offset[1])];
            }
            (offsets[slot], orders[slot]) =
                (offset, (places - own_places).cast_signed().to_float());
        }
        for slot in 0..NEIGHBOURS {
            programs.planes[WALLS + slot] = rules.plane(&own, &others[slot], offsets[slot]);
            rules.look_ahead(&mut outlook, offsets[slot], own.radius + others[slot].radius);
        }
        for slot in 0..CONTACTS {
            programs.contacts[slot] =
                rules.touch(&mut outlook, &own, &others[slot], offsets[slot], orders[slot]);
        }
        (programs.preferred, programs.speed) = rules.prefer(&outlook, &own);
        programs.top_speed = outlook.top_speed;
        if let Some(mesh) = self.mesh {
            programs.walls = 0;
            for lane in 0..LANES {
                let (agent, intent) = (
                    &index.agents[programs.places[lane] as usize],
                    &index.intents[programs.places[lane] as usize],
                );
                let (planes, count) = rules.walls(
                    mesh,
                    intent.surface,
                    agent.position,
                    agent.radius,
                    programs.top_speed[lane],
                );
                for (own, plane) in programs.planes[..WALLS].iter_mut().rev().zip(planes) {
                    (own.normal[0][lane], own.normal[1][lane], own.offset[lane]) =
                        (plane.normal[0], plane.normal[1], plane.offset);
                }
                programs.walls = programs.walls.max(count);
            }
        }
        Mask::from_bitmask(simd, live_lanes(0, block.agents.len()))
            & own.priority.simd_lt(IMMOVABLE)
    }

    #[inline(always)]
    fn finish<S: Simd>(&mut self, programs: &Programs<S>, count: usize) {
        let velocity = Rules::restrain(
            programs.velocity,
            &programs.contacts,
            &programs.planes[WALLS - programs.walls..WALLS],
        );
        let hindrance = self.rules.hindrance(programs.preferred, programs.speed, velocity);
        for lane in 0..count {
            if let Some(outcome) =
                self.outcomes.get_mut((programs.places[lane] as usize).wrapping_sub(self.first))
            {
                *outcome = Outcome {
                    velocity: [velocity[0][lane], velocity[1][lane]],
                    hindrance: hindrance[lane],
                };
            }
        }
    }
}

/// The low bits of places, which floats hold exactly with room for a fraction.
#[inline(always)]
fn small<S: Simd>(places: Words<S>) -> Floats<S> {
    (places & 4095).cast_signed().to_float()
}
