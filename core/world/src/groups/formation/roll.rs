//! A formation's look at its members and at other formations, and what it does about losses, arrivals and exits.

use glam::{Vec2, Vec3Swizzles};
use teem_navigation::level::geometry::box_of;
use teem_navigation::level::{BODY_HEIGHT, NONE};
use teem_simd::maths::sin_cos;

use super::assign::Occasion;
use super::trade::{MOST_TRADES, wants_to_trade};
use super::{FormationId, FormationState, Stage};
use crate::crowd::Crowd;
use crate::groups::pass::PartyScene;
use crate::groups::{Grouping, want};
use crate::movement::{MovementState, row_of};
use crate::{Event, Goal};

/// Metres of lag beyond which one straggler counts for no more.
const WORST_LAG: f32 = 3.0;
/// The mean lag at which a formation starts to slow, and at which it is at its slowest.
const SLOWING_LAG: f32 = 0.35;
const SLOWEST_LAG: f32 = 1.2;
/// The share of its pace that it then keeps, and that a rank does. Slots that stood still might never come free of what holds them up.
const CREEP: f32 = 0.1;
const RANK_CREEP: f32 = 0.3;
/// It halts when more than this share of its members stand their ground.
const HALTING: f32 = 0.25;
/// Metres before its front in which it gives way to another formation, and to the side of that.
const ROOM_AHEAD: f32 = 2.5;
const ROOM_BESIDE: f32 = 0.6;
/// The cosine from which another formation goes the same way, or comes the other.
const SAME_WAY: f32 = 0.4;

/// What other formations see of one.
#[derive(Clone, Copy)]
pub(in crate::groups) struct Signal {
    direction: Vec2,
    is_marching: bool,
    is_moving: bool,
    awaited: u32,
    goal: Goal,
}

fn share_for_lag(lag: f32, least: f32) -> f32 {
    ((SLOWEST_LAG - lag) / (SLOWEST_LAG - SLOWING_LAG)).clamp(least, 1.0)
}

impl FormationState {
    pub fn signal(&self) -> Signal {
        Signal {
            direction: self.direction,
            is_marching: !self.has_halted(),
            is_moving: self.speed > 0.0,
            awaited: self.awaited,
            goal: self.order.goal,
        }
    }

    /// Sets its pace by its slowest member, and slows it for those who lag.
    pub(super) fn call_roll(&mut self, scene: &PartyScene) {
        let mut pace = f32::MAX;
        let mut radius = 0.0_f32;
        let mut total = 0.0;
        let mut present = 0;
        let mut standing = 0;
        let is_marching = !self.has_halted() && self.turning == 0.0;
        let direction = sin_cos(self.trail.heading(self.front, 1.0).unwrap_or(self.heading)).into();
        self.direction = direction;
        let mut traders = arrayvec::ArrayVec::<usize, MOST_TRADES>::new();
        for rank in &mut self.ranks {
            let ahead = if self.is_rigid { direction } else { sin_cos(rank.heading).into() };
            let mut rank_lag = 0.0;
            let mut rank_count = 0.0_f32;
            for (index, member) in rank.range().zip(&self.members[rank.range()]) {
                let Some(location) = scene.crowd.member_of(self.id, member.handle) else {
                    continue;
                };
                let (table, row) = scene.crowd.at(location);
                let Some(columns) = table.steered() else { continue };
                if !table.keeps_party_slot(row) {
                    continue;
                }
                let agent = &scene.agents[scene.number(location)];
                let steering = columns.steering.get(row);
                let offset = member.point - Vec2::from(agent.position);
                // One who is ahead of its slot waits for it, and holds nobody up.
                let lag = if is_marching && offset.dot(ahead) < 0.0 {
                    offset.perp_dot(ahead).abs()
                } else {
                    offset.length()
                };
                if lag > SLOWEST_LAG && table.is_lost(row) {
                    continue;
                }
                if wants_to_trade(agent.stall, offset.length(), self.plan.spacing)
                    && !traders.is_full()
                {
                    traders.push(index);
                }
                let stands = steering.free_speed() == 0.0
                    || steering.delay > 0.0 && columns.journeys.get(row).link == NONE;
                if !stands {
                    pace = pace.min(steering.free_speed());
                }
                radius = radius.max(agent.radius);
                standing += u32::from(stands);
                present += 1;
                rank_lag += lag.min(WORST_LAG);
                rank_count += 1.0;
                if present == 1 {
                    self.scout.groups = table.standings.get(row).groups;
                }
            }
            total += rank_lag;
            rank.share = share_for_lag(rank_lag / rank_count.max(1.0), RANK_CREEP);
        }
        for index in traders {
            self.trade_place(index, scene);
        }
        self.lag = total / present.max(1) as f32;
        if pace == f32::MAX || standing as f32 > HALTING * present as f32 {
            self.allowed = 0.0;
            return;
        }
        self.pace = pace;
        self.allowed = pace * share_for_lag(self.lag, CREEP);
        self.scout.radius = radius;
        self.scout.steering.speed = pace.min(teem_table::limits::SPEED);
    }

    /// Waits for a formation that is just before it, and is going its way or across it. Of two that are before each other, the
    /// older goes. If its goal has no room for it, it has arrived once it is behind one that stands there.
    pub(super) fn give_way(
        &mut self,
        scene: &PartyScene,
        signal_of: &impl Fn(u32) -> Option<Signal>,
    ) {
        self.awaited = 0;
        if self.has_halted() {
            return;
        }
        let Some(rank) = self.ranks.first() else { return };
        let front = self.trail.position(self.front);
        let ahead = self.direction;
        let right = rank.span[0] - ROOM_BESIDE;
        let left = rank.span[1] + ROOM_BESIDE;
        let corners = [right, left].into_iter().flat_map(|aside| {
            [0.0, ROOM_AHEAD].map(|on| front.xz() - ahead.perp() * aside + ahead * on)
        });
        let mut is_goal_full = false;
        scene.index.in_box(box_of(corners), |number, agent, height| {
            let offset = Vec2::from(agent.position) - front.xz();
            let is_before = (0.0..ROOM_AHEAD).contains(&offset.dot(ahead))
                && (right..left).contains(&-ahead.perp_dot(offset))
                && (height - front.y).abs() < BODY_HEIGHT;
            if !is_before || self.awaited != 0 {
                return;
            }
            let Some((table, row)) = row_of(&scene.crowd.tables, number) else { return };
            let party = table.claims.get(row).party;
            if party == self.id || !table.keeps_party_slot(row) {
                return;
            }
            let Some(other) = signal_of(party) else { return };
            let alike = other.direction.dot(ahead);
            is_goal_full |= !other.is_marching && other.goal == self.order.goal;
            let has_way =
                other.is_marching && (alike > SAME_WAY || alike > -SAME_WAY && other.is_moving);
            if has_way && (other.awaited != self.id || party < self.id) {
                self.awaited = party;
            }
        });
        if is_goal_full
            && self.berth.is_none()
            && matches!(self.order.goal, Goal::Reach(_) | Goal::Approach(_) | Goal::Route(_))
            && self.stage != Stage::Ordered
        {
            self.scout.journey.settle(&mut self.scout.steering);
            self.stage = Stage::Ending(self.front);
        }
    }

    /// Drops those who are gone. Unless the rest are leaving too, they close ranks.
    pub(super) fn close_ranks(&mut self, crowd: &mut Crowd) {
        let before = self.members.len();
        for (member, place) in self.members.iter_mut().zip(&self.places) {
            member.offset = *place;
        }
        self.members.retain(|member| crowd.stays_in(self.id, member.handle));
        self.lost = self.lost.saturating_add((before - self.members.len()) as u32);
        let old_depth = self.depth;
        self.deal(Occasion::Closing);
        if self.plan.is_circle() {
            // A ring closes on its centre.
            self.front += (self.depth - old_depth) / 2.0;
        }
        self.tell_losses(crowd);
    }

    pub(super) fn losses(&self) -> f32 {
        self.lost as f32 / (self.lost as f32 + self.members.len() as f32).max(1.0)
    }

    pub(super) fn tell_losses(&self, crowd: &mut Crowd) {
        for member in &self.members {
            if let Some(location) = crowd.member_of(self.id, member.handle) {
                let (table, row) = crowd.at_mut(location);
                table.claims.get_mut(row).losses = self.losses();
            }
        }
    }

    /// Sends each member whose slot has got to the exit on by itself.
    fn release_leavers(&mut self, exit: f32, crowd: &mut Crowd, movement: &MovementState) {
        let mut left = 0;
        for index in 0..self.members.len() {
            let Some(location) = crowd.member_of(self.id, self.members[index].handle) else {
                continue;
            };
            let (table, row) = crowd.at_mut(location);
            if self.arc_of(index) < exit {
                left += 1;
                continue;
            }
            table.leave_party(row);
            if table.claims.get(row).want == want::PARTY {
                table.set_own_goal(row, self.scout.exit(), &movement.planner);
            } else if let Some(goals) = &mut table.behaviour.own_goals {
                goals[row] = self.scout.exit();
            }
        }
        if left == 0 {
            self.members.clear();
            self.deal(Occasion::Closing);
            self.stage = Stage::Arrived;
        }
    }
}

impl Grouping<'_> {
    /// Acts on each formation's news.
    pub(in crate::groups) fn attend_to_formations(&mut self) {
        for formation in &mut self.groups.formations {
            let news = std::mem::take(&mut formation.news);
            match formation.stage {
                Stage::Leaving(exit) if news.has_leavers => {
                    formation.release_leavers(exit, self.crowd, self.movement)
                }
                _ if news.has_losses => formation.close_ranks(self.crowd),
                _ => {}
            }
            if !news.has_arrived {
                continue;
            }
            self.events
                .reported
                .push(Event::FormationArrived { formation: FormationId(formation.id) });
            if formation.order.goal == Goal::Stand {
                continue;
            }
            for member in &formation.members {
                let Some(location) = self.crowd.member_of(formation.id, member.handle) else {
                    continue;
                };
                let (table, row) = self.crowd.at_mut(location);
                if table.keeps_party_slot(row) {
                    table.report_arrival(row, &mut self.events.reported);
                }
            }
        }
    }
}
