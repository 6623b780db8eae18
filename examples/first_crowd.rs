//! Your own loop: spawn a thousand people, step them, react to events and read their poses.

use teem::{Area, Character, Command, Event, Goal, Machine, Poses, Spawn, View, World};

fn main() -> Result<(), teem::Error> {
    let mut world = World::default();
    let people = world.add_kind(&Character::person(), &Machine::travel())?;
    let far_side = Goal::Reach(Area::new([0.0, 30.0], [40.0, 60.0]));
    let grid = (0..1000).map(|index| [(index % 40) as f32, 0.0, (index / 40) as f32]);
    world.spawn(people, grid.map(|place| Spawn::at(place).goal(far_side)))?;

    // A sender takes commands while the world is borrowed for its events.
    let sender = world.sender();
    let mut poses = Poses::default();
    let mut arrivals = 0;
    for _ in 0..600 {
        world.step(1.0 / 30.0)?;
        for event in world.events() {
            if let Event::Arrived { character, .. } = *event {
                arrivals += 1;
                sender.send(character, Command::SetGoal(Goal::Direction([1.0, 1.0])));
            }
        }
        world.pose(&View::default(), &mut poses)?;
    }
    println!("{arrivals} arrived; the last frame has {} joint matrices", poses.matrix_count());
    Ok(())
}
