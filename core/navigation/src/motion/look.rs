//! A few times a second, a character looks along its way and aims at the furthest point that it can see.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::detour::Hindered;
use super::journey::{Journey, Note, Surroundings, Walker, flag, mode};
use super::{Steering, aim};
use crate::level::{Girth, Walkable};
use crate::route::{
    Area, Bearing, CORNER_SHARE, LEAST_LAG, Region, SIGHT, Way, bit_of_area, ending, straight,
};

/// Metres added to a follower's way, so that in a jam it makes room for everyone who is not one. The way that is left is an
/// agent's rank, and this is longer than any.
const DEFERENCE: f32 = 60_000.0;
/// Metres. A run-out that never makes anyone brake.
pub(super) const NO_BRAKING: f32 = 1e6;
/// Metres within which any area of its stage will do, whichever it was making for.
const AT_HAND: f32 = 1.0;
/// The lag from which it is where the crowd has put it.
const SWEPT: f32 = 0.5;
/// The cost of a straight line that is too short to be worth a search.
const SHORT_LINE: f32 = 3.0;
/// Radii and metres within which it is at a link, or at the nearest that it can get to its goal. That may be in a corner.
const REACH_RADII: f32 = 1.5;
const REACH_METRES: f32 = 0.25;
/// Metres further from that which it settles for, at each look in which it is slowed.
const CONCESSION: f32 = 0.1;
/// How many times as long one whom nothing slows may go between looks.
const LONGEST_GAZE: f32 = 4.0;
/// The same on an open plane, and the stall from which it does not. There a look can only find that it is stuck.
const OPEN_GAZE: f32 = 12.0;
pub(super) const OPEN_GAZE_STALL: f32 = 0.45;
/// The metres from its aim beyond which, and the stall below which, one on foot who is slowed only drifts with the crowd. It has no
/// more need to look, or to step out of line, than one who walks alone.
const DRIFTING_DISTANCE: f32 = 10.0;
const DRIFTING_STALL: f32 = 0.3;
/// Metres that must be clear for one who flees to run straight from the threat.
const CLEAR_RUN: f32 = 30.0;

/// One character's rows, and where its notes go.
pub(super) struct Looker<'a> {
    pub world: &'a Surroundings<'a>,
    pub row: u32,
    pub walker: Walker,
    pub ground: Option<Walkable<'a>>,
    pub journey: &'a mut Journey,
    pub steering: &'a mut Steering,
    /// It counts only while the journey says that it has one.
    pub way: Option<&'a mut Way>,
    pub notes: &'a mut Vec<(u32, Note)>,
    pub hindered: &'a mut Vec<Hindered>,
}

impl Looker<'_> {
    pub fn tell(&mut self, note: Note) {
        self.notes.push((self.row, note));
    }

    /// Its way, if it has been given one for its present goal.
    pub fn own_way(&mut self) -> Option<&mut Way> {
        if self.journey.has(flag::HAS_WAY) { self.way.as_deref_mut() } else { None }
    }

    pub fn look(&mut self) {
        if let Some(ground) = self.ground {
            self.allow_for_changes(&ground);
        }
        if self.journey.has_area() {
            let (region, mut point, is_chosen) = self.choose();
            // What slows it may be a wall at the nearest point.
            if self.ground.is_some() && self.journey.lag > LEAST_LAG && !self.journey.strolls() {
                point = region.roomy_entry(self.walker.from.point, self.walker.radius);
            }
            return self.make_for(&region, point, is_chosen);
        }
        match (self.journey.other(self.world), self.journey.mode) {
            (Some(threat), mode::FLEE) => self.flee(threat),
            (Some(leader), _) => {
                let area = Area::new(leader.xz(), leader.xz()).on_floor(leader.y);
                self.make_for(&area.into(), leader.xz(), true);
            }
            (None, mode) => {
                *self.journey = Journey::default();
                self.steering.stop();
                if mode == mode::FOLLOW {
                    self.tell(Note::Unreachable);
                }
            }
        }
    }

    /// The area to make for, its nearest point, and whether that is known to be the best of its stage.
    fn choose(&mut self) -> (Region, Vec2, bool) {
        let from = self.walker.from;
        if self.journey.strolls() {
            let area = self.journey.goal_area();
            return (area.into(), area.min.midpoint(area.max), true);
        }
        let Some(leg) = self.world.planner.legs.get(self.journey.leg as usize) else {
            let area = self.journey.goal_area();
            return (area.into(), area.entry(from.point), true);
        };
        let options = self.journey.options(leg, self.walker.handle);
        let height = match self.world.mesh {
            Some(mesh) if leg.areas.len() > 1 => Some(mesh.height(from)),
            _ => None,
        };
        let away = |area: &Region| {
            area.distance(from.point)
                + area.height().zip(height).map_or(0.0, |(floor, height)| (floor - height).abs())
        };
        // One who has been swept into an area that it did not know, or was not meant for, takes that.
        let is_swept = self.journey.lag > SWEPT;
        let is_known = |&(index, _): &(usize, &Region)| options & bit_of_area(index as u32) != 0;
        let is_option =
            |entry: &(usize, &Region)| is_known(entry) || is_swept && away(entry.1) < AT_HAND;
        let areas = leg.areas.iter().enumerate().filter(is_option);
        let nearest = areas.map(|(_, area)| (away(area), area)).min_by(|a, b| a.0.total_cmp(&b.0));
        let (metres, nearest) = nearest.unwrap_or((0.0, &leg.areas[0]));
        let has_one_option = leg.areas.iter().enumerate().filter(is_known).nth(1).is_none();
        let is_only = has_one_option || metres < AT_HAND;
        let way = self.own_way().filter(|way| way.ending == ending::GOAL && !is_only);
        let chosen = way.and_then(|way| leg.areas.get(way.choice as usize));
        let area = chosen.unwrap_or(nearest);
        self.journey.set_area(area.bounds);
        if self.journey.mode == mode::WANDER {
            self.journey.range = self.journey.area;
        }
        (area.clone(), area.entry(from.point), is_only || chosen.is_some())
    }

    fn make_for(&mut self, region: &Region, point: Vec2, is_chosen: bool) {
        let Walker { from, radius, .. } = self.walker;
        let Some(ground) = self.ground else { return self.head(Bearing::to(point), region) };
        if self.journey.strolls() && !self.journey.has(flag::TOURS) {
            let floor = region.height().is_some().then_some(region);
            return match straight(&ground, from, radius, point, floor) {
                Some(_) => self.head(Bearing::to(point), region),
                // A random point is not worth a search of its own.
                None => self.wander(),
            };
        }
        let along = self.look_along(&ground);
        let is_far = self
            .own_way()
            .is_some_and(|way| way.ending >= ending::LINK || way.gates_left() as usize > SIGHT);
        let line = if is_chosen && !is_far {
            straight(&ground, from, radius, point, Some(region))
        } else {
            None
        };
        let allowed = along.map_or(0.0, |along| along.1).max(SHORT_LINE);
        if line.is_some_and(|line| line.is_quickest || line.cost <= allowed) {
            self.head(Bearing::to(point), region);
            if along.is_some() && self.journey.has_area() {
                self.reconsider(&ground, point);
            } else {
                self.journey.drop_way();
            }
        } else if self.own_way().is_some() {
            self.follow_way(along.map(|along| along.0), region);
            self.reconsider(&ground, point);
        } else {
            self.ask(flag::IS_URGENT);
            match line {
                Some(_) => self.head(Bearing::to(point), region),
                // While it waits, it goes on to its last aim and stops there.
                None => self.steering.run_out = self.steering.run_out.min(0.0),
            }
        }
    }

    /// What it sees along its way, which it drops if that is nothing.
    fn look_along(&mut self, ground: &Walkable) -> Option<(Bearing, f32)> {
        let Walker { from, radius, .. } = self.walker;
        let way = self.own_way().filter(|way| way.ending != ending::NONE)?;
        let along = way.look(ground, from, radius);
        if along.is_none() {
            self.journey.drop_way();
        }
        along
    }

    /// Goes by the answer that it was given.
    fn follow_way(&mut self, bearing: Option<Bearing>, region: &Region) {
        let Some(&mut Way { ending, choice, beyond, .. }) = self.own_way() else { return };
        if ending == ending::NONE && self.journey.strolls() {
            return self.wander();
        }
        let is_lost = matches!(ending, ending::NONE | ending::NEAREST);
        if is_lost && self.ground.is_some_and(|ground| ground.barred & ground.perch_limit != 0) {
            // There may be a way over a bench.
            self.journey.flags |= flag::CLIMBS;
            self.journey.drop_way();
            return self.ask(flag::IS_URGENT);
        }
        if is_lost && self.journey.shunned != 0 {
            // A hull may yet leave, so an area that it has shunned is better than none.
            self.journey.shunned = 0;
            self.journey.drop_way();
            return self.ask(flag::IS_URGENT);
        }
        let was_lost = self.journey.lost != 0;
        let reach = REACH_RADII * self.walker.radius + REACH_METRES;
        let is_there = bearing
            .is_some_and(|own| own.rest == 0.0 && own.aim.distance(self.walker.from.point) < reach);
        if ending == ending::NEAREST
            && let Some(last) = bearing.filter(|own| own.rest == 0.0)
        {
            // Where others have got there first, it is content with less and less.
            if self.journey.lag > LEAST_LAG {
                self.journey.distance += CONCESSION;
            }
            if last.aim.distance(self.walker.from.point) < reach + self.journey.distance {
                self.journey.flags |= flag::IS_AS_NEAR;
            }
        }
        match bearing {
            Some(bearing) if !self.journey.has(flag::IS_AS_NEAR) => {
                self.head(bearing, region);
                self.steering.rest += beyond;
                match ending {
                    ending::NEAREST => self.steering.run_out = bearing.rest,
                    ending::LINK => self.steering.run_out = bearing.rest + reach,
                    ending::CUT => self.steering.run_out = NO_BRAKING,
                    _ => {}
                }
            }
            _ => self.steering.aim_kind = aim::NOTHING,
        }
        if ending == ending::LINK && bearing.is_some_and(|own| own.rest == 0.0) {
            // It goes on at the first chance, as a link may be free for only a moment.
            self.journey.countdown = self.journey.countdown.min(0.1);
            if is_there {
                self.tell(Note::AtLink(choice));
            }
        }
        self.journey.lost = is_lost.into();
        if self.journey.lost != 0 && !was_lost {
            self.tell(Note::Unreachable);
        }
    }

    fn flee(&mut self, threat: Vec3) {
        let Walker { from, radius, handle, .. } = self.walker;
        let distance = (self.world.find)(handle).map_or(0.0, |own| threat.distance(own.into()));
        let threat = threat.xz();
        let away = (from.point - threat).normalize_or(Vec2::X);
        if distance >= self.journey.distance {
            self.journey.drop_way();
            self.steering.aim_kind = aim::NOTHING;
            return;
        }
        if let Some(ground) = self.ground {
            // Beyond a refuge there may be a further one.
            let along = self.look_along(&ground).map(|along| along.0);
            if let Some(bearing) = along {
                self.follow_way(Some(bearing), &Region::default());
                return self.reconsider(&ground, threat);
            }
            let run = CLEAR_RUN.min(self.journey.distance - distance + 1.0);
            if !ground
                .sweep(from, from.point + away * run, Girth::new(radius, CORNER_SHARE), 4 * SIGHT)
                .clear
            {
                self.journey.set_flags(flag::HAS_WAY, false);
                self.ask(flag::IS_URGENT);
            }
        }
        self.steering.aim_kind = aim::DIRECTION;
        self.steering.aim = away.into();
    }

    /// Aims, and sets where it would brake and when it looks again.
    fn head(&mut self, bearing: Bearing, region: &Region) {
        let Bearing { aim, rest, onward } = bearing;
        let journey = &mut *self.journey;
        let steering = &mut *self.steering;
        let size = region.bounds.max - region.bounds.min;
        steering.run_out = match journey.mode {
            mode::FOLLOW => rest - journey.distance,
            mode::FLEE | mode::JOIN => rest,
            mode::STOP => rest + (region.thickness() / 2.0).min(1.0),
            // At full speed it could circle a small area without ever entering it.
            _ if size.max_element() < 0.5 => rest + 0.2,
            _ => NO_BRAKING,
        };
        steering.aim_kind = aim::POINT;
        steering.aim = aim.into();
        steering.rest = rest + if journey.mode == mode::FOLLOW { DEFERENCE } else { 0.0 };
        journey.lost = 0;

        let pace = steering.free_speed().max(0.01);
        let distance = aim.distance(self.walker.from.point);
        let half_way = 0.5 * distance / pace;
        let drifts = self.world.is_on_foot
            && distance > DRIFTING_DISTANCE
            && steering.stall < DRIFTING_STALL;
        let is_at_ease = drifts || journey.lag < LEAST_LAG / 2.0;
        let gaze = match self.ground {
            Some(_) => is_at_ease.then_some(LONGEST_GAZE),
            None => (steering.stall <= OPEN_GAZE_STALL).then_some(OPEN_GAZE),
        };
        if let Some(gaze) = gaze
            && journey.has_area()
        {
            journey.countdown = half_way.clamp(journey.countdown, gaze * journey.countdown);
        }
        if rest > 0.0 {
            journey.countdown = journey.countdown.min(half_way);
        }
        if let Some(ground) = self.ground
            && journey.lag > LEAST_LAG
            && !is_at_ease
        {
            self.hindered.push(Hindered {
                row: self.row,
                barred: ground.barred,
                onward,
                rut: journey.rut[2],
                turned: None,
            });
        }
    }
}
