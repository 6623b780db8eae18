//! What the matcher does, one character at a time. The kernel calls it too, for the rare lanes
//! where something happens.

use std::f32::consts::TAU;

use teem_simd::maths::{Real, atan2, fraction, turn_towards, wrap_angle};
use teem_table::body::Body;
use teem_table::limits;
use teem_table::random::Random;

use super::list::AT_ONCE;
use super::{ActionList, Condition, Manner, Matcher, Playing, Report, flag};

/// Metres per second from which a character counts as moving.
pub(super) const MOVING: f32 = 0.1;

/// Starts a new character on the action that suits it, with no fade.
pub fn start(list: &ActionList, matcher: &mut Matcher, body: &Body, manner: Option<&Manner>) {
    switch(list, matcher, choose(list, matcher, body, manner).0);
    matcher.current.weight = 1.0;
}

/// Matches one character that has no [`Manner`], and plays its actions for `dt` seconds.
#[inline]
pub fn update(
    list: &ActionList,
    matcher: &mut Matcher,
    body: &Body,
    dt: f32,
    mut report: impl FnMut(Report),
) {
    let (choice, _) = choose(list, matcher, body, None);
    if choice != matcher.current.action {
        switch(list, matcher, choice);
        report(Report::Matched(choice));
    }
    matcher.yaw =
        turn_towards(matcher.yaw, body.heading, list.actions[choice as usize].turn_rate * dt);
    play(list, matcher, pace(body) * dt, dt, |_, _| {});
}

/// The same, for one that has.
pub fn update_in_full(
    list: &ActionList,
    matcher: &mut Matcher,
    manner: &mut Manner,
    body: &Body,
    dt: f32,
    mut report: impl FnMut(Report),
) {
    let has = |bit: u32| manner.flags & bit != 0;
    let is_coupled = !has(flag::DECOUPLED);
    let tilts = has(flag::TILTS);
    let body = &Body {
        velocity: if has(flag::PROVIDED) { manner.velocity } else { body.velocity },
        ..*body
    };
    let (choice, direction) = choose(list, matcher, body, Some(manner));
    let choice = if is_coupled { choice } else { 0 };
    let action = &list.actions[choice as usize];

    let accepted = if manner.blocked & action.track == 0 { choice } else { 0 };
    let is_waiting = accepted != 0 && accepted == matcher.current.action && manner.patience > 0.0;
    manner.fuse = if is_waiting { (manner.fuse + dt).at_most(limits::DURATION) } else { 0.0 };
    let [x, _, z] = body.velocity;
    let is_moving = (x * x + z * z).sqrt() >= MOVING;
    decide(list, matcher, manner, [choice, accepted], is_moving, &mut report);

    let turn_rate = match action.turn_rate {
        _ if !is_coupled => 0.0,
        AT_ONCE => AT_ONCE,
        0.0 => manner.least_turn_rate,
        own if manner.turn_rate < 0.0 => own,
        _ => manner.turn_rate,
    };
    let turn = turn_rate * dt;
    matcher.yaw = turn_towards(matcher.yaw, body.heading, turn);
    for (tilt, target) in manner.tilt.iter_mut().zip([body.pitch, body.roll]) {
        *tilt = turn_towards(*tilt, if tilts { target } else { 0.0 }, turn);
    }
    let target =
        if action.feet_follow { wrap_angle(direction - action.timing.natural_yaw) } else { 0.0 };
    let most = if choice == 0 { AT_ONCE } else { manner.twist_rate } * dt;
    manner.twist += (target - manner.twist).within(-most, most);

    let distance = pace(body) * dt * manner.move_scale;
    play(list, matcher, distance, dt * manner.action_scale, |playing, advance| {
        pass(list, playing, advance, dt, &mut report)
    });
}

/// The speed that playback follows, which counts climbing.
#[inline]
fn pace(Body { velocity: [x, y, z], scale, .. }: &Body) -> f32 {
    let climb = y.at_least(0.0);
    (x * x + z * z + climb * climb).sqrt() * (1.0 / scale)
}

/// `visit` gets each action in play, and the phase that it is about to advance by.
#[inline]
fn play(
    list: &ActionList,
    matcher: &mut Matcher,
    distance: f32,
    dt: f32,
    mut visit: impl FnMut(Playing, f32),
) {
    let action = &list.actions[matcher.current.action as usize];
    let advance = action.phase_per_second * dt + action.phase_per_metre * distance;
    let advance = advance.at_most(action.last_phase() - matcher.current.phase);
    visit(matcher.current, advance);
    matcher.current.phase = fraction(matcher.current.phase + advance);
    matcher.current.weight = (matcher.current.weight + action.fade_in_rate * dt).at_most(1.0);
    matcher.played = (matcher.played + advance).at_most(1.0);

    for fading in matcher.fading.iter_mut().filter(|fading| fading.weight > 0.0) {
        let old = &list.actions[fading.action as usize];
        let in_step = old.phase_per_metre > 0.0 && action.phase_per_metre > 0.0;
        let advance = if in_step {
            advance
        } else {
            old.phase_per_second * dt + old.phase_per_metre * distance
        };
        let advance = advance.at_most(old.last_phase() - fading.phase);
        visit(*fading, advance);
        fading.phase = fraction(fading.phase + advance);
        fading.weight = (fading.weight - old.fade_out_rate * dt).at_least(0.0);
    }
}

/// Reports the cues and the root motion of an advance that takes `dt` seconds.
pub(super) fn pass(
    list: &ActionList,
    Playing { action, phase, .. }: Playing,
    advance: f32,
    dt: f32,
    mut report: impl FnMut(Report),
) {
    let baked = &list.actions[action as usize];
    baked.pass_cues(1.0, [phase, phase + advance], |cue, ago| {
        report(Report::Cue { action, ticket: 0, cue, lateness: ago / advance * dt })
    });
    // A matched gait follows the character's travel, and so must not add to it.
    if baked.impacting && !baked.movement && advance > 0.0 {
        report(Report::Moved(baked.timing.motion.between(phase, phase + advance), false));
    }
}

/// The action to take, and the direction of travel.
#[inline]
fn choose(
    list: &ActionList,
    matcher: &Matcher,
    body: &Body,
    manner: Option<&Manner>,
) -> (u32, f32) {
    let speed_factor = manner.map_or(1.0, |manner| manner.speed_factor);
    let taste = manner.map_or(0.0, |manner| manner.taste);
    let [x, y, z] = body.velocity;
    let speed = (x * x + z * z).sqrt() * (1.0 / body.scale) * speed_factor;
    let direction = if list.tests_direction.is_some() && speed > 0.0 {
        wrap_angle(atan2(x, z) - matcher.yaw)
    } else {
        0.0
    };
    let turn = wrap_angle(body.heading - matcher.yaw);
    let capabilities = matcher.capabilities | matcher.state_capabilities;

    let in_window = |angle: f32, [low, high]: [f32; 2]| {
        if angle < low { angle + TAU <= high } else { angle <= high }
    };
    let is_able =
        |test: &Condition| capabilities & test.on == test.on && capabilities & test.off == 0;
    let holds = |test: &Condition| {
        is_able(test)
            && (test.speed[0]..=test.speed[1]).contains(&speed)
            && in_window(direction, test.direction)
            && in_window(turn, test.turn)
    };
    let found = list.matchable.iter().copied().find(|&index| {
        let action = &list.actions[index as usize];
        let falls = |[low, high]: [f32; 2]| low < y && y < high && is_able(&action.trigger);
        let is_triggered = (holds(&action.trigger) || action.falling.is_some_and(falls))
            && list.variant(index, taste) == index;
        let lingers = || {
            index == matcher.current.action
                && matcher.played < action.spent_at
                && !holds(&action.cancel)
        };
        is_triggered || lingers()
    });
    (found.unwrap_or(0), direction)
}

/// Takes the accepted action, and reports what that and the choice before refusal have changed.
pub(super) fn decide(
    list: &ActionList,
    matcher: &mut Matcher,
    manner: &mut Manner,
    [choice, accepted]: [u32; 2],
    is_moving: bool,
    mut report: impl FnMut(Report),
) {
    let is_falling = list.actions[accepted as usize].falling.is_some();
    if manner.change(flag::FALLING, is_falling) {
        report(Report::Falling(is_falling));
    }
    if manner.change(flag::MOVING, is_moving)
        && is_moving
        && manner.flags & flag::REPORTS_STARTS != 0
    {
        report(Report::Started(accepted));
    }
    if std::mem::replace(&mut manner.choice, choice) != choice && manner.change(flag::BORED, false)
    {
        report(Report::Bored(0));
    } else if manner.fuse > 0.0
        && manner.fuse >= manner.patience
        && manner.change(flag::BORED, true)
    {
        report(Report::Bored(accepted));
    }
    if accepted != matcher.current.action {
        switch(list, matcher, accepted);
        report(Report::Matched(accepted));
    }
}

/// Fades the matched action out, and starts `choice`.
#[inline]
pub(super) fn switch(list: &ActionList, matcher: &mut Matcher, choice: u32) {
    let old = matcher.current;
    let from = &list.actions[old.action as usize];
    let to = &list.actions[choice as usize];
    let mut new = Playing { action: choice, phase: 0.0, weight: 0.0 };
    let still_fading = |fading: &&mut Playing| fading.action == choice && fading.weight > 0.0;
    matcher.played = 0.0;
    if let Some(fading) = matcher.fading.iter_mut().find(still_fading) {
        new = std::mem::take(fading);
    } else if from.movement && to.movement {
        new.phase = fraction(old.phase - from.timing.footfall + to.timing.footfall);
    } else if to.random_start {
        let mut random = Random(matcher.random);
        new.phase = random.unit();
        matcher.random = random.0;
    }
    matcher.current = new;

    if old.action != 0
        && let Some(faintest) =
            matcher.fading.iter_mut().min_by(|a, b| a.weight.total_cmp(&b.weight))
    {
        *faintest = old;
    }
}
