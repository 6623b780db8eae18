//! What the matcher does, one character at a time. The kernel calls `switch` for the rare
//! lanes whose action changes.

use std::f32::consts::TAU;

use teem_simd::maths::{Real, atan2, fraction, turn_towards, wrap_angle};

use super::{ActionList, Change, Condition, Matcher, Playing};
use crate::body::Body;
use crate::random::Random;

/// Starts a new character on the action that suits it, with no fade.
pub fn start(list: &ActionList, matcher: &mut Matcher, body: &Body) {
    switch(list, matcher, choose(list, matcher, body));
    matcher.current.weight = 1.0;
}

/// Matches one character, and plays its actions for `dt` seconds.
#[inline]
pub fn update(
    list: &ActionList,
    matcher: &mut Matcher,
    body: &Body,
    row: u32,
    dt: f32,
    changes: &mut Vec<Change>,
) {
    let choice = choose(list, matcher, body);
    if choice != matcher.current.action {
        switch(list, matcher, choice);
        changes.push(Change { row, action: choice });
    }

    let action = &list.actions[choice as usize];
    matcher.yaw = turn_towards(matcher.yaw, body.heading, action.turn_rate * dt);
    let [x, y, z] = body.velocity;
    let climb = y.at_least(0.0);
    let distance = (x * x + z * z + climb * climb).sqrt() * (1.0 / body.scale) * dt;
    let advance = action.phase_per_second * dt + action.phase_per_metre * distance;
    matcher.current.phase = fraction(matcher.current.phase + advance);
    matcher.current.weight = (matcher.current.weight + action.fade_in_rate * dt).at_most(1.0);
    matcher.played = (matcher.played + advance).at_most(1.0);

    for fading in matcher.fading.iter_mut().filter(|fading| fading.weight > 0.0) {
        let old = &list.actions[fading.action as usize];
        let in_step = old.phase_per_metre > 0.0 && action.phase_per_metre > 0.0;
        let own = old.phase_per_second * dt + old.phase_per_metre * distance;
        fading.phase = fraction(fading.phase + if in_step { advance } else { own });
        fading.weight = (fading.weight - old.fade_out_rate * dt).at_least(0.0);
    }
}

fn choose(list: &ActionList, matcher: &Matcher, body: &Body) -> u32 {
    let [x, _, z] = body.velocity;
    let speed = (x * x + z * z).sqrt() * (1.0 / body.scale);
    let direction = match list.tests_direction && speed > 0.0 {
        true => wrap_angle(atan2(x, z) - matcher.yaw),
        false => 0.0,
    };
    let turn = wrap_angle(body.heading - matcher.yaw);
    let capabilities = matcher.capabilities | matcher.state_capabilities;

    let in_window = |angle: f32, [low, high]: [f32; 2]| {
        if angle < low { angle + TAU <= high } else { angle <= high }
    };
    let holds = |test: &Condition| {
        capabilities & test.on == test.on
            && capabilities & test.off == 0
            && (test.speed[0]..=test.speed[1]).contains(&speed)
            && in_window(direction, test.direction)
            && in_window(turn, test.turn)
    };
    let found = (1..list.actions.len() as u32).find(|&index| {
        let action = &list.actions[index as usize];
        holds(&action.trigger)
            || index == matcher.current.action
                && matcher.played < action.spent_at
                && !holds(&action.cancel)
    });
    found.unwrap_or(0)
}

/// Fades the matched action out, and starts `choice`.
#[inline]
pub(super) fn switch(list: &ActionList, matcher: &mut Matcher, choice: u32) {
    let old = matcher.current;
    let (from, to) = (&list.actions[old.action as usize], &list.actions[choice as usize]);
    let mut new = Playing { action: choice, phase: 0.0, weight: 0.0 };
    let still_fading = |fading: &&mut Playing| fading.action == choice && fading.weight > 0.0;
    matcher.played = 0.0;
    if let Some(fading) = matcher.fading.iter_mut().find(still_fading) {
        new = std::mem::take(fading);
    } else if from.phase_per_metre > 0.0 && to.phase_per_metre > 0.0 {
        new.phase = fraction(old.phase - from.timing.footfall + to.timing.footfall);
    } else if to.random_start {
        let mut random = Random(matcher.random);
        new.phase = random.unit();
        matcher.random = random.0;
    }
    matcher.current = new;

    if old.action != 0 {
        let faintest = matcher.fading.iter_mut().min_by(|a, b| a.weight.total_cmp(&b.weight));
        faintest.into_iter().for_each(|slot| *slot = old);
    }
}
