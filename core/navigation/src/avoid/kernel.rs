//! Avoidance across lanes.

use std::mem::offset_of;
use std::ops::Range;

use rayon::prelude::*;
use teem_simd::{Lanes, Scatter, SimdBase, SimdMask, dispatch_widest, prefetch, set_lanes};
use teem_table::workers::Workers;

use super::blocks::{Block, Blocks};
use super::contact::{CONTACTS, Contact, restrain};
use super::grid::number_of;
use super::neighbours::{Neighbour, fetch, join};
use super::program::{PLANES, relax, solve};
use super::rules::{Cone, Fields, Plane, Rules, Vector, difference, dot, share};
use super::schedule::{Rate, Schedule};
use super::stirring::{Stirring, is_at_rest};
use super::walking::{Other, Outlook, Purpose};
use super::{Agent, IMMOVABLE, Index, Intent, Movement, NEIGHBOURS, WALLS, Walls};
use crate::motion::reference::for_steps;

/// Agents that one task avoids for.
const CHUNK: usize = 1024;

/// The crowd by number, as the index was built from it.
pub struct Crowd<'a> {
    /// Each is left with its [outcome](Agent::outcome). One whose turn it is not keeps its velocity and its stall.
    pub agents: &'a mut [Agent],
    /// What they want.
    pub intents: &'a [Intent],
    /// Those at rest who cannot stay so are [roused](Stirring::rouse).
    pub stirring: &'a Stirring,
}

/// Chooses the velocities of those who are due, for a step of `dt` seconds.
pub fn update(
    workers: &Workers,
    (index, schedule): (&Index, &Schedule),
    walls: Option<Walls>,
    movement: &Movement,
    dt: f32,
    crowd: Crowd,
) {
    let Crowd { agents, intents, stirring } = crowd;
    let near = Rules::new(movement, dt);
    let far = Rules::new(movement, dt * f32::from(schedule.period()));
    let agents = Scatter::new(agents);
    let near = Task { index, walls, rules: &near, dt, steps: 1, agents, intents, stirring };
    let far = Task { rules: &far, steps: schedule.period(), ..near };
    workers.for_each((0..index.count()).into_par_iter().step_by(CHUNK), |first| {
        let places = first..index.count().min(first + CHUNK);
        for (rate, task) in [(Rate::Full, &near), (Rate::Reduced, &far)] {
            let mut runs = schedule.runs(index, places.clone(), rate).peekable();
            if runs.peek().is_some() {
                dispatch_widest!(workers.level, zero => task.run(zero, runs));
            }
        }
    });
}

#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub index: &'a Index,
    pub walls: Option<Walls<'a>>,
    pub rules: &'a Rules,
    /// Seconds in a step.
    dt: f32,
    /// How many steps a choice stands for.
    steps: u8,
    agents: Scatter<'a, 8>,
    pub intents: &'a [Intent],
    stirring: &'a Stirring,
}

/// The programs of a block.
#[derive(Clone, Copy)]
struct Programs<F: Lanes> {
    /// The last `walls` of the first `WALLS` are in use.
    planes: [Plane<F>; PLANES],
    walls: usize,
    /// The first `touching` are in use.
    contacts: [Contact<F>; CONTACTS],
    touching: usize,
    preferred: Vector<F>,
    speed: F,
    top_speed: F,
    velocity: Vector<F>,
    places: F::Bits,
}

impl<F: Lanes> Programs<F> {
    #[inline(always)]
    fn copy_lane(&mut self, to: usize, other: &Self, from: usize, first_plane: usize) {
        let copy = |own: &mut F, other: &F| own[to] = other[from];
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
        self.places[to] = other.places[from];
        self.walls = self.walls.max(other.walls);
    }
}

/// What the loops that set up a block hand on. In a uniform crowd that does not narrow, the radii and the shares stay as they start.
struct Scratch<F: Lanes> {
    near: [Neighbour<F>; NEIGHBOURS],
    radii: [F; NEIGHBOURS],
    narrowed: [F; NEIGHBOURS],
    shares: [F; NEIGHBOURS],
    cones: [Cone<F>; NEIGHBOURS],
}

impl Task<'_> {
    #[inline(always)]
    fn run<F: Lanes>(&self, zero: F, mut runs: impl Iterator<Item = Range<usize>>) {
        let simd = zero.token();
        let open = Plane::open(zero);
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
            places: zero.to_bits(),
        };
        let mut scratch = Scratch {
            near: [Neighbour { offset: [zero; 2], velocity: [zero; 2], places: zero.to_bits() };
                NEIGHBOURS],
            radii: [zero.constant(self.index.widest); NEIGHBOURS],
            narrowed: [zero.constant(self.index.widest); NEIGHBOURS],
            shares: [zero.constant(0.5); NEIGHBOURS],
            cones: [Cone::splat(zero); NEIGHBOURS],
        };
        // Few lanes of a block have no allowed velocity, so they wait here until they fill one.
        let mut stuck = programs;
        let mut count = 0;
        let first_plane = if self.walls.is_some() { 0 } else { WALLS };
        let mut blocks = Blocks::new(self.index);
        let mut failures = 0;
        loop {
            for lane in set_lanes(failures).take(F::LEN - count) {
                stuck.copy_lane(count, &programs, lane, first_plane);
                failures &= failures - 1;
                count += 1;
            }
            if count < F::LEN {
                if let Some(block) = blocks.next::<F>(simd) {
                    failures = self.solve_block(simd, &block, &mut programs, &mut scratch);
                    continue;
                }
                if let Some(run) = runs.next() {
                    blocks.start(run);
                    continue;
                }
            }
            if count == 0 {
                return;
            }
            let planes = &stuck.planes[WALLS - stuck.walls..];
            stuck.velocity = relax(planes, stuck.walls, stuck.velocity, stuck.top_speed);
            self.finish(&stuck, count);
            count = 0;
            stuck.walls = 0;
            stuck.touching = 0;
        }
    }

    /// Returns the lanes that have no allowed velocity.
    #[inline(always)]
    fn solve_block<F: Lanes>(
        &self,
        simd: F::Simd,
        block: &Block,
        programs: &mut Programs<F>,
        scratch: &mut Scratch<F>,
    ) -> u64 {
        // These lie all over memory, so those of the next block are fetched while this one is worked on.
        for &key in self.index.keys[block.agents.end as usize..].iter().take(F::LEN) {
            self.agents.prefetch(number_of(key));
            prefetch(self.intents, number_of(key) * size_of::<Intent>());
        }
        let steered = self.set_up(simd, block, programs, scratch);
        let planes = &programs.planes[WALLS - programs.walls..];
        let (velocity, failed) = solve(planes, programs.preferred, programs.top_speed, steered);
        programs.velocity = velocity;
        self.finish(programs, block.agents.len());
        failed.to_bitmask()
    }

    /// Builds a block's programs, and returns the lanes that need solving.
    #[inline(always)]
    fn set_up<F: Lanes>(
        &self,
        simd: F::Simd,
        block: &Block,
        programs: &mut Programs<F>,
        scratch: &mut Scratch<F>,
    ) -> F::Mask {
        let index = self.index;
        let rules = self.rules;
        let zero = F::splat(simd, 0.0);
        let own_places = (F::numbers(simd) + block.agents.start).min(block.agents.end - 1);
        programs.places = own_places;
        let own: Fields<F> =
            join(fetch(simd, index, &programs.places, 0), fetch(simd, index, &programs.places, 1));
        let [wanted_x, wanted_z, heights] = self.intents_of(simd, &programs.places);
        let mut outlook = Outlook::new([wanted_x, wanted_z]);
        programs.top_speed = outlook.top_speed;
        let Scratch { near, radii, narrowed, shares, cones } = scratch;
        let openness = match self.walls {
            Some(walls) => walls.openness(own.position),
            None => zero,
        };
        let has_large =
            self.find_neighbours(simd, block, (&own, own_places, heights), openness, near);

        let is_plain = index.is_uniform && rules.movement.narrowing == 0.0;
        if !is_plain || has_large {
            for slot in 0..NEIGHBOURS {
                let other = join([zero; 4], fetch(simd, index, &near[slot].places, 1));
                radii[slot] = other.radius;
                narrowed[slot] = rules.narrowed(other.radius, other.stall);
                shares[slot] = share(&own, &other);
            }
        }
        if let Some(walls) = self.walls {
            let are_near = openness.simd_le(rules.wall_reach(own.radius, outlook.top_speed));
            self.add_walls(simd, walls, are_near.to_bitmask(), programs, &mut outlook);
        }
        self.regard(simd, &mut outlook, &own, near, radii);

        // In most blocks, only the nearest few could touch anyone.
        let gap = rules.touching_gap(outlook.top_speed) + own.radius;
        let mut touches = 0_u32;
        for slot in 0..CONTACTS {
            let square = dot(near[slot].offset, near[slot].offset);
            let reach = gap + radii[slot];
            touches |= u32::from(square.simd_lt(reach * reach).any_true()) << slot;
        }
        programs.touching = (u32::BITS - touches.leading_zeros()) as usize;
        for (contact, Neighbour { offset, velocity, places }) in
            programs.contacts[..programs.touching].iter_mut().zip(&*near)
        {
            let other = join([zero, zero, velocity[0], velocity[1]], fetch(simd, index, places, 1));
            let order = F::from_bits(*places - own_places).convert_integers();
            *contact = rules.touch(&mut outlook, &own, &other, *offset, order);
        }
        (programs.preferred, programs.speed) =
            rules.prefer(&outlook, &own, near[0].offset, near[0].velocity);

        let radius = rules.narrowed(own.radius, own.stall);
        for (slot, Neighbour { offset, velocity, .. }) in near.iter().enumerate() {
            cones[slot] =
                rules.cone(*offset, difference(own.velocity, *velocity), radius + narrowed[slot]);
        }
        for (slot, Neighbour { offset, velocity, .. }) in near.iter().enumerate() {
            let closing = difference(own.velocity, *velocity);
            let radii = radius + narrowed[slot];
            programs.planes[WALLS + slot] =
                cones[slot].plane(*offset, closing, radii, own.velocity, shares[slot]);
        }
        if has_large {
            radii.fill(zero.constant(index.widest));
            narrowed.fill(zero.constant(index.widest));
            shares.fill(zero.constant(0.5));
        }
        let gives_way = own.priority.simd_lt(IMMOVABLE);
        let resting = is_at_rest(own.velocity, [wanted_x, wanted_z], own.stall) & block.lanes();
        if resting != 0 {
            self.rouse(programs, resting, gives_way);
        }
        F::Mask::from_bitmask(simd, block.lanes()) & gives_way
    }

    /// Rouses those of the `resting` lanes who have any cause to move. The rest would stay as they are if anyone left, so only
    /// someone who stirs near them can change that.
    #[inline(always)]
    fn rouse<F: Lanes>(&self, programs: &Programs<F>, resting: u64, gives_way: F::Mask) {
        let mut breach = programs.speed.constant(0.0);
        for plane in &programs.planes[WALLS - programs.walls..] {
            breach = breach.at_least(plane.offset);
        }
        let has_cause = gives_way & breach.simd_gt(0.0) | programs.speed.simd_gt(0.0);
        for lane in set_lanes(has_cause.to_bitmask() & resting) {
            self.stirring.rouse(self.index.number(programs.places[lane] as usize));
        }
    }

    /// Has each lane allow for where its neighbours mean to go.
    #[inline(always)]
    fn regard<F: Lanes>(
        &self,
        simd: F::Simd,
        outlook: &mut Outlook<F>,
        own: &Fields<F>,
        near: &[Neighbour<F>; NEIGHBOURS],
        radii: &[F; NEIGHBOURS],
    ) {
        // With no time gap, that matters only in a stand-off.
        if !self.rules.is_on_foot && !outlook.stand_off(own.stall).simd_gt(0.0).any_true() {
            return;
        }
        let mut headings = [own.velocity; NEIGHBOURS];
        for slot in 0..NEIGHBOURS {
            let [x, z, _] = self.intents_of::<F>(simd, &near[slot].places);
            headings[slot] = Purpose::of([x, z]).heading;
            outlook.face(headings[slot]);
        }
        if self.rules.is_on_foot {
            for slot in 0..NEIGHBOURS {
                let Neighbour { offset, velocity, .. } = near[slot];
                let radii = own.radius + radii[slot];
                let other = Other { offset, velocity, heading: headings[slot], radii };
                self.rules.regard(outlook, own, &other);
            }
        }
    }

    /// Gives each lane the planes of its walls, and has it keep off them. Only some `lanes` may have any.
    #[inline(always)]
    fn add_walls<F: Lanes>(
        &self,
        simd: F::Simd,
        walls: Walls,
        lanes: u64,
        programs: &mut Programs<F>,
        outlook: &mut Outlook<F>,
    ) {
        let mut counts = F::splat(simd, 0.0);
        let mut push = [counts; 2];
        programs.walls = 0;
        programs.planes[..WALLS].fill(Plane::open(counts));
        for lane in set_lanes(lanes) {
            let place = programs.places[lane] as usize;
            let number = self.index.number(place);
            let near = self.rules.walls(
                &walls.ground_of(number),
                self.intents[number].surface,
                &self.index.agents[place],
                programs.top_speed[lane],
            );
            for (own, plane) in programs.planes[..WALLS].iter_mut().rev().zip(near.planes) {
                own.normal[0][lane] = plane.normal[0];
                own.normal[1][lane] = plane.normal[1];
                own.offset[lane] = plane.offset;
            }
            programs.walls = programs.walls.max(near.count);
            counts[lane] = near.count as f32;
            push[0][lane] = near.push[0];
            push[1][lane] = near.push[1];
        }
        self.rules.keep_off(outlook, counts, push);
    }

    #[inline(always)]
    fn finish<F: Lanes>(&self, programs: &Programs<F>, count: usize) {
        let velocity = restrain(
            programs.velocity,
            &programs.contacts[..programs.touching],
            &programs.planes[WALLS - programs.walls..WALLS],
        );
        let mut hindrance = self.rules.hindrance(programs.preferred, programs.speed, velocity);
        if self.steps > 1 {
            for lane in 0..count {
                let stall = self.index.agents[programs.places[lane] as usize].stall;
                hindrance[lane] = for_steps(hindrance[lane], stall, self.dt, self.steps);
            }
        }
        for lane in 0..count {
            let number = self.index.number(programs.places[lane] as usize);
            let velocity = [velocity[0][lane].to_bits(), velocity[1][lane].to_bits()];
            self.agents.write(number, offset_of!(Agent, velocity) / 4, velocity);
            self.agents.write(number, offset_of!(Agent, stall) / 4, [hindrance[lane].to_bits()]);
        }
    }
}
