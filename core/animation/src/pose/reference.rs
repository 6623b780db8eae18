//! What posing does, one character at a time.

use arrayvec::ArrayVec;
use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4};

use super::bake::locate;
use super::{
    BlendMode, JointMatrix, Layer, MOST_LAYERS, Recipe, Rig, Role, Style, adjust, from_rows, rows,
};
use crate::model::{Transform, from_angles};

type Layers = ArrayVec<Layer, { MOST_LAYERS + 1 }>;

/// The shares of a joint or a slider: of the mixed layers with the rest pose, and of the additive ones.
fn shares(recipe: &Recipe, weight: impl Fn(&Layer) -> f32) -> (Layers, Layers) {
    let mut weights = [0.0; MOST_LAYERS];
    for (share, layer) in weights.iter_mut().zip(recipe.layers()) {
        *share = layer.weight * weight(layer);
    }
    let rest = Layer { weight: recipe.ends.share(&mut weights), ..Layer::default() };
    let mut mixed: Layers = recipe
        .layers()
        .iter()
        .zip(weights)
        .map(|(&layer, weight)| Layer { weight, ..layer })
        .collect();
    let added = mixed.drain(recipe.ends.of(Role::Add).start..).collect();
    mixed.push(rest);
    (mixed, added)
}

/// One joint's blended transform in its parent's space.
pub fn local(rig: &Rig, recipe: &Recipe, mode: BlendMode, joint: usize) -> DAffine3 {
    let (mixed, added) = shares(recipe, |layer| rig.clip(layer.clip).weight_at(joint));
    let mut samples = ArrayVec::<(Transform, DVec3, f64), { 2 * MOST_LAYERS + 2 }>::new();
    for layer in mixed.iter().filter(|layer| layer.weight != 0.0) {
        let clip = rig.clip(layer.clip);
        let weight = f64::from(layer.weight);
        if mode == BlendMode::ShortestArc {
            samples.push((clip.raw_local(&rig.skeleton, joint, layer.phase), DVec3::ZERO, weight));
            continue;
        }
        let (frame, along) = locate(clip.frames, layer.phase);
        for (frame, part) in [(frame, 1.0 - along), (frame + 1, along)] {
            let (local, angles) = clip.source.stored(&rig.skeleton, joint, frame, clip.frames);
            samples.push((local, angles, weight * f64::from(part)));
        }
    }
    let vector = |of: fn(&Transform, DVec3) -> DVec3| {
        samples.iter().map(|(local, angles, weight)| of(local, *angles) * weight).sum::<DVec3>()
    };
    let matrix = |of: fn(&Transform) -> DMat3| {
        samples.iter().map(|(local, _, weight)| of(local) * *weight).sum::<DMat3>()
    };
    let mut blend = Transform {
        translation: vector(|local, _| local.translation),
        scale: vector(|local, _| local.scale),
        shear: vector(|local, _| local.shear),
        rotation: DQuat::IDENTITY,
    };
    let mut turn = match mode {
        BlendMode::Linear => {
            blend.scale = DVec3::ONE;
            blend.shear = DVec3::ZERO;
            matrix(|local| local.matrix().matrix3)
        }
        BlendMode::NormalisedLinear => {
            let sum = matrix(|local| DMat3::from_quat(local.rotation));
            let ahead = sum.z_axis.normalize_or_zero();
            let across = sum.x_axis.reject_from_normalized(ahead);
            let heaviest = samples
                .iter()
                .rev()
                .max_by(|a, b| a.2.total_cmp(&b.2))
                .map_or(DQuat::IDENTITY, |sample| sample.0.rotation);
            if sum.z_axis.length().min(across.length()) < 1e-5 {
                DMat3::from_quat(heaviest)
            } else {
                DMat3::from_cols(across.normalize(), ahead.cross(across.normalize()), ahead)
            }
        }
        BlendMode::Componentwise => DMat3::from_quat(from_angles(vector(|_, angles| angles))),
        BlendMode::ShortestArc | BlendMode::ComponentwiseQuaternion => {
            let mut sum = DVec4::ZERO;
            let mut guide = DVec4::ZERO;
            for (local, _, weight) in &samples {
                let flips =
                    mode == BlendMode::ShortestArc && guide.dot(local.rotation.into()) < 0.0;
                let rotation = DVec4::from(if flips { -local.rotation } else { local.rotation });
                sum += rotation * weight;
                guide += rotation * weight.abs();
            }
            DMat3::from_quat(DQuat::from_vec4(if sum.length() < 1e-6 {
                DVec4::W
            } else {
                sum.normalize()
            }))
        }
    };
    for layer in added.iter().filter(|layer| layer.weight != 0.0) {
        let change = rig.clip(layer.clip).raw_local(&rig.skeleton, joint, layer.phase);
        let weight = f64::from(layer.weight);
        let rotation = DVec4::from(change.rotation) * change.rotation.w.signum();
        turn *= DMat3::from_quat(DQuat::from_vec4(DVec4::W.lerp(rotation, weight).normalize()));
        blend.translation += change.translation * weight;
        blend.scale *= DVec3::ONE.lerp(change.scale, weight);
    }
    DAffine3::from_mat3_translation(turn * blend.stretch(), blend.translation)
}

/// One character's skinning matrices.
pub fn pose(rig: &Rig, recipe: &Recipe, style: &Style) -> Vec<JointMatrix> {
    let mut skins = Vec::new();
    pose_some(rig, recipe, style, |_| true, &mut Vec::new(), &mut skins);
    skins
}

/// The same for the joints that are needed, whose parents must be too.
pub(super) fn pose_some(
    rig: &Rig,
    recipe: &Recipe,
    style: &Style,
    is_needed: impl Fn(usize) -> bool,
    models: &mut Vec<DAffine3>,
    skins: &mut Vec<JointMatrix>,
) {
    models.resize(rig.joint_count(), DAffine3::IDENTITY);
    skins.clear();
    skins.resize(rig.joint_count(), JointMatrix::default());
    for (index, joint) in rig.skeleton.joints.iter().enumerate().filter(|joint| is_needed(joint.0))
    {
        let frozen = style.find(index).map(|entry| from_rows(&entry.rows));
        let local = frozen.unwrap_or_else(|| local(rig, recipe, style.blending.mode, index));
        models[index] = rig.skeleton.frame(models, index) * local;
        skins[index].rows = rows(models[index] * joint.inverse_bind);
    }
    adjust::adjust(rig, recipe, style, skins);
}

/// One slider's value.
pub fn slider(rig: &Rig, recipe: &Recipe, slider: usize) -> f32 {
    let mask = |layer: &Layer| {
        rig.clip(layer.clip).masks[1].as_flattened().get(slider).copied().unwrap_or(1.0)
    };
    let value = |layer: &Layer, phase: f32| {
        let clip = &rig.clip(layer.clip).source;
        layer.weight
            * clip.slider(slider, clip.time_at(phase.into())).unwrap_or(rig.sliders[slider])
    };
    let (mixed, added) = shares(recipe, mask);
    let changes = added.iter().map(|layer| value(layer, layer.phase) - value(layer, 0.0));
    mixed.iter().map(|layer| value(layer, layer.phase)).chain(changes).sum()
}
