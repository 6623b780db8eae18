//! Where characters are sent.

use pyo3::prelude::*;
use teem::movement::{Area, Region, Route, RouteId};
use teem::{Column, Goal, Handle, World};

use crate::arrays::Values;
use crate::columns::replace;
use crate::errors::argument;

/// Metres either way from a point of one's own that count as at it.
const REACH: f32 = 0.25;

/// Python's `Shape`.
#[derive(FromPyObject)]
pub struct Shape {
    pub corners: Vec<[f32; 2]>,
    pub height: Option<f32>,
}

/// A route to the quickest of some areas, which ends as `keyword` does in a scenario.
pub fn add_route(world: &mut World, keyword: &str, areas: &[Shape]) -> PyResult<u64> {
    let region = |area: &Shape| {
        let region = Region::polygon(&area.corners).map_err(|error| argument(keyword, error))?;
        Ok(match area.height {
            Some(height) => region.on_floor(height),
            None => region,
        })
    };
    let route = Route::new().to_nearest(areas.iter().map(region).collect::<PyResult<Vec<_>>>()?);
    let route = match keyword {
        "exits" => route.then_leave(),
        "wander" => route.then_wander(),
        _ => route,
    };
    world.add_route(&route).map(RouteId::to_bits).map_err(|error| argument(keyword, error))
}

/// Python's `Goals`. With none of them, everyone stands.
#[derive(FromPyObject)]
pub struct Goals {
    /// The argument that they came from.
    keyword: String,
    route: Option<u64>,
    directions: Option<Values>,
    points: Option<Values>,
}

fn area_around([x, z]: [f32; 2]) -> Area {
    Area::new([x - REACH, z - REACH], [x + REACH, z + REACH])
}

impl Goals {
    fn each(&self, count: usize) -> Vec<Goal> {
        match (self.route, &self.directions, &self.points) {
            (Some(route), ..) => vec![Goal::Route(RouteId::from_bits(route)); count],
            (_, Some(Values::Pairs(directions)), _) => {
                directions.iter().copied().map(Goal::Direction).collect()
            }
            (.., Some(Values::Pairs(points))) => {
                points.iter().map(|&point| Goal::Reach(area_around(point))).collect()
            }
            (.., Some(Values::Vectors(points))) => points
                .iter()
                .map(|&[x, y, z]| Goal::Reach(area_around([x, z]).on_floor(y)))
                .collect(),
            _ => vec![Goal::Stand; count],
        }
    }

    /// One for each of so many, unless the world refuses any.
    pub fn checked(&self, world: &World, count: usize) -> PyResult<Vec<Goal>> {
        let goals = self.each(count);
        for (index, goal) in goals.iter().enumerate() {
            let blame = |error| argument(format!("{}[{index}]", self.keyword), error);
            world.check_goal(goal).map_err(blame)?;
        }
        Ok(goals)
    }

    pub fn give(&self, world: &mut World, handles: Option<&[Handle]>) -> PyResult<()> {
        let goals = self.checked(world, handles.map_or(world.len(), <[_]>::len))?;
        replace(world, Column::GOAL, handles, &goals)
            .map_err(|error| argument(&self.keyword, error))
    }
}
