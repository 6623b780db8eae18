//! What a client's bandwidth and room are spent on.

use teem::network::LeftReason;
use teem::{Goal, Handle, Spawn};

use super::pair::{DOWN, Pair, reasons};

/// A square of people, 1 m apart round the eye.
fn square(pair: &mut Pair, side: usize, goal: Goal) -> Vec<Handle> {
    let place = |cell: usize| cell as f32 - side as f32 / 2.0;
    let spawn = |index| Spawn::at([place(index % side), 0.0, place(index / side)]).goal(goal);
    pair.server.spawn(pair.kind, (0..side * side).map(spawn)).unwrap()
}

/// Bits that are sent down in one second.
fn second(pair: &mut Pair) -> f32 {
    let before = pair.link.wires[DOWN].bytes;
    pair.run(30);
    8.0 * (pair.link.wires[DOWN].bytes - before) as f32
}

#[test]
fn a_hundred_thousand_who_stand_take_next_to_nothing() {
    let mut pair = Pair::with(0.05, |settings| settings.radius = 300.0);
    let crowd = square(&mut pair, 316, Goal::Stand);
    let seconds = [(); 5].map(|()| second(&mut pair));
    println!("{seconds:?} bits a second");
    assert_eq!(pair.link.client.len(), crowd.len());
    assert!(seconds.iter().all(|&bits| bits < 1.05e7) && seconds[4] < 5e4);
}

#[test]
fn a_tight_budget_is_kept_and_goes_to_the_nearest_but_starves_nobody() {
    let mut pair = Pair::with(0.05, |settings| settings.bits_per_second = 200_000.0);
    let crowd = square(&mut pair, 60, Goal::Direction([1.0, 0.0]));
    let hero = crowd[30 * 60 + 30];
    pair.run(12);
    assert!(pair.link.replica.local(hero).is_some() && pair.link.replica.local(crowd[0]).is_none());
    for _ in 0..30 {
        pair.link.eye = pair.server.status(hero).unwrap().position;
        let bits = second(&mut pair);
        assert!((180_000.0..210_000.0).contains(&bits), "{bits}");
    }
    let farthest = crowd.iter().map(|&remote| pair.lag(remote)).fold(0.0, f32::max);
    println!("the hero lags by {} m, and the last by {farthest} m", pair.lag(hero));
    assert!(pair.lag(hero) < 0.8 && farthest < 10.0);
}

#[test]
fn at_the_same_distance_the_faster_are_sent_more_often() {
    let mut pair = Pair::with(0.0, |settings| settings.bits_per_second = 20_000.0);
    let ring = (0..200).map(|index| {
        let (sine, cosine) = (index as f32 * 0.0314).sin_cos();
        let spawn =
            Spawn::at([100.0 * sine, 0.0, 100.0 * cosine]).goal(Goal::Direction([sine, cosine]));
        spawn.speed(if index % 2 == 0 { 0.3 } else { 3.0 })
    });
    let crowd = pair.server.spawn(pair.kind, ring).unwrap();
    pair.run(600);
    let latency = |remote: &Handle| {
        pair.link.client.status(pair.link.replica.local(*remote).unwrap()).unwrap().latency.unwrap()
    };
    let [slow, fast] =
        [0, 1].map(|first| crowd[first..].iter().step_by(2).map(latency).sum::<f32>());
    assert!(slow > 2.0 * fast, "{slow} {fast}");
}

#[test]
fn a_hero_at_the_eye_takes_the_place_of_the_farthest() {
    let mut pair = Pair::with(0.1, |settings| settings.max_characters = 10);
    let row = (0..30).rev().map(|x| Spawn::at([5.0 + x as f32, 0.0, 0.0]));
    let mut crowd = pair.server.spawn(pair.kind, row).unwrap();
    pair.run(30);
    pair.link.assert_has(&crowd[20..]);
    crowd.push(pair.spawn(Spawn::at([0.0; 3])));
    assert_eq!(reasons(&pair.run(300)), [LeftReason::NoRoom]);
    pair.link.assert_has(&crowd[21..]);
}

#[test]
fn one_who_is_listed_first_takes_the_place_of_the_last() {
    let mut pair = Pair::with(0.0, |settings| settings.max_characters = 3);
    let crowd = square(&mut pair, 2, Goal::Stand);
    for listed in [&crowd[1..], &crowd, &crowd, &crowd] {
        pair.link.replicator.write_some(&pair.server, listed, |packet| {
            pair.link.replica.read(&mut pair.link.client, packet, &mut Vec::new()).unwrap()
        });
        pair.link.replicator.read(&pair.link.replica.reply().unwrap()).unwrap();
    }
    pair.link.assert_has(&crowd[..3]);
}

#[test]
fn writing_more_often_than_stepping_sends_no_more_and_a_paused_world_is_still_sent() {
    let mut pair = Pair::with(0.0, |settings| settings.bits_per_second = 200_000.0);
    square(&mut pair, 50, Goal::Direction([1.0, 0.0]));
    let mut bits = [0; 2];
    for (bits, is_paused) in bits.iter_mut().zip([false, true]) {
        // Ten seconds at 60 Hz.
        for frame in 0..600 {
            if frame % 3 == 0 && !is_paused {
                pair.server.step(0.05).unwrap();
            }
            let count = |packet: &[u8]| *bits += 8 * packet.len();
            pair.link.replicator.write(&pair.server, [0.0; 3], count).unwrap();
        }
    }
    assert!(bits.iter().all(|bits| (1_000_000..2_200_000).contains(bits)), "{bits:?}");
}
