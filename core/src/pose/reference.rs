//! What posing does, one character at a time.

use glam::{DQuat, DVec3, DVec4};

use super::rig::rows;
use super::{Blend, JointMatrix, Rig};
use crate::model::Transform;

/// One character's skinning matrices.
pub fn pose(rig: &Rig, blend: &Blend) -> Vec<JointMatrix> {
    let skin = rig.skeleton.skin(|joint| {
        let (mut rotation, mut translation, mut scale) = (DVec4::ZERO, DVec3::ZERO, DVec3::ZERO);
        for layer in blend.layers() {
            let local = rig.clip(layer.clip).raw_local(&rig.skeleton, joint, layer.phase);
            let (turn, weight) = (DVec4::from(local.rotation), f64::from(layer.weight));
            rotation += turn * weight.copysign(rotation.dot(turn));
            translation += local.translation * weight;
            scale += local.scale * weight;
        }
        Transform { rotation: DQuat::from_vec4(rotation.normalize()), translation, scale }
    });
    skin.into_iter().map(|matrix| JointMatrix { rows: rows(matrix) }).collect()
}
