//! Companions: one goes its own way and waits for the others, who walk beside it where there is room.

use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use teem_navigation::Goal;
use teem_navigation::motion::slot::{Slot, flag};
use teem_simd::maths::{Real, atan2, sin_cos, turn_towards};
use teem_table::error::{Error, invalid};
use teem_table::{Handle, Location, limits};

use super::pass::PartyScene;
use super::{Grouping, Groups, HURRY, Holder, INTERVAL, want};
use crate::crowd::Crowd;
use crate::snapshot::plausible::are_moderate;
use crate::table::Table;
use crate::{Machine, World};

/// Metres between two bodies that walk abreast, and between two in file.
const BESIDE: f32 = 0.2;
const BEHIND: f32 = 0.35;
/// The most who walk on one side of the leader.
const MOST_BESIDE: u32 = 2;
/// Metres ahead and behind over which there must be room to walk abreast.
const FORESIGHT: f32 = 1.6;
/// Metres to one side from which a companion counts as on that side.
const ASIDE: f32 = 0.25;
/// Metres per second from which the leader's course is the way that they all face, and radians per second at which that turns.
const UNDER_WAY: f32 = 0.25;
const TURNING: f32 = 4.0;
/// The metres that one may lag before the leader slows, and at which it stops.
const SLOWING_LAG: f32 = 0.5;
const STOPPING_LAG: f32 = 2.5;
/// The share of its speed up to which the leader counts as waiting.
const WAITING_SHARE: f32 = 0.2;
/// Seconds that the leader waits for someone who is getting no nearer.
const PATIENCE: f32 = 20.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Companion {
    handle: Handle,
    /// Metres to the leader's left, or 0 in file.
    aside: f32,
    /// Its slot in the last step.
    position: Vec3,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Companions {
    pub id: u32,
    /// The leader is first.
    members: Vec<Companion>,
    /// The leader's, for the next to take up.
    pub goal: Goal,
    heading: f32,
    /// Metres per second that the leader keeps under.
    allowed: f32,
    /// The least that the worst lag has been since the leader stopped, and the seconds since it was that.
    waiting: [f32; 2],
    needs_attention: bool,
}

/// The velocity that others go by: that of its course, which jostling does not shake.
fn course_of(table: &Table, row: usize) -> Vec2 {
    match table.steering() {
        Some(steering) => steering.get(row).course.into(),
        None => Vec3::from(table.bodies.get(row).velocity).xz(),
    }
}

fn has_arrived(table: &Table, row: usize) -> bool {
    table.behaviour.machines.input(row, Machine::ARRIVED)
}

impl Companions {
    /// Sets out the slots. Whatever needs the crowd changed is left for [`Grouping::attend_to_companions`].
    pub fn step(&mut self, scene: &PartyScene) {
        let Some(leader) = scene.crowd.member_of(self.id, self.members[0].handle) else {
            self.needs_attention = true;
            return;
        };
        let (table, row) = scene.crowd.at(leader);
        let velocity = course_of(table, row);
        if velocity.length() > UNDER_WAY {
            self.heading =
                turn_towards(self.heading, atan2(velocity.x, velocity.y), TURNING * scene.dt);
        }
        self.members[0].position = table.position_of(row);
        if scene.beat.is_due(self.id as usize) {
            self.choose_sides(scene, leader);
            self.wait_for_stragglers(scene.crowd, leader);
            self.goal = table.intent(row).map_or(Goal::Stand, |intent| intent.goal);
        }
        if table.steered().is_some() {
            scene.set_slot(
                leader,
                Slot { top_speed: self.allowed, flags: flag::LEADS, ..Slot::default() },
            );
        }
        self.set_out(scene, leader, velocity);
    }

    fn set_out(&mut self, scene: &PartyScene, leader: Location, velocity: Vec2) {
        let origin = self.members[0].position;
        let left = -Vec2::from(sin_cos(self.heading)).perp();
        // In a jam they rank just after their leader.
        let rank = scene.agents[scene.number(leader)].rank.clamp(0.0, 1e6) as u32 + 1;
        let flags = flag::KEEPS | flag::WAITS | rank << flag::ORDER_SHIFT;
        let top_speed = HURRY * velocity.length();
        let mut last_in_file = leader;
        for member in &mut self.members[1..] {
            let Some(location) = scene.crowd.member_of(self.id, member.handle) else {
                self.needs_attention = true;
                continue;
            };
            let (table, row) = scene.crowd.at(location);
            let mut slot = Slot {
                velocity: velocity.into(),
                heading: self.heading,
                top_speed,
                flags,
                ..Slot::default()
            };
            member.position = origin + Vec3::new(left.x, 0.0, left.y) * member.aside;
            if member.aside == 0.0 {
                let (other, other_row) = scene.crowd.at(last_in_file);
                let way = (other.point_of(other_row) - table.point_of(row)).normalize_or_zero();
                let gap =
                    other.bodies.get(other_row).radius + table.bodies.get(row).radius + BEHIND;
                member.position = other.position_of(other_row) - Vec3::new(way.x, 0.0, way.y) * gap;
                slot.velocity = (way * way.dot(course_of(other, other_row)).at_least(0.0)).into();
                slot.heading = atan2(way.x, way.y);
            }
            if table.keeps_party_slot(row) {
                slot.point = member.position.xz().into();
                slot.height = member.position.y;
                scene.set_slot(location, slot);
                if member.aside == 0.0 {
                    last_in_file = location;
                }
            }
        }
    }

    /// Each stays on the side that it is on, if that has room. To change sides it first falls in behind.
    fn choose_sides(&mut self, scene: &PartyScene, leader: Location) {
        let (table, row) = scene.crowd.at(leader);
        let ahead = Vec2::from(sin_cos(self.heading));
        let origin = table.point_of(row);
        let radius = table.bodies.get(row).radius;
        let reach = radius + MOST_BESIDE as f32 * (2.0 * radius + BESIDE) + 1.0;
        let place = table.place_of(row);
        let ground = scene
            .mesh()
            .map(|mesh| mesh.walkable_for(table.standings.get(row).groups, place.triangle));
        let room = ground.and_then(|ground| {
            let place = ground.refreshed(place, table.position_of(row).y)?;
            Some(ground.room_beside(place, ahead, FORESIGHT, reach))
        });
        let room =
            room.unwrap_or([reach; 2]).map(|room| if room < reach { room } else { f32::MAX });
        // For the right and the left: how many are there, and the metres that they and the leader take.
        let mut counts = [0; 2];
        let mut taken = [radius; 2];
        for member in &mut self.members[1..] {
            let Some(location) = scene.crowd.member_of(self.id, member.handle) else { continue };
            let (table, row) = scene.crowd.at(location);
            let width = 2.0 * table.bodies.get(row).radius + BESIDE;
            let now = -ahead.perp_dot(table.point_of(row) - origin);
            let is_between = now.abs() < ASIDE || member.aside == 0.0;
            let leaning = if now.abs() < ASIDE && member.aside != 0.0 { member.aside } else { now };
            let own = usize::from(leaning > 0.0);
            let has_room =
                |side: usize| counts[side] < MOST_BESIDE && taken[side] + width <= room[side];
            let side = if has_room(own) {
                own
            } else if is_between && has_room(1 - own) {
                1 - own
            } else {
                member.aside = 0.0;
                continue;
            };
            counts[side] += 1;
            taken[side] += width;
            member.aside = (taken[side] - (width - BESIDE) / 2.0) * [-1.0, 1.0][side];
        }
    }

    /// Keeps the leader to the slowest one's speed, and slows it for whoever has fallen behind.
    fn wait_for_stragglers(&mut self, crowd: &Crowd, leader: Location) {
        let (table, row) = crowd.at(leader);
        let Some(own) = table.steering().map(|steering| steering.get(row)) else { return };
        let leader_has_arrived = has_arrived(table, row);
        // One who waits goes by its aim, as its course no longer says where it is going.
        let onward = match own.aim_kind {
            teem_navigation::motion::aim::DIRECTION => Vec2::from(own.aim),
            _ => (Vec2::from(own.aim) - table.point_of(row)).normalize_or_zero(),
        };
        let mut slowest = own.free_speed();
        let mut worst = 0.0_f32;
        for member in &self.members[1..] {
            let Some(location) = crowd.member_of(self.id, member.handle) else { continue };
            let (table, row) = crowd.at(location);
            let Some(steering) = table.steering().map(|steering| steering.get(row)) else {
                continue;
            };
            if table.claims.get(row).want != want::PARTY
                || !table.is_at_large(row)
                || table.is_lost(row)
            {
                continue;
            }
            let offset = member.position - table.position_of(row);
            let is_ahead = offset.xz().dot(onward) < 0.0 && offset.y.abs() < 1.0;
            worst = worst.max(if is_ahead { 0.0 } else { offset.length() });
            if steering.free_speed() > 0.0 {
                slowest = slowest.min(steering.free_speed() * own.pace.max(1.0));
            }
            let arrives =
                leader_has_arrived && (has_arrived(table, row) || offset.length() < STOPPING_LAG);
            self.needs_attention |= arrives != has_arrived(table, row);
        }
        let share = ((STOPPING_LAG - worst) / (STOPPING_LAG - SLOWING_LAG)).clamp(0.0, 1.0);
        let [least, seconds] = self.waiting;
        self.waiting = if share > WAITING_SHARE || worst < least - SLOWING_LAG {
            [worst, 0.0]
        } else {
            [least, seconds + INTERVAL]
        };
        let is_unhindered = share == 1.0 && slowest == own.free_speed();
        let has_lost_patience = self.waiting[1] > PATIENCE;
        self.allowed =
            if is_unhindered || has_lost_patience { limits::SPEED } else { slowest * share };
    }

    pub fn is_plausible(&self) -> bool {
        let is_sound =
            |member: &Companion| are_moderate(&[&member.position.to_array(), &[member.aside]]);
        (2..=limits::COMPANIONS).contains(&self.members.len())
            && self.members.iter().all(is_sound)
            && self.allowed >= 0.0
            && are_moderate(&[&[self.heading, self.allowed], &self.waiting])
    }
}

impl Groups {
    fn companions_of(&self, id: u32) -> Option<&Companions> {
        let index = self.companions.binary_search_by_key(&id, |companions| companions.id).ok()?;
        Some(&self.companions[index])
    }

    pub(super) fn companion_slot(&self, id: u32, handle: Handle) -> Option<(Holder, usize, Vec3)> {
        let members = &self.companions_of(id)?.members;
        let index = members.iter().position(|member| member.handle == handle)?;
        Some((Holder::Companions(members[0].handle), index, members[index].position))
    }

    /// Those who are with a character now, if it leads any.
    pub(super) fn followers_of(
        &self,
        crowd: &Crowd,
        leader: Location,
    ) -> arrayvec::ArrayVec<Location, { limits::COMPANIONS }> {
        let (table, row) = crowd.at(leader);
        let id = table.claims.get(row).party;
        let led = self.companions_of(id).filter(|own| own.members[0].handle == table.handles[row]);
        let members = led.into_iter().flat_map(|companions| &companions.members[1..]);
        let is_with_it = |&location: &Location| {
            let (table, row) = crowd.at(location);
            table.keeps_party_slot(row)
        };
        members.filter_map(|member| crowd.member_of(id, member.handle)).filter(is_with_it).collect()
    }
}

impl Grouping<'_> {
    /// Drops those who have gone, finds a new leader if need be, and has the others arrive with theirs.
    pub(super) fn attend_to_companions(&mut self) {
        let Self { groups, crowd, movement, events, .. } = self;
        groups.companions.retain_mut(|companions| {
            if !std::mem::take(&mut companions.needs_attention) {
                return true;
            }
            let Companions { id, members, goal, .. } = companions;
            let old_leader = members[0].handle;
            members.retain(|member| crowd.stays_in(*id, member.handle));
            let Some(leader) = members.first().and_then(|first| crowd.member_of(*id, first.handle))
            else {
                return false;
            };
            let (table, row) = crowd.at_mut(leader);
            if members[0].handle != old_leader && table.claims.get(row).want == want::PARTY {
                table.set_own_goal(row, *goal, &movement.planner);
            }
            let leader_has_arrived = has_arrived(table, row);
            if members.len() == 1 {
                table.leave_party(row);
                return false;
            }
            for member in &members[1..] {
                let Some(location) = crowd.member_of(*id, member.handle) else { continue };
                let (table, row) = crowd.at_mut(location);
                let is_near = table.position_of(row).distance(member.position) < STOPPING_LAG;
                if table.claims.get(row).want != want::PARTY {
                    continue;
                }
                if !leader_has_arrived {
                    table.behaviour.machines.set_input(row, Machine::ARRIVED, false);
                } else if is_near && !has_arrived(table, row) {
                    table.report_arrival(row, &mut events.reported);
                }
            }
            true
        });
    }
}

impl World {
    /// Has 2 to 16 characters walk together. The first leads: it keeps its goal, and may be fed or under your control. The
    /// others' own goals become [`Goal::Slot`]. Each leaves any formation or companions that it had.
    pub fn add_companions(&mut self, characters: &[Handle]) -> Result<(), Error> {
        if !(2..=limits::COMPANIONS).contains(&characters.len()) {
            let problem =
                format!("are {}, but must be 2 to {}", characters.len(), limits::COMPANIONS);
            return Err(invalid("the companions", problem));
        }
        let (table, row) = self.crowd.row(characters[0])?;
        let heading = table.bodies.get(row).heading;
        let goal = table.intent(row).map_or(Goal::Stand, |intent| intent.goal);
        self.crowd.check_followers(&characters[usize::from(table.steered().is_none())..])?;
        let id = self.groups.next_id()?;
        let mut members = Vec::new();
        for &handle in characters {
            let (table, row) = self.crowd.row_mut(handle)?;
            table.join_party(row, id, members.is_empty(), &self.movement.planner);
            members.push(Companion { handle, aside: 0.0, position: table.position_of(row) });
        }
        self.groups.companions.push(Companions {
            id,
            members,
            goal,
            heading,
            allowed: limits::SPEED,
            waiting: [0.0; 2],
            needs_attention: false,
        });
        Ok(())
    }

    /// Those who walk together with a character, itself included, from their leader on. With none, it is empty.
    pub fn companions(&self, handle: Handle) -> Result<impl Iterator<Item = Handle>, Error> {
        let (table, row) = self.crowd.row(handle)?;
        let id = table.claims.get(row).party;
        let members = self.groups.companions_of(id).into_iter().flat_map(|own| &own.members);
        Ok(members
            .map(|member| member.handle)
            .filter(move |&own| self.crowd.member_of(id, own).is_some()))
    }
}
