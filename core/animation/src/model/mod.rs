//! A character file's contents.
//!
//! Arithmetic here is plain `f64` with `libm`, because natural speeds are measured from it and
//! the simulation reads those.

mod anatomy;
mod arrays;
mod binding;
mod budget;
mod clip;
mod edit;
mod frames;
pub mod humanoid;
mod keyframes;
pub(crate) mod limb;
mod mask;
mod mesh;
mod node;
mod props;
mod retarget;
mod skeleton;
mod stance;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};
use teem_table::error::{Error, invalid, unknown};
use teem_table::limits;
use teem_table::source::Source;

use crate::{person, pose};

pub use arrays::{JointDefinition, ModelDefinition, PartDefinition};
pub use binding::Binding;
pub(crate) use budget::{CLIPS, FrameBudget, JOINT_FRAMES};
pub(crate) use clip::ease;
pub use clip::{Clip, Interpolation, LONGEST_POSE, Property, Track};
pub use edit::check_matrix;
pub(crate) use edit::columns;
pub(crate) use frames::{check_frame_rate, from_angles, grid_of, is_on_grid, key_phases};
pub use keyframes::{JointPose, Keyframes};
pub use mask::{JointMask, matches};
pub use mesh::{Copies, Dye, Morph, Part, Slider, Vertex, smooth_normals};
pub use node::{Node, Socket};
pub(crate) use node::{palm, stand_ins};
pub use skeleton::{Joint, Skeleton, Transform};
pub use teem_table::material::{Material, Texture, Wrap};

/// What an importer fills in.
#[derive(Clone, Debug, Default)]
pub struct ModelData {
    /// At least one joint.
    pub skeleton: Skeleton,
    /// The joints that the file's skins list, in their order, or with no skin all that are its nodes.
    pub skin_joints: Vec<usize>,
    /// Clips, in file order.
    pub clips: Vec<Clip>,
    /// The weights of the morph targets.
    pub sliders: Vec<Slider>,
    /// Meshes.
    pub parts: Vec<Part>,
    /// What parts refer to.
    pub materials: Vec<Material>,
    /// Colours that vary between characters.
    pub dyes: Vec<Dye>,
    /// How much larger or smaller than the model its characters are by default, as a share.
    pub size_spread: f32,
    /// For a figure whose first joint is its middle: how far over the ground that is when it stands.
    pub lift: Option<f64>,
    /// Whether its clips take its first joint far from its origin, so that it stands on the ground under that joint.
    pub root_roams: bool,
    /// Whether its clips were captured, and so may start anywhere and face any way.
    pub is_capture: bool,
    /// Back to the file's own axes and units, where the importer has changed them.
    pub to_file: Option<DAffine3>,
    /// What was lost or guessed on import.
    pub warnings: Vec<String>,
    /// What it was made from.
    pub source: Source,
}

impl ModelData {
    /// Checks the limits that kernels rely on.
    pub fn finish(self) -> Result<Model, Error> {
        let joints = self.skeleton.joints.len();
        if !(1..=limits::JOINTS).contains(&joints) {
            let problem = format!("has {joints} joints, but must have 1 to {}", limits::JOINTS);
            return Err(invalid("the skeleton", problem));
        }
        self.check_counts()?;
        let size = self.size();
        if !(0.0..1e12).contains(&size) {
            return Err(invalid(
                "the model",
                format!("measures {size:e} units, too large to pose"),
            ));
        }
        Ok(Model(Arc::new(self)))
    }

    /// Names each clip for its file too, in case another file has a clip of the same name.
    pub fn note_file(&mut self, stem: &str) {
        let is_alone = self.clips.len() == 1;
        for clip in &mut self.clips {
            clip.file_name =
                Some(if is_alone { stem.into() } else { format!("{stem}/{}", clip.name) });
        }
    }

    /// The corners of the box round every part under these skinning matrices, or round the
    /// joints if there are no parts.
    pub fn bounds(&self, skin: &[DAffine3]) -> [DVec3; 2] {
        let vertices = self.parts.iter().flat_map(|part| &part.vertices);
        let joints = if self.parts.is_empty() { &self.skeleton.joints[..] } else { &[] };
        let origins = joints
            .iter()
            .zip(skin)
            .map(|(joint, skin)| skin.transform_point3(joint.bind_position()));
        let points = vertices.map(|vertex| vertex.skinned(skin)).chain(origins);
        points.fold([DVec3::INFINITY, DVec3::NEG_INFINITY], |[min, max], point| {
            let point = if point.is_finite() { point } else { DVec3::MAX };
            [min.min(point), max.max(point)]
        })
    }

    /// The diagonal of the bounds at rest, which tolerances are relative to.
    pub fn size(&self) -> f64 {
        let [min, max] = self.bounds(&self.skeleton.rest_skin());
        if max.max_element() > 1e30 { f64::INFINITY } else { min.distance(max) }
    }

    /// The first joint with this name, or failing that of the node with this index.
    pub fn find_joint(&self, name: &str) -> Result<usize, Error> {
        let joints = || self.skeleton.joints.iter();
        let by_node = || joints().position(|joint| name.parse() == Ok(joint.node));
        let found = joints().position(|joint| joint.name.as_deref() == Some(name)).or_else(by_node);
        found.ok_or_else(|| {
            unknown("joint", name, joints().filter_map(|joint| joint.name.as_deref()))
        })
    }

    /// The first slider with this name.
    pub fn find_slider(&self, name: &str) -> Result<usize, Error> {
        let names = || self.sliders.iter().map(|slider| slider.name.as_str());
        names().position(|known| known == name).ok_or_else(|| unknown("slider", name, names()))
    }

    /// The clip with this name, or failing that this index.
    pub fn find_clip(&self, name: &str) -> Result<usize, Error> {
        let names = || self.clips.iter().map(|clip| clip.name.as_str());
        let by_index = || name.parse().ok().filter(|&index| index < self.clips.len());
        let by_alias = || self.clips.iter().position(|clip| clip.alias.as_deref() == Some(name));
        let found = names().position(|known| known == name).or_else(by_alias).or_else(by_index);
        found.ok_or_else(|| match name.parse::<usize>() {
            Ok(index) => invalid(
                format!("clip {index}"),
                format!("is past the end: there are {}, counting from 0", self.clips.len()),
            ),
            Err(_) => unknown("clip", name, names()),
        })
    }
}

/// A skeleton with its clips and meshes, as a file has them. Clones share the data.
///
/// [`Character::new`](crate::Character::new) prepares one for a crowd.
#[derive(Clone, Debug)]
pub struct Model(Arc<ModelData>);

/// The inside of a model, for the other internal crates.
pub fn data(model: &Model) -> &ModelData {
    &model.0
}

/// One joint of a skin.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointInfo {
    /// The name in the file, if it has one.
    pub name: Option<String>,
    /// The node's index in the file.
    pub node: usize,
    /// Where its matrix is among a character's [`JointMatrix`](crate::JointMatrix) values.
    pub index: usize,
    /// The point that this matrix carries to the joint's position, in the mesh's space.
    pub bind_position: [f32; 3],
    /// Its local transform where no clip says otherwise.
    pub rest: JointPose,
}

/// One clip.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClipInfo {
    /// The name in the file, or else the index.
    pub name: String,
    /// The time of its first key, in seconds on the file's axis.
    pub start: f32,
    /// Seconds from there to its last key: the length of one loop.
    pub duration: f32,
    /// How many frames that is: the file's own keys, or 30 a second if it has under 12.
    pub frames: usize,
}

/// One mesh with one material.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PartInfo {
    /// The name to hide it by. A mesh with several materials has several parts of one name.
    pub name: String,
    /// How many vertices it has.
    pub vertices: usize,
    /// How many triangles it has.
    pub triangles: usize,
    /// Whether it follows one joint, not a skin.
    pub rigid: bool,
}

impl Model {
    /// The built-in person, generated by code.
    pub fn person() -> Self {
        person::model()
    }

    /// Every joint of every skin, once each, or of the skeleton where there is no skin.
    pub fn joints(&self) -> Vec<JointInfo> {
        let describe = |&index: &usize| {
            let joint = &self.0.skeleton.joints[index];
            let bind_position = joint.bind_position().as_vec3().into();
            JointInfo {
                name: joint.name.clone(),
                node: joint.node,
                index,
                bind_position,
                rest: JointPose::of(joint.rest),
            }
        };
        self.0.skin_joints.iter().map(describe).collect()
    }

    /// The clips, in file order.
    pub fn clips(&self) -> Vec<ClipInfo> {
        let describe = |clip: &Clip| ClipInfo {
            name: clip.name.clone(),
            start: clip.start,
            duration: clip.duration(),
            frames: clip.frames(),
        };
        self.0.clips.iter().map(describe).collect()
    }

    /// The names of the morph targets' sliders, in the order of a pose's values.
    pub fn sliders(&self) -> impl Iterator<Item = &str> {
        self.0.sliders.iter().map(|slider| slider.name.as_str())
    }

    /// Each bone of a humanoid, with the joint that was found for it. In other creatures all are `None`.
    pub fn humanoid(&self) -> impl Iterator<Item = (&'static str, Option<String>)> {
        let joints =
            humanoid::find(&self.0).map(|joint| Some(self.0.skeleton.joints[joint?].label()));
        humanoid::BONES.into_iter().zip(joints)
    }

    /// The meshes.
    pub fn parts(&self) -> Vec<PartInfo> {
        let describe = |part: &Part| PartInfo {
            name: part.name.clone(),
            vertices: part.vertices.len(),
            triangles: part.indices.len() / 3,
            rigid: part.joint.is_some(),
        };
        self.0.parts.iter().map(describe).collect()
    }

    /// What was lost or guessed on import.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// Where each of [`Self::joints`] is, in the file's space and units, posed just as a crowd is.
    ///
    /// `clip` is a name or an index, or `None` for the rest pose. `time` is seconds on the
    /// file's axis, clamped to the clip.
    pub fn joint_positions(&self, clip: Option<&str>, time: f32) -> Result<Vec<[f32; 3]>, Error> {
        if time.is_nan() {
            return Err(invalid("the time", "is NaN"));
        }
        let clip = match clip {
            Some(name) => self.0.clips[self.0.find_clip(name)?].clone(),
            None => Clip::default(),
        };
        let matrices = pose::single(&self.0, clip, time);
        let place = |joint: JointInfo| {
            let position = matrices[joint.index].transform_point(joint.bind_position);
            let in_file = |to_file: DAffine3| to_file.transform_point3(Vec3::from(position).into());
            self.0.to_file.map_or(position, |to_file| in_file(to_file).as_vec3().into())
        };
        Ok(self.joints().into_iter().map(place).collect())
    }
}

/// The lower-case words of a name, without the `Armature|` that exporters put before it.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower_case = false;
    for letter in name.split_once('|').map_or(name, |(_, rest)| rest).chars() {
        if !letter.is_alphabetic() || after_lower_case && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase().filter(|letter| letter.is_alphabetic()));
        after_lower_case = letter.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}
