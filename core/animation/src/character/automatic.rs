//! The actions that every character gets, from whichever clips it has.

use std::f32::consts::{FRAC_PI_2, PI};

use super::CharacterSettings;
use super::plan::Planned;
use super::roles::{Pick, Roles};
use crate::action::{Action, Condition};
use crate::model::{Clip, ModelData};

/// Metres per second at which standing turns into walking, and walking back into standing.
const START: f32 = 0.12;
const STOP: f32 = 0.06;
/// Metres per second at which to run, where the clips' own speeds are unknown.
const RUN: f32 = 2.2;
/// Radians of turn due at which a standing character steps round, and at which it stops.
const TURN_START: f32 = 0.6;
const TURN_STOP: f32 = 0.02;
/// Radians that take in any turn, being just over π.
const ANY_TURN: f32 = 3.2;
/// Radians from ahead at which going sideways begins, and going backwards.
const ASIDE: f32 = 0.28 * PI;
const BEHIND: f32 = 0.72 * PI;

fn picked(action: Action, model: &ModelData, pick: &Pick, scale: f64) -> Planned {
    let plan = Planned::new(action, model.clips[pick.index].clone(), Some(pick.index), pick.reason);
    if plan.action.movement { plan.in_place(&pick.gait, scale) } else { plan }
}

/// The automatic actions, in matching order but for the steps, which are tried first. The idle always matches.
pub(super) fn plan(
    model: &ModelData,
    roles: &Roles,
    settings: &CharacterSettings,
    scale: f64,
) -> Vec<Planned> {
    let action = |name: &str, trigger| {
        let mut action = Action::new(name, "", trigger);
        action.is_automatic = true;
        action
    };
    let from = |speed: f32| Condition::always().speed(speed..=f32::INFINITY);
    let up_to = |speed: f32| Condition::always().speed(0.0..=speed);
    let gait = |name, pick: &Option<Pick>, speed: Option<f32>| {
        let mut action = action(name, from(START))
            .cancel(up_to(STOP))
            .movement()
            .random_start()
            .fades(0.25, 0.25);
        action.natural_speed = speed;
        pick.as_ref().map(|pick| picked(action, model, pick, scale))
    };
    let mut run = gait("run", &roles.run, settings.run_speed);
    let walk = gait("walk", &roles.walk, settings.walk_speed);
    if let (Some(run), Some(walk)) = (&mut run, &walk) {
        // At the geometric mean, each clip is played off its own speed by the same factor.
        let between = (run.natural_speed * walk.natural_speed).sqrt();
        let between = if between > 0.0 { between } else { RUN };
        run.action.trigger = Some(from(between * 1.05));
        run.action = run.action.clone().cancel(up_to(between * 0.95));
    }
    let mut planned: Vec<Planned> = run.into_iter().chain(walk).collect();

    if let Some(pick) = &roles.wave {
        let wave = action("wave", Condition::always().with(Action::WAVE))
            .cancel(Condition::never())
            .one_shot();
        planned.push(picked(wave, model, pick, scale));
    }
    let mut idle = action("idle", Condition::always()).random_start();
    if let [Some(left), Some(right)] = &roles.turns {
        let sides = [
            ("turn left", left, TURN_START..=ANY_TURN, -ANY_TURN..=TURN_STOP),
            ("turn right", right, -ANY_TURN..=-TURN_START, -TURN_STOP..=ANY_TURN),
        ];
        for (name, pick, due, done) in sides {
            // A turning clip is taken to step through a quarter turn.
            let rate = FRAC_PI_2 / model.clips[pick.index].duration().max(0.1);
            let turn =
                action(name, Condition::always().turn(due)).cancel(Condition::always().turn(done));
            planned.push(picked(turn.turn_rate(rate).fades(0.15, 0.25), model, pick, scale));
        }
        idle = idle.turn_rate(0.0);
    }
    planned.push(match &roles.idle {
        Some(pick) => picked(idle, model, pick, scale),
        None => held_pose(idle, roles),
    });
    let ways = [
        ("step back", BEHIND..=2.0 * PI - BEHIND),
        ("step left", ASIDE..=BEHIND),
        ("step right", -BEHIND..=-ASIDE),
    ];
    for ((name, way), pick) in ways.into_iter().zip(&roles.steps) {
        let trigger = from(START).with(Action::SIDLING).direction(way);
        let step = action(name, trigger).movement().random_start().fades(0.25, 0.25);
        planned.extend(pick.as_ref().map(|pick| picked(step, model, pick, scale)));
    }
    planned
}

/// Without an idle clip, the stillest frame of a gait looks better than the bind pose.
fn held_pose(action: Action, roles: &Roles) -> Planned {
    let mut clip = Clip { name: "rest pose".into(), ..Clip::default() };
    if let Some(Pick { gait, .. }) = roles.walk.as_ref().or(roles.run.as_ref()) {
        clip = gait.in_place.held_at(gait.in_place.time_at(gait.stillest));
    }
    Planned::new(action, clip, None, "held, for want of an idle clip")
}
