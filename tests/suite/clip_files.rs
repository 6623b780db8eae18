//! Clips from other files: bound by name, retargeted, and loaded in the background.

use std::sync::mpsc::{Sender, channel};

use glam::{DAffine3, DQuat, DVec3, Vec3};
use serde_json::json;
use teem::{
    Animation, Binding, CharacterSettings, ClipLoad, Error, Event, Keyframes, Model, Playback,
    Readiness,
};
use teem_animation::model;

use crate::assert_close;
use crate::gltf_builder::Gltf;
use crate::real_characters::{KNIGHT, MANNEQUIN, load};
use crate::stage::{Stage, as_it_is, held, rig, rig_file, shifted};

/// A chain of these nodes with no skin or mesh, and a clip that moves each by 1.
fn clip_file(names: &[&str]) -> Model {
    let nodes = names.iter().enumerate().map(|(index, name)| {
        let children = if index + 1 < names.len() { vec![index + 1] } else { Vec::new() };
        json!({ "name": name, "children": children })
    });
    let mut file = Gltf::new(nodes.collect());
    for node in 0..names.len() {
        file.animate(node, "translation", "LINEAR", &[0.0, 1.0], &[[1.0, 0.0, 0.0]; 2]);
    }
    file.load()
}

fn chain(names: &[&str]) -> Model {
    rig_file(
        &names
            .iter()
            .zip(0_usize..)
            .map(|(name, index)| (*name, index.checked_sub(1)))
            .collect::<Vec<_>>(),
    )
    .load()
}

#[test]
fn other_prefixes_bind_and_unmatched_joints_are_listed() {
    let character = chain(&["mixamorig:Hips", "mixamorig:Spine", "mixamorig:Head"]);
    for prefix in ["mixamorig:", "mixamorig1:", "mixamorig_", ""] {
        let names = ["Hips", "Spine", "Tail"].map(|name| format!("{prefix}{name}"));
        let model = character
            .with_clips(&clip_file(&names.each_ref().map(String::as_str)), &Binding::names())
            .unwrap();
        assert_eq!(
            model
                .joint_positions(Some("walk"), 0.0)
                .unwrap()
                .iter()
                .map(|at| at[0])
                .collect::<Vec<_>>(),
            [1.0, 2.0, 2.0]
        );
        assert_eq!(
            model.warnings(),
            [
                format!("the character lacks {prefix}Tail"),
                "the clips' file lacks mixamorig:Head".into()
            ]
        );
    }
}

#[test]
fn a_clip_for_another_skeleton_or_an_ambiguous_name_is_refused_with_the_names() {
    let refusal = |character: &[&str], clips: &[&str], binding| {
        chain(character).with_clips(&clip_file(clips), &binding).unwrap_err().to_string()
    };
    assert!(
        refusal(&["a", "b"], &["a", "x", "y"], Binding::names())
            .ends_with("2 of the 3 joints that it moves have no match: x, y")
    );
    assert_eq!(
        refusal(&["a", "b", "b"], &["a", "b"], Binding::names()),
        "several joints have the same name: b"
    );
    assert!(
        refusal(&["a", "b"], &["a", "b"], Binding::retarget())
            .contains("lacks these bones: hips, left_thigh")
    );
}

#[test]
fn a_strict_binding_takes_only_the_differences_that_are_flagged() {
    let cases: [(&[&str], u32); 5] = [
        (&["a", "b", "c"], 0),
        (&["a", "b"], 1),
        (&["a", "b", "c", "d"], 2),
        (&["z", "b", "c"], 4),
        (&["a", "c"], 3),
    ];
    for (names, needed) in cases {
        for flags in 0..8 {
            let bound =
                chain(&["a", "b", "c"]).with_clips(&clip_file(names), &Binding::hierarchy(flags));
            assert_eq!(
                bound.is_ok(),
                flags & needed == needed,
                "{names:?} with {flags}: {:?}",
                bound.err()
            );
        }
    }
}

/// The person twice the size, with meaningless names, its arms out and every joint's axes turned.
fn stranger() -> Model {
    let mut data = model::data(&Model::person()).clone();
    data.clips = Default::default();
    data.parts = Default::default();
    for (arm, side) in [(7, 1.0), (16, -1.0)] {
        data.skeleton.joints[arm].rest.rotation = DQuat::from_rotation_z(1.3 * side);
    }
    let turn = |joint: usize| {
        DAffine3::from_quat(DQuat::from_scaled_axis(DVec3::new(joint as f64, 1.0, 2.0)))
    };
    for (index, joint) in data.skeleton.joints.iter_mut().enumerate() {
        let (_, rotation, translation) = (joint.parent.map(turn).unwrap_or_default().inverse()
            * joint.rest.matrix()
            * turn(index))
        .to_scale_rotation_translation();
        joint.rest.rotation = rotation;
        joint.rest.translation = 2.0 * translation;
        joint.name = Some(format!("x{index}"));
    }
    data.finish().unwrap()
}

#[test]
fn a_walk_is_carried_to_a_rig_of_other_names_size_axes_and_rest_pose_and_the_map_can_be_corrected()
{
    let person = Model::person();
    let stranger = stranger();
    let found = |model: &Model| {
        model
            .humanoid()
            .map(|bone| model::data(model).find_joint(&bone.1.unwrap()).unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(found(&stranger), found(&person));
    let walking = stranger.with_clips(&person, &Binding::retarget()).unwrap();
    for time in [0.0, 0.26, 0.52, 0.78] {
        let [own, theirs] =
            [&walking, &person].map(|model| model.joint_positions(Some("walk"), time).unwrap());
        for (own, theirs) in own.into_iter().zip(theirs) {
            assert_close(own, 2.0 * Vec3::from(theirs), 0.02);
        }
    }

    let corrected = stranger
        .with_clips(
            &person,
            &Binding::retarget().target_bone("left_upper_arm", "").target_bone("left_forearm", ""),
        )
        .unwrap();
    assert!(corrected.joint_positions(Some("walk"), 0.0).unwrap()[9][0] > 1.2);
    assert!(
        stranger
            .with_clips(&person, &Binding::retarget().source_bone("hed", "head"))
            .unwrap_err()
            .to_string()
            .contains(r#"the nearest is "head""#)
    );
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn the_mannequin_s_walk_fits_other_people_s_rigs() {
    let mannequin = load(MANNEQUIN);
    let direction = |model: &Model, clip: &str, time: f32, [from, to]: [&str; 2]| {
        let positions = model.joint_positions(Some(clip), time).unwrap();
        let joints = model.joints();
        let at = |bone: &str| {
            let name = model.humanoid().find(|found| found.0 == bone).unwrap().1.unwrap();
            Vec3::from(
                positions[joints
                    .iter()
                    .position(|joint| joint.index == model::data(model).find_joint(&name).unwrap())
                    .unwrap()],
            )
        };
        (at(to) - at(from)).normalize()
    };
    // The Cesium man faces +X.
    for (target, facing) in [
        (load(KNIGHT), 0.0),
        (Model::person(), 0.0),
        (load("CesiumMan.glb"), 90.0),
        (load("RiggedFigure.glb"), 0.0),
    ] {
        let model =
            target.with_clip(&mannequin, "Walk_Loop", "borrowed", &Binding::retarget()).unwrap();
        for time in [0.0, 0.3, 0.7] {
            for limb in [
                ["left_thigh", "left_shin"],
                ["right_shin", "right_foot"],
                ["left_forearm", "left_hand"],
            ] {
                assert_close(
                    direction(&model, "borrowed", time, limb),
                    glam::Quat::from_rotation_y(f32::to_radians(facing))
                        * direction(&mannequin, "Walk_Loop", time, limb),
                    0.05,
                );
            }
        }
        let mut settings = CharacterSettings::default();
        settings.walk = Some("borrowed".into());
        let character = teem::Character::new(&model, &settings).unwrap();
        assert!(
            character
                .actions()
                .iter()
                .any(|action| action.clip == "borrowed" && action.natural_speed > Some(0.3))
        );
    }
    assert!(matches!(
        load("Fox.glb").with_clips(&mannequin, &Binding::retarget()),
        Err(Error::Mismatch { .. })
    ));
}

/// A character that plays "one", and has started "late" while that waits for its model to be sent.
fn loading(load: impl FnOnce(ClipLoad) -> ClipLoad) -> (Stage, Sender<Model>) {
    let mut stage = Stage::new(&rig([held("one", 1.0, 1.0)]), &as_it_is());
    let (sender, receiver) = channel();
    stage.world.preloads_mut(stage.kind).unwrap().add("late", 2.0, 100).unwrap();
    stage
        .world
        .load_animation(
            stage.kind,
            &Animation::new("late", "0"),
            load(ClipLoad::new("clips/late.glb", move |_| receiver.recv())),
        )
        .unwrap();
    stage.animate().play("one", Playback::looped()).unwrap();
    stage.animate().play("late", Playback::looped()).unwrap();
    (stage, sender)
}

fn counting() -> Model {
    rig([Keyframes::new("count", 4.0).joint("root", (0..10).map(|frame| shifted(frame as f32)))])
}

#[test]
fn a_clip_plays_at_once_holds_up_no_step_and_shows_when_it_has_loaded() {
    let (mut stage, sender) = loading(|load| load);
    assert_eq!((stage.run(8, 0.125), stage.shifts()[0]), (Vec::new(), 1.0));
    sender.send(counting()).unwrap();
    stage.animate().wait_for_animations().unwrap();
    assert_eq!(stage.shifts()[0], 2.0);
    assert!(matches!(
        stage.run(2, 0.125)[..],
        [Event::ClipLoaded { animation: 0, failed: false, .. }]
    ));
    assert_eq!(
        (stage.shifts()[0], &stage.world.animations(stage.kind).unwrap().next().unwrap().readiness),
        (3.0, &Readiness::Ready)
    );
}

#[test]
fn a_failed_load_leaves_the_character_playing_what_it_had() {
    for (model, cause) in
        [(None, "closed channel"), (Some(clip_file(&["x", "y"])), "no match: x, y")]
    {
        let (mut stage, sender) = loading(|load| load);
        if let Some(model) = model {
            sender.send(model).unwrap();
        }
        // With no model, it is this that makes the load fail.
        drop(sender);
        while !stage
            .run(1, 0.0)
            .iter()
            .any(|event| matches!(event, Event::ClipLoaded { failed: true, .. }))
        {}
        assert!(
            stage
                .world
                .wait_for_animation(stage.kind, "late")
                .unwrap_err()
                .to_string()
                .contains(cause)
        );
        assert!(
            stage.shifts()[0] == 1.0
                && stage.world.playhead(stage.handle, "one").unwrap().unwrap().is_playing
        );
    }
    let mut stage = Stage::new(&rig([]), &as_it_is());
    let unlisted = stage.world.load_animation(
        stage.kind,
        &Animation::new("a", "0"),
        ClipLoad::new("absent.glb", teem::load_gltf),
    );
    assert!(unlisted.unwrap_err().to_string().starts_with("absent.glb: "));
}

#[test]
fn a_load_at_a_set_tick_gives_the_same_state_whenever_it_is_ready() {
    let [early, late] = [0, 5].map(|ready_at| {
        let (mut stage, sender) = loading(|load| load.at_tick(5));
        let mut events = stage.run(ready_at, 0.1);
        sender.send(counting()).unwrap();
        events.extend(stage.run(5 - ready_at, 0.1));
        assert!(events.is_empty() && stage.run(1, 0.1).len() == 1);
        stage.world.state_hash()
    });
    assert_eq!(early, late);
}

#[test]
fn a_clip_that_ended_while_it_loaded_shows_its_own_last_frame() {
    let (mut stage, sender) = loading(|load| load);
    stage.animate().play("late", Playback::once().rate(100.0)).unwrap();
    stage.run(1, 1.0);
    sender.send(counting()).unwrap();
    stage.animate().wait_for_animations().unwrap();
    assert_eq!(stage.shifts()[0], 9.0);
}
