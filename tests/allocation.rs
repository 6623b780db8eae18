//! A steady tick allocates nothing. This is a binary of its own because it counts the whole process.

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use teem::{Overrides, Poses, Scenario, Simulation, View};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const TICKS: usize = 200;

fn allocations(name: &str, threads: usize) -> usize {
    let mut overrides = Overrides::default();
    (overrides.agents, overrides.threads) = (Some(3000), threads);
    let scenario = Scenario::built_in(name).unwrap_or_else(|| Scenario::load(name).unwrap());
    let mut simulation = Simulation::new(&scenario, &overrides).unwrap();
    let mut poses = Poses::default();
    let mut run = |ticks| {
        for _ in 0..ticks {
            simulation.step().unwrap();
            simulation.world().pose(&View::default(), &mut poses).unwrap();
        }
    };
    run(200);
    let region = Region::new(ALLOCATOR);
    run(TICKS);
    region.change().allocations + region.change().reallocations
}

#[test]
fn a_steady_tick_allocates_nothing() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    // Threads allocate as they start, so wait for them all.
    pool.broadcast(|_| rayon::yield_now());
    for name in Scenario::built_in_names().chain(["scenarios/parade.toml"]) {
        for threads in [0, 1, 2] {
            assert_eq!(allocations(name, threads), 0, "{name}, {threads} threads");
        }
        assert_eq!(pool.install(|| allocations(name, 0)), 0, "{name}, in a pool");
    }
}
