//! States, actions and animations are saved with their names, and may have other indices by now.

use teem_table::Error;
use teem_table::error::require;

use super::seal::refusal;
use crate::Event;
use crate::World;

/// For each index that was saved, the one that its name has now.
#[derive(Clone)]
pub(crate) struct Renumbering(Vec<u32>);

impl Renumbering {
    pub fn new(what: &str, saved: &[String], present: &[String]) -> Result<Self, Error> {
        let find = |(index, name): (usize, &String)| {
            // Names may repeat, so one that has not moved keeps its index.
            let found = if present.get(index) == Some(name) {
                Some(index)
            } else {
                present.iter().position(|known| known == name)
            };
            found
                .map(|index| index as u32)
                .ok_or_else(|| refusal(format!("has {what} {name:?}, which this world lacks")))
        };
        saved.iter().enumerate().map(find).collect::<Result<_, _>>().map(Self)
    }

    /// The same, where 0 is none and the others count from 1.
    pub fn after_none(&self) -> Self {
        Self([0].into_iter().chain(self.0.iter().map(|index| index + 1)).collect())
    }

    /// Renumbers an index, and tells whether it was one that was saved.
    pub fn apply(&self, index: &mut u32) -> bool {
        let Some(&new) = self.0.get(*index as usize) else { return false };
        *index = new;
        true
    }
}

/// Those of one kind.
pub(crate) struct KindNumbers {
    pub states: Renumbering,
    pub actions: Renumbering,
    pub animations: Renumbering,
}

impl World {
    /// Renumbers the events that await the next step. The kind of a character who has gone is not known.
    pub(crate) fn renumber_events(&mut self, kinds: &[KindNumbers]) -> Result<(), Error> {
        let renumber = |event: &mut Event| {
            let location = event.character().and_then(|handle| self.crowd.slots.find(handle).ok());
            let own = location
                .map(|location| &kinds[self.crowd.tables[location.table as usize].kind.index()]);
            match event {
                Event::StateEntered { state, .. }
                | Event::StateRepeated { state, .. }
                | Event::StateLoop { state, .. } => own.is_none_or(|own| own.states.apply(state)),
                Event::Cue { action, .. } | Event::ActionFinished { action, .. } => {
                    own.is_none_or(|own| own.actions.apply(action))
                }
                Event::ClipLoaded { kind, animation, .. } => {
                    kinds.get(kind.index()).is_some_and(|kind| kind.animations.apply(animation))
                }
                _ => true,
            }
        };
        require(self.events.pending.iter_mut().all(renumber), "events")
    }
}
