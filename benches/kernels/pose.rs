//! All of `World::pose`, with everyone at their own phase. Throughput is in joints.

use std::path::Path;

use criterion::Criterion;
use teem_core::{
    Action, Character, CharacterSettings, Command, Condition, Machine, Model, Poses, Settings,
    Spawn, View, World,
};

use crate::{CROWD, DT, group, measure, timed};

pub fn bench(criterion: &mut Criterion) {
    bench_model(criterion, "person", &Model::person(), ["walk", "run"]);
    match std::env::var_os("TEEM_TEST_DATA") {
        Some(data) => {
            let knight =
                teem_formats::load_gltf(Path::new(&data).join("gltf/KayKit/Knight.glb")).unwrap();
            bench_model(criterion, "knight", &knight, ["Walking_A", "Running_A"]);
        }
        None => eprintln!("set TEEM_TEST_DATA to time the Knight too"),
    }
}

fn bench_model(criterion: &mut Criterion, name: &str, model: &Model, [walk, run]: [&str; 2]) {
    // The fade outlasts the bench, so everyone who starts it blends two clips throughout.
    let action =
        |clip: &str, trigger| Action::new(clip, clip, trigger).random_start().fades(3600.0, 3600.0);
    let mut settings = CharacterSettings::default();
    settings.actions =
        vec![action(run, Condition::always().with(1)), action(walk, Condition::always())];
    let character = Character::new(model, &settings).unwrap();
    let mut group = group(criterion, &format!("pose/{name}"), CROWD * character.joint_count());
    for (name, capabilities) in [("1 clip", 0), ("2 clips", 1)] {
        let mut settings = Settings::default();
        settings.threads = 1;
        let mut world = World::new(&settings).unwrap();
        let kind = world.add_kind(&character, &Machine::travel());
        for handle in
            world.spawn(kind, (0..CROWD).map(|index| Spawn::at([index as f32, 0.0, 0.0]))).unwrap()
        {
            world.apply(handle, Command::SetCapabilities(capabilities)).unwrap();
        }
        let mut poses = Poses::default();
        measure(&mut group, name, 2, || {
            world.step(DT).unwrap();
            timed(|| world.pose(&View::default(), &mut poses).unwrap())
        });
    }
}
