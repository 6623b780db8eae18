//! A pose, rounded as it is sent.

use std::f32::consts::TAU;

use serde::{Deserialize, Serialize};
use teem_table::axes::Pose;
use teem_table::{Error, limits};

use super::{GARBLED, Header, Reader, Writer};

/// Bits in an angle.
pub(in crate::net) const ANGLE_BITS: u32 = 9;
const TILT_BITS: u32 = 2 * ANGLE_BITS;
/// The lowest bits of a change of height, which are sent as they are.
const RISE_BITS: u32 = 6;

/// The positions that can be sent.
#[derive(Clone, Copy)]
pub(in crate::net) struct Grid {
    pub precision: f32,
    pub per_metre: f32,
}

/// Lanes round in the same way.
#[inline(always)]
fn nearest(value: f32) -> i32 {
    (value + 0.5_f32.copysign(value)) as i32
}

pub(in crate::net) const fn steps_per_radian(bits: u32) -> f32 {
    (1 << bits) as f32 / TAU
}

/// An angle as so many bits of a turn.
#[inline(always)]
pub(super) fn turn_steps(angle: f32, bits: u32) -> u16 {
    (nearest(angle * steps_per_radian(bits)) & ((1 << bits) - 1)) as u16
}

pub(super) fn radians(steps: u16, bits: u32) -> f32 {
    f32::from(steps) * (TAU / (1 << bits) as f32)
}

impl Grid {
    pub fn new(precision: f32) -> Self {
        Self { precision, per_metre: 1.0 / precision }
    }

    #[inline(always)]
    pub fn steps(self, position: [f32; 3]) -> [i32; 3] {
        position
            .map(|metres| nearest(metres.clamp(-limits::EXTENT, limits::EXTENT) * self.per_metre))
    }

    pub fn metres(self, steps: [i32; 3]) -> [f32; 3] {
        steps.map(|steps| (steps as f32 * self.precision).clamp(-limits::EXTENT, limits::EXTENT))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::net) struct Stance {
    pub position: [i32; 3],
    /// Yaw in the highest bits, then pitch, then roll.
    pub angles: u32,
    /// The id of the entity whose frame it is in.
    pub vehicle: Option<u64>,
}

impl Stance {
    #[inline(always)]
    pub fn new(grid: Grid, pose: &Pose<f32>, vehicle: Option<u64>) -> Self {
        let steps = pose.angles.map(|angle| u32::from(turn_steps(angle, ANGLE_BITS)));
        let angles = steps.into_iter().fold(0, |all, steps| all << ANGLE_BITS | steps);
        Self { position: grid.steps(pose.position), angles, vehicle }
    }

    pub fn pose(&self, grid: Grid) -> Pose<f32> {
        let steps =
            [2, 1, 0].map(|place| self.angles >> (place * ANGLE_BITS) & ((1 << ANGLE_BITS) - 1));
        let angles = steps.map(|steps| radians(steps as u16, ANGLE_BITS));
        Pose { position: grid.metres(self.position), angles }
    }

    /// Radians between the yaws in two stances' angles.
    #[inline(always)]
    pub fn turn(angles: u32, others: u32) -> f32 {
        let steps = (angles >> TILT_BITS).wrapping_sub(others >> TILT_BITS);
        let spare = u32::BITS - ANGLE_BITS;
        ((steps << spare) as i32 >> spare).abs() as f32 * (1.0 / steps_per_radian(ANGLE_BITS))
    }

    /// About how many bits one takes.
    pub fn usual_bits(header: &Header) -> u32 {
        2 * header.width + ANGLE_BITS + 2
    }

    /// `height` is that of the stance before it in the packet.
    #[inline(always)]
    pub(super) fn write(&self, writer: &mut Writer, header: &Header, height: &mut i32) {
        let [x, y, z] = self.position.map(i64::from);
        if let Some(vehicle) = self.vehicle {
            writer.number(vehicle);
            [x, y, z].into_iter().for_each(|steps| writer.signed(steps));
        } else {
            let across = (x - i64::from(header.corner[0])) as u64;
            let along = (z - i64::from(header.corner[1])) as u64;
            writer.fixed(2 * header.width, across << header.width | along);
            // Its lowest bits are as good as random, unless the ground is flat.
            let rise = y - i64::from(std::mem::replace(height, self.position[1]));
            if writer.flag(rise != 0) {
                writer.signed(rise >> RISE_BITS);
                writer.fixed(RISE_BITS, rise as u64);
            }
        }
        let tilt = self.angles & ((1 << TILT_BITS) - 1);
        writer
            .fixed(ANGLE_BITS + 1, u64::from(self.angles >> TILT_BITS << 1) | u64::from(tilt != 0));
        if tilt != 0 {
            writer.fixed(TILT_BITS, tilt.into());
        }
    }

    pub(super) fn read(
        reader: &mut Reader,
        rides: bool,
        header: &Header,
        height: &mut i32,
    ) -> Result<Self, Error> {
        let vehicle = rides.then(|| reader.number()).transpose()?;
        let position = if rides {
            [reader.signed_word()?, reader.signed_word()?, reader.signed_word()?]
        } else {
            let x = header.corner[0].checked_add(reader.fixed(header.width)? as i32);
            let z = header.corner[1].checked_add(reader.fixed(header.width)? as i32);
            if reader.flag()? {
                let rise = reader.signed_word()?.saturating_mul(1 << RISE_BITS)
                    | reader.fixed(RISE_BITS)? as i32;
                *height = height.saturating_add(rise);
            }
            [x.ok_or(GARBLED)?, *height, z.ok_or(GARBLED)?]
        };
        let mut angles = (reader.fixed(ANGLE_BITS)? as u32) << TILT_BITS;
        if reader.flag()? {
            angles |= reader.fixed(TILT_BITS)? as u32;
        }
        Ok(Self { position, angles, vehicle })
    }

    /// Whether one from a snapshot can be written.
    pub fn is_sound(&self) -> bool {
        self.position.iter().all(|steps| steps.unsigned_abs() < 1 << 26)
            && self.angles >> (3 * ANGLE_BITS) == 0
    }
}
