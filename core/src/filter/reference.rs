//! What the filter does, one character at a time.

use teem_simd::maths::{Real, wrap_angle};

use super::{Filter, FilterSettings, HISTORY, History, Point, SHORTEST_SEGMENT, Waypoint};
use crate::body::Body;

/// Converts between the realms of a ring's samples. The default is for samples that share one.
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
    filter.ages.iter_mut().for_each(|age| *age += dt);
    filter.newest_age += dt;
    filter.from.age += dt;
    filter.to.age += dt;

    if filter.fresh != 0 {
        filter.fresh = 0;
        filter.ideal = (filter.newest_age + filter.lead).at_least(settings.minimum_latency);
    }
    filter.latency = settings.adapt(filter.latency, filter.ideal, dt);

    if filter.latency < filter.to.age {
        let next = if filter.latency < filter.newest_age {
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
fn next_waypoint(filter: &mut Filter, history: &History, realms: &mut impl Realms) -> Waypoint {
    let (mut slot, mut age) = (filter.head as usize, filter.newest_age);
    for candidate in 0..HISTORY {
        if filter.ages[candidate] < filter.latency && filter.ages[candidate] > age {
            (slot, age) = (candidate, filter.ages[candidate]);
        }
    }
    let (head, stays) = (filter.head as usize, realms.board(filter, slot));
    let (next, newest) = (history.points[slot], history.points[head]);
    let (from, to) = (filter.from.position, filter.to.position);

    let remaining = (filter.to.age - filter.newest_age).at_least(SHORTEST_SEGMENT);
    let onwards = remaining / (filter.from.age - filter.to.age).at_least(SHORTEST_SEGMENT);
    let straight = axes(|axis| to[axis] + (to[axis] - from[axis]) * onwards);
    let aim = realms.between(clamp_into(&newest, realms.between(straight, slot, head)), head, slot);

    let overlap = (0..3).all(|axis| {
        let apart = (next.position[axis] - filter.source_position[axis]).abs();
        apart <= next.error[axis] + filter.source_error[axis]
    });
    // A mere change of precision is no reason to move.
    let share = if stays && overlap && !next.is_alike(filter.source_error) {
        0.0
    } else {
        (filter.to.age - age) / remaining
    };
    let line = axes(|axis| (aim[axis] - to[axis]) * share);
    let mut position = axes(|axis| to[axis] + line[axis]);

    if !next.contains(position) {
        let nearest = clamp_into(&next, position);
        let length = dot(line, line).at_least(SHORTEST_LINE);
        let along = dot(axes(|axis| nearest[axis] - to[axis]), line) / length;
        position = clamp_into(&next, axes(|axis| to[axis] + line[axis] * along));
    }
    (filter.source_position, filter.source_error) = (next.position, next.error);
    Waypoint { age, position, yaw: next.yaw, pitch: next.pitch }
}

/// Square metres. A line shorter than this has no direction to project on.
pub(super) const SHORTEST_LINE: f32 = 1e-20;

fn axes(value: impl FnMut(usize) -> f32) -> [f32; 3] {
    std::array::from_fn(value)
}

fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn clamp_into(point: &Point, position: [f32; 3]) -> [f32; 3] {
    axes(|axis| {
        let (centre, error) = (point.position[axis], point.error[axis]);
        position[axis].within(centre - error, centre + error)
    })
}
