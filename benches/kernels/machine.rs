//! A behaviour, whose states last seconds, and a weapon, whose states last a few ticks.

use criterion::Criterion;
use teem_core::machine::{Machines, reference};
use teem_core::random::Random;
use teem_core::{Machine, State};

use crate::{CROWD, DT, SETTLE, group, measure, timed, workers};

const LOADED: u8 = 0;
const AMMUNITION: u8 = 1;
const TRIGGER: u8 = 2;

fn rifle() -> Machine {
    Machine::new([
        State::new("draw").timeout(0.5).then("ready"),
        State::new("ready")
            .when(LOADED, false, "reload")
            .when(AMMUNITION, false, "empty")
            .when(TRIGGER, true, "fire"),
        State::new("fire").timeout(0.15).then("recover"),
        State::new("recover")
            .timeout(0.25)
            .then("ready")
            .interruptible()
            .when(LOADED, false, "reload"),
        State::new("reload").timeout(1.5).write(LOADED, true).then("ready"),
        State::new("empty").when(AMMUNITION, true, "reload").when(TRIGGER, true, "click"),
        State::new("click").timeout(0.5).then("empty"),
    ])
    .unwrap()
}

/// The inputs that change in one tick. Triggers are held a third of the time, for about a second.
fn changes(random: &mut Random) -> Vec<(usize, u8, bool)> {
    let change = |_| {
        let (row, chance) = (random.below(CROWD), random.unit());
        match random.below(10) {
            0 => (row, LOADED, false),
            1 => (row, AMMUNITION, chance < 0.9),
            _ => (row, TRIGGER, chance < 0.33),
        }
    };
    (0..CROWD / 16).map(change).collect()
}

pub fn bench(criterion: &mut Criterion) {
    for (name, machine) in [("behaviour", Machine::stroll()), ("weapon", rifle())] {
        let mut group = group(criterion, &format!("machine/{name}"), CROWD);
        let stream = |row: usize| Random::new(1, row as u64).0;

        let (mut random, mut entries) = (Random(1), Vec::new());
        let mut runs: Vec<_> = (0..CROWD)
            .map(|row| reference::start(&machine, stream(row), 0, &mut entries))
            .collect();
        measure(&mut group, "scalar", SETTLE, || {
            for (row, bit, value) in changes(&mut random) {
                runs[row].inputs = runs[row].inputs & !(1 << bit) | u32::from(value) << bit;
            }
            entries.clear();
            timed(|| {
                runs.iter_mut()
                    .zip(0..)
                    .for_each(|(run, row)| reference::update(&machine, run, row, DT, &mut entries))
            })
        });

        let (mut random, mut machines, workers) =
            (Random(1), Machines::new(machine.clone()), workers());
        machines.reserve(CROWD);
        (0..CROWD).for_each(|row| machines.start(stream(row)));
        measure(&mut group, "kernel", SETTLE, || {
            changes(&mut random)
                .into_iter()
                .for_each(|(row, bit, value)| machines.set_input(row, bit, value));
            machines.drain().1.for_each(drop);
            timed(|| machines.update(&workers, DT))
        });
    }
}
