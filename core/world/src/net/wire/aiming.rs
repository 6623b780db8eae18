//! What a tracker aims at. The target is sent, and not the aim, so the client's tracker moves as smoothly as the server's.

use serde::{Deserialize, Serialize};
use teem_animation::Target;
use teem_table::{Error, Handle, limits};

use super::stance::{radians, turn_steps};
use super::{GARBLED, Grid, Reader, Writer};

/// Bits in an angle. A far target shows a small error.
const ANGLE_BITS: u32 = 12;
/// Bits of the tag that tells which sort of aim follows.
const TAG_BITS: u32 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::net) enum Aiming {
    #[default]
    Idle,
    Point([i32; 3]),
    Entity {
        id: u64,
        height: f32,
    },
    Direction {
        angles: [u16; 2],
        is_relative: bool,
    },
    Scan {
        amplitude: f32,
        period: f32,
        phase: f32,
        is_relative: bool,
    },
}

impl Aiming {
    /// Seconds of the quickest scan that can be sent.
    pub const SHORTEST_PERIOD: f32 = 0.001;

    pub fn direction(angles: [f32; 2], is_relative: bool) -> Self {
        Self::Direction { angles: angles.map(|angle| turn_steps(angle, ANGLE_BITS)), is_relative }
    }

    /// A sweep goes on by itself, so its phase is no news.
    pub fn is_like(mut self, other: Self) -> bool {
        if let (Self::Scan { phase, .. }, Self::Scan { phase: later, .. }) = (&mut self, other) {
            *phase = later;
        }
        self == other
    }

    /// `find` gives the twin of an id.
    pub fn target(self, grid: Grid, find: impl Fn(u64) -> Option<Handle>) -> Option<Target> {
        let (target, is_relative) = match self {
            Self::Idle => return None,
            Self::Point(steps) => (Target::point(grid.metres(steps)), false),
            Self::Entity { id, height } => (Target::character(find(id)?, height), false),
            Self::Direction { angles, is_relative } => {
                let [yaw, pitch] = angles.map(|steps| radians(steps, ANGLE_BITS));
                (Target::direction(yaw, pitch), is_relative)
            }
            Self::Scan { amplitude, period, phase, is_relative } => {
                (Target::scan(amplitude, period, phase), is_relative)
            }
        };
        Some(if is_relative { target.relative() } else { target })
    }

    pub(super) fn write(self, writer: &mut Writer) {
        match self {
            Self::Idle => writer.fixed(TAG_BITS, 0),
            Self::Point(steps) => {
                writer.fixed(TAG_BITS, 1);
                steps.into_iter().for_each(|steps| writer.signed(steps.into()));
            }
            Self::Entity { id, height } => {
                writer.fixed(TAG_BITS, 2);
                writer.number(id);
                writer.float(height);
            }
            Self::Direction { angles, is_relative } => {
                writer.fixed(TAG_BITS, 3);
                angles.into_iter().for_each(|steps| writer.fixed(ANGLE_BITS, steps.into()));
                writer.flag(is_relative);
            }
            Self::Scan { amplitude, period, phase, is_relative } => {
                writer.fixed(TAG_BITS, 4);
                [amplitude, period, phase].into_iter().for_each(|value| writer.float(value));
                writer.flag(is_relative);
            }
        }
    }

    pub(super) fn read(reader: &mut Reader) -> Result<Self, Error> {
        Ok(match reader.fixed(TAG_BITS)? {
            0 => Self::Idle,
            1 => Self::Point([reader.signed_word()?, reader.signed_word()?, reader.signed_word()?]),
            2 => Self::Entity {
                id: reader.number()?,
                height: reader.float(-limits::EXTENT, limits::EXTENT)?,
            },
            3 => Self::Direction {
                angles: [reader.fixed(ANGLE_BITS)? as u16, reader.fixed(ANGLE_BITS)? as u16],
                is_relative: reader.flag()?,
            },
            4 => Self::Scan {
                amplitude: reader.float(-limits::ANGLE, limits::ANGLE)?,
                period: reader.float(Self::SHORTEST_PERIOD, limits::DURATION)?,
                phase: reader.float(0.0, 1.0)?,
                is_relative: reader.flag()?,
            },
            _ => return Err(GARBLED),
        })
    }
}
