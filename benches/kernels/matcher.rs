//! The built-in person's actions, plus strafing. Everyone changes what they do every four seconds or so.

use criterion::Criterion;
use teem_animation::action::{Matcher, kernel, reference};
use teem_animation::character;
use teem_table::body::Body;
use teem_table::random::Random;
use teem_table::{Columns, Outbox};
use teem_world::{Action, Character, CharacterSettings, Condition, Model};

use crate::{CROWD, DT, SETTLE, group, measure_in_turns, timed, workers};

const ARMED: u32 = 1;

/// The rows that change in one tick, with their new bodies and capabilities.
fn changes(random: &mut Random) -> Vec<(usize, Body, u32)> {
    let change = |_| {
        let heading = random.between(-3.0, 3.0);
        let (speed, course, capabilities) = match random.below(10) {
            0..=1 => (0.0, heading, 0),
            2 => (0.0, heading, Action::WAVE),
            3..=6 => (random.between(0.8, 1.8), heading, 0),
            7 => (1.0, random.between(-3.0, 3.0), ARMED),
            _ => (random.between(2.5, 5.0), heading, 0),
        };
        let velocity = [speed * course.sin(), 0.0, speed * course.cos()];
        (random.below(CROWD), Body { velocity, heading, ..Body::default() }, capabilities)
    };
    (0..CROWD / 120).map(change).collect()
}

pub fn bench(criterion: &mut Criterion) {
    let strafe = |name, window| {
        Action::new(
            name,
            "walk",
            Condition::always().speed(0.1..=3.0).direction(window).with(ARMED),
        )
        .movement()
    };
    let mut settings = CharacterSettings::default();
    settings.actions =
        vec![strafe("left", 0.8..=2.3), strafe("right", -2.3..=-0.8), strafe("back", 2.3..=4.0)];
    let character = Character::new(&Model::person(), &settings).unwrap();
    let list = &character::data(&character).actions;
    let mut random = Random(1);
    let mut reports = Vec::new();
    let mut outbox = Outbox::default();
    let workers = workers();
    let mut rows = vec![(Matcher::default(), Body::default()); CROWD];
    let mut matchers: Columns<_> = rows.iter().map(|(matcher, _)| *matcher).collect();
    let mut bodies: Columns<_> = rows.iter().map(|(_, body)| *body).collect();
    outbox.fit(CROWD, 1);

    measure_in_turns(&mut group(criterion, "matcher", CROWD), ["kernel", "scalar"], SETTLE, || {
        for (row, body, capabilities) in changes(&mut random) {
            rows[row].1 = body;
            rows[row].0.capabilities = capabilities;
            bodies.set(row, body);
            matchers.edit(row, |matcher| matcher.capabilities = capabilities);
        }
        assert_eq!(outbox.drain().count(), reports.drain(..).count(), "both sides do the same");
        [
            timed(|| {
                let movers = kernel::Movers { bodies: &bodies, turns: Default::default() };
                kernel::update(&workers, list, (&mut matchers, None), movers, DT, &mut outbox)
            }),
            timed(|| {
                for ((matcher, body), row) in rows.iter_mut().zip(0_u32..) {
                    reference::update(list, matcher, body, DT, |report| {
                        reports.push((row, report))
                    });
                }
            }),
        ]
    });
}
