use proptest::prelude::*;
use teem_table::body::Body;
use teem_table::random::Random;
use teem_table::testing::{assert_same_bits, counts, every_level, outbox, seeded, stacks_of};

use super::rule::Owner;
use super::*;
use crate::action::Matcher;
use crate::character;
use crate::fixtures::tracking_person;

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn the_kernel_matches_the_rule_for_single_values(seed: u32, count in counts()) {
        let trackers = &character::data(tracking_person()).trackers;
        for workers in every_level() {
            let mut random = Random(seed);
            let bodies: Vec<Body> = (0..count).map(|_| Body { position: [0; 3].map(|_| random.between(-5.0, 5.0)), scale: 0.5 + random.unit(), ..Body::default() }).collect();
            let matchers: Vec<Matcher> = (0..count).map(|_| Matcher { yaw: random.between(-3.0, 3.0), ..Matcher::default() }).collect();
            let columns = (&bodies.iter().copied().collect(), &matchers.iter().copied().collect(), None);
            let mut rows = vec![[Aim::default(); 4]; count];
            let mut reached = outbox(count);
            for dt in [0.0, 0.033, 0.2].into_iter().cycle().take(24) {
                for aim in rows.iter_mut().flatten() {
                    let [a, b, c] = [0; 3].map(|_| random.between(-3.0, 3.0));
                    let targets = [None, Some(Target::point([a, b, c])), Some(Target::direction(a, b)), Some(Target::scan(a, 0.7, c).relative())];
                    // Four in five keep the target that they have.
                    if let Some(target) = targets.get(random.below(20)) {
                        aim.point_at(target.as_ref(), 0.0);
                    }
                }
                let mut stacks = stacks_of(&rows);
                let mut expected = Vec::new();
                kernel::update(&workers, trackers, &mut stacks, columns, |_| None, dt, &mut reached);
                for (row, index) in (0..count).flat_map(|row| (0..4).map(move |index| (row, index))) {
                    let aim = &mut rows[row][index];
                    let tracker = &trackers[index];
                    let owner = Owner { position: bodies[row].position, yaw: matchers[row].yaw, scale: bodies[row].scale };
                    let (state, vector) = rule::update(tracker, owner, aim.given, aim.state, dt, tracker.kept(dt));
                    if aim.given[FORM] != form::NONE {
                        if tracker.reports {
                            let limits = rule::limits_reached([aim.state[LIMITS], state[LIMITS]], aim.given[FORM] == form::SCAN);
                            expected.extend(limits.map(|limit| (row as u32, index as u32, limit)));
                        }
                        aim.state = state;
                        aim.vector = vector;
                    } else if aim.strength() > 0.0 {
                        aim.state = state;
                    }
                }
                let mut found: Vec<_> = reached.drain().collect();
                found.sort_by_key(|limit| (limit.0, limit.1));
                prop_assert_eq!(found, expected);
                assert_same_bits((0..count).flat_map(|row| stacks.get(row)), rows.as_flattened());
            }
        }
    }
}
