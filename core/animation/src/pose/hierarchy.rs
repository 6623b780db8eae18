//! Takes blended keys of the [fast kind](super::rigid) down the skeleton, and writes the matrices.
//!
//! From a key to its matrix is one chain of some eighty cycles, and too many instructions for a CPU to look past. So
//! it is cut in two, and each joint's rotation is worked out a little ahead of its matrix.

use teem_simd::{Lanes, Stored, WIDEST};

use super::kernel::{Rows, Slot, rotation_factor, scaled_rotation};
use super::motion::Motion;
use super::outlet::{Outlet, Outputs};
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
    let mut outputs = Outputs::<F, COMPACT>::new(outlet, links.len(), quads);
    for joint in 0..links.len() + LEAD {
        if let Some(link) = links.get(joint) {
            outputs.fetch_ahead(2 * joint);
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
        outputs.fetch_ahead(2 * joint + 1);
        let joint = joint.wrapping_sub(LEAD);
        let Some(link) = links.get(joint) else { continue };
        let own = &turns[link.turn];
        let pivot = match link.motion_at(tier) {
            Motion::Still => {
                follow::<F>(simd, link, slots);
                if F::LEN == WIDEST && !COMPACT {
                    // Reading back what wide stores have just written would wait for them.
                    outputs.write_matrices(joint, slots[link.parent_slot].load_rows(simd));
                } else {
                    outputs.copy(link.parent.unwrap_or(joint), joint);
                }
                continue;
            }
            Motion::Turns([x, y, z, _]) => {
                [F::splat(simd, x), F::splat(simd, y), F::splat(simd, z)]
            }
            Motion::Free => {
                [own.pivot[0].load(simd), own.pivot[1].load(simd), own.pivot[2].load(simd)]
            }
        };
        let rows = place(simd, link, own, pivot, slots);
        match packing {
            Some(packing) if COMPACT => {
                let [x, y, z, w] = &own.rotation;
                let rotation = [x.load(simd), y.load(simd), z.load(simd), w.load(simd)];
                let translation = [rows[0][3], rows[1][3], rows[2][3]];
                outputs.write_compact(
                    joint,
                    packing.pack(rotation, translation, own.scale.load(simd)),
                );
            }
            _ => outputs.write_matrices(joint, rows),
        }
    }
}

#[inline(always)]
fn turn<F: Lanes>(simd: F::Simd, link: &Link, rotation: [F; 4], scale: F, turns: &mut [Turn]) {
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

/// Gives a joint's children its parent's matrices.
#[inline(always)]
fn follow<F: Lanes>(simd: F::Simd, link: &Link, slots: &mut [Slot]) {
    if let Some(slot) = link.slot.filter(|&slot| slot != link.parent_slot) {
        for row in 0..3 {
            for column in 0..4 {
                let entry: F = slots[link.parent_slot].rows[row][column].load(simd);
                slots[slot].rows[row][column].store(entry);
            }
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
