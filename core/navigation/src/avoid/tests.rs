use glam::Vec2;
use proptest::prelude::*;
use teem_table::random::Random;
use teem_table::testing::{every_level, seeded};
use teem_table::workers::Workers;

use super::blocks::Blocks;
use super::rules::{Plane, dot};
use super::*;
use crate::level::{Level, NONE};

/// A crowd of mixed sizes and priorities, some of it overlapping, on one point or on another floor.
fn random_crowd(
    random: &mut Random,
    count: usize,
    side: f32,
    level: Option<&Level>,
) -> (Index, Vec<Agent>, Vec<Intent>) {
    let mut agents: Vec<Agent> = Vec::new();
    let mut intents: Vec<Intent> = Vec::new();
    let floors = 1 + random.below(2);
    let sizes = [1, 4][random.below(2)];
    let has_giants = random.below(3) == 0;
    while agents.len() < count {
        let mut pair = |reach: f32| [0; 2].map(|_| random.between(-reach, reach));
        let mut position = pair(side);
        let velocity = pair(1.5);
        let wanted = pair(1.5);
        if let Some(last) = agents.last()
            && random.below(20) == 0
        {
            position = last.position;
        }
        let mut surface = NONE;
        if let Some(level) = level {
            let Some(place) = level.0.locate(position.into(), None, 0.0) else { continue };
            surface = place.triangle;
        }
        let radius = [0.2, 0.25, 0.25, 0.7][random.below(sizes)];
        let radius =
            if has_giants && random.below(60) == 0 { random.between(1.0, 9.0) } else { radius };
        let priority = [1.0, 1.0, 1.0, 5.0, IMMOVABLE][random.below(5)];
        agents.push(Agent {
            position,
            velocity,
            radius,
            priority,
            rank: random.below(3) as f32,
            stall: random.unit(),
        });
        intents.push(Intent {
            wanted: if random.below(5) == 0 { [0.0; 2] } else { wanted },
            height: 3.0 * random.below(floors) as f32,
            surface,
        });
    }
    let mut index = Index::default();
    index.build(&Workers::single(teem_simd::Level::best()), &agents, &intents, 3.0);
    (index, agents, intents)
}

fn avoid_all(
    workers: &Workers,
    index: &Index,
    walls: Option<Walls>,
    movement: &Movement,
    agents: &mut [Agent],
    intents: &[Intent],
) {
    let mut stirring = Stirring::default();
    stirring.resize(agents.len());
    let crowd = kernel::Crowd { agents, intents, stirring: &stirring };
    kernel::update(workers, (index, &Schedule::default()), walls, movement, 0.03, crowd);
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_kernel_matches_the_reference(seed: u32, count in 1..1300_usize, density in 0.02..4.0_f32, walls: bool, preset in 0..4_usize) {
        let side = (count as f32 / density).sqrt().max(4.0) / 2.0;
        let square = |reach: f32| vec![[-reach, -reach], [reach, -reach], [reach, reach], [-reach, reach]];
        let level = walls.then(|| Level::from_outline(&square(side), &[square(0.3 * side)]).unwrap());
        let (index, agents, intents) = random_crowd(&mut Random(seed), count, side, level.as_ref());
        let mesh = level.as_ref().map(|level| Walls { mesh: &level.0, barred: &[] });
        let narrowing = Movement { narrowing: 0.2, ..Movement::game() };
        let movement = [Movement::game(), narrowing, Movement::pedestrian(), Movement::brisk()][preset];
        let expected: Vec<Outcome> = (0..count).map(|place| reference::update((&index, &intents), mesh, &movement, 0.03, place)).collect();
        for workers in every_level() {
            let mut agents = agents.clone();
            avoid_all(&workers, &index, mesh, &movement, &mut agents, &intents);
            for (place, expected) in expected.iter().enumerate() {
                let found = &agents[index.number(place)].outcome();
                prop_assert!(bytemuck::bytes_of(found) == bytemuck::bytes_of(expected), "{place}: {found:?} is not {expected:?}");
            }
        }
    }

    #[test]
    fn a_mended_index_is_the_same_as_a_new_one(seed: u32) {
        let workers = Workers::single(teem_simd::Level::best());
        let mut random = Random(seed);
        let (mut index, mut agents, mut intents) = random_crowd(&mut random, 4400, 40.0, None);
        for _ in 0..6 {
            let mut stirring = Stirring::default();
            stirring.resize(agents.len());
            stirring.settle();
            let mut moved = [teem_table::Outbox::default()];
            moved[0].fit(agents.len(), 1);
            for number in (random.below(40)..agents.len()).step_by(1 + random.below(400)) {
                let agent = &mut agents[number];
                moved[0].list_of(number).push(Moved { number: number as u32, from: agent.is_present().then_some(agent.position) });
                let stride = [0.05, 20.0][random.below(2)];
                agent.position = agent.position.map(|part| (part + random.between(-stride, stride)).clamp(-40.0, 40.0));
                agent.radius = if random.below(9) == 0 { -1.0 } else { 0.25 };
                intents[number].height = intents[random.below(4400)].height;
                stirring.rouse(number);
            }
            let members = Members { agents: &agents, intents: &intents, blocks: None };
            index.update(&workers, members, 3.0, Some(Changes { stirring: &stirring, moved: &mut moved }));
            let mut new = Index::default();
            new.build(&workers, &agents, &intents, 3.0);
            let padded = ..new.count() + blocks::BATCH;
            prop_assert!(index.keys == new.keys && index.agents[padded] == new.agents[padded] && index.heights == new.heights);
        }
    }

    #[test]
    fn the_linear_programs_find_what_trying_every_velocity_finds(seed: u32) {
        let mut random = Random(seed);
        let plane = |_| Plane { normal: Vec2::from_angle(random.between(-3.2, 3.2)).into(), offset: random.between(-1.0, 0.4) };
        let planes = [0; 7].map(plane);
        let preferred = Vec2::new(1.2, 0.3);
        let breach = |velocity: Vec2| planes.iter().map(|plane| plane.offset - dot(plane.normal, velocity.into())).fold(0.0, f32::max);
        let grid = || (0..301 * 301).map(|cell| Vec2::new((cell % 301) as f32, (cell / 301) as f32) / 100.0 - 1.5).filter(|velocity| velocity.length() <= 1.5);
        match reference::solve(&planes, preferred.into(), 1.5) {
            Ok(found) => {
                let allowed = grid().filter(|&velocity| breach(velocity) == 0.0);
                let best = allowed.map(|velocity| velocity.distance(preferred)).fold(f32::MAX, f32::min);
                prop_assert!(breach(found.into()) < 1e-4 && preferred.distance(found.into()) <= best + 1e-4);
            }
            Err(so_far) => {
                let found = reference::relax(&planes, 0, so_far, 1.5);
                let least = grid().map(breach).fold(f32::MAX, f32::min);
                prop_assert!(least > 0.0 && breach(found.into()) <= least + 1e-3);
            }
        }
    }
}

#[test]
fn work_follows_the_agents_and_not_the_empty_ground_between() {
    let comparisons = |gap: f32| {
        let agent = |index: usize| Agent {
            position: [
                (index % 20) as f32 + gap * (index / 400) as f32,
                (index % 400 / 20) as f32 + gap * (index / 400) as f32,
            ],
            ..Agent::default()
        };
        let mut index = Index::default();
        index.build(
            &Workers::single(teem_simd::Level::best()),
            &(0..800).map(agent).collect::<Vec<_>>(),
            &[Intent::default(); 800],
            3.0,
        );
        let mut blocks = Blocks::new(&index);
        blocks.start(0..800);
        let blocks = std::iter::from_fn(
            || teem_simd::dispatch!(teem_simd::Level::best(), simd => blocks.next::<teem_simd::Floats<_>>(simd)),
        );
        blocks.flat_map(|block| block.windows).map(|window| window.len() * 8).sum::<usize>()
    };
    assert!(comparisons(5000.0) < 800 * 100 && comparisons(5000.0) < comparisons(30.0) * 11 / 10);
}

#[test]
fn a_heap_too_deep_to_search_parts_the_same_way_at_any_width() {
    let (index, agents, intents) = random_crowd(&mut Random(1), 5000, 2.5, None);
    let mut outcomes = every_level().map(|workers| {
        let mut agents = agents.clone();
        avoid_all(&workers, &index, None, &Movement::game(), &mut agents, &intents);
        agents
    });
    let first = outcomes.next().unwrap();
    assert!(first != agents && outcomes.all(|other| other == first));
}
