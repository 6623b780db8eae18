//! How a search goes along links.

use super::seeds::{Ends, gates_into};
use super::{Flow, LEAST_COST, Search, Shut, Terms};
use crate::level::Place;
use crate::route::gates::Exit;

impl Search {
    /// Takes the cost from one end of a link to its other.
    pub(super) fn reach_end(&mut self, terms: &Terms, end: u32, cost: f32) {
        let Terms { ground, pace, flow, .. } = terms;
        let far = end ^ 1;
        let admits = |end: u32| ground.links.admits(end, ground.barred);
        let place = ground.links.place(far);
        let is_usable = match flow {
            Flow::Inward => admits(far),
            Flow::Outward => admits(end),
            Flow::Both => true,
        };
        let cost = cost + ground.links.cost(end, *pace) + ground.queue(far) + LEAST_COST;
        if !is_usable || !ground.is_allowed(place.triangle) {
            return;
        }
        if !ground.is_open(place.triangle) {
            let door = ground.door(place.triangle);
            self.note_shut(Shut { door, point: place.point, cost, least: cost });
        } else if cost < self.link_costs[far as usize] - LEAST_COST {
            self.link_costs[far as usize] = cost;
            self.has_news |= self.watched == place.triangle;
            self.fallen.push(far);
        }
    }

    /// Goes on from the ends of links whose costs have fallen.
    pub(super) fn cross_links(&mut self, terms: &Terms) {
        let links = &terms.ground.links;
        while let Some(end) = self.fallen.pop() {
            let Place { triangle, point } = links.place(end);
            let ends = Ends {
                points: [point; _],
                cost: self.link_costs[end as usize],
                necks: terms.ground.necks(triangle, terms.width),
            };
            self.offer_all(terms, triangle, &gates_into(terms, triangle), &ends, Exit::LINK);
            for other in links.on(triangle).filter(|&other| other != end) {
                let from = links.place(other).point;
                if !ends.are_parted([from, point]) {
                    let cost = ends.cost + from.distance(point) * terms.ground.toll(triangle);
                    self.reach_end(terms, other, cost);
                }
            }
        }
    }
}
