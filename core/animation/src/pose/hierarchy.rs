//! Takes blended keys of the [fast kind](super::rigid) down the skeleton, and writes the matrices.
//!
//! From a key to its matrix is one chain of some eighty cycles, and too many instructions for a CPU to look past. So
//! it is cut in two, and each joint's rotation is worked out a little ahead of its matrix.

use std::cell::Cell;

use teem_simd::{Lanes, Stored, WIDEST};

use super::joints::Quad;
use super::outlet::Outlet;
use super::kernel::{Rows, Slot, rotation_factor, scaled_rotation};
use super::motion::Motion;
use super::rig::Link;
use super::rigid::multiply;
use super::{Output, Rig};

/// Joints by which rotations run ahead of matrices.
pub(super) const LEAD: usize = 2;

/// A joint whose matrix has yet to be made, or whose children have yet to read it.
#[derive(Clone, Copy)]
struct Turn {
    /// These three are in the model's space.
    rotation: [Stored; 4],
    scale: Stored,
    factor: Stored,
    /// In its parent's.
    pivot: [Stored; 3],
}

/// Working memory. The first of each list is the identity.
#[derive(Clone)]
pub(super) struct Stack {
    pub slots: Vec<Slot>,
    turns: Vec<Turn>,
}

impl Stack {
    pub fn new(rig: &Rig) -> Self {
        let [zero, one] = [0.0, 1.0].map(|value| Stored([value; WIDEST]));
        let turn =
            Turn { rotation: [zero, zero, zero, one], scale: one, factor: one, pivot: [zero; 3] };
        Self { slots: vec![Slot::identity(); rig.slots], turns: vec![turn; rig.turns] }
    }
}

/// The layers of each lane.
pub(super) trait Source<F: Lanes> {
    /// Is called for each joint in order, whether or not it is blended.
    #[inline(always)]
    fn visit(&mut self, _: F::Simd, _: usize) {}

    /// A joint's quaternion, pivot and scale. Unless `WHOLE`, only the quaternion is read.
    fn blend<const WHOLE: bool>(&mut self, simd: F::Simd, joint: usize) -> [F; 8];
}

/// Joints finer than the `tier` only follow their parents. `COMPACT` is whether the output is.
#[inline(always)]
pub(super) fn pose<F: Lanes, const COMPACT: bool>(
    simd: F::Simd,
    (rig, tier): (&Rig, u8),
    source: &mut impl Source<F>,
    outlet: &Outlet,
    stack: &mut Stack,
    Output { quads, packing }: Output,
) {
    let links = &rig.links[..];
    let slots = &mut stack.slots[..];
    let turns = &mut stack.turns[..];
    // Spare lanes share the place of another.
    let output = Cell::from_mut(quads).as_slice_of_cells();
    let stride = if COMPACT { 1 } else { 3 };
    let mut lanes = [&output[..links.len() * stride]; WIDEST];
    for lane in 0..F::LEN {
        lanes[lane] = &output[outlet.firsts[lane] * stride..][..links.len() * stride];
    }
    let outlet = *outlet;
    for joint in 0..links.len() + LEAD {
        if let Some(link) = links.get(joint) {
            outlet.fetch_ahead(2 * joint, (F::LEN / 2, stride * size_of::<Quad>()), output);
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
                    turn(simd, link, [x, y, z, w], F::splat(simd, scale), turns);
                }
                Motion::Free => {
                    let [x, y, z, w, pivot @ .., scale] = source.blend::<true>(simd, joint);
                    for axis in 0..3 {
 turns[link.turn].pivot[axis].store(pivot[axis]);
}
                    turn(simd, link, [x, y, z, w], scale, turns);
                }
            }
        }
        outlet.fetch_ahead(2 * joint + 1, (F::LEN / 2, stride * size_of::<Quad>()), output);
        let joint = joint.wrapping_sub(LEAD);
        let Some(link) = links.get(joint) else { continue };
        let own = &turns[link.turn];
        let pivot = match link.motion_at(tier) {
            Motion::Still => {
                follow::<F>(simd, (joint, link), slots, (&lanes, stride));
                continue;
            }
            Motion::Turns([x, y, z, _]) => {
                [F::splat(simd, x), F::splat(simd, y), F::splat(simd, z)]
            }
            Motion::Free => [own.pivot[0].load(simd), own.pivot[1].load(simd), own.pivot[2].load(simd)],
        };
        let rows = place(simd, link, own, pivot, slots);
        if let Some(packing) = packing.filter(|_| COMPACT) {
            let [x, y, z, w] = &own.rotation;
            let rotation = [x.load(simd), y.load(simd), z.load(simd), w.load(simd)];
            let joints = packing.pack(rotation, [rows[0][3], rows[1][3], rows[2][3]], own.scale.load(simd));
            for lane in 0..F::LEN {
                lanes[lane][joint].set(joints[lane]);
            }
            continue;
        }
        let rows = [F::scatter_fours(rows[0]), F::scatter_fours(rows[1]), F::scatter_fours(rows[2])];
        for lane in 0..F::LEN {
            for (quad, row) in lanes[lane][3 * joint..3 * joint + 3].iter().zip(&rows) {
                quad.set(bytemuck::cast(row[lane]));
            }
        }
    }
}

#[inline(always)]
fn turn<F: Lanes>(
    simd: F::Simd,
    link: &Link,
    rotation: [F; 4],
    scale: F,
    turns: &mut [Turn],
) {
    let Turn { rotation: [a, b, c, d], scale: above, .. } = &turns[link.parent_turn];
    let rotation = multiply([a.load(simd), b.load(simd), c.load(simd), d.load(simd)], rotation);
    let scale = scale * above.load::<F>(simd);
    let own = &mut turns[link.turn];
    for part in 0..4 {
        own.rotation[part].store(rotation[part]);
    }
    own.scale.store(scale);
    own.factor.store(rotation_factor(rotation, scale));
}

/// Gives a joint its parent's matrices.
#[inline(always)]
fn follow<F: Lanes>(
    simd: F::Simd,
    (joint, link): (usize, &Link),
    slots: &mut [Slot],
    (lanes, stride): (&[&[Cell<Quad>]; WIDEST], usize),
) {
    if let Some(slot) = link.slot.filter(|&slot| slot != link.parent_slot) {
        for row in 0..3 {
            for column in 0..4 {
                let entry: F = slots[link.parent_slot].rows[row][column].load(simd);
                slots[slot].rows[row][column].store(entry);
            }
        }
    }
    let parent = link.parent.unwrap_or(joint);
    for lane in &lanes[..F::LEN] {
        let own = &lane[joint * stride..(joint + 1) * stride];
        let above = &lane[parent * stride..(parent + 1) * stride];
        if stride == 1 {
            own[0].set(above[0].get());
        } else {
            let rows = [above[0].get(), above[1].get(), above[2].get()];
            (0..3).for_each(|row| own[row].set(rows[row]));
        }
    }
}

/// A joint's matrix.
#[inline(always)]
fn place<F: Lanes>(
    simd: F::Simd,
    link: &Link,
    own: &Turn,
    pivot: [F; 3],
    slots: &mut [Slot],
) -> Rows<F> {
    let [x, y, z, w] = &own.rotation;
    let rotation: [F; 4] = [x.load(simd), y.load(simd), z.load(simd), w.load(simd)];
    let linear = scaled_rotation(rotation, own.scale.load(simd), own.factor.load(simd));
    let parent = &slots[link.parent_slot];
    let mut rows = [rotation; 3];
    for axis in 0..3 {
        let [a, b, c] = linear[axis];
        let above = &parent.rows[axis];
        let mut position = above[3].load::<F>(simd);
        for column in 0..3 {
            position = above[column].load::<F>(simd).mul_add(pivot[column], position);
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
    rows
}
