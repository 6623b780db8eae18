//! Finds a humanoid's bones among its joints: limbs by name or else by shape, and the trunk by
//! where they meet.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_2;

use glam::DVec3;
use teem_table::error::{Error, mismatch, unknown};
use teem_table::placement::axis_angle;

use super::binding::bare;
use super::{ModelData, Skeleton, anatomy, words};

/// The bones. Each limb is four in a row.
pub(crate) const BONES: [&str; 21] = [
    "hips",
    "spine",
    "chest",
    "neck",
    "head",
    "left_shoulder",
    "left_upper_arm",
    "left_forearm",
    "left_hand",
    "right_shoulder",
    "right_upper_arm",
    "right_forearm",
    "right_hand",
    "left_thigh",
    "left_shin",
    "left_foot",
    "left_toes",
    "right_thigh",
    "right_shin",
    "right_foot",
    "right_toes",
];
pub(crate) const HIPS: usize = 0;
/// The spine's index among the bones.
pub const SPINE: usize = 1;
const CHEST: usize = 2;
const NECK: usize = 3;
pub(crate) const HEAD: usize = 4;
/// The upper arms, left first. The next two bones are the rest of each limb.
pub(crate) const ARMS: [usize; 2] = [6, 10];
/// The thighs, likewise.
pub(crate) const LEGS: [usize; 2] = [13, 17];

/// The cosine from straight up within which the shoulders must be over the hips.
const UPRIGHT: f64 = 0.7;

const ARM_NAMES: [&[&str]; 3] = [
    &["upperarm", "arm", "uparm", "armupper"],
    &["forearm", "lowerarm", "elbow", "armlower"],
    &["hand", "wrist"],
];
const LEG_NAMES: [&[&str]; 3] = [
    &["thigh", "upperleg", "upleg", "legupper", "hip"],
    &["shin", "lowerleg", "calf", "leg", "knee", "leglower"],
    &["foot", "ankle"],
];
const SIDES: [[&str; 2]; 2] = [["l", "left"], ["r", "right"]];
/// Words that say nothing about which bone a joint is.
const FILLER: &[&str] = &["def", "bip", "b", "j", "c", "cc", "base", "joint", "jnt", "bone"];

/// The joint of each bone.
pub type Bones = [Option<usize>; BONES.len()];

/// What a joint's name says of it.
struct Name {
    side: Option<usize>,
    /// Its other words, run together.
    bone: String,
}

impl Name {
    fn new(name: &str) -> Self {
        let words = words(bare(name));
        let words = || words.iter().map(String::as_str);
        let is_telling =
            |word: &&str| !FILLER.contains(word) && !SIDES.as_flattened().contains(word);
        Self {
            side: SIDES.iter().position(|side| words().any(|word| side.contains(&word))),
            bone: words().filter(is_telling).collect(),
        }
    }
}

struct Finder<'a> {
    skeleton: &'a Skeleton,
    names: &'a [Name],
    positions: Vec<DVec3>,
    /// The joints that move some of the mesh, and so are no animator's controls.
    deforming: Vec<usize>,
}

/// What can be found of a model's bones. It is all or nothing for what retargeting needs.
pub fn find(model: &ModelData) -> Bones {
    let pose = model.bind_pose().unwrap_or_else(|| model.skeleton.rest());
    let positions = Vec::from_iter(pose.iter().map(|joint| joint.translation));
    find_in(model, &anatomy::rehung(model, &positions), &positions)
}

/// The same, for its joints as they hang in the body, and as they stand at some positions.
pub(super) fn find_in(model: &ModelData, skeleton: &Skeleton, positions: &[DVec3]) -> Bones {
    let mut deforms = model.weighted();
    for joint in skeleton.downwards().into_iter().rev() {
        deforms[joint] |= model.parts.is_empty();
        if let Some(parent) = skeleton.joints[joint].parent {
            deforms[parent] |= deforms[joint];
        }
    }
    let deforming = Vec::from_iter((0..deforms.len()).filter(|&joint| deforms[joint]));
    let names = Vec::from_iter(
        skeleton.joints.iter().map(|joint| Name::new(joint.name.as_deref().unwrap_or_default())),
    );
    // Which side is its left depends on which way it faces, and its toes tell that.
    let facing = |quarters: u8| {
        let turn = axis_angle(DVec3::Y, f64::from(quarters) * FRAC_PI_2);
        let finder = Finder {
            skeleton,
            names: &names,
            positions: positions.iter().map(|&position| turn * position).collect(),
            deforming: deforming.clone(),
        };
        let bones = finder.bones()?;
        let toes = bones[LEGS[0] + 2]
            .zip(bones[LEGS[0] + 3])
            .map(|(foot, toes)| finder.positions[toes] - finder.positions[foot]);
        Some((toes.is_some_and(|toes| toes.z < toes.x.abs()), bones))
    };
    (0..4).filter_map(facing).min_by_key(|found| found.0).map(|found| found.1).unwrap_or_default()
}

/// Bones with a user's corrections, or an error that lists the needed ones that are missing.
pub(crate) fn corrected(
    model: &ModelData,
    mut bones: Bones,
    whose: &str,
    corrections: &BTreeMap<String, String>,
) -> Result<Bones, Error> {
    for (bone, joint) in corrections {
        let index = BONES
            .iter()
            .position(|known| known == bone)
            .ok_or_else(|| unknown("bone", bone, BONES.into_iter()))?;
        bones[index] = (!joint.is_empty()).then(|| model.find_joint(joint)).transpose()?;
    }
    let needed = [HIPS].into_iter().chain(LEGS.into_iter().flat_map(|thigh| thigh..thigh + 3));
    let names: Vec<String> =
        needed.filter(|&bone| bones[bone].is_none()).map(|bone| BONES[bone].into()).collect();
    if names.is_empty() {
        Ok(bones)
    } else {
        Err(mismatch(
            format!("{whose} is no humanoid that Teem can make out, and lacks these bones"),
            names,
        ))
    }
}

impl Finder<'_> {
    fn bones(&self) -> Option<Bones> {
        let skeleton = self.skeleton;
        let mut bones = Bones::default();
        let legs =
            self.limbs_by_name(LEG_NAMES).or_else(|| self.limbs_by_shape(&[], |at, _| -at.y))?;
        let thighs = legs.map(|leg| leg[0]);
        let arms = self
            .limbs_by_name(ARM_NAMES)
            .or_else(|| self.limbs_by_shape(&thighs, |at, side| at.x * side))?;
        let pelvis = self.fork(thighs)?;
        let chest = self.fork(arms.map(|arm| arm[0]))?;
        let hips = self.fork([pelvis, chest])?;
        let shoulders = (self.positions[arms[0][0]] + self.positions[arms[1][0]]) / 2.0;
        let waist = (self.positions[thighs[0]] + self.positions[thighs[1]]) / 2.0;
        if (shoulders - waist).normalize_or_zero().y < UPRIGHT {
            return None;
        }
        for side in 0..2 {
            for link in 0..3 {
                bones[ARMS[side] + link] = Some(arms[side][link]);
                bones[LEGS[side] + link] = Some(legs[side][link]);
            }
            bones[ARMS[side] - 1] =
                skeleton.joints[arms[side][0]].parent.filter(|&parent| parent != chest);
            bones[LEGS[side] + 3] = self
                .deforming
                .iter()
                .copied()
                .find(|&joint| skeleton.joints[joint].parent == Some(legs[side][2]));
        }
        let first_between = |top: usize, end: usize| {
            if end == top {
                return None;
            }
            skeleton.ancestry(end).skip(1).take_while(|&joint| joint != top).last()
        };
        let is_above_chest = |&joint: &usize| {
            joint != chest
                && self.skeleton.is_under(joint, chest)
                && arms.iter().all(|arm| {
                    !self.skeleton.is_under(joint, arm[0]) && !self.skeleton.is_under(arm[0], joint)
                })
        };
        let highest = self
            .deforming
            .iter()
            .copied()
            .filter(is_above_chest)
            .max_by(|&a, &b| self.positions[a].y.total_cmp(&self.positions[b].y));
        let head = self.by_name(&["head"], None, chest.into()).or(highest);
        bones[HIPS] = Some(hips);
        bones[SPINE] = first_between(hips, chest);
        bones[CHEST] = (chest != hips).then_some(chest);
        bones[NECK] = head.and_then(|head| first_between(chest, head));
        bones[HEAD] = head;
        Some(bones)
    }

    /// The lowest joint that carries both.
    fn fork(&self, [first, second]: [usize; 2]) -> Option<usize> {
        self.skeleton.ancestry(first).find(|&joint| self.skeleton.is_under(second, joint))
    }

    fn by_name(&self, names: &[&str], side: Option<usize>, top: Option<usize>) -> Option<usize> {
        let fits = |joint: usize, wanted: &str| {
            self.names[joint].side == side
                && self.names[joint].bone == wanted
                && top.is_none_or(|top| top != joint && self.skeleton.is_under(joint, top))
        };
        names
            .iter()
            .filter_map(|name| self.deforming.iter().copied().find(|&joint| fits(joint, name)))
            .min()
    }

    fn limbs_by_name(&self, names: [&[&str]; 3]) -> Option<[[usize; 3]; 2]> {
        let limb = |side| {
            let upper = self.by_name(names[0], Some(side), None)?;
            let lower = self.by_name(names[1], Some(side), Some(upper))?;
            Some([upper, lower, self.by_name(names[2], Some(side), Some(lower))?])
        };
        Some([limb(0)?, limb(1)?])
    }

    /// On each side, the two longest bones in a row on the way to the joint that is `furthest` out.
    fn limbs_by_shape(
        &self,
        taken: &[usize],
        furthest: fn(DVec3, f64) -> f64,
    ) -> Option<[[usize; 3]; 2]> {
        let middle = self.deforming.iter().map(|&joint| self.positions[joint].x).sum::<f64>()
            / self.deforming.len() as f64;
        let width = self.positions.iter().map(|at| (at.x - middle).abs()).fold(0.0, f64::max);
        let tip = |side: f64| {
            let is_free = |&joint: &usize| {
                (self.positions[joint].x - middle) * side > 0.02 * width
                    && !taken.iter().any(|&top| self.skeleton.is_under(joint, top))
            };
            self.deforming.iter().copied().filter(is_free).max_by(|&a, &b| {
                furthest(self.positions[a], side).total_cmp(&furthest(self.positions[b], side))
            })
        };
        let tips = [tip(1.0)?, tip(-1.0)?];
        let fork = self.fork(tips)?;
        let limb = |tip: usize| {
            let chain: Vec<usize> =
                self.skeleton.ancestry(tip).take_while(|&joint| joint != fork).collect();
            let length = |from: usize, to: usize| self.positions[from].distance(self.positions[to]);
            let shorter =
                |three: &[usize]| length(three[0], three[1]).min(length(three[1], three[2]));
            chain
                .windows(3)
                .max_by(|a, b| shorter(a).total_cmp(&shorter(b)))
                .map(|three| [three[2], three[1], three[0]])
        };
        Some([limb(tips[0])?, limb(tips[1])?])
    }
}
