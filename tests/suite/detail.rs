//! Level of detail, and poses that have not changed.

use std::collections::{HashMap, HashSet};

use glam::Vec3;
use teem::{Animation, BlendMode, Handle, JointMask, Keyframes, Playback, Poses, Simulation, View};

use crate::blending::weighted;
use crate::import::skin;
use crate::stage::{Stage, as_it_is, held, rig, shifted};
use crate::{run, start};

const SIZE: [u32; 2] = [640, 360];
const FIELD_OF_VIEW: f32 = 0.8;
const EYE: Vec3 = Vec3::new(0.0, 3.0, 0.0);

/// People far and wide, who stroll, stop and wave, and turn their heads.
fn park() -> Simulation {
    let area = "{ min = [-150, -150], max = [150, 150] }";
    start(&format!(
        "[[group]]\ncount = 500\narea = {area}\nwander = {area}\nbehaviour = 'stroll'\n\
        [[group.tracker]]\nname = 'look'\nlook = 'head'\ntarget = {{ scan = {{ amplitude = 60, period = 4 }}, relative = true }}"
    ))
}

/// The camera turns as time goes on.
fn forward(tick: usize) -> Vec3 {
    Vec3::new((tick as f32 * 0.02).sin(), 0.0, (tick as f32 * 0.02).cos())
}

fn camera(tick: usize) -> View<'static> {
    View::camera(EYE, EYE + forward(tick), FIELD_OF_VIEW, SIZE)
}

/// Some points of everyone's skin, in pixels from the middle of the picture. Those behind the camera are far off it.
fn on_screen(poses: &Poses, tick: usize) -> HashMap<Handle, Vec<glam::Vec2>> {
    let project = |point: [f32; 3]| {
        let point = Vec3::from(point) - EYE;
        let forward = forward(tick);
        glam::Vec2::new(point.dot(forward.cross(Vec3::Y)), point.y) / point.dot(forward).max(1e-6)
            * (SIZE[1] as f32 / 2.0 / (FIELD_OF_VIEW / 2.0).tan())
    };
    let batch = poses.batches().next().unwrap();
    let vertices = &teem_animation::character::data(batch.character()).model.parts[0].vertices;
    let people = batch
        .handles()
        .iter()
        .zip(batch.instances())
        .zip(batch.joints().chunks(batch.character().joint_count()));
    people
        .map(|((&handle, instance), joints)| {
            (
                handle,
                vertices
                    .iter()
                    .step_by(13)
                    .map(|vertex| project(instance.transform_point(skin(vertex, joints))))
                    .collect(),
            )
        })
        .collect()
}

#[test]
fn a_camera_saves_most_joints_with_no_pop_and_leaves_out_nobody_who_shows() {
    let mut simulation = park();
    let mut twin = park();
    let mut exact = Poses::default();
    let mut reduced = Poses::default();
    let mut worst = 0.0_f32;
    let mut posed = 0;
    let mut shown = 0;
    for tick in 0..200 {
        run(&mut simulation, 1);
        simulation.world().pose(&View::default(), &mut exact).unwrap();
        simulation.world().pose(&camera(tick), &mut reduced).unwrap();
        let found = on_screen(&reduced, tick);
        for (handle, points) in on_screen(&exact, tick).iter().filter(|person| {
            person.1.iter().any(|point| point.x.abs() < 320.0 && point.y.abs() < 180.0)
        }) {
            worst = points
                .iter()
                .zip(&found[handle])
                .map(|(a, b)| a.distance(*b))
                .fold(worst, f32::max);
        }
        posed += reduced.joints_posed();
        shown += reduced.matrix_count();
        assert!(found.len() < 200);
    }
    eprintln!("{posed} of {shown} joints posed, within {worst} pixels");
    assert!(
        worst < 3.0 && 2 * posed < shown,
        "{posed} of {shown} joints posed, within {worst} pixels"
    );
    run(&mut twin, 200);
    assert_eq!(simulation.state_hash(), twin.state_hash());
}

#[test]
fn a_budget_is_kept_and_nobody_waits_for_good() {
    let mut simulation = park();
    let mut poses = Poses::default();
    let mut seen = HashSet::<Handle>::new();
    let view = camera(0).margin(f32::INFINITY).tolerance(0.1).joint_budget(2400);
    simulation.world().pose(&view, &mut poses).unwrap();
    assert_eq!(poses.matrix_count(), 500 * 24);
    for _ in 0..60 {
        run(&mut simulation, 1);
        simulation.world().pose(&view, &mut poses).unwrap();
        assert!((2000..=2400).contains(&poses.joints_posed()), "{}", poses.joints_posed());
        let batch = poses.batches().next().unwrap();
        for (&handle, &changed) in batch.handles().iter().zip(batch.changed()) {
            if changed {
                seen.insert(handle);
            }
        }
    }
    assert_eq!(seen.len(), 500);
}

#[test]
fn a_cached_pose_is_the_one_that_a_fresh_cache_gets_whoever_comes_and_goes() {
    let mut simulation = start(
        "[[group]]\ncount = 300\narea = { min = [-20, -20], max = [20, 20] }\ndirection = [1, 1]\nbehaviour = 'stroll'",
    );
    let mut cached = Poses::default();
    for tick in 0..120 {
        let leaver = simulation.handles()[2 * tick];
        let chosen = simulation.handles()[290 - tick % 9..].to_vec();
        simulation.world_mut().despawn(&[leaver]).unwrap();
        run(&mut simulation, tick % 2);
        let view =
            [View::default(), camera(9 * tick).tolerance(0.0), View::only(&chosen)][tick / 10 % 3];
        let mut fresh = Poses::default();
        simulation.world().pose(&view, &mut cached).unwrap();
        simulation.world().pose(&view, &mut fresh).unwrap();
        assert!(on_screen(&cached, 0) == on_screen(&fresh, 0), "tick {tick}");
    }
}

#[test]
fn only_a_change_is_posed_again() {
    let mut stage = Stage::new(&rig([held("one", 1.0, 1.0)]), &as_it_is());
    let changes: [fn(&mut Stage); 6] = [
        |_| {},
        |stage| stage.animate().play("one", Playback::pose(2.0)).unwrap(),
        |stage| stage.animate().set_blending(weighted(BlendMode::Linear)).unwrap(),
        |stage| stage.animate().freeze("arm", shifted(1.0)).unwrap(),
        |stage| stage.animate().set_root(shifted(1.0).matrix()).unwrap(),
        |stage| stage.animate().release("arm").unwrap(),
    ];
    for change in changes {
        change(&mut stage);
        assert_eq!((stage.pose().changed()[0], stage.poses.joints_posed()), (true, 4));
        stage.run(3, 0.1);
        assert_eq!((stage.pose().changed()[0], stage.poses.joints_posed()), (false, 0));
    }
    stage.world.pose(&View::default().force(), &mut stage.poses).unwrap();
    assert_eq!(stage.poses.joints_posed(), 4);
    for view in [
        View::camera(EYE, EYE, 1.0, SIZE),
        View::camera(EYE, Vec3::X, 1.0, [0, 9]),
        camera(0).tolerance(f32::NAN),
        View::default().clips(9),
    ] {
        assert!(stage.world.pose(&view, &mut stage.poses).is_err());
    }
}

/// Whether a camera 20 m away has it posed again after a change, and a step of a tenth of a second.
fn is_posed_from_afar(stage: &mut Stage, change: impl FnOnce(&mut Stage)) -> bool {
    let view = View::camera([0.0, 0.0, 20.0], [0.0; 3], FIELD_OF_VIEW, SIZE);
    stage.world.pose(&view, &mut stage.poses).unwrap();
    change(stage);
    stage.run(1, 0.1);
    stage.world.pose(&view, &mut stage.poses).unwrap();
    stage.poses.joints_posed() > 0
}

#[test]
fn a_camera_notices_morphs_a_jump_between_a_clip_s_ends_and_joints_that_a_heavy_mask_leaves() {
    let mut settings = as_it_is();
    settings.animations = vec![
        Animation::new("arm", "one").mask(JointMask::all().include("arm")),
        Animation::new("fall", "slide").frames(0, 1),
    ];
    let clips = [
        held("one", 1.0, 1.0),
        Keyframes::new("smile", 1.0).slider("smile", [0.0, 4.0]),
        Keyframes::new("slide", 1.0).joint("root", [0.0, 2.0].map(shifted)),
    ];
    let stage = &mut Stage::new(&rig(clips), &settings);
    stage.animate().play("one", Playback::looped()).unwrap();
    assert!(!is_posed_from_afar(stage, |_| {}));
    stage.animate().play("smile", Playback::looped()).unwrap();
    assert!(is_posed_from_afar(stage, |_| {}));
    stage.animate().play("fall", Playback::once().start(1.0)).unwrap();
    assert_eq!(stage.shifts()[0], 2.0);
    assert!(is_posed_from_afar(stage, |stage| stage
        .animate()
        .play("fall", Playback::pose(0.0))
        .unwrap()));

    stage.animate().set_blending(weighted(BlendMode::ShortestArc)).unwrap();
    stage.animate().play("fall", Playback::once()).unwrap();
    stage.animate().set_weight("arm", 1000.0).unwrap();
    assert!(is_posed_from_afar(stage, |_| {}));
}

#[test]
fn one_who_needs_more_than_the_whole_budget_is_still_posed() {
    let mut simulation = start("[[group]]\npositions = [[0, 0], [2, 0]]\ndirection = [0, 1]");
    let mut poses = Poses::default();
    for expected in [48, 24, 24, 24] {
        run(&mut simulation, 1);
        simulation.world().pose(&View::default().joint_budget(10), &mut poses).unwrap();
        assert_eq!(poses.joints_posed(), expected);
    }
}
