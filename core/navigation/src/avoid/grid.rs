//! The strips and columns that the ground is cut into.
//!
//! An index lists each agent by a *key*: its cell in the high half, and its number in the low.

use glam::{Vec2, Vec3};

/// Columns per strip height.
pub(super) const FINENESS: f32 = 8.0;

/// Agents from which a grid's corners are rounded outwards. The grid then stays the same from step to step, as it must for an
/// index to be mended. A smaller crowd is soon sorted again.
const STEADY_FROM: usize = 4096;
/// Metres that those corners are rounded to.
const ROUNDING: f32 = 64.0;
/// The most strips across a crowd, so that a cell fits in half a key.
const STRIPS_ACROSS: usize = 8000;

#[inline(always)]
pub(super) fn key_of(cell: u32, number: usize) -> u64 {
    u64::from(cell) << 32 | number as u64
}

#[inline(always)]
pub(super) fn cell_of(key: u64) -> u32 {
    (key >> 32) as u32
}

#[inline(always)]
pub(super) fn number_of(key: u64) -> usize {
    key as u32 as usize
}

/// A radius that allows for rounding. Far from the origin, a position rounds by more than a share of a small radius.
#[inline(always)]
pub(super) fn padded(radius: f32) -> f32 {
    radius * 1.001 + 0.005
}

/// A cell is a strip in its high bits, and a column in its low.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Grid {
    pub(super) origin: Vec2,
    /// Columns per metre.
    scale: f32,
    pub(super) column_bits: u32,
    /// The cell of its greatest corner.
    pub(super) last_cell: u32,
}

impl Grid {
    /// The most strips that a crowd is sorted into, with the empty ones at either end.
    pub const MOST_STRIPS: usize = STRIPS_ACROSS + 4;

    /// The most metres that rounding adds to its size.
    pub(super) const MOST_ROUNDING: f32 = 2.0 * ROUNDING;

    /// One for `count` agents who are within these corners.
    pub(super) fn round([mut min, mut max]: [Vec2; 2], reach: f32, count: usize) -> Self {
        if count >= STEADY_FROM {
            min = (min / ROUNDING).floor() * ROUNDING;
            max = (max / ROUNDING).ceil() * ROUNDING;
        }
        Self::new(min, (max - min).max(Vec2::ZERO), reach)
    }

    /// Strips are `reach` high. They grow for a crowd so wide that its keys would not fit, and a little for rounding.
    fn new(origin: Vec2, extent: Vec2, reach: f32) -> Self {
        let scale = FINENESS / (1.002 * reach).max(extent.max_element() / STRIPS_ACROSS as f32);
        let column_bits = ((extent.x * scale) as u32 + 4 * FINENESS as u32).ilog2() + 1;
        let grid = Self { origin, scale, column_bits, last_cell: 0 };
        Self { last_cell: grid.cell_at(origin + extent), ..grid }
    }

    /// The cell at a point. There is an empty strip and an empty reach of columns all round, so that windows never wrap.
    #[inline(always)]
    pub(super) fn cell_at(&self, point: Vec2) -> u32 {
        let cell = (point - self.origin) * self.scale;
        (((cell.y * (1.0 / FINENESS)) as i32 as u32 + 1) << self.column_bits)
            + cell.x as i32 as u32
            + 2 * FINENESS as u32
    }

    /// What an index lists an agent by.
    #[inline(always)]
    pub(super) fn key(&self, number: usize, position: [f32; 2]) -> u64 {
        key_of(self.cell_at(position.into()), number)
    }

    /// The number of the cell in a strip and a column.
    #[inline(always)]
    pub fn cell(&self, strip: u32, column: u32) -> u32 {
        (strip << self.column_bits) + column
    }

    /// The strip that a cell is in.
    #[inline(always)]
    pub fn strip_of(&self, cell: u32) -> u32 {
        cell >> self.column_bits
    }

    /// The least z of a strip.
    pub(super) fn start_of(&self, strip: u32) -> f32 {
        self.origin.y + (strip as f32 - 1.0) * FINENESS / self.scale
    }

    /// The column that a cell is in.
    #[inline(always)]
    pub(super) fn column_of(&self, cell: u32) -> u32 {
        cell & ((1 << self.column_bits) - 1)
    }

    /// The first and last strip, and the first and last column, that a circle touches.
    #[inline(always)]
    pub fn cover(&self, centre: Vec3, radius: f32) -> ([u32; 2], [u32; 2]) {
        let radius = padded(radius);
        self.cover_box([-radius, radius].map(|offset| Vec2::new(centre.x, centre.z) + offset))
    }

    /// The same for the least and the greatest corner of a box.
    #[inline(always)]
    pub(super) fn cover_box(&self, corners: [Vec2; 2]) -> ([u32; 2], [u32; 2]) {
        let mut strips = [0; 2];
        let mut columns = [0; 2];
        for (end, corner) in corners.into_iter().enumerate() {
            let cell = (corner - self.origin) * self.scale;
            columns[end] = (cell.x as u32)
                .saturating_add(2 * FINENESS as u32)
                .min((1 << self.column_bits) - 1);
            strips[end] = ((cell.y * (1.0 / FINENESS)) as u32).min(Self::MOST_STRIPS as u32) + 1;
        }
        (strips, columns)
    }
}
