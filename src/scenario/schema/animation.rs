//! The keys of a group's clip files, animations and blending.

use std::collections::BTreeMap;

use crate::checks::invalid;
use crate::{Animation, Binding, BlendMode, Blending, Error, JointMask, Layering};
use schemars::JsonSchema;
use serde::Deserialize;

use super::values::ClipName;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Method {
    #[default]
    Names,
    Hierarchy,
    Retarget,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Tolerated {
    ExtraJoints,
    ExtraChannels,
    OtherRootName,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClipFile {
    /// A glTF, FBX or BVH file, or a shape.
    pub file: String,
    /// The one clip to take. Default: all.
    pub clip: Option<ClipName>,
    /// A new name for it.
    pub name: Option<String>,
    /// How joints are matched. Default "names", which converts or retargets where the skeletons differ.
    #[serde(default)]
    bind: Method,
    /// What may differ, when they are matched by hierarchy.
    #[serde(default)]
    tolerate: Vec<Tolerated>,
    /// For retargeting: from bone to the joint of that file.
    #[serde(default)]
    source_bones: BTreeMap<String, String>,
    /// For retargeting: from bone to the character's joint.
    #[serde(default)]
    bones: BTreeMap<String, String>,
    /// Load one clip while the run goes on.
    pub background: Option<Background>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ frame_rate, frames, arrives }")]
pub struct Background {
    /// Its frames a second.
    pub frame_rate: f32,
    /// How many frames it has.
    pub frames: usize,
    /// The second at which it is taken in. Default 1.
    pub arrives: Option<f32>,
}

impl ClipFile {
    pub fn check(&self) -> Result<(), Error> {
        match self.bind {
            Method::Names | Method::Hierarchy if self.bones.len() + self.source_bones.len() > 0 => {
                Err(invalid("bones", "need bind = \"retarget\""))
            }
            Method::Names | Method::Retarget if !self.tolerate.is_empty() => {
                Err(invalid("tolerate", "needs bind = \"hierarchy\""))
            }
            _ => Ok(()),
        }
    }

    pub fn binding(&self) -> Binding {
        let flag = |tolerated: &Tolerated| match tolerated {
            Tolerated::ExtraJoints => Binding::EXTRA_JOINTS,
            Tolerated::ExtraChannels => Binding::EXTRA_CHANNELS,
            Tolerated::OtherRootName => Binding::OTHER_ROOT_NAME,
        };
        let mut binding = match self.bind {
            Method::Names => Binding::names(),
            Method::Hierarchy => Binding::hierarchy(
                self.tolerate.iter().map(flag).fold(0, |flags, flag| flags | flag),
            ),
            Method::Retarget => Binding::retarget(),
        };
        for (bone, joint) in &self.source_bones {
            binding = binding.source_bone(bone, joint);
        }
        for (bone, joint) in &self.bones {
            binding = binding.target_bone(bone, joint);
        }
        binding
    }

    /// The one clip to take and its new name, unless all are taken.
    pub fn single(&self) -> Option<(String, String)> {
        let clip =
            self.clip.as_ref().map(ClipName::text).or(self.name.as_ref().map(|_| "0".into()))?;
        Some((clip.clone(), self.name.clone().unwrap_or(clip)))
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum LayerKey {
    #[default]
    Mix,
    Over,
    Add,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AnimationKeys {
    /// What actions and orders call it.
    pub name: String,
    /// Default: its name.
    clip: Option<ClipName>,
    /// The first and the last. Negative ones count from the end.
    frames: Option<[i32; 2]>,
    /// Frames a second. Default: the clip's own.
    frame_rate: Option<f32>,
    /// Patterns of the joints that it moves, with all below them. Default: all.
    include: Vec<String>,
    /// Patterns of those that it does not.
    exclude: Vec<String>,
    /// From a joint's pattern to its weight.
    weights: BTreeMap<String, f32>,
    /// Move only the joints that the clip has keys for.
    keyed_only: bool,
    /// How it joins other clips. Default "mix".
    layering: LayerKey,
    /// The animation whose first frame a coordinated action starts from.
    cognate: Option<String>,
}

impl AnimationKeys {
    /// Its clip is `clip`, if that is given.
    pub fn animation(&self, clip: Option<String>) -> Animation {
        let clip = clip.or(self.clip.as_ref().map(ClipName::text)).unwrap_or(self.name.clone());
        let [first, last] = self.frames.unwrap_or([0, -1]);
        let layering = match self.layering {
            LayerKey::Mix => Layering::Mix,
            LayerKey::Over => Layering::Over,
            LayerKey::Add => Layering::Add,
        };
        let mut animation = Animation::new(&self.name, clip)
            .frames(first, last)
            .mask(self.mask())
            .layering(layering);
        if let Some(rate) = self.frame_rate {
            animation = animation.frame_rate(rate);
        }
        if let Some(name) = &self.cognate {
            animation = animation.cognate(name);
        }
        animation
    }

    fn mask(&self) -> JointMask {
        let mut mask = JointMask::all();
        for pattern in &self.include {
            mask = mask.include(pattern);
        }
        for pattern in &self.exclude {
            mask = mask.exclude(pattern);
        }
        for (pattern, &weight) in &self.weights {
            mask = mask.weight(pattern, weight);
        }
        if self.keyed_only { mask.keyed_only() } else { mask }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ModeKey {
    #[default]
    ShortestArc,
    Linear,
    #[serde(alias = "normalized_linear")]
    NormalisedLinear,
    Componentwise,
    #[serde(alias = "componentwise_quat")]
    ComponentwiseQuaternion,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BlendingKeys {
    /// How rotations are averaged. Default "shortest_arc".
    mode: ModeKey,
    /// Whether to blend between frames, or hold each. Default true.
    between_frames: Option<bool>,
    /// Whether playing a clip stops the others. Default true.
    exclusive: Option<bool>,
    /// The weight with which actions mix with played clips.
    action_weight: f32,
    /// Whether a joint that is no longer covered keeps its pose.
    keep_pose: bool,
}

impl BlendingKeys {
    pub fn blending(&self) -> Blending {
        let mut blending = Blending::default();
        blending.mode = match self.mode {
            ModeKey::ShortestArc => BlendMode::ShortestArc,
            ModeKey::Linear => BlendMode::Linear,
            ModeKey::NormalisedLinear => BlendMode::NormalisedLinear,
            ModeKey::Componentwise => BlendMode::Componentwise,
            ModeKey::ComponentwiseQuaternion => BlendMode::ComponentwiseQuaternion,
        };
        blending.between_frames = self.between_frames.unwrap_or(true);
        blending.exclusive = self.exclusive.unwrap_or(true);
        blending.action_weight = self.action_weight;
        blending.keep_pose = self.keep_pose;
        blending
    }
}
