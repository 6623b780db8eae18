//! The kernel for everything else: uneven scale, shear and stepped keys. It composes full matrices.

use teem_simd::{Column, Floats, LANES, Simd, SimdBase, SimdFloat, transpose};

use super::bake::LocalKey;
use super::kernel::{Block, Rows, Slot, add_rotation, rotation_matrix};
use super::{JointMatrix, LAYERS, Rig};

/// Where one lane reads one layer from.
#[derive(Clone, Copy)]
enum Cursor<'a> {
    Even { from: &'a [LocalKey], to: &'a [LocalKey], along: f32 },
    Source { clip: u32, phase: f32 },
}

/// Poses eight characters that each blend `count` layers.
#[inline(always)]
pub(super) fn pose_block<S: Simd>(
    simd: S,
    rig: &Rig,
    block: &Block,
    count: usize,
    slots: &mut [Slot],
    output: &mut [JointMatrix],
) {
    let (joints, zero) = (rig.links.len(), Floats::splat(simd, 0.0));
    let mut cursors = [[Cursor::Source { clip: 0, phase: 0.0 }; LANES]; LAYERS];
    let mut weights = [zero; LAYERS];
    for index in 0..count {
        weights[index] = block.weights(simd, index);
        for lane in 0..LANES {
            let layer = block.blends[lane].layers[index];
            let clip = rig.clip(layer.clip);
            let (interval, along) = clip.locate(layer.phase);
            cursors[index][lane] = match clip.local.get(interval * joints..(interval + 2) * joints)
            {
                Some(rows) => Cursor::Even { from: &rows[..joints], to: &rows[joints..], along },
                None => Cursor::Source { clip: layer.clip, phase: layer.phase },
            };
        }
    }

    for (joint, link) in rig.links.iter().enumerate() {
        let (mut sum, mut scale) = ([zero; 8], [zero; 3]);
        for layer in 0..count {
            let [key, key_scale] = sample(simd, rig, &cursors[layer], joint);
            add_rotation(&mut sum, &key, weights[layer]);
            for axis in 0..3 {
                sum[4 + axis] = key[4 + axis].mul_add(weights[layer], sum[4 + axis]);
                scale[axis] = key_scale[axis].mul_add(weights[layer], scale[axis]);
            }
        }
        let turn = rotation_matrix([sum[0], sum[1], sum[2], sum[3]], Floats::splat(simd, 1.0));
        let (mut local, mut model) = ([[zero; 4]; 3], [[zero; 4]; 3]);
        for row in 0..3 {
            let [a, b, c] = turn[row];
            local[row] = [a * scale[0], b * scale[1], c * scale[2], sum[4 + row]];
            for column in 0..4 {
                model[row][column] = slots[link.parent_slot].rows[row][column].load(simd);
            }
        }
        if let Some(offset) = &link.offset {
            model = multiply(&model, &spread(simd, offset));
        }
        model = multiply(&model, &local);
        if let Some(slot) = link.slot {
            slots[slot].store_rows(&model);
        }
        block.write(simd, joint, &multiply(&model, &spread(simd, &link.inverse_bind)), output);
    }
}

#[inline(always)]
fn sample<S: Simd>(
    simd: S,
    rig: &Rig,
    cursors: &[Cursor; LANES],
    joint: usize,
) -> [[Floats<S>; 8]; 2] {
    let mut keys = [[Floats::splat(simd, 0.0); LANES]; 2];
    for lane in 0..LANES {
        match cursors[lane] {
            Cursor::Even { from, to, along } => {
                for register in 0..2 {
                    let from = Floats::load_array_ref(simd, &from[joint].0[register]);
                    let to = Floats::load_array_ref(simd, &to[joint].0[register]);
                    keys[register][lane] = (to - from).mul_add(along, from);
                }
            }
            Cursor::Source { clip, phase } => {
                let key = LocalKey::new(&rig.clip(clip).raw_local(&rig.skeleton, joint, phase));
                for register in 0..2 {
                    keys[register][lane] = Floats::load_array(simd, key.0[register]);
                }
            }
        }
    }
    [transpose(simd, keys[0]), transpose(simd, keys[1])]
}

#[inline(always)]
fn spread<S: Simd>(simd: S, matrix: &[[f32; 4]; 3]) -> Rows<S> {
    let mut rows = [[Floats::splat(simd, 0.0); 4]; 3];
    for row in 0..3 {
        for column in 0..4 {
            rows[row][column] = Floats::splat(simd, matrix[row][column]);
        }
    }
    rows
}

#[inline(always)]
fn multiply<S: Simd>(left: &Rows<S>, right: &Rows<S>) -> Rows<S> {
    let mut product = *left;
    for row in 0..3 {
        let [a, b, c, translation] = left[row];
        for column in 0..4 {
            let first = if column == 3 {
                a.mul_add(right[0][3], translation)
            } else {
                a * right[0][column]
            };
            product[row][column] = c.mul_add(right[2][column], b.mul_add(right[1][column], first));
        }
    }
    product
}
