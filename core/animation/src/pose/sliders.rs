//! The weights of morph targets. Lanes here are eight sliders of one character.

use teem_simd::{Floats, LANES, Level, Simd, SimdBase, SimdFloat, dispatch};

use super::bake::{KEY_BUDGET, locate};
use super::{Layering, MOST_LAYERS, Recipe, Rig, Style};
use crate::model::{Clip, Interpolation, grid_of, is_on_grid, key_phases};

/// Intervals per frame for curves.
const CURVE_STEPS: usize = 8;

/// A clip's sliders over even intervals: rows of blocks, each a start and a change.
#[derive(Debug)]
pub(super) struct SliderKeys {
    intervals: usize,
    keys: Vec<[[f32; LANES]; 2]>,
}

impl SliderKeys {
    pub fn new(rests: &[f32], clip: &Clip, layering: Layering) -> Self {
        let blocks = rests.len().div_ceil(LANES);
        let phases = key_phases(clip, &clip.sliders);
        let grid = grid_of(&phases);
        let is_straight = phases.iter().all(|&phase| is_on_grid(phase, grid))
            && clip.sliders.iter().all(|track| track.interpolation != Interpolation::Cubic);
        let steps = if is_straight { 1 } else { CURVE_STEPS * clip.frames().div_ceil(grid) };
        let intervals = (grid * steps).min(KEY_BUDGET / blocks.max(1));

        let value = |slider: usize, position: f64| {
            clip.slider(slider, clip.time_at(position / intervals as f64)).unwrap_or(rests[slider])
        };
        let key = |index: usize| {
            let interval = (index / blocks) as f64;
            let first = index % blocks * LANES;
            let mut key = [[0.0; LANES]; 2];
            for slider in first..rests.len().min(first + LANES) {
                // The line through two inner points, which a step at either end does not disturb.
                let early = value(slider, interval + 0.15);
                let late = value(slider, interval + 0.85);
                let change = (late - early) / 0.7;
                let origin = if layering == Layering::Add { value(slider, 0.0) } else { 0.0 };
                key[0][slider - first] = early - 0.15 * change - origin;
                key[1][slider - first] = change;
            }
            key
        };
        Self { intervals, keys: (0..intervals * blocks).map(key).collect() }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.keys[..])
    }
}

/// Writes one character's sliders.
pub fn blend(level: Level, rig: &Rig, recipe: &Recipe, style: &Style, output: &mut [f32]) {
    dispatch!(level, simd => blend_lanes(simd, rig, recipe, output));
    for entry in style.overrides.iter().filter(|entry| entry.part >= rig.joint_count()) {
        output[entry.part - rig.joint_count()] = entry.rows[0][3];
    }
}

#[inline(always)]
fn blend_lanes<S: Simd>(simd: S, rig: &Rig, recipe: &Recipe, output: &mut [f32]) {
    let blocks = output.len().div_ceil(LANES);
    for (block, output) in output.chunks_mut(LANES).enumerate() {
        let mut shares = [Floats::splat(simd, 0.0); MOST_LAYERS];
        for (share, layer) in shares.iter_mut().zip(recipe.layers()) {
            *share = Floats::load_array_ref(
                simd,
                rig.clip(layer.clip).masks[1].get(block).unwrap_or(&[1.0; LANES]),
            ) * layer.weight;
        }
        let mut sum = recipe.ends.share(&mut shares)
            * Floats::load_array_ref(simd, &rig.clip(0).sliders.keys[block][0]);
        for (share, layer) in shares.into_iter().zip(recipe.layers()) {
            let sliders = &rig.clip(layer.clip).sliders;
            let (interval, along) = locate(sliders.intervals, layer.phase);
            let [start, change] = &sliders.keys[interval * blocks + block];
            sum = Floats::load_array_ref(simd, change)
                .mul_add(along, Floats::load_array_ref(simd, start))
                .mul_add(share, sum);
        }
        output.copy_from_slice(&sum.to_array()[..output.len()]);
    }
}
