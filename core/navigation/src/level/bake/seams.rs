//! Joining sheets into one mesh. Where two outlines run together within a step of each other, both are given the
//! same points, and their triangles are then linked edge to edge.

use std::sync::Arc;

use glam::{DVec2, Vec2, Vec3};
use rayon::prelude::*;
use teem_table::error::Error;

use super::convex::shares;
use super::filling::{Key, key, point_of};
use super::leaders::Leaders;
use super::sheets::Loose;
use super::{Rules, SMALL_BATCH};
use crate::level::Ray;
use crate::level::adjacency::{Side, join_opposites, sides_of};
use crate::level::contours::unpaired;
use crate::level::mesh::{Mesh, Triangle, check_count};
use crate::level::ray::Solids;
use crate::level::relief::{Relief, Sample, Sheet};
use crate::level::tree::{Bounds, Tree};

/// Metres within which outlines run together. It is more than they can be off by, and less than the thinnest wall.
const TOGETHER: f64 = 0.0045;
/// The sine of the angle from which two long edges are not one line.
const SLANT: f64 = 0.05;
/// Metres below which a stretch of outline is a point.
const SHORTEST: f64 = 0.003;
/// Metres between the points at which the heights along a seam are compared.
const SPACING: f64 = 0.05;
/// One round can leave points of its own that the other side lacks.
const ROUNDS: usize = 8;

/// A side of a sheet's outline.
struct Edge {
    sheet: usize,
    ends: [DVec2; 2],
    /// Whether the last round had it too, and the sheet of its twin then. Two such edges need not be compared again.
    is_old: bool,
    former_twin: Option<usize>,
}

/// What a round leaves of one of its edges for the next.
struct Seen {
    sheet: usize,
    ends: [Key; 2],
    twin_sheet: Option<usize>,
}

/// The edges of a round, in order of their sheets and ends.
type Round = Vec<Seen>;

impl Edge {
    fn new(sheet: usize, ends: [Key; 2], last: &Round) -> Self {
        let found = last.binary_search_by_key(&(sheet, ends), |edge| (edge.sheet, edge.ends)).ok();
        let former_twin = found.and_then(|index| last[index].twin_sheet);
        Self { sheet, ends: ends.map(point_of), is_old: found.is_some(), former_twin }
    }

    fn at(&self, share: f64) -> DVec2 {
        self.ends[0].lerp(self.ends[1], share)
    }

    fn length(&self) -> f64 {
        self.ends[0].distance(self.ends[1])
    }
}

/// Whether one can step between two sheets, over a line in this direction.
fn can_cross(samples: [Sample; 2], direction: Vec2, rules: &Rules) -> bool {
    // From the side, stairs are entered within one riser, so that nobody skips steps.
    let beside = samples.iter().flat_map(|sample| sample.climb);
    let beside = beside.filter(|climb| climb.rise.normalize_or_zero().dot(direction).abs() > 0.7);
    let highest =
        beside.map(|climb| climb.riser + 0.002).fold(rules.step() as f32 + 0.002, f32::min);
    (samples[0].height - samples[1].height).abs() <= highest
}

/// The stretches along which two edges can be crossed, each as the shares of both at its two ends.
fn seams_between(
    own: &Edge,
    other: &Edge,
    sheets: [&Sheet; 2],
    rules: &Rules,
) -> Vec<[[f64; 2]; 2]> {
    let (direction, length) = (own.ends[1] - own.ends[0]).normalize_and_length();
    let along = other.ends.map(|end| (end - own.ends[0]).dot(direction));
    let aside = other.ends.map(|end| direction.perp_dot(end - own.ends[0]));
    let is_corner = own.sheet == other.sheet && own.ends.iter().any(|end| other.ends.contains(end));
    // Welding two that only meet at a point would sharpen the wedge between them, and eat into it from round to round.
    let only_meet = (aside[0] - aside[1]).abs() > (4.0 * TOGETHER).max(SLANT * other.length());
    let limits = [
        along,
        along.map(|at| length - at),
        aside.map(|at| TOGETHER - at),
        aside.map(|at| TOGETHER + at),
    ];
    let runs_back = along[0] - along[1] > 0.5 * other.length();
    if is_corner || only_meet || !runs_back {
        return Vec::new();
    }
    let Some([first, last]) = shares(limits) else { return Vec::new() };
    let pair =
        |share: f64| [((along[0] + (along[1] - along[0]) * share) / length).clamp(0.0, 1.0), share];
    let is_open = |share: f64| {
        let points = [own.at(pair(share)[0]), other.at(share)];
        can_cross(
            [0, 1].map(|side| sheets[side].sample(points[side].as_vec2())),
            direction.as_vec2(),
            rules,
        )
    };
    let is_level = sheets.iter().all(|sheet| sheet.is_level());
    let count = if is_level { 1.0 } else { ((last - first) * other.length() / SPACING).ceil() };
    let sample = |index: usize| first + (last - first) * (index as f64 + 0.5) / count;
    let mut was_open = is_open(sample(0));
    let mut ends = Vec::from_iter(was_open.then_some(first));
    for index in 1..count as usize {
        if is_open(sample(index)) != was_open {
            let mut between = [sample(index - 1), sample(index)];
            for _ in 0..6 {
                let middle = between[0].midpoint(between[1]);
                between[usize::from(is_open(middle) != was_open)] = middle;
            }
            ends.push(between[usize::from(!was_open)]);
            was_open = !was_open;
        }
    }
    ends.extend(was_open.then_some(last));
    let stretches = ends.as_chunks::<2>().0.iter();
    stretches
        .filter(|[start, end]| (end - start) * other.length() > SHORTEST)
        .map(|ends| ends.map(pair))
        .collect()
}

/// Whether a wall stands along an edge at a share of it. The two sides of a very thin one may have come to run together.
fn is_walled(edge: &Edge, share: f64, sheets: [&Sheet; 2], solids: &Solids, rules: &Rules) -> bool {
    let point = edge.at(share).as_vec2();
    let height = sheets[0].sample(point).height.max(sheets[1].sample(point).height)
        + rules.step_height
        + 0.02;
    let aside =
        (edge.ends[1] - edge.ends[0]).perp().normalize_or_zero().as_vec2() * 3.0 * TOGETHER as f32;
    let [from, to] = [point + aside, point - aside].map(|end| [end.x, height, end.y]);
    rules.step_height < rules.headroom && solids.first(&Ray::sight(from, to)).is_some()
}

/// Points of outlines, some of which are to become one.
struct Welds {
    /// Each with whether it is a corner, and not only a point along an edge.
    points: Vec<(DVec2, bool)>,
    leaders: Leaders,
    /// For each edge, the points along it with their shares. The first two are its ends.
    stops: Vec<Vec<(f64, usize)>>,
}

impl Welds {
    /// Each edge's start is the point of that edge's number. They are in order of their sheets and starts.
    fn new(edges: &[Edge]) -> Self {
        let ends = |edge: &Edge| {
            let start = |other: &Edge| (other.sheet, key(other.ends[0]));
            edge.ends
                .map(|end| edges.partition_point(|other| start(other) < (edge.sheet, key(end))))
        };
        let mut welds = Self {
            points: edges.iter().map(|edge| (edge.ends[0], true)).collect(),
            leaders: Leaders::new(edges.len()),
            stops: edges
                .par_iter()
                .map(ends)
                .map(|[from, to]| vec![(0.0, from), (1.0, to)])
                .collect(),
        };
        for (edge, stops) in edges.iter().zip(&welds.stops) {
            if edge.length() < SHORTEST {
                welds.leaders.merge([stops[0].1, stops[1].1]);
            }
        }
        welds
    }

    fn add(&mut self, point: DVec2, is_corner: bool) -> usize {
        self.points.push((point, is_corner));
        self.leaders.add()
    }

    /// The point at a share of an edge: one that is there already, if that is close.
    fn stop(&mut self, edges: &[Edge], edge: usize, share: f64) -> usize {
        let away = |stop: &&(f64, usize)| (stop.0 - share).abs() * edges[edge].length();
        let near = self.stops[edge].iter().filter(|stop| away(stop) < TOGETHER);
        if let Some(stop) = near.min_by(|a, b| away(a).total_cmp(&away(b))) {
            return stop.1;
        }
        let point = self.add(edges[edge].at(share), false);
        self.stops[edge].push((share, point));
        point
    }

    /// Where each point ends up: amid the corners that it is welded to, if there are any.
    fn places(&mut self) -> Vec<Key> {
        let mut sums = vec![[(DVec2::ZERO, 0.0); 2]; self.points.len()];
        for index in 0..self.points.len() {
            let (point, is_corner) = self.points[index];
            let sum = &mut sums[self.leaders.of(index)][usize::from(is_corner)];
            *sum = (sum.0 + point, sum.1 + 1.0);
        }
        let place = |index: usize| {
            let [others, corners] = sums[self.leaders.of(index)];
            let (sum, count) = if corners.1 > 0.0 { corners } else { others };
            key(sum / count)
        };
        (0..sums.len()).map(place).collect()
    }
}

/// For each edge, the one that runs exactly back along it and can be crossed to all the way. Such a pair is settled, and
/// must not be drawn into other seams: at a sharp tip, that would go on from round to round.
fn twins_of(edges: &[Edge], sheets: &[Loose], rules: &Rules) -> Vec<Option<usize>> {
    let mut sorted: Vec<([Key; 2], usize)> =
        edges.iter().map(|edge| edge.ends.map(key)).zip(0..).collect();
    sorted.par_sort_unstable();
    let twin = |edge: &Edge| {
        let back = [edge.ends[1], edge.ends[0]].map(key);
        let others = sorted[sorted.partition_point(|own| own.0 < back)..]
            .iter()
            .take_while(|own| own.0 == back);
        others.map(|own| own.1).find(|&other| {
            if edge.is_old && edges[other].is_old {
                return edge.former_twin == Some(edges[other].sheet);
            }
            let both = [edge.sheet, edges[other].sheet].map(|sheet| &sheets[sheet].sheet);
            let is_whole = |[start, end]: [[f64; 2]; 2]| {
                (end[1] - start[1]) * edge.length() > edge.length() - SPACING
            };
            let step = rules.step_height + 0.01;
            if !both[0].bounds.grown(0.1, step, step).meets(&both[1].bounds) {
                return false;
            }
            let seams = seams_between(edge, &edges[other], both, rules);
            seams.len() == 1 && is_whole(seams[0])
        })
    };
    edges.par_iter().map(twin).collect()
}

/// The outlines of the open sheets, with the same points on both sides of each seam, and whether each has a seam.
fn matched(
    sheets: &[Loose],
    is_open: &[bool],
    last: &mut Round,
    solids: &Solids,
    rules: &Rules,
) -> (Vec<Vec<[Key; 2]>>, Vec<bool>) {
    let edges_of = |sheet: usize| {
        let last = &*last;
        sheets[sheet].filling.outline.iter().map(move |&ends| Edge::new(sheet, ends, last))
    };
    let edges: Vec<Edge> =
        (0..sheets.len()).filter(|&sheet| is_open[sheet]).flat_map(edges_of).collect();
    let bounds_of = |edge: &Edge| {
        let heights = sheets[edge.sheet].sheet.bounds;
        let [from, to] = edge.ends.map(|end| end.as_vec2());
        Bounds::of([Vec3::new(from.x, heights.min.y, from.y), Vec3::new(to.x, heights.max.y, to.y)])
    };
    let tree = Tree::in_parallel(edges.iter().map(bounds_of));
    let twins = twins_of(&edges, sheets, rules);
    let record = |(edge, twin): (&Edge, &Option<usize>)| Seen {
        sheet: edge.sheet,
        ends: edge.ends.map(key),
        twin_sheet: twin.map(|twin| edges[twin].sheet),
    };
    *last = edges.iter().zip(&twins).map(record).collect();
    let seams_of = |(index, edge): (usize, &Edge)| {
        if let Some(twin) = twins[index] {
            return vec![[(index, 0.0), (twin, 1.0)]];
        }
        let step = rules.step() as f32 + 0.01;
        let around = bounds_of(edge).grown(2.0 * TOGETHER as f32, step, step);
        let mut seams = Vec::new();
        let add = |other: usize| {
            // The longer edge has the surer direction.
            if twins[other].is_none()
                && !(edge.is_old && edges[other].is_old)
                && (edges[other].length(), other) < (edge.length(), index)
            {
                let both = [edge.sheet, edges[other].sheet].map(|sheet| &sheets[sheet].sheet);
                let mut found = seams_between(edge, &edges[other], both, rules);
                found.retain(|[start, end]| {
                    !is_walled(edge, start[0].midpoint(end[0]), both, solids, rules)
                });
                let found = found.into_flattened();
                seams.extend(
                    found.into_iter().map(|shares| [(index, shares[0]), (other, shares[1])]),
                );
            }
        };
        tree.for_each(|bounds| bounds.meets(&around), add);
        seams
    };
    let ends: Vec<[(usize, f64); 2]> =
        edges.par_iter().enumerate().flat_map_iter(seams_of).collect();

    let mut welds = Welds::new(&edges);
    let mut has_seam = vec![false; sheets.len()];
    for pair in ends {
        pair.iter().for_each(|end| has_seam[edges[end.0].sheet] = true);
        let points = pair.map(|(edge, share)| welds.stop(&edges, edge, share));
        welds.leaders.merge(points);
    }
    let places = welds.places();
    let mut outlines = vec![Vec::new(); sheets.len()];
    for (edge, stops) in edges.iter().zip(&mut welds.stops) {
        stops.sort_by(|a, b| a.0.total_cmp(&b.0));
        outlines[edge.sheet]
            .extend(stops.array_windows().map(|[from, to]| [places[from.1], places[to.1]]));
    }
    // A sheet's own edges that run back along each other are a crack that has closed, or a spike that has gone.
    (outlines.into_par_iter().map(|outline| unpaired(outline.into_iter())).collect(), has_seam)
}

/// Matches outlines and fills them, until neither changes any. A sheet that has no seam sits out the later rounds.
fn settle(sheets: &mut [Loose], solids: &Solids, rules: &Rules) -> Result<(), Error> {
    let fill = |sheets: &mut [Loose]| -> Result<Vec<bool>, Error> {
        sheets
            .par_iter_mut()
            .with_max_len(SMALL_BATCH)
            .map(|sheet| sheet.filling.triangulate())
            .collect()
    };
    let mut had_seam = vec![false; sheets.len()];
    let mut is_open = vec![true; sheets.len()];
    let mut last = Round::new();
    for _ in 0..ROUNDS {
        let (outlines, has_seam) = matched(sheets, &is_open, &mut last, solids, rules);
        let mut is_moved = vec![false; sheets.len()];
        for (index, outline) in outlines.into_iter().enumerate() {
            if is_open[index] {
                is_moved[index] = sheets[index].filling.set_outline(outline) && has_seam[index];
            }
        }
        if !is_moved.contains(&true) {
            is_moved = fill(sheets)?;
        }
        if !is_moved.contains(&true) {
            return Ok(());
        }
        for sheet in 0..sheets.len() {
            had_seam[sheet] |= has_seam[sheet];
            is_open[sheet] = had_seam[sheet] || is_moved[sheet];
        }
    }
    fill(sheets).map(drop)
}

/// The triangles of a sheet, linked and numbered among themselves, and their edges that are left.
fn linked(loose: &Loose, index: u32) -> (Vec<Triangle>, Vec<Side>) {
    let lift = |corner: DVec2| {
        Vec3::new(corner.x as f32, loose.sheet.sample(corner.as_vec2()).height, corner.y as f32)
    };
    let triangle =
        |corners: &[DVec2; 3]| Triangle { sheet: index, ..Triangle::new(corners.map(lift), 1.0) };
    let mut triangles: Vec<Triangle> =
        loose.filling.triangles.par_iter().flatten().map(triangle).collect();
    let all = sides_of(0..triangles.len() as u32);
    let outer = join_opposites(&mut triangles, all, |_, _, _| true);
    (triangles, outer)
}

/// The mesh of all the sheets, unless nothing is left of them.
pub(super) fn sew(
    mut sheets: Vec<Loose>,
    solids: &Solids,
    rules: &Rules,
) -> Result<Option<Mesh>, Error> {
    settle(&mut sheets, solids, rules)?;
    let parts: Vec<_> = sheets
        .par_iter()
        .with_max_len(SMALL_BATCH)
        .enumerate()
        .map(|(index, loose)| linked(loose, index as u32))
        .collect();
    let mut triangles = Vec::new();
    let mut outer = Vec::new();
    for (own, edges) in parts {
        let first = triangles.len() as u32;
        outer.extend(edges.into_iter().map(|(triangle, edge)| (first + triangle, edge)));
        triangles.extend(own.into_iter().map(|triangle| Triangle {
            neighbours: triangle.neighbours.map(|other| other.saturating_add(first)),
            ..triangle
        }));
    }
    if triangles.is_empty() {
        return Ok(None);
    }
    check_count(triangles.len())?;
    let relief = Relief(sheets.into_iter().map(|loose| loose.sheet).collect());
    join_opposites(&mut triangles, outer.into_iter(), |own, other, [from, to]| {
        let samples = [own, other].map(|triangle| relief.sample(triangle.sheet, from.midpoint(to)));
        can_cross(samples, (to - from).normalize_or_zero(), rules)
    });
    let lowest = relief.0.iter().map(|sheet| sheet.bounds.min.y).fold(f32::MAX, f32::min);
    Ok(Some(Mesh { relief: Some(Arc::new(relief)), ..Mesh::of_linked(triangles, lowest) }))
}
