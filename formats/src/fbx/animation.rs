//! Takes, as clips of straight keys.

use std::collections::BTreeMap;
use std::sync::Arc;

use teem_animation::model::{Clip, Property, Track};
use ufbx::{BakedAnimRoot, BakedVec3, Scene};

use super::{allocator, refusal, vector};
use crate::Fault;
use crate::allowance::Allowance;
use crate::models::{check_duration, check_keys};
use crate::rigging::Rigging;

/// The frames a second that curves are followed at: the file's own, within these.
const FRAME_RATES: [f64; 2] = [24.0, 120.0];
/// The property of a blend shape's channel, in per cent.
const WEIGHT: &str = "DeformPercent";

pub(super) struct Take {
    name: String,
    baked: BakedAnimRoot,
}

/// Those that have any keys. Mixamo's files start with one that has none.
pub(super) fn takes(scene: &Scene, allowance: &Allowance) -> Result<Vec<Take>, Fault> {
    let mut takes = Vec::new();
    for stack in &scene.anim_stacks {
        let name = stack.element.name.to_string();
        let place = &format!("take {name:?}");
        let options = ufbx::BakeOpts {
            temp_allocator: allocator(allowance),
            result_allocator: allocator(allowance),
            resample_rate: FRAME_RATES[1].min(FRAME_RATES[0].max(scene.settings.frames_per_second)),
            step_handling: ufbx::BakeStepHandling::IdenticalTime,
            ..Default::default()
        };
        let baked =
            ufbx::bake_anim(scene, &stack.anim, options).map_err(|error| refusal(place, &error))?;
        allowance
            .spend((baked.metadata.result_memory_used / 4 + scene.nodes.len()) as u64, place)?;
        let take = Take { name, baked };
        if !take.baked.nodes.is_empty() || take.weights().next().is_some() {
            takes.push(take);
        }
    }
    Ok(takes)
}

fn vectors(keys: &[BakedVec3], factor: f64) -> Vec<(f64, [f32; 4])> {
    let key =
        |key: &BakedVec3| (key.time, (vector(key.value) * factor).as_vec3().extend(0.0).into());
    keys.iter().map(key).collect()
}

impl Take {
    /// The nodes that it takes from their rest. Exporters also key many that never move.
    pub fn moved_nodes<'a>(&'a self, scene: &'a Scene) -> impl Iterator<Item = usize> {
        let moves = |node: &&ufbx::BakedNode| {
            let rest = scene.nodes[node.typed_id as usize].local_transform;
            let stays = |keys: &[BakedVec3], rest: ufbx::Vec3| {
                let noise = 1e-5 * vector(rest).length().max(0.01);
                keys.iter().all(|key| vector(key.value).distance(vector(rest)) < noise)
            };
            let is_turned = |key: &ufbx::BakedQuat| {
                ufbx::quat_dot(key.value, rest.rotation).abs() < 1.0 - 1e-10
            };
            !stays(&node.translation_keys, rest.translation)
                || !stays(&node.scale_keys, rest.scale)
                || node.rotation_keys.iter().any(is_turned)
        };
        self.baked.nodes.iter().filter(moves).map(|node| node.typed_id as usize)
    }

    /// The keys of blend shapes, each with its channel's element.
    fn weights(&self) -> impl Iterator<Item = (u32, &[BakedVec3])> {
        self.baked.elements.iter().filter_map(|element| {
            let property = element.props.iter().find(|property| &*property.name == WEIGHT)?;
            Some((element.element_id, property.keys.as_ref()))
        })
    }

    /// `sliders` has that of each channel's element.
    pub fn clip(
        &self,
        index: usize,
        rigging: &Rigging,
        sliders: &BTreeMap<u32, usize>,
    ) -> Result<Clip, Fault> {
        let place = &format!("take {:?}", self.name);
        let mut tracks = Vec::new();
        let mut add = |joint: usize, property: Property, keys: Vec<(f64, [f32; 4])>| {
            if keys.is_empty() {
                return Ok(());
            }
            let times: Arc<[f32]> = keys.iter().map(|key| key.0 as f32).collect();
            let track = Track::linear(joint, property, &times, keys.iter().map(|key| key.1));
            check_keys(&times, &track.values, 1).map_err(|cause| Fault::new(place, cause))?;
            tracks.push(track);
            Ok(())
        };
        for node in &self.baked.nodes {
            let Some(joint) = rigging.joint_of_node[node.typed_id as usize] else { continue };
            let rotations = node.rotation_keys.iter().map(|key| {
                let ufbx::Quat { x, y, z, w } = key.value;
                (key.time, [x, y, z, w].map(|part| part as f32))
            });
            add(joint, Property::Translation, vectors(&node.translation_keys, 1.0))?;
            add(joint, Property::Rotation, rotations.collect())?;
            add(joint, Property::Scale, vectors(&node.scale_keys, 1.0))?;
        }
        for (element, keys) in self.weights() {
            if let Some(&slider) = sliders.get(&element) {
                add(slider, Property::Weight, vectors(keys, 0.01))?;
            }
        }
        let name = if self.name.is_empty() { index.to_string() } else { self.name.clone() };
        let mut clip = Clip::new(name, tracks);
        // A take may play only a part of its curves.
        let start = clip.start.max(self.baked.playback_time_begin as f32);
        let end = clip.end.min(self.baked.playback_time_end as f32);
        if start < end {
            clip.start = start;
            clip.end = end;
        }
        check_duration(&clip, place)?;
        Ok(clip)
    }
}
