//! Whole scenes: culling, shadows, mesh levels, levels and effects.

use serde_json::json;
use teem::{
    Camera, Character, Command, Effects, Lighting, Machine, Overrides, Picture, Playback, Poses,
    Renderer, Scenario, Scene, Simulation, Spawn, View, World,
};

use crate::gltf_builder::{Gltf, TRIANGLE};
use crate::real_characters::{KNIGHT, load};
use crate::render::{as_it_is, difference, posed};
use crate::{folder_of, run, start};

const SIZE: [u32; 2] = [320, 180];

fn built_in(name: &str, agents: usize) -> Simulation {
    let mut overrides = Overrides::default();
    overrides.agents = Some(agents);
    Simulation::new(&Scenario::built_in(name).unwrap(), &overrides).unwrap()
}

fn picture_of(
    renderer: &mut Renderer,
    world: &World,
    camera: Camera,
    lighting: Lighting,
    change: impl FnOnce(View) -> View,
) -> Picture {
    let mut poses = Poses::default();
    world.pose(&change(camera.view(SIZE, &lighting)), &mut poses).unwrap();
    let mut scene = Scene::new(&poses, camera);
    scene.lighting = lighting;
    scene.level = world.level();
    renderer.render(&scene, SIZE).unwrap()
}

/// The same but for the rounding of blends that come in another order.
#[track_caller]
fn assert_same(one: &Picture, other: &Picture) {
    let worst = one
        .pixels
        .as_flattened()
        .iter()
        .zip(other.pixels.as_flattened())
        .map(|(a, b)| a.abs_diff(*b))
        .max();
    assert!(worst <= Some(1), "{worst:?}, in {} of the pixels", difference(one, other));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn culling_changes_no_pixel_even_of_long_shadows_from_out_of_view() {
    let mut renderer = Renderer::new().unwrap();
    let mut simulation = built_in("battle", 600);
    run(&mut simulation, 240);
    for (hour, eye, target) in [
        (14.5, [0.0, 4.0, 0.0], [3.0, 0.0, -12.0]),
        (6.6, [5.0, 9.0, 12.0], [4.0, 0.0, 13.0]),
        (17.0, [0.0, 2.0, 120.0], [75.0, 0.0, 0.0]),
    ] {
        let camera = Camera::new(eye, target);
        let lighting = Lighting::at_hour(hour);
        let world = simulation.world();
        let [culled, whole] = [0.0, f32::INFINITY].map(|margin| {
            picture_of(&mut renderer, world, camera, lighting, |view| view.margin(margin))
        });
        assert!(culled.counts.drawn < 500 && whole.counts.drawn == 600);
        assert_same(&culled, &whole);
        if hour < 7.0 {
            let careless = picture_of(&mut renderer, world, camera, lighting, |_| {
                View::camera(eye, target, 0.6, SIZE).share_poses()
            });
            assert!(difference(&careless, &whole) > 0.002, "no shadow comes from out of view");
        }
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_clip_that_carries_the_mesh_three_metres_is_culled_by_where_it_is() {
    let mut file = Gltf::new(json!([{}, {}]));
    file.skinned(1, &[0], &TRIANGLE);
    let model = [("idle", 0.0), ("away", 3.0)].iter().fold(file.load(), |model, &(name, x)| {
        let clip = teem::Keyframes::new(name, 1.0).joint("0", [crate::stage::shifted(x); 2]);
        model.with_keyframes(&clip).unwrap()
    });
    let mut world = World::default();
    let mut renderer = Renderer::new().unwrap();
    let kind = world.add_kind(&as_it_is(&model), &Machine::travel()).unwrap();
    let handle = world.spawn(kind, [Spawn::at([0.0; 3])]).unwrap()[0];
    let mut lighting = Lighting::default();
    lighting.shadows = false;
    let camera = Camera::new([3.3, 0.3, 2.0], [3.3, 0.3, 0.0]);
    let absent = picture_of(&mut renderer, &world, camera, lighting, |view| view);
    world.animate(handle).unwrap().play("away", Playback::looped()).unwrap();
    let [culled, whole] = [0.0, f32::INFINITY].map(|margin| {
        picture_of(&mut renderer, &world, camera, lighting, |view| view.margin(margin))
    });
    assert_same(&culled, &whole);
    assert!(difference(&culled, &absent) > 0.05);

    world.animate(handle).unwrap().remove("away").unwrap();
    assert_eq!(
        picture_of(&mut renderer, &world, camera, lighting, |view| view).counts.drawn,
        0,
        "its bounds follow its pose"
    );
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_hundred_thousand_take_no_more_calls_than_a_hundred_and_few_bytes_each() {
    let mut renderer = Renderer::new().unwrap();
    let [few, many] = [100, 100_000].map(|agents| {
        let mut simulation = built_in("plaza", agents);
        let mut poses = Poses::default();
        run(&mut simulation, 20);
        let camera = Camera::framing(simulation.world());
        // Detail is chosen for a large picture, though a small one is drawn.
        simulation
            .world()
            .pose(&camera.view([1600, 900], &Lighting::default()), &mut poses)
            .unwrap();
        renderer.render(&Scene::new(&poses, camera), SIZE).unwrap().counts
    });
    assert_eq!(few.draw_calls, many.draw_calls);
    assert!(many.drawn > 50_000 && many.upload_bytes < 200 * many.drawn, "{many:?}");
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_renderer_that_is_kept_draws_each_frame_as_a_new_one_does() {
    let mut kept = Renderer::new().unwrap();
    let mut simulation = built_in("plaza", 300);
    let mut poses = Poses::default();
    let mut last = None;
    for distance in [90.0, 30.0, 200.0, 60.0] {
        run(&mut simulation, 15);
        let camera = Camera::new([0.0, 4.0, distance], [0.0; 3]);
        simulation
            .world()
            .pose(&camera.view(SIZE, &Lighting::default()).force(), &mut poses)
            .unwrap();
        last = Some((camera, kept.render(&Scene::new(&poses, camera), SIZE).unwrap()));
    }
    let (camera, picture) = last.unwrap();
    assert_same(
        &picture,
        &Renderer::new().unwrap().render(&Scene::new(&poses, camera), SIZE).unwrap(),
    );
}

/// At each distance, a crowd covers as much of the picture as it does when it is drawn four times as finely.
fn assert_levels_keep_the_crowd_s_bulk(character: &Character) {
    let counts = {
        let parts = character.mesh_levels().parts;
        std::array::from_fn::<usize, 6, _>(|level| {
            parts.iter().map(|part| part.indices[level].len() / 3).sum()
        })
    };
    assert!(
        counts.is_sorted_by(|finer, coarser| finer >= coarser) && counts[5] < counts[0] / 10,
        "{counts:?}"
    );
    let mut renderer = Renderer::new().unwrap();
    let height = character.height();
    let spawns = (0..60).map(|index| {
        Spawn::at([(index % 10) as f32 * 1.3 * height, (index / 10) as f32 * 1.3 * height, 0.0])
            .heading(index as f32)
            .tint([0; 3])
    });
    let poses = posed(character, spawns, 5);
    for pixels in [40.0, 16.0, 6.0] {
        let mut camera = Camera::new(
            [6.0 * height, 4.0 * height, 600.0 * height],
            [6.0 * height, 4.0 * height, 0.0],
        );
        camera.field_of_view = 16.0 / 600.0;
        let mut scene = Scene::new(&poses, camera);
        scene.lighting.shadows = false;
        scene.lighting.haze_distance = Some(1e9);
        scene.lighting.tone_mapping = false;
        scene.lighting.horizon = [1.0; 3];
        scene.lighting.zenith = [1.0; 3];
        scene.lighting.sunlight = [0.0; 3];
        scene.lighting.sky_light = [9.0; 3];
        // The crowd is black on white, so the darkness in linear light is the share that it covers.
        let [coarse, fine] = [16.0, 64.0].map(|side| {
            let picture = renderer.render(&scene, [(side * pixels) as u32; 2]).unwrap();
            picture
                .pixels
                .iter()
                .map(|pixel| 1.0 - (f32::from(pixel[1]) / 255.0).powf(2.2))
                .sum::<f32>()
                / picture.pixels.len() as f32
        });
        println!("{counts:?}: at {pixels} pixels, {:.2} of the bulk", coarse / fine);
        assert!((0.75..1.25).contains(&(coarse / fine)));
    }
}

#[test]
#[ignore = "needs a graphics adapter and TEEM_TEST_DATA"]
fn mesh_levels_do_not_thin_a_crowd_out() {
    assert_levels_keep_the_crowd_s_bulk(&Character::person());
    assert_levels_keep_the_crowd_s_bulk(&as_it_is(&load(KNIGHT)));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn walls_doors_terrain_hidden_parts_and_shots_show() {
    let mut renderer = Renderer::new().unwrap();
    let camera = Camera::new([5.0, 1.0, 9.0], [5.0, 0.6, 2.0]);
    let lighting = Lighting::default();
    let room = "[level]\noutline = [[0, 0], [10, 0], [10, 10], [0, 10]]\n";
    let person = "[[group]]\npositions = [[5, 2]]\ntint = '#000000'\nsize = 1\n";
    let square = "[[4, 5], [6, 5], [6, 6], [4, 6]]";
    let mut shows_person = |simulation: &Simulation| {
        let picture = picture_of(&mut renderer, simulation.world(), camera, lighting, |view| view);
        picture.pixels[78 * 320 + 160][..3].iter().all(|&part| part < 25)
    };
    let mut door =
        start(&format!("{room}[[barrier]]\npolygon = {square}\ntoggle_at = [0.1]\n{person}"));
    assert!(!shows_person(&door));
    run(&mut door, 6);
    assert!(
        shows_person(&door)
            && !shows_person(&start(&format!("{room}obstacles = [{square}]\n{person}")))
    );
    assert!(!shows_person(&start(&format!(
        "[level]\ncell_size = 3\nheights = [[0, 0, 0], [0, 0, 0], [2, 2, 2], [0, 0, 0]]\n{person}"
    ))));
    let handle = door.handles()[0];
    let everything = Character::person().part_bits("*").unwrap();
    door.world_mut().apply(handle, Command::HideParts(everything)).unwrap();
    assert!(!shows_person(&door));

    let mut shooter = start(
        "[[group]]\npositions = [[0, 0]]\nitems = ['rifle']\norder = [{ item_input = 'trigger' }]",
    );
    let mut effects = Effects::default();
    let mut poses = Poses::default();
    while !shooter
        .world()
        .item_events()
        .iter()
        .any(|event| event.effect == teem::ItemEffect::Script)
    {
        assert!(shooter.world().time() < 60.0, "it never fires");
        run(&mut shooter, 1);
        effects.record(shooter.world());
    }
    shooter.world().pose(&View::default(), &mut poses).unwrap();
    let [before, during, after] = [-0.1, 0.0, 1.0].map(|later| {
        let mut scene = Scene::new(&poses, Camera::new([0.0, 1.5, 4.0], [0.0, 1.3, 0.0]));
        scene.effects = Some(&effects);
        scene.time = shooter.world().time() + later;
        renderer.render(&scene, SIZE).unwrap()
    });
    assert!(difference(&before, &during) > 0.003 && before.pixels == after.pixels);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_fire_state_that_leads_to_itself_flashes_every_time() {
    let mut gunner = start(
        "[[item]]\nname = 'gun'\nstate = [{ name = 'ready', timeout = 0.1, then = 'fire' }, { name = 'fire', announces = 'fire', timeout = 1, then = 'fire' }]\n\
        [[group]]\npositions = [[0, 0]]\nitems = ['gun']",
    );
    let has_repeated = |world: &World| {
        world.item_events().iter().any(|event| event.effect == teem::ItemEffect::Repeated)
    };
    let mut effects = Effects::default();
    while !has_repeated(gunner.world()) {
        assert!(gunner.world().time() < 60.0, "it never fires again");
        run(&mut gunner, 1);
        effects.record(gunner.world());
    }
    let poses = Poses::default();
    let mut renderer = Renderer::new().unwrap();
    let [plain, flashing] = [None, Some(&effects)].map(|effects| {
        let mut scene = Scene::new(&poses, Camera::new([0.0, 1.5, 4.0], [0.0, 1.3, 0.0]));
        scene.effects = effects;
        scene.time = gunner.world().time();
        renderer.render(&scene, SIZE).unwrap()
    });
    assert!(difference(&plain, &flashing) > 0.001);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_picture_that_takes_several_tiles_has_no_seam() {
    let poses =
        posed(&Character::person(), (-20..20).map(|x| Spawn::at([x as f32 * 0.7, 0.0, 0.0])), 0);
    let mut renderer = Renderer::new().unwrap();
    let mut camera = Camera::new([0.0, 3.0, 60.0], [0.0, 1.0, 0.0]);
    camera.field_of_view = 0.03;
    let mut scene = Scene::new(&poses, camera);
    scene.lighting.shadows = false;
    let whole = renderer.render(&scene, [2001, 101]).unwrap();
    let mut tiled = renderer.render(&scene, [2101, 101]).unwrap();
    tiled.pixels = tiled.pixels.chunks(2101).flat_map(|row| &row[50..2051]).copied().collect();
    assert!(difference(&whole, &tiled) < 0.003, "{}", difference(&whole, &tiled));
}

#[test]
fn the_default_camera_goes_inside_a_hall_that_would_hide_the_crowd() {
    let corners = [[0, 0], [0, 30], [30, 30], [30, 0]];
    let vertices: String =
        [0, 6].iter().flat_map(|y| corners.map(|[x, z]| format!("v {x} {y} {z}\n"))).collect();
    let faces = "f 1 2 3 4\nf 8 7 6 5\nf 1 5 6 2\nf 2 6 7 3\nf 3 7 8 4\nf 4 8 5 1\n";
    let folder = folder_of(&[("hall.obj", vertices + faces)]);
    let text = "[level]\nfile = 'hall.obj'\n[[group]]\ncount = 40\narea = { min = [2, 2], max = [28, 28] }";
    let scenario = Scenario::parse(text, folder.path().join("hall.toml")).unwrap();
    let [x, y, z] =
        Camera::framing(Simulation::new(&scenario, &Overrides::default()).unwrap().world()).eye;
    assert!(
        (0.0..30.0).contains(&x) && (0.0..6.0).contains(&y) && (0.0..30.0).contains(&z),
        "{x}, {y}, {z}"
    );
}

#[test]
#[ignore = "needs a graphics adapter"]
fn sprites_are_painted_in_order_pixel_for_pixel_or_stand_as_billboards() {
    use teem::{Atlas, Sprite, SpriteBatch, SpriteView};
    let red = [[255, 0, 0, 255]; 4];
    let holed = [[0, 0, 255, 255], [0; 4], [0; 4], [0, 255, 0, 255]];
    let atlas =
        Atlas::new([red.as_flattened(), holed.as_flattened()].map(|pixels| ([2, 2], pixels)))
            .unwrap();
    let mut renderer = Renderer::new().unwrap();
    let poses = Poses::default();
    let mut draw = |view, position: [f32; 3], size| {
        let batches = [SpriteBatch::new(
            &atlas,
            view,
            [0, 1, 7].map(|picture| Sprite::new(picture, position)).into(),
        )];
        let mut scene = Scene::new(&poses, Camera::new([9.0, 1.0, 0.0], [0.0, 1.0, 0.0]));
        scene.sprites = &batches;
        renderer.render(&scene, size).unwrap()
    };
    // It is wide enough to be drawn in two tiles.
    let flat = draw(SpriteView::Flat([0.0, 50.0]), [900.0, 49.0, 0.0], [2200, 4]);
    assert_eq!(
        [1, 2].map(|row| &flat.pixels[row * 2200 + 2000..][..2]),
        [[holed[0], red[0]], [red[0], holed[3]]]
    );
    assert!(flat.pixels[2200 + 1999][0] < 60 && flat.counts.sprites == 2);
    let standing = draw(SpriteView::Billboards, [0.0; 3], [100, 100]);
    let strongest = |x: usize, y: usize| {
        (0..3).max_by_key(|&channel| standing.pixels[y * 100 + x][channel]).unwrap()
    };
    assert_eq!([(42, 42), (58, 42), (58, 58)].map(|(x, y)| strongest(x, y)), [2, 0, 1]);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_course_is_drawn_with_each_terrain_where_it_lies() {
    let simulation = crate::open("scenarios/goslings.toml");
    let world = simulation.world();
    let lighting = simulation.lighting(None);
    let course = world.level().unwrap().course().unwrap();
    let camera = Camera::new([15.0, 25.0, -70.0], [15.0, -15.0, -60.0]);
    let picture = picture_of(&mut Renderer::new().unwrap(), world, camera, lighting, |view| view);
    // The mean colour of the points that have only one terrain.
    let mean = |name: &str| {
        let points = (0..900)
            .map(|index| [(index % 30) as f32, -45.0 - (index / 30) as f32])
            .map(|point| (point, course.footing(point)));
        let pure = points.filter(|(_, footing)| {
            let terrain = &course.terrains[footing.terrain];
            terrain.name == name && (footing.friction - terrain.friction).abs() < 1e-4
        });
        let pixels = pure
            .filter_map(|([x, z], footing)| camera.project([x, footing.height, z], SIZE))
            .filter(|pixel| (0.0..180.0).contains(&pixel[1]));
        let colours: Vec<_> = pixels
            .map(|[x, y]| {
                glam::Vec4::from(picture.pixels[y as usize * 320 + x as usize].map(f32::from))
            })
            .collect();
        colours.iter().sum::<glam::Vec4>() / colours.len() as f32
    };
    let [snow, ice, moss] = ["snow", "ice", "moss"].map(mean);
    assert!(
        snow.x > 170.0 && ice.z > ice.x + 25.0 && moss.y > moss.z + 20.0,
        "{snow} {ice} {moss}"
    );
    assert_ne!(lighting, Lighting::default());
}

#[cfg(feature = "wgpu30")]
#[test]
#[ignore = "needs a graphics adapter"]
fn a_million_take_under_a_hundred_calls_and_64_bytes_for_each_who_is_drawn() {
    use teem::wgpu30::{Attachments, Gpu, Painter, instance, wgpu};
    let mut world = World::default();
    let kind = world.add_kind(&Character::person(), &Machine::travel()).unwrap();
    let place = |index: u32| [index % 1000, 0, index / 1000].map(|step| 1.6 * step as f32);
    world.spawn(kind, (0..1_000_000).map(|index| Spawn::at(place(index)))).unwrap();
    let camera = Camera::new([800.0, 12.0, -10.0], [800.0, 0.0, 60.0]);
    let mut poses = Poses::default();
    world.pose(&camera.view([1920, 1080], &Lighting::default()), &mut poses).unwrap();
    // It is prepared and not drawn, which would take a software adapter many seconds.
    let (gpu, _) = Gpu::open(&instance(), None).unwrap();
    let targets = Attachments::targets(wgpu::TextureFormat::Rgba8UnormSrgb);
    let mut painter = Painter::new(&gpu.device, &gpu.queue, targets).unwrap();
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let counts = painter.prepare(&mut encoder, &Scene::new(&poses, camera), [1920, 1080]).unwrap();
    assert!(counts.drawn > 300_000 && counts.draw_calls < 100, "{counts:?}");
    assert!(counts.upload_bytes < 64 * counts.drawn, "{counts:?}");
}
