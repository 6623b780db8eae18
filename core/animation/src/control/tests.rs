use proptest::prelude::*;
use teem_table::random::Random;
use teem_table::testing::{assert_same_bits, counts, every_level, outbox, seeded, stacks_of};

use super::*;

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn the_kernel_matches_the_reference(seed: u32, count in counts()) {
        for workers in every_level() {
            let mut random = Random(seed);
            let mut control = |animation| Control {
                animation,
                mode: 1 + random.below(3) as u32,
                running: random.below(4).min(1) as u32,
                length: random.between(1.0, 40.0),
                position: 0.5,
                rate: random.between(-3.0, 3.0),
                frame_rate: 30.0,
                ..Control::default()
            };
            let mut rows: Vec<[Control; 2]> = (0..count).map(|_| [1, 2].map(&mut control)).collect();
            let mut stacks = stacks_of(&rows);
            let mut ended = outbox(count);
            for dt in [0.0, 0.016, 0.033, 1.0].into_iter().cycle().take(20) {
                kernel::update(&workers, &mut stacks, dt, &mut ended);
                let mut expected: Vec<(u32, u32)> = Vec::new();
                for (row, controls) in rows.iter_mut().enumerate() {
                    for control in controls {
                        if reference::update(control, dt) {
                            expected.push((row as u32, control.animation));
                        }
                    }
                }
                let mut found: Vec<_> = ended.drain().collect();
                found.sort_unstable();
                prop_assert_eq!(found, expected);
                assert_same_bits((0..count).flat_map(|row| stacks.get(row)), rows.as_flattened());
            }
        }
    }
}
