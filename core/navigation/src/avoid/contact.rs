//! Bodies that touch: how far they can be pressed, and who gives way.

use teem_simd::maths::Real;

use super::rules::{FAR, Fields, Plane, Rules, Vector, dot};
use super::walking::Outlook;
use super::{Agent, IMMOVABLE};

/// The nearest neighbours, which are the only ones that can be touched within a step.
pub(super) const CONTACTS: usize = 6;
/// The share of their two narrowest radii that two bodies can be pressed to. With none, a dense crowd sets solid.
const SQUEEZE: f32 = 0.93;
/// The share below which they must have been put there, and need to be free to slide apart.
const PLACED: f32 = 0.85;
/// The share of the speed of two who go the same way that the one behind counts on the other keeping.
const TRUST: f32 = 0.6;
/// The stall from which an agent counts as stuck.
pub const STUCK: f32 = 0.7;
/// Metres between bodies within which one makes room for another that is stuck.
pub(crate) const RETREAT_GAP: f32 = 0.2;
/// Metres per second at which it wants to, over what it takes to cancel its own walk. With less, two streams are slow to pass in
/// a narrow place. With more, a jam at a turn depends on which way that goes.
const RETREAT_SPEED: f32 = 1.5;

/// A neighbour that could be touched: the way to it, and the fastest that it may be approached.
#[derive(Clone, Copy)]
pub(super) struct Contact<R> {
    pub direction: Vector<R>,
    pub limit: R,
}

impl Agent {
    /// Whether it [makes room](Rules::touch) for a neighbour who could make room for it instead.
    pub(crate) fn gives_way_to(&self, other: &Self) -> bool {
        let goes_first = other.priority > self.priority
            || other.priority == self.priority && other.rank < self.rank;
        goes_first
            && other.priority < IMMOVABLE
            && other.stall > STUCK
            && self.gap_to(other) < RETREAT_GAP
    }
}

impl Rules {
    /// The gap between two bodies beyond which [`Self::touch`] has no effect.
    #[inline(always)]
    pub fn touching_gap<R: Real>(&self, top_speed: R) -> R {
        (top_speed * (2.1 * self.dt)).at_least(top_speed.constant(RETREAT_GAP)) + 0.001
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
        let radii = self.narrowest(own.radius) + self.narrowest(other.radius);
        let inverse = one / distance.at_least(zero.constant(1e-9));
        let direction = [offset[0] * inverse, offset[1] * inverse];

        let urge = ((other.stall - STUCK) * (1.0 / (1.0 - STUCK))).at_least(zero);
        let nearness = (one - (distance - radii) * (1.0 / RETREAT_GAP)).within(zero, one);
        let by_rank = (other.rank - own.rank) + is_first * 1e-12;
        // It is negative if the other goes first: by priority, and then by rank.
        let precedence = own.priority.if_below(
            other.priority,
            -one,
            other.priority.if_below(own.priority, one, by_rank),
        );
        let retreat =
            precedence.if_below(zero, urge * nearness * (outlook.speed() + RETREAT_SPEED), zero);
        outlook.retreat = [
            outlook.retreat[0] - direction[0] * retreat,
            outlook.retreat[1] - direction[1] * retreat,
        ];

        let together =
            dot(own.velocity, direction).at_most(dot(other.velocity, direction)).at_least(zero);
        let limit =
            (distance - radii * SQUEEZE).at_least(zero) * (0.5 / self.dt) + together * TRUST;
        Contact { direction, limit: distance.if_below(radii * PLACED, zero.constant(FAR), limit) }
    }
}

/// Holds a velocity to what cannot close more than half of any gap in this step. Whatever the
/// program chose, two agents that both do this stay [`SQUEEZE`] apart, unless one stops dead.
#[inline(always)]
pub(super) fn restrain<R: Real>(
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
