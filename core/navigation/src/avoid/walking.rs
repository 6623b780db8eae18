//! How someone walks among others: the velocity that it prefers, before collisions are avoided.
//!
//! It is written once for a float or for lanes. docs/movement.md has the model on one page. A *veer* is the tangent of an
//! angle to the right of the way. The constants marked as fitted were fitted together, to the cases that `teem validate` marks.

use teem_simd::maths::Real;

use super::rules::{FAR, Fields, Rules, SIDESTEP, Vector, difference, dot};
use crate::motion::reference::ease;

/// How much faster than it wants anyone may go to avoid another.
const HURRY: f32 = 1.25;

/// The share of their two radii that is no room to walk in. Fitted: bodies are less deep than wide.
const DEPTH: f32 = 0.94;
/// What a metre to the side counts as, in metres ahead. Fitted: it lets files interleave.
const SIDEWAYS: f32 = 1.15;
/// Metres per second at which one with no room still shuffles on. Fitted: real jams never quite stop.
const SHUFFLE: f32 = 0.06;

/// Metres between bodies within which they steer apart, and the veer from one who touches at the side. Fitted: they spread a
/// stream over the width that it has.
const ELBOW_ROOM: f32 = 1.5;
const ELBOW_VEER: f32 = 2.6;
/// The share of that veer that one with room ahead takes, and the share of its speed whose loss would make it take all the rest.
/// Fitted: with no such easing, those who walk freely swerve from everyone.
const AT_EASE: f32 = 0.25;
const CRAMPED: f32 = 0.28;
/// Radians by which someone dead ahead counts as to its right. Two on one line would otherwise stay in file for ever.
const SKEW: f32 = 0.002;
/// Metres between a body and a wall within which it steers off that, and the veer when they touch. Fitted: they make the
/// unused margin of a door.
pub(super) const WALL_ROOM: f32 = 0.42;
const WALL_VEER: f32 = 1.8;

/// The veer from someone who is about to meet it head on. Fitted: it makes lanes.
const DODGE_VEER: f32 = 0.8;
/// The miss, in their two radii, from which the side to pass on is plain, and beyond which there is no need to dodge.
const PLAIN_MISS: f32 = 0.2;
const WIDE_MISS: f32 = 2.5;

/// The stall from which one who is opposed beside a wall insists on its own side, and the veer that this adds. Less leaves two
/// face to face in a corridor that is two bodies wide, so it holds however small `keep_right` is. In the open there is always
/// a way round.
const STAND_OFF: f32 = 0.3;
const INSISTENCE: f32 = 3.2;
/// The greatest veer to its own side, 52°. With more, nobody would press on, and a packed corridor would set solid.
const MOST_INSISTENCE: f32 = 1.3;

/// The greatest veer, 67°, so that everyone still gains on their way.
const MOST_VEER: f32 = 2.4;

/// The stall at which a body is at its narrowest. Fitted.
const FULL_PRESS: f32 = 0.45;
/// Metres of radius beyond which a body is no person's, and gives up no more than one would.
const BROADEST: f32 = 0.3;

/// Metres per second below which a wanted velocity fades from being a heading.
const STILL: f32 = 1e-3;

/// Where someone means to go.
#[derive(Clone, Copy)]
pub(super) struct Purpose<R> {
    /// A unit vector, or nothing for one who stands.
    pub heading: Vector<R>,
    pub speed: R,
}

impl<R: Real> Purpose<R> {
    #[inline(always)]
    pub fn of(wanted: Vector<R>) -> Self {
        let speed = dot(wanted, wanted).root();
        let inverse = speed.constant(1.0) / speed.at_least(speed.constant(STILL));
        Self { heading: [wanted[0] * inverse, wanted[1] * inverse], speed }
    }

    #[inline(always)]
    fn rightward(&self, vector: Vector<R>) -> R {
        vector[1] * self.heading[0] - vector[0] * self.heading[1]
    }
}

/// A neighbour, as one on foot sees it.
#[derive(Clone, Copy)]
pub(super) struct Other<R> {
    pub offset: Vector<R>,
    pub velocity: Vector<R>,
    pub heading: Vector<R>,
    /// Its radius and the walker's.
    pub radii: R,
}

/// What an agent has made of its surroundings so far.
#[derive(Clone, Copy)]
pub(super) struct Outlook<R> {
    wanted: Vector<R>,
    purpose: Purpose<R>,
    pub top_speed: R,
    /// The speed that the room ahead allows.
    allowed: R,
    veer: R,
    /// How much more closely it is crowded on its left than on its right.
    crowding: R,
    /// From 0 to 1, how squarely any neighbour means to go the other way.
    opposition: R,
    /// 1 if a wall is near, else 0.
    is_at_wall: R,
    /// How hard the near walls push it to its right.
    wall_push: R,
    /// The velocity by which it makes room for others.
    pub retreat: Vector<R>,
}

impl<R: Real> Outlook<R> {
    #[inline(always)]
    pub fn new(wanted: Vector<R>) -> Self {
        let purpose = Purpose::of(wanted);
        let zero = purpose.speed.constant(0.0);
        Self {
            wanted,
            purpose,
            top_speed: (purpose.speed * HURRY).at_least(zero.constant(SIDESTEP)),
            allowed: purpose.speed,
            veer: zero,
            crowding: zero,
            opposition: zero,
            is_at_wall: zero,
            wall_push: zero,
            retreat: [zero; 2],
        }
    }

    #[inline(always)]
    pub fn speed(&self) -> R {
        self.purpose.speed
    }

    /// From 0 to 1, how much a heading is against its own.
    #[inline(always)]
    fn opposition_of(&self, heading: Vector<R>) -> R {
        (-dot(self.purpose.heading, heading)).at_least(self.veer.constant(0.0))
    }

    /// Notes a neighbour's heading.
    #[inline(always)]
    pub fn face(&mut self, heading: Vector<R>) {
        self.opposition = self.opposition.at_least(self.opposition_of(heading));
    }

    /// From 0 to 1, how much it would insist on its own side if it were opposed.
    #[inline(always)]
    pub fn stand_off(&self, stall: R) -> R {
        ((stall - STAND_OFF) * (1.0 / (1.0 - STAND_OFF))).at_least(stall.constant(0.0))
            * self.is_at_wall
    }
}

/// From 1 for no gap to 0 for all the room that is wanted, with no kink there.
#[inline(always)]
fn closeness<R: Real>(gap: R, room: f32) -> R {
    let one = gap.constant(1.0);
    let share = (one - gap * (1.0 / room)).within(gap.constant(0.0), one);
    share * share
}

/// How hard a wall at this gap from a body turns it away.
#[inline(always)]
pub(super) fn wall_push(gap: f32) -> f32 {
    closeness(gap, WALL_ROOM)
}

impl Rules {
    /// A body's radius with its shoulders turned as far as they go.
    #[inline(always)]
    pub fn narrowest<R: Real>(&self, radius: R) -> R {
        radius - radius.at_most(radius.constant(BROADEST)) * self.movement.narrowing
    }

    /// Its radius as it is now: the more it is held up, the narrower.
    #[inline(always)]
    pub fn narrowed<R: Real>(&self, radius: R, stall: R) -> R {
        let press = (stall * (1.0 / FULL_PRESS)).at_most(stall.constant(1.0));
        radius - (radius - self.narrowest(radius)) * press
    }

    /// The speed that keeps its time gap to a neighbour who leads along their mean heading. So of two who merge just one
    /// waits, and of two who meet neither does.
    #[inline(always)]
    pub fn speed_behind<R: Real>(
        &self,
        purpose: &Purpose<R>,
        velocity: Vector<R>,
        other: &Other<R>,
    ) -> R {
        let Other { offset, radii, .. } = *other;
        let zero = radii.constant(0.0);
        let inverse = zero.constant(1.0) / dot(offset, offset).root().at_least(zero.constant(1e-9));
        let ahead = dot(offset, purpose.heading);
        let aside = purpose.rightward(offset);
        let lead = (ahead + dot(offset, other.heading)) * inverse * 0.5;
        let spacing = (ahead * ahead + aside * aside * (SIDEWAYS * SIDEWAYS)).root();
        let room = (spacing - radii * DEPTH).at_least(zero);
        let opening = (dot(difference(other.velocity, velocity), offset) * inverse).at_least(zero);
        let speed = room * self.per_time_gap + opening * self.movement.eagerness + SHUFFLE;
        speed / lead.at_least(zero.constant(1e-6))
    }

    /// Notes the near walls, given how many they are and the sum of their [pushes](wall_push). One on foot steers off them.
    #[inline(always)]
    pub fn keep_off<R: Real>(&self, outlook: &mut Outlook<R>, walls: R, push: Vector<R>) {
        outlook.is_at_wall = walls.at_most(walls.constant(1.0));
        outlook.wall_push = outlook.purpose.rightward(push);
        if self.is_on_foot {
            outlook.veer = outlook.veer + outlook.wall_push * WALL_VEER;
        }
    }

    /// The side that it takes when it is held up: `keep_right`, or as far as the opposite where it follows a neighbour who
    /// has this offset and velocity, and a wall leaves no room to overtake on its own side. Those on foot keep off walls anyway.
    #[inline(always)]
    fn passing_side<R: Real>(
        &self,
        outlook: &Outlook<R>,
        offset: Vector<R>,
        velocity: Vector<R>,
    ) -> R {
        let zero = outlook.veer.constant(0.0);
        let one = outlook.veer.constant(1.0);
        let keep_right = self.movement.keep_right;
        if self.is_on_foot {
            return zero.constant(keep_right);
        }
        let speed = outlook.speed().at_least(zero.constant(STILL));
        let heading = outlook.purpose.heading;
        let pace = (dot(velocity, heading) / speed).within(zero, one);
        let following = zero.if_below(dot(offset, heading), pace, zero);
        let hemmed_in = (outlook.wall_push * -keep_right.signum()).within(zero, one);
        (one - following * hemmed_in * 2.0) * keep_right
    }

    /// Has one on foot allow for a neighbour.
    #[inline(always)]
    pub fn regard<R: Real>(&self, outlook: &mut Outlook<R>, own: &Fields<R>, other: &Other<R>) {
        let Other { offset, radii, .. } = *other;
        let zero = radii.constant(0.0);
        let one = radii.constant(1.0);
        let distance = dot(offset, offset).root();
        let inverse = one / distance.at_least(zero.constant(1e-9));
        let ahead = dot(offset, outlook.purpose.heading);
        let aside = outlook.purpose.rightward(offset);

        outlook.allowed =
            outlook.allowed.at_most(self.speed_behind(&outlook.purpose, own.velocity, other));
        outlook.crowding = outlook.crowding
            - closeness(distance - radii, ELBOW_ROOM) * (aside + ahead * SKEW) * inverse;

        // One who is only a little to its right is still passed on the right.
        let miss = aside / radii - self.movement.keep_right;
        let side = (miss * (1.0 / PLAIN_MISS)).within(-one, one);
        let threat = (one - miss.magnitude() * (1.0 / WIDE_MISS)).at_least(zero)
            * (one - distance * self.per_range).at_least(zero)
            * outlook.opposition_of(other.heading);
        let dodge = zero.if_below(ahead, side * threat * DODGE_VEER, zero);
        outlook.veer = outlook.veer - dodge;
    }

    /// The velocity to aim for in this step, and the speed that it is heading towards. `nearest` is the offset of its
    /// first neighbour, who has `nearest_velocity`.
    #[inline(always)]
    pub fn prefer<R: Real>(
        &self,
        outlook: &Outlook<R>,
        own: &Fields<R>,
        nearest: Vector<R>,
        nearest_velocity: Vector<R>,
    ) -> (Vector<R>, R) {
        let Outlook { wanted, allowed, retreat, .. } = *outlook;
        let zero = allowed.constant(0.0);
        let allowed = own.rank.if_below(zero, outlook.speed(), allowed);
        let insistence = if self.movement.keep_right < 0.0 { -INSISTENCE } else { INSISTENCE };
        let urge = own.stall * self.passing_side(outlook, nearest, nearest_velocity)
            + outlook.stand_off(own.stall) * outlook.opposition * insistence;
        let limit = zero.constant(MOST_INSISTENCE);
        // Alone, it is held up by a wall, and veering would undo a slide along that to the left.
        let to_own_side =
            nearest[0].if_below(zero.constant(FAR / 2.0), urge.within(-limit, limit), zero);
        let pace = allowed / outlook.speed().at_least(zero.constant(1e-12));
        let unease =
            ((zero.constant(1.0) - pace) * (1.0 / CRAMPED) + AT_EASE).at_most(zero.constant(1.0));
        let most = zero.constant(MOST_VEER);
        let for_room =
            own.rank.if_below(zero, zero, outlook.veer + outlook.crowding * unease * ELBOW_VEER);
        let veer = (for_room + to_own_side).within(-most, most);

        let scale = pace / (veer * veer + 1.0).root();
        let target = [
            (wanted[0] - wanted[1] * veer) * scale + retreat[0],
            (wanted[1] + wanted[0] * veer) * scale + retreat[1],
        ];
        let preferred = [
            ease(own.velocity[0], target[0], 1.0 - self.ease),
            ease(own.velocity[1], target[1], 1.0 - self.ease),
        ];
        (preferred, dot(target, target).root())
    }

    /// From 0 for going as preferred, to 1 for getting nowhere. Smoothed, it is the stall.
    #[inline(always)]
    pub fn hindrance<R: Real>(&self, preferred: Vector<R>, speed: R, velocity: Vector<R>) -> R {
        /// Metres per second below which it wants too little to be hindered.
        const RESTING: f32 = 0.05;
        let miss = difference(preferred, velocity);
        let share = dot(miss, miss).root() / (speed * self.ease).at_least(speed.constant(1e-6));
        speed.if_below(
            speed.constant(RESTING),
            speed.constant(0.0),
            share.at_most(speed.constant(1.0)),
        )
    }
}
