//! The world's level and its routes.

use teem_navigation::level::{NONE, with_barriers_fixed};
use teem_navigation::route;
use teem_table::error::{Error, invalid};

use super::{mesh_of, stand};
use crate::table::Drive;
use crate::{Event, Goal, Level, Route, RouteId, World};

impl World {
    /// The level as it is now, with its closed barriers.
    pub fn level(&self) -> Option<&Level> {
        self.movement.level.as_ref()
    }

    /// Replaces the level, or with `None` leaves an open plane. Its barriers go with the old one. Steered characters are
    /// put on the nearest ground, keep their goals and find new ways.
    pub fn set_level(&mut self, level: Option<Level>) -> Result<(), Error> {
        let level = level.map(with_barriers_fixed);
        let mesh = mesh_of(&level);
        let mut places = Vec::new();
        for table in self.crowd.tables.iter().filter(|table| table.steering().is_some()) {
            for [x, y, z] in table.bodies.iter().map(|body| body.position) {
                let place = mesh.map(|mesh| {
                    mesh.locate_anywhere([x, z].into(), y)
                        .ok_or_else(|| invalid("the level", "has no ground to stand on"))
                });
                places.push(place.transpose()?);
            }
        }
        let mut places = places.into_iter();
        for table in self.crowd.tables.iter_mut().filter(|table| table.steering().is_some()) {
            for (row, place) in (0..table.rows()).zip(&mut places) {
                let mut body = table.bodies.get(row);
                let before = glam::Vec3::from(body.position);
                table.edit_steering(row, |steering| match mesh.zip(place) {
                    Some((mesh, place)) => stand(mesh, place, steering, &mut body.position),
                    None => {
                        steering.surface = NONE;
                        steering.footing = 1.0;
                    }
                });
                table.bodies.set(row, body);
                table.count_teleport(row, before.distance(body.position.into()) > body.radius);
                table.look_for_way_again(row);
                table.leave_link(row);
            }
            if let Drive::Steered(columns) = &mut table.drive {
                columns.ways = None;
            }
        }
        let leaving = self.movement.rides.drain(..).filter_map(|ride| ride.left(&self.crowd));
        self.events.pending.extend(leaving);
        self.movement.leavers.clear();
        self.movement.planner.set_level(mesh);
        self.movement.uncut.clone_from(&level);
        self.movement.level = level;
        self.groups.start_out_again(&self.movement);
        self.crowd.index.wake_everyone();
        self.reserve(self.len());
        Ok(())
    }

    /// Adds a route for [`Goal::Route`]. Those who take it share their searches.
    pub fn add_route(&mut self, route: &Route) -> Result<RouteId, Error> {
        let first = self.movement.planner.legs.len() as u32;
        let legs = route.legs(first, mesh_of(&self.movement.level))?;
        self.movement.planner.legs.extend(legs);
        Ok(RouteId(first))
    }

    /// Removes a route, unless a state of some kind's machine leads along it. Whoever is on it stands, with
    /// [`Event::Unreachable`]. Its id is then refused for good.
    pub fn remove_route(&mut self, route: RouteId) -> Result<(), Error> {
        self.check_goal(&Goal::Route(route))?;
        let legs = &mut self.movement.planner.legs;
        let first = (route.0 as usize).saturating_sub(legs[route.0 as usize].stage as usize);
        let end = first + 1 + legs[first + 1..].iter().take_while(|leg| leg.stage > 0).count();
        let is_on_it = |goal: &Goal| matches!(goal, Goal::Route(own) if (first..end).contains(&(own.0 as usize)));
        if self
            .crowd
            .tables
            .iter()
            .any(|table| table.behaviour.machines.machine().goals().any(|goal| is_on_it(&goal)))
        {
            return Err(invalid("the route", "is the goal of a state; remove its kind first"));
        }
        for leg in &mut legs[first..end] {
            leg.is_removed = true;
        }
        self.groups.give_up_goals(is_on_it, &self.movement, &self.crowd, &mut self.events);
        for table in &mut self.crowd.tables {
            let own_goals = table.behaviour.own_goals.iter_mut().flatten();
            for goal in own_goals.filter(|goal| is_on_it(goal)) {
                *goal = Goal::Stand;
            }
            for row in 0..table.rows() {
                if table.intent(row).is_some_and(|intent| is_on_it(&intent.goal)) {
                    table.set_goal(row, Goal::Stand, &self.movement.planner);
                    self.events.pending.push(Event::Unreachable { character: table.handles[row] });
                }
            }
        }
        Ok(())
    }

    /// Whether a goal would be accepted: its numbers, its leader or threat, and that it is on the level.
    pub fn check_goal(&self, goal: &Goal) -> Result<(), Error> {
        let is_removed = |route: RouteId| {
            self.movement.planner.legs.get(route.0 as usize).is_some_and(|leg| leg.is_removed)
        };
        match *goal {
            Goal::Follow(other, _) | Goal::Flee(other, _) => _ = self.crowd.slots.find(other)?,
            Goal::Route(route) if is_removed(route) => {
                return Err(invalid("the route", "has been removed"));
            }
            _ => {}
        }
        route::check_goal(goal, mesh_of(&self.movement.level), self.movement.planner.legs.len())
    }

    /// How many steps of route search the last step took. It never exceeds
    /// [`WorldSettings::search_budget`](crate::WorldSettings::search_budget).
    pub fn search_steps(&self) -> u32 {
        self.movement.planner.searches.steps
    }
}
