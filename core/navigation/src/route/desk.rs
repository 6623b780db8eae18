//! A queue of requests, and the job that is under way for it. Desks work side by side, and share nothing.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use teem_table::Handle;
use teem_table::random::Random;

use super::job::{Job, Member, Setting};
use super::way::{LONGEST, Survey, Way, ending};
use super::{Leg, Query};
use crate::level::{Mesh, Place};

/// The most that share one search.
pub(super) const LARGEST_BATCH: usize = 4096;
/// Seconds within which a desk means to be through its queue, and the fewest ticks that it spreads the rest over.
const DEADLINE: f32 = 1.7;
const LEAST_TICKS: f32 = 6.0;
/// What a request is guessed to take, before any has been answered.
const TYPICAL_WORK: f32 = 256.0;
/// What a new way must save to be taken: metres, and then a share of the crowd's part of the old one. That share differs
/// from one walker to the next, or a whole queue would leave at once.
const RELUCTANCE: f32 = 2.0;
const PATIENCE: [f32; 2] = [0.15, 0.6];
/// How much more it must save for each change of way so far, up to so many.
const REGRET: f32 = 0.5;
const MOST_REGRETS: u32 = 2;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Request {
    pub character: Handle,
    pub number: u32,
    /// Whether it shares the search of the one before.
    pub joins: bool,
}

/// What a desk reads of one who has asked, when its turn comes.
pub struct Inquiry<'a> {
    /// What it wants.
    pub query: Query,
    /// Where it is.
    pub from: Place,
    /// Metres.
    pub radius: f32,
    /// Its way, if it would keep that unless another is much better.
    pub way: Option<&'a Way>,
    /// How often it has changed its way already.
    pub changes: u32,
}

/// Reads a request, unless it is no longer wanted.
pub(super) type Reader<'a> = &'a (dyn Fn(Handle, u32) -> Option<Inquiry<'a>> + Sync);

/// The answer to a request.
#[derive(Clone, Copy)]
pub struct Answer {
    /// Whose.
    pub character: Handle,
    /// Its new way, unless it is to keep the one that it has.
    pub way: Option<Way>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Desk {
    /// From those who have no way.
    pub urgent: VecDeque<Request>,
    /// From those who only wonder about a better one.
    pub optional: VecDeque<Request>,
    job: Job,
    is_job_urgent: bool,
    /// Work that it has done beyond what it was allowed, and is allowed less by in the next tick.
    debt: u32,
    /// Since it last had nothing urgent: the seconds, the work, and how many were answered.
    age: f32,
    spent: f32,
    answered: f32,
    /// The work that it may do in this tick, and then what it did.
    #[serde(skip)]
    pub work: u64,
    #[serde(skip)]
    pub answers: Vec<Answer>,
}

impl Desk {
    /// Takes the memory that it will need for its share of this many characters.
    pub fn fit(&mut self, mesh: &Mesh, characters: usize) {
        let batch = characters.min(LARGEST_BATCH);
        self.job.fit(mesh, batch);
        for queue in [&mut self.urgent, &mut self.optional] {
            queue.reserve((characters / 8 + batch).saturating_sub(queue.len()));
        }
        teem_simd::reserve_untouched(&mut self.answers, batch);
    }

    /// How many wait for it who have no way.
    pub fn backlog(&self) -> usize {
        let is_in_the_way = self.is_job_urgent || !self.urgent.is_empty();
        self.urgent.len() + if is_in_the_way { self.job.len() } else { 0 }
    }

    /// How many wait for it in all.
    pub fn load(&self) -> usize {
        self.urgent.len() + self.optional.len() + self.job.len()
    }

    pub fn is_idle(&self) -> bool {
        self.load() == 0 && self.debt == 0
    }

    /// The work in each tick that would get it through its backlog in time.
    pub fn pace(&self, dt: f32) -> u64 {
        let each = (self.spent + TYPICAL_WORK) / (self.answered + 1.0);
        let ticks = ((DEADLINE - self.age) / dt.max(1e-3)).max(LEAST_TICKS.min(0.2 / dt).max(1.0));
        (self.backlog() as f32 * each / ticks) as u64
    }

    /// Starts its job again if that has been through any of these triangles, which have been cut anew.
    pub fn recut(&mut self, triangles: &[u32]) {
        if self.job.len() > 0 && self.job.touches(triangles) {
            self.restart();
        }
    }

    /// Puts the members of its job back at the front of the queue.
    fn restart(&mut self) {
        let count = self.job.len();
        for (index, Member { character, request, .. }) in self.job.abandon().enumerate() {
            self.urgent.push_front(Request {
                character,
                number: request,
                joins: index + 1 < count,
            });
        }
    }

    /// A copy of what a snapshot holds.
    pub fn saved(&self) -> Self {
        Self {
            urgent: self.urgent.clone(),
            optional: self.optional.clone(),
            job: self.job.saved(),
            answers: Vec::new(),
            ..*self
        }
    }

    /// Rebuilds what is not saved. Returns whether what is makes sense.
    pub fn restore(&mut self, mesh: &Mesh, legs: &[Leg]) -> bool {
        [self.age, self.spent, self.answered].iter().all(|own| (0.0..f32::INFINITY).contains(own))
            && self.job.restore(mesh, legs)
    }

    /// Makes a job of the next batch. Returns the work that it took, if there was one.
    fn take_batch(&mut self, read: Reader) -> Option<i64> {
        self.is_job_urgent = !self.urgent.is_empty();
        let queue = if self.is_job_urgent { &mut self.urgent } else { &mut self.optional };
        let mut next = Some(queue.pop_front()?);
        let mut work = 0;
        while let Some(Request { character, number, .. }) = next {
            if let Some(Inquiry { query, from, radius, .. }) = read(character, number) {
                self.job.waiting.push(Member { character, request: number, query, from, radius });
                work += 2;
            }
            next = queue.pop_front_if(|request| request.joins);
        }
        Some(work)
    }

    /// Does a tick's work.
    pub fn run(&mut self, setting: &Setting, read: Reader, dt: f32) {
        let allowed = self.work as i64;
        let mut work = allowed - i64::from(self.debt);
        self.job.drop_unwanted(|member| read(member.character, member.request).is_some());
        loop {
            self.job.run(setting, &mut work, |member, way, survey| {
                let Some(inquiry) = read(member.character, member.request) else { return 0 };
                let (is_better, gates) = compare(setting, &inquiry, &way, &survey, member.request);
                self.answers
                    .push(Answer { character: member.character, way: is_better.then_some(way) });
                gates
            });
            if work <= 0 {
                break;
            }
            let Some(taken) = self.take_batch(read) else { break };
            work -= taken;
        }
        self.debt = (-work).clamp(0, u32::MAX.into()) as u32;
        self.work = (allowed - work.max(0)) as u64;
        if self.backlog() == 0 {
            [self.age, self.spent, self.answered] = [0.0; 3];
        } else {
            // Under a load that never ends, what was long ago counts less and less.
            let memory = if self.age > DEADLINE { 0.95 } else { 1.0 };
            self.age += dt;
            self.spent =
                self.spent * if self.answers.is_empty() { 1.0 } else { memory } + self.work as f32;
            self.answered = self.answered * memory + self.answers.len() as f32;
        }
    }
}

/// Whether a new way is to replace the one that a walker has, and how many gates were gone through to tell.
fn compare(
    setting: &Setting,
    inquiry: &Inquiry,
    new: &Way,
    survey: &Survey,
    request: u32,
) -> (bool, u32) {
    let Inquiry { query, from, radius, way, changes } = *inquiry;
    let Some(old) = way.filter(|old| old.ending != ending::NONE) else { return (true, 0) };
    let ground = query.terms(setting, radius).ground;
    let is_better = |before: Survey| {
        let patience = Random(request).between(PATIENCE[0], PATIENCE[1]);
        let gain = (before.cost + old.beyond) - (survey.cost + new.beyond);
        before.is_blocked
            || old.ending == ending::NEAREST && new.end != old.end
            || gain
                > (RELUCTANCE + patience * before.delay)
                    * (1.0 + REGRET * changes.min(MOST_REGRETS) as f32)
    };
    let before = old.survey(&ground, from.point, radius, LONGEST as u32);
    (new.ending != ending::NONE && before.is_none_or(is_better), old.gates_left())
}
