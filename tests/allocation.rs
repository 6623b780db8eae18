//! A steady tick allocates nothing, and a long run leaks nothing. This is a binary of its own because it counts the
//! whole process.

use std::alloc::System;
use std::collections::VecDeque;
use std::sync::Mutex;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use teem::{
    Area, Character, Command, Goal, Item, ItemInput, ItemSettings, Level, Machine, Overrides,
    Poses, Queuing, Sample, Scenario, Simulation, Spawn, Trap, View, World, WorldSettings,
};
use teem_table::random::Random;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// Held by the test that is counting.
static ALONE: Mutex<()> = Mutex::new(());

const TICKS: usize = 200;

/// Counts again if the first count is not zero. The test harness allocates once, when a test has run for a minute,
/// whereas what Teem allocates shows in both runs.
fn allocations(name: &str, threads: usize) -> usize {
    if allocations_once(name, threads) == 0 { 0 } else { allocations_once(name, threads) }
}

fn allocations_once(name: &str, threads: usize) -> usize {
    let mut overrides = Overrides::default();
    overrides.agents = Some(3000);
    overrides.threads = threads;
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
    let _alone = ALONE.lock();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    // Threads allocate as they start, so wait for them all.
    pool.broadcast(|_| rayon::yield_now());
    // The siege and the town are left out: they never settle, as something in them is always used for the first time.
    // The market has the same features in a steady state.
    let steady = Scenario::built_in_names().filter(|name| !["siege", "town"].contains(name));
    for name in steady.chain(["scenarios/parade.toml", "scenarios/market.toml"]) {
        for threads in [0, 1, 2] {
            assert_eq!(allocations(name, threads), 0, "{name}, {threads} threads");
        }
        assert_eq!(pool.install(|| allocations(name, 0)), 0, "{name}, in a pool");
    }
}

/// In every tick, someone comes with a goal of their own, a timer and one thing more, and someone goes.
#[test]
fn a_hundred_thousand_ticks_of_coming_and_going_keep_memory_flat_and_values_finite() {
    let _alone = ALONE.lock();
    let square = |low, high| vec![[low, low], [high, low], [high, high], [low, high]];
    let mut settings = WorldSettings::default();
    settings.level = Some(Level::from_outline(&square(0.0, 30.0), &[square(13.0, 17.0)]).unwrap());
    settings.threads = 1;
    let mut world = World::new(&settings).unwrap();
    let kind = world.add_kind(&Character::person(), &Machine::stroll()).unwrap();
    let rifle = world.add_item(&Item::new(ItemSettings::rifle()).unwrap());
    let name = world.add_field("name", "").unwrap();
    let mut random = Random(1);
    let mut poses = Poses::default();
    let mut crowd = VecDeque::new();
    let region = Region::new(ALLOCATOR);
    let mut held = Vec::with_capacity(10);

    for tick in 1..=100_000_u32 {
        let mut point = || [random.between(1.0, 12.0), random.between(1.0, 28.0)];
        let [x, z] = point();
        let [across, along] = point();
        let area = Area::new([across + 17.0, along], [across + 18.0, along + 1.0]);
        let spawn = Spawn::at([x, 0.0, z]);
        let spawn = match (tick % 7, crowd.back()) {
            (0, _) => spawn.fed(),
            (1, Some(&leader)) => spawn.goal(Goal::Follow(leader, 1.5)),
            (2, _) => spawn.goal(Goal::Exit(Area::new([0.0, 0.0], [3.0, 30.0]))),
            (3, _) => spawn.goal(Goal::Wander(area)),
            _ => spawn.goal(Goal::Reach(area)),
        };
        let handle = world.spawn(kind, [spawn]).unwrap()[0];
        world.set_timer(random.between(0.0, 6.0), tick, Some(handle)).unwrap();
        match tick % 7 {
            0 => {
                let sample = Sample::new(world.time(), [across, 0.0, along], 0.0);
                world.sender().send(handle, Command::Sample(sample));
            }
            3 => _ = world.add_trap(Trap::around(handle, 2.0)).unwrap(),
            4 => _ = world.set_field(handle, name, &*tick.to_string()).unwrap(),
            5 => {
                let mut animate = world.animate(handle).unwrap();
                animate.queue_action("wave", Queuing::default()).unwrap();
            }
            _ => {
                let mut equipment = world.equip(handle).unwrap();
                equipment.mount(0, rifle).unwrap();
                equipment.set_input(0, ItemInput::Trigger, true).unwrap();
            }
        }
        crowd.push_back(handle);
        if crowd.len() > 100 {
            world.despawn(&[crowd.swap_remove_front(random.below(50)).unwrap()]).unwrap();
        }
        world.step(1.0 / 30.0).unwrap();
        // Some have left by the exit.
        crowd.retain(|&handle| world.contains(handle));

        if tick % 10 == 0 {
            world.pose(&View::default(), &mut poses).unwrap();
            let joints = poses.batches().flat_map(|batch| bytemuck::cast_slice(batch.joints()));
            let bodies = world.statuses().flat_map(|status| [status.position, status.velocity]);
            assert!(joints.copied().chain(bodies.flatten()).all(f32::is_finite), "tick {tick}");
        }
        if tick % 10_000 == 0 {
            held.push(region.change().bytes_allocated - region.change().bytes_deallocated);
        }
    }
    println!("bytes held, every 10,000 ticks: {held:?}");
    // A leak of one byte for each who came would be 70,000.
    assert!(world.len() > 90 && held[9] < held[2] + 35_000, "{held:?}");
}

#[test]
fn a_file_that_claims_too_many_vertices_is_refused_before_the_memory_is_taken() {
    let _alone = ALONE.lock();
    // Each node's mesh is within the limit, and the padding gives the file room for much data.
    let file = serde_json::json!({
        "asset": { "version": "2.0", "copyright": " ".repeat(200_000) },
        "nodes": [{ "mesh": 0 }, { "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{ "componentType": 5126, "type": "VEC3", "count": 3_000_000 }],
    });
    let region = Region::new(ALLOCATOR);
    let error = teem::parse_gltf(file.to_string().as_bytes(), "a.gltf").unwrap_err();
    assert!(error.cause.contains("6000000 vertices"), "{error}");
    assert!(region.change().bytes_allocated < 5_000_000);
}
