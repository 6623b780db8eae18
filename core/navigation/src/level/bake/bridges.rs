//! Ground that a mesh lacks: over cracks between tiles and bevels of kerbs, or round a navigation mesh.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::convex::{Plane, shares};
use super::faces::{Face, vertex_key};
use super::{Input, Rules};
use crate::level::Ray;
use crate::level::contours::sides;
use crate::level::ray::Solids;
use crate::level::tree::{Bounds, Tree};

/// Metres of the widest gap that is stepped over with nothing under it.
pub(super) const CRACK: f64 = 0.1001;
/// Metres of the widest that is, where a steep face lies in it.
const WIDEST_BEVEL: f64 = 1.0;
/// Metres below which a gap closes by itself, as each sheet grows by half of this.
const HAIRLINE: f64 = 0.0005;
/// Metres that are left of a wall when a navigation mesh grows back from both sides.
const THINNEST_WALL: f64 = 0.012;

/// An edge of ground that no other ground shares. The ground is on its positive side.
#[derive(Clone, Copy)]
struct Rim {
    ends: [DVec3; 2],
    face: usize,
    /// Whether a slanted face goes on from it.
    has_bevel: bool,
}

impl Rim {
    fn bounds(&self) -> Bounds {
        Bounds::of(self.ends.map(|end| end.as_vec3()))
    }

    fn direction(&self) -> (DVec2, f64) {
        (self.ends[1] - self.ends[0]).xz().normalize_and_length()
    }
}

/// One side of a face. Those that join the same two corners sort together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FaceEdge {
    /// The keys of its ends, the lesser first.
    ends: [[u32; 3]; 2],
    /// Whether it runs from the lesser.
    is_forward: bool,
    face: u32,
    edge: u8,
}

fn rims_of(faces: &[Face]) -> Vec<Rim> {
    let mut edges = Vec::new();
    for (face, index) in faces.iter().zip(0_u32..) {
        if !face.is_ground && !face.is_slanted() {
            continue;
        }
        for (ends, edge) in sides(&face.corners).zip(0_u8..) {
            let [from, to] = ends.map(vertex_key);
            edges.push(FaceEdge {
                ends: [from.min(to), from.max(to)],
                is_forward: from < to,
                face: index,
                edge,
            });
        }
    }
    edges.par_sort_unstable();
    let mut rims = Vec::new();
    for same in edges.chunk_by(|a, b| a.ends == b.ends) {
        let is_ground = |edge: &FaceEdge| faces[edge.face as usize].is_ground;
        let mut ground = same.iter().filter(|edge| is_ground(edge));
        if let Some(&FaceEdge { is_forward, face, edge, .. }) = ground.next()
            && ground.all(|other| other.is_forward == is_forward)
        {
            let ends =
                [edge, (edge + 1) % 3].map(|end| faces[face as usize].corners[usize::from(end)]);
            rims.push(Rim { ends, face: face as usize, has_bevel: !same.iter().all(is_ground) });
        }
    }
    rims
}

/// The faces to add.
pub(super) fn find(faces: &[Face], solids: &Solids, rules: &Rules) -> Vec<Face> {
    match rules.input {
        Input::Soup => {
            let mut bridges = across_gaps(&rims_of(faces), solids, rules);
            // Where cracks cross, a gap is left between the bridges themselves.
            bridges.extend(across_gaps(&rims_of(&bridges), solids, rules));
            bridges
        }
        Input::Navigation(radius) if f64::from(radius) > THINNEST_WALL => {
            let width = f64::from(radius) - THINNEST_WALL / 2.0;
            let rims = rims_of(faces);
            let outer = rims.par_iter().filter(|rim| !is_followed(rim, solids, rules));
            outer.flat_map_iter(|rim| apron(rim, faces[rim.face].plane(), width)).collect()
        }
        _ => Vec::new(),
    }
}

/// The normal of the highest face at a point that is within a step of it.
fn surface_near(point: DVec3, solids: &Solids, rules: &Rules) -> Option<Vec3> {
    let step = rules.step() as f32 + 0.01;
    let ray = Ray::pick(point.as_vec3() + Vec3::Y * step, -Vec3::Y).within(2.0 * step);
    solids.first(&ray).map(|hit| hit.1)
}

/// Whether the ground goes on beyond a rim, as at the border of two tiles.
fn is_followed(rim: &Rim, solids: &Solids, rules: &Rules) -> bool {
    let outward = -rim.direction().0.perp() * 0.02;
    [0.1, 0.5, 0.9].into_iter().all(|share| {
        let point = rim.ends[0].lerp(rim.ends[1], share) + DVec3::new(outward.x, 0.0, outward.y);
        surface_near(point, solids, rules).is_some()
    })
}

/// All that is within `width` of a rim.
fn apron(rim: &Rim, plane: Plane, width: f64) -> Vec<Face> {
    const STEPS: usize = 8;
    let outward = -rim.direction().0.perp();
    let arc = |end: usize, start: DVec2| {
        (0..=STEPS).map(move |step| {
            let (sine, cosine) = libm::sincos(std::f64::consts::PI * step as f64 / STEPS as f64);
            plane.lift(rim.ends[end].xz() + DVec2::new(cosine, sine).rotate(start) * width)
        })
    };
    let corners: Vec<DVec3> = arc(1, outward).chain(arc(0, -outward)).collect();
    corners[1..].array_windows().filter_map(|&[a, b]| Face::bridge([corners[0], a, b])).collect()
}

/// A stretch of one rim that another faces. Each end is metres along the first, metres up and metres out from it.
type Gap = [DVec3; 2];

fn across_gaps(rims: &[Rim], solids: &Solids, rules: &Rules) -> Vec<Face> {
    let tree = Tree::in_parallel(rims.iter().map(Rim::bounds));
    let step = rules.step();
    let widest = (step / f64::from(libm::tanf(rules.max_slope)).abs()).clamp(CRACK, WIDEST_BEVEL);
    let bridges_from = |rim: &Rim| {
        let reach = if rim.has_bevel { widest } else { CRACK };
        let around = rim.bounds().grown(reach as f32 + 0.002, step as f32, step as f32);
        let mut gaps = Vec::new();
        tree.for_each(
            |bounds| bounds.meets(&around),
            |other| gaps.extend(gap_to(rim, &rims[other], reach, step)),
        );
        // Of two rims as far away, the one at this height is the top of the next tile, and the other its bottom.
        let rank = |gap: &Gap| gap.iter().map(|end| end.z + 0.05 * end.y.abs()).sum::<f64>();
        gaps.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
        let mut covered = Vec::new();
        let mut bridges = Vec::new();
        for gap in gaps {
            if !is_covered([gap[0].x, gap[1].x], &covered)
                && let Some(span) = close(rim, gap, solids, rules, &mut bridges)
            {
                covered
                    .insert(covered.partition_point(|other: &[f64; 2]| other[0] < span[0]), span);
            }
        }
        bridges
    };
    rims.par_iter().flat_map_iter(bridges_from).collect()
}

fn gap_to(rim: &Rim, other: &Rim, reach: f64, step: f64) -> Option<Gap> {
    let (direction, length) = rim.direction();
    let ends = [other.ends[1], other.ends[0]].map(|end| {
        let offset = end - rim.ends[0];
        let along = offset.xz().dot(direction);
        let up = offset.y - (rim.ends[1].y - rim.ends[0].y) * along / length;
        DVec3::new(along, up, -direction.perp_dot(offset.xz()))
    });
    let within = |gap: DVec3| {
        [gap.x, length - gap.x, step - gap.y, step + gap.y, gap.z + HAIRLINE, reach - gap.z]
    };
    let [before, after] = ends.map(within);
    let gap = shares(before.into_iter().zip(after).map(Into::into))?
        .map(|share| ends[0].lerp(ends[1], share));
    (gap[1].x - gap[0].x > HAIRLINE).then_some(gap)
}

/// Whether some spans, in order of their starts, cover one.
fn is_covered([mut start, end]: [f64; 2], spans: &[[f64; 2]]) -> bool {
    for span in spans {
        if span[0] <= start + HAIRLINE {
            start = start.max(span[1]);
        }
    }
    start + HAIRLINE >= end
}

/// Adds a bridge over as much of a gap as can be crossed, and returns the span of the rim that is dealt with.
fn close(
    rim: &Rim,
    gap: Gap,
    solids: &Solids,
    rules: &Rules,
    bridges: &mut Vec<Face>,
) -> Option<[f64; 2]> {
    let (direction, length) = rim.direction();
    let outward = DVec3::new(direction.y, 0.0, -direction.x);
    let place =
        |at: DVec3| rim.ends[0].lerp(rim.ends[1], at.x / length) + DVec3::Y * at.y + outward * at.z;
    let is_wide = gap.iter().any(|end| end.z > CRACK);
    let middle = gap[0].midpoint(gap[1]) * DVec3::new(1.0, 0.5, 0.5);
    let is_steep = |normal: Vec3| normal.y.abs() < libm::cosf(rules.max_slope);
    let (near, far) = if is_wide && surface_near(place(middle), solids, rules).is_some_and(is_steep)
    {
        (gap.map(|end| DVec3::X * end.x), gap)
    } else {
        // Level across, as a slope over a narrow crack would be all but upright.
        let narrow =
            shares([gap.map(|end| CRACK - end.z)])?.map(|share| gap[0].lerp(gap[1], share));
        let far = narrow.map(|end| end.with_y(end.y.min(0.0)));
        (far.map(|end| end.with_z(0.0)), far)
    };
    if far.iter().any(|end| end.z > HAIRLINE) {
        let halves = [[near[0], far[0], far[1]], [near[0], far[1], near[1]]];
        bridges.extend(halves.into_iter().filter_map(|corners| Face::bridge(corners.map(place))));
    }
    Some([far[0].x, far[1].x])
}
