//! Recipes rounded coarsely enough that distant characters have the same ones.

use super::{Layer, Recipe, Rig, Role};

/// The least tolerance at which poses are shared, as a share of the model's size.
const GRAIN: f32 = 1.0 / 24.0;
/// The most steps in a clip, and in a weight of 1.
const PHASES: f32 = 256.0;
const WEIGHTS: f32 = 8.0;
const CLIP_BITS: u32 = 15;

/// Up to four layers, each as a clip, 2 bits of role, 9 of phase and 6 of weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rounded(u128);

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
    let steps = f32::from_bits((steps.clamp(1.0, most).to_bits() + 0x7F_FFFF) & !0x7F_FFFF);
    (value * steps + 0.5_f32.copysign(value)) as i32 * (most / steps) as i32
}

impl Recipe {
    /// Its clips, to within about `tolerance` at the skin. It must have at most four.
    #[inline(always)]
    pub fn rounded(&self, rig: &Rig, tolerance: f32) -> Rounded {
        let mut bits = 0_u128;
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
                let word = layer.clip << 17
                    | (role as u32) << 15
                    | (phase as u32) << 6
                    | weight as u32 & 63;
                bits = bits << 32 | u128::from(word);
            }
        }
        Rounded(bits)
    }
}

impl From<Rounded> for Recipe {
    fn from(Rounded(bits): Rounded) -> Self {
        let mut recipe = Self::default();
        for word in [96, 64, 32, 0].map(|shift| (bits >> shift) as u32) {
            let phase = (word >> 6 & 511) as f32 / PHASES;
            let weight = ((word << 26) as i32 >> 26) as f32 / WEIGHTS;
            recipe.add(
                Role::ALL[(word >> 15 & 3) as usize],
                Layer { clip: word >> 17, phase, weight },
            );
        }
        recipe
    }
}
