//! Samples and blends clips, and writes skinning matrices.
//!
//! Nothing that a kernel here computes feeds back into the simulation, so it may fuse multiplies and adds.

mod adjust;
mod bake;
mod buffer;
mod chain;
mod compact;
mod detail;
mod gauge;
mod general;
mod hierarchy;
mod joints;
pub mod kernel;
mod layered;
mod motion;
mod outlet;
mod recipe;
pub mod reference;
mod resample;
mod rig;
mod rigid;
mod rounding;
mod sliders;
mod solve;
mod style;
#[cfg(test)]
mod tests;
mod vector;

pub use bake::BakedClip;
pub use buffer::{Instance, JointMatrix, Look, SKINNING_WGSL};
pub use chain::Chain;
pub use compact::{COMPACT_SKINNING_WGSL, CompactJoint, CompactJoints, Packing};
pub use joints::{JointBuffer, Output};
pub use recipe::{Earlier, MOST_LAYERS, Recipe, Role};
pub(crate) use rig::from_rows;
pub use rig::{Rig, rows};
pub use rounding::{Rounded, Rounder};
pub use sliders::blend as blend_sliders;
pub use solve::{Hinge, Limb, Pointer, Solver};
pub use style::{BlendMode, Blending, Layering, Override, Style};

use crate::model::{Clip, ModelData, Track};

/// The most clips that the plain kernel blends: all that the matcher alone can play.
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

/// What to blend for a character that needs no [`Recipe`]: whole clips of the fast kind, and nothing else.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Blend {
    layers: [Layer; LAYERS],
    count: usize,
}

impl Blend {
    /// One clip alone.
    pub fn single(clip: u32, phase: f32) -> Self {
        Self::new([Layer { clip, phase, weight: 1.0 }])
    }

    /// Those of these layers that have any weight, or else the rest pose.
    #[inline(always)]
    pub fn new<const N: usize>(layers: [Layer; N]) -> Self {
        const { assert!(N <= LAYERS) };
        let mut blend = Self::default();
        for layer in layers {
            if layer.weight > 0.0 {
                blend.layers[blend.count] = layer;
                blend.count += 1;
            }
        }
        blend.count = blend.count.max(1);
        blend
    }

    /// At least one layer.
    #[inline(always)]
    pub fn layers(&self) -> &[Layer] {
        &self.layers[..self.count]
    }
}

/// Bakes one clip, and poses it at `time` on the file's axis.
pub fn single(model: &ModelData, clip: Clip, time: f32) -> Vec<JointMatrix> {
    let mut rig = Rig::new(model);
    let phase = clip.phase_at(time) as f32;
    // A stepped key takes effect exactly at its time, which a phase is too coarse for.
    let jumps = clip.tracks.iter().any(Track::jumps);
    let clip = if jumps { clip.held_at(time.max(clip.start).min(clip.end)) } else { clip };
    let blend = Blend::single(rig.add_clip(clip), phase);
    kernel::pose_all(teem_simd::Level::best(), &rig, &[blend.into()])
}
