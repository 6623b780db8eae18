//! What posing does, one character at a time.

use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4};

use super::bake::locate;
use super::{BlendMode, JointMatrix, Layer, MOST_LAYERS, Recipe, Rig, Role, Style, adjust, rows};
use crate::model::{Transform, from_angles};

/// The shares of a joint or a slider: of the mixed layers with the rest pose, and of the additive ones.
fn shares(recipe: &Recipe, weight: impl Fn(&Layer) -> f32) -> (Vec<Layer>, Vec<Layer>) {
    let mut weights = [0.0; MOST_LAYERS];
    weights
        .iter_mut()
        .zip(recipe.layers())
        .for_each(|(share, layer)| *share = layer.weight * weight(layer));
    let rest = Layer { weight: recipe.ends.share(&mut weights), ..Layer::default() };
    let mut mixed: Vec<Layer> = recipe
        .layers()
        .iter()
        .zip(weights)
        .map(|(&layer, weight)| Layer { weight, ..layer })
        .collect();
    let added = mixed.split_off(recipe.ends.of(Role::Add).start);
    mixed.push(rest);
    (mixed, added)
}

/// One joint's blended transform in its parent's space.
pub fn local(rig: &Rig, recipe: &Recipe, mode: BlendMode, joint: usize) -> DAffine3 {
    let (mixed, added) = shares(recipe, |layer| rig.clip(layer.clip).weight_at(joint));
    let mut samples: Vec<(Transform, DVec3, f64)> = Vec::new();
    for layer in mixed.iter().filter(|layer| layer.weight != 0.0) {
        let (clip, weight) = (rig.clip(layer.clip), f64::from(layer.weight));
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
            (blend.scale, blend.shear) = (DVec3::ONE, DVec3::ZERO);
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
            match sum.z_axis.length().min(across.length()) < 1e-5 {
                true => DMat3::from_quat(heaviest),
                false => {
                    DMat3::from_cols(across.normalize(), ahead.cross(across.normalize()), ahead)
                }
            }
        }
        BlendMode::Componentwise => DMat3::from_quat(from_angles(vector(|_, angles| angles))),
        BlendMode::ShortestArc | BlendMode::ComponentwiseQuaternion => {
            let (mut sum, mut guide) = (DVec4::ZERO, DVec4::ZERO);
            for (local, _, weight) in &samples {
                let flips =
                    mode == BlendMode::ShortestArc && guide.dot(local.rotation.into()) < 0.0;
                let rotation = DVec4::from(if flips { -local.rotation } else { local.rotation });
                (sum, guide) = (sum + rotation * weight, guide + rotation * weight.abs());
            }
            DMat3::from_quat(DQuat::from_vec4(if sum.length() < 1e-6 {
                DVec4::W
            } else {
                sum.normalize()
            }))
        }
    };
    for layer in added {
        let (change, weight) = (
            rig.clip(layer.clip).raw_local(&rig.skeleton, joint, layer.phase),
            f64::from(layer.weight),
        );
        let rotation = DVec4::from(change.rotation) * change.rotation.w.signum();
        turn *= DMat3::from_quat(DQuat::from_vec4(DVec4::W.lerp(rotation, weight).normalize()));
        blend.translation += change.translation * weight;
        blend.scale *= DVec3::ONE.lerp(change.scale, weight);
    }
    DAffine3::from_mat3_translation(turn * blend.stretch(), blend.translation)
}

/// One character's skinning matrices.
pub fn pose(rig: &Rig, recipe: &Recipe, style: &Style) -> Vec<JointMatrix> {
    let (mut models, mut skin) = (Vec::new(), Vec::new());
    for (index, joint) in rig.skeleton.joints.iter().enumerate() {
        let frozen = style.find(index).map(|entry| {
            DAffine3::from_cols_array(&std::array::from_fn(|at| entry.rows[at % 3][at / 3].into()))
        });
        let local = frozen.unwrap_or_else(|| local(rig, recipe, style.blending.mode, index));
        models.push(rig.skeleton.frame(&models, index) * local);
        skin.push(JointMatrix { rows: rows(models[index] * joint.inverse_bind) });
    }
    adjust::adjust(rig, recipe, style, &mut skin);
    skin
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
