//! One step of a formation, and the whole of it while it is rigid.

use std::f32::consts::PI;

use glam::{Vec2, Vec3, Vec3Swizzles};
use teem_navigation::level::Mesh;
use teem_navigation::level::geometry::box_of;
use teem_navigation::motion::slot::{Slot, flag};
use teem_simd::maths::{atan2, sin_cos, wrap_angle};

use super::assign::{Occasion, assign};
use super::{FormationState, Rank, Signal, Stage};
use crate::groups::HURRY;
use crate::groups::pass::PartyScene;

/// Metres beyond which a formation, however large, looks no further.
pub(super) const FURTHEST: f32 = 60.0;
/// Metres per second that it gains in a second, and loses.
const ACCELERATION: f32 = 1.0;
const DECELERATION: f32 = 2.0;
/// Seconds over which it slows for its end, and the metres per second that it still creeps at there.
const BRAKING_TIME: f32 = 0.8;
const CREEPING_SPEED: f32 = 0.1;
/// No slot moves at more than this share of the speed that members can hurry at, so that they can catch up.
pub(super) const STRAIN: f32 = 0.88;
/// The share of a turn that is due that it means to make in a second, and the radians per second that it never exceeds.
const EAGERNESS: f32 = 1.5;
const FASTEST_TURN: f32 = 2.0;
/// Radians of a turn that is due at which it starts to slow, and at which it wheels on the spot.
const SLOWING_TURN: f32 = 0.2;
const WHEELING_TURN: f32 = 0.6;
/// Radians beyond which it turns about instead of wheeling.
const ABOUT: f32 = 1.95;
/// Radians within which it is in line with something.
pub(super) const ALIGNED: f32 = 0.3;
/// Metres between a body and a wall.
pub(super) const WALL_ROOM: f32 = 0.1;
/// Metres of mean lag under which it looks at its members less often.
const STEADY: f32 = 0.03;
/// Metres of trail behind it that are dropped at a time.
const FORGOTTEN: f32 = 8.0;
/// Metres of mean lag within which it is formed, and seconds after its last turn at which it counts as that anyway.
const FORMED_LAG: f32 = 0.2;
const LONGEST_DRESSING: f32 = 15.0;

/// Radians per second, for a turn that is `due`, where the furthest slot is so many metres from the pivot and may go at `speed`.
pub(super) fn turn_rate(due: f32, metres: f32, speed: f32) -> f32 {
    let most = (speed / metres.max(0.01)).min(FASTEST_TURN);
    (due * EAGERNESS + 0.03 * due.signum()).clamp(-most, most)
}

/// The share of its speed that it keeps while so much of a turn is due.
pub(super) fn share_in_turn(due: f32) -> f32 {
    ((WHEELING_TURN - due.abs()) / (WHEELING_TURN - SLOWING_TURN)).clamp(0.0, 1.0)
}

impl FormationState {
    /// Metres from its centre to its furthest corner.
    pub(super) fn reach(&self) -> f32 {
        Vec2::new(self.half_width, self.depth / 2.0).length()
    }

    /// Metres either way over which it rounds off a corner of the trail.
    pub(super) fn smoothing(&self) -> f32 {
        (0.8 * self.half_width.max(self.depth / 4.0) + 1.0).min(FURTHEST)
    }

    /// Metres before a narrow place at which a rank starts to make ready for it.
    pub(super) fn foresight(&self) -> f32 {
        (1.2 * self.half_width + 1.5).min(FURTHEST)
    }

    /// Metres of trail that it needs behind its centre, and ahead of its front.
    fn behind(&self) -> f32 {
        self.depth / 2.0 + self.smoothing() + 1.0
    }

    fn lead(&self) -> f32 {
        self.foresight().max(self.smoothing()) + 2.0
    }

    fn centre_arc(&self) -> f32 {
        self.front - self.depth / 2.0
    }

    pub(super) fn centre(&self) -> Vec3 {
        let middle = self
            .ranks
            .last()
            .map_or(self.front, |last| (self.front + last.arc - last.extent) / 2.0);
        match self.is_rigid {
            true => self.trail.rounded(self.centre_arc(), self.smoothing()),
            false if self.is_compact() => {
                let count = self.members.len() as f32;
                let ahead = Vec2::from(sin_cos(self.ranks[0].heading));
                let first = self.members[0].point;
                let shift = |(member, place): (&super::Member, &Vec2)| {
                    member.point - first - ahead * (self.depth / 2.0 - place.y)
                        + ahead.perp() * place.x
                };
                let point =
                    first + self.members.iter().zip(&self.places).map(shift).sum::<Vec2>() / count;
                Vec3::new(point.x, self.trail.position(middle).y, point.y)
            }
            false => self.trail.position(middle),
        }
    }

    /// The way that its front faces.
    pub(super) fn facing(&self) -> f32 {
        match self.ranks.first() {
            Some(front) if !self.is_rigid => front.heading,
            _ => self.heading,
        }
    }

    /// Whether it has about its own shape, so that it could turn as one body.
    pub(super) fn is_compact(&self) -> bool {
        let is_in_place = |rank: &Rank| {
            !rank.is_narrowed
                && (self.front - rank.depth - rank.arc).abs() < self.plan.spacing
                && wrap_angle(rank.heading - self.ranks[0].heading).abs() < ALIGNED
        };
        self.is_rigid || !self.ranks.is_empty() && self.ranks.iter().all(is_in_place)
    }

    /// Deals the places anew to members whose offsets are where they are.
    pub(super) fn deal(&mut self, occasion: Occasion) {
        assign(&self.plan, &mut self.members, &mut self.places, occasion);
        let size = self.places.iter().fold(Vec2::ZERO, |size, place| size.max(place.abs()));
        self.half_width = size.x;
        self.depth = size.y;
        self.form_ranks();
        self.is_due = true;
    }

    /// Deals the places anew for a heading, by where the slots are now.
    pub(super) fn reform(&mut self, heading: f32) {
        let ahead = Vec2::from(sin_cos(heading));
        let origin = self.members.first().map_or(Vec2::ZERO, |first| first.point);
        for member in &mut self.members {
            member.offset =
                -Vec2::new(ahead.perp_dot(member.point - origin), ahead.dot(member.point - origin));
        }
        let [least, most] = box_of(self.members.iter().map(|own| own.offset));
        let front = Vec2::new((least.x + most.x) / 2.0, least.y);
        self.members.iter_mut().for_each(|member| member.offset -= front);
        self.heading = heading;
        self.turning = 0.0;
        let old_depth = self.depth;
        self.deal(Occasion::Forming);
        self.front += (self.depth - old_depth) / 2.0;
    }

    /// Lays a straight trail through its centre, where the scout is. If it is to face that way, and that is behind it, it turns about.
    pub(super) fn line_up(&mut self, direction: Vec2, mesh: Option<&Mesh>) {
        let heading = atan2(direction.x, direction.y);
        self.trail.restart(&self.tip(mesh), direction, self.behind());
        self.front = self.trail.length() + self.depth / 2.0;
        let wanted = self.order.held_facing().unwrap_or(heading);
        if self.plan.is_circle() {
            self.reform(wanted);
        } else if wrap_angle(wanted - self.heading).abs() > ABOUT {
            self.reform(wrap_angle(self.heading + PI));
        }
        self.is_due = true;
    }

    /// Starts to march, now that it is known which way.
    pub(super) fn set_off(&mut self, direction: Vec2, mesh: Option<&Mesh>) {
        let is_behind = wrap_angle(atan2(direction.x, direction.y) - self.facing()).abs() > ABOUT;
        if self.is_rigid {
            self.line_up(direction, mesh);
        } else if is_behind && !std::mem::replace(&mut self.has_turned, true) {
            return self.countermarch(mesh);
        }
        self.stage = Stage::Marching;
    }

    /// Stops where it is, and takes up any facing that it was given.
    pub(super) fn halt(&mut self, mesh: Option<&Mesh>) {
        self.stage = Stage::Dressing(0.0);
        self.speed = 0.0;
        self.scout.journey.settle(&mut self.scout.steering);
        let Some(facing) = self.order.facing.or(self.is_rigid.then_some(self.heading)) else {
            return;
        };
        if !self.is_compact() {
            return;
        }
        let centre = self.centre();
        self.heading = self.facing();
        self.is_rigid = true;
        self.scout.put(centre, mesh);
        let direction = Vec2::from(sin_cos(facing));
        self.line_up(direction, mesh);
        let mut tip = self.tip(mesh);
        let front = tip.position.xz() + direction * self.depth / 2.0;
        self.trail.lay(&mut tip, front, self.depth, false);
        self.scout.take(&tip);
    }

    /// Sets out the slots. Whatever needs the crowd changed is left in its news.
    pub fn step(&mut self, scene: &PartyScene, signal_of: &impl Fn(u32) -> Option<Signal>) {
        if self.members.is_empty() {
            return;
        }
        let mesh = scene.mesh();
        if self.stage == Stage::Ordered
            && let Some(direction) = self.scout.direction()
        {
            self.set_off(direction, mesh);
        }
        if self.stage == Stage::Marching {
            self.scout_on(mesh, self.front + self.lead() - self.trail.length());
        }
        let has_jumped = std::mem::take(&mut self.is_due);
        if has_jumped || scene.beat.is_due(self.id as usize) {
            let is_steady =
                !has_jumped && self.is_rigid && self.turning == 0.0 && self.lag < STEADY;
            if !is_steady || scene.beat.slower(3).is_due(self.id as usize) {
                self.call_roll(scene);
            }
            self.give_way(scene, signal_of);
            self.look_at_room(scene);
        }
        if has_jumped || std::mem::take(&mut self.is_due) {
            // A slot that has been put somewhere else did not go there at any speed.
            self.set_out(scene, None);
        }
        let metres = self.advance(scene.dt);
        if self.is_rigid {
            self.turn_as_one(metres, scene.dt)
        } else {
            self.advance_ranks(metres, scene.dt)
        }
        self.set_out(scene, Some(1.0 / scene.dt));
        self.finish(scene);
    }

    /// Chooses between marching as one body and by ranks.
    fn look_at_room(&mut self, scene: &PartyScene) {
        let Some(mesh) = scene.mesh() else { return };
        let revision = scene.movement.planner.revision();
        if std::mem::replace(&mut self.revision, revision) != revision
            && self.stage != Stage::Ordered
        {
            self.mind_barriers(scene, mesh);
        }
        let along = self.trail.heading(self.centre_arc(), self.smoothing()).unwrap_or(self.heading);
        let (sine, cosine) = sin_cos(self.order.held_facing().map_or(0.0, |facing| facing - along));
        let breadth =
            self.half_width * cosine.abs() + self.depth / 2.0 * sine.abs() + self.scout.radius;
        let [right, left] =
            self.trail.room(self.front - self.depth - 0.5, self.front + self.foresight());
        let room = right.min(left) - WALL_ROOM;
        // A corner that it would cut as one body takes it off the trail.
        let off_trail = (self.trail.rounded(self.centre_arc(), self.smoothing())
            - self.trail.position(self.centre_arc()))
        .length();
        let is_open = room >= breadth + off_trail && (room > FURTHEST || self.is_straight());
        if self.is_rigid && !is_open && self.stage != Stage::Ordered {
            self.break_into_ranks(along);
        } else if !self.is_rigid {
            self.fit_ranks();
            if is_open && self.is_in_shape() && self.is_straight() {
                self.heading = self.facing();
                self.turning = 0.0;
                self.is_rigid = true;
            }
        }
    }

    /// Whether the trail runs straight from its back to what it foresees.
    fn is_straight(&self) -> bool {
        let [back, ahead] = [self.front - self.depth, self.front + self.foresight()]
            .map(|arc| self.trail.position(arc).xz());
        back.distance(ahead) > 0.99 * (self.depth + self.foresight())
    }

    /// If a barrier has closed on the trail ahead, the scout comes back to look for another way.
    fn mind_barriers(&mut self, scene: &PartyScene, mesh: &Mesh) {
        let Some(arc) = self.trail.first_closed(&mesh.walkable(), self.front) else { return };
        let position = self.trail.cut_after((arc - self.scout.radius).max(self.front));
        if matches!(self.stage, Stage::Ending(_) | Stage::Leaving(_)) {
            let goal = self.remaining_goal();
            self.scout.journey.start(&mut self.scout.steering, goal, &scene.movement.planner);
            self.stage = Stage::Marching;
        }
        self.scout.put(position, Some(mesh));
    }

    /// Eases its speed, and tells how far its front would go in this step.
    fn advance(&mut self, dt: f32) -> f32 {
        let left = match self.stage {
            Stage::Marching => self.trail.length() - self.front,
            Stage::Ending(end) => end - self.front,
            Stage::Leaving(_) => f32::MAX,
            Stage::Ordered | Stage::Dressing(_) | Stage::Arrived => 0.0,
        };
        let allowed = if self.awaited == 0 { self.allowed } else { 0.0 };
        let wanted = if left > 0.0 {
            (allowed * self.share_for_shape()).min(left / BRAKING_TIME + CREEPING_SPEED)
        } else {
            0.0
        };
        self.speed += (wanted - self.speed).clamp(-DECELERATION * dt, ACCELERATION * dt);
        self.speed = self.speed.max(0.0);
        (self.speed * dt).min(left.max(0.0))
    }

    /// The share of its speed that a turn leaves it, or ranks that have yet to close up.
    fn share_for_shape(&self) -> f32 {
        if !self.is_rigid {
            return self.share_for_ranks();
        }
        let spare = STRAIN * HURRY - self.turning.abs() * self.reach() / self.pace.max(0.01);
        share_in_turn(self.turn_due()).min(spare).max(0.0)
    }

    /// Radians that it has yet to turn as one body.
    pub(super) fn turn_due(&self) -> f32 {
        let wanted = match self.stage {
            Stage::Ordered => None,
            Stage::Dressing(_) | Stage::Arrived => self.order.facing,
            _ => {
                self.order.held_facing().or(self.trail.heading(self.centre_arc(), self.smoothing()))
            }
        };
        wanted.map_or(0.0, |wanted| wrap_angle(wanted - self.heading))
    }

    fn turn_as_one(&mut self, metres: f32, dt: f32) {
        let due = self.turn_due();
        let wanted = turn_rate(due, self.reach(), self.allowed);
        let change = DECELERATION / self.reach().max(0.5) * dt;
        self.turning += (wanted - self.turning).clamp(-change, change);
        if self.turning.abs() * dt >= due.abs() && self.turning.abs() <= 4.0 * change + 0.05 {
            self.heading = wrap_angle(self.heading + due);
            self.turning = 0.0;
        }
        self.heading = wrap_angle(self.heading + self.turning * dt);
        self.front += metres;
    }

    /// Works out each slot. Given `per_second`, which is one over the step, it also gives them to the members.
    fn set_out(&mut self, scene: &PartyScene, per_second: Option<f32>) {
        let holds = self.order.holds_facing && self.is_rigid;
        let is_there = self.has_halted();
        let waits = if self.speed > 0.0 && self.turning == 0.0 || !self.is_rigid && !is_there {
            flag::WAITS
        } else {
            0
        };
        let flags =
            flag::KEEPS | flag::IS_DRILLED | waits | if holds { flag::HOLDS_FACING } else { 0 };
        let centre = self.trail.rounded(self.centre_arc(), self.smoothing()).xz();
        let faces_out = self.plan.is_circle() && is_there;
        let facing = if is_there && !self.is_rigid { self.order.facing } else { None };
        let common = sin_cos(self.heading);
        for (order, rank) in self.ranks.iter().enumerate() {
            let heading = if self.is_rigid { self.heading } else { rank.heading };
            let ahead = Vec2::from(if self.is_rigid { common } else { sin_cos(heading) });
            let arc = if self.is_rigid { self.front - rank.depth } else { rank.arc };
            let on_trail = self.trail.position(arc);
            let origin = if self.is_rigid {
                centre + ahead * (self.depth / 2.0 - rank.depth)
            } else {
                on_trail.xz()
            };
            let mut slot = Slot {
                heading: facing.unwrap_or(heading),
                top_speed: HURRY * self.pace,
                height: on_trail.y,
                flags: flags | (order as u32) << flag::ORDER_SHIFT,
                ..Slot::default()
            };
            for member in &mut self.members[rank.range()] {
                let mut point = origin - ahead.perp() * member.offset.x - ahead * member.offset.y;
                if !self.is_rigid && member.offset.y > rank.thickness {
                    let position = rank.behind(&self.trail, member.offset);
                    point = position.xz();
                    slot.height = position.y;
                }
                let before = std::mem::replace(&mut member.point, point);
                let Some(per_second) = per_second else { continue };
                let Some(location) = scene.crowd.member_of(self.id, member.handle) else {
                    self.news.has_losses = true;
                    continue;
                };
                let (table, row) = scene.crowd.at(location);
                // Before the start of the trail there may be a wall.
                if table.keeps_party_slot(row) && (self.is_rigid || arc - member.offset.y > -1.0) {
                    slot.point = before.into();
                    slot.velocity =
                        ((point - before) * per_second).clamp_length_max(slot.top_speed).into();
                    if faces_out {
                        slot.heading = atan2(point.x - centre.x, point.y - centre.y);
                    }
                    scene.set_slot(location, slot);
                }
            }
        }
    }

    /// Goes on to the next stage if it is time to, and forgets the trail that it has left behind.
    fn finish(&mut self, scene: &PartyScene) {
        match self.stage {
            Stage::Ending(end) if self.front >= end - 1e-3 && self.is_closed_up() => {
                self.halt(scene.mesh())
            }
            Stage::Dressing(_) if self.is_rigid && self.turn_due().abs() > 0.01 => {}
            Stage::Dressing(seconds)
                if seconds > LONGEST_DRESSING
                    || self.lag < FORMED_LAG && seconds > crate::groups::INTERVAL =>
            {
                self.stage = Stage::Arrived;
                self.news.has_arrived = true;
            }
            Stage::Dressing(seconds) => self.stage = Stage::Dressing(seconds + scene.dt),
            Stage::Leaving(exit) => self.news.has_leavers = self.front >= exit,
            _ => {}
        }
        let back = match self.ranks.last() {
            Some(last) if !self.is_rigid => last.arc - last.extent,
            _ => self.front - self.depth,
        };
        let needed = back - self.smoothing() - 1.0;
        if needed > FORGOTTEN {
            let metres = self.trail.cut_before(needed);
            self.front -= metres;
            self.ranks.iter_mut().for_each(|rank| rank.arc -= metres);
            if let Stage::Ending(arc) | Stage::Leaving(arc) = &mut self.stage {
                *arc -= metres;
            }
        }
    }

    /// Makes room for the longest that it can get, so that a step need not.
    pub(super) fn reserve(&mut self) {
        let in_file = self.members.len() as f32 * self.plan.spacing + self.depth;
        self.trail
            .reserve(in_file + 2.0 * (self.lead() + self.reach() + FORGOTTEN) + self.behind());
        self.ranks.reserve(self.members.len().saturating_sub(self.ranks.len()));
    }
}
