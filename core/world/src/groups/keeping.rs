//! Members make for their slots, and turn in them, a block at a time.

use rayon::prelude::*;
use teem_animation::Action;
use teem_animation::action::MatcherBlock;
use teem_navigation::avoid::{Intent, StirringBlock};
use teem_navigation::level::{Mesh, Place};
use teem_navigation::motion::journey::{Journey, JourneyBlock, flag, mode};
use teem_navigation::motion::slot::{Slot, kernel};
use teem_navigation::motion::{Steering, SteeringBlock};
use teem_simd::maths::{turn_towards, wrap_angle};
use teem_simd::{
    Column, Floats, LANES, Mask, Select, Simd, SimdBase, SimdMask, Stencil, dispatch, live_lanes,
    set_lanes,
};
use teem_table::body::{Body, Standing};
use teem_table::workers::Workers;
use teem_table::{CHUNK_ROWS, Columns, Row, Short};

use super::claim::stage;
use super::pass::IN_SLOT;
use super::{Beat, Claim, Grouping, want};
use crate::movement::mesh_of;
use crate::table::Drive;

/// The radians of a turn that is too small to step round for, and the radians per second at which that is made up.
const SMALL_TURN: f32 = 0.65;
const SQUARING_RATE: f32 = 1.2;

impl Grouping<'_> {
    /// Reads the slots. Writes what their members want.
    pub(super) fn steer(&mut self, workers: &Workers, beat: Beat, dt: f32) {
        let mesh = mesh_of(&self.movement.level);
        let scratch = &mut self.groups.scratch;
        for (table, &first) in self.crowd.tables.iter_mut().zip(&self.neighbourhood.firsts) {
            let Drive::Steered(columns) = &mut table.drive else { continue };
            // Each stored claim needs a journey beside it.
            let rows = table.claims.stored.len();
            if columns.journeys.stored.rows() < rows {
                teem_table::Column::grow(&mut columns.journeys.stored, rows);
            }
            let keeper =
                Keeper { mesh, bodies: &table.bodies, standings: &table.standings, beat, dt };
            let chunks = (
                table.claims.stored.par_chunks_mut(CHUNK_ROWS),
                columns.journeys.stored.chunks_mut(),
                columns.steering.chunks_mut(),
                scratch.slots[first..].par_chunks_mut(CHUNK_ROWS),
                self.neighbourhood.intents[first..].par_chunks_mut(CHUNK_ROWS),
                scratch.facing[first / LANES..].par_chunks_mut(CHUNK_ROWS / LANES),
            );
            workers.for_each(
                chunks.into_par_iter(),
                |(claims, journeys, steering, slots, intents, facing)| {
                    let rows = Rows {
                        first: steering.first_row,
                        claims,
                        journeys: journeys.blocks,
                        steering: steering.blocks,
                        slots: slots.as_chunks_mut().0,
                        intents: intents.as_chunks_mut().0,
                        facing,
                        stirring: self
                            .neighbourhood
                            .stirring
                            .blocks_from(first + steering.first_row),
                    };
                    dispatch!(workers.level, simd => keeper.run(simd, rows));
                },
            );
        }
    }

    /// Reads what is left of the slots. Writes the headings of those who are in theirs.
    pub fn face(&mut self, workers: &Workers, dt: f32) {
        if dt == 0.0 {
            return;
        }
        let scratch = &mut self.groups.scratch;
        let tables = self.crowd.tables.iter_mut().zip(&self.neighbourhood.firsts);
        for (table, &first) in tables.filter(|(table, _)| table.has_claims()) {
            let lanes = first..first + table.claims.stored.len().next_multiple_of(LANES);
            let chunks = (
                scratch.slots[lanes].par_chunks_mut(CHUNK_ROWS),
                table.bodies.chunks_mut(),
                table.animation.matchers.chunks_mut(),
                scratch.facing[first / LANES..].par_chunks(CHUNK_ROWS / LANES),
            );
            workers.for_each(chunks.into_par_iter(), |(slots, bodies, matchers, facing)| {
                let blocks =
                    slots.as_chunks_mut().0.iter_mut().zip(bodies.blocks).zip(matchers.blocks);
                dispatch!(workers.level, simd => for (((slots, body), matcher), &is_facing) in blocks.zip(facing) {
                    if is_facing {
                        let faces = kernel::face(simd, slots, body);
                        square_up(simd, faces, body.heading.load(simd), matcher, dt);
                    } else {
                        let capabilities = matcher.state_capabilities.load(simd);
                        matcher.state_capabilities.store(capabilities & !Action::SIDLING);
                    }
                });
            });
        }
    }
}

/// Tells the matcher who may sidle, and makes up for them the small turns that it would leave.
#[inline(always)]
fn square_up<S: Simd>(
    simd: S,
    faces: Mask<S>,
    heading: Floats<S>,
    matcher: &mut MatcherBlock,
    dt: f32,
) {
    let capabilities = matcher.state_capabilities.load(simd);
    let capabilities =
        faces.select(capabilities | Action::SIDLING, capabilities & !Action::SIDLING);
    matcher.state_capabilities.store(capabilities);
    if faces.any_true() {
        let yaw = squared_up(matcher.yaw.load(simd), heading, dt);
        Stencil::new(faces).store(&mut matcher.yaw, yaw);
    }
}

/// The yaw of a model whose facing is held, a step later.
#[inline(always)]
pub(crate) fn squared_up<R: teem_simd::maths::Real>(yaw: R, heading: R, dt: f32) -> R {
    let turned = turn_towards(yaw, heading, yaw.constant(SQUARING_RATE * dt));
    wrap_angle(heading - yaw).magnitude().if_below(yaw.constant(SMALL_TURN), turned, yaw)
}

/// What keeping the slots of one table reads.
struct Keeper<'a> {
    mesh: Option<&'a Mesh>,
    bodies: &'a Columns<Body>,
    standings: &'a Short<Standing>,
    beat: Beat,
    dt: f32,
}

/// What one task of it writes.
struct Rows<'a> {
    first: usize,
    claims: &'a mut [Claim],
    journeys: &'a mut [JourneyBlock],
    steering: &'a mut [SteeringBlock],
    slots: &'a mut [[Slot; LANES]],
    intents: &'a mut [[Intent; LANES]],
    facing: &'a mut [bool],
    stirring: &'a [StirringBlock],
}

impl Keeper<'_> {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, mut rows: Rows) {
        let mut wait = (0..)
            .take_while(|turn| !self.beat.is_due(rows.first / LANES + turn))
            .take(CHUNK_ROWS)
            .count();
        for block in 0..rows.claims.len().div_ceil(LANES) {
            teem_simd::prefetch_later(&rows.slots[block]);
            teem_simd::prefetch_later(&rows.steering[block]);
            teem_simd::prefetch_later(&rows.intents[block]);
            let journeys = &rows.journeys[block];
            for field in [&journeys.flags, &journeys.mode] {
                teem_simd::prefetch(std::slice::from_ref(field), 8 * size_of::<JourneyBlock>());
            }
            let flags = journeys.flags.load(simd);
            let mut due = (flags & flag::IS_NEW_SLOT).simd_ne(0).to_bitmask();
            if wait == 0 {
                wait = self.beat.period as usize;
                due = u64::MAX;
            }
            wait -= 1;
            for lane in set_lanes(due & live_lanes(block, rows.claims.len())) {
                self.check(&mut rows, block, lane);
            }
            if kernel::has_any(&rows.slots[block]) {
                kernel::keep(
                    simd,
                    &mut rows.slots[block],
                    &mut rows.steering[block],
                    self.bodies.block_of(rows.first + block * LANES),
                    rows.journeys[block].mode.load(simd).simd_eq(mode::JOIN),
                    &mut rows.intents[block],
                    self.dt,
                );
                let [x, z] = Intent::wanted_velocities(simd, &rows.intents[block]);
                rows.stirring[block].rouse((x.abs() + z.abs()).simd_gt(0.0).to_bitmask() as u8);
            }
            // Slots that turn nobody are cleared now, while they are in the cache.
            rows.facing[block] = kernel::any_faces(&rows.slots[block]);
            if !rows.facing[block] {
                rows.slots[block] = [Slot::default(); LANES];
            }
        }
    }

    /// Sees whether one row is in its slot, and whether it needs a way there.
    #[inline(never)]
    fn check(&self, rows: &mut Rows, block: usize, lane: usize) {
        let claim = &mut rows.claims[block * LANES + lane];
        if claim.want == want::NOTHING && claim.party == 0 {
            return;
        }
        let row = rows.first + block * LANES + lane;
        let slot = &rows.slots[block][lane];
        let Body { position: [x, y, z], radius, .. } = self.bodies.get(row);
        let point = glam::Vec2::new(x, z);
        let is_in = slot.is_kept() && point.distance(slot.point.into()) < IN_SLOT;
        if claim.want == want::PARTY && claim.holder == 0 {
            claim.stage = if is_in { stage::IN } else { stage::PLACED };
        }
        let journeys = &rows.journeys[block];
        let is_settled = journeys.mode.as_array()[lane] == mode::NOTHING
            && journeys.flags.as_array()[lane] == flag::HAS_SLOT;
        if is_settled && slot.is_kept() && (self.mesh.is_none() || is_in && slot.is_at_height(y)) {
            return;
        }
        let mut journey = Journey::get(journeys, lane);
        let mut steering = Steering::get(&rows.steering[block], lane);
        let from = Place { triangle: steering.surface, point };
        let ground =
            self.mesh.map(|mesh| mesh.walkable_for(self.standings.get(row).groups, from.triangle));
        slot.check_way(ground, (from, radius), &mut journey, &mut steering);
        journey.set(&mut rows.journeys[block], lane);
        steering.set(&mut rows.steering[block], lane);
    }
}
