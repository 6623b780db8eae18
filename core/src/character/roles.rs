//! Finds the clips to stand, walk, run, turn and wave with: by name, and failing that by measuring.

use super::CharacterSettings;
use super::gait::{Feet, Gait};
use crate::Error;
use crate::model::ModelData;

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
}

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

/// The lower-case words of a name, without the `Armature|` that exporters put before it.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower_case = false;
    for letter in name.split_once('|').map_or(name, |(_, rest)| rest).chars() {
        if !letter.is_alphabetic() || after_lower_case && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase().filter(|letter| letter.is_alphabetic()));
        after_lower_case = letter.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// The clip with the plainest name that has one of `keywords`, and all of `required`.
fn by_name(model: &ModelData, keywords: &[&str], required: &[&str]) -> Option<usize> {
    let score = |index: usize| {
        let words = words(&model.clips[index].name);
        let has = |wanted: &&str| words.iter().any(|word| word == wanted);
        let rank = keywords.iter().position(has).filter(|_| required.iter().all(has))?;
        let telling =
            |word: &&str| word.len() > 1 && !FILLER.contains(word) && !required.contains(word);
        let others: Vec<&str> = words
            .iter()
            .map(String::as_str)
            .filter(telling)
            .filter(|word| *word != keywords[rank])
            .collect();
        let suitable = !others.iter().any(|word| UNSUITABLE.contains(word));
        suitable.then_some((others.len(), rank, index))
    };
    (0..model.clips.len()).filter_map(score).min().map(|(_, _, index)| index)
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
        let mut roles = Self {
            idle: role(&settings.idle, &["idle", "stand", "standing"], &[])?,
            walk: role(&settings.walk, &["walk", "walking"], &[])?,
            run: role(
                &settings.run,
                &["run", "running", "jog", "jogging", "gallop", "sprint"],
                &[],
            )?,
            wave: role(&settings.wave, &["wave", "waving", "greet", "cheer"], &[])?,
            turns: [turn("left")?, turn("right")?],
        };
        if roles.idle.is_none() || roles.walk.is_none() || roles.run.is_none() {
            let named = [&roles.idle, &roles.walk, &roles.run, &roles.wave];
            let free = |index: &usize| {
                let clip = &model.clips[*index];
                clip.duration() > 0.2
                    && !named.iter().copied().flatten().any(|pick| pick.index == *index)
                    && !words(&clip.name).iter().any(|word| UNSUITABLE.contains(&word.as_str()))
            };
            let measured =
                (0..model.clips.len()).filter(free).map(|index| pick(index, "by measuring"));
            let loops = measured.filter(|pick| pick.gait.loops).collect();
            roles.fill_by_measure(loops);
        }
        Ok(roles)
    }

    fn fill_by_measure(&mut self, loops: Vec<Pick>) {
        /// A run is at least this many times as fast as a walk.
        const RUN_RATIO: f64 = 1.5;
        let speed = |pick: &Pick| pick.gait.velocity.length();
        let (mut gaits, still): (Vec<_>, Vec<_>) =
            loops.into_iter().partition(|pick| speed(pick) > 0.0);
        gaits.sort_by(|a, b| speed(a).total_cmp(&speed(b)));
        let mut gaits = gaits.into_iter();
        if self.idle.is_none() {
            self.idle =
                still.into_iter().min_by(|a, b| a.gait.footwork.total_cmp(&b.gait.footwork));
        }
        if self.walk.is_none() {
            let run = self.run.as_ref().map_or(f64::INFINITY, speed);
            self.walk = gaits.next().filter(|pick| speed(pick) * RUN_RATIO < run);
        }
        if let (None, Some(walk)) = (&self.run, &self.walk) {
            self.run = gaits.find(|pick| speed(pick) > speed(walk) * RUN_RATIO);
        }
    }
}
