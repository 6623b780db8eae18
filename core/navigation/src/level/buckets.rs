//! A grid that finds the triangles near a point.

use glam::{UVec2, Vec2};

use super::geometry::box_of_triangle;

/// Entries for each triangle, and entries besides, beyond which the cells are made larger.
const ENTRIES_EACH: u64 = 32;
const SPARE_ENTRIES: u64 = 1 << 20;

/// About one cell per triangle, so that its size follows the level's detail and not its extent.
#[derive(Clone, Debug, Default)]
pub(super) struct Buckets {
    pub min: Vec2,
    pub max: Vec2,
    cell: f32,
    size: UVec2,
    starts: Vec<u32>,
    triangles: Vec<u32>,
}

impl Buckets {
    pub fn new(triangles: impl Iterator<Item = [Vec2; 3]>) -> Self {
        Self::of_boxes(triangles.map(box_of_triangle).collect())
    }

    /// For shapes of any kind, from the least and the greatest corner of each.
    pub fn of_boxes(boxes: Vec<[Vec2; 2]>) -> Self {
        let [min, max] = boxes
            .iter()
            .fold([Vec2::MAX, Vec2::MIN], |[min, max], ends| [min.min(ends[0]), max.max(ends[1])]);
        let extent = (max - min).max(Vec2::splat(0.01));
        let count = boxes.len().max(1) as f32;
        let covered: f32 = boxes.iter().map(|ends| (ends[1] - ends[0]).element_product()).sum();
        // Long, thin triangles have large boxes, and would each fill too many small cells.
        let cell = (extent.element_product().max(covered / 8.0) / count)
            .sqrt()
            .max(extent.max_element() / count);
        let with_cell = |cell: f32| Self {
            min,
            max,
            cell,
            size: (extent / cell).as_uvec2() + 1,
            ..Self::default()
        };
        let mut buckets = with_cell(cell);
        let most = ENTRIES_EACH * boxes.len() as u64 + SPARE_ENTRIES;
        // Those that run along an axis have boxes of no area, and still cross many cells.
        while boxes.iter().map(|&ends| buckets.cell_count(ends)).sum::<u64>() > most {
            buckets = with_cell(2.0 * buckets.cell);
        }

        let mut starts = vec![0; buckets.size.element_product() as usize + 1];
        for cell in boxes.iter().flat_map(|&ends| buckets.cells(ends)) {
            starts[cell as usize] += 1;
        }
        for cell in 1..starts.len() {
            starts[cell] += starts[cell - 1];
        }
        // Each cell is filled from its end, which leaves its start.
        let mut triangles = vec![0; starts[starts.len() - 1] as usize];
        for (triangle, &ends) in boxes.iter().enumerate().rev() {
            for cell in buckets.cells(ends) {
                starts[cell as usize] -= 1;
                triangles[starts[cell as usize] as usize] = triangle as u32;
            }
        }
        buckets.starts = starts;
        buckets.triangles = triangles;
        buckets
    }

    #[inline]
    fn cell_of(&self, point: Vec2) -> UVec2 {
        ((point - self.min) / self.cell).as_uvec2().min(self.size - 1)
    }

    fn cell_count(&self, ends: [Vec2; 2]) -> u64 {
        let [low, high] = ends.map(|end| self.cell_of(end));
        (high.saturating_sub(low) + 1).as_u64vec2().element_product()
    }

    fn cells(&self, ends: [Vec2; 2]) -> impl Iterator<Item = u32> + use<> {
        let [low, high] = ends.map(|end| self.cell_of(end));
        let width = self.size.x;
        (low.y..=high.y)
            .flat_map(move |row| (low.x..=high.x).map(move |column| row * width + column))
    }

    /// Every triangle that may touch the box. Some come more than once.
    pub fn near(&self, ends: [Vec2; 2]) -> impl Iterator<Item = u32> {
        self.cells(ends).flat_map(|cell| self.in_cell(cell))
    }

    #[inline]
    fn in_cell(&self, cell: u32) -> impl Iterator<Item = u32> {
        let range = self.starts[cell as usize] as usize..self.starts[cell as usize + 1] as usize;
        self.triangles[range].iter().copied()
    }
}
