//! Blocks march through a gate that falls, and fight a line that shoots at them, until one side routs:
//! `cargo run --release --example siege [CHARACTER.glb]`. Any humanoid will do: it borrows the clips that it needs.

use std::error::Error;
use std::f32::consts::PI;
use std::fs::File;

use teem::animation::Action;
use teem::behaviour::{Choosing, Input, State, Targeting};
use teem::groups::{Formation, FormationId};
use teem::levels::Level;
use teem::models::{Binding, CharacterSettings, Model};
use teem::movement::Area;
use teem::prelude::*;
use teem::render::{Camera, Lighting, Renderer, Scene};
use teem::world::KindId;

/// The bits of the two groups.
const ATTACKERS: u32 = 1;
const DEFENDERS: u32 = 2;
/// The input bit of those who can shoot.
const ARMED: u8 = 0;
/// Pixels.
const SIZE: [u32; 2] = [1280, 720];

fn soldier(file: Option<String>) -> Result<Character, Box<dyn Error>> {
    let person = Model::person();
    let mut model = match file {
        Some(path) => teem::files::load_model(path)?,
        None => Model::person(),
    };
    let mut settings = CharacterSettings::default();
    settings.height = Some(1.6);
    for clip in ["aim", "thrust", "fall"] {
        model = model.with_clip(&person, clip, clip, &Binding::retarget())?;
        let action = Action::queued(clip, clip);
        settings.actions.push(if clip == "thrust" { action } else { action.hold() });
    }
    Ok(Character::new(&model, &settings)?)
}

fn drill(health: Column<f32>) -> Result<Machine, teem::Error> {
    let far = Targeting::enemies(22.0).choosing(Choosing::LeastAttacked).in_sight();
    let near = Targeting::enemies(7.0).at_most(2).in_sight();
    let reach = Targeting::enemies(1.6);
    let facing = |name, targeting| State::new(name).pace(0.0).seek(targeting).face();
    Machine::new([
        State::any().when(Input::below(health, 1.0), true, "fall"),
        State::any().when(Input::Losses(0.5), true, "rout"),
        State::new("march")
            .own_goal()
            .when(Input::Finds(near), true, "charge")
            .when_all([(Input::Bit(ARMED), true), (Input::Finds(far), true)], "aim"),
        facing("aim", far)
            .action("aim")
            .timeout_between(2.0, 4.0)
            .chance(0.025, "hit")
            .then("march"),
        facing("hit", far).action("aim").add_to_target(health, -100.0).timeout(0.2).then("march"),
        State::new("charge")
            .speed(3.0)
            .seek(near)
            .pursue(0.8)
            .when(Input::Finds(reach), true, "thrust")
            .when(Input::Finds(near), false, "march"),
        facing("thrust", reach).action("thrust").timeout(0.45).then("blow"),
        facing("blow", reach).add_to_target(health, -20.0).timeout_between(0.6, 1.4).then("charge"),
        State::new("rout").break_away().speed(3.6).seek(Targeting::enemies(40.0)).flee(),
        State::new("fall").ghost().action("fall"),
    ])
}

fn rectangle([left, near]: [f32; 2], [right, far]: [f32; 2]) -> Vec<[f32; 2]> {
    vec![[left, near], [right, near], [right, far], [left, far]]
}

/// Two blocks, south of the wall.
fn add_attackers(world: &mut World, kind: KindId) -> Result<Vec<FormationId>, teem::Error> {
    let block = Formation::block(8).spacing(1.3);
    let attacker =
        |place| Spawn::at(place).groups(ATTACKERS).enemies(DEFENDERS).tint([230, 90, 80]);
    let mut blocks = Vec::new();
    for z in [-14.0, -28.0] {
        let places = block.positions(64, [0.0, 0.0, z], 0.0)?;
        let members = world.spawn(kind, places.into_iter().map(attacker))?;
        blocks.push(world.add_formation(&block, &members)?);
    }
    Ok(blocks)
}

/// An armed line that faces the gate from the north.
fn add_defenders(world: &mut World, kind: KindId) -> Result<(), teem::Error> {
    let line = Formation::block(20).spacing(1.3);
    let defender = |place| {
        Spawn::at(place).groups(DEFENDERS).enemies(ATTACKERS).tint([90, 130, 240]).heading(PI)
    };
    let places = line.positions(60, [0.0, 0.0, 32.0], PI)?;
    let members = world.spawn(kind, places.into_iter().map(defender))?;
    world.add_formation(&line, &members)?;
    for member in members {
        world.apply(member, Command::SetInput(ARMED, true))?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let ground = rectangle([-40.0, -50.0], [40.0, 70.0]);
    let walls = [rectangle([-40.0, 0.0], [-1.75, 2.0]), rectangle([1.75, 0.0], [40.0, 2.0])];
    let mut world = World::default();
    world.set_level(Some(Level::from_outline(&ground, &walls)?))?;
    let gate = world.add_barrier(&rectangle([-1.75, 0.6], [1.75, 1.4]), None, true)?;
    let health = world.add_column("health", 100.0_f32)?;
    let kind = world.add_kind(&soldier(std::env::args().nth(1))?, &drill(health)?)?;
    let blocks = add_attackers(&mut world, kind)?;
    add_defenders(&mut world, kind)?;

    let mut renderer = Renderer::new()?;
    let mut poses = Poses::default();
    for second in 1..=72 {
        if second == 3 {
            world.set_barrier(gate, false)?;
            let keep = Goal::Reach(Area::new([-20.0, 40.0], [20.0, 60.0]));
            for &block in &blocks {
                world.order_formation(block, keep)?;
            }
        }
        for _ in 0..30 {
            world.step(1.0 / 30.0)?;
        }
        if second % 18 == 0 {
            let camera = Camera::new([24.0, 14.0, 2.0], [0.0, 0.0, second.min(40) as f32 / 2.0]);
            world.pose(&camera.view(SIZE, &Lighting::default()), &mut poses)?;
            let mut scene = Scene::new(&poses, camera);
            scene.level = world.level();
            let file = format!("siege_{second}.png");
            renderer.render(&scene, SIZE)?.write_png(File::create(&file)?)?;
            let count = |state| world.statuses().filter(|status| status.state == state).count();
            println!("{file}: {} have fallen, and {} flee", count("fall"), count("rout"));
        }
    }
    Ok(())
}
