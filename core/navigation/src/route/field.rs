//! The cost of reaching one goal from all over a level, found outwards from the goal and only as
//! far as anyone needs.
//!
//! Each edge between triangles has a few gates along it. A node is a gate, as a way out of one
//! triangle, and holds its cost and the gate to take out of the next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec2;

use super::Region;
use crate::level::{Girth, Mesh, Passage, Place};

const GATES: usize = 4;
/// In place of a next gate: the next triangle has the goal in it.
const GOAL: u8 = u8::MAX;
/// Triangles that are checked for the goal in one step of the search.
const SEEDS_PER_STEP: usize = 64;
/// Keeps a cost above the one that it follows from, however short the way between them.
const LEAST_COST: f32 = 0.002;

/// Open edges that a field has room for from the start.
const OPEN_ROOM: usize = 4096;

/// What a field leads to.
#[derive(Clone, Debug)]
pub(super) enum Target {
    Areas(Vec<Region>),
    Place(Place),
}

impl Target {
    /// The point of it in this triangle that is nearest to `from`.
    pub fn nearest_in(&self, mesh: &Mesh, triangle: u32, from: Vec2) -> Option<Vec2> {
        match self {
            Target::Place(place) => (place.triangle == triangle).then_some(place.point),
            Target::Areas(areas) => {
                let points = areas.iter().filter_map(|area| area.nearest_in(mesh, triangle, from));
                points.min_by(|a, b| a.distance_squared(from).total_cmp(&b.distance_squared(from)))
            }
        }
    }
}

/// A point on the way to the goal.
#[derive(Clone, Copy, Debug)]
pub(super) struct Waypoint {
    pub point: Vec2,
    /// The triangles on either side of it.
    pub between: [u32; 2],
    /// What is left from here: metres, each divided by the ground's speed factor.
    pub cost: f32,
}

pub(super) struct Field {
    pub target: Target,
    radius: f32,
    /// By edge. The bits are inverted, so that untouched pages of zeros mean "not reached" and
    /// take no memory.
    costs: Vec<[u32; GATES]>,
    next: Vec<[u8; GATES]>,
    /// Edges whose costs have fallen, each with the least new cost.
    open: BinaryHeap<Reverse<(u32, u32)>>,
    queued: Vec<u32>,
    /// How many triangles have been checked for the goal.
    seeded: usize,
    /// The point that a single search is hurried towards.
    towards: Option<Vec2>,
    /// Steps taken so far.
    pub steps: u64,
}

fn decode(stored: u32) -> f32 {
    if stored == 0 { f32::INFINITY } else { f32::from_bits(!stored) }
}

impl Field {
    /// The most memory that one starts with.
    pub fn bytes(mesh: &Mesh) -> u64 {
        let edges = 3 * mesh.triangles.len();
        (size_of::<Self>() + edges * (5 * GATES + 4) + 8 * edges.min(OPEN_ROOM)) as u64
    }

    pub fn new(mesh: &Mesh, target: Target, radius: f32, towards: Option<Vec2>) -> Self {
        let edges = 3 * mesh.triangles.len();
        let costs = vec![[0; GATES]; edges];
        let next = vec![[0; GATES]; edges];
        let queued = vec![0; edges];
        let mut field = Self {
            target,
            radius,
            costs,
            next,
            open: BinaryHeap::with_capacity(edges.min(OPEN_ROOM)),
            queued,
            seeded: 0,
            towards,
            steps: 0,
        };
        if let Target::Place(place) = field.target {
            field.seed(mesh, place.triangle);
            field.seeded = mesh.triangles.len();
        }
        field
    }

    /// Points along an edge that keep a body off the walls at its ends.
    fn gates(&self, mesh: &Mesh, triangle: u32, edge: usize) -> [Vec2; GATES] {
        let ends = mesh.edge(triangle, edge);
        let on_wall = mesh.corners_on_walls(triangle);
        let along = ends[1] - ends[0];
        let inset = |corner: usize| {
            if on_wall[corner] {
                ((1.25 * self.radius + 0.01) / along.length()).min(0.5)
            } else {
                0.1
            }
        };
        let first = inset(edge);
        let last = 1.0 - inset((edge + 1) % 3);
        std::array::from_fn(|gate| {
            ends[0] + along * (first + (last - first) * (gate as f32 / (GATES - 1) as f32))
        })
    }

    /// Offers costs, and what they lead on by, to the way into `triangle` over `edge`.
    fn offer(
        &mut self,
        mesh: &Mesh,
        triangle: u32,
        edge: usize,
        best: impl Fn(&Self, Vec2) -> Option<(f32, u8)>,
    ) {
        let Some((before, before_edge)) = mesh.across(triangle, edge) else { return };
        let passage = mesh.passage(before, before_edge, Girth::width(self.radius));
        if passage == Passage::Shut {
            return;
        }
        let node = 3 * before as usize + before_edge;
        let mut least = f32::INFINITY;
        for (gate, point) in self.gates(mesh, before, before_edge).into_iter().enumerate() {
            if let Some((cost, next)) = best(self, point)
                .filter(|best| best.0 < decode(self.costs[node][gate]) - LEAST_COST)
            {
                self.costs[node][gate] = !cost.to_bits();
                self.next[node][gate] = next;
                least = least.min(
                    cost + self.towards.map_or(0.0, |start| start.distance(point) / mesh.fastest),
                );
            }
        }
        if passage == Passage::Open && least < decode(self.queued[node]) {
            self.queued[node] = !least.to_bits();
            self.open.push(Reverse((least.to_bits(), node as u32)));
        }
    }

    fn seed(&mut self, mesh: &Mesh, triangle: u32) {
        if mesh.is_open(triangle)
            && self.target.nearest_in(mesh, triangle, mesh.middle(triangle)).is_some()
        {
            let speed = mesh.triangles[triangle as usize].speed;
            let best = |field: &Self, gate: Vec2| {
                Some((
                    field.target.nearest_in(mesh, triangle, gate)?.distance(gate) / speed
                        + LEAST_COST,
                    GOAL,
                ))
            };
            (0..3).for_each(|edge| self.offer(mesh, triangle, edge, best));
        }
    }

    /// Takes one step of the search. Returns `false` if there was none left.
    pub fn step(&mut self, mesh: &Mesh) -> bool {
        if self.seeded < mesh.triangles.len() {
            let end = (self.seeded + SEEDS_PER_STEP).min(mesh.triangles.len());
            (std::mem::replace(&mut self.seeded, end)..end)
                .for_each(|triangle| self.seed(mesh, triangle as u32));
        } else {
            let Some(Reverse((key, node))) = self.open.pop() else { return false };
            if self.queued[node as usize] == !key {
                self.queued[node as usize] = 0;
                self.spread(mesh, node / 3, node as usize % 3);
            }
        }
        self.steps += 1;
        true
    }

    /// Carries the costs of a way out of a triangle back to the ways in.
    fn spread(&mut self, mesh: &Mesh, triangle: u32, exit: usize) {
        let gates = self.gates(mesh, triangle, exit);
        let costs = self.costs[3 * triangle as usize + exit].map(decode);
        let per_metre = 1.0 / mesh.triangles[triangle as usize].speed;
        let best = |_: &Self, from: Vec2| {
            let by = |gate: usize| {
                (
                    costs[gate] + gates[gate].distance(from) * per_metre + LEAST_COST,
                    (exit * GATES + gate) as u8,
                )
            };
            (0..GATES).map(by).min_by(|a, b| a.0.total_cmp(&b.0))
        };
        for (entry, shared_corner) in [((exit + 1) % 3, (exit + 1) % 3), ((exit + 2) % 3, exit)] {
            if mesh.across(triangle, entry).is_some()
                && mesh.fits(triangle, shared_corner, Girth::width(self.radius))
            {
                self.offer(mesh, triangle, entry, best);
            }
        }
    }

    /// The least cost that the search has yet to go on from. Infinite once it is done.
    pub fn frontier(&self, mesh: &Mesh) -> f32 {
        match self.open.peek() {
            _ if self.seeded < mesh.triangles.len() => 0.0,
            Some(Reverse((key, _))) => f32::from_bits(*key),
            None => f32::INFINITY,
        }
    }

    /// Whether the search has gone far enough to say which way is best from here, or that none is.
    pub fn knows(&self, mesh: &Mesh, from: Place) -> bool {
        let first = self.way(mesh, from).next();
        let speed = mesh.triangles[from.triangle as usize].speed;
        first.map_or(f32::INFINITY, |first| first.cost + first.point.distance(from.point) / speed)
            <= self.frontier(mesh)
    }

    /// The best way that is known, gate by gate, ending at the goal. Empty if none is.
    pub fn way<'a>(&'a self, mesh: &'a Mesh, from: Place) -> impl Iterator<Item = Waypoint> + 'a {
        let start = from.triangle;
        let speed = mesh.triangles[from.triangle as usize].speed;
        let is_clear = move |point: Vec2| {
            !mesh.is_pinched(start, [from.point, point], Girth::width(self.radius))
        };
        let here = self
            .target
            .nearest_in(mesh, start, from.point)
            .map(|point| (point.distance(from.point) / speed, GOAL));
        let exits = (0..3).flat_map(|edge| {
            let gates = self.gates(mesh, start, edge);
            let costs = self.costs[3 * start as usize + edge];
            let usable = (0..GATES).filter(move |&gate| costs[gate] != 0 && is_clear(gates[gate]));
            usable.map(move |gate| {
                (
                    decode(costs[gate]) + gates[gate].distance(from.point) / speed,
                    (edge * GATES + gate) as u8,
                )
            })
        });
        let first = here
            .into_iter()
            .chain(exits)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|best| best.0.is_finite());
        let mut state = first.map(|first| (from, first.1));
        std::iter::from_fn(move || {
            let (Place { triangle, point }, by) = state.take()?;
            if by == GOAL {
                return Some(Waypoint {
                    point: self.target.nearest_in(mesh, triangle, point)?,
                    between: [triangle; 2],
                    cost: 0.0,
                });
            }
            let edge = usize::from(by) / GATES;
            let gate = usize::from(by) % GATES;
            let node = 3 * triangle as usize + edge;
            let point = self.gates(mesh, triangle, edge)[gate];
            let beyond = mesh.across(triangle, edge)?.0;
            state = Some((Place { triangle: beyond, point }, self.next[node][gate]));
            Some(Waypoint {
                point,
                between: [triangle, beyond],
                cost: decode(self.costs[node][gate]),
            })
        })
    }
}
