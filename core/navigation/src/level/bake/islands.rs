//! Telling the ground that people are meant to walk on from roofs, the insides of solids, and scraps.

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::{Input, Rules};
use crate::level::adjacency::sides_of;
use crate::level::geometry::{box_of, distance_to_segment};
use crate::level::inventory::members;
use crate::level::mesh::{Mesh, NONE, Place};
use crate::level::ray::Solids;
use crate::level::storeys::Standing;
use crate::level::{Passage, Ray};

/// Metres. A narrower gap joins nothing, so a solid with a slit in it is still sealed.
const SLIT: f32 = 0.2;
/// Metres from every wall that some point of an island must be, for anyone to stand on it.
const LEAST_ROOM: f32 = 0.175;
/// Points at which an island is looked at, over its area and along its edge.
const SAMPLES: usize = 12;
/// Level directions that no wall is likely to run along.
const AROUND: [[f32; 2]; 6] =
    [[0.97, 0.23], [0.29, 0.96], [-0.68, 0.73], [-0.98, -0.21], [-0.31, -0.95], [0.67, -0.74]];
const UP: Vec3 = Vec3::new(0.0013, 1.0, 0.0007);
/// Metres beyond an island's edge at which lower ground is looked for, past any parapet.
const OUTLOOKS: [f32; 3] = [0.3, 1.0, 2.5];

struct Island {
    triangles: Vec<u32>,
    area: f32,
    lowest: f32,
    plan: [Vec2; 2],
    samples: Vec<Place>,
    is_underside: bool,
    /// What lies round it.
    cover: Cover,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Cover {
    Open,
    /// The backs of walls.
    Enclosed,
    /// The same, and a lid.
    Sealed,
    /// That and nothing else.
    Solid,
}

/// So many items, spread evenly by their weights.
pub(super) fn spread<T: Copy>(items: &[T], weight: impl Fn(T) -> f32) -> Vec<T> {
    let share = items.iter().map(|&item| f64::from(weight(item))).sum::<f64>() / SAMPLES as f64;
    let mut due = share / 2.0;
    let mut chosen = Vec::new();
    for &item in items {
        due -= f64::from(weight(item));
        while due <= 0.0 && chosen.len() < SAMPLES {
            chosen.push(item);
            due += share;
        }
    }
    chosen
}

fn share_of<T>(items: &[T], test: impl Fn(&T) -> bool) -> f32 {
    items.iter().filter(|item| test(item)).count() as f32 / items.len().max(1) as f32
}

fn has_room(mesh: &Mesh, triangle: u32) -> bool {
    let [a, b, c] = mesh.corners(triangle);
    let points = [mesh.middle(triangle), a.midpoint(b), b.midpoint(c), c.midpoint(a)];
    // Its own walls settle most cases, at far less cost.
    let is_clear = |point: &Vec2| {
        let mut walls = (0..3).filter(|&edge| mesh.across(triangle, edge).is_none());
        walls.all(|edge| distance_to_segment(*point, mesh.edge(triangle, edge)) >= LEAST_ROOM)
    };
    points
        .into_iter()
        .filter(is_clear)
        .any(|point| mesh.walkable().clearance(Place { triangle, point }, LEAST_ROOM) >= LEAST_ROOM)
}

/// Half way up the clear height over a place.
fn eye(mesh: &Mesh, place: Place, rules: &Rules) -> Vec3 {
    Vec3::from(mesh.position(place))
        + Vec3::Y * rules.step_height.midpoint(rules.headroom).min(0.9 * rules.headroom)
}

/// The walls round an island are mostly within its `size` in metres. Rays that cross the whole level are a last resort.
fn cover_at(eye: Vec3, size: f32, solids: &Solids) -> Cover {
    let directions = AROUND.map(|[x, z]| Vec3::new(x, 0.0, z));
    let ray = |direction: Vec3, reach: f32| Ray::pick(eye, direction).within(reach);
    // One ray may slip through a crack. Hillsides close nothing, so only walls count.
    let is_ringed = |reach: f32| {
        let is_wall = |normal: Vec3| normal.y.abs() < FRAC_1_SQRT_2;
        let escapes = |way: &&Vec3| solids.winding(&ray(**way, reach), is_wall) <= 0;
        directions.iter().filter(escapes).nth(1).is_none()
    };
    let meets_back =
        |&way: &Vec3| solids.first(&ray(way, size)).is_some_and(|hit| hit.1.dot(way) > 0.0);
    if solids.winding(&Ray::pick(eye, UP), |_| true) <= 0 {
        if is_ringed(size) { Cover::Enclosed } else { Cover::Open }
    } else if directions.iter().all(meets_back) {
        Cover::Solid
    } else if is_ringed(size) || is_ringed(f32::INFINITY) {
        Cover::Sealed
    } else {
        Cover::Open
    }
}

impl Island {
    fn new(
        mesh: &Mesh,
        triangles: Vec<u32>,
        solids: &Solids,
        undersides: &[bool],
        rules: &Rules,
    ) -> Self {
        let own = |triangle: u32| &mesh.triangles[triangle as usize];
        let mut samples = spread(&triangles, |triangle| own(triangle).area());
        samples.dedup();
        let samples: Vec<Place> =
            samples.into_iter().map(|triangle| mesh.centre(triangle)).collect();
        let [min, max] = box_of(triangles.iter().flat_map(|&triangle| mesh.corners(triangle)));
        let mut cover = if rules.input == Input::Soup { Cover::Solid } else { Cover::Open };
        for &sample in &samples {
            if cover > Cover::Open {
                let here =
                    cover_at(eye(mesh, sample, rules), min.distance(max) + 2.0 * SLIT, solids);
                cover = if here < cover { here } else { cover };
            }
        }
        Self {
            area: mesh.island_of(&triangles).area,
            lowest: triangles
                .iter()
                .flat_map(|&triangle| own(triangle).heights)
                .fold(f32::MAX, f32::min),
            is_underside: rules.input == Input::Soup
                && triangles.iter().all(|&triangle| undersides[own(triangle).sheet as usize]),
            plan: [min, max],
            samples,
            cover,
            triangles,
        }
    }

    /// Whether much of it lies over, or beside and above, other ground that `counts`.
    fn overlooks(&self, mesh: &Mesh, counts: impl Fn(u32) -> bool, rules: &Rules) -> bool {
        let is_lower = |point: Vec2, height: f32| {
            let is_below = |place: Place| mesh.height(place) < height - rules.step_height;
            mesh.places_near(point, 0.005).any(|place| counts(place.triangle) && is_below(place))
        };
        let walls = sides_of(self.triangles.iter().copied())
            .filter(|wall| mesh.across(wall.0, wall.1).is_none());
        let length = |(triangle, edge)| {
            let [from, to] = mesh.edge(triangle, edge);
            from.distance(to)
        };
        let looks_down = |&(triangle, edge): &(u32, usize)| {
            let [from, to] = mesh.edge(triangle, edge);
            let point = from.midpoint(to);
            let outward = -(to - from).perp().normalize_or_zero();
            OUTLOOKS.iter().any(|&reach| {
                is_lower(point + outward * reach, mesh.height(Place { triangle, point }))
            })
        };
        share_of(&self.samples, |sample| is_lower(sample.point, mesh.height(*sample))) > 0.5
            || share_of(&spread(&Vec::from_iter(walls), length), looks_down) > 0.35
    }
}

/// Takes out what cannot be stood on, and numbers the islands that are left, the main one first. Returns the standing
/// of each, unless none is left.
pub(super) fn sort_out(
    mesh: &mut Mesh,
    solids: &Solids,
    undersides: &[bool],
    rules: &Rules,
) -> Option<Vec<Standing>> {
    let is_soup = rules.input == Input::Soup;
    let parts = mesh.parts(|triangle, edge| {
        let [from, to] = mesh.edge(triangle, edge);
        !is_soup
            || from.distance(to) > 2.0 * SLIT
            || mesh.walkable().passage(triangle, edge, SLIT) != Passage::Shut
    });
    let roomy = members(&parts)
        .into_par_iter()
        .filter(|part| !is_soup || part.iter().any(|&triangle| has_room(mesh, triangle)));
    let mut islands: Vec<Island> =
        roomy.map(|part| Island::new(mesh, part, solids, undersides, rules)).collect();
    // With no other ground as low, this is a building's shell seen from inside, and no solid on the ground.
    let open = islands.iter().filter(|island| island.cover == Cover::Open);
    let lowest_open = open.map(|island| island.lowest).fold(f32::MAX, f32::min);
    for island in islands
        .iter_mut()
        .filter(|island| !island.is_underside && island.lowest + rules.step_height < lowest_open)
    {
        island.cover = Cover::Open;
    }

    let mut island_of = vec![NONE; mesh.triangles.len()];
    for (island, number) in islands.iter().zip(0..) {
        island.triangles.iter().for_each(|&triangle| island_of[triangle as usize] = number);
    }
    let judge = |(number, island): (usize, &Island)| {
        let counts = |triangle: u32| {
            let other = island_of[triangle as usize] as usize;
            other != number
                && islands
                    .get(other)
                    .is_some_and(|other| !other.is_underside || other.cover == Cover::Open)
        };
        let has_sky =
            |sample: &Place| solids.first(&Ray::pick(eye(mesh, *sample, rules), UP)).is_none();
        match island.cover {
            Cover::Solid => None,
            Cover::Sealed | Cover::Enclosed if island.is_underside => None,
            Cover::Sealed => Some((Standing::Sealed, island.area)),
            Cover::Enclosed => Some((Standing::Enclosed, island.area)),
            Cover::Open if !island.overlooks(mesh, counts, rules) => {
                Some((Standing::Apart, island.area))
            }
            // The back of a ceiling.
            Cover::Open if island.is_underside => None,
            Cover::Open if is_soup && share_of(&island.samples, has_sky) > 0.5 => {
                Some((Standing::Roof, island.area))
            }
            // Of two storeys that nothing joins, the lower is the main one.
            Cover::Open => Some((Standing::Apart, island.area / 2.0)),
        }
    };
    let verdicts: Vec<Option<(Standing, f32)>> =
        islands.par_iter().enumerate().map(judge).collect();
    let mut kept: Vec<(usize, Standing, f32)> = verdicts
        .iter()
        .enumerate()
        .filter_map(|(number, verdict)| verdict.map(|own| (number, own.0, own.1)))
        .collect();
    kept.sort_by(|a, b| b.2.total_cmp(&a.2));
    let main = (0..kept.len()).min_by_key(|&index| kept[index].1)?;
    kept[main].1 = Standing::Main;
    kept[..=main].rotate_right(1);
    // What lies within the main island is a hollow in it, and what lies beside it is a wing of its own.
    let [min, max] = islands[kept[0].0].plan;
    for own in kept.iter_mut().filter(|own| own.1 == Standing::Apart) {
        let [own_min, own_max] = islands[own.0].plan;
        if (own_min.cmpgt(min + SLIT) & own_max.cmplt(max - SLIT)).all() {
            own.1 = Standing::Enclosed;
        }
    }

    let mut waiting = std::collections::VecDeque::new();
    mesh.triangles.iter_mut().for_each(|triangle| triangle.island = NONE);
    for (&(old, ..), number) in kept.iter().zip(0..) {
        for &triangle in &islands[old].triangles {
            mesh.triangles[triangle as usize].island = number;
            waiting.push_back(triangle);
        }
    }
    // Nooks and slits go with the island that they open from.
    while let Some(triangle) = waiting.pop_front() {
        let own = mesh.triangles[triangle as usize];
        for other in own
            .neighbours
            .into_iter()
            .filter(|&other| other != NONE && island_of[other as usize] == NONE)
        {
            if mesh.triangles[other as usize].island == NONE {
                mesh.triangles[other as usize].island = own.island;
                waiting.push_back(other);
            }
        }
    }
    mesh.triangles.iter_mut().for_each(|triangle| triangle.closed = triangle.island == NONE);
    mesh.remove_closed();
    Some(kept.into_iter().map(|own| own.1).collect())
}
