//! Trackers as people write them, and what they are baked into.

use std::f32::consts::{PI, TAU};
use std::ops::RangeInclusive;

use glam::{DAffine3, DVec3, Vec3};
use teem_table::error::{Error, check_range, invalid};
use teem_table::limits;

use crate::model::ModelData;
use crate::pose::{Hinge, Limb, Pointer, Solver};

/// What counts as the direction that a tracker's joint points in.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Pointing {
    /// The side of it that faces forwards at rest.
    #[default]
    Front,
    /// An axis of its own.
    Axis([f32; 3]),
    /// From it to the joint of this name.
    Towards(String),
    /// Where the whole model faces, so that the clip's own glances are kept.
    Model,
}

#[derive(Clone, Debug, PartialEq)]
enum Joints {
    Look(String),
    Turret([(String, [f32; 3]); 2]),
    Arm([String; 3]),
    Reach([String; 3]),
}

/// Turns blended joints towards a [`Target`](crate::Target). Joints are given by name.
#[derive(Clone, Debug, PartialEq)]
pub struct Tracker {
    pub(crate) name: String,
    joints: Joints,
    secondary: Vec<(String, f32)>,
    pointing: Pointing,
    limits: [[f32; 2]; 2],
    rate: f32,
    easing: [f32; 2],
    reports: bool,
}

impl Tracker {
    fn with(name: String, joints: Joints) -> Self {
        Self {
            name,
            joints,
            secondary: Vec::new(),
            pointing: Pointing::default(),
            limits: [[-PI, PI]; 2],
            rate: TAU,
            easing: [0.0; 2],
            reports: false,
        }
    }

    /// Points one joint, such as a head. It may turn 80° to either side, and 60° up or down.
    pub fn look(name: impl Into<String>, joint: impl Into<String>) -> Self {
        Self::with(name.into(), Joints::Look(joint.into()))
            .yaw(-1.396..=1.396)
            .pitch(-1.047..=1.047)
    }

    /// Turns one joint about an axis of its own for the yaw, and then another for the pitch. It is the
    /// second that points.
    pub fn turret(
        name: impl Into<String>,
        yaw: (impl Into<String>, [f32; 3]),
        pitch: (impl Into<String>, [f32; 3]),
    ) -> Self {
        Self::with(name.into(), Joints::Turret([(yaw.0.into(), yaw.1), (pitch.0.into(), pitch.1)]))
    }

    /// Points an upper arm, though never across the body, and then the forearm. The third joint is the hand.
    pub fn arm(name: impl Into<String>, joints: [impl Into<String>; 3]) -> Self {
        Self::with(name.into(), Joints::Arm(joints.map(Into::into)))
    }

    /// Two-bone IK: bends the first two joints so that the third is at the target, or as near as it gets.
    /// It follows at once, unless it is given a rate.
    pub fn reach(name: impl Into<String>, joints: [impl Into<String>; 3]) -> Self {
        Self::with(name.into(), Joints::Reach(joints.map(Into::into))).rate(limits::ANGLE)
    }

    /// Shares a look with another joint. The first joint has weight 1, and all are divided by the sum of the
    /// positive ones. A weight is within ±100, and a negative one turns its joint back.
    pub fn secondary(mut self, joint: impl Into<String>, weight: f32) -> Self {
        self.secondary.push((joint.into(), weight));
        self
    }

    /// What counts as the way that a look or a turret points. Default [`Pointing::Front`].
    pub fn pointing(self, pointing: Pointing) -> Self {
        Self { pointing, ..self }
    }

    /// Radians to the left of where the model faces that it may aim, within ±2π. Default ±π, or for a look ±80°.
    pub fn yaw(mut self, range: RangeInclusive<f32>) -> Self {
        self.limits[0] = range.into_inner().into();
        self
    }

    /// Radians upwards that it may aim, within ±2π. Default ±π, or for a look ±60°.
    pub fn pitch(mut self, range: RangeInclusive<f32>) -> Self {
        self.limits[1] = range.into_inner().into();
        self
    }

    /// Radians a second, 0 to 10,000, shared between yaw and pitch. Default 2π.
    pub fn rate(self, radians_per_second: f32) -> Self {
        Self { rate: radians_per_second, ..self }
    }

    /// Within this many radians of the target, what is left halves in each `half_life` seconds instead.
    /// Default: no easing.
    pub fn ease(self, within: f32, half_life: f32) -> Self {
        Self { easing: [within, half_life], ..self }
    }

    /// Reports `Event::TrackerLimit`.
    pub fn report_limits(self) -> Self {
        Self { reports: true, ..self }
    }

    pub(crate) fn bake(&self, model: &ModelData) -> Result<(BakedTracker, Solver), Error> {
        let of = |field: &str| format!("the {field} of tracker {:?}", self.name);
        for (name, [low, high]) in ["yaw", "pitch"].into_iter().zip(self.limits) {
            check_range(&of(&format!("least {name}")), low, -TAU, TAU)?;
            check_range(&of(&format!("greatest {name}")), high, low, TAU)?;
        }
        check_range(&of("rate"), self.rate, 0.0, limits::ANGLE)?;
        check_range(&of("easing angle"), self.easing[0], 0.0, limits::ANGLE)?;
        check_range(&of("half-life"), self.easing[1], 0.0, limits::DURATION)?;
        self.secondary
            .iter()
            .try_for_each(|joint| check_range(&of("secondary weight"), joint.1, -100.0, 100.0))?;
        if !self.secondary.is_empty() && !matches!(self.joints, Joints::Look(_)) {
            return Err(invalid(of("secondary joints"), "are only for a look"));
        }

        let solver = self.solver(model)?;
        let rest = model.skeleton.rest();
        let at = |joint: usize| rest[joint].translation;
        let (origin, reach) = match &solver {
            Solver::Reach(Limb { hinges: [upper, lower, end], .. }) => (
                upper.joint,
                at(upper.joint).distance(at(lower.joint)) + at(lower.joint).distance(at(end.joint)),
            ),
            Solver::Turret(_, [_, (barrel, _)]) => (barrel.joint, 0.0),
            _ => (solver.primary(), 0.0),
        };
        let baked = BakedTracker {
            name: self.name.clone(),
            origin: at(origin).as_vec3().into(),
            reach: reach as f32,
            yaw: self.limits[0],
            pitch: self.limits[1],
            rate: self.rate,
            ease_within: if self.easing[1] > 0.0 { self.easing[0] } else { 0.0 },
            half_life: self.easing[1],
            reports: self.reports,
        };
        Ok((baked, solver))
    }

    fn solver(&self, model: &ModelData) -> Result<Solver, Error> {
        let find = |name: &str| model.find_joint(name);
        let rest = model.skeleton.rest();
        let own_axis = |joint: usize, axis: [f32; 3]| match Vec3::from(axis).try_normalize() {
            Some(axis) => Ok(in_mesh(model, &rest, joint, rest[joint].matrix3 * axis.as_dvec3())),
            None => Err(invalid(format!("an axis of tracker {:?}", self.name), "points nowhere")),
        };
        let pointer = |joint: usize| {
            Ok::<_, Error>(match &self.pointing {
                Pointing::Front => Pointer::Along(joint, in_mesh(model, &rest, joint, DVec3::Z)),
                Pointing::Axis(axis) => Pointer::Along(joint, own_axis(joint, *axis)?),
                Pointing::Towards(other) if find(other)? != joint => {
                    Pointer::Between([joint, find(other)?].map(|joint| hinge(model, joint)))
                }
                Pointing::Towards(_) | Pointing::Model => Pointer::Ahead,
            })
        };
        let arm = |[upper, lower, end]: &[String; 3]| {
            limb(model, [find(upper)?, find(lower)?, find(end)?])
        };
        Ok(match &self.joints {
            Joints::Look(primary) => {
                let total = 1.0 + self.secondary.iter().map(|joint| joint.1.max(0.0)).sum::<f32>();
                let joints = [(primary, 1.0)]
                    .into_iter()
                    .chain(self.secondary.iter().map(|(name, weight)| (name, *weight)));
                let hinges =
                    joints.map(|(name, weight)| Ok((hinge(model, find(name)?), weight / total)));
                Solver::Look(pointer(find(primary)?)?, hinges.collect::<Result<_, Error>>()?)
            }
            Joints::Turret([yaw, pitch]) => {
                let axle = |(name, axis): &(String, [f32; 3])| {
                    Ok::<_, Error>((hinge(model, find(name)?), own_axis(find(name)?, *axis)?))
                };
                Solver::Turret(pointer(find(&pitch.0)?)?, [axle(yaw)?, axle(pitch)?])
            }
            Joints::Arm(joints) => {
                Solver::Arm(arm(joints)?, rest[find(&joints[0])?].translation.x.signum() as f32)
            }
            Joints::Reach(joints) => Solver::Reach(arm(joints)?),
        })
    }
}

/// A direction that a joint has at rest, in the mesh's space.
fn in_mesh(model: &ModelData, rest: &[DAffine3], joint: usize, direction: DVec3) -> [f32; 3] {
    let skin = rest[joint] * model.skeleton.joints[joint].inverse_bind;
    (skin.matrix3.inverse() * direction).normalize_or(DVec3::Z).as_vec3().into()
}

fn hinge(model: &ModelData, joint: usize) -> Hinge {
    let skeleton = &model.skeleton;
    let is_under = skeleton.branch(joint);
    let branch = (joint..is_under.len()).filter(|&other| is_under[other]);
    Hinge {
        joint,
        pivot: skeleton.joints[joint].bind_position().as_vec3().into(),
        branch: branch.map(|joint| joint as u16).collect(),
    }
}

/// The limb of three joints.
pub(crate) fn limb(model: &ModelData, joints: [usize; 3]) -> Result<Limb, Error> {
    let skeleton = &model.skeleton;
    let rest = model.skeleton.rest();
    if let Some(pair) = joints
        .windows(2)
        .find(|pair| !skeleton.ancestry(pair[1]).skip(1).any(|ancestor| ancestor == pair[0]))
    {
        let [upper, lower] = [0, 1].map(|index| skeleton.joints[pair[index]].label());
        return Err(invalid(
            format!("joint {lower:?}"),
            format!("is not under {upper:?}, so they are no limb"),
        ));
    }
    // Knees, which end near the ground, bend forwards. Elbows bend backwards.
    let [top, _, end] = joints.map(|joint| rest[joint].translation);
    let outward = if end.y < 0.3 * top.y { DVec3::Z } else { DVec3::NEG_Z };
    let bend = in_mesh(model, &rest, joints[0], outward.cross(end - top).normalize_or(DVec3::X));
    Ok(Limb { hinges: joints.map(|joint| hinge(model, joint)), bend })
}

/// What the step reads of a tracker.
#[derive(Clone, Debug)]
pub struct BakedTracker {
    pub name: String,
    /// Where it aims from, in the character's space.
    pub origin: [f32; 3],
    /// The length of a limb that reaches, or else 0.
    pub reach: f32,
    pub yaw: [f32; 2],
    pub pitch: [f32; 2],
    pub rate: f32,
    pub ease_within: f32,
    half_life: f32,
    pub reports: bool,
}

impl BakedTracker {
    /// The share of its error that easing leaves after `dt` seconds.
    pub fn kept(&self, dt: f32) -> f32 {
        libm::exp2f(-dt / self.half_life.max(1e-9))
    }
}
