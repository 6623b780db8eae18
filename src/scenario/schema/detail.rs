//! Where detail is spent: the camera for poses, and foci for the simulation.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Point;
use crate::View;
use crate::movement::Focus;

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CameraKeys {
    /// Where it is: `[x, y, z]`.
    pub eye: [f32; 3],
    /// The point that it looks at.
    pub target: [f32; 3],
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

impl CameraKeys {
    pub fn field_of_view(&self) -> f32 {
        self.field_of_view.map_or(0.6, f32::to_radians)
    }

    pub fn view(&self) -> View<'static> {
        let view = View::camera(
            self.eye,
            self.target,
            self.field_of_view(),
            self.size.unwrap_or([1920, 1080]),
        );
        let view = if self.share_poses { view.share_poses() } else { view };
        let view = if self.compact_poses { view.compact() } else { view };
        self.joint_budget
            .into_iter()
            .fold(self.tolerance.into_iter().fold(view, View::tolerance), View::joint_budget)
    }
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FocusKeys {
    /// Its centre. A height is allowed, but a focus covers every floor.
    at: Point,
    /// Metres.
    radius: f32,
}

impl FocusKeys {
    pub fn focus(&self) -> Focus {
        Focus::new(self.at.ground, self.radius)
    }
}
