//! Giving a kind another character. It is done by saving and restoring, since a restore finds actions and animations by name.

use teem_animation::control::Repertoire;
use teem_table::error::{Error, invalid};

use super::SavedKind;
use crate::{Character, KindId, World};

fn refusal(problem: impl Into<String>) -> Error {
    invalid("the character", problem)
}

fn has_same_parts(old: &Character, new: &Character) -> bool {
    old.skeleton().map(|joint| joint.name).eq(new.skeleton().map(|joint| joint.name))
        && old.slider_count() == new.slider_count()
}

/// What a kind has been given, for another character.
fn renewed(old: &Repertoire, character: &Character) -> Result<Repertoire, Error> {
    if old.has_foreign {
        return Err(invalid(
            "the kind",
            "has animations from other files, which were baked for its old character",
        ));
    }
    let mut new = Repertoire::new(character);
    new.preloads = old.preloads.clone();
    new.added = old.added.clone();
    for animation in &old.added {
        new.bind(animation)?;
    }
    Ok(new)
}

impl World {
    /// Gives a kind another character, as when its file has been edited. Its members keep their handles and all their state.
    ///
    /// The new one must have each action and tracker of the old, and each clip that has been played or added, by name. While any member has a frozen joint, it
    /// must have the same joints too. A kind that has [loaded animations](Self::load_animation) is refused.
    ///
    /// It takes as long as a snapshot and a restore.
    pub fn set_character(&mut self, kind: KindId, character: &Character) -> Result<(), Error> {
        let first = self.crowd.first_table(kind)?;
        let index = kind.index();
        let tables = &self.crowd.tables[first..first + 2];
        let styles = || tables.iter().flat_map(|table| table.animation.styles());
        if !has_same_parts(&tables[0].character, character)
            && styles().any(|(_, style)| !style.overrides.is_empty())
        {
            return Err(refusal("has other joints, while some of the old ones are frozen"));
        }

        let mut repertoire = renewed(&self.animation.repertoires[index], character)?;
        let present = SavedKind::of(&repertoire, tables[0].behaviour.machines.machine());
        let mut saved = self.saved();
        let old = &mut saved.kinds[index];
        if let Some(name) = old.actions.iter().find(|name| !present.actions.contains(name)) {
            return Err(refusal(format!("lacks the action {name:?}")));
        }
        if !present.trackers.starts_with(&old.trackers) {
            return Err(refusal(format!("must start with the trackers {:?}", old.trackers)));
        }
        if let Some(name) =
            old.animations.iter().find(|name| repertoire.find_or_bind(name).is_err())
        {
            return Err(refusal(format!("lacks the animation {name:?}")));
        }
        old.model = present.model;

        let former = std::mem::replace(&mut self.animation.repertoires[index], repertoire);
        // A snapshot holds no controls of joints, and these are all still good.
        let followers = std::mem::take(&mut self.animation.followers);
        let outcome = self.take_saved(saved);
        self.animation.followers = followers;
        if outcome.is_err() {
            self.animation.repertoires[index] = former;
        }
        outcome
    }
}
