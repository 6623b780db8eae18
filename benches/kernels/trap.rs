//! The walking crowd, with a trap round every tenth agent.

use criterion::Criterion;
use teem_world::workload::trapped;

use crate::{LARGE_CROWD, group, measure_in_turns, one_thread, pass_time};

pub fn bench(criterion: &mut Criterion) {
    for radius in [3.0, 5.0, 10.0] {
        let mut crowd = trapped(&one_thread(), LARGE_CROWD, radius).unwrap();
        let mut group = group(criterion, &format!("traps/{radius} m"), LARGE_CROWD);
        measure_in_turns(&mut group, ["traps", "avoidance"], 30, || {
            crowd.step().unwrap();
            [pass_time(&crowd.world, &["traps"]), pass_time(&crowd.world, &["avoidance"])]
        });
    }
}
