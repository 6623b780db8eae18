//! The animations that one kind can play in one world. More can be added while it runs.

use std::sync::atomic::{AtomicU64, Ordering};

use teem_table::error::{Error, invalid, unknown};

use super::{Animation, Control, Preloads};
use crate::character::{self, Character};
use crate::model::{Clip, FrameBudget};
use crate::pose::{BakedClip, Layering, Rig};

/// Whether an animation has its clip.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Readiness {
    /// It has.
    Ready,
    /// It can be played, but does not show yet.
    Loading,
    /// It never will, for this reason.
    Failed(Error),
}

/// An animation that a kind can play.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AnimationInfo {
    /// What it is called.
    pub name: String,
    /// How many frames one loop lasts.
    pub frames: usize,
    /// Frames a second.
    pub frame_rate: f32,
    /// Whether it has its clip.
    pub readiness: Readiness,
}

/// An animation, ready for controls.
#[derive(Clone, Debug)]
pub struct Bound {
    /// What users are told of it.
    pub info: AnimationInfo,
    /// Its index in the rig, once it is ready.
    pub clip: Option<u32>,
    /// Whether its last key is only a copy of its first.
    pub is_cycle: bool,
    /// Its weight at each joint and slider, unless all are 1.
    pub mask: Option<Vec<f32>>,
    /// How it combines with the others.
    pub layering: Layering,
}

impl Bound {
    /// An animation's clip, cut and baked.
    pub fn bake(
        character: &Character,
        animation: &Animation,
        source: &Clip,
    ) -> Result<(Self, BakedClip), Error> {
        let data = character::data(character);
        let clip = animation.cut(source)?;
        FrameBudget::new(&[&data.model]).spend(&clip)?;
        let mask = animation.mask.resolve(&data.model, &clip)?;
        let is_cycle = clip.cycle.is_some();
        let duration = clip.duration();
        let baked = BakedClip::new(&data.rig, clip, mask.as_deref(), animation.layering);
        let frame_rate = baked.frames as f32 / duration.max(1e-3);
        let info = AnimationInfo {
            name: animation.name.clone(),
            frames: baked.frames,
            frame_rate,
            readiness: Readiness::Ready,
        };
        Ok((Self { info, clip: None, is_cycle, mask, layering: animation.layering }, baked))
    }

    /// Whether its mask has this joint or slider.
    pub fn covers(&self, part: usize) -> bool {
        self.mask.as_ref().is_none_or(|mask| mask[part] > 0.0)
    }

    /// Whether they cannot both have weight while clips are exclusive.
    fn competes_with(&self, other: &Self) -> bool {
        let parts =
            [self, other].into_iter().find_map(|bound| bound.mask.as_ref()).map_or(1, Vec::len);
        self.layering == Layering::Mix
            && other.layering == Layering::Mix
            && (0..parts).any(|part| self.covers(part) && other.covers(part))
    }
}

/// A kind's character, and the animations that it has been given since.
#[derive(Clone)]
pub struct Repertoire {
    /// No other in this process has it, so that a cache of poses can tell whose clips it holds.
    pub identity: u64,
    /// As the kind was made with.
    pub character: Character,
    /// The character's, with those animations baked in.
    pub rig: Rig,
    /// In the order in which they were given or first played.
    pub animations: Vec<Bound>,
    /// What is known of files before they load.
    pub preloads: Preloads,
    /// Those that were given as cuts of the character's own clips, to bake again for another character.
    pub added: Vec<Animation>,
    /// Whether any was given from another file, which cannot be read again.
    pub has_foreign: bool,
}

impl Repertoire {
    /// Holds a place for an animation whose clip is still loading.
    pub fn put_awaited(
        &mut self,
        index: usize,
        animation: &Animation,
        frames: usize,
        frame_rate: f32,
    ) -> Result<(), Error> {
        let model = &character::data(&self.character).model;
        let mask = animation.mask.without_keys().resolve(model, &Clip::default())?;
        let info = AnimationInfo {
            name: animation.name.clone(),
            frames,
            frame_rate,
            readiness: Readiness::Loading,
        };
        self.put(
            index,
            Bound { info, clip: None, is_cycle: true, mask, layering: animation.layering },
        );
        Ok(())
    }

    /// With no animations yet.
    pub fn new(character: &Character) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let identity = MADE.fetch_add(1, Ordering::Relaxed);
        let rig = character::data(character).rig.clone();
        Self {
            identity,
            character: character.clone(),
            rig,
            animations: Vec::new(),
            preloads: Preloads::default(),
            added: Vec::new(),
            has_foreign: false,
        }
    }

    /// The animation of a [`Control`] that is in use.
    #[inline]
    pub fn of(&self, control: &Control) -> &Bound {
        &self.animations[control.animation as usize - 1]
    }

    /// The index of an animation that is bound already.
    pub fn find(&self, name: &str) -> Result<usize, Error> {
        let names = || self.animations.iter().map(|bound| bound.info.name.as_str());
        names().position(|known| known == name).ok_or_else(|| unknown("animation", name, names()))
    }

    /// The same, after binding the character's animation or clip of that name if need be.
    pub fn find_or_bind(&mut self, name: &str) -> Result<usize, Error> {
        if let Some(index) = self.animations.iter().position(|bound| bound.info.name == name) {
            return Ok(index);
        }
        let animation = character::data(&self.character).animation(name);
        self.bind(&animation)
    }

    /// Bakes an animation, and gives its index.
    pub fn bind(&mut self, animation: &Animation) -> Result<usize, Error> {
        let index = self.place_for(&animation.name)?;
        let model = &character::data(&self.character).model;
        let baked =
            Bound::bake(&self.character, animation, &model.clips[animation.find_clip(model)?])?;
        self.put_baked(index, baked);
        Ok(index)
    }

    /// The index for a new animation. It takes the place of one that failed.
    pub fn place_for(&self, name: &str) -> Result<usize, Error> {
        self.rig.check_room()?;
        match self.find(name) {
            Ok(index) if matches!(self.animations[index].info.readiness, Readiness::Failed(_)) => {
                Ok(index)
            }
            Ok(_) => Err(invalid(format!("animation {name:?}"), "has been added already")),
            Err(_) => Ok(self.animations.len()),
        }
    }

    /// Stores an animation at an index, which may be the next.
    pub fn put(&mut self, index: usize, bound: Bound) {
        match self.animations.get_mut(index) {
            Some(place) => *place = bound,
            None => self.animations.push(bound),
        }
    }

    /// The same, with a clip that was baked elsewhere.
    pub fn put_baked(&mut self, index: usize, (bound, baked): (Bound, BakedClip)) {
        let clip = Some(self.rig.insert(baked));
        self.put(index, Bound { clip, ..bound });
    }

    /// Stops the controls before `index` that compete with that one, and takes their weight. Until its own clip
    /// is there, it leaves those that show.
    pub fn evict(&self, controls: &mut [Control], index: usize) {
        let own = self.of(&controls[index]);
        for other in controls[..index].iter_mut().filter(|other| other.weight != 0.0) {
            if self.of(other).competes_with(own)
                && (own.clip.is_some() || self.of(other).clip.is_none())
            {
                other.weight = 0.0;
                other.running = 0;
            }
        }
    }
}
