//! The choices that decide how one character's clips become its pose.

use teem_table::error::{Error, check_range};
use teem_table::limits;

/// How rotations are averaged, between clips and between frames. Translation, scale and shear are
/// plain averages in all but `Linear`. All but the first are Panda3D's, and are slower.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
)]
#[non_exhaustive]
pub enum BlendMode {
    /// Quaternions, each taken the short way round.
    #[default]
    ShortestArc,
    /// Whole matrices, entry by entry. Limbs shrink and skew.
    Linear,
    /// Rotation matrices, made square again with the Z axis taking priority.
    NormalisedLinear,
    /// Heading, pitch and roll as plain numbers, with no unwrapping.
    Componentwise,
    /// Quaternions with the signs that they were stored with.
    ComponentwiseQuaternion,
}

/// How a clip joins the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layering {
    /// Its weight is relative to those of the other mixed clips at each joint.
    #[default]
    Mix,
    /// Its weight, from 0 to 1, is how much it covers the mix.
    Over,
    /// Its change from its own first frame, times its weight, is added last.
    Add,
}

/// How a character blends.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Blending {
    /// How rotations are averaged. Default [`BlendMode::ShortestArc`].
    pub mode: BlendMode,
    /// Whether to blend between frames, or hold each. Default true.
    pub between_frames: bool,
    /// Whether playing a clip gives it weight 1, and stops the others that
    /// share a joint with it. If not, you set the weights. Default true.
    pub exclusive: bool,
    /// The weight with which actions mix with played clips, 0 to a million. With the default of 0,
    /// actions show only at joints that no played clip covers.
    pub action_weight: f32,
    /// Whether a joint that played clips stop covering keeps its last pose. Default false.
    pub keep_pose: bool,
}

impl Default for Blending {
    fn default() -> Self {
        Self {
            mode: BlendMode::default(),
            between_frames: true,
            exclusive: true,
            action_weight: 0.0,
            keep_pose: false,
        }
    }
}

impl Blending {
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Error> {
        check_range("the weight of actions", self.action_weight, 0.0, limits::WEIGHT)
    }
}

/// What replaces a joint's local transform, or a slider's value.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Override {
    /// A joint's index, or a slider's after those.
    pub part: usize,
    /// A slider takes the translation's x.
    pub rows: [[f32; 4]; 3],
    /// Whether it is a kept pose, which the next clip to cover it ends.
    pub kept: bool,
}

/// What one character has that posing reads, and no pass of the step does.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Style {
    /// How it blends.
    pub blending: Blending,
    /// Sorted by part.
    pub overrides: Vec<Override>,
    /// What is put above its roots.
    pub root: Option<[[f32; 4]; 3]>,
    /// Changes whenever any of those does.
    pub revision: u32,
}

impl Style {
    /// What replaces this part.
    pub fn find(&self, part: usize) -> Option<&Override> {
        self.overrides
            .binary_search_by_key(&part, |entry| entry.part)
            .ok()
            .map(|index| &self.overrides[index])
    }

    /// Replaces a part, or with `None` lets it go.
    pub fn set(&mut self, part: usize, value: Option<Override>) {
        match (self.overrides.binary_search_by_key(&part, |entry| entry.part), value) {
            (Ok(index), Some(value)) if self.overrides[index] != value => {
                self.overrides[index] = value
            }
            (Ok(index), None) => _ = self.overrides.remove(index),
            (Err(index), Some(value)) => self.overrides.insert(index, value),
            _ => return,
        }
        self.touch();
    }

    /// Marks its pose as changed.
    pub fn touch(&mut self) {
        self.revision = self.revision.wrapping_add(1);
    }
}
