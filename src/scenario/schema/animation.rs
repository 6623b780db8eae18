//! The keys of a group's clip files, animations and blending.

use std::collections::BTreeMap;

use serde::Deserialize;
use teem_core::error::invalid;
use teem_core::{Animation, Binding, BlendMode, Blending, Error, JointMask, Layering};

use super::values::ClipName;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Method {
    #[default]
    Names,
    Hierarchy,
    Retarget,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Tolerated {
    ExtraJoints,
    ExtraChannels,
    OtherRootName,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClipFile {
    pub file: String,
    pub clip: Option<ClipName>,
    pub name: Option<String>,
    #[serde(default)]
    bind: Method,
    #[serde(default)]
    tolerate: Vec<Tolerated>,
    #[serde(default)]
    source_bones: BTreeMap<String, String>,
    #[serde(default)]
    bones: BTreeMap<String, String>,
    pub background: Option<Background>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "{ frame_rate, frames, arrives }")]
pub struct Background {
    pub frame_rate: f32,
    pub frames: usize,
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
        let flag = |tolerated: &Tolerated| {
            [Binding::EXTRA_JOINTS, Binding::EXTRA_CHANNELS, Binding::OTHER_ROOT_NAME]
                [*tolerated as usize]
        };
        let binding = match self.bind {
            Method::Names => Binding::names(),
            Method::Hierarchy => Binding::hierarchy(
                self.tolerate.iter().map(flag).fold(0, |flags, flag| flags | flag),
            ),
            Method::Retarget => Binding::retarget(),
        };
        let binding = self
            .source_bones
            .iter()
            .fold(binding, |binding, (bone, joint)| binding.source_bone(bone, joint));
        self.bones.iter().fold(binding, |binding, (bone, joint)| binding.target_bone(bone, joint))
    }

    /// The one clip to take and its new name, unless all are taken.
    pub fn single(&self) -> Option<(String, String)> {
        let clip =
            self.clip.as_ref().map(ClipName::text).or(self.name.as_ref().map(|_| "0".into()))?;
        Some((clip.clone(), self.name.clone().unwrap_or(clip)))
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum LayerKey {
    #[default]
    Mix,
    Over,
    Add,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AnimationKeys {
    pub name: String,
    clip: Option<ClipName>,
    frames: Option<[i32; 2]>,
    frame_rate: Option<f32>,
    include: Vec<String>,
    exclude: Vec<String>,
    weights: BTreeMap<String, f32>,
    keyed_only: bool,
    layer: LayerKey,
    cognate: Option<String>,
}

impl AnimationKeys {
    /// Its clip is `clip`, if that is given.
    pub fn animation(&self, clip: Option<String>) -> Animation {
        let mut mask = self.include.iter().fold(JointMask::all(), JointMask::include);
        mask = self.exclude.iter().fold(mask, JointMask::exclude);
        mask = self.weights.iter().fold(mask, |mask, (joint, &weight)| mask.weight(joint, weight));
        let ([first, last], clip) =
            (self.frames.unwrap_or([0, -1]), clip.or(self.clip.as_ref().map(ClipName::text)));
        let animation = Animation::new(&self.name, clip.unwrap_or(self.name.clone()))
            .frames(first, last)
            .mask(if self.keyed_only { mask.keyed_only() } else { mask })
            .layering([Layering::Mix, Layering::Over, Layering::Add][self.layer as usize]);
        self.cognate.iter().fold(
            self.frame_rate.into_iter().fold(animation, Animation::frame_rate),
            Animation::cognate,
        )
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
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

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BlendingKeys {
    mode: ModeKey,
    between_frames: Option<bool>,
    exclusive: Option<bool>,
    action_weight: f32,
    keep_pose: bool,
}

impl BlendingKeys {
    pub fn blending(&self) -> Blending {
        use BlendMode::*;
        let mut blending = Blending::default();
        blending.mode =
            [ShortestArc, Linear, NormalisedLinear, Componentwise, ComponentwiseQuaternion]
                [self.mode as usize];
        (blending.between_frames, blending.exclusive) =
            (self.between_frames.unwrap_or(true), self.exclusive.unwrap_or(true));
        (blending.action_weight, blending.keep_pose) = (self.action_weight, self.keep_pose);
        blending
    }
}
