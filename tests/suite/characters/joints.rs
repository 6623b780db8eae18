//! Joints that follow something, step or stretch.

use glam::Vec3;
use teem::animation::JointControl;
use teem::{Action, Character, Condition, JointPose, Keyframes, Playback, Spawn};
use teem_animation::character;
use teem_animation::model::Interpolation;

use super::edited;
use crate::stage::{Stage, as_it_is, held, rig, shifted};
use crate::{assert_close, run, start};

#[test]
fn a_joint_follows_the_caller_s_transform_until_it_is_released() {
    let mut stage = Stage::new(&rig([held("one", 1.0, 1.0)]), &as_it_is());
    stage.animate().play("one", Playback::looped()).unwrap();
    let control = JointControl::default();
    stage.animate().control("arm", &control).unwrap();
    assert_eq!(stage.shifts(), [1.0, 0.0, 1.0, 1.0]);
    control.set(shifted(5.0)).unwrap();
    stage.run(1, 0.1);
    assert_eq!(stage.shifts(), [1.0, 5.0, 1.0, 1.0]);
    stage.animate().release("arm").unwrap();
    control.set(shifted(7.0)).unwrap();
    stage.run(1, 0.1);
    assert_eq!(stage.shifts(), [1.0; 4]);
    assert!(control.set(shifted(f32::NAN)).is_err());
}

#[test]
fn a_joint_follows_another_character_s_through_a_snapshot_and_stays_once_that_has_gone() {
    let counting =
        Keyframes::new("count", 1.0).joint("leg", (0..10).map(|frame| shifted(frame as f32)));
    let mut stage = Stage::new(&rig([counting]), &as_it_is());
    let leader = stage.world.spawn(stage.kind, [Spawn::at([9.0, 0.0, 0.0])]).unwrap()[0];
    stage.world.animate(leader).unwrap().play("count", Playback::looped()).unwrap();
    stage.animate().control_by("hand", leader, "leg").unwrap();
    stage.run(2, 1.0);
    assert_eq!(stage.shifts(), [0.0, 0.0, 2.0, 0.0]);
    let snapshot = stage.world.snapshot();
    stage.world.restore(&snapshot).unwrap();
    stage.run(1, 1.0);
    assert_eq!(stage.shifts()[2], 3.0);
    stage.world.despawn(&[leader]).unwrap();
    stage.run(2, 1.0);
    assert_eq!(stage.shifts()[2], 3.0);
}

#[test]
fn a_scenario_s_order_has_a_group_s_arms_follow_its_leader_s() {
    let mut simulation = start(
        "[[group]]\npositions = [[0, 0]]\n[[group.order]]\nplay = 'wave'\n\
        [[group]]\npositions = [[2, 0], [4, 0]]\n[[group.order]]\ncontrol = 'upper_arm.r'\nby = { id = 1 }",
    );
    run(&mut simulation, 25);
    let person = Character::person();
    let arm = person.skeleton().position(|joint| joint.name == Some("upper_arm.r")).unwrap();
    let mut poses = teem::Poses::default();
    simulation.world().pose(&Default::default(), &mut poses).unwrap();
    let turn_of = |pose: &[teem::JointMatrix]| {
        let mut locals = vec![[0.0; 16]; pose.len()];
        person.local_transforms(pose, &mut locals).unwrap();
        Vec3::from_slice(&locals[arm][4..])
    };
    let turns = Vec::from_iter(
        poses.batches().next().unwrap().joints().chunks(person.joint_count()).map(turn_of),
    );
    assert!(turns[0].y < 0.8, "the leader does not wave: {turns:?}");
    for &turn in &turns[1..] {
        assert_close(turn, turns[0], 1e-3);
    }
}

fn playing(clip: &str) -> teem::CharacterSettings {
    let mut settings = as_it_is();
    settings.actions.push(Action::new("it", clip, Condition::always()));
    settings
}

#[test]
fn a_stepped_channel_leaves_its_clip_to_the_fast_kernel_and_steps_on_time() {
    let keys = Keyframes::new("count", 1.0).joint("leg", (0..4).map(|frame| shifted(frame as f32)));
    let model =
        edited(&rig([keys.joint("arm", (0..4).map(|frame| shifted(frame as f32)))]), |data| {
            for track in data.clips[0].tracks.iter_mut().filter(|track| track.joint == 3) {
                track.interpolation = Interpolation::Step;
            }
        });
    let mut stage = Stage::new(&model, &playing("count"));
    assert!(stage.character.actions()[0].fast);
    let arm_and_leg = [0.5, 0.49, 0.02, 0.98].map(|dt| {
        stage.run(1, dt);
        let [_, arm, _, leg] = stage.shifts();
        [arm, leg]
    });
    assert_eq!(arm_and_leg, [[0.5, 0.0], [0.99, 0.0], [1.01, 1.0], [1.99, 1.0]]);
}

#[test]
fn an_uneven_scale_takes_only_its_own_branch_from_the_fast_kernel() {
    let squashed = JointPose::default().translation([1.0, 0.0, 0.0]).scale([2.0, 1.0, 0.5]);
    let keys = Keyframes::new("squash", 1.0)
        .joint("root", [JointPose::default().angles([std::f32::consts::FRAC_PI_2, 0.0, 0.0])])
        .joint("arm", [squashed])
        .joint("hand", [JointPose::default().translation([1.0, 1.0, 1.0])]);
    let mut stage = Stage::new(&rig([keys]), &playing("squash"));
    let data = character::data(&stage.character);
    let clip = data.rig.clip(data.actions.actions[1].timing.clip);
    assert!(clip.is_rigid() && clip.is_stretched());
    assert_close(stage.position("hand"), [0.5, 1.0, -3.0], 1e-5);
}
