//! Characters that walk while their upper bodies attack and their heads follow a target:
//! `cargo run --release --example fighting_knights Knight.glb`, with the Knight of KayKit's Adventurers.

use std::error::Error;

use teem::{
    Action, Animation, Camera, Character, CharacterSettings, Goal, JointMask, Layering, Machine,
    Poses, Queuing, Renderer, Spawn, Target, Tracker, World,
};

const ATTACKS: [&str; 3] =
    ["1H_Melee_Attack_Chop", "1H_Melee_Attack_Slice_Diagonal", "1H_Melee_Attack_Stab"];

fn main() -> Result<(), Box<dyn Error>> {
    let model = teem::load_gltf(std::env::args().nth(1).ok_or("give the path of Knight.glb")?)?;
    let mut settings = CharacterSettings::default();
    settings.hide = ["[BS]*_Shield", "Rectangle_Shield", "2H_Sword", "1H_Sword_Offhand"]
        .map(String::from)
        .into();
    for attack in ATTACKS {
        settings.animations.push(
            Animation::new(attack, attack)
                .mask(JointMask::all().include("spine"))
                .layering(Layering::Over),
        );
        // Off track 0, it leaves the matcher to move the legs.
        settings.actions.push(Action::queued(attack, attack).track(1).fades(0.15, 0.15).filler());
    }
    settings.trackers.push(Tracker::look("look", "head"));

    let mut world = World::default();
    let kind = world.add_kind(&Character::new(&model, &settings)?, &Machine::travel())?;
    let ranks = (0..15).map(|index| {
        [
            (index % 5) as f32 * 3.0 - 6.0 + (index / 5 % 2) as f32 * 1.5,
            0.0,
            -4.0 * (index / 5) as f32,
        ]
    });
    let knights = world.spawn(
        kind,
        ranks.map(|place| Spawn::at(place).speed(0.9).goal(Goal::Direction([0.0, 1.0]))),
    )?;
    let herald = world.spawn(kind, [Spawn::at([-7.6, 0.0, 6.0]).heading(2.0)])?[0];
    for (index, &knight) in knights.iter().enumerate() {
        let mut animate = world.animate(knight)?;
        animate.queue_action(ATTACKS[index % 3], Queuing::default().delay(0.13 * index as f32))?;
        animate.aim("look", Target::character(herald, 1.5))?;
    }
    for _ in 0..90 {
        world.step(1.0 / 30.0)?;
    }

    let (camera, mut poses) = (Camera::new([1.0, 5.0, 16.5], [-1.4, 0.9, 1.0]), Poses::default());
    world.pose(&camera.view([1400, 640], &Default::default()), &mut poses)?;
    Renderer::new()?
        .render(&teem::Scene::new(&poses, camera), [1400, 640])?
        .write_png(std::fs::File::create("fighting_knights.png")?)?;
    println!("wrote fighting_knights.png");
    Ok(())
}
