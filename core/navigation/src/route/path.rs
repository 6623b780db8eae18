//! Single paths and random points, for games and tools. A crowd does not need these.

use std::ops::RangeInclusive;

use glam::{Vec2, Vec3};
use teem_simd::dispatch;
use teem_simd::maths::sin_cos;
use teem_table::error::{Error, check_range};
use teem_table::limits;
use teem_table::random::Random;

use super::corners::{self, Outcome};
use super::gates::{Exit, walked};
use super::landmarks::Focus;
use super::search::{Flow, Search, Terms};
use super::sight::straight_cost;
use super::way::Stop;
use crate::level::geometry::{distance_between, distance_to_segment, offset_to_segment};
use crate::level::{Girth, Level, Place, Walkable};

/// Metres per second of the walker that a path's links are costed for.
const PACE: f32 = 1.34;

/// What a path must allow for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PathSettings {
    /// Metres to keep from walls, 0 to 100. Narrower gaps are not taken. Default 0.25.
    pub radius: f32,
    /// Metres beyond which a path is not looked for, at least 0. Default: no limit.
    pub search_limit: f32,
    /// The groups of whoever is to take it, for ground and links that are not for everyone. Default 1.
    pub groups: u32,
}

impl Default for PathSettings {
    fn default() -> Self {
        Self { radius: 0.25, search_limit: f32::INFINITY, groups: 1 }
    }
}

/// A way across a level.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Path {
    /// Points on the ground, in metres, from the start to the end. Straight lines between them stay on it, but for
    /// those of links.
    pub points: Vec<[f32; 3]>,
    /// Metres, with the climbs.
    pub length: f32,
}

impl Level {
    /// The shortest path, or nearly the quickest where ground has speeds or costs. There is never a partial one.
    pub fn path(
        &self,
        from: impl Into<[f32; 3]>,
        to: impl Into<[f32; 3]>,
        settings: &PathSettings,
    ) -> Result<Path, Error> {
        let &PathSettings { radius, search_limit, groups } = settings;
        check_range("the radius", radius, 0.0, limits::RADIUS)?;
        check_range("the search limit", search_limit, 0.0, f32::INFINITY)?;
        let from = self.0.find("the start", from.into())?;
        let to = self.0.find("the end", to.into())?;
        let mesh = self.0.without(self.0.barred_to(groups, from.triangle));

        if !mesh.is_allowed(to.triangle) {
            return Err(Error::NoPath);
        }
        let stretches = by_gates(mesh, from, to, radius);
        // The exact search finds some gaps that gates miss.
        let stretches = stretches.map_or(vec![(from, to, None)], |found| {
            found.into_iter().map(|(from, to, stops)| (from, to, Some(stops))).collect()
        });
        let mut points = Vec::new();
        for (from, to, stops) in stretches {
            let places =
                bends(mesh, [from, to], stops.as_deref(), settings).ok_or(Error::NoPath)?;
            points.push(mesh.position(from));
            places.windows(2).for_each(|pair| drape(&mesh, pair[0], pair[1], &mut points));
        }
        let length = points
            .windows(2)
            .map(|pair| f64::from(Vec3::from(pair[0]).distance(pair[1].into())))
            .sum::<f64>() as f32;
        if length > search_limit { Err(Error::NoPath) } else { Ok(Path { points, length }) }
    }

    /// A random point, between two distances from `around`, that a body of `radius` can walk straight
    /// to. It is nearer where walls leave no other. The same `seed` gives the same point.
    /// Distances are 0 to 20,000 metres, and the radius 0 to 100.
    pub fn random_point(
        &self,
        around: impl Into<[f32; 3]>,
        distance: RangeInclusive<f32>,
        radius: f32,
        seed: u64,
    ) -> Result<[f32; 3], Error> {
        let mesh = self.0.walkable();
        let (least, most) = distance.into_inner();
        check_range("the least distance", least, 0.0, limits::EXTENT)?;
        check_range("the greatest distance", most, least, limits::EXTENT)?;
        check_range("the radius", radius, 0.0, limits::RADIUS)?;
        let from = mesh.find("the position", around.into())?;
        let mut random = Random::new(seed, 0);
        let mut best = from;
        for _ in 0..32 {
            let (x, z) = sin_cos(random.between(-std::f32::consts::PI, std::f32::consts::PI));
            let wanted =
                from.point + Vec2::new(x, z) * random.between(least * least, most * most).sqrt();
            let place = mesh.reach_towards(from, wanted, radius);
            if place.point == wanted {
                return Ok(mesh.position(place));
            }
            best = std::cmp::max_by(best, place, |a, b| {
                a.point.distance(from.point).total_cmp(&b.point.distance(from.point))
            });
        }
        Ok(mesh.position(best))
    }
}

/// Where a path bends. The way by the gates is quick to find and knows the ground's costs, and its length bounds the
/// exact search.
fn bends(
    mesh: Walkable,
    [from, to]: [Place; 2],
    stops: Option<&[Stop]>,
    &PathSettings { radius, search_limit, .. }: &PathSettings,
) -> Option<Vec<Place>> {
    let rough = || {
        let mut places = straighten(&mesh, stops?, Girth::new((radius - 0.002).max(0.005), 1.0));
        keep_clear(&mesh, &mut places, radius);
        Some(places)
    };
    if !mesh.is_even {
        return rough();
    }
    let length = |stops: &[Stop]| {
        stops.windows(2).map(|pair| pair[0].point.distance(pair[1].point)).sum::<f32>()
    };
    let first_bound = stops.map(|stops| (1.01 * length(stops) + 0.01).min(search_limit));
    for bound in first_bound.into_iter().chain([search_limit]) {
        match corners::shortest(mesh, from, to, radius, bound) {
            Outcome::Found(places) => return Some(places),
            Outcome::OutOfBudget => return rough(),
            Outcome::None => {}
        }
    }
    // One who is wedged between walls can still work their way out.
    let is_wedged = |&end: &Place| mesh.clearance(end, radius.max(0.005)) < radius.max(0.005);
    [from, to].iter().any(is_wedged).then(rough).flatten()
}

/// The way that a walker would find: each stretch between links, as its ends and its stops.
fn by_gates(
    ground: Walkable,
    from: Place,
    to: Place,
    radius: f32,
) -> Option<Vec<(Place, Place, Vec<Stop>)>> {
    let terms = Terms { ground, width: Girth::width(radius), pace: PACE, flow: Flow::Inward };
    let mut search = Search::default();
    search.begin(&ground, Some(Focus::on(&ground, [from].into_iter())));
    search.watch(from.triangle);
    search.plant_at(&terms, to);
    let best = |search: &Search, from: Place| {
        let here = from.point.distance(to.point) * ground.toll(from.triangle);
        let by_exit = search.best_exit(&terms, from);
        if from.triangle == to.triangle && here <= by_exit.0 { (here, Exit::GOAL) } else { by_exit }
    };
    let mut cost = best(&search, from).0;
    dispatch!(teem_simd::Level::best(), simd => while search.frontier() < cost {
        search.step(simd, &terms);
        if search.has_news() {
            cost = best(&search, from).0;
        }
    });

    let stop_at = |place: Place| Stop { point: place.point, between: [place.triangle; 2] };
    let mut stretches = Vec::new();
    let mut start = from;
    // No link is taken twice.
    for _ in 0..=ground.links.ends() {
        let (_, mut exit) = Some(best(&search, start)).filter(|best| best.0.is_finite())?;
        let mut stops = vec![stop_at(start)];
        let mut place = start;
        while let Some((edge, gate)) = exit.gate() {
            let side = (place.triangle, edge);
            exit = search.after(side, gate)?.1;
            place = Place {
                triangle: ground.twin(side.0, edge)?.0,
                point: walked(&ground, side, gate, radius),
            };
            stops.push(Stop { point: place.point, between: [side.0, place.triangle] });
        }
        let link =
            search.best_link(&ground, place).filter(|_| exit == Exit::LINK).map(|best| best.1);
        let end = link.map_or(to, |link| ground.links.place(link));
        stops.push(stop_at(end));
        stretches.push((start, end, stops));
        let Some(link) = link else { return Some(stretches) };
        start = ground.links.place(link ^ 1);
    }
    None
}

/// The cheapest chain of straight lines through some of the stops.
fn straighten(mesh: &Walkable, way: &[Stop], girth: Girth) -> Vec<Place> {
    /// Stops in a row that are out of sight before looking stops.
    const PATIENCE: usize = 8;
    let place = |index: usize| Place { triangle: way[index].between[1], point: way[index].point };
    let mut best = vec![(f32::INFINITY, 0); way.len()];
    best[0].0 = 0.0;
    for from in 0..way.len() - 1 {
        let start = place(from);
        let mut last_seen = from;
        // Long runs in the open are tried at growing strides, and at their end.
        let stride = |&to: &usize| {
            (to + 1 < way.len()).then(|| (to + 1 + (to - from) / 16).min(way.len() - 1))
        };
        for (tried, to) in std::iter::successors(Some(from + 1), stride).enumerate() {
            let adjacent = (to == from + 1)
                .then(|| start.point.distance(way[to].point) * mesh.toll(start.triangle));
            // A line from an edge may start on either side of it.
            let from_behind = || {
                straight_cost(
                    mesh,
                    Place { triangle: way[from].between[0], ..start },
                    &way[to],
                    girth,
                    usize::from(u16::MAX),
                )
            };
            match adjacent
                .or_else(|| straight_cost(mesh, start, &way[to], girth, usize::from(u16::MAX)))
                .or_else(from_behind)
            {
                Some(cost) => {
                    last_seen = from + tried;
                    // A small charge per corner removes those that gain nothing.
                    let total = best[from].0 + cost + 0.002;
                    best[to] = if total < best[to].0 { (total, from) } else { best[to] };
                }
                None if from + tried > last_seen + PATIENCE => break,
                None => {}
            }
        }
    }
    let mut places: Vec<Place> =
        std::iter::successors(Some(way.len() - 1), |&index| (index > 0).then_some(best[index].1))
            .map(place)
            .collect();
    places.reverse();
    places
}

/// Bends a path away from walls that it passes within `radius` of. Its ends stay where they are.
fn keep_clear(mesh: &Walkable, places: &mut Vec<Place>, radius: f32) {
    let settle = |mut place: Place| {
        for _ in 0..12 {
            let ([wall], 1) = mesh.nearest_walls::<1>(place, 1.01 * radius) else { break };
            place =
                mesh.advance(place, place.point + wall.normal * (1.02 * radius - wall.distance));
        }
        place
    };
    let connects = |from: Place, to: Place| {
        mesh.sweep(from, to.point, Girth::POINT, usize::from(u16::MAX)).clear
    };
    let ends = [places[0].point, places[places.len() - 1].point];
    for index in 1..places.len() - 1 {
        let moved = settle(places[index]);
        if connects(places[index - 1], moved) && connects(moved, places[index + 1]) {
            places[index] = moved;
        }
    }
    let mut index = 0;
    let mut bends = 64 * places.len();
    while index + 1 < places.len() && radius > 0.0 {
        let from = places[index];
        let to = places[index + 1];
        let line = [from.point, to.point];
        let mut worst = (0.995 * radius, None);
        mesh.walls_along(from, to.point, radius, |wall| {
            for corner in wall {
                let distance = distance_to_segment(corner, line);
                // Nothing can be done for a corner that an end of the path is itself too near.
                if distance < worst.0
                    && ends.iter().all(|&end| distance < 0.995 * distance_between([end; 2], wall))
                {
                    worst = (distance, Some(corner + offset_to_segment(corner, line, corner)));
                }
            }
        });
        let bend = worst.1.filter(|_| bends > 0).map(|nearest| settle(mesh.advance(from, nearest)));
        match bend.filter(|&bend| {
            line.iter().all(|end| end.distance(bend.point) > 0.02 * radius)
                && connects(from, bend)
                && connects(bend, to)
        }) {
            Some(bend) => {
                places.insert(index + 1, bend);
                bends -= 1;
            }
            None => index += 1,
        }
    }
}

/// Adds `to`, after as many points as keep the line from `from` on uneven ground.
fn drape(mesh: &Walkable, from: Place, to: Place, points: &mut Vec<[f32; 3]>) {
    const SPACING: f32 = 0.5;
    const SAG: f32 = 0.05;
    let steps = (from.point.distance(to.point) / SPACING) as usize + 1;
    let mut place = from;
    let next = |step: usize| {
        place = mesh
            .advance(place, from.point + (to.point - from.point) * (step as f32 / steps as f32));
        mesh.position(place)
    };
    let line: Vec<[f32; 3]> = (0..steps).map(next).chain([mesh.position(to)]).collect();
    let mut spans = vec![(0, steps)];
    while let Some((start, end)) = spans.pop() {
        let sag = |&index: &usize| {
            let share = (index - start) as f32 / (end - start) as f32;
            (line[start][1] + (line[end][1] - line[start][1]) * share - line[index][1]).abs()
        };
        match (start + 1..end)
            .max_by(|a, b| sag(a).total_cmp(&sag(b)))
            .filter(|index| sag(index) > SAG)
        {
            Some(middle) => spans.extend([(middle, end), (start, middle)]),
            None => points.push(line[end]),
        }
    }
}
