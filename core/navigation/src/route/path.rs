//! Single paths and random points, for games and tools. A crowd does not need these.

use std::ops::RangeInclusive;

use glam::{Vec2, Vec3};
use teem_simd::dispatch;
use teem_simd::maths::sin_cos;
use teem_table::error::{Error, check_range};
use teem_table::limits;
use teem_table::random::Random;

use super::USUAL_PACE;
use super::corners::{self, Outcome};
use super::gates::{Exit, walked};
use super::guide::Guide;
use super::search::{Flow, Search, Terms};
use super::smoothing::{drape, keep_clear, straighten};
use super::way::Stop;

use crate::level::{Girth, Level, Place, Walkable};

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
        let mesh = self.0.walkable_for(groups, from.triangle);

        if !mesh.is_allowed(to.triangle) {
            return Err(Error::NoPath);
        }
        // The exact search finds some gaps that gates miss.
        let stretches = by_gates(mesh, from, to, radius)
            .unwrap_or_else(|| vec![Stretch { from, to, stops: None }]);
        let mut points = Vec::new();
        for Stretch { from, to, stops } in stretches {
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
    if [from, to].iter().any(is_wedged) { rough() } else { None }
}

/// The part of a path between two links.
struct Stretch {
    from: Place,
    to: Place,
    /// Its way by the gates, if they give one.
    stops: Option<Vec<Stop>>,
}

/// The way that a walker would find.
fn by_gates(ground: Walkable, from: Place, to: Place, radius: f32) -> Option<Vec<Stretch>> {
    let terms = Terms { ground, width: Girth::width(radius), pace: USUAL_PACE, flow: Flow::Inward };
    let mut search = Search::default();
    search.begin(&ground, Some(Guide::to(&ground, [from].into_iter())));
    search.watch(from.triangle);
    search.plant_at(&terms, to);
    let best = |search: &Search, from: Place| {
        let here = from.point.distance(to.point) * ground.toll(from.triangle);
        let by_exit = search.best_exit(&terms, from);
        let is_in_reach = from.triangle == to.triangle
            && !ground.is_pinched(from.triangle, [from.point, to.point], terms.width);
        if is_in_reach && here <= by_exit.0 { (here, Exit::GOAL) } else { by_exit }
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
        let (cost, mut exit) = best(&search, start);
        if !cost.is_finite() {
            return None;
        }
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
        let link = if exit == Exit::LINK {
            search.best_link(&terms, place).map(|best| best.1)
        } else {
            None
        };
        let end = link.map_or(to, |link| ground.links.place(link));
        stops.push(stop_at(end));
        stretches.push(Stretch { from: start, to: end, stops: Some(stops) });
        let Some(link) = link else { return Some(stretches) };
        start = ground.links.place(link ^ 1);
    }
    None
}
