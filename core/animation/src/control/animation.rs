//! A clip as it is to be played: cut, retimed, masked and layered.

use teem_table::error::{Error, check_range, mismatch};
use teem_table::limits;

use crate::model::{Clip, JointMask, ModelData, check_frame_rate};
use crate::pose::Layering;

/// A name for part of a clip, at a rate, on some joints. Actions and `Animate::play` take it.
#[derive(Clone, Debug, PartialEq)]
pub struct Animation {
    #[doc(hidden)]
    pub name: String,
    /// Its clip is the first of these that exists.
    pub(crate) clips: Vec<String>,
    frames: [i32; 2],
    frame_rate: Option<f32>,
    #[doc(hidden)]
    pub mask: JointMask,
    #[doc(hidden)]
    pub layering: Layering,
    pub(crate) cognate: Option<String>,
    optional: bool,
}

impl Animation {
    /// The whole of `clip`, given by name or index.
    pub fn new(name: impl Into<String>, clip: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            clips: vec![clip.into()],
            frames: [0, -1],
            frame_rate: None,
            mask: JointMask::default(),
            layering: Layering::default(),
            cognate: None,
            optional: false,
        }
    }

    /// What it is called.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Takes this clip if the model has none of those that were given before.
    #[doc(hidden)]
    pub fn or_clip(mut self, clip: impl Into<String>) -> Self {
        self.clips.push(clip.into());
        self
    }

    /// From one frame to another. Negative ones count from the end, where −1 is the last. It plays
    /// backwards if `first` is the later, and holds one pose if they are equal.
    pub fn frames(self, first: i32, last: i32) -> Self {
        Self { frames: [first, last], ..self }
    }

    /// Frames a second, 0.01 to 10,000. Default: the clip's own.
    pub fn frame_rate(self, frames_per_second: f32) -> Self {
        Self { frame_rate: Some(frames_per_second), ..self }
    }

    /// The joints that it moves. Default: all.
    pub fn mask(self, mask: JointMask) -> Self {
        Self { mask, ..self }
    }

    /// How it joins other clips. Default [`Layering::Mix`].
    pub fn layering(self, layering: Layering) -> Self {
        Self { layering, ..self }
    }

    /// The animation or clip whose first frame a [coordinated](crate::Action::coordinated) action starts from.
    pub fn cognate(self, name: impl Into<String>) -> Self {
        Self { cognate: Some(name.into()), ..self }
    }

    /// Lets a character be made even if its clip is missing.
    pub fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    pub(crate) fn check(&self, model: &ModelData) -> Result<(), Error> {
        let index = match self.find_clip(model) {
            Err(_) if self.optional => return Ok(()),
            found => found?,
        };
        let problem = format!("animation {:?} names joints that the skeleton lacks", self.name);
        match self.mask.resolve(model, &self.cut(&model.clips[index])?) {
            Ok(_) => Ok(()),
            Err(Error::Unknown { name, .. }) => Err(mismatch(problem, vec![name])),
            Err(Error::Mismatch { names, .. }) => Err(mismatch(problem, names)),
            Err(other) => Err(other),
        }
    }

    /// The index of its clip. One whose name differs only in case, or by an exporter's prefix, will do.
    pub(crate) fn find_clip(&self, model: &ModelData) -> Result<usize, Error> {
        let exact = self.clips.iter().find_map(|name| model.find_clip(name).ok());
        let is_alike = |name: &str, clip: &Clip| {
            clip.name.split('|').any(|part| part.eq_ignore_ascii_case(name))
        };
        let alike = || {
            self.clips
                .iter()
                .find_map(|name| model.clips.iter().position(|clip| is_alike(name, clip)))
        };
        exact.or_else(alike).map_or_else(|| model.find_clip(&self.clips[0]), Ok)
    }

    /// Its part of a clip, at its rate.
    pub(crate) fn cut(&self, clip: &Clip) -> Result<Clip, Error> {
        check_frame_rate(
            &format!("the frame rate of {:?}", self.name),
            self.frame_rate.unwrap_or(1.0),
        )?;
        let cut = clip.section(self.frames, self.frame_rate);
        check_range(
            &format!("the duration of {:?}", self.name),
            cut.duration(),
            0.0,
            2.0 * limits::DURATION,
        )?;
        Ok(cut)
    }
}
