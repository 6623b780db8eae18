//! Flat records of events, ids as numbers, and errors to match on.

use teem::items::{Item, ItemEffectKind, ItemInput, ItemRecord, ItemSettings};
use teem::prelude::*;
use teem::world::{EventKind, EventRecord};
use teem::{Area, ErrorKind, KindId, TimerId, Trap, TrapId, WorldSettings};

use super::{step, world_with_people};

fn records(world: &World, kinds: &[EventKind]) -> Vec<(EventKind, u64)> {
    let wanted = world.event_records().filter(|record| kinds.contains(&record.kind));
    wanted.map(|record| (record.kind, record.user_id)).collect()
}

#[test]
fn a_record_has_the_user_id_even_of_someone_who_has_gone() {
    let (mut world, kind) = world_with_people(&WorldSettings::default());
    let exit = Goal::Exit(Area::new([0.5, -1.0], [3.0, 1.0]));
    let spawns =
        [Spawn::at([0.0; 3]).goal(exit).user_id(u64::MAX), Spawn::at([0.0, 0.0, 5.0]).user_id(7)];
    let handles = world.spawn(kind, spawns).unwrap();
    let trap = world.add_trap(Trap::sphere([0.0; 3], 9.0).tag(4)).unwrap();
    step(&mut world, 1);
    let entered =
        world.event_records().find(|record| record.kind == EventKind::TRAP_ENTERED).unwrap();
    assert_eq!((TrapId::from_bits(entered.id), entered.index), (trap, 4));

    let endings = [EventKind::LEFT, EventKind::DESPAWNED, EventKind::TRAP_LEFT];
    world.apply(handles[1], Command::Despawn).unwrap();
    let mut seen = Vec::new();
    for _ in 0..60 {
        world.restore(&world.snapshot()).unwrap();
        step(&mut world, 1);
        seen.extend(records(&world, &endings));
    }
    assert_eq!(
        seen,
        [
            (EventKind::DESPAWNED, 7),
            (EventKind::TRAP_LEFT, 7),
            (EventKind::LEFT, u64::MAX),
            (EventKind::TRAP_LEFT, u64::MAX)
        ]
    );
    assert_eq!(handles.iter().map(|&handle| world.user_id_in_event(handle)).max(), Some(0));
}

#[test]
fn there_is_a_record_for_each_event() {
    let mut simulation = crate::open("tests/fixtures/everything.toml");
    let mut kinds = std::collections::BTreeSet::new();
    for _ in 0..200 {
        crate::run(&mut simulation, 1);
        let world = simulation.world();
        assert_eq!(world.event_records().len(), world.events().len());
        for (record, event) in world.event_records().zip(world.events()) {
            assert_eq!(record.character, event.character().unwrap_or_default());
            kinds.insert((
                record.kind.0,
                format!("{event:?}").split(' ').next().unwrap().to_owned(),
            ));
        }
    }
    assert!(
        kinds.len() > 2 && Vec::from_iter(&kinds).windows(2).all(|pair| pair[0].0 != pair[1].0),
        "{kinds:?}"
    );
    assert_eq!(size_of::<EventRecord>(), 56);
}

#[test]
fn ids_pass_through_integers_and_made_up_ones_are_refused() {
    let (mut world, kind) = world_with_people(&WorldSettings::default());
    let timer = world.set_timer(1.0, 0, None).unwrap();
    assert_eq!(KindId::from_bits(kind.to_bits()), kind);
    assert!(world.cancel_timer(TimerId::from_bits(timer.to_bits())));
    let handle = world.spawn(kind, [Spawn::at([0.0; 3])]).unwrap()[0];
    for bits in [1, 1 << 16, 1 << 32, u64::MAX] {
        assert!(world.spawn(KindId::from_bits(bits), [Spawn::at([0.0; 3])]).is_err());
        assert!(
            world.apply(handle, Command::Mount(0, Some(teem::ItemId::from_bits(bits)))).is_err()
        );
        assert!(
            world
                .apply(handle, Command::SetGoal(Goal::Route(teem::RouteId::from_bits(bits))))
                .is_err()
        );
        assert!(world.field(handle, teem::FieldId::from_bits(bits)).is_err());
        assert!(world.remove_trap(TrapId::from_bits(bits)).is_err());
        assert!(world.remove_barrier(teem::BarrierId::from_bits(bits)).is_err());
    }
}

#[test]
fn an_error_has_a_kind_and_a_place() {
    let mut settings = WorldSettings::default();
    settings.movement.time_gap = -1.0;
    let error = World::new(&settings).unwrap_err();
    assert_eq!((error.kind(), error.place()), (ErrorKind::Invalid, Some("movement.time_gap")));
    let square = vec![[0.0, 0.0], [9.0, 0.0], [9.0, 9.0], [0.0, 9.0]];
    let error = teem::Level::from_outline(&square, &[square.clone(), Vec::new()]).unwrap_err();
    assert_eq!((error.kind(), error.place()), (ErrorKind::Invalid, Some("obstacles.1")));
    let error = World::default().find_field("health").unwrap_err();
    assert_eq!((error.kind(), error.place()), (ErrorKind::Unknown, Some("field")));
    let error = World::default().despawn(&[Handle::default()]).unwrap_err();
    assert_eq!((error.kind(), error.place()), (ErrorKind::StaleHandle, None));
}

#[test]
fn there_is_a_record_for_each_event_of_an_item() {
    let (mut world, kind) = world_with_people(&WorldSettings::default());
    let rifle = world.add_item(&Item::new(ItemSettings::rifle()).unwrap());
    let soldier = world.spawn(kind, [Spawn::at([5.0, 0.0, 0.0]).user_id(9)]).unwrap()[0];
    world.equip(soldier).unwrap().mount(2, rifle).unwrap();
    world.equip(soldier).unwrap().set_input(2, ItemInput::Trigger, true).unwrap();
    let mut records = Vec::new();
    for _ in 0..60 {
        step(&mut world, 1);
        assert_eq!(world.item_records().len(), world.item_events().len());
        for (record, event) in world.item_records().zip(world.item_events()) {
            assert_eq!(record.position, event.placement.unwrap_or_default().position);
            records.push(record);
        }
    }
    assert!(
        records
            .iter()
            .all(|record| (record.user_id, record.slot, record.item) == (9, 2, rifle.to_bits()))
    );
    let first = |kind| *records.iter().find(|record| record.kind == kind).unwrap();
    assert_eq!(first(ItemEffectKind::MOUNTED).rotation, [0.0; 4]);
    let shot = first(ItemEffectKind::ANNOUNCED);
    assert!(shot.values == [0.0; 3] && glam::Quat::from_array(shot.rotation).is_normalized());
    assert_eq!(size_of::<ItemRecord>(), 80);
}
