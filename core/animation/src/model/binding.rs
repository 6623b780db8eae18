//! Puts one file's clips on another's skeleton.

use std::collections::BTreeMap;

use teem_table::error::{Error, mismatch};

use super::retarget::{Retargeter, are_alike};
use super::{Clip, FrameBudget, ModelData, Track};

/// How the joints of a clip's file are matched to those of a character.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Binding(Method);

#[derive(Clone, Debug, Default, PartialEq)]
enum Method {
    #[default]
    Names,
    Hierarchy(u32),
    Retarget([BTreeMap<String, String>; 2]),
}

impl Binding {
    /// For [`Self::hierarchy`]: the character may have joints that the clip's file lacks.
    pub const EXTRA_JOINTS: u32 = 1;
    /// For [`Self::hierarchy`]: the clip's file may have joints that the character lacks.
    pub const EXTRA_CHANNELS: u32 = 2;
    /// For [`Self::hierarchy`]: the two roots may have different names.
    pub const OTHER_ROOT_NAME: u32 = 4;

    /// The default, which compares the two skeletons. Joints match by name, and failing that by name without its prefix
    /// (`mixamorig1:Hips` is `mixamorig:Hips`). Where their units, axes, rest poses or lengths differ, the clip is converted.
    /// If under half of those that it moves match, it is [retargeted](Self::retarget).
    pub fn names() -> Self {
        Self(Method::Names)
    }

    /// Level by level, by exact name, with the keys as they are. Any difference is refused, unless one of the `tolerated` flags covers it.
    pub fn hierarchy(tolerated: u32) -> Self {
        Self(Method::Hierarchy(tolerated))
    }

    /// From one humanoid to another, whatever their names, proportions and rest poses.
    /// [`Model::humanoid`](super::Model::humanoid) shows the bones that are found.
    pub fn retarget() -> Self {
        Self(Method::Retarget(Default::default()))
    }

    /// Retargets, with this joint of the clip's file as `bone`. An empty name leaves the bone out.
    pub fn source_bone(self, bone: impl Into<String>, joint: impl Into<String>) -> Self {
        self.correct(0, bone.into(), joint.into())
    }

    /// Retargets, with this joint of the character as `bone`. An empty name leaves the bone out.
    pub fn target_bone(self, bone: impl Into<String>, joint: impl Into<String>) -> Self {
        self.correct(1, bone.into(), joint.into())
    }

    fn correct(self, side: usize, bone: String, joint: String) -> Self {
        let mut corrections = if let Method::Retarget(corrections) = self.0 {
            corrections
        } else {
            Default::default()
        };
        corrections[side].insert(bone, joint);
        Self(Method::Retarget(corrections))
    }

    /// These clips of `source`, for `target`. What is tolerated is added to `warnings`.
    pub(crate) fn bind(
        &self,
        source: &ModelData,
        clips: &[Clip],
        target: &ModelData,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Clip>, Error> {
        let mut pairs = Pairs::new(source, target);
        let retargeter = match &self.0 {
            Method::Names => match pairs.by_names(clips) {
                Ok(()) => {
                    let namesakes = pairs.partners();
                    (pairs.loses_motion || !are_alike(source, target, &namesakes))
                        .then(|| Retargeter::by_names(source, target, namesakes))
                }
                Err(error) => {
                    pairs = Pairs::new(source, target);
                    Some(
                        Retargeter::by_bones(source, target, &Default::default())
                            .map_err(|_| error)?,
                    )
                }
            },
            Method::Hierarchy(tolerated) => {
                pairs.by_hierarchy(*tolerated)?;
                None
            }
            Method::Retarget(corrections) => {
                Some(Retargeter::by_bones(source, target, corrections)?)
            }
        };
        if retargeter.is_some() {
            let mut budget = FrameBudget::new(&[source, target]);
            clips.iter().try_for_each(|clip| budget.spend(clip))?;
        }
        for (names, what) in [
            (&pairs.extra_channels, "the character lacks"),
            (&pairs.extra_joints, "the clips' file lacks"),
        ] {
            if !names.is_empty() {
                warnings.push(format!("{what} {}", names.join(", ")));
            }
        }
        let bind = |clip: &Clip| {
            let bound = match &retargeter {
                Some(retargeter) => retargeter.clip(clip),
                None => Clip { tracks: moved(&clip.tracks, &pairs.joints), ..clip.clone() },
            };
            Clip { sliders: moved(&clip.sliders, &pairs.sliders), ..bound }
        };
        Ok(clips.iter().map(bind).collect())
    }
}

/// The tracks, each on the joint or slider that `to` has for its own. Those that have none are left out.
fn moved(tracks: &[Track], to: &[Option<usize>]) -> Vec<Track> {
    let mut tracks: Vec<Track> = tracks
        .iter()
        .filter_map(|track| Some(Track { joint: to[track.joint]?, ..track.clone() }))
        .collect();
    tracks.sort_by_key(|track| track.joint);
    tracks
}

/// A name without the namespace that exporters put before it.
pub(super) fn bare(name: &str) -> &str {
    let name = name.rsplit([':', '|']).next().unwrap_or(name);
    name.strip_prefix("mixamorig").map_or(name, |rest| {
        rest.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '_')
    })
}

struct Pairs<'a> {
    source: &'a ModelData,
    target: &'a ModelData,
    /// For each joint and slider of the source, the target's.
    joints: Vec<Option<usize>>,
    sliders: Vec<Option<usize>>,
    /// Whether copying the keys of `joints` would leave out a joint that the target has elsewhere, or one that carries them.
    loses_motion: bool,
    extra_channels: Vec<String>,
    extra_joints: Vec<String>,
}

fn named(model: &ModelData) -> impl Iterator<Item = (usize, &str)> {
    model
        .skeleton
        .joints
        .iter()
        .enumerate()
        .filter_map(|(index, joint)| Some((index, joint.name.as_deref()?)))
}

/// The nearest ancestor for which `counts` holds.
fn ancestor(model: &ModelData, joint: usize, counts: impl Fn(usize) -> bool) -> Option<usize> {
    model.skeleton.ancestry(joint).skip(1).find(|&joint| counts(joint))
}

impl<'a> Pairs<'a> {
    fn new(source: &'a ModelData, target: &'a ModelData) -> Self {
        let sliders = source
            .sliders
            .iter()
            .map(|slider| target.sliders.iter().position(|other| other.name == slider.name))
            .collect();
        Self {
            source,
            target,
            joints: vec![None; source.skeleton.joints.len()],
            sliders,
            loses_motion: false,
            extra_channels: Vec::new(),
            extra_joints: Vec::new(),
        }
    }

    fn by_names(&mut self, clips: &[Clip]) -> Result<(), Error> {
        let source = self.source;
        let target = self.target;
        let mut animated = vec![false; self.joints.len()];
        clips.iter().flat_map(|clip| &clip.tracks).for_each(|track| animated[track.joint] = true);
        let mut ambiguous = Vec::new();
        for (index, name) in named(source) {
            let alike = |model, plain: fn(&str) -> &str| -> Vec<usize> {
                named(model)
                    .filter(|other| plain(other.1) == plain(name))
                    .map(|other| other.0)
                    .collect()
            };
            let plain: fn(&str) -> &str =
                if alike(target, |name| name).is_empty() { bare } else { |name| name };
            match (&alike(source, plain)[..], &alike(target, plain)[..]) {
                ([_], &[found]) => self.joints[index] = Some(found),
                (_, [_, ..]) if animated[index] => ambiguous.push(name.to_owned()),
                _ => {}
            }
        }
        if !ambiguous.is_empty() {
            ambiguous.dedup();
            return Err(mismatch("several joints have the same name", ambiguous));
        }
        // A name under another parent belongs to another kind of skeleton.
        let found = self.joints.clone();
        let is_taken = self.taken();
        for (index, joint) in self.joints.iter_mut().enumerate() {
            let above = ancestor(source, index, |joint| found[joint].is_some())
                .and_then(|joint| found[joint]);
            *joint =
                joint.filter(|&joint| ancestor(target, joint, |joint| is_taken[joint]) == above);
        }

        let is_lost = |joint: usize| animated[joint] && self.joints[joint].is_none();
        let lost = (0..animated.len()).filter(|&joint| is_lost(joint));
        self.extra_channels = lost.map(|joint| source.skeleton.joints[joint].label()).collect();
        let mut namesakes = (0..found.len()).filter(|&joint| found[joint].is_some());
        self.loses_motion = namesakes.any(|joint| source.skeleton.ancestry(joint).any(is_lost));
        let mut sliders: Vec<usize> =
            clips.iter().flat_map(|clip| &clip.sliders).map(|track| track.joint).collect();
        sliders.sort_unstable();
        sliders.dedup();
        let lost = sliders.iter().filter(|&&slider| self.sliders[slider].is_none());
        self.extra_channels.extend(lost.map(|&slider| source.sliders[slider].name.clone()));
        let channels = animated.iter().filter(|&&animated| animated).count() + sliders.len();
        if 2 * self.extra_channels.len() > channels {
            let problem = format!(
                "the clip is for another skeleton, and the two are not both humanoids: {} of the {channels} joints that it moves have no match",
                self.extra_channels.len()
            );
            return Err(mismatch(problem, std::mem::take(&mut self.extra_channels)));
        }
        self.list_extra_joints();
        Ok(())
    }

    /// For each joint of the target, the source's.
    fn partners(&self) -> Vec<Option<usize>> {
        let mut partners = vec![None; self.target.skeleton.joints.len()];
        for (from, to) in self.joints.iter().enumerate() {
            if let Some(to) = *to {
                partners[to] = Some(from);
            }
        }
        partners
    }

    /// For each joint of the target, whether it has been paired.
    fn taken(&self) -> Vec<bool> {
        self.partners().iter().map(Option::is_some).collect()
    }

    fn list_extra_joints(&mut self) {
        let is_taken = self.taken();
        let extra = named(self.target).filter(|joint| !is_taken[joint.0]);
        self.extra_joints.extend(extra.map(|joint| joint.1.to_owned()));
    }

    fn by_hierarchy(&mut self, tolerated: u32) -> Result<(), Error> {
        let source = self.source;
        let target = self.target;
        let parent = |model: &ModelData, joint| {
            ancestor(model, joint, |joint| model.skeleton.joints[joint].name.is_some())
        };
        let [source_roots, target_roots] = [source, target].map(|model| {
            named(model).filter(|joint| parent(model, joint.0).is_none()).collect::<Vec<_>>()
        });
        if let ([from], [to]) = (&source_roots[..], &target_roots[..]) {
            if from.1 != to.1 && tolerated & Binding::OTHER_ROOT_NAME == 0 {
                return Err(mismatch(
                    "the roots have different names",
                    vec![from.1.into(), to.1.into()],
                ));
            }
            self.joints[from.0] = Some(to.0);
        }
        let mut is_taken = self.taken();
        let parents: Vec<_> = (0..is_taken.len()).map(|joint| parent(target, joint)).collect();
        for (index, name) in named(source) {
            let above = parent(source, index).map(|parent| self.joints[parent]);
            let is_match = |other: &(usize, &str)| {
                !is_taken[other.0] && parents[other.0].map(Some) == above && other.1 == name
            };
            self.joints[index] =
                self.joints[index].or(named(target).find(is_match).map(|other| other.0));
            match self.joints[index] {
                Some(joint) => is_taken[joint] = true,
                None => self.extra_channels.push(name.to_owned()),
            }
        }
        self.list_extra_joints();
        if !source.sliders.is_empty() && !target.sliders.is_empty() {
            let lost = source.sliders.iter().zip(&self.sliders).filter(|slider| slider.1.is_none());
            self.extra_channels.extend(lost.map(|slider| slider.0.name.clone()));
            let extra =
                (0..target.sliders.len()).filter(|&slider| !self.sliders.contains(&Some(slider)));
            self.extra_joints.extend(extra.map(|slider| target.sliders[slider].name.clone()));
        }
        if !self.extra_channels.is_empty() && tolerated & Binding::EXTRA_CHANNELS == 0 {
            let problem = "the clip's file has joints that the character lacks at that place";
            return Err(mismatch(problem, self.extra_channels.clone()));
        }
        if !self.extra_joints.is_empty() && tolerated & Binding::EXTRA_JOINTS == 0 {
            let problem = "the character has joints that the clip's file lacks at that place";
            return Err(mismatch(problem, self.extra_joints.clone()));
        }
        Ok(())
    }
}
