//! Making a way by the gates into a path to show: straight, clear of walls, and on the ground.

use super::sight::straight_cost;
use super::way::Stop;
use crate::level::geometry::{distance_between, distance_to_segment, offset_to_segment};
use crate::level::{Girth, Place, Walkable};

/// Triangles that one line of a path may cross.
const LONGEST_LINE: usize = u16::MAX as usize;

/// The cheapest chain of straight lines through some of the stops.
pub(super) fn straighten(mesh: &Walkable, way: &[Stop], girth: Girth) -> Vec<Place> {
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
                    LONGEST_LINE,
                )
            };
            match adjacent
                .or_else(|| straight_cost(mesh, start, &way[to], girth, LONGEST_LINE))
                .or_else(from_behind)
            {
                Some(cost) => {
                    last_seen = from + tried;
                    // A small charge per corner removes those that gain nothing.
                    let total = best[from].0 + cost + 0.002;
                    if total < best[to].0 {
                        best[to] = (total, from);
                    }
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
pub(super) fn keep_clear(mesh: &Walkable, places: &mut Vec<Place>, radius: f32) {
    let settle = |mut place: Place| {
        for _ in 0..12 {
            let ([wall], 1) = mesh.nearest_walls::<1>(place, 1.01 * radius) else { break };
            place =
                mesh.advance(place, place.point + wall.normal * (1.02 * radius - wall.distance));
        }
        place
    };
    let connects =
        |from: Place, to: Place| mesh.sweep(from, to.point, Girth::POINT, LONGEST_LINE).clear;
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
        let is_fit = |bend: Place| {
            line.iter().all(|end| end.distance(bend.point) > 0.02 * radius)
                && connects(from, bend)
                && connects(bend, to)
        };
        if bends > 0
            && let Some(nearest) = worst.1
            && let bend = settle(mesh.advance(from, nearest))
            && is_fit(bend)
        {
            places.insert(index + 1, bend);
            bends -= 1;
        } else {
            index += 1;
        }
    }
}

/// Adds `to`, after as many points as keep the line from `from` on uneven ground.
pub(super) fn drape(mesh: &Walkable, from: Place, to: Place, points: &mut Vec<[f32; 3]>) {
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
