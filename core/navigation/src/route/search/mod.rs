//! The cost of reaching some places, found outwards from them and only as far as is needed.
//!
//! A node is an edge, as a way out of one triangle. For each of its gates it holds the cost, and the exit to take from the
//! triangle beyond.

mod answers;
mod links;
mod seeds;
mod step;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::gates::{Exit, GATES, Gate};
use super::guide::Guide;
use crate::level::{Girth, Mesh, Side, Walkable};
#[cfg(test)]
pub(super) use step::carry;

/// Keeps a cost above the one that it follows from, however short the way between them.
const LEAST_COST: f32 = 0.002;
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

impl Terms<'_> {
    /// The gates of an edge, as they meet them.
    pub fn gates(&self, side: Side) -> [Gate; GATES] {
        Gate::all_of(&self.ground, side, Girth::radius(self.width))
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Node {
    /// Three times its triangle, plus its edge.
    side: u32,
    pub costs: [f32; GATES],
    next: [Exit; GATES],
    /// What it is queued with, or infinity.
    key: f32,
    /// The guide's excess at each end.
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

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Search {
    pub nodes: Vec<Node>,
    pub shut: Vec<Shut>,
    /// What hurries it towards its walkers.
    #[serde(rename = "focus")]
    guide: Option<Guide>,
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
    /// The triangle that it watches.
    #[serde(skip)]
    watched: u32,
    /// Whether the cost of any way out of that has fallen since this was asked.
    #[serde(skip)]
    has_news: bool,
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
        self.guide = None;
    }

    /// Starts anew, from nowhere yet.
    pub fn begin(&mut self, mesh: &Mesh, guide: Option<Guide>) {
        self.clear();
        self.fit(mesh);
        self.guide = guide;
        self.link_costs.resize(mesh.links.ends(), f32::INFINITY);
    }

    /// A copy of what a snapshot holds.
    pub fn saved(&self) -> Self {
        Self {
            nodes: self.nodes.clone(),
            shut: self.shut.clone(),
            guide: self.guide,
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

    /// Has [`Self::has_news`] tell of this triangle.
    pub fn watch(&mut self, triangle: u32) {
        self.watched = triangle;
        self.has_news = false;
    }

    /// Whether a cost in the triangle that it watches has fallen since this was last asked.
    #[inline(always)]
    pub fn has_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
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

    #[inline(always)]
    fn excess(&self, mesh: &Mesh, triangle: u32, corner: usize) -> f32 {
        match &self.guide {
            Some(guide) => guide.excess(mesh, triangle, corner),
            None => 0.0,
        }
    }

    fn note_shut(&mut self, shut: Shut) {
        match self.shut.iter_mut().find(|known| known.door == shut.door) {
            Some(known) if shut.least < known.least => *known = shut,
            Some(_) => {}
            None if shut.door != 0 => self.shut.push(shut),
            None => {}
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
}

#[inline(always)]
fn entry(key: f32, index: u32) -> Reverse<u64> {
    Reverse(u64::from(key.to_bits()) << 32 | u64::from(index))
}
