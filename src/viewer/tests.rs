use super::canvas::{Canvas, Drawing, Formats};
use super::controls::Controls;
use super::*;
use crate::Scenario;
use crate::wgpu30::{Gpu, wgpu};

/// Consumes W, the right button and the text "r", and lists its calls.
#[derive(Default)]
struct Listener(Vec<String>);

impl Application for Listener {
    fn stepped(&mut self, _: &mut Session) {
        self.0.push("step".into());
    }

    fn key(&mut self, _: &mut Session, key: &Key) -> bool {
        self.0.push(format!("{} {}", key.code, key.pressed));
        key.code == "KeyW"
    }

    fn mouse(&mut self, _: &mut Session, mouse: &Mouse) -> bool {
        let Mouse::Button { button, pressed, .. } = mouse else { return false };
        self.0.push(format!("{button} {pressed}"));
        *button == 1
    }

    fn text(&mut self, _: &mut Session, text: &Text) -> bool {
        *text == Text::Typed("r".into())
    }

    fn environment_changed(&mut self, _: &mut Session, indoors: bool) {
        self.0.push(format!("indoors {indoors}"));
    }

    fn time_of_day_changed(&mut self, _: &mut Session, hour: f32, _: Option<f32>) {
        self.0.push(format!("hour {hour}"));
    }
}

fn open(text: &str, folder: &Path) -> Session {
    let scenario = Scenario::parse(text, folder.join("test.toml")).unwrap();
    let overrides = Overrides::default();
    let mut session = Viewer::new(Simulation::new(&scenario, &overrides).unwrap(), &overrides).0;
    session.size = [800, 600];
    session
}

const PAIR: &str = "[[group]]\npositions = [[1, 1], [6, 1]]";

#[test]
fn input_that_is_consumed_goes_no_further_and_its_release_goes_where_its_press_did() {
    let mut session = open(PAIR, Path::new(""));
    let mut listener = Listener::default();
    let mut controls = Controls::default();
    let before = session.camera();
    for (code, pressed, typed) in [
        ("KeyW", true, None),
        ("KeyW", true, None),
        ("KeyR", true, Some("r")),
        ("Space", true, Some(" ")),
        ("Space", false, None),
    ] {
        controls.key(&mut session, &mut listener, &Key { code: code.into(), pressed }, typed);
    }
    controls.mouse(
        &mut session,
        &mut listener,
        &Mouse::Button { button: 1, pressed: true, position: [0.0; 2] },
    );
    controls.mouse(
        &mut session,
        &mut listener,
        &Mouse::Moved { position: [90.0; 2], by: [90.0; 2] },
    );
    controls.travel(&mut session, 1.0);
    controls.release_all(&mut session, &mut listener);
    assert_eq!(
        listener.0,
        ["KeyW true", "KeyR true", "Space true", "1 true", "KeyW false", "1 false"]
    );
    assert!(session.paused && !session.is_loading() && session.camera() == before);
}

#[test]
fn a_click_selects_and_the_following_cameras_go_with_the_selection() {
    let mut session = open(PAIR, Path::new(""));
    let mut controls = Controls::default();
    session.pose();
    let position = session.camera().project([6.0, 1.0, 1.0], session.size).unwrap();
    for pressed in [true, false] {
        controls.mouse(&mut session, &mut (), &Mouse::Button { button: 0, pressed, position });
    }
    assert_eq!(session.selected().and_then(|handle| session.id_of(handle)), Some(2));
    session.set_camera_mode(CameraMode::Follow);
    session.pose();
    assert_eq!(session.camera().target[0], 6.0);
    session.set_camera_mode(CameraMode::FirstPerson);
    session.pose();
    assert!(
        glam::Vec3::from(session.camera().eye).distance([6.0, 1.63, 1.2].into()) < 0.25,
        "{:?}",
        session.camera()
    );
}

#[test]
fn a_selected_soldier_shows_its_reasons_and_a_right_click_marches_its_formation() {
    let text = "[[behaviour]]\nname = 'drill'\nstate = [\
        { name = 'rest', timeout = 0.1, then = 'alert' }, \
        { name = 'alert', when = [{ losses = 0.5, to = 'rest' }] }]\n\
        [[group]]\ncount = 9\narea = { min = [0, 0], max = [6, 6] }\nformation = {}\nbehaviour = 'drill'";
    let mut session = open(text, Path::new(""));
    let mut controls = Controls::default();
    let run = |session: &mut Session, ticks| {
        (0..ticks).for_each(|_| session.advance(&mut (), 1.0 / 30.0))
    };
    run(&mut session, 15);
    let soldier = session.world().statuses().next().unwrap().handle;
    session.select(Some(soldier));
    session.pose();
    let reasons = super::inspector::reasons(&session, soldier);
    let has = |name: &str, value: &str| {
        reasons.iter().any(|row| row.0.contains(name) && row.1.contains(value))
    };
    assert!(
        has("slot", "formation") && has("losses of 0.5", "no") && has("at 0.1 s", "rest to alert"),
        "{reasons:?}"
    );

    let position = session.camera().project([6.0, 0.0, 1.0], session.size).unwrap();
    for pressed in [true, false] {
        controls.mouse(&mut session, &mut (), &Mouse::Button { button: 1, pressed, position });
    }
    run(&mut session, 450);
    let centre = session.world().formation(session.selected_formation().unwrap()).unwrap().centre;
    assert!(glam::Vec3::from(centre).distance([6.0, 0.0, 1.0].into()) < 0.3, "{centre:?}");
}

#[test]
fn the_clock_steps_pauses_and_tells_of_roofs_and_the_hour() {
    let folder = tempfile::tempdir().unwrap();
    let floor = "v 0 0 0\nv 0 0 8\nv 8 0 8\nv 8 0 0\nf 1 2 3 4\n";
    std::fs::write(
        folder.path().join("porch.obj"),
        format!("{floor}v 0 3 0\nv 3 3 0\nv 3 3 8\nv 0 3 8\nf 5 6 7 8\n"),
    )
    .unwrap();
    let mut session = open(&format!("[level]\nfile = 'porch.obj'\n{PAIR}"), folder.path());
    let mut listener = Listener::default();
    session.advance(&mut listener, 0.02);
    session.advance(&mut listener, 0.01);
    assert!((session.share() - 0.9).abs() < 1e-4);
    session.set_paused(true);
    session.set_time_of_day(30.0, None);
    for id in 0..2 {
        session.select(Some(session.simulation().unwrap().handles()[id]));
        session.advance(&mut listener, 0.3);
        session.steps_owed = 1;
    }
    assert_eq!(listener.0, ["step", "hour 6", "indoors true", "step", "indoors false"]);
}

/// Runs until a load has given this many characters, with or without a problem.
fn wait_for(session: &mut Session, agents: usize, has_problem: bool) {
    for _ in 0..6000 {
        session.advance(&mut (), 0.0);
        if !session.is_loading()
            && (session.world().len(), session.problem.is_some()) == (agents, has_problem)
        {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("there are {}, and {:?}", session.world().len(), session.problem);
}

#[test]
fn a_size_that_does_not_fit_is_forgotten_and_a_missing_file_is_waited_for() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test.toml");
    let group = "[[group]]\narea = { min = [0, 0], max = [9, 9] }\ncount =";
    std::fs::write(&path, format!("{group} 3")).unwrap();
    let mut session = open(&format!("{group} 3"), folder.path());
    for (asked, agents, has_problem) in
        [(Some(20), 20, false), (Some(9000), 20, true), (None, 20, false)]
    {
        session.restart(asked);
        wait_for(&mut session, agents, has_problem);
    }
    std::fs::write(&path, format!("{group} 12\n[level]\nfile = 'floor.obj'")).unwrap();
    wait_for(&mut session, 20, true);
    std::fs::write(
        folder.path().join("floor.obj"),
        "v 0 0 0\nv 0 0 9\nv 9 0 9\nv 9 0 0\nf 1 2 3 4",
    )
    .unwrap();
    wait_for(&mut session, 12, false);
    std::fs::remove_file(&path).unwrap();
    wait_for(&mut session, 12, true);
}

#[test]
fn a_world_of_one_s_own_is_stepped_and_posed_and_cannot_be_restarted() {
    use crate::{Character, Goal, Machine, Spawn};
    assert!(Viewer::of_world(World::default(), 0.0).is_err());
    let mut world = World::default();
    let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
    world.spawn(kind, [Spawn::at([0.0; 3]).goal(Goal::Direction([1.0, 0.0]))]).unwrap();
    let mut session = Viewer::of_world(world, 20.0).unwrap().0;
    let mut listener = Listener::default();
    session.size = [800, 600];
    session.restart(None);
    session.advance(&mut listener, 0.04);
    session.pose();
    assert_eq!(listener.0, ["step"]);
    assert_eq!((session.world().time() as f32, session.poses.character_count()), (0.05, 1));
    assert!(!session.is_loading() && session.simulation().is_none());
    assert_eq!(session.title(), "Teem: a world, 1 characters");
}

#[test]
fn keys_colour_the_crowd_and_cut_storeys_away_one_by_one() {
    let floor = |height| {
        format!("[[level.floor]]\nheight = {height}\noutline = [[0, 0], [9, 0], [9, 9], [0, 9]]\n")
    };
    let mut session = open(&format!("{}{}{}{PAIR}", floor(0), floor(3), floor(6)), Path::new(""));
    let mut press = |code: &str| {
        Controls::default().key(
            &mut session,
            &mut (),
            &Key { code: code.into(), pressed: true },
            None,
        );
        session.pose();
        let scene = session.scene();
        (scene.camera.cut_above, scene.colouring.map(|colouring| colouring.of_batch(0).len()))
    };
    let cuts = ["PageDown", "PageDown", "PageDown", "PageUp", "PageUp"].map(|code| press(code).0);
    // Each cut is 2.2 m above a floor.
    assert_eq!(cuts, [Some(5.2), Some(2.2), Some(2.2), Some(5.2), None]);
    assert_eq!(["KeyC"; 5].map(|code| press(code).1), [Some(2), Some(2), Some(2), Some(2), None]);
}

#[test]
fn a_scenario_s_camera_flies_until_it_is_moved_by_hand_or_follows_its_id() {
    let path = "path = [{ at = 0, eye = [0, 5, 9], target = [0, 0, 0] }, { at = 1, eye = [8, 5, 9], target = [0, 0, 0] }]";
    let mut session = open(&format!("{PAIR}\n[camera]\n{path}"), Path::new(""));
    let eye_after = |session: &mut Session, ticks| {
        for _ in 0..ticks {
            session.subject.step().unwrap();
        }
        session.pose();
        session.camera().eye[0]
    };
    assert!((eye_after(&mut session, 15) - 4.0).abs() < 0.01);
    session.cameras.zoom(0.0);
    assert!((eye_after(&mut session, 15) - 4.0).abs() < 0.01);

    let mut session = open(&format!("{PAIR}\n[camera]\nfollow = 2"), Path::new(""));
    session.pose();
    assert_eq!(session.camera().target[0], 6.0);
}

/// A frame with a panel, in a texture that allows only the views that its formats ask for.
fn draw(canvas: &mut Canvas, formats: Formats, session: &mut Session) -> Result<(), RenderError> {
    let picture = canvas.gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: 64, height: 64, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: formats.surface,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &formats.views(),
    });
    session.size = [64; 2];
    canvas.draw(&picture, session, |_| {
        let context = egui::Context::default();
        let output = context.run_ui(Default::default(), |ui| _ = ui.label("words"));
        let shapes = context.tessellate(output.shapes, 1.0);
        Drawing { shapes, textures: output.textures_delta, pixels_per_point: 1.0 }
    })
}

#[test]
#[ignore = "needs a graphics adapter that can time passes"]
fn any_surface_is_drawn_on_and_timed_and_a_lost_device_is_an_error() {
    use wgpu::TextureFormat::{Bgra8Unorm, Bgra8UnormSrgb, Rgba16Float};
    for (offered, has_views, expected) in [
        (&[Rgba16Float, Bgra8UnormSrgb, Bgra8Unorm][..], true, [Bgra8Unorm, Bgra8UnormSrgb]),
        (&[Bgra8UnormSrgb, Bgra8Unorm], false, [Bgra8Unorm; 2]),
        (&[Rgba16Float, Bgra8UnormSrgb], false, [Bgra8UnormSrgb; 2]),
    ] {
        let formats = Formats::choose(offered, has_views).unwrap();
        assert!(
            [formats.surface, formats.crowd] == expected
                && (has_views || formats.views().is_empty())
        );
        let (gpu, _) = Gpu::open(&crate::wgpu30::instance(), None).unwrap();
        let mut canvas = Canvas::new(gpu, formats).unwrap();
        let mut session = open(PAIR, Path::new(""));
        for _ in 0..2 {
            draw(&mut canvas, formats, &mut session).unwrap();
            canvas.gpu.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        }
        assert_eq!(
            Vec::from_iter(session.gpu_times.iter().map(|pass| pass.0))[3..],
            ["picture", "panels"]
        );
        canvas.gpu.device.destroy();
        assert!(matches!(draw(&mut canvas, formats, &mut session), Err(RenderError::Lost(_))));
        assert!(matches!(Canvas::new(canvas.gpu, formats), Err(RenderError::Lost(_))));
    }
}
