//! A twin keeps its pace, whatever the link and the clocks do.

use teem::{Command, Event, Goal, Handle, Machine, Sample, Spawn, Trap};

use super::pair::{DOWN, Pair};
use crate::DT;

/// The default speed, in metres a second.
const WALK: f32 = 1.34;

struct Watched {
    /// The twin's greatest speed, in metres a second.
    fastest: f32,
    /// The longest that it stood still, in seconds.
    longest: f32,
}

/// Runs for so many seconds, with the eye on a character's twin.
fn watch(pair: &mut Pair, walker: Handle, seconds: f32) -> Watched {
    let mut fastest = 0.0_f32;
    let mut longest = 0.0_f32;
    let mut standing = 0.0;
    for _ in 0..(seconds / DT) as usize {
        let before = pair.link.shown(walker);
        pair.link.eye = before.into();
        pair.step();
        let speed = pair.link.shown(walker).distance(before) / DT;
        standing = if speed < 0.1 { standing + DT } else { 0.0 };
        fastest = fastest.max(speed);
        longest = longest.max(standing);
    }
    Watched { fastest, longest }
}

fn under_way(loss: f32) -> (Pair, Handle) {
    let mut pair = Pair::new(loss, &Machine::travel());
    let walker = pair.walker(0.0);
    pair.run(150);
    (pair, walker)
}

#[test]
fn a_change_of_delay_makes_a_walker_neither_wait_long_nor_jump() {
    for rise in [0.4, 1.0] {
        let (mut pair, walker) = under_way(0.0);
        for change in [rise, -rise] {
            pair.link.wires[DOWN].delay += change;
            let Watched { fastest, longest } = watch(&mut pair, walker, 20.0);
            println!("{change} s more: {fastest} m/s, stands for {longest} s");
            // Nothing is extrapolated, so it waits for as much of the rise as its latency does not cover.
            assert!(fastest < 1.6 * WALK && longest <= change.max(0.0));
            assert!(pair.lag(walker) < WALK * (pair.link.wires[DOWN].delay + 0.4));
        }
    }
}

#[test]
fn a_clock_that_is_off_makes_nobody_jump_or_fall_behind() {
    for pace in [0.95, 0.99, 1.01, 1.05] {
        let (mut pair, walker) = under_way(0.0);
        pair.link.pace = pace;
        let Watched { fastest, longest } = watch(&mut pair, walker, 180.0);
        assert!(fastest < 1.4 * WALK && longest < 0.15, "{pace}: {fastest} {longest}");
        assert!(pair.lag(walker) < 0.8);
    }
}

#[test]
fn heavy_loss_is_made_up_at_less_than_twice_the_pace() {
    let (mut pair, walker) = under_way(0.6);
    assert!(watch(&mut pair, walker, 120.0).fastest < 2.0 * WALK);
}

#[test]
fn one_who_has_rested_for_long_sets_off_at_its_own_pace_and_stops_in_its_place() {
    let mut pair = Pair::new(0.2, &Machine::travel());
    let walker = pair.spawn(Spawn::at([0.0; 3]));
    for _ in 0..3 {
        pair.run(1800);
        assert!(pair.lag(walker) < 0.03);
        pair.server.apply(walker, Command::SetGoal(Goal::Direction([1.0, 0.0]))).unwrap();
        assert!(watch(&mut pair, walker, 3.0).fastest < 1.5 * WALK);
        assert!(pair.lag(walker) < 1.0);
        pair.server.apply(walker, Command::SetGoal(Goal::Stand)).unwrap();
    }
}

#[test]
fn a_long_frame_leaves_nobody_short_of_where_it_came_to_rest() {
    for tick in 0..30 {
        let (mut pair, walker) = under_way(0.0);
        pair.server.apply(walker, Command::SetGoal(Goal::Stand)).unwrap();
        pair.run(tick);
        pair.link.client.step(0.9).unwrap();
        pair.run(120);
        assert!(pair.lag(walker) < 0.03, "{tick}: {}", pair.lag(walker));
    }
}

#[test]
fn a_server_that_was_paused_goes_on_with_no_more_lag() {
    let (mut pair, walker) = under_way(0.0);
    (0..600).for_each(|_| pair.link.exchange(&pair.server));
    pair.run(300);
    assert!(pair.lag(walker) < 0.8, "{}", pair.lag(walker));
}

#[test]
fn a_passenger_does_not_push_its_vehicle_and_can_still_be_found() {
    for goal in [Goal::Stand, Goal::Direction([1.0, 0.0])] {
        let [alone, laden] = [false, true].map(|has_passenger| {
            let mut pair = Pair::new(0.0, &Machine::travel());
            let cart = pair.spawn(Spawn::at([0.0; 3]).radius(0.8).goal(goal));
            pair.server.add_trap(Trap::around(cart, 2.0)).unwrap();
            if has_passenger {
                let passenger = pair.spawn(Spawn::at([0.0, 1.0, 0.2]).fed());
                let mut seat = Sample::new(0.0, [0.0, 1.0, 0.2], 0.0);
                seat.vehicle = Some(cart);
                pair.server.apply(passenger, Command::Sample(seat)).unwrap();
            }
            let mut trapped = 0;
            for _ in 0..90 {
                pair.step();
                let has_entered = |event: &&Event| matches!(event, Event::TrapEntered { .. });
                trapped += pair.server.events().iter().filter(has_entered).count();
            }
            let position = pair.server.status(cart).unwrap().position;
            let mut found = Vec::new();
            pair.server.neighbours().within(position, 2.0, &mut found).unwrap();
            let others = usize::from(has_passenger);
            assert_eq!([found.len() - 1, trapped], [others; 2]);
            position
        });
        assert_eq!(laden, alone);
    }
}

#[test]
fn a_passenger_whose_vehicle_goes_stays_where_it_was() {
    for (phase, loss) in (0..30).flat_map(|phase| [(phase, 0.0), (phase, 0.3)]) {
        let mut pair = Pair::new(loss, &Machine::travel());
        let cart = pair.spawn(Spawn::at([150.0, 0.0, 0.0]).goal(Goal::Direction([1.0, 0.0])));
        let passenger = pair.spawn(Spawn::at([150.0, 1.0, 0.0]).fed());
        let mut seat = Sample::new(0.0, [0.0, 1.0, 0.0], 0.0);
        seat.vehicle = Some(cart);
        pair.server.apply(passenger, Command::Sample(seat)).unwrap();
        pair.run(90 + phase);
        pair.server.despawn(&[cart]).unwrap();
        assert!(watch(&mut pair, passenger, 4.0).fastest < 3.0 * WALK, "{phase} {loss}");
        assert!(pair.lag(passenger) < 0.03);
        pair.link.assert_has(&[passenger]);
    }
}
