//! Whether a group's keys go together.

use super::{Group, OnArrival};
use crate::checks::check_range;
use crate::limits;
use crate::scenario::schema::fault::{Fault, at, refuse};

impl Group {
    pub fn check(&self) -> Result<(), Fault> {
        self.check_start()?;
        self.check_areas()?;
        match self.aim_keys().collect::<Vec<_>>()[..] {
            [] | [_] | ["goal" | "exits", "waypoints"] => {}
            [first, .., last] => return refuse(last, &format!("cannot go with {first}")),
        }
        self.check_choices()?;
        if self.direction.is_some_and(|direction| direction.ground == [0.0; 2]) {
            return refuse("direction", "points nowhere");
        }
        if self.on_arrival == Some(OnArrival::Repeat)
            && self.waypoints.len() + usize::from(self.goal.is_some() || self.exits.is_some()) < 2
        {
            return refuse("on_arrival", "can only be \"repeat\" with waypoints to go round");
        }
        if self.rate.is_some() && (self.area.is_none() || self.feed.is_some()) {
            return refuse("rate", "needs an area, and cannot go with a feed");
        }
        if self.feed.is_some() && (self.race || self.script.is_some()) {
            return refuse("feed", "cannot go with race or script");
        }
        self.own_people().check()?;
        if !self.mix.is_empty() && self.mix.iter().all(|people| people.share == 0.0) {
            return refuse("mix", "has no share above 0");
        }
        if self.one_of.iter().any(Vec::is_empty) {
            return refuse("one_of", "has a list with nothing to choose from");
        }
        at("rate", check_range("rate", self.rate.unwrap_or(1.0), 1e-4, 1e6))?;
        at("ring", check_range("ring", self.ring.unwrap_or(1.0), 0.0, limits::EXTENT))?;
        if let Some(feed) = &self.feed {
            at("feed", feed.check())?;
        }
        if self.items.len() > limits::ITEM_SLOTS {
            return refuse("items", "has more than the four slots");
        }
        match self.aim_keys().find(|key| ["flock", "attach"].contains(key)) {
            Some(key) if self.feed.is_some() || self.rate.is_some() => {
                refuse(key, "cannot go with a feed or a rate")
            }
            _ => Ok(()),
        }
    }

    /// The keys that say how many there are, and where they start.
    fn check_start(&self) -> Result<(), Fault> {
        match (&self.positions, self.count, &self.area, self.ring) {
            (None, Some(_), Some(_), None)
            | (None, Some(_), None, Some(_))
            | (Some(_), None, None, None) => {}
            (None, Some(_), None, None) if self.accompany.is_some() => {}
            (Some(_), ..) => return refuse("positions", "cannot go with count, area or ring"),
            (None, None, ..) => {
                return refuse("count", "is missing: give count and area, or positions");
            }
            (None, Some(_), ..) => {
                return refuse("count", "needs either an area or a ring to spread over");
            }
        }
        Ok(())
    }

    fn check_areas(&self) -> Result<(), Fault> {
        let areas = [
            ("area", &self.area),
            ("goal", &self.goal),
            ("wander", &self.wander),
            ("own_goals", &self.own_goals),
        ];
        for (key, area) in areas {
            if let Some(area) = area {
                at(key, area.check(key))?;
            }
        }
        for waypoint in &self.waypoints {
            at("waypoints", waypoint.0.check("waypoints"))?;
        }
        for exit in self.exits.iter().flatten() {
            at("exits", exit.check("exits"))?;
        }
        Ok(())
    }

    /// The keys that say how it chooses its way.
    fn check_choices(&self) -> Result<(), Fault> {
        let exits = self.exits.as_ref().map_or(0, Vec::len);
        for (key, weights) in [("shares", &self.shares), ("known", &self.known)] {
            if let Some(weights) = weights.as_ref().filter(|weights| weights.len() != exits) {
                return refuse(
                    key,
                    &format!("has {} numbers, but there are {exits} exits", weights.len()),
                );
            }
        }
        if self.shares.is_some() && self.known.is_some() {
            return refuse("known", "cannot go with shares");
        }
        let has_route = self.goal.is_some() || self.exits.is_some() || !self.waypoints.is_empty();
        for (key, is_set) in [("routing", self.routing.is_some()), ("approach", self.approach)] {
            if is_set && !has_route {
                return refuse(key, "needs a goal, exits or waypoints");
            }
        }
        if self.own_goals.is_some() && self.rate.is_some() {
            return refuse("own_goals", "cannot go with a rate");
        }
        Ok(())
    }
}
