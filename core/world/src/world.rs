//! The world: its tables, and everything that a caller does with them.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::movement::crowd::Crowd;
use crate::table::Table;
use crate::{BarrierId, Command, Event, attachments, event, fields, snapshot, step, timers};
use crossbeam::channel::{Receiver, Sender};
use teem_animation::Character;
pub(crate) use teem_animation::control::Repertoire;
use teem_animation::pose::Chain;
use teem_navigation::level::BarrierShape;
use teem_navigation::route::Planner;
use teem_navigation::{Level, Movement};
use teem_simd::SimdLevel;
use teem_table::body::Body;
use teem_table::error::{Error, check_range, invalid};
use teem_table::workers::Workers;
use teem_table::{Digest, Handle, Location, Slots, limits};

use crate::Machine;
use crate::behaviour::Errand;
use crate::feeds::{FilterSettings, Filtering};
use crate::items::{Item, ItemEvent};

/// What a world is made with.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WorldSettings {
    /// Decides everything that is drawn at random. Default 0.
    pub seed: u64,
    /// 0, the default, uses the rayon pool that the caller is in, or else starts one of all
    /// cores. 1 stays on the calling thread. Up to 1,024 starts a pool of that size.
    pub threads: usize,
    /// The instruction set. Default: the best that the CPU has.
    pub simd: SimdLevel,
    /// How fed characters are smoothed. Default: [`FilterSettings::default`].
    pub filter: FilterSettings,
    /// How steered characters walk and get past each other. Default: [`Movement::game`].
    pub movement: Movement,
    /// Where they can walk. Default: an open plane.
    pub level: Option<Level>,
    /// The most steps of route search in one tick, at least 100. Each takes about 0.3 µs. Those
    /// whose search is not done wait. Default 4,000.
    pub search_budget: u32,
    /// The height of the water in metres, within 20 km of 0, which decides [`ItemInput::Wet`](crate::ItemInput::Wet) in slot 0. Default: none.
    pub water_level: Option<f32>,
}

impl Default for WorldSettings {
    fn default() -> Self {
        let (simd, filter, movement) = Default::default();
        Self {
            seed: 0,
            threads: 0,
            simd,
            filter,
            movement,
            level: None,
            search_budget: 4000,
            water_level: None,
        }
    }
}

impl WorldSettings {
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.filter.check()?;
        self.movement.check()?;
        check_range(
            "water_level",
            self.water_level.unwrap_or(0.0),
            -limits::EXTENT,
            limits::EXTENT,
        )?;
        check_range("search_budget", self.search_budget as f32, 100.0, f32::INFINITY)
    }
}

/// Characters that share a [`Character`] and a [`Machine`], from [`World::add_kind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct KindId(pub(crate) u32);

/// One character as it is now.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Status<'a> {
    /// Who it is.
    pub handle: Handle,
    /// What it is.
    pub kind: KindId,
    /// Metres, at the feet.
    pub position: [f32; 3],
    /// Metres per second.
    pub velocity: [f32; 3],
    /// The way that it means to face, in radians from +Z towards +X.
    pub heading: f32,
    /// The way that its model faces, in radians as the heading is. It turns after the heading.
    pub yaw: f32,
    /// Radians that it looks up.
    pub pitch: f32,
    /// Metres from its centre that others keep out of.
    pub radius: f32,
    /// The name of its machine's state.
    pub state: &'a str,
    /// The name of its matched action, if one matches.
    pub action: Option<&'a str>,
    /// How far through that action's clip it is, from 0 to 1.
    pub phase: f32,
    /// For a fed character, the seconds by which it is shown in the past.
    pub latency: Option<f32>,
    /// For a fed character, its filter.
    pub filtering: Option<Filtering>,
    /// Radians that its left side is raised.
    pub roll: f32,
    /// A bit for each group that it is in.
    pub groups: u32,
    /// Whether others take no notice of it, as in a [ghostly](crate::State::ghost) state or on a hard point.
    pub ghost: bool,
    /// The bits that its matcher sees: the game's, and its state's.
    pub capabilities: u32,
    /// As [`Sample::space`](crate::Sample::space).
    pub space: u32,
    /// What it rides on. Its position is in the world all the same, but its velocity leaves out the vehicle's.
    pub vehicle: Option<Handle>,
}

/// Everything that a step changes.
#[derive(Default)]
pub(crate) struct State {
    pub(crate) seed: u64,
    pub(crate) filter: FilterSettings,
    pub(crate) movement: Movement,
    pub(crate) search_budget: u32,
    pub(crate) water_level: Option<f32>,
    pub(crate) level: Option<Level>,
    /// The level before any barrier, and the outline of each that has cut it.
    pub(crate) uncut: Option<Level>,
    pub(crate) cuts: Vec<Vec<[f32; 2]>>,
    /// Each one's shape, and whether it is closed.
    pub(crate) barriers: BTreeMap<BarrierId, (BarrierShape, bool)>,
    pub(crate) barriers_added: u64,
    pub(crate) planner: Planner,
    pub(crate) crowd: Crowd,
    /// Those who may come to rest in this step, and whether each is in its goal.
    pub(crate) settling: Vec<(Location, bool)>,
    pub(crate) tick: u64,
    pub(crate) time: f64,
    /// How many characters have ever been spawned. Each one's number picks its random streams.
    pub(crate) spawned: u64,
    /// Two per kind: the steered characters, then the fed ones.
    pub(crate) tables: Vec<Table>,
    /// One per kind.
    pub(crate) repertoires: Vec<Repertoire>,
    pub(crate) loads: crate::animation::loads::Loads,
    /// The last one given out.
    pub(crate) ticket: u32,
    pub(crate) watch: crate::animation::history::Watch,
    pub(crate) slots: Slots,
    pub(crate) feeds: crate::feeds::samples::Feeds,
    pub(crate) items: Vec<Item>,
    /// Those that slots have been given for their clips.
    pub(crate) prefixes: Vec<String>,
    pub(crate) item_events: Vec<ItemEvent>,
    pub(crate) pending_item_events: Vec<ItemEvent>,
    pub(crate) attachments: Vec<attachments::Attachment>,
    pub(crate) attachments_are_sorted: bool,
    /// Scratch for finding nodes: for one thread, and for each task.
    pub(crate) chain: Chain,
    pub(crate) chains: Vec<Chain>,
    pub(crate) timers: timers::Timers,
    pub(crate) traps: crate::traps::pass::Traps,
    pub(crate) pollers: crate::traps::pass::Pollers,
    pub(crate) senses: crate::behaviour::senses::Senses,
    pub(crate) fields: fields::FieldStore,
    /// What the last step reported.
    pub(crate) events: Vec<Event>,
    /// What has happened since, for the next step to report.
    pub(crate) pending: Vec<Event>,
    /// A hash of every event so far.
    pub(crate) history: u64,
    pub(crate) refused: Vec<(Handle, Error)>,
    pub(crate) pass_times: [Duration; step::PASSES.len()],
}

type Addressed = (Handle, Command);

/// A crowd. [`step`](Self::step) simulates it, and [`pose`](Self::pose) reads its joints.
///
/// The same settings and calls give the same bits at any thread count and SIMD level.
pub struct World {
    pub(crate) workers: Workers,
    pub(crate) queue: (Sender<Addressed>, Receiver<Addressed>),
    pub(crate) state: State,
    pub(crate) keeps_past: bool,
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
        let WorldSettings { seed, filter, movement, search_budget, water_level, .. } = *settings;
        settings.check()?;
        Ok(Self {
            workers: Workers::new(settings.threads, settings.simd)?,
            queue: crossbeam::channel::unbounded(),
            keeps_past: false,
            state: State {
                seed,
                filter,
                movement,
                search_budget,
                water_level,
                level: settings.level.clone(),
                uncut: settings.level.clone(),
                ..State::default()
            },
        })
    }

    /// Adds a kind to spawn. Each kind is stepped and posed in batches of its own, so prefer few.
    ///
    /// The character must have the actions and trackers that the machine's states name, and their goals must be
    /// fit for this world.
    pub fn add_kind(&mut self, character: &Character, machine: &Machine) -> Result<KindId, Error> {
        for state in machine.states.iter() {
            if let Some(Errand::Goal(goal)) = &state.effects.errand {
                self.state.check_goal(goal)?;
            }
        }
        let kind = KindId(self.state.tables.len() as u32 / 2);
        let [steered, fed] = [false, true].map(|fed| Table::new(kind, character, machine, fed));
        self.state.tables.extend([steered?, fed?]);
        self.state.repertoires.push(Repertoire::new(character));
        Ok(kind)
    }

    /// What a kind looks like.
    pub fn character(&self, kind: KindId) -> Result<&Character, Error> {
        self.state.first_table(kind)?;
        Ok(&self.state.repertoires[kind.0 as usize].character)
    }

    /// A character's machine.
    pub fn machine(&self, handle: Handle) -> Result<&Machine, Error> {
        Ok(self.state.tables[self.state.slots.find(handle)?.table as usize].machines.machine())
    }

    /// How many characters there are.
    pub fn len(&self) -> usize {
        self.state.tables.iter().map(Table::rows).sum()
    }

    /// Whether there are no characters.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether this character is still in the world.
    pub fn contains(&self, handle: Handle) -> bool {
        self.state.slots.find(handle).is_ok()
    }

    /// One character as it is now.
    pub fn status(&self, handle: Handle) -> Result<Status<'_>, Error> {
        let Location { table, row } = self.state.slots.find(handle)?;
        Ok(self.state.tables[table as usize]
            .status(row as usize, |handle| self.state.feeds.realm(handle)))
    }

    /// Every character, kind by kind. Despawning changes the order.
    pub fn statuses(&self) -> impl Iterator<Item = Status<'_>> {
        self.state.tables.iter().flat_map(|table| {
            (0..table.rows()).map(|row| table.status(row, |handle| self.state.feeds.realm(handle)))
        })
    }

    /// How many steps have been taken.
    pub fn tick(&self) -> u64 {
        self.state.tick
    }

    /// The sum of those steps, in seconds: the clock that samples are stamped on.
    pub fn time(&self) -> f64 {
        self.state.time
    }

    /// How its steered characters walk.
    pub fn movement(&self) -> Movement {
        self.state.movement
    }

    /// How many threads share a step that is called from here.
    pub fn threads(&self) -> usize {
        self.workers.count()
    }

    /// The instruction set in use.
    pub fn simd(&self) -> SimdLevel {
        self.workers.level.name()
    }

    /// A hash of all the simulation's state and of every event so far, to compare runs by.
    /// It holds within one version of Teem.
    pub fn state_hash(&self) -> u64 {
        let (state, mut digest) = (&self.state, Digest::new());
        let pending = event::fold(state.history, &state.pending);
        for word in [
            state.seed,
            state.tick,
            state.time.to_bits(),
            state.spawned,
            state.ticket.into(),
            pending,
        ] {
            digest.update(&word.to_le_bytes());
        }
        digest.update(format!("{:?}", state.barriers).as_bytes());
        let animations = state.repertoires.iter().flat_map(|repertoire| &repertoire.animations);
        animations
            .filter(|bound| bound.clip.is_none())
            .for_each(|bound| digest.update(bound.info.name.as_bytes()));
        snapshot::digest(&state.services(), &mut digest);
        snapshot::digest(&state.planner.save(), &mut digest);
        state.slots.digest(&mut digest);
        state.tables.iter().for_each(|table| table.digest(&mut digest));
        digest.digest()
    }
}

impl State {
    #[inline]
    pub(crate) fn body_of(&self, handle: Handle) -> Option<Body> {
        let Location { table, row } = self.slots.find(handle).ok()?;
        Some(self.tables[table as usize].bodies.get(row as usize))
    }

    /// The index of a kind's first table.
    pub(crate) fn first_table(&self, kind: KindId) -> Result<usize, Error> {
        let first = kind.0 as usize * 2;
        (first < self.tables.len())
            .then_some(first)
            .ok_or_else(|| invalid("the kind", "is not of this world"))
    }
}
