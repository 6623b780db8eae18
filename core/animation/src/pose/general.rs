//! The kernel for everything else: uneven scale, shear, negative weights, frozen joints
//! and the other blend modes. It composes full matrices.

use teem_simd::maths::{half_sin_cos, wrap_angle};
use teem_simd::{Floats, LANES, Select, Simd, SimdBase, SimdFloat, transpose};

use super::bake::{LocalKey, locate};
use super::kernel::{Group, Rows, Slot, rotation_matrix};
use super::layered::{Shares, any, ones, part_of, times_sign};
use super::vector::Vector;
use super::{BlendMode, JointMatrix, Layer, MOST_LAYERS, Override, Rig, Role, rigid};

/// A [`LocalKey`] in lanes.
type Key<S> = [[Floats<S>; 8]; 2];

/// Where one lane reads one layer from: two rows of joints, or else its clip's source keys.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    rows: &'a [LocalKey],
    interval: usize,
    along: f32,
    layer: Layer,
}

impl<'a> Cursor<'a> {
    fn new(rig: &'a Rig, layer: Layer, as_stored: bool) -> Self {
        let clip = rig.clip(layer.clip);
        let joints = rig.links.len();
        let (keys, stride, (interval, along)) = if as_stored {
            (clip.stored(&rig.skeleton), 1, locate(clip.frames, layer.phase))
        } else {
            (&clip.local[..], clip.stride, clip.locate(layer.phase))
        };
        let row = interval * stride;
        Self {
            rows: keys.get(row * joints..(row + 2) * joints).unwrap_or_default(),
            interval,
            along,
            layer,
        }
    }

    /// The key at the playhead, or the stored frame that is `step` past the current one.
    #[inline(never)]
    fn read_source(&self, rig: &Rig, joint: usize, step: Option<usize>) -> LocalKey {
        let clip = rig.clip(self.layer.clip);
        match step {
            Some(step) => clip.stored_key(&rig.skeleton, joint, self.interval + step),
            None => LocalKey::new(
                &clip.raw_local(&rig.skeleton, joint, self.layer.phase),
                Default::default(),
            ),
        }
    }
}

/// The weighted sum of one joint's samples.
struct Sum<S: Simd> {
    mode: BlendMode,
    key: Key<S>,
    matrix: [[Floats<S>; 3]; 3],
    /// The quaternion that others are aligned with, or that of the heaviest sample; and that one's weight.
    guide: [Floats<S>; 4],
    heaviest: Floats<S>,
}

impl<S: Simd> Sum<S> {
    #[inline(always)]
    fn add(&mut self, key: &Key<S>, weight: Floats<S>) {
        let rotation = [key[0][0], key[0][1], key[0][2], key[0][3]];
        let one = Floats::splat(weight.simd, 1.0);
        let mut signed = weight;
        match self.mode {
            BlendMode::ShortestArc => {
                let [x, y, z, w] = self.guide;
                let dot = x.mul_add(rotation[0], y * rotation[1])
                    + z.mul_add(rotation[2], w * rotation[3]);
                signed = times_sign(weight, dot);
                for part in 0..4 {
                    self.guide[part] =
                        rotation[part].mul_add(weight.copysign(dot), self.guide[part]);
                }
            }
            BlendMode::Linear | BlendMode::NormalisedLinear => {
                let turn = rotation_matrix(rotation, one);
                let matrix =
                    if self.mode == BlendMode::Linear { stretch(turn, &key[1]) } else { turn };
                for entry in 0..9 {
                    let sum = &mut self.matrix[entry / 3][entry % 3];
                    *sum = matrix[entry / 3][entry % 3].mul_add(weight, *sum);
                }
                let is_heavier = weight.simd_gt(self.heaviest);
                self.heaviest = self.heaviest.max(weight);
                for part in 0..4 {
                    self.guide[part] = is_heavier.select(rotation[part], self.guide[part]);
                }
            }
            BlendMode::Componentwise | BlendMode::ComponentwiseQuaternion => {}
        }
        for field in 0..8 {
            self.key[0][field] =
                key[0][field].mul_add(if field < 4 { signed } else { weight }, self.key[0][field]);
            self.key[1][field] = key[1][field].mul_add(weight, self.key[1][field]);
        }
    }

    /// Adds each lane's clip: between its even keys, or as its two stored frames.
    #[inline(always)]
    fn add_layer(
        &mut self,
        simd: S,
        rig: &Rig,
        cursors: &[Cursor; LANES],
        joint: usize,
        share: Floats<S>,
    ) {
        if self.mode == BlendMode::ShortestArc {
            return self.add(&sample(simd, rig, cursors, joint, None), share);
        }
        let mut along = [0.0; LANES];
        for lane in 0..LANES {
            along[lane] = cursors[lane].along;
        }
        let next = share * Floats::load_array(simd, along);
        for (step, weight) in [(0, share - next), (1, next)] {
            if any(weight) {
                self.add(&sample(simd, rig, cursors, joint, Some(step)), weight);
            }
        }
    }

    /// The average's rotation, or in the linear mode its whole matrix.
    #[inline(always)]
    fn turn(&self, zero: Floats<S>) -> [[Floats<S>; 3]; 3] {
        let one = zero + 1.0;
        let [x, y, z, w, .., heading] = self.key[0];
        match self.mode {
            BlendMode::Linear => self.matrix,
            BlendMode::NormalisedLinear => {
                let rows = &self.matrix;
                let mut turn = rotation_matrix(self.guide, one);
                let ahead = Vector([rows[0][2], rows[1][2], rows[2][2]]);
                let across = Vector([rows[0][0], rows[1][0], rows[2][0]]).without(ahead.unit());
                let cancels = ahead.length().simd_lt(1e-5) | across.length().simd_lt(1e-5);
                let columns = [across.unit(), ahead.unit().cross(across.unit()), ahead.unit()];
                for entry in 0..9 {
                    let row = entry / 3;
                    let column = entry % 3;
                    turn[row][column] = cancels.select(turn[row][column], columns[column].0[row]);
                }
                turn
            }
            BlendMode::Componentwise => {
                let heading = half_sin_cos(wrap_angle(heading));
                let pitch = half_sin_cos(wrap_angle(self.key[1][6]));
                let roll = half_sin_cos(wrap_angle(self.key[1][7]));
                let aimed = rigid::multiply(
                    [zero, heading.0, zero, heading.1],
                    [pitch.0, zero, zero, pitch.1],
                );
                rotation_matrix(rigid::multiply(aimed, [zero, zero, -roll.0, roll.1]), one)
            }
            BlendMode::ShortestArc | BlendMode::ComponentwiseQuaternion => {
                let cancels = (x.mul_add(x, y * y) + z.mul_add(z, w * w)).simd_lt(1e-12);
                rotation_matrix([x, y, z, cancels.select(one, w)], one)
            }
        }
    }
}

/// `turn` times the shear and the scale that `fields` starts with.
#[inline(always)]
fn stretch<S: Simd>(mut turn: [[Floats<S>; 3]; 3], fields: &[Floats<S>; 8]) -> [[Floats<S>; 3]; 3] {
    let [scale_x, scale_y, scale_z, a, b, c, ..] = *fields;
    for row in &mut turn {
        let [x, y, z] = *row;
        *row =
            [(-z).mul_add(a, x) * scale_x, (-z).mul_add(c, x.mul_add(b, y)) * scale_y, z * scale_z];
    }
    turn
}

/// Poses eight characters that have the same blend mode. Unless `WHOLE`, a fast kernel has posed all but the joints that
/// are stretched.
#[inline(always)]
pub(super) fn pose_block<S: Simd, const WHOLE: bool>(
    simd: S,
    rig: &Rig,
    group: &Group,
    slots: &mut [Slot],
    output: &mut [JointMatrix],
) {
    let ends = group.recipes[0].ends;
    let mode = group.styles[0].blending.mode;
    let zero = Floats::splat(simd, 0.0);
    let added = ends.of(Role::Add);
    let as_stored = mode != BlendMode::ShortestArc;
    // The one past the last layer is the rest pose.
    let mut cursors = [[Cursor::new(rig, Layer::default(), as_stored); LANES]; MOST_LAYERS + 1];
    for index in 0..ends.count() {
        cursors[index] = group
            .layer::<LANES>(index)
            .map(|layer| Cursor::new(rig, layer, as_stored && index < added.start));
    }
    let mut shares = Shares::<Floats<S>>::new(simd, rig, group);
    let mut overrides = std::array::from_fn(|lane| &group.styles[lane].overrides[..]);

    for (joint, link) in rig.links.iter().enumerate() {
        shares.visit(simd, joint);
        if !WHOLE && !link.is_stretched {
            continue;
        }
        let mut sum = Sum {
            mode,
            key: [[zero; 8]; 2],
            matrix: [[zero; 3]; 3],
            guide: [zero; 4],
            heaviest: zero,
        };
        for layer in ones(shares.used).filter(|layer| !added.contains(layer)) {
            sum.add_layer(simd, rig, &cursors[layer], joint, shares.layers[layer]);
        }
        let turn = sum.turn(zero);
        let mut local = [[zero; 4]; 3];
        for row in 0..3 {
            local[row] = [turn[row][0], turn[row][1], turn[row][2], sum.key[0][4 + row]];
        }
        let mut fields = sum.key[1];
        if mode == BlendMode::Linear {
            fields = [zero + 1.0, zero + 1.0, zero + 1.0, zero, zero, zero, zero, zero];
        }
        for layer in added.clone() {
            let weight = shares.layers[layer];
            let [key, scale] = sample(simd, rig, &cursors[layer], joint, None);
            let change = rotation_matrix(part_of(&key, weight), zero + 1.0);
            let mut rows = [[zero; 4]; 3];
            for row in 0..3 {
                rows[row] = [change[row][0], change[row][1], change[row][2], zero];
                local[row][3] = key[4 + row].mul_add(weight, local[row][3]);
                fields[row] *= (scale[row] - 1.0).mul_add(weight, 1.0);
            }
            local = multiply(&local, &rows);
        }
        let [[a, b, c, x], [d, e, f, y], [g, h, i, z]] = local;
        let [[a, b, c], [d, e, f], [g, h, i]] = stretch([[a, b, c], [d, e, f], [g, h, i]], &fields);
        local = [[a, b, c, x], [d, e, f, y], [g, h, i, z]];
        replace(simd, &mut local, &mut overrides, joint);

        let mut model =
            match link.parent.filter(|&parent| !WHOLE && !rig.links[parent].is_stretched) {
                Some(parent) => multiply(
                    &group.outlet.read(simd, parent, output),
                    &spread(simd, &rig.links[parent].bind),
                ),
                None => slots[link.parent_slot].load_rows(simd),
            };
        if let Some(offset) = &link.offset {
            model = multiply(&model, &spread(simd, offset));
        }
        model = multiply(&model, &local);
        if let Some(slot) = link.slot {
            slots[slot].store_rows(&model);
        }
        group.outlet.write(
            simd,
            joint,
            &multiply(&model, &spread(simd, &link.inverse_bind)),
            output,
        );
    }
}

/// Gives the lanes whose next override is for this joint its matrix.
#[inline(always)]
fn replace<S: Simd>(
    simd: S,
    local: &mut Rows<Floats<S>>,
    overrides: &mut [&[Override]; LANES],
    joint: usize,
) {
    for lane in 0..LANES {
        let Some((first, rest)) =
            overrides[lane].split_first().filter(|split| split.0.part == joint)
        else {
            continue;
        };
        overrides[lane] = rest;
        let here =
            Floats::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]).simd_eq(lane as f32);
        for entry in 0..12 {
            let row = entry / 4;
            let column = entry % 4;
            local[row][column] =
                here.select(Floats::splat(simd, first.rows[row][column]), local[row][column]);
        }
    }
}

/// Each lane's key at its playhead, or `step` rows past the one before that.
#[inline(always)]
fn sample<S: Simd>(
    simd: S,
    rig: &Rig,
    cursors: &[Cursor; LANES],
    joint: usize,
    step: Option<usize>,
) -> Key<S> {
    let mut keys = [[Floats::splat(simd, 0.0); LANES]; 2];
    let joints = rig.links.len();
    for (lane, cursor) in cursors.iter().enumerate() {
        let source;
        let (from, to) = match (cursor.rows.is_empty(), step) {
            (false, None) => (&cursor.rows[joint], &cursor.rows[joints + joint]),
            (false, Some(step)) => {
                (&cursor.rows[step * joints + joint], &cursor.rows[step * joints + joint])
            }
            (true, _) => {
                source = cursor.read_source(rig, joint, step);
                (&source, &source)
            }
        };
        for register in 0..2 {
            let from = Floats::load_array_ref(simd, &from.0[register]);
            let to = Floats::load_array_ref(simd, &to.0[register]);
            keys[register][lane] = (to - from).mul_add(cursor.along, from);
        }
    }
    [transpose(simd, keys[0]), transpose(simd, keys[1])]
}

#[inline(always)]
fn spread<S: Simd>(simd: S, matrix: &[[f32; 4]; 3]) -> Rows<Floats<S>> {
    let mut rows = [[Floats::splat(simd, 0.0); 4]; 3];
    for row in 0..3 {
        for column in 0..4 {
            rows[row][column] = Floats::splat(simd, matrix[row][column]);
        }
    }
    rows
}

#[inline(always)]
fn multiply<S: Simd>(left: &Rows<Floats<S>>, right: &Rows<Floats<S>>) -> Rows<Floats<S>> {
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
