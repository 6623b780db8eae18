//! Takes, as clips of straight keys.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec4;
use teem_animation::model::{Clip, Property, Track};
use ufbx::{BakedAnim, BakedAnimRoot, BakedNode, BakedVec3, Node, Scene};

use super::scaling::{helpers_of, without_helpers};
use super::{allocator, index_of, refusal, rest_of, transform, vector};
use crate::Fault;
use crate::allowance::Allowance;
use crate::models::{check_duration, check_keys};
use crate::rigging::Rigging;

/// The frames a second that curves are followed at: the file's own, within these.
const FRAME_RATES: [f64; 2] = [24.0, 120.0];
/// The most that are added to one node's keys.
const MOST_FRAMES: u32 = 1 << 18;
/// The property of a blend shape's channel, in per cent.
const WEIGHT: &str = "DeformPercent";

/// The share by which a key may differ from the rest pose, and not count as a move.
const NOISE: f32 = 1e-5;

/// Values, each after its time.
type Keys = Vec<(f64, [f32; 4])>;

/// The keys of one property of one node.
struct Channel {
    node: usize,
    property: Property,
    keys: Keys,
}

pub(super) struct Take {
    name: String,
    baked: BakedAnimRoot,
    channels: Vec<Channel>,
    frame_rate: f64,
}

/// Those that have any keys. Mixamo's files start with one that has none.
pub(super) fn takes(scene: &Scene, allowance: &Allowance) -> Result<Vec<Take>, Fault> {
    let frame_rate = FRAME_RATES[1].min(FRAME_RATES[0].max(scene.settings.frames_per_second));
    let mut takes = Vec::new();
    for stack in &scene.anim_stacks {
        let name = stack.element.name.to_string();
        let place = &format!("take {name:?}");
        let options = ufbx::BakeOpts {
            temp_allocator: allocator(allowance),
            result_allocator: allocator(allowance),
            resample_rate: frame_rate,
            step_handling: ufbx::BakeStepHandling::IdenticalTime,
            ..Default::default()
        };
        let baked =
            ufbx::bake_anim(scene, &stack.anim, options).map_err(|error| refusal(place, &error))?;
        allowance
            .spend((baked.metadata.result_memory_used / 4 + scene.nodes.len()) as u64, place)?;
        let mut channels = Vec::new();
        for node in scene.nodes.iter().filter(|node| !node.is_scale_helper) {
            for (property, keys) in keys_of(node, &baked, frame_rate) {
                allowance.spend(6 * keys.len() as u64, place)?;
                channels.push(Channel { node: index_of(node), property, keys });
            }
        }
        channels.retain(|channel| !channel.keys.is_empty());
        let take = Take { name, baked, channels, frame_rate };
        if !take.channels.is_empty() || take.weights().next().is_some() {
            takes.push(take);
        }
    }
    Ok(takes)
}

fn vectors(keys: &[BakedVec3], factor: f64) -> Keys {
    let key =
        |key: &BakedVec3| (key.time, (vector(key.value) * factor).as_vec3().extend(0.0).into());
    keys.iter().map(key).collect()
}

fn baked_node<'a>(baked: &'a BakedAnim, node: &Node) -> Option<&'a BakedNode> {
    let index = baked.nodes.binary_search_by_key(&node.element.typed_id, |own| own.typed_id);
    baked.nodes.get(index.ok()?)
}

fn plain_keys(node: &BakedNode) -> Vec<(Property, Keys)> {
    let rotations = node.rotation_keys.iter().map(|key| {
        let ufbx::Quat { x, y, z, w } = key.value;
        (key.time, [x, y, z, w].map(|part| part as f32))
    });
    vec![
        (Property::Translation, vectors(&node.translation_keys, 1.0)),
        (Property::Rotation, rotations.collect()),
        (Property::Scale, vectors(&node.scale_keys, 1.0)),
    ]
}

/// A node's keys. Where helpers bear on it, it has one wherever it or they have.
fn keys_of(node: &Node, baked: &BakedAnim, frame_rate: f64) -> Vec<(Property, Keys)> {
    let helpers = helpers_of(node);
    if helpers.iter().all(Option::is_none) {
        return baked_node(baked, node).map(plain_keys).unwrap_or_default();
    }
    let keyed =
        helpers.into_iter().flatten().chain([node]).filter_map(|own| baked_node(baked, own));
    let keys = keyed.flat_map(plain_keys).flat_map(|own| own.1);
    let mut times = Vec::from_iter(keys.map(|key| key.0));
    // What undoes a scale that changes evenly does not change evenly.
    if helpers[0].and_then(|own| baked_node(baked, own)).is_some_and(|own| !own.constant_scale) {
        let first = (baked.key_time_min * frame_rate).ceil();
        let frames = (0..MOST_FRAMES).map(|frame| (first + f64::from(frame)) / frame_rate);
        times.extend(frames.take_while(|&time| time < baked.key_time_max));
    }
    times.sort_by(f64::total_cmp);
    times.dedup_by_key(|time| *time as f32);
    let local = |node: &Node, time: f64| {
        transform(baked_node(baked, node).map_or(node.local_transform, |own| ufbx::Transform {
            translation: ufbx::evaluate_baked_vec3(&own.translation_keys, time),
            rotation: ufbx::evaluate_baked_quat(&own.rotation_keys, time),
            scale: ufbx::evaluate_baked_vec3(&own.scale_keys, time),
        }))
    };
    let pose = |&time: &f64| (time, without_helpers(node, |node| local(node, time)));
    let poses = Vec::from_iter(times.iter().map(pose));
    let is_sheared = poses.iter().any(|pose| pose.1.shear != glam::DVec3::ZERO);
    let properties = [Property::Translation, Property::Rotation, Property::Scale].into_iter();
    let keys = |property| poses.iter().map(|(time, pose)| (*time, pose.key(property))).collect();
    properties.chain(is_sheared.then_some(Property::Shear)).map(|own| (own, keys(own))).collect()
}

impl Take {
    /// The nodes that it takes from their rest. Exporters also key many that never move.
    pub fn moved_nodes<'a>(&'a self, scene: &'a Scene) -> impl Iterator<Item = usize> {
        let moves = |channel: &&Channel| {
            let rest = Vec4::from(rest_of(&scene.nodes[channel.node]).key(channel.property));
            let is_at_rest = |key: Vec4| key.distance(rest) < NOISE * rest.length().max(0.01);
            let is_rotation = channel.property == Property::Rotation;
            let mut keys = channel.keys.iter().map(|key| Vec4::from(key.1));
            !keys.all(|key| is_at_rest(key) || is_rotation && is_at_rest(-key))
        };
        self.channels.iter().filter(moves).map(|channel| channel.node)
    }

    /// The keys of blend shapes, each with its channel's element.
    fn weights(&self) -> impl Iterator<Item = (u32, &[BakedVec3])> {
        self.baked.elements.iter().filter_map(|element| {
            let property = element.props.iter().find(|property| &*property.name == WEIGHT)?;
            Some((element.element_id, property.keys.as_ref()))
        })
    }

    /// Those of the file's rate, or of the take's own if that is finer. Mixamo puts ten keys in a frame where an angle wraps
    /// round, and those are no frames.
    fn frames_of(&self, clip: &Clip) -> usize {
        let keyed = clip.frames();
        let stated = (f64::from(clip.duration()) * self.frame_rate).round() as usize;
        let counts = || clip.tracks.iter().map(|track| track.times.len() - 1);
        let whole = counts().filter(|&count| count >= stated).count();
        let finer = counts().filter(|&count| count > stated + stated / 8).count();
        if 2 * finer <= whole { stated.clamp(1, keyed) } else { keyed }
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
        let mut add = |joint: usize, property: Property, keys: &Keys| {
            if keys.is_empty() {
                return Ok(());
            }
            let times: Arc<[f32]> = keys.iter().map(|key| key.0 as f32).collect();
            let track = Track::linear(joint, property, &times, keys.iter().map(|key| key.1));
            check_keys(&times, &track.values, 1).map_err(|cause| Fault::new(place, cause))?;
            tracks.push(track);
            Ok(())
        };
        for Channel { node, property, keys } in &self.channels {
            if let Some(joint) = rigging.joint_of_node[*node] {
                add(joint, *property, keys)?;
            }
        }
        for (element, keys) in self.weights() {
            if let Some(&slider) = sliders.get(&element) {
                add(slider, Property::Weight, &vectors(keys, 0.01))?;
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
        clip.own_frames = Some(self.frames_of(&clip));
        Ok(clip)
    }
}
