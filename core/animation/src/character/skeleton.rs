//! A character's skeleton, for a host's own animator or renderer.

use glam::{DAffine3, Mat4};
use teem_table::error::{Error, invalid};

use super::{Character, data};
use crate::model::{Property, columns};
use crate::{Animation, JointMatrix, JointPose};

/// One joint of a [character's skeleton](Character::skeleton). Matrices are column by column.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SkeletonJoint<'a> {
    /// The name in the file, if it has one.
    pub name: Option<&'a str>,
    /// Always an earlier joint.
    pub parent: Option<usize>,
    /// From its own space to its parent's, at rest. A root's leads to the character's, in metres and facing +Z.
    pub rest: [f32; 16],
    /// From the mesh's space to its own.
    pub inverse_bind: [f32; 16],
    /// Where it is in the mesh's space. Its matrix in a pose takes this to where it is in that pose.
    pub bind_position: [f32; 3],
}

impl Character {
    /// Its joints, in the order of its matrices in a pose.
    pub fn skeleton(&self) -> impl ExactSizeIterator<Item = SkeletonJoint<'_>> {
        data(self).model.skeleton.joints.iter().map(|joint| SkeletonJoint {
            name: joint.name.as_deref(),
            parent: joint.parent,
            rest: columns(joint.offset * joint.rest.matrix()),
            inverse_bind: columns(joint.inverse_bind),
            bind_position: joint.bind_position().as_vec3().into(),
        })
    }

    /// The rest pose of the joint with this name, to change and then freeze it in.
    pub fn rest_pose(&self, joint: &str) -> Result<JointPose, Error> {
        let model = &data(self).model;
        Ok(JointPose::of(model.skeleton.joints[model.find_joint(joint)?].rest))
    }

    /// What playing this name plays: its animation of that name, or else the whole of that clip.
    pub fn animation(&self, name: &str) -> Animation {
        data(self).animation(name)
    }

    /// Turns the skinning matrices of one pose into each joint's transform within its parent, as
    /// [`SkeletonJoint::rest`] is. Trackers and IK are in them. A joint whose parent has been flattened is at rest.
    pub fn local_transforms(
        &self,
        pose: &[JointMatrix],
        transforms: &mut [[f32; 16]],
    ) -> Result<(), Error> {
        let joints = &data(self).model.skeleton.joints;
        if [pose.len(), transforms.len()] != [joints.len(); 2] {
            return Err(invalid(
                "a pose and its transforms",
                format!("need {} joints each", joints.len()),
            ));
        }
        let place = |index: usize| {
            let [x, y, z] = pose[index].rows;
            let skin = Mat4::from_cols_array_2d(&[x, y, z, [0.0, 0.0, 0.0, 1.0]]).transpose();
            DAffine3::from_mat4(skin.as_dmat4()) * joints[index].inverse_bind.inverse()
        };
        for (index, (joint, transform)) in joints.iter().zip(transforms).enumerate() {
            let local = joint.parent.map_or(DAffine3::IDENTITY, |parent| place(parent).inverse())
                * place(index);
            *transform =
                columns(if local.is_finite() { local } else { joint.offset * joint.rest.matrix() });
        }
        Ok(())
    }

    /// Whether any pose can turn triangles inside out.
    pub fn can_mirror(&self) -> bool {
        let model = &data(self).model;
        let tracks = model.clips.iter().flat_map(|clip| &clip.tracks);
        let scales = tracks.filter(|track| track.property == Property::Scale);
        scales.flat_map(|track| track.values.as_flattened()).any(|&scale| scale < 0.0)
            || model.skeleton.joints.iter().any(|joint| {
                [joint.offset, joint.rest.matrix(), joint.inverse_bind]
                    .iter()
                    .any(|matrix| matrix.matrix3.determinant() < 0.0)
            })
    }
}
