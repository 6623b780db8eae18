//! Animation from scenario files.

use serde_json::json;
use teem::{Event, Overrides, Poses, Scenario, ScenarioError, SimdLevel, Simulation, View};

use crate::gltf_builder::{Gltf, about_z};
use crate::{folder_of, run};

const BUSY: &str = include_str!("../../scenarios/parade.toml");

fn try_start(text: &str, change: impl FnOnce(&mut Overrides)) -> Result<Simulation, ScenarioError> {
    let mut overrides = Overrides::default();
    let mut nod = Gltf::new(json!([{ "name": "mixamorig:head" }]));
    nod.animate(0, "rotation", "LINEAR", &[0.0, 1.0], &[about_z(0.0), about_z(40.0)]);
    let actions = "<a><action><name>hail</name><animation>wave</animation></action><animation><name>wave</name></animation></a>";
    let folder = folder_of(&[
        ("nod.glb", nod.glb()),
        ("arm.glb", Gltf::arm().glb()),
        ("hail.model", actions.into()),
    ]);
    change(&mut overrides);
    let mut simulation =
        Simulation::new(&Scenario::parse(text, folder.path().join("test.toml"))?, &overrides)?;
    // The files must outlast any load.
    run(&mut simulation, 4);
    Ok(simulation)
}

#[test]
fn a_busy_crowd_repeats_to_the_bit_at_any_thread_count_and_simd_level() {
    let ways =
        SimdLevel::available().into_iter().map(|simd| (1, simd)).chain([(3, SimdLevel::Auto)]);
    let outcome = |(threads, simd)| {
        let mut simulation = try_start(BUSY, |overrides| {
            overrides.threads = threads;
            overrides.simd = simd;
            overrides.agents = Some(2500);
        })
        .unwrap();
        let mut events: Vec<Event> = Vec::new();
        for _ in 0..150 {
            run(&mut simulation, 1);
            events.extend_from_slice(simulation.world().events());
        }
        assert!(
            events.iter().any(|event| matches!(event, Event::Cue { .. }))
                && events.iter().any(|event| matches!(event, Event::ActionFinished { .. }))
        );
        simulation.state_hash()
    };
    let hashes: Vec<u64> = ways.map(outcome).collect();
    assert!(hashes.iter().all(|&hash| hash == hashes[0]));
}

const GROUP: &str = "[[group]]\npositions = [[0, 0]]\n";

#[test]
fn clip_files_action_files_and_orders_reach_the_character() {
    let text = format!(
        "{GROUP}action_files = ['hail.model']\nblending = {{ exclusive = false }}\n\
        clip_file = [{{ file = 'nod.glb', name = 'nod' }}, {{ file = 'nod.glb', name = 'late', background = {{ frame_rate = 30, frames = 30, arrives = 0.1 }} }},\n\
        {{ file = 'arm.glb', name = 'wrong', background = {{ frame_rate = 30, frames = 30, arrives = 0 }} }}]\n\
        order = [{{ play = 'late', pose = 15 }}, {{ play = 'nod', rate = -1, weight = 0 }}, {{ at = 0.2, action = 'hail', then = ['wave'] }}, {{ freeze = 'hips', scale = 2 }}, {{ at = 0.5, release = 'hips' }}]"
    );
    let mut simulation = try_start(&text, |_| {}).unwrap();
    let mut poses = Poses::default();
    let world = simulation.world();
    let handle = simulation.handles()[0];
    world.pose(&View::default(), &mut poses).unwrap();
    crate::stage::assert_near(
        poses.batches().next().unwrap().joints()[5].rows[1][0],
        2.0 * 20_f32.to_radians().sin(),
        1e-3,
    );
    assert_eq!(world.playhead(handle, "nod").unwrap().unwrap().frame, 26);
    assert!(
        simulation.warnings()[0]
            .starts_with(r#""wrong" did not load: the clip is for another skeleton"#)
    );
    let mut finished = 0;
    for _ in 0..200 {
        run(&mut simulation, 1);
        let events = simulation.world().events();
        if events.iter().any(|event| matches!(event, Event::ActionFinished { .. })) {
            finished += 1;
        }
    }
    assert_eq!(finished, 2);
}

#[test]
fn a_mistake_is_refused_before_the_run_with_its_line_and_its_table() {
    let cases = [
        (
            "[[group.action]]\nname = 'wave'\n[[group.action]]\nname = 'b'\nclip = 'wlak'",
            r#"line 5: group 1: action 2: there is no clip "wlak""#,
        ),
        (
            "[[group.animation]]\nname = 'wave'\ninclude = ['tail', 'horn']",
            r#"line 3: group 1: animation 1: animation "wave" names joints that the skeleton lacks: tail, horn"#,
        ),
        ("[[group.tracker]]\nname = 'a'\nlook = 'haed'", r#"tracker 1: there is no joint "haed""#),
        (
            "[[group.tracker]]\nname = 'a'\nlook = 'head'\ntarget = { id = 2 }",
            "tracker 1: the target's id is 2",
        ),
        ("[[group.order]]\nat = 99\naction = 'dance'", r#"order 1: there is no action "dance""#),
        ("[[group.order]]\nat = 1", "order 1: an order needs one of"),
        ("[[group.order]]\naction = 'wave'\nweight = 2", "order 1: weight goes only with play"),
        (
            "[[group.clip_file]]\nfile = 'nod.glb'\nbones = { head = 'neck' }",
            "clip_file 1: bones need bind = \"retarget\"",
        ),
        ("[[group.clip_file]]\nfile = 'arm.glb'", "arm.glb: the clip is for another skeleton"),
        ("[[group.action]]\nname = 'wave'\ntrigger = { with = [32] }", "line 5: 32 is no bit"),
        ("action_files = ['absent.model']", "line 3: group 1: "),
        (
            "matching = { patience = -1 }",
            "line 3: group 1: the built-in person: the patience is -1",
        ),
        ("[camera]\neye = [0, 0, 0]\ntarget = [0, 0, 0]", "line 3: the camera at"),
    ];
    for (text, cause) in cases {
        let error = try_start(&format!("{GROUP}{text}"), |_| {}).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
