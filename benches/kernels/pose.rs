//! All of `World::pose`, with everyone at their own phase. Throughput is in joints. The crowds whose names end
//! in "and step" add the passes that animate them.

use std::path::Path;
use std::time::Duration;

use criterion::Criterion;
use teem_animation::model::{self, Interpolation, Property, Track};
use teem_world::workload::Workload;
use teem_world::workload::posing::{self, Load};
use teem_world::{Character, CharacterSettings, Layering, Model, Poses, View};

use crate::{CROWD, group, measure, one_thread, timed};

pub fn bench(criterion: &mut Criterion) {
    bench_model(criterion, "person", &Model::person());
    match std::env::var_os("TEEM_TEST_DATA") {
        Some(data) => {
            let knight =
                teem_formats::load_gltf(Path::new(&data).join("gltf/KayKit/Knight.glb")).unwrap();
            bench_model(criterion, "knight", &knight);
        }
        None => eprintln!("set TEEM_TEST_DATA to time the Knight too"),
    }
}

struct Crowd(Workload, Poses);

impl Crowd {
    fn new(model: &Model, load: Load) -> Self {
        Self(posing::crowd(&one_thread(), CROWD, model, load).unwrap(), Poses::default())
    }

    /// The time to pose, and that of the passes that animate.
    fn tick(&mut self, view: &View, steps: bool) -> [Duration; 2] {
        let stepping = if steps { self.0.step().unwrap() } else { Duration::ZERO };
        [timed(|| self.0.world.pose(view, &mut self.1).unwrap()), stepping]
    }
}

fn bench_model(criterion: &mut Criterion, name: &str, model: &Model) {
    let joints = Character::new(model, &CharacterSettings::default()).unwrap().joint_count();
    let mut group = group(criterion, &format!("pose/{name}"), CROWD * joints);
    let camera = View::camera([50.0, 8.0, -10.0], [50.0, 0.0, 30.0], 0.8, [1920, 1080]);
    let cases = [
        ("1 clip", Load::OneClip, View::default(), true),
        ("2 clips", Load::TwoClips, View::default(), true),
        ("unchanged", Load::TwoClips, View::default(), false),
        ("1 clip, from a camera", Load::OneClip, camera, true),
    ];
    for (name, load, view, steps) in cases {
        let mut crowd = None;
        measure(&mut group, name, 2, || {
            crowd.get_or_insert_with(|| Crowd::new(model, load)).tick(&view, steps)[0]
        });
    }
    let plain = (model, Load::OneClip);
    let blending = (model, Load::TwoClips);
    let stepped = with_channel(model, Interpolation::Step, [1.1; 4]);
    let uneven = with_channel(model, Interpolation::Linear, [1.0, 1.5, 1.0, 0.0]);
    let comparisons = [
        ("covering layer, tracker and step", blending, (model, Load::Layered(Layering::Over))),
        ("mixed layer, tracker and step", blending, (model, Load::Layered(Layering::Mix))),
        ("locked feet", (model, Load::Gait(false)), (model, Load::Gait(true))),
        ("a stepped channel", plain, (&stepped, Load::OneClip)),
        ("an uneven scale", plain, (&uneven, Load::OneClip)),
        ("the general kernel", plain, (model, Load::Frozen)),
    ];
    for (name, without, with) in comparisons {
        let mut crowds = None;
        let mut totals = [Duration::ZERO; 2];
        let timed_passes = if name.ends_with("and step") { 2 } else { 1 };
        // It takes turns with the plain crowd, so that both meet the same load on the machine.
        measure(&mut group, name, 2, || {
            let crowds = crowds.get_or_insert_with(|| {
                [without, with].map(|(model, load)| Crowd::new(model, load))
            });
            let times: [Duration; 2] = crowds
                .each_mut()
                .map(|crowd| crowd.tick(&View::default(), true)[..timed_passes].iter().sum());
            totals = [totals[0] + times[0], totals[1] + times[1]];
            times[1]
        });
        if crowds.is_some() {
            eprintln!(
                "{name}: {:.2} times the crowd without",
                totals[1].div_duration_f32(totals[0])
            );
        }
    }
}

/// A model whose head is scaled in the middle of every clip.
fn with_channel(model: &Model, interpolation: Interpolation, scale: [f32; 4]) -> Model {
    let mut data = model::data(model).clone();
    let head = data.find_joint("head").unwrap();
    for clip in &mut data.clips {
        let middle = (clip.frames() / 2) as f64 / clip.frames() as f64;
        let times = [0.0, middle, 1.0].map(|phase| clip.time_at(phase)).into();
        let track = Track::linear(head, Property::Scale, &times, [[1.0; 4], scale, [1.0; 4]]);
        clip.tracks.push(Track { interpolation, ..track });
        clip.tracks.sort_by_key(|track| track.joint);
    }
    data.finish().unwrap()
}
