//! Which joint drives which, and how the two skeletons differ.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::body::{Body, rest_of};
use super::fingers;
use crate::model::ModelData;
use crate::model::humanoid::{ARMS, HEAD, LEGS};
use crate::model::stance::axes_of;

/// The share of a skeleton's size by which two that are the same may differ.
const ROUNDING: f64 = 1e-3;
/// The cosine within which a bone points the same way in its parent's axes on both sides, and the share of bones that
/// must. Proportions turn a few by less, and other axes turn most by a quarter or more.
const SAME_WAY: f64 = 0.85;
const MOST: f64 = 0.75;
/// The trace of a turn of 80°, which no pose gives to a bone of the trunk.
const UNLIKELY_TURN: f64 = 1.35;

/// For each joint of the target, the source's.
pub(super) type Partners = Vec<Option<usize>>;

/// Each paired joint of the target with the nearest paired one above it, if any.
fn links<'a>(
    target: &'a ModelData,
    partners: &'a Partners,
) -> impl Iterator<Item = ([usize; 2], Option<[usize; 2]>)> + Clone + 'a {
    let pair = |joint: usize| Some([partners[joint]?, joint]);
    (0..partners.len()).filter_map(move |joint| {
        Some((pair(joint)?, target.skeleton.ancestry(joint).skip(1).find_map(pair)))
    })
}

/// The summed lengths of the paired bones: of the source, and of the target.
pub(super) fn lengths(
    target: &ModelData,
    partners: &Partners,
    poses: [&[DAffine3]; 2],
) -> [f64; 2] {
    [0, 1].map(|side| {
        let at = |joint: [usize; 2]| poses[side][joint[side]].translation;
        links(target, partners).filter_map(|(own, above)| Some(at(own).distance(at(above?)))).sum()
    })
}

/// Whether keys mean the same on both, or their rest poses give no way to tell.
pub(in crate::model) fn are_alike(
    source: &ModelData,
    target: &ModelData,
    partners: &Partners,
) -> bool {
    let models = [source, target];
    let rests = [rest_of(source), target.skeleton.rest()];
    let [theirs, size] = lengths(target, partners, [&rests[0], &rests[1]]);
    if theirs == 0.0 || size == 0.0 {
        return true;
    }
    let mut children = vec![0; partners.len()];
    links(target, partners).filter_map(|link| link.1).for_each(|above| children[above[1]] += 1);
    let has_fork = children.iter().any(|&count| count > 1);
    links(target, partners).all(|(own, above)| {
        let within = |side: usize, matrix: DAffine3| {
            above.map_or(matrix, |above| rests[side][above[side]].inverse() * matrix)
        };
        let frames =
            [0, 1].map(|side| within(side, models[side].skeleton.frame(&rests[side], own[side])));
        let places = [0, 1].map(|side| within(side, rests[side][own[side]]).translation);
        let scales = [0, 1].map(|side| models[side].skeleton.joints[own[side]].rest.scale);
        let unit = above.map_or(1.0, |above| rests[1][above[1]].matrix3.x_axis.length());
        let is_near = |a: DVec3, b: DVec3| a.distance(b) * unit <= ROUNDING * size;
        // Down to the hips, a joint at rest is wherever the body had got to.
        let is_over_fork = |joint: usize| children[joint] < 2;
        let roams = above.is_none()
            || has_fork && target.skeleton.ancestry(own[1]).skip(1).all(is_over_fork);
        frames[0]
            .matrix3
            .abs_diff_eq(frames[1].matrix3, ROUNDING * frames[1].matrix3.x_axis.length())
            && is_near(frames[0].translation, frames[1].translation)
            && scales[0].abs_diff_eq(scales[1], ROUNDING * scales[1].length())
            && (roams || is_near(places[0], places[1]))
    })
}

/// The turn that gives a joint of the target the axes that its partner has as it stands.
pub(super) fn onto_axes([source, target]: [&Body; 2], [from, to]: [usize; 2]) -> DMat3 {
    axes_of(&source.pose[from]) * axes_of(&target.pose[to]).inverse()
}

/// Whether joints of one name have the same axes. That does not depend on the poses that they are in.
pub(super) fn have_same_axes(bodies: [&Body; 2], partners: &Partners) -> bool {
    let direction = |side: usize, own: [usize; 2], above: [usize; 2]| {
        let [own, above] = [own, above].map(|pair| &bodies[side].pose[pair[side]]);
        (axes_of(above).inverse() * (own.translation - above.translation)).try_normalize()
    };
    let cosines = links(bodies[1].model, partners).filter_map(|(own, above)| {
        Some(direction(0, own, above?)?.dot(direction(1, own, above?)?))
    });
    let agree = cosines.clone().filter(|&cosine| cosine > SAME_WAY).count();
    // Bones that are rolled about their length point the same way too.
    let is_likely = |bone: usize| {
        let pair = bodies[0].bones[bone].zip(bodies[1].bones[bone]);
        pair.is_none_or(|pair| {
            onto_axes(bodies, pair.into()).diagonal().element_sum() > UNLIKELY_TURN
        })
    };
    agree as f64 >= MOST * cosines.count() as f64 && (0..=HEAD).all(is_likely)
}

/// A bone that is laid along its counterpart: the pair of its joints, and the pair of those that it leads to.
pub(super) type Bone = ([usize; 2], [usize; 2]);

/// Pairs the bones of two humanoids that are not paired yet, and returns those of their limbs and fingers.
pub(super) fn pair_humanoids(
    bodies @ [source, target]: [&Body; 2],
    partners: &mut Partners,
) -> Vec<Bone> {
    let pair = |bone: usize| Some([source.bones[bone]?, target.bones[bone]?]);
    let mut pairs = Vec::from_iter((0..source.bones.len()).filter_map(pair));
    let limbs = ARMS.into_iter().chain(LEGS).flat_map(|upper| [upper, upper + 1]);
    let mut bones = Vec::from_iter(limbs.filter_map(|bone| pair(bone).zip(pair(bone + 1))));
    for hands in ARMS.into_iter().filter_map(|upper| pair(upper + 2)) {
        let [theirs, own] = [0, 1].map(|side| fingers::find(bodies[side], hands[side]));
        for (theirs, own) in theirs.into_iter().zip(own) {
            let finger = Vec::from_iter(theirs.into_iter().zip(own).map(<[usize; 2]>::from));
            bones.extend(finger.windows(2).map(|joints| (joints[0], joints[1])));
            pairs.extend(finger);
        }
    }
    for [from, to] in pairs {
        partners[to] = partners[to].or(Some(from));
    }
    bones.retain(|&([from, to], _)| partners[to] == Some(from));
    bones
}

/// The bones of any creature that lead to just one other.
pub(super) fn single_bones(target: &ModelData, partners: &Partners) -> Vec<Bone> {
    let mut bones =
        Vec::from_iter(links(target, partners).filter_map(|(own, above)| Some((above?, own))));
    bones.sort_unstable();
    bones
        .chunk_by(|a, b| a.0 == b.0)
        .filter(|alike| alike.len() == 1)
        .map(|alike| alike[0])
        .collect()
}

/// The least turn that then lays a bone of the target along its counterpart, once it has been turned by `first`.
pub(super) fn lay(bodies: [&Body; 2], (from, to): Bone, first: DMat3) -> Option<DMat3> {
    let [theirs, own] = [0, 1].map(|side| {
        bodies[side].pose[to[side]].translation - bodies[side].pose[from[side]].translation
    });
    Some(DMat3::from_quat(DQuat::from_rotation_arc(
        (first * own).try_normalize()?,
        theirs.try_normalize()?,
    )))
}
