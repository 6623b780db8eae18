//! Bounds on what a model holds, and on the work that its clips ask for.

use teem_table::error::{Error, invalid};
use teem_table::limits;

use super::{Clip, ModelData};

/// Clips in one model, and clips baked for one kind of character.
pub(crate) const CLIPS: usize = 10_000;
/// Keys in all the tracks of one model.
pub(super) const KEYS: usize = 50_000_000;
/// Frames times joints, over the clips that one call bakes or retargets.
pub(crate) const JOINT_FRAMES: usize = 1 << 24;
/// However short a clip is, measuring it costs about this many frames.
const LEAST_FRAMES: usize = 32;

/// Refuses more than `most` of some `things`.
pub(super) fn check_count(
    what: &str,
    count: usize,
    things: &str,
    most: usize,
) -> Result<(), Error> {
    if count <= most {
        Ok(())
    } else {
        Err(invalid(what, format!("has {count} {things}, but the limit is {most}")))
    }
}

impl ModelData {
    pub(super) fn check_counts(&self) -> Result<(), Error> {
        let tracks = self.clips.iter().flat_map(|clip| clip.tracks.iter().chain(&clip.sliders));
        let counts = [
            (self.sliders.len(), "morph targets", limits::SLIDERS),
            (self.clips.len(), "clips", CLIPS),
            (tracks.map(|track| track.times.len()).sum(), "keys", KEYS),
            (self.parts.iter().map(|part| part.vertices.len()).sum(), "vertices", limits::VERTICES),
        ];
        counts
            .into_iter()
            .try_for_each(|(count, things, most)| check_count("the model", count, things, most))
    }
}

/// Counts clips before they are worked through frame by frame. Two keys a day apart are a great many frames.
pub(crate) struct FrameBudget {
    joints: usize,
    spent: usize,
}

impl FrameBudget {
    /// For clips that are posed on each of these models. Eight sliders take the room of one joint.
    pub fn new(models: &[&ModelData]) -> Self {
        let joints = |model: &&ModelData| model.skeleton.joints.len() + model.sliders.len() / 8;
        Self { joints: models.iter().map(joints).sum(), spent: 0 }
    }

    pub fn spend(&mut self, clip: &Clip) -> Result<(), Error> {
        let frames = clip.frames();
        let joints = self.joints;
        self.spent = self.spent.saturating_add(frames.max(LEAST_FRAMES).saturating_mul(joints));
        if self.spent <= JOINT_FRAMES {
            return Ok(());
        }
        let problem = format!(
            "has {frames} frames of {joints} joints, which takes the clips past the limit of {JOINT_FRAMES} frames times joints"
        );
        Err(invalid(format!("clip {:?}", clip.name), problem))
    }
}
