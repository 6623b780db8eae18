//! The pass that runs items.

use teem_animation::character;
use teem_navigation::motion::{SteeringBlock, aim};
use teem_simd::LANES;
use teem_table::body::BodyBlock;
use teem_table::workers::Workers;

use super::Items;
use crate::World;
use crate::animation::AnimationState;
use crate::crowd::Crowd;
use crate::event::Events;
use crate::items::reference::with;
use crate::items::{Hold, ItemInput};
use crate::step::Clock;
use crate::table::{Drive, Table};

/// The share of its height that a carrier is under water by when its item is wet.
const SOAKED: f32 = 0.4;
/// Metres per second up to which a fed carrier counts as still.
const STILL: f32 = 0.05;

/// What running items borrows.
pub(crate) struct Carrying<'a> {
    pub items: &'a mut Items,
    pub crowd: &'a mut Crowd,
    pub animation: &'a mut AnimationState,
    pub events: &'a mut Events,
    pub clock: Clock,
    pub seed: u64,
}

impl World {
    pub(crate) fn carrying(&mut self) -> Carrying<'_> {
        let Self { items, crowd, animation, events, clock, seed, .. } = self;
        Carrying { items, crowd, animation, events, clock: *clock, seed: *seed }
    }
}

impl Carrying<'_> {
    /// Reads items' inputs. Writes their states, their carriers' energy, and their clips.
    pub(crate) fn run_items(&mut self, workers: &Workers, dt: f32) {
        let tests_motion = self
            .items
            .known
            .iter()
            .any(|item| item.machine().states[0].needs & ItemInput::Motion.bit() != 0);
        for index in 0..self.crowd.tables.len() {
            let table = &mut self.crowd.tables[index];
            if tests_motion || self.items.water_level.is_some() {
                table.feel_items(tests_motion, self.items.water_level);
            }
            let Some(carried) = &mut table.items else { continue };
            carried.racks.update(
                workers,
                &self.items.known,
                &character::data(&table.character).settings.carrier,
                dt,
            );
            self.take_steps(index, self.clock.time + f64::from(dt));
        }
    }
}

impl Table {
    /// Writes the inputs that follow from how carriers move, and where they are.
    fn feel_items(&mut self, tests_motion: bool, water_level: Option<f32>) {
        let Some(carried) = &mut self.items else { return };
        let height = self.character.height() * SOAKED;
        for (slot, rack) in carried.racks.slots.iter_mut().enumerate() {
            for (index, run) in rack.runs.blocks_mut().iter_mut().enumerate() {
                let first = index * LANES;
                let body = self.bodies.block_of(first);
                let (moving, predicted) = match &self.drive {
                    Drive::Steered(columns) => {
                        (trying_to_move(columns.steering.block_of(first)), 0)
                    }
                    Drive::Fed(_) => {
                        (moving_lanes(body), predicted_lanes(rack.holds.block_of(first)))
                    }
                };
                // The inputs of a predicted item are its server's.
                let mut write = |input: ItemInput, lanes: u32| {
                    for (lane, inputs) in run.inputs.as_mut_array().iter_mut().enumerate() {
                        let bit = input.bit() * (!predicted >> lane & 1);
                        *inputs = with(*inputs, bit, lanes >> lane & 1 == 1);
                    }
                };
                if tests_motion {
                    write(ItemInput::Motion, moving);
                }
                if slot == 0
                    && let Some(level) = water_level
                {
                    let wet = (body.position[1] + body.scale * height).simd_lt(level);
                    write(ItemInput::Wet, wet.to_bitmask());
                }
            }
        }
    }
}

#[inline(always)]
fn trying_to_move(steering: &SteeringBlock) -> u32 {
    let is_free = (steering.speed * steering.pace).simd_gt(0.0) & steering.delay.simd_le(0.0);
    let is_aimless = steering.aim_kind.simd_eq(wide::u32x8::splat(aim::NOTHING));
    is_free.to_bitmask() & !is_aimless.to_bitmask()
}

#[inline(always)]
fn moving_lanes(body: &BodyBlock) -> u32 {
    (body.velocity[0].abs() + body.velocity[2].abs()).simd_gt(STILL).to_bitmask()
}

#[inline(always)]
fn predicted_lanes(holds: &[Hold; LANES]) -> u32 {
    (0..LANES).fold(0, |lanes, lane| lanes | u32::from(holds[lane].is_predicted()) << lane)
}
