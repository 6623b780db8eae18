//! Which joint each one hangs from in the body. Rigs that are driven by constraints, as Rigify's are, export bones that hang
//! from the root or from a control instead.

use glam::{DVec3, Vec3Swizzles};

use super::{ModelData, Skeleton};

/// How many times as far from its true parent as from the body a bone must be, to count as loose.
const LOOSE: f64 = 2.0;

/// A branch of weighted joints with none above it.
struct Branch {
    top: usize,
    joints: Vec<usize>,
    /// The nearest bone of the body so far, and how far that is.
    nearest: (f64, usize),
}

fn distance_to_bone(point: DVec3, [from, to]: [DVec3; 2]) -> f64 {
    let along = to - from;
    let share = ((point - from).dot(along) / along.length_squared().max(1e-30)).clamp(0.0, 1.0);
    point.distance(from + along * share)
}

fn branches(skeleton: &Skeleton, weighted: &[bool]) -> Vec<Branch> {
    let mut branches = Vec::<Branch>::new();
    let mut branch_of = Vec::<Option<usize>>::new();
    for (index, joint) in skeleton.joints.iter().enumerate() {
        let mut own = joint.parent.and_then(|parent| branch_of[parent]);
        if own.is_none() && weighted[index] {
            own = Some(branches.len());
            branches.push(Branch { top: index, joints: Vec::new(), nearest: (f64::MAX, index) });
        }
        if let Some(own) = own
            && weighted[index]
        {
            branches[own].joints.push(index);
        }
        branch_of.push(own);
    }
    branches
}

/// The model's skeleton with each loose branch hung from the nearest bone, for joints that stand upright at these
/// `positions`. A parent may then come after its child.
pub(super) fn rehung(model: &ModelData, positions: &[DVec3]) -> Skeleton {
    let skeleton = &model.skeleton;
    let weighted = if model.parts.is_empty() {
        skeleton.joints.iter().map(|joint| joint.parent.is_some()).collect()
    } else {
        model.weighted()
    };
    let mut rehung = Skeleton { joints: skeleton.joints.clone(), sockets: Vec::new() };
    let mut loose = branches(skeleton, &weighted);
    let all = || loose.iter().flat_map(|branch| &branch.joints).map(|&joint| positions[joint].xz());
    let middle = all().sum::<glam::DVec2>() / all().count() as f64;
    let aside = |joint: usize| positions[joint].xz() - middle;
    // The trunk is in the middle, and rises from its top joint.
    let trunk_score = |branch: &Branch| {
        let highest =
            branch.joints.iter().map(|&joint| positions[joint].y).fold(f64::MIN, f64::max);
        highest - positions[branch.top].y - 2.0 * aside(branch.top).length()
    };
    let trunk =
        (0..loose.len()).max_by(|&a, &b| trunk_score(&loose[a]).total_cmp(&trunk_score(&loose[b])));
    let Some(mut joined) = trunk.map(|trunk| loose.remove(trunk)) else { return rehung };
    let trunk = joined.top;
    let mut carries_trunk = vec![false; weighted.len()];
    skeleton.ancestry(trunk).for_each(|joint| carries_trunk[joint] = true);
    loop {
        for branch in &mut loose {
            // One leg never hangs from the other.
            if joined.top != trunk && aside(joined.top).dot(aside(branch.top)) < 0.0 {
                continue;
            }
            for &joint in &joined.joints {
                let parent = if joint == joined.top { None } else { skeleton.joints[joint].parent };
                for from in parent.into_iter().chain([joint]) {
                    let away = distance_to_bone(
                        positions[branch.top],
                        [positions[from], positions[joint]],
                    );
                    if away < branch.nearest.0 {
                        branch.nearest = (away, from);
                    }
                }
            }
        }
        let next =
            (0..loose.len()).min_by(|&a, &b| loose[a].nearest.0.total_cmp(&loose[b].nearest.0));
        let Some(next) = next else { return rehung };
        joined = loose.swap_remove(next);
        let (away, bone) = joined.nearest;
        let shared = skeleton.ancestry(joined.top).find(|&joint| carries_trunk[joint]);
        let slack =
            shared.map_or(f64::MAX, |joint| positions[joint].distance(positions[joined.top]));
        if slack > LOOSE * away && bone != joined.top {
            rehung.joints[joined.top].parent = Some(bone);
        }
    }
}

impl Skeleton {
    /// Its joints, each after its parent, in whatever order they are stored.
    pub(super) fn downwards(&self) -> Vec<usize> {
        let mut children = vec![Vec::new(); self.joints.len()];
        let mut order = Vec::new();
        for (index, joint) in self.joints.iter().enumerate() {
            match joint.parent {
                Some(parent) => children[parent].push(index),
                None => order.push(index),
            }
        }
        let mut done = 0;
        while let Some(&joint) = order.get(done) {
            order.extend_from_slice(&children[joint]);
            done += 1;
        }
        order
    }
}
