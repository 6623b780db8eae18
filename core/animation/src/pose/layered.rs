//! The fast kernel again, with masks, covering and additive layers, and tiers of detail.

use teem_simd::{Floats, LANES, Simd, SimdBase, SimdFloat, SimdMask};

use super::hierarchy::{self, Source, Stack};
use super::kernel::{Group, add_rotation};
use super::rigid::{Cursors, multiply};
use super::{JointMatrix, MOST_LAYERS, Rig, Role};

/// Each layer's share of each joint, for eight characters. Masks seldom differ from one joint to the next, so
/// shares are worked out only where some mask does.
pub(super) struct Shares<'a, S: Simd> {
    rig: &'a Rig,
    group: &'a Group<'a>,
    /// A bit for each of the next joints at which they may change.
    edges: u64,
    /// The shares of the joint that was last visited, and after them the rest pose's.
    pub layers: [Floats<S>; MOST_LAYERS + 1],
    /// A bit for each of those that anyone has any of.
    pub used: u32,
}

impl<'a, S: Simd> Shares<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, rig: &'a Rig, group: &'a Group) -> Self {
        Self { rig, group, edges: 0, layers: [Floats::splat(simd, 0.0); MOST_LAYERS + 1], used: 0 }
    }

    /// Must be called for every joint, in order.
    #[inline(always)]
    pub fn visit(&mut self, simd: S, joint: usize) {
        let rig = self.rig;
        let ends = self.group.recipes[0].ends;
        if joint.is_multiple_of(64) {
            let layers = self.group.recipes.iter().flat_map(|recipe| recipe.layers());
            self.edges = layers.fold(1, |edges, layer| {
                edges | rig.clip(layer.clip).edges.get(joint / 64).unwrap_or(&0)
            });
        }
        if self.edges >> (joint % 64) & 1 == 0 {
            return;
        }
        let mut shares = [Floats::splat(simd, 0.0); MOST_LAYERS];
        for index in 0..ends.count() {
            let mut weights = [0.0; LANES];
            for lane in 0..LANES {
                let layer = &self.group.recipes[lane].layers[index];
                weights[lane] = layer.weight * rig.clip(layer.clip).weight_at(joint);
            }
            shares[index] = Floats::load_array(simd, weights);
        }
        self.layers[MOST_LAYERS] = ends.share(&mut shares);
        self.used = u32::from(any(self.layers[MOST_LAYERS])) << MOST_LAYERS;
        self.layers[..MOST_LAYERS].copy_from_slice(&shares);
        for index in 0..ends.count() {
            self.used |= u32::from(any(shares[index])) << index;
        }
    }
}

/// The indices of the bits that are set.
#[inline(always)]
pub(super) fn ones(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let index = (bits != 0).then_some(bits.trailing_zeros() as usize);
            bits &= bits.wrapping_sub(1);
            index
        },
    )
}

#[inline(always)]
pub(super) fn any<S: Simd>(share: Floats<S>) -> bool {
    !share.simd_eq(0.0).all_true()
}

/// The rotation that goes `weight` of the way from none to the one that `key` starts with.
#[inline(always)]
pub(super) fn part_of<S: Simd>(key: &[Floats<S>; 8], weight: Floats<S>) -> [Floats<S>; 4] {
    let signed = times_sign(weight, key[3]);
    let [x, y, z, w] =
        [key[0] * signed, key[1] * signed, key[2] * signed, key[3].mul_add(signed, -weight + 1.0)];
    let length = (x.mul_add(x, y * y) + z.mul_add(z, w * w)).sqrt().max(1e-10);
    [x / length, y / length, z / length, w / length]
}

/// `value`, negated where `sign` is negative.
#[inline(always)]
pub(super) fn times_sign<S: Simd>(value: Floats<S>, sign: Floats<S>) -> Floats<S> {
    Floats::from_bits(value.to_bits() ^ sign.to_bits() & 0x8000_0000)
}

/// Poses eight characters. Joints finer than `tier` only follow their parents.
#[inline(always)]
pub(super) fn pose_block<S: Simd>(
    simd: S,
    rig: &Rig,
    group: &Group,
    tier: u8,
    stack: &mut Stack,
    output: &mut [JointMatrix],
) {
    let added = group.recipes[0].ends.of(Role::Add).fold(0, |bits, layer| bits | 1 << layer);
    let mut layers = Layers {
        rig,
        group,
        shares: Shares::new(simd, rig, group),
        added,
        cursors: [const { None }; _],
    };
    hierarchy::pose(simd, (rig, tier), &mut layers, &group.outlet, stack, output);
}

struct Layers<'a, S: Simd> {
    rig: &'a Rig,
    group: &'a Group<'a>,
    shares: Shares<'a, S>,
    /// A bit for each that is additive.
    added: u32,
    /// Those of a layer are made when it is first needed.
    cursors: [Option<Cursors<'a, S>>; MOST_LAYERS + 1],
}

impl<S: Simd> Layers<'_, S> {
    #[inline(always)]
    fn sample<const WHOLE: bool>(&mut self, simd: S, layer: usize, joint: usize) -> [Floats<S>; 8] {
        match &mut self.cursors[layer] {
            Some(cursors) => cursors,
            none => none.insert(Cursors::new(simd, self.rig, &self.group.layer(layer))),
        }
        .sample::<WHOLE>(simd, joint)
    }
}

impl<S: Simd> Source<S> for Layers<'_, S> {
    #[inline(always)]
    fn visit(&mut self, simd: S, joint: usize) {
        self.shares.visit(simd, joint);
    }

    /// A layer is not even sampled at the joints where nobody has any of it.
    #[inline(always)]
    fn blend<const WHOLE: bool>(&mut self, simd: S, joint: usize) -> [Floats<S>; 8] {
        let mut mixed = ones(self.shares.used & !self.added);
        let mut sum = [Floats::splat(simd, 0.0); 8];
        if let Some(first) = mixed.next() {
            sum = self.sample::<WHOLE>(simd, first, joint);
            for field in &mut sum {
                *field *= self.shares.layers[first];
            }
        }
        for layer in mixed {
            let key = self.sample::<WHOLE>(simd, layer, joint);
            let share = self.shares.layers[layer];
            add_rotation(&mut sum, &key, share);
            for field in 4..8 {
                sum[field] = key[field].mul_add(share, sum[field]);
            }
        }
        for layer in ones(self.shares.used & self.added) {
            let key = self.sample::<WHOLE>(simd, layer, joint);
            let weight = self.shares.layers[layer];
            [sum[0], sum[1], sum[2], sum[3]] =
                multiply([sum[0], sum[1], sum[2], sum[3]], part_of(&key, weight));
            for field in 4..7 {
                sum[field] = key[field].mul_add(weight, sum[field]);
            }
            sum[7] *= (key[7] - 1.0).mul_add(weight, 1.0);
        }
        sum
    }
}
