//! Carriers of two items each: rifles that count their rounds, beams that drain energy and carry the remainder,
//! and classic guns. Triggers are held a third of the time, for about a second, and some change their items.

use std::time::Duration;

use criterion::Criterion;
use teem_table::Column;
use teem_table::random::Random;
use teem_world::behaviour::Run;
use teem_world::items::kernel::Racks;
use teem_world::items::reference::{self, Slot, with};
use teem_world::items::{ASKED, Hold, Request};
use teem_world::{Announcement, Carrier, Item, ItemInput, ItemSettings, ItemState};

use crate::{DT, LARGE_CROWD, TURN, group, measure_in_turns, timed, workers};

const SLOTS: usize = 2;

fn items() -> Vec<Item> {
    use ItemInput::{Ammunition, Trigger};
    let mut fire = ItemState::new("fire").after(0.25, "ready");
    fire.announces = vec![Announcement::Fire];
    fire.drain = 30.0;
    fire.allows_change = false;
    let mut beam = ItemSettings::new("beam");
    beam.states = vec![
        ItemState::new("draw").after(0.5, "ready"),
        ItemState::new("ready").when(Ammunition, false, "flat").when(Trigger, true, "fire"),
        fire,
        ItemState::new("flat").when(Ammunition, true, "draw"),
    ];
    let mut gun = beam.clone();
    beam.minimum_energy = Some(2.0);
    beam.carry_remainder = true;
    gun.classic = true;
    [ItemSettings::rifle(), beam, gun].map(|settings| Item::new(settings).unwrap()).into()
}

/// What one slot is asked for.
fn ask(slot: &mut Slot, chance: f32) {
    if chance < 0.02 {
        slot.mount(Request {
            item: 1 + (chance * 150.0) as u32,
            inputs: u32::MAX,
            ..Request::default()
        })
    } else {
        slot.run.inputs =
            with(slot.run.inputs, 1 << (ItemInput::Trigger as u32 + ASKED), chance < 0.35)
    }
}

pub fn bench(criterion: &mut Criterion) {
    let items = items();
    let workers = workers();
    let mut random = Random(1);
    let mut carrier = Carrier::default();
    carrier.recharge = 8.0;
    let mut racks = Racks::default();
    let mut steps = Vec::new();
    let mut rows = vec![(carrier.energy, [(Run::default(), Hold::default()); SLOTS]); LARGE_CROWD];
    racks.grow(LARGE_CROWD);
    for row in 0..LARGE_CROWD {
        racks.energy.set(row, carrier.energy);
    }
    let mut requests: Vec<_> = (0..LARGE_CROWD * SLOTS)
        .map(|index| (index / SLOTS, index % SLOTS, random.unit() * 0.02))
        .collect();

    measure_in_turns(&mut group(criterion, "items", LARGE_CROWD), ["kernel", "scalar"], 30, || {
        let mut ticks: Vec<Vec<_>> = Vec::new();
        for _ in 0..TURN {
            for _ in 0..LARGE_CROWD * SLOTS / 16 {
                requests.push((random.below(LARGE_CROWD), random.below(SLOTS), random.unit()));
            }
            ticks.push(std::mem::take(&mut requests));
        }
        let mut times = [Duration::ZERO; 2];
        let mut counts = [0; 2];
        for requests in &ticks {
            for &(row, slot, chance) in requests {
                racks.edit(&items, row, slot as u8, |slot| ask(slot, chance));
            }
            times[0] += timed(|| racks.update(&workers, &items, &carrier, DT)) / TURN;
            counts[0] += racks.steps.drain().count();
        }
        for requests in &ticks {
            for &(row, slot, chance) in requests {
                let (energy, slots) = &mut rows[row];
                let (run, hold) = &mut slots[slot];
                ask(
                    &mut Slot {
                        items: &items,
                        run,
                        hold,
                        energy,
                        row: row as u32,
                        slot: slot as u8,
                        steps: &mut steps,
                    },
                    chance,
                );
            }
            times[1] += timed(|| {
                for ((energy, slots), row) in rows.iter_mut().zip(0..) {
                    reference::update((&items, &carrier), (row, energy), slots, DT, &mut steps);
                }
            }) / TURN;
            counts[1] += steps.drain(..).count();
        }
        assert_eq!(counts[0], counts[1], "both sides do the same");
        times
    });
}
