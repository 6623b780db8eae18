//! The cost of reaching some places, found outwards from them and only as far as is needed.
//!
//! A node is an edge, as a way out of one triangle. For each of its gates it holds the cost, and the exit to take from the
//! triangle beyond. One step carries four costs across a triangle to the eight gates of its other edges, one in each lane.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec2;
use serde::{Deserialize, Serialize};
use teem_simd::maths::Real;
use teem_simd::{Floats, LANES, Simd, SimdBase, prefetch, prefetch_whole};

use super::gates::{Exit, GATES, SHARES, searched, walked};
use super::landmarks::Focus;
use crate::level::{Mesh, Passage, Place, Side, Walkable};

/// Keeps a cost above the one that it follows from, however short the way between them.
pub(super) const LEAST_COST: f32 = 0.002;
/// What the estimate of the rest is multiplied by. Streets offer many ways of nearly one length, and with 1 a search
/// would try them all.
const HASTE: f32 = 1.02;
/// Metres that a node must gain for a search that has a focus to go on from it again.
const LEAST_GAIN: f32 = 0.25;
/// Nodes that a search has room for from the start.
const ROOM: usize = 1 << 16;

/// Which way along links a search goes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    /// Back from a goal.
    Inward,
    /// On from a start.
    Outward,
    Both,
}

/// Whom a search is for.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a> {
    pub ground: Walkable<'a>,
    /// The narrowest gap that they pass.
    pub width: f32,
    /// Metres per second, which is what a second on a link costs.
    pub pace: f32,
    pub flow: Flow,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Node {
    /// Three times its triangle, plus its edge.
    side: u32,
    pub costs: [f32; GATES],
    next: [Exit; GATES],
    /// What it is queued with, or infinity.
    key: f32,
    /// The focus's excess at each end.
    excess: [f32; 2],
}

impl Node {
    pub fn side(&self) -> Side {
        (self.side / 3, self.side as usize % 3)
    }
}

/// A closed door that a search came to.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Shut {
    pub door: u64,
    pub point: Vec2,
    /// The cost from it, and the least that a way through it could cost in all.
    pub cost: f32,
    pub least: f32,
}

/// Costs for the gates of an edge, in the order that the triangle beyond has them.
struct Offer {
    costs: [f32; GATES],
    next: [Exit; GATES],
    /// Of the rest of the way.
    estimates: [f32; GATES],
    excess: [f32; 2],
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Search {
    pub nodes: Vec<Node>,
    pub shut: Vec<Shut>,
    /// Where it is hurried towards.
    focus: Option<Focus>,
    /// The cost from each end of a link, by that link.
    link_costs: Vec<f32>,
    /// By side, its index in the nodes. An entry counts only if that node points back, so none is ever cleared.
    #[serde(skip)]
    slots: Vec<u32>,
    /// The bits of a key, and then a node's index.
    #[serde(skip)]
    open: BinaryHeap<Reverse<u64>>,
    /// Ends of links whose costs have fallen.
    #[serde(skip)]
    fallen: Vec<u32>,
    /// A triangle, and whether the cost of any way out of it has fallen since that was asked.
    #[serde(skip)]
    watched: (u32, bool),
}

/// The least cost at a point by way of any of four gates, and which gate that is.
#[inline(always)]
pub(super) fn carry<R: Real>(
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

impl Search {
    /// Takes the memory that it will need on this mesh. What it never touches costs nothing.
    pub fn fit(&mut self, mesh: &Mesh) {
        let sides = 3 * mesh.triangles.len();
        if self.slots.len() < sides {
            self.slots = vec![0; sides + sides / 8];
            for (index, node) in self.nodes.iter().enumerate() {
                self.slots[node.side as usize] = index as u32;
            }
            self.nodes.reserve(sides.min(ROOM));
            self.open.reserve(sides.min(ROOM));
            self.shut.reserve(crate::level::DOORS);
            self.link_costs.reserve(mesh.links.ends());
            self.fallen.reserve(mesh.links.ends());
        }
    }

    /// Forgets all that it has found.
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.shut.clear();
        self.open.clear();
        self.link_costs.clear();
        self.focus = None;
    }

    /// Starts anew, from nowhere yet.
    pub fn begin(&mut self, mesh: &Mesh, focus: Option<Focus>) {
        self.clear();
        self.fit(mesh);
        self.focus = focus;
        self.link_costs.resize(mesh.links.ends(), f32::INFINITY);
    }

    /// A copy of what a snapshot holds.
    pub fn saved(&self) -> Self {
        Self {
            nodes: self.nodes.clone(),
            shut: self.shut.clone(),
            focus: self.focus,
            link_costs: self.link_costs.clone(),
            ..Self::default()
        }
    }

    /// Rebuilds what is not saved. Returns whether what is makes sense.
    pub fn restore(&mut self, mesh: &Mesh) -> bool {
        let is_sound = |node: &Node| {
            (node.side as usize) < 3 * mesh.triangles.len()
                && node.costs.iter().chain([&node.key]).all(|&cost| cost >= 0.0)
                && node.excess.iter().all(|excess| (0.0..f32::INFINITY).contains(excess))
        };
        if !self.nodes.iter().all(is_sound)
            || self.link_costs.len() != mesh.links.ends()
            || !self.link_costs.iter().all(|&cost| cost >= 0.0)
        {
            return false;
        }
        self.fit(mesh);
        let queued = self.nodes.iter().zip(0..).filter(|own| own.0.key.is_finite());
        self.open.extend(queued.map(|(node, index)| entry(node.key, index)));
        true
    }

    #[inline(always)]
    fn index(&self, (triangle, edge): Side) -> Option<usize> {
        let side = 3 * triangle + edge as u32;
        let index = *self.slots.get(side as usize)? as usize;
        (self.nodes.get(index)?.side == side).then_some(index)
    }

    /// Whether it knows any way out of a triangle.
    #[inline]
    pub fn has_reached(&self, triangle: u32) -> bool {
        (0..3).any(|edge| self.index((triangle, edge)).is_some())
    }

    /// Has [`Self::has_news`] tell of this triangle.
    pub fn watch(&mut self, triangle: u32) {
        self.watched = (triangle, false);
    }

    /// Whether a cost in the triangle that it watches has fallen since this was last asked.
    #[inline(always)]
    pub fn has_news(&mut self) -> bool {
        std::mem::take(&mut self.watched.1)
    }

    /// The least key that it has yet to go on from. Infinite once it is done.
    #[inline(always)]
    pub fn frontier(&mut self) -> f32 {
        while let Some(&Reverse(top)) = self.open.peek() {
            let key = self.nodes[top as u32 as usize].key;
            if key.to_bits() == (top >> 32) as u32 {
                return key;
            }
            self.open.pop();
        }
        f32::INFINITY
    }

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

    /// Offers costs to the gates of all three edges.
    fn offer_all(&mut self, terms: &Terms, triangle: u32, costs: [f32; 3 * GATES], next: Exit) {
        let ground = &terms.ground;
        let gates = gates_into(ground, triangle);
        let excess = [0, 1, 2].map(|corner| self.excess(ground, triangle, corner));
        for edge in 0..3 {
            let excess = [excess[(edge + 1) % 3], excess[edge]];
            let estimate = |gate: usize| {
                let Vec2 { x, y } = gates[edge * GATES + gate];
                let excess = excess[0] + (excess[1] - excess[0]) * SHARES[gate];
                self.focus.as_ref().map_or(0.0, |focus| focus.straight(Vec2::ZERO, [x, y]) + excess)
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

    #[inline(always)]
    fn excess(&self, mesh: &Mesh, triangle: u32, corner: usize) -> f32 {
        match &self.focus {
            Some(focus) => focus.excess(mesh, triangle, corner),
            None => 0.0,
        }
    }

    /// Takes the cost from one end of a link to its other.
    fn reach_end(&mut self, terms: &Terms, end: u32, cost: f32) {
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
            self.watched.1 |= self.watched.0 == place.triangle;
            self.fallen.push(far);
        }
    }

    /// Goes on from the ends of links whose costs have fallen.
    fn cross_links(&mut self, terms: &Terms) {
        let links = &terms.ground.links;
        while let Some(end) = self.fallen.pop() {
            let Place { triangle, point } = links.place(end);
            let base = self.link_costs[end as usize];
            let cost = |from: Vec2| base + from.distance(point) * terms.ground.toll(triangle);
            self.offer_all(
                terms,
                triangle,
                gates_into(&terms.ground, triangle).map(cost),
                Exit::LINK,
            );
            for other in links.on(triangle).filter(|&other| other != end) {
                self.reach_end(terms, other, cost(links.place(other).point));
            }
        }
    }

    /// Notes the door that covers a triangle which it would have started from.
    pub fn note_covered(&mut self, mesh: &Mesh, triangle: u32) {
        let point = mesh.middle(triangle);
        self.note_shut(Shut { door: mesh.door(triangle), point, cost: 0.0, least: 0.0 });
    }

    fn note_shut(&mut self, shut: Shut) {
        match self.shut.iter_mut().find(|known| known.door == shut.door) {
            Some(known) if shut.least < known.least => *known = shut,
            Some(_) => {}
            None if shut.door != 0 => self.shut.push(shut),
            None => {}
        }
    }

    /// Offers costs to the way into a triangle over one of its edges.
    #[inline(always)]
    fn offer(&mut self, terms: &Terms, (triangle, edge): Side, offer: &Offer) {
        let Terms { ground, width, .. } = terms;
        let Some(side) = ground.twin(triangle, edge) else { return };
        if !ground.is_allowed(side.0) {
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
        let least_gain = if is_closed && self.focus.is_some() { LEAST_GAIN } else { LEAST_COST };
        let mut key = f32::INFINITY;
        for gate in 0..GATES {
            let gain = node.costs[gate] - offer.costs[gate];
            if gain > least_gain {
                node.costs[gate] = offer.costs[gate];
                node.next[gate] = offer.next[gate];
                key = key.at_most(offer.costs[gate] + HASTE * offer.estimates[gate]);
            }
        }
        self.watched.1 |= self.watched.0 == side.0;
        if passage == Passage::Open && key < node.key {
            node.key = key;
            self.open.push(entry(key, index as u32));
            if self.focus.is_some() {
                Focus::prefetch_costs(ground, side.0, (side.1 + 2) % 3);
            }
        }
    }

    #[inline(always)]
    fn add_node(&mut self, (triangle, edge): Side, excess: [f32; 2]) -> usize {
        let side = 3 * triangle + edge as u32;
        self.slots[side as usize] = self.nodes.len() as u32;
        self.nodes.push(Node {
            side,
            costs: [f32::INFINITY; GATES],
            next: [Exit::GOAL; GATES],
            key: f32::INFINITY,
            excess,
        });
        self.nodes.len() - 1
    }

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
                if self.focus.is_some() {
                    Focus::prefetch_corners(ground, beyond);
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
        if let Some(focus) = &self.focus {
            let first = halves(simd, excess[0][0], excess[1][0]);
            let last = halves(simd, excess[0][1], excess[1][1]);
            estimates = focus.straight(origin, [x, z]) + (first + (last - first) * shares);
        }

        let mut lanes = [[0.0; LANES]; 3];
        costs.store_array(&mut lanes[0]);
        best.store_array(&mut lanes[1]);
        estimates.store_array(&mut lanes[2]);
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
                let place = ground.links.place(end);
                // It must agree with the search that is made on landing there.
                let cost = |gate: usize| match is_roomy || is_in_reach(terms, place, exit, gate) {
                    true => node.costs[gate],
                    false => f32::INFINITY,
                };
                let costs = std::array::from_fn(cost);
                self.reach_end(
                    terms,
                    end,
                    carry((place.point - origin).into(), gates, costs, toll).0,
                );
            }
            self.cross_links(terms);
        }
    }

    /// The best link that is known from a place's own triangle: its cost, and its end there.
    pub fn best_link(&self, ground: &Walkable, from: Place) -> Option<(f32, u32)> {
        let cost = |end: u32| {
            let metres = ground.links.place(end).point.distance(from.point);
            (self.link_costs[end as usize] + metres * ground.toll(from.triangle), end)
        };
        let costs = ground.links.on(from.triangle).map(cost).filter(|own| own.0.is_finite());
        costs.min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The cost from an end of a link, by that link.
    pub fn link_cost(&self, end: u32) -> f32 {
        self.link_costs[end as usize]
    }

    /// The best way that is known out of a place's triangle, and its cost, which is infinite if none is.
    pub fn best_exit(&self, terms: &Terms, from: Place) -> (f32, Exit) {
        let Terms { ground, width, .. } = terms;
        let by_link = self.best_link(ground, from).map_or(f32::INFINITY, |best| best.0);
        let mut best = (by_link, Exit::LINK);
        let is_roomy = ground.is_roomy(from.triangle, *width);
        for edge in 0..3 {
            let Some(index) = self.index((from.triangle, edge)) else { continue };
            for (gate, point) in searched(ground.edge(from.triangle, edge)).into_iter().enumerate()
            {
                let cost = self.nodes[index].costs[gate]
                    + point.distance(from.point) * ground.toll(from.triangle);
                if cost < best.0 && (is_roomy || is_in_reach(terms, from, edge, gate)) {
                    best = (cost, Exit::by(edge, gate));
                }
            }
        }
        best
    }

    /// The cost from a gate, and how its way leaves the triangle beyond.
    #[inline]
    pub fn after(&self, side: Side, gate: usize) -> Option<(f32, Exit)> {
        let node = &self.nodes[self.index(side)?];
        Some((node.costs[gate], node.next[gate]))
    }
}

/// Whether no gap that is too narrow lies between a place and a gate of its triangle.
fn is_in_reach(Terms { ground, width, .. }: &Terms, from: Place, edge: usize, gate: usize) -> bool {
    let point = walked(ground, (from.triangle, edge), gate, width / 2.0);
    !ground.is_pinched(from.triangle, [from.point, point], *width)
}

#[inline(always)]
fn entry(key: f32, index: u32) -> Reverse<u64> {
    Reverse(u64::from(key.to_bits()) << 32 | u64::from(index))
}

/// The gates of each edge of a triangle, in the order that the triangles beyond have them.
fn gates_into(mesh: &Mesh, triangle: u32) -> [Vec2; 3 * GATES] {
    let backwards = |edge: usize| {
        let [from, to] = mesh.edge(triangle, edge);
        searched([to, from])
    };
    bytemuck::cast([0, 1, 2].map(backwards))
}
