//! Rays, for picking and for sight.

use teem::levels::Ray;
use teem::prelude::*;
use teem::world::Random;
use teem::{HeightField, Level, WorldSettings};
use teem_navigation::testing::Soup;

use super::bake;
use crate::assert_close;

fn room() -> World {
    let mut settings = WorldSettings::default();
    let wall = vec![[4.0, 0.0], [5.0, 0.0], [5.0, 6.0], [4.0, 6.0]];
    settings.level = Some(
        Level::from_outline(&[[0.0, 0.0], [20.0, 0.0], [20.0, 10.0], [0.0, 10.0]], &[wall])
            .unwrap(),
    );
    World::new(&settings).unwrap()
}

#[test]
fn a_ray_meets_the_triangles_of_a_mesh_and_the_ground_of_a_height_field() {
    let level = bake(
        Soup::default().floor([0.0; 2], [10.0; 2], 0.0).block([4.0, 0.0, 0.0], [5.0, 1.0, 10.0]),
    );
    let hit = level.cast(Ray::sight([1.0, 0.5, 5.0], [9.0, 0.5, 5.0])).unwrap().unwrap();
    assert_eq!((hit.distance, hit.normal, hit.character), (3.0, [-1.0, 0.0, 0.0], None));
    assert_eq!(level.cast(Ray::sight([1.0, 1.6, 5.0], [9.0, 1.6, 5.0])), Ok(None));
    assert_eq!(level.cast(Ray::sight([1.0, 1.6, 5.0], [2.0, 0.0, 5.0])), Ok(None));
    // Down the diagonal that the floor's two triangles share.
    assert_close(
        level.cast(Ray::pick([2.0, 9.0, 2.0], [0.0, -3.0, 0.0])).unwrap().unwrap().position,
        [2.0, 0.0, 2.0],
        1e-6,
    );
    assert_eq!(level.cast(Ray::pick([2.0, 9.0, 2.0], [0.0, -1.0, 0.0]).within(8.0)), Ok(None));
    assert!(
        level.cast(Ray::pick([0.0; 3], [0.0; 3])).is_err()
            && level.cast(Ray::sight([0.0; 3], [f32::NAN; 3])).is_err()
    );

    let slope = Level::from_height_field(&HeightField::new(3, [0.0, 0.5, 1.0].repeat(3))).unwrap();
    assert_close(
        slope.cast(Ray::pick([0.0, 0.75, 1.2], [1.0, 0.0, 0.0])).unwrap().unwrap().position,
        [1.5, 0.75, 1.2],
        1e-5,
    );
}

#[test]
fn bare_walls_and_closed_barriers_block_sight_and_are_picked_as_they_are_drawn() {
    let mut world = room();
    let sees = |world: &World, z: f32| {
        world.cast(Ray::sight([1.0, 1.6, z], [9.0, 1.6, z]), None).unwrap().is_none()
    };
    assert!(!sees(&world, 3.0) && sees(&world, 8.0));
    let door =
        world.add_barrier(&[[4.0, 6.0], [5.0, 6.0], [5.0, 10.0], [4.0, 10.0]], None, true).unwrap();
    assert!(!sees(&world, 8.0));
    world.set_barrier(door, false).unwrap();
    assert!(sees(&world, 8.0));
    let picked = |x: f32| {
        world.cast(Ray::pick([x, 9.0, 3.0], [0.0, -1.0, 0.0]), None).unwrap().unwrap().position
    };
    assert_close(picked(4.5), [4.5, 1.2, 3.0], 1e-5);
    assert_close(picked(7.0), [7.0, 0.0, 3.0], 1e-5);
}

#[test]
fn a_ray_meets_the_nearest_character_unless_a_wall_is_nearer() {
    let mut world = room();
    let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
    let people = world
        .spawn(kind, [[1.0, 3.0], [7.0, 3.0], [15.0, 3.0]].map(|[x, z]| Spawn::at([x, 0.0, z])))
        .unwrap();
    let first = |ray: Ray, ignore| {
        world.cast(ray, ignore).unwrap().map(|hit| (hit.character, hit.distance))
    };
    let east = |x: f32| Ray::pick([x, 1.0, 3.0], [1.0, 0.0, 0.0]);
    assert_eq!(first(east(1.0), None), Some((None, 3.0)));
    assert_eq!(first(east(6.0), None), Some((Some(people[1]), 0.75)));
    assert_eq!(first(east(6.0), Some(people[1])), Some((Some(people[2]), 8.75)));
    assert_eq!(first(Ray::sight([6.0, 2.3, 3.0], [19.0, 2.3, 3.0]), None), None);
    let head = world.cast(Ray::pick([15.1, 50.0, 3.0], [0.0, -1.0, 0.0]), None).unwrap().unwrap();
    assert!(
        head.character == Some(people[2])
            && (1.5..2.0).contains(&head.position[1])
            && head.normal == [0.0, 1.0, 0.0]
    );
}

#[test]
fn in_a_crowd_a_ray_meets_the_one_whom_trying_everyone_finds() {
    /// The default radius of a body, in metres.
    const RADIUS: f32 = 0.25;
    let mut world = World::default();
    let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
    let mut random = Random::new(3, 0);
    let mut point = |height: f32| {
        glam::Vec3::new(random.between(-60.0, 60.0), height, random.between(-60.0, 60.0))
    };
    let places = Vec::from_iter((0..500).map(|_| point(0.0)));
    let people = world.spawn(kind, places.iter().map(|&place| Spawn::at(place))).unwrap();
    let mut hits = 0;
    for [from, to] in (0..200).map(|_| [point(1.0), point(1.0)]) {
        let (direction, length) = (to - from).normalize_and_length();
        let entry = |place: &glam::Vec3| {
            let offset = place.with_y(1.0) - from;
            let along = offset.dot(direction);
            // It is not a number where the ray misses.
            let distance =
                along - (RADIUS * RADIUS - offset.reject_from(direction).length_squared()).sqrt();
            (0.0..length).contains(&distance).then_some(distance)
        };
        let entries =
            places.iter().zip(&people).filter_map(|(place, &person)| Some((entry(place)?, person)));
        let expected = entries.min_by(|a, b| a.0.total_cmp(&b.0)).map(|first| first.1);
        assert_eq!(
            world.cast(Ray::sight(from, to), None).unwrap().and_then(|hit| hit.character),
            expected
        );
        hits += usize::from(expected.is_some());
    }
    assert!(hits > 50);
}

#[test]
fn clearance_finds_a_wall_that_is_many_triangles_away() {
    let level = Level::from_height_field(&HeightField::new(41, vec![0.0; 41 * 41])).unwrap();
    assert_eq!(level.clearance([20.0, 0.0, 18.0], 30.0).unwrap(), 18.0);
    assert_eq!(level.clearance([20.0, 0.0, 18.0], 10.0).unwrap(), 10.0);
}

#[test]
fn a_level_that_has_been_given_other_ground_is_drawn_anew() {
    let level = Level::from_height_field(&HeightField::new(5, vec![0.0; 25])).unwrap();
    let lawn = teem::levels::Ground::new(teem::Area::new([1.0, 1.0], [2.0, 2.0])).except(1);
    assert!(level.is_alike(&level.clone()));
    assert!(!level.is_alike(&level.clone().with_ground(&[lawn]).unwrap()));
}
