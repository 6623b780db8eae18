//! Level files.

use std::path::Path;

use glam::{Vec3, Vec3Swizzles};
use teem::{Level, LevelSettings, LoadError, PathSettings};
use teem_navigation::testing::Soup;

use crate::gltf_builder::Gltf;
use crate::{assert_close, data, folder_of, run_to_arrival, start};

fn load_text(name: &str, text: &str) -> Result<Level, LoadError> {
    let folder = folder_of(&[(name, text)]);
    teem::load_level(folder.path().join(name), &LevelSettings::default())
}

/// A floor, a ramp up from it, and an L-shaped deck that comes back over the floor at 3 m.
const CAR_PARK: &str = "v 0 0 0\nv 0 0 12\nv 20 0 12\nv 20 0 0\nf 1/1/1 2//1 3 4\n\
    v 6 0 0\nv 6 0 3\nv 16 3 3\nv 16 3 0\nf -4 -3 \\\r\n -2 -1 # the ramp\n\
    v 16 3 0\nv 16 3 8\nv 2 3 8\nv 2 3 12\nv 20 3 12\nv 20 3 0\nf 9 10 11 12 13 14\n";

fn crowd_in(file: &Path, from: [f32; 3], to: [f32; 3], count: usize) -> teem::Simulation {
    let area = |[x, y, z]: [f32; 3], reach: f32| {
        format!(
            "{{ min = {:?}, max = {:?} }}",
            [x - reach, y, z - reach],
            [x + reach, y, z + reach]
        )
    };
    start(&format!(
        "[level]\nfile = {file:?}\n[[group]]\ncount = {count}\narea = {}\ngoal = {}\non_arrival = 'leave'",
        area(from, 4.0),
        area(to, 1.0)
    ))
}

#[test]
fn a_crowd_climbs_a_ramp_to_the_floor_above_its_start() {
    let folder = folder_of(&[("park.OBJ", CAR_PARK)]);
    let file = folder.path().join("park.OBJ");
    let mut simulation = crowd_in(&file, [4.0, 0.0, 8.0], [4.0, 3.0, 10.0], 40);
    let level = simulation.world().level().unwrap().clone();
    assert_eq!(
        [None, Some(2.5)].map(|height| level.ground([4.0, 10.0], height).unwrap()[1]),
        [0.0, 3.0]
    );
    assert_eq!(level.ground([12.0, 6.0], Some(3.0)).unwrap()[1], 0.0);

    let mut climbed = [false; 40];
    run_to_arrival(&mut simulation, 90.0, |simulation| {
        for (climbed, position) in climbed.iter_mut().zip(simulation.positions()) {
            let Some([x, y, z]) = position else { continue };
            let on_ramp = z < 3.001 && (y - 0.3 * (x - 6.0)).abs() < 1e-3;
            assert!(
                on_ramp || y.abs() < 1e-3 || (y - 3.0).abs() < 1e-3,
                "{x}, {y}, {z} is not on the ground"
            );
            *climbed |= on_ramp && y > 2.0;
        }
    });
    assert_eq!(climbed, [true; 40]);
}

#[test]
fn those_on_other_floors_are_not_avoided() {
    let mut simulation = start(
        "[[group]]\npositions = [[-3, 0, 0]]\ndirection = [1, 0]\n[[group]]\npositions = [[3, 3, 0]]\ndirection = [-1, 0]",
    );
    crate::run(&mut simulation, 150);
    assert!(crate::places(&simulation).iter().all(|place| place.y == 0.0 && place.x.abs() > 3.0));
}

#[test]
fn a_gltf_mesh_is_a_level_too() {
    let mut file =
        Gltf::new(serde_json::json!([{ "translation": [0, 2, 0], "scale": [10, 1, 10] }]));
    file.mesh(0, &[[0.0; 3], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]);
    let folder = folder_of(&[("yard.glb", file.glb())]);
    let level =
        teem::load_level(folder.path().join("yard.glb"), &LevelSettings::default()).unwrap();
    assert_close(level.ground([3.0, 3.0], None).unwrap(), [3.0, 2.0, 3.0], 1e-5);
    assert_eq!(level.ground([7.0, 7.0], None), None);
}

#[test]
fn damaged_level_files_name_the_line_and_the_cause() {
    const MAP: &str = "type octile\r\nheight 2\r\nwidth 3\r\nmap\r\n.@.\r\n...";
    assert_eq!(
        [1.5, 0.5].map(|z| load_text("a.map", MAP).unwrap().ground([1.5, z], None).is_some()),
        [true, false]
    );
    assert!((0..MAP.len()).all(|length| load_text("a.map", &MAP[..length]).is_err()));
    let cases = [
        ("a.map", &MAP[..MAP.len() - 1], "line 6", "cut short"),
        ("a.map", &MAP.replace('@', "?"), "line 5", "column 2"),
        ("a.obj", "v 0 0 0\nv 1 nan 0", "line 2", "finite"),
        ("a.obj", "v 0 0 0\nf 1 2 3", "line 2", "\"2\" names none"),
        ("a.obj", "v 0 0 0\nv 9 0 0\nv 0 9 0\nf 1 2 3", "", "no ground"),
        ("a.wkt", "POLYGON ((0 0, 4 0, 4 4, 0 0))\n\nPOLYGON ((0 0, 4 x", "line 3", "parenthesis"),
        ("a.wkt", "LINESTRING (0 0, 1 1)", "line 1", "enclose nothing"),
        ("a.wkt", &"GEOMETRYCOLLECTION(".repeat(100_000), "line 1", "too deeply"),
        ("a.txt", "", "", ".map"),
    ];
    for (name, text, place, cause) in cases {
        let error = load_text(name, text).unwrap_err();
        assert!(error.place == place && error.cause.contains(cause), "{error}");
    }
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn every_moving_ai_path_is_clear_and_within_two_percent_of_the_optimum() {
    let mut settings = PathSettings::default();
    let mut rows = 0;
    let mut worst = 0.0_f32;
    settings.radius = 0.0;
    for name in ["32room_000", "maze512-16-0"] {
        let read = |extension: &str| {
            std::fs::read_to_string(data(&format!("levels/{name}.{extension}"))).unwrap()
        };
        let map = read("map");
        let level =
            teem::load_level(data(&format!("levels/{name}.map")), &LevelSettings::default())
                .unwrap();
        let cells: Vec<&[u8]> = map.lines().skip(4).map(str::as_bytes).collect();
        for row in read("map.scen").lines().skip(1) {
            let numbers: Vec<f32> =
                row.split('\t').skip(4).map(|number| number.parse().unwrap()).collect();
            let [from, to] =
                [0, 2].map(|first| [numbers[first] + 0.5, 0.0, numbers[first + 1] + 0.5]);
            let optimum = numbers[4];
            let path = level.path(from, to, &settings).unwrap();
            assert!(
                path.points[0] == from
                    && path.points.last() == Some(&to)
                    && path.length <= 1.02 * optimum,
                "{row}"
            );
            for [start, end] in path
                .points
                .windows(2)
                .map(|line| [0, 1].map(|end| Vec3::from(line[end]).xz().as_dvec2()))
            {
                let steps = (start.distance(end) * 200.0) as usize + 1;
                let mut points =
                    (0..=steps).map(|step| start.lerp(end, step as f64 / steps as f64));
                assert!(
                    points.all(|point| cells[point.y as usize][point.x as usize] == b'.'),
                    "{row}"
                );
            }
            rows += 1;
            worst = worst.max(path.length / optimum);
        }
    }
    eprintln!("the longest path is {worst} of the optimum");
    assert_eq!(rows, 400);
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn a_crowd_crosses_the_dungeon_and_climbs_the_ramps_of_the_test_level() {
    for (name, from, to) in [
        ("dungeon", [41.0, 10.0, 2.0], [19.0, 15.0, -75.0]),
        ("nav_test", [54.0, -2.0, -3.0], [44.0, 8.0, 22.0]),
        ("nav_test", [8.0, 8.2, -8.0], [-1.0, 15.2, 12.0]),
    ] {
        let mut simulation = crowd_in(&data(&format!("levels/{name}.obj")), from, to, 50);
        assert_eq!(run_to_arrival(&mut simulation, 400.0, |_| {}).unreachable, 0);
    }
}

#[test]
#[ignore = "needs TEEM_TEST_DATA"]
fn a_crowd_starts_in_the_streets_of_the_town_and_walks_out_of_it() {
    let mut simulation = start(&format!(
        "[level]\nfile = {:?}\n[[group]]\ncount = 200\narea = {{ min = [-45, -45], max = [45, 45] }}\nexits = [{{ min = [-3, 52], max = [3, 55] }}]",
        data("levels/town/town.gltf")
    ));
    assert!(simulation.positions().flatten().all(|[_, height, _]| height < 0.3));
    assert_eq!(run_to_arrival(&mut simulation, 120.0, |_| {}).unreachable, 0);
}

#[test]
fn wkt_gives_the_level_of_the_same_polygons_however_it_is_written() {
    const ROOM: &str = "((0 0, 10 0, 10 8, 0 8, 0 0), (4 2, 6 2, 6 8, 4 8, 4 2))";
    let length = |level: &Level| {
        level.path([1.0, 0.0, 7.0], [9.0, 0.0, 7.0], &PathSettings::default()).unwrap().length
    };
    let outline = [[0.0, 0.0], [10.0, 0.0], [10.0, 8.0], [0.0, 8.0]];
    let exact = length(
        &Level::from_outline(&outline, &[vec![[4.0, 2.0], [6.0, 2.0], [6.0, 8.0], [4.0, 8.0]]])
            .unwrap(),
    );
    let halves = "POLYGON ((0 0, 10 0, 10 2, 0 2, 0 0))\r\nPOLYGON((0 2,4 2,4 8,0 8,0 2))\r\npolygon z ((6 1 0,10 1 0,10 8 0,6 8 0,6 1 0))\r\n";
    for text in [
        format!("POLYGON {ROOM}"),
        format!("\u{feff}SRID=0;GEOMETRYCOLLECTION (MULTIPOLYGON ({ROOM}))\n"),
        halves.into(),
    ] {
        assert!((length(&load_text("plan.WKT", &text).unwrap()) - exact).abs() < 1e-3, "{text}");
    }
    let simulation =
        start(&format!("[level]\noutline = 'POLYGON {ROOM}'\n[[group]]\npositions = [[1, 1]]"));
    assert_eq!(length(simulation.world().level().unwrap()), exact);
}

/// A floor of 20 × 12 m, and a wall of five instances with a gap of 2 m at its end.
fn instanced(mirror: f32) -> Gltf {
    let mut file =
        Gltf::new(serde_json::json!([{}, { "translation": [10, 0, 0], "scale": [mirror, 1, 1] }]));
    let points = |soup: &Soup| soup.triangles().concat();
    file.mesh(0, &points(Soup::default().floor([0.0; 2], [20.0, 12.0], 0.0)));
    file.mesh(1, &points(Soup::default().block([-0.1, 0.0, 0.0], [0.1, 3.0, 2.0])));
    let places = file.floats(&[0.0, 2.0, 4.0, 6.0, 8.0].map(|z| [0.0, 0.0, z]));
    file.json["nodes"][1]["extensions"] = serde_json::json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": places } } });
    file.json["extensionsRequired"] =
        serde_json::json!(["EXT_mesh_gpu_instancing", "KHR_materials_sheen"]);
    file
}

#[test]
fn instanced_and_mirrored_nodes_are_walls_and_the_files_warnings_reach_the_user() {
    for mirror in [1.0, -1.0] {
        let folder = folder_of(&[("wall.glb", instanced(mirror).glb())]);
        let simulation = start(&format!(
            "[level]\nfile = {:?}\n[[group]]\npositions = [[1, 1]]",
            folder.path().join("wall.glb")
        ));
        let mut settings = PathSettings::default();
        settings.radius = 0.0;
        let path =
            simulation.world().level().unwrap().path([5.0, 0.0, 1.0], [15.0, 0.0, 1.0], &settings);
        assert!((path.unwrap().length - 20.7).abs() < 0.03);
        assert!(simulation.warnings().concat().contains("KHR_materials_sheen is ignored"));
    }
}

#[test]
fn a_scenario_takes_a_navigation_mesh_and_still_takes_a_cell_size() {
    let folder = folder_of(&[("floor.obj", Soup::default().floor([0.4; 2], [5.6; 2], 0.0).obj())]);
    let edge = |keys: &str| {
        let simulation = start(&format!(
            "[level]\nfile = {:?}\n{keys}\n[[group]]\npositions = [[1, 1]]",
            folder.path().join("floor.obj")
        ));
        simulation.world().level().unwrap().bounds()[0][0]
    };
    assert!((edge("cell_size = 2") - 0.4).abs() < 0.002);
    assert!(edge("navigation_mesh = true\nagent_radius = 0.4").abs() < 0.01);
}
