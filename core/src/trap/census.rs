//! The crowd as columns, in the order of the neighbour grid, to search eight at a time.

use std::ops::Range;

use glam::Vec3;
use teem_simd::{Floats, LANES, Simd, SimdBase, SimdMask, Words, live_lanes, set_lanes};

use super::definition::Volume;
use crate::Handle;
use crate::avoid::{Grid, Index};

/// What a census holds of one character.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Member {
    pub position: [f32; 3],
    pub groups: u32,
    pub handle: Handle,
}

/// Scratch. It borrows the order that the grid had at the start of the step, and widens searches by
/// how far anyone has moved since.
#[derive(Default)]
pub(crate) struct Census {
    grid: Grid,
    /// Metres, along either axis.
    pub drift: f32,
    /// Each column has a spare block at its end.
    positions: [Vec<f32>; 3],
    groups: Vec<u32>,
    handles: Vec<Handle>,
    cells: Vec<u32>,
    /// Where each strip starts, and where the last one ends.
    strips: Vec<u32>,
}

impl Census {
    /// Takes everyone in the index who is in any of `groups`. `members` are by number.
    pub fn take(&mut self, index: &Index, members: &[Member], groups: u32) {
        let room = members.len() + LANES;
        self.positions.iter_mut().for_each(|column| column.resize(room, 0.0));
        self.groups.resize(room, 0);
        self.handles.resize(room, Handle::from_bits(0));
        self.cells.resize(room, 0);
        let ([xs, ys, zs], mut count, mut drift) = (&mut self.positions, 0, 0.0_f32);
        for (cell, number, [old_x, old_z]) in index.entries() {
            let Member { position: [x, y, z], groups: own, handle } = members[number];
            (xs[count], ys[count], zs[count]) = (x, y, z);
            (self.groups[count], self.handles[count], self.cells[count]) = (own, handle, cell);
            for moved in [(x - old_x).abs(), (z - old_z).abs()] {
                drift = if moved > drift { moved } else { drift };
            }
            count += usize::from(own & groups != 0 || groups == u32::MAX);
        }
        self.cells.truncate(count);
        (self.grid, self.drift) = (index.grid, drift);
        self.strips.clear();
        self.strips.reserve(Grid::MOST_STRIPS);
        let strips = self.cells.last().map_or(0, |&cell| self.grid.strip_of(cell) + 1);
        let start =
            |strip| self.cells.partition_point(|&cell| self.grid.strip_of(cell) < strip) as u32;
        self.strips.extend((0..=strips).map(start));
    }

    /// Those of one strip between two columns.
    #[inline(always)]
    fn run(&self, strip: u32, [first, last]: [u32; 2]) -> Range<usize> {
        let Some(&[start, end]) = self.strips.get(strip as usize..strip as usize + 2) else {
            return 0..0;
        };
        let cells = &self.cells[start as usize..end as usize];
        let [low, high] = [first, last + 1].map(|column| self.grid.cell(strip, column));
        start as usize + cells.partition_point(|&cell| cell < low)
            ..start as usize + cells.partition_point(|&cell| cell < high)
    }

    /// Visits those of a run who are in a volume, with their measures.
    #[inline(always)]
    fn scan<S: Simd>(
        &self,
        simd: S,
        run: Range<usize>,
        volume: &Volume,
        groups: u32,
        mut visit: impl FnMut(Handle, f32),
    ) {
        for first in run.clone().step_by(LANES) {
            let mut position = [Floats::splat(simd, 0.0); 3];
            for axis in 0..3 {
                position[axis] =
                    Floats::from_slice(simd, &self.positions[axis][first..first + LANES]);
            }
            let measure = volume.measure(position);
            let mut inside = measure.simd_le(volume.limit);
            if groups != u32::MAX {
                inside &= (Words::from_slice(simd, &self.groups[first..first + LANES]) & groups)
                    .simd_ne(0);
            }
            for lane in set_lanes(inside.to_bitmask() & live_lanes(0, run.end - first)) {
                visit(self.handles[first + lane], measure[lane]);
            }
        }
    }

    /// Visits everyone in a volume who is in any of `groups`.
    #[inline(always)]
    pub(super) fn inside<S: Simd>(
        &self,
        simd: S,
        volume: &Volume,
        groups: u32,
        mut visit: impl FnMut(Handle),
    ) {
        let (strips, columns) = self.grid.cover(volume.centre, volume.reach + self.drift);
        for strip in strips[0]..=strips[1].min(self.strips.len() as u32) {
            self.scan(
                simd,
                self.run(strip, columns),
                volume,
                groups,
                #[inline(always)]
                |handle, _| visit(handle),
            );
        }
    }

    /// Whoever is nearest to `centre` within `radius`, other than `seeker`.
    #[inline(always)]
    pub fn nearest<S: Simd>(
        &self,
        simd: S,
        centre: Vec3,
        radius: f32,
        seeker: Handle,
    ) -> Option<Handle> {
        let (mut volume, mut found) = (Volume::ball(centre, radius), None);
        let (middle, mut cover) =
            (self.grid.cover(centre, 0.0).0[0], self.grid.cover(centre, radius + self.drift));
        // Outwards, so that an early find narrows the rest of the search.
        for offset in 0.. {
            let last = cover.0[1].min(self.strips.len() as u32);
            let below = middle.checked_sub(offset).filter(|&strip| strip >= cover.0[0]);
            let above = Some(middle + offset + 1).filter(|&strip| strip <= last);
            if below.or(above).is_none() {
                break;
            }
            let mut best = volume.limit.next_up();
            for strip in [below, above].into_iter().flatten() {
                self.scan(
                    simd,
                    self.run(strip, cover.1),
                    &volume,
                    u32::MAX,
                    #[inline(always)]
                    |handle, measure| {
                        if measure < best && handle != seeker {
                            (best, found) = (measure, Some(handle));
                        }
                    },
                );
            }
            if best <= volume.limit {
                volume.limit = best;
                cover = self.grid.cover(centre, best.sqrt() + self.drift);
            }
        }
        found
    }
}
