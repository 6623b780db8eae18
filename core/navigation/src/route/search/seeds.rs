//! Where a search starts from.

use glam::Vec2;

use super::step::Offer;
use super::{LEAST_COST, Search, Shut, Terms};
use crate::level::{Girth, Mesh, Necks, Place};
use crate::route::gates::{Exit, GATES, SHARES, searched};
use crate::route::spans::moved_gates;

/// What the ways through the gates of a triangle lead to.
pub(super) struct Ends {
    /// For each of the [gates into](gates_into) it.
    pub points: [Vec2; 3 * GATES],
    /// Of going on from there.
    pub cost: f32,
    /// Those that may be in between.
    pub necks: Option<Necks>,
}

impl Ends {
    /// Whether a neck is between two points of the triangle.
    pub fn are_parted(&self, line: [Vec2; 2]) -> bool {
        self.necks.as_ref().is_some_and(|necks| necks.are_crossed_by(line))
    }
}

impl Search {
    /// Starts from a triangle. `nearest` gives, for some of its points, the nearest place to start from.
    pub fn plant(
        &mut self,
        terms: &Terms,
        triangle: u32,
        nearest: impl Fn([Vec2; 3 * GATES]) -> [Vec2; 3 * GATES],
    ) {
        self.plant_among(terms, triangle, terms.ground.necks(triangle, terms.width), nearest);
    }

    /// Starts from a place.
    pub fn plant_at(&mut self, terms: &Terms, place: Place) {
        self.plant(terms, place.triangle, |_| [place.point; _]);
    }

    /// Starts from a place that walkers need only get as near to as they can.
    pub fn plant_towards(&mut self, terms: &Terms, place: Place) {
        self.plant_among(terms, place.triangle, None, |_| [place.point; _]);
    }

    fn plant_among(
        &mut self,
        terms: &Terms,
        triangle: u32,
        necks: Option<Necks>,
        nearest: impl Fn([Vec2; 3 * GATES]) -> [Vec2; 3 * GATES],
    ) {
        let ground = &terms.ground;
        let gates = gates_into(terms, triangle);
        let ends = Ends { points: nearest(gates), cost: 0.0, necks };
        self.offer_all(terms, triangle, &gates, &ends, Exit::GOAL);
        for end in ground.links.on(triangle) {
            let point = ground.links.place(end).point;
            let start = nearest([point; _])[0];
            if !ends.are_parted([start, point]) {
                self.reach_end(terms, end, start.distance(point) * ground.toll(triangle));
            }
        }
        self.cross_links(terms);
    }

    /// Notes the door that covers a triangle which it would have started from.
    pub fn note_covered(&mut self, mesh: &Mesh, triangle: u32) {
        let point = mesh.middle(triangle);
        self.note_shut(Shut { door: mesh.door(triangle), point, cost: 0.0, least: 0.0 });
    }

    /// Offers costs to the [gates into](gates_into) a triangle.
    pub(super) fn offer_all(
        &mut self,
        terms: &Terms,
        triangle: u32,
        gates: &[Vec2; 3 * GATES],
        ends: &Ends,
        next: Exit,
    ) {
        let ground = &terms.ground;
        let excess = [0, 1, 2].map(|corner| self.excess(ground, triangle, corner));
        for edge in 0..3 {
            let excess = [excess[(edge + 1) % 3], excess[edge]];
            let estimate = |gate: usize| {
                let Vec2 { x, y } = gates[edge * GATES + gate];
                let excess = excess[0] + (excess[1] - excess[0]) * SHARES[gate];
                self.guide.as_ref().map_or(0.0, |guide| guide.straight(Vec2::ZERO, [x, y]) + excess)
            };
            let among_necks = ends.necks.as_ref().map(|own| (own, terms.gates((triangle, edge))));
            let cost = |gate: usize| {
                let end = ends.points[edge * GATES + gate];
                let metres = match &among_necks {
                    None => end.distance(gates[edge * GATES + gate]),
                    Some((necks, own)) => own[GATES - 1 - gate].metres_from(end, necks),
                };
                ends.cost + metres * ground.toll(triangle) + LEAST_COST
            };
            let offer = Offer {
                costs: std::array::from_fn(cost),
                next: [next; GATES],
                estimates: std::array::from_fn(estimate),
                excess,
            };
            self.offer(terms, (triangle, edge), &offer);
        }
    }
}

/// The gates of each edge of a triangle, in the order that the triangles beyond have them.
pub(super) fn gates_into(Terms { ground, width, .. }: &Terms, triangle: u32) -> [Vec2; 3 * GATES] {
    let backwards = |edge: usize| -> [Vec2; GATES] {
        let [from, to] = ground.edge(triangle, edge);
        let usual = searched([to, from]);
        let moved = moved_gates(ground, (triangle, edge), Girth::radius(*width));
        std::array::from_fn(|gate| moved[GATES - 1 - gate].unwrap_or(usual[gate]))
    };
    bytemuck::cast([0, 1, 2].map(backwards))
}
