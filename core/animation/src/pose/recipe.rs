//! Everything that decides one character's pose, and how its layers share each joint.

use std::ops::Range;

use teem_simd::maths::{Real, fraction};
use teem_table::limits::TRACKERS;

use super::{Blend, BlendMode, LAYERS, Layer, Layering, Rig, Style};

/// The most clips blended for one character. Beyond it the lightest are left out.
pub const MOST_LAYERS: usize = 8;

/// What a layer does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Mixes, at the joints where no `Mix` layer has weight.
    Under,
    /// As [`Layering::Mix`].
    Mix,
    /// As [`Layering::Over`].
    Over,
    /// As [`Layering::Add`].
    Add,
}

impl Role {
    pub(super) const ALL: [Self; 4] = [Self::Under, Self::Mix, Self::Over, Self::Add];

    /// The role of a layer that combines in this way.
    #[inline]
    pub fn of(layering: Layering) -> Self {
        match layering {
            Layering::Mix => Self::Mix,
            Layering::Over => Self::Over,
            Layering::Add => Self::Add,
        }
    }
}

/// Where the layers of each role end, a byte each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ends(u32);

impl Ends {
    #[inline(always)]
    pub fn of(self, role: Role) -> Range<usize> {
        let [start, end, ..] = (u64::from(self.0) << 8 >> (8 * role as u32)).to_le_bytes();
        usize::from(start).min(MOST_LAYERS)..usize::from(end).min(MOST_LAYERS)
    }

    /// What one more layer of this role adds: one to its end, and to each after it.
    #[inline(always)]
    fn step(role: Role) -> u32 {
        0x0101_0101 << (8 * role as u32)
    }

    /// How many layers there are.
    #[inline(always)]
    pub fn count(self) -> usize {
        self.of(Role::Add).end
    }

    /// Turns the layers' weights at one joint into their shares of it, and returns the rest pose's.
    /// Additive layers keep theirs.
    #[inline(always)]
    pub fn share<R: Real>(self, weights: &mut [R; MOST_LAYERS]) -> R {
        let zero = weights[0].constant(0.0);
        let one = weights[0].constant(1.0);
        let mut left = one;
        for layer in self.of(Role::Over).rev() {
            let cover = weights[layer].within(zero, one);
            weights[layer] = left * cover;
            left = left * (one - cover);
        }
        for role in [Role::Mix, Role::Under] {
            if self.of(role).is_empty() {
                continue;
            }
            let mut sum = zero;
            for layer in self.of(role) {
                sum = sum + weights[layer];
            }
            let least = zero.constant(1e-20);
            let factor = sum.magnitude().if_below(least, zero, left / sum);
            for layer in self.of(role) {
                weights[layer] = weights[layer] * factor;
            }
            left = sum.magnitude().if_below(least, left, zero);
        }
        left
    }
}

/// Which kernel poses a character, and what its lanes must have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Path {
    /// With each of these two, whether the general kernel then poses the joints that are stretched.
    Plain(u8, bool),
    Layered(Ends, bool),
    General(Ends, BlendMode),
}

/// What to pose one character from. Most of it is seldom in use, and is then never touched.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Recipe {
    pub(super) ends: Ends,
    /// The level of detail of its joints. 0 has them all.
    pub(super) tier: u8,
    /// That of its [`Style`].
    pub(super) revision: u32,
    /// The ground's rise along the character's own x and z.
    pub slope: [f32; 2],
    /// In the order of their roles.
    pub(super) layers: [Layer; MOST_LAYERS],
    /// For each tracker, a direction or a point in the character's space, and a strength from 0 to 1.
    pub aims: [[f32; 4]; TRACKERS],
}

/// The layers that a recipe had.
#[derive(Clone, Copy, Default)]
pub struct Earlier {
    ends: Ends,
    layers: [Layer; LAYERS],
}

impl Earlier {
    /// If it was this one clip alone: the phase that is `share` of the way back to it from `phase`.
    #[inline(always)]
    pub fn phase_of_single(&self, clip: u32, phase: f32, share: f32) -> Option<f32> {
        let old = &self.layers[0];
        (self.ends.count() == 1 && old.clip == clip).then(|| phase_back(phase, old.phase, share))
    }
}

/// From `phase` to `old`, the short way round.
#[inline(always)]
fn way_back(phase: f32, old: f32) -> f32 {
    fraction(old - phase + 0.5) - 0.5
}

/// The phase that is `share` of that way.
#[inline(always)]
fn phase_back(phase: f32, old: f32, share: f32) -> f32 {
    let phase = phase + way_back(phase, old) * share;
    if (0.0..=1.0).contains(&phase) { phase } else { fraction(phase) }
}

impl From<Blend> for Recipe {
    fn from(blend: Blend) -> Self {
        let mut recipe = Self::default();
        blend.layers().iter().for_each(|&layer| recipe.add(Role::Mix, layer));
        recipe
    }
}

impl Recipe {
    /// Empties it, but for its aims.
    #[inline(always)]
    pub fn restart(&mut self, style: &Style) {
        self.ends = Ends::default();
        self.tier = 0;
        self.revision = style.revision;
        self.slope = [0.0; 2];
    }

    /// Whether they give the same pose.
    #[inline(always)]
    pub fn is_same(&self, rig: &Rig, other: &Self) -> bool {
        let trackers = ..rig.solvers.len();
        self.layers() == other.layers()
            && (self.ends, self.tier, self.revision, self.slope)
                == (other.ends, other.tier, other.revision, other.slope)
            && self.aims[trackers] == other.aims[trackers]
    }

    /// Becomes the same as `other`.
    #[inline(always)]
    pub fn assign(&mut self, rig: &Rig, other: &Self) {
        self.ends = other.ends;
        self.tier = other.tier;
        self.revision = other.revision;
        self.slope = other.slope;
        // Runs of a fixed length are copied without a call.
        match other.ends.count() {
            ..=2 => self.layers[..2].copy_from_slice(&other.layers[..2]),
            _ => self.layers = other.layers,
        }
        match rig.solvers.len() {
            0 => {}
            1 => self.aims[0] = other.aims[0],
            _ => self.aims = other.aims,
        }
    }

    /// Adds a layer after the others of its role, if it has any weight.
    #[inline(always)]
    pub fn add(&mut self, role: Role, layer: Layer) {
        let place = self.ends.of(role).end;
        if layer.weight != 0.0
            && (place < MOST_LAYERS && place == self.ends.count()
                || self.make_room(role, layer.weight))
        {
            self.layers[self.ends.of(role).end] = layer;
            self.ends.0 += Ends::step(role);
        }
    }

    /// Frees the place after a role's layers, unless every layer is in use and heavier than `weight`.
    fn make_room(&mut self, role: Role, weight: f32) -> bool {
        if self.ends.count() == MOST_LAYERS {
            let lightest = self.lightest();
            if self.layers[lightest].weight.abs() >= weight.abs() {
                return false;
            }
            self.remove(lightest);
        }
        for index in (self.ends.of(role).end..self.ends.count()).rev() {
            self.layers[index + 1] = self.layers[index];
        }
        true
    }

    /// Its layers, in the order of their roles.
    #[inline]
    pub fn layers(&self) -> &[Layer] {
        &self.layers[..self.ends.count()]
    }

    /// Its heaviest layers, to [rewind](Self::rewind) to later.
    #[inline(always)]
    pub fn remember(&mut self) -> Earlier {
        while self.ends.count() > LAYERS {
            self.remove(self.lightest());
        }
        Earlier { ends: self.ends, layers: std::array::from_fn(|index| self.layers[index]) }
    }

    /// Goes back by `share` of the way to `earlier`. Clips that only one of the two has fade in or out.
    pub fn rewind(&mut self, earlier: &Earlier, share: f32) {
        let mut olds = earlier.layers;
        let count = earlier.ends.count();
        for index in (0..self.ends.count()).rev() {
            let layer = &mut self.layers[index];
            let back = |old: &Layer| way_back(layer.phase, old.phase);
            let same =
                olds[..count].iter_mut().filter(|old| old.clip == layer.clip && old.weight != 0.0);
            if let Some(old) = same.min_by(|a, b| back(a).abs().total_cmp(&back(b).abs())) {
                layer.phase = phase_back(layer.phase, old.phase, share);
                layer.weight += (std::mem::take(&mut old.weight) - layer.weight) * share;
            } else if count < LAYERS {
                // With more, it may have been there and not been remembered.
                layer.weight *= 1.0 - share;
            }
            if layer.weight == 0.0 {
                self.remove(index);
            }
        }
        for role in Role::ALL {
            for old in &olds[earlier.ends.of(role)] {
                self.add(role, Layer { weight: old.weight * share, ..*old });
            }
        }
    }

    fn lightest(&self) -> usize {
        let weight = |index: &usize| self.layers[*index].weight.abs();
        (0..self.ends.count()).rev().min_by(|a, b| weight(a).total_cmp(&weight(b))).unwrap_or(0)
    }

    pub(super) fn remove(&mut self, index: usize) {
        self.layers.copy_within(index + 1.., index);
        let role = [Role::Under, Role::Mix, Role::Over]
            .into_iter()
            .find(|&role| self.ends.of(role).contains(&index));
        self.ends.0 -= Ends::step(role.unwrap_or(Role::Add));
    }

    /// Keeps the `most` heaviest layers that can show.
    #[inline(always)]
    pub fn finish(&mut self, rig: &Rig, most: usize) {
        let under = self.ends.of(Role::Under);
        let mix = self.ends.of(Role::Mix);
        if !under.is_empty() {
            let mix = &self.layers[mix];
            if mix.is_empty() {
                // With nothing mixed over them, the layers that were under become the mix.
                self.ends.0 &= !0xFF;
            } else if mix.iter().all(|layer| layer.weight > 0.0)
                && mix.iter().any(|layer| rig.clip(layer.clip).is_whole())
            {
                under.rev().for_each(|index| self.remove(index));
            }
        }
        while self.ends.count() > most {
            self.remove(self.lightest());
        }
    }

    #[inline(always)]
    pub(super) fn path(&self, rig: &Rig, style: &Style) -> Path {
        let mut is_fast = true;
        let mut is_whole = true;
        let mut is_stretched = rig.clip(0).is_stretched();
        for layer in self.layers() {
            let clip = rig.clip(layer.clip);
            is_fast &= clip.is_rigid() && layer.weight > 0.0;
            is_whole &= clip.is_whole();
            is_stretched |= clip.is_stretched();
        }
        let count = self.ends.count();
        let mode = style.blending.mode;
        if !(is_fast && rig.clip(0).is_rigid())
            || mode != BlendMode::ShortestArc
            || !style.overrides.is_empty()
        {
            Path::General(self.ends, mode)
        } else if is_whole
            && self.ends.of(Role::Mix).len() == count
            && (1..=LAYERS).contains(&count)
        {
            Path::Plain(count as u8, is_stretched)
        } else {
            Path::Layered(self.ends, is_stretched)
        }
    }
}
