//! Random levels, on which everything changes at once.

use glam::Vec2;
use teem::levels::{Ground, Link};
use teem::movement::{Progress, Region, Route};
use teem::{
    Area, BarrierId, Character, Command, Goal, Handle, Level, Machine, SimdLevel, Spawn, World,
    WorldSettings,
};
use teem_table::random::Random;

pub(super) const SIDE: f32 = 60.0;

pub(super) fn slab(random: &mut Random, longest: f32) -> Vec<[f32; 2]> {
    let middle = Vec2::new(random.between(0.0, SIDE), random.between(0.0, SIDE));
    let turn = Vec2::from_angle(random.between(0.0, 3.0) * random.below(2) as f32);
    let size = Vec2::new(random.between(0.1, 1.5), random.between(0.5, longest));
    let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
    corners.map(|corner| (middle + turn.rotate(size * Vec2::from(corner))).to_array()).into()
}

/// A point with room for a body.
fn spot(level: &Level, random: &mut Random) -> [f32; 3] {
    loop {
        let point = [random.between(0.0, SIDE), 0.0, random.between(0.0, SIDE)];
        if level.clearance(point, 0.7).is_ok_and(|metres| metres >= 0.7) {
            return point;
        }
    }
}

fn area_at([x, _, z]: [f32; 3], reach: f32) -> Area {
    Area::new([x - reach, z - reach], [x + reach, z + reach])
}

fn level(random: &mut Random) -> Level {
    let outline = [[0.0, 0.0], [SIDE, 0.0], [SIDE, SIDE], [0.0, SIDE]];
    let bare =
        Level::from_outline(&outline, &Vec::from_iter((0..40).map(|_| slab(random, 7.0)))).unwrap();
    let ground = |index: usize| {
        let ground = Ground::new(area_at(spot(&bare, random), random.between(1.0, 5.0)));
        match index % 3 {
            0 => ground.speed(random.between(0.4, 2.0)),
            1 => ground.cost(random.between(0.5, 5.0)),
            _ => ground.except(2),
        }
    };
    let grounds = Vec::from_iter((0..6).map(ground));
    let link = |index: usize| {
        let link =
            Link::new(spot(&bare, random), spot(&bare, random)).speed(random.between(1.0, 8.0));
        if index == 0 { link.one_way() } else { link }
    };
    let links = Vec::from_iter((0..3).map(link));
    bare.with_ground(&grounds).unwrap().with_links(&links).unwrap()
}

fn world(level: &Level, threads: usize, simd: SimdLevel, search_budget: u32) -> World {
    let mut settings = WorldSettings::default();
    settings.level = Some(level.clone());
    settings.threads = threads;
    settings.simd = simd;
    settings.search_budget = search_budget;
    let mut world = World::new(&settings).unwrap();
    let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
    let mut random = Random(1);
    let spawn = |index: u32| {
        Spawn::at(spot(level, &mut random))
            .radius(random.between(0.15, 0.45))
            .groups(1 << (index % 2))
    };
    world.spawn(kind, Vec::from_iter((0..60).map(spawn))).unwrap();
    world
}

/// Makes one random change to a world: to a barrier, a goal or someone's groups.
fn meddle(world: &mut World, level: &Level, barriers: &mut Vec<BarrierId>, random: &mut Random) {
    let handles: Vec<Handle> = world.statuses().map(|status| status.handle).collect();
    let [someone, other] = [0; 2].map(|_| handles[random.below(handles.len())]);
    let area = area_at(spot(level, random), 0.5);
    let command = match random.below(12) {
        0 => {
            barriers
                .push(world.add_barrier(&slab(random, 5.0), None, random.below(2) == 0).unwrap());
            return;
        }
        1..=3 if !barriers.is_empty() => {
            let barrier = barriers[random.below(barriers.len())];
            world.set_barrier(barrier, random.below(2) == 0).unwrap();
            return;
        }
        4 if barriers.len() > 5 => {
            world.remove_barrier(barriers.swap_remove(random.below(5))).unwrap();
            return;
        }
        5 => Command::SetGoal(Goal::Follow(other, 1.0)),
        6 => Command::SetGoal(Goal::Flee(other, 30.0)),
        7 => Command::SetGoal(Goal::Approach(area_at(
            [random.between(-9.0, 70.0), 0.0, random.between(0.0, SIDE)],
            0.3,
        ))),
        8 => Command::SetGoal(Goal::Wander(area_at(spot(level, random), 12.0))),
        9 => Command::SetGroups(1 << random.below(2)),
        _ => Command::SetGoal(Goal::Reach(area)),
    };
    world.apply(someone, command).unwrap();
}

pub(super) fn seeds() -> std::ops::Range<u32> {
    0..std::env::var("TEEM_SEEDS").map_or(4, |count| count.parse().unwrap())
}

/// One of two worlds to which the same changes are made.
struct Twin {
    world: World,
    barriers: Vec<BarrierId>,
    random: Random,
}

#[test]
fn a_world_that_keeps_changing_repeats_on_any_threads_and_through_snapshots() {
    for seed in seeds() {
        let level = level(&mut Random(seed));
        let budget = [100, 250_000][seed as usize % 2];
        let mut twins =
            [(1, SimdLevel::Baseline), (3, SimdLevel::Auto)].map(|(threads, simd)| Twin {
                world: world(&level, threads, simd, budget),
                barriers: Vec::new(),
                random: Random(seed),
            });
        for tick in 0..600 {
            for Twin { world, barriers, random } in &mut twins {
                meddle(world, &level, barriers, random);
                world.step(1.0 / 30.0).unwrap();
                assert!(world.search_steps() <= budget);
            }
            if tick % 13 == 0 {
                let snapshot = twins[1].world.snapshot();
                twins[1]
                    .world
                    .restore(&snapshot)
                    .unwrap_or_else(|error| panic!("seed {seed}, tick {tick}: {error}"));
                assert_eq!(
                    twins[0].world.state_hash(),
                    twins[1].world.state_hash(),
                    "seed {seed}, tick {tick}"
                );
            }
        }
    }
}

#[test]
fn once_the_changes_stop_everyone_who_has_a_way_arrives_and_the_rest_are_told() {
    // In 162, two meet at a niche. In 246, a way among slivers is one that no body can keep to. In the last three, slivers
    // run through a narrow gap.
    for seed in seeds().chain([162, 246, 525, 651, 854]) {
        let mut random = Random(seed);
        let level = level(&mut random);
        let mut world = world(&level, 1, SimdLevel::Auto, 250_000);
        let mut barriers = Vec::new();
        for _ in 0..300 {
            meddle(&mut world, &level, &mut barriers, &mut random);
            world.step(1.0 / 30.0).unwrap();
        }
        let handles: Vec<Handle> = world.statuses().map(|status| status.handle).collect();
        let goals = Vec::from_iter(handles.iter().map(|_| spot(&level, &mut random)));
        for (&handle, &goal) in handles.iter().zip(&goals) {
            world.apply(handle, Command::SetGoal(Goal::Exit(area_at(goal, 0.3)))).unwrap();
        }
        (0..30 * 400).for_each(|_| world.step(1.0 / 30.0).unwrap());
        for (&handle, &goal) in handles.iter().zip(&goals) {
            let Ok(status) = world.status(handle) else { continue };
            let mut settings = teem::PathSettings::default();
            // A gap that it only just fits may be taken for none.
            settings.radius = 1.1 * status.radius;
            settings.groups = status.groups;
            let path = world.level().unwrap().path(status.position, goal, &settings);
            assert!(
                status.progress == Progress::NoWay && path.is_err(),
                "seed {seed}: {status:?} to {goal:?}: {path:?} {:?}",
                world.intent(handle)
            );
        }
    }
}

#[test]
fn a_goal_that_is_mostly_inside_a_wall_is_reached_by_a_body_too_broad_to_enter_it() {
    for seed in 0..80 {
        let mut random = Random(seed);
        let turn = Vec2::from_angle(random.between(0.0, 1.5));
        let block = [[0.0, -3.0], [2.0, -3.0], [2.0, 3.0], [0.0, 3.0]];
        let block = block.map(|corner| turn.rotate(corner.into()).to_array());
        let outline = [[-9.0, -9.0], [9.0, -9.0], [9.0, 9.0], [-9.0, 9.0]];
        let mut settings = WorldSettings::default();
        settings.level = Some(Level::from_outline(&outline, &[]).unwrap());
        let mut world = World::new(&settings).unwrap();
        world.add_barrier(&block, None, true).unwrap();
        let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
        let middle = turn.rotate(Vec2::new(random.between(0.0, 0.2), random.between(-3.0, 3.0)));
        let exit = if seed % 2 == 0 {
            Goal::Exit(area_at([middle.x, 0.0, middle.y], 0.3))
        } else {
            let strip = [[-0.2, -2.0], [0.5, -2.0], [0.5, 2.0], [-0.2, 2.0]];
            let strip = Region::polygon(&strip.map(|corner| turn.rotate(corner.into()).to_array()));
            Goal::Route(world.add_route(&Route::new().to(strip.unwrap()).then_leave()).unwrap())
        };
        let start = [-6.0, 0.0, random.between(-6.0, 6.0)];
        world.spawn(kind, [Spawn::at(start).radius(0.43).goal(exit)]).unwrap();
        (0..30 * 20).for_each(|_| world.step(1.0 / 30.0).unwrap());
        assert!(world.is_empty(), "seed {seed}: {:?}", world.statuses().next());
    }
}
