use proptest::prelude::*;
use teem_table::Columns;
use teem_table::random::Random;
use teem_table::testing::{assert_same_bits, counts, every_level, outbox, seeded, stacks_of};

use super::*;
use crate::action::{Action, ActionList, ClipTiming, Manner, RootMotion};

const DEPTH: usize = 4;

fn random_list(random: &mut Random) -> ActionList {
    let action = |_| {
        let mut action = Action::queued("", "")
            .track([None, Some(0), Some(5)][random.below(3)])
            .fades(0.1 * random.below(3) as f32, 0.1 * random.below(3) as f32);
        for option in [Action::filler, Action::hold, Action::impacting, |action: Action| {
            action.cue("", 0.0, &[]).cue("", 6.0, &[])
        }] {
            if random.below(3) == 0 {
                action = option(action);
            }
        }
        let motion = RootMotion(vec![[0.0; 3], [0.2, 1.0, 0.5]]);
        (
            action,
            ClipTiming {
                duration: 0.2 * random.below(4) as f32,
                frames: 10,
                motion,
                ..ClipTiming::default()
            },
        )
    };
    let listed: Vec<(Action, ClipTiming)> = (0..8).map(action).collect();
    ActionList::new(listed.iter().map(|(action, timing)| (action, timing.clone()))).unwrap()
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn the_kernels_match_the_reference_and_every_entry_finishes_once(seed: u32, count in counts()) {
        for workers in every_level() {
            let mut random = Random(seed);
            let list = random_list(&mut random);
            let mut rows = vec![[Entry::default(); DEPTH]; count];
            let mut reports = outbox(count);
            let mut manners: Columns<Manner> = (0..count).map(|_| Manner { action_scale: [1.0, 2.5][random.below(2)], ..Manner::default() }).collect();
            let mut tickets = 0;
            let mut finished = Vec::new();
            let mut note = |report| if let crate::action::Report::Finished { ticket, .. } = report { finished.push(ticket) };
            for _ in 0..40 {
                for entries in &mut rows {
                    let action = 1 + random.below(8) as u32;
                    let earlier = entries[random.below(2)].ticket;
                    let after = if earlier > 0 && random.unit() < 0.5 { Some(Ticket(earlier)) } else { None };
                    let how = Queuing { rate: [None, Some(0.4), Some(2.5)][random.below(3)], delay: 0.1 * random.below(3) as f32, after, ..Queuing::default() };
                    match random.below(8) {
                        0 | 1 if entries[DEPTH - 1].stage == stage::FREE => {
                            let played = reference::play(&list, entries, action, tickets + 1, &how);
                            if played.is_ok() {
                                tickets += 1;
                            }
                        }
                        2 => reference::stop(&list, entries, action, &mut note),
                        _ => {}
                    }
                }
                let dt = [0.0, 0.016, 0.033, 0.3][random.below(4)];
                let mut stacks = stacks_of(&rows);
                let mut expected = Vec::new();
                kernel::block_tracks(&workers, &stacks, &mut manners, dt);
                kernel::update(&workers, &list, &mut stacks, &manners, dt, &mut reports);
                for ((entries, manner), row) in rows.iter_mut().zip(manners.iter()).zip(0..) {
                    prop_assert_eq!(manner.blocked, reference::blocked_tracks(entries, manner.action_scale * dt));
                    reference::update(&list, entries, manner.action_scale * dt, |report| expected.push((row, report)));
                }
                assert_same_bits((0..count).flat_map(|row| stacks.get(row)), rows.as_flattened());
                prop_assert_eq!(&reports.drain().collect::<Vec<_>>(), &expected);
                expected.into_iter().for_each(|report| note(report.1));
            }
            finished.extend(rows.iter().flatten().map(|entry| entry.ticket).filter(|&ticket| ticket > 0));
            finished.sort_unstable();
            prop_assert!(finished.into_iter().eq(1..=tickets));
        }
    }
}
