use std::collections::BTreeSet;

use glam::Vec3;
use proptest::prelude::*;
use teem_animation::Character;
use teem_navigation::{Goal, Trap};
use teem_simd::SimdLevel;
use teem_table::random::Random;
use teem_table::testing::{counts, seeded};
use teem_table::{Handle, Placement};

use crate::{Event, Input, Machine, Spawn, State, World, WorldSettings};

proptest! {
    #![proptest_config(seeded(12))]

    /// The reference asks every trap about everyone.
    #[test]
    fn traps_and_senses_find_what_asking_everyone_does(seed: u32, count in counts(), side in 3.0..300_f32) {
        for simd in SimdLevel::available() {
            let mut random = Random(seed);
            let mut world = World::new(&WorldSettings { simd, threads: 1, ..WorldSettings::default() }).unwrap();
            let watch = State::new("watch").when(Input::Near(2, 4.0), true, "watch").target(2, 4.0).timeout(99.0);
            let kind = world.add_kind(&Character::person(), &Machine::new([watch]).unwrap()).unwrap();
            let point = |random: &mut Random| [9000.0 + random.between(0.0, side), random.unit(), random.between(0.0, side)];
            let spawns: Vec<_> = (0..count).map(|index| {
                let speed = if index == 7 { 100.0 } else { 3.0 };
                Spawn::at(point(&mut random)).groups(random.word() & 3).speed(speed).goal(Goal::Direction([random.between(-1.0, 1.0), 0.5]))
            }).collect();
            let mut handles = world.spawn(kind, spawns).unwrap();
            let mut traps: Vec<_> = (0..30).map(|index| {
                let owner = handles[random.below(count.div_ceil(2))];
                let size = random.between(0.1, side / 2.0);
                let trap = match index % 3 {
                    0 => Trap::around(owner, size),
                    1 => Trap::sphere(point(&mut random), size).watch_groups(1),
                    _ => Trap::ellipsoid(Placement::at([1.0, 0.0, 2.0]).facing(0.5, 0.2, 0.0), [size, 2.0, size / 3.0]).on(owner),
                };
                (world.add_trap(trap).unwrap(), trap, BTreeSet::<Handle>::new())
            }).collect();
            for _ in 0..8 {
                world.step(0.1).unwrap();
                for (id, trap, told) in &mut traps {
                    for event in world.events() {
                        match *event {
                            Event::TrapEntered { trap, character, .. } if trap == *id => prop_assert!(told.insert(character)),
                            Event::TrapLeft { trap, character, .. } if trap == *id => prop_assert!(told.remove(&character)),
                            _ => {}
                        }
                    }
                    let volume = trap.volume(trap.owner.and_then(|owner| world.crowd.pose_of(owner)));
                    let is_watched = |status: &crate::Status| trap.owner.map_or(status.groups & 1 != 0, |owner| owner != status.handle);
                    let inside = world.statuses().filter(|status| is_watched(status) && volume.contains(status.position));
                    prop_assert_eq!(&*told, &inside.map(|status| status.handle).collect());
                }
                for seeker in world.statuses().take(70) {
                    let is_near = |other: &crate::Status| {
                        other.handle != seeker.handle && other.groups & 2 != 0 && Vec3::from(other.position).distance_squared(seeker.position.into()) <= 16.0
                    };
                    match world.target(seeker.handle).unwrap() {
                        Some(target) => prop_assert!(is_near(&world.status(target).unwrap())),
                        None => prop_assert!(!world.statuses().any(|other| is_near(&other))),
                    }
                }
                // Another takes the same slot, and the same place.
                if count > 1 {
                    let gone = handles.pop().unwrap();
                    let place = world.status(gone).unwrap().position;
                    world.despawn(&[gone]).unwrap();
                    handles.extend(world.spawn(kind, [Spawn::at(place)]).unwrap());
                }
            }
        }
    }
}
