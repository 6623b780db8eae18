//! The same scenario and seed give the same bits, whatever runs them.

#[path = "../platforms/pinned.rs"]
mod pinned;

use std::path::Path;

use teem::{Event, Overrides, Poses, Scenario, SimdLevel, Simulation, View};

use crate::run;

fn simulate(name: &str, seed: u64, threads: usize, simd: SimdLevel) -> Simulation {
    let mut overrides = Overrides::default();
    // Several chunks, the last of them ragged.
    overrides.agents = Some(5003);
    overrides.seed = Some(seed);
    overrides.threads = threads;
    overrides.simd = simd;
    Simulation::new(&Scenario::built_in(name).unwrap(), &overrides).unwrap()
}

#[test]
fn threads_and_simd_levels_change_no_event_and_no_bit_of_state() {
    for name in Scenario::built_in_names() {
        let by_threads = [2, 7].map(|threads| (threads, SimdLevel::Auto));
        let ways = SimdLevel::available().into_iter().map(|simd| (1, simd)).chain(by_threads);
        let mut twins: Vec<_> =
            ways.map(|(threads, simd)| simulate(name, 1, threads, simd)).collect();
        for tick in 0..120 {
            twins.iter_mut().for_each(|twin| run(twin, 1));
            assert!(
                twins.iter().all(|twin| twin.world().events() == twins[0].world().events()),
                "{name}, tick {tick}"
            );
        }
        assert!(twins.iter().all(|twin| twin.state_hash() == twins[0].state_hash()), "{name}");
    }
}

/// Only a crowd this large is sorted on several threads, is posed in larger tasks, and frees the
/// memory that a burst of events took.
#[test]
fn a_large_crowd_loses_no_event_and_is_posed_as_each_would_be_alone() {
    let [one, three] = [1, 3].map(|threads| {
        let mut overrides = Overrides::default();
        overrides.agents = Some(140_003);
        overrides.threads = threads;
        let mut simulation =
            Simulation::new(&Scenario::built_in("streams").unwrap(), &overrides).unwrap();
        let mut entered = 0;
        for _ in 0..4 {
            run(&mut simulation, 1);
            entered += simulation
                .world()
                .events()
                .iter()
                .filter(|event| matches!(event, Event::StateEntered { .. }))
                .count();
        }
        assert_eq!(entered, 140_003);
        simulation
    });
    assert_eq!(one.state_hash(), three.state_hash());

    // About a hundred of them are posed again on their own.
    const STRIDE: usize = 1373;
    const JOINTS: usize = 24;
    let mut all = Poses::default();
    let mut some = Poses::default();
    three.world().pose(&View::default(), &mut all).unwrap();
    let all = all.batches().next().unwrap();
    let chosen: Vec<_> = all.handles().iter().copied().step_by(STRIDE).collect();
    three.world().pose(&View::only(&chosen), &mut some).unwrap();
    let some = some.batches().next().unwrap();
    assert!(some.instances().iter().eq(all.instances().iter().step_by(STRIDE)));
    assert!(some.joints().chunks(JOINTS).eq(all.joints().chunks(JOINTS).step_by(STRIDE)));
}

#[test]
fn another_seed_gives_another_crowd() {
    let [first, second] = [1, 2].map(|seed| {
        let mut simulation = simulate("plaza", seed, 0, SimdLevel::Auto);
        run(&mut simulation, 90);
        simulation
    });
    assert_ne!(first.state_hash(), second.state_hash());
    assert!(
        first
            .world()
            .statuses()
            .zip(second.world().statuses())
            .all(|(a, b)| a.position != b.position)
    );
}

/// `tests/platforms/run` holds other platforms to the same lists.
#[track_caller]
fn check_pinned(list: &str, folder: &Path) {
    let list = std::fs::read_to_string(Path::new("tests/platforms/runs").join(list)).unwrap();
    if let Err(faults) = pinned::check(&list, folder, &Default::default()) {
        panic!("these runs are not as pinned:\n{faults}");
    }
}

#[test]
fn the_pinned_runs_give_their_hashes() {
    check_pinned("pure.toml", Path::new(""));
}

#[test]
#[cfg(all(feature = "fbx", feature = "lua"))]
fn the_pinned_runs_of_scripts_and_fbx_give_their_hashes() {
    check_pinned("with_c.toml", Path::new(""));
}

#[test]
#[ignore = "needs the outside data"]
fn the_pinned_runs_of_real_characters_and_levels_give_their_hashes() {
    check_pinned("outside.toml", &crate::data(""));
}
