//! The rules of items' machines.

use ItemInput::*;
use teem::{
    Announcement, CharacterSettings, Command, Goal, Item, ItemEffect, ItemInput, ItemSettings,
    ItemState, Machine, Model, Mounting, Spawn, World, WorldSettings,
};

use crate::armed::TICK;
use crate::stage::{Stage, assert_near};

fn item(states: impl IntoIterator<Item = ItemState>) -> ItemSettings {
    let mut settings = ItemSettings::new("item");
    settings.states.extend(states);
    settings
}

/// A weapon with a waiting state, a gate that is passed through, a zero-time state and a self transition.
fn pistol() -> ItemSettings {
    let mut pistol = item([
        ItemState::new("Draw").after(0.05, "Idle"),
        ItemState::new("Idle").when(Trigger, true, "Gate").when(Ammunition, false, "Dry"),
        ItemState::new("Gate").when(Wet, true, "Dry").when(Wet, false, "Shot"),
        ItemState::new("Shot").after(0.04, "Cycle"),
        ItemState::new("Cycle").after(0.0, "Cool"),
        ItemState::new("Cool").after(0.05, "Idle").when(Ammunition, false, "Dry"),
        ItemState::new("Dry").after(0.04, "Dry").when(Trigger, false, "Idle"),
    ]);
    for state in [2, 3, 4, 6] {
        pistol.states[state].script = Some(format!("on{}", pistol.states[state].name));
    }
    for state in &mut pistol.states[3..6] {
        state.allows_change = false;
    }
    pistol.states[3].announces = vec![Announcement::Fire];
    pistol.states[3].spends = 1;
    pistol.states[5].interruptible = true;
    pistol
}

/// Each tick's state and timer, and its calls with their leftover times, in milliseconds; then the count of shots.
/// `triggers` has a digit for each tick, which is 1 while the trigger is pulled.
fn trace(
    pistol: &ItemSettings,
    triggers: &str,
    mut before_tick: impl FnMut(&mut Stage, usize),
) -> (String, u8) {
    let mut stage = Stage::person();
    stage.mount(0, pistol);
    stage.tick(1, 0.0);
    let tick = |(trigger, tick): (char, usize)| {
        before_tick(&mut stage, tick);
        stage.set(Trigger, trigger == '1');
        let calls = stage.tick(1, TICK).into_iter().filter_map(|event| match event.effect {
            ItemEffect::Script => Some(format!(
                " {}({:.0})",
                pistol.states[event.state as usize].script.as_ref()?,
                event.leftover * 1e3
            )),
            ItemEffect::Mounted | ItemEffect::Unmounted => Some(format!(" {:?}", event.effect)),
            _ => None,
        });
        let pending = if stage.item().pending.is_some() { " pending" } else { "" };
        format!(
            "{} {:.0}{}{pending}",
            stage.item().state,
            stage.item().timer * 1e3,
            calls.collect::<String>()
        )
    };
    (
        triggers.chars().zip(1..).map(tick).collect::<Vec<_>>().join("|"),
        stage.item().count(Announcement::Fire),
    )
}

#[test]
fn states_last_whole_ticks_and_a_gate_takes_no_effect() {
    let expected = "Draw 18|Idle 0|Shot 40 onShot(0)|Shot 8|Cool 50 onCycle(0)|Cool 18|Shot 40 onShot(0)|Shot 8|\
        Cool 50 onCycle(0)|Cool 18|Idle 0|Idle 0";
    assert_eq!(trace(&pistol(), "001111111000", |_, _| {}), (expected.into(), 2));
}

#[test]
fn the_remainder_of_a_tick_is_spent_in_the_following_states() {
    let mut pistol = pistol();
    pistol.carry_remainder = true;
    let expected = "Draw 18|Idle 0|Shot 40 onShot(0)|Shot 8|Cool 26 onCycle(24)|Shot 34 onShot(6)|Shot 2|Cool 20 onCycle(30)|\
        Shot 28 onShot(12)|Cool 46 onCycle(4)|Cool 14|Idle 0";
    assert_eq!(trace(&pistol, "001111111000", |_, _| {}), (expected.into(), 3));
}

#[test]
fn waiting_holds_conditions_back_and_a_change_of_item_waits_for_a_state_that_allows_it() {
    let expected = "Draw 18|Dry 40 onDry(0)|Dry 8|Dry 40 onDry(0)|Dry 8|Idle 0|Shot 40 onShot(0)|Shot 8 pending|\
        Cool 50 onCycle(0) pending|Draw 50 Unmounted Mounted|Draw 18";
    let found = trace(&pistol(), "11110011111", |stage, tick| match tick {
        1 | 6 => stage.set(Wet, tick == 1),
        8 => {
            stage.mount(0, &pistol());
        }
        10 => stage.set(Ammunition, false),
        _ => {}
    });
    assert_eq!(found, (expected.into(), 1));
}

#[test]
fn the_last_round_stops_the_next_shot_of_the_same_tick() {
    let mut stage = Stage::person();
    let mut pistol = pistol();
    pistol.carry_remainder = true;
    pistol.magazine = Some(3);
    stage.mount(0, &pistol);
    stage.set(Trigger, true);
    stage.tick(1, 0.0);
    let shots = stage
        .effects(1, 1.0)
        .into_iter()
        .filter(|effect| *effect == ItemEffect::Announced(Announcement::Fire));
    assert_eq!((shots.count(), stage.item().state, stage.item().rounds), (3, "Dry", Some(0)));
    stage.equip().set_rounds(0, 1, None).unwrap();
    assert!(stage.item().input(Ammunition));
}

#[test]
fn the_rifle_reloads_until_its_spare_rounds_are_gone() {
    let mut stage = Stage::person();
    let mut how = Mounting::default();
    let rifle = stage.world.add_item(&Item::new(ItemSettings::rifle()).unwrap());
    how.spare = Some(11);
    stage.equip().mount_with(0, rifle, how).unwrap();
    stage.equip().press(true, false).unwrap();
    let shots = stage
        .effects(1000, TICK)
        .into_iter()
        .filter(|effect| *effect == ItemEffect::Announced(Announcement::Fire));
    assert_eq!((shots.count(), stage.item().state, stage.item().spare), (19, "empty", Some(0)));
    assert_eq!(stage.item().count(Announcement::Fire), 19 % 8);
}

#[test]
fn the_eleven_inputs_are_tried_in_their_order() {
    let inputs = [
        Loaded,
        Generic0,
        Generic1,
        Generic2,
        Generic3,
        Ammunition,
        Target,
        Wet,
        Motion,
        Trigger,
        AlternateTrigger,
    ];
    for first in 0..inputs.len() {
        // They are all false but for the first, and are listed backwards.
        let gate = inputs[first..].iter().rev().fold(ItemState::new("gate"), |gate, &input| {
            gate.when(input, input == Loaded, format!("{input:?}"))
        });
        let mut stage = Stage::person();
        stage.mount(
            0,
            &item(
                [gate].into_iter().chain(inputs.map(|input| ItemState::new(format!("{input:?}")))),
            ),
        );
        assert_eq!(stage.item().state, format!("{:?}", inputs[first]));
    }
}

#[test]
fn slots_share_their_carrier_s_energy_and_only_classic_items_drain_it_with_a_spent_timer() {
    let mut beam =
        item([ItemState::new("beam").when(Ammunition, false, "flat"), ItemState::new("flat")]);
    beam.states[0].timeout = 0.5;
    beam.states[0].drain = 40.0;
    beam.minimum_energy = Some(2.0);
    let mut settings = CharacterSettings::default();
    settings.carrier.recharge = 8.0;
    settings.carrier.mass = 70.0;
    beam.mass = 3.0;
    let mut stage = Stage::new(&Model::person(), &settings);
    stage.mount(0, &beam);
    stage.mount(3, &beam);
    stage.set(Ammunition, false);
    stage.tick(4, 0.25);
    assert_eq!(
        (stage.world.energy(stage.handle), stage.item().state),
        (Ok(100.0 - 40.0 + 6.0), "beam")
    );
    assert_eq!(stage.world.mass(stage.handle), Ok(76.0));

    beam.states = vec![
        ItemState::new("start").after(0.1, "beam"),
        beam.states[0].clone(),
        ItemState::new("flat"),
    ];
    beam.states[1].timeout = 0.0;
    beam.classic = true;
    stage.mount(0, &beam);
    stage.tick(12, 0.25);
    assert_eq!((stage.item().state, stage.item().input(Ammunition)), ("flat", true));
}

#[test]
fn a_classic_item_tests_even_a_waiting_state_on_entry_and_counts_only_its_first_fire_state() {
    for (classic, expected) in [(false, ("wait", 0)), (true, ("second", 0))] {
        let mut gun = item([
            ItemState::new("wait").after(1.0, "second").when(Loaded, true, "second"),
            ItemState::new("first"),
            ItemState::new("second"),
        ]);
        for state in &mut gun.states[1..] {
            state.announces.push(Announcement::Fire);
        }
        gun.classic = classic;
        let mut stage = Stage::person();
        stage.mount(0, &gun);
        assert_eq!((stage.item().state, stage.item().count(Announcement::Fire)), expected);
        stage.tick(2, 1.0);
        assert_eq!(stage.item().count(Announcement::Fire), u8::from(!classic));
    }
}

#[test]
fn a_zero_time_loop_is_cut_and_reported() {
    let mut stage = Stage::person();
    stage.mount(
        0,
        &item([ItemState::new("a").after(0.0, "b"), ItemState::new("b").after(0.0, "a")]),
    );
    stage.tick(1, TICK);
    let effects = stage.effects(1, TICK);
    assert_eq!((effects.len(), effects.last()), (65, Some(&ItemEffect::Loop)));
}

#[test]
fn asking_for_the_held_item_cancels_a_pending_one_and_unmounting_never_waits() {
    let mut stage = Stage::person();
    let mut busy = item([ItemState::new("busy")]);
    busy.states[0].allows_change = false;
    let held = stage.mount(0, &busy);
    let other = stage.mount(0, &pistol());
    assert_eq!((stage.item().item, stage.item().pending), (held, Some(other)));
    stage.equip().mount(0, held).unwrap();
    assert_eq!(stage.item().pending, None);
    stage.equip().mount(0, other).unwrap();
    stage.world.apply(stage.handle, Command::Mount(0, None)).unwrap();
    assert_eq!(stage.world.item_status(stage.handle, 0), Ok(None));
    assert!(stage.equip().mount(4, held).unwrap_err().to_string().contains("slot"));
}

#[test]
fn motion_is_trying_to_move_and_wet_is_being_two_fifths_under_water() {
    let mut settings = WorldSettings::default();
    settings.water_level = Some(0.0);
    let mut world = World::new(&settings).unwrap();
    let kind = world.add_kind(&teem::Character::person(), &Machine::travel()).unwrap();
    let id = world.add_item(
        &Item::new(item([ItemState::new("a").when(Motion, true, "b"), ItemState::new("b")]))
            .unwrap(),
    );
    let spawns = [
        Spawn::at([0.0, -0.65, 0.0]).scale(1.0),
        Spawn::at([9.0, -0.75, 0.0]).scale(1.0).goal(Goal::Direction([1.0, 0.0])),
    ];
    let handles = world.spawn(kind, spawns).unwrap();
    for &handle in &handles {
        for slot in 0..2 {
            world.equip(handle).unwrap().mount(slot, id).unwrap();
        }
    }
    world.step(TICK).unwrap();
    let inputs = |index: usize, slot| {
        [Motion, Wet]
            .map(|input| world.item_status(handles[index], slot).unwrap().unwrap().input(input))
    };
    assert_eq!(
        [inputs(0, 0), inputs(1, 0), inputs(1, 1)],
        [[false, false], [true, true], [true, false]]
    );
}

#[test]
fn the_second_button_is_for_slot_1_if_that_has_an_item() {
    let mut stage = Stage::person();
    for (slot, expected) in [(0, true), (1, false)] {
        stage.mount(slot, &pistol());
        stage.equip().press(false, true).unwrap();
        stage.tick(3, TICK);
        assert_eq!(stage.item().input(AlternateTrigger), expected);
    }
    assert!(stage.world.item_status(stage.handle, 1).unwrap().unwrap().input(Trigger));
    assert!(stage.item().would_fire);
    stage.set(Wet, true);
    assert!(!stage.item().would_fire);
    assert_near(stage.item().timer, 0.0, 0.0);
}

#[test]
fn a_button_that_is_let_go_while_its_slot_is_empty_does_not_fire_the_next_item() {
    let mut stage = Stage::person();
    stage.mount(1, &ItemSettings::rifle());
    stage.equip().press(false, true).unwrap();
    stage.equip().unmount(1).unwrap();
    stage.equip().press(false, false).unwrap();
    stage.mount(1, &ItemSettings::rifle());
    assert!(!stage.effects(60, 1.0 / 30.0).contains(&teem::ItemEffect::Script));
}
