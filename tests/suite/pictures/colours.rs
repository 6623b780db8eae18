//! A crowd coloured by what it does.

use teem::render::{ColourBy, Colouring};
use teem::{Camera, Poses, Renderer, Scene, Simulation, View};

use super::{Shot, even_light, light_of};
use crate::command::{folder, json, refusal};
use crate::{assert_close, run, start};

const THREE: &str = "[[group]]\nname = 'staff'\npositions = [[0, 0]]\ngoal = { min = [-1, -1], max = [1, 1] }\n\
    [[group]]\npositions = [[5, 0]]\ndirection = [0, 1]\nspeed = 1\n\
    [[group]]\nname = 'staff'\npositions = [[10, 0]]\ndirection = [0, 1]\nspeed = 3\n";

/// The colours by id.
fn coloured(simulation: &Simulation, by: ColourBy) -> (Colouring, Vec<[u8; 3]>) {
    let mut poses = Poses::default();
    simulation.world().pose(&View::only(simulation.handles()), &mut poses).unwrap();
    let mut colouring = simulation.colouring(Some(by)).unwrap();
    simulation.colour(&mut colouring, &poses);
    let colours = colouring.of_batch(0).to_vec();
    (colouring, colours)
}

fn labels(colouring: &Colouring, colours: &[[u8; 3]]) -> Vec<String> {
    let entries = colouring.legend().entries;
    let nearest = |colour: &[u8; 3]| {
        let gap = |own: &[u8; 3]| (0..3).map(|part| own[part].abs_diff(colour[part])).max();
        let found = entries.iter().find(|entry| gap(&entry.1) < Some(12));
        found.map_or(format!("{colour:?}"), |entry| entry.0.clone())
    };
    colours.iter().map(nearest).collect()
}

#[test]
fn each_colour_is_the_one_that_the_legend_gives_for_its_speed_state_or_group() {
    let mut simulation = start(THREE);
    run(&mut simulation, 90);
    let state =
        |index: usize| simulation.world().status(simulation.handles()[index]).unwrap().state;
    assert_ne!(state(0), state(1));
    for (by, expected) in [
        (ColourBy::Speed, ["0", "1", "2+"]),
        (ColourBy::State, [0, 1, 2].map(state)),
        (ColourBy::Group, ["staff", "group 2", "staff"]),
    ] {
        let (colouring, colours) = coloured(&simulation, by);
        assert_eq!(labels(&colouring, &colours), expected);
    }
}

#[test]
fn the_density_of_a_lattice_is_its_own_and_a_scale_can_be_set() {
    let places = Vec::from_iter(
        (0..121).map(|index| [index % 11, index / 11].map(|step| step as f32 * 0.5_f32.sqrt())),
    );
    let simulation = start(&format!("colour_max = 8\n[[group]]\npositions = {places:?}"));
    let (colouring, colours) = coloured(&simulation, ColourBy::Density);
    assert_eq!(labels(&colouring, &colours[60..61]), ["2"]);
    assert!(colouring.legend().entries[4].0 == "8+" && colours[0] != colours[60]);
}

#[test]
fn groups_beyond_the_twelfth_share_a_colour() {
    let groups = (0..20).map(|x| format!("[[group]]\npositions = [[{x}, 0]]\n"));
    let (colouring, colours) = coloured(&start(&String::from_iter(groups)), ColourBy::Group);
    assert_eq!(labels(&colouring, &colours)[11..14], ["group 12", "others", "others"]);
    assert_eq!(colouring.legend().entries.len(), 13);
}

#[test]
#[ignore = "needs a graphics adapter"]
fn paint_covers_clothes_and_dyes_near_and_far() {
    let simulation =
        start("colour_by = 'group'\n[[group]]\npositions = [[0, 0]]\ntint = '#ff0000'");
    let mut renderer = Renderer::new().unwrap();
    let camera = Camera::new([0.0, 1.2, 5.0], [0.0, 1.2, 0.0]);
    for side in [400, 60] {
        let mut poses = Poses::default();
        simulation.world().pose(&camera.view([side; 2], &even_light()), &mut poses).unwrap();
        let mut colouring = simulation.colouring(None).unwrap();
        simulation.colour(&mut colouring, &poses);
        let mut scene = Scene::new(&poses, camera);
        scene.lighting = even_light();
        scene.colouring = Some(&colouring);
        let [red, green, blue] = colouring.legend().entries[0].1;
        assert_close(
            Shot::new(&mut renderer, scene, side).at(camera.target),
            light_of([red, green, blue, 0]),
            0.02,
        );
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn the_command_draws_a_legend_even_in_a_tiny_picture() {
    let folder = folder();
    std::fs::write(folder.path().join("three.toml"), THREE).unwrap();
    json(folder.path(), "render three.toml --ticks 0 --size 5x3 --colour-by state --out tiny.png");
    json(
        folder.path(),
        "render three.toml --ticks 0 --size 400x300 --colour-by Speed --out speed.png",
    );
    let picture = image::open(folder.path().join("speed.png")).unwrap().into_rgb8();
    for (_, colour) in Colouring::new(ColourBy::Speed).legend().entries {
        assert!(
            picture.enumerate_pixels().any(|(x, y, pixel)| x < 40 && y > 150 && pixel.0 == colour)
        );
    }
    assert!(refusal(folder.path(), "render --colour-by age --out a.png").contains("density"));
}

#[test]
fn a_state_has_one_colour_whenever_the_picture_is_taken() {
    let mut simulation = start(THREE);
    let early = coloured(&simulation, ColourBy::State).0.legend();
    run(&mut simulation, 90);
    assert!(early.entries.len() == 2 && early == coloured(&simulation, ColourBy::State).0.legend());
}
