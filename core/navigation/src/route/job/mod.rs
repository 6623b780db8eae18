//! One search, for walkers who have one query. It can stop when a tick's work is spent, and go on in the next.

mod seeds;
mod unreachable;

use glam::{Vec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use teem_simd::{Level, dispatch};
use teem_table::Handle;

use super::gates::Exit;

use super::search::{Search, Terms};
use super::way::{LONGEST, Survey, Way, ending};
use super::{Crowding, Leg, Query};
use crate::level::{Mesh, NONE, Place};
use seeds::{Finish, Seed};

/// Work is counted in triangles that a search crosses. These are what other things count as.
const PLANTING: i64 = 6;
const GATES_PER_WORK: u32 = 3;
/// Work on one walker after which a scout looks whether it is shut in, since the search would then cover all the rest.
const SUSPICION: u32 = 3000;
/// The share of a way's cost that a door must promise to save, to be watched.
const WORTH_WATCHING: f32 = 0.02;

/// What searches read.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub mesh: &'a Mesh,
    pub legs: &'a [Leg],
    pub crowding: &'a Crowding,
    /// The share by which everyone takes longer on stairs.
    pub stair_delay: f32,
    pub simd: Level,
    /// The last change to the level.
    pub revision: u32,
}

/// One who waits for a search.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Member {
    pub character: Handle,
    pub request: u32,
    pub query: Query,
    pub from: Place,
    pub radius: f32,
}

/// It works in rounds. A round is for those on the first member's island, and is searched for the thinnest of them. A way
/// that is best for that one is best for any whom it fits, and the others wait for the next round.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Job {
    /// Those of this round. The last is served next.
    members: Vec<Member>,
    /// Those of later rounds.
    pub waiting: Vec<Member>,
    radius: f32,
    /// In order of their triangles.
    seeds: Vec<Seed>,
    planted: usize,
    /// Work on the member who is served next.
    effort: u32,
    revision: u32,
    search: Search,
    #[serde(skip)]
    scout: Search,
}

/// How far a job got for a member.
enum Outcome {
    Found(f32, Exit),
    NoWay { shut: u64 },
    OutOfWork,
}

impl Job {
    /// Takes the memory that it will need on this mesh.
    pub fn fit(&mut self, mesh: &Mesh, members: usize) {
        self.search.fit(mesh);
        self.scout.fit(mesh);
        for list in [&mut self.members, &mut self.waiting] {
            teem_simd::reserve_untouched(list, members.saturating_sub(list.len()));
        }
        let more = mesh.triangles.len().min(4096).saturating_sub(self.seeds.len());
        teem_simd::reserve_untouched(&mut self.seeds, more);
    }

    /// How many it has yet to answer.
    pub fn len(&self) -> usize {
        self.members.len() + self.waiting.len()
    }

    /// Drops members that are no longer wanted, until it comes to one who is.
    pub fn drop_unwanted(&mut self, is_wanted: impl Fn(&Member) -> bool) {
        while self.members.last().is_some_and(|member| !is_wanted(member)) {
            self.next_member();
        }
    }

    /// Whether it has been through any of these triangles.
    pub fn touches(&self, triangles: &[u32]) -> bool {
        triangles.iter().any(|&triangle| {
            self.search.has_reached(triangle)
                || self.seeds_in(triangle).next().is_some()
                || self.members.iter().chain(&self.waiting).any(|own| own.from.triangle == triangle)
        })
    }

    /// Gives up, and hands back its members.
    pub fn abandon(&mut self) -> impl Iterator<Item = Member> {
        self.end_round();
        self.members.drain(..).chain(self.waiting.drain(..))
    }

    fn end_round(&mut self) {
        self.search.clear();
        self.seeds.clear();
        self.planted = 0;
        self.effort = 0;
        self.radius = 0.0;
        self.revision = 0;
    }

    fn next_member(&mut self) {
        self.members.pop();
        self.effort = 0;
        if self.members.is_empty() {
            self.end_round();
        }
    }

    /// A copy of what a snapshot holds.
    pub fn saved(&self) -> Self {
        Self {
            members: self.members.clone(),
            waiting: self.waiting.clone(),
            seeds: self.seeds.clone(),
            search: self.search.saved(),
            scout: Search::default(),
            ..*self
        }
    }

    /// Rebuilds what is not saved. Returns whether what is makes sense.
    pub fn restore(&mut self, mesh: &Mesh, legs: &[Leg]) -> bool {
        let is_placed = |triangle: u32, point: Vec2| {
            (triangle as usize) < mesh.triangles.len() && point.is_finite()
        };
        let is_sound = |member: &Member| {
            is_placed(member.from.triangle, member.from.point)
                && member.query.target.is_plausible(legs)
                && (0.0..=teem_table::limits::RADIUS).contains(&member.radius)
                && (0.0..=1e9).contains(&member.query.pace)
        };
        let Some(first) = self.members.first().copied() else {
            self.end_round();
            return self.waiting.iter().all(is_sound);
        };
        let is_seed_sound = |seed: &Seed| {
            is_placed(seed.triangle, seed.point)
                && (seed.area == NONE
                    || first.query.target.areas(legs).any(|area| area == seed.area))
        };
        self.members.iter().chain(&self.waiting).all(is_sound)
            && self.members.iter().all(|member| member.query == first.query)
            && self.seeds.iter().all(is_seed_sound)
            && self.radius <= first.radius
            && self.search.restore(mesh)
    }

    /// The best first step that is known, and the cost of its way.
    fn best(&self, setting: &Setting, terms: &Terms, member: &Member) -> (f32, Exit) {
        let Member { from, query, .. } = *member;
        let by_exit = self.search.best_exit(terms, from);
        let here = self.finish(setting, terms, &query.target, from).filter(|own| own.is_in_reach);
        match here.map(|own| own.point.distance(from.point) * terms.ground.toll(from.triangle)) {
            Some(cost) if cost <= by_exit.0 => (cost, Exit::GOAL),
            _ => by_exit,
        }
    }

    /// Searches until it knows a member's best way, or that there is none.
    fn seek(
        &mut self,
        setting: &Setting,
        terms: &Terms,
        member: &Member,
        work: &mut i64,
    ) -> Outcome {
        self.search.watch(member.from.triangle);
        let mut best = self.best(setting, terms, member);
        loop {
            let before_scouting = SUSPICION.checked_sub(self.effort).filter(|&left| left > 0);
            let most = (*work).clamp(0, before_scouting.unwrap_or(u32::MAX).into()) as u32;
            let search = &mut self.search;
            let mut steps = 0;
            dispatch!(setting.simd, simd => while steps < most && search.frontier() < best.0 {
                search.step(simd, terms);
                steps += 1;
                if search.has_news() {
                    let by_exit = search.best_exit(terms, member.from);
                    if by_exit.0 < best.0 { best = by_exit; }
                }
            });
            *work -= i64::from(steps);
            self.effort = self.effort.saturating_add(steps);

            let is_done = self.search.frontier() >= best.0;
            if is_done && best.0.is_finite() {
                let (cost, exit) = self.best(setting, terms, member);
                return Outcome::Found(cost, exit);
            }
            let is_due = steps > 0 && self.effort == SUSPICION && best.0 == f32::INFINITY;
            let is_shut_in = (is_due || is_done) && self.is_shut_in(setting, terms, member, work);
            if !is_done && !is_shut_in {
                if *work > 0 {
                    continue;
                }
                return Outcome::OutOfWork;
            }
            // The doors of whichever side is known whole are those that matter.
            let known = if is_shut_in { &self.scout } else { &self.search };
            let shut = known.shut.iter().fold(0, |all, shut| all | shut.door);
            if !member.query.approaches {
                return Outcome::NoWay { shut };
            }
            let Some(place) = self.stand_in(setting, terms, member, is_shut_in, work) else {
                return Outcome::NoWay { shut };
            };
            let at = self.seeds.partition_point(|seed| seed.triangle < place.triangle);
            self.seeds.insert(at, Seed::at(place, true));
            self.planted += 1;
            self.search.plant_towards(terms, place);
            best = self.best(setting, terms, member);
        }
    }

    /// A member's way, and what lies along it. `None` if it needs a search of its own.
    fn way_of(
        &self,
        setting: &Setting,
        terms: &Terms,
        member: &Member,
        cost: f32,
        exit: Exit,
    ) -> Option<(Way, Survey)> {
        let Member { from, radius, query, .. } = *member;
        let finish = |entry: Place| {
            let Finish { seed, point: end, .. } =
                self.finish(setting, terms, &query.target, entry)?;
            Some((if seed.is_stand_in { ending::NEAREST } else { ending::GOAL }, seed.area, end))
        };
        let mut way = Way::from_search(&self.search, terms, from, exit, finish)?;
        let survey = way.survey(&terms.ground, from.point, radius, LONGEST as u32)?;
        if radius > self.radius {
            let own = query.terms(setting, radius);
            let is_pinched = exit.gate().is_some() && self.search.best_exit(&own, from).1 != exit;
            if is_pinched || survey.is_too_narrow && !survey.is_blocked {
                return None;
            }
        }
        let least_toll = setting.mesh.least_toll;
        for shut in &self.search.shut {
            let least = shut.least.max(shut.cost + shut.point.distance(from.point) * least_toll);
            if way.ending == ending::NEAREST || least < (1.0 - WORTH_WATCHING) * cost {
                way.shut |= shut.door;
            }
        }
        way.left = survey.length;
        way.doors = survey.doors;
        Some((way, survey))
    }

    /// Goes on until it has answered everyone, or `work` is spent. It may go a little beyond that.
    pub fn run(
        &mut self,
        setting: &Setting,
        work: &mut i64,
        mut answer: impl FnMut(&Member, Way, Survey) -> u32,
    ) {
        while *work > 0 && self.len() > 0 {
            let Some(&member) = self.members.last() else {
                *work -= i64::from(self.begin_round(setting));
                continue;
            };
            let terms = member.query.terms(setting, self.radius);
            if let Some(&seed) = self.seeds.get(self.planted) {
                self.plant(setting, &terms, &member.query.target, seed);
                self.planted += 1;
                *work -= PLANTING;
                continue;
            }
            let found = match self.seek(setting, &terms, &member, work) {
                Outcome::OutOfWork => return,
                Outcome::NoWay { shut } => {
                    Some((Way { shut, ..Way::default() }, Survey::default()))
                }
                Outcome::Found(cost, exit) => self.way_of(setting, &terms, &member, cost, exit),
            };
            *work -=
                i64::from(4 + found.as_ref().map_or(0, |found| found.0.count / GATES_PER_WORK));
            match found {
                None if member.radius > self.radius => self.waiting.push(member),
                found => {
                    let (mut way, survey) = found.unwrap_or_default();
                    if way.ending == ending::NONE {
                        way.end = member.from.point.into();
                    }
                    way.revision = self.revision;
                    way.barred = member.query.barred.into();
                    way.mark = member.query.target.mark().unwrap_or_default().xz().into();
                    *work -= i64::from(answer(&member, way, survey) / GATES_PER_WORK);
                }
            }
            self.next_member();
        }
    }
}
