//! What tells a search which way to go: the cost from a few far places to every corner of a level.
//!
//! Two points are at least as far apart as their costs from any one landmark differ. The costs are those of a point on
//! the empty level with every barrier open. Nothing makes a way cheaper than that, so they are worked out only once.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use teem_simd::maths::Real;
use teem_simd::{Level, dispatch, prefetch};

use super::gates::{GATES, SHARES};
use super::search::{Flow, Search, Terms};
use crate::level::geometry::{box_of, weights};
use crate::level::{Mesh, NONE, Place};

const LANDMARKS: usize = 16;
/// Triangles times landmarks, beyond which a level has fewer landmarks. It bounds the time to a few seconds.
const MOST_WORK: usize = 8_000_000;
/// Metres per second. Links are costed for a walker this slow, since a faster one finds them dearer.
pub(super) const SLOWEST_PACE: f32 = 0.5;

/// A corner's cost from each landmark.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Costs([f32; LANDMARKS]);

#[derive(Debug)]
pub(crate) struct Landmarks {
    /// For each triangle, its corners' places in the costs.
    corners: Vec<[u32; 3]>,
    costs: Vec<Costs>,
    /// For each triangle, a number that it shares with all that ground and links join it to.
    islands: Vec<u32>,
    /// The least that a metre across the map costs, by ground or by a link.
    least_toll: f32,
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
            match mesh.is_open(triangle) {
                true => _ = mesh.walkable().fan((triangle, corner), &mut fan),
                false => fan.push((triangle, corner)),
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
    /// Those of a level, which are worked out when they are first asked for.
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
            let [from, to] = mesh.edge(triangle, edge);
            for gate in 0..GATES {
                reach(
                    Place { triangle, point: from + (to - from) * SHARES[gate] },
                    node.costs[gate],
                );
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

/// Where some places lie, for a search to be hurried towards them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Focus {
    /// The box round them.
    bounds: [Vec2; 2],
    /// The least and the most that any of them may cost from each landmark.
    least: [f32; LANDMARKS],
    most: [f32; LANDMARKS],
    toll: f32,
}

impl Focus {
    pub fn on(mesh: &Mesh, places: impl Iterator<Item = Place> + Clone) -> Self {
        let landmarks = Landmarks::of(mesh);
        let uncut = mesh.uncut();
        let mut focus = Self {
            bounds: box_of(places.clone().map(|place| place.point)),
            least: [f32::MAX; _],
            most: [0.0; _],
            toll: landmarks.least_toll,
        };
        for Place { triangle, point } in places {
            let whole = mesh.whole(triangle).unwrap_or(triangle);
            let Some(corners) = landmarks.corners.get(whole as usize) else { continue };
            let mut least = [0.0_f32; LANDMARKS];
            let mut most = [f32::MAX; LANDMARKS];
            for (&corner, at) in corners.iter().zip(uncut.corners(whole)) {
                let away = at.distance(point) * uncut.walkable().toll(whole);
                let Costs(costs) = landmarks.costs[corner as usize];
                for landmark in 0..LANDMARKS {
                    least[landmark] = least[landmark].at_least(costs[landmark] - away);
                    most[landmark] = most[landmark].at_most(costs[landmark] + away);
                }
            }
            for landmark in 0..LANDMARKS {
                focus.least[landmark] = focus.least[landmark].at_most(least[landmark]);
                focus.most[landmark] = focus.most[landmark].at_least(most[landmark]);
            }
        }
        focus
    }

    /// Starts fetching what [`Self::prefetch_costs`] reads.
    #[inline(always)]
    pub fn prefetch_corners(mesh: &Mesh, triangle: u32) {
        prefetch(&Landmarks::of(mesh).corners, triangle as usize * size_of::<[u32; 3]>());
    }

    /// Starts fetching what the excess at a corner needs.
    #[inline(always)]
    pub fn prefetch_costs(mesh: &Mesh, triangle: u32, corner: usize) {
        let landmarks = Landmarks::of(mesh);
        if let Some(corners) = landmarks.corners.get(triangle as usize) {
            prefetch(&landmarks.costs, corners[corner] as usize * size_of::<Costs>());
        }
    }

    /// The least cost of a straight line to them from a point, which is given from an `origin`.
    #[inline(always)]
    pub fn straight<R: Real>(&self, origin: Vec2, [x, z]: [R; 2]) -> R {
        let min = self.bounds[0] - origin;
        let max = self.bounds[1] - origin;
        let across = x - x.within(x.constant(min.x), x.constant(max.x));
        let along = z - z.within(x.constant(min.y), x.constant(max.y));
        (across * across + along * along).root() * self.toll
    }

    /// How much more than a straight line the way from a corner must cost. Unlike the cost itself, that changes
    /// little along an edge, so it can be interpolated.
    #[inline(always)]
    pub fn excess(&self, mesh: &Mesh, triangle: u32, corner: usize) -> f32 {
        match mesh.whole(triangle) {
            None => self.excess_at(mesh, triangle, corner),
            Some(whole) => self.excess_within(mesh.uncut(), whole, mesh.corners(triangle)[corner]),
        }
    }

    #[inline(always)]
    fn excess_at(&self, mesh: &Mesh, triangle: u32, corner: usize) -> f32 {
        let landmarks = Landmarks::of(mesh);
        let Some(corners) = landmarks.corners.get(triangle as usize) else { return 0.0 };
        let Costs(costs) = &landmarks.costs[corners[corner] as usize];
        let mut bounds = [0.0_f32; LANDMARKS];
        for landmark in 0..LANDMARKS {
            bounds[landmark] = (costs[landmark] - self.most[landmark])
                .at_least(self.least[landmark] - costs[landmark]);
        }
        // Halving is what lanes can do.
        for half in [8, 4, 2, 1] {
            for landmark in 0..half {
                bounds[landmark] = bounds[landmark].at_least(bounds[landmark + half]);
            }
        }
        (bounds[0] - self.straight(Vec2::ZERO, mesh.corners(triangle)[corner].into())).at_least(0.0)
    }

    #[cold]
    fn excess_within(&self, uncut: &Mesh, whole: u32, point: Vec2) -> f32 {
        let weights = weights(uncut.corners(whole), point);
        let share =
            |corner: usize| weights[corner].clamp(0.0, 1.0) * self.excess_at(uncut, whole, corner);
        // A triangle with no area has no weights.
        (share(0) + share(1) + share(2)).max(0.0)
    }
}
