//! The built-in person: a skeleton, a skin, a wardrobe and clips, all generated.
//!
//! Its left is +X. Every joint is unrotated at rest, with the arms hanging.

mod clips;
mod sitting;
mod skin;
mod soldier;
mod stance;
mod surface;
pub mod wardrobe;

use std::sync::OnceLock;

use glam::{DAffine3, DVec3};
use teem_table::source::Source;

use crate::model::{Joint, Material, Model, ModelData, Skeleton, Transform};

const HIPS: usize = 1;
const SPINE: usize = 2;
const CHEST: usize = 3;
const NECK: usize = 4;
const HEAD: usize = 5;
/// The joints of the left side. [`Side::joint`] gives either side's.
const SHOULDER: usize = 6;
const UPPER_ARM: usize = 7;
const FOREARM: usize = 8;
const HAND: usize = 9;
const FINGERS: usize = 10;
const THIGH: usize = 11;
const SHIN: usize = 12;
const FOOT: usize = 13;
const TOES: usize = 14;
const PER_SIDE: usize = 9;
const JOINTS: usize = SHOULDER + 2 * PER_SIDE;

/// Name, parent and position in metres, for the middle and the left side.
const BONES: [(&str, usize, [f64; 3]); SHOULDER + PER_SIDE] = [
    ("root", 0, [0.0, 0.0, 0.0]),
    ("hips", 0, [0.0, 0.96, 0.0]),
    ("spine", HIPS, [0.0, 1.08, -0.01]),
    ("chest", SPINE, [0.0, 1.24, -0.01]),
    ("neck", CHEST, [0.0, 1.47, -0.015]),
    ("head", NECK, [0.0, 1.56, -0.005]),
    ("shoulder", CHEST, [0.04, 1.42, -0.01]),
    ("upper_arm", SHOULDER, [0.185, 1.39, -0.01]),
    ("forearm", UPPER_ARM, [0.245, 1.115, -0.015]),
    ("hand", FOREARM, [0.285, 0.875, 0.0]),
    ("fingers", HAND, [0.295, 0.785, 0.005]),
    ("thigh", HIPS, [0.088, 0.92, 0.0]),
    ("shin", THIGH, [0.092, 0.5, 0.008]),
    ("foot", SHIN, [0.092, 0.085, -0.01]),
    ("toes", FOOT, [0.092, 0.0, 0.125]),
];

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
}

impl Side {
    const BOTH: [Side; 2] = [Side::Left, Side::Right];

    /// The direction of this side along X.
    fn sign(self) -> f64 {
        if self == Side::Left { 1.0 } else { -1.0 }
    }

    /// This side's twin of a joint of the left side. Joints of the middle are their own.
    fn joint(self, left: usize) -> usize {
        if self == Side::Right && left >= SHOULDER { left + PER_SIDE } else { left }
    }

    /// This side's twin of a point on the left side.
    fn mirror(self, left: DVec3) -> DVec3 {
        left.with_x(left.x * self.sign())
    }
}

/// Where a joint of the middle or the left side is at rest.
fn rest(joint: usize) -> DVec3 {
    BONES[joint].2.into()
}

fn skeleton() -> Skeleton {
    let joint = |index: usize| {
        let (side, left) =
            if index < BONES.len() { (Side::Left, index) } else { (Side::Right, index - PER_SIDE) };
        let (name, parent, _) = BONES[left];
        let suffix = if left < SHOULDER { "" } else { [".l", ".r"][side as usize] };
        Joint {
            name: Some(format!("{name}{suffix}")),
            node: index,
            parent: (index > 0).then(|| side.joint(parent)),
            offset: DAffine3::IDENTITY,
            rest: Transform {
                translation: side.mirror(rest(left) - rest(parent)),
                ..Transform::default()
            },
            inverse_bind: DAffine3::from_translation(-side.mirror(rest(left))),
        }
    };
    Skeleton { joints: (0..JOINTS).map(joint).collect(), sockets: Vec::new() }
}

pub(crate) fn model() -> Model {
    static MODEL: OnceLock<Model> = OnceLock::new();
    let build = || ModelData {
        skeleton: skeleton(),
        skin_joints: (0..JOINTS).collect(),
        clips: clips::all(),
        parts: vec![skin::part()],
        materials: vec![Material::default()],
        dyes: wardrobe::dyes(),
        size_spread: 0.08,
        source: Source::built_in("person"),
        ..ModelData::default()
    };
    MODEL.get_or_init(|| build().finish().expect("the built-in person is valid")).clone()
}
