//! The fast kernel again, with masks, covering and additive layers, and tiers of detail.

use teem_simd::{Lanes, SimdMask, Stored, WIDEST};

use super::hierarchy::{self, Source, Stack};
use super::kernel::{Group, add_rotation};
use super::rigid::{Cursors, multiply};
use super::{MOST_LAYERS, Output, Rig, Role};

/// Each layer's share of each joint, for a group. Masks seldom differ from one joint to the next, so
/// shares are worked out only where some mask does.
pub(super) struct Shares<'a, F: Lanes> {
    rig: &'a Rig,
    group: &'a Group<'a>,
    /// A bit for each of the next joints at which they may change.
    edges: u64,
    /// The shares of the joint that was last visited, and after them the rest pose's.
    pub layers: [F; MOST_LAYERS + 1],
    /// A bit for each of those that anyone has any of.
    pub used: u32,
}

impl<'a, F: Lanes> Shares<'a, F> {
    #[inline(always)]
    pub fn new(simd: F::Simd, rig: &'a Rig, group: &'a Group) -> Self {
        Self { rig, group, edges: 0, layers: [F::splat(simd, 0.0); MOST_LAYERS + 1], used: 0 }
    }

    /// Must be called for every joint, in order.
    #[inline(always)]
    pub fn visit(&mut self, simd: F::Simd, joint: usize) {
        let rig = self.rig;
        let ends = self.group.recipes[0].ends;
        if joint.is_multiple_of(64) {
            let layers = self.group.recipes[..F::LEN].iter().flat_map(|recipe| recipe.layers());
            self.edges = layers.fold(1, |edges, layer| {
                edges | rig.clip(layer.clip).edges.get(joint / 64).unwrap_or(&0)
            });
        }
        if self.edges >> (joint % 64) & 1 == 0 {
            return;
        }
        let mut shares = [F::splat(simd, 0.0); MOST_LAYERS];
        for index in 0..ends.count() {
            let mut weights = Stored([0.0; WIDEST]);
            for lane in 0..F::LEN {
                let layer = &self.group.recipes[lane].layers[index];
                weights.0[lane] = layer.weight * rig.clip(layer.clip).weight_at(joint);
            }
            shares[index] = weights.load(simd);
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
pub(super) fn any<F: Lanes>(share: F) -> bool {
    !share.simd_eq(0.0).all_true()
}

/// The rotation that goes `weight` of the way from none to the one that `key` starts with.
#[inline(always)]
pub(super) fn part_of<F: Lanes>(key: &[F; 8], weight: F) -> [F; 4] {
    let signed = times_sign(weight, key[3]);
    let [x, y, z, w] =
        [key[0] * signed, key[1] * signed, key[2] * signed, key[3].mul_add(signed, -weight + 1.0)];
    let length = (x.mul_add(x, y * y) + z.mul_add(z, w * w)).sqrt().max(1e-10);
    [x / length, y / length, z / length, w / length]
}

/// `value`, negated where `sign` is negative.
#[inline(always)]
pub(super) fn times_sign<F: Lanes>(value: F, sign: F) -> F {
    F::from_bits(value.to_bits() ^ sign.to_bits() & 0x8000_0000)
}

/// Poses a group, as matrices. Joints finer than `tier` only follow their parents.
#[inline(always)]
pub(super) fn pose_block<F: Lanes>(
    zero: F,
    rig: &Rig,
    group: &Group,
    tier: u8,
    stack: &mut Stack,
    output: Output,
) {
    let simd = zero.token();
    let added = group.recipes[0].ends.of(Role::Add).fold(0, |bits, layer| bits | 1 << layer);
    let mut layers = Layers::<F> {
        rig,
        group,
        shares: Shares::new(simd, rig, group),
        added,
        cursors: [const { None }; _],
    };
    hierarchy::pose::<F, false>(simd, (rig, tier), &mut layers, &group.outlet, stack, output);
}

struct Layers<'a, F: Lanes> {
    rig: &'a Rig,
    group: &'a Group<'a>,
    shares: Shares<'a, F>,
    /// A bit for each that is additive.
    added: u32,
    /// Those of a layer are made when it is first needed.
    cursors: [Option<Cursors<'a, F>>; MOST_LAYERS + 1],
}

impl<F: Lanes> Layers<'_, F> {
    #[inline(always)]
    fn sample<const WHOLE: bool>(&mut self, simd: F::Simd, layer: usize, joint: usize) -> [F; 8] {
        match &mut self.cursors[layer] {
            Some(cursors) => cursors,
            none => none.insert(Cursors::new(simd, self.rig, &self.group.layer(layer))),
        }
        .sample::<WHOLE>(simd, joint)
    }
}

impl<F: Lanes> Source<F> for Layers<'_, F> {
    #[inline(always)]
    fn visit(&mut self, simd: F::Simd, joint: usize) {
        self.shares.visit(simd, joint);
    }

    /// A layer is not even sampled at the joints where nobody has any of it.
    #[inline(always)]
    fn blend<const WHOLE: bool>(&mut self, simd: F::Simd, joint: usize) -> [F; 8] {
        let mut mixed = ones(self.shares.used & !self.added);
        let mut sum = [F::splat(simd, 0.0); 8];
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
