//! Whether a group's keys about formations, companions, queues and seats go together.

use super::Group;
use crate::checks::{check_range, unknown};
use crate::limits;
use crate::scenario::schema::File;
use crate::scenario::schema::fault::{Fault, at, refuse};

impl Group {
    /// The keys that are set, of those that put its members together.
    fn party_keys(&self) -> Vec<&'static str> {
        let keys = [
            ("formation", self.formation.is_some()),
            ("companions", self.companions.is_some()),
            ("accompany", self.accompany.is_some()),
        ];
        keys.into_iter().filter(|key| key.1).map(|key| key.0).collect()
    }

    /// Whether it has no goal, but leaves the world once it is served.
    pub fn leaves_from_queue(&self) -> bool {
        self.queues_first() && self.aim_keys().next().is_none()
    }

    /// Whether it goes through a queue on the way to a goal of its own, or out of the world.
    pub fn queues_first(&self) -> bool {
        self.queue.is_some() && (self.aim_keys().next().is_some() || self.leaves())
    }
}

impl File {
    /// The indices of the groups that the one with this index accompanies.
    pub fn accompanied(&self, index: usize) -> impl Iterator<Item = usize> + Clone {
        let name = self.groups[index].accompany.as_ref();
        (0..index).filter(move |&other| name.is_some() && self.groups[other].name.as_ref() == name)
    }

    /// Checks the group with this index.
    pub fn check_company(&self, index: usize) -> Result<(), Fault> {
        let group = &self.groups[index];
        self.check_parties(index)?;
        if let Some(names) = &group.enemies {
            at("enemies", self.group_bits(names))?;
        }
        at("columns", self.amounts(&group.columns))?;
        if let Some(name) = &group.queue {
            at("queue", self.queue_tag(name))?;
        }
        if let Some(name) = &group.seat {
            at("seat", self.seat_tag(name))?;
        }
        if let Some(keys) = &group.hull {
            at("hull", keys.hull().check())?;
        }
        let heading = group.heading.unwrap_or(0.0);
        at("heading", check_range("heading", heading, -limits::ANGLE, limits::ANGLE))?;
        if group.seat.is_some()
            && (group.queue.is_some() || group.aim_keys().next().is_some() || group.leaves())
        {
            return refuse(
                "seat",
                "cannot go with another goal, or with leaving; to do one after the other, write a behaviour",
            );
        }
        if group.queues_first() && group.behaviour.is_some() {
            return refuse(
                "queue",
                "cannot go with both a goal and a behaviour; give one of its states the queue",
            );
        }
        if group.model.is_some() && group.character.is_some() {
            return refuse("model", "cannot go with character");
        }
        if group.stand_ground && (group.flock.is_some() || group.attach.is_some()) {
            return refuse("stand_ground", "cannot go with flock or attach");
        }
        if group.formation.is_none() && group.orders.iter().any(|order| order.is_for_formations()) {
            return refuse(
                "order",
                "can have march or formation only in a group that has a formation",
            );
        }
        Ok(())
    }

    fn check_parties(&self, index: usize) -> Result<(), Fault> {
        let group = &self.groups[index];
        let key = match group.party_keys()[..] {
            [] => return Ok(()),
            [key] => key,
            [first, .., last] => return refuse(last, &format!("cannot go with {first}")),
        };
        if group.rate.is_some() || group.flock.is_some() || group.attach.is_some() {
            return refuse(key, "cannot go with rate, flock or attach");
        }
        if let Some(size) = group.companions {
            at(key, size.check())?;
        }
        if let Some(keys) = &group.formation {
            let own = group.aim_keys().find(|key| ["own_goals", "opposite"].contains(key));
            if let Some(other) = own
                .or(group.queue.as_ref().map(|_| "queue"))
                .or(group.seat.as_ref().map(|_| "seat"))
            {
                return refuse(
                    key,
                    &format!("cannot go with {other}, which is for each member alone"),
                );
            }
            let formation = at(key, keys.formation(group.radius(&self.movement())))?;
            at(key, keys.march(crate::Goal::Stand))?;
            let largest = keys.size.unwrap_or(usize::MAX).min(group.size());
            at(key, formation.positions(largest, [0.0; 3], 0.0))?;
        }
        let Some(name) = &group.accompany else { return Ok(()) };
        if self.accompanied(index).next().is_none() {
            let earlier = self.groups[..index].iter().filter_map(|other| other.name.as_deref());
            return Err((key, unknown("earlier group named", name, earlier)));
        }
        let can_lead = |other: &Group| {
            other.party_keys().is_empty() && other.rate.is_none() && other.feed.is_none()
        };
        if group.feed.is_some()
            || !self.accompanied(index).all(|other| can_lead(&self.groups[other]))
        {
            return refuse(
                key,
                "needs a group with no rate, formation or companions of its own, and neither can have a feed",
            );
        }
        if group.aim_keys().next().is_some() || group.queue.is_some() || group.seat.is_some() {
            return refuse(key, "cannot go with a goal, as they go where their leaders do");
        }
        Ok(())
    }
}
