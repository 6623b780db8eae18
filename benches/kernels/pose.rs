//! All of `World::pose`, with everyone at their own phase. Throughput is in joints. The crowds whose names end
//! in "and step" add the passes that animate them.

use std::path::Path;
use std::time::Duration;

use criterion::Criterion;
use teem_core::{
    Action, Animation, Character, CharacterSettings, Command, Condition, JointMask, Layering,
    Machine, Model, Play, Poses, Settings, Spawn, Target, Tracker, View, World,
};

use crate::{CROWD, DT, group, measure, timed};

pub fn bench(criterion: &mut Criterion) {
    bench_model(criterion, "person", &Model::person(), ["walk", "run", "wave"]);
    match std::env::var_os("TEEM_TEST_DATA") {
        Some(data) => {
            let knight =
                teem_formats::load_gltf(Path::new(&data).join("gltf/KayKit/Knight.glb")).unwrap();
            bench_model(
                criterion,
                "knight",
                &knight,
                ["Walking_A", "Running_A", "1H_Melee_Attack_Chop"],
            );
        }
        None => eprintln!("set TEEM_TEST_DATA to time the Knight too"),
    }
}

/// What everyone in a crowd does.
#[derive(Clone, Copy, PartialEq)]
enum Load {
    OneClip,
    TwoClips,
    /// A base clip, an upper-body layer that joins it this way, and a head tracker.
    Layered(Layering),
}

struct Crowd(World, Poses);

impl Crowd {
    fn new(model: &Model, [walk, run, attack]: [&str; 3], load: Load) -> Self {
        // The fade outlasts the bench, so everyone who starts it blends two clips throughout.
        let action = |clip: &str, trigger| {
            Action::new(clip, clip, trigger).random_start().fades(3600.0, 3600.0)
        };
        let mut settings = CharacterSettings::default();
        settings.actions =
            vec![action(run, Condition::always().with(1)), action(walk, Condition::always())];
        if let Load::Layered(layering) = load {
            settings.animations.push(
                Animation::new("upper", attack)
                    .mask(JointMask::all().include("spine"))
                    .layering(layering),
            );
            settings.actions.push(Action::queued("attack", "upper").track(1).filler());
            settings.trackers.push(Tracker::look("look", "head").secondary("chest", 0.5));
        }
        let (character, mut settings) =
            (Character::new(model, &settings).unwrap(), Settings::default());
        settings.threads = 1;
        let mut world = World::new(&settings).unwrap();
        let kind = world.add_kind(&character, &Machine::travel()).unwrap();
        let handles = world
            .spawn(
                kind,
                (0..CROWD)
                    .map(|index| Spawn::at([(index % 100) as f32, 0.0, (index / 100) as f32])),
            )
            .unwrap();
        for (index, &handle) in handles.iter().enumerate() {
            world.apply(handle, Command::SetCapabilities((load == Load::TwoClips).into())).unwrap();
            if let Load::Layered(_) = load {
                let mut animate = world.animate(handle).unwrap();
                animate
                    .queue_action("attack", Play::default().delay((index as f32 * 0.618).fract()))
                    .unwrap();
                animate.aim("look", Target::character(handles[CROWD - 50], 1.5)).unwrap();
            }
        }
        (0..45).for_each(|_| world.step(DT).unwrap());
        Self(world, Poses::default())
    }

    /// The time to pose, and that of the passes that animate.
    fn tick(&mut self, view: &View, dt: f32) -> [Duration; 2] {
        self.0.step(dt).unwrap();
        let passes =
            self.0.pass_times().filter(|pass| ["matcher", "queue", "trackers"].contains(&pass.0));
        [timed(|| self.0.pose(view, &mut self.1).unwrap()), passes.map(|pass| pass.1).sum()]
    }
}

fn bench_model(criterion: &mut Criterion, name: &str, model: &Model, clips: [&str; 3]) {
    let joints = Character::new(model, &CharacterSettings::default()).unwrap().joint_count();
    let mut group = group(criterion, &format!("pose/{name}"), CROWD * joints);
    let camera = View::camera([50.0, 8.0, -10.0], [50.0, 0.0, 30.0], 0.8, [1920, 1080]);
    let cases = [
        ("1 clip", Load::OneClip, View::default(), DT),
        ("2 clips", Load::TwoClips, View::default(), DT),
        ("unchanged", Load::TwoClips, View::default(), 0.0),
        ("1 clip, from a camera", Load::OneClip, camera, DT),
    ];
    for (name, load, view, dt) in cases {
        let mut crowd = None;
        measure(&mut group, name, 2, || {
            crowd.get_or_insert_with(|| Crowd::new(model, clips, load)).tick(&view, dt)[0]
        });
    }
    for (name, layering) in [
        ("covering layer, tracker and step", Layering::Over),
        ("mixed layer, tracker and step", Layering::Mix),
    ] {
        let (mut crowds, mut totals) = (None, [Duration::ZERO; 2]);
        // It takes turns with the plain crowd, so that both meet the same load on the machine.
        measure(&mut group, name, 2, || {
            let crowds = crowds.get_or_insert_with(|| {
                [Load::TwoClips, Load::Layered(layering)].map(|load| Crowd::new(model, clips, load))
            });
            let times: [Duration; 2] =
                crowds.each_mut().map(|crowd| crowd.tick(&View::default(), DT).into_iter().sum());
            totals = [totals[0] + times[0], totals[1] + times[1]];
            times[1]
        });
        if crowds.is_some() {
            eprintln!(
                "{name}: {:.2} times the crowd of two clips",
                totals[1].div_duration_f32(totals[0])
            );
        }
    }
}
