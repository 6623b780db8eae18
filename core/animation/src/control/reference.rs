//! What a playhead does, one at a time.

use teem_simd::maths::{Real, nearest};

use super::{Control, mode};

/// `position`, brought into `0..=period` by whole periods.
#[inline(always)]
pub(super) fn wrap<R: Real>(position: R, period: R) -> R {
    let turns = position / period;
    let whole = nearest(turns);
    (position - turns.if_below(whole, whole - 1.0, whole) * period)
        .within(period.constant(0.0), period)
}

/// Moves a playhead on by `dt` seconds, and tells whether that brought it to its end.
pub fn update(control: &mut Control, dt: f32) -> bool {
    if control.running == 0 {
        return false;
    }
    let position = control.position + control.rate * control.frame_rate * dt;
    let length = control.length;
    control.position = match control.mode {
        mode::ONCE => position.within(0.0, length),
        mode::PING_PONG => wrap(position, length + length),
        _ => wrap(position, length),
    };
    let has_ended = control.mode == mode::ONCE
        && if control.rate < 0.0 { position <= 0.0 } else { position >= length };
    control.running = (!has_ended).into();
    has_ended
}
