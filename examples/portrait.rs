//! Draws a few characters close up: `cargo run --release --example portrait [FILE.glb]`.

use std::error::Error;
use std::fs::File;

use teem::{
    Action, Camera, Character, CharacterSettings, Command, Goal, Machine, Poses, Renderer, Scene,
    Spawn, View, World,
};

/// How long they move before the picture is taken.
const SECONDS: f32 = 2.0;
/// Each one's metres a second and its heading in radians, from left to right.
const GAITS: [(f32, f32); 6] =
    [(0.0, 0.3), (1.3, 0.9), (0.0, 0.0), (1.2, -0.3), (3.4, -0.9), (1.4, -1.5)];

fn main() -> Result<(), Box<dyn Error>> {
    let character = match std::env::args().nth(1) {
        Some(path) => Character::new(&teem::load_gltf(path)?, &CharacterSettings::default())?,
        None => Character::person(),
    };
    let mut world = World::default();
    let kind = world.add_kind(&character, &Machine::travel())?;

    let height = character.height();
    let mut spawns = Vec::new();
    for (index, (speed, heading)) in GAITS.into_iter().enumerate() {
        // Each starts far enough back to end up in line.
        let run_up = speed * (SECONDS - 0.25);
        let (x, z) = heading.sin_cos();
        let position = [(index as f32 - 2.5) * 0.62 * height - x * run_up, 0.0, -z * run_up];
        spawns.push(Spawn::at(position).goal(Goal::Direction([x, z])).speed(speed));
    }
    let handles = world.spawn(kind, spawns)?;
    for tick in 0..60 {
        if tick == 32 {
            world.apply(handles[2], Command::SetCapabilities(Action::WAVE))?;
        }
        world.step(SECONDS / 60.0)?;
    }

    let mut poses = Poses::default();
    world.pose(&View::default(), &mut poses)?;
    let mut camera = Camera::new([0.0, 0.85 * height, 4.0 * height], [0.0, 0.5 * height, 0.0]);
    camera.field_of_view = 0.37;
    let picture = Renderer::new()?.render(&Scene::new(&poses, camera), [1400, 520])?;
    picture.write_png(File::create("portrait.png")?)?;
    println!("wrote portrait.png");
    Ok(())
}
