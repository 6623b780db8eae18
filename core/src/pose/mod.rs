//! Samples and blends clips, and writes skinning matrices.
//!
//! Nothing here feeds back into the simulation, so it may fuse multiplies and adds.

mod bake;
mod buffer;
mod general;
pub mod kernel;
pub mod reference;
mod rig;
mod rigid;
#[cfg(test)]
mod tests;

pub use bake::BakedClip;
pub use buffer::{Instance, JointMatrix};
pub use rig::Rig;

use crate::model::{Clip, ModelData};

/// The most clips blended for one character.
pub const LAYERS: usize = crate::action::FADES + 1;

/// One clip's share of a pose.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Layer {
    /// An index into the rig's clips.
    pub clip: u32,
    /// How far through it, from 0 to 1.
    pub phase: f32,
    /// Relative to the other layers.
    pub weight: f32,
}

/// What to blend for one character.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Blend {
    layers: [Layer; LAYERS],
    count: usize,
}

impl Blend {
    /// The `limit` heaviest layers that have any weight, or else the first alone.
    #[inline]
    pub fn new(mut layers: [Layer; LAYERS], limit: usize) -> Self {
        let mut count = 0;
        for index in 0..LAYERS {
            if layers[index].weight > 0.0 {
                layers[count] = layers[index];
                count += 1;
            }
        }
        if count > limit {
            layers[..count].sort_unstable_by(|a, b| b.weight.total_cmp(&a.weight));
            count = limit;
        }
        if count > 1 {
            let total: f32 = layers[..count].iter().map(|layer| layer.weight).sum();
            layers.iter_mut().for_each(|layer| layer.weight /= total);
        } else {
            (count, layers[0].weight) = (1, 1.0);
        }
        Self { layers, count }
    }

    /// One clip alone.
    #[inline(always)]
    pub fn single(clip: u32, phase: f32) -> Self {
        let unused = Layer::default();
        Self { layers: [Layer { clip, phase, weight: 1.0 }, unused, unused, unused], count: 1 }
    }

    /// These layers. At most [`LAYERS`] are read.
    pub fn of(layers: &[Layer]) -> Self {
        Self::new(
            std::array::from_fn(|index| layers.get(index).copied().unwrap_or_default()),
            LAYERS,
        )
    }

    /// At least one layer. The weights sum to 1.
    #[inline(always)]
    pub fn layers(&self) -> &[Layer] {
        &self.layers[..self.count]
    }
}

/// Bakes one clip, and poses it at `time` on the file's axis.
pub fn single(model: &ModelData, clip: Clip, time: f32) -> Vec<JointMatrix> {
    let mut rig = Rig::new(model);
    let mut phase = clip.phase_at(time) as f32;
    // A stepped key takes effect exactly at its time, so rounding must not land on its other side.
    if clip.time_at(phase.into()) < time && phase < 1.0 {
        phase = phase.next_up();
    }
    let blend = Blend::single(rig.add_clip(model, clip), phase);
    kernel::pose_all(teem_simd::Level::best(), &rig, &[blend])
}
