//! Taking stock of a baked level: its floors, stairs, benches and islands.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;
use rayon::prelude::*;

use super::sheets::EASY_STEP;
use crate::level::BODY_HEIGHT;
use crate::level::adjacency::sides_of;
use crate::level::inventory::{Floor, Inventory, Island, Stairs, members, nearest_floor};
use crate::level::mesh::{Mesh, Place};
use crate::level::storeys::{IslandFacts, SheetFacts, Standing, Storeys};
use crate::level::tree::Bounds;

/// Square metres below which ground between two flights is a landing, and no floor of its own.
const LARGEST_LANDING: f32 = 20.0;
/// Metres from other floors at which larger ground is one.
const LOWEST_PLATFORM: f32 = 1.0;
/// Square metres, or metres of mean width, below which raised ground is a bench or the like.
const LARGEST_PERCH: f32 = 10.0;
const WIDEST_PERCH: f32 = 1.2;

/// What is left of one sheet.
struct Part {
    sheet: usize,
    triangles: Vec<u32>,
    area: f32,
    perimeter: f32,
    height: f32,
    flight: Option<u32>,
    is_roof: bool,
    /// For each sheet that it is joined to, the least step down to that, which is negative for one up.
    steps: BTreeMap<usize, f32>,
}

impl Part {
    fn new(mesh: &Mesh, sheet: usize, triangles: Vec<u32>, standings: &[Standing]) -> Self {
        let mut perimeter = 0.0;
        let mut steps = BTreeMap::new();
        for (triangle, edge) in sides_of(triangles.iter().copied()) {
            let [from, to] = mesh.edge(triangle, edge);
            let sheet_of = |triangle: u32| mesh.triangles[triangle as usize].sheet as usize;
            let beyond = mesh.across(triangle, edge).map(|(other, _)| other);
            if beyond.is_some_and(|other| sheet_of(other) == sheet) {
                continue;
            }
            perimeter += from.distance(to);
            if let Some(other) = beyond {
                let height =
                    |triangle: u32| mesh.height(Place { triangle, point: from.midpoint(to) });
                let step = height(triangle) - height(other);
                steps
                    .entry(sheet_of(other))
                    .and_modify(|least: &mut f32| *least = least.min(step))
                    .or_insert(step);
            }
        }
        let standing =
            |&triangle: &u32| standings[mesh.triangles[triangle as usize].island as usize];
        Self {
            sheet,
            area: mesh.island_of(&triangles).area,
            perimeter,
            height: mesh.median_height(&triangles),
            flight: mesh.relief.as_ref().and_then(|relief| relief.0[sheet].flight),
            is_roof: !triangles.iter().map(standing).any(Standing::is_floor),
            steps,
            triangles,
        }
    }

    /// Whether it is small, and a high step up from all the larger ground round it.
    fn is_perch(&self, parts: &[Part]) -> bool {
        let is_small = self.area < LARGEST_PERCH || 2.0 * self.area < WIDEST_PERCH * self.perimeter;
        let mut larger = self.steps.iter().filter(|(other, _)| {
            parts[**other].area > self.area || parts[**other].flight.is_some()
        });
        is_small
            && self.flight.is_none()
            && larger.clone().next().is_some()
            && larger.all(|(_, &step)| step > EASY_STEP)
    }

    fn is_landing(&self, parts: &[Part]) -> bool {
        self.area < LARGEST_LANDING
            && BTreeSet::from_iter(self.steps.keys().filter_map(|&other| parts[other].flight)).len()
                > 1
    }
}

/// The flight that some triangles make.
fn stairs_of(mesh: &Mesh, triangles: &[u32]) -> Stairs {
    let corners = triangles.iter().flat_map(|&triangle| {
        let own = &mesh.triangles[triangle as usize];
        [0, 1, 2].map(|at| Vec3::new(own.corners[at].x, own.heights[at], own.corners[at].y))
    });
    let middle_at = |sign: f32| {
        let end = corners.clone().map(|corner| sign * corner.y).fold(f32::MIN, f32::max);
        let there = Bounds::of(corners.clone().filter(|corner| sign * corner.y > end - 0.02));
        there.min.midpoint(there.max).into()
    };
    let gradient = |&triangle: &u32| {
        mesh.stairs(mesh.centre(triangle)).map_or(0.0, |rise| rise.length())
            * mesh.triangles[triangle as usize].area()
    };
    let area = mesh.island_of(triangles).area;
    let slope = libm::atanf(triangles.iter().map(gradient).sum::<f32>() / area);
    Stairs { bottom: middle_at(-1.0), top: middle_at(1.0), slope, area }
}

/// The floors, and that of each part. The largest parts found them.
fn floors_of(parts: &[Part]) -> (Vec<Floor>, Vec<Option<usize>>) {
    let mut order: Vec<&Part> =
        parts.iter().filter(|part| part.flight.is_none() && !part.triangles.is_empty()).collect();
    order.sort_by(|a, b| {
        a.is_landing(parts).cmp(&b.is_landing(parts)).then(b.area.total_cmp(&a.area))
    });
    let mut floors: Vec<Floor> = Vec::new();
    for part in &order {
        let nearest = nearest_floor(&floors, part.height, part.is_roof);
        let least_gap = if part.area < LARGEST_LANDING { BODY_HEIGHT } else { LOWEST_PLATFORM };
        let is_apart = |floor: usize| {
            (floors[floor].height - part.height).abs() >= least_gap && !part.is_landing(parts)
        };
        if nearest.is_none_or(is_apart) {
            floors.push(Floor {
                height: if part.height.abs() < 0.005 { 0.0 } else { part.height },
                area: 0.0,
                is_roof: part.is_roof,
            });
        }
    }
    floors.sort_by(|a, b| a.height.total_cmp(&b.height));
    let mut floor_of = vec![None; parts.len()];
    for part in order {
        floor_of[part.sheet] = nearest_floor(&floors, part.height, part.is_roof);
        if let Some(floor) = floor_of[part.sheet] {
            floors[floor].area += part.area;
        }
    }
    (floors, floor_of)
}

pub(super) fn take(mesh: &Mesh, standings: &[Standing]) -> Storeys {
    let sheets = members(&Vec::from_iter(mesh.triangles.iter().map(|triangle| triangle.sheet)));
    let parts: Vec<Part> = sheets
        .into_par_iter()
        .enumerate()
        .map(|(sheet, own)| Part::new(mesh, sheet, own, standings))
        .collect();
    let (floors, floor_of) = floors_of(&parts);
    let mut flights = BTreeMap::<u32, Vec<u32>>::new();
    for part in parts.iter().filter(|part| !part.is_roof) {
        if let Some(flight) = part.flight {
            flights.entry(flight).or_default().extend(&part.triangles);
        }
    }
    let mut stairs: Vec<Stairs> =
        flights.values().map(|triangles| stairs_of(mesh, triangles)).collect();
    stairs.sort_by(|a, b| a.bottom[1].total_cmp(&b.bottom[1]));

    let mut islands = Vec::new();
    let mut facts = Vec::new();
    let triangles = members(&Vec::from_iter(mesh.triangles.iter().map(|triangle| triangle.island)));
    for (triangles, &standing) in triangles.iter().zip(standings) {
        islands
            .push(Island { is_out_of_bounds: !standing.is_floor(), ..mesh.island_of(triangles) });
        let sheet_low = |&triangle: &u32| {
            let sheet = mesh.triangles[triangle as usize].sheet as usize;
            mesh.relief.as_ref().map_or(0.0, |relief| relief.0[sheet].bounds.min.y)
        };
        facts.push(IslandFacts {
            standing,
            lowest: triangles.iter().map(sheet_low).fold(f32::MAX, f32::min),
        });
    }
    islands[1..].sort_by(|a, b| b.area.total_cmp(&a.area));
    let sheets = parts.iter().zip(floor_of).map(|(part, floor)| SheetFacts {
        floor,
        is_perch: part.is_perch(&parts),
        is_between_floors: part.flight.is_some() || part.is_landing(&parts),
    });
    Storeys::new(mesh, facts, sheets.collect(), Inventory { floors, stairs, islands })
}
