//! Where a scenario is seen from, and what its colours show.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::checks::check_range;
use crate::scenario::source::Source;
use crate::{LoadError, View, limits};

/// Radians.
const FIELD_OF_VIEW: f32 = 0.6;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CameraKeys {
    /// Where it is: `[x, y, z]`. With `follow`, from the feet of one who faces +Z.
    pub eye: Option<[f32; 3]>,
    /// The point that it looks at, in the same way.
    pub target: Option<[f32; 3]>,
    /// In place of those two: the places that it flies through.
    #[serde(default)]
    pub path: Vec<StopKeys>,
    /// The id of a character that it goes with, from 1.
    pub follow: Option<usize>,
    /// The height above which the level, and whoever stands on it, is not drawn.
    pub cut_above: Option<f32>,
    /// Degrees from the bottom of the picture to the top. Default 34.4.
    field_of_view: Option<f32>,
    /// Pixels that the level of detail is judged for. Default `[1920, 1080]`.
    size: Option<[u32; 2]>,
    /// Pixels of error that are allowed. Default 1.
    tolerance: Option<f32>,
    /// The most joints to pose in a tick.
    joint_budget: Option<usize>,
    /// Whether the far crowd shares poses.
    #[serde(default)]
    share_poses: bool,
    /// Whether joints take 16 bytes and not 48, where the character allows it.
    #[serde(default)]
    compact_poses: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StopKeys {
    /// Seconds from the start.
    pub at: f32,
    /// Where it is then: `[x, y, z]`.
    pub eye: [f32; 3],
    /// The point that it looks at.
    pub target: [f32; 3],
    /// Degrees. Default: the camera's.
    field_of_view: Option<f32>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ColourKey {
    Speed,
    Density,
    State,
    Group,
}

impl CameraKeys {
    /// In radians.
    pub fn field_of_view(&self, stop: Option<&StopKeys>) -> f32 {
        let degrees = stop.and_then(|stop| stop.field_of_view).or(self.field_of_view);
        degrees.map_or(FIELD_OF_VIEW, f32::to_radians)
    }

    #[cfg(feature = "render")]
    pub fn own_field_of_view(&self) -> Option<f32> {
        self.field_of_view.map(f32::to_radians)
    }

    /// Where it starts, unless it follows someone or leaves its place open.
    pub fn start(&self) -> Option<StopKeys> {
        if let Some(&first) = self.path.first() {
            return Some(first);
        }
        if self.follow.is_some() {
            return None;
        }
        Some(StopKeys { at: 0.0, eye: self.eye?, target: self.target?, field_of_view: None })
    }

    pub fn view(&self, stop: &StopKeys) -> View<'static> {
        let size = self.size.unwrap_or([1920, 1080]);
        let mut view = View::camera(stop.eye, stop.target, self.field_of_view(Some(stop)), size);
        if self.share_poses {
            view = view.share_poses();
        }
        if self.compact_poses {
            view = view.compact();
        }
        if let Some(pixels) = self.tolerance {
            view = view.tolerance(pixels);
        }
        self.joint_budget.map_or(view, |joints| view.joint_budget(joints))
    }

    pub fn check(&self, source: &Source) -> Result<(), LoadError> {
        let refuse = |keys: &[&str], cause: &dyn std::fmt::Display| {
            source.error(&[&["camera"], keys].concat(), cause)
        };
        let is_placed = self.eye.is_some() || self.target.is_some();
        if !self.path.is_empty() && (is_placed || self.follow.is_some()) {
            return Err(refuse(
                &["path"],
                &"a camera on a path has no other eye, target or follow",
            ));
        }
        if self.follow.is_none() && self.eye.is_some() != self.target.is_some() {
            return Err(refuse(&[], &"a camera needs both its eye and its target"));
        }
        if self.follow == Some(0) {
            return Err(refuse(&["follow"], &"ids count from 1"));
        }
        check_range("cut_above", self.cut_above.unwrap_or(0.0), -limits::EXTENT, limits::EXTENT)
            .map_err(|error| refuse(&["cut_above"], &error))?;
        for (index, stop) in self.path.iter().enumerate() {
            let place = ["path", &index.to_string()];
            check_range("at", stop.at, 0.0, limits::DURATION)
                .map_err(|error| refuse(&place, &error))?;
            if index > 0 && stop.at <= self.path[index - 1].at {
                return Err(refuse(&place, &"each at must be later than the one before"));
            }
            self.view(stop).check().map_err(|error| refuse(&place, &error))?;
        }
        let eye = self.eye.unwrap_or([-1.0, 3.0, -6.0]);
        let target = self.target.unwrap_or([0.0, 1.4, 0.0]);
        let view = self.view(&StopKeys { at: 0.0, eye, target, field_of_view: None });
        view.check().map_err(|error| refuse(&[], &error))
    }
}
