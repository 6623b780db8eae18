//! Clips that are read and baked on another thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use crossbeam::channel::{Receiver, Sender, bounded, unbounded};
use teem_table::error::{Error, check_range};
use teem_table::workers::Joins;

use super::{Animation, Bound};
use crate::character::{self, Character};
use crate::model::{self, Binding, Model, check_frame_rate};
use crate::pose::BakedClip;

/// What is known of clip files before they are read, so that they can be played while they load.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Preloads(Vec<(String, f32, usize)>);

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

impl Preloads {
    /// Lists a file, by its name without folder or extension, with its frames a second (0.01 to 10,000)
    /// and its number of frames (1 to a million).
    pub fn add(
        &mut self,
        name: impl Into<String>,
        frame_rate: f32,
        frames: usize,
    ) -> Result<(), Error> {
        check_frame_rate("the frame rate", frame_rate)?;
        check_range("the number of frames", frames as f32, 1.0, 1e6)?;
        self.0.push((name.into(), frame_rate, frames));
        Ok(())
    }

    /// Appends another table. Where both list a file, this one's entry counts.
    pub fn merge(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    #[doc(hidden)]
    pub fn find(&self, name: &str) -> Option<(f32, usize)> {
        self.0.iter().find(|entry| entry.0 == name).map(|entry| (entry.1, entry.2))
    }
}

/// Where `World::load_animation` gets its clip.
pub struct ClipLoad {
    #[doc(hidden)]
    pub stem: String,
    read: Box<dyn FnOnce() -> Result<Model, String> + Send>,
    binding: Binding,
    #[doc(hidden)]
    pub at_once: bool,
    #[doc(hidden)]
    pub tick: Option<u64>,
}

impl std::fmt::Debug for ClipLoad {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "ClipLoad({:?})", self.stem)
    }
}

/// What a load comes to.
pub type Loaded = Result<(Bound, BakedClip), Error>;

impl ClipLoad {
    /// The model that `read` makes of the file at `path`, as in `ClipLoad::new("wave.glb", teem::load_gltf)`.
    pub fn new<E: std::fmt::Display>(
        path: impl AsRef<Path>,
        read: impl FnOnce(std::path::PathBuf) -> Result<Model, E> + Send + 'static,
    ) -> Self {
        let path = path.as_ref().to_owned();
        Self {
            stem: stem(&path),
            read: Box::new(|| read(path).map_err(|error| error.to_string())),
            binding: Binding::default(),
            at_once: false,
            tick: None,
        }
    }

    /// How its joints are matched to the character's. Default: by name.
    pub fn binding(self, binding: Binding) -> Self {
        Self { binding, ..self }
    }

    /// Loads it before the call returns, even if it is in the preload table.
    pub fn at_once(self) -> Self {
        Self { at_once: true, ..self }
    }

    /// Takes it in at the step that starts at this tick, which waits for it if it
    /// must. That makes a run repeat. Dropping the world waits for it too. By default the first step that finds it ready takes it.
    pub fn at_tick(self, tick: u64) -> Self {
        Self { tick: Some(tick), ..self }
    }

    #[doc(hidden)]
    pub fn run(self, character: &Character, animation: &Animation) -> Loaded {
        let source = (self.read)().map_err(Error::Load)?;
        let source = model::data(&source);
        let target = &character::data(character).model;
        let clips = std::slice::from_ref(&source.clips[animation.find_clip(source)?]);
        let bound = self.binding.bind(source, clips, target, &mut Vec::new())?;
        Bound::bake(character, animation, &bound[0])
    }
}

type Job = Box<dyn FnOnce() + Send>;

/// One thread, started when it is first needed. It ends when this is dropped, after any load that is under way.
#[derive(Default)]
pub struct Loader {
    jobs: Option<(Sender<Job>, Receiver<Job>)>,
    thread: Joins,
    /// Each load that is not done holds a clone, unless it has a tick.
    busy: Arc<()>,
}

impl Drop for Loader {
    fn drop(&mut self) {
        if let Some((_, waiting)) = self.jobs.take() {
            waiting.try_iter().for_each(drop);
        }
        // A reader that no step would have waited for may take any time.
        if Arc::strong_count(&self.busy) > 1 {
            self.thread.0.clear();
        }
    }
}

impl Loader {
    /// Queues a load. Where there can be no thread it is done at once, and is still taken in at its tick.
    pub fn start(
        &mut self,
        load: ClipLoad,
        character: Character,
        animation: Animation,
    ) -> Receiver<Loaded> {
        let (sender, receiver) = bounded(1);
        let busy = load.tick.is_none().then(|| self.busy.clone());
        // A reader that panics drops the sender, which reads as a failure.
        let job = move || {
            _ = catch_unwind(AssertUnwindSafe(|| {
                let loaded = load.run(&character, &animation);
                drop(busy);
                _ = sender.send(loaded);
            }))
        };
        match self.queue() {
            Some(queue) => _ = queue.send(Box::new(job)),
            None => job(),
        }
        receiver
    }

    fn queue(&mut self) -> Option<&Sender<Job>> {
        if self.jobs.is_none() {
            let (sender, waiting) = unbounded::<Job>();
            let jobs = waiting.clone();
            let named = std::thread::Builder::new().name("teem loader".into());
            self.thread.0.push(named.spawn(|| jobs.into_iter().for_each(|job| job())).ok()?);
            self.jobs = Some((sender, waiting));
        }
        self.jobs.as_ref().map(|(sender, _)| sender)
    }
}
