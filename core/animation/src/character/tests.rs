//! The built-in person, saved as other people would have saved it.

use glam::{DAffine3, DVec3};
use teem_table::testing::assert_near;

use super::*;
use crate::model::{Clip, Interpolation, Property};

fn altered(change: impl FnOnce(&mut ModelData)) -> Model {
    let mut data = model::data(&Model::person()).clone();
    change(&mut data);
    data.finish().unwrap()
}

/// The person's idle, walk, run, turns and wave under other names.
fn renamed(names: [&str; 6]) -> Model {
    altered(|data| {
        data.clips.truncate(names.len());
        data.clips.iter_mut().zip(names).for_each(|(clip, name)| clip.name = name.into())
    })
}

fn prepared(model: &Model) -> Character {
    Character::new(model, &CharacterSettings::default()).unwrap()
}

fn action<'a>(character: &'a Character, name: &str) -> &'a ActionInfo {
    character.actions().iter().find(|action| action.name == name).unwrap()
}

fn chosen(character: &Character) -> [&str; 3] {
    ["idle", "walk", "run"].map(|name| action(character, name).clip.as_str())
}

#[test]
fn the_plainest_name_wins_whatever_its_spelling() {
    let model = renamed([
        "Rig|IDLE_01",
        "WalkFwd_Loop",
        "Jog.001",
        "Walking_Backwards",
        "Run Strafe Left",
        "Idle_Sword",
    ]);
    assert_eq!(chosen(&prepared(&model)), ["Rig|IDLE_01", "WalkFwd_Loop", "Jog.001"]);
}

#[test]
fn clips_with_meaningless_names_are_told_apart_by_measuring() {
    let mut data = model::data(&renamed(["c", "b", "a", "d", "e", "f"])).clone();
    data.clips.truncate(5);
    data.clips.reverse();
    assert_eq!(chosen(&prepared(&data.finish().unwrap())), ["c", "b", "a"]);
}

#[test]
fn a_sunken_model_in_centimetres_that_faces_sideways_is_put_right() {
    let turned = DAffine3::from_translation(DVec3::NEG_Y * 90.0)
        * DAffine3::from_rotation_y(1.5)
        * DAffine3::from_scale(DVec3::splat(100.0));
    let character = prepared(&altered(|data| data.skeleton.transform(turned)));
    assert_eq!((character.scale(), character.notes().len()), (0.01, 3));
    let fitted = &data(&character).model;
    let feet = Feet::new(fitted, &Clip::default());
    let velocity = feet.measure(&fitted.clips[1]).velocity;
    assert!(velocity.x.abs() < 0.1 && (velocity.y - 1.34).abs() < 0.03, "{velocity}");
    assert!(feet.floor(&fitted.clips[0]).abs() < 1e-3);
}

#[test]
fn a_walk_that_travels_plays_in_place_at_the_speed_that_it_travelled() {
    let model = altered(|data| {
        let track = data.clips[1]
            .tracks
            .iter_mut()
            .find(|track| track.property == Property::Translation)
            .unwrap();
        let travelled = |(&[x, y, z, w], time): (&[f32; 4], &f32)| [x, y, z + 1.3 * time, w];
        track.values = track.values.iter().zip(track.times.iter()).map(travelled).collect();
    });
    let character = prepared(&model);
    assert_near(action(&character, "walk").natural_speed.unwrap(), 1.3, 1e-4);
    let rig = &data(&character).rig;
    let fitted = &data(&character).model;
    let walk = &rig.clip(2).source;
    assert!(walk.local(&fitted.skeleton, 1, 0.8).translation.z.abs() < 1e-4);
}

#[test]
fn gaits_that_start_on_different_feet_are_lined_up() {
    let footfall = |model: &Model| {
        Feet::new(model::data(model), &Clip::default())
            .measure(&model::data(model).clips[1])
            .footfall
    };
    let swapped = altered(|data| {
        for track in &mut data.clips[1].tracks {
            track.values = (0..=40).map(|key| track.values[(key + 20) % 40]).collect();
        }
    });
    assert_near((footfall(&swapped) - footfall(&Model::person())).rem_euclid(1.0), 0.5, 0.01);
}

#[test]
fn settings_override_what_is_found_and_bad_ones_name_the_cause() {
    let with = |settings| Character::new(&Model::person(), &settings);
    let plain = CharacterSettings::default;
    let character = with(CharacterSettings {
        idle: Some("5".into()),
        walk_speed: Some(1.0),
        height: Some(3.5),
        ..plain()
    })
    .unwrap();
    assert_eq!(
        (chosen(&character)[0], action(&character, "walk").natural_speed),
        ("wave", Some(1.0))
    );
    assert_near(action(&character, "run").natural_speed.unwrap(), 6.8, 0.15);

    let refusal = |settings| with(settings).unwrap_err().to_string();
    assert_eq!(
        refusal(CharacterSettings { walk: Some("wlak".into()), ..plain() }),
        r#"there is no clip "wlak"; the nearest is "walk""#
    );
    assert!(
        refusal(CharacterSettings { hide: vec!["hat*".into()], ..plain() }).contains("no part")
    );
    assert!(
        refusal(CharacterSettings { scale: Some(f32::NAN), ..plain() }).contains("scale is NaN")
    );
}

#[test]
fn a_walk_is_never_the_idle_and_a_backward_one_never_the_walk() {
    let model = renamed([
        "Breathing",
        "Standing Walk Forward",
        "Standing Run Forward",
        "Hit",
        "Die",
        "Jump",
    ]);
    assert_eq!(chosen(&prepared(&model))[0], "Breathing");

    let mut data = model::data(&renamed(["a", "b", "c", "d", "e", "f"])).clone();
    for track in &mut data.clips[1].tracks {
        track.values = track.values.iter().rev().copied().collect();
    }
    let character = prepared(&data.finish().unwrap());
    assert!(
        character.notes().is_empty() && character.actions().iter().all(|action| action.clip != "b")
    );
}

#[test]
fn a_gait_is_measured_despite_stepped_keys_a_sliding_hand_or_another_rest_pose() {
    let changes: [fn(&mut ModelData); 3] = [
        |data| {
            for track in &mut data.clips[1].tracks {
                track.interpolation = Interpolation::Step;
            }
        },
        |data| {
            let mut tracks = data.clips[1].tracks.clone();
            let hips = tracks.iter().find(|track| track.property == Property::Translation).unwrap();
            tracks.push(model::Track {
                joint: 9,
                values: hips.times.iter().map(|&time| [0.0, -0.2, time, 0.0]).collect(),
                ..hips.clone()
            });
            data.clips[1] = Clip::new("walk".into(), tracks);
        },
        |data| data.skeleton.joints[1].rest.rotation = glam::DQuat::from_rotation_x(1.57),
    ];
    for change in changes {
        let character = prepared(&altered(change));
        assert_near(action(&character, "walk").natural_speed.unwrap(), 1.34, 0.03);
        assert_near(character.height(), 1.75, 0.03);
    }
}
