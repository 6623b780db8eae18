//! Models from a host's own arrays.

use std::ffi::c_char;

use teem::models::{JointDefinition, JointPose, Keyframes, Model, ModelDefinition, PartDefinition};

use crate::arguments::{
    self, Definition, array, convert_array, input, output, size, text, write_defaults,
};
use crate::columns::TEEM_NONE;
use crate::error::{Outcome, TeemResult, guard};
use crate::geometry::{TeemMatrix, TeemQuaternion, TeemVec3};
use crate::material::TeemMaterialDefinition;
use crate::meshes::TeemVertex;
use crate::model::TeemModel;
use crate::registry::Id;

/// A joint's place within its parent: scale, then rotation, then translation.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemTransform {
    /// In the model's units.
    pub translation: TeemVec3,
    /// {0, 0, 0, 1} for none.
    pub rotation: TeemQuaternion,
    /// {1, 1, 1} for none.
    pub scale: TeemVec3,
}

impl From<&TeemTransform> for JointPose {
    fn from(transform: &TeemTransform) -> Self {
        Self::default()
            .translation(transform.translation)
            .rotation(transform.rotation)
            .scale(transform.scale)
    }
}

/// One joint of a model that you make.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemModelJoint {
    /// What clips and trackers call it.
    pub name: *const c_char,
    /// From the mesh's space to its own, or null if the mesh was bound at rest.
    pub inverse_bind: *const TeemMatrix,
    /// The index of an earlier joint, or `TEEM_NONE` for a root.
    pub parent: u32,
    /// Where it is when no clip says otherwise.
    pub rest: TeemTransform,
}

/// Triangles of a model that you make, with one material. Their fronts wind anticlockwise.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemModelPart {
    /// The name to hide it by.
    pub name: *const c_char,
    /// Their weights need not be sorted.
    pub vertices: *const TeemVertex,
    /// How many there are.
    pub vertex_count: usize,
    /// Three for each triangle.
    pub indices: *const u32,
    /// How many there are.
    pub index_count: usize,
    /// Null for plain white.
    pub material: *const TeemMaterialDefinition,
}

/// What one joint does in a clip.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemChannel {
    /// The joint's name.
    pub joint: *const c_char,
    /// Evenly spaced. A single one holds throughout.
    pub frames: *const TeemTransform,
    /// How many there are.
    pub frame_count: usize,
}

/// A clip of a model that you make. In a loop, its last frame blends into its first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemModelClip {
    /// Names such as "idle", "walk" and "run" become actions by themselves.
    pub name: *const c_char,
    /// One for each joint that moves.
    pub channels: *const TeemChannel,
    /// How many there are.
    pub channel_count: usize,
    /// From 0.01 to 10,000 frames a second.
    pub frame_rate: f32,
}

/// A model as arrays, in any units. They are copied.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemModelDefinition {
    /// Set by the defaults.
    pub size: u32,
    /// From 1 to 4,096, parents first.
    pub joints: *const TeemModelJoint,
    /// How many there are.
    pub joint_count: usize,
    /// There need be none, if you draw meshes of your own.
    pub parts: *const TeemModelPart,
    /// How many there are.
    pub part_count: usize,
    /// Its clips.
    pub clips: *const TeemModelClip,
    /// How many there are.
    pub clip_count: usize,
}

impl Definition for TeemModelDefinition {
    fn defaults() -> Self {
        use std::ptr::null;
        Self {
            size: size::<Self>(),
            joints: null(),
            joint_count: 0,
            parts: null(),
            part_count: 0,
            clips: null(),
            clip_count: 0,
        }
    }
}

impl TeemModelJoint {
    unsafe fn own(&self) -> Outcome<JointDefinition> {
        let parent = (self.parent != TEEM_NONE).then_some(self.parent as usize);
        let mut joint = JointDefinition::new(text(self.name, "name")?, parent, (&self.rest).into());
        if !self.inverse_bind.is_null() {
            joint.inverse_bind = Some(input(self.inverse_bind, "inverse_bind")?.values);
        }
        Ok(joint)
    }
}

impl TeemModelPart {
    unsafe fn own(&self) -> Outcome<PartDefinition> {
        let vertices = bytemuck::cast_slice(array(self.vertices, self.vertex_count, "vertices")?);
        let indices = array(self.indices, self.index_count, "indices")?;
        let mut part =
            PartDefinition::new(text(self.name, "name")?, vertices.to_vec(), indices.to_vec());
        if !self.material.is_null() {
            part.material = arguments::definition(self.material, "material")?.own()?;
        }
        Ok(part)
    }
}

impl TeemModelClip {
    unsafe fn own(&self) -> Outcome<Keyframes> {
        let read = |channel: &TeemChannel| {
            Ok((
                text(channel.joint, "joint")?,
                array(channel.frames, channel.frame_count, "frames")?,
            ))
        };
        let mut clip = Keyframes::new(text(self.name, "name")?, self.frame_rate);
        for (joint, frames) in convert_array(self.channels, self.channel_count, "channels", read)? {
            clip = clip.joint(joint, frames.iter().map(JointPose::from));
        }
        Ok(clip)
    }
}

/// Fills in the defaults. `size` is that of the struct.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_model_defaults(
    definition: *mut TeemModelDefinition,
    size: usize,
) -> TeemResult {
    write_defaults(definition, size)
}

/// Makes a model of your own skeleton, meshes and clips.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn teem_model_create(
    definition: *const TeemModelDefinition,
    model: *mut TeemModel,
) -> TeemResult {
    guard(|| {
        let model = output(model, "model")?;
        let given = arguments::definition(definition, "definition")?;
        let mut own = ModelDefinition::default();
        own.joints = convert_array(given.joints, given.joint_count, "joints", |joint| joint.own())?;
        own.parts = convert_array(given.parts, given.part_count, "parts", |part| part.own())?;
        own.clips = convert_array(given.clips, given.clip_count, "clips", |clip| clip.own())?;
        model.write(TeemModel::create(Model::new(&own)?));
        Ok(())
    })
}
