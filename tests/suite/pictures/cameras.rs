//! Cameras that move.

use glam::Vec3;
use teem::render::{CameraPath, Chase};
use teem::{Camera, Command, Goal, Scenario};

use crate::command::{folder, json, refusal};
use crate::{assert_close, run, start};

#[test]
fn a_path_meets_its_stops_with_no_jolt_and_never_overshoots() {
    let stops = [
        (1.0, [0.0, 9.0, 0.0]),
        (3.0, [8.0, 1.0, 0.0]),
        (4.0, [20.0, 1.0, 5.0]),
        (6.0, [20.0, 1.0, 5.0]),
    ];
    let path =
        CameraPath::new(stops.map(|(at, eye)| (at, Camera::new(eye, [0.0, 0.0, -9.0])))).unwrap();
    for (at, eye) in
        [(-5.0, stops[0].1), (5.0, stops[3].1), (99.0, stops[3].1)].into_iter().chain(stops)
    {
        assert_close(path.at(at.into()).eye, eye, 1e-5);
    }
    let eyes =
        Vec::from_iter((0..700).map(|step| Vec3::from(path.at(f64::from(step) / 100.0).eye)));
    for &[before, own, after] in eyes.array_windows() {
        assert!(own.y >= 1.0 - 1e-5 && own.x <= 20.0 + 1e-5);
        assert!((after - own).distance(own - before) < 0.008, "it jolts at {own}");
    }
    assert!(eyes[301].x - eyes[300].x > 0.04, "it does not stop on its way");
    let camera = Camera::new([0.0; 3], [1.0; 3]);
    let through = CameraPath::new([(0.0, camera), (2.0, Camera::new([1.0; 3], [0.0; 3]))]).unwrap();
    assert_close(through.at(1.0).target, [1.5; 3], 1e-6);
    assert!(CameraPath::new([]).is_err() && CameraPath::new([(1.0, camera); 2]).is_err());
}

#[test]
fn a_chase_swings_round_behind_a_turn_and_keeps_out_of_walls() {
    let mut simulation = start("[[group]]\npositions = [[0, 0]]\ndirection = [0, 1]\nheading = 0");
    let walker = simulation.handles()[0];
    let mut chase = Chase::default();
    chase.eye = Some([0.0, 2.0, -5.0]);
    let mut eye = Vec3::from(chase.follow(simulation.world(), walker).unwrap().eye);
    assert_close(eye, [0.0, 2.0, -5.0], 1e-5);
    simulation.world_mut().apply(walker, Command::SetGoal(Goal::Direction([1.0, 0.0]))).unwrap();
    for _ in 0..240 {
        run(&mut simulation, 1);
        let next = Vec3::from(chase.follow(simulation.world(), walker).unwrap().eye);
        assert!(eye.distance(next) < 0.35);
        eye = next;
    }
    let feet = Vec3::from(simulation.world().status(walker).unwrap().position);
    assert_close(eye - feet, [-5.0, 2.0, 0.0], 0.05);
    simulation.world_mut().despawn(&[walker]).unwrap();
    assert!(chase.follow(simulation.world(), walker).is_none());

    let room = "[level]\noutline = [[-9, -2], [9, -2], [9, 9], [-9, 9]]\n[[group]]\npositions = [[0, 0]]\nheading = 0\n";
    let simulation =
        start(&format!("{room}[camera]\nfollow = 1\neye = [0, 1, -5]\ntarget = [0, 1, 0]"));
    let id = simulation.scenario().follows().unwrap();
    let mut chase = simulation.scenario().chase();
    assert_close(
        chase.follow(simulation.world(), simulation.handles()[id - 1]).unwrap().eye,
        [0.0, 1.0, -1.7],
        0.01,
    );
}

#[test]
fn a_camera_s_mistakes_are_refused_at_their_line() {
    let stop = |at: u32, x: u32| {
        format!("[[camera.path]]\nat = {at}\neye = [{x}, 0, 0]\ntarget = [1, 0, 0]\n")
    };
    for (keys, line, cause) in [
        (stop(2, 0) + &stop(2, 5), "line 7", "later"),
        (stop(0, 0) + &stop(2, 1), "line 7", "cannot look"),
        ("[camera]\nfollow = 0".into(), "line 4", "from 1"),
        ("[camera]\neye = [0, 0, 0]".into(), "line 3", "target"),
        ("[camera]\ncut_above = nan".into(), "line 4", "cut_above"),
        (format!("[camera]\nfollow = 1\n{}", stop(0, 0)), "line 5", "no other"),
    ] {
        let text = format!("[[group]]\npositions = [[0, 0]]\n{keys}");
        let error = Scenario::parse(&text, "bad.toml").unwrap_err().to_string();
        assert!(error.contains(line) && error.contains(cause), "{error}");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_command_flies_a_scenario_s_path_and_follows_an_id() {
    let folder = folder();
    let text = "ticks = 60\n[[group]]\npositions = [[0, 0]]\n[[group]]\npositions = [[90, 0]]\ndirection = [1, 0]\nspeed = 5\n\
        [camera]\npath = [{ at = 0, eye = [-40, 2, 6], target = [-40, 1, 0] }, { at = 1, eye = [0, 2, 6], target = [0, 1, 0] }]";
    std::fs::write(folder.path().join("tour.toml"), text).unwrap();
    let shoot = |options: &str| {
        json(folder.path(), &format!("render tour.toml --size 80x60 --out tour.png {options}"));
        std::fs::read(folder.path().join("tour.png")).unwrap()
    };
    assert!(shoot("") == shoot("--camera 0,2,6 --look-at 0,1,0"));
    assert!(shoot("--ticks 0") == shoot("--ticks 0 --camera -40,2,6 --look-at -40,1,0"));
    let close =
        "render tour.toml --size 80x60 --out tour.png --follow 2 --camera 0,1,-2 --look-at 0,1,0";
    assert_eq!(json(folder.path(), close)["drawn"], 1);
    assert!(refusal(folder.path(), "render tour.toml --follow 3 --out a.png").contains("end at 2"));
}

#[test]
fn one_who_is_alone_is_framed_from_the_front() {
    let simulation = start("[[group]]\npositions = [[0, 0]]\nheading = 180");
    assert!(simulation.camera().eye[2] < -2.0);
}
