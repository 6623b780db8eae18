//! Levels with their own materials, and buildings.

use glam::{Vec3, Vec4};
use serde_json::json;
use teem::levels::Surface;
use teem::{Camera, Character, Level, LevelSettings, Poses, Renderer, Scene, Spawn, View};

use super::{HOUSE, Shot, even_light, matt, png};
use crate::command::refusal;
use crate::gltf_builder::{BYTE, Gltf};
use crate::render::{difference, posed};
use crate::{assert_close, data, folder_of, stage, start};

fn load(files: &[(&str, Vec<u8>)], scale: f32) -> Level {
    let mut settings = LevelSettings::default();
    settings.scale = scale;
    teem::load_level(folder_of(files).path().join(files[0].0), &settings).unwrap()
}

/// A green floor of 400 m, with 3,000 red boards on it along the X axis. Some are mirrored, and some instanced by the file.
fn boards() -> Gltf {
    let mut file = Gltf::new(json!([]));
    let flat = glam::Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2).to_array();
    let floor = json!({ "rotation": flat, "scale": [200, 10, 1], "translation": [0, 0, 10] });
    file.add_square(floor, matt([0.0, 1.0, 0.0, 1.0]));
    let board =
        file.add_square(json!({ "translation": [-199, 0, -8] }), matt([1.0, 0.0, 0.0, 1.0]));
    let place = |index: usize| [(index / 10) as f32 - 150.0, 0.0, -((index % 10) as f32) * 0.7];
    for index in 0..400 {
        let scale = [if index % 2 == 0 { 0.2 } else { -0.2 }, 1.5, 1.0];
        file.add("nodes", json!({ "mesh": board, "translation": place(index), "scale": scale }));
    }
    let places = file.floats(&Vec::from_iter((400..3000).map(place)));
    let scales = file.floats(&[[0.2, 1.0, 1.0]; 2600]);
    let attributes = json!({ "TRANSLATION": places, "SCALE": scales });
    file.add("nodes", json!({ "mesh": board, "extensions": { "EXT_mesh_gpu_instancing": { "attributes": attributes } } }));
    file
}

/// The middle and the normal of each triangle, in centimetres and in order.
fn summary(triangles: impl Iterator<Item = [Vec3; 3]>) -> Vec<[[i32; 3]; 2]> {
    let describe = |[a, b, c]: [Vec3; 3]| {
        let normal = (b - a).cross(c - a).normalize();
        // The offset keeps round values away from the halves, where the least error would change the rounding.
        [(a + b + c) / 3.0, normal].map(|vector| (100.0 * vector + 0.123).round().as_ivec3().into())
    };
    let mut all = Vec::from_iter(triangles.map(describe));
    all.sort_unstable();
    all
}

#[test]
fn a_level_keeps_each_mesh_that_its_file_repeats_once_and_places_it_where_its_walls_are() {
    let level = load(&[("boards.glb", boards().glb())], 0.5);
    let scenery = level.scenery().unwrap();
    assert_eq!(scenery.meshes.iter().map(|mesh| mesh.vertices.len()).sum::<usize>(), 12);
    let copies =
        scenery.meshes.iter().flat_map(|mesh| mesh.placements.iter().map(move |rows| (mesh, rows)));
    let drawn = copies.flat_map(|(mesh, rows)| {
        let place = move |index: u32| {
            let point = Vec3::from(mesh.vertices[index as usize].position).extend(1.0);
            Vec3::from(rows.map(|row| Vec4::from(row).dot(point)))
        };
        mesh.indices.as_chunks::<3>().0.iter().map(move |corners| corners.map(place))
    });
    assert_eq!(
        summary(drawn),
        summary(level.facets().iter().map(|facet| facet.corners.map(Vec3::from)))
    );

    let mut bare = Gltf::new(json!([{}]));
    bare.mesh(0, &[[0.0; 3], [0.0, 0.0, 9.0], [9.0, 0.0, 0.0]]);
    assert!(load(&[("bare.glb", bare.glb())], 1.0).scenery().is_none());
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_level_shows_its_materials_and_culling_it_changes_no_pixel() {
    let level = load(&[("boards.glb", boards().glb())], 1.0);
    let mut renderer = Renderer::new().unwrap();
    for x in [-145.0, 100.0] {
        let camera = Camera::new([x, 2.0, 5.0], [x, 0.5, 0.0]);
        let shot = Shot::of_level(&mut renderer, &level, camera);
        assert_close(shot.at([x, 0.5, 0.0]), [1.0, 0.0, 0.0], 0.01);
        assert_close(shot.at([x, 0.0, 1.0]), [0.0, 1.0, 0.0], 0.01);

        let nobody = Poses::default();
        let mut scene = Scene::new(&nobody, camera);
        scene.level = Some(&level);
        scene.lighting = teem::Lighting::at_hour(17.5);
        let [culled, whole] = [true, false].map(|culls| {
            scene.culls_level = culls;
            renderer.render(&scene, [200; 2]).unwrap()
        });
        assert!(culled.pixels == whole.pixels && whole.counts.draw_calls < 20);
        assert!(
            culled.counts.level_triangles < whole.counts.level_triangles,
            "{:?}",
            culled.counts
        );
    }
}

#[test]
#[ignore = "needs a graphics adapter and TEEM_TEST_DATA"]
fn the_town_has_its_colours_in_a_few_draws() {
    let level = teem::load_level(data("levels/town/town.gltf"), &Default::default()).unwrap();
    let scenery = level.scenery().unwrap();
    let kept: usize = scenery.meshes.iter().map(|mesh| mesh.indices.len() / 3).sum();
    assert!(kept < level.facets().len() / 4);
    let shot = Shot::of_level(
        &mut Renderer::new().unwrap(),
        &level,
        Camera::new([0.0, 60.0, 90.0], [0.0; 3]),
    );
    let is_coloured = |pixel: &&[u8; 4]| pixel[0].abs_diff(pixel[2]) > 50;
    assert!(shot.picture.pixels.iter().filter(is_coloured).count() > 2000);
    assert!(shot.picture.counts.draw_calls < 80);
    let corner = Shot::of_level(
        &mut Renderer::new().unwrap(),
        &level,
        Camera::new([-40.0, 2.0, -40.0], [-44.0, 2.0, -44.0]),
    );
    assert!(corner.picture.counts.level_triangles < shot.picture.counts.level_triangles / 2);
}

const YARD: &str = "mtllib the yard.mtl\nv 0 0 0\nv 0 0 8\nv 8 0 8\nv 8 0 0\nv 2 3 2\nv 2 3 4\nv 4 3 4\nv 4 3 2\n\
    vt 0 1\nvt 0 0\nvt 1 0\nvt 1 1\nusemtl Material #25\nf 1/1 2/2 3/3 4/4\nusemtl glass\nf -4 -3 -2 -1\n";
const LIBRARY: &str = "\u{feff}newmtl Material #25\r\n\tKd 0 0 0\r\n\tmap_Kd -bm 1 -clamp off C:\\art\\Two Halves.PNG\r\n\
    newmtl glass\r\nKd 0 0 1\r\nd 0.5\r\n";

fn yard(library: &str) -> Level {
    let halves = png([64; 2], |_, y| if y < 32 { [255, 0, 0, 255] } else { [0, 255, 0, 255] });
    load(
        &[("yard.obj", YARD.into()), ("the yard.mtl", library.into()), ("Two Halves.PNG", halves)],
        1.0,
    )
}

#[test]
#[ignore = "needs a graphics adapter"]
fn an_obj_level_shows_its_library_s_textures_and_glass() {
    let level = yard(LIBRARY);
    assert!(!level.warnings().iter().any(|warning| warning.contains("drawn without")));
    let shot = Shot::of_level(
        &mut Renderer::new().unwrap(),
        &level,
        Camera::new([4.0, 40.0, 4.1], [4.0, 0.0, 4.0]),
    );
    assert_close(shot.at([6.0, 0.0, 2.0]), [1.0, 0.0, 0.0], 0.01);
    assert_close(shot.at([6.0, 0.0, 6.0]), [0.0, 1.0, 0.0], 0.01);
    assert_close(shot.at([3.0, 3.0, 2.8]), [0.5, 0.0, 0.5], 0.02);
}

#[test]
fn what_is_wrong_with_an_obj_s_materials_is_a_warning_that_names_the_place() {
    let warned =
        |level: Level, words: &str| level.warnings().iter().any(|warning| warning.contains(words));
    assert!(warned(yard(&LIBRARY.replace("d 0.5", "d 0,5")), "the yard.mtl, line 6: d needs"));
    assert!(warned(yard(&LIBRARY.replace("Two", "Three")), "Three Halves.PNG"));
    let bare = load(&[("yard.obj", YARD.into())], 1.0);
    assert!(bare.scenery().is_none() && warned(bare, "the yard.mtl"));
}

#[test]
fn a_building_has_slabs_stairs_and_walls_that_nobody_stands_in() {
    let simulation = start(HOUSE);
    let level = simulation.world().level().unwrap();
    let facets = level.facets();
    let area = |surface: Surface, up: f32| {
        let own = facets
            .iter()
            .filter(|facet| facet.surface == surface && (facet.normals[0][1] - up).abs() < 1e-6);
        let corners = own.map(|facet| facet.corners.map(Vec3::from));
        corners.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum::<f32>()
    };
    assert!(
        (area(Surface::Stairs, 1.0) - 9.0).abs() < 0.1
            && (area(Surface::Stairs, 0.0) - 4.5).abs() < 0.1
    );
    assert!(
        area(Surface::Wall, -1.0) > area(Surface::Floor, 1.0) && area(Surface::Floor, 1.0) > 180.0
    );
    assert!(area(Surface::Coping, 1.0) > 8.0);
    for facet in
        facets.iter().filter(|facet| facet.surface == Surface::Coping && facet.normals[0][1] == 1.0)
    {
        let [x, y, z] = (facet.corners.map(Vec3::from).into_iter().sum::<Vec3>() / 3.0).into();
        let under =
            level.ground([x, z], Some(y - 1.2)).filter(|ground| (ground[1] - y + 1.2).abs() < 0.1);
        assert!(under.is_none(), "{facet:?}");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_cut_takes_away_the_storey_above_with_its_shadow_its_people_and_their_items() {
    let mut renderer = Renderer::new().unwrap();
    let mut shoot = |text: &str, cut_above| {
        let simulation = start(text);
        let mut poses = Poses::default();
        simulation.world().pose(&View::default(), &mut poses).unwrap();
        let mut scene = Scene::new(&poses, Camera::new([6.0, 22.0, 9.0], [6.0, 0.0, 4.0]));
        scene.camera.cut_above = cut_above;
        scene.level = simulation.world().level();
        Shot::new(&mut renderer, scene, 300)
    };
    let whole = shoot(HOUSE, None);
    let cut = shoot(HOUSE, Some(2.2));
    let emptied = shoot(&HOUSE.replace(", [9, 3, 5]", ""), Some(2.2));
    assert_eq!([whole.picture.counts.drawn, cut.picture.counts.drawn], [2, 1]);
    assert!(
        cut.picture.pixels == emptied.picture.pixels
            && difference(&whole.picture, &cut.picture) > 0.05
    );
    let sunlit = whole.at([6.5, 3.0, 4.5]).y;
    assert!((cut.at([6.5, 0.0, 4.5]).y / sunlit - 1.0).abs() < 0.15);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_solid_that_is_cut_open_is_not_seen_through() {
    let mut file = Gltf::new(json!([{}]));
    let corner = |index: usize| [index & 1, index >> 1 & 1, index >> 2].map(|bit| 4.0 * bit as f32);
    let mesh = file.mesh(0, &Vec::from_iter((0..8).map(corner)));
    let sides =
        [[0_u8, 2, 3, 1], [4, 5, 7, 6], [0, 4, 6, 2], [1, 3, 7, 5], [2, 6, 7, 3], [0, 1, 5, 4]];
    let indices = sides.map(|[a, b, c, d]| [a, b, c, a, c, d].map(|index| [index]));
    file.json["meshes"][mesh]["primitives"][0]["indices"] =
        file.accessor(BYTE, false, indices.as_flattened()).into();
    file.json["meshes"][mesh]["primitives"][0]["material"] =
        file.add("materials", matt([1.0, 0.0, 0.0, 1.0])).into();
    let level = load(&[("block.glb", file.glb())], 1.0);
    let mut camera = Camera::new([2.0, 10.0, 12.0], [2.0; 3]);
    camera.cut_above = Some(2.0);
    let shot = Shot::of_level(&mut Renderer::new().unwrap(), &level, camera);
    assert_close(shot.at([2.0, 1.0, 4.0]), [1.0, 0.0, 0.0], 0.01);
    assert_close(shot.at([2.0; 3]), [0.105; 3], 0.02);
    assert_close(shot.at([2.0, 3.5, 0.5]), even_light().zenith, 0.0);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_floor_at_the_very_height_of_a_cut_is_whole() {
    let simulation = start(&HOUSE.replace("= 3\n", "= 3.2\n").replace(", 3, ", ", 3.2, "));
    let mut camera = Camera::new([9.0, 16.0, 19.0], [6.0, 3.2, 5.0]);
    camera.cut_above = Some(3.2);
    camera.field_of_view = 0.1;
    let mut renderer = Renderer::new().unwrap();
    let level = simulation.world().level().unwrap();
    let cut = Shot::of_level(&mut renderer, level, camera);
    camera.cut_above = None;
    assert!(cut.picture.pixels == Shot::of_level(&mut renderer, level, camera).picture.pixels);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn panes_of_two_materials_blend_by_their_own_depths_and_a_floor_that_faces_down_shows() {
    let mut file = Gltf::new(json!([]));
    let prone = glam::Quat::from_rotation_x(std::f32::consts::FRAC_PI_2).to_array();
    let floor = json!({ "rotation": prone, "scale": [50, 50, 1], "translation": [0, 0, -50] });
    file.add_square(floor, matt([0.0, 1.0, 0.0, 1.0]));
    for (place, colour) in [
        ([0, 0, 2], [1.0, 0.0, 0.0, 0.5]),
        ([0, 0, 0], [0.0, 0.0, 1.0, 0.5]),
        ([30, 0, -40], [1.0, 0.0, 0.0, 0.5]),
    ] {
        let mut material = matt(colour);
        material["alphaMode"] = "BLEND".into();
        file.add_square(json!({ "translation": place }), material);
    }
    let level = load(&[("panes.glb", file.glb())], 1.0);
    assert_eq!(level.scenery().unwrap().meshes.len(), 3, "materials that are alike are one");
    let shot = Shot::of_level(
        &mut Renderer::new().unwrap(),
        &level,
        Camera::new([0.0, 1.0, 12.0], [0.0, 1.0, 0.0]),
    );
    assert_close(shot.at([0.0, 1.5, 0.0]), [0.5, 0.0, 0.25], 0.02);
    assert_close(shot.at([0.0, 0.0, 5.0]), [0.0, 1.0, 0.0], 0.02);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_window_tints_a_translucent_character_behind_it_and_not_one_in_front() {
    let translucent = |colour| {
        let mut material = matt(colour);
        material["alphaMode"] = "BLEND".into();
        material
    };
    let mut room = Gltf::new(json!([]));
    let flat = glam::Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2).to_array();
    let floor = json!({ "rotation": flat, "scale": [50, 50, 1], "translation": [0, 0, 50] });
    room.add_square(floor, matt([0.0, 0.0, 0.0, 1.0]));
    room.add_square(json!({ "scale": [9, 3, 1] }), translucent([0.0, 0.0, 1.0, 0.5]));
    // A post hides the middle of the one in front, which changes nothing.
    room.add_square(json!({ "translation": [-1.82, 0, 2], "scale": [0.1, 2, 1] }), matt([1.0; 4]));
    let level = load(&[("room.glb", room.glb())], 1.0);
    let mut ghost = Gltf::new(json!([]));
    ghost.add_square(json!({}), translucent([1.0, 0.0, 0.0, 0.5]));
    let ghost = Character::new(&ghost.load(), &stage::as_it_is()).unwrap();
    let poses = posed(
        &ghost,
        [[-2.0, 0.0, 1.0], [2.0, 0.0, -1.0]].map(|place| Spawn::at(place).scale(1.0)),
        0,
    );

    let mut scene = Scene::new(&poses, Camera::new([0.0, 2.0, 12.0], [0.0, 1.0, 0.0]));
    scene.level = Some(&level);
    scene.lighting = even_light();
    let shot = Shot::new(&mut Renderer::new().unwrap(), scene, 200);
    assert_close(shot.at([-2.5, 1.0, 1.0]), [0.5, 0.0, 0.25], 0.02);
    assert_close(shot.at([2.0, 1.0, -1.0]), [0.25, 0.0, 0.5], 0.02);
}

#[test]
fn a_misspelt_key_does_not_make_a_character_of_a_gltf_level() {
    let mut file = Gltf::new(json!([]));
    let flat = glam::Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2).to_array();
    file.add_square(json!({ "rotation": flat, "scale": [5, 5, 1] }), matt([1.0; 4]));
    let folder = folder_of(&[("floor.glb", file.glb())]);
    let said = refusal(folder.path(), "run floor.glb --set group.0.sped=1");
    assert!(said.contains("speed") && !said.contains("--character"), "{said}");
    assert!(refusal(folder.path(), "run floor.glb --scale 0.01").contains("--character"));
}

#[test]
fn an_obstacle_is_a_block_unless_it_is_an_atrium() {
    let lids = |obstacle: &str| {
        let simulation = start(
            &HOUSE.replace("height = 3\n", &format!("height = 3\nobstacles = [{obstacle}]\n")),
        );
        let facets = simulation.world().level().unwrap().facets();
        let tops = facets.iter().filter(|facet| facet.surface == Surface::Coping);
        tops.map(|facet| facet.corners.map(Vec3::from))
            .map(|[a, b, c]| (b - a).cross(c - a).y / 2.0)
            .sum::<f32>()
    };
    let bare = lids("");
    assert!(lids("{ min = [1, 4], max = [7, 6] }") > bare + 12.0);
    assert!(lids("{ min = [1, 3], max = [7, 7] }") < bare + 3.0);
}
