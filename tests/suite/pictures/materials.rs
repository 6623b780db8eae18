//! Materials on characters, near and far.

use std::f32::consts::{PI, TAU};

use glam::Vec3;
use serde_json::{Value, json};
use teem::models::{JointDefinition, Material, ModelDefinition, PartDefinition};
use teem::{
    Camera, Character, Lighting, Machine, Model, Poses, Renderer, Scene, Spawn, Vertex, View, World,
};

use super::{Shot, even_light, matt, png};
use crate::gltf_builder::Gltf;
use crate::render::{difference, posed};
use crate::{assert_close, folder_of, stage};

const MIDDLE: [f32; 3] = [0.0, 1.0, 0.0];
/// Pixels across a picture in which a square has its finest mesh, and its coarsest.
const NEAR: u32 = 400;
const FAR: u32 = 8;

fn character(model: &Model) -> Character {
    Character::new(model, &stage::as_it_is()).unwrap()
}

fn camera(distance: f32) -> Camera {
    let mut camera = Camera::new([0.0, 1.0, distance], MIDDLE);
    camera.field_of_view = 2.4 / distance.abs();
    camera
}

fn shoot(renderer: &mut Renderer, model: &Model, lighting: Lighting, side: u32) -> Shot {
    let poses = posed(&character(model), [Spawn::at([0.0; 3]).scale(1.0)], 0);
    let mut scene = Scene::new(&poses, camera(20.0));
    scene.lighting = lighting;
    Shot::new(renderer, scene, side)
}

/// A square, whose material is matt white until it is changed.
fn square(change: impl FnOnce(&mut Gltf, &mut Value)) -> Gltf {
    let mut file = Gltf::new(json!([]));
    let mut material = matt([1.0; 4]);
    change(&mut file, &mut material);
    file.add_square(json!({}), material);
    file
}

fn sun_from(to_sun: [f32; 3]) -> Lighting {
    let mut lighting = even_light();
    lighting.to_sun = to_sun;
    lighting.sunlight = [1.0; 3];
    lighting.sky_light = [0.0; 3];
    lighting.ground_light = [0.0; 3];
    lighting.shadows = false;
    lighting
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_texture_that_ten_materials_and_two_files_share_is_uploaded_once() {
    let mut file = Gltf::new(json!([]));
    let atlas = file.add_picture(&png([300; 2], |x, y| [x as u8, y as u8, 0, 255]));
    for _ in 0..10 {
        file.add_square(
            json!({}),
            json!({ "pbrMetallicRoughness": { "baseColorTexture": atlas } }),
        );
    }
    let mut world = World::default();
    for _ in 0..2 {
        let kind = world.add_kind(&character(&file.load()), &Machine::travel()).unwrap();
        world.spawn(kind, [Spawn::at([0.0; 3])]).unwrap();
    }
    let mut poses = Poses::default();
    world.pose(&View::default(), &mut poses).unwrap();
    let shot = Shot::new(&mut Renderer::new().unwrap(), Scene::new(&poses, camera(9.0)), 9);
    // 300 × 300 pixels of four bytes, and a third more for the mipmaps.
    assert!((480_000..480_100).contains(&shot.picture.counts.texture_bytes));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn an_opaque_material_ignores_alpha_at_every_distance() {
    let file = square(|file, material| {
        let check = |x, y| if (x + y) % 2 == 0 { [255, 0, 0, 0] } else { [0, 255, 0, 255] };
        material["pbrMetallicRoughness"]["baseColorTexture"] =
            file.add_picture(&png([2048; 2], check));
    });
    let mut renderer = Renderer::new().unwrap();
    for side in [NEAR, 150] {
        let shot = shoot(&mut renderer, &file.load(), even_light(), side);
        assert_close(shot.at(MIDDLE), [0.5, 0.5, 0.0], 0.03);
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn what_a_vertex_s_alpha_cuts_out_stays_cut_out_from_afar() {
    let mut renderer = Renderer::new().unwrap();
    for (right, shown) in [(0.0, 0.0), (1.0, 1.0)] {
        let mut file = square(|_, material| material["alphaMode"] = "MASK".into());
        let colours = file.floats(&[0.0, right, right, 0.0].map(|alpha| [1.0, 1.0, 1.0, alpha]));
        file.set_attribute(0, "COLOR_0", colours);
        for side in [NEAR, 30, FAR] {
            let shot = shoot(&mut renderer, &file.load(), even_light(), side);
            assert_close(shot.at([-0.5, 1.0, 0.0]), [0.0; 3], 0.0);
            assert_close(shot.at([0.5, 1.0, 0.0]), [shown; 3], 0.02);
        }
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn what_is_translucent_blends_from_back_to_front_at_every_distance_and_casts_a_pale_shadow() {
    let file = square(|file, material| {
        material["alphaMode"] = "BLEND".into();
        material["pbrMetallicRoughness"]["baseColorTexture"] = file.add_plain([255, 255, 255, 51]);
    });
    let mut renderer = Renderer::new().unwrap();
    let panes = [([0.0, 0.0, 0.1], [255, 0, 0]), ([0.0; 3], [0, 255, 0])];
    let spawns = panes.map(|(place, tint)| Spawn::at(place).tint(tint).scale(1.0));
    let poses = posed(&character(&file.load()), spawns, 0);
    for side in [NEAR, FAR] {
        let mut scene = Scene::new(&poses, camera(20.0));
        scene.lighting = even_light();
        assert_close(Shot::new(&mut renderer, scene, side).at(MIDDLE), [0.2, 0.16, 0.0], 0.01);
    }
    let poses = posed(&character(&file.load()), [spawns[1]], 0);
    let mut scene = Scene::new(&poses, Camera::new([0.0, 6.0, -3.0], [0.0, 0.0, -1.0]));
    let [shaded, open] = [true, false].map(|shadows| {
        scene.lighting = sun_from([0.0, 1.0, 1.0]);
        scene.lighting.shadows = shadows;
        let picture = renderer.render(&scene, [99; 2]).unwrap();
        Shot { picture, camera: scene.camera }.at([0.4, 0.0, -1.4]).y
    });
    assert!((0.7..0.85).contains(&(shaded / open)), "{shaded} of {open}");
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_solid_body_that_its_file_marks_as_translucent_still_hides_its_own_back() {
    let mut file = Gltf::new(json!([]));
    let holed =
        file.add_picture(&png([64; 2], |x, _| [255, 255, 255, if x < 8 { 0 } else { 255 }]));
    for (z, colour) in [(0.1, [1.0, 0.0, 0.0, 1.0]), (0.0, [0.0, 1.0, 0.0, 1.0])] {
        let mut material = matt(colour);
        material["alphaMode"] = "BLEND".into();
        material["pbrMetallicRoughness"]["baseColorTexture"] = holed.clone();
        file.add_square(json!({ "translation": [0, 0, z] }), material);
    }
    let shot = shoot(&mut Renderer::new().unwrap(), &file.load(), even_light(), NEAR);
    assert_close(shot.at(MIDDLE), [1.0, 0.0, 0.0], 0.01);
    assert_close(shot.at([-0.9, 1.0, 0.0]), [0.0; 3], 0.0);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_normal_map_tilts_right_by_red_and_up_by_green_however_its_coordinates_lie() {
    let mut renderer = Renderer::new().unwrap();
    let to_sun = Vec3::new(0.3, 0.6, 1.0).normalize();
    for (scale, pixel, normal) in [
        ([1, 1], [204, 128, 230], [0.6, 0.0, 0.8]),
        ([1, 1], [128, 204, 230], [0.0, 0.6, 0.8]),
        ([-1, 1], [204, 128, 230], [-0.6, 0.0, 0.8]),
        ([-1, 1], [128, 204, 230], [0.0, 0.6, 0.8]),
        ([1, -1], [128, 204, 230], [0.0, -0.6, 0.8]),
    ] {
        let file = square(|file, material| {
            material["normalTexture"] = file.add_plain([pixel[0], pixel[1], pixel[2], 255]);
            material["normalTexture"]["extensions"] =
                json!({ "KHR_texture_transform": { "scale": scale } });
        });
        let shot = shoot(&mut renderer, &file.load(), sun_from(to_sun.into()), NEAR);
        assert_close(shot.at(MIDDLE), [to_sun.dot(normal.into()); 3], 0.03);
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn occlusion_and_emission_each_take_their_own_coordinates() {
    let halves = |left: [u8; 4], right| png([64; 2], move |x, _| if x < 32 { left } else { right });
    let mut file = square(|file, material| {
        material["pbrMetallicRoughness"]["baseColorTexture"] = file.add_plain([255, 0, 0, 255]);
        material["occlusionTexture"] = file.add_picture(&halves([0, 0, 0, 255], [255; 4]));
        material["occlusionTexture"]["texCoord"] = 1.into();
        material["occlusionTexture"]["strength"] = 0.75.into();
        material["emissiveTexture"] = file.add_picture(&halves([255; 4], [0, 0, 0, 255]));
        material["emissiveTexture"]["extensions"] =
            json!({ "KHR_texture_transform": { "offset": [0.5, 0] } });
        material["emissiveFactor"] = json!([0, 0.25, 0]);
        material["extensions"]["KHR_materials_emissive_strength"] =
            json!({ "emissiveStrength": 2 });
    });
    let turned = file.floats(&[[1.0, 0.0], [1.0, 1.0], [0.0, 1.0], [0.0, 0.0]]);
    file.set_attribute(0, "TEXCOORD_1", turned);
    let shot = shoot(&mut Renderer::new().unwrap(), &file.load(), even_light(), NEAR);
    assert_close(shot.at([-0.5, 0.5, 0.0]), [1.0, 0.0, 0.0], 0.02);
    assert_close(shot.at([-0.5, 1.5, 0.0]), [0.25, 0.0, 0.0], 0.02);
    assert_close(shot.at([0.5, 0.5, 0.0]), [1.0, 0.5, 0.0], 0.02);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_texture_s_green_makes_a_surface_rough_and_its_blue_makes_it_metal() {
    let mut renderer = Renderer::new().unwrap();
    let mut lighting = even_light();
    lighting.sky_light = [0.5, 0.0, 0.0];
    lighting.ground_light = [0.5, 0.0, 0.0];
    lighting.horizon = [0.0, 0.0, 1.0];
    let [mirror, rough, paint] = [[0, 255], [255, 255], [0, 0]].map(|[green, blue]| {
        let file = square(|file, material| {
            let texture = file.add_plain([0, green, blue, 255]);
            *material = json!({ "pbrMetallicRoughness": { "metallicRoughnessTexture": texture } });
        });
        let poses = posed(&character(&file.load()), [Spawn::at([0.0; 3])], 0);
        let mut scene = Scene::new(&poses, Camera::new([0.0, 0.4, 4.0], MIDDLE));
        scene.lighting = lighting;
        Shot::new(&mut renderer, scene, NEAR).at(MIDDLE)
    });
    assert!(mirror.z > 0.5 && mirror.x < 0.1, "it shows the sky: {mirror}");
    assert_close(rough, [0.5, 0.0, 0.0], 0.03);
    assert!(paint.x > 0.45 && (0.01..0.05).contains(&paint.z), "{paint}");
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_two_sided_material_is_lit_from_the_side_that_shows() {
    let mut renderer = Renderer::new().unwrap();
    let file = square(|_, material| material["doubleSided"] = true.into());
    let poses = posed(&character(&file.load()), [Spawn::at([0.0; 3])], 0);
    for side in [NEAR, FAR] {
        let [front, back] = [20.0, -20.0].map(|distance| {
            let mut scene = Scene::new(&poses, camera(distance));
            scene.lighting = sun_from([0.0, 0.6, -0.8]);
            Shot::new(&mut renderer, scene, side).at(MIDDLE).x
        });
        assert!(front == 0.0 && (back - 0.8).abs() < 0.02, "{front} and {back}");
    }
}

/// A ball that is 2 m across and rests on the origin.
fn ball(material: Material) -> Model {
    const STEPS: u32 = 40;
    let vertex = |index: u32| {
        let (across, up) = ((index / STEPS) as f32 / (STEPS - 1) as f32 * PI).sin_cos();
        let (sine, cosine) = ((index % STEPS) as f32 / STEPS as f32 * TAU).sin_cos();
        let normal = Vec3::new(across * sine, up, across * cosine);
        Vertex { position: (normal + Vec3::Y).into(), normal: normal.into(), ..Vertex::default() }
    };
    let quad = |own: u32| {
        let next = own / STEPS * STEPS + (own + 1) % STEPS;
        [own, own + STEPS, next, next, own + STEPS, next + STEPS]
    };
    let vertices = (0..STEPS * STEPS).map(vertex).collect();
    let mut part =
        PartDefinition::new("ball", vertices, (0..STEPS * (STEPS - 1)).flat_map(quad).collect());
    part.material = material;
    let mut definition = ModelDefinition::default();
    definition.joints.push(JointDefinition::new("root", None, Default::default()));
    definition.parts.push(part);
    Model::new(&definition).unwrap()
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_far_level_is_as_bright_as_the_material_that_it_stands_for() {
    let mut renderer = Renderer::new().unwrap();
    for (grey, metallic, roughness, emission) in [
        (0.4, 0.0, 0.9, 0.0),
        (0.02, 0.0, 0.6, 0.0),
        (0.3, 0.0, 0.2, 0.0),
        (0.5, 1.0, 1.0, 0.0),
        (0.5, 1.0, 0.5, 0.0),
        (0.5, 1.0, 0.1, 0.0),
        (0.1, 0.0, 0.5, 0.4),
    ] {
        let mut material = Material::new([grey, grey, grey, 1.0]);
        material.specular = 1.0;
        material.metallic = metallic;
        material.roughness = roughness;
        material.emission = [emission; 3];
        let model = ball(material);
        for hour in [12.0, 17.0] {
            let mut lighting = Lighting::at_hour(hour);
            lighting.shadows = false;
            lighting.contact_shading = false;
            let [near, far] = [NEAR, 30].map(|side| shoot(&mut renderer, &model, lighting, side));
            assert!(far.picture.counts.triangles < near.picture.counts.triangles / 4);
            let ratio = far.mean().y / near.mean().y;
            println!("{grey}, {metallic}, {roughness} at {hour}: {ratio:.2}");
            assert!((0.8..1.25).contains(&ratio));
        }
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn bright_light_keeps_its_hue_and_its_order_and_dim_light_is_as_it_was() {
    let mut renderer = Renderer::new().unwrap();
    let model = square(|_, material| *material = matt([1.0, 0.5, 0.1, 1.0])).load();
    let [dim, bright, brighter] = [0.6, 1.5, 3.0].map(|light| {
        let mut lighting = even_light();
        lighting.tone_mapping = true;
        lighting.sky_light = [light; 3];
        lighting.ground_light = [light; 3];
        shoot(&mut renderer, &model, lighting, 40).at(MIDDLE)
    });
    assert_close(dim, [0.6, 0.3, 0.06], 0.01);
    assert!(bright.x < brighter.x && brighter.x < 1.0, "{bright}, {brighter}");
    assert!(((brighter.y - brighter.z) / (brighter.x - brighter.z) - 4.0 / 9.0).abs() < 0.03);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_ground_darkens_at_the_feet_and_not_under_one_who_floats() {
    let mut renderer = Renderer::new().unwrap();
    let camera = Camera::new([0.0, 2.0, 3.0], [0.0; 3]);
    let mut shade = |height: f32| {
        let poses = posed(&Character::person(), [Spawn::at([0.0, height, 0.0])], 0);
        let mut scene = Scene::new(&poses, camera);
        scene.lighting = even_light();
        [true, false].map(|is_on| {
            scene.lighting.contact_shading = is_on;
            Shot { picture: renderer.render(&scene, [300; 2]).unwrap(), camera }
        })
    };
    let [with, without] = shade(0.0);
    let share = |x: f32| with.at([x, 0.0, 0.1]).y / without.at([x, 0.0, 0.1]).y;
    assert!(share(0.0) < 0.7 && share(0.0) < share(0.3) && share(0.8) == 1.0, "{}", share(0.0));
    let [with, without] = shade(0.5);
    assert_eq!(difference(&with.picture, &without.picture), 0.0);
}

/// Older snapshots were taken when only base colours were read.
#[test]
fn snapshots_know_a_model_by_its_base_colour_and_not_by_its_other_pictures() {
    let file = square(|file, material| {
        for name in ["colour.png", "normals.png"] {
            let image = file.add("images", json!({ "uri": name }));
            file.add("textures", json!({ "source": image }));
        }
        material["pbrMetallicRoughness"]["baseColorTexture"] = json!({ "index": 0 });
        material["normalTexture"] = json!({ "index": 1 });
    });
    let sources = [[1, 1], [1, 2], [2, 1]].map(|reds| {
        let [colour, normals] = reds.map(|red| png([1; 2], |_, _| [red, 0, 0, 255]));
        let folder = folder_of(&[
            ("a.gltf", file.text().into_bytes()),
            ("colour.png", colour),
            ("normals.png", normals),
        ]);
        let (model, files) = teem::Loader::default()
            .record(|loader| loader.load_model(folder.path().join("a.gltf")));
        assert_eq!(files.len(), 3, "no output may replace any of them");
        teem_animation::model::data(&model.unwrap()).source
    });
    assert!(sources[0] == sources[1] && sources[0] != sources[2]);
}

#[test]
fn a_map_that_cannot_be_read_is_a_warning_and_leaves_no_metal_or_glow_behind() {
    let file = square(|_, material| {
        *material = json!({
            "pbrMetallicRoughness": { "metallicRoughnessTexture": { "index": 7 } },
            "emissiveTexture": { "index": 8 },
            "emissiveFactor": [1, 1, 1],
        });
    });
    let model = file.load();
    let character = character(&model);
    let material = &character.materials()[0];
    assert!(material.metallic == 0.0 && material.emission == [0.0; 3]);
    assert!(
        model.warnings()[0].contains("materials[0]") && model.warnings()[1].contains("textures[8]")
    );
}
