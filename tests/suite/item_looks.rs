//! Items' clips, effects and places, and attachments.

use std::f32::consts::FRAC_PI_2;

use glam::Vec3;
use serde_json::json;
use teem::ItemInput::{Generic0, Trigger};
use teem::{
    Action, Announcement, Character, CharacterSettings, Command, Item, ItemEffect, ItemSettings,
    ItemState, Light, LightKind, Machine, Model, Placement, Shake, Spawn, Spin, Target, Tracker,
    View,
};

use crate::armed::gun;
use crate::assert_close;
use crate::gltf_builder::{Gltf, TRIANGLE};
use crate::stage::{Stage, as_it_is, assert_near, held, rig_file};

/// It rests, and is in "act" for half a second after its trigger is pulled.
fn actor(clips: &[(&str, &str, f32)], change: impl FnOnce(&mut [ItemState])) -> ItemSettings {
    let mut item = ItemSettings::new("actor");
    item.states = vec![
        ItemState::new("rest").when(Trigger, true, "act"),
        ItemState::new("act").after(0.5, "rest"),
    ];
    item.states[1].clip = Some("fire".into());
    item.model = Some(gun(clips));
    change(&mut item.states);
    item
}

/// Mounts the item, pulls its trigger and lets go. The events are those of the pull.
fn acting(mut stage: Stage, item: &ItemSettings) -> (Stage, Vec<teem::ItemEvent>) {
    stage.mount(0, item);
    stage.tick(1, 0.0);
    stage.set(Trigger, true);
    let events = stage.tick(1, 0.0);
    stage.set(Trigger, false);
    (stage, events)
}

#[test]
fn a_clip_is_chosen_by_both_prefixes_but_only_if_the_plain_one_exists() {
    let names = ["Tall_Wet_Fire", "tall_fire", "wet_fire", "FIRE"];
    let mut settings = CharacterSettings::default();
    settings.carrier.prefixes[0] = "tall".into();
    let chosen = |names: &[&str]| {
        let mut stage = Stage::new(&Model::person(), &settings);
        stage.equip().set_prefix(0, "wet").unwrap();
        let clips: Vec<_> = names.iter().map(|&name| (name, "slide", 1.0)).collect();
        acting(stage, &actor(&clips, |_| {})).0.item().clip.map(|clip| clip.0.to_owned())
    };
    for first in 0..4 {
        assert_eq!(chosen(&names[first..]).as_deref(), Some(names[first]));
    }
    assert_eq!(chosen(&names[..3]), None);
}

#[test]
fn a_new_prefix_blends_to_the_start_of_its_clip() {
    let (mut stage, _) = acting(
        Stage::person(),
        &actor(&[("fire", "slide", 1.0), ("wet_fire", "slide", 3.0)], |_| {}),
    );
    stage.tick(1, 0.1);
    stage.equip().set_prefix(0, "wet").unwrap();
    stage.tick(1, 0.125);
    assert_eq!((stage.drawn()[0], stage.item().clip), (2.0, Some(("wet_fire", 0.25))));
}

#[test]
fn a_clip_is_fitted_to_the_timeout_or_reversed_and_blends_when_either_state_asks() {
    for (fits, reversed, phase) in [(true, false, 0.5), (false, false, 0.25), (false, true, 0.75)] {
        let item = actor(&[("fire", "slide", 1.0)], |states| {
            states[1].fits_clip[0] = fits;
            states[1].reversed = reversed;
        });
        let (mut stage, _) = acting(Stage::person(), &item);
        stage.tick(1, 0.25);
        assert_eq!(stage.item().clip, Some(("fire", phase)));
    }
    for (out, into, never, x) in [
        (false, false, false, 4.0),
        (true, false, false, 2.0),
        (false, true, false, 2.0),
        (true, true, true, 4.0),
    ] {
        let item = actor(&[("fire", "slide", 4.0)], |states| {
            states[0].blends_out = out;
            states[1].blends_in = into;
            states[1].never_blends = never;
        });
        let (mut stage, _) = acting(Stage::person(), &item);
        stage.tick(1, 0.125);
        assert_eq!(stage.drawn()[0], x);
    }
}

#[test]
fn a_flash_holds_its_clip_at_a_random_phase_and_plays_over_it() {
    let (mut stage, _) = acting(
        Stage::person(),
        &actor(&[("fire", "slide", 1.0), ("fire_vis", "barrels", 2.0)], |states| {
            states[1].flashes = true
        }),
    );
    let held = stage.item().clip.unwrap().1;
    stage.tick(1, 0.475);
    assert!(held > 0.0 && stage.item().clip.unwrap().1 == held);
    assert_eq!(stage.drawn()[1], 1.0, "half-way from the last frame to the first");
    stage.set(Trigger, true);
    stage.tick(1, 0.1);
    assert_ne!(stage.item().clip.unwrap().1, held);
}

#[test]
fn ambient_and_spin_play_by_themselves_and_spin_ramps_from_where_it_is() {
    let item = actor(&[("ambient", "slide", 2.0), ("spin", "barrels", 3.0)], |states| {
        states[0].spin = Some(Spin::Down);
        states[0].timeout = 2.0;
        states[0].interruptible = true;
        states[1].spin = Some(Spin::Up);
        states[1].timeout = 1.0;
        states[1].interruptible = true;
        states[1].conditions.push((Trigger, false, "rest".into()));
    });
    let mut stage = Stage::person();
    stage.mount(0, &item);
    assert_eq!((stage.drawn(), stage.item().spin), ([2.0, 3.0], 1.0));
    stage.tick(1, 0.95);
    assert_eq!(stage.drawn(), [1.0, 3.0], "the spin has slowed, so it is not as far");
    stage.set(Trigger, true);
    stage.tick(1, 0.55);
    stage.tick(1, 0.25);
    assert_near(stage.item().spin, 0.25 + 0.25, 1e-6);
}

#[test]
fn effects_come_in_order_with_their_places() {
    let mut item = actor(&[], |states| {
        let act = &mut states[1];
        act.sound = Some("whine".into());
        act.sound_loops = true;
        act.script = Some("onFire".into());
        act.ejects_shell = true;
        act.emitter = Some("smoke".into());
        act.emitter_time = 2.0;
        act.emitter_node = Some("eye".into());
        act.announces = vec![Announcement::Fire];
    });
    let mut light = Light::default();
    let mut shake = Shake::default();
    light.kind = LightKind::Fire;
    light.brightness = 4.0;
    shake.amplitude = [9.0; 3];
    item.light = Some(light);
    item.shake = Some(shake);
    item.casing = Some("brass".into());
    item.mount = "nowhere".into();
    item.shell_direction = [-2.0, 0.0, 0.0];
    item.shell_speed = 3.0;
    let stage = Stage::on(
        None,
        &Model::person(),
        &CharacterSettings::default(),
        Spawn::at([10.0, 0.0, 0.0]).heading(FRAC_PI_2),
    );
    let (mut stage, events) = acting(stage, &item);
    let origin = [10.0, 0.1, 0.0];
    let muzzle = [10.5, 0.1, 0.0];
    let expected = [
        ("Shell", [10.0, 0.1, 0.1]),
        ("Shake", muzzle),
        ("Announced", muzzle),
        ("Light", origin),
        ("Sound", origin),
        ("Emitter", [9.6, 0.45, -0.2]),
        ("Script", muzzle),
    ];
    let placed: Vec<_> =
        events.iter().filter_map(|event| Some((event.effect, event.placement?))).collect();
    assert_eq!(placed.len(), expected.len());
    for ((effect, placement), (name, position)) in placed.iter().zip(expected) {
        assert!(format!("{effect:?}").starts_with(name), "{effect:?}");
        assert_close(placement.position, position, 1e-4);
        assert_close(placement.forward(), [1.0, 0.0, 0.0], 1e-4);
    }
    let ItemEffect::Shell { velocity, .. } = placed[0].0 else { panic!("the shell comes first") };
    assert_near(Vec3::from(velocity).length(), 3.0, 1e-4);
    assert!(velocity[2] > 2.7 && velocity[2] < 3.0);
    assert_eq!((shake.amplitude_at(0.6), shake.amplitude_at(3.0)), ([1.0; 3], [0.0; 3]));

    // A trigger is released after the update, so it needs one of its own.
    stage.tick(1, 0.0);
    assert_eq!(stage.effects(1, 0.5), [ItemEffect::StopSounds, ItemEffect::Entered]);
    assert_eq!(stage.item().light, 2.0);
}

#[test]
fn an_emitter_keeps_its_place_and_a_fourth_takes_the_one_nearest_its_end() {
    let mut item = ItemSettings::new("smoker");
    for (index, (name, seconds)) in
        [("a", 9.0), ("b", 5.0), ("a", 1.0), ("c", 7.0), ("d", 3.0)].into_iter().enumerate()
    {
        let mut state = ItemState::new(index.to_string()).after(0.5, (index + 1).to_string());
        state.emitter = Some(name.into());
        state.emitter_time = seconds;
        item.states.push(state);
    }
    item.states.push(ItemState::new("5"));
    let mut stage = Stage::person();
    stage.mount(0, &item);
    let places = stage.effects(6, 0.5).into_iter().filter_map(|effect| match effect {
        ItemEffect::Emitter { place, seconds, .. } => Some((place, seconds)),
        _ => None,
    });
    assert_eq!(places.collect::<Vec<_>>(), [(0, 9.0), (1, 5.0), (0, 8.0), (2, 7.0), (1, 3.0)]);
}

#[test]
fn the_carrier_recoils_plays_the_state_s_action_in_its_time_and_walks_with_the_item_s_prefix() {
    let rifle = Item::new(ItemSettings::rifle()).unwrap();
    let mut settings = CharacterSettings::default();
    rifle.add_actions(&Model::person(), &mut settings);
    let mut stage = Stage::new(&Model::person(), &settings);
    stage.run(10, 0.1);
    let hanging = stage.position("hand.r");
    stage.mount(0, rifle.settings());
    assert!(
        hanging.z < 0.1
            && stage.position("hand.r").z > 0.12
            && stage.status().action == Some("idle")
    );
    stage.equip().set_rounds(0, 1, None).unwrap();
    stage.set(Trigger, true);
    stage.run(5, 0.1);
    assert!(stage.weights().contains(&("light_recoil", 1.0)));
    while stage.item().state != "reload" {
        stage.run(1, 0.1);
    }
    stage.run(10, 0.1);
    let reload = stage
        .world
        .action_weights(stage.handle)
        .unwrap()
        .find(|entry| entry.ticket.is_some())
        .unwrap();
    assert_eq!(stage.character.actions()[reload.action as usize].name, "rifle_reload");
    assert_near(reload.phase, 1.1 / 2.2, 1e-3);
}

#[test]
fn the_muzzle_that_is_reported_is_the_one_that_is_drawn() {
    let mut item = actor(&[("fire", "slide", 0.3)], |_| {});
    let mut settings = CharacterSettings::default();
    item.offset = Placement::at([0.1, 0.0, 0.05]).facing(0.4, 0.2, 0.1);
    item.animates_on_server = true;
    settings.trackers.push(Tracker::look("twist", "chest"));
    let mut stage = Stage::new(&Model::person(), &settings);
    let spawn = Spawn::at([3000.0, 1.0, 5.0]).scale(1.5).goal(teem::Goal::Direction([1.0, 2.0]));
    stage.handle = stage.world.spawn(stage.kind, [spawn]).unwrap()[0];
    stage.animate().aim("twist", Target::direction(1.4, 0.3)).unwrap();
    stage.run(20, 0.05);
    let (mut stage, _) = acting(stage, &item);
    stage.pose();
    let batch = stage.poses.items().next().unwrap();
    let drawn =
        batch.instances()[0].transform_point(batch.joints()[1].transform_point([0.0, 0.0, 0.5]));
    assert_close(
        stage.world.item_places(stage.handle, 0).unwrap().unwrap().muzzle.position,
        drawn,
        0.004,
    );
    let palm = stage.world.node_placement(stage.handle, "mount0").unwrap();
    assert_close(
        batch.instances()[0].transform_point([0.0, -0.1, 0.0]),
        palm.transform_point([0.1, 0.0, 0.05]),
        0.004,
    );
    assert_close(palm.position, stage.position("hand.r"), 0.12);
}

#[test]
fn first_person_places_an_item_by_the_eye_and_shows_its_other_models() {
    let mut item = actor(&[("fire", "slide", 1.0)], |_| {});
    item.first_person_model = Some(gun(&[("fire", "slide", 2.0)]));
    item.arms_model = Some(gun(&[("fire", "slide", 3.0), ("gun_fire", "slide", 4.0)]));
    item.arms_prefix = "gun".into();
    for (uses_eye_node, shift, rise) in
        [(true, [-0.2, -0.3, 0.4], 0.05), (false, [0.0, 0.0, 0.5], 0.0)]
    {
        item.uses_eye_node = uses_eye_node;
        item.eye_offset = Placement::at([0.0, 0.0, 0.5]);
        let (mut stage, _) = acting(Stage::person(), &item);
        assert_eq!((stage.drawn()[0], stage.poses.items().count()), (1.0, 1));
        stage.equip().set_first_person(true);
        let eye = Vec3::from(stage.world.node_placement(stage.handle, "eye").unwrap().position);
        let places = stage.world.item_places(stage.handle, 0).unwrap().unwrap();
        assert_close(places.origin.position, eye + Vec3::from(shift), 1e-4);
        assert_close(places.camera.position, eye + Vec3::Y * rise, 1e-4);
        assert_close(places.muzzle.position, eye + Vec3::from(shift) + Vec3::Z * 0.5, 1e-4);
        assert_eq!(stage.drawn()[0], 2.0);
        let arms = stage.poses.items().nth(1).unwrap();
        assert!(arms.is_first_person() && (arms.joints()[1].rows[0][3] - 4.0).abs() < 0.01);
        assert_close(arms.instances()[0].position, places.origin.position, 0.003);
    }
}

#[test]
fn an_item_can_be_hidden_from_its_carriers_own_eyes() {
    let mut item = actor(&[("fire", "slide", 1.0)], |_| {});
    item.shows_in_first_person = false;
    let (mut stage, _) = acting(Stage::person(), &item);
    let shown = [false, true].map(|is_first_person| {
        stage.equip().set_first_person(is_first_person);
        stage.world.pose(&teem::View::default(), &mut stage.poses).unwrap();
        stage.poses.items().map(|batch| batch.instances().len()).sum::<usize>()
    });
    assert_eq!(shown, [1, 0]);
}

#[test]
fn a_wall_draws_the_muzzle_back_and_aim_bends_to_what_the_camera_sees() {
    let mut stage = Stage::person();
    let mut item = actor(&[], |_| {});
    item.mount = "nowhere".into();
    stage.mount(0, &item);
    let aim = |camera: Option<[f32; 3]>, wall: f32| {
        let cast = |from: [f32; 3], to: [f32; 3]| {
            (from[2] < wall && wall < to[2]).then_some([from[0], from[1], wall])
        };
        stage.world.item_aim(stage.handle, 0, camera.map(Placement::at), cast).unwrap().unwrap()
    };
    assert_close(aim(None, 9.0).position, [0.0, 0.1, 0.5], 1e-5);
    assert_close(aim(None, 0.3).position, [0.0, 0.1, 0.3], 1e-5);
    assert_close(
        aim(Some([0.0, 1.1, -3.0]), 1.5).forward(),
        Vec3::new(0.0, 1.0, 1.0).normalize(),
        1e-4,
    );
    // What is behind the carrier is passed over; what is very near is pushed out, or else ignored.
    // With nothing in the way the camera sees 500 m, and it is 3.5 m behind the muzzle.
    assert_close(
        aim(Some([0.0, 1.1, -3.0]), -1.0).forward(),
        Vec3::new(0.0, 1.0, 496.5).normalize(),
        1e-4,
    );
    assert_close(
        aim(Some([0.0, 0.6, 0.5]), 0.8).forward(),
        Vec3::new(0.0, 1.0, 1.0).normalize(),
        1e-4,
    );
    assert_close(aim(Some([0.0, 0.2, -0.1]), 0.55).forward(), Vec3::Z, 1e-4);
}

#[test]
fn attachments_meet_at_their_hard_points_nest_and_have_one_owner() {
    let model = rig_file(&[
        ("root", None),
        ("arm", Some(0)),
        ("hand", Some(1)),
        ("leg", Some(0)),
        ("HP_grip", Some(2)),
    ])
    .load();
    let mut settings = as_it_is();
    settings.actions.push(Action::queued("reach", "reach").filler().fades(0.0, 0.0));
    let mut stage = Stage::on(
        None,
        &model.with_keyframes(&held("reach", 1.0, 1.0)).unwrap(),
        &settings,
        Spawn::at([0.0; 3]).heading(FRAC_PI_2),
    );
    let mut file = Gltf::new(
        json!([{ "name": "HP_grip", "translation": [0, 0, 1], "rotation": [0.5_f32.sqrt(), 0, 0, 0.5_f32.sqrt()] }, { "name": "HP_tip", "translation": [0, 0, 3] }, {}]),
    );
    file.mesh(2, &TRIANGLE);
    let pole = stage
        .world
        .add_kind(&Character::new(&file.load(), &as_it_is()).unwrap(), &Machine::travel())
        .unwrap();
    let [first, second, third] =
        stage.world.spawn(pole, [Spawn::at([9.0; 3]).fed(); 3]).unwrap()[..]
    else {
        panic!("three were spawned")
    };
    let world = &mut stage.world;
    let parent = stage.handle;
    let before = world.snapshot();
    let chains = [0; 2].map(|_| world.spawn(pole, [Spawn::at([0.0; 3]).fed(); 4]).unwrap());
    for pair in chains.iter().flat_map(|chain| chain.windows(2)) {
        world.attach(pair[0], "tip", pair[1]).unwrap();
    }
    world.step(0.1).unwrap();
    world.despawn(&chains[1][..1]).unwrap();
    world.step(0.1).unwrap();
    let shortened = world.snapshot();
    let mut hashes = [0; 2];
    for hash in &mut hashes {
        world.step(0.1).unwrap();
        *hash = world.state_hash();
        world.restore(&shortened).unwrap();
    }
    assert_eq!(hashes[0], hashes[1], "a chain that lost its root goes on alike after a restore");
    world.restore(&before).unwrap();

    world.attach(first, "tip", second).unwrap();
    world.attach(parent, "grip", first).unwrap();
    world.animate(parent).unwrap().play_action("reach").unwrap();
    world.step(0.1).unwrap();
    for (owner, attached, name) in [(parent, first, "HP_grip"), (first, second, "HP_tip")] {
        let on_owner = world.node_placement(owner, name).unwrap();
        let on_attached = world.node_placement(attached, name).unwrap();
        for point in [Vec3::ZERO, Vec3::X, Vec3::Z] {
            assert_close(on_owner.transform_point(point), on_attached.transform_point(point), 1e-3);
        }
    }
    assert_close(world.status(second).unwrap().position, [0.0, -1.0, -3.0], 1e-3);
    world.pose(&View::only(&[first]), &mut stage.poses).unwrap();
    assert_close(
        stage.poses.batches().next().unwrap().instances()[0].transform_point([0.0, 0.0, 1.0]),
        [0.0, 0.0, -3.0],
        1e-3,
    );
    let mut near = Vec::new();
    world.neighbours().within([0.0; 3], 8.0, &mut near).unwrap();
    assert_eq!(near.len(), 1);

    let refusal = |result: Result<(), teem::Error>| result.unwrap_err().to_string();
    assert!(refusal(world.attach(third, "tip", second)).contains("already"));
    assert!(refusal(world.attach(parent, "tip", third)).contains("no hard point"));
    world.attach(parent, "grip", third).unwrap();
    assert!(refusal(world.attach(second, "grip", first)).contains("itself"));
    assert_eq!(
        (world.attachment(parent, "grip"), world.attachment(first, "tip")),
        (Some(third), Some(second))
    );
    world.apply(parent, Command::Despawn).unwrap();
    world.apply(first, Command::SetItemInput(0, Generic0, true)).unwrap();
    world.step(0.1).unwrap();
    assert_close(world.status(first).unwrap().position, [0.0, -1.0, -3.0], 1e-3);
}

#[test]
fn between_ticks_an_item_s_clip_is_where_it_was_at_that_time() {
    let rising = teem::Keyframes::new("fire", 10.0)
        .joint("slide", (0..10).map(|frame| crate::stage::shifted(frame as f32 + 1.0)));
    let mut item = actor(&[], |states| states[1].never_blends = true);
    item.model = Some(gun(&[]).with_keyframes(&rising).unwrap());
    let mut stage = Stage::person();
    stage.world.keep_past(true);
    stage.mount(0, &item);
    let mut shown = Vec::new();
    for tick in 0..4 {
        stage.set(Trigger, tick == 1);
        stage.tick(1, 0.1);
        shown.push([0.0, 0.5, 1.0].map(|share| {
            stage.world.pose(&View::default().between(share), &mut stage.poses).unwrap();
            (stage.poses.items().next().unwrap().joints()[1].rows[0][3] * 10.0).round() / 10.0
        }));
    }
    assert_eq!(shown[1][..2], [0.0; 2], "it does not start early");
    assert_eq!(shown[2..], [[1.0, 2.0, 3.0], [3.0, 4.0, 5.0]]);
}
