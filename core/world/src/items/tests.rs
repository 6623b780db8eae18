use proptest::prelude::*;
use teem_table::random::Random;
use teem_table::testing::{assert_same_bits, counts, every_level, seeded};
use teem_table::{Column, Whole};

use super::kernel::Racks;
use super::reference::{self, Slot};
use super::*;
use crate::Carrier;
use crate::behaviour::Run;

fn random_item(random: &mut Random) -> Item {
    use ItemInput::*;
    let count = 1 + random.below(9);
    let mut settings = ItemSettings::new("item");
    for index in 0..count {
        let mut state = ItemState::new(index.to_string());
        state.timeout = [0.0, 0.0, 0.01, 0.05, 0.3][random.below(5)];
        state.then = (random.unit() < 0.7).then(|| random.below(count).to_string());
        for _ in 0..random.below(4) {
            let input = [Loaded, Generic0, Ammunition, Trigger, AlternateTrigger][random.below(5)];
            state = state.when(input, random.unit() < 0.5, random.below(count).to_string());
        }
        state.interruptible = random.unit() >= 0.7;
        state.allows_change = random.unit() < 0.6;
        state.refills = random.unit() < 0.2;
        state.drain = random.between(0.0, 40.0);
        state.spends = random.below(2) as u32;
        state.loaded = [None, Some(true), Some(false)][random.below(3)];
        if let Some(&announcement) = Announcement::ALL.get(random.below(8)) {
            state.announces.push(announcement);
        }
        settings.states.push(state);
    }
    settings.carry_remainder = random.unit() < 0.5;
    settings.classic = random.unit() < 0.3;
    settings.minimum_energy = (random.unit() < 0.5).then_some(2.0);
    settings.magazine = (random.unit() < 0.5).then_some(3);
    Item::new(settings).unwrap()
}

fn disturb(slot: &mut Slot, mut random: Random) {
    match random.below(12) {
        0 | 1 => {
            slot.mount(Request { item: random.below(4) as u32, inputs: random.word(), spare: 4 })
        }
        2 if slot.row.is_multiple_of(3) => {
            _ = slot.hear(Bulletin {
                item: 1 + slot.row % 2,
                inputs: random.word(),
                counters: random.word() & 0o111,
                announcing: 1,
                ..Bulletin::default()
            })
        }
        _ => {
            let inputs = [
                ItemInput::Loaded.bit(),
                ItemInput::Generic0.bit(),
                ItemInput::Ammunition.bit(),
                ItemInput::Trigger.bit() << ASKED,
                ItemInput::AlternateTrigger.bit() << ASKED,
            ];
            slot.run.inputs ^= inputs[random.below(inputs.len())];
        }
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn the_kernel_matches_the_reference(seed: u32, count in counts()) {
        let mut random = Random(seed);
        let items = [0; 3].map(|_| random_item(&mut random));
        let mut carrier = Carrier::default();
        carrier.energy = 6.0;
        carrier.recharge = 9.0;
        for workers in every_level() {
            let mut racks = Racks::default();
            let mut rows = vec![(6.0, [(Run::default(), Hold::default()); 2]); count];
            let mut steps = Vec::new();
            racks.grow(count);
            (0..count).for_each(|row| racks.energy.set(row, 6.0));
            racks.widen(2);
            for _ in 0..20 {
                let dt = [0.0, 0.016, 0.032, 0.2][random.below(4)];
                for (row, (energy, slots)) in rows.iter_mut().enumerate() {
                    let slot = random.below(2);
                    let cause = Random(random.word());
                    let (run, hold) = &mut slots[slot];
                    disturb(&mut Slot { items: &items, run, hold, energy, row: row as u32, slot: slot as u8, steps: &mut steps }, cause);
                    racks.edit(&items, row, slot as u8, |slot| disturb(slot, cause));
                    reference::update((&items, &carrier), (row as u32, energy), slots, dt, &mut steps);
                }
                racks.update(&workers, &items, &carrier, dt);
                let mut found: Vec<Step> = racks.steps.drain().collect();
                found.sort_by_key(|step| step.row);
                prop_assert_eq!(found, std::mem::take(&mut steps));
                assert_same_bits(racks.energy.iter(), &rows.iter().map(|(energy, _)| *energy).collect::<Vec<_>>());
                for (slot, rack) in racks.slots.iter().enumerate() {
                    let (runs, holds): (Vec<_>, Vec<_>) = rows.iter().map(|(_, slots)| (slots[slot].0, Whole(slots[slot].1))).unzip();
                    assert_same_bits(rack.runs.iter(), &runs);
                    assert_same_bits(rack.holds.iter(), &holds);
                }
            }
        }
    }
}

/// A client's slot, and what it has shown.
struct Client {
    items: [Item; 1],
    run: Run,
    hold: Hold,
    steps: Vec<Step>,
}

impl Client {
    fn new() -> Self {
        use ItemInput::{Trigger, Wet};
        let flagged = |name: &str, which| ItemState {
            announces: vec![which],
            ..ItemState::new(name).after(0.1, "ready")
        };
        let states = vec![
            ItemState::new("ready").when(Trigger, true, "gate"),
            ItemState::new("gate")
                .when(Wet, true, "wet fire")
                .when(Wet, false, "fire")
                .when(Trigger, true, "ready"),
            flagged("fire", Announcement::Fire),
            flagged("wet fire", Announcement::Fire),
            flagged("reload", Announcement::Reload),
        ];
        let items = [Item::new(ItemSettings { states, ..ItemSettings::new("gun") }).unwrap()];
        Self { items, run: Run::default(), hold: Hold::default(), steps: Vec::new() }
    }

    /// The state that it ends in, the announcements that it shows, and whether more are due.
    /// `counters` has an octal digit for each announcement: shots are the lowest, and reloads the highest.
    fn hear(&mut self, inputs: u32, counters: u32, announcing: u32) -> (&str, Vec<u8>, bool) {
        let Self { items, run, hold, steps } = self;
        let mut slot = Slot { items, run, hold, energy: &mut 0.0, row: 0, slot: 0, steps };
        slot.update(0.2);
        let is_due =
            slot.hear(Bulletin { item: 1, inputs, counters, announcing, ..Bulletin::default() });
        let shown = steps.drain(..).map(|step| step.announced).filter(|&bits| bits != 0).collect();
        (&items[0].settings().states[run.state as usize].name, shown, is_due)
    }
}

#[test]
fn a_client_enters_an_announced_state_only_when_a_counter_says_so() {
    let mut client = Client::new();
    let trigger = ItemInput::Trigger.bit();
    assert_eq!(
        client.hear(0, 0o305, 0b100),
        ("reload", vec![], false),
        "a first sight shows the state, but no shot"
    );
    assert_eq!(
        client.hear(trigger, 0o305, 0),
        ("gate", vec![], false),
        "a refusal has no fall-back"
    );
    assert_eq!(
        client.hear(0, 0o400, 0),
        ("fire", vec![1], true),
        "three shots show as one, and before the reload"
    );
    assert_eq!(client.hear(0, 0o400, 0), ("reload", vec![4], false));
    assert_eq!(client.hear(0, 0o400, 0), ("ready", vec![], false));
}

#[test]
fn a_shot_that_a_client_predicted_is_not_shown_again_when_it_is_heard() {
    let mut client = Client::new();
    let wet = ItemInput::Wet.bit();
    client.hear(wet, 0, 0);
    assert_eq!(client.hear(wet | ItemInput::Trigger.bit(), 0, 0), ("wet fire", vec![1], false));
    client.run.inputs = wet;
    assert_eq!(client.hear(wet, 1, 0), ("ready", vec![], false));
    assert_eq!(client.hear(0, 2, 0), ("fire", vec![1], false));
}

#[test]
fn a_secondary_shot_that_the_counter_comes_with_is_shown_once() {
    let mut client = Client::new();
    let inputs = ItemInput::Wet.bit() | ItemInput::Trigger.bit();
    client.hear(0, 0, 0);
    let mut shown = 0;
    for shots in 1..20 {
        shown += client.hear(inputs, shots % 8, 1).1.len();
        assert!(shown as u32 <= shots + 1, "at most one is ahead of the server");
    }
    assert!(shown >= 19);
}
