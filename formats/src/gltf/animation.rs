//! Animations, as clips with their source keys.

use std::sync::Arc;

use glam::DVec3;
use gltf::json::animation::{self, Animation};
use teem_animation::model::{Clip, Interpolation, Property, Track};

use super::document::{Document, item, known};
use super::morph::Sliders;
use crate::Fault;
use crate::models::{check_duration, check_keys};
use crate::rigging::Rigging;

pub(super) fn clips(
    document: &Document,
    rigging: &Rigging,
    sliders: &Sliders,
) -> Result<Vec<Clip>, Fault> {
    let animations = document.root.animations.iter().enumerate();
    animations
        .map(|(index, animation)| clip(document, rigging, sliders, index, animation))
        .collect()
}

fn clip(
    document: &Document,
    rigging: &Rigging,
    sliders: &Sliders,
    index: usize,
    animation: &Animation,
) -> Result<Clip, Fault> {
    let mut tracks = Vec::new();
    for (number, channel) in animation.channels.iter().enumerate() {
        let place = &format!("animations[{index}].channels[{number}]");
        let property = match known(&channel.target.path, place, "path")? {
            animation::Property::Translation => Property::Translation,
            animation::Property::Rotation => Property::Rotation,
            animation::Property::Scale => Property::Scale,
            animation::Property::MorphTargetWeights => Property::Weight,
        };
        item(&document.root.nodes, "nodes", channel.target.node, place)?;
        let moved = match property {
            Property::Weight => sliders.of_node(channel.target.node.value()),
            _ => rigging.joint_of_node[channel.target.node.value()]
                .map_or(0..0, |joint| joint..joint + 1),
        };
        if moved.is_empty() {
            continue;
        }
        let sampler = item(&animation.samplers, "samplers", channel.sampler, place)?;
        let (interpolation, per_key) = match known(&sampler.interpolation, place, "interpolation")?
        {
            animation::Interpolation::Step => (Interpolation::Step, 1),
            animation::Interpolation::Linear => (Interpolation::Linear, 1),
            animation::Interpolation::CubicSpline => (Interpolation::Cubic, 3),
        };
        let times = document.floats::<1>(sampler.input, place)?.into_flattened();
        // A key is kept as four numbers, however many it has.
        let keys = item(&document.root.accessors, "accessors", sampler.output, place)?.count.0;
        document
            .allowance
            .spend(keys.saturating_mul(if property == Property::Weight { 4 } else { 1 }), place)?;
        let values: Vec<[f32; 4]> = match property {
            Property::Weight => document
                .floats(sampler.output, place)?
                .iter()
                .map(|&[weight]| [weight, 0.0, 0.0, 0.0])
                .collect(),
            Property::Rotation => document.floats(sampler.output, place)?,
            _ => document
                .floats(sampler.output, place)?
                .iter()
                .map(|&[x, y, z]| [x, y, z, 0.0])
                .collect(),
        };
        check_keys(&times, &values, per_key * moved.len())
            .map_err(|cause| Fault::new(place, cause))?;
        let times: Arc<[f32]> = times.into();
        for (offset, joint) in moved.clone().enumerate() {
            let values = values[offset..].iter().step_by(moved.len()).copied().collect();
            tracks.push(Track {
                joint,
                property,
                interpolation,
                times: times.clone(),
                values,
                drift: DVec3::ZERO,
            });
        }
    }
    let name = animation.name.clone().filter(|name| !name.is_empty());
    let clip = Clip::new(name.unwrap_or_else(|| index.to_string()), tracks);
    check_duration(&clip, &format!("animations[{index}]"))?;
    Ok(clip)
}
