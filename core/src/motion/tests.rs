use proptest::prelude::*;

use super::*;
use crate::body::Body;
use crate::random::Random;
use crate::table::{Columns, Outbox};
use crate::testing::{assert_same_bits, counts, every_level, seeded};

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn the_kernel_matches_the_reference(seed: u32, count in counts()) {
        for workers in every_level() {
            let mut random = Random(seed);
            let steering = |_| Steering {
                mode: random.below(5) as u32,
                target: [0; 2].map(|_| random.between(-0.3, 0.3)),
                speed: random.between(0.0, 5.0),
                pace: random.below(3) as f32,
                ..Steering::default()
            };
            let (mut rows, mut expected): (Vec<_>, _) = ((0..count).map(steering).collect(), vec![Body::default(); count]);
            let (mut steering, mut bodies): (Columns<_>, Columns<_>) = rows.iter().copied().zip(expected.iter().copied()).fold(
                Default::default(),
                |(mut steering, mut bodies), (row, body)| {
                    steering.push(row);
                    bodies.push(body);
                    (steering, bodies)
                },
            );
            let mut outbox = Outbox::default();
            outbox.fit(count, 1);
            for _ in 0..40 {
                kernel::update(&workers, &mut steering, &mut bodies, 0.05, &mut outbox);
                let arrived = |row: &u32| reference::update(&mut rows[*row as usize], &mut expected[*row as usize], 0.05);
                prop_assert_eq!(outbox.drain().collect::<Vec<_>>(), (0..count as u32).filter(arrived).collect::<Vec<_>>());
                assert_same_bits(steering.iter(), &rows);
                assert_same_bits(bodies.iter(), &expected);
            }
        }
    }
}
