//! Times reading 100,000 positions through the C interface, in turns with `World::read`.
//!
//!     cargo bench

use std::error::Error;
use std::hint::black_box;
use std::mem::MaybeUninit;
use std::time::Instant;

use teem::Column;
use teem::studies::{Overrides, Scenario, Simulation};
use teem_c::columns::{TeemColumn, teem_column_read};
use teem_c::error::TeemResult;
use teem_c::scenario::{teem_scenario_defaults, teem_scenario_start};
use teem_c::world::TeemWorld;

const COUNT: usize = 100_000;
const ROUNDS: usize = 2001;

fn world_in_c() -> TeemWorld {
    let mut definition = MaybeUninit::uninit();
    let mut world = TeemWorld { bits: 0 };
    // SAFETY: each pointer is to a local, and the definition has been filled in when it is read.
    unsafe {
        let result = teem_scenario_defaults(definition.as_mut_ptr(), size_of_val(&definition));
        assert_eq!(result, TeemResult::Ok);
        let mut definition = definition.assume_init();
        definition.path = c"streams".as_ptr();
        definition.agents = COUNT as u32;
        assert_eq!(teem_scenario_start(&definition, &mut world), TeemResult::Ok);
    }
    world
}

fn nanoseconds_each(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e9 / COUNT as f64
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut overrides = Overrides::default();
    overrides.agents = Some(COUNT);
    let simulation =
        Simulation::new(&Scenario::built_in("streams").ok_or("no streams")?, &overrides)?;
    let world = world_in_c();
    // Behind a pointer it cannot be inlined, as it cannot in a C program.
    let read_in_c = black_box(teem_column_read as unsafe extern "C" fn(_, _, _, _, _) -> _);
    let mut positions = vec![[0.0_f32; 3]; COUNT];
    let mut rust = Vec::new();
    let mut c = Vec::new();
    for _ in 0..ROUNDS {
        rust.push(nanoseconds_each(|| {
            assert!(simulation.world().read(Column::POSITION, &mut positions).is_ok())
        }));
        c.push(nanoseconds_each(|| {
            let values = positions.as_mut_ptr().cast();
            // SAFETY: there are so many values of that size.
            let result = unsafe {
                read_in_c(world, TeemColumn::Position as u32, values, COUNT, size_of::<[f32; 3]>())
            };
            assert_eq!(result, TeemResult::Ok);
        }));
    }
    let [rust, c] =
        [rust, c].map(|mut times| *times.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1);
    println!(
        "a position takes {rust:.3} ns in Rust and {c:.3} ns through C: {:.3} times as long",
        c / rust
    );
    Ok(())
}
