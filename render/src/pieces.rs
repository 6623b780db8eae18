//! Parts of a level that are culled together.

use std::ops::Range;

use glam::{UVec3, Vec3};

use crate::frame::{VIEWS, Views};

/// About how many triangles cost as much as a draw call, and so the size of a piece.
pub(crate) const TRIANGLES: usize = 2048;
/// The most calls for one mesh in one view. Beyond that, it draws what lies between them too.
const MOST_RUNS: usize = 16;

/// The least and the greatest corner of a box.
pub(crate) type Bounds = [Vec3; 2];

pub(crate) fn bounds_of(points: impl IntoIterator<Item = Vec3>) -> Bounds {
    let widen = |[min, max]: Bounds, point: Vec3| [min.min(point), max.max(point)];
    points.into_iter().fold([Vec3::MAX, Vec3::MIN], widen)
}

/// The place of a cell along a curve that keeps neighbours together.
fn morton(cell: UVec3) -> u32 {
    let bits =
        |bit: u32| ((cell.x >> bit) & 1) | ((cell.z >> bit) & 1) << 1 | ((cell.y >> bit) & 1) << 2;
    (0..10).map(|bit| bits(bit) << (3 * bit)).sum()
}

/// Triangles, or copies of a mesh, in runs that each lie in one place.
#[derive(Default)]
pub(crate) struct Pieces {
    count: usize,
    per_piece: usize,
    pub bounds: Vec<Bounds>,
    /// The things to draw in each view.
    pub runs: [Vec<Range<u32>>; VIEWS],
}

impl Pieces {
    /// Sorts things by their places, and puts so many in each piece.
    pub fn new<T>(things: &mut [T], per_piece: usize, bounds: impl Fn(&T) -> Bounds) -> Self {
        let per_piece = per_piece.max(1);
        if things.len() > per_piece {
            let [min, max] = bounds_of(things.iter().flat_map(&bounds));
            let scale = 1023.0 / (max - min).max_element();
            things.sort_by_cached_key(|thing| {
                let [low, high] = bounds(thing);
                morton(((low.midpoint(high) - min) * scale).as_uvec3())
            });
        }
        let pieces =
            things.chunks(per_piece).map(|piece| bounds_of(piece.iter().flat_map(&bounds)));
        Self { count: things.len(), per_piece, bounds: pieces.collect(), runs: Default::default() }
    }

    /// Finds the runs. With no `views`, all of it shows.
    pub fn cull(&mut self, view: usize, views: Option<&Views>, cut: f32) {
        let runs = &mut self.runs[view];
        runs.clear();
        for (index, &[min, max]) in self.bounds.iter().enumerate() {
            let shows = |views: &Views| {
                min.y <= cut && views.holds(view, min.midpoint(max), min.distance(max) / 2.0)
            };
            if views.is_none_or(shows) {
                let first = index * self.per_piece;
                runs.push(first as u32..self.count.min(first + self.per_piece) as u32);
            }
        }
        let mut gap = 0;
        while gap == 0 || runs.len() > MOST_RUNS {
            runs.dedup_by(|next, run| {
                let joins = next.start - run.end <= gap;
                if joins {
                    run.end = next.end;
                }
                joins
            });
            gap = (2 * gap).max(self.per_piece as u32);
        }
    }

    /// The middle of each, for sorting by depth.
    pub fn middle_of(&self, thing: u32) -> Vec3 {
        let [min, max] = self.bounds[thing as usize / self.per_piece];
        min.midpoint(max)
    }

    /// Some things, cut where one piece ends and the next starts.
    pub fn split(&self, things: Range<u32>) -> impl Iterator<Item = Range<u32>> + use<> {
        let per_piece = self.per_piece;
        things
            .clone()
            .step_by(per_piece)
            .map(move |first| first..things.end.min(first + per_piece as u32))
    }
}
