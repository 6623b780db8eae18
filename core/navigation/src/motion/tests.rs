use proptest::prelude::*;
use teem_table::body::Body;
use teem_table::random::Random;
use teem_table::testing::{assert_same_bits, counts, every_level, seeded};
use teem_table::{Columns, TILE_ROWS, Turn, Turns};

use super::*;
use crate::avoid::{Agent, Intent, Stirring};

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn the_kernels_match_the_reference(seed: u32, count in counts()) {
        for workers in every_level() {
            let mut random = Random(seed);
            let steering = |_| Steering {
                aim_kind: random.below(3) as u32,
                aim: [0; 2].map(|_| random.between(-0.9, 0.9)),
                run_out: random.between(-1.0, 3.0),
                speed: random.between(0.0, 5.0),
                pace: random.below(3) as f32,
                delay: 0.3 * random.below(2) as f32,
                claimed_priority: random.between(0.0, 2.0),
                surface: random.word(),
                ..Steering::default()
            };
            let mut rows: Vec<_> = (0..count).map(steering).collect();
            let mut expected = vec![Body::default(); count];
            // Some stand at the limit of distance, and some beyond it.
            for body in expected.iter_mut().step_by(3) {
                body.position = [teem_table::limits::EXTENT, 0.0, -teem_table::limits::EXTENT - random.unit()];
            }
            let mut steering: Columns<_> = rows.iter().copied().collect();
            let mut bodies: Columns<_> = expected.iter().copied().collect();
            let mut agents = vec![Agent::default(); count.next_multiple_of(8)];
            let mut intents = vec![Intent::default(); count.next_multiple_of(8)];
            let mut stirring = Stirring::default();
            stirring.resize(count);
            let standings = &Columns::default();
            for _ in 0..12 {
                let sources = kernel::Sources { steering: Some(&steering), bodies: &bodies, standings, turns: Turns::default() };
                let wishes = kernel::Wishes { agents: &mut agents, intents: &mut intents, stirring: stirring.blocks_mut_from(0), moved: None };
                kernel::intend(&workers, sources, 0.05, wishes);
                let turn = |_| [Turn::FULL, Turn { steps: 3, is_idle: false }, Turn { steps: 0, is_idle: true }][random.below(3)];
                let turns = Vec::from_iter((0..count.div_ceil(TILE_ROWS)).map(turn));
                for row in 0..count {
                    prop_assert_eq!((agents[row], intents[row]), reference::intend(&rows[row], &expected[row], 0.05));
                    agents[row].velocity = [0; 2].map(|_| random.between(-0.5, 0.5));
                    agents[row].stall = random.unit();
                    let turn = turns[row / TILE_ROWS];
                    if turn.is_idle {
                        reference::glide(&mut rows[row], &mut expected[row], 0.05);
                    } else {
                        reference::integrate(&mut rows[row], &mut expected[row], &intents[row], &agents[row].outcome(), 0.05);
                    }
                }
                let stirring = stirring.blocks_from(0);
                let outcomes = kernel::Outcomes { agents: &mut agents, intents: &intents, stirring, turns: Turns(&turns), standings, has_ground: false };
                kernel::integrate(&workers, &mut steering, &mut bodies, outcomes, 0.05);
                assert_same_bits(steering.iter(), &rows);
                assert_same_bits(bodies.iter(), &expected);
            }
        }
    }
}
