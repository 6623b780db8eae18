//! How far each part of the map is from any wall, on any floor. It is never too much, and only saves work.

use glam::Vec2;

use super::geometry::{box_of, distance_to_segment};

/// Metres beyond which it does not tell: a little more than avoidance looks by default.
const FURTHEST: f32 = 3.9;
const STEPS_PER_METRE: f32 = 64.0;
/// Metres. More than the rounding of a position at the edge of the world.
const MARGIN: f32 = 0.02;
/// Metres across the finest cell. Cells are coarser where there would be too many for the level's detail.
const FINEST: f32 = 0.5;
const CELLS_PER_TRIANGLE: usize = 256;
const FEWEST_CELLS: usize = 1 << 12;
const MOST_CELLS: usize = 1 << 22;

/// A byte for each cell of a grid. The default has none, and so promises nothing.
#[derive(Clone, Debug, Default)]
pub(super) struct Openness {
    origin: Vec2,
    per_metre: f32,
    size: [usize; 2],
    cells: Vec<u8>,
}

impl Openness {
    /// For a level of so many triangles that has no walls yet.
    pub fn new([min, max]: [Vec2; 2], triangles: usize) -> Self {
        let extent = (max - min).max(Vec2::ZERO);
        let most = (CELLS_PER_TRIANGLE * triangles).clamp(FEWEST_CELLS, MOST_CELLS) as f32;
        let cell = (extent.element_product() / most).sqrt().max(extent.max_element() / most);
        let per_metre = 1.0 / cell.max(FINEST);
        let size = extent.to_array().map(|metres| (metres * per_metre) as usize + 1);
        let cells = vec![(FURTHEST * STEPS_PER_METRE) as u8; size[0] * size[1]];
        Self { origin: min, per_metre, size, cells }
    }

    #[inline(always)]
    fn cell_of(&self, point: Vec2) -> [usize; 2] {
        let [column, row] = ((point - self.origin) * self.per_metre).to_array();
        [(column as usize).min(self.size[0] - 1), (row as usize).min(self.size[1] - 1)]
    }

    pub fn add_wall(&mut self, [from, to]: [Vec2; 2]) {
        let cell = 1.0 / self.per_metre;
        let slack = cell * std::f32::consts::FRAC_1_SQRT_2 + MARGIN;
        // One box round a long, slanting wall would hold far more than its surroundings.
        let parts = (from.distance(to) / (4.0 * FURTHEST.max(cell))).ceil().max(1.0);
        for part in 0..parts as usize {
            let ends = [part, part + 1].map(|end| from + (to - from) * (end as f32 / parts));
            let [min, max] = box_of(ends);
            let [first, last] = [min - FURTHEST, max + FURTHEST].map(|own| self.cell_of(own));
            for row in first[1]..=last[1] {
                for column in first[0]..=last[0] {
                    let middle = self.origin + (Vec2::new(column as f32, row as f32) + 0.5) * cell;
                    let metres = distance_to_segment(middle, ends) - slack;
                    let own = &mut self.cells[row * self.size[0] + column];
                    *own = (*own).min((metres * STEPS_PER_METRE) as u8);
                }
            }
        }
    }

    /// Metres from a point of the level within which there is surely no wall.
    #[inline(always)]
    pub fn at(&self, point: Vec2) -> f32 {
        if self.cells.is_empty() {
            return 0.0;
        }
        let [column, row] = self.cell_of(point);
        f32::from(self.cells[row * self.size[0] + column]) * (1.0 / STEPS_PER_METRE)
    }
}

#[cfg(test)]
mod tests {
    use teem_table::random::Random;

    use super::*;

    #[test]
    fn openness_never_promises_more_room_than_there_is_and_in_the_open_promises_most() {
        let mut random = Random(1);
        for (side, corner) in [(30.0, 0.0), (300.0, -150.0), (900.0, 19_000.0)] {
            let mut point = || Vec2::new(random.unit(), random.unit()) * side + corner;
            let walls: [[Vec2; 2]; 6] = std::array::from_fn(|_| [point(), point()]);
            let mut openness = Openness::new([Vec2::splat(corner), Vec2::splat(corner + side)], 50);
            walls.iter().for_each(|&wall| openness.add_wall(wall));
            let cell = 1.0 / openness.per_metre;
            for _ in 0..20_000 {
                let here = point();
                let away = walls.map(|wall| distance_to_segment(here, wall));
                let room = away.into_iter().fold(FURTHEST, f32::min);
                let promised = openness.at(here);
                assert!(promised <= room && promised > room - 1.5 * cell, "{promised} for {room}");
            }
        }
    }
}
