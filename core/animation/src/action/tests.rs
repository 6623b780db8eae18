use std::f32::consts::TAU;

use proptest::prelude::*;
use teem_table::Columns;
use teem_table::body::Body;
use teem_table::random::Random;
use teem_table::testing::{assert_near, assert_same_bits, counts, every_level, outbox, seeded};

use super::*;

fn random_condition(random: &mut Random) -> Condition {
    let mut range = |low: f32, high: f32| {
        let start = random.between(low, high);
        (random.unit() < 0.5).then_some(start..=start + random.between(0.0, high - low))
    };
    let mut condition = Condition::always();
    if let Some(speeds) = range(-1.0, 4.0) {
        condition = condition.speed(speeds);
    }
    if let Some(window) = range(-4.0, 3.0) {
        condition = condition.direction(window);
    }
    if let Some(window) = range(-4.0, 3.0) {
        condition = condition.turn(window);
    }
    condition.with(random.word() & random.word() & 7).without(random.word() & random.word() & 7)
}

fn random_list(random: &mut Random, is_full: bool) -> ActionList {
    let listed: Vec<(Action, ClipTiming)> = (0..1 + random.below(20))
        .map(|_| {
            let mut action = Action::new("", "", random_condition(random))
                .turn_rate(TAU * random.below(2) as f32);
            action = action.fades(0.2 * random.below(3) as f32, 0.3 * random.below(3) as f32);
            if random.unit() < 0.6 {
                action = action.cancel(random_condition(random));
            }
            action = if random.unit() < 0.3 { action.one_shot() } else { action.random_start() };
            let duration = 0.4 * random.below(4) as f32;
            let natural_speed = random.below(3) as f32;
            let options: [fn(Action) -> Action; 7] = [
                |action| action.falling(-2.0..-0.5),
                |action| action.movement().feet_follow_direction(),
                |action| action.cue("", 0.0, &[]).cue("", 7.0, &[]),
                |action| action.track(2),
                |action| action.track(None),
                Action::impacting,
                Action::hold,
            ];
            for option in options {
                if is_full && random.below(4) == 0 {
                    action = option(action);
                }
            }
            let natural_yaw = random.between(-3.0, 3.0);
            let motion = RootMotion(vec![[0.0; 3], [0.1, 0.5, 1.0]]);
            (
                action,
                ClipTiming {
                    clip: 0,
                    duration,
                    frames: 10,
                    natural_speed,
                    natural_yaw,
                    footfall: random.unit(),
                    motion,
                },
            )
        })
        .collect();
    ActionList::new(listed.iter().map(|(action, timing)| (action, timing.clone()))).unwrap()
}

fn disturb(random: &mut Random, manner: &mut Manner, scale: f32) {
    let mut coin = || random.below(2) == 0;
    let matching = Matching {
        turn_rate: coin().then_some(2.0),
        always_turn: coin(),
        tilt: coin(),
        report_starts: coin(),
        size_rule: if coin() { SizeRule::Divide } else { SizeRule::Multiply },
        move_scale: if coin() { 1.0 } else { 1.5 },
        action_scale: if coin() { 1.0 } else { 9.0 },
        patience: if coin() { 0.0 } else { 0.1 },
        ..Matching::default()
    };
    manner.adopt(&matching, scale);
    manner.change(flag::DECOUPLED, coin() && coin());
    manner.change(flag::PROVIDED, coin());
    manner.blocked = [0, 0, 2, u32::MAX][random.below(4)];
    manner.velocity = [0; 3].map(|_| random.between(-2.0, 2.0));
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_kernel_matches_the_reference(seed: u32, count in counts(), is_full: bool) {
        for workers in every_level() {
            let mut random = Random(seed);
            let list = random_list(&mut random, is_full);
            let mut manners = vec![Manner::default(); count];
            let mut rows = vec![Matcher::default(); count];
            let mut bodies = vec![Body::default(); count];
            let mut reports = outbox(count);
            for _ in 0..30 {
                for ((matcher, body), manner) in rows.iter_mut().zip(&mut bodies).zip(&mut manners) {
                    if random.unit() < 0.3 {
                        let fastest = 3.0 * random.below(2) as f32;
                        body.velocity = [0; 3].map(|_| random.between(-fastest, fastest));
                        body.heading = random.between(-3.1, 3.1);
                        body.scale = random.between(0.5, 2.0);
                        matcher.capabilities = random.word() & 3;
                        matcher.state_capabilities = random.word() & 6;
                        body.pitch = random.unit();
                        body.roll = -random.unit();
                        disturb(&mut random, manner, body.scale);
                    }
                }
                let dt = [0.0, 0.016, 0.033, 0.1][random.below(4)];
                let mut changes = Vec::new();
                let mut matchers: Columns<Matcher> = rows.iter().copied().collect();
                let mut columns: Columns<Manner> = manners.iter().copied().collect();
                let movers = kernel::Movers { bodies: &bodies.iter().copied().collect(), turns: Default::default() };
                kernel::update(&workers, &list, (&mut matchers, is_full.then_some(&mut columns)), movers, dt, &mut reports);
                for (row, (matcher, body)) in rows.iter_mut().zip(&bodies).enumerate() {
                    let report = |report| changes.push((row as u32, report));
                    if is_full {
                        reference::update_in_full(&list, matcher, &mut manners[row], body, dt, report)
                    } else {
                        reference::update(&list, matcher, body, dt, report)
                    }
                }
                assert_same_bits(matchers.iter(), &rows);
                assert_same_bits(columns.iter(), &manners);
                let mut found: Vec<_> = reports.drain().collect();
                found.sort_by_key(|report| report.0);
                prop_assert_eq!(found, changes);
            }
        }
    }
}

/// One matcher, run through the kernel. Each action comes with its clip's duration and natural speed.
struct Probe {
    list: ActionList,
    matchers: Columns<Matcher>,
}

impl Probe {
    fn new(actions: &[(Action, f32, f32)]) -> Self {
        let timing = |duration, natural_speed| ClipTiming {
            duration,
            natural_speed,
            ..ClipTiming::default()
        };
        let list = ActionList::new(
            actions.iter().map(|(action, duration, speed)| (action, timing(*duration, *speed))),
        );
        Self { list: list.unwrap(), matchers: [Matcher::default()].into_iter().collect() }
    }

    fn step_body(&mut self, body: Body, dt: f32) -> Matcher {
        kernel::update(
            &every_level().last().unwrap(),
            &self.list,
            (&mut self.matchers, None),
            kernel::Movers { bodies: &[body].into_iter().collect(), turns: Default::default() },
            dt,
            &mut outbox(1),
        );
        self.matchers.get(0)
    }

    fn step(&mut self, speed: f32, dt: f32) -> Matcher {
        self.step_body(Body { velocity: [0.0, 0.0, speed], ..Body::default() }, dt)
    }
}

fn gaits() -> [(Action, f32, f32); 2] {
    let speed = |range| Condition::always().speed(range);
    let run = Action::new("run", "", speed(3.0..=9.0)).cancel(speed(0.0..=2.5));
    [(run, 0.8, 4.0), (Action::new("walk", "", speed(0.1..=3.0)), 1.0, 1.6)]
}

#[test]
fn a_cancel_condition_keeps_an_action_unless_an_earlier_trigger_holds() {
    let [run, walk] = gaits();
    let choices =
        |mut probe: Probe| [2.8, 3.1, 2.8, 2.5].map(|speed| probe.step(speed, 0.02).current.action);
    assert_eq!(choices(Probe::new(&[run.clone(), walk.clone()])), [2, 1, 1, 2]);
    assert_eq!(choices(Probe::new(&[walk, run])), [1, 2, 1, 1]);
}

#[test]
fn a_direction_window_can_take_in_the_back() {
    let backwards = Condition::always().direction(100_f32.to_radians()..=260_f32.to_radians());
    let matches = |degrees: f32| {
        let (x, z) = degrees.to_radians().sin_cos();
        let mut probe = Probe::new(&[(Action::new("back", "", backwards), 1.0, 0.0)]);
        probe.step_body(Body { velocity: [x, 0.0, z], ..Body::default() }, 0.02).current.action == 1
    };
    assert_eq!([-170.0, -90.0, 120.0, 0.0].map(matches), [true, false, true, false]);
}

#[test]
fn playback_follows_the_ground_covered_and_the_character_s_size() {
    assert_near(Probe::new(&gaits()).step(2.4, 0.02).current.phase, 0.03, 1e-7);
    let giant = Body { velocity: [0.0, 0.0, 4.8], scale: 2.0, ..Body::default() };
    assert_near(Probe::new(&gaits()).step_body(giant, 0.02).current.phase, 0.03, 1e-7);
}

#[test]
fn gaits_stay_in_step_through_a_cross_fade_and_one_that_returns_is_reclaimed() {
    let mut probe = Probe::new(&gaits());
    for _ in 0..9 {
        probe.step(1.6, 0.25);
    }
    assert_near(probe.step(5.0, 0.0).current.phase * 0.8, 0.2, 1e-6);
    probe.step(5.0, 0.05);
    probe.step(5.0, 0.05);
    let half_way = probe.step(5.0, 0.05);
    assert_eq!(half_way.fading[0].phase, half_way.current.phase);
    assert_near(half_way.fading[0].weight, 0.5, 1e-6);
    assert_near(half_way.current.weight, 0.5, 1e-6);
    let back = probe.step(1.0, 0.0);
    assert_eq!((back.current, back.fading[0]), (half_way.fading[0], half_way.current));
}

#[test]
fn a_turn_builds_up_while_standing_and_a_one_shot_plays_out() {
    let actions = [
        (
            Action::new("wave", "", Condition::always().with(1))
                .cancel(Condition::never())
                .one_shot(),
            1.0,
            0.0,
        ),
        (Action::new("turn", "", Condition::always().turn(0.5..=3.2)).turn_rate(2.0), 1.0, 0.0),
        (Action::new("idle", "", Condition::always()).turn_rate(0.0), 1.0, 0.0),
    ];
    let mut probe = Probe::new(&actions);
    let mut face = |heading| probe.step_body(Body { heading, ..Body::default() }, 0.125);
    assert_eq!(
        [0.4, 1.0].map(&mut face).map(|matcher| (matcher.current.action, matcher.yaw)),
        [(3, 0.0), (2, 0.25)]
    );

    let mut probe = Probe::new(&actions);
    let waving = (0..20).take_while(|&tick| {
        probe.matchers.edit(0, |matcher| matcher.capabilities = u32::from(tick == 0));
        probe.step(0.0, 0.125).current.action == 1
    });
    // It starts to fade out 0.3 s before its end.
    assert_eq!(waving.count(), 6);
}
