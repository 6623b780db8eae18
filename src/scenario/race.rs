//! A course's items as traps, and the clips that racers start and end with.

use std::collections::BTreeMap;

use crate::LoadError;
use crate::checks::unknown;
use crate::{Action, Character, CharacterSettings, Error, Event, KindId, Level, TrapId, World};

use super::Scenario;

/// The tag of the traps of items that no `[[trap]]` names.
const UNNAMED: u32 = u32::MAX;
/// Seconds before the end of its start clip at which a racer pushes off.
const PUSH: f32 = 0.3;

/// Gives a racer's character its clips, and has it lie along the slope.
pub(super) fn equip(settings: &mut CharacterSettings) {
    settings.actions.push(Action::queued("start", "start").fades(0.0, 0.3).optional());
    let ending = |name| Action::queued(name, name).fades(0.2, 0.3).impacting().optional();
    settings.actions.extend(["finish", "wonrace", "lostrace"].map(ending));
    settings.matching.tilt = true;
}

/// The seconds that a racer waits for its start clip.
pub(super) fn lead_in(character: &Character) -> f32 {
    let start = character.actions().iter().find(|action| action.name == "start");
    start.map_or(0.0, |action| (action.duration - PUSH).max(0.0))
}

#[derive(Default)]
pub(super) struct Race {
    /// Those that race.
    pub kinds: Vec<KindId>,
    /// The traps of the course's items, in order.
    traps: Vec<TrapId>,
    /// How many of those each racer has gone through, by the bits of its handle.
    pub catches: BTreeMap<u64, u32>,
}

impl Race {
    /// Lays the traps of the world's course, if it has one.
    pub fn new(
        Scenario { source, file, .. }: &Scenario,
        world: &mut World,
    ) -> Result<Self, LoadError> {
        let level = world.level().cloned();
        let mut race = Self::default();
        let course = level.as_ref().and_then(Level::course);
        for (index, keys) in file.traps.iter().enumerate() {
            let Some(name) = &keys.course_items else { continue };
            let names = || {
                course
                    .iter()
                    .flat_map(|course| &course.prop_kinds)
                    .filter(|kind| kind.collectable)
                    .map(|kind| kind.name.as_str())
            };
            if names().all(|known| known != name) {
                return Err(source.item_error(
                    "trap",
                    index,
                    "course_items",
                    unknown("collectable item of the course", name, names()),
                ));
            }
        }
        let Some(course) = course else { return Ok(race) };
        for (prop, trap) in course.traps() {
            let keys = file.traps.iter().find(|keys| {
                keys.course_items.as_ref() == Some(&course.prop_kinds[prop.kind].name)
            });
            let laid = keys
                .map_or(Ok(trap.tag(UNNAMED)), |keys| keys.adopt(file, trap))
                .and_then(|trap| world.add_trap(trap));
            race.traps.push(laid.map_err(|error| source.error(&["level", "file"], error))?);
        }
        Ok(race)
    }

    /// Plays an action, if the character has it.
    pub fn play(world: &mut World, character: crate::Handle, name: &str) -> Result<(), Error> {
        match world.animate(character)?.play_action(name) {
            Err(Error::Unknown { .. }) => Ok(()),
            played => played.map(drop),
        }
    }

    /// Counts what was caught in the last step, and has those who have finished show how they did.
    pub fn judge(&mut self, world: &mut World) -> Result<(), Error> {
        let Some(course) = world.level().and_then(Level::course) else { return Ok(()) };
        if self.kinds.is_empty() {
            return Ok(());
        }
        let mut endings = Vec::new();
        for event in world.events() {
            let kind = |character| {
                world
                    .status(character)
                    .map(|status| status.kind)
                    .ok()
                    .filter(|kind| self.kinds.contains(kind))
            };
            match *event {
                Event::TrapEntered { trap, character, .. }
                    if self.traps.binary_search(&trap).is_ok() && kind(character).is_some() =>
                {
                    *self.catches.entry(character.to_bits()).or_default() += 1
                }
                Event::Arrived { character, .. } => {
                    let caught = self.catches.remove(&character.to_bits()).unwrap_or(0);
                    let Some(kind) = kind(character) else { continue };
                    if !course.plays_ending {
                        continue;
                    }
                    let seconds = world.time() as f32 - lead_in(world.character(kind)?);
                    let is_judged =
                        course.thresholds != Default::default() || course.keyframes[1].is_some();
                    let ending = match course.thresholds.grade(caught, seconds, None) {
                        _ if !is_judged => "finish",
                        Some(_) => "wonrace",
                        None => "lostrace",
                    };
                    endings.push((character, ending));
                }
                _ => {}
            }
        }
        endings.into_iter().try_for_each(|(character, name)| Self::play(world, character, name))
    }
}
