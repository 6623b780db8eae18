//! Devices: their clocks, their loss, and a host's own ground.

use glam::Vec3;
use teem::{Camera, Character, Lighting, Renderer, Scene, Spawn};

use super::light_of;
use crate::command::{folder, json, teem};
use crate::embedding::host_ground::{self, host};
use crate::render::posed;

const PASSES: [&str; 4] = ["shadows_near", "shadows_middle", "shadows_far", "picture"];

#[test]
#[ignore = "needs a graphics adapter"]
fn a_renderer_whose_device_is_lost_draws_the_same_on_a_new_one() {
    let poses = posed(&Character::person(), [Spawn::at([0.0; 3])], 0);
    let scene = Scene::new(&poses, Camera::new([0.0, 1.0, 5.0], [0.0, 1.0, 0.0]));
    let mut renderer = Renderer::new().unwrap();
    let before = renderer.render(&scene, [60; 2]).unwrap();
    teem_render::destroy_device(&renderer);
    assert!(renderer.render(&scene, [60; 2]).unwrap().pixels == before.pixels);
}

#[test]
#[ignore = "needs a graphics adapter that can time passes"]
fn the_gpu_s_passes_are_timed_in_pictures_reports_and_benches() {
    let poses = posed(&Character::person(), [Spawn::at([0.0; 3])], 0);
    let mut scene = Scene::new(&poses, Camera::new([0.0, 1.0, 5.0], [0.0, 1.0, 0.0]));
    let mut renderer = Renderer::new().unwrap();
    for (shadows, expected) in [(true, &PASSES[..]), (false, &PASSES[3..])] {
        scene.lighting.shadows = shadows;
        // In two tiles.
        let times = renderer.render(&scene, [2100, 20]).unwrap().gpu_times;
        assert_eq!(Vec::from_iter(times.iter().map(|pass| pass.0)), expected);
        assert!(!times.last().unwrap().1.is_zero());
    }

    let folder = folder();
    let times =
        &json(folder.path(), "render --agents 9 --ticks 0 --size 64x36 --out a.png")["gpu_ms"];
    let sum: f64 = PASSES.iter().map(|pass| times[pass].as_f64().unwrap()).sum();
    assert!(sum > 0.0 && (times["total"].as_f64().unwrap() - sum).abs() < 1e-6);

    let quick = "--agents 3 --ticks 1 --rounds 1 --patience 0";
    let report =
        json(folder.path(), &format!("bench draw-million {quick} --save-baseline gpu.json"));
    let result = &report["results"][0];
    assert!(result["passes"].as_array().unwrap().iter().any(|pass| pass["name"] == "gpu picture"));
    assert!(result["drawing"]["drawn"] == 3 && result["case"]["draw"] == true);
    teem(folder.path(), "bench avoid --draw").assert().code(2);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_host_s_own_ground_gets_the_crowd_s_shadows_from_its_shader_or_from_a_plane() {
    let simulation = crate::start("[[group]]\npositions = [[0, 0]]\nsize = 2");
    let [view, projection] = host::camera().map(|matrix| matrix.to_cols_array());
    let camera = Camera::from_matrices(view, projection).unwrap();
    let to_sun = Vec3::from(Lighting::default().to_sun);
    let chest = Vec3::Y * 2.5;
    let shaded = chest - to_sun * (chest.y / to_sun.y);
    let host = host::Host::new().unwrap();
    for has_own_shader in [true, false] {
        let pixels = host_ground::draw(&host, simulation.world(), has_own_shader).unwrap();
        let [dark, light] = [shaded, shaded + Vec3::X * 3.0].map(|point| {
            let [x, y] = camera.project(point, host::SIZE).unwrap();
            light_of(pixels.as_chunks().0[y as usize * host::SIZE[0] as usize + x as usize]).y
        });
        assert!(light > 0.2 && dark < 0.5 * light, "{dark} and {light}");
    }
}
