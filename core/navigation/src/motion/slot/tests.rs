use proptest::prelude::*;
use teem_simd::{LANES, Mask, SimdMask, dispatch};
use teem_table::Columns;
use teem_table::body::Body;
use teem_table::random::Random;
use teem_table::testing::{assert_same_bits, every_level, seeded};

use super::*;
use crate::avoid::Intent;

fn pair(random: &mut Random, most: f32) -> [f32; 2] {
    let most = most * [0.0, 0.1, 1.0][random.below(3)];
    [0; 2].map(|_| random.between(-most, most))
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn the_kernels_match_the_reference(seed: u32, is_whole: bool) {
        for workers in every_level() {
            let mut random = Random(seed);
            let mut slots = [0; LANES].map(|_| Slot {
                point: pair(&mut random, 3.0),
                velocity: pair(&mut random, 1.0),
                heading: random.unit(),
                top_speed: random.between(0.0, 3.0),
                height: 0.0,
                // Any flags but the kernel's own, and up to 15 slots ahead in a jam.
                flags: random.word() & 0xF1F | u32::from(is_whole),
            });
            let mut odd = |usual: f32, other: f32| if is_whole || random.below(4) > 0 { usual } else { other };
            let mut rows = [0; LANES].map(|_| Steering { speed: 1.3, pace: odd(1.0, 0.0), delay: odd(0.0, 1.0), ..Steering::default() });
            let mut intents = [0; LANES].map(|_| Intent { wanted: pair(&mut random, 1.0), ..Intent::default() });
            let joins = if is_whole { 0 } else { u64::from(random.word() & random.word() & 255) };
            let mut expected_slots = slots;
            let mut expected_intents = intents;
            let mut expected_bodies = [Body::default(); LANES];
            let mut steering: Columns<Steering> = rows.into_iter().collect();
            let mut bodies: Columns<Body> = expected_bodies.into_iter().collect();

            let faces = dispatch!(workers.level, simd => {
                let joins = Mask::from_bitmask(simd, joins);
                kernel::keep(simd, &mut slots, &mut steering.blocks_mut()[0], &bodies.blocks()[0], joins, &mut intents, 0.05);
                kernel::face(simd, &mut slots, &mut bodies.blocks_mut()[0]).to_bitmask()
            });
            for lane in 0..LANES {
                let slot = &mut expected_slots[lane];
                reference::keep(slot, &mut rows[lane], &expected_bodies[lane], joins >> lane & 1 == 1, &mut expected_intents[lane].wanted, 0.05);
                prop_assert_eq!(reference::face(slot, &mut expected_bodies[lane]), faces >> lane & 1 == 1);
            }
            prop_assert_eq!((slots, intents), (expected_slots, expected_intents));
            assert_same_bits(steering.iter(), &rows);
            assert_same_bits(bodies.iter(), &expected_bodies);
        }
    }
}
