//! Clips that are played directly, each with a playhead and a weight of its own.

mod animation;
pub mod kernel;
mod loading;
pub mod reference;
mod repertoire;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use teem_table::error::{Error, check_range};
use teem_table::{limits, row};

pub use animation::Animation;
pub use loading::{ClipLoad, Loaded, Loader, Preloads};
pub use repertoire::{AnimationInfo, Bound, Readiness, Repertoire};

/// What [`Control::mode`] can be.
pub mod mode {
    /// It holds one frame.
    pub const POSE: u32 = 0;
    /// It stops at the end.
    pub const ONCE: u32 = 1;
    /// It starts again.
    pub const LOOP: u32 = 2;
    /// It comes back.
    pub const PING_PONG: u32 = 3;
}

/// How a playhead moves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Playback {
    mode: u32,
    range: Option<[f32; 2]>,
    rate: f32,
    start: f32,
}

impl Playback {
    /// Through once, and then it holds its last frame.
    pub fn once() -> Self {
        Self { mode: mode::ONCE, range: None, rate: 1.0, start: 0.0 }
    }

    /// Round and round.
    pub fn looped() -> Self {
        Self { mode: mode::LOOP, ..Self::once() }
    }

    /// Forwards and backwards.
    pub fn ping_pong() -> Self {
        Self { mode: mode::PING_PONG, ..Self::once() }
    }

    /// Held at one frame, which may be fractional.
    pub fn pose(frame: f32) -> Self {
        Self { mode: mode::POSE, ..Self::once().frames(frame..=frame) }
    }

    /// Only these frames, within ± a million. They wrap round the whole clip. Default: all.
    pub fn frames(self, range: RangeInclusive<f32>) -> Self {
        Self { range: Some(range.into_inner().into()), ..self }
    }

    /// Times the clip's own speed, within ±1,000. A negative rate starts from the end. Default 1.
    pub fn rate(self, rate: f32) -> Self {
        Self { rate, ..self }
    }

    /// Starts this far through, from 0 to 1, so that a crowd need not be in lockstep. Default 0.
    pub fn start(self, share: f32) -> Self {
        Self { start: share, ..self }
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Error> {
        let [first, last] = self.range.unwrap_or_default();
        check_range("the first frame", first, -limits::WEIGHT, limits::WEIGHT)?;
        check_range("the last frame", last, first, limits::WEIGHT)?;
        check_range("the start", self.start, 0.0, 1.0)?;
        check_rate(self.rate)
    }
}

/// Refuses a rate of play that is out of range.
pub fn check_rate(rate: f32) -> Result<(), Error> {
    check_range("the rate", rate, -1000.0, 1000.0)
}

/// Where a played clip is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Playhead {
    /// The current frame, counting from 0.
    pub frame: u32,
    /// The one that it blends into.
    pub next_frame: u32,
    /// How far it is from one to the other, from 0 to 1.
    pub fraction: f32,
    /// Whether it is moving.
    pub is_playing: bool,
    /// Its weight.
    pub weight: f32,
}

row! {
    /// One clip of one character. Positions are in frames.
    Control in ControlBlock {
        /// Its index in the kind's repertoire plus one, or 0 for none. Those in use come first, in the
        /// order in which they were last given weight.
        animation: u32,
        /// One of [`mode`].
        mode: u32,
        /// 1 while it plays.
        running: u32,
        /// 1 if it was given no range.
        whole: u32,
        /// The start of its range.
        first: f32,
        /// The length of its range.
        length: f32 = 1.0,
        /// From the start of its range. On the way back it is beyond the length.
        position: f32,
        /// Times the clip's own speed.
        rate: f32 = 1.0,
        /// The clip's own frames a second.
        frame_rate: f32,
        /// How much it shows.
        weight: f32,
    }
}

/// Frames by which a playhead may fall short of one through rounding, and still be on it.
const ROUNDING: f32 = 1e-3;

impl Control {
    /// A stopped control with no weight.
    pub fn new(animation: u32, bound: &Bound) -> Self {
        let mut control = Self { animation, whole: 1, ..Self::default() };
        control.fit(bound);
        control
    }

    /// Takes a clip's rate and length.
    pub fn fit(&mut self, bound: &Bound) {
        self.frame_rate = bound.info.frame_rate;
        let has_ended = self.position >= self.length;
        if self.whole == 1 {
            self.length = bound.info.frames as f32;
        }
        if self.mode == mode::ONCE {
            self.position = if has_ended { self.length } else { self.position.min(self.length) };
        }
    }

    /// Plays an animation from the start of a playback.
    pub fn start(&mut self, bound: &Bound, playback: &Playback) {
        let [first, last] = playback.range.unwrap_or_default();
        self.mode = playback.mode;
        self.rate = playback.rate;
        self.running = (playback.mode != mode::POSE).into();
        self.whole = playback.range.is_none().into();
        self.first = first;
        self.length = last - first + 1.0;
        self.fit(bound);
        let share = if playback.rate < 0.0 { 1.0 - playback.start } else { playback.start };
        self.position = if self.running == 1 { share * self.length } else { 0.0 };
    }

    /// Its frame, with the fraction. Only a clip whose last key is no copy of its first gets to its full length.
    #[inline]
    pub fn frame(&self, bound: &Bound) -> f32 {
        let along = match self.mode {
            mode::ONCE if self.whole == 0 || bound.is_cycle => self.position.min(self.length - 1.0),
            mode::PING_PONG => self.position.min(2.0 * self.length - self.position),
            _ => self.position,
        };
        let frame = self.first + along;
        let frames = bound.info.frames as f32;
        if (0.0..frames).contains(&frame) || frame == frames && !bound.is_cycle {
            frame
        } else {
            frame.rem_euclid(frames)
        }
    }

    /// Where it is in its animation.
    pub fn playhead(&self, bound: &Bound) -> Playhead {
        let position = self.frame(bound);
        let count = bound.info.frames as u32 + u32::from(!bound.is_cycle);
        let frame = (position + ROUNDING).floor();
        let stops_short = self.whole == 0 || bound.is_cycle;
        let last = self.length - f32::from(stops_short);
        let is_at_end = self.mode == mode::ONCE && self.position + ROUNDING >= last;
        Playhead {
            frame: frame as u32 % count,
            next_frame: (frame as u32 + u32::from(!is_at_end)) % count,
            fraction: (position - frame).max(0.0),
            is_playing: self.running == 1,
            weight: self.weight,
        }
    }
}

/// The phase of the frame that `phase` is in.
#[inline]
pub fn hold(phase: f32, frames: usize) -> f32 {
    // A little over, so that a stepped key there has taken effect.
    ((phase * frames as f32 + ROUNDING).floor() / frames as f32 * (1.0 + 2.0 * f32::EPSILON))
        .min(1.0)
}
