//! Which joints a clip moves, and how strongly.

use teem_table::error::{Error, check_range, mismatch, unknown};
use teem_table::limits;

use super::{Clip, ModelData};

/// The group that every slider is in.
const SLIDERS: &str = "morph";

/// A weight for each joint and slider. The default is 1 for all.
///
/// Joints are given by name, or by a pattern with `*`, `?` and `[...]`. What is said of a joint
/// holds for its descendants, until something else is said of one. Sliders are under `"morph"`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JointMask {
    included: Vec<String>,
    excluded: Vec<String>,
    weights: Vec<(String, f32)>,
    keyed_only: bool,
}

impl JointMask {
    /// Everything, to narrow with the other methods.
    pub fn all() -> Self {
        Self::default()
    }

    /// Covers these joints. Once any is included, the others are left out. It beats an exclusion.
    pub fn include(mut self, pattern: impl Into<String>) -> Self {
        self.included.push(pattern.into());
        self
    }

    /// Leaves these joints out.
    pub fn exclude(mut self, pattern: impl Into<String>) -> Self {
        self.excluded.push(pattern.into());
        self
    }

    /// Multiplies the clip's weight at these joints, by 0 to a million.
    pub fn weight(mut self, pattern: impl Into<String>, weight: f32) -> Self {
        self.weights.push((pattern.into(), weight));
        self
    }

    /// Also leaves out whatever the clip has no keys for, which would otherwise count as at rest.
    pub fn keyed_only(self) -> Self {
        Self { keyed_only: true, ..self }
    }

    /// The same, for a clip whose keys are not known yet.
    pub(crate) fn without_keys(&self) -> Self {
        Self { keyed_only: false, ..self.clone() }
    }

    /// One weight for each joint and then each slider, or `None` if all are 1.
    pub(crate) fn resolve(
        &self,
        model: &ModelData,
        clip: &Clip,
    ) -> Result<Option<Vec<f32>>, Error> {
        let joints = &model.skeleton.joints;
        let names = || {
            let sliders = model.sliders.iter().map(|slider| slider.name.as_str());
            joints.iter().filter_map(|joint| joint.name.as_deref()).chain(sliders).chain([SLIDERS])
        };
        let patterns = self
            .included
            .iter()
            .chain(&self.excluded)
            .chain(self.weights.iter().map(|entry| &entry.0));
        let mut unmatched: Vec<String> = patterns
            .filter(|pattern| !names().any(|name| matches(pattern, name)))
            .cloned()
            .collect();
        unmatched.dedup();
        match &unmatched[..] {
            [] => {}
            [name] => return Err(unknown("joint", name, names())),
            _ => {
                return Err(mismatch("the skeleton has none of these joints", unmatched));
            }
        }
        for (name, weight) in &self.weights {
            check_range(&format!("the weight of {name:?}"), *weight, 0.0, limits::WEIGHT)?;
        }

        let descend = |(covered, weight): (bool, f32), name: Option<&str>| {
            let applies = |pattern: &String| name.is_some_and(|name| matches(pattern, name));
            (
                self.included.iter().any(applies) || covered && !self.excluded.iter().any(applies),
                self.weights
                    .iter()
                    .rfind(|entry| applies(&entry.0))
                    .map_or(weight, |entry| entry.1),
            )
        };
        let top = (self.included.is_empty(), 1.0);
        let mut states = Vec::new();
        for joint in joints {
            states.push(descend(
                joint.parent.map_or(top, |parent| states[parent]),
                joint.name.as_deref(),
            ));
        }
        states.extend(
            model
                .sliders
                .iter()
                .map(|slider| descend(descend(top, Some(SLIDERS)), Some(&slider.name))),
        );

        let mut keyed = vec![!self.keyed_only; states.len()];
        clip.tracks.iter().for_each(|track| keyed[track.joint] = true);
        clip.sliders.iter().for_each(|track| keyed[joints.len() + track.joint] = true);
        let weight = |((covered, weight), keyed)| if covered && keyed { weight } else { 0.0 };
        let weights: Vec<f32> = states.into_iter().zip(keyed).map(weight).collect();
        Ok(weights.iter().any(|&weight| weight != 1.0).then_some(weights))
    }
}

/// Whether `name` is `pattern`, or fits it.
pub fn matches(pattern: &str, name: &str) -> bool {
    pattern == name || glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(name))
}
