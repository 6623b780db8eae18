//! What one neighbour means for an agent. It is written once for a float or for lanes, so that
//! the kernel and the reference differ only in how they search and solve.

use teem_simd::maths::{Real, fraction};
use teem_table::limits;

use super::Movement;

/// Seconds in which bodies that overlap aim to be apart.
const PARTING: f32 = 0.12;
/// Metres per second at which anyone may step aside, and how much faster than wanted all may go.
pub(super) const SIDESTEP: f32 = 1.0;
const HURRY: f32 = 1.25;
/// The share of their two radii that two bodies can be pressed to.
const SQUEEZE: f32 = 0.93;
/// The share of the speed of two who go the same way that the one behind counts on the other keeping.
const TRUST: f32 = 0.6;
/// Metres between bodies within which one makes room for another that is stuck, and how fast.
const COURTESY_GAP: f32 = 0.2;
const COURTESY_SPEED: f32 = 0.9;
/// The stall from which an agent counts as stuck.
const STUCK: f32 = 0.7;
/// Stands for the distance of a neighbour that is not there.
pub(super) const FAR: f32 = 1000.0;
/// Square metres within which two are on one point.
pub(super) const COINCIDENT: f32 = 1e-12;
/// The nearest neighbours, which are the only ones that can be touched within a step.
pub(super) const CONTACTS: usize = 6;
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
        (offset, closing, radii): (Vector<R>, Vector<R>, R),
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
        Plane { normal, offset: dot(velocity, normal) + escape * share }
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
    /// The share of the way to the preferred velocity that one step goes.
    ease: f32,
}

/// A neighbour that could be touched: the way to it, and the fastest that it may be approached.
#[derive(Clone, Copy)]
pub(super) struct Contact<R> {
    pub direction: Vector<R>,
    pub limit: R,
}

/// What an agent has made of its neighbours so far.
#[derive(Clone, Copy)]
pub(super) struct Outlook<R> {
    pub wanted: Vector<R>,
    pub top_speed: R,
    speed: R,
    /// The velocity by which it makes room for others.
    courtesy: Vector<R>,
    /// How many it has seen ahead, and the sum of the distances of the first few.
    ahead: R,
    headway: R,
    /// The gap to the nearest who is in its path.
    clear_run: R,
    /// How much more crowded it is on its left than on its right.
    imbalance: R,
}

/// The number of people ahead whose distances give the spacing.
const AHEAD: f32 = 3.0;
/// The room to walk in is their mean distance over this ratio, less so many radii. Both are fitted to Weidmann's curve.
const SPACING_RATIO: f32 = 1.25;
const BODY_DEPTH: f32 = 1.7;
/// Someone is in the way when nearer to the line of travel than this share of the two radii.
const PATH_WIDTH: f32 = 0.75;
/// A neighbour crowds one from within this many times their two radii.
const ELBOW_ROOM: f32 = 4.0;
/// The shares of its speed at which one starts to make for the freer side, and does so fully. Starting sooner would
/// even out a thin crowd, which would then walk faster than real ones do.
const CRAMPED: [f32; 2] = [0.6, 0.4];

impl<R: Real> Outlook<R> {
    #[inline(always)]
    pub fn new(wanted: Vector<R>) -> Self {
        let speed = dot(wanted, wanted).root();
        let zero = speed.constant(0.0);
        Self {
            wanted,
            top_speed: (speed * HURRY).at_least(speed.constant(SIDESTEP)),
            speed,
            courtesy: [zero; 2],
            ahead: zero,
            headway: zero,
            clear_run: speed.constant(FAR),
            imbalance: zero,
        }
    }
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
            ease: dt / (movement.response + dt),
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

    /// Counts a neighbour towards the spacing ahead, the clear run and the imbalance.
    #[inline(always)]
    pub fn look_ahead<R: Real>(&self, outlook: &mut Outlook<R>, offset: Vector<R>, radii: R) {
        if self.movement.time_gap >= limits::INSTANT {
            let zero = offset[0].constant(0.0);
            let distance = dot(offset, offset).root();
            let in_view = (distance * outlook.speed * 0.1).if_below(
                dot(offset, outlook.wanted),
                zero.constant(1.0),
                zero,
            );
            let counts = outlook.ahead.if_below(zero.constant(AHEAD), in_view, zero);
            outlook.ahead = outlook.ahead + counts;
            let leftward = offset[0] * outlook.wanted[1] - offset[1] * outlook.wanted[0];
            let crowding = (zero.constant(1.0) - distance / (radii * ELBOW_ROOM)).at_least(zero);
            outlook.imbalance = outlook.imbalance
                + leftward * crowding / (distance * outlook.speed).at_least(zero.constant(1e-6));
            let in_path = (leftward.magnitude() * in_view + (zero.constant(1.0) - in_view) * FAR)
                .if_below(radii * outlook.speed * PATH_WIDTH, distance - radii, zero.constant(FAR));
            outlook.clear_run = outlook.clear_run.at_most(in_path);
            outlook.headway =
                outlook.headway + counts * distance.at_most(zero.constant(self.movement.range));
        }
    }

    /// The gap between two bodies beyond which [`Self::touch`] has no effect.
    #[inline(always)]
    pub fn touching_gap<R: Real>(&self, top_speed: R) -> R {
        (top_speed * (2.1 * self.dt)).at_least(top_speed.constant(COURTESY_GAP)) + 0.001
    }

    /// Makes room for a neighbour that is stuck and has the better rank. `is_first` breaks a tie:
    /// it is negative if that neighbour wins.
    #[inline(always)]
    pub fn touch<R: Real>(
        &self,
        outlook: &mut Outlook<R>,
        own: &Fields<R>,
        other: &Fields<R>,
        offset: Vector<R>,
        is_first: R,
    ) -> Contact<R> {
        let zero = is_first.constant(0.0);
        let one = is_first.constant(1.0);
        let distance = dot(offset, offset).root();
        let radii = own.radius + other.radius;
        let inverse = one / distance.at_least(zero.constant(1e-9));
        let direction = [offset[0] * inverse, offset[1] * inverse];

        let urge = ((other.stall - STUCK) * (1.0 / (1.0 - STUCK))).at_least(zero);
        let nearness = (one - (distance - radii) * (1.0 / COURTESY_GAP)).within(zero, one);
        let by_rank = (other.rank - own.rank) + is_first * 1e-12;
        let precedence = own.priority.if_below(
            other.priority,
            -one,
            other.priority.if_below(own.priority, one, by_rank),
        );
        let retreat =
            precedence.if_below(zero, urge * nearness * (outlook.speed + COURTESY_SPEED), zero);
        outlook.courtesy = [
            outlook.courtesy[0] - direction[0] * retreat,
            outlook.courtesy[1] - direction[1] * retreat,
        ];

        // Bodies that were put down overlapping need to be free to slide apart.
        let together =
            dot(own.velocity, direction).at_most(dot(other.velocity, direction)).at_least(zero);
        let limit =
            (distance - radii * SQUEEZE).at_least(zero) * (0.5 / self.dt) + together * TRUST;
        Contact { direction, limit: distance.if_below(radii * 0.85, zero.constant(FAR), limit) }
    }

    /// The velocity to aim for in this step, and the speed that it is heading towards. `nearest` is the offset of its
    /// first neighbour.
    #[inline(always)]
    pub fn prefer<R: Real>(
        &self,
        outlook: &Outlook<R>,
        own: &Fields<R>,
        nearest: Vector<R>,
    ) -> (Vector<R>, R) {
        let zero = own.radius.constant(0.0);
        let one = own.radius.constant(1.0);
        let mut wanted = outlook.wanted;
        let mut pace = one;
        // Veering from a wall would undo a slide along it to the left.
        let mut veer = nearest[0].if_below(
            zero.constant(FAR / 2.0),
            own.stall * self.movement.keep_right,
            zero,
        );
        if self.movement.time_gap >= limits::INSTANT {
            let unseen = (zero.constant(AHEAD) - outlook.ahead) * self.movement.range;
            let spacing = (outlook.headway + unseen) * (1.0 / (AHEAD * SPACING_RATIO));
            let allowed = ((spacing - own.radius * BODY_DEPTH).at_most(outlook.clear_run)
                * (1.0 / self.movement.time_gap))
                .at_least(zero.constant(0.1));
            pace = allowed / outlook.speed.at_least(allowed);
            // Without this, ways that converge would leave the sides of a door empty.
            let urge = ((pace - CRAMPED[0]) * (1.0 / (CRAMPED[1] - CRAMPED[0]))).within(zero, one);
            veer = veer + (outlook.imbalance * urge).within(-one, one);
        }
        let scale = pace / (veer * veer + 1.0).root();
        wanted = [
            (wanted[0] - wanted[1] * veer) * scale + outlook.courtesy[0],
            (wanted[1] + wanted[0] * veer) * scale + outlook.courtesy[1],
        ];
        (
            [
                self.ease_towards(own.velocity[0], wanted[0]),
                self.ease_towards(own.velocity[1], wanted[1]),
            ],
            dot(wanted, wanted).root(),
        )
    }

    #[inline(always)]
    fn ease_towards<R: Real>(&self, now: R, wanted: R) -> R {
        let lag = (now - wanted) * (1.0 - self.ease);
        // The lag would otherwise never end, and decay through the denormals, which are slow.
        lag.magnitude().if_below(lag.constant(1e-4), wanted, wanted + lag)
    }

    /// Holds a velocity to what cannot close more than half of any gap in this step. Whatever the
    /// program chose, two agents that both do this stay [`SQUEEZE`] apart, unless one stops dead.
    #[inline(always)]
    pub fn restrain<R: Real>(
        mut velocity: Vector<R>,
        contacts: &[Contact<R>],
        walls: &[Plane<R>],
    ) -> Vector<R> {
        let zero = velocity[0].constant(0.0);
        let one = velocity[0].constant(1.0);
        for Contact { direction, limit } in contacts {
            let excess = (dot(velocity, *direction) - *limit).at_least(zero);
            velocity = [velocity[0] - direction[0] * excess, velocity[1] - direction[1] * excess];
        }
        // Sliding off one may lead into another, or into a wall. Slowing down never does.
        let mut excess = one;
        for Contact { direction, limit } in contacts {
            excess = excess.at_least(dot(velocity, *direction) / (*limit + 1e-3));
        }
        for Plane { normal, offset } in walls {
            excess = excess.at_least(-dot(velocity, *normal) / ((-*offset).at_least(zero) + 1e-2));
        }
        // The sign of a zero must not depend on contacts that have no effect.
        [velocity[0] / excess + 0.0, velocity[1] / excess + 0.0]
    }

    /// From 0 for going as preferred, to 1 for getting nowhere.
    #[inline(always)]
    pub fn hindrance<R: Real>(&self, preferred: Vector<R>, speed: R, velocity: Vector<R>) -> R {
        let miss = [preferred[0] - velocity[0], preferred[1] - velocity[1]];
        let share = dot(miss, miss).root() / (speed * self.ease).at_least(speed.constant(1e-6));
        speed.if_below(
            speed.constant(0.05),
            speed.constant(0.0),
            share.at_most(speed.constant(1.0)),
        )
    }
}
