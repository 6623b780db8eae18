//! The crowd of the avoidance bench, with a trap round every tenth agent.

use criterion::Criterion;
use teem_core::Trap;

use crate::{DT, LARGE_CROWD, avoid, group, measure_in_turns, pass_time};

pub fn bench(criterion: &mut Criterion) {
    for radius in [3.0, 5.0, 10.0] {
        let mut world = avoid::teem_world(LARGE_CROWD);
        let owners: Vec<_> = world.statuses().step_by(10).map(|status| status.handle).collect();
        owners
            .into_iter()
            .for_each(|owner| _ = world.add_trap(Trap::around(owner, radius)).unwrap());
        let mut group = group(criterion, &format!("traps/{radius} m"), LARGE_CROWD);
        measure_in_turns(&mut group, ["traps", "avoidance"], 30, || {
            world.step(DT).unwrap();
            [pass_time(&world, &["traps"]), pass_time(&world, &["avoidance"])]
        });
    }
}
