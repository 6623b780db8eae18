//! Finding flights of stairs: runs of treads, and steep ramps.

use glam::{DVec2, Vec3Swizzles};
use rayon::prelude::*;

use super::Rules;
use super::exposure::Piece;
use super::patches::{Border, Ground, contact};
use crate::level::contours::{distance_to_side, edges_of, union};
use crate::level::relief::Climb;
use crate::level::tree::Bounds;

/// Metres from the front of a tread to its back. What is deeper is a landing, and what is narrower holds no foot.
const DEEPEST_TREAD: f64 = 0.75;
const FOOTHOLD: f64 = 0.1;
const LOWEST_RISER: f64 = 0.05;
/// Metres of a side. A shorter one is a corner that has been rounded, and may point anywhere.
const SHORTEST_RISER: f64 = 0.02;
/// Metres beyond an edge at which the next tread is looked for, past any rounded nose.
const PROBES: [f64; 3] = [0.01, 0.03, 0.06];
/// Rise over run up to which a patch is level, and from which a ramp is stairs: 20°.
const LEVEL: f64 = 0.06;
const STEEP: f64 = 0.36;
/// Metres that a steep ramp must rise by, and of the risers that it stands for.
const LEAST_RISE: f32 = 0.45;
const USUAL_RISER: f32 = 0.17;
/// Metres. What is narrower is a rib or a beam.
const NARROWEST_RAMP: f32 = 0.6;
/// Metres between steep patches that are one ramp.
const SMOOTH: f32 = 0.03;
/// The most sides of a tread, and its most square metres.
const MOST_SIDES: usize = 2000;
const LARGEST_TREAD: f64 = 1000.0;
/// Rise over run up to which a part of a worn tread may tilt.
const WORN: f64 = 0.25;

/// A side of a tread that has a riser on it.
struct Riser {
    ends: [DVec2; 2],
    /// The patch on top of it.
    above: usize,
    up: f64,
    /// From here to the tread's front, and down from there.
    depth: f64,
    down: f64,
    /// How much higher either may be elsewhere along it.
    unevenness: f64,
}

impl Riser {
    fn climb(&self, flight: u32) -> Climb {
        let outward = -(self.ends[1] - self.ends[0]).perp().normalize_or_zero();
        let rise = outward * (self.up / self.depth.max(FOOTHOLD));
        Climb {
            flight,
            rise: rise.as_vec2(),
            riser: (self.up.max(self.down) + self.unevenness) as f32,
        }
    }
}

/// A narrow, level patch between a step up and a step down.
struct Tread {
    height: f64,
    risers: Vec<Riser>,
}

impl Tread {
    fn is_ledge(&self) -> bool {
        let weight =
            |riser: &Riser| riser.ends[0].distance(riser.ends[1]) * (riser.depth - FOOTHOLD);
        self.risers.iter().map(weight).sum::<f64>() < 0.0
    }
}

/// Gives the pieces of stairs their climbs, and takes out ledges that would make a ladder of a wall.
pub(super) fn find(ground: &mut Ground, rules: &Rules) {
    let count = ground.patches.len();
    let is_worn = join_worn_treads(ground);
    let treads: Vec<Option<Tread>> = (0..count)
        .into_par_iter()
        .map(|patch| as_tread(ground, patch, is_worn[patch], rules))
        .collect();
    let mut flight = 0;
    for run in runs(&treads) {
        let own = || run.iter().flat_map(|&patch| &treads[patch]);
        if own().all(Tread::is_ledge) {
            let mut bottom = f64::MAX;
            let mut top = f64::MIN;
            for tread in own() {
                for riser in &tread.risers {
                    bottom = bottom.min(tread.height - riser.down);
                    top = top.max(tread.height + riser.up);
                }
            }
            if top - bottom > rules.step() {
                run.iter().for_each(|&patch| ground.patches[patch].clear());
            }
        } else if run.len() > 1 {
            for (&patch, tread) in run.iter().zip(own()) {
                mark(ground, patch, |piece| {
                    let away = |riser: &&Riser| distance_to_side(piece.middle(), riser.ends);
                    let nearest = tread.risers.iter().min_by(|a, b| away(a).total_cmp(&away(b)));
                    nearest.map(|riser| riser.climb(flight))
                });
            }
            flight += 1;
        }
    }
    for ramp in steep_ramps(ground) {
        for patch in ramp {
            mark(ground, patch, |piece| {
                Some(Climb { flight, rise: piece.plane.gradient.as_vec2(), riser: USUAL_RISER })
            });
        }
        flight += 1;
    }
    take_in_strips(ground);
}

fn mark(ground: &mut Ground, patch: usize, climb: impl Fn(&Piece) -> Option<Climb>) {
    for &piece in &ground.patches[patch] {
        let piece = &mut ground.pieces[piece as usize];
        piece.climb = climb(piece);
    }
}

fn largest_piece(ground: &Ground, patch: usize) -> Option<&Piece> {
    ground.pieces_of(patch).max_by(|a, b| a.area().total_cmp(&b.area()))
}

fn bounds_of(ground: &Ground, patches: &[usize]) -> Bounds {
    patches
        .iter()
        .flat_map(|&patch| ground.pieces_of(patch))
        .map(Piece::bounds)
        .fold(Bounds::EMPTY, Bounds::join)
}

/// Makes one patch of those that run smoothly into each other and together rise by less than any riser, as the parts of a
/// worn or a scanned tread do. Tells of each patch whether it is such a one.
fn join_worn_treads(ground: &mut Ground) -> Vec<bool> {
    let count = ground.patches.len();
    let is_flat = |patch: usize| {
        ground
            .pieces_of(patch)
            .all(|piece| piece.plane.gradient.length() < WORN && !piece.is_bridge)
    };
    let links = |patch: usize| {
        let smooth = ground.borders(patch).filter(|border| border.step < SMOOTH);
        smooth.map(|border| border.other_patch).collect()
    };
    let mut is_worn = vec![false; count];
    for group in groups(count, is_flat, links) {
        let bounds = bounds_of(ground, &group);
        let is_level = f64::from(bounds.max.y - bounds.min.y) < LOWEST_RISER;
        is_worn[group[0]] = is_level;
        if is_level {
            ground.merge(&group);
        }
    }
    is_worn
}

fn as_tread(ground: &Ground, patch: usize, is_worn: bool, rules: &Rules) -> Option<Tread> {
    let area = ground.area_of(patch);
    if area >= LARGEST_TREAD {
        return None;
    }
    let piece = largest_piece(ground, patch)?;
    let bounds = bounds_of(ground, &[patch]);
    let height = f64::from(bounds.min.y.midpoint(bounds.max.y));
    let unevenness = if is_worn { f64::from(bounds.max.y - bounds.min.y) / 2.0 } else { 0.0 };
    let height_at = |point: DVec2| if is_worn { height } else { piece.plane.height(point) };
    if !is_worn && piece.plane.gradient.length() >= LEVEL {
        return None;
    }
    // A riser that is too high for pieces to be listed as touching leaves a patch with no borders.
    let is_smooth = |border: Border| {
        f64::from(border.step) < LOWEST_RISER
            && ground.pieces[border.other_piece as usize].plane.gradient.length() < STEEP
    };
    if ground.borders(patch).next().is_some() && ground.borders(patch).all(is_smooth) {
        return None;
    }
    if !ground.has_higher_near(&bounds, LOWEST_RISER - unevenness, rules.step()) {
        return None;
    }
    let sides = edges_of(&union(ground.pieces_of(patch).map(|piece| piece.corners)));
    let perimeter: f64 = sides.iter().map(|[from, to]| from.distance(*to)).sum();
    if 2.0 * area > DEEPEST_TREAD * perimeter || sides.len() > MOST_SIDES {
        return None;
    }
    // The first ground beyond a point that is at another height.
    let beyond = |point: DVec2, way: DVec2| {
        let own = height_at(point);
        let found = PROBES
            .into_iter()
            .filter_map(|probe| ground.piece_near(point + way * probe, own, rules.step()));
        found
            .map(|(piece, height)| (piece, height - own))
            .find(|found| found.1.abs() >= LOWEST_RISER)
    };
    let riser = |&ends: &[DVec2; 2]| {
        let middle = ends[0].midpoint(ends[1]);
        let inward = (ends[1] - ends[0]).perp().try_normalize()?;
        let (above, up) = beyond(middle, -inward).filter(|found| found.1 > 0.0)?;
        let depth = depth_of(&sides, middle, inward, |depth| {
            let point = middle + inward * (depth + 0.003);
            ground.piece_near(point, height_at(point), 0.006 + unevenness).is_none()
        })?;
        let (_, down) = beyond(middle + inward * depth, inward).filter(|found| found.1 < 0.0)?;
        Some(Riser {
            ends,
            above: ground.patch_of[above] as usize,
            up,
            depth,
            down: -down,
            unevenness: 2.0 * unevenness,
        })
    };
    let risers: Vec<Riser> = sides
        .iter()
        .filter(|[from, to]| from.distance(*to) > SHORTEST_RISER)
        .filter_map(riser)
        .collect();
    let spanned: f64 =
        risers.iter().map(|riser| riser.ends[0].distance(riser.ends[1]) * riser.depth).sum();
    (spanned > area / 2.0).then_some(Tread { height, risers })
}

/// Metres from a point in a direction to the first side at which a tread truly `ends`, and is not only cracked.
fn depth_of(
    sides: &[[DVec2; 2]],
    from: DVec2,
    direction: DVec2,
    ends: impl Fn(f64) -> bool,
) -> Option<f64> {
    let depth = |side: &[DVec2; 2]| {
        let [before, after] = side.map(|end| direction.perp_dot(end - from));
        let point = side[0].lerp(side[1], before / (before - after));
        (before <= 0.0 && after > 0.0).then(|| (point - from).dot(direction))
    };
    let depths =
        sides.iter().filter_map(depth).filter(|depth| (0.001..=DEEPEST_TREAD).contains(depth));
    depths.filter(|&depth| ends(depth)).reduce(f64::min)
}

/// The treads that lead from one to another, ledges apart from the rest.
fn runs(treads: &[Option<Tread>]) -> Vec<Vec<usize>> {
    let mut links = vec![Vec::new(); treads.len()];
    for (patch, tread) in treads.iter().enumerate() {
        let Some(tread) = tread else { continue };
        for riser in &tread.risers {
            if treads[riser.above]
                .as_ref()
                .is_some_and(|above| above.is_ledge() == tread.is_ledge())
            {
                links[patch].push(riser.above);
                links[riser.above].push(patch);
            }
        }
    }
    groups(treads.len(), |patch| treads[patch].is_some(), |patch| links[patch].clone())
}

/// The connected groups of those of `count` patches that are members.
fn groups(
    count: usize,
    is_member: impl Fn(usize) -> bool,
    links: impl Fn(usize) -> Vec<usize>,
) -> Vec<Vec<usize>> {
    let mut is_free: Vec<bool> = (0..count).map(is_member).collect();
    let mut groups = Vec::new();
    for first in 0..count {
        if !std::mem::take(&mut is_free[first]) {
            continue;
        }
        let mut group = vec![first];
        let mut next = 0;
        while let Some(&patch) = group.get(next) {
            next += 1;
            group.extend(
                links(patch).into_iter().filter(|&other| std::mem::take(&mut is_free[other])),
            );
        }
        groups.push(group);
    }
    groups
}

/// Steep ground is a ramp if it joins other ground only along level lines. A hillside joins it all round.
fn steep_ramps(ground: &Ground) -> Vec<Vec<usize>> {
    let gradient = |patch: usize| {
        let piece = largest_piece(ground, patch).filter(|piece| !piece.is_bridge)?;
        Some(piece.plane.gradient).filter(|gradient| gradient.length() >= STEEP)
    };
    let steep: Vec<Option<DVec2>> = (0..ground.patches.len()).map(gradient).collect();
    let climb_alike = |patch: usize, other: usize| {
        steep[patch].zip(steep[other]).is_some_and(|(own, other)| own.dot(other) > 0.0)
    };
    let is_ramp = |group: &Vec<usize>| {
        let bounds = bounds_of(ground, group);
        if bounds.max.y - bounds.min.y < LEAST_RISE {
            return false;
        }
        let mut level = 0.0;
        let mut tilted = 0.0;
        let borders = |&patch: &usize| {
            ground.borders(patch).filter(move |border| !climb_alike(patch, border.other_patch))
        };
        for Border { piece, other_piece, step, .. } in group.iter().flat_map(borders) {
            let [own, other] = [piece, other_piece].map(|piece| &ground.pieces[piece as usize]);
            let line = Bounds::of(
                contact(own, other).into_iter().map(|point| own.plane.lift(point).as_vec3()),
            );
            let size = (line.max - line.min).max(glam::Vec3::ZERO);
            let length = size.xz().length();
            if size.y <= 0.1 * length + 0.005 {
                level += length;
            } else if step < SMOOTH && !other.is_bridge {
                tilted += length;
            }
        }
        let area: f64 = group.iter().map(|&patch| ground.area_of(patch)).sum();
        let [min, max] = bounds.plan();
        level >= NARROWEST_RAMP
            && tilted <= 0.1 * level
            && area >= f64::from(NARROWEST_RAMP * min.distance(max) / 2.0)
    };
    let links = |patch: usize| {
        let smooth = ground
            .borders(patch)
            .filter(|border| border.step < SMOOTH && climb_alike(patch, border.other_patch));
        smooth.map(|border| border.other_patch).collect()
    };
    let groups = groups(steep.len(), |patch| steep[patch].is_some(), links);
    groups.into_par_iter().filter(is_ramp).collect()
}

/// Makes noses, bevels, bridges and stringers part of the flight that they lie along.
fn take_in_strips(ground: &mut Ground) {
    for _ in 0..3 {
        let climb_for = |patch: usize| {
            let piece = largest_piece(ground, patch).filter(|piece| piece.climb.is_none())?;
            // What slopes along a flight is further from each tread at one end than at the other.
            let bounds = bounds_of(ground, &[patch]);
            let is_steep =
                piece.plane.gradient.length() >= STEEP && bounds.max.y - bounds.min.y >= LEAST_RISE;
            let touching = ground.borders(patch).filter_map(|border| {
                Some((border.step, ground.pieces[border.other_piece as usize].climb?))
            });
            let runs_along = |climb: &Climb| {
                let along = climb.rise.as_dvec2().normalize_or_zero();
                is_steep && along.dot(piece.plane.gradient.normalize_or_zero()) > 0.9
            };
            let (_, climb) = touching
                .filter(|(step, climb)| runs_along(climb) || *step <= climb.riser + 0.01)
                .min_by(|a, b| a.0.total_cmp(&b.0))?;
            let widest =
                if runs_along(&climb) { f64::from(NARROWEST_RAMP) } else { 0.8 * FOOTHOLD };
            let [min, max] = bounds.plan();
            (ground.area_of(patch) < widest * f64::from(min.distance(max)))
                .then_some((patch, climb))
        };
        let strips: Vec<(usize, Climb)> =
            (0..ground.patches.len()).into_par_iter().filter_map(climb_for).collect();
        if strips.is_empty() {
            return;
        }
        for (patch, climb) in strips {
            mark(ground, patch, |_| Some(climb));
        }
    }
}
