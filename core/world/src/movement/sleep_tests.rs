//! Sleep saves work, and changes no result.

use proptest::prelude::*;
use teem_table::random::Random;
use teem_table::testing::seeded;
use teem_table::{Marks, Reader};

use crate::{
    Action, Area, Character, Command, Focus, Goal, Handle, Hull, Level, Machine, Movement, Spawn,
    World, WorldSettings,
};

const DT: f32 = 1.0 / 30.0;
/// Metres between those who stand.
const SPACING: f32 = 1.2;

fn square([x, z]: [f32; 2], reach: f32) -> Vec<[f32; 2]> {
    vec![
        [x - reach, z - reach],
        [x + reach, z - reach],
        [x + reach, z + reach],
        [x - reach, z + reach],
    ]
}

/// Two kinds who stand in a square of `side` by `side`, one of them with manners.
fn standing(side: usize, has_level: bool) -> (World, Vec<Handle>) {
    let half = side as f32 * SPACING / 2.0;
    let level =
        has_level.then(|| Level::from_outline(&square([half; 2], half + 1.0), &[]).unwrap());
    let mut world =
        World::new(&WorldSettings { threads: 1, level, ..WorldSettings::default() }).unwrap();
    let mut handles = Vec::new();
    for parity in 0..2 {
        let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
        let spot =
            |index: usize| [(index % side) as f32 * SPACING, 0.0, (index / side) as f32 * SPACING];
        let spawns = (parity..side * side).step_by(2).map(|index| Spawn::at(spot(index)));
        handles.extend(world.spawn(kind, spawns).unwrap());
    }
    world.apply(handles[0], Command::PlayAction(0)).unwrap();
    (world, handles)
}

/// Leaves it as a restored world is: with nothing remembered of earlier steps.
fn wake(world: &mut World) {
    world.crowd.index = Default::default();
    world.crowd.tables.iter_mut().for_each(|table| _ = table.bodies.blocks_mut());
}

/// How many stir, and how many blocks the matcher has yet to settle.
fn activity(world: &mut World) -> [usize; 2] {
    let mut neighbourhood = world.crowd.index.take();
    let stirring = neighbourhood.stirring.count();
    world.crowd.index.put_back(neighbourhood);
    let marks = world.crowd.tables.iter().flat_map(|table| table.animation.matchers.marks());
    [stirring, marks.filter(|marks: &&Marks| marks.is_for(Reader::Matcher)).count()]
}

/// Does one of the things that can concern someone who sleeps. Some are refused, which is the same for any twin.
fn disturb(world: &mut World, handles: &[Handle], side: usize, mut random: Random) {
    let extent = (side - 1) as f32 * SPACING;
    let point = [0; 2].map(|_| random.between(0.0, extent));
    let position = [point[0], 0.0, point[1]];
    let handle = handles[random.below(handles.len())];
    let command = match random.below(18) {
        0 => Command::SetGoal(Goal::Reach(Area::new(point, [point[0] + 1.0, point[1] + 1.0]))),
        1 => Command::Teleport(position),
        2 => Command::SetRadius([0.3, 1.1, 4.0][random.below(3)]),
        3 => Command::Despawn,
        4 => Command::Push([2.0, 0.0, 1.0]),
        5 => Command::Face(random.between(-3.0, 3.0)),
        6 => Command::SetCapabilities(Action::WAVE),
        7 => Command::StandGround(true),
        8 => Command::SetHull(Some(Hull::capsule(4.0, 1.5))),
        9 => Command::SetVelocity([0.0, 0.0, 1.0]),
        10 => Command::PlayAction(1),
        11 => Command::TakeControl,
        12 => return drop(world.add_barrier(&square(point, 0.4), None, true)),
        13 => {
            return world
                .set_movement([Movement::game(), Movement::pedestrian()][random.below(2)])
                .unwrap();
        }
        14 => return world.set_foci(&[Focus::new(point, 5.0)][..random.below(2)]).unwrap(),
        15 => return world.neighbours().within(position, 1.0, &mut Vec::new()).unwrap(),
        _ => {
            let spawn =
                if random.below(3) == 0 { Spawn::at(position).fed() } else { Spawn::at(position) };
            return drop(world.spawn(world.crowd.tables[2 * random.below(2)].kind, [spawn]));
        }
    };
    _ = world.apply(handle, command);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_crowd_that_sleeps_has_the_bits_of_one_that_never_does(seed: u32, is_large: bool, has_level: bool) {
        // The grid of the large crowd stays the same, so its index is mended.
        let side = if is_large { 66 } else { 30 };
        let (mut sleeping, handles) = standing(side, has_level);
        let (mut waking, _) = standing(side, has_level);
        let mut random = Random(seed);
        for tick in 0..150 {
            let dt = [DT, DT, DT, DT / 2.0, 0.2, 0.0][random.below(6)];
            let cause = Random(random.word());
            let is_disturbed = random.below(8) == 0;
            wake(&mut waking);
            for world in [&mut sleeping, &mut waking] {
                if is_disturbed {
                    disturb(world, &handles, side, cause);
                }
                world.step(dt).unwrap();
            }
            prop_assert_eq!(sleeping.events(), waking.events());
            if tick % 10 == 9 {
                prop_assert_eq!(sleeping.state_hash(), waking.state_hash(), "tick {}", tick);
            }
        }
    }
}

#[test]
fn only_those_near_a_walker_wake_and_all_sleep_again_once_it_has_gone() {
    let (mut world, handles) = standing(66, true);
    let run =
        |world: &mut World, seconds: usize| (0..30 * seconds).for_each(|_| world.step(DT).unwrap());
    run(&mut world, 1);
    assert_eq!(activity(&mut world), [0, 0]);

    let walker = handles[1000];
    world.apply(walker, Command::SetGoal(Goal::Direction([1.0, 0.1]))).unwrap();
    run(&mut world, 5);
    let [stirring, matching] = activity(&mut world);
    assert!((2..60).contains(&stirring) && (1..30).contains(&matching), "{stirring}, {matching}");

    world.despawn(&[walker]).unwrap();
    run(&mut world, 15);
    assert_eq!(activity(&mut world), [0, 0]);
}

#[test]
fn a_crowd_that_has_packed_into_its_goal_falls_asleep() {
    let (mut world, handles) = standing(20, false);
    let goal = Goal::Reach(Area::new([30.0, 8.0], [40.0, 18.0]));
    handles.iter().for_each(|&handle| world.apply(handle, Command::SetGoal(goal)).unwrap());
    (0..30 * 240).for_each(|_| world.step(DT).unwrap());
    assert_eq!(activity(&mut world)[0], 0);
}
