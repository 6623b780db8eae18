//! Bodies that newcomers must keep clear of, in grids that take no memory for empty ground.

use std::collections::{BTreeMap, HashMap};

use crate::levels::same_floor;

#[derive(Clone, Copy, Debug)]
struct Body {
    position: [f32; 3],
    radius: f32,
    /// The one before it in its cell.
    earlier: Option<u32>,
}

/// Those of like size, none of which is wider than a cell.
#[derive(Clone, Debug, Default)]
struct Grid {
    /// Metres.
    cell: f32,
    /// For each cell that has any, its latest body.
    latest: HashMap<[i32; 2], u32>,
    bodies: Vec<Body>,
}

impl Grid {
    fn cell_of(&self, [x, _, z]: [f32; 3], offset: f32) -> [i32; 2] {
        [x, z].map(|part| ((part + offset) / self.cell).floor() as i32)
    }

    fn bodies_in(&self, cell: [i32; 2]) -> impl Iterator<Item = &Body> {
        let body = |index: u32| &self.bodies[index as usize];
        std::iter::successors(self.latest.get(&cell).copied().map(body), move |later| {
            later.earlier.map(body)
        })
    }

    fn has_room(&self, position: [f32; 3], radius: f32) -> bool {
        let is_clear = |body: &Body| {
            let x = body.position[0] - position[0];
            let z = body.position[2] - position[2];
            let reach = radius + body.radius;
            x * x + z * z >= reach * reach || !same_floor(Some(body.position[1]), position[1])
        };
        let reach = radius + self.cell / 2.0;
        if (2.0 * reach / self.cell).powi(2) > self.bodies.len() as f32 {
            return self.bodies.iter().all(is_clear);
        }
        let [left, near] = self.cell_of(position, -reach);
        let [right, far] = self.cell_of(position, reach);
        let cells = (near..=far).flat_map(|row| (left..=right).map(move |column| [column, row]));
        cells.flat_map(|cell| self.bodies_in(cell)).all(is_clear)
    }
}

/// A grid for each doubling of size, so that one large body slows nothing.
#[derive(Clone, Debug, Default)]
pub(super) struct Bodies(BTreeMap<u32, Grid>);

impl Bodies {
    fn grid_for(&mut self, radius: f32) -> &mut Grid {
        /// Cells are powers of two of this many metres.
        const UNIT: f32 = 1.0 / 64.0;
        let units = ((2.0 * radius / UNIT).ceil() as u32).next_power_of_two();
        self.0.entry(units).or_insert_with(|| Grid { cell: units as f32 * UNIT, ..Grid::default() })
    }

    pub fn add(&mut self, position: [f32; 3], radius: f32) {
        let grid = self.grid_for(radius);
        let earlier = grid.latest.insert(grid.cell_of(position, 0.0), grid.bodies.len() as u32);
        grid.bodies.push(Body { position, radius, earlier });
    }

    /// Takes back the last `count` that were added, which all had this radius.
    pub fn take_back(&mut self, count: usize, radius: f32) {
        let grid = self.grid_for(radius);
        for body in grid.bodies.split_off(grid.bodies.len() - count).into_iter().rev() {
            let cell = grid.cell_of(body.position, 0.0);
            match body.earlier {
                Some(earlier) => grid.latest.insert(cell, earlier),
                None => grid.latest.remove(&cell),
            };
        }
    }

    pub fn clear(&mut self) {
        for grid in self.0.values_mut() {
            grid.latest.clear();
            grid.bodies.clear();
        }
    }

    /// Whether a body there would overlap none of them.
    pub fn have_room(&self, position: [f32; 3], radius: f32) -> bool {
        self.0.values().all(|grid| grid.has_room(position, radius))
    }
}
