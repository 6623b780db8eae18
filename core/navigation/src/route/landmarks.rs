//! What tells a search which way to go: the cost from a few far places to every corner of a level.
//!
//! Two points are at least as far apart as their costs from any one landmark differ. The costs are those of a point on
//! the empty level with every barrier open. Nothing makes a way cheaper than that, so they are worked out only once.

use glam::Vec2;
use teem_simd::{Level, dispatch};

use super::gates::searched;
use super::search::{Flow, Search, Terms};
use crate::level::{Mesh, NONE, Place};

pub(super) const LANDMARKS: usize = 16;
/// Triangles times landmarks, beyond which a level has fewer landmarks. It bounds the time to a few seconds.
const MOST_WORK: usize = 8_000_000;
/// Metres per second. Links are costed for a walker this slow, since a faster one finds them dearer.
pub(super) const SLOWEST_PACE: f32 = 0.5;

/// A corner's cost from each landmark.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(super) struct Costs(pub [f32; LANDMARKS]);

#[derive(Debug)]
pub(crate) struct Landmarks {
    /// For each triangle, its corners' places in the costs.
    pub(super) corners: Vec<[u32; 3]>,
    pub(super) costs: Vec<Costs>,
    /// For each triangle, a number that it shares with all that ground and links join it to.
    islands: Vec<u32>,
    /// The least that a metre across the map costs, by ground or by a link.
    pub(super) least_toll: f32,
}

/// Numbers the corners. Also gives a place at each.
fn number_corners(mesh: &Mesh) -> (Vec<[u32; 3]>, Vec<Place>) {
    let mut corners = vec![[NONE; 3]; mesh.triangles.len()];
    let mut places = Vec::new();
    let mut fan = Vec::new();
    for triangle in 0..mesh.triangles.len() as u32 {
        for corner in 0..3 {
            if corners[triangle as usize][corner] != NONE {
                continue;
            }
            fan.clear();
            if mesh.is_open(triangle) {
                mesh.walkable().fan((triangle, corner), &mut fan);
            } else {
                fan.push((triangle, corner));
            }
            for &(other, own) in &fan {
                corners[other as usize][own] = places.len() as u32;
            }
            places.push(Place { triangle, point: mesh.corners(triangle)[corner] });
        }
    }
    (corners, places)
}

/// Numbers the islands. Also gives how many there are.
fn number_islands(mesh: &Mesh) -> (Vec<u32>, usize) {
    let mut islands = vec![NONE; mesh.triangles.len()];
    let mut count = 0;
    let mut waiting = Vec::new();
    for first in 0..islands.len() as u32 {
        waiting.push(first);
        let is_new = islands[first as usize] == NONE;
        while let Some(triangle) = waiting.pop() {
            if islands[triangle as usize] != NONE {
                continue;
            }
            islands[triangle as usize] = count;
            if mesh.is_open(triangle) {
                waiting.extend((0..3).filter_map(|edge| Some(mesh.across(triangle, edge)?.0)));
                waiting
                    .extend(mesh.links.on(triangle).map(|end| mesh.links.place(end ^ 1).triangle));
            }
        }
        count += u32::from(is_new);
    }
    (islands, count as usize)
}

impl Landmarks {
    /// The landmarks of a level, which are worked out when they are first asked for.
    #[inline]
    pub fn of(mesh: &Mesh) -> &Self {
        mesh.landmarks.get_or_init(|| Self::new(mesh.uncut()))
    }

    /// Each island has landmarks of its own. Each is the corner furthest from those before it.
    fn new(mesh: &Mesh) -> Self {
        let (corners, places) = number_corners(mesh);
        let (islands, island_count) = number_islands(mesh);
        let link_toll = |end: u32| {
            let across = mesh.links.place(end).point.distance(mesh.links.place(end ^ 1).point);
            mesh.links.cost(end, SLOWEST_PACE) / across
        };
        let least_toll =
            (0..mesh.links.ends() as u32).map(link_toll).fold(mesh.least_toll, f32::min);
        let costs = vec![Costs::default(); places.len()];
        let mut landmarks = Self { corners, costs, islands, least_toll };

        // The first of each island is the one furthest along a slant, which is on its rim.
        let mut remoteness =
            Vec::from_iter(places.iter().map(|place| place.point.dot(Vec2::new(0.8, 0.6))));
        let mut search = Search::default();
        for landmark in 0..(MOST_WORK / mesh.triangles.len()).clamp(2, LANDMARKS) {
            let mut furthest = vec![None::<usize>; island_count];
            for (corner, place) in places.iter().enumerate() {
                let best = &mut furthest[landmarks.islands[place.triangle as usize] as usize];
                if best.is_none_or(|best| remoteness[corner] > remoteness[best]) {
                    *best = Some(corner);
                }
            }
            let starts =
                Vec::from_iter(furthest.into_iter().flatten().map(|corner| places[corner]));
            let costs = landmarks.costs_from(mesh, &starts, &mut search);
            for (corner, cost) in costs.into_iter().enumerate() {
                landmarks.costs[corner].0[landmark] = cost;
                remoteness[corner] =
                    if landmark == 0 { cost } else { cost.min(remoteness[corner]) };
            }
        }
        landmarks
    }

    /// For each corner, its cost from the nearest of some places.
    fn costs_from(&self, mesh: &Mesh, starts: &[Place], search: &mut Search) -> Vec<f32> {
        let ground = mesh.walkable();
        let terms = Terms { ground, width: 0.0, pace: SLOWEST_PACE, flow: Flow::Both };
        search.begin(mesh, None);
        for &start in starts.iter().filter(|start| mesh.is_open(start.triangle)) {
            search.plant_at(&terms, start);
        }
        dispatch!(Level::best(), simd => while search.frontier().is_finite() {
            search.step(simd, &terms);
        });

        let mut costs = vec![f32::INFINITY; self.costs.len()];
        let mut reach = |from: Place, cost: f32| {
            let corners = mesh.corners(from.triangle).into_iter();
            for (point, corner) in corners.zip(self.corners[from.triangle as usize]) {
                let cost = cost + point.distance(from.point) * ground.toll(from.triangle);
                costs[corner as usize] = cost.min(costs[corner as usize]);
            }
        };
        starts.iter().for_each(|&start| reach(start, 0.0));
        (0..mesh.links.ends() as u32)
            .for_each(|end| reach(mesh.links.place(end), search.link_cost(end)));
        for node in &search.nodes {
            let (triangle, edge) = node.side();
            for (point, cost) in searched(mesh.edge(triangle, edge)).into_iter().zip(node.costs) {
                reach(Place { triangle, point }, cost);
            }
        }
        costs.into_iter().map(|cost| if cost.is_finite() { cost } else { 0.0 }).collect()
    }

    /// The island of a triangle. No barrier joins two.
    #[inline]
    pub fn island(mesh: &Mesh, triangle: u32) -> u32 {
        let whole = mesh.whole(triangle).unwrap_or(triangle);
        Self::of(mesh).islands.get(whole as usize).copied().unwrap_or(NONE)
    }
}
