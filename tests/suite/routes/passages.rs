//! Characters who meet in a passage that is too narrow for two.

use std::ops::Range;

use teem::Movement;

use super::meeting::{Meeting, Party};
use crate::start;

const ONE: Party = Party::walkers(1);

/// The seconds that the slowest of some meetings takes. Nobody may be left after ten minutes.
#[track_caller]
fn longest(movement: Movement, seeds: Range<u32>, meeting: impl Fn(u32) -> Meeting) -> f64 {
    let seconds = |seed: u32| {
        meeting(seed).seconds(movement, 600.0).unwrap_or_else(|| panic!("seed {seed} locks"))
    };
    seeds.map(seconds).fold(0.0, f64::max)
}

#[test]
fn one_who_is_pushed_into_a_niche_gets_out() {
    let seconds = longest(Movement::game(), 0..60, Meeting::at_niche);
    assert!(seconds < 120.0, "{seconds}");
}

#[test]
fn two_who_meet_in_a_crooked_passage_both_get_through_whatever_their_priorities() {
    for movement in [Movement::game(), Movement::pedestrian()] {
        for priority in [1.0, 3.0] {
            let seconds = longest(movement, 0..330, |seed| {
                Meeting::random(seed, [ONE.with_priority(priority), ONE])
            });
            assert!(seconds < 120.0, "{seconds} with a priority of {priority}");
        }
    }
}

#[test]
fn runners_get_out_of_niches_and_through_passages_too() {
    let in_niche = longest(Movement::game(), 0..30, |seed| Meeting::at_niche(seed).at_speed(4.0));
    assert!(in_niche < 120.0, "{in_niche}");
    let in_passage =
        longest(Movement::game(), 0..330, |seed| Meeting::random(seed, [ONE; 2]).at_speed(4.0));
    assert!(in_passage < 120.0, "{in_passage}");
}

#[test]
fn two_groups_who_meet_in_a_crooked_passage_all_get_through() {
    let seconds =
        longest(Movement::game(), 0..40, |seed| Meeting::random(seed, [Party::walkers(4); 2]));
    assert!(seconds < 120.0, "{seconds}");
}

#[test]
fn those_who_crawl_get_past_each_other_too() {
    let seconds =
        longest(Movement::game(), 0..20, |seed| Meeting::random(seed, [ONE; 2]).at_speed(0.14));
    assert!(seconds < 400.0, "{seconds}");
}

#[test]
fn carts_get_past_other_carts_and_past_walkers() {
    let cases = [
        ([Party::carts(1); 2], 100),
        ([Party::carts(3); 2], 20),
        ([Party::carts(1), Party::walkers(4)], 40),
    ];
    for movement in [Movement::game(), Movement::pedestrian()] {
        for (parties, count) in cases {
            let seconds = longest(movement, 0..count, |seed| Meeting::random(seed, parties));
            assert!(seconds < 200.0, "{seconds}");
        }
    }
}

/// Walkers who claim priority, and carts that reverse.
#[test]
fn a_meeting_goes_on_from_any_snapshot_as_it_would_have() {
    let text = std::fs::read_to_string("tests/samples/passages.toml").unwrap();
    let mut unbroken = start(&text);
    let mut restored = start(&text);
    while !unbroken.world().is_empty() {
        assert!(unbroken.world().time() < 200.0);
        restored.world_mut().restore(&unbroken.world().snapshot()).unwrap();
        for _ in 0..20 {
            unbroken.world_mut().step(1.0 / 30.0).unwrap();
            restored.world_mut().step(1.0 / 30.0).unwrap();
        }
        assert_eq!(restored.world().state_hash(), unbroken.world().state_hash());
    }
}
