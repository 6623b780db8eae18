//! The matcher beyond choosing a gait.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec3};
use teem::{
    Action, CharacterSettings, Collision, Command, Condition, Event, Goal, Matching, Model,
    SizeRule, Spawn,
};

use crate::actions::hopping;
use crate::assert_close;
use crate::stage::{Stage, assert_near};

fn person(actions: Vec<Action>, change: impl FnOnce(&mut Matching)) -> Stage {
    let mut settings = CharacterSettings::default();
    settings.actions = actions;
    change(&mut settings.matching);
    Stage::new(&Model::person(), &settings)
}

fn drawn_front(stage: &mut Stage) -> Vec3 {
    Quat::from_array(stage.pose().instances()[0].rotation) * Vec3::Z
}

#[test]
fn falling_setting_off_and_boredom_are_reported_in_order() {
    let fall = Action::new("fall", "wave", Condition::never()).falling(-50.0..-3.0);
    let mut stage = person(vec![fall], |matching| {
        matching.patience = 1.0;
        matching.report_starts = true;
    });
    assert!(stage.run(7, 0.125).is_empty());
    assert!(matches!(stage.run(20, 0.125)[..], [Event::Bored { action: Some(6), .. }]));

    stage.animate().provide_velocity(Some([0.0, -4.0, 0.2])).unwrap();
    assert!(matches!(
        stage.run(2, 0.125)[..],
        [
            Event::Falling { falling: true, .. },
            Event::StartedMoving { action: Some(0), .. },
            Event::Bored { action: None, .. },
            Event::ActionChanged { action: Some(0), .. }
        ]
    ));
    stage.animate().provide_velocity(None).unwrap();
    assert!(matches!(
        stage.run(6, 0.125)[..],
        [Event::Falling { falling: false, .. }, Event::ActionChanged { .. }]
    ));
    stage.animate().reset_boredom();
    assert!(stage.run(7, 0.125).is_empty());
}

#[test]
fn feet_twist_to_the_direction_of_travel_and_the_body_turns_at_its_own_rate() {
    let walk = Action::new("stride", "walk", Condition::always().speed(0.1..=9.0))
        .movement()
        .feet_follow_direction();
    let mut stage = person(vec![walk], |matching| {
        matching.twist_rate = 2.0;
        matching.turn_rate = Some(1.0);
    });
    stage.animate().provide_velocity(Some([1.0, 0.0, 1.0])).unwrap();
    stage.run(2, 0.1);
    assert_near(drawn_front(&mut stage).x.asin(), 0.4, 1e-4);
    stage.run(5, 0.1);
    assert_close(drawn_front(&mut stage), Vec3::new(1.0, 0.0, 1.0).normalize(), 0.02);
    assert_eq!(stage.status().yaw, 0.0);

    stage.world.apply(stage.handle, Command::Face(-1.0)).unwrap();
    stage.run(3, 0.1);
    assert_near(stage.status().yaw, -0.3, 1e-5);
}

#[test]
fn a_turning_clip_turns_the_model_by_its_own_root_motion() {
    let turn = Action::new("turn", "hop", Condition::always().turn(1.5..=3.2))
        .cancel(Condition::never())
        .one_shot()
        .impacting()
        .turn_rate(0.0);
    let mut stage = hopping(turn, None, Spawn::at([0.0; 3]).heading(0.0));
    stage.world.apply(stage.handle, Command::Face(FRAC_PI_2)).unwrap();
    stage.run(10, 0.05);
    assert_near(stage.status().yaw, FRAC_PI_2 / 2.0, 1e-3);
    stage.run(30, 0.05);
    assert_near(stage.status().yaw, FRAC_PI_2, 0.1);
    assert_eq!((stage.status().action, stage.status().heading), (Some("idle"), FRAC_PI_2));
}

#[test]
fn a_decoupled_model_stays_behind_and_either_may_come_to_the_other() {
    for (inherits, expected) in [(true, 0.0..0.01), (false, 2.0..3.0)] {
        let mut stage = person(Vec::new(), |matching| matching.inherit_on_recouple = inherits);
        stage.animate().couple(false);
        stage.world.apply(stage.handle, Command::SetGoal(Goal::Direction([1.0, 0.0]))).unwrap();
        stage.run(20, 0.1);
        assert_eq!(
            (stage.pose().instances()[0].position, stage.status().action, stage.status().yaw),
            ([0.0; 3], None, 0.0)
        );
        stage.animate().couple(true);
        let position = stage.status().position;
        assert!(expected.contains(&position[0]), "{position:?}");
        assert_eq!(position, stage.pose().instances()[0].position);
    }
}

#[test]
fn size_scales_and_tilt_act_as_set() {
    let action_of = |rule| {
        let mut stage = person(Vec::new(), |matching| matching.size_rule = rule);
        stage.handle = stage.world.spawn(stage.kind, [Spawn::at([9.0; 3]).scale(2.0)]).unwrap()[0];
        [1.5, 3.0].map(|speed| {
            stage.animate().provide_velocity(Some([0.0, 0.0, speed])).unwrap();
            stage.run(1, 0.1);
            stage.status().action.unwrap().to_owned()
        })
    };
    assert_eq!(
        [SizeRule::Divide, SizeRule::Ignore, SizeRule::Multiply].map(action_of),
        [["walk", "walk"], ["walk", "run"], ["run", "run"]]
    );

    let clock = Action::new("clock", "walk", Condition::always().speed(0.0..=0.5))
        .natural_speed(1.0)
        .by_clock();
    let paced = Action::new("paced", "walk", Condition::always()).natural_speed(1.0);
    let mut stage = person(vec![clock, paced], |matching| {
        matching.action_scale = 2.0;
        matching.move_scale = 3.0;
        matching.tilt = true;
    });
    stage.world.apply(stage.handle, Command::Tilt(0.5, 0.0)).unwrap();
    stage.run(1, 0.104);
    assert_near(stage.status().phase, 0.2, 1e-5);
    stage.animate().provide_velocity(Some([0.0, 0.0, 1.0])).unwrap();
    stage.run(1, 0.104);
    assert_near(stage.status().phase, 0.5, 1e-5);
    assert_near(drawn_front(&mut stage).y.asin(), 0.5, 1e-5);
}

#[test]
fn loose_models_are_drawn_apart_and_their_characters_are_not_moved() {
    for (other, expected) in
        [(Collision::Off, 0.0), (Collision::Rooted, -0.4), (Collision::Loose, -0.2)]
    {
        let mut stage = person(Vec::new(), |matching| matching.collision = Collision::Loose);
        let handles = stage
            .world
            .spawn(stage.kind, [10.0, 10.2].map(|x| Spawn::at([x, 0.0, 0.0]).fed()))
            .unwrap();
        let mut matching = Matching::default();
        matching.collision = other;
        stage.world.animate(handles[1]).unwrap().set_matching(&matching).unwrap();
        stage.handle = handles[0];
        stage.run(1, 0.1);
        assert_near(
            stage.pose().instances()[0].position[0] - stage.status().position[0],
            expected,
            1e-5,
        );
    }
}
