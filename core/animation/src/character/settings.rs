//! How a model is prepared for a crowd.

use teem_table::error::{Error, check_range, invalid, within};
use teem_table::limits;

use super::{Carrier, Dyeing};
use crate::action::{Action, Matching};
use crate::control::Animation;
use crate::pose::Blending;
use crate::tracker::Tracker;

/// Choices for [`Character::new`](crate::Character::new). The default works everything out.
///
/// Clips are given by name or by index.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CharacterSettings {
    /// Metres per unit of the file, a millionth to a million. Default 1, unless the model would be under
    /// 0.15 m or over 10 m tall: then the power of ten that makes it 0.3 to 3 m.
    pub scale: Option<f32>,
    /// Instead of `scale`: metres from the lowest point to the highest, at rest, 0.001 to 1,000.
    pub height: Option<f32>,
    /// The way that the file's model faces, in radians from +Z towards +X. Default: the way that
    /// it walks, to the nearest quarter turn.
    pub facing: Option<f32>,
    /// Leaves the file's origin where it is, even if the feet are far from it. Default false.
    pub keep_origin: bool,
    /// Parts to leave out, by name or by a pattern such as `"*Shield"`.
    pub hide: Vec<String>,
    /// The clip to stand with. Default: found by its name, or else by measuring.
    pub idle: Option<String>,
    /// The clip to walk with. Default: found by its name, or else by measuring.
    pub walk: Option<String>,
    /// The clip to run with. Default: found by its name, or else by measuring.
    pub run: Option<String>,
    /// The clip to play on [`Action::WAVE`]. Default: found by its name.
    pub wave: Option<String>,
    /// The metres per second that the walk clip covers after scaling, 0.001 to 1,000. Default: measured.
    pub walk_speed: Option<f32>,
    /// The metres per second that the run clip covers after scaling, 0.001 to 1,000. Default: measured.
    pub run_speed: Option<f32>,
    /// Actions of your own. They are matched in order, ahead of the automatic ones.
    pub actions: Vec<Action>,
    /// Pairs of an action, automatic or your own, and one more clip for it. Each character keeps to one of an action's clips.
    pub variants: Vec<(String, String)>,
    /// Leaves out the automatic actions. Default false.
    pub own_actions_only: bool,
    /// Cuts, masks and layers of its clips, for actions and to play. The first of a name counts.
    pub animations: Vec<Animation>,
    /// Up to 8, applied in this order.
    pub trackers: Vec<Tracker>,
    /// Bends a humanoid's legs to the slope of the level. Default false.
    pub plant_feet: bool,
    /// Leaves a humanoid's gaits as their clips have them, without locking their feet to the ground. Default false.
    pub loose_feet: bool,
    /// Regions whose colour differs between characters. Where two overlap, the later holds.
    pub dyes: Vec<Dyeing>,
    /// How each one blends at first.
    pub blending: Blending,
    /// How each one is matched at first.
    pub matching: Matching,
    /// How it carries items.
    pub carrier: Carrier,
}

impl CharacterSettings {
    pub(super) fn check(&self) -> Result<(), Error> {
        if self.scale.is_some() && self.height.is_some() {
            return Err(invalid("scale", "and height are both set; choose one"));
        }
        check_range("scale", self.scale.unwrap_or(1.0), 1e-6, 1e6)?;
        check_range("height", self.height.unwrap_or(1.0), 0.001, 1000.0)?;
        check_range("facing", self.facing.unwrap_or(0.0), -limits::ANGLE, limits::ANGLE)?;
        check_range("walk_speed", self.walk_speed.unwrap_or(1.0), 0.001, limits::SPEED)?;
        check_range("run_speed", self.run_speed.unwrap_or(1.0), 0.001, limits::SPEED)?;
        check_range(
            "the number of trackers",
            self.trackers.len() as f32,
            0.0,
            limits::TRACKERS as f32,
        )
        .map_err(within("trackers"))?;
        self.blending.check().map_err(within("blending"))?;
        self.matching.check().map_err(within("matching"))?;
        self.carrier.check().map_err(within("carrier"))?;
        self.actions.iter().try_for_each(Action::check).map_err(within("actions"))
    }

    /// The animation of this name, or else the whole of the clip that has it.
    pub(crate) fn animation(&self, name: &str) -> Animation {
        self.animations
            .iter()
            .find(|animation| animation.name == name)
            .cloned()
            .unwrap_or_else(|| Animation::new(name, name))
    }
}
