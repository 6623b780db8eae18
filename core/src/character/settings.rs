//! How a model is prepared for a crowd.

use crate::action::Action;
use crate::error::{Error, check_range, invalid};
use crate::limits;

/// Choices for [`Character::new`](crate::Character::new). The default works everything out.
///
/// Clips are given by name or by index.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CharacterSettings {
    /// Metres per unit of the file. Default 1, unless the model would be under 0.15 m or over
    /// 10 m tall: then the power of ten that makes it 0.3 to 3 m.
    pub scale: Option<f32>,
    /// Instead of `scale`: metres from the lowest point to the highest, at rest.
    pub height: Option<f32>,
    /// The way that the file's model faces, in radians from +Z towards +X. Default: the way that
    /// it walks, to the nearest quarter turn.
    pub facing: Option<f32>,
    /// Parts to leave out, by name or by a pattern such as `"*Shield"`.
    pub hide: Vec<String>,
    /// The clip to stand with.
    pub idle: Option<String>,
    /// The clip to walk with.
    pub walk: Option<String>,
    /// The clip to run with.
    pub run: Option<String>,
    /// The clip to play on [`Action::WAVE`].
    pub wave: Option<String>,
    /// The metres per second that the walk clip covers, after scaling. Default: measured.
    pub walk_speed: Option<f32>,
    /// The metres per second that the run clip covers, after scaling. Default: measured.
    pub run_speed: Option<f32>,
    /// Actions of your own. They are matched in order, ahead of the automatic ones.
    pub actions: Vec<Action>,
}

impl CharacterSettings {
    pub(super) fn check(&self) -> Result<(), Error> {
        if self.scale.is_some() && self.height.is_some() {
            return Err(invalid("scale and height", "are both set; choose one"));
        }
        check_range("scale", self.scale.unwrap_or(1.0), 1e-6, 1e6)?;
        check_range("height", self.height.unwrap_or(1.0), 0.001, 1000.0)?;
        check_range("facing", self.facing.unwrap_or(0.0), -limits::ANGLE, limits::ANGLE)?;
        check_range("walk_speed", self.walk_speed.unwrap_or(1.0), 0.001, limits::SPEED)?;
        check_range("run_speed", self.run_speed.unwrap_or(1.0), 0.001, limits::SPEED)?;
        self.actions.iter().try_for_each(Action::check)
    }
}
