//! What the filter does, one character at a time.

use teem_simd::maths::{Real, wrap_angle};
use teem_table::body::Body;

use super::{Filter, FilterSettings, HISTORY, History, NO_LEAD, Point, SHORTEST_SEGMENT, Waypoint};

/// Converts between the realms of a history's samples. The default is for samples that share one.
pub(super) trait Realms {
    /// Takes the waypoints into the realm of a slot, and tells whether they were there already.
    fn board(&mut self, _filter: &mut Filter, _slot: usize) -> bool {
        true
    }

    /// Takes a position from the realm of one slot to that of another.
    fn between(&self, position: [f32; 3], _from: usize, _to: usize) -> [f32; 3] {
        position
    }
}

impl Realms for () {}

/// Moves the clock on by `dt` seconds, and writes the pose and velocity at the playback time.
#[inline]
pub fn update(
    settings: &FilterSettings,
    (filter, history): (&mut Filter, &History),
    body: &mut Body,
    dt: f32,
) {
    update_in(settings, (filter, history), body, dt, &mut ());
}

#[inline]
pub(super) fn update_in(
    settings: &FilterSettings,
    (filter, history): (&mut Filter, &History),
    body: &mut Body,
    dt: f32,
    realms: &mut impl Realms,
) {
    filter.newest_age += dt;
    filter.from.age += dt;
    filter.to.age += dt;

    if filter.lead >= 0.0 {
        filter.ideal = (filter.newest_age + filter.lead).at_least(settings.minimum_latency);
    }
    filter.lead = NO_LEAD;
    filter.latency = settings.adapt(filter.latency, filter.ideal, dt);

    if filter.latency < filter.to.age {
        let next = if filter.latency < filter.newest_age || filter.source == 0 {
            // Starved: stand at the end of the data rather than guess beyond it.
            Waypoint { age: filter.latency, ..filter.to }
        } else {
            next_waypoint(filter, history, realms)
        };
        filter.from = std::mem::replace(&mut filter.to, next);
    }
    output(&filter.from, &filter.to, filter.latency, body);
}

/// Writes the pose that is `age` seconds old.
#[inline]
pub(super) fn output(from: &Waypoint, to: &Waypoint, age: f32, body: &mut Body) {
    let per_second = 1.0 / (from.age - to.age).at_least(SHORTEST_SEGMENT);
    let along = (from.age - age) * per_second;
    for axis in 0..3 {
        let travel = to.position[axis] - from.position[axis];
        body.position[axis] = from.position[axis] + travel * along;
        body.velocity[axis] = travel * per_second;
    }
    body.heading = wrap_angle(from.yaw + wrap_angle(to.yaw - from.yaw) * along);
    body.pitch = wrap_angle(from.pitch + wrap_angle(to.pitch - from.pitch) * along);
}

/// The end of the next segment: as straight on as the samples' boxes allow.
#[inline]
fn next_waypoint(filter: &mut Filter, history: &History, realms: &mut impl Realms) -> Waypoint {
    // The oldest that is still to come. Rounding must not make that the one that was just played.
    let age_of = |slot: usize| filter.newest_age + history.offsets[slot];
    let slot = (1..HISTORY)
        .rfind(|&slot| slot < filter.source as usize && age_of(slot) < filter.latency)
        .unwrap_or(0);
    let age = age_of(slot);
    let stays = realms.board(filter, slot);
    let next = history.points[slot];
    let newest = history.points[0];
    let from = filter.from.position;
    let to = filter.to.position;

    let remaining = (filter.to.age - filter.newest_age).at_least(SHORTEST_SEGMENT);
    let onwards = remaining / (filter.from.age - filter.to.age).at_least(SHORTEST_SEGMENT);
    let straight = axes(|axis| to[axis] + (to[axis] - from[axis]) * onwards);
    let aim = realms.between(clamp_into(&newest, realms.between(straight, slot, 0)), 0, slot);

    // A mere change of precision is no reason to move.
    let is_refinement = history.points.get(filter.source as usize).is_some_and(|source| {
        let overlaps = |axis: usize| {
            (next.position[axis] - source.position[axis]).abs()
                <= next.error[axis] + source.error[axis]
        };
        !next.is_alike(source.error) && (0..3).all(overlaps)
    });
    let share = if stays && is_refinement { 0.0 } else { (filter.to.age - age) / remaining };
    let line = axes(|axis| (aim[axis] - to[axis]) * share);
    let mut position = axes(|axis| to[axis] + line[axis]);

    if !next.contains(position) {
        let nearest = clamp_into(&next, position);
        let length = dot(line, line).at_least(SHORTEST_LINE);
        let along = dot(axes(|axis| nearest[axis] - to[axis]), line) / length;
        position = clamp_into(&next, axes(|axis| to[axis] + line[axis] * along));
    }
    filter.source = slot as u32;
    Waypoint { age, position, yaw: next.yaw, pitch: next.pitch }
}

/// Square metres. A line shorter than this has no direction to project on.
pub(super) const SHORTEST_LINE: f32 = 1e-20;

#[inline]
fn axes(value: impl FnMut(usize) -> f32) -> [f32; 3] {
    std::array::from_fn(value)
}

#[inline]
fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline]
fn clamp_into(point: &Point, position: [f32; 3]) -> [f32; 3] {
    axes(|axis| {
        let centre = point.position[axis];
        let error = point.error[axis];
        position[axis].within(centre - error, centre + error)
    })
}
