//! Takes blended keys of the [fast kind](super::rigid) down the skeleton, and writes the matrices.
//!
//! From a key to its matrix is one chain of some eighty cycles, and too many instructions for a CPU to look past. So
//! it is cut in two, and each joint's rotation is worked out a little ahead of its matrix.

use std::cell::Cell;

use teem_simd::{Column, Floats, LANES, Simd, SimdBase, SimdFloat, scatter_rows};
use wide::f32x8;

use super::kernel::{Outlet, Slot, rotation_factor, scaled_rotation};
use super::motion::Motion;
use super::rig::Link;
use super::rigid::multiply;
use super::{JointMatrix, Rig};

/// Joints by which rotations run ahead of matrices.
pub(super) const LEAD: usize = 2;

/// A joint whose matrix has yet to be made, or whose children have yet to read it.
#[derive(Clone, Copy)]
struct Turn {
    /// These three are in the model's space.
    rotation: [f32x8; 4],
    scale: f32x8,
    factor: f32x8,
    /// In its parent's.
    pivot: [f32x8; 3],
}

/// Working memory. The first of each list is the identity.
#[derive(Clone)]
pub(super) struct Stack {
    pub slots: Vec<Slot>,
    turns: Vec<Turn>,
}

impl Stack {
    pub fn new(rig: &Rig) -> Self {
        let [zero, one] = [0.0, 1.0].map(f32x8::splat);
        let turn =
            Turn { rotation: [zero, zero, zero, one], scale: one, factor: one, pivot: [zero; 3] };
        Self { slots: vec![Slot::identity(); rig.slots], turns: vec![turn; rig.turns] }
    }
}

/// The layers of eight characters.
pub(super) trait Source<S: Simd> {
    /// Is called for each joint in order, whether or not it is blended.
    #[inline(always)]
    fn visit(&mut self, _: S, _: usize) {}

    /// A joint's quaternion, pivot and scale. Unless `WHOLE`, only the quaternion is read.
    fn blend<const WHOLE: bool>(&mut self, simd: S, joint: usize) -> [Floats<S>; 8];
}

/// Joints finer than the `tier` only follow their parents.
#[inline(always)]
pub(super) fn pose<S: Simd>(
    simd: S,
    (rig, tier): (&Rig, u8),
    source: &mut impl Source<S>,
    outlet: &Outlet,
    stack: &mut Stack,
    output: &mut [JointMatrix],
) {
    let links = &rig.links[..];
    let slots = &mut stack.slots[..];
    let turns = &mut stack.turns[..];
    // Spare lanes share the place of another.
    let output = Cell::from_mut(output).as_slice_of_cells();
    let mut lanes = [&output[..links.len()]; LANES];
    for lane in 0..LANES {
        lanes[lane] = &output[outlet.firsts[lane]..][..links.len()];
    }
    let outlet = *outlet;
    for joint in 0..links.len() + LEAD {
        if let Some(link) = links.get(joint) {
            outlet.fetch_ahead(joint, output);
            source.visit(simd, joint);
            match link.motion_at(tier) {
                Motion::Still if link.slot.is_none() => {}
                Motion::Still => {
                    let Turn { rotation, scale, .. } = turns[link.parent_turn];
                    turns[link.turn].rotation = rotation;
                    turns[link.turn].scale = scale;
                }
                Motion::Turns([.., scale]) => {
                    let [x, y, z, w, ..] = source.blend::<false>(simd, joint);
                    turn(simd, link, [x, y, z, w], Floats::splat(simd, scale), turns);
                }
                Motion::Free => {
                    let [x, y, z, w, pivot @ .., scale] = source.blend::<true>(simd, joint);
                    turns[link.turn].pivot.store::<S>(pivot);
                    turn(simd, link, [x, y, z, w], scale, turns);
                }
            }
        }
        let joint = joint.wrapping_sub(LEAD);
        let Some(link) = links.get(joint) else { continue };
        let own = &turns[link.turn];
        let pivot = match link.motion_at(tier) {
            Motion::Still => {
                follow(simd, (joint, link), slots, &lanes);
                continue;
            }
            Motion::Turns([x, y, z, _]) => {
                [Floats::splat(simd, x), Floats::splat(simd, y), Floats::splat(simd, z)]
            }
            Motion::Free => own.pivot.load(simd),
        };
        let rows = place(simd, link, own, pivot, slots);
        for lane in 0..LANES {
            lanes[lane][joint]
                .set(JointMatrix { rows: [rows[0][lane], rows[1][lane], rows[2][lane]] });
        }
    }
}

#[inline(always)]
fn turn<S: Simd>(
    simd: S,
    link: &Link,
    rotation: [Floats<S>; 4],
    scale: Floats<S>,
    turns: &mut [Turn],
) {
    let Turn { rotation: [a, b, c, d], scale: above, .. } = &turns[link.parent_turn];
    let rotation = multiply([a.load(simd), b.load(simd), c.load(simd), d.load(simd)], rotation);
    let scale = scale * above.load(simd);
    let own = &mut turns[link.turn];
    for part in 0..4 {
        own.rotation[part].store(rotation[part]);
    }
    own.scale.store(scale);
    own.factor.store(rotation_factor(rotation, scale));
}

/// Gives a joint its parent's matrices.
#[inline(always)]
fn follow<S: Simd>(
    simd: S,
    (joint, link): (usize, &Link),
    slots: &mut [Slot],
    lanes: &[&[Cell<JointMatrix>]; LANES],
) {
    if let Some(slot) = link.slot.filter(|&slot| slot != link.parent_slot) {
        let rows = slots[link.parent_slot].load_rows(simd);
        slots[slot].store_rows(&rows);
    }
    for lane in lanes {
        lane[joint].set(lane[link.parent.unwrap_or(joint)].get());
    }
}

/// Each row of a joint's matrix, for each lane.
#[inline(always)]
fn place<S: Simd>(
    simd: S,
    link: &Link,
    own: &Turn,
    pivot: [Floats<S>; 3],
    slots: &mut [Slot],
) -> [[[f32; 4]; LANES]; 3] {
    let [x, y, z, w] = &own.rotation;
    let rotation = [x.load(simd), y.load(simd), z.load(simd), w.load(simd)];
    let linear = scaled_rotation(rotation, own.scale.load(simd), own.factor.load(simd));
    let parent = &slots[link.parent_slot];
    let mut rows = [rotation; 3];
    for axis in 0..3 {
        let [a, b, c] = linear[axis];
        let above = &parent.rows[axis];
        let mut position = above[3].load(simd);
        for column in 0..3 {
            position = above[column].load(simd).mul_add(pivot[column], position);
        }
        rows[axis] = [
            a,
            b,
            c,
            position - c.mul_add(link.pivot[2], b.mul_add(link.pivot[1], a * link.pivot[0])),
        ];
    }
    if let Some(slot) = link.slot {
        slots[slot].store_rows(&rows);
    }
    [scatter_rows(simd, rows[0]), scatter_rows(simd, rows[1]), scatter_rows(simd, rows[2])]
}
