//! Poses and clips that are made in code.

use glam::{DVec3, Vec3, Vec4};
use teem_table::error::{Error, check_range, invalid};
use teem_table::limits;

use super::budget::{KEYS, check_count};
use super::{Clip, ModelData, Property, Track, Transform, check_frame_rate, from_angles};

const JOINT_PROPERTIES: [Property; 5] =
    [Property::Translation, Property::Rotation, Property::Scale, Property::Shear, Property::Angles];

/// A joint's transform in its parent's space: scale, then shear, rotation and translation.
/// The default changes nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JointPose {
    #[doc(hidden)]
    pub local: Transform,
    angles: Option<[f32; 3]>,
}

impl Default for JointPose {
    fn default() -> Self {
        Self::of(Transform::default())
    }
}

fn vector(value: impl Into<[f32; 3]>) -> DVec3 {
    Vec3::from(value.into()).as_dvec3()
}

impl JointPose {
    #[doc(hidden)]
    pub fn of(local: Transform) -> Self {
        Self { local, angles: None }
    }

    /// In the file's units.
    pub fn translation(mut self, translation: impl Into<[f32; 3]>) -> Self {
        self.local.translation = vector(translation);
        self
    }

    /// A quaternion, as x, y, z, w. Its sign is kept.
    pub fn rotation(mut self, quaternion: impl Into<[f32; 4]>) -> Self {
        let quaternion = Vec4::from(quaternion.into()).as_dvec4();
        self.local.rotation = glam::DQuat::from_vec4(quaternion / quaternion.length());
        Self { angles: None, ..self }
    }

    /// The rotation as radians of heading about +Y, pitch about +X and roll about −Z, with the roll
    /// applied first. They are never wrapped.
    pub fn angles(mut self, heading_pitch_roll: [f32; 3]) -> Self {
        self.local.rotation = from_angles(vector(heading_pitch_roll));
        Self { angles: Some(heading_pitch_roll), ..self }
    }

    /// Turned further by such angles, about its own axes.
    pub fn turned(mut self, heading_pitch_roll: [f32; 3]) -> Self {
        self.local.rotation *= from_angles(vector(heading_pitch_roll));
        Self { angles: None, ..self }
    }

    /// Along the joint's own axes.
    pub fn scale(mut self, scale: impl Into<[f32; 3]>) -> Self {
        self.local.scale = vector(scale);
        self
    }

    /// How far X leans towards −Z, Y towards +X, and Y towards −Z.
    pub fn shear(mut self, shear: [f32; 3]) -> Self {
        self.local.shear = vector(shear);
        self
    }

    /// The same as a column-major matrix.
    pub fn matrix(&self) -> [f32; 16] {
        super::columns(self.local.matrix())
    }

    /// One property, as a track stores it.
    fn key(&self, property: Property) -> [f32; 4] {
        match (property, self.angles) {
            (Property::Angles, Some([heading, pitch, roll])) => [heading, pitch, roll, 0.0],
            _ => self.local.key(property),
        }
    }

    #[doc(hidden)]
    pub fn check(&self, what: &str) -> Result<(), Error> {
        super::check_matrix(what, &self.matrix()).map(drop)
    }
}

/// A clip of evenly spaced frames, for [`Model::with_keyframes`](super::Model::with_keyframes).
/// In a loop its last frame blends into its first. A channel of one frame holds throughout.
#[derive(Clone, Debug, PartialEq)]
pub struct Keyframes {
    name: String,
    frame_rate: f32,
    joints: Vec<(String, Vec<JointPose>)>,
    sliders: Vec<(String, Vec<f32>)>,
}

impl Keyframes {
    /// A clip with no channels yet, of 0.01 to 10,000 frames a second.
    pub fn new(name: impl Into<String>, frame_rate: f32) -> Self {
        Self { name: name.into(), frame_rate, joints: Vec::new(), sliders: Vec::new() }
    }

    /// Gives a joint a pose in each frame.
    pub fn joint(
        mut self,
        name: impl Into<String>,
        frames: impl IntoIterator<Item = JointPose>,
    ) -> Self {
        self.joints.push((name.into(), frames.into_iter().collect()));
        self
    }

    /// Gives a morph target's slider a value in each frame, within ± a million.
    pub fn slider(
        mut self,
        name: impl Into<String>,
        frames: impl IntoIterator<Item = f32>,
    ) -> Self {
        self.sliders.push((name.into(), frames.into_iter().collect()));
        self
    }

    #[doc(hidden)]
    pub fn clip(&self, model: &ModelData) -> Result<Clip, Error> {
        check_frame_rate("the frame rate", self.frame_rate)?;
        let lengths = || {
            let joints = self.joints.iter().map(|(name, frames)| (name, frames.len()));
            joints.chain(self.sliders.iter().map(|(name, frames)| (name, frames.len())))
        };
        let count = lengths().map(|channel| channel.1).max().unwrap_or(1).max(1);
        if let Some((name, length)) = lengths().find(|channel| ![1, count].contains(&channel.1)) {
            return Err(invalid(
                format!("channel {name:?}"),
                format!("has {length} frames, but must have 1 or {count}"),
            ));
        }
        let end = count as f32 / self.frame_rate;
        check_range("the clip's duration", end, 0.0, limits::DURATION)?;
        let channels = JOINT_PROPERTIES.len() * self.joints.len() + self.sliders.len();
        check_count(
            &format!("clip {:?}", self.name),
            channels.saturating_mul(count + 1),
            "keys",
            KEYS,
        )?;
        let times: std::sync::Arc<[f32]> =
            (0..=count).map(|frame| frame as f32 / self.frame_rate).collect();
        let track = |joint, property, value: &dyn Fn(usize) -> [f32; 4]| {
            Track::linear(joint, property, &times, (0..=count).map(value))
        };

        let mut tracks = Vec::new();
        for (name, frames) in &self.joints {
            let joint = model.find_joint(name)?;
            let at = |frame: usize| frames[frame % frames.len()];
            frames.iter().try_for_each(|pose| pose.check(&format!("a pose of {name:?}")))?;
            tracks.extend(
                JOINT_PROPERTIES
                    .map(|property| track(joint, property, &|frame| at(frame).key(property))),
            );
        }
        for (name, frames) in &self.sliders {
            frames.iter().try_for_each(|&value| {
                check_range(&format!("slider {name:?}"), value, -limits::WEIGHT, limits::WEIGHT)
            })?;
            tracks.push(track(model.find_slider(name)?, Property::Weight, &|frame| {
                [frames[frame % frames.len()], 0.0, 0.0, 0.0]
            }));
        }
        Ok(Clip {
            start: 0.0,
            end,
            cycle: Some(count as u32),
            ..Clip::new(self.name.clone(), tracks)
        })
    }
}
