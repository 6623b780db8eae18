//! What every write reads of every character near the eye, across lanes.

use glam::Vec3;
use teem_simd::maths::Real;
use teem_simd::{
    Bytes, Column, Floats, Integers, LANES, Simd, SimdBase, SimdFloat, SimdMask, Words,
};
use teem_table::body::Standing;
use teem_table::{Row, limits};

use crate::net::appearance::Appearance;
use crate::net::wire::{ANGLE_BITS, Grid, Stance, steps_per_radian};
use crate::table::Table;

/// Metres that are added to each distance, so that all who are this close to the eye weigh about the same.
const CLOSE: f32 = 2.0;
/// The multiplier of the digest's hash: 2³² over the golden ratio, made prime.
const MIXER: u32 = 0x9E37_79B1;

/// Enough of a character to tell whether it has done more than move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Glance {
    /// As in a stance that has no vehicle.
    pub position: [i32; 3],
    pub angles: u32,
    /// A hash of its size and its condition, plus its space.
    pub digest: u32,
    /// Metres from the eye.
    pub distance: f32,
    pub weight: f32,
}

/// How much an error counts at a distance. It falls faster than one on the screen does, since players deal with those who
/// are near.
#[inline(always)]
pub(super) fn weight<R: Real>(distance: R) -> R {
    let distance = distance + CLOSE;
    distance.constant(1.0) / (distance * distance.root())
}

/// The [digest](Glance::digest) of an appearance. A change to any one of its words changes it.
pub(super) fn digest(Appearance { introduction, condition, .. }: &Appearance) -> u32 {
    let words = [
        introduction.scale.to_bits(),
        introduction.radius.to_bits(),
        condition.capabilities,
        condition.groups,
        condition.teleports,
        condition.is_ghost.into(),
        condition.look.tint,
        condition.look.hidden_parts,
    ];
    let mix = |hash: u32, word: u32| {
        let product = (hash ^ word).wrapping_mul(MIXER);
        product ^ product >> 15
    };
    words.into_iter().fold(0, mix).wrapping_add(condition.space)
}

impl Glance {
    /// The scalar reference for [`Glances`].
    pub fn of(appearance: &Appearance, grid: Grid, distance: f32) -> Self {
        let Stance { position, angles, .. } = Stance::new(grid, &appearance.pose, None);
        Self { position, angles, digest: digest(appearance), distance, weight: weight(distance) }
    }
}

/// The glances of one block. Their digests do not yet include their spaces.
pub(super) struct Glances {
    /// A bit for each lane that is within reach.
    pub near: u64,
    position: [[i32; LANES]; 3],
    angles: [u32; LANES],
    digests: [u32; LANES],
    distances: [f32; LANES],
    weights: [f32; LANES],
}

#[inline(always)]
fn nearest<S: Simd>(value: Floats<S>) -> Integers<S> {
    (value + value.constant(0.5).copysign(value)).to_int()
}

#[inline(always)]
fn digests<S: Simd>(simd: S, table: &Table, block: usize) -> Words<S> {
    let body = &table.bodies.blocks()[block];
    let matcher = &table.animation.matchers.blocks()[block];
    let usual = Standing::default().splat();
    let standing = table.standings.stored.blocks().get(block).unwrap_or(&usual);
    let mut looks = [[0; LANES]; 2];
    for lane in 0..LANES {
        let look = table.looks.get(block * LANES + lane);
        looks[0][lane] = look.tint;
        looks[1][lane] = look.hidden_parts;
    }
    let words = [
        body.scale.load(simd).to_bits(),
        body.radius.load(simd).to_bits(),
        matcher.capabilities.load(simd) | matcher.state_capabilities.load(simd),
        standing.groups.load(simd),
        standing.teleports.load(simd),
        standing.ghost.load(simd).min(1),
        Words::from_slice(simd, &looks[0]),
        Words::from_slice(simd, &looks[1]),
    ];
    let mut hash = Words::splat(simd, 0);
    for word in words {
        let product = (hash ^ word) * MIXER;
        hash = product ^ product >> 15;
    }
    hash
}

impl Glances {
    /// `None` if nobody in the block is within `reach` metres of the eye.
    #[inline(always)]
    pub fn of<S: Simd>(
        simd: S,
        table: &Table,
        block: usize,
        grid: Grid,
        eye: Vec3,
        reach: f32,
    ) -> Option<Self> {
        let body = &table.bodies.blocks()[block];
        let position = body.position.load(simd);
        let [x, y, z] = [position[0] - eye.x, position[1] - eye.y, position[2] - eye.z];
        let distance = (x * x + y * y + z * z).root();
        let near =
            distance.simd_le(reach).to_bitmask() & teem_simd::live_lanes(block, table.rows());
        if near == 0 {
            return None;
        }
        let mut steps = [[0; LANES]; 3];
        let extent = distance.constant(limits::EXTENT);
        for axis in 0..3 {
            nearest(position[axis].within(-extent, extent) * grid.per_metre)
                .store_array(&mut steps[axis]);
        }
        let mut angles = Words::splat(simd, 0);
        for angle in [&body.heading, &body.pitch, &body.roll] {
            let steps: Words<S> =
                nearest(angle.load(simd) * steps_per_radian(ANGLE_BITS)).bitcast();
            angles = angles << ANGLE_BITS | steps & ((1 << ANGLE_BITS) - 1);
        }
        Some(Self {
            near,
            position: steps,
            angles: angles.into(),
            digests: digests(simd, table, block).into(),
            distances: distance.into(),
            weights: weight(distance).into(),
        })
    }

    #[inline(always)]
    pub fn get(&self, lane: usize, space: u32) -> Glance {
        let lane = lane % LANES;
        Glance {
            position: [self.position[0][lane], self.position[1][lane], self.position[2][lane]],
            angles: self.angles[lane],
            digest: self.digests[lane].wrapping_add(space),
            distance: self.distances[lane],
            weight: self.weights[lane],
        }
    }
}

#[cfg(test)]
mod tests {
    use teem_animation::Character;
    use teem_simd::{Level, SimdLevel, dispatch};
    use teem_table::random::Random;

    use super::*;
    use crate::{Command, Machine, Sample, Spawn, World};

    #[test]
    fn lanes_agree_with_the_reference_at_every_level() {
        let mut world = World::default();
        let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
        let mut random = Random(1);
        for number in 0..203 {
            let position = [(); 3].map(|()| random.between(-20_000.0, 20_000.0));
            let spawn = Spawn::at(position).scale(random.between(0.5, 2.0)).groups(random.word());
            let handle = world.spawn(kind, [spawn.filtered(crate::Filtering::Dumb)]).unwrap()[0];
            let mut sample = Sample::new(0.0, position, random.between(-9.0, 9.0));
            sample.pitch = random.between(-3.0, 3.0);
            sample.roll = random.between(-3.0, 3.0);
            sample.space = number % 3;
            world.apply(handle, Command::Sample(sample)).unwrap();
            world.apply(handle, Command::SetCapabilities(random.word())).unwrap();
            let (table, row) = world.crowd.row_mut(handle).unwrap();
            table.set_ghost(row, teem_table::body::ghost::REMOTELY, number % 5 == 0);
            table.count_teleport(row, number % 7 == 0);
            table.looks.get_mut(row).tint = random.word();
            table.looks.get_mut(row).hidden_parts = random.word();
        }
        let table = &world.crowd.tables[1];
        let eye = Vec3::new(100.0, -7.0, 3000.0);
        for level in SimdLevel::available().into_iter().filter_map(Level::new) {
            for grid in [0.001, 0.02, 10.0].map(Grid::new) {
                for (row, &handle) in table.handles.iter().enumerate() {
                    let appearance = world.sources().appearance(handle, table, row);
                    let expected = Glance::of(
                        &appearance,
                        grid,
                        eye.distance(appearance.pose.position.into()),
                    );
                    let found = dispatch!(level, simd => Glances::of(simd, table, row / LANES, grid, eye, 20_000.0));
                    let found = found.filter(|block| block.near >> (row % LANES) & 1 == 1);
                    let found = found.map(|block| block.get(row, appearance.condition.space));
                    let is_near = expected.distance <= 20_000.0;
                    assert_eq!(found, is_near.then_some(expected));
                }
            }
        }
    }
}
