//! A scenario, running.

use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use web_time::Instant;

use super::analysis::Tally;
use super::characters::Characters;
use super::feeds::Feeds;
use super::inflow::GroupInflow;
use super::items::Items;
use super::looks::Look;
use super::mix::Mix;
use super::orders::{Orders, Recipients};
use super::race::Race;
#[cfg(feature = "lua")]
use super::scripted::Scripted;
use super::snapshot::Choices;
use super::timetable::Timetable;
use super::{Overrides, Scenario, ScenarioError};
use crate::studies::{Survey, Trajectories};
use crate::{
    Character, Error, Event, Handle, KindId, Model, Readiness, Spawn, SpriteBatch, Timeline, World,
};

/// How long a simulation's own passes took in the last step.
#[derive(Clone, Copy, Default)]
pub(super) struct OwnTimes {
    feeds: Duration,
    scripts: Duration,
    looks: Duration,
}

/// A [`World`] filled from a [`Scenario`], with whatever else the scenario needs stepped.
///
/// ```
/// use teem::{Overrides, Scenario, Simulation};
///
/// let text = "[[group]]\npositions = [[0, 0], [2, 0]]\ndirection = [0, 1]";
/// let mut simulation = Simulation::new(&Scenario::parse(text, "pair.toml")?, &Overrides::default())?;
/// for _ in 0..30 {
///     simulation.step()?;
/// }
/// assert!(simulation.world().statuses().all(|person| person.position[2] > 0.9));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Simulation {
    pub(crate) scenario: Scenario,
    pub(super) choices: Choices,
    /// Each that was read, with its hash.
    pub(super) files: Vec<(PathBuf, u64)>,
    /// Those of its lines and zones.
    pub(super) warnings: Vec<String>,
    pub(super) world: World,
    pub(super) handles: Vec<Handle>,
    /// For each group, its places among the handles, and who is of which kind.
    pub(super) members: Vec<Range<usize>>,
    pub(super) mixes: Vec<Mix>,
    pub(super) characters: Characters,
    pub(super) items: Items,
    pub(super) kinds: Vec<KindId>,
    pub(super) orders: Orders,
    pub(super) inflows: Vec<GroupInflow>,
    pub(super) timetable: Timetable,
    pub(super) feeds: Option<Feeds>,
    pub(super) race: Race,
    /// One that has measured nothing yet.
    pub(super) survey: Survey,
    pub(super) looks: Vec<Look>,
    #[cfg(feature = "lua")]
    pub(super) scripted: Option<Scripted>,
    pub(super) times: OwnTimes,
    pub(super) timeline: Option<Timeline>,
    /// What the longest [`Analysis`](super::Analysis) of it has counted, for a snapshot to hold.
    pub(super) tally: Option<Tally>,
}

impl std::fmt::Debug for Simulation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Simulation({:?})", self.world)
    }
}

impl Simulation {
    /// Loads the scenario's level and characters, and places its groups.
    pub fn new(scenario: &Scenario, overrides: &Overrides) -> Result<Self, ScenarioError> {
        let (simulation, files) =
            overrides.loader.record(|loader| Self::start(scenario, overrides, loader));
        Ok(Self { files, ..simulation? })
    }

    /// Advances by one tick of the scenario's rate.
    pub fn step(&mut self) -> Result<(), Error> {
        let dt = 1.0 / self.scenario.file.tick_rate;
        let now = self.world.time() + f64::from(dt) / 2.0;
        self.change_barriers(now)?;
        for inflow in &mut self.inflows {
            let group = &self.scenario.file.groups[inflow.group];
            inflow.step(group, &mut self.world, &mut self.handles, dt)?;
        }
        if self.feeds.is_some() {
            self.times.feeds = self.timed("feeds", |simulation| simulation.run_feeds(dt))?;
        }
        self.give_orders(now)?;
        self.world.step(dt)?;
        self.items.judge(&mut self.world, self.choices.seed)?;
        self.race.judge(&mut self.world)?;
        #[cfg(feature = "lua")]
        if self.scripted.is_some() {
            self.times.scripts = self.timed("scripts", |simulation| simulation.run_scripts(dt))?;
        }
        if !self.looks.is_empty() {
            self.times.looks = self.timed("looks", Self::choose_looks)?;
        }
        Ok(())
    }

    /// Runs a pass of its own, and tells how long that took.
    fn timed(
        &mut self,
        name: &'static str,
        pass: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<Duration, Error> {
        let clock = self.world.pass_clock();
        let began = Instant::now();
        let start = clock();
        pass(self)?;
        if let Some(timeline) = &self.timeline {
            timeline.record(name, began);
        }
        Ok(clock().saturating_sub(start))
    }

    fn change_barriers(&mut self, now: f64) -> Result<(), Error> {
        for change in self.timetable.due(now, self.world.tick()) {
            self.world.set_barrier(change.barrier, change.closes)?;
            if let Some(feeds) = &mut self.feeds {
                feeds.server.set_barrier(change.barrier, change.closes)?;
            }
        }
        Ok(())
    }

    fn run_feeds(&mut self, dt: f32) -> Result<(), Error> {
        let Some(feeds) = &mut self.feeds else { return Ok(()) };
        feeds.step(&mut self.world, dt)?;
        self.items.judge(&mut feeds.server, !self.choices.seed)
    }

    pub(super) fn give_orders(&mut self, now: f64) -> Result<(), Error> {
        let mut recipients = Recipients {
            world: &mut self.world,
            feeds: self.feeds.as_mut(),
            handles: &self.handles,
            items: &self.items,
        };
        self.orders.step(&mut recipients, now)
    }

    fn choose_looks(&mut self) -> Result<(), Error> {
        for look in &mut self.looks {
            look.dress(&mut self.world, &self.handles);
        }
        Ok(())
    }

    /// What its trees and scripts draw, as seen from `eye`, a [share](crate::View::between) from 0 to 1 of the way through the last step.
    pub fn sprites(&self, eye: impl Into<[f32; 3]>, share: f32) -> Vec<SpriteBatch> {
        let eye = eye.into();
        let scale = self.scenario.file.pixels_per_metre.recip();
        let batches = self
            .looks
            .iter()
            .filter_map(|look| look.sprites(&self.world, &self.handles, eye, share, scale));
        #[cfg(feature = "lua")]
        let batches = batches.chain(
            self.scripts().into_iter().flat_map(|scripts| scripts.sprites(&self.world, share)),
        );
        batches.collect()
    }

    /// What it is of.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// The files that it was made from, besides its scenario's own.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.0.as_path())
    }

    /// Its items.
    pub fn items(&self) -> impl Iterator<Item = &crate::Item> {
        self.items.all.iter().map(|loaded| &loaded.item)
    }

    /// The seed that it runs with.
    pub fn seed(&self) -> u64 {
        self.choices.seed
    }

    /// The world.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The world, to change between steps.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Everyone in the scenario, in the order of its groups: id 1 comes first. The handle of one who
    /// has left, or has yet to come, is stale.
    pub fn handles(&self) -> &[Handle] {
        &self.handles
    }

    /// As [`World::spawn`], but they get the next ids, and so are in its trajectories and [records](super::Records).
    pub fn spawn(
        &mut self,
        kind: KindId,
        spawns: impl IntoIterator<Item = Spawn>,
    ) -> Result<Vec<Handle>, Error> {
        let handles = self.world.spawn(kind, spawns)?;
        self.handles.extend(&handles);
        Ok(handles)
    }

    /// Where each of its people is, if it is in the world.
    pub fn positions(&self) -> impl Iterator<Item = Option<[f32; 3]>> {
        self.handles
            .iter()
            .map(|&handle| self.world.status(handle).ok().map(|status| status.position))
    }

    /// Writes the header of [PedPy's text format](Trajectories).
    pub fn write_trajectory_header(&self, writer: impl Write) -> io::Result<()> {
        Trajectories::write_header(writer, self.scenario.tick_rate())
    }

    /// Writes everyone's position now as [one frame](Trajectories::write_frame_of) of that format, with their ids in the
    /// scenario. Buffer the writer.
    pub fn write_trajectory_frame(&self, writer: impl Write) -> io::Result<()> {
        Trajectories::write_frame_of(writer, &self.world, (1..).zip(self.handles.iter().copied()))
    }

    /// How many of them have yet to come.
    pub fn still_to_come(&self) -> usize {
        self.inflows.iter().map(|inflow| inflow.inflow.progress.still_to_come).sum()
    }

    /// Whether it had people, and all of them have come and left.
    pub fn is_over(&self) -> bool {
        self.world.is_empty() && self.still_to_come() == 0 && !self.handles.is_empty()
    }

    /// As [`Self::is_over`], but fed groups count as gone once they have left the server, though their twins may linger.
    pub(super) fn have_all_left(&self) -> bool {
        let Some(feeds) = &self.feeds else { return self.is_over() };
        feeds.server.is_empty()
            && self.still_to_come() == 0
            && self.world.statuses().all(|status| feeds.original_of(status.handle).is_some())
    }

    /// Each distinct character, with its model and that model's file, if it has one.
    #[doc(hidden)]
    pub fn characters(&self) -> impl Iterator<Item = (Option<&Path>, &Model, &Character)> {
        self.characters
            .all
            .iter()
            .filter(|loaded| loaded.built_in.is_none())
            .map(|loaded| (loaded.path.as_deref(), &loaded.model, &loaded.character))
    }

    /// What its files were warned of, and what has gone wrong so far in scripts and in loads in the background.
    pub fn warnings(&self) -> Vec<String> {
        let animations = self.kinds.iter().flat_map(|&kind| self.world.animations(kind)).flatten();
        let failures = animations.filter_map(|animation| match &animation.readiness {
            Readiness::Failed(error) => Some(format!("{:?} did not load: {error}", animation.name)),
            _ => None,
        });
        let doubts = self.scenario.behaviours().enumerate().flat_map(|(index, (_, machine))| {
            machine.warnings().into_iter().map(move |warning| {
                self.scenario.source.item_error("behaviour", index, "name", warning).to_string()
            })
        });
        let mut warnings: Vec<String> = self
            .characters
            .all
            .iter()
            .flat_map(|loaded| loaded.warnings.iter().cloned())
            .chain(self.items.warnings.iter().cloned())
            .chain(self.warnings.iter().cloned())
            .chain(doubts)
            .chain(failures)
            .chain(self.world.level().into_iter().flat_map(|level| level.warnings().to_vec()))
            .chain(self.looks.iter().flat_map(|look| look.warnings.clone()))
            .collect();
        #[cfg(feature = "lua")]
        warnings.extend(self.scripts().into_iter().flat_map(|scripts| scripts.problems()));
        warnings.dedup();
        warnings
    }

    /// The last step's events, and whether each is from the server of the feeds.
    pub(super) fn events(&self) -> impl Iterator<Item = (bool, &Event)> {
        let on_server = self.feeds.iter().flat_map(|feeds| feeds.server.events());
        self.world
            .events()
            .iter()
            .map(|event| (false, event))
            .chain(on_server.map(|event| (true, event)))
    }

    /// As [`World::pass_times`], between `"feeds"` and `"scripts"` and `"looks"`, where the scenario has those.
    pub fn pass_times(&self) -> impl Iterator<Item = (&'static str, Duration)> + use<> {
        let feeds = self.feeds.is_some().then_some(("feeds", self.times.feeds));
        let scripts =
            self.scenario.file.script.is_some().then_some(("scripts", self.times.scripts));
        let looks = (!self.looks.is_empty()).then_some(("looks", self.times.looks));
        feeds.into_iter().chain(self.world.pass_times()).chain(scripts).chain(looks)
    }

    /// As [`World::set_pass_clock`], for its own passes too.
    pub fn set_pass_clock(&mut self, clock: fn() -> Duration) {
        self.world.set_pass_clock(clock);
    }

    /// Whether a call of a script was stopped for running away, so that the run has not done what it says.
    pub fn was_script_stopped(&self) -> bool {
        #[cfg(feature = "lua")]
        return self.scripts().is_some_and(|scripts| scripts.were_stopped());
        #[cfg(not(feature = "lua"))]
        false
    }

    /// As [`World::set_timeline`], with its own passes too.
    pub fn set_timeline(&mut self, timeline: Option<Timeline>) {
        self.world.set_timeline(timeline.clone());
        if let Some(feeds) = &mut self.feeds {
            feeds.server.set_timeline(timeline.clone());
        }
        self.timeline = timeline;
    }

    /// As [`World::state_hash`], with the server of the feeds and the scripts included.
    pub fn state_hash(&self) -> u64 {
        let hash = self.world.state_hash();
        #[cfg(feature = "lua")]
        let hash = hash ^ self.scripts().map_or(0, |scripts| scripts.state_hash());
        hash ^ self.feeds.as_ref().map_or(0, |feeds| feeds.server.state_hash().rotate_left(1))
    }
}
