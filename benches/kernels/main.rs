//! Each kernel on one thread, beside its scalar reference on a plain array of rows.
//!
//! A scene keeps changing as a crowd would, and only the pass itself is timed.

mod avoid;
mod filter;
mod machine;
mod matcher;
mod pose;

use std::time::{Duration, Instant};

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, Throughput};
use teem_core::workers::Workers;
use teem_simd::Level;

const CROWD: usize = 10_000;
const DT: f32 = 1.0 / 30.0;
/// Ticks that a scene runs before it is timed, so that its states are mixed.
const SETTLE: usize = 900;

fn workers() -> Workers {
    Workers::single(Level::best())
}

fn timed(pass: impl FnOnce()) -> Duration {
    let start = Instant::now();
    pass();
    start.elapsed()
}

fn group<'a>(
    criterion: &'a mut Criterion,
    name: &str,
    elements: usize,
) -> BenchmarkGroup<'a, WallTime> {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(elements as u64));
    group
}

/// `tick` advances a scene, and returns how long the timed part took.
fn measure(
    group: &mut BenchmarkGroup<WallTime>,
    name: &str,
    settle: usize,
    mut tick: impl FnMut() -> Duration,
) {
    let mut unsettled = settle;
    group.bench_function(name, |bencher| {
        (0..std::mem::take(&mut unsettled)).for_each(|_| _ = tick());
        bencher.iter_custom(|ticks| (0..ticks).map(|_| tick()).sum());
    });
}

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(2))
        .sample_size(20)
        .configure_from_args();
    pose::bench(&mut criterion);
    avoid::bench(&mut criterion);
    machine::bench(&mut criterion);
    filter::bench(&mut criterion);
    matcher::bench(&mut criterion);
    criterion.final_summary();
}
