//! Each kernel on one thread, beside its scalar reference on a plain array of rows.
//!
//! A scene keeps changing as a crowd would, and only the pass itself is timed.

mod city;
mod columns;
mod filter;
mod formation;
mod item;
mod level;
mod machine;
mod matcher;
mod passages;
mod pose;
mod replication;
mod script;
mod trap;
mod visual;

use std::time::{Duration, Instant};

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, Throughput};
use teem_simd::Level;
use teem_table::workers::Workers;
use teem_world::workload::DT;
use teem_world::{World, WorldSettings};

const CROWD: usize = 10_000;
const LARGE_CROWD: usize = 100_000;
/// Ticks that one side takes before it is the other's turn.
const TURN: u32 = 10;
/// Ticks that a scene runs before it is timed, so that its states are mixed.
const SETTLE: usize = 900;

fn workers() -> Workers {
    Workers::single(Level::best())
}

fn one_thread() -> WorldSettings {
    let mut settings = WorldSettings::default();
    settings.threads = 1;
    settings
}

/// How long these passes of the last step took.
fn pass_time(world: &World, names: &[&str]) -> Duration {
    world.pass_times().filter(|pass| names.contains(&pass.0)).map(|pass| pass.1).sum()
}

/// Whether the command line asks for one of the long studies.
fn is_named(name: &str) -> bool {
    std::env::args().any(|argument| argument == name)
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
        for _ in 0..std::mem::take(&mut unsettled) {
            tick();
        }
        bencher.iter_custom(|ticks| (0..ticks).map(|_| tick()).sum());
    });
}

/// The same for two sides that each tick times, so that a change in the machine's speed hits both. It also prints
/// the median of their ratios.
fn measure_in_turns(
    group: &mut BenchmarkGroup<WallTime>,
    names: [&str; 2],
    settle: usize,
    mut tick: impl FnMut() -> [Duration; 2],
) {
    let mut ratios = Vec::new();
    for (side, name) in names.into_iter().enumerate() {
        measure(group, name, if ratios.is_empty() { settle } else { 0 }, || {
            let times = tick();
            ratios.push(times[1].as_secs_f64() / times[0].as_secs_f64());
            times[side]
        });
    }
    let settled = ratios.get_mut(settle..).unwrap_or_default();
    settled.sort_by(f64::total_cmp);
    if let Some(ratio) = settled.get(settled.len() / 2) {
        println!("{} / {}, turn by turn: {ratio:.3}\n", names[1], names[0]);
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(2))
        .sample_size(20)
        .configure_from_args();
    columns::bench(&mut criterion);
    pose::bench(&mut criterion);
    machine::bench(&mut criterion);
    item::bench(&mut criterion);
    filter::bench(&mut criterion);
    replication::bench(&mut criterion);
    trap::bench(&mut criterion);
    formation::bench(&mut criterion);
    matcher::bench(&mut criterion);
    visual::bench(&mut criterion);
    script::bench(&mut criterion);
    level::bench(&mut criterion);
    city::bench();
    passages::bench();
    criterion.final_summary();
}
