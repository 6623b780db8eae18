//! Level of detail. Each saving is made only while its measured error at the skin is under a tolerance.

use super::recipe::Path;
use super::{Layer, MOST_LAYERS, Recipe, Rig, Role, Style};

/// The error of the joints that tier 1 leaves out, as a share of the model's size. It doubles with each tier.
const FIRST_TIER: f32 = 1.0 / 128.0;
const COARSEST: u8 = 7;

/// The coarsest tier whose error is within this share of the model's size.
#[inline(always)]
pub(super) fn tier_of(share: f32) -> u8 {
    let steps = (share * (1.0 / FIRST_TIER)) as u32;
    ((u32::BITS - steps.leading_zeros()) as u8).min(COARSEST)
}

fn error_of(tier: u8) -> f32 {
    FIRST_TIER * f32::from((1_u8 << tier) / 2)
}

impl Recipe {
    /// Leaves out the joints, and the faint clips, that move the skin by less than `tolerance`.
    #[inline(always)]
    pub fn simplify(&mut self, rig: &Rig, tolerance: f32) {
        let share = tolerance / rig.gauge.size as f32;
        self.tier = tier_of(share);
        if self.ends.count() > 1 {
            self.drop_faint_layers(rig, share);
        }
    }

    fn drop_faint_layers(&mut self, rig: &Rig, mut spare: f32) {
        let shares = self.shares(rig);
        let total = self.total(rig);
        for index in (0..self.ends.count()).rev() {
            let mix = self.ends.of(Role::Mix);
            let outweighs = |other: usize| {
                other != index && self.layers[other].weight >= self.layers[index].weight
            };
            if shares[index] < spare
                && (index >= mix.end || total.is_some() && mix.clone().any(outweighs))
            {
                spare -= shares[index];
                self.remove(index);
            }
        }
    }

    /// The weight of the mix, if that is the same at every joint.
    #[inline(always)]
    fn total(&self, rig: &Rig) -> Option<f32> {
        let mixed = &self.layers[self.ends.of(Role::Mix)];
        let is_even = self.ends.of(Role::Under).is_empty()
            && mixed.iter().all(|layer| rig.clip(layer.clip).is_whole());
        is_even.then(|| mixed.iter().map(|layer| layer.weight).sum::<f32>().abs().max(1e-12))
    }

    /// The greatest share that each layer may have of any joint. Where masks mix, even a faint clip can have one to itself.
    #[inline(always)]
    fn shares(&self, rig: &Rig) -> [f32; MOST_LAYERS] {
        let mut shares = [0.0; MOST_LAYERS];
        let total = self.total(rig);
        for (index, layer) in self.layers().iter().enumerate() {
            shares[index] = if index < self.ends.of(Role::Mix).end {
                total.map_or(1.0, |total| layer.weight.abs() / total)
            } else {
                layer.weight.abs() * rig.clip(layer.clip).heaviest
            };
        }
        shares
    }

    /// How many joints it takes to pose.
    #[inline]
    pub fn joint_cost(&self, rig: &Rig, style: &Style) -> usize {
        // The general kernel poses every joint, whatever the tier.
        let skips_joints = self.tier > 0 && !matches!(self.path(rig, style), Path::General(..));
        rig.joints_at(if skips_joints { self.tier } else { 0 })
    }

    /// About how far the skin is in the pose that was `shown`, from where it would be in this one.
    #[inline]
    pub fn drift(&self, rig: &Rig, shown: &Recipe) -> f32 {
        if self.revision != shown.revision {
            return f32::INFINITY;
        }
        let gap = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum::<f32>();
        let trackers = rig.solvers.len();
        let mut share = gap(&self.slope, &shown.slope)
            + gap(self.aims[..trackers].as_flattened(), shown.aims[..trackers].as_flattened());
        share += if shown.tier > self.tier { error_of(shown.tier) } else { 0.0 };
        let travel_of = |layer: &Layer, phase: f32| {
            let extent = &rig.clip(layer.clip).extent;
            let apart = (layer.phase - phase).abs();
            (apart * extent.travel).min((1.0 - apart) * extent.travel + extent.seam)
        };
        if let ([layer], [old]) = (self.layers(), shown.layers())
            && self.ends == shown.ends
            && self.ends.of(Role::Mix).len() == 1
            && layer.clip == old.clip
        {
            return travel_of(layer, old.phase) + share * rig.gauge.size as f32;
        }
        let mut travel = 0.0;
        let mut unmatched = shown.shares(rig);
        let is_uneven = self.total(rig).is_none();
        for (layer, own) in self.layers().iter().zip(self.shares(rig)) {
            let same = (0..shown.ends.count())
                .find(|&old| shown.layers[old].clip == layer.clip && unmatched[old] != 0.0);
            let (old, old_share) = same.map_or((*layer, 0.0), |old| {
                (shown.layers[old], std::mem::take(&mut unmatched[old]))
            });
            travel += travel_of(layer, old.phase) * own;
            share += (own - old_share).abs() / 2.0
                + if is_uneven { own * (1.0 - old.weight / layer.weight).abs() / 2.0 } else { 0.0 };
        }
        share += unmatched[..shown.ends.count()].iter().sum::<f32>() / 2.0;
        travel + share * rig.gauge.size as f32
    }
}

impl Rig {
    fn joints_at(&self, tier: u8) -> usize {
        self.tier_joints[usize::from(tier)]
    }

    /// Counts the joints of each tier.
    pub(super) fn count_tiers(&mut self) {
        self.tier_joints = (0..=COARSEST)
            .map(|tier| self.links.iter().filter(|link| link.tier >= tier).count())
            .collect();
    }
}
