//! Joined conditions, transitions from any state, tests of columns, and actions that hold.

use teem::animation::Action;
use teem::behaviour::{Input, State, Targeting};
use teem::models::{CharacterSettings, Model};

use super::*;

#[test]
fn joined_conditions_need_all_their_parts_and_the_dead_stay_dead() {
    let mut world = World::default();
    let health = world.add_column("health", 10.0_f32).unwrap();
    let machine = Machine::new([
        State::any().when(Input::below(health, 1.0), true, "dying").when(2, true, "hide"),
        State::new("idle").when_all([(Input::Bit(0), true), (Input::Bit(1), false)], "busy"),
        State::new("busy").timeout(100.0).then("idle").when(3, true, "dying"),
        State::new("hide"),
        State::new("dying").timeout(0.2).then("dead"),
        State::new("dead").ghost(),
    ]);
    let kind = world.add_kind(&Character::person(), &machine.unwrap()).unwrap();
    let one = world.spawn(kind, [Spawn::at([0.0; 3])]).unwrap()[0];
    let state_after = |world: &mut World, inputs: u16| {
        world.apply(one, Command::SetInputs(inputs)).unwrap();
        step(world, 15);
        world.status(one).unwrap().state.to_owned()
    };
    assert_eq!(
        [0b10, 0b11, 0b01].map(|inputs| state_after(&mut world, inputs)),
        ["idle", "idle", "busy"]
    );
    world.set(health, one, 0.0).unwrap();
    assert_eq!([0, 0b100].map(|inputs| state_after(&mut world, inputs)), ["dead", "dead"]);
}

#[test]
fn each_blow_takes_from_the_targets_column() {
    let mut world = World::default();
    let health = world.add_column("health", 100_i32).unwrap();
    let blows = world.add_column("blows", 0_u32).unwrap();
    let foe = Targeting::enemies(2.0);
    let machine = Machine::new([
        State::any().when(Input::below(health, 1.0), true, "dead"),
        State::new("ready").timeout(0.2).when(Input::Finds(foe), true, "blow"),
        State::new("blow")
            .seek(foe)
            .add_to_target(health, -30.0)
            .add(blows, 1.0)
            .timeout(0.2)
            .then("ready"),
        State::new("dead").ghost(),
    ]);
    let kind = world.add_kind(&Character::person(), &machine.unwrap()).unwrap();
    let pair = [Spawn::at([0.0; 3]).enemies(2), Spawn::at([1.0, 0.0, 0.0]).groups(2)];
    let pair = world.spawn(kind, pair).unwrap();
    step(&mut world, 150);
    assert_eq!((world.get(health, pair[1]).unwrap(), world.get(blows, pair[0]).unwrap()), (-20, 4));
    assert_eq!(world.get(health, pair[0]).unwrap(), 100);
}

/// The head's height in each tick, of one that plays an action and, in the next state, another.
fn head_heights(model: &Model, actions: [Action; 2], seconds: f32) -> Vec<f32> {
    let machine = Machine::new([
        State::new("first").action(actions[0].name()).timeout(seconds).then("second"),
        State::new("second").action(actions[1].name()),
    ]);
    let mut settings = CharacterSettings::default();
    settings.actions = actions.into();
    let mut world = World::default();
    let kind =
        world.add_kind(&Character::new(model, &settings).unwrap(), &machine.unwrap()).unwrap();
    let one = world.spawn(kind, [Spawn::at([0.0; 3])]).unwrap()[0];
    let height = |_| {
        step(&mut world, 1);
        world.node_placement(one, "head").unwrap().position[1]
    };
    Vec::from_iter((0..180).map(height))
}

/// Once it is within 2 cm of where it ends, it never rises by more than a clip's own bounce.
#[track_caller]
fn assert_stays_down(heights: &[f32]) {
    let last = heights[heights.len() - 1];
    let down = heights.iter().position(|height| *height < last + 0.02).unwrap();
    assert!(last < heights[0] - 0.3, "{heights:?}");
    assert!(heights[down..].iter().all(|height| *height < last + 0.15), "{heights:?}");
}

#[test]
fn one_states_action_hands_over_to_the_next_with_no_pop() {
    for seconds in [0.8, 1.2, 3.0] {
        let actions =
            [Action::queued("sit_down", "sit_down"), Action::queued("sit", "sit").filler()];
        assert_stays_down(&head_heights(&Model::person(), actions, seconds));
    }
    let held = [Action::queued("wave", "wave"), Action::queued("fall", "fall").hold()];
    assert_stays_down(&head_heights(&Model::person(), held, 0.3));
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn a_dead_knight_does_not_stand_up_between_two_clips() {
    let knight = teem::files::load_gltf(crate::data("gltf/KayKit/Knight.glb")).unwrap();
    let clip = |name| Action::queued(name, name);
    for seconds in [0.7, 0.8, 1.0, 2.0] {
        for pose in
            [clip("Death_A_Pose"), clip("Death_A_Pose").filler(), clip("Death_A_Pose").hold()]
        {
            assert_stays_down(&head_heights(&knight, [clip("Death_A"), pose], seconds));
        }
    }
}
