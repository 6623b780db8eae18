//! Whether saved values are ones that a run could have left. A checksum shows only that they are as they were
//! written, and the passes trust their indices, their order and their size.

use std::collections::{BTreeMap, BTreeSet};

use teem_animation::action::{Manner, Matcher};
use teem_animation::control::{self, Control};
use teem_animation::pose::Style;
use teem_animation::queue::{Entry, stage};
use teem_animation::tracker::{Aim, form};
use teem_navigation::level::NONE;
pub(crate) use teem_navigation::motion::journey::{Journey, mode};
use teem_navigation::motion::{Steering, aim};
use teem_navigation::{Area, Goal};
use teem_table::body::Body;
use teem_table::{Handle, limits};

use crate::Gap;
use crate::feeds::boids::{Boid, Flock};
use crate::feeds::samples::MOST_AWAITED;
use crate::feeds::{Extras, Filter, HISTORY, History, Waypoint};
use crate::items::show::{Show, Track, Tracks};

/// The size of a saved number that has no range of its own. It is far beyond any in a run, and its square is finite.
const LARGEST_NUMBER: f64 = 1e12;

fn are_moderate<T: Copy + Into<f64>>(groups: &[&[T]]) -> bool {
    groups.iter().copied().flatten().all(|&number| number.into().abs() <= LARGEST_NUMBER)
}

/// A time, or −∞ for never.
fn is_time_or_never(time: f64) -> bool {
    time == f64::NEG_INFINITY || are_moderate(&[&[time]])
}

pub fn body(body: &Body) -> bool {
    are_moderate(&[&body.position, &body.velocity, &[body.heading, body.pitch, body.roll]])
        && (0.01..=100.0).contains(&body.scale)
        && (0.01..=limits::RADIUS).contains(&body.radius)
}

pub fn steering(steering: &Steering) -> bool {
    let Steering { aim_kind, speed, pace, footing, priority, stall, course, carry, .. } = *steering;
    aim_kind <= aim::POINT
        && (aim_kind != aim::DIRECTION || steering.aim.iter().all(|part| part.abs() < 2.0))
        && (0.0..=limits::SPEED).contains(&speed)
        && (0.0..=LARGEST_NUMBER as f32).contains(&(speed * pace * footing))
        && (0.001..=1000.0).contains(&priority)
        && are_moderate(&[&steering.aim, &course, &carry, &[pace, footing, stall]])
}

/// In a world whose routes have this many legs.
pub fn journey(journey: &Journey, legs: usize) -> bool {
    let Journey { leg, area, range, distance, side, .. } = *journey;
    journey.mode <= mode::PARK
        && ((leg as usize) < legs || leg == NONE && journey.mode != mode::PASS)
        && are_moderate(&[area.as_flattened(), range.as_flattened(), &side, &[distance]])
}

pub fn area(Area { min, max, floor }: &Area) -> bool {
    min.cmple(*max).all()
        && are_moderate(&[&min.to_array(), &max.to_array(), &[floor.unwrap_or(0.0)]])
}

/// In a world whose routes have this many legs. A leader may have gone.
pub fn goal(goal: &Goal, legs: usize) -> bool {
    match *goal {
        Goal::Reach(own) | Goal::Exit(own) | Goal::Wander(own) => area(&own),
        _ => teem_navigation::route::check_goal(goal, None, legs).is_ok(),
    }
}

pub fn matcher(matcher: &Matcher) -> bool {
    let mut playing = matcher.fading.iter().chain([&matcher.current]);
    playing
        .all(|playing| (0.0..=1.0).contains(&playing.phase) && are_moderate(&[&[playing.weight]]))
        && are_moderate(&[&[matcher.yaw]])
}

pub fn manner(manner: &Manner) -> bool {
    let Manner { move_scale, action_scale, speed_factor, twist, tilt, place, nudge, .. } = *manner;
    [move_scale, action_scale].iter().all(|scale| (0.0..=1000.0).contains(scale))
        && manner.velocity.iter().all(|part| part.abs() <= limits::SPEED)
        && are_moderate(&[&[speed_factor, twist], &tilt, &place, &nudge])
}

/// One character's queue.
pub fn queue(entries: &[Entry]) -> bool {
    let is_sound = |(index, entry): (usize, &Entry)| {
        // A sequence that led back to itself would never end.
        let may_loop = entry.stage == stage::CHAINED
            && entries[index..].iter().any(|later| later.ticket == entry.behind);
        !may_loop
            && entry.stage <= stage::ACTIVE
            && (entry.stage == stage::FREE) == (entry.action == 0)
            && (1e-3..=1e3).contains(&entry.rate)
            && are_moderate(&[&[entry.age, entry.cursor]])
    };
    entries.is_sorted_by_key(|entry| entry.stage == stage::FREE)
        && entries.iter().enumerate().all(is_sound)
}

/// One character's played clips.
pub fn controls(controls: &[Control]) -> bool {
    let is_sound = |control: &Control| {
        let Control { animation, first, length, position, rate, frame_rate, weight, .. } = *control;
        (animation != 0 || *control == Control::default())
            && control.mode <= control::mode::PING_PONG
            && length >= 1.0
            && are_moderate(&[&[first, length, position, rate, frame_rate, weight]])
    };
    controls.is_sorted_by_key(|control| control.animation == 0) && controls.iter().all(is_sound)
}

pub fn aim(aim: &Aim) -> bool {
    let reads_angles = aim.subject != [0; 2] && aim.given[0] != form::POINT;
    (!reads_angles || aim.detail.iter().all(|angle| (0.0..=2.0).contains(angle)))
        && are_moderate(&[&aim.detail, &aim.given, &aim.state, &aim.vector])
}

/// For a character that has this many joints and sliders.
pub fn style(Style { blending, overrides, root, .. }: &Style, parts: usize) -> bool {
    let mut matrices = overrides.iter().map(|entry| &entry.rows).chain(root);
    blending.check().is_ok()
        && overrides.is_sorted_by(|a, b| a.part < b.part)
        && overrides.last().is_none_or(|last| last.part < parts)
        && matrices.all(|rows| rows.as_flattened().iter().all(|number| number.is_finite()))
}

pub fn filter(filter: &Filter) -> bool {
    let is_sound = |end: &Waypoint| are_moderate(&[&end.position, &[end.age, end.yaw, end.pitch]]);
    filter.source.max(filter.uniform) as usize <= HISTORY
        && are_moderate(&[&[filter.latency, filter.ideal, filter.lead, filter.newest_age]])
        && is_sound(&filter.from)
        && is_sound(&filter.to)
}

pub fn history(history: &History) -> bool {
    let points: &[f32] = bytemuck::cast_slice(&history.points);
    history.count as usize <= HISTORY
        && is_time_or_never(history.newest_time)
        && are_moderate(&[points, &history.offsets, &history.velocity])
        && are_moderate(&[&[history.speed, history.roll]])
}

/// Those of this character.
pub fn extras(Extras { gaps, marks, whereabouts }: &Extras, owner: Handle) -> bool {
    let is_sound = |gap: &Gap| are_moderate(&[&[gap.start]]) && gap.check(gap.start).is_ok();
    let mut realms = whereabouts.samples.iter().chain([&whereabouts.playing]);
    gaps.len().max(marks.len()) <= MOST_AWAITED
        && gaps.iter().all(is_sound)
        && marks.iter().all(|mark| are_moderate(&[&[mark.time]]))
        && realms.all(|realm| realm.vehicle != Some(owner))
}

pub fn flock(Flock { settings, first_height, boids }: &Flock) -> bool {
    let flies = |&Boid { position, heading, speed, yaw, pitch, turn, .. }: &Boid| {
        are_moderate(&[&position.to_array(), &heading.to_array(), &[speed, yaw, pitch, turn]])
    };
    settings.check().is_ok()
        && are_moderate(&[&[*first_height]])
        && boids.len() <= limits::BOIDS
        && boids.iter().all(flies)
}

pub fn show(Show { mounted, fired, spinner, .. }: &Show) -> bool {
    is_time_or_never(*fired)
        && are_moderate(&[&[*mounted, spinner.played, spinner.since]])
        && are_moderate(&[&spinner.rates, &[spinner.ramp]])
}

pub fn tracks(tracks: &Tracks) -> bool {
    let is_sound =
        |track: &Track| are_moderate(&[&[track.phase.into(), track.rate.into(), track.since]]);
    [tracks.main, tracks.fading, tracks.flash].iter().all(is_sound)
        && are_moderate(&[&[tracks.blend_time.into(), tracks.blend_start]])
}

/// Whether nobody has two parents, or hangs from itself. Each link is a child and its parent.
pub fn is_forest(links: impl IntoIterator<Item = (Handle, Handle)>) -> bool {
    let mut parents = BTreeMap::new();
    if !links.into_iter().all(|(child, parent)| parents.insert(child, parent).is_none()) {
        return false;
    }
    while let Some((child, parent)) = parents.pop_first() {
        let mut path = BTreeSet::from([child]);
        let mut owners = std::iter::successors(Some(parent), |owner| parents.remove(owner));
        if !owners.all(|owner| path.insert(owner)) {
            return false;
        }
    }
    true
}
