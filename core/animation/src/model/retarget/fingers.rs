//! Finds the fingers of a hand: by name, or else by shape.

use super::body::Body;
use crate::model::binding::bare;
use crate::model::words;

const NAMES: [&[&str]; 5] =
    [&["thumb"], &["index"], &["middle", "mid"], &["ring"], &["pinky", "little"]];
/// The joints of a finger that move. Some rigs have one before them, in the palm, or one at the tip.
const PHALANGES: usize = 3;

/// The joints of each finger from the thumb, outwards.
pub(super) fn find(body: &Body, hand: usize) -> [Vec<usize>; 5] {
    let skeleton = &body.anatomy;
    let mut is_inside = vec![false; skeleton.joints.len()];
    let mut inside = Vec::new();
    for joint in skeleton.downwards() {
        if skeleton.joints[joint].parent.is_some_and(|own| own == hand || is_inside[own]) {
            is_inside[joint] = true;
            inside.push(joint);
        }
    }
    let child_of = |parent: usize, among: &[usize]| {
        among.iter().copied().find(|&joint| skeleton.joints[joint].parent == Some(parent))
    };
    let chain = |first: usize, among: &[usize]| {
        let joints = std::iter::successors(Some(first), |&joint| child_of(joint, among));
        Vec::from_iter(joints.take(PHALANGES + 1))
    };
    let named = |names: &[&str]| {
        let is_it = |joint: &usize| {
            let words = words(bare(skeleton.joints[*joint].name.as_deref().unwrap_or_default()));
            let has = |names: &[&str]| words.iter().any(|word| names.contains(&word.as_str()));
            has(names) && (names == NAMES[0] || !has(&["metacarpal", "palm"]))
        };
        let joints = Vec::from_iter(inside.iter().copied().filter(is_it));
        joints.first().map(|&first| chain(first, &joints)).unwrap_or_default()
    };
    let by_name = NAMES.map(named);
    let is_first = |joint: &usize| skeleton.joints[*joint].parent == Some(hand);
    let mut firsts = Vec::from_iter(inside.iter().copied().filter(is_first));
    if by_name.iter().any(|finger| !finger.is_empty()) || firsts.len() != NAMES.len() {
        return by_name;
    }
    // The thumb starts nearest to the wrist, and the others follow in a row.
    let apart = |a: usize, b: usize| body.pose[a].translation.distance(body.pose[b].translation);
    firsts.sort_by(|&a, &b| apart(a, hand).total_cmp(&apart(b, hand)));
    let thumb = firsts[0];
    let across = |joint: usize| {
        let along =
            (body.pose[firsts[4]].translation - body.pose[hand].translation).normalize_or_zero();
        (body.pose[joint].translation - body.pose[thumb].translation)
            .reject_from_normalized(along)
            .length()
    };
    let mut ordered = firsts.clone();
    ordered.sort_by(|&a, &b| across(a).total_cmp(&across(b)));
    std::array::from_fn(|finger| chain(ordered[finger], &inside))
}
