//! The fast kernel again, with masks, covering and additive layers, and tiers of detail.

use teem_simd::{Floats, LANES, Simd, SimdBase, SimdFloat, SimdMask};

use super::kernel::{Group, Slot, add_rotation};
use super::rigid::{Cursors, Motion, Pen, compose, follow, multiply, with_fixed};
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
        let (rig, ends) = (self.rig, self.group.recipes[0].ends);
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
    slots: &mut [Slot],
    output: &mut [JointMatrix],
) {
    let (ends, mut shares) = (group.recipes[0].ends, Shares::new(simd, rig, group));
    let mut layers = [const { None }; MOST_LAYERS + 1];
    let added = ends.of(Role::Add).fold(0, |bits, layer| bits | 1 << layer);
    let mut pen = Pen::new(simd, &group.outlet, output);
    for (joint, link) in rig.links.iter().enumerate() {
        shares.visit(simd, joint);
        let source = (rig, group, &mut layers[..]);
        let rows = match link.motion_at(tier) {
            Motion::Still => follow(simd, link, slots),
            Motion::Turns(fixed) => compose(
                simd,
                link,
                with_fixed(simd, blend::<_, false>(simd, source, &shares, added, joint), fixed),
                slots,
            ),
            Motion::Free => {
                compose(simd, link, blend::<_, true>(simd, source, &shares, added, joint), slots)
            }
        };
        pen.write(simd, joint, rows);
    }
    pen.finish(simd, rig.links.len());
}

/// `added` has a bit for each additive layer. A layer is not even sampled at the joints where nobody has any of it.
#[inline(always)]
fn blend<'a, S: Simd, const WHOLE: bool>(
    simd: S,
    (rig, group, layers): (&'a Rig, &Group, &mut [Option<Cursors<'a, S>>]),
    shares: &Shares<S>,
    added: u32,
    joint: usize,
) -> [Floats<S>; 8] {
    let (mut mixed, mut sum) = (ones(shares.used & !added), [Floats::splat(simd, 0.0); 8]);
    if let Some(first) = mixed.next() {
        sum = cursors(simd, rig, group, layers, first).sample::<WHOLE>(simd, joint);
        for field in &mut sum {
            *field *= shares.layers[first];
        }
    }
    for layer in mixed {
        let key = cursors(simd, rig, group, layers, layer).sample::<WHOLE>(simd, joint);
        add_rotation(&mut sum, &key, shares.layers[layer]);
        for field in 4..8 {
            sum[field] = key[field].mul_add(shares.layers[layer], sum[field]);
        }
    }
    for layer in ones(shares.used & added) {
        let (key, weight) = (
            cursors(simd, rig, group, layers, layer).sample::<WHOLE>(simd, joint),
            shares.layers[layer],
        );
        [sum[0], sum[1], sum[2], sum[3]] =
            multiply([sum[0], sum[1], sum[2], sum[3]], part_of(&key, weight));
        for field in 4..7 {
            sum[field] = key[field].mul_add(weight, sum[field]);
        }
        sum[7] *= (key[7] - 1.0).mul_add(weight, 1.0);
    }
    sum
}

/// A layer's cursors are made when it is first needed.
#[inline(always)]
fn cursors<'a, 'b, S: Simd>(
    simd: S,
    rig: &'a Rig,
    group: &Group,
    layers: &'b mut [Option<Cursors<'a, S>>],
    layer: usize,
) -> &'b Cursors<'a, S> {
    match &mut layers[layer] {
        Some(cursors) => cursors,
        none => none.insert(Cursors::new(simd, rig, &group.layer(layer))),
    }
}
