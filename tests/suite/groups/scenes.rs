//! The built-in siege and town, which use all of it at once.

use std::collections::BTreeSet;

use teem::groups::Holder;
use teem::{Overrides, Scenario, Simulation};

use super::*;

fn overrides(agents: Option<usize>, threads: usize) -> Overrides {
    let mut overrides = Overrides::default();
    overrides.agents = agents;
    overrides.threads = threads;
    overrides
}

/// Runs a built-in scenario, and gives the states that anyone was in. Every few seconds a twin on other threads is restored
/// from it, and must then do the same.
fn watch(
    name: &str,
    agents: usize,
    ticks: usize,
    mut check: impl FnMut(&World),
) -> BTreeSet<String> {
    let scenario = Scenario::built_in(name).unwrap();
    let mut simulation = Simulation::new(&scenario, &overrides(Some(agents), 1)).unwrap();
    let resume = |from: &Simulation| {
        Simulation::resume(&from.snapshot().unwrap(), None, &overrides(None, 3)).unwrap()
    };
    let mut twin = resume(&simulation);
    let mut states = BTreeSet::new();
    for tick in 0..ticks {
        if tick % 150 == 20 {
            twin = resume(&simulation);
        }
        run(&mut simulation, 1);
        if (20..80).contains(&(tick % 150)) {
            run(&mut twin, 1);
            assert_eq!(twin.world().events(), simulation.world().events(), "tick {tick}");
            assert_eq!(twin.world().state_hash(), simulation.world().state_hash(), "tick {tick}");
        }
        states.extend(simulation.world().statuses().map(|status| status.state.to_owned()));
        check(simulation.world());
    }
    states
}

#[test]
fn in_the_siege_blocks_pass_the_gate_and_fight_until_a_side_routs() {
    let mut through = 0;
    let states = watch("siege", 320, 2700, |world| {
        let is_through = |status: &teem::world::Status| status.position[2] > 12.0 && !status.ghost;
        through = through.max(world.statuses().filter(is_through).count());
    });
    assert!(
        ["fire", "blow", "fall", "rout"].iter().all(|state| states.contains(*state)),
        "{states:?}"
    );
    assert!(through > 140, "{through}");
}

#[test]
fn in_the_town_people_queue_sit_cross_and_all_flee() {
    let mut served = 0;
    let mut seated = 0;
    let mut remaining = 0;
    let states = watch("town", 200, 4500, |world| {
        for event in world.events() {
            served += usize::from(matches!(event, Event::Served { .. }));
            seated += usize::from(matches!(event, Event::SeatEntered { .. }));
            assert!(!matches!(event, Event::Unreachable { .. }), "{event:?}");
        }
        remaining =
            world.statuses().filter(|status| world.hull(status.handle).unwrap().is_none()).count();
    });
    assert!(["wait", "cross", "flee"].iter().all(|state| states.contains(*state)), "{states:?}");
    assert!(served > 10 && seated > 10, "{served} served, {seated} seated");
    assert_eq!(remaining, 0);
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn a_character_of_ones_own_borrows_the_clips_to_sit_with() {
    let mut overrides = overrides(Some(200), 1);
    overrides.character = Some(crate::data("gltf/Mannequin/AnimationLibrary_Godot_Standard.gltf"));
    let mut town = Simulation::new(&Scenario::built_in("town").unwrap(), &overrides).unwrap();
    run(&mut town, 1200);
    let world = town.world();
    let eyes = |seated: bool| {
        let is_so = |one: &Handle| {
            let slot = world.slot(*one).unwrap().filter(|slot| slot.is_in);
            slot.is_some_and(|slot| matches!(slot.holder, Holder::Seat(_)) == seated)
        };
        let person = town.handles().iter().copied().find(is_so).unwrap();
        world.node_placement(person, "eye").unwrap().position[1]
    };
    assert!(eyes(true) < 0.87 * eyes(false), "{} and {}", eyes(true), eyes(false));
}
