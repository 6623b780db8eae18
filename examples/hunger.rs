//! A column and a pass of your own: walking makes people hungry, and the hungry go to eat.
//!
//! Hunger is hashed, saved and restored with the rest of the world.

use teem::host::Stage;
use teem::movement::Area;
use teem::prelude::*;

/// Metres of walking that take someone from fed to hungry.
const STAMINA: f32 = 20.0;

fn hungry_world() -> Result<(World, Column<f32>), Error> {
    let mut world = World::default();
    let people = world.add_kind(&Character::person(), &Machine::travel())?;
    let hunger = world.add_column("hunger", 0.0_f32)?;
    let canteen = Goal::Reach(Area::new([-20.0, -20.0], [20.0, 0.0]));
    world.add_pass("hunger", Stage::AfterMovement, hunger, move |batch, hunger| {
        for (index, hunger) in hunger.iter_mut().enumerate() {
            let [x, _, z] = batch.get(Column::VELOCITY, index);
            let was_fed = *hunger < 1.0;
            *hunger += (x * x + z * z).sqrt() * batch.dt() / STAMINA;
            if was_fed && *hunger >= 1.0 {
                batch.send(batch.handles()[index], Command::SetGoal(canteen));
            }
        }
    })?;
    let walker = |index: usize| {
        let place = [(index % 20) as f32, 0.0, (index / 20) as f32];
        Spawn::at(place).goal(Goal::Direction([0.0, 1.0])).speed(1.0 + (index % 7) as f32 / 10.0)
    };
    world.spawn(people, (0..200).map(walker))?;
    Ok((world, hunger))
}

fn run(world: &mut World, seconds: usize) -> Result<(), Error> {
    for _ in 0..30 * seconds {
        world.step(1.0 / 30.0)?;
    }
    Ok(())
}

fn main() -> Result<(), Error> {
    let (mut world, hunger) = hungry_world()?;
    run(&mut world, 10)?;
    let snapshot = world.snapshot();
    run(&mut world, 6)?;

    let mut levels = vec![0.0; world.len()];
    world.read(hunger, &mut levels)?;
    let hungry = levels.iter().filter(|&&level| level >= 1.0).count();
    println!("{hungry} of {} are hungry", world.len());

    let (mut restored, _) = hungry_world()?;
    restored.restore(&snapshot)?;
    run(&mut restored, 6)?;
    assert_eq!(restored.state_hash(), world.state_hash());
    println!("a restored world ends the same, with hash {:016x}", world.state_hash());
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
