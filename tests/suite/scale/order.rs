//! The rows of a large crowd move to stay in an order of place. Users see none of that.

use std::collections::HashMap;

use teem::world::Random;
use teem::{Character, Column, Command, Goal, Handle, Machine, Poses, Spawn, View, World};

use super::{DT, read};

/// Enough that their rows are kept in order.
const COUNT: usize = 17_003;
/// Steps in which every row has had its turn.
const SWEEP: usize = 512;

/// Spots 1.5 m apart, in no order.
fn spots(seed: u64) -> Vec<[f32; 3]> {
    let mut spots = Vec::from_iter(
        (0..COUNT).map(|index| [(index % 130) as f32 * 1.5, 0.0, (index / 130) as f32 * 1.5]),
    );
    let mut random = Random::new(seed, 0);
    (1..COUNT).for_each(|index| spots.swap(index, random.below(index + 1)));
    spots
}

fn standing() -> (World, Vec<Handle>) {
    let mut world = World::default();
    let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
    let handles = world.spawn(kind, spots(1).into_iter().map(Spawn::at)).unwrap();
    (world, handles)
}

/// The mean metres from each row to the next. A view of everyone has them in that order.
fn spread(world: &World) -> f32 {
    let mut poses = Poses::default();
    world.pose(&View::default(), &mut poses).unwrap();
    let instances = poses.batches().next().unwrap().instances();
    let gaps = instances
        .windows(2)
        .map(|pair| glam::Vec3::from(pair[0].position).distance(pair[1].position.into()));
    gaps.sum::<f32>() / instances.len() as f32
}

#[test]
fn a_scattered_crowd_comes_back_into_order_and_each_keeps_its_place_in_lists_and_all_its_values() {
    let (mut world, mut handles) = standing();
    assert_eq!(read(&world, Column::HANDLE), handles);
    assert_eq!(read(&world, Column::POSITION), spots(1));
    assert!(spread(&world) < 10.0);

    let tag = world.add_column("tag", [0_u8; 3]).unwrap();
    let mut tags = Vec::from_iter(
        (0..COUNT as u32).map(|index| [0, 8, 16].map(|shift| (index >> shift) as u8)),
    );
    world.write(tag, &tags).unwrap();
    let mut places = spots(2);
    world.write(Column::POSITION, &places).unwrap();
    world.apply(handles[5], Command::SetUserId(55)).unwrap();
    world.apply(handles[6], Command::SetGroups(6)).unwrap();
    assert!(spread(&world) > 80.0);
    for tick in 0..2 * SWEEP {
        world.step(DT).unwrap();
        if tick % 100 == 0 {
            world.despawn(&[handles.swap_remove(tick + 10)]).unwrap();
            tags.swap_remove(tick + 10);
            places.swap_remove(tick + 10);
        }
    }
    assert!(spread(&world) < 10.0, "{}", spread(&world));

    let snapshot = world.snapshot();
    for _ in 0..2 {
        assert!(world.statuses().map(|status| status.handle).eq(handles.iter().copied()));
        assert!(read(&world, tag) == tags && read(&world, Column::POSITION) == places);
        assert_eq!(world.get(Column::USER_ID, handles[5]).unwrap(), 55);
        assert_eq!(world.get(Column::GROUPS, handles[6]).unwrap(), 6);
        world.restore(&snapshot).unwrap();
    }
}

/// Who is seen, where, and whether it shares its pose.
fn seen(world: &World, view: &View) -> HashMap<Handle, ([f32; 3], bool)> {
    let mut poses = Poses::default();
    world.pose(view, &mut poses).unwrap();
    let mut seen = HashMap::new();
    for batch in poses.batches() {
        let shared = batch.shared();
        for (handles, instances, shares) in [
            (batch.handles(), batch.instances(), false),
            (shared.handles(), shared.instances(), true),
        ] {
            seen.extend(
                handles
                    .iter()
                    .zip(instances)
                    .map(|(&handle, instance)| (handle, (instance.position, shares))),
            );
        }
    }
    assert_eq!(seen.len(), poses.character_count());
    seen
}

#[test]
fn culling_by_tiles_finds_just_those_whom_looking_at_each_finds() {
    let (mut world, handles) = standing();
    world.keep_past(true);
    let mut random = Random::new(3, 0);
    for &handle in &handles {
        world
            .apply(handle, Command::SetGoal(Goal::Direction([random.between(-1.0, 1.0), 1.0])))
            .unwrap();
        world.apply(handle, Command::SetSpeed(random.between(0.0, 8.0))).unwrap();
    }
    world.apply(handles[0], Command::SetScale(9.0)).unwrap();
    let mut total = 0;
    for round in 0..12 {
        // Long steps, so that the past is far from the present.
        world.step(0.5).unwrap();
        let point = |random: &mut Random, height: f32| {
            [random.between(-50.0, 250.0), height, random.between(0.0, 250.0)]
        };
        let view = View::camera(point(&mut random, 6.0), point(&mut random, 0.0), 0.5, [320, 180])
            .share_poses();
        let view =
            [view, view.between(0.1), view.shadows([1.0, 0.2, 0.3]), view.margin(4.0)][round % 4];
        let by_tiles = seen(&world, &view);
        // A tile is not trusted once any of its bodies has been written.
        for &handle in &handles {
            world.apply(handle, Command::Tilt(0.0, 0.0)).unwrap();
        }
        assert!(by_tiles == seen(&world, &view), "round {round}");
        total += by_tiles.len();
    }
    assert!((COUNT..9 * COUNT).contains(&total), "{total}");
}
