//! Queues: people stand in order along a line, and are served one at a time at its front.

mod joining;
mod plan;
mod serving;

use glam::Vec3;
pub use plan::Queue;
use serde::{Deserialize, Serialize};
use teem_navigation::motion::slot::{Slot, flag};
use teem_simd::maths::atan2;
use teem_table::error::{Error, invalid};
use teem_table::random::Random;
use teem_table::{Handle, limits};

use super::claim::stage;
use super::sites::remoteness;
use super::{Groups, Holder};
use crate::World;
use crate::movement::mesh_of;
use crate::snapshot::plausible::are_moderate;

/// The most places along one queue, and the most beyond the end of its line. Any more people wait near the last.
const MOST_PLACES: usize = 10_000;
const PLACES_BEYOND: usize = 100;
/// How much the walk to a queue counts besides the time until one is served there.
const WALK_WEIGHT: f32 = 0.3;
/// The random streams of queues. Characters' own count up from 0.
const STREAMS: u64 = 1 << 61;

/// A [`Queue`] that a world has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct QueueId(pub(crate) u32);

teem_table::id_bits!(QueueId(u32));

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Waiter {
    handle: Handle,
    /// The place that it stands in. It lags behind its turn, as each moves up only after the one before.
    place: u32,
    /// Seconds for which the place ahead has been free.
    pause: f32,
    /// Whether it came with the companion before it, and so leaves if that one gives up.
    is_along: bool,
    /// Whether it has been in a place yet. From then on, its turn is fixed.
    has_stood: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct QueueState {
    pub id: u32,
    tag: u32,
    places: Vec<Vec3>,
    /// The way that the first faces.
    heading: f32,
    spacing: f32,
    service: [f32; 2],
    waiters: Vec<Waiter>,
    /// Seconds that are left of the first one's turn, once that has begun.
    turn: Option<f32>,
    /// Seconds for which the first has been near the front, but not at it.
    struggle: f32,
    /// How many were on their way to it in the last step, and how many have been counted in this one.
    coming: [u32; 2],
    random: Random,
}

impl QueueState {
    pub fn site(&self) -> (u32, Vec3) {
        (self.tag, self.places[0])
    }

    pub fn start_step(&mut self) {
        self.coming = [self.coming[1], 0];
    }

    /// The place of the next who comes.
    fn back(&self) -> u32 {
        self.waiters.last().map_or(0, |last| last.place + 1)
    }

    fn position(&self, place: u32) -> Vec3 {
        self.places[(place as usize).min(self.places.len() - 1)]
    }

    fn slot(&self, place: u32) -> Slot {
        let place = place.min(self.places.len() as u32 - 1);
        let position = self.position(place);
        let way = place.checked_sub(1).map(|ahead| self.position(ahead) - position);
        let slot = Slot::still(position, way.map_or(self.heading, |way| atan2(way.x, way.z)));
        Slot { flags: slot.flags | flag::IS_DRILLED | place << flag::ORDER_SHIFT, ..slot }
    }

    /// The metres that one could walk in the time until it would be served here, with some more for the walk itself.
    fn cost(&self, from: Vec3, speed: f32, is_counted: bool) -> f32 {
        let ahead = self.waiters.len() as u32 + self.coming[0].saturating_sub(is_counted.into());
        let wait = ahead as f32 * (self.service[0] + self.service[1]) / 2.0;
        let walk = remoteness(from, self.places[0]);
        walk.max(wait * speed) + WALK_WEIGHT * walk
    }

    fn begin_turn(&mut self) -> f32 {
        self.struggle = 0.0;
        self.random.between(self.service[0], self.service[1])
    }

    pub fn is_plausible(&self) -> bool {
        let places = self.places.iter().all(|place| are_moderate(&[&place.to_array()]));
        places
            && (1..=MOST_PLACES).contains(&self.places.len())
            && self.waiters.is_sorted_by(|a, b| a.place < b.place)
            && self.waiters.last().is_none_or(|last| (last.place as usize) < 4 * limits::CHARACTERS)
            && self.coming.iter().all(|&count| count as usize <= limits::CHARACTERS)
            && are_moderate(&[
                &self.service,
                &[self.heading, self.spacing, self.turn.unwrap_or(0.0)],
            ])
    }
}

impl Groups {
    fn queue_index(&self, id: u32) -> Option<usize> {
        self.queues.binary_search_by_key(&id, |queue| queue.id).ok()
    }

    pub(super) fn queue_slot(&self, id: u32, handle: Handle) -> Option<(Holder, usize, Vec3)> {
        let queue = &self.queues[self.queue_index(id)?];
        let index = queue.waiters.iter().take_while(|waiter| waiter.handle != handle).count();
        let place = queue.waiters.get(index).map_or(queue.back(), |waiter| waiter.place);
        Some((Holder::Queue(QueueId(id)), index, queue.position(place)))
    }
}

impl World {
    /// Adds a queue, for [`Goal::Queue`](crate::Goal::Queue).
    pub fn add_queue(&mut self, queue: &Queue) -> Result<QueueId, Error> {
        queue.check()?;
        let places = queue.places(mesh_of(&self.movement.level))?;
        let id = self.groups.next_id()?;
        let way = Vec3::from(queue.line[0]) - Vec3::from(queue.line[1]);
        self.groups.queues.push(QueueState {
            id,
            tag: queue.tag,
            heading: atan2(way.x, way.z),
            spacing: queue.spacing,
            service: queue.service,
            waiters: Vec::with_capacity(places.len() + PLACES_BEYOND),
            places,
            turn: None,
            struggle: 0.0,
            coming: [0; 2],
            random: Random::new(self.seed, STREAMS + u64::from(id)),
        });
        self.groups.scratch.queue_sites.is_current = false;
        Ok(QueueId(id))
    }

    fn queue_index(&self, queue: QueueId) -> Result<usize, Error> {
        self.groups.queue_index(queue.0).ok_or_else(|| invalid("the queue", "is not in this world"))
    }

    /// Removes a queue. Those who were in it look for another of its tag.
    pub fn remove_queue(&mut self, queue: QueueId) -> Result<(), Error> {
        self.groups.queues.remove(self.queue_index(queue)?);
        self.groups.scratch.queue_sites.is_current = false;
        let claims = self.crowd.tables.iter_mut().flat_map(|table| &mut table.claims.stored);
        for claim in claims.filter(|claim| claim.holder == queue.0) {
            claim.holder = 0;
            claim.stage = stage::NEW;
        }
        Ok(())
    }

    /// Who had a place in a queue at the last step, from the one who is being served.
    pub fn queued(&self, queue: QueueId) -> Result<impl ExactSizeIterator<Item = Handle>, Error> {
        Ok(self.groups.queues[self.queue_index(queue)?].waiters.iter().map(|waiter| waiter.handle))
    }
}
