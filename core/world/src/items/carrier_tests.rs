use teem_animation::{Character, CharacterSettings, Model};
use teem_table::Handle;

use crate::{Item, ItemSettings, Machine, Spawn, World, WorldSettings};

fn carrier(settings: &CharacterSettings) -> (World, Handle) {
    let mut world = World::new(&WorldSettings { threads: 1, ..WorldSettings::default() }).unwrap();
    let character = Character::new(&Model::person(), settings).unwrap();
    let kind = world.add_kind(&character, &Machine::travel()).unwrap();
    let handle = world.spawn(kind, [Spawn::at([0.0; 3])]).unwrap()[0];
    (world, handle)
}

#[test]
fn energy_recharges_before_any_slot_is_used_and_after_a_restore() {
    let mut settings = CharacterSettings::default();
    settings.carrier.recharge = 10.0;
    let (mut world, handle) = carrier(&settings);
    world.equip(handle).unwrap().set_energy(1.0).unwrap();
    for expected in [6.0, 11.0] {
        world.step(0.5).unwrap();
        assert_eq!(world.energy(handle), Ok(expected));
        world.restore(&world.snapshot()).unwrap();
    }
}

#[test]
fn changing_between_items_that_are_carried_alike_takes_no_more_memory() {
    let (mut world, handle) = carrier(&CharacterSettings::default());
    let item = || ItemSettings { carrier_prefix: "rifle".into(), ..ItemSettings::new("gun") };
    let items = [0; 4].map(|_| world.add_item(&Item::new(item()).unwrap()));
    for turn in 0..16 {
        world.equip(handle).unwrap().mount(0, items[turn % 4]).unwrap();
        world.equip(handle).unwrap().mount(1, items[turn / 4]).unwrap();
    }
    assert!(world.crowd.tables[0].item_columns().stances.len() <= 4);
}

#[test]
fn a_refused_prefix_changes_nothing() {
    let (mut world, handle) = carrier(&CharacterSettings::default());
    let before = world.state_hash();
    assert!(world.equip(handle).unwrap().set_prefix(3, &"x".repeat(65)).is_err());
    assert!(world.equip(handle).unwrap().set_prefix(4, "x").is_err());
    assert_eq!(world.state_hash(), before);
}

#[test]
fn a_hit_that_is_nowhere_is_refused() {
    let (mut world, handle) = carrier(&CharacterSettings::default());
    let item = world.add_item(&Item::new(ItemSettings::new("gun")).unwrap());
    world.equip(handle).unwrap().mount(0, item).unwrap();
    assert!(world.item_aim(handle, 0, None, |_, _| Some([f32::NAN; 3])).is_err());
}
