//! Members of one crowd that differ: in colour, in clips and in body.

use std::collections::BTreeMap;

use serde_json::json;
use teem::models::Dyeing;
use teem::{Character, CharacterSettings, Goal, Machine, Model, Spawn, World};

use crate::gltf_builder::{Gltf, TRIANGLE};
use crate::{folder_of, open, run, start};

fn dyed(model: &Model, dyeing: Dyeing) -> Result<Character, teem::Error> {
    let mut settings = CharacterSettings::default();
    settings.dyes.push(dyeing);
    Character::new(model, &settings)
}

/// Two triangles of one mesh and one material, on the red and the blue half of a texture.
fn atlas() -> Model {
    let mut file = Gltf::new(json!([{ "name": "Body" }]));
    let mesh = file.mesh(0, &[TRIANGLE, TRIANGLE].concat());
    file.texture(mesh, &[[[0.25, 0.5]; 3], [[0.75, 0.5]; 3]].concat());
    file.json["materials"][0]["name"] = "Cloth".into();
    file.load()
}

#[test]
fn a_dyed_region_loses_its_own_colour_and_the_rest_keeps_its() {
    let dyeing =
        Dyeing::new(["Cl*"]).swatch([0.5, 0.0], [1.0, 1.0]).colours([[9, 8, 7], [1, 2, 3]]);
    let character = dyed(&atlas(), dyeing).unwrap();
    let looks = Vec::from_iter(character.parts().map(|part| {
        let texture = character.materials()[part.material].texture.as_ref().unwrap();
        let vertex = part.vertices[0];
        (
            part.indices.len(),
            vertex.dye,
            texture.colour_at(vertex.uv).map(|channel| (channel * 10.0).round()),
        )
    }));
    assert_eq!(looks, [(3, 1, [8.0, 8.0, 8.0, 10.0]), (3, 0, [10.0, 0.0, 0.0, 10.0])]);
    assert_eq!(
        character.dyes()[0].colours[..3],
        [Some([9, 8, 7]), Some([1, 2, 3]), Some([9, 8, 7])]
    );
    let error = dyed(&atlas(), Dyeing::new(["Clothe"])).unwrap_err().to_string();
    assert!(error.contains("the nearest is \"Cloth\""), "{error}");
}

#[cfg(feature = "render")]
#[test]
#[ignore = "needs a graphics adapter"]
fn a_team_s_colour_paints_the_shirt_and_not_the_face() {
    let picture = |tint: &str| {
        let simulation = start(&format!(
            "[[group]]\npositions = [[0, 0]]\nsize = 1\ntint = '{tint}'\ndyes = [{{ regions = ['shirt'] }}]"
        ));
        let mut poses = teem::Poses::default();
        simulation.world().pose(&Default::default(), &mut poses).unwrap();
        let camera = teem::render::Camera::new([0.0, 1.4, 1.0], [0.0, 1.4, 0.0]);
        crate::render::draw(&mut teem::render::Renderer::new().unwrap(), &poses, camera, 100)
    };
    let [red, blue] = ["#ff0000", "#0000ff"].map(picture);
    let at = |picture: &teem::render::Picture, row: usize| picture.pixels[100 * row + 50];
    assert_eq!(at(&red, 22), at(&blue, 22));
    assert!(at(&red, 22)[0] > at(&red, 22)[2], "that is no face");
    assert!(at(&red, 70)[0] > at(&blue, 70)[0] + 50 && at(&blue, 70)[2] > at(&red, 70)[2] + 50);
}

#[test]
fn each_keeps_to_one_of_an_action_s_clips_and_strides_at_that_clip_s_own_length() {
    let mut settings = CharacterSettings::default();
    settings.variants = [("walk", "run"), ("wave", "turn_left")]
        .map(|(action, clip)| (action.into(), clip.into()))
        .into();
    let character = Character::new(&Model::person(), &settings).unwrap();
    let mut world = World::default();
    let kind = world.add_kind(&character, &Machine::travel()).unwrap();
    let spawn = |row: usize| {
        Spawn::at([3.0 * row as f32, 0.0, 0.0]).scale(1.0).goal(Goal::Direction([0.0, 1.0]))
    };
    let handles = world.spawn(kind, (0..203).map(spawn)).unwrap();
    let heaviest = |world: &World, handle| {
        let weights = world.action_weights(handle).unwrap();
        &character.actions()
            [weights.max_by(|a, b| a.weight.total_cmp(&b.weight)).unwrap().action as usize]
    };
    (0..60).for_each(|_| world.step(1.0 / 30.0).unwrap());
    let before = Vec::from_iter(
        handles
            .iter()
            .map(|&handle| (heaviest(&world, handle), world.status(handle).unwrap().phase)),
    );
    world.step(0.1).unwrap();
    for (&handle, (action, phase)) in handles.iter().zip(&before) {
        let status = world.status(handle).unwrap();
        let metres = (status.phase - phase).rem_euclid(1.0)
            * action.duration
            * action.natural_speed.unwrap();
        // The step of 0.1 s, at the default speed of 1.34 m/s.
        assert!(status.action == Some("walk") && (metres - 0.134).abs() < 1e-3, "{metres} m");
        world.animate(handle).unwrap().play_action("wave").unwrap();
    }
    let runners = before.iter().filter(|(action, _)| action.clip == "run").count();
    assert!((75..128).contains(&runners), "{runners}");
    (0..10).for_each(|_| world.step(1.0 / 30.0).unwrap());
    for (&handle, (gait, _)) in handles.iter().zip(&before) {
        assert_eq!(
            heaviest(&world, handle).clip,
            if gait.clip == "run" { "turn_left" } else { "wave" }
        );
    }
    let mut simulation =
        start("[[group]]\ncount = 40\nring = 5\nvariants = { idle = ['rifle_idle'] }");
    run(&mut simulation, 1);
    let (_, _, varied) = simulation.characters().next().unwrap();
    assert_eq!(varied.actions().iter().filter(|action| action.name == "idle").count(), 2);
}

#[test]
fn a_folder_of_bodies_makes_one_group_that_shares_its_clips() {
    let body = |height: f32| {
        let mut file = Gltf::new(
            json!([{ "name": "Shoulder", "children": [1] }, { "name": "Left Elbow", "translation": [height, 0, 0] }, {}]),
        );
        file.skinned(2, &[0, 1], &TRIANGLE.map(|corner| corner.map(|part| part * height)));
        file.glb()
    };
    let group =
        "[[group]]\ncharacter = 'people'\ncount = 30\narea = { min = [0, 0], max = [20, 20] }";
    let folder = folder_of(&[
        (
            "crowd.toml",
            format!("{group}\n[[group.order]]\nplay = 'wave'\n{group}\nrate = 300").into_bytes(),
        ),
        ("people/short.glb", body(1.0)),
        ("people/tall.glb", body(2.0)),
        ("people/tallest.GLB", body(3.0)),
        ("people/._tall.glb", vec![0; 9]),
        ("people/wave.bvh", std::fs::read("tests/samples/wave.bvh").unwrap()),
    ]);
    let mut simulation = open(folder.path().join("crowd.toml"));
    run(&mut simulation, 30);
    let mut counts = BTreeMap::new();
    for status in simulation.world().statuses() {
        *counts
            .entry(simulation.world().character(status.kind).unwrap().height() as u32)
            .or_insert(0) += 1;
    }
    assert_eq!(counts, BTreeMap::from([(1, 20), (2, 20), (3, 20)]));
    assert!(simulation.characters().all(|(_, model, _)| model.clips()[0].name == "wave"));
    let resumed =
        teem::Simulation::resume(&simulation.snapshot().unwrap(), None, &Default::default());
    assert_eq!(resumed.unwrap().state_hash(), simulation.state_hash());
}

#[test]
fn bodies_with_one_clip_each_share_them_and_need_only_one_of_a_dye_s_regions() {
    let body = |cloth: &str, seconds: f32| {
        let mut file = Gltf::new(json!([{ "name": "hip" }, { "name": cloth }]));
        file.skinned(1, &[0], &TRIANGLE);
        file.animate(0, "translation", "LINEAR", &[0.0, seconds], &[[0.0; 3], [0.0, 0.1, 0.0]]);
        file.glb()
    };
    let scenario = |regions: &str| {
        format!(
            "[[group]]\ncharacter = 'people'\npositions = [[0, 0]]\ndyes = [{{ regions = {regions} }}]"
        )
    };
    let folder = folder_of(&[
        ("crowd.toml", scenario("['cape', 'coat']").into_bytes()),
        ("typo.toml", scenario("['cape', 'coat', 'cap']").into_bytes()),
        ("people/A pose.glb", body("cape", 0.03)),
        ("people/Idle.glb", body("coat", 2.0)),
        ("people/Waving.glb", body("cape", 1.0)),
    ]);
    let simulation = open(folder.path().join("crowd.toml"));
    assert_eq!(simulation.characters().count(), 3);
    for (_, model, _) in simulation.characters() {
        let names = Vec::from_iter(model.clips().into_iter().map(|clip| clip.name));
        assert!(
            ["Idle", "Waving"].iter().all(|name| names.contains(&name.to_string())),
            "{names:?}"
        );
    }
    let typo = teem::Scenario::load(folder.path().join("typo.toml")).unwrap();
    let error = teem::Simulation::new(&typo, &Default::default()).err().unwrap().to_string();
    assert!(error.contains("no region \"cap\""), "{error}");
}
