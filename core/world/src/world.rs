//! The world, which holds the crowd and each subsystem's state.

use teem_simd::SimdLevel;
use teem_table::workers::Workers;
use teem_table::{Error, Handle};

use crate::animation::AnimationState;
use crate::attachments::Attachments;
use crate::crowd::Crowd;
use crate::event::Events;
use crate::extensions::Extensions;
use crate::feeds::Feeds;
use crate::fields::FieldStore;
use crate::groups::Groups;
use crate::items::Items;
use crate::movement::MovementState;
use crate::net::Ledger;
use crate::sender::Commands;
use crate::step::{Clock, PASSES, PassTimes};
use crate::timers::Timers;
use crate::traps::Traps;
use crate::{Machine, Movement, Status, WorldSettings};

/// A crowd. [`step`](Self::step) simulates it, and [`pose`](Self::pose) reads its joints.
///
/// The same settings and calls give the same bits at any thread count and SIMD level.
pub struct World {
    pub(crate) workers: Workers,
    pub(crate) commands: Commands,
    pub(crate) pass_times: PassTimes,
    pub(crate) keeps_past: bool,
    pub(crate) seed: u64,
    pub(crate) clock: Clock,
    pub(crate) crowd: Crowd,
    pub(crate) events: Events,
    pub(crate) movement: MovementState,
    pub(crate) groups: Groups,
    pub(crate) animation: AnimationState,
    pub(crate) items: Items,
    pub(crate) feeds: Feeds,
    pub(crate) traps: Traps,
    pub(crate) timers: Timers,
    pub(crate) attachments: Attachments,
    pub(crate) fields: FieldStore,
    pub(crate) extensions: Extensions,
    pub(crate) ledger: Ledger,
}

impl Default for World {
    fn default() -> Self {
        Self::new(&WorldSettings::default()).expect("the default settings are valid")
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "World({} characters, tick {})", self.len(), self.tick())
    }
}

impl World {
    /// An empty world, unless a setting is out of range or this CPU lacks the instruction set.
    pub fn new(settings: &WorldSettings) -> Result<Self, Error> {
        settings.check()?;
        Ok(Self {
            workers: Workers::new(settings.threads, settings.simd)?,
            commands: Commands::new(settings.command_limit),
            pass_times: PASSES.into_iter().map(|name| (name, Default::default())).collect(),
            keeps_past: false,
            seed: settings.seed,
            clock: Clock::default(),
            crowd: Crowd::default(),
            events: Events::default(),
            movement: MovementState::new(settings),
            groups: Groups::default(),
            animation: AnimationState::default(),
            items: Items { water_level: settings.water_level, ..Items::default() },
            feeds: Feeds { settings: settings.filter, ..Feeds::default() },
            traps: Traps::default(),
            timers: Timers::default(),
            attachments: Attachments::default(),
            fields: FieldStore::default(),
            extensions: Extensions::default(),
            ledger: Ledger::default(),
        })
    }

    /// A character's machine.
    pub fn machine(&self, handle: Handle) -> Result<&Machine, Error> {
        Ok(self.crowd.row(handle)?.0.behaviour.machines.machine())
    }

    /// How many characters there are.
    pub fn len(&self) -> usize {
        self.crowd.len()
    }

    /// Whether there are no characters.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether this character is still in the world.
    pub fn contains(&self, handle: Handle) -> bool {
        self.crowd.slots.find(handle).is_ok()
    }

    /// One character as it is now.
    pub fn status(&self, handle: Handle) -> Result<Status<'_>, Error> {
        let (table, row) = self.crowd.row(handle)?;
        Ok(table.status(row, |handle| self.feeds.realm(handle)))
    }

    /// Every character, kind by kind. Despawning changes the order.
    pub fn statuses(&self) -> impl Iterator<Item = Status<'_>> {
        self.crowd.tables.iter().flat_map(|table| {
            table.listing.rows().map(|row| table.status(row, |handle| self.feeds.realm(handle)))
        })
    }

    /// How many steps have been taken.
    pub fn tick(&self) -> u64 {
        self.clock.tick
    }

    /// The sum of those steps, in seconds: the clock that samples are stamped on.
    pub fn time(&self) -> f64 {
        self.clock.time
    }

    /// How its steered characters walk.
    pub fn movement(&self) -> Movement {
        self.movement.settings
    }

    /// Changes that from the next step on. Those who are there keep their radii.
    pub fn set_movement(&mut self, movement: Movement) -> Result<(), Error> {
        movement.check()?;
        self.movement.settings = movement;
        self.crowd.index.wake_everyone();
        Ok(())
    }

    /// How many threads share a step that is called from here.
    pub fn threads(&self) -> usize {
        self.workers.count()
    }

    /// Runs every later step and pose on your own threads. The results are the same. Make the world with one
    /// [thread](WorldSettings::threads), so that it starts none of its own first.
    pub fn set_task_system(&mut self, system: impl crate::TaskSystem + 'static) {
        self.workers.lend(Box::new(system));
    }

    /// The instruction set in use.
    pub fn simd(&self) -> SimdLevel {
        self.workers.level.name()
    }
}
