//! Trackers and two-bone IK.

use glam::Vec3;
use teem::{
    Action, Angle, Character, Command, Condition, Event, Model, Playback, Pointing, Spawn, Target,
    Tracker, TrackerLimit,
};

use crate::assert_close;
use crate::stage::{Stage, as_it_is, assert_near};

/// The person in its rest pose, with these trackers.
fn person_with(trackers: impl IntoIterator<Item = Tracker>) -> Stage {
    let mut settings = as_it_is();
    settings.trackers = trackers.into_iter().collect();
    settings.actions.push(Action::new("still", "rest", Condition::always()).turn_rate(0.0));
    Stage::new(
        &Model::person().with_keyframes(&teem::Keyframes::new("rest", 1.0)).unwrap(),
        &settings,
    )
}

/// Aims a tracker, and returns the events of the 3 s that it is given to get there.
fn settle(stage: &mut Stage, tracker: &str, target: impl Into<Option<Target>>) -> Vec<Event> {
    stage.animate().aim(tracker, target).unwrap();
    stage.run(30, 0.1)
}

fn front(stage: &mut Stage, joint: &str) -> Vec3 {
    stage.skin(joint).z_axis.truncate()
}

fn yaw(stage: &mut Stage, joint: &str) -> f32 {
    let front = front(stage, joint);
    front.x.atan2(front.z).to_degrees()
}

fn degrees(stage: &Stage, tracker: &str) -> [f32; 2] {
    stage
        .world
        .tracker_angles(stage.handle, tracker)
        .unwrap()
        .unwrap()
        .map(|angle| (angle.to_degrees() * 100.0).round() / 100.0)
}

fn towards(yaw: f32, pitch: f32) -> Target {
    Target::direction(yaw.to_radians(), pitch.to_radians())
}

#[test]
fn a_turn_is_shared_by_weight_and_its_rate_between_yaw_and_pitch() {
    let tracker = Tracker::look("look", "head")
        .secondary("neck", 0.5)
        .secondary("chest", 0.5)
        .secondary("upper_arm.l", -0.4);
    let mut stage = person_with([tracker.rate(200_f32.to_radians())]);
    settle(&mut stage, "look", towards(40.0, 0.0));
    for (joint, expected) in
        [("head", 40.0), ("neck", 20.0), ("chest", 10.0), ("upper_arm.l", 2.0), ("spine", 0.0)]
    {
        assert_near(yaw(&mut stage, joint), expected, 0.01);
    }
    stage.animate().aim("look", towards(-20.0, 20.0)).unwrap();
    stage.run(1, 0.1);
    assert_eq!(degrees(&stage, "look"), [25.0, 5.0]);
}

#[test]
fn a_tracker_ramps_up_eases_in_and_fades_out_when_its_target_goes() {
    let mut stage = person_with([Tracker::look("look", "head")
        .rate(100_f32.to_radians())
        .ease(10_f32.to_radians(), 0.1)]);
    stage.animate().aim("look", towards(20.0, 0.0)).unwrap();
    let turned = [0; 9].map(|_| {
        stage.run(1, 0.1);
        degrees(&stage, "look")[0]
    });
    assert_eq!(turned, [2.0, 6.0, 12.0, 16.0, 18.0, 19.0, 19.5, 20.0, 20.0]);

    let other = stage.world.spawn(stage.kind, [Spawn::at([-4.0, 0.0, 3.995])]).unwrap()[0];
    settle(&mut stage, "look", Target::character(other, 1.56));
    assert_near(yaw(&mut stage, "head"), -45.0, 0.01);
    stage.world.despawn(&[other]).unwrap();
    for expected in [-30.0, -15.0, 0.0] {
        stage.run(1, 0.1);
        assert_near(yaw(&mut stage, "head"), expected, 0.01);
    }
}

#[test]
fn a_head_looks_at_its_target_while_the_body_walks_and_turns() {
    let mut settings = teem::CharacterSettings::default();
    settings.trackers.push(Tracker::look("look", "head").secondary("chest", 1.0));
    let mut stage = Stage::on(
        None,
        &Model::person(),
        &settings,
        Spawn::at([0.0; 3]).goal(teem::Goal::Direction([-1.0, 0.0])),
    );
    let target = Vec3::new(-40.0, 12.0, 25.0);
    settle(&mut stage, "look", Target::point(target));
    let facing =
        glam::Quat::from_array(stage.pose().instances()[0].rotation) * front(&mut stage, "head");
    assert_close(facing, (target - stage.position("head")).normalize(), 0.005);
}

#[test]
fn a_tracker_stops_at_the_nearer_limit_and_reports_limits_and_the_ends_of_a_scan() {
    let mut stage = person_with([Tracker::look("look", "head")
        .yaw(-0.5..=1.0)
        .pitch(-0.2..=0.3)
        .report_limits()]);
    let limits = |events: Vec<Event>| -> Vec<TrackerLimit> {
        events
            .iter()
            .filter_map(|event| {
                if let Event::TrackerLimit { limit, .. } = event { Some(*limit) } else { None }
            })
            .collect()
    };
    assert_eq!(
        limits(settle(&mut stage, "look", towards(-175.0, -50.0))),
        [TrackerLimit::MinPitch, TrackerLimit::MaxYaw]
    );
    assert_eq!(degrees(&stage, "look"), [57.3, -11.46]);
    assert_eq!(
        limits(settle(&mut stage, "look", Target::scan(0.4, 2.4, 0.01))),
        [TrackerLimit::ScanPeak, TrackerLimit::ScanTrough, TrackerLimit::ScanPeak]
    );
    assert_near(degrees(&stage, "look")[0], 0.4_f32.to_degrees(), 0.05);
}

#[test]
fn a_target_can_be_relative_or_a_character_s_own_angles() {
    let mut stage = person_with([Tracker::look("look", "head")]);
    stage.handle = stage.world.spawn(stage.kind, [Spawn::at([9.0; 3]).heading(1.0)]).unwrap()[0];
    settle(&mut stage, "look", towards(10.0, 0.0).relative());
    assert_near(yaw(&mut stage, "head"), 10.0, 0.01);
    stage.world.apply(stage.handle, Command::Face(0.5)).unwrap();
    stage.world.apply(stage.handle, Command::Tilt(0.1, 0.2)).unwrap();
    let own = Target::angles_of(stage.handle, Angle::Yaw, Angle::Roll);
    settle(&mut stage, "look", own);
    assert_eq!(degrees(&stage, "look"), [28.65, 11.46]);
}

#[test]
fn each_way_of_pointing_ends_on_the_target_and_trackers_cross_fade() {
    let aim = Vec3::new(0.5, 0.0, 0.75_f32.sqrt());
    let mut stage = person_with([
        Tracker::look("bone", "forearm.l").pointing(Pointing::Towards("hand.l".into())),
        Tracker::look("axis", "foot.l").pointing(Pointing::Axis([1.0, 0.0, 0.0])),
        Tracker::look("model", "head").pointing(Pointing::Model),
        Tracker::look("neck", "neck"),
    ]);
    stage.animate().freeze("head", teem::JointPose::default().angles([0.1, 0.0, 0.0])).unwrap();
    for tracker in ["bone", "axis", "model"] {
        settle(&mut stage, tracker, towards(30.0, 0.0));
    }
    assert_close((stage.position("hand.l") - stage.position("forearm.l")).normalize(), aim, 1e-4);
    assert_close(stage.skin("foot.l").x_axis.truncate(), aim, 1e-4);
    assert_near(yaw(&mut stage, "head"), 30.0 + 0.1_f32.to_degrees(), 0.01);

    stage.animate().swap_tracker("model", "neck").unwrap();
    stage.run(1, 0.1);
    assert_near(yaw(&mut stage, "neck"), 10.0, 0.01);
    assert_near(yaw(&mut stage, "head"), 30.0 + 0.1_f32.to_degrees(), 0.01);
}

#[test]
fn a_turret_splits_yaw_from_pitch_and_an_upper_arm_never_crosses_the_body() {
    let mut stage = person_with([
        Tracker::turret("gun", ("neck", [0.0, 1.0, 0.0]), ("head", [-1.0, 0.0, 0.0])),
        Tracker::arm("point", ["upper_arm.l", "forearm.l", "hand.l"]),
    ]);
    settle(&mut stage, "gun", towards(90.0, 30.0));
    assert_close(front(&mut stage, "neck"), Vec3::X, 1e-4);
    assert_close(front(&mut stage, "head"), [0.75_f32.sqrt(), 0.5, 0.0], 1e-4);

    settle(&mut stage, "point", towards(-45.0, 0.0));
    let [shoulder, elbow, hand] =
        ["upper_arm.l", "forearm.l", "hand.l"].map(|joint| stage.position(joint));
    assert_close((elbow - shoulder).normalize(), Vec3::Z, 1e-4);
    assert_close((hand - elbow).normalize(), Vec3::new(-1.0, 0.0, 1.0).normalize(), 1e-4);
}

#[test]
fn two_bones_reach_a_point_through_any_clip_and_stretch_towards_one_too_far() {
    const ARM: [&str; 3] = ["upper_arm.r", "forearm.r", "hand.r"];
    let mut stage = person_with([
        Tracker::reach("hand", ARM),
        Tracker::reach("foot", ["thigh.l", "shin.l", "foot.l"]),
    ]);
    settle(&mut stage, "foot", Target::point([0.09, 0.4, 0.0]));
    assert_close(stage.position("foot.l"), [0.09, 0.4, 0.0], 1e-3);
    assert!(stage.position("shin.l").z > 0.2, "the knee bends backwards");

    stage.handle = stage
        .world
        .spawn(stage.kind, [Spawn::at([5.0, 0.0, 0.0]).heading(1.0).scale(1.5)])
        .unwrap()[0];
    let length = stage.position(ARM[0]).distance(stage.position(ARM[1]))
        + stage.position(ARM[1]).distance(stage.position(ARM[2]));
    stage.animate().play("run", Playback::looped()).unwrap();
    settle(&mut stage, "hand", Target::point([5.3, 1.9, 0.5]));
    assert_close(stage.position("hand.r"), [5.3, 1.9, 0.5], 1e-3);
    settle(&mut stage, "hand", Target::point([50.0, 2.0, 0.0]));
    assert_near(stage.position(ARM[0]).distance(stage.position(ARM[2])), length, 1e-3);
}

#[test]
fn a_bad_tracker_or_target_is_refused_with_its_cause() {
    let refusals = [
        (Tracker::look("a", "haed"), r#"there is no joint "haed"; the nearest is "head""#),
        (Tracker::reach("a", ["hand.l", "head", "neck"]), r#""head" is not under "hand.l""#),
        (Tracker::look("a", "head").rate(f32::NAN), r#"the rate of tracker "a" is NaN"#),
        (Tracker::look("a", "head").pointing(Pointing::Axis([0.0; 3])), "points nowhere"),
    ];
    for (tracker, cause) in refusals {
        let mut settings = as_it_is();
        settings.trackers.push(tracker);
        assert!(
            Character::new(&Model::person(), &settings).unwrap_err().to_string().contains(cause),
            "{cause}"
        );
    }
    let mut stage = person_with([Tracker::look("look", "head")]);
    assert!(
        stage.animate().aim("look", Target::scan(1.0, 0.0, 0.0)).is_err()
            && stage.animate().aim("lok", None).is_err()
    );
}

#[test]
fn a_decoupled_model_looks_from_where_it_stands() {
    let mut stage = person_with([Tracker::look("look", "head")]);
    stage.animate().couple(false);
    stage.animate().play("rest", Playback::looped()).unwrap();
    stage.world.apply(stage.handle, Command::Teleport([8.0, 0.0, 0.0])).unwrap();
    settle(&mut stage, "look", Target::point([4.0, 1.56, 3.995]));
    assert_near(yaw(&mut stage, "head"), 45.0, 0.01);
}

#[test]
fn between_ticks_an_aim_runs_from_the_last_one_to_this_as_it_starts_turns_and_ends() {
    let mut stage = person_with([Tracker::look("look", "head").rate(200_f32.to_radians())]);
    stage.world.keep_past(true);
    let shown = |stage: &mut Stage, share: f32| {
        let head =
            stage.model.joints().into_iter().find(|joint| joint.name.as_deref() == Some("head"));
        stage.world.pose(&teem::View::default().between(share), &mut stage.poses).unwrap();
        let [x, _, z] = stage.poses.batches().next().unwrap().joints()[head.unwrap().index].rows;
        x[2].atan2(z[2]).to_degrees()
    };
    let mut widest = 0.0_f32;
    for target in [Some(towards(50.0, 0.0)), Some(towards(-30.0, 0.0)), None] {
        stage.animate().aim("look", target).unwrap();
        for _ in 0..12 {
            let before = shown(&mut stage, 1.0);
            stage.run(1, 0.1);
            let [first, middle, last] = [0.0, 0.5, 1.0].map(|share| shown(&mut stage, share));
            assert_near(first, before, 0.01);
            assert_near(middle, first.midpoint(last), 0.25 * (last - first).abs() + 0.01);
            widest = widest.max((last - first).abs());
        }
    }
    assert!(widest > 15.0);
}
