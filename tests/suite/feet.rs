//! Feet stay put on the ground, and on slopes.

use glam::{Vec3, Vec3Swizzles};
use teem::{Binding, CharacterSettings, Goal, Level, Model, Spawn};

use crate::import::skin;
use crate::real_characters::{KNIGHT, MANNEQUIN, load};
use crate::stage::Stage;

/// The points of the skin that are lowest at rest, in the world: of the left foot, and of the right.
fn soles(stage: &mut Stage) -> [Vec<Vec3>; 2] {
    let character = stage.character.clone();
    let model = &teem_animation::character::data(&character).model;
    let batch = stage.pose();
    let rest = teem_animation::model::Clip::default().skin(&model.skeleton, 0.0);
    [1.0, -1.0].map(|side| {
        let vertices = model.parts.iter().flat_map(|part| &part.vertices);
        let sole = vertices.filter(|vertex| {
            vertex.skinned(&rest).y < 0.03 * f64::from(character.height())
                && vertex.skinned(&rest).x * side > 0.0
        });
        sole.map(|vertex| batch.instances()[0].transform_point(skin(vertex, batch.joints())).into())
            .collect()
    })
}

/// How fast feet slide, as shares of the body's speed: the mean for the foot that bears the weight, then for any that
/// touches. A foot is measured at its lowest point, and touches while that is within a centimetre of the ground.
/// When both touch, the slower bears the weight and the other is landing or leaving.
fn slide(model: &Model, settings: &CharacterSettings, speed: f32) -> [f32; 2] {
    const DT: f32 = 1.0 / 120.0;
    let mut stage = Stage::on(
        None,
        model,
        settings,
        Spawn::at([0.0; 3]).speed(speed).goal(Goal::Direction([0.6, 0.8])),
    );
    stage.run(90, 1.0 / 30.0);
    let trace: Vec<[Vec<Vec3>; 2]> = (0..960)
        .map(|_| {
            stage.run(1, DT);
            soles(&mut stage)
        })
        .collect();
    let touch = |pair: &[[Vec<Vec3>; 2]], foot: usize| {
        let steps = pair[0][foot]
            .iter()
            .zip(&pair[1][foot])
            .map(|(from, to)| (from.y.max(to.y), from.xz().distance(to.xz()) / DT));
        steps.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|step| step.0 < 0.01).map(|step| step.1)
    };
    let touching = || trace.windows(2).map(|pair| (0..2).filter_map(move |foot| touch(pair, foot)));
    let means: [Vec<f32>; 2] = [
        touching().filter_map(|feet| feet.reduce(f32::min)).collect(),
        touching().flatten().collect(),
    ];
    assert!(means[0].len() > 60, "at {speed} m/s its feet hardly touch the ground");
    means.map(|speeds| speeds.iter().sum::<f32>() / speeds.len() as f32 / speed)
}

fn slides(model: &Model) -> [[f32; 2]; 7] {
    let slides = [0.8, 1.34, 2.0, 2.5, 3.0, 4.0, 5.0]
        .map(|speed| slide(model, &CharacterSettings::default(), speed));
    eprintln!("slide: {slides:.3?}");
    slides
}

fn hardly_slides(model: &Model) -> bool {
    slides(model).as_flattened().iter().all(|&slide| slide < 0.03)
}

#[test]
fn the_person_s_feet_do_not_slide() {
    assert!(hardly_slides(&Model::person()));
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn no_foot_that_touches_slides_on_real_characters_or_with_clips_that_they_borrow() {
    let [mannequin, knight] = [MANNEQUIN, KNIGHT].map(load);
    let borrowing = |body: &Model, source: &Model, clips: [&str; 2]| {
        let mut bare = teem_animation::model::data(body).clone();
        bare.clips.clear();
        let borrow = |model: Model, clip: &str| {
            model.with_clip(source, clip, clip, &Binding::default()).unwrap()
        };
        clips.into_iter().fold(bare.finish().unwrap(), borrow)
    };
    let gaits = ["Walk_Loop", "Jog_Fwd_Loop"];
    let models = [
        borrowing(&knight, &mannequin, gaits),
        borrowing(&Model::person(), &mannequin, gaits),
        borrowing(&mannequin, &knight, ["Walking_A", "Running_A"]),
        borrowing(&mannequin, &Model::person(), ["walk", "run"]),
        mannequin.clone(),
        knight,
    ];
    assert_eq!(models.map(|model| hardly_slides(&model)), [true; 6]);
    let mut loose = CharacterSettings::default();
    loose.loose_feet = true;
    assert!(slide(&mannequin, &loose, 1.34)[1] > 0.15);
}

/// A plane that rises 0.4 m with each metre along x.
fn hillside() -> Level {
    let corner = |[x, z]: [f32; 2]| [x, 0.4 * x, z];
    let triangles =
        [[[-9.0, -9.0], [-9.0, 9.0], [9.0, 9.0]], [[-9.0, -9.0], [9.0, 9.0], [9.0, -9.0]]]
            .map(|triangle| triangle.map(corner));
    teem::level_from_triangles(&triangles, &teem::LevelSettings::default()).unwrap()
}

#[test]
fn planted_feet_neither_sink_into_a_slope_nor_hover_over_it() {
    let level = hillside();
    for goal in [
        Goal::Stand,
        Goal::Direction([1.0, 0.0]),
        Goal::Direction([-1.0, 0.5]),
        Goal::Direction([0.0, 1.0]),
    ] {
        let [loose, planted] = [false, true].map(|plant_feet| {
            let mut settings = CharacterSettings::default();
            settings.plant_feet = plant_feet;
            let mut stage = Stage::on(
                Some(level.clone()),
                &Model::person(),
                &settings,
                Spawn::at([0.0; 3]).goal(goal),
            );
            stage.run(30, 1.0 / 30.0);
            let lowest = |_| {
                stage.run(1, 1.0 / 30.0);
                soles(&mut stage)
                    .concat()
                    .iter()
                    .map(|point| point.y - 0.4 * point.x)
                    .fold(f32::MAX, f32::min)
                    .abs()
            };
            (0..40).map(lowest).fold(0.0, f32::max)
        });
        assert!(planted < 0.015 && loose > 0.04, "{goal:?}: {loose} m without, {planted} m with");
    }
}
