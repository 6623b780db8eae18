//! A behaviour, whose states last seconds, and a weapon, whose states last a few ticks.

use criterion::Criterion;
use teem_table::Column;
use teem_table::random::Random;
use teem_world::Machine;
use teem_world::behaviour::{Machines, Run, reference};
use teem_world::workload::{WEAPON_CHANGES, weapon, weapon_input};

use crate::{CROWD, DT, SETTLE, group, measure_in_turns, timed, workers};

pub fn bench(criterion: &mut Criterion) {
    for (name, machine) in [("behaviour", Machine::stroll()), ("weapon", weapon().unwrap())] {
        let stream = |row: usize| Random::new(1, row as u64).0;
        let mut random = Random(1);
        let mut entries = Vec::new();
        let workers = workers();
        let mut runs: Vec<_> = (0..CROWD)
            .map(|row| {
                reference::start(
                    &machine,
                    Run { random: stream(row), ..Run::default() },
                    0,
                    &mut entries,
                )
            })
            .collect();
        let mut machines = Machines::new(machine.clone());
        machines.grow(CROWD);
        for row in 0..CROWD {
            machines.start(row, stream(row), 0);
        }

        let mut group = group(criterion, &format!("machine/{name}"), CROWD);
        measure_in_turns(&mut group, ["kernel", "scalar"], SETTLE, || {
            for _ in 0..CROWD / WEAPON_CHANGES {
                let row = random.below(CROWD);
                let (bit, value) = weapon_input(&mut random);
                runs[row].inputs = runs[row].inputs & !(1 << bit) | u32::from(value) << bit;
                machines.set_input(row, bit, value);
            }
            assert_eq!(
                machines.drain().1.count(),
                entries.drain(..).count(),
                "both sides do the same"
            );
            [
                timed(|| machines.update(&workers, DT)),
                timed(|| {
                    for (run, row) in runs.iter_mut().zip(0..) {
                        reference::update(&machine, run, row, DT, &mut entries);
                    }
                }),
            ]
        });
    }
}
