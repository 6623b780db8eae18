//! A run from above, for matplotlib to draw.

use pyo3::prelude::*;
use teem::studies::{Marking, Simulation, TrackPlot};

use crate::arrays::Values;

/// Metres between the samples of a map.
const CELL: f32 = 0.1;
/// The most samples along a map's side. A larger map has them further apart.
const MOST_CELLS: f32 = 600.0;

#[derive(IntoPyObject)]
struct Mark {
    name: String,
    is_goal: bool,
    outline: Values,
}

#[derive(IntoPyObject)]
pub struct Storey {
    height: f32,
    /// Both ends of each.
    walls: Values,
    marks: Vec<Mark>,
    tracks: Vec<Values>,
    /// The least and the greatest x of the maps, and then z.
    extent: (f32, f32, f32, f32),
    /// The maps have so many rows, along z, and so many columns.
    shape: (usize, usize),
    density: Values,
    congestion: Values,
}

/// One for each floor that anyone was on, from the lowest up.
pub fn storeys(plot: &TrackPlot, simulation: &Simulation) -> Vec<Storey> {
    let level = simulation.world().level();
    let inventory = level.map(|level| level.inventory());
    let mut markings = Vec::new();
    for marking in simulation.scenario().markings() {
        let floor = level.and_then(|level| marking.floor(level));
        markings.push((marking, floor));
    }
    let [min, max] = plot.extent().corners();
    let size = [max[0] - min[0], max[1] - min[1]];
    let cell = CELL.max(size[0].max(size[1]) / MOST_CELLS);
    let [columns, rows] = size.map(|side| ((side / cell).ceil() as usize).max(1));
    let middle = |axis: usize, index: usize| min[axis] + (index as f32 + 0.5) * cell;
    let samples =
        || (0..rows * columns).map(|at| [middle(0, at % columns), middle(1, at / columns)]);
    let storey = |floor: usize| {
        let walls = level.into_iter().flat_map(|level| level.walls_on(floor)).flatten();
        let marks = markings.iter().filter(|(_, own)| own.is_none_or(|own| own == floor));
        let mark = |(marking, _): &(Marking, _)| Mark {
            name: marking.name().into(),
            is_goal: matches!(marking, Marking::Goal(_)),
            outline: Values::Pairs(marking.outline()),
        };
        let own = inventory.as_ref().and_then(|inventory| inventory.floors.get(floor));
        Storey {
            height: own.map_or(0.0, |floor| floor.height),
            walls: Values::Pairs(walls.map(|[x, _, z]| [x, z]).collect()),
            marks: marks.map(mark).collect(),
            tracks: plot.tracks(floor).into_iter().map(Values::Pairs).collect(),
            extent: (min[0], min[0] + columns as f32 * cell, min[1], min[1] + rows as f32 * cell),
            shape: (rows, columns),
            density: Values::floats(samples().map(|point| plot.peak_density(floor, point))),
            congestion: Values::floats(samples().map(|point| plot.congested_time(floor, point))),
        }
    };
    let floors = plot.floors();
    if floors.is_empty() { vec![storey(0)] } else { floors.into_iter().map(storey).collect() }
}
