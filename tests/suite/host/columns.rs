//! Whole columns, and a host's own columns, passes and threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use teem::host::{Stage, TaskSystem};
use teem::prelude::*;
use teem::{ErrorKind, Movement, WorldSettings};

use super::{DT, assert_survives_a_snapshot, read, step, walkers, world_with_people};

#[test]
fn whole_columns_agree_with_each_status() {
    let (mut world, kind) = world_with_people(&WorldSettings::default());
    let strollers = world.add_kind(&Character::person(), &Machine::stroll()).unwrap();
    let handles = world.spawn(kind, walkers(37)).unwrap();
    world.spawn(strollers, walkers(11).chain([Spawn::at([5.0; 3]).fed()])).unwrap();
    world.despawn(&handles[3..5]).unwrap();
    step(&mut world, 20);
    let statuses = Vec::from_iter(world.statuses());
    macro_rules! agree {
        ($($column:ident $field:ident),*) => {
            $(assert!(read(&world, Column::$column).into_iter().eq(statuses.iter().map(|status| status.$field)));)*
        };
    }
    agree!(HANDLE handle, POSITION position, VELOCITY velocity, HEADING heading, YAW yaw, RADIUS radius, PHASE phase, GROUPS groups);
    for status in &statuses {
        let state = world.get(Column::STATE, status.handle).unwrap() as usize;
        let action = world.get(Column::ACTION, status.handle).unwrap() as usize;
        assert_eq!(world.machine(status.handle).unwrap().state_name(state), Some(status.state));
        assert_eq!(
            world.character(status.kind).unwrap().actions().get(action).map(|action| &*action.name),
            status.action
        );
        assert_eq!(world.get(Column::KIND, status.handle), Ok(status.kind));
    }
    assert_eq!(world.read(Column::SPEED, &mut [0.0]).unwrap_err().place(), Some("buffer"));
}

#[test]
fn a_write_changes_everyone_or_nobody() {
    let (mut world, kind) = world_with_people(&WorldSettings::default());
    let handles = world.spawn(kind, walkers(2).chain([Spawn::at([9.0; 3]).fed()])).unwrap();
    let before = world.state_hash();
    let error = world.write(Column::SPEED, &[2.0, f32::NAN, 2.0]).unwrap_err();
    assert_eq!((error.kind(), error.place()), (ErrorKind::Invalid, Some("speed.1")));
    assert!(world.write_some(Column::SPEED, &handles, &[2.0; 3]).is_err());
    assert!(world.write(Column::YAW, &[0.0; 3]).is_err());
    assert_eq!(world.state_hash(), before);

    let goals = [Goal::Direction([0.0, 1.0]), Goal::Direction([0.0, -1.0]), Goal::Stand];
    world.write(Column::GOAL, &goals).unwrap();
    world.write(Column::SPEED, &[2.0, 3.0, 4.0]).unwrap();
    world.write(Column::INPUTS, &[1, 0x8000, 6]).unwrap();
    world.write_some(Column::POSITION, &handles[1..2], &[[20.0, 0.0, 0.0]]).unwrap();
    step(&mut world, 60);
    assert_eq!(read(&world, Column::GOAL), goals);
    assert_eq!(read(&world, Column::SPEED), [2.0, 3.0, 0.0]);
    assert_eq!(read(&world, Column::INPUTS), [1, 0x8000, 6]);
    crate::assert_close(read(&world, Column::VELOCITY)[1], [0.0, 0.0, -3.0], 0.01);
    assert_eq!(read(&world, Column::POSITION)[1][0], 20.0);
}

#[test]
fn what_is_changed_at_run_time_acts_as_if_it_had_been_so_from_the_start() {
    let mut settings = WorldSettings::default();
    let pair = [
        Spawn::at([0.0; 3]).goal(Goal::Direction([1.0, 0.0])),
        Spawn::at([4.0, 0.0, 0.1]).goal(Goal::Direction([-1.0, 0.0])),
    ];
    let pair = pair.map(|spawn| spawn.radius(0.25).scale(1.0).variation(0));
    let (mut changed, kind) = world_with_people(&settings);
    let handle = changed.spawn(kind, pair).unwrap()[0];
    changed.set_movement(Movement::pedestrian()).unwrap();
    for command in [Command::SetRadius(0.6), Command::SetPriority(9.0), Command::SetScale(2.0)] {
        changed.apply(handle, command).unwrap();
    }
    settings.movement = Movement::pedestrian();
    let (mut born, kind) = world_with_people(&settings);
    born.spawn(kind, [pair[0].radius(0.6).priority(9.0).scale(2.0), pair[1]]).unwrap();
    for world in [&mut changed, &mut born] {
        step(world, 90);
    }
    assert!(changed.statuses().eq(born.statuses()));

    changed.apply(handle, Command::SetVelocity([0.0, 0.0, 1.2])).unwrap();
    step(&mut changed, 1);
    assert!((1.0..1.2).contains(&changed.get(Column::VELOCITY, handle).unwrap()[2]));
}

#[test]
fn a_hosts_values_follow_their_characters_and_are_hashed_and_saved() {
    let (mut world, kind) = world_with_people(&WorldSettings::default());
    let mut handles = world.spawn(kind, walkers(20)).unwrap();
    let badge = world.add_column("badge", [7_u8; 5]).unwrap();
    let later = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
    handles.extend(world.spawn(later, walkers(3)).unwrap());
    let before = world.state_hash();
    for (&handle, number) in handles.iter().zip(0..).skip(1) {
        world.set(badge, handle, [number; 5]).unwrap();
    }
    assert_ne!(world.state_hash(), before);
    world.despawn(&[handles[4], handles[19], handles[20]]).unwrap();
    let newcomer = world.spawn(kind, walkers(1)).unwrap()[0];
    assert_survives_a_snapshot(&mut world);
    let badges = [handles[0], handles[18], handles[22], newcomer]
        .map(|handle| world.get(badge, handle).unwrap());
    assert_eq!(badges, [[7; 5], [18; 5], [22; 5], [7; 5]]);

    let (mut other, _) = world_with_people(&WorldSettings::default());
    other.add_kind(&Character::person(), &Machine::travel()).unwrap();
    assert!(other.restore(&world.snapshot()).unwrap_err().to_string().contains("column \"badge\""));
    other.add_column("badge", 0_u32).unwrap();
    assert!(other.restore(&world.snapshot()).unwrap_err().to_string().contains("another size"));
    assert!(other.read(badge, &mut []).is_err());
    assert!(["badge", "a.b", ""].iter().all(|name| other.add_column(name, 0_u8).is_err()));
}

/// A host's task system on scoped threads, which counts the tasks that it runs.
struct Scoped(Arc<AtomicUsize>);

impl TaskSystem for Scoped {
    fn threads(&self) -> usize {
        3
    }

    fn run(&self, count: usize, task: &(dyn Fn() + Sync)) {
        self.0.fetch_add(count, Ordering::Relaxed);
        std::thread::scope(|scope| {
            for _ in 0..count {
                scope.spawn(task);
            }
        });
    }
}

#[test]
fn a_hosts_passes_run_in_their_stages_and_repeat_on_any_threads() {
    let tasks = Arc::new(AtomicUsize::new(0));
    // `None` stands for the host's own task system.
    let outcomes = [Some(1), Some(3), None].map(|threads| {
        let mut settings = WorldSettings::default();
        settings.threads = threads.unwrap_or(1);
        let (mut world, kind) = world_with_people(&settings);
        if threads.is_none() {
            world.set_task_system(Scoped(tasks.clone()));
        }
        let handles = world.spawn(kind, walkers(5000)).unwrap();
        let stride = world.add_column("stride", 0.0_f32).unwrap();
        for (name, stage, sign) in
            [("after", Stage::AfterMovement, 1.0), ("before", Stage::BeforeMovement, -1.0)]
        {
            let added = world.add_pass(name, stage, stride, move |batch, strides| {
                for (index, stride) in strides.iter_mut().enumerate() {
                    let earlier = if sign < 0.0 { 0.0 } else { *stride };
                    *stride = earlier + sign * batch.get(Column::POSITION, index)[0];
                    if batch.tick() == 3 && batch.get(Column::USER_ID, index) % 10 == 0 {
                        batch.send(batch.handles()[index], Command::Despawn);
                    }
                }
            });
            added.unwrap();
        }
        step(&mut world, 4);
        assert_eq!([world.len(), world.refused().len()], [4500, 500]);
        let speed = world.get(Column::VELOCITY, handles[0]).unwrap()[0];
        assert!(speed > 0.1 && (world.get(stride, handles[0]).unwrap() - speed * DT).abs() < 1e-5);
        let names = Vec::from_iter(world.pass_times().map(|pass| pass.0)).join(" ");
        assert!(
            names.contains("items before routes") && names.contains("filters after traps"),
            "{names}"
        );
        let mut poses = Poses::default();
        world.pose(&View::default(), &mut poses).unwrap();
        let joints = poses.batches().flat_map(|batch| batch.joints().iter().copied());
        (world.state_hash(), Vec::from_iter(joints))
    });
    assert!(outcomes[0] == outcomes[1] && outcomes[0] == outcomes[2]);
    assert!(tasks.load(Ordering::Relaxed) > 0);
}

#[test]
fn any_thread_can_ask_a_shared_world_for_neighbours() {
    let (mut world, kind) = world_with_people(&WorldSettings::default());
    let handles = world.spawn(kind, walkers(100)).unwrap();
    for moved in [[70.0, 0.0, 0.0], [0.0, 0.0, 70.0]] {
        world.apply(handles[0], Command::Teleport(moved)).unwrap();
        let ask = || {
            let mut found = Vec::new();
            world.neighbours().within(moved, 1.0, &mut found).unwrap();
            assert_eq!(found, [(handles[0], 0.0)]);
        };
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(ask);
            }
        });
    }
}

#[test]
fn a_command_beyond_the_limit_is_refused_until_the_next_step() {
    let mut settings = WorldSettings::default();
    settings.command_limit = 2;
    let (mut world, kind) = world_with_people(&settings);
    let handle = world.spawn(kind, walkers(1)).unwrap()[0];
    let sender = world.sender();
    for _ in 0..2 {
        assert_eq!(
            [1.0, 2.0, 3.0].map(|speed| sender.send(handle, Command::SetSpeed(speed))),
            [true, true, false]
        );
        step(&mut world, 1);
        assert_eq!(world.get(Column::SPEED, handle), Ok(2.0));
    }
}

#[test]
fn writing_back_what_was_read_changes_nothing() {
    let hashes = [false, true].map(|writes_back| {
        let (mut world, kind) = world_with_people(&WorldSettings::default());
        let crowd = world.spawn(kind, walkers(4)).unwrap();
        let wander = Goal::Wander(teem::Area::new([-30.0; 2], [30.0; 2]));
        world
            .write_some(Column::GOAL, &crowd[1..3], &[wander, Goal::Follow(crowd[3], 1.0)])
            .unwrap();
        for tick in 0..90 {
            if tick == 40 {
                world.despawn(&crowd[3..]).unwrap();
            }
            if writes_back {
                let goals = Vec::from_iter(
                    world.statuses().map(|one| world.get(Column::GOAL, one.handle).unwrap()),
                );
                world.write(Column::GOAL, &goals).unwrap();
                for column in [Column::POSITION, Column::VELOCITY] {
                    world.write(column, &read(&world, column)).unwrap();
                }
                for column in [Column::HEADING, Column::RADIUS, Column::SCALE, Column::SPEED] {
                    world.write(column, &read(&world, column)).unwrap();
                }
            }
            step(&mut world, 1);
        }
        world.state_hash()
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn a_column_is_not_taken_for_another_of_like_size() {
    let mut worlds = [(); 2].map(|()| {
        let (mut world, kind) = world_with_people(&WorldSettings::default());
        world.spawn(kind, walkers(1)).unwrap();
        world
    });
    let hunger = worlds[0].add_column("hunger", 0.0_f32).unwrap();
    worlds[1].add_column("gold", 0_u32).unwrap();
    assert_eq!(worlds[1].write(hunger, &[1.0]).unwrap_err().place(), Some("column"));
    worlds[0].add_column("gold", 0_u8).unwrap();
    let snapshot = worlds[1].snapshot();
    assert_eq!(worlds[0].restore(&snapshot).unwrap_err().kind(), ErrorKind::Snapshot);
}

#[test]
fn a_pass_that_panics_leaves_its_column_as_it_was() {
    let (mut world, kind) = world_with_people(&WorldSettings::default());
    world.spawn(kind, walkers(2)).unwrap();
    let gold = world.add_column("gold", 7_u32).unwrap();
    // A pass panics if it reads the column that it writes from its batch.
    world.add_pass("own", Stage::Start, gold, move |batch, _| _ = batch.get(gold, 0)).unwrap();
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| world.step(0.1))).is_err());
    assert_eq!(read(&world, gold), [7, 7]);
}
