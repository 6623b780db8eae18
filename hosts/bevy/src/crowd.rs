//! The crowd itself, and its step.

use std::fmt::Display;
use std::time::Duration;

use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy::tasks::{ComputeTaskPool, TaskPool};
use teem::host::TaskSystem;
use teem::movement::Focus;
use teem::world::WorldSettings;

use crate::member::Links;

/// The crowd. It derefs to a [`teem::World`], so all that one can do is here.
#[derive(Resource, Deref, DerefMut)]
pub struct Crowd {
    #[deref]
    world: teem::World,
    /// Whether it steps in a fixed schedule.
    is_fixed: bool,
    /// What that schedule's clock read at the last step.
    stepped_at: Duration,
    /// The foci that it was last given from entities.
    foci: Vec<Focus>,
    /// Everyone in the snapshot that was last restored, until the links have been checked against them.
    pub(crate) restored: Option<HashSet<teem::Handle>>,
}

impl Crowd {
    pub(crate) fn new(settings: &WorldSettings, is_fixed: bool) -> Result<Self, teem::Error> {
        let mut own = settings.clone();
        own.threads = own.threads.max(1);
        let mut world = teem::World::new(&own)?;
        if settings.threads == 0 {
            world.set_task_system(BevysThreads);
        }
        world.keep_past(is_fixed);
        Ok(Self { world, is_fixed, stepped_at: Duration::ZERO, foci: Vec::new(), restored: None })
    }

    /// As [`teem::World::restore`], and keeps entities in step with it. A [member](crate::CrowdMember) whom the snapshot lacks is unlinked.
    pub fn restore(&mut self, snapshot: &[u8]) -> Result<(), teem::Error> {
        self.world.restore(snapshot)?;
        self.foci.clear();
        self.restored = Some(self.world.statuses().map(|status| status.handle).collect());
        Ok(())
    }

    /// How far through the last step this frame is, from 0 to 1.
    pub fn share(&self, time: &Time<Fixed>) -> f32 {
        // If a run condition has skipped the last tick, the step before it is over.
        let is_under_way = self.is_fixed && time.elapsed() == self.stepped_at;
        if is_under_way { time.overstep_fraction().min(1.0) } else { 1.0 }
    }
}

struct BevysThreads;

impl TaskSystem for BevysThreads {
    fn threads(&self) -> usize {
        ComputeTaskPool::try_get().map_or(1, |pool| pool.thread_num())
    }

    fn run(&self, count: usize, task: &(dyn Fn() + Sync)) {
        // What is left is done by the caller, so one task needs no other thread.
        if count > 1 {
            ComputeTaskPool::get_or_init(TaskPool::default).scope(|scope| {
                (0..count).for_each(|_| scope.spawn(async { task() }));
            });
        }
    }
}

/// Something that happened in a step.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct CrowdEvent {
    /// What it was, and whom it happened to.
    pub event: teem::Event,
    /// That character's [entity](crate::CrowdMember), if it has one.
    pub entity: Option<Entity>,
    /// Its [own number](teem::Spawn::user_id), even if it has just gone.
    pub user_id: u64,
}

/// Something that an entity asked for was refused. It is logged too.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct CrowdError {
    /// The one that has the component at fault.
    pub entity: Entity,
    /// The cause, in words for people.
    pub message: String,
}

#[derive(SystemParam)]
pub(crate) struct Errors<'w>(MessageWriter<'w, CrowdError>);

impl Errors<'_> {
    pub fn report(&mut self, entity: Entity, cause: impl Display) {
        error!("{entity}: {cause}");
        self.0.write(CrowdError { entity, message: cause.to_string() });
    }

    /// Reports a result's error, or else returns its value.
    pub fn check<T>(&mut self, entity: Entity, result: Result<T, impl Display>) -> Option<T> {
        result.map_err(|error| self.report(entity, error)).ok()
    }
}

/// Keeps the simulation's [full detail](teem::World::set_foci) within so many metres of this entity, such as a camera. With none, it
/// has that everywhere.
#[derive(Component, Reflect, Clone, Copy, Debug)]
#[reflect(Component)]
#[require(Transform)]
pub struct CrowdFocus(pub f32);

pub(crate) fn set_foci(
    mut crowd: ResMut<Crowd>,
    foci: Query<(Entity, &CrowdFocus, &GlobalTransform)>,
    mut errors: Errors,
) {
    let circles =
        foci.iter().map(|(_, focus, place)| Focus::new(place.translation().xz(), focus.0));
    let Crowd { world, foci: last, .. } = &mut *crowd;
    // So foci that the game sets itself stay, while no entity has one.
    if circles.clone().ne(last.iter().copied()) {
        last.clear();
        last.extend(circles);
        let entity = foci.iter().next().map_or(Entity::PLACEHOLDER, |focus| focus.0);
        errors.check(entity, world.set_foci(last));
    }
}

pub(crate) fn step(
    mut crowd: ResMut<Crowd>,
    time: Res<Time>,
    mut links: ResMut<Links>,
    mut events: MessageWriter<CrowdEvent>,
) -> Result {
    const LONGEST_STEP: f32 = 1.0;
    crowd.step(time.delta_secs().min(LONGEST_STEP))?;
    crowd.stepped_at = time.elapsed();
    events.write_batch(crowd.events().iter().zip(crowd.event_records()).map(|(event, record)| {
        CrowdEvent {
            event: *event,
            entity: links.entity(record.character),
            user_id: record.user_id,
        }
    }));
    links.departed.clear();
    Ok(())
}
