//! Movement's part of a snapshot.

use super::{BarrierId, MovementState, SteeredColumns, mesh_of};
use crate::snapshot::Setting;
use crate::snapshot::plausible::{LARGEST_NUMBER, are_moderate};
use crate::{Area, Goal, Level};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use teem_navigation::level::geometry::Polygon;
use teem_navigation::level::{BarrierShape, NONE};
use teem_navigation::motion::journey::{Journey, mode};
use teem_navigation::motion::{Steering, aim};
use teem_navigation::route::{Planner, Plans};
use teem_table::Columns;
use teem_table::body::Body;
use teem_table::error::{Error, damaged, require};
use teem_table::limits;

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedBarrier {
    id: BarrierId,
    polygon: Vec<[f32; 2]>,
    floor: Option<f32>,
    closed: bool,
}

impl MovementState {
    pub fn saved_barriers(&self) -> Vec<SavedBarrier> {
        let saved = self.barriers.iter().map(|(&id, (shape, closed))| SavedBarrier {
            id,
            polygon: shape.polygon.0.iter().map(|&point| point.into()).collect(),
            floor: shape.floor,
            closed: *closed,
        });
        saved.collect()
    }

    /// Cuts and closes a level that has no barriers yet.
    pub fn restore_barriers(
        &mut self,
        cuts: Vec<Vec<[f32; 2]>>,
        barriers: &[SavedBarrier],
    ) -> Result<(), Error> {
        let polygon =
            |points: &[[f32; 2]]| Polygon::new("", points).map_err(|_| damaged("barriers"));
        for &SavedBarrier { id, polygon: ref points, floor, closed } in barriers {
            self.barriers.insert(id, (BarrierShape { polygon: polygon(points)?, floor }, closed));
        }
        let has_changed = !cuts.is_empty() || !barriers.is_empty();
        if let Some(Level(mesh)) = self.level.as_mut().filter(|_| has_changed) {
            let mesh = Arc::make_mut(mesh);
            for points in &cuts {
                mesh.cut_along(&polygon(points)?).map_err(|_| damaged("barriers"))?;
            }
            mesh.close(
                self.barriers.values().filter(|barrier| barrier.1).map(|barrier| &barrier.0),
            );
        }
        self.cuts = cuts;
        Ok(())
    }

    pub fn restore_routes(&mut self, plans: Plans) -> Result<(), Error> {
        self.planner =
            Planner::restore(plans, mesh_of(&self.level)).ok_or_else(|| damaged("routes"))?;
        require(
            self.planner.legs.iter().flat_map(|leg| &leg.areas).all(is_plausible_area),
            "routes",
        )
    }
}

impl SteeredColumns {
    /// Makes restored rows suit this world.
    pub fn fit(&mut self, bodies: &Columns<Body>, setting: &Setting) -> Result<(), Error> {
        let mut bodies = bodies.iter();
        self.steering.fit("steering", |steering| {
            let Some((mesh, Body { position: [x, y, z], .. })) = setting.mesh.zip(bodies.next())
            else {
                return is_plausible_steering(steering);
            };
            if !setting.is_same_bake {
                let place = mesh.locate_anywhere([x, z].into(), y);
                steering.surface = place.map_or(NONE, |place| place.triangle);
            }
            is_plausible_steering(steering) && (steering.surface as usize) < mesh.triangles.len()
        })?;
        self.journeys.stored.fit("journey", |journey| is_plausible_journey(journey, setting.legs))
    }
}

fn is_plausible_steering(steering: &Steering) -> bool {
    let Steering { aim_kind, speed, pace, footing, priority, stall, course, carry, .. } = *steering;
    aim_kind <= aim::POINT
        && (aim_kind != aim::DIRECTION || steering.aim.iter().all(|part| part.abs() < 2.0))
        && (0.0..=limits::SPEED).contains(&speed)
        && (0.0..=LARGEST_NUMBER as f32).contains(&(speed * pace * footing))
        && (0.001..=1000.0).contains(&priority)
        && are_moderate(&[&steering.aim, &course, &carry, &[pace, footing, stall]])
}

/// In a world whose routes have this many legs.
fn is_plausible_journey(journey: &Journey, legs: usize) -> bool {
    let Journey { leg, area, range, distance, side, .. } = *journey;
    journey.mode <= mode::PARK
        && ((leg as usize) < legs || leg == NONE && journey.mode != mode::PASS)
        && are_moderate(&[area.as_flattened(), range.as_flattened(), &side, &[distance]])
}

fn is_plausible_area(Area { min, max, floor }: &Area) -> bool {
    min.cmple(*max).all()
        && are_moderate(&[&min.to_array(), &max.to_array(), &[floor.unwrap_or(0.0)]])
}

/// In a world whose routes have this many legs. A leader may have gone.
pub(crate) fn is_plausible_goal(goal: &Goal, legs: usize) -> bool {
    match *goal {
        Goal::Reach(own) | Goal::Exit(own) | Goal::Wander(own) => is_plausible_area(&own),
        _ => teem_navigation::route::check_goal(goal, None, legs).is_ok(),
    }
}
