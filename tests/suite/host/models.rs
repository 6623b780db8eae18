//! Models from a host's arrays, and what a host needs in order to draw or animate them itself.

use glam::{Mat4, Vec3};
use teem::models::{Image, JointDefinition, ModelDefinition, PartDefinition, Texture};
use teem::prelude::*;
use teem::{CharacterSettings, JointPose, Keyframes, Model, Vertex};

use super::step;
use crate::assert_close;

/// Two joints a metre apart, whose upper one slides sideways, and a textured triangle on that.
fn post() -> ModelDefinition {
    let at = |x: f32, y: f32| JointPose::default().translation([x, y, 0.0]);
    let corner = |position| Vertex {
        position,
        joints: [0, 1, 9, 0],
        weights: [0.0, 2.0, 0.0, 0.0],
        ..Vertex::default()
    };
    let mut flag = PartDefinition::new(
        "flag",
        [[0.0; 3], [1.0, 1.0, 0.0], [0.0, 2.0, 0.0]].map(corner).into(),
        vec![0, 1, 2],
    );
    flag.material.texture = Some(Texture::new(Image::plain([255, 0, 0])));
    let mut definition = ModelDefinition::default();
    definition.joints = vec![
        JointDefinition::new("foot", None, at(0.0, 0.0)),
        JointDefinition::new("top", Some(0), at(0.0, 1.0)),
    ];
    definition.parts = vec![flag];
    definition.clips = vec![Keyframes::new("sway", 1.0).joint("top", [at(0.0, 1.0), at(2.0, 1.0)])];
    definition
}

#[test]
fn a_model_from_arrays_poses_and_gives_its_materials_back() {
    let model = Model::new(&post()).unwrap();
    assert_close(model.joint_positions(Some("sway"), 0.25).unwrap()[1], [0.5, 1.0, 0.0], 2e-3);
    let character = Character::new(&model, &CharacterSettings::default()).unwrap();
    let part = character.parts().next().unwrap();
    assert_eq!(
        (part.vertices[0].joints, part.vertices[0].weights),
        ([1, 0, 0, 0], [1.0, 0.0, 0.0, 0.0])
    );
    let texture = character.materials()[part.material].texture.as_ref().unwrap();
    assert_close(
        texture.colour_at([0.5; 2])[..3].as_array().copied().unwrap(),
        [1.0, 0.0, 0.0],
        1e-6,
    );
    assert!(
        character
            .skeleton()
            .map(|joint| (joint.name, joint.parent))
            .eq([(Some("foot"), None), (Some("top"), Some(0))])
    );

    let mut bare = post();
    bare.parts.clear();
    Character::new(&Model::new(&bare).unwrap(), &CharacterSettings::default()).unwrap();
}

#[test]
fn faulty_arrays_are_refused_with_their_place() {
    type Spoil = fn(&mut ModelDefinition);
    let cases: [(Spoil, &str); 7] = [
        (|model| model.joints.clear(), "joints"),
        (|model| model.joints[1].parent = Some(1), "joints.1.parent"),
        (|model| model.joints[0].inverse_bind = Some([f32::NAN; 16]), "joints.0.inverse_bind"),
        (|model| model.parts[0].indices[2] = 3, "parts.0.indices"),
        (|model| model.parts[0].vertices[1].weights[2] = 1.0, "parts.0.vertices"),
        (|model| model.parts[0].vertices[1].position[0] = f32::INFINITY, "parts.0.vertices"),
        (
            |model| {
                model.parts[0].material.texture =
                    Some(Texture::new(Image { width: 2, height: 2, pixels: vec![0] }))
            },
            "parts.0.texture",
        ),
    ];
    for (spoil, place) in cases {
        let mut definition = post();
        spoil(&mut definition);
        assert_eq!(Model::new(&definition).unwrap_err().place(), Some(place));
    }
}

#[test]
fn local_transforms_rebuild_the_pose_and_keep_the_bones_lengths() {
    let (mut world, kind) = super::world_with_people(&Default::default());
    world.spawn(kind, super::walkers(1)).unwrap();
    step(&mut world, 40);
    let mut poses = Poses::default();
    world.pose(&View::default(), &mut poses).unwrap();
    let pose = poses.batches().next().unwrap().joints();
    let person = Character::person();
    let mut locals = vec![[0.0; 16]; person.joint_count()];
    person.local_transforms(pose, &mut locals).unwrap();

    let mut places: Vec<Mat4> = Vec::new();
    let mut most_bent = 0.0_f32;
    for ((joint, local), matrix) in person.skeleton().zip(&locals).zip(pose) {
        let [local, rest, inverse_bind] =
            [local, &joint.rest, &joint.inverse_bind].map(Mat4::from_cols_array);
        let place = joint.parent.map_or(local, |parent| places[parent] * local);
        assert_close(
            (place * inverse_bind).transform_point3(Vec3::ONE),
            matrix.transform_point([1.0; 3]),
            1e-4,
        );
        // The hips rise and sway over the root.
        if joint.parent.is_some_and(|parent| parent > 0) {
            assert_close(local.w_axis.truncate(), rest.w_axis.truncate(), 2e-3);
            most_bent = most_bent.max(local.y_axis.distance(rest.y_axis));
        }
        places.push(place);
    }
    assert!(most_bent > 0.2);
}

#[test]
fn a_snapshot_tells_models_apart_by_the_length_of_a_clip() {
    let [short, mut long] = [2.0, 7.0].map(|seconds| {
        let mut definition = post();
        let at = |x: f32| JointPose::default().translation([x, 1.8, 0.0]);
        definition.clips = vec![Keyframes::new("idle", seconds).joint("top", [at(0.0), at(0.1)])];
        let character = Character::new(&Model::new(&definition).unwrap(), &Default::default());
        let mut world = World::default();
        world.add_kind(&character.unwrap(), &Machine::travel()).unwrap();
        world
    });
    assert_eq!(long.restore(&short.snapshot()).unwrap_err().kind(), teem::ErrorKind::Snapshot);
}
