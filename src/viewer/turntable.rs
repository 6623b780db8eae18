//! One character alone, and its clips.

use std::path::Path;

use crate::{
    Animation, Character, CharacterSettings, ClipInfo, Command, Error, Handle, LoadError, Loader,
    Machine, Playback, ScenarioError, Spawn, World, WorldSettings,
};

/// Radians a second.
const SPIN: f32 = 0.4;

pub(super) struct Turntable {
    pub world: World,
    pub handle: Handle,
    pub warnings: Vec<String>,
    pub clips: Vec<ClipInfo>,
    /// The one that is chosen, and how far through it the character is, from 0 to 1.
    pub clip: Option<usize>,
    pub phase: f32,
    pub spins: bool,
    heading: f32,
    /// The name of the animation that it has.
    playing: Option<String>,
}

impl Turntable {
    pub const DT: f32 = 1.0 / 30.0;

    pub fn new(
        path: &Path,
        settings: &CharacterSettings,
        loader: &Loader,
    ) -> Result<Self, ScenarioError> {
        let unfit = |error: Error| LoadError::new(path, "", error);
        let model = loader.load_model(path)?;
        let character = Character::new(&model, settings).map_err(unfit)?;
        let mut alone = WorldSettings::default();
        alone.threads = 1;
        let mut world = World::new(&alone).map_err(unfit)?;
        let kind = world.add_kind(&character, &Machine::travel()).map_err(unfit)?;
        let handle = world.spawn(kind, [Spawn::at([0.0; 3]).scale(1.0)]).map_err(unfit)?[0];
        let idle = character
            .actions()
            .iter()
            .find(|action| action.name == "idle")
            .and_then(|action| action.clip_index);
        let clips = model.clips();
        let warnings = model.warnings().iter().chain(character.notes()).cloned().collect();
        let clip = idle.or((!clips.is_empty()).then_some(0));
        let mut turntable = Self {
            world,
            handle,
            warnings,
            clips,
            clip,
            phase: 0.0,
            spins: true,
            heading: 0.0,
            playing: None,
        };
        turntable.step().map_err(unfit)?;
        Ok(turntable)
    }

    /// Goes on from where the one that it replaces was.
    pub fn succeed(&mut self, old: &Self) {
        let name = old.clip.map(|clip| &old.clips[clip].name);
        self.clip = self.clips.iter().position(|clip| Some(&clip.name) == name).or(self.clip);
        self.phase = old.phase;
        self.spins = old.spins;
        self.heading = old.heading;
    }

    /// Poses it at the chosen clip and phase.
    pub fn show(&mut self) -> Result<(), Error> {
        let Some(clip) = self.clip else { return Ok(()) };
        // By its index, as clips may have one name or none.
        let name = format!("clip {clip}");
        let kind = self.world.status(self.handle)?.kind;
        let frames = |world: &World| {
            Ok::<_, Error>(
                world
                    .animations(kind)?
                    .find(|animation| animation.name == name)
                    .map(|animation| animation.frames),
            )
        };
        if frames(&self.world)?.is_none() {
            self.world.add_animation(kind, &Animation::new(&name, clip.to_string()))?;
        }
        let frame = self.phase.min(0.9999) * frames(&self.world)?.unwrap_or(1) as f32;
        let mut animate = self.world.animate(self.handle)?;
        if let Some(old) = self.playing.replace(name.clone())
            && old != name
        {
            animate.remove(&old)?;
        }
        animate.play(&name, Playback::pose(frame))?;
        animate.set_weight(&name, 1.0)
    }

    pub fn step(&mut self) -> Result<(), Error> {
        self.heading =
            (self.heading + if self.spins { SPIN * Self::DT } else { 0.0 }) % std::f32::consts::TAU;
        self.world.apply(self.handle, Command::Face(self.heading))?;
        self.world.step(Self::DT)?;
        // After the step, so that frames between ticks come from the old phase.
        self.phase = self.clip.map_or(0.0, |clip| {
            (self.phase + Self::DT / self.clips[clip].duration.max(Self::DT)).fract()
        });
        self.show()
    }
}
