//! A character that is moved by late, irregular samples, and shown smoothly a little in the past.

use teem::{Character, Command, Machine, Sample, Spawn, World};

fn main() -> Result<(), teem::Error> {
    let mut world = World::default();
    let kind = world.add_kind(&Character::person(), &Machine::travel())?;
    let player = world.spawn(kind, [Spawn::at([0.0; 3]).fed()])?[0];

    for tick in 0..90 {
        // Packets come every two to four ticks, and describe 50 ms ago.
        if [0, 2, 6].contains(&(tick % 9)) {
            let time = world.time() - 0.05;
            let sample = Sample::new(time, [0.0, 0.0, 1.5 * time as f32], 0.0);
            world.apply(player, Command::Sample(sample))?;
        }
        world.step(1.0 / 30.0)?;
        let status = world.status(player)?;
        println!(
            "{:.2} s: z = {:.3} m, {:.2} m/s, {:?}",
            world.time(),
            status.position[2],
            status.velocity[2],
            status.action
        );
    }
    Ok(())
}
