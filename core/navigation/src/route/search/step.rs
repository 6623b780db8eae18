//! One step of a search, which carries four costs across a triangle to the eight gates of its other edges, one in each lane.

use std::cmp::Reverse;

use glam::Vec2;
use teem_simd::maths::Real;
use teem_simd::{Floats, LANES, Simd, SimdBase, prefetch, prefetch_whole};

use super::{LEAST_COST, Node, Search, Shut, Terms, entry};
use crate::level::{Necks, Passage, Side};
use crate::route::gates::{Exit, GATES, Gate, SHARES, searched};
use crate::route::guide::Guide;

/// What the estimate of the rest is multiplied by. Streets offer many ways of nearly one length, and with 1 a search
/// would try them all.
const HASTE: f32 = 1.02;
/// Metres that a node must gain for a search that has a guide to go on from it again.
const LEAST_GAIN: f32 = 0.25;

/// Costs for the gates of an edge, in the order that the triangle beyond has them.
pub(super) struct Offer {
    pub costs: [f32; GATES],
    pub next: [Exit; GATES],
    /// Of the rest of the way.
    pub estimates: [f32; GATES],
    pub excess: [f32; 2],
}

/// The least cost at a point by way of any of four gates, and which gate that is.
#[inline(always)]
pub(in crate::route) fn carry<R: Real>(
    [x, z]: [R; 2],
    gates: [Vec2; GATES],
    costs: [f32; GATES],
    toll: f32,
) -> (R, R) {
    let mut least = x.constant(f32::INFINITY);
    let mut best = x.constant(0.0);
    for gate in 0..GATES {
        let offset = [x - gates[gate].x, z - gates[gate].y];
        let cost = (offset[0] * offset[0] + offset[1] * offset[1]).root() * toll + costs[gate];
        best = cost.if_below(least, x.constant(gate as f32), best);
        least = least.at_most(cost);
    }
    (least + LEAST_COST, best)
}

/// The first value in the first four lanes, and the second in the rest.
#[inline(always)]
fn halves<S: Simd>(simd: S, first: f32, second: f32) -> Floats<S> {
    Floats::load_array(simd, [first, first, first, first, second, second, second, second])
}

#[inline(always)]
fn least_of([a, b, c, d]: [f32; GATES]) -> f32 {
    a.at_most(b).at_most(c.at_most(d))
}

impl Node {
    /// As [`carry`] gives, by those of its gates that no neck parts from a gate or a link's end in its triangle.
    fn carry_among(&self, own: &[Gate; GATES], necks: &Necks, to: Gate, toll: f32) -> (f32, f32) {
        let costs = std::array::from_fn(|gate| {
            if necks.keep_from(own[gate].walked, to.walked) {
                f32::INFINITY
            } else {
                self.costs[gate]
            }
        });
        carry(to.searched.into(), own.map(|gate| gate.searched), costs, toll)
    }

    /// The costs at the gates of the other two edges of a triangle that has necks, and the best gate for each, by lane.
    #[inline(never)]
    fn carry_across(&self, terms: &Terms, necks: &Necks) -> [[f32; LANES]; 2] {
        let (triangle, exit) = self.side();
        let toll = terms.ground.toll(triangle);
        let own = terms.gates(self.side());
        let others = [1, 2].map(|step| terms.gates((triangle, (exit + step) % 3)));
        let carried: [_; LANES] = std::array::from_fn(|lane| {
            self.carry_among(&own, necks, others[lane / GATES][GATES - 1 - lane % GATES], toll)
        });
        [carried.map(|lane| lane.0), carried.map(|lane| lane.1)]
    }
}

impl Search {
    /// Goes on from the [frontier](Self::frontier), which must just have been asked for.
    #[inline(always)]
    pub fn step<S: Simd>(&mut self, simd: S, terms: &Terms) {
        let Some(Reverse(top)) = self.open.pop() else { return };
        let ground = &terms.ground;
        let node = &mut self.nodes[top as u32 as usize];
        node.key = f32::INFINITY;
        let node = *node;
        let (triangle, exit) = node.side();
        let edges = [(exit + 1) % 3, (exit + 2) % 3];
        // The next step is mostly from one of these, and a search is short of memory's time more than of arithmetic.
        for edge in edges {
            if let Some((beyond, _)) = ground.twin(triangle, edge) {
                prefetch_whole(&ground.triangles[beyond as usize]);
                prefetch(&self.slots, 3 * beyond as usize * size_of::<u32>());
                if self.guide.is_some() {
                    Guide::prefetch_corners(ground, beyond);
                }
            }
        }
        let corners = ground.corners(triangle);
        let origin = corners[exit];
        let [end, apex] = edges.map(|corner| corners[corner] - origin);
        let toll = ground.toll(triangle);

        // The triangles beyond have the first edge from the apex to the end, and the second from the origin to the apex.
        let shares = Floats::load_array(simd, bytemuck::cast([SHARES; 2]));
        let x = halves(simd, apex.x, 0.0) + halves(simd, end.x - apex.x, apex.x) * shares;
        let z = halves(simd, apex.y, 0.0) + halves(simd, end.y - apex.y, apex.y) * shares;
        let gates = searched([Vec2::ZERO, end]);
        let (costs, best) = carry([x, z], gates, node.costs, toll);
        let at_apex = self.excess(ground, triangle, edges[1]);
        let excess = [[at_apex, node.excess[1]], [node.excess[0], at_apex]];
        let mut estimates = x.constant(0.0);
        if let Some(guide) = &self.guide {
            let first = halves(simd, excess[0][0], excess[1][0]);
            let last = halves(simd, excess[0][1], excess[1][1]);
            estimates = guide.straight(origin, [x, z]) + (first + (last - first) * shares);
        }

        let mut lanes = [[0.0; LANES]; 3];
        costs.store_array(&mut lanes[0]);
        best.store_array(&mut lanes[1]);
        estimates.store_array(&mut lanes[2]);
        let necks = ground.necks(triangle, terms.width);
        if let Some(necks) = &necks {
            [lanes[0], lanes[1]] = node.carry_across(terms, necks);
        }
        let [costs, best, estimates]: [[[f32; GATES]; 2]; 3] = bytemuck::cast(lanes);
        let is_roomy = ground.is_roomy(triangle, terms.width);
        for half in 0..2 {
            let pivot = [edges[0], exit][half];
            if is_roomy || ground.fits(triangle, pivot, terms.width) {
                let offer = Offer {
                    costs: costs[half],
                    next: best[half].map(|gate| Exit::by(exit, gate as usize)),
                    estimates: estimates[half],
                    excess: excess[half],
                };
                self.offer(terms, (triangle, edges[half]), &offer);
            }
        }
        if !self.link_costs.is_empty() {
            for end in ground.links.on(triangle) {
                let point = ground.links.place(end).point;
                // It must agree with the search that is made on landing there.
                let (cost, _) = match &necks {
                    None => carry((point - origin).into(), gates, node.costs, toll),
                    Some(necks) => {
                        let to = Gate { searched: point, walked: point };
                        node.carry_among(&terms.gates(node.side()), necks, to, toll)
                    }
                };
                self.reach_end(terms, end, cost);
            }
            self.cross_links(terms);
        }
    }

    /// Offers costs to the way into a triangle over one of its edges.
    #[inline(always)]
    pub(super) fn offer(&mut self, terms: &Terms, (triangle, edge): Side, offer: &Offer) {
        let Terms { ground, width, .. } = terms;
        let Some(side) = ground.twin(triangle, edge) else { return };
        if !ground.is_allowed(side.0) || least_of(offer.costs) == f32::INFINITY {
            return;
        }
        if !ground.is_open(side.0) {
            let [from, to] = ground.edge(triangle, edge);
            let least =
                least_of(std::array::from_fn(|gate| offer.costs[gate] + offer.estimates[gate]));
            let cost = least_of(offer.costs);
            return self.note_shut(Shut {
                door: ground.door(side.0),
                point: from.midpoint(to),
                cost,
                least,
            });
        }
        let is_roomy = ground.is_roomy(side.0, *width);
        // Nobody crosses an edge from whose near side the way is cheaper.
        if is_roomy
            && let Some(twin) = self.index((triangle, edge))
            && (0..GATES).all(|gate| self.nodes[twin].costs[GATES - 1 - gate] <= offer.costs[gate])
        {
            return;
        }
        let passage = if is_roomy { Passage::Open } else { ground.passage(side.0, side.1, *width) };
        if passage == Passage::Shut {
            return;
        }
        let known = self.index(side);
        let index = known.unwrap_or_else(|| self.add_node(side, offer.excess));
        let node = &mut self.nodes[index];
        let is_closed = known.is_some() && node.key == f32::INFINITY;
        let least_gain = if is_closed && self.guide.is_some() { LEAST_GAIN } else { LEAST_COST };
        let mut key = f32::INFINITY;
        for gate in 0..GATES {
            let gain = node.costs[gate] - offer.costs[gate];
            if gain > least_gain {
                node.costs[gate] = offer.costs[gate];
                node.next[gate] = offer.next[gate];
                key = key.at_most(offer.costs[gate] + HASTE * offer.estimates[gate]);
            }
        }
        self.has_news |= self.watched == side.0;
        if passage == Passage::Open && key < node.key {
            node.key = key;
            self.open.push(entry(key, index as u32));
            if self.guide.is_some() {
                Guide::prefetch_costs(ground, side.0, (side.1 + 2) % 3);
            }
        }
    }
}
