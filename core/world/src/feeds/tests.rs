use proptest::prelude::*;
use teem_table::Columns;
use teem_table::axes::Pose;
use teem_table::body::Body;
use teem_table::random::Random;
use teem_table::testing::{assert_near, assert_same_bits, counts, every_level, seeded};

use super::*;

fn standing(count: usize, now: f64) -> Filters {
    let mut filters = Filters::default();
    teem_table::Column::grow(&mut filters, count);
    for row in 0..count {
        filters.reset(&FilterSettings::default(), row, &Sample::new(now, [0.0; 3], 0.0), now);
    }
    filters
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn the_kernel_matches_the_reference(seed: u32, count in counts(), power in 0..4_u8) {
        let settings = FilterSettings { latency_curve_power: power, ..FilterSettings::default() };
        for workers in every_level() {
            let mut random = Random(seed);
            let mut now = 1e6;
            let mut filters = standing(count, now);
            let mut bodies: Columns<Body> = vec![Body::default(); count].into_iter().collect();
            for _ in 0..50 {
                for row in 0..count {
                    // Late, repeated, reordered and missing samples, of changing precision.
                    let mut sample = Sample::new(now - f64::from(random.between(0.0, 0.1)), [0; 3].map(|_| random.between(-0.3, 0.3)), random.between(-7.0, 7.0));
                    sample.error = [[0.0, 0.05, 0.2][random.below(3)]; 3];
                    sample.pitch = random.unit();
                    if random.below(2 + row % 11) == 0 {
                        filters.take(&settings, row, &sample, true, now);
                    }
                }
                let dt = [0.0, 0.016, 0.033, 0.1][random.below(4)];
                let (mut rows, mut expected): (Vec<_>, Vec<_>) = filters.lanes.iter().zip(bodies.iter()).unzip();
                (0..count).for_each(|row| reference::update(&settings, (&mut rows[row], filters.history(row)), &mut expected[row], dt));
                kernel::update(&workers, &settings, &mut filters, &mut bodies, dt);
                assert_same_bits(filters.lanes.iter(), &rows);
                assert_same_bits(bodies.iter(), &expected);
                now += f64::from(dt);
            }
        }
    }
}

/// One filter, run through the kernel.
struct Probe {
    filters: Filters,
    now: f64,
}

impl Probe {
    fn new(now: f64) -> Self {
        Self { filters: standing(1, now), now }
    }

    fn feed(&mut self, time: f64, x: f32, error: f32, yaw: f32) {
        let sample = Sample { error: [error; 3], ..Sample::new(time, [x, 0.0, 0.0], yaw) };
        self.filters.take(&FilterSettings::default(), 0, &sample, true, self.now);
    }

    fn step(&mut self, dt: f32) -> Body {
        let mut bodies: Columns<Body> = [Body::default()].into_iter().collect();
        kernel::update(
            &every_level().last().unwrap(),
            &FilterSettings::default(),
            &mut self.filters,
            &mut bodies,
            dt,
        );
        self.now += f64::from(dt);
        bodies.get(0)
    }

    /// Holds the playback time at `time`.
    fn show(&mut self, time: f64) -> Body {
        let latency = (self.now - time) as f32;
        self.filters.lanes.edit(0, |filter| {
            filter.latency = latency;
            filter.ideal = latency;
            filter.lead = NO_LEAD;
        });
        self.step(0.0)
    }
}

#[test]
fn latency_aims_at_the_newest_age_plus_two_intervals_and_gets_there_gently() {
    let mut probe = Probe::new(1.73 - 1.0 / 60.0);
    (9..=17).for_each(|tenth| probe.feed(f64::from(tenth) / 10.0, 0.0, 0.0, 0.0));
    probe.filters.lanes.edit(0, |filter| filter.latency = 0.1);
    probe.step(1.0 / 60.0);
    assert_near(probe.filters.lanes.get(0).ideal, 0.23, 1e-6);
    assert_near(probe.filters.lanes.get(0).latency, 0.1 + 0.13 * 0.13 / 60.0, 1e-7);
}

#[test]
fn waypoints_run_as_straight_as_the_error_boxes_allow() {
    let mut probe = Probe::new(0.35);
    for (time, x) in [(0.0, 0.0), (0.1, 0.1), (0.2, 0.25), (0.3, 0.45)] {
        probe.feed(time, x, 0.1, 0.0);
    }
    let waypoint = |age, x| Waypoint { age, position: [x, 0.0, 0.0], ..Waypoint::default() };
    probe.filters.lanes.edit(0, |filter| {
        filter.from = waypoint(0.35, 0.0);
        filter.to = waypoint(0.25, 0.1);
    });
    let body = probe.show(0.15);
    assert_near(body.position[0], 0.1625, 1e-6);
    assert_near(body.velocity[0], 1.25, 1e-5);
}

#[test]
fn yaw_takes_the_shorter_arc_and_silence_means_standing_still() {
    let mut probe = Probe::new(1.0);
    probe.feed(0.0, 0.0, 0.0, 170_f32.to_radians());
    probe.feed(0.21, 2.0, 0.0, -170_f32.to_radians());
    assert_near(probe.show(0.1).heading.abs().to_degrees(), 180.0, 1e-3);
    let body = (0..150).map(|_| probe.step(1.0 / 30.0)).last().unwrap();
    assert_eq!((body.position, body.velocity), ([2.0, 0.0, 0.0], [0.0; 3]));
    assert_near(body.heading.to_degrees(), -170.0, 1e-3);
}

#[test]
fn old_and_repeated_samples_are_dropped() {
    let mut probe = Probe::new(1.0);
    probe.feed(0.5, 1.0, 0.0, 0.0);
    probe.feed(0.6, 2.0, 0.0, 0.0);
    let before = (probe.filters.lanes.get(0), *probe.filters.history(0));
    probe.feed(0.6, 9.0, 0.0, 0.0);
    probe.feed(0.55, 9.0, 0.0, 0.0);
    assert_eq!((probe.filters.lanes.get(0), *probe.filters.history(0)), before);
}

#[test]
fn a_jittery_feed_is_smooth_within_a_second_even_a_month_in() {
    for start in [0.0, 30.0 * 86_400.0] {
        let mut probe = Probe::new(start);
        let mut random = Random(3);
        let mut sent = 0.0;
        let mut previous = 0.0;
        for tick in 0..600 {
            if start + sent + f64::from(random.between(0.02, 0.08)) <= probe.now {
                probe.feed(start + sent, 1.5 * sent as f32, 0.0, 0.0);
                sent += 0.1;
            }
            let body = probe.step(1.0 / 30.0);
            if tick > 30 {
                assert_near((body.position[0] - previous) * 30.0, 1.5, 0.03);
                assert_near(body.velocity[0], 1.5, 1e-3);
            }
            previous = body.position[0];
        }
    }
}

#[test]
fn passengers_are_carried_alike_in_lanes_and_alone() {
    let mut random = Random(1);
    let mut pose = || Pose {
        position: [0; 3].map(|_| random.between(-9.0, 9.0)),
        angles: [3.0, 1.5, 3.0].map(|most| random.between(-most, most)),
    };
    let rides: Vec<_> = (0..43).map(|_| ride::Ride::new(pose(), pose().position, pose())).collect();
    for workers in every_level() {
        let mut carried = rides.clone();
        ride::carry(workers.level, &mut carried);
        for (mut ride, found) in rides.iter().copied().zip(carried) {
            let aboard = ride;
            let [position, angles] = ride.vehicle;
            ride.carry();
            assert_eq!(bytemuck::bytes_of(&ride), bytemuck::bytes_of(&found));
            let back = Pose { position, angles }
                .enclose(&Pose { position: ride.position, angles: ride.angles });
            (0..3).for_each(|axis| assert_near(back.position[axis], aboard.position[axis], 1e-3));
            assert_near(back.angles[1], aboard.angles[1], 1e-3);
        }
    }
}
