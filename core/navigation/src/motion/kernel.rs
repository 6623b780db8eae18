//! Steering across lanes.

use rayon::prelude::*;
use teem_simd::maths::{Real, atan2};
use teem_simd::{
    Column, Floats, LANES, Mask, Select, Simd, SimdBase, SimdFloat, SimdMask, Stencil, Words,
    dispatch, live_lanes, prefetch_later, scatter_rows, set_lanes, transpose,
};
use teem_table::body::{Body, BodyBlock, Standing};
use teem_table::workers::Workers;
use teem_table::{CHUNK_BLOCKS, CHUNK_ROWS, Columns, Marks, Outbox, Reader, Row, Turns};

use super::glide::{glide, move_on, note_start};
use super::reference::{ENDLESS, PURPOSE, SLOWEST_HEADING, STALL_TIME, approach, smooth, travel};
use super::{Steering, SteeringBlock, aim};
use crate::avoid::{Agent, IDLE_RANK, IMMOVABLE, Intent, Moved, StirringBlock, is_at_rest};

/// A table's share of what avoidance reads. Each list starts at its first row.
pub struct Wishes<'a> {
    /// One for every lane.
    pub agents: &'a mut [Agent],
    /// One for every lane.
    pub intents: &'a mut [Intent],
    /// One for every block.
    pub stirring: &'a mut [StirringBlock],
    /// Lists those who have moved, by their numbers, which start at this one.
    pub moved: Option<(&'a mut Outbox<Moved>, usize)>,
}

/// The columns that [`Wishes`] follow from.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    /// Without it, the bodies are moved from outside.
    pub steering: Option<&'a Columns<Steering>>,
    /// Where they are.
    pub bodies: &'a Columns<Body>,
    /// It may end short of the rows.
    pub standings: &'a Columns<Standing>,
    /// Idle tiles are left as they are.
    pub turns: Turns<'a>,
}

/// Writes the agents and the intents of the blocks that have been written or have stirred. The rest are as they would be.
pub fn intend(workers: &Workers, sources: Sources, dt: f32, wishes: Wishes) {
    let Wishes { agents, intents, stirring, moved } = wishes;
    let blocks = sources.bodies.blocks().len();
    let (lists, first) = match moved {
        Some((moved, first)) => (moved.as_slice(), first),
        None => (&mut [][..], 0),
    };
    let no_lists = (0..blocks.div_ceil(CHUNK_BLOCKS)).into_par_iter().map(|_| None);
    let chunks = (
        agents[..blocks * LANES].par_chunks_mut(CHUNK_ROWS),
        intents.par_chunks_mut(CHUNK_ROWS),
        stirring.par_chunks_mut(CHUNK_BLOCKS),
        lists.par_iter_mut().map(Some).chain(no_lists),
    );
    let immovable = Steering { priority: IMMOVABLE, ..Steering::default() }.splat();
    workers.for_each(chunks.into_par_iter().enumerate(), |(chunk, (agents, intents, stirring, mut moved))| {
        let rows = agents.as_chunks_mut().0.iter_mut().zip(intents.as_chunks_mut().0);
        dispatch!(workers.level, simd => for (block, ((agents, intents), stirring)) in (chunk * CHUNK_BLOCKS..).zip(rows.zip(stirring)) {
            if stirring.lanes() == 0 && !sources.have_changed(block) || sources.turns.at(block * LANES).is_idle {
                continue;
            }
            let steering = sources.steering.map_or(&immovable, |steering| &steering.blocks()[block]);
            let body = &sources.bodies.blocks()[block];
            prefetch_later(steering);
            prefetch_later(body);
            let new = intend_block(simd, steering, body, present(simd, sources.standings, block, sources.bodies.rows()), dt);
            if let Some(moved) = &mut moved {
                new.list_moves(agents, first + block * LANES, moved);
            }
            // Only one who would otherwise sleep needs comparing.
            let unsure = u64::from(new.resting & !stirring.lanes());
            let changed = set_lanes(unsure).filter(|&lane| (new.agents[lane], new.intents[lane]) != (agents[lane], intents[lane]));
            let changed = changed.fold(0, |lanes, lane| lanes | 1 << lane);
            // Groups are in no agent, but decide which ground is barred to it.
            stirring.note(!new.resting, if has_changed(sources.standings, block) { u8::MAX } else { changed });
            *agents = new.agents;
            *intents = new.intents;
        });
    });
}

#[inline(always)]
fn has_changed<T: Row + Default>(column: &Columns<T>, block: usize) -> bool {
    column.marks().get(block).is_some_and(|marks| marks.is_for(Reader::Intent))
}

impl Sources<'_> {
    #[inline(always)]
    fn have_changed(&self, block: usize) -> bool {
        has_changed(self.bodies, block)
            || self.steering.is_some_and(|steering| has_changed(steering, block))
            || has_changed(self.standings, block)
    }
}

/// The lanes of a block that have someone whom others notice, in a table of this many rows.
#[inline(always)]
fn present<S: Simd>(simd: S, standings: &Columns<Standing>, block: usize, rows: usize) -> Mask<S> {
    let live = Mask::from_bitmask(simd, live_lanes(block, rows));
    match standings.blocks().get(block) {
        Some(standing) => live & standing.ghost.load(simd).simd_eq(0),
        None => live,
    }
}

/// What a block wants, and what others see of it.
struct Intended {
    agents: [Agent; LANES],
    intents: [Intent; LANES],
    /// A bit for each that is at rest.
    resting: u8,
}

impl Intended {
    /// Lists those who are not where the `old` agents were. `first` is the number of the first.
    #[inline(always)]
    fn list_moves(&self, old: &[Agent; LANES], first: usize, moved: &mut Vec<Moved>) {
        let place = |agent: &Agent| agent.is_present().then_some(agent.position);
        for lane in (0..LANES).filter(|&lane| place(&self.agents[lane]) != place(&old[lane])) {
            moved.push(Moved { number: (first + lane) as u32, from: place(&old[lane]) });
        }
    }
}

#[inline(always)]
fn intend_block<S: Simd>(
    simd: S,
    steering: &SteeringBlock,
    body: &BodyBlock,
    present: Mask<S>,
    dt: f32,
) -> Intended {
    let zero = Floats::splat(simd, 0.0);
    let [x, height, z] = body.position.load(simd);
    let [velocity_x, _, velocity_z] = body.velocity.load(simd);
    let aim = [steering.aim[0].load(simd), steering.aim[1].load(simd)];
    let kind = steering.aim_kind.load(simd);
    let speed = steering.speed.load(simd) * steering.pace.load(simd) * steering.footing.load(simd);
    let idle =
        kind.simd_eq(aim::NOTHING) | steering.delay.load(simd).simd_gt(zero) | speed.simd_eq(zero);
    let heads = kind.simd_eq(aim::DIRECTION);
    let offset = [aim[0] - x, aim[1] - z];
    let distance = (offset[0] * offset[0] + offset[1] * offset[1]).root();
    let share = approach(speed, distance, steering.run_out.load(simd), dt);
    let mut wanted = [zero; 2];
    for axis in 0..2 {
        wanted[axis] = idle.select(zero, heads.select(aim[axis] * speed, offset[axis] * share));
    }
    let rank = heads.select(
        zero.constant(ENDLESS) - (x * aim[0] + z * aim[1]),
        distance + steering.rest.load(simd),
    );
    let rank = idle.select(zero.constant(IDLE_RANK), rank);
    let stands_ground =
        steering.delay.load(simd).simd_gt(zero) | steering.pace.load(simd).simd_eq(zero);
    let priority = steering.priority.load(simd).at_least(steering.claimed_priority.load(simd));
    // Nobody meets one who is not present, and it stays still.
    let velocity = [present.select(velocity_x, zero), present.select(velocity_z, zero)];
    let stall = present.select(steering.stall.load(simd), zero);
    let fields = [
        x,
        z,
        velocity[0],
        velocity[1],
        present.select(body.radius.load(simd), zero.constant(-1.0)),
        stands_ground.select(zero.constant(IMMOVABLE), priority),
        rank,
        stall,
    ];
    let rows = transpose(simd, fields);
    let mut agents = [Agent::default(); LANES];
    for lane in 0..LANES {
        rows[lane].store_array(bytemuck::cast_mut(&mut agents[lane]));
    }
    let surface = Floats::from_bits(steering.surface.load(simd));
    Intended {
        agents,
        intents: bytemuck::cast(scatter_rows(simd, [wanted[0], wanted[1], height, surface])),
        resting: is_at_rest(velocity, wanted, stall) as u8,
    }
}

/// What avoidance has left for a table. Each list starts at its first row.
pub struct Outcomes<'a> {
    /// With their [outcomes](Agent::outcome).
    pub agents: &'a mut [Agent],
    /// What they wanted.
    pub intents: &'a [Intent],
    /// One for every block.
    pub stirring: &'a [StirringBlock],
    /// Idle tiles have none of those, and [glide](super::reference::glide).
    pub turns: Turns<'a>,
    /// It may end short of the rows.
    pub standings: &'a Columns<Standing>,
    /// Whether the agents of idle tiles need the positions that they start from.
    pub has_ground: bool,
}

/// Moves everyone on the ground plane for `dt` seconds. The blocks that it changes are left marked for [`Reader::Motion`].
pub fn integrate(
    workers: &Workers,
    steering: &mut Columns<Steering>,
    bodies: &mut Columns<Body>,
    outcomes: Outcomes,
    dt: f32,
) {
    let Outcomes { agents, intents, stirring, turns, standings, has_ground } = outcomes;
    let rows = bodies.rows();
    let chunks =
        (steering.marked_chunks(), bodies.marked_chunks(), agents.par_chunks_mut(CHUNK_ROWS));
    workers.for_each(chunks.into_par_iter(), |(mut steering, mut bodies, agents)| {
        let first = steering.first_row;
        let agents = agents.as_chunks_mut::<LANES>().0;
        let intents = intents[first..].as_chunks::<LANES>().0;
        dispatch!(workers.level, simd => for (block, stirring) in stirring[first / LANES..][..bodies.blocks.len()].iter().enumerate() {
            if stirring.lanes() == 0 && !Marks::any_for(&[steering.marks[block], bodies.marks[block]], Reader::Motion) {
                continue;
            }
            if turns.at(first + block * LANES).is_idle {
                if has_ground {
                    note_start(&bodies.blocks[block], &mut agents[block]);
                }
                let present = present(simd, standings, first / LANES + block, rows);
                glide(simd, steering.block_mut(block), bodies.block_mut(block), present, dt);
                continue;
            }
            prefetch_later(&steering.blocks[block]);
            prefetch_later(&bodies.blocks[block]);
            prefetch_later(&agents[block]);
            prefetch_later(&intents[block]);
            let [velocity_x, velocity_z, hindrance] = Agent::outcomes(simd, &agents[block]);
            let [wanted_x, wanted_z] = Intent::wanted_velocities(simd, &intents[block]);
            let fields = [velocity_x, velocity_z, hindrance, wanted_x, wanted_z];
            if is_zero(simd, fields) && is_still(simd, &steering.blocks[block], &bodies.blocks[block]) {
                steering.marks[block].set_for(Reader::Motion, false);
                bodies.marks[block].set_for(Reader::Motion, false);
                continue;
            }
            integrate_block(simd, steering.block_mut(block), bodies.block_mut(block), fields, dt);
        });
    });
}

/// Whether all of these are zeros, with no sign.
#[inline(always)]
fn is_zero<S: Simd, const N: usize>(simd: S, fields: [Floats<S>; N]) -> bool {
    let mut bits = Words::splat(simd, 0);
    for field in fields {
        bits |= field.to_bits();
    }
    bits.simd_eq(0).all_true()
}

/// Whether a step in which nobody moves or wants to would leave every bit of a block as it is.
#[inline(always)]
fn is_still<S: Simd>(simd: S, steering: &SteeringBlock, body: &BodyBlock) -> bool {
    let zero = Floats::splat(simd, 0.0);
    let mut is_still = is_zero(simd, body.velocity.load(simd))
        && is_zero(simd, [steering.delay.load(simd), steering.stall.load(simd)]);
    for (axis, world) in [(0, 0), (1, 2)] {
        let old = [body.position[world].load(simd), steering.carry[axis].load(simd)];
        let [position, _, carry] = travel(old[0], zero, old[1], 0.0);
        let same = position.to_bits().simd_eq(old[0].to_bits())
            & carry.to_bits().simd_eq(old[1].to_bits());
        is_still &= same.all_true() && is_zero(simd, [steering.course[axis].load(simd)]);
    }
    is_still
}

/// `fields` are the chosen velocity, the hindrance and the wanted velocity.
#[inline(always)]
fn integrate_block<S: Simd>(
    simd: S,
    steering: &mut SteeringBlock,
    body: &mut BodyBlock,
    fields: [Floats<S>; 5],
    dt: f32,
) {
    let [velocity_x, velocity_z, hindrance, wanted_x, wanted_z] = fields;
    steering.stall.store(smooth(steering.stall.load(simd), hindrance, STALL_TIME, dt));
    let [course_x, course_z] = move_on(simd, steering, body, [velocity_x, velocity_z], dt);
    let x = course_x + wanted_x * PURPOSE;
    let z = course_z + wanted_z * PURPOSE;
    Stencil::new((x * x + z * z).simd_gt(SLOWEST_HEADING * SLOWEST_HEADING))
        .store(&mut body.heading, atan2(x, z));
}
