//! The crowd as columns, in the order of the neighbour grid, to search eight at a time.

use glam::Vec3;
use teem_navigation::avoid::{Grid, Index};
use teem_navigation::trap::Volume;
use teem_simd::{Floats, LANES, Simd, SimdBase, SimdMask, Words, live_lanes, set_lanes};
use teem_table::Handle;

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
        let [xs, ys, zs] = &mut self.positions;
        let mut count = 0;
        let mut drift = 0.0_f32;
        for (cell, number, [old_x, old_z]) in index.entries() {
            let Member { position: [x, y, z], groups: own, handle } = members[number];
            xs[count] = x;
            ys[count] = y;
            zs[count] = z;
            self.groups[count] = own;
            self.handles[count] = handle;
            self.cells[count] = cell;
            for moved in [(x - old_x).abs(), (z - old_z).abs()] {
                drift = if moved > drift { moved } else { drift };
            }
            count += usize::from(own & groups != 0 || groups == u32::MAX);
        }
        self.cells.truncate(count);
        self.grid = index.grid;
        self.drift = drift;
        self.strips.clear();
        self.strips.reserve(Grid::MOST_STRIPS);
        let strips = self.cells.last().map_or(0, |&cell| self.grid.strip_of(cell) + 1);
        let start =
            |strip| self.cells.partition_point(|&cell| self.grid.strip_of(cell) < strip) as u32;
        self.strips.extend((0..=strips).map(start));
    }

    /// Visits each block of a strip from one column to another: where it starts, a bit for each of it who is in a
    /// volume and in any of `groups`, and their measures.
    #[inline(always)]
    fn scan<S: Simd>(
        &self,
        simd: S,
        (strip, [low, high]): (u32, [u32; 2]),
        volume: &Volume,
        groups: u32,
        mut visit: impl FnMut(usize, u64, Floats<S>),
    ) {
        let Some(&[start, end]) = self.strips.get(strip as usize..strip as usize + 2) else {
            return;
        };
        let cells = &self.cells[..end as usize];
        let [low, high] = [self.grid.cell(strip, low), self.grid.cell(strip, high)];
        let mut first =
            start as usize + cells[start as usize..].partition_point(|&cell| cell < low);
        while cells.get(first).is_some_and(|&cell| cell <= high) {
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
            visit(first, inside.to_bitmask() & live_lanes(0, cells.len() - first), measure);
            first += LANES;
        }
    }

    /// Lists everyone in a volume who is in any of `groups` at the start of `found`, and returns how many that is.
    #[inline(always)]
    pub(super) fn inside<S: Simd>(
        &self,
        simd: S,
        volume: &Volume,
        groups: u32,
        found: &mut Vec<Handle>,
    ) -> usize {
        let (strips, columns) = self.grid.cover(volume.centre, volume.reach + self.drift);
        let mut count = 0;
        for strip in strips[0]..=strips[1].min(self.strips.len() as u32) {
            self.scan(
                simd,
                (strip, columns),
                volume,
                groups,
                #[inline(always)]
                |first, inside, _| {
                    if found.len() < count + LANES {
                        found.resize(2 * (count + LANES), Handle::default());
                    }
                    // Each is written, and kept only if it is inside, as a branch would be a toss of a coin.
                    let handles = &self.handles[first..first + LANES];
                    let room = &mut found[count..count + LANES];
                    let mut kept = 0;
                    for lane in 0..LANES {
                        room[kept % LANES] = handles[lane];
                        kept += (inside >> lane & 1) as usize;
                    }
                    count += kept;
                },
            );
        }
        count
    }

    /// Visits everyone in a ball who is in any of `groups`, with the square of their distance from its centre.
    #[inline(always)]
    pub fn visit<S: Simd>(
        &self,
        simd: S,
        (centre, radius): (Vec3, f32),
        groups: u32,
        mut visit: impl FnMut(Handle, f32),
    ) {
        let volume = Volume::ball(centre, radius);
        let (strips, columns) = self.grid.cover(centre, radius + self.drift);
        for strip in strips[0]..=strips[1].min(self.strips.len() as u32) {
            self.scan(
                simd,
                (strip, columns),
                &volume,
                groups,
                #[inline(always)]
                |first, inside, measure| {
                    set_lanes(inside)
                        .for_each(|lane| visit(self.handles[first + lane], measure[lane]))
                },
            );
        }
    }

    /// Whoever of those is nearest to the centre, and `will_do`.
    #[inline(always)]
    pub fn nearest<S: Simd>(
        &self,
        simd: S,
        (centre, radius): (Vec3, f32),
        groups: u32,
        mut will_do: impl FnMut(Handle) -> bool,
    ) -> Option<Handle> {
        let mut volume = Volume::ball(centre, radius);
        let mut found = None;
        let middle = self.grid.cover(centre, 0.0).0[0];
        let mut cover = self.grid.cover(centre, radius + self.drift);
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
                    (strip, cover.1),
                    &volume,
                    groups,
                    #[inline(always)]
                    |first, inside, measure| {
                        for lane in set_lanes(inside) {
                            if measure[lane] < best && will_do(self.handles[first + lane]) {
                                best = measure[lane];
                                found = Some(self.handles[first + lane]);
                            }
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
