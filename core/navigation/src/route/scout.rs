//! Short searches outwards from a walker, which find where it is shut in, and where to flee to.

use glam::{Vec2, Vec3};
use teem_simd::{Level, dispatch};

use super::gates::Gate;
use super::search::{Flow, Search, Terms};
use crate::level::Place;

/// Steps that a scout may take.
const MOST_STEPS: u32 = 1024;
/// What the furthest refuge may cost to reach.
const HORIZON: f32 = 80.0;
/// The metres that one who flees will run for each metre gained on the threat. Above 1, it will go past it to a door.
const FEAR: f32 = 2.0;
/// Metres. A refuge that is better by less is not worth moving to.
const LEAST_GAIN: f32 = 1.0;

/// Searches from a place, as far as `horizon`. Returns the steps that it took, and whether it saw all that can be reached.
pub(super) fn explore(scout: &mut Search, terms: &Terms, from: Place, horizon: f32) -> (u32, bool) {
    let terms = Terms { flow: Flow::Outward, ..*terms };
    scout.begin(&terms.ground, None);
    scout.plant_at(&terms, from);
    let mut steps = 0;
    dispatch!(Level::best(), simd => while steps < MOST_STEPS && scout.frontier() < horizon {
        scout.step(simd, &terms);
        steps += 1;
    });
    (steps, scout.frontier() == f32::INFINITY)
}

/// The triangles that a scout from this place has reached. Some come more than once.
pub(super) fn reached<'a>(
    scout: &'a Search,
    terms: &'a Terms,
    from: Place,
) -> impl Iterator<Item = u32> + 'a {
    let links = &terms.ground.links;
    let landings = (0..links.ends() as u32).filter(|&end| scout.link_cost(end).is_finite());
    let landings = landings.map(|end| links.place(end).triangle);
    scout.nodes.iter().map(|node| node.side().0).chain(landings).chain([from.triangle])
}

/// The best place to flee to, which is its own for one who is cornered, and the steps that it took to find.
pub(super) fn refuge(scout: &mut Search, terms: &Terms, from: Place, threat: Vec3) -> (Place, u32) {
    let (steps, _) = explore(scout, terms, from, HORIZON);
    let ground = &terms.ground;
    let worth = |point: Vec2, height: f32, cost: f32| {
        FEAR * Vec3::new(point.x, height, point.y).distance(threat) - cost
    };
    let mut best = (worth(from.point, ground.height(from), 0.0) + LEAST_GAIN, from);
    let mut consider = |place: Place, cost: f32| {
        let worth = worth(place.point, ground.height(place), cost);
        if worth > best.0 {
            best = (worth, place);
        }
    };
    // A corner of a room may have no edge from it but walls, and so no gate.
    let corner_of = |triangle: u32, corner: usize| {
        let tip = ground.corners(triangle)[corner];
        Place {
            triangle,
            point: tip + (ground.middle(triangle) - tip).clamp_length_max(2.0 * terms.width),
        }
    };
    for place in [0, 1, 2].map(|corner| corner_of(from.triangle, corner)) {
        if !ground.is_pinched(from.triangle, [from.point, place.point], terms.width) {
            consider(place, place.point.distance(from.point) * ground.toll(from.triangle));
        }
    }
    for node in &scout.nodes {
        let (triangle, edge) = node.side();
        let apex = corner_of(triangle, (edge + 2) % 3);
        for (gate, Gate { walked: point, .. }) in terms.gates(node.side()).into_iter().enumerate() {
            consider(Place { triangle, point }, node.costs[gate]);
            if ground.is_roomy(triangle, terms.width)
                && !ground.is_pinched(triangle, [point, apex.point], terms.width)
            {
                consider(
                    apex,
                    node.costs[gate] + apex.point.distance(point) * ground.toll(triangle),
                );
            }
        }
    }
    (best.1, 3 * steps + 4)
}
