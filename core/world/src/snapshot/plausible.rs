//! Whether saved values are ones that a run could have left. A checksum shows only that they are as they were
//! written, and the passes trust their indices, their order and their size.

use teem_table::body::Body;

use crate::ranges::{RADII, SCALES};

/// The size of a saved number that has no range of its own. It is far beyond any in a run, and its square is finite.
pub const LARGEST_NUMBER: f64 = 1e12;

pub fn are_moderate<T: Copy + Into<f64>>(groups: &[&[T]]) -> bool {
    groups.iter().copied().flatten().all(|&number| number.into().abs() <= LARGEST_NUMBER)
}

/// A time, or −∞ for never.
pub fn is_time_or_never(time: f64) -> bool {
    time == f64::NEG_INFINITY || are_moderate(&[&[time]])
}

pub fn is_plausible_body(body: &Body) -> bool {
    are_moderate(&[&body.position, &body.velocity, &[body.heading, body.pitch, body.roll]])
        && SCALES.contains(&body.scale)
        && RADII.contains(&body.radius)
}
