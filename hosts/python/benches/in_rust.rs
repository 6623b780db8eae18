//! The Rust side of `stepping.py`. For each line of input, it takes a turn and prints its seconds.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use teem::prelude::*;
use teem::studies::{Overrides, Scenario, Simulation};

fn main() -> Result<(), Box<dyn Error>> {
    let numbers: Vec<usize> =
        std::env::args().skip(1).map(|text| text.parse()).collect::<Result<_, _>>()?;
    let [agents, threads, ticks] = numbers[..] else {
        return Err("usage: in_rust AGENTS THREADS TICKS".into());
    };
    let scenario = Scenario::built_in("streams").ok_or("`streams` is not built in")?;
    let mut overrides = Overrides::default();
    overrides.agents = Some(agents);
    overrides.threads = threads;
    let mut simulation = Simulation::new(&scenario, &overrides)?;
    let mut positions = Vec::new();
    for line in std::io::stdin().lines() {
        line?;
        let start = Instant::now();
        for _ in 0..ticks {
            simulation.step()?;
            let world = simulation.world();
            positions.resize(world.len(), [0.0; 3]);
            world.read(Column::POSITION, black_box(&mut positions))?;
        }
        let seconds = start.elapsed().as_secs_f64();
        println!("{seconds} {:016x}", simulation.state_hash());
    }
    Ok(())
}
