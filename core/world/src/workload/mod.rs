//! Crowds that keep one kernel busy. `teem bench`, the kernel benches and the peer benches share them.

pub mod network;
pub mod posing;
pub mod walking;

use std::time::Duration;
pub use teem_table::workers::wall_clock;

use posing::Load;
use teem_animation::{Action, Character, Layering, Model};
use teem_navigation::Trap;
use teem_table::random::Random;
use teem_table::{Error, Handle};

use crate::{
    Command, Item, ItemInput, ItemSettings, KindId, Machine, Spawn, State, View, World,
    WorldSettings,
};

/// Seconds in a tick.
pub const DT: f32 = 1.0 / 30.0;

/// Takes the number of characters, and for those that pose, a model other than the built-in person.
type Builder = fn(&WorldSettings, usize, Option<&Model>) -> Result<Workload, Error>;

/// The name of each workload, what it is, and how to build it.
pub const ALL: [(&str, &str, Builder); 12] = [
    ("pose-1-clip", "everyone plays one clip", |settings, count, model| {
        posed(settings, count, model, Load::OneClip)
    }),
    ("pose-2-clips", "everyone blends two clips", |settings, count, model| {
        posed(settings, count, model, Load::TwoClips)
    }),
    ("pose-compact", "one clip, in the compact form", |settings, count, model| {
        let full = posed(settings, count, model, Load::OneClip)?;
        Ok(Workload { view: full.view.map(View::compact), ..full })
    }),
    ("pose-camera", "one clip, in the detail that a camera sees", |settings, count, model| {
        Ok(Workload { view: Some(camera(count)), ..posed(settings, count, model, Load::OneClip)? })
    }),
    ("pose-shared", "the same, with the far crowd sharing poses", |settings, count, model| {
        let view = Some(camera(count).share_poses());
        Ok(Workload { view, ..posed(settings, count, model, Load::OneClip)? })
    }),
    ("pose-layered", "a clip, an upper-body layer and a head tracker", |settings, count, model| {
        posed(settings, count, model, Load::Layered(Layering::Over))
    }),
    ("avoid", "one person a square metre, going opposite ways", |settings, count, _| {
        walking::crowd(settings, count)
    }),
    ("traps", "that crowd, with a trap of 3 m round one in ten", |settings, count, _| {
        trapped(settings, count, 3.0)
    }),
    ("machines", "a state machine whose inputs keep changing", |settings, count, _| {
        machines(settings, count)
    }),
    ("items", "rifles whose triggers keep changing", |settings, count, _| items(settings, count)),
    ("filter", "samples at 10 Hz with loss, vehicles and gaps", |settings, count, _| {
        network::crowd(settings, count, true).map(|crowd| crowd.0)
    }),
    ("matcher", "people who start and stop waving", |settings, count, _| matcher(settings, count)),
];

/// What the game does between two ticks.
type Stimulus = Box<dyn FnMut(&mut World) -> Result<(), Error> + Send>;

/// A world in which only some passes run.
pub struct Workload {
    /// It is for reading and posing. Step it with [`Self::step`].
    pub world: World,
    /// How it is meant to be posed after each step, if at all.
    pub view: Option<View<'static>>,
    passes: &'static [&'static str],
    stimulus: Stimulus,
}

impl Workload {
    fn new(world: World, passes: &'static [&'static str]) -> Self {
        Self { world, view: None, passes, stimulus: Box::new(|_| Ok(())) }
    }

    /// Before each tick, gives a command to one character in `every`, at random.
    fn prodded(
        self,
        handles: Vec<Handle>,
        every: usize,
        command: impl Fn(&mut Random) -> Command + Send + 'static,
    ) -> Self {
        let mut random = Random(1);
        let stimulus = move |world: &mut World| {
            (0..handles.len().div_ceil(every)).try_for_each(|_| {
                world.apply(handles[random.below(handles.len())], command(&mut random))
            })
        };
        Self { stimulus: Box::new(stimulus), ..self }
    }

    /// Takes a tick, and tells how long its passes took.
    pub fn step(&mut self) -> Result<Duration, Error> {
        (self.stimulus)(&mut self.world)?;
        self.world.step_passes(DT, |name| name == "events" || self.passes.contains(&name))?;
        Ok(self.pass_times().map(|pass| pass.1).sum())
    }

    /// How long each of its passes took in the last tick.
    pub fn pass_times(&self) -> impl Iterator<Item = (&'static str, Duration)> + use<> {
        let passes = self.passes;
        self.world.pass_times().filter(move |pass| passes.contains(&pass.0))
    }
}

/// The place of one character in a square of `count`, a metre apart.
fn spot(index: usize, count: usize) -> [f32; 3] {
    let side = count.isqrt().max(1);
    [(index % side) as f32, 0.0, (index / side) as f32]
}

/// From a game's height over the edge of that square. It leaves nobody out, so that its times compare with those of everyone.
fn camera(count: usize) -> View<'static> {
    let middle = count.isqrt() as f32 / 2.0;
    View::camera([middle, 12.0, -10.0], [middle, 0.0, 60.0], 0.6, [1920, 1080])
        .margin(f32::INFINITY)
}

fn world_of(
    settings: &WorldSettings,
    character: &Character,
    machine: &Machine,
) -> Result<(World, KindId), Error> {
    let mut world = World::new(settings)?;
    let kind = world.add_kind(character, machine)?;
    Ok((world, kind))
}

fn standing(
    settings: &WorldSettings,
    character: &Character,
    machine: &Machine,
    count: usize,
) -> Result<(World, Vec<Handle>), Error> {
    let (mut world, kind) = world_of(settings, character, machine)?;
    let handles = world.spawn(kind, (0..count).map(|index| Spawn::at(spot(index, count))))?;
    Ok((world, handles))
}

fn posed(
    settings: &WorldSettings,
    count: usize,
    model: Option<&Model>,
    load: Load,
) -> Result<Workload, Error> {
    posing::crowd(settings, count, &model.cloned().unwrap_or_else(Model::person), load)
}

/// The walking crowd, with a trap of this radius round every tenth.
pub fn trapped(settings: &WorldSettings, count: usize, radius: f32) -> Result<Workload, Error> {
    let mut world = walking::crowd(settings, count)?.world;
    let owners: Vec<_> = world.statuses().step_by(10).map(|status| status.handle).collect();
    owners
        .into_iter()
        .try_for_each(|owner| world.add_trap(Trap::around(owner, radius)).map(drop))?;
    Ok(Workload::new(world, &["neighbours", "avoidance", "motion", "traps"]))
}

const LOADED: u8 = 0;
const AMMUNITION: u8 = 1;
const TRIGGER: u8 = 2;

/// A weapon as a plain machine. Its states last a few ticks.
pub fn weapon() -> Result<Machine, Error> {
    Machine::new([
        State::new("draw").timeout(0.5).then("ready"),
        State::new("ready")
            .when(LOADED, false, "reload")
            .when(AMMUNITION, false, "empty")
            .when(TRIGGER, true, "fire"),
        State::new("fire").timeout(0.15).then("recover"),
        State::new("recover")
            .timeout(0.25)
            .then("ready")
            .interruptible()
            .when(LOADED, false, "reload"),
        State::new("reload").timeout(1.5).set_input(LOADED, true).then("ready"),
        State::new("empty").when(AMMUNITION, true, "reload").when(TRIGGER, true, "click"),
        State::new("click").timeout(0.5).then("empty"),
    ])
}

/// One in this many has an input of the [`weapon`] changed in each tick.
pub const WEAPON_CHANGES: usize = 16;

/// An input of the [`weapon`], and its new value. Triggers are held a third of the time, for about a second.
pub fn weapon_input(random: &mut Random) -> (u8, bool) {
    let chance = random.unit();
    match random.below(10) {
        0 => (LOADED, false),
        1 => (AMMUNITION, chance < 0.9),
        _ => (TRIGGER, chance < 0.33),
    }
}

fn machines(settings: &WorldSettings, count: usize) -> Result<Workload, Error> {
    let (world, handles) = standing(settings, &Character::person(), &weapon()?, count)?;
    Ok(Workload::new(world, &["machines"]).prodded(handles, WEAPON_CHANGES, |random| {
        let (bit, value) = weapon_input(random);
        Command::SetInput(bit, value)
    }))
}

fn items(settings: &WorldSettings, count: usize) -> Result<Workload, Error> {
    let (mut world, handles) = standing(settings, &Character::person(), &Machine::travel(), count)?;
    let rifle = world.add_item(&Item::new(ItemSettings::rifle())?);
    handles.iter().try_for_each(|&handle| world.apply(handle, Command::Mount(0, Some(rifle))))?;
    Ok(Workload::new(world, &["items", "queue"]).prodded(handles, WEAPON_CHANGES, |random| {
        Command::SetItemInput(0, ItemInput::Trigger, random.unit() < 0.33)
    }))
}

fn matcher(settings: &WorldSettings, count: usize) -> Result<Workload, Error> {
    let (world, handles) = standing(settings, &Character::person(), &Machine::travel(), count)?;
    Ok(Workload::new(world, &["matcher"]).prodded(handles, 120, |random| {
        Command::SetCapabilities(if random.unit() < 0.5 { Action::WAVE } else { 0 })
    }))
}
