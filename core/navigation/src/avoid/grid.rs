//! The strips and columns that the ground is cut into.

use glam::{Vec2, Vec3};

/// Columns per strip height.
pub(super) const FINENESS: f32 = 8.0;

/// A cell is a strip in its high bits, and a column in its low.
#[derive(Clone, Copy, Default)]
pub struct Grid {
    pub(super) origin: Vec2,
    /// Columns per metre.
    scale: f32,
    pub(super) column_bits: u32,
}

impl Grid {
    /// The most strips that a crowd is sorted into.
    pub const MOST_STRIPS: usize = 8004;

    /// Strips are `reach` high. They grow for a crowd so wide that its keys would not fit, and a little for rounding.
    pub(super) fn new(origin: Vec2, extent: Vec2, reach: f32) -> Self {
        let scale = FINENESS / (1.002 * reach).max(extent.max_element() / 8000.0);
        Self {
            origin,
            scale,
            column_bits: ((extent.x * scale) as u32 + 4 * FINENESS as u32).ilog2() + 1,
        }
    }

    /// There is an empty strip and an empty reach of columns all round, so that windows never wrap.
    #[inline(always)]
    pub(super) fn key(&self, point: Vec2) -> u32 {
        let cell = (point - self.origin) * self.scale;
        (((cell.y * (1.0 / FINENESS)) as i32 as u32 + 1) << self.column_bits)
            + cell.x as i32 as u32
            + 2 * FINENESS as u32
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

    /// The first and last strip, and the first and last column, that a circle touches.
    #[inline(always)]
    pub fn cover(&self, centre: Vec3, radius: f32) -> ([u32; 2], [u32; 2]) {
        // Far from the origin, a position rounds by more than a share of a small radius.
        let radius = radius * 1.001 + 0.005;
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
