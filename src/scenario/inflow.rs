//! A group that comes in at a rate.

use std::ops::Range;

use teem_table::error::invalid;
use teem_table::random::Random;
use teem_world::{Error, Goal, Handle, KindId, World};

use super::equipment::GroupEquipment;
use super::roster;
use super::schema::{Group, Rectangle};

/// Places that are tried for a newcomer in one tick. If all are taken, it waits for the next.
const TRIES: usize = 8;

/// What changes as a group comes in.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct Progress {
    /// The places among the simulation's handles that are still to be filled.
    pub ids: Range<usize>,
    /// How many are due.
    owed: f32,
    random: Random,
}

pub(super) struct Inflow {
    pub group: usize,
    kind: KindId,
    goal: Goal,
    equipment: GroupEquipment,
    pub progress: Progress,
    near: Vec<(Handle, f32)>,
}

fn draw_point(area: &Rectangle, random: &mut Random) -> [f32; 2] {
    [0, 1].map(|axis| random.between(area.min.ground[axis], area.max.ground[axis]))
}

impl Inflow {
    pub fn new(
        group: usize,
        (kind, goal, equipment): (KindId, Goal, GroupEquipment),
        ids: Range<usize>,
        random: Random,
    ) -> Self {
        Self {
            group,
            kind,
            goal,
            equipment,
            progress: Progress { ids, owed: 1.0, random },
            near: Vec::new(),
        }
    }

    /// Takes what was saved, and tells whether it fits.
    pub fn restore(&mut self, saved: Progress) -> bool {
        let old = std::mem::replace(&mut self.progress, saved).ids;
        self.progress.ids.end == old.end && self.progress.ids.start >= old.start
    }

    /// Finds at the start what would otherwise only go wrong later. It gives the key, if it knows it.
    pub fn check(&self, group: &Group, world: &World) -> Result<(), (Option<&'static str>, Error)> {
        let mut random = self.progress.random;
        let has_room = |area: &Rectangle| {
            (0..1000).any(|_| {
                roster::standing_room(
                    world.level(),
                    area,
                    draw_point(area, &mut random),
                    group.radius(&world.movement()),
                )
                .is_some()
            })
        };
        if !group.area.as_ref().is_some_and(has_room) {
            return Err((Some("area"), invalid("the area", "is inside a wall or off the level")));
        }
        world.check_goal(&self.goal).map_err(|error| (None, error))
    }

    /// Adds those who are due, wherever there is room.
    pub fn step(
        &mut self,
        group: &Group,
        world: &mut World,
        handles: &mut [Handle],
        dt: f32,
    ) -> Result<(), Error> {
        let (Some(area), Some(rate), radius) =
            (&group.area, group.rate, group.radius(&world.movement()))
        else {
            return Ok(());
        };
        let mut places: Vec<[f32; 3]> = Vec::new();
        while self.progress.owed >= 1.0 && places.len() < self.progress.ids.len() {
            let mut found = None;
            for _ in 0..TRIES {
                let Some(place) = roster::standing_room(
                    world.level(),
                    area,
                    draw_point(area, &mut self.progress.random),
                    radius,
                ) else {
                    continue;
                };
                world.neighbours().within(place, 2.0 * radius + 2.0, &mut self.near)?;
                let is_clear = |&(other, distance): &(Handle, f32)| {
                    world.status(other).is_ok_and(|other| distance >= radius + other.radius)
                };
                let apart = |other: &[f32; 3]| {
                    libm::hypotf(other[0] - place[0], other[2] - place[2]) >= 2.0 * radius
                };
                if self.near.iter().all(is_clear) && places.iter().all(apart) {
                    found = Some(place);
                    break;
                }
            }
            let Some(place) = found else { break };
            places.push(place);
            self.progress.owed -= 1.0;
        }
        self.progress.owed += rate * dt;
        if !places.is_empty() {
            // A leader may have gone by now.
            let goal = world.check_goal(&self.goal).map_or(Goal::Stand, |()| self.goal);
            let spawns = places.into_iter().map(|place| {
                roster::member(group, &self.equipment, place, &mut self.progress.random).goal(goal)
            });
            let come = world.spawn(self.kind, spawns)?;
            self.equipment.give(world, &come)?;
            come.into_iter()
                .zip(&mut self.progress.ids)
                .for_each(|(handle, id)| handles[id] = handle);
        }
        Ok(())
    }
}
