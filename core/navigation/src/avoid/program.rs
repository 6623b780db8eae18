//! The linear programs, across lanes. The reference has the same steps with branches for masks.

use teem_simd::maths::Real;
use teem_simd::{Lanes, Select, SimdMask};

use super::rules::{FAR, Plane, Vector, dot};
use super::{NEIGHBOURS, WALLS};

/// Walls first, then neighbours from the nearest.
pub(super) const PLANES: usize = WALLS + NEIGHBOURS;

/// The first planes are cheap, and broken so often that working them out costs less than a wrong guess of a branch.
const OFTEN_BROKEN: usize = 5;

/// Where on the edge of `plane` the velocity nearest to `preferred` is, among those within
/// `top_speed` and the `earlier` planes, and by how much there is none: positive if so.
#[inline(always)]
pub(super) fn along_edge<R: Real>(
    plane: &Plane<R>,
    earlier: &[Plane<R>],
    preferred: Vector<R>,
    top_speed: R,
) -> (Vector<R>, R) {
    let Plane { normal, offset } = *plane;
    let zero = top_speed.constant(0.0);
    let direction = [-normal[1], normal[0]];
    let chord_square = top_speed * top_speed - offset * offset;
    let mut high = chord_square.at_least(zero).root();
    let mut low = -high;
    for other in earlier {
        // The offset keeps planes that are exactly parallel from dividing 0 by 0.
        let slope = dot(other.normal, direction) + 1e-20;
        let crossing = (other.offset - dot(other.normal, normal) * offset - 1e-6) / slope;
        low = low.at_least(slope.if_below(zero, low, crossing));
        high = high.at_most(slope.if_below(zero, crossing, high));
    }
    let along = dot(preferred, direction).within(low, high);
    (
        [normal[0] * offset + direction[0] * along, normal[1] * offset + direction[1] * along],
        (low - high).at_least(-chord_square),
    )
}

#[inline(always)]
pub(super) fn clamp_speed<R: Real>(velocity: Vector<R>, top_speed: R) -> Vector<R> {
    let scale = top_speed / dot(velocity, velocity).root().at_least(top_speed);
    [velocity[0] * scale, velocity[1] * scale]
}

/// The velocities that break `other` by no more than they break `plane`.
#[inline(always)]
pub(super) fn bisect<R: Real>(plane: &Plane<R>, other: &Plane<R>) -> Plane<R> {
    let normal = [other.normal[0] - plane.normal[0], other.normal[1] - plane.normal[1]];
    let length = dot(normal, normal).root();
    let least = plane.offset.constant(1e-4);
    let inverse = least.constant(1.0) / length.at_least(least);
    let offset =
        length.if_below(least, least.constant(-FAR), (other.offset - plane.offset) * inverse);
    Plane { normal: [normal[0] * inverse, normal[1] * inverse], offset }
}

/// The allowed velocity nearest to `preferred`, for the lanes of `wanted`. Where there is none, the
/// mask is set, and the velocity meets the planes before the one that could not be met.
#[inline(always)]
pub(super) fn solve<F: Lanes>(
    planes: &[Plane<F>],
    preferred: Vector<F>,
    top_speed: F,
    wanted: F::Mask,
) -> (Vector<F>, F::Mask) {
    let mut velocity = clamp_speed(preferred, top_speed);
    let mut going = wanted;
    for (index, plane) in planes.iter().enumerate() {
        let broken = going & dot(plane.normal, velocity).simd_lt(plane.offset);
        if index < OFTEN_BROKEN || broken.any_true() {
            let (found, shortfall) = along_edge(plane, &planes[..index], preferred, top_speed);
            going &= !(broken & shortfall.simd_gt(0.0));
            velocity = [
                (broken & going).select(found[0], velocity[0]),
                (broken & going).select(found[1], velocity[1]),
            ];
        }
    }
    (velocity, wanted & !going)
}

/// Where no velocity is allowed: the one that keeps off the first `walls` planes, and breaks the
/// worst of the others least.
#[inline(always)]
pub(super) fn relax<F: Lanes>(
    planes: &[Plane<F>],
    walls: usize,
    mut velocity: Vector<F>,
    top_speed: F,
) -> Vector<F> {
    let mut worst = top_speed.constant(0.0);
    let mut bisectors = [planes[0]; PLANES];
    bisectors[..walls].copy_from_slice(&planes[..walls]);
    for (index, plane) in planes.iter().enumerate().skip(walls) {
        let broken = (plane.offset - dot(plane.normal, velocity)).simd_gt(worst);
        if broken.any_true() {
            for other in walls..index {
                bisectors[other] = bisect(plane, &planes[other]);
            }
            let (found, failed) = solve(
                &bisectors[..index],
                [plane.normal[0] * FAR, plane.normal[1] * FAR],
                top_speed,
                broken,
            );
            velocity = [
                (broken & !failed).select(found[0], velocity[0]),
                (broken & !failed).select(found[1], velocity[1]),
            ];
            worst = broken.select(plane.offset - dot(plane.normal, velocity), worst);
        }
    }
    velocity
}
