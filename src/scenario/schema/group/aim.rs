//! Where a group's keys send it.

use super::{Flee, Follow, Group, OnArrival};
use crate::movement::Region;
use crate::scenario::schema::RoutingKey;
use crate::scenario::schema::shapes::{AreaKeys, Destination};
use crate::{Goal, Route};

/// What a group's keys ask for.
pub enum Aim {
    Destination(Destination),
    Follow(Follow),
    Flee(Flee),
    /// Each to a spot of its own in a region, and whether to leave there.
    OwnGoals(Region, bool),
    /// Each to the point opposite its start, and whether to leave there.
    Opposite(bool),
    /// To the finish of the course, and the same.
    Race(bool),
}

impl Group {
    /// The keys that are set, of those that say where to go.
    pub fn aim_keys(&self) -> impl Iterator<Item = &'static str> {
        let keys = [
            ("goal", self.goal.is_some()),
            ("exits", self.exits.is_some()),
            ("waypoints", !self.waypoints.is_empty()),
            ("direction", self.direction.is_some()),
            ("wander", self.wander.is_some()),
            ("own_goals", self.own_goals.is_some()),
            ("follow", self.follow.is_some()),
            ("flee", self.flee.is_some()),
            ("opposite", self.opposite),
            ("race", self.race),
            ("flock", self.flock.is_some()),
            ("attach", self.attach.is_some()),
        ];
        keys.into_iter().filter(|key| key.1).map(|key| key.0)
    }

    /// The areas that it ends in.
    pub fn goals(&self) -> impl Iterator<Item = &Region> {
        self.goal.iter().chain(self.exits.iter().flatten()).map(|area| &area.0)
    }

    /// The way from a point to where it goes first, in radians, if its keys tell that.
    pub fn bearing(&self, [x, z]: [f32; 2]) -> Option<f32> {
        let first = self.waypoints.iter().map(|waypoint| &waypoint.0.0).chain(self.goals()).next();
        let towards = first.map(|region| {
            let [min, max] = region.bounds().corners();
            [x.min(max[0]).max(min[0]) - x, z.min(max[1]).max(min[1]) - z]
        });
        let [x, z] = self.direction.map(|direction| direction.ground).or(towards)?;
        Some(libm::atan2f(x, z))
    }

    /// Whether it leaves the world on arriving.
    pub fn leaves(&self) -> bool {
        self.end() == OnArrival::Leave
    }

    fn end(&self) -> OnArrival {
        let default = if self.exits.is_some() { OnArrival::Leave } else { OnArrival::Stop };
        self.on_arrival.unwrap_or(default)
    }

    pub fn aim(&self) -> Aim {
        let leaves = self.leaves();
        let needs_route = self.exits.is_some()
            || !self.waypoints.is_empty()
            || self.is_shortest()
            || self.approach;
        if let Some(area) = &self.own_goals {
            Aim::OwnGoals(area.0.clone(), leaves)
        } else if let Some(flee) = self.flee {
            Aim::Flee(flee)
        } else if needs_route {
            Aim::Destination(Destination::Route(self.route()))
        } else if let Some(goal) = &self.goal {
            Aim::Destination(if leaves { goal.exit() } else { goal.reach() })
        } else if let Some(direction) = self.direction {
            Aim::Destination(Destination::Goal(Goal::Direction(direction.ground)))
        } else if let Some(area) = &self.wander {
            Aim::Destination(area.wander())
        } else if let Some(follow) = self.follow {
            Aim::Follow(follow)
        } else if self.opposite {
            Aim::Opposite(leaves)
        } else if self.race {
            Aim::Race(leaves)
        } else {
            Aim::Destination(Destination::Goal(Goal::Stand))
        }
    }

    fn is_shortest(&self) -> bool {
        self.routing == Some(RoutingKey::Shortest)
    }

    /// Through its waypoints, to its goal or one of its exits.
    fn route(&self) -> Route {
        let region = |area: &AreaKeys| -> Region { area.0.clone() };
        let stages = self.waypoints.iter().map(|waypoint| &waypoint.0).chain(&self.goal);
        let route = stages.map(region).fold(Route::new(), Route::to);
        let exits = self.exits.iter().flatten().map(region);
        let route = match (&self.exits, &self.shares, &self.known) {
            (None, ..) => route,
            (_, Some(shares), _) => route.to_shares(exits.zip(shares.iter().copied())),
            (.., Some(chances)) => route.to_known(exits.zip(chances.iter().copied())),
            _ => route.to_nearest(exits),
        };
        let route = if self.is_shortest() { route.shortest() } else { route };
        let route = if self.approach { route.or_approach() } else { route };
        match self.end() {
            OnArrival::Stop => route,
            OnArrival::Leave => route.then_leave(),
            OnArrival::Repeat => route.then_repeat(),
        }
    }
}
