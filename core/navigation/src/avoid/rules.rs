//! The velocities that one neighbour forbids an agent. It is written once for a float or for lanes, so that
//! the kernel and the reference differ only in how they search and solve.

use teem_simd::maths::{Real, fraction};
use teem_table::limits;

use super::Movement;

/// Seconds in which bodies that overlap aim to be apart.
const PARTING: f32 = 0.12;
/// Metres per second at which anyone may step aside.
pub(super) const SIDESTEP: f32 = 1.0;
/// Stands for the distance of a neighbour that is not there.
pub(super) const FAR: f32 = 1000.0;
/// Square metres within which two are on one point.
pub(super) const COINCIDENT: f32 = 1e-12;
/// A neighbour's key has its place among the candidates in these low bits.
pub(super) const PLACE_BITS: u32 = (1 << 12) - 1;

pub(super) type Vector<R> = [R; 2];

#[inline(always)]
pub(super) fn dot<R: Real>(a: Vector<R>, b: Vector<R>) -> R {
    a[0] * b[0] + a[1] * b[1]
}

#[inline(always)]
pub(super) fn difference<R: Real>(a: Vector<R>, b: Vector<R>) -> Vector<R> {
    [a[0] - b[0], a[1] - b[1]]
}

/// The velocities `v` with `normal · v ≥ offset`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plane<R> {
    pub normal: Vector<R>,
    pub offset: R,
}

impl Plane<f32> {
    /// Allows everything.
    pub const OPEN: Self = Self { normal: [1.0, 0.0], offset: -FAR * FAR };
}

impl<R: Real> Plane<R> {
    /// [`Plane::OPEN`], as wide as `zero`.
    #[inline(always)]
    pub fn open(zero: R) -> Self {
        Self { normal: [zero.constant(1.0), zero], offset: zero.constant(Plane::OPEN.offset) }
    }
}

/// The fields of an [`Agent`](super::Agent).
#[derive(Clone, Copy)]
pub(super) struct Fields<R> {
    pub position: Vector<R>,
    pub velocity: Vector<R>,
    pub radius: R,
    pub priority: R,
    pub rank: R,
    pub stall: R,
}

impl<R> From<[R; 8]> for Fields<R> {
    #[inline(always)]
    fn from([x, z, velocity_x, velocity_z, radius, priority, rank, stall]: [R; 8]) -> Self {
        Self { position: [x, z], velocity: [velocity_x, velocity_z], radius, priority, rank, stall }
    }
}

/// Colliding velocities, relative to a neighbour's: a cone with a round cap.
#[derive(Clone, Copy)]
pub(super) struct Cone<R> {
    /// From the cap's centre to the velocity at which the two close.
    from_cap: Vector<R>,
    cap_radius: R,
    /// Negative where the cap is nearer to that than a side.
    at_cap: R,
    /// The length of `from_cap` if so, else that of a side.
    root: R,
    /// The square of the neighbour's distance.
    square: R,
}

impl<R: Real> Cone<R> {
    #[inline(always)]
    pub fn splat(value: R) -> Self {
        Self { from_cap: [value; 2], cap_radius: value, at_cap: value, root: value, square: value }
    }

    /// An agent's `share` of keeping out of it. `offset`, `closing` and `radii` are what it was made from.
    #[inline(always)]
    pub fn plane(
        &self,
        offset: Vector<R>,
        closing: Vector<R>,
        radii: R,
        velocity: Vector<R>,
        share: R,
    ) -> Plane<R> {
        let Self { from_cap, cap_radius, at_cap, root, square } = *self;
        let zero = share.constant(0.0);
        let inverse =
            zero.constant(1.0) / at_cap.if_below(zero, root, square).at_least(zero.constant(1e-12));
        let leg = zero.if_below(offset[0] * from_cap[1] - offset[1] * from_cap[0], root, -root);
        let side = [-(offset[0] * radii + offset[1] * leg), offset[0] * leg - offset[1] * radii];
        let normal = [
            at_cap.if_below(zero, from_cap[0], side[0]) * inverse,
            at_cap.if_below(zero, from_cap[1], side[1]) * inverse,
        ];
        let escape = at_cap.if_below(zero, cap_radius - root, -dot(closing, normal));
        // Where there is room to spare, it may take half at least. With only its share of that, one who does little of the
        // avoiding could hardly change its velocity.
        let duty = (escape * share).at_most(escape * share.at_least(zero.constant(0.5)));
        Plane { normal, offset: dot(velocity, normal) + duty }
    }
}

/// The share of avoiding another that falls to an agent.
#[inline(always)]
pub(super) fn share<R: Real>(own: &Fields<R>, other: &Fields<R>) -> R {
    other.priority / (own.priority + other.priority)
}

/// Ranks neighbours: 0 for bodies that touch, whatever their sizes. Never a denormal.
#[inline(always)]
pub(super) fn separation<R: Real>(offset: Vector<R>, radii: R) -> R {
    (dot(offset, offset) - radii * radii).at_least(radii.constant(1e-9))
}

/// A small offset between two agents on one point, from their places in the index. Each gets the
/// opposite of the other's, so they part.
#[inline(always)]
pub(super) fn nudge<R: Real>(own: R, other: R) -> Vector<R> {
    [
        (fraction(other * 0.618_034) - fraction(own * 0.618_034)) * 1e-3 + (other - own) * 1e-6,
        (fraction(other * 0.754_878) - fraction(own * 0.754_878)) * 1e-3,
    ]
}

/// What is the same for every agent in a step.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub movement: Movement,
    pub dt: f32,
    per_horizon: f32,
    per_parting: f32,
    pub per_time_gap: f32,
    pub per_range: f32,
    /// Whether there is a time gap, and so [a regard](Self::regard) for others beyond avoiding them.
    pub is_on_foot: bool,
    /// The share of the way to the preferred velocity that one step goes.
    pub ease: f32,
}

impl Rules {
    /// `dt` must be more than 0.
    pub fn new(movement: &Movement, dt: f32) -> Self {
        let per_horizon = 1.0 / movement.horizon.max(dt);
        let per_parting = 1.0 / PARTING.max(dt);
        Self {
            movement: *movement,
            dt,
            per_horizon,
            per_parting,
            per_time_gap: 1.0 / movement.time_gap.max(limits::INSTANT),
            per_range: 1.0 / movement.range,
            is_on_foot: movement.is_on_foot(),
            ease: -libm::expm1f(-dt / movement.response.abs()),
        }
    }

    /// The velocities at which an agent would hit a neighbour at `offset` within the horizon.
    #[inline(always)]
    pub fn cone<R: Real>(&self, offset: Vector<R>, closing: Vector<R>, radii: R) -> Cone<R> {
        let zero = radii.constant(0.0);
        let square = dot(offset, offset);
        let leg_square = square - radii * radii;
        let rate = leg_square.if_below(
            zero,
            zero.constant(self.per_parting),
            zero.constant(self.per_horizon),
        );
        let from_cap = [closing[0] - offset[0] * rate, closing[1] - offset[1] * rate];
        let cap_square = dot(from_cap, from_cap);
        let along = dot(from_cap, offset);
        let at_cap = along.at_least(radii * radii * cap_square - along * along).at_most(leg_square);
        let root = at_cap.if_below(zero, cap_square, leg_square).root();
        Cone { from_cap, at_cap, root, square, cap_radius: radii * rate }
    }
}
