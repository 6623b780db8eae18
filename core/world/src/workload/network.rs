//! People walking in circles, sampled at a jittery 10 Hz with 2 cm of quantisation and 5% loss. In the full scene
//! one in 25 also gets on and off vehicles, and as many are given gaps and marks.

use teem_animation::Character;
use teem_table::random::Random;
use teem_table::{Error, Handle};

use super::{Workload, world_of};
use crate::{Command, Gap, Machine, Mark, Sample, Spawn, Whence, World, WorldSettings};

/// So many characters come first, and carry others.
pub const VEHICLES: usize = 100;

/// What the characters are told, tick by tick.
#[derive(Clone)]
pub struct Network {
    is_full: bool,
    handles: Vec<Handle>,
    next_samples: Vec<f64>,
    random: Random,
}

impl Network {
    /// Gives each row what has come for it by `now`.
    pub fn tell(&mut self, now: f64, mut give: impl FnMut(usize, Command)) {
        for (row, next) in
            self.next_samples.iter_mut().enumerate().filter(|(_, next)| **next <= now)
        {
            let time = *next - 0.05;
            *next += f64::from(self.random.between(0.07, 0.13));
            if self.random.unit() < 0.05 {
                continue;
            }
            let angle = ((time * 0.13 + row as f64) % std::f64::consts::TAU) as f32;
            let centre = centre_of(row);
            let (sine, cosine) = teem_simd::maths::sin_cos(angle);
            let mut position = [sine, 0.0, cosine].map(|part| (part * 10.0 / 0.04).round() * 0.04);
            let role = if self.is_full && row >= VEHICLES { row % 25 } else { 2 };
            // Twenty seconds on board, and twenty off.
            let vehicle = (role == 0 && (time + row as f64 * 0.37) % 40.0 < 20.0)
                .then(|| self.handles[row / 25 % VEHICLES]);
            let origin = if vehicle.is_some() { [0.0; 3] } else { centre };
            for axis in 0..3 {
                position[axis] += origin[axis];
            }
            let mut sample = Sample::new(time, position, angle);
            sample.error = [0.02; 3];
            sample.vehicle = vehicle;
            give(row, Command::Sample(sample));
            if role == 1 && self.random.unit() < 0.1 {
                give(row, Command::Gap(Gap::new(time, 0.05, [0.0, 0.0, 0.1])));
                give(row, Command::Mark(Mark::new(0, Whence::Now)));
            }
        }
    }
}

/// The crowd, and a twin of the network that feeds it.
pub fn crowd(
    settings: &WorldSettings,
    count: usize,
    is_full: bool,
) -> Result<(Workload, Network), Error> {
    let (mut world, kind) = world_of(settings, &Character::person(), &Machine::travel())?;
    let handles = world.spawn(kind, (0..count).map(|row| Spawn::at(centre_of(row)).fed()))?;
    let mut random = Random(1);
    let next_samples = (0..count).map(|_| random.between(0.0, 0.1).into()).collect();
    let twin = Network { is_full, handles: handles.clone(), next_samples, random };
    let mut network = twin.clone();
    let mut orders = Vec::new();
    let stimulus = move |world: &mut World| {
        network.tell(world.time(), |row, command| orders.push((row, command)));
        orders.drain(..).try_for_each(|(row, command)| world.apply(handles[row], command))
    };
    Ok((Workload { stimulus: Box::new(stimulus), ..Workload::new(world, &["filters"]) }, twin))
}

fn centre_of(row: usize) -> [f32; 3] {
    [(row % 300) as f32, 0.0, (row / 300) as f32]
}
