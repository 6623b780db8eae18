//! What users can do with formations.

use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use teem_navigation::level::{Mesh, NONE};
use teem_navigation::motion::Steering;
use teem_navigation::{Goal, RouteId};
use teem_simd::maths::{atan2, sin_cos, wrap_angle};
use teem_table::Handle;
use teem_table::error::{Error, invalid};
use teem_table::random::Random;

use super::{Formation, FormationId, FormationState, Member, Scout, Stage};
use crate::crowd::Crowd;
use crate::groups::{Groups, Holder};
use crate::movement::{MovementState, mesh_of};
use crate::ranges::check_angle;
use crate::{Machine, World};

/// The random streams of formations. Characters' own count up from 0.
const STREAMS: u64 = 1 << 60;

/// An order to a formation. A [`Goal`] converts to one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct March {
    pub(super) goal: Goal,
    pub(super) facing: Option<f32>,
    pub(super) holds_facing: bool,
}

impl From<Goal> for March {
    fn from(goal: Goal) -> Self {
        Self::to(goal)
    }
}

impl March {
    /// Any goal that is not a slot. The formation faces the way that it goes.
    pub fn to(goal: Goal) -> Self {
        Self { goal, facing: None, holds_facing: false }
    }

    /// Has it face a heading once it stands, in radians from +Z towards +X.
    pub fn facing(self, radians: f32) -> Self {
        Self { facing: Some(radians), ..self }
    }

    /// Has it keep that facing, or else its present one, on the way too, by going sideways or backwards. Where it has not room
    /// for that, it faces the way that it goes.
    pub fn holding_facing(self) -> Self {
        Self { holds_facing: true, ..self }
    }

    pub(super) fn held_facing(&self) -> Option<f32> {
        if self.holds_facing { self.facing } else { None }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        if matches!(self.goal, Goal::Slot | Goal::Queue(_) | Goal::Seat(_)) {
            return Err(invalid("a formation's goal", "cannot be a slot, a queue or a seat"));
        }
        check_angle("the facing", self.facing.unwrap_or(0.0))
    }
}

/// A formation as it was at the last step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FormationStatus<'a> {
    /// The shape that it keeps.
    pub formation: &'a Formation,
    /// That of its last order.
    pub goal: Goal,
    /// Metres.
    pub centre: [f32; 3],
    /// The way that its front faces, in radians from +Z towards +X.
    pub heading: f32,
    /// How many members it has.
    pub count: usize,
    /// The share of all that it has had whom it has lost.
    pub losses: f32,
    /// Whether any rank has not room for its own shape.
    pub is_narrowed: bool,
    /// Whether it is at its goal and formed.
    pub has_arrived: bool,
}

impl FormationState {
    /// Takes a checked order.
    pub(super) fn obey(&mut self, order: March, movement: &MovementState) {
        let mesh = mesh_of(&movement.level);
        let facing = order.facing.map(wrap_angle).or(order.holds_facing.then(|| self.facing()));
        self.order = March { facing, ..order };
        self.has_turned = false;
        self.berth = None;
        self.is_due = true;
        if order.goal == Goal::Stand {
            return self.halt(mesh);
        }
        let start = if self.is_compact() {
            self.stand_as_one(mesh)
        } else {
            self.trail.cut_after(self.front + super::trail::STEP)
        };
        self.scout.put(start, mesh);
        let heart = |area| {
            let heart = self.heart_of(area);
            teem_navigation::route::check_goal(&Goal::Reach(heart), mesh, 0)
                .map_or(area, |()| heart)
        };
        let goal = match order.goal {
            Goal::Reach(area) => Goal::Reach(heart(area)),
            goal => goal,
        };
        self.scout.journey.start(&mut self.scout.steering, goal, &movement.planner);
        self.stage = Stage::Ordered;
    }

    /// Makes it rigid where it is, on a trail of its own heading. Returns its centre.
    fn stand_as_one(&mut self, mesh: Option<&Mesh>) -> Vec3 {
        let centre = self.centre();
        self.stand_at(centre, self.facing(), mesh);
        centre
    }

    fn stand_at(&mut self, centre: Vec3, heading: f32, mesh: Option<&Mesh>) {
        self.heading = heading;
        self.is_rigid = true;
        self.scout.put(centre, mesh);
        self.trail.restart(&self.tip(mesh), sin_cos(heading).into(), 1.0);
        self.front = self.trail.length() + self.depth / 2.0;
        self.form_ranks();
    }

    /// What is left of its goal.
    pub(super) fn remaining_goal(&self) -> Goal {
        match (self.stage, self.order.goal) {
            (Stage::Dressing(_) | Stage::Arrived, _) => Goal::Stand,
            (_, Goal::Route(_)) if self.scout.journey.leg != NONE => {
                Goal::Route(RouteId(self.scout.journey.leg))
            }
            (_, goal) => goal,
        }
    }

    /// Forms anew round a centre, and goes on with its order.
    pub(super) fn rearrange(&mut self, centre: Vec3, heading: f32, movement: &MovementState) {
        let order = March { goal: self.remaining_goal(), ..self.order };
        self.is_rigid = true;
        self.reform(heading);
        self.reserve();
        self.stand_at(centre, heading, mesh_of(&movement.level));
        self.obey(order, movement);
    }

    /// Adds checked members, with their slots where they are.
    fn enlist(&mut self, handles: &[Handle], crowd: &mut Crowd, movement: &MovementState) {
        for &handle in handles {
            if let Ok((table, row)) = crowd.row_mut(handle) {
                table.join_party(row, self.id, false, &movement.planner);
                self.members.push(Member {
                    handle,
                    point: table.point_of(row),
                    ..Member::default()
                });
            }
        }
    }
}

impl Groups {
    pub(in crate::groups) fn formation_slot(
        &self,
        id: u32,
        handle: Handle,
    ) -> Option<(Holder, usize, Vec3)> {
        let formation = &self.formations[*self.formation_indices.get(&id)?];
        let index = formation.members.iter().position(|member| member.handle == handle)?;
        Some((Holder::Formation(FormationId(id)), index, formation.slot_position(index)))
    }

    fn formation_index(&self, formation: FormationId) -> Result<usize, Error> {
        let index = self.formation_indices.get(&formation.0).copied();
        index.ok_or_else(|| invalid("the formation", "is not in this world"))
    }
}

impl World {
    /// Has up to 10,000 steered characters form up round their middle, facing the way that most of them do. Their own goals
    /// become [`Goal::Slot`], and each leaves any formation or companions that it had.
    pub fn add_formation(
        &mut self,
        formation: &Formation,
        members: &[Handle],
    ) -> Result<FormationId, Error> {
        if members.is_empty() {
            return Err(invalid("a formation", "needs at least one member"));
        }
        formation.check(members.len())?;
        self.crowd.check_followers(members)?;
        let id = self.groups.next_id()?;
        let bodies = || members.iter().filter_map(|&handle| self.crowd.body_of(handle));
        let ahead = bodies()
            .map(|body| Vec2::from(sin_cos(body.heading)))
            .sum::<Vec2>()
            .normalize_or(Vec2::Y);
        let centre = middle_of(bodies().map(|body| body.position.into()), ahead);
        let radius = bodies().fold(0.0, |most, body| body.radius.max(most));
        let steering = Steering {
            speed: 1.0,
            pace: 1.0,
            random: Random::new(self.seed, STREAMS + u64::from(id)).0,
            ..Steering::default()
        };
        let groups = self.status(members[0])?.groups;
        let mut state = FormationState {
            id,
            plan: formation.settled(members.len()),
            order: Goal::Stand.into(),
            stage: Stage::Arrived,
            members: Vec::new(),
            places: Vec::new(),
            ranks: Vec::new(),
            lost: 0,
            half_width: 0.0,
            depth: 0.0,
            trail: Default::default(),
            scout: Scout { steering, radius, groups, ..Scout::default() },
            revision: self.movement.planner.revision(),
            is_rigid: true,
            has_turned: false,
            front: 0.0,
            heading: 0.0,
            speed: 0.0,
            pace: 0.0,
            allowed: 0.0,
            turning: 0.0,
            lag: 0.0,
            direction: ahead,
            berth: None,
            awaited: 0,
            is_due: true,
            news: Default::default(),
        };
        state.enlist(members, &mut self.crowd, &self.movement);
        state.rearrange(centre, atan2(ahead.x, ahead.y), &self.movement);
        self.groups.formation_indices.insert(id, self.groups.formations.len());
        self.groups.formations.push(state);
        Ok(FormationId(id))
    }

    /// Adds members to a formation, which forms anew. Those who are in it already are left as they are.
    pub fn join_formation(
        &mut self,
        formation: FormationId,
        members: &[Handle],
    ) -> Result<(), Error> {
        let index = self.groups.formation_index(formation)?;
        self.crowd.check_followers(members)?;
        let state = &mut self.groups.formations[index];
        let is_member = |handle: Handle| self.crowd.member_of(state.id, handle).is_some();
        let new = Vec::from_iter(members.iter().copied().filter(|&handle| !is_member(handle)));
        let kept = state.members.iter().filter(|member| is_member(member.handle)).count();
        state.plan.check(kept + new.len())?;
        if kept < state.members.len() {
            state.close_ranks(&mut self.crowd);
        }
        let centre = state.centre();
        let heading = state.facing();
        state.enlist(&new, &mut self.crowd, &self.movement);
        state.rearrange(centre, heading, &self.movement);
        state.tell_losses(&mut self.crowd);
        Ok(())
    }

    /// Has a formation take up another shape round its centre, and go on with its order.
    pub fn set_formation(
        &mut self,
        formation: FormationId,
        shape: &Formation,
    ) -> Result<(), Error> {
        let index = self.groups.formation_index(formation)?;
        let state = &mut self.groups.formations[index];
        shape.check(state.members.len())?;
        let centre = state.centre();
        let heading = state.facing();
        state.plan = shape.settled(state.members.len());
        state.rearrange(centre, heading, &self.movement);
        Ok(())
    }

    /// Gives a formation a new order. To reach an area, it stops with all of it inside, or else with its centre in the middle.
    pub fn order_formation(
        &mut self,
        formation: FormationId,
        order: impl Into<March>,
    ) -> Result<(), Error> {
        let order = order.into();
        let index = self.groups.formation_index(formation)?;
        order.check()?;
        self.check_goal(&order.goal)?;
        let state = &mut self.groups.formations[index];
        // Some may have left by an exit already.
        if matches!(state.stage, Stage::Leaving(_)) {
            state.close_ranks(&mut self.crowd);
        }
        state.obey(order, &self.movement);
        for member in &state.members {
            if let Some(location) = self.crowd.member_of(state.id, member.handle) {
                let (table, row) = self.crowd.at_mut(location);
                if table.keeps_party_slot(row) {
                    table.behaviour.machines.set_input(row, Machine::ARRIVED, false);
                }
            }
        }
        Ok(())
    }

    /// Breaks a formation up. Those whose goal is their slot then stand.
    pub fn remove_formation(&mut self, formation: FormationId) -> Result<(), Error> {
        let index = self.groups.formation_index(formation)?;
        let Groups { formations, formation_indices, .. } = &mut self.groups;
        let state = formations.swap_remove(index);
        formation_indices.remove(&state.id);
        formation_indices.extend(formations.get(index).map(|moved| (moved.id, index)));
        for member in &state.members {
            if let Ok((table, row)) = self.crowd.row_mut(member.handle)
                && table.claims.get(row).party == state.id
            {
                table.leave_party(row);
            }
        }
        Ok(())
    }

    /// Each formation that it has. One stays until it is removed, even with no members.
    pub fn formations(&self) -> impl ExactSizeIterator<Item = FormationId> {
        self.groups.formations.iter().map(|state| FormationId(state.id))
    }

    /// One formation as it is now.
    pub fn formation(&self, formation: FormationId) -> Result<FormationStatus<'_>, Error> {
        let state = &self.groups.formations[self.groups.formation_index(formation)?];
        Ok(FormationStatus {
            formation: &state.plan,
            goal: state.order.goal,
            centre: state.centre().into(),
            heading: state.facing(),
            count: self.formation_slots(formation)?.count(),
            losses: state.losses(),
            is_narrowed: !state.is_rigid && state.ranks.iter().any(|rank| rank.is_narrowed),
            has_arrived: state.stage == Stage::Arrived,
        })
    }

    /// A formation's members and their slots, in metres: rank by rank, and each rank from its right.
    pub fn formation_slots(
        &self,
        formation: FormationId,
    ) -> Result<impl Iterator<Item = (Handle, [f32; 3])>, Error> {
        let state = &self.groups.formations[self.groups.formation_index(formation)?];
        let slots = state
            .members
            .iter()
            .enumerate()
            .map(|(index, member)| (member.handle, state.slot_position(index).into()));
        Ok(slots.filter(|slot| self.crowd.member_of(state.id, slot.0).is_some()))
    }
}

/// The middle of the box round some positions that is square to a direction.
fn middle_of(positions: impl Iterator<Item = Vec3>, ahead: Vec2) -> Vec3 {
    let turned =
        positions.map(|own| Vec3::new(ahead.perp_dot(own.xz()), own.y, ahead.dot(own.xz())));
    let [least, most] =
        turned.fold([Vec3::MAX, Vec3::MIN], |[least, most], own| [least.min(own), most.max(own)]);
    let middle = least.midpoint(most);
    let point = ahead.perp() * middle.x + ahead * middle.z;
    Vec3::new(point.x, middle.y, point.y)
}
