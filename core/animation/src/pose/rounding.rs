//! Recipes rounded coarsely enough that distant characters have the same ones.

use teem_simd::maths::Real;
use teem_simd::{
    Column, Floats, LANES, Lookup, Select, Simd, SimdBase, SimdFloat, SimdInt, SimdMask, Words,
};

use super::{Layer, Recipe, Rig, Role};
use crate::action::{ActionList, MatcherBlock};

/// The least tolerance at which poses are shared, as a share of the model's size.
const GRAIN: f32 = 1.0 / 24.0;
/// The most steps in a clip, and in a weight of 1.
const PHASES: f32 = 256.0;
const WEIGHTS: f32 = 8.0;
// Where each field of a rounded layer starts. The weight is lowest, and has a sign.
const PHASE_SHIFT: u32 = 6;
const ROLE_SHIFT: u32 = 15;
const CLIP_SHIFT: u32 = 17;
const WEIGHT_MASK: u32 = (1 << PHASE_SHIFT) - 1;
const PHASE_MASK: u32 = (1 << (ROLE_SHIFT - PHASE_SHIFT)) - 1;
const ROLE_MASK: u32 = (1 << (CLIP_SHIFT - ROLE_SHIFT)) - 1;
const CLIP_BITS: u32 = u32::BITS - CLIP_SHIFT;
/// The bits of a float below its exponent.
const MANTISSA: u32 = 0x7F_FFFF;

/// Up to four layers from the last back, each as a clip, 2 bits of role, 9 of phase and 6 of weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Rounded([u32; 4]);

impl std::hash::Hash for Rounded {
    #[inline(always)]
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        hasher.write_u128(bytemuck::cast(self.0));
    }
}

impl Rounded {
    /// For one whole clip alone, which most are: a small number that no other has.
    #[inline(always)]
    pub fn as_single(self) -> Option<usize> {
        const ROLE_AND_WEIGHT: u32 = ROLE_MASK << ROLE_SHIFT | WEIGHT_MASK;
        let [word, earlier, ..] = self.0;
        let is_single = earlier == 0
            && word & ROLE_AND_WEIGHT == (Role::Mix as u32) << ROLE_SHIFT | WEIGHTS as u32;
        is_single.then_some(
            ((word >> CLIP_SHIFT) * (PHASES as u32 + 1) + (word >> PHASE_SHIFT & PHASE_MASK))
                as usize,
        )
    }
}

impl Rig {
    /// The tolerance from which a character of this rig can share its pose.
    pub fn grain(&self) -> f32 {
        if self.clips.len() < 1 << CLIP_BITS { GRAIN * self.size() } else { f32::INFINITY }
    }
}

/// `value` to the nearest multiple of 1 / `steps`, in units of 1 / `most`. Steps are raised to a power of two, so that coarse
/// values are among the fine ones.
#[inline(always)]
fn round(value: f32, steps: f32, most: f32) -> i32 {
    let steps = f32::from_bits((steps.clamp(1.0, most).to_bits() + MANTISSA) & !MANTISSA);
    (value * steps + 0.5_f32.copysign(value)) as i32 * (most / steps) as i32
}

impl Recipe {
    /// Its clips, to within about `tolerance` at the skin. It must have at most four.
    #[inline(always)]
    pub fn rounded(&self, rig: &Rig, tolerance: f32) -> Rounded {
        let mut words = [0; 4];
        let fineness = 0.5 / tolerance;
        for role in Role::ALL {
            let layers = &self.layers[self.ends.of(role)];
            let unit = match role {
                Role::Under | Role::Mix => {
                    layers.iter().map(|layer| layer.weight.abs()).fold(0.0, f32::max)
                }
                Role::Over | Role::Add => 1.0,
            };
            for layer in layers {
                let clip = rig.clip(layer.clip);
                let share = layer.weight / unit;
                let weight = match round(share, 0.5 * rig.size() * fineness, WEIGHTS) {
                    // Where masks mix, even a faint clip can have a joint to itself.
                    0 if role == Role::Mix
                        && !layers.iter().all(|layer| rig.clip(layer.clip).is_whole()) =>
                    {
                        1
                    }
                    0 => continue,
                    weight => weight.clamp(-31, 31),
                };
                let phase = round(
                    layer.phase.clamp(0.0, 1.0),
                    clip.extent.travel * share.abs() * fineness,
                    PHASES,
                );
                let word = layer.clip << CLIP_SHIFT
                    | (role as u32) << ROLE_SHIFT
                    | (phase as u32) << PHASE_SHIFT
                    | weight as u32 & WEIGHT_MASK;
                words = [word, words[0], words[1], words[2]];
            }
        }
        Rounded(words)
    }
}

/// The same across lanes, for those who play nothing but their matcher's clips, which are all plain.
#[derive(Clone, Debug)]
pub struct Rounder {
    /// For each action, the bits of its clip and its role; and how far that clip moves the skin.
    words: Lookup,
    travel: Lookup,
    size: f32,
}

/// As [`round`], for values that are not negative.
#[inline(always)]
fn round_lanes<S: Simd>(value: Floats<S>, steps: Floats<S>, most: f32) -> Words<S> {
    let steps = steps.within(value.constant(1.0), value.constant(most));
    let exponent = (steps.to_bits() + MANTISSA) & !MANTISSA;
    let whole: teem_simd::Integers<S> = (value * Floats::from_bits(exponent) + 0.5).to_int();
    whole.cast_unsigned() << ((Words::splat(value.simd, most.to_bits()) - exponent) >> 23)
}

impl Rounder {
    pub(crate) fn new(rig: &Rig, list: &ActionList) -> Self {
        let clips = || list.actions.iter().map(|action| action.timing.clip);
        Self {
            words: Lookup::new(
                clips().map(|clip| {
                    f32::from_bits(clip << CLIP_SHIFT | (Role::Mix as u32) << ROLE_SHIFT)
                }),
            ),
            travel: Lookup::new(clips().map(|clip| rig.clip(clip).extent.travel)),
            size: rig.size(),
        }
    }

    /// What [`Recipe::rounded`] would give for each lane.
    #[inline(always)]
    pub fn round<S: Simd>(
        &self,
        simd: S,
        matcher: &MatcherBlock,
        tolerance: Floats<S>,
    ) -> [Rounded; LANES] {
        let zero = Floats::splat(simd, 0.0);
        let layers = [&matcher.current, &matcher.fading[0], &matcher.fading[1], &matcher.fading[2]];
        let mut weights = [zero; 4];
        let mut unit = zero.constant(f32::MIN_POSITIVE);
        for (weight, layer) in weights.iter_mut().zip(layers) {
            *weight = layer.action.load(simd).simd_eq(0).select(zero, layer.weight.load(simd));
            unit = unit.at_least(*weight);
        }
        let fineness = zero.constant(0.5) / tolerance;
        // From the lowest word on.
        let mut words = [Words::splat(simd, 0); 4];
        for (weight, layer) in weights.into_iter().zip(layers) {
            if weight.simd_eq(0.0).all_true() {
                continue;
            }
            let action = layer.action.load(simd);
            let share = weight / unit;
            let weight = round_lanes(share, fineness * (0.5 * self.size), WEIGHTS);
            let phase = layer.phase.load(simd).within(zero, zero.constant(1.0));
            let phase =
                round_lanes(phase, self.travel.get(simd, action) * share * fineness, PHASES);
            let shows = weight.simd_ne(0);
            for index in (1..4).rev() {
                words[index] = shows.select(words[index - 1], words[index]);
            }
            words[0] = shows.select(
                self.words.get(simd, action).to_bits() | phase << PHASE_SHIFT | weight,
                words[0],
            );
        }
        let words = words.map(Floats::from_bits);
        bytemuck::cast(teem_simd::scatter_rows(simd, words))
    }
}

impl From<Rounded> for Recipe {
    fn from(Rounded(words): Rounded) -> Self {
        let mut recipe = Self::default();
        for word in words.into_iter().rev() {
            let phase = (word >> PHASE_SHIFT & PHASE_MASK) as f32 / PHASES;
            let above_weight = u32::BITS - PHASE_SHIFT;
            let weight = ((word << above_weight) as i32 >> above_weight) as f32 / WEIGHTS;
            recipe.add(
                Role::ALL[(word >> ROLE_SHIFT & ROLE_MASK) as usize],
                Layer { clip: word >> CLIP_SHIFT, phase, weight },
            );
        }
        recipe
    }
}

#[cfg(test)]
mod tests {
    use teem_simd::{Level, dispatch};
    use teem_table::Row;
    use teem_table::random::Random;

    use super::*;
    use crate::action::{Matcher, Playing};
    use crate::{Character, character};

    #[test]
    fn lanes_round_as_a_recipe_does() {
        let person = Character::person();
        let data = character::data(&person);
        let mut random = Random(1);
        for level in Level::all().into_iter().cycle().take(400) {
            let mut block = Matcher::default().splat();
            let tolerances = [0; LANES].map(|_| data.rig.grain() / random.between(0.02, 1.0));
            let expected: [Rounded; LANES] = std::array::from_fn(|lane| {
                let layers @ [current, fading @ ..] = [0; 4].map(|_| Playing {
                    action: random.below(5) as u32,
                    phase: random.unit(),
                    weight: random.between(-1.0, 1.0).max(0.0),
                });
                Matcher { current, fading, ..Matcher::default() }.set(&mut block, lane);
                let mut recipe = Recipe::default();
                for Playing { action, phase, weight } in
                    layers.into_iter().filter(|own| own.action > 0)
                {
                    recipe.add(
                        Role::Mix,
                        Layer {
                            clip: data.actions.actions[action as usize].timing.clip,
                            phase,
                            weight,
                        },
                    );
                }
                recipe.rounded(&data.rig, tolerances[lane])
            });
            let rounder = data.rounder.as_ref().unwrap();
            assert_eq!(
                dispatch!(level, simd => rounder.round(simd, &block, Floats::load_array(simd, tolerances))),
                expected
            );
        }
    }
}
