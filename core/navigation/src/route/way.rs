//! One walker's way: the gate by which it leaves each triangle, four bits to a triangle.

use glam::Vec2;
use teem_table::record;

use super::gates::{Exit, walked};
use super::search::{Search, Terms};
use crate::level::{Girth, Mesh, Passage, Place, Walkable};

/// Gates that a way holds. A longer one is searched for again before it runs out.
pub(super) const LONGEST: usize = 256;
const PER_WORD: usize = 8;
/// Metres from a link at which one is taken to be behind all who queue for it.
const QUEUE_DEPTH: f32 = 3.0;

/// What [`Way::ending`] can be.
pub mod ending {
    /// There is no way.
    pub const NONE: u32 = 0;
    /// In the goal.
    pub const GOAL: u32 = 1;
    /// As near to the goal as can be got.
    pub const NEAREST: u32 = 2;
    /// At an end of a link.
    pub const LINK: u32 = 3;
    /// Where it had no room for more.
    pub const CUT: u32 = 4;
}

record! {
    /// A chain of triangles, and what it depends on.
    Way {
        /// An exit for each gate.
        exits: [u32; LONGEST / PER_WORD],
        /// How many gates it has.
        count: u32,
        /// The first gate that is kept, a few behind the walker.
        first: u32,
        /// The triangle before that gate.
        triangle: u32,
        /// The gate that the walker comes to next.
        next: u32,
        /// The one that it aims at. The end counts as one more.
        aim: u32,
        /// Metres from the next gate to the end.
        left: f32,
        /// The triangle that it ends in.
        last: u32,
        /// The point that it ends at. With no way, that from which there was none.
        end: [f32; 2],
        /// One of [`ending`].
        ending: u32,
        /// The area of its stage that it ends in, or the end of a link.
        choice: u32,
        /// What the rest of the journey costs, after its end.
        beyond: f32,
        /// Where its leader or its threat was.
        mark: [f32; 2],
        /// The doors that it goes through.
        doors: u64,
        /// The closed doors that might have given a better way.
        shut: u64,
        /// The last change to the level that it has allowed for.
        revision: u32,
        /// The limits that it keeps out of.
        barred: u32,
    }
}

/// A gate of a way, or its end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stop {
    pub point: Vec2,
    /// The triangles before and after it.
    pub between: [u32; 2],
}

/// What lies along a way.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Survey {
    /// Metres from its next gate on.
    pub length: f32,
    /// What it costs from where the walker is, and the part of that which is due to the crowd.
    pub cost: f32,
    pub delay: f32,
    pub doors: u64,
    /// Whether one of those is closed.
    pub is_blocked: bool,
    /// Whether the body is too wide for it.
    pub is_too_narrow: bool,
}

impl Way {
    /// What a search knows from a place, which it leaves by `exit`. Its last triangle is given to `finish`, with the point
    /// that it is entered at, for the ending, the choice and the end of one that reaches the goal.
    pub(super) fn from_search(
        search: &Search,
        terms: &Terms,
        from: Place,
        mut exit: Exit,
        finish: impl FnOnce(Place) -> Option<(u32, u32, Vec2)>,
    ) -> Option<Self> {
        let ground = &terms.ground;
        let mut way = Self { triangle: from.triangle, last: from.triangle, ..Self::default() };
        let mut side = None;
        while let Some((edge, gate)) = exit.gate()
            && (way.count as usize) < LONGEST
        {
            let index = way.count as usize;
            way.exits[index / PER_WORD] |= u32::from(exit.0) << (4 * (index % PER_WORD));
            way.count += 1;
            side = Some((way.last, edge, gate));
            (way.beyond, exit) = search.after((way.last, edge), gate)?;
            way.last = ground.twin(way.last, edge)?.0;
        }
        let entry = side.map_or(from.point, |(triangle, edge, gate)| {
            // Only where a body goes through is surely on the right side of each neck.
            match ground.necks(way.last, terms.width) {
                None => super::gates::searched(ground.edge(triangle, edge))[gate],
                Some(_) => terms.gates((triangle, edge))[gate].walked,
            }
        });
        let entry = Place { triangle: way.last, point: entry };
        let (ending, choice, end) = match exit {
            Exit::GOAL => {
                way.beyond = 0.0;
                finish(entry)?
            }
            Exit::LINK => {
                let end = search.best_link(terms, entry)?.1;
                way.beyond = (search.link_cost(end) - ground.queue(end)).max(0.0);
                (ending::LINK, end, ground.links.place(end).point)
            }
            _ => (ending::CUT, 0, ground.middle(way.last)),
        };
        Some(Self { ending, choice, end: end.into(), ..way })
    }

    #[inline]
    fn exit(&self, index: u32) -> Exit {
        let index = index as usize % LONGEST;
        Exit((self.exits[index / PER_WORD] >> (4 * (index % PER_WORD)) & 15) as u8)
    }

    /// The end of the link that it leads to.
    pub fn link(&self) -> Option<u32> {
        (self.ending == ending::LINK).then_some(self.choice)
    }

    /// Gates that the walker has yet to pass.
    pub(crate) fn gates_left(&self) -> u32 {
        self.count - self.next
    }

    /// Its gates from the first that is kept, and then its end, each with the edges by which its triangle is entered and
    /// left. Closed doors do not stop it. It ends early if the level has been cut another way.
    #[inline]
    pub(super) fn stops<'a>(
        &'a self,
        ground: &'a Walkable,
        radius: f32,
    ) -> impl Iterator<Item = (Stop, [Option<usize>; 2])> + 'a {
        let mut triangle = self.triangle;
        let mut entry = None;
        let is_there = (triangle as usize) < ground.triangles.len();
        (self.first..self.count + u32::from(is_there)).map_while(
            #[inline(always)]
            move |index| {
                if index == self.count {
                    let end = Stop { point: self.end.into(), between: [triangle; 2] };
                    return (triangle == self.last).then_some((end, [entry, None]));
                }
                if !is_there {
                    return None;
                }
                let (edge, gate) = self.exit(index).gate()?;
                let (beyond, beyond_entry) = ground.twin(triangle, edge)?;
                let point = walked(ground, (triangle, edge), gate, radius);
                let stop = (Stop { point, between: [triangle, beyond] }, [entry, Some(edge)]);
                triangle = beyond;
                entry = Some(beyond_entry);
                Some(stop)
            },
        )
    }

    /// Goes along up to `most` of the gates that are left. `None` if the level has been cut another way.
    pub(crate) fn survey(
        &self,
        ground: &Walkable,
        from: Vec2,
        radius: f32,
        most: u32,
    ) -> Option<Survey> {
        let width = Girth::width(radius);
        let mut survey = Survey::default();
        let mut before = from;
        let mut stops = self.stops(ground, radius).skip((self.next - self.first) as usize);
        for index in 0..=self.gates_left().min(most) {
            let (Stop { point, between: [triangle, _] }, edges) = stops.next()?;
            let metres = point.distance(before);
            // One who cannot reach its goal goes as far as it can.
            let is_last_try = index == self.gates_left() && self.ending == ending::NEAREST;
            survey.is_too_narrow |=
                !is_last_try && ground.is_pinched(triangle, [before, point], width);
            before = point;
            if index > 0 {
                survey.length += metres;
            }
            survey.cost += metres * ground.toll(triangle);
            survey.delay += metres * ground.delay(triangle);
            survey.doors |= ground.door(triangle);
            survey.is_blocked |= !ground.is_open(triangle);
            survey.is_too_narrow |= !ground.is_roomy(triangle, width)
                && match edges {
                    [Some(entry), Some(exit)] if index > 0 => {
                        !ground.can_cross(triangle, [entry, exit], width)
                    }
                    [_, Some(exit)] => ground.passage(triangle, exit, width) == Passage::Shut,
                    _ => false,
                };
        }
        // Whoever is at the head of the queue has only its own turn to wait for.
        if let Some(end) = self.link()
            && most >= self.gates_left()
        {
            let wait = ground.queue(end) * (from.distance(self.end.into()) / QUEUE_DEPTH).min(1.0);
            survey.cost += wait;
            survey.delay += wait;
        }
        let is_whole = || ground.clamp(self.last, self.end.into()).distance(self.end.into()) < 0.01;
        (most < self.gates_left() || is_whole()).then_some(survey)
    }

    /// Whether a snapshot could have held it.
    pub fn is_plausible(&self, mesh: &Mesh) -> bool {
        self.first <= self.next
            && self.next <= self.aim
            && self.aim <= self.count
            && self.count as usize <= LONGEST
            && self.ending <= ending::CUT
            && (self.ending != ending::LINK || (self.choice as usize) < mesh.links.ends())
    }
}
