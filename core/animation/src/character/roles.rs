//! Finds the clips to stand, walk, run, turn and wave with: by name, and failing that by measuring.

use glam::DVec2;
use teem_table::Error;

use super::gait::{Feet, Gait, SAMPLES};
use super::{CharacterSettings, fit};
use crate::model::{JOINT_FRAMES, LONGEST_POSE, ModelData, words};

/// A clip chosen for a role.
pub(super) struct Pick {
    pub index: usize,
    pub gait: Gait,
    /// How it was found, in words.
    pub reason: &'static str,
}

/// The clips of the automatic actions.
pub(super) struct Roles {
    pub idle: Option<Pick>,
    pub walk: Option<Pick>,
    pub run: Option<Pick>,
    pub wave: Option<Pick>,
    /// To the left, and to the right.
    pub turns: [Option<Pick>; 2],
    /// Backwards, to the left, and to the right.
    pub steps: [Option<Pick>; 3],
}

const WALKS: &[&str] = &["walk", "walking"];
const RUNS: &[&str] = &["run", "running", "jog", "jogging", "gallop", "sprint"];
const STRAFES: &[&str] = &["strafe", "strafing", "sidestep"];
const BACKWARDS: &[&str] = &["back", "backward", "backwards", "bwd"];
/// Words that say nothing about what a clip is.
const FILLER: &[&str] =
    &["loop", "cycle", "fwd", "forward", "forwards", "in", "place", "anim", "action"];
/// Words that mark a clip as something other than plain standing or going forwards.
const UNSUITABLE: &[&str] = &[
    "back",
    "backward",
    "backwards",
    "bwd",
    "left",
    "right",
    "strafe",
    "turn",
    "start",
    "stop",
    "to",
    "up",
    "jump",
    "crouch",
    "sit",
    "sitting",
    "lie",
    "swim",
    "pose",
    "tpose",
    "death",
    "die",
    "attack",
    "hit",
    "roll",
];

/// The clip with the plainest name that has one of `keywords`, and all of `required`.
fn by_name(model: &ModelData, keywords: &[&str], required: &[&str]) -> Option<usize> {
    let score = |(index, name): (usize, &String)| {
        let words = words(name);
        let has = |wanted: &&str| words.iter().any(|word| word == wanted);
        if !required.iter().all(has) {
            return None;
        }
        let rank = keywords.iter().position(has)?;
        let telling =
            |word: &&str| word.len() > 1 && !FILLER.contains(word) && !required.contains(word);
        let others: Vec<&str> = words
            .iter()
            .map(String::as_str)
            .filter(telling)
            .filter(|word| *word != keywords[rank])
            .collect();
        // "Standing Walk" is a walk.
        let is_other_gait =
            |word: &&str| keywords[0] == "idle" && (WALKS.contains(word) || RUNS.contains(word));
        let is_unsuitable = |word: &&str| UNSUITABLE.contains(word) && !keywords.contains(word);
        let suitable = !others.iter().any(|word| is_unsuitable(word) || is_other_gait(word));
        suitable.then_some((others.len(), rank, index))
    };
    let clips = model.clips.iter().enumerate();
    let names = clips.flat_map(|(index, clip)| clip.names().map(move |name| (index, name)));
    names.filter_map(score).min().map(|(_, _, index)| index)
}

impl Roles {
    pub fn find(
        model: &ModelData,
        feet: &Feet,
        settings: &CharacterSettings,
    ) -> Result<Self, Error> {
        let pick =
            |index: usize, reason| Pick { index, gait: feet.measure(&model.clips[index]), reason };
        let role = |given: &Option<String>, keywords: &[&str], required: &[&str]| match given {
            Some(name) => model.find_clip(name).map(|index| Some(pick(index, "as set"))),
            None => Ok(by_name(model, keywords, required).map(|index| pick(index, "by name"))),
        };
        let turn = |side| role(&None, &["turn", "turning"], &[side]);
        let step = |ways: &[&str]| {
            let gaits = [WALKS, STRAFES, RUNS].concat();
            let index = ways.iter().find_map(|way| by_name(model, &gaits, &[way]))?;
            Some(pick(index, "by name")).filter(|pick| pick.gait.velocity != DVec2::ZERO)
        };
        let mut roles = Self {
            idle: role(&settings.idle, &["idle", "stand", "standing"], &[])?,
            walk: role(&settings.walk, WALKS, &[])?,
            run: role(&settings.run, RUNS, &[])?,
            wave: role(&settings.wave, &["wave", "waving", "greet", "cheer"], &[])?,
            turns: [turn("left")?, turn("right")?],
            steps: [BACKWARDS, &["left"], &["right"]].map(step),
        };
        if roles.idle.is_none() || roles.walk.is_none() || roles.run.is_none() {
            let named = [&roles.idle, &roles.walk, &roles.run, &roles.wave];
            let free = |index: &usize| {
                let clip = &model.clips[*index];
                clip.duration() > LONGEST_POSE
                    && !named.iter().copied().flatten().any(|pick| pick.index == *index)
                    && !clip
                        .names()
                        .flat_map(|name| words(name))
                        .any(|word| UNSUITABLE.contains(&word.as_str()))
            };
            let most = JOINT_FRAMES / (SAMPLES * model.skeleton.joints.len());
            let measured = (0..model.clips.len())
                .filter(free)
                .take(most)
                .map(|index| pick(index, "by measuring"));
            let loops = measured.filter(|pick| pick.gait.loops).collect();
            roles.fill_by_measure(model, feet.height, loops);
        }
        Ok(roles)
    }

    fn fill_by_measure(&mut self, model: &ModelData, height: f64, loops: Vec<Pick>) {
        /// A run is at least this many times as fast as a walk.
        const RUN_RATIO: f64 = 1.5;
        /// Heights per second.
        const USUAL_WALK: f64 = 0.6;
        const USUAL_RUN: f64 = 2.0;
        /// The share of the greatest height below which a clip sits or lies.
        const STANDING: f64 = 0.92;
        /// The cosine within which two gaits go the same way.
        const SAME_WAY: f64 = 0.9;
        let speed = |pick: &Pick| pick.gait.velocity.length();
        let (mut gaits, mut still): (Vec<_>, Vec<_>) =
            loops.into_iter().partition(|pick| speed(pick) > 0.0);
        if self.idle.is_none() {
            // Sitting and lying are stiller than standing.
            let stature = |pick: &Pick| fit::height(model, &pick.gait.in_place);
            let tallest = still.iter().map(stature).fold(0.0, f64::max).min(height);
            still.retain(|pick| stature(pick) > STANDING * tallest);
            self.idle =
                still.into_iter().min_by(|a, b| a.gait.footwork.total_cmp(&b.gait.footwork));
        }

        let course = |pick: &Pick| pick.gait.velocity.normalize_or_zero();
        let named = [&self.walk, &self.run]
            .into_iter()
            .flatten()
            .map(course)
            .find(|&course| course != DVec2::ZERO);
        let along_z = gaits.iter().map(course).find(|course| course.y > SAME_WAY);
        let fastest = gaits.iter().max_by(|a, b| speed(a).total_cmp(&speed(b))).map(course);
        let forward = named.or(along_z).or(fastest).unwrap_or(DVec2::Y);
        gaits.retain(|pick| course(pick).dot(forward) > SAME_WAY);
        let mut take_nearest = |usual: f64, suits: &dyn Fn(f64) -> bool| {
            let off = |index: &usize| libm::log(speed(&gaits[*index]) / (usual * height)).abs();
            let suitable = (0..gaits.len()).filter(|&index| suits(speed(&gaits[index])));
            suitable.min_by(|a, b| off(a).total_cmp(&off(b))).map(|index| gaits.remove(index))
        };
        if self.walk.is_none() {
            let run = self.run.as_ref().map_or(f64::INFINITY, speed);
            self.walk = take_nearest(USUAL_WALK, &|walk| walk * RUN_RATIO < run);
        }
        if let (None, Some(walk)) = (&self.run, &self.walk) {
            self.run = take_nearest(USUAL_RUN, &|run| run > speed(walk) * RUN_RATIO);
        }
    }
}
