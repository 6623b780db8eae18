//! Who is near a few characters, in one pass over the crowd and with no sorting of it.

use std::mem::offset_of;

use glam::Vec3;
use teem_simd::{
    CACHE_LINE, Column, Floats, LANES, Simd, SimdBase, SimdFloat, Words, dispatch, live_lanes,
    prefetch, set_lanes,
};
use teem_table::body::BodyBlock;
use teem_table::{Handle, Row, limits};

use crate::World;
use crate::table::Table;

/// Cells along each side of the grid, which repeats.
const SIDE: u32 = 256;
/// Blocks by which fetching runs ahead.
const AHEAD: usize = 16;
/// Metres that are added to a range, so that rounding leaves nobody out.
const ROUNDING: f32 = 0.05;
/// The least metres along a cell.
const SMALLEST_CELL: f32 = 2.0;

/// A character to look round, and the metres within which others' positions count. Those who touch it always do.
pub type Probe = (Handle, f32);

/// A probe as it is searched for. The position of one who has gone is NaN.
#[derive(Clone, Copy)]
struct Centre {
    handle: Handle,
    position: Vec3,
    radius: f32,
    reach: f32,
}

impl Centre {
    /// How far off a body of radius `widest` can count.
    fn range(&self, widest: f32) -> f32 {
        self.reach.max(self.radius + widest + Nearby::SKIN) + ROUNDING
    }
}

/// Someone who is round a probe. They sort by probe, and then from the nearest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Found {
    probe: u32,
    distance_bits: u32,
    other: Handle,
    touches: bool,
}

/// Who is round each of a few characters, from one pass over the crowd. Where [`World::neighbours`] would sort
/// everyone for a few questions, this is quicker.
#[derive(Default)]
pub struct Nearby {
    found: Vec<Found>,
    /// Each cell that a probe reaches, and the probe.
    cells: Vec<(u32, u32)>,
    /// A bit for each cell, set if any probe reaches it.
    marks: Vec<u64>,
    probes: Vec<Centre>,
    /// The greatest radius in the last search.
    widest: f32,
}

impl Nearby {
    /// Metres between two bodies that still count as touching, since avoidance keeps them just apart.
    pub const SKIN: f32 = 0.05;

    /// Finds them afresh. Ghosts are left out, as are probes who have gone.
    pub fn search(&mut self, world: &World, probes: impl Iterator<Item = Probe>) {
        self.found.clear();
        self.probes.clear();
        self.probes.extend(probes.map(|(handle, reach)| match world.crowd.body_of(handle) {
            Some(body) => Centre {
                handle,
                position: body.position.into(),
                radius: body.radius,
                reach: reach.min(4.0 * limits::EXTENT),
            },
            None => Centre { handle, position: Vec3::NAN, radius: 0.0, reach: 0.0 },
        }));
        if self.probes.is_empty() {
            return;
        }
        // The widest body is found on the way. It is seldom wider than it was, or than the probes are.
        self.widest = self.probes.iter().map(|probe| probe.radius).fold(self.widest, f32::max);
        loop {
            let widest = self.widest;
            self.mark_and_sweep(world);
            let was_enough = |probe: &Centre| probe.range(self.widest) <= probe.range(widest);
            if self.probes.iter().all(was_enough) {
                return self.found.sort_unstable();
            }
            self.found.clear();
        }
    }

    fn mark_and_sweep(&mut self, world: &World) {
        let widest = std::mem::take(&mut self.widest);
        let ranges = self.probes.iter().map(|probe| probe.range(widest));
        let scale = 1.0 / ranges.fold(SMALLEST_CELL, f32::max);
        self.cells.clear();
        for (probe, index) in self.probes.iter().zip(0..) {
            if !probe.position.is_finite() {
                continue;
            }
            let [low, high] = [-1.0, 1.0].map(|way| {
                ((probe.position + way * probe.range(widest) + 2.0 * limits::EXTENT) * scale)
                    .as_uvec3()
            });
            let cells = (low.z..=high.z)
                .flat_map(|z| (low.x..=high.x).map(move |x| z % SIDE * SIDE + x % SIDE));
            self.cells.extend(cells.map(|cell| (cell, index)));
        }
        self.cells.sort_unstable();
        self.marks.clear();
        self.marks.resize((SIDE * SIDE / 64) as usize, 0);
        for &(cell, _) in &self.cells {
            self.marks[cell as usize / 64] |= 1 << (cell % 64);
        }
        for table in &world.crowd.tables {
            dispatch!(world.workers.level, simd => self.sweep(simd, table, scale));
        }
    }

    #[inline(always)]
    fn sweep<S: Simd>(&mut self, simd: S, table: &Table, scale: f32) {
        let mut widest = Floats::splat(simd, self.widest);
        for (block, body) in table.bodies.blocks().iter().enumerate() {
            for field in [
                offset_of!(BodyBlock, position),
                offset_of!(BodyBlock, position) + CACHE_LINE,
                offset_of!(BodyBlock, radius),
            ] {
                prefetch(table.bodies.blocks(), (block + AHEAD) * size_of::<BodyBlock>() + field);
            }
            widest = widest.max(body.radius.load(simd));
            let [x, _, z] = body.position.load(simd);
            let x = ((x + 2.0 * limits::EXTENT) * scale).to_int::<Words<S>>() & (SIDE - 1);
            let z = ((z + 2.0 * limits::EXTENT) * scale).to_int::<Words<S>>() & (SIDE - 1);
            let mut cells = [0; LANES];
            let mut marked = 0;
            (z * SIDE + x).store_array(&mut cells);
            for lane in 0..LANES {
                marked |= (self.marks[cells[lane] as usize / 64] >> (cells[lane] % 64) & 1) << lane;
            }
            for lane in set_lanes(marked & live_lanes(block, table.rows())) {
                let position = Vec3::from(<[f32; 3]>::get(&body.position, lane));
                let radius = f32::get(&body.radius, lane);
                let row = block * LANES + lane;
                let first = self.cells.partition_point(|cell| cell.0 < cells[lane]);
                for &(_, index) in
                    self.cells[first..].iter().take_while(|cell| cell.0 == cells[lane])
                {
                    let probe = self.probes[index as usize];
                    let distance = probe.position.distance(position);
                    let touches = distance < probe.radius + radius + Self::SKIN;
                    if (touches || distance <= probe.reach)
                        && table.handles[row] != probe.handle
                        && table.standings.get(row).ghost == 0
                    {
                        self.found.push(Found {
                            probe: index,
                            distance_bits: distance.to_bits(),
                            other: table.handles[row],
                            touches,
                        });
                    }
                }
            }
        }
        self.widest = widest.to_array().into_iter().fold(0.0, f32::max);
    }

    /// Those round the probe with this index, nearest first: who, how far, and whether they touch.
    pub fn round(&self, probe: usize) -> impl Iterator<Item = (Handle, f32, bool)> {
        let first = self.found.partition_point(|found| (found.probe as usize) < probe);
        self.found[first..]
            .iter()
            .take_while(move |found| found.probe as usize == probe)
            .map(|found| (found.other, f32::from_bits(found.distance_bits), found.touches))
    }
}
