use proptest::prelude::*;
use teem_table::random::Random;
use teem_table::testing::{assert_same_bits, counts, every_level, seeded};
use teem_table::{Column, Error};

use super::*;

fn random_machine(random: &mut Random) -> Machine {
    let count = 1 + random.below(31);
    let states: Vec<State> = (0..count)
        .map(|index| {
            let shortest = [0.0, 0.0, 0.01, 0.05, 0.3][random.below(5)];
            let mut state = State::new(index.to_string()).drain(random.between(0.0, 40.0));
            state = state.timeout_between(shortest, shortest * (1 + random.below(2)) as f32);
            for _ in 0..random.below(4) {
                state = state.when(
                    random.below(6) as u8,
                    random.unit() < 0.5,
                    random.below(count).to_string(),
                );
            }
            if random.unit() < 0.4 {
                let tests = [0, 2, 4]
                    .map(|bit| (Input::Bit(bit + random.below(2) as u8), random.unit() < 0.5));
                state = state.when_all(tests, random.below(count).to_string());
            }
            if random.unit() < 0.7 {
                state = state.then(random.below(count).to_string());
            }
            if random.unit() < 0.2 {
                state = state.chance(0.4, random.below(count).to_string());
            }
            if random.unit() < 0.3 {
                state = state.interruptible();
            }
            if random.unit() < 0.2 {
                state = state.set_input(0, random.unit() < 0.5);
            }
            state
        })
        .collect();
    let mut any = State::any();
    for _ in 0..random.below(3) {
        let tests = [1, 4].map(|bit| (Input::Bit(bit), random.unit() < 0.5));
        any = any.when_all(tests, random.below(count).to_string());
    }
    let machine = Machine::new(states.into_iter().chain([any])).unwrap();
    let machine = if random.unit() < 0.5 { machine.carry_remainder() } else { machine };
    let energy = Energy { minimum: 2.0, recharge: 9.0, ..Energy::new(5, 6.0) };
    if random.unit() < 0.5 { machine.with_energy(energy).unwrap() } else { machine }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_kernel_matches_the_reference(seed: u32, count in counts()) {
        for workers in every_level() {
            let mut random = Random(seed);
            let machine = random_machine(&mut random);
            let mut machines = Machines::new(machine.clone());
            let mut entries = Vec::new();
            machines.grow(count);
            (0..count as u32).for_each(|row| machines.start(row as usize, row, 0));
            let mut runs: Vec<Run> = (0..count as u32).map(|row| reference::start(&machine, Run { random: row, ..Run::default() }, row, &mut entries)).collect();
            for _ in 0..20 {
                prop_assert_eq!(machines.drain().1.collect::<Vec<_>>(), std::mem::take(&mut entries));
                let dt = [0.0, 0.016, 0.032, 0.2][random.below(4)];
                for (row, run) in runs.iter_mut().enumerate() {
                    let bit = random.below(12) as u8;
                    let value = random.unit() < 0.5;
                    run.inputs = run.inputs & !(1 << bit) | u32::from(value) << bit;
                    machines.set_input(row, bit, value);
                    reference::update(&machine, run, row as u32, dt, &mut entries);
                }
                machines.update(&workers, dt);
                assert_same_bits(machines.runs.iter(), &runs);
            }
            prop_assert_eq!(machines.drain().1.collect::<Vec<_>>(), entries);
        }
    }
}

#[test]
fn a_loop_of_states_that_take_no_time_is_cut_and_reported() {
    let machine = Machine::new([State::new("a").then("b"), State::new("b").then("a")]).unwrap();
    let mut entries = Vec::new();
    reference::start(&machine, Run::default(), 0, &mut entries);
    assert_eq!(entries.len(), ENTRY_LIMIT as usize + 1);
    assert_eq!(entries.last().unwrap().arrival, Arrival::Runaway);
}

#[test]
fn energy_drains_only_while_the_timer_runs() {
    let states = [
        State::new("beam").timeout(0.25).drain(16.0).when(0, false, "flat"),
        State::new("flat").drain(99.0),
    ];
    let machine = Machine::new(states)
        .unwrap()
        .with_energy(Energy { minimum: 2.0, ..Energy::new(0, 5.0) })
        .unwrap();
    let mut run = reference::start(&machine, Run::default(), 0, &mut Vec::new());
    let levels = [0; 3].map(|_| {
        reference::update(&machine, &mut run, 0, 0.125, &mut Vec::new());
        (run.state, run.energy)
    });
    assert_eq!(levels, [(0, 3.0), (1, 1.0), (1, 1.0)]);
}

#[test]
fn bad_machines_are_refused_with_the_cause() {
    let refusal = |states: Vec<State>| Machine::new(states).unwrap_err();
    assert!(matches!(
        refusal(vec![State::new("idle").then("idel")]),
        Error::Unknown { what: "state", .. }
    ));
    assert!(Machine::new(std::iter::repeat(State::new("a"))).is_err());
    assert!(refusal(vec![]).to_string().contains("at least one"));
    assert!(refusal(vec![State::new("a"), State::new("a")]).to_string().contains("twice"));
    assert!(refusal(vec![State::new("a").timeout(f32::NAN)]).to_string().contains("NaN"));
    assert!(refusal(vec![State::new("a").when(32, true, "a")]).to_string().contains("bit 32"));
}
