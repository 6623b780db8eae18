//! Characters that walk while their upper bodies attack and their heads follow a target:
//! `cargo run --release --example fighting_knights Knight.glb`, with the Knight of KayKit's Adventurers.

use std::error::Error;
use std::fs::File;

use teem::{
    Action, Animation, Camera, Character, CharacterSettings, Goal, JointMask, Layering, Lighting,
    Machine, Poses, Queuing, Renderer, Scene, Spawn, Target, Tracker, World,
};

const ATTACKS: [&str; 3] =
    ["1H_Melee_Attack_Chop", "1H_Melee_Attack_Slice_Diagonal", "1H_Melee_Attack_Stab"];

const SPARE_WEAPONS: [&str; 4] =
    ["[BS]*_Shield", "Rectangle_Shield", "2H_Sword", "1H_Sword_Offhand"];
/// Pixels.
const SIZE: [u32; 2] = [1400, 640];

fn knight(path: &str) -> Result<Character, Box<dyn Error>> {
    let mut settings = CharacterSettings::default();
    settings.hide = SPARE_WEAPONS.map(String::from).into();
    for attack in ATTACKS {
        let upper_body = JointMask::all().include("spine");
        settings
            .animations
            .push(Animation::new(attack, attack).mask(upper_body).layering(Layering::Over));
        // Track 0 is the matcher's, so on track 1 the legs go on walking.
        settings.actions.push(Action::queued(attack, attack).track(1).fades(0.15, 0.15).filler());
    }
    settings.trackers.push(Tracker::look("look", "head"));
    Ok(Character::new(&teem::load_gltf(path)?, &settings)?)
}

/// In ranks of five, with every other rank shifted by half a gap.
fn marching(index: usize) -> Spawn {
    let rank = index / 5;
    let x = (index % 5) as f32 * 3.0 - 6.0 + (rank % 2) as f32 * 1.5;
    Spawn::at([x, 0.0, -4.0 * rank as f32]).speed(0.9).goal(Goal::Direction([0.0, 1.0]))
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("give the path of Knight.glb")?;
    let mut world = World::default();
    let kind = world.add_kind(&knight(&path)?, &Machine::travel())?;
    let knights = world.spawn(kind, (0..15).map(marching))?;
    let herald = world.spawn(kind, [Spawn::at([-7.6, 0.0, 6.0]).heading(2.0)])?[0];
    for (index, &knight) in knights.iter().enumerate() {
        let mut animate = world.animate(knight)?;
        animate.queue_action(ATTACKS[index % 3], Queuing::default().delay(0.13 * index as f32))?;
        animate.aim("look", Target::character(herald, 1.5))?;
    }
    for _ in 0..90 {
        world.step(1.0 / 30.0)?;
    }

    let camera = Camera::new([1.0, 5.0, 16.5], [-1.4, 0.9, 1.0]);
    let mut poses = Poses::default();
    world.pose(&camera.view(SIZE, &Lighting::default()), &mut poses)?;
    let picture = Renderer::new()?.render(&Scene::new(&poses, camera), SIZE)?;
    picture.write_png(File::create("fighting_knights.png")?)?;
    println!("wrote fighting_knights.png");
    Ok(())
}
