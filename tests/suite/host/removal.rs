//! Whatever can be added to a world can be taken out again, and its id is then refused.

use teem::prelude::*;
use teem::{Area, Item, ItemEffect, ItemSettings, Level, Route, State, Value, WorldSettings};

use super::{DT, assert_survives_a_snapshot, read, step, walkers, world_with_people};

#[test]
fn a_kind_goes_with_its_characters_and_leaves_its_place_to_another() {
    let (mut world, first) = world_with_people(&WorldSettings::default());
    let second = world.add_kind(&Character::person(), &Machine::stroll()).unwrap();
    world.spawn(first, walkers(3).chain([Spawn::at([9.0; 3]).fed()])).unwrap();
    world.spawn(second, walkers(2)).unwrap();
    let mut poses = Poses::default();
    world.pose(&View::default(), &mut poses).unwrap();
    world.remove_kind(first).unwrap();
    step(&mut world, 1);
    assert_eq!(
        world.events().iter().filter(|event| matches!(event, Event::Despawned { .. })).count(),
        4
    );
    assert_survives_a_snapshot(&mut world);

    let arm =
        Character::new(&crate::gltf_builder::Gltf::arm().load(), &Default::default()).unwrap();
    let third = world.add_kind(&arm, &Machine::travel()).unwrap();
    world.spawn(third, walkers(1)).unwrap();
    assert!(world.spawn(first, walkers(1)).is_err() && world.remove_kind(first).is_err());
    assert!(world.kinds().eq([third, second]));
    world.pose(&View::default(), &mut poses).unwrap();
    assert!(
        poses
            .batches()
            .map(|batch| (batch.kind(), batch.joints().len()))
            .eq([(third, 2), (second, 48)])
    );
    assert_survives_a_snapshot(&mut world);
}

#[test]
fn an_item_is_unmounted_from_everyone() {
    let (mut world, kind) = world_with_people(&WorldSettings::default());
    let handle = world.spawn(kind, walkers(1)).unwrap()[0];
    let rifle = Item::new(ItemSettings::rifle()).unwrap();
    let [old, kept] =
        [&rifle, &Item::new(ItemSettings::new("stick")).unwrap()].map(|item| world.add_item(item));
    for (slot, item) in [(0, kept), (1, old)] {
        world.equip(handle).unwrap().mount(slot, item).unwrap();
    }
    step(&mut world, 5);
    world.remove_item(old).unwrap();
    world.restore(&world.snapshot()).unwrap();
    step(&mut world, 1);
    assert!(
        world
            .item_events()
            .iter()
            .any(|event| event.item == old && event.effect == ItemEffect::Unmounted)
    );
    assert_eq!(
        [0, 1].map(|slot| world.item_status(handle, slot).unwrap().is_some()),
        [true, false]
    );
    assert!(world.item(old).is_none() && world.equip(handle).unwrap().mount(1, old).is_err());
    assert_ne!(world.add_item(&rifle), old);
    assert_survives_a_snapshot(&mut world);
}

#[test]
fn an_item_keeps_its_stance_when_another_with_that_stance_is_removed() {
    let [old, kept] = [0; 2].map(|_| Item::new(ItemSettings::rifle()).unwrap());
    let mut settings = teem::CharacterSettings::default();
    kept.add_actions(&teem::Model::person(), &mut settings);
    let soldier = Character::new(&teem::Model::person(), &settings).unwrap();
    let [plain, after_removal] = [false, true].map(|had_another| {
        let mut world = World::default();
        let kind = world.add_kind(&soldier, &Machine::travel()).unwrap();
        let handle = world.spawn(kind, [Spawn::at([0.0; 3])]).unwrap()[0];
        let [old, kept] = [&old, &kept].map(|item| world.add_item(item));
        if had_another {
            world.equip(handle).unwrap().mount(1, old).unwrap();
        }
        world.remove_item(old).unwrap();
        world.equip(handle).unwrap().mount(0, kept).unwrap();
        step(&mut world, 30);
        world.node_placement(handle, "hand.l").unwrap().position
    });
    assert_eq!(plain, after_removal);
}

#[test]
fn weights_are_still_watched_after_a_restore() {
    let (mut world, kind) = world_with_people(&WorldSettings::default());
    let handle = world.spawn(kind, walkers(1)).unwrap()[0];
    world.watch_weights(Some(handle)).unwrap();
    world.restore(&world.snapshot()).unwrap();
    step(&mut world, 3);
    assert!(world.weight_history().count() >= 3);
}

#[test]
fn those_on_a_route_that_is_removed_stand_and_say_so() {
    let (mut world, kind) = world_with_people(&WorldSettings::default());
    let through = |x: f32| {
        Route::new()
            .to(Area::new([x, 0.0], [x + 1.0, 9.0]))
            .to(Area::new([x + 30.0, 0.0], [x + 31.0, 9.0]))
    };
    let [gone, kept] = [1.0, 2.0].map(|x| world.add_route(&through(x)).unwrap());
    let spawns = [(1.0, gone), (5.0, kept)]
        .map(|(z, route)| Spawn::at([0.0, 0.0, z]).goal(Goal::Route(route)));
    let handles = world.spawn(kind, spawns).unwrap();
    step(&mut world, 90);
    world.remove_route(gone).unwrap();
    step(&mut world, 1);
    assert!(world.events().iter().any(
        |event| matches!(event, Event::Unreachable { character, .. } if *character == handles[0])
    ));
    assert!(matches!(read(&world, Column::GOAL)[..], [Goal::Stand, Goal::Route(_)]));
    assert!(world.apply(handles[0], Command::SetGoal(Goal::Route(gone))).is_err());
    assert_survives_a_snapshot(&mut world);

    let patrol = Machine::new([State::new("patrol").goal(Goal::Route(kept))]).unwrap();
    let guards = world.add_kind(&Character::person(), &patrol).unwrap();
    assert!(world.remove_route(kept).is_err());
    world.remove_kind(guards).unwrap();
    world.remove_route(kept).unwrap();
}

#[test]
fn a_field_takes_its_values_with_it_and_frees_its_place() {
    let (mut world, kind) = world_with_people(&WorldSettings::default());
    let handle = world.spawn(kind, walkers(1)).unwrap()[0];
    let first = world.add_field("health", 1.0_f32).unwrap();
    let mut field = first;
    for _ in 0..100 {
        world.set_field(handle, field, 9.0_f32).unwrap();
        world.remove_field(field).unwrap();
        field = world.add_field("health", 2.0_f32).unwrap();
        assert_eq!(world.field(handle, field), Ok(&Value::from(2.0_f32)));
    }
    assert!(world.field(handle, first).is_err() && world.fields().eq([(field, "health")]));
    world.set_field(handle, field, 3.0_f32).unwrap();
    assert_survives_a_snapshot(&mut world);
    assert_eq!(world.field(handle, field), Ok(&Value::from(3.0_f32)));
}

#[test]
fn people_find_their_way_on_a_level_that_replaces_theirs() {
    let room = [[0.0, 0.0], [12.0, 0.0], [12.0, 6.0], [0.0, 6.0]];
    let wall = vec![[5.0, -1.0], [6.0, -1.0], [6.0, 4.5], [5.0, 4.5]];
    let mut settings = WorldSettings::default();
    settings.level = Some(Level::from_outline(&room, &[]).unwrap());
    let (mut world, kind) = world_with_people(&settings);
    let door =
        world.add_barrier(&[[8.0, 0.0], [9.0, 0.0], [9.0, 6.0], [8.0, 6.0]], None, true).unwrap();
    let exit = Goal::Exit(Area::new([11.0, 0.0], [12.0, 2.0]));
    let handles =
        world.spawn(kind, [1.0, 5.2].map(|x| Spawn::at([x, 0.0, 1.0]).goal(exit))).unwrap();
    step(&mut world, 5);
    world.set_level(Some(Level::from_outline(&room, &[wall]).unwrap())).unwrap();
    assert!(world.set_barrier(door, true).is_err());
    assert!(world.get(Column::POSITION, handles[1]).unwrap()[0] <= 5.0);
    assert_survives_a_snapshot(&mut world);
    let mut farthest = 0.0_f32;
    for _ in 0..600 {
        step(&mut world, 1);
        farthest = world.statuses().fold(farthest, |most, status| most.max(status.position[2]));
    }
    assert!(world.is_empty() && farthest > 4.5);

    world.spawn(kind, walkers(1)).unwrap();
    world.set_level(None).unwrap();
    step(&mut world, 450);
    assert!(read(&world, Column::POSITION)[0][0] > 15.0);
}

#[test]
fn a_kind_takes_another_character_and_its_members_go_on_as_they_were() {
    let (mut world, kind) = world_with_people(&Default::default());
    let handles = world.spawn(kind, walkers(20)).unwrap();
    let ticket = world.animate(handles[3]).unwrap().play_action("wave").unwrap();
    world.step(DT).unwrap();
    world.add_animation(kind, &teem::Animation::new("idle", "wave")).unwrap();
    let frames = |world: &World| world.animations(kind).unwrap().next().unwrap().frames;
    let frames_before = frames(&world);
    let mut poses = Poses::default();
    world.pose(&View::default(), &mut poses).unwrap();
    let before = world.state_hash();

    let bench = Character::new(&teem::Model::bench(), &Default::default()).unwrap();
    let error = world.set_character(kind, &bench).unwrap_err().to_string();
    assert!(error.contains("wave"), "{error}");
    assert_eq!(world.state_hash(), before);

    // Its own action comes first, so every other has a new index.
    let mut settings = teem::CharacterSettings::default();
    settings.height = Some(3.0);
    settings.actions.push(teem::Action::queued("greet", "wave"));
    let giant = Character::new(&teem::Model::person(), &settings).unwrap();
    let position = world.get(Column::POSITION, handles[7]).unwrap();
    world.set_character(kind, &giant).unwrap();
    assert_eq!(frames(&world), frames_before);
    assert_eq!(world.get(Column::POSITION, handles[7]).unwrap(), position);
    world.pose(&View::default(), &mut poses).unwrap();
    assert!(poses.batches().all(|batch| *batch.character() == giant) && poses.joints_posed() > 0);
    let wave = giant.actions().iter().position(|action| action.name == "wave").unwrap() as u32;
    let has_finished = (0..300).any(|_| {
        world.step(DT).unwrap();
        world.event_records().any(|record| {
            record.kind == teem::world::EventKind::ACTION_FINISHED
                && (record.id, record.index) == (ticket.to_bits(), wave)
        })
    });
    assert!(has_finished);

    let load = teem::ClipLoad::new("clips", |_| Ok::<_, Error>(teem::Model::person()));
    world.load_animation(kind, &teem::Animation::new("jog", "run"), load).unwrap();
    let error = world.set_character(kind, &Character::person()).unwrap_err().to_string();
    assert!(error.contains("other files"), "{error}");
}

#[test]
fn a_worlds_threads_have_ended_when_it_has_been_dropped() {
    use std::sync::atomic::{AtomicIsize, Ordering::SeqCst};
    static LIVING: AtomicIsize = AtomicIsize::new(0);
    struct Life;
    impl Drop for Life {
        fn drop(&mut self) {
            // A thread that the world did not wait for would still be here when the count is read.
            std::thread::sleep(std::time::Duration::from_millis(100));
            LIVING.fetch_sub(1, SeqCst);
        }
    }
    thread_local!(static LIFE: Life = {
        LIVING.fetch_add(1, SeqCst);
        Life
    });

    let mut settings = teem::WorldSettings::default();
    settings.threads = 2;
    let (mut world, kind) = world_with_people(&settings);
    world.spawn(kind, walkers(1)).unwrap();
    let column = world.add_column("unused", 0_u8).unwrap();
    world.add_pass("mark", teem::host::Stage::End, column, |_, _| LIFE.with(|_| ())).unwrap();
    world.step(DT).unwrap();
    assert_eq!(LIVING.load(SeqCst), 1);
    drop(world);
    assert_eq!(LIVING.load(SeqCst), 0);
}
