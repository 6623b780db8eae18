//! Where a search starts from.

use glam::Vec2;

use super::step::Offer;
use super::{LEAST_COST, Search, Shut, Terms};
use crate::level::{Mesh, Place};
use crate::route::gates::{Exit, GATES, SHARES, searched};

impl Search {
    /// Starts from a triangle. `distances` gives, for some of its points, the metres to the nearest place to start from.
    pub fn plant(
        &mut self,
        terms: &Terms,
        triangle: u32,
        distances: impl Fn([Vec2; 3 * GATES]) -> [f32; 3 * GATES],
    ) {
        let toll = terms.ground.toll(triangle);
        let gates = gates_into(&terms.ground, triangle);
        self.offer_all(terms, triangle, distances(gates).map(|metres| metres * toll), Exit::GOAL);
        for end in terms.ground.links.on(triangle) {
            let metres = distances([terms.ground.links.place(end).point; _])[0];
            self.reach_end(terms, end, metres * toll);
        }
        self.cross_links(terms);
    }

    /// Starts from a place.
    pub fn plant_at(&mut self, terms: &Terms, place: Place) {
        self.plant(terms, place.triangle, |points| points.map(|point| point.distance(place.point)));
    }

    /// Notes the door that covers a triangle which it would have started from.
    pub fn note_covered(&mut self, mesh: &Mesh, triangle: u32) {
        let point = mesh.middle(triangle);
        self.note_shut(Shut { door: mesh.door(triangle), point, cost: 0.0, least: 0.0 });
    }

    /// Offers costs to the gates of all three edges.
    pub(super) fn offer_all(
        &mut self,
        terms: &Terms,
        triangle: u32,
        costs: [f32; 3 * GATES],
        next: Exit,
    ) {
        let ground = &terms.ground;
        let gates = gates_into(ground, triangle);
        let excess = [0, 1, 2].map(|corner| self.excess(ground, triangle, corner));
        for edge in 0..3 {
            let excess = [excess[(edge + 1) % 3], excess[edge]];
            let estimate = |gate: usize| {
                let Vec2 { x, y } = gates[edge * GATES + gate];
                let excess = excess[0] + (excess[1] - excess[0]) * SHARES[gate];
                self.guide.as_ref().map_or(0.0, |guide| guide.straight(Vec2::ZERO, [x, y]) + excess)
            };
            let offer = Offer {
                costs: std::array::from_fn(|gate| costs[edge * GATES + gate] + LEAST_COST),
                next: [next; GATES],
                estimates: std::array::from_fn(estimate),
                excess,
            };
            self.offer(terms, (triangle, edge), &offer);
        }
    }
}

/// The gates of each edge of a triangle, in the order that the triangles beyond have them.
pub(super) fn gates_into(mesh: &Mesh, triangle: u32) -> [Vec2; 3 * GATES] {
    let backwards = |edge: usize| {
        let [from, to] = mesh.edge(triangle, edge);
        searched([to, from])
    };
    bytemuck::cast([0, 1, 2].map(backwards))
}
