//! The ranges that spawns, commands and snapshots all hold a character's numbers to.

use std::ops::RangeInclusive;

use teem_table::error::{Error, check_range};
use teem_table::limits;

/// Metres per second.
pub(crate) const SPEEDS: RangeInclusive<f32> = 0.0..=limits::SPEED;
/// Metres.
pub(crate) const RADII: RangeInclusive<f32> = 0.01..=limits::RADIUS;
pub(crate) const SCALES: RangeInclusive<f32> = 0.01..=100.0;
pub(crate) const PRIORITIES: RangeInclusive<f32> = 0.001..=1000.0;

pub(crate) fn check_speed(speed: f32) -> Result<(), Error> {
    check_in("the speed", speed, SPEEDS)
}

pub(crate) fn check_radius(radius: f32) -> Result<(), Error> {
    check_in("the radius", radius, RADII)
}

pub(crate) fn check_scale(scale: f32) -> Result<(), Error> {
    check_in("the scale", scale, SCALES)
}

pub(crate) fn check_priority(priority: f32) -> Result<(), Error> {
    check_in("the priority", priority, PRIORITIES)
}

pub(crate) fn check_velocity(velocity: [f32; 3]) -> Result<(), Error> {
    for part in velocity {
        check_range("the velocity", part, -limits::SPEED, limits::SPEED)?;
    }
    Ok(())
}

#[inline]
pub(crate) fn check_angle(what: &str, radians: f32) -> Result<(), Error> {
    check_range(what, radians, -limits::ANGLE, limits::ANGLE)
}

#[inline]
fn check_in(what: &str, value: f32, range: RangeInclusive<f32>) -> Result<(), Error> {
    check_range(what, value, *range.start(), *range.end())
}
