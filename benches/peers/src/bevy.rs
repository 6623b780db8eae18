//! A crowd in Bevy: an entity for each joint, a player for each character, and one graph for all.
//!
//! It has only the plugins that posing needs. A track that never moves is a constant curve, nodes that are not joints
//! are folded away, and no joint has a name or a visibility.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use bevy_animation::prelude::*;
use bevy_animation::{AnimatedBy, AnimationTargetId, animated_field};
use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{AssetPlugin, Assets};
use bevy_ecs::prelude::*;
use bevy_math::curve::{ConstantCurve, Interval};
use bevy_math::{Affine3A, Mat4, Quat, Vec3};
use bevy_transform::prelude::*;
use teem_animation::model::{Clip, Interpolation, Joint, Property, Track};
use teem_animation::pose::{Layer, Rig};

/// A joint's place in the list of matrices.
#[derive(Component)]
struct Slot(u32);

pub struct Crowd {
    app: App,
    players: Vec<Entity>,
    /// By Teem's index, each clip's node in the graph, and its start and length in seconds.
    nodes: BTreeMap<u32, (AnimationNodeIndex, f32, f32)>,
    inverse_binds: Vec<Affine3A>,
    joints: QueryState<(&'static Slot, &'static GlobalTransform)>,
    pub matrices: Vec<Affine3A>,
}

fn target(joint: usize) -> AnimationTargetId {
    AnimationTargetId::from_name(&Name::new(joint.to_string()))
}

fn affine(columns: [f64; 12]) -> Affine3A {
    Affine3A::from_cols_array(&columns.map(|value| value as f32))
}

fn rest(Joint { rest, .. }: &Joint) -> Transform {
    Transform {
        translation: rest.translation.as_vec3().to_array().into(),
        rotation: Quat::from_array(rest.rotation.as_quat().to_array()),
        scale: rest.scale.as_vec3().to_array().into(),
    }
}

fn is_at_rest(track: &Track, joint: &Joint) -> bool {
    let rest = rest(joint);
    let value = track.values[0];
    !track.moves()
        && match track.property {
            Property::Translation => rest.translation.abs_diff_eq(Vec3::from_slice(&value), 1e-5),
            Property::Rotation => rest.rotation.abs_diff_eq(Quat::from_array(value), 1e-5),
            _ => rest.scale.abs_diff_eq(Vec3::from_slice(&value), 1e-5),
        }
}

fn add_track(clip: &mut AnimationClip, track: &Track) -> Result<()> {
    ensure!(
        track.interpolation == Interpolation::Linear
            || track.values.len() == track.times.len() && !track.moves(),
        "only clips with linear keys are compared"
    );
    macro_rules! add {
        ($field:ident, $value:ty) => {{
            let mut values = track.values.iter().map(|value| <$value>::from_slice(value));
            let target = target(track.joint);
            let field = animated_field!(Transform::$field);
            if track.moves() {
                let keys = AnimatableKeyframeCurve::new(track.times.iter().copied().zip(values))?;
                clip.add_curve_to_target(target, AnimatableCurve::new(field, keys));
            } else {
                let constant =
                    ConstantCurve::new(Interval::EVERYWHERE, values.next().unwrap_or_default());
                clip.add_curve_to_target(target, AnimatableCurve::new(field, constant));
            }
        }};
    }
    match track.property {
        Property::Translation => add!(translation, Vec3),
        Property::Rotation => add!(rotation, Quat),
        Property::Scale => add!(scale, Vec3),
        _ => {}
    }
    Ok(())
}

impl Crowd {
    /// A character for each list of layers.
    pub fn new(rig: &Rig, shown: &[Vec<Layer>], prune: bool) -> Result<Self> {
        let mut app = App::new();
        app.add_plugins((
            TaskPoolPlugin::default(),
            AssetPlugin::default(),
            TransformPlugin,
            bevy_animation::AnimationPlugin,
        ));
        // Nearly every joint moves, so looking for those that do not is wasted.
        app.insert_resource(StaticTransformOptimizations::Disabled);
        // It stands still, as each tick's times are set from Teem's.
        app.init_resource::<bevy_time::Time>();
        let world = app.world_mut();
        let joints = &rig.skeleton.joints;
        let clips: BTreeMap<u32, &Clip> = shown
            .iter()
            .flatten()
            .map(|layer| (layer.clip, &rig.clip(layer.clip).source))
            .collect();
        let is_needed = |track: &&Track| {
            let mut alike = clips
                .values()
                .flat_map(|clip| &clip.tracks)
                .filter(|other| (other.joint, other.property) == (track.joint, track.property));
            track.property != Property::Weight
                && (!prune || alike.any(|other| !is_at_rest(other, &joints[track.joint])))
        };
        let mut graph = AnimationGraph::new();
        let mut nodes = BTreeMap::new();
        for (&index, source) in &clips {
            let mut clip = AnimationClip::default();
            source
                .tracks
                .iter()
                .filter(is_needed)
                .try_for_each(|track| add_track(&mut clip, track))?;
            clip.set_duration(source.time_at(1.0) + 1.0);
            let node = graph.add_clip(
                world.resource_mut::<Assets<AnimationClip>>().add(clip),
                1.0,
                graph.root,
            );
            nodes.insert(index, (node, source.start, source.duration()));
        }
        let graph = AnimationGraphHandle(world.resource_mut::<Assets<AnimationGraph>>().add(graph));

        let targets: Vec<_> = (0..joints.len()).map(target).collect();
        let mut players = Vec::new();
        for character in 0..shown.len() {
            let player =
                world.spawn((AnimationPlayer::default(), graph.clone(), Transform::default())).id();
            let mut entities: Vec<Entity> = Vec::new();
            for (index, joint) in joints.iter().enumerate() {
                let mut parent = joint.parent.map_or(player, |parent| entities[parent]);
                let offset = affine(joint.offset.to_cols_array());
                if offset != Affine3A::IDENTITY {
                    parent = world
                        .spawn((Transform::from_matrix(Mat4::from(offset)), ChildOf(parent)))
                        .id();
                }
                let slot = Slot((character * joints.len() + index) as u32);
                entities.push(
                    world
                        .spawn((
                            rest(joint),
                            ChildOf(parent),
                            targets[index],
                            AnimatedBy(player),
                            slot,
                        ))
                        .id(),
                );
            }
            players.push(player);
        }
        let mut crowd = Self {
            joints: world.query(),
            app,
            players,
            nodes,
            inverse_binds: joints
                .iter()
                .map(|joint| affine(joint.inverse_bind.to_cols_array()))
                .collect(),
            matrices: vec![Affine3A::IDENTITY; shown.len() * joints.len()],
        };
        crowd.show(shown);
        // The graph is prepared a frame after it is added.
        crowd.app.update();
        Ok(crowd)
    }

    /// Sets everyone's times and weights.
    pub fn show(&mut self, shown: &[Vec<Layer>]) {
        for (&player, layers) in self.players.iter().zip(shown) {
            let mut player = self
                .app
                .world_mut()
                .get_mut::<AnimationPlayer>(player)
                .expect("it was spawned with one");
            for layer in layers {
                let (node, start, duration) = self.nodes[&layer.clip];
                player
                    .play(node)
                    .set_seek_time(start + layer.phase * duration)
                    .set_weight(layer.weight);
            }
        }
    }

    /// Animates, propagates the transforms, and writes the matrices, as Bevy's renderer would for skinning.
    pub fn tick(&mut self) {
        self.app.update();
        let count = self.inverse_binds.len() as u32;
        self.joints.iter(self.app.world()).for_each(|(&Slot(slot), place)| {
            self.matrices[slot as usize] =
                place.affine() * self.inverse_binds[(slot % count) as usize];
        });
    }
}
