//! Families stroll, queue, sit, cross at lights and flee an alarm:
//! `cargo run --release --example town [CHARACTER.glb]`. Any humanoid will do: it borrows the clips that it needs.

use std::error::Error;
use std::f32::consts::{FRAC_PI_2, PI};
use std::fs::File;

use teem::animation::Action;
use teem::behaviour::{Input, State, Trap};
use teem::groups::{Queue, Seat};
use teem::levels::{Ground, Level};
use teem::models::{Binding, CharacterSettings, Model};
use teem::movement::{Area, Hull};
use teem::prelude::*;
use teem::render::{Camera, Lighting, Renderer, Scene};
use teem::world::KindId;

/// The bit of the group that may use the road.
const CARS: u32 = 2;
/// Input bits.
const RED: u8 = 0;
const ALARM: u8 = 1;
/// Pixels.
const SIZE: [u32; 2] = [1280, 720];

fn citizen(file: Option<String>) -> Result<Character, Box<dyn Error>> {
    let person = Model::person();
    let mut model = match file {
        Some(path) => teem::files::load_model(path)?,
        None => Model::person(),
    };
    let mut settings = CharacterSettings::default();
    settings.height = Some(1.75);
    for clip in ["sit_down", "sit", "stand_up"] {
        model = model.with_clip(&person, clip, clip, &Binding::retarget())?;
        settings.actions.push(Action::queued(clip, clip));
    }
    Ok(Character::new(&model, &settings)?)
}

fn errands() -> Result<Machine, teem::Error> {
    let wander = |near, far| Goal::Wander(Area::new([-20.0, near], [20.0, far]));
    let at_crossing = Input::InTrap(0);
    Machine::new([
        State::any().when(ALARM, true, "flee"),
        State::any_but(["cross"]).when(at_crossing, true, "wait"),
        State::new("choose")
            .chance(0.2, "sit")
            .chance(0.2, "buy")
            .chance(0.3, "north")
            .then("south"),
        State::new("north").goal(wander(6.0, 18.0)).timeout_between(20.0, 40.0).then("choose"),
        State::new("south").goal(wander(-18.0, -6.0)).timeout_between(20.0, 40.0).then("choose"),
        State::new("sit").goal(Goal::Seat(0)).timeout(40.0).then("choose"),
        State::new("buy").goal(Goal::Queue(0)).when(Input::Arrived, true, "south"),
        State::new("wait").pace(0.01).when(RED, false, "cross"),
        State::new("cross").when(at_crossing, false, "go on"),
        State::new("go on").timeout(25.0).then("choose"),
        State::new("flee").speed(3.3).goal(Goal::Exit(Area::new([-25.0, 19.0], [25.0, 20.0]))),
    ])
}

/// A kind for things that have no behaviour of their own.
fn add_prop(world: &mut World, model: &Model) -> Result<KindId, teem::Error> {
    let character = Character::new(model, &CharacterSettings::default())?;
    world.add_kind(&character, &Machine::travel())
}

/// Three benches, with three seats on each.
fn add_benches(world: &mut World) -> Result<(), teem::Error> {
    let benches = add_prop(world, &Model::bench())?;
    for x in [-15.0, -11.0, -7.0] {
        let bench = Spawn::at([x, 0.0, 8.0]).heading(PI).hull(Hull::cuboid(2.0, 0.5));
        world.spawn(benches, [bench])?;
        for aside in [-0.66, 0.0, 0.66] {
            let seat = Seat::at([x + aside, 0.0, 7.5], PI);
            world.add_seat(&seat.enter("sit_down").stay("sit").leave("stand_up"))?;
        }
    }
    Ok(())
}

/// Returns the one who leads each family. The others only keep them company.
fn add_families(world: &mut World, citizen: &Character) -> Result<Vec<Handle>, teem::Error> {
    let people = world.add_kind(citizen, &errands()?)?;
    let followers = world.add_kind(citizen, &Machine::travel())?;
    let mut parents = Vec::new();
    for index in 0..30 {
        let x = (index / 2) as f32 * 2.6 - 19.0;
        let z = if index % 2 == 0 { -15.0 } else { 15.0 };
        let parent = world.spawn(people, [Spawn::at([x, 0.0, z]).speed(1.2)])?[0];
        let mut others = vec![Spawn::at([x + 0.7, 0.0, z])];
        let has_child = index % 3 == 2;
        if has_child {
            others.push(Spawn::at([x - 0.7, 0.0, z]).scale(0.7));
        }
        let mut family = vec![parent];
        family.extend(world.spawn(followers, others)?);
        world.add_companions(&family)?;
        parents.push(parent);
    }
    Ok(parents)
}

fn main() -> Result<(), Box<dyn Error>> {
    let road = Ground::new(Area::new([-25.0, -3.0], [25.0, 3.0])).only(CARS);
    let crossing = Ground::new(Area::new([-2.5, -3.0], [2.5, 3.0]));
    let outline = [[-25.0, -20.0], [25.0, -20.0], [25.0, 20.0], [-25.0, 20.0]];
    let mut world = World::default();
    world.set_level(Some(Level::from_outline(&outline, &[])?.with_ground(&[road, crossing])?))?;
    world.add_trap(Trap::sphere([0.0; 3], 4.8))?;
    world.add_queue(&Queue::along([[8.0, 0.0, 12.0], [14.0, 0.0, 12.0]]).service(4.0))?;
    add_benches(&mut world)?;
    let cars = add_prop(&mut world, &Model::car())?;
    let parents = add_families(&mut world, &citizen(std::env::args().nth(1))?)?;

    let mut renderer = Renderer::new()?;
    let mut poses = Poses::default();
    for second in 1..=80 {
        for &parent in &parents {
            // Those who have fled are gone.
            if world.contains(parent) {
                world.apply(parent, Command::SetInput(RED, second % 30 >= 15))?;
                world.apply(parent, Command::SetInput(ALARM, second >= 77))?;
            }
        }
        if second % 30 == 20 {
            let car = Spawn::at([-22.0, 0.0, 1.4]).heading(FRAC_PI_2).hull(Hull::cuboid(1.8, 4.2));
            let away = Goal::Exit(Area::new([22.0, 0.0], [25.0, 3.0]));
            world.spawn(cars, [car.groups(CARS).speed(7.0).goal(away)])?;
        }
        for _ in 0..30 {
            world.step(1.0 / 30.0)?;
        }
        if [24, 38, 54, 80].contains(&second) {
            let camera = Camera::new([4.0, 10.0, -18.0], [-1.0, 0.0, 4.0]);
            world.pose(&camera.view(SIZE, &Lighting::default()), &mut poses)?;
            let mut scene = Scene::new(&poses, camera);
            scene.level = world.level();
            let file = format!("town_{second}.png");
            renderer.render(&scene, SIZE)?.write_png(File::create(&file)?)?;
            println!("wrote {file}");
        }
    }
    Ok(())
}
