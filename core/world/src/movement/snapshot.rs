//! Movement's part of a snapshot.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use teem_navigation::avoid::HULL_PRIORITY;
use teem_navigation::level::geometry::Polygon;
use teem_navigation::level::{Barrier, NONE, Numbering, add_barriers};
use teem_navigation::motion::journey::{Journey, mode};
use teem_navigation::motion::{Steering, aim};
use teem_navigation::route::{Planner, Plans, Way};
use teem_table::Columns;
use teem_table::body::Body;
use teem_table::error::{Error, damaged, require};

use super::{BarrierId, LinkRide, MovementState, SteeredColumns, mesh_of};
use crate::ranges::{PRIORITIES, SPEEDS};
use crate::snapshot::Restoring;
use crate::snapshot::plausible::{LARGEST_NUMBER, are_moderate};
use crate::{Area, Goal, Movement};

/// Metres by which two bakes of the same ground may differ.
const ROUNDING: f32 = 0.001;

/// Settings that were stored for the first model of walking. Its `pedestrian` preset becomes today's, as its numbers
/// would now make a far quicker crowd. Settings of the user's own stay.
pub(crate) fn migrate_preset(stored: Movement) -> Movement {
    let Movement { horizon, range, response, time_gap, keep_right, routing, .. } = stored;
    if [horizon, range, response, time_gap, keep_right] != [1.0, 2.5, 0.6, 0.5, 0.4] {
        return stored;
    }
    let mut movement = Movement::pedestrian();
    movement.routing = routing;
    movement
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedBarrier {
    id: BarrierId,
    polygon: Vec<[f32; 2]>,
    floor: Option<f32>,
    closed: bool,
}

impl MovementState {
    pub fn saved_barriers(&self) -> Vec<SavedBarrier> {
        let barriers = mesh_of(&self.level).into_iter().flat_map(|mesh| mesh.barriers());
        let saved = barriers.map(|(id, barrier)| SavedBarrier {
            id: BarrierId(id),
            polygon: barrier.polygon.0.iter().map(|&point| point.into()).collect(),
            floor: barrier.floor,
            closed: barrier.closed,
        });
        saved.collect()
    }

    /// Adds them to a level that has none yet.
    pub fn restore_barriers(
        &mut self,
        saved: &[SavedBarrier],
        numbering: &Numbering,
    ) -> Result<(), Error> {
        let ids = saved.iter().map(|barrier| barrier.id.0);
        require(ids.chain([self.barriers_added]).is_sorted_by(|a, b| a < b), "barriers")?;
        let Some(level) = &mut self.level else { return require(saved.is_empty(), "barriers") };
        let barrier = |saved: &SavedBarrier| {
            let polygon = Polygon::new("", &saved.polygon)?;
            Ok((saved.id.0, Barrier { polygon, floor: saved.floor, closed: saved.closed }))
        };
        let barriers: Result<Vec<_>, Error> = saved.iter().map(barrier).collect();
        barriers
            .and_then(|barriers| add_barriers(level, barriers, numbering))
            .map_err(|_| damaged("barriers"))
    }

    pub fn restore_routes(&mut self, plans: Plans, rides: Vec<LinkRide>) -> Result<(), Error> {
        require(rides.iter().all(|ride| ride.is_plausible(mesh_of(&self.level))), "links")?;
        self.rides = rides;
        self.planner =
            Planner::restore(plans, mesh_of(&self.level)).ok_or_else(|| damaged("routes"))?;
        require(
            self.planner
                .legs
                .iter()
                .flat_map(|leg| &leg.areas)
                .all(|region| is_plausible_area(&region.bounds())),
            "routes",
        )
    }
}

impl SteeredColumns {
    /// Makes restored rows suit this world.
    pub fn fit(&mut self, bodies: &mut Columns<Body>, restoring: &Restoring) -> Result<(), Error> {
        let mut rows = 0..;
        self.steering.fit("steering", |steering| {
            let Some((mesh, row)) = restoring.mesh.zip(rows.next()) else {
                return is_plausible_steering(steering);
            };
            if !restoring.is_same_bake {
                bodies.edit(row, |body| {
                    let [x, y, z] = body.position;
                    let place = mesh.locate_anywhere([x, z].into(), y);
                    steering.surface = place.map_or(NONE, |place| place.triangle);
                    // Another bake may have had ground where this one has none.
                    if let Some(position) = place.map(|place| mesh.position(place))
                        && Vec3::from(position).distance(body.position.into()) > ROUNDING
                    {
                        body.position = position;
                    }
                });
            }
            is_plausible_steering(steering) && (steering.surface as usize) < mesh.triangles.len()
        })?;
        let ends = restoring.mesh.map_or(0, |mesh| mesh.links.ends());
        let mesh = if restoring.is_same_bake { restoring.mesh } else { None };
        if mesh.is_none() {
            self.ways = None;
        }
        let is_plausible = |way: &Way| mesh.is_some_and(|mesh| way.is_plausible(mesh));
        require(self.ways.iter().flatten().all(is_plausible), "way")?;
        self.journeys.stored.fit("journey", |journey| {
            if mesh.is_none() {
                journey.drop_way();
            }
            is_plausible_journey(journey, restoring.legs)
                && (journey.link == NONE || (journey.link as usize) < ends)
        })
    }
}

pub(crate) fn is_plausible_steering(steering: &Steering) -> bool {
    let Steering { aim_kind, speed, pace, footing, priority, stall, course, carry, .. } = *steering;
    aim_kind <= aim::POINT
        && (aim_kind != aim::DIRECTION || steering.aim.iter().all(|part| part.abs() < 2.0))
        && SPEEDS.contains(&speed)
        && (0.0..=LARGEST_NUMBER as f32).contains(&(speed * pace * footing))
        && PRIORITIES.contains(&priority)
        && (0.0..=HULL_PRIORITY).contains(&steering.claimed_priority)
        && are_moderate(&[&steering.aim, &course, &carry, &[pace, footing, stall]])
}

/// In a world whose routes have this many legs.
pub(crate) fn is_plausible_journey(journey: &Journey, legs: usize) -> bool {
    let Journey { leg, area, range, distance, inward, lag, .. } = *journey;
    journey.mode <= mode::JOIN
        && (0.0..=1.0).contains(&lag)
        && ((leg as usize) < legs || leg == NONE && journey.mode != mode::PASS)
        && are_moderate(&[area.as_flattened(), range.as_flattened(), &inward, &[distance]])
}

fn is_plausible_area(Area { min, max, floor }: &Area) -> bool {
    min.cmple(*max).all()
        && are_moderate(&[&min.to_array(), &max.to_array(), &[floor.unwrap_or(0.0)]])
}

/// In a world whose routes have this many legs. A leader may have gone.
pub(crate) fn is_plausible_goal(goal: &Goal, legs: usize) -> bool {
    match *goal {
        Goal::Reach(own) | Goal::Exit(own) | Goal::Wander(own) | Goal::Approach(own) => {
            is_plausible_area(&own)
        }
        _ => teem_navigation::route::check_goal(goal, None, legs).is_ok(),
    }
}
