//! The keys of a group's trackers, and of their targets.

use crate::checks::invalid;
use crate::{Angle, Error, Handle, Pointing, Target, Tracker};
use schemars::JsonSchema;
use serde::Deserialize;

use super::values::radians;

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ amplitude, period, offset }")]
struct Scan {
    /// Degrees to either side.
    amplitude: f32,
    /// Seconds.
    period: f32,
    /// Seconds into the sweep at which it starts.
    #[serde(default)]
    offset: f32,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "{ point }, { id, height }, { direction }, { heading_of } or { scan }"
)]
pub struct TargetKeys {
    /// A place: `[x, y, z]`.
    point: Option<[f32; 3]>,
    /// A character. Ids count from 1 through the groups.
    id: Option<usize>,
    /// Metres above its feet. Default 1.6.
    height: Option<f32>,
    /// Yaw and pitch, in degrees.
    direction: Option<[f32; 2]>,
    /// The id of a character whose direction to take.
    heading_of: Option<usize>,
    /// A sweep from side to side.
    scan: Option<Scan>,
    /// Whether it is from the model, and not in the world.
    relative: bool,
}

impl TargetKeys {
    /// `find` gives the handle of an id, unless that one is not in the world.
    pub fn target(
        &self,
        find: impl Fn(usize) -> Result<Option<Handle>, Error>,
    ) -> Result<Option<Target>, Error> {
        let target = match (self.point, self.id, self.direction, self.heading_of, self.scan) {
            (Some(point), None, None, None, None) => Some(Target::point(point)),
            (None, Some(id), None, None, None) => {
                find(id)?.map(|handle| Target::character(handle, self.height.unwrap_or(1.6)))
            }
            (None, None, Some([yaw, pitch]), None, None) => {
                Some(Target::direction(yaw.to_radians(), pitch.to_radians()))
            }
            (None, None, None, Some(id), None) => {
                find(id)?.map(|handle| Target::angles_of(handle, Angle::Yaw, Angle::Pitch))
            }
            (None, None, None, None, Some(scan)) => {
                Some(Target::scan(scan.amplitude.to_radians(), scan.period, scan.offset))
            }
            _ => {
                return Err(invalid(
                    "a target",
                    "needs one of point, id, direction, heading_of and scan",
                ));
            }
        };
        Ok(target.map(|target| if self.relative { target.relative() } else { target }))
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ joint, axis }")]
struct Axle {
    /// Its name.
    joint: String,
    /// What it turns about.
    axis: [f32; 3],
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "pointing is an axis [x, y, z], or the name of a joint")]
enum PointingKey {
    Axis([f32; 3]),
    Joint(String),
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TrackerKeys {
    /// What orders and states call it.
    pub name: String,
    /// A joint to point.
    look: Option<String>,
    /// The joints that take the yaw and the pitch.
    turret: Option<[Axle; 2]>,
    /// The upper arm, forearm and hand to point.
    arm: Option<[String; 3]>,
    /// Three joints, for two-bone IK.
    reach: Option<[String; 3]>,
    /// Pairs of a joint and a weight, which share a look.
    secondary: Vec<(String, f32)>,
    /// What counts as its front: an axis, or the way to a joint.
    pointing: Option<PointingKey>,
    /// The least and the most degrees to the left.
    yaw: Option<[f32; 2]>,
    /// The least and the most degrees upwards.
    pitch: Option<[f32; 2]>,
    /// Degrees a second. Default 360.
    rate: Option<f32>,
    /// Within so many degrees, what is left halves in so many seconds.
    ease: Option<[f32; 2]>,
    /// Whether reaching a limit is an event.
    report_limits: bool,
    /// What it aims at from the start.
    pub target: Option<TargetKeys>,
}

impl TrackerKeys {
    pub fn tracker(&self) -> Result<Tracker, Error> {
        let mut tracker =
            match (self.look.clone(), self.turret.clone(), self.arm.clone(), self.reach.clone()) {
                (Some(joint), None, None, None) => Tracker::look(&self.name, joint),
                (None, Some([yaw, pitch]), None, None) => {
                    Tracker::turret(&self.name, (yaw.joint, yaw.axis), (pitch.joint, pitch.axis))
                }
                (None, None, Some(joints), None) => Tracker::arm(&self.name, joints),
                (None, None, None, Some(joints)) => Tracker::reach(&self.name, joints),
                _ => return Err(invalid("a tracker", "needs one of look, turret, arm and reach")),
            };
        for (joint, weight) in &self.secondary {
            tracker = tracker.secondary(joint, *weight);
        }
        tracker = tracker.pointing(match self.pointing.clone() {
            Some(PointingKey::Axis(axis)) => Pointing::Axis(axis),
            Some(PointingKey::Joint(joint)) => Pointing::Towards(joint),
            None => Pointing::Front,
        });
        if let Some(degrees) = self.yaw {
            tracker = tracker.yaw(radians(degrees));
        }
        if let Some(degrees) = self.pitch {
            tracker = tracker.pitch(radians(degrees));
        }
        if let Some(degrees) = self.rate {
            tracker = tracker.rate(degrees.to_radians());
        }
        if let Some([within, half_life]) = self.ease {
            tracker = tracker.ease(within.to_radians(), half_life);
        }
        Ok(if self.report_limits { tracker.report_limits() } else { tracker })
    }
}
