//! Formations. A scout takes the route some metres ahead and lays a trail, which the formation follows: as one rigid body
//! where there is room, and rank by rank where there is not.

mod assign;
mod berth;
mod layout;
mod march;
mod orders;
mod ranks;
mod roll;
mod scout;
mod trade;
mod trail;

use glam::{Vec2, Vec3};
pub use layout::Formation;
pub use orders::{FormationStatus, March};
pub(super) use roll::Signal;
pub(super) use scout::Scout;
use serde::{Deserialize, Serialize};
use teem_table::{Handle, limits};
use trail::Trail;

use crate::movement::{MovementState, is_plausible_goal};
use crate::snapshot::plausible::are_moderate;

/// A formation that a world has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FormationId(pub(crate) u32);

teem_table::id_bits!(FormationId(u32));

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Member {
    handle: Handle,
    /// Its slot in the last step.
    point: Vec2,
    /// Metres to the left of its rank's point on the trail, and behind that.
    offset: Vec2,
    /// What that is to become, for the room that there is.
    fitted: Vec2,
    #[serde(skip)]
    mark: u32,
}

/// Those who are abreast.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Rank {
    /// The index of its first member, and that after its last.
    members: [u32; 2],
    /// Metres behind the front where there is room, and the most that any of it is then behind that.
    depth: f32,
    thickness: f32,
    /// Where it is on the trail, and the way that it faces.
    arc: f32,
    heading: f32,
    /// The least and the most that any of it is to the left now, and the most that any is behind.
    span: [f32; 2],
    extent: f32,
    /// Whether it has not room for its own shape, and whether its members have yet to get to their fitted offsets.
    is_narrowed: bool,
    is_changing: bool,
    /// The share of its speed that its stragglers allow it.
    share: f32,
}

impl Rank {
    fn range(&self) -> std::ops::Range<usize> {
        self.members[0] as usize..self.members[1] as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Stage {
    /// It waits to hear which way its route starts.
    Ordered,
    Marching,
    /// Its front stops at this arc.
    Ending(f32),
    /// It is there, and takes up its facing and its shape. It has been at that for so many seconds.
    Dressing(f32),
    Arrived,
    /// Whoever passes this arc is at the exit.
    Leaving(f32),
}

/// What is left for the part of the pass that can change the crowd.
#[derive(Clone, Copy, Default, PartialEq)]
struct News {
    has_losses: bool,
    has_arrived: bool,
    has_leavers: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct FormationState {
    pub id: u32,
    plan: Formation,
    order: March,
    stage: Stage,
    /// In the order of their places, which are metres to the left and behind the front.
    members: Vec<Member>,
    places: Vec<Vec2>,
    ranks: Vec<Rank>,
    /// How many it has lost.
    lost: u32,
    /// Metres from the trail to its furthest flank, and from its front to its back.
    half_width: f32,
    depth: f32,
    trail: Trail,
    #[serde(skip)]
    pub scout: Scout,
    /// The last change to the level that the trail allows for.
    revision: u32,
    is_rigid: bool,
    /// Whether its order has turned it about already.
    has_turned: bool,
    /// The arc of its front, and the way that it faces while it is rigid.
    front: f32,
    heading: f32,
    /// Metres per second: now, that of its slowest member, and what its stragglers allow.
    speed: f32,
    pace: f32,
    allowed: f32,
    /// Radians per second.
    turning: f32,
    /// The mean of the metres that its members are behind their slots.
    lag: f32,
    /// The way that it travelled at the last roll call.
    direction: Vec2,
    /// Where it is to stand, once its scout is in the goal.
    berth: Option<berth::Berth>,
    /// The formation that it gives way to, or 0.
    awaited: u32,
    /// Whether it looks at its members and its surroundings in the next step, whatever the beat.
    is_due: bool,
    #[serde(skip)]
    news: News,
}

impl FormationState {
    /// Starts fetching what a step reads. Its lists lie apart, so the CPU cannot foresee that.
    pub fn prefetch(&self) {
        self.trail.prefetch();
        teem_simd::prefetch_list(&self.ranks);
        teem_simd::prefetch_list(&self.members);
    }

    /// Whether its order is carried out, though it may not be formed yet.
    fn has_halted(&self) -> bool {
        matches!(self.stage, Stage::Dressing(_) | Stage::Arrived)
    }

    /// Where a member's slot is, at the height of its rank.
    fn slot_position(&self, index: usize) -> Vec3 {
        let point = self.members[index].point;
        Vec3::new(point.x, self.trail.position(self.arc_of(index)).y, point.y)
    }

    /// The arc that a member's slot is abreast of.
    fn arc_of(&self, index: usize) -> f32 {
        if self.is_rigid {
            return self.front - self.places[index].y;
        }
        let rank = self.ranks.partition_point(|rank| rank.members[1] as usize <= index);
        self.ranks[rank].arc - self.members[index].offset.y
    }

    /// Makes a restored one suit this world, and tells whether it makes sense.
    pub fn fit(&mut self, movement: &MovementState, is_same_bake: bool) -> bool {
        let ends = self.ranks.iter().try_fold(0, |start, rank| {
            let numbers =
                [rank.depth, rank.thickness, rank.arc, rank.heading, rank.extent, rank.share];
            (rank.members[0] == start
                && start < rank.members[1]
                && are_moderate(&[&numbers, &rank.span]))
            .then_some(rank.members[1])
        });
        let vectors = self.members.iter().flat_map(|own| [own.point, own.offset, own.fitted]);
        let berth = self.berth.iter().flat_map(|berth| [berth.centre, berth.size]);
        let staged = match self.stage {
            Stage::Ending(number) | Stage::Dressing(number) | Stage::Leaving(number) => number,
            _ => 0.0,
        };
        let Self { front, heading, speed, pace, allowed, turning, lag, half_width, depth, .. } =
            *self;
        self.plan.check(self.members.len()).is_ok()
            && self.order.check().is_ok()
            && is_plausible_goal(&self.order.goal, movement.planner.legs.len())
            && ends == Some(self.members.len() as u32)
            && self.places.len() == self.members.len()
            && vectors
                .chain(self.places.iter().copied())
                .chain(berth)
                .chain([self.direction])
                .all(|own| are_moderate(&[&own.to_array()]))
            && are_moderate(&[&[heading, turning, lag, staged]])
            && [speed, pace, allowed].iter().all(|speed| (0.0..=1e6).contains(speed))
            && [half_width, depth]
                .iter()
                .all(|metres| (0.0..=100.0 * limits::FORMATION as f32).contains(metres))
            && self.trail.is_plausible()
            && front.abs() <= self.trail.length() + 2.0 * (depth + limits::EXTENT)
            && self.scout.fit(movement, is_same_bake)
    }
}
