//! Hulls that stand too close to pass between are a cluster. It is passed as a whole, on a side that no wall shuts.

use std::ops::Range;

use glam::Vec2;
use teem_navigation::avoid::{Obstacle, Passer};

use super::gaps::{Gap, list_gaps};
use super::{Placed, Scene, angle_between};

/// The most hulls of a cluster that are looked at, starting from the one that is in the way.
const MOST_MEMBERS: usize = 64;

/// How a hull looks from one end of a passer's line to its aim.
#[derive(Clone, Copy)]
struct Sight {
    eye: Vec2,
    /// The direction to the hull.
    towards: Vec2,
    /// Radians from the line to that. They are summed from hull to hull, so they pass a half turn where the cluster curls
    /// round the eye.
    bearing: f32,
}

impl Sight {
    fn bearing_of(&self, direction: Vec2) -> f32 {
        self.bearing + angle_between(self.towards, direction)
    }

    fn turned_to(self, towards: Vec2) -> Self {
        Self { towards, bearing: self.bearing_of(towards), ..self }
    }

    fn on_point(self, point: Vec2) -> Self {
        self.turned_to(point - self.eye)
    }

    fn on_hull(self, hull: &Obstacle) -> Self {
        self.turned_to(-hull.distance(self.eye).1)
    }
}

/// A hull of the cluster that is in someone's way.
#[derive(Clone, Copy)]
struct Member {
    /// Its place among the hulls.
    at: usize,
    from_passer: Sight,
    from_aim: Sight,
}

impl Member {
    /// The sign of the side of the line that a point of it is on. What curls round an end of the line keeps its side.
    fn side_of(&self, point: Vec2) -> f32 {
        (self.from_passer.on_point(point).bearing - self.from_aim.on_point(point).bearing).signum()
    }
}

/// The way round a cluster on one side.
#[derive(Clone, Copy, Default)]
struct Way {
    /// Whether the cluster reaches a wall there.
    is_shut: bool,
    /// To the aim, by the furthest corner.
    metres: f32,
    /// The direction that clears all that is on this side, and the radians that it turns by.
    tangent: Option<(Vec2, f32)>,
}

impl Way {
    fn is_better_than(&self, other: &Self) -> bool {
        if self.is_shut == other.is_shut { self.metres < other.metres } else { other.is_shut }
    }
}

/// The ways on the side of the line's `perp`, and on the other.
#[derive(Default)]
struct Ways {
    positive: Way,
    negative: Way,
}

impl Ways {
    fn on(&mut self, side: f32) -> &mut Way {
        if side > 0.0 { &mut self.positive } else { &mut self.negative }
    }

    /// Widens each way that a member reaches into.
    fn allow_for(&mut self, member: &Member, hull: &Obstacle, passer: Passer) {
        let corners = hull.corners().map(|corner| (corner, member.side_of(corner)));
        for (corner, side) in corners {
            let metres = corner.distance(passer.point) + corner.distance(member.from_aim.eye);
            let way = self.on(side);
            way.metres = way.metres.max(metres);
        }
        for side in [1.0, -1.0] {
            let way = self.on(side);
            if way.tangent.is_none() || corners.iter().any(|corner| corner.1 == side) {
                let tangent = hull.tangent(passer, side);
                let turn = member.from_passer.bearing_of(tangent) * side;
                if way.tangent.is_none_or(|(_, widest)| turn > widest) {
                    way.tangent = Some((tangent, turn));
                }
            }
        }
    }
}

#[derive(Clone, Default)]
struct Known {
    /// A hull's gaps, once someone has needed them in this step.
    gaps: Option<Range<usize>>,
    is_member: bool,
}

/// Scratch.
#[derive(Default)]
pub(crate) struct Clusters {
    known: Vec<Known>,
    gaps: Vec<Gap>,
    members: Vec<Member>,
}

impl Clusters {
    /// Forgets the last step's gaps.
    pub(super) fn reset(&mut self, hulls: usize) {
        self.known.clear();
        self.known.resize(hulls, Known::default());
        self.gaps.clear();
        self.members.clear();
    }

    /// The velocity with which to pass a hull, and all that stand too close to it. Unless walls shut both sides, the passer
    /// goes through no gap in which it has less than `slack` metres to spare.
    pub(super) fn way_round(
        &mut self,
        scene: Scene,
        first: &Placed,
        passer: Passer,
        slack: f32,
    ) -> Vec2 {
        // It looks as far as it can, or it would come back into each pocket that it had begun to leave.
        if !first.stands() || !first.obstacle.is_before_aim(passer) {
            return first.obstacle.way_round(passer);
        }
        let mut ways = self.gather(scene, first, passer, slack);
        if ways.positive.is_shut && ways.negative.is_shut {
            ways = self.gather(scene, first, passer, 0.0);
        }
        if self.members.len() == 1 && ways.positive.is_shut == ways.negative.is_shut {
            return first.obstacle.way_round(passer);
        }
        for member in &self.members {
            ways.allow_for(member, &scene.hulls[member.at].obstacle, passer);
        }
        let Ways { positive, negative } = ways;
        let way = if positive.is_better_than(&negative) { positive } else { negative };
        way.tangent.map_or(passer.wanted, |(tangent, _)| tangent * passer.wanted.length())
    }

    /// Lists the members of a hull's cluster, and finds which ways round it are shut.
    fn gather(&mut self, scene: Scene, first: &Placed, passer: Passer, slack: f32) -> Ways {
        for member in self.members.drain(..) {
            self.known[member.at].is_member = false;
        }
        let aim = passer.point + passer.aim();
        let along = |eye, towards| Sight { eye, towards, bearing: 0.0 }.on_hull(&first.obstacle);
        self.join(Member {
            at: scene.place_of(first),
            from_passer: along(passer.point, passer.wanted),
            from_aim: along(aim, -passer.wanted),
        });
        let mut ways = Ways::default();
        let mut next = 0;
        while let Some(&member) = self.members.get(next) {
            next += 1;
            for index in self.gaps_of(scene, member.at) {
                let gap = self.gaps[index];
                let is_known = gap.other.is_some_and(|at| self.known[at].is_member);
                if is_known || gap.admits(passer.radius, slack, aim) {
                    continue;
                }
                let Some(at) = gap.other else {
                    ways.on(member.side_of(gap.point)).is_shut = true;
                    continue;
                };
                let across = |sight: Sight| sight.on_point(gap.point).on_hull(&gap.sides[1]);
                self.join(Member {
                    at,
                    from_passer: across(member.from_passer),
                    from_aim: across(member.from_aim),
                });
            }
        }
        ways
    }

    fn join(&mut self, member: Member) {
        if self.members.len() < MOST_MEMBERS {
            self.known[member.at].is_member = true;
            self.members.push(member);
        }
    }

    /// Where a hull's gaps are in the list, which gains them if it has not yet.
    fn gaps_of(&mut self, scene: Scene, at: usize) -> Range<usize> {
        let find = || {
            let start = self.gaps.len();
            list_gaps(scene, &scene.hulls[at], &mut self.gaps);
            start..self.gaps.len()
        };
        self.known[at].gaps.get_or_insert_with(find).clone()
    }
}
