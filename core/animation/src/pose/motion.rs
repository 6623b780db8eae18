//! Which parts of a joint ever change.

use super::rig::Link;
use super::{BakedClip, Layering};

/// What the clips of a rig do with a joint. Most joints only turn, and what never changes is not sampled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Motion {
    /// It has its parent's matrices.
    Still,
    /// Its pivot and scale are always these.
    Turns([f32; 4]),
    Free,
}

impl Motion {
    /// What it becomes with one more clip. `size` is the model's.
    pub fn with(
        self,
        clip: &BakedClip,
        joint: usize,
        link: &Link,
        joints: usize,
        size: f32,
    ) -> Self {
        /// A share of the size, which is about what files round to.
        const NOISE: f32 = 1e-6;
        let keys = || clip.rigid.iter().skip(joint).step_by(joints);
        let ends = || {
            keys().flat_map(|key| {
                [key.start, std::array::from_fn(|field| key.start[field] + key.change[field])]
            })
        };
        let [x, y, z] = link.pivot;
        let fixed = match self {
            _ if clip.weight_at(joint) == 0.0 || !clip.is_rigid() => return self,
            Self::Free => return self,
            Self::Turns(fixed) => fixed,
            Self::Still => [x, y, z, 1.0],
        };
        let holds = |[x, y, z, scale]: [f32; 4]| {
            ends().all(|key| {
                let moved = [key[4] - x, key[5] - y, key[6] - z, (key[7] - scale) * size];
                moved.iter().all(|part| part.abs() <= NOISE * size)
            })
        };
        let is_straight = ends().all(|key| key[..3].iter().all(|part| part.abs() <= NOISE));
        let unchanged = if clip.layering == Layering::Add { [0.0, 0.0, 0.0, 1.0] } else { fixed };
        if !holds(unchanged) {
            Self::Free
        } else if is_straight {
            self
        } else {
            Self::Turns(fixed)
        }
    }

    /// That of a joint in the rest pose alone, which need not be the bind pose.
    pub fn at_rest(rest: &BakedClip, joint: usize, link: &Link, joints: usize, size: f32) -> Self {
        let fixed = rest.rigid.get(joint).and_then(|key| key.start.last_chunk().copied());
        match Self::Still.with(rest, joint, link, joints, size) {
            Self::Still if link.parent.is_some() => Self::Still,
            _ => fixed.map_or(Self::Free, Self::Turns),
        }
    }
}
