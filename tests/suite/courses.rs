//! Tux Racer's courses, and races down them.

use std::collections::BTreeMap;
use std::path::Path;

use image::ImageFormat::Png;
use teem::{
    Analysis, Course, CourseSettings, Event, Level, Overrides, Poses, Scenario, Simulation, View,
    load_course,
};

use crate::stage::assert_near;
use crate::{assert_close, folder_of, open, picture, run, tux_racer};

fn load(path: &Path) -> Level {
    load_course(path, &CourseSettings::default()).unwrap()
}

fn terrain_at(course: &Course, point: [f32; 2]) -> &str {
    &course.terrains[course.footing(point).terrain].name
}

/// A game's data with one flat course of 11 × 21 pixels, whose left third is nearly black.
fn game(more: &[(&str, &[u8])]) -> tempfile::TempDir {
    let heights = picture(Png, [11, 21], |_, _| [127, 0, 0]);
    let ground = picture(Png, [11, 21], |x, _| if x < 4 { [20; 3] } else { [255; 3] });
    let shared: &[u8] = b"*[name] ice [id] 0 [col] 0 0 0 [friction] 0.0875 [depth] 0 [sound] hiss\n*[name] snow [id] 3 [friction] 0.35 [depth] 0.1 [part] 1 [trackmarks] 1";
    let files = [
        ("terrains/terrains.lst", shared),
        ("hill/elev.png", &heights),
        ("hill/terrain.png", &ground),
    ];
    folder_of(&[&files, more].concat())
}

const SIZES: &[u8] = b"*[width] 10 [length] 20 [angle] 0 [play_length] 15";

#[test]
fn the_finish_of_a_short_course_is_not_beyond_its_end() {
    let game = game(&[("hill/course.dim", b"*[width] 10 [length] 20")]);
    assert_eq!(load(&game.path().join("hill")).course().unwrap().play_size, [10.0, 20.0]);
}

#[test]
fn each_dialect_matches_colours_and_finds_resources_by_its_own_rules() {
    let own: (&str, &[u8]) = ("hill/terrains.lst", b"*[name] slush [id] 64 [col] 245 245 245 [texture] none.png\n*[name] tar [id] 5 [col] 20 20 20");
    let [newer, older] = ["hill/course.dim", "hill/course.lst"]
        .map(|file| load(&game(&[(file, SIZES), own]).path().join("hill")));
    let names = |level: &Level| {
        [9.0, 1.0].map(|x| terrain_at(level.course().unwrap(), [x, -5.0]).to_owned())
    };
    assert_eq!([names(&newer), names(&older)], [["ice", "snow"], ["snow", "slush"]]);
    let warnings = older.course().unwrap().warnings.join("\n");
    for expected in [
        "terrains.lst: line 2: the terrain is ignored",
        "84 pixels match no terrain",
        "line 1: the texture \"none.png\"",
    ] {
        assert!(warnings.contains(expected), "{warnings}");
    }
    assert!((newer.course().unwrap().footing([6.25, -5.0]).depth - 0.075).abs() < 1e-6);
}

#[test]
fn a_mistake_in_a_course_names_its_file() {
    let small = picture(Png, [4, 4], |_, _| [0; 3]);
    for (file, bytes, expected) in [
        (
            "hill/terrain.png",
            &small[..],
            "terrain.png: it is 4 × 4 pixels, but elev.png is 11 × 21",
        ),
        ("hill/trees.png", &small, "trees.png: it is 4 × 4"),
        ("hill/elev.png", &small[..40], "elev.png: "),
        ("hill/course.dim", b"*[width] 10\n [angle] 90", "course.dim: line 2: [angle] is 90"),
        ("hill/items.lst", b"*[name] tree\n*[name] tree [x] 1e9", "items.lst: line 2: [x]"),
    ] {
        let folder = game(&[("hill/course.dim", SIZES), (file, bytes)]);
        let error = teem::load_level(folder.path().join("hill"), &Default::default())
            .unwrap_err()
            .to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn terrain_changes_speed_sinks_bodies_and_leaves_trails_and_items_block_or_spring() {
    let scenario = b"[level]\nfile = 'hill'\n[[trap]]\nname = 'fish'\ncourse_items = 'herring'\n[[group]]\npositions = [[2, -1], [9, -1]]\ndirection = [0, -1]\nspeed = 1";
    let items = b"*[name] herring [x] 9 [z] 18\n*[name] tree [x] 6 [z] 11 [diam] 4\n*[name] yeti";
    let folder =
        game(&[("hill/course.dim", SIZES), ("hill/items.lst", items), ("race.toml", scenario)]);
    let mut simulation = open(folder.path().join("race.toml"));
    let mut trails = Vec::new();
    let mut analysis = Analysis::new(&simulation);
    let mut poses = Poses::default();
    for _ in 0..120 {
        run(&mut simulation, 1);
        analysis.record(&mut simulation);
        trails.extend(simulation.world().events().iter().filter_map(|event| match *event {
            Event::Trail { terrain, sound, spray, track_marks, .. } => {
                Some((terrain, [sound, spray, track_marks]))
            }
            _ => None,
        }));
    }
    trails.sort();
    assert_eq!(trails, [(Some(0), [true, false, false]), (Some(1), [false, true, true])]);
    assert_eq!((analysis.traps[0].entered, analysis.traps[0].left), (1, 1));
    let world = simulation.world();
    world.pose(&View::default(), &mut poses).unwrap();
    for ((status, drawn), (speed, depth)) in world
        .statuses()
        .zip(poses.batches().next().unwrap().instances())
        .zip([(1.0, 0.1), (2.0, 0.0)])
    {
        assert_close(
            [status.velocity[2], status.position[1], drawn.position[1]],
            [-speed, 0.0, -depth],
            0.01,
        );
    }
    let level = world.level().unwrap();
    assert!(
        level.ground([5.0, -10.9], None).is_none() && level.ground([5.0, -11.1], None).is_some()
    );
    assert!(
        simulation.warnings()[0].contains("items.lst: line 3: there is no object type \"yeti\"")
    );
    // Loading wrote nothing into the course's folder.
    assert_eq!(std::fs::read_dir(folder.path().join("hill")).unwrap().count(), 4);
}

#[test]
fn goslings_start_race_are_judged_and_resume_to_the_bit() {
    let mut overrides = Overrides::default();
    overrides.agents = Some(20);
    let mut simulation =
        Simulation::new(&Scenario::load("scenarios/goslings.toml").unwrap(), &overrides).unwrap();
    let level = simulation.world().level().unwrap().clone();
    let course = level.course().unwrap();
    assert_eq!(
        ["de", "fr_CA", "ja"].map(|language| course.name(language)),
        ["Gänsehügel", "La colline aux oies", "Goose Hill"]
    );
    assert_eq!(
        [(2, 20.0), (2, 30.0), (0, 20.0), (9, 61.0)]
            .map(|(fish, seconds)| course.thresholds.grade(fish, seconds, None)),
        [Some(2), Some(1), Some(0), None]
    );
    run(&mut simulation, 20);
    assert!(simulation.world().statuses().all(|racer| racer.velocity[2].abs() < 0.1));
    run(&mut simulation, 400);
    assert!(
        simulation.world().statuses().all(|racer| racer.action == Some("run") && racer.pitch < 0.0)
    );
    let mut resumed =
        Simulation::resume(&simulation.snapshot().unwrap(), None, &Overrides::default()).unwrap();
    let actions = simulation.characters().next().unwrap().2.actions().to_vec();
    let mut cheers = 0;
    for _ in 0..900 {
        run(&mut simulation, 1);
        let is_cheer = |event: &&Event| matches!(event, Event::ActionFinished { action, .. } if actions[*action as usize].name == "wonrace");
        cheers += simulation.world().events().iter().filter(is_cheer).count();
    }
    run(&mut resumed, 900);
    assert_eq!((cheers, simulation.state_hash()), (20, resumed.state_hash()));
    assert!(simulation.warnings().is_empty(), "{:?}", simulation.warnings());
}

#[test]
#[ignore = "needs extremetuxracer-data"]
fn all_real_courses_load_with_their_items() {
    use rayon::prelude::*;
    let courses = teem::list_catalogue(tux_racer("courses")).unwrap();
    let count = |(name, folder): &(String, std::path::PathBuf)| {
        let level = load(folder);
        let course = level.course().unwrap();
        // One course and its catalogue differ in a capital.
        assert_eq!(
            (course.name("").to_lowercase(), course.terrains.len(), course.prop_kinds.len()),
            (name.to_lowercase(), 43, 14)
        );
        let is_outside = |prop: &&teem::Prop| {
            prop.position[0] > course.size[0] + 1e-3 || -prop.position[2] > course.size[1] + 1e-3
        };
        let strays = course.warnings.iter().find_map(|warning| {
            warning.split_once(" pixels match")?.0.rsplit(' ').next()?.parse().ok()
        });
        [
            1,
            course.props.len(),
            course.props.iter().filter(is_outside).count(),
            course.vertex_terrains().len(),
            strays.unwrap_or(0),
        ]
    };
    let totals = courses
        .par_iter()
        .map(count)
        .reduce(|| [0; 5], |a, b| std::array::from_fn(|index| a[index] + b[index]));
    // Courses, items, items beyond the edge, vertices, and pixels that match no terrain.
    assert_eq!(totals, [44, 115_964, 883, 6_716_092, 10_139]);
}

#[test]
#[ignore = "needs extremetuxracer-data"]
fn real_courses_have_the_game_s_heights_terrains_and_items() {
    // x, z, the height there and the terrain.
    type Point = (f32, f32, f32, &'static str);
    let bunny_hill: &[Point] = &[
        (0.0, 0.0, -2.7451, "snow"),
        (45.0, -3.5, -1.2278, "snow"),
        (25.0, -50.0, -20.951, "rock"),
        (25.0, -100.0, -44.9089, "ice1"),
        (60.25, -250.5, -116.4387, "snow"),
        (90.0, -520.0, -244.0729, "snow"),
    ];
    for (name, vertices, [trees, herring, items], points) in [
        ("default/Bunny Hill", [1599, 19042, 2759], [480, 23, 919], bunny_hill),
        (
            "default/frozen_river",
            [5177, 69911, 4912],
            [256, 63, 498],
            &[(30.0, -60.0, -43.8229, "ice1"), (65.0, -170.0, -108.9829, "rock")],
        ),
        (
            "extras/wild_west_chute_out",
            [1586, 19459, 555],
            [4831, 170, 6910],
            &[(60.0, -50.0, -26.7225, "ice1"), (20.0, -450.0, -240.1098, "rock")],
        ),
    ] {
        let level = load(&tux_racer("courses").join(name));
        let course = level.course().unwrap();
        let mut kinds = BTreeMap::<&str, usize>::new();
        for prop in &course.props {
            *kinds.entry(&course.prop_kinds[prop.kind].name).or_default() += 1;
        }
        assert_eq!(
            [kinds["tree"], course.traps().count(), course.props.len()],
            [trees, herring, items]
        );
        assert_eq!(
            [0, 4, 11].map(|kind| course
                .vertex_terrains()
                .iter()
                .filter(|&&own| own == kind)
                .count()),
            vertices
        );
        for &(x, z, height, terrain) in points {
            assert_near(course.footing([x, z]).height, height, 1e-3);
            assert_close(level.ground([x, z], None).unwrap(), [x, height, z], 1e-3);
            assert_eq!(terrain_at(course, [x, z]), terrain);
        }
        let solid = course.props.iter().filter(|prop| course.prop_kinds[prop.kind].solid);
        assert!(
            solid
                .map(|prop| level.ground([prop.position[0], prop.position[2]], None))
                .all(|ground| ground.is_none())
        );
        if name == "default/Bunny Hill" {
            let [x, _, z] = course
                .props
                .iter()
                .find(|prop| course.prop_kinds[prop.kind].name == "finish")
                .unwrap()
                .position;
            assert_close([x, 0.0, z], [45.5056, 0.0, -469.8069], 1e-3);
            assert!(
                course.description("de").contains("schönste")
                    && course.plays_ending
                    && course.start == [45.0, -3.5]
            );
        }
    }
}
