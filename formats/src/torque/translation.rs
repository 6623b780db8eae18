//! From a block's fields to an item.

use teem_world::{Announcement, Item, ItemSettings, ItemState};

use super::blocks::{Block, Field, Interpreter};
use super::evaluation::Doubt;
use super::fields::{Draft, Reading, condition, is_in_classic_engine, set_state};
use super::models::Models;
use super::value::{integer, truth};
use crate::LoadError;

/// Torque drops the fields of any later state.
const STATES: usize = 31;

/// The scripts that take a round in Torque's own games.
const FIRING_SCRIPTS: [&str; 3] = ["onFire", "onWetFire", "onAltFire"];

pub struct Translator<'a> {
    pub interpreter: &'a mut Interpreter,
    pub models: &'a mut Models,
    pub block: &'a Block,
    pub is_classic: bool,
}

fn state_index(field: &Field) -> Option<usize> {
    usize::try_from(integer(&field.index)).ok().filter(|&index| index < STATES)
}

/// Torque's scripts count rounds themselves, so which states take one has to be inferred.
fn count_rounds(states: &mut [ItemState]) {
    let calls_fire = |state: &ItemState| {
        let script = state.script.as_deref().unwrap_or_default();
        FIRING_SCRIPTS.iter().any(|known| known.eq_ignore_ascii_case(script))
    };
    let is_scripted = states.iter().any(calls_fire);
    for state in states {
        let is_flagged = state.announces.contains(&Announcement::Fire);
        state.spends = u32::from(if is_scripted { calls_fire(state) } else { is_flagged });
        state.refills = state.announces.contains(&Announcement::Reload);
    }
}

impl Translator<'_> {
    pub fn translate(mut self) -> Result<ItemSettings, LoadError> {
        let block = self.block;
        let mut draft = Draft::new(ItemSettings::new(&block.name));
        draft.item.classic = self.is_classic;
        let fields = block.fields();
        let mut are_known = Vec::new();
        for field in &fields {
            are_known.push(self.read(field, &mut draft)?);
        }
        for (field, is_known) in fields.iter().zip(are_known) {
            // No transition can lead to a state that has no name.
            let state = field.index.trim().parse().ok().filter(|&index: &usize| index > 0);
            let is_unreachable = state
                .and_then(|index| draft.item.states.get(index))
                .is_some_and(|state| state.name.is_empty());
            if let Some(text) = &field.text
                && (!is_known
                    || is_unreachable
                    || draft.is_switched_off(&field.name.to_ascii_lowercase()))
            {
                draft.item.extras.push((field.label(), text.clone()));
            }
        }
        let mut item = draft.finish();
        fields.iter().for_each(|field| self.link(field, &mut item.states));
        for state in &mut item.states {
            state.conditions.sort_by_key(|condition| (condition.0, !condition.1));
            state.sound_loops = state.sound.as_ref().is_some_and(|sound| self.loops(sound));
        }
        count_rounds(&mut item.states);
        if block.text("shapeFile").is_none_or(str::is_empty) {
            self.warn("it has no shapeFile, so a placeholder stands in");
        }
        let checked = self.check(&mut item)?;
        checked.machine().warnings().iter().for_each(|warning| self.warn(warning));
        Ok(item)
    }

    fn warn(&mut self, problem: &str) {
        let Block { script, line, name, .. } = self.block;
        self.interpreter.warnings.add(format!("{}: {name}: {problem}", script.place(*line)));
    }

    /// The item is not named, so that those which inherit the field share one warning.
    fn warn_of(&mut self, field: &Field, problem: &str) {
        let place = field.script.place(field.line);
        self.interpreter.warnings.add(format!("{place}: {} {problem}", field.label()));
    }

    /// Tells whether the item took the field.
    fn read(&mut self, field: &Field, draft: &mut Draft) -> Result<bool, LoadError> {
        match &field.doubt {
            Some(Doubt::Unset(what)) => {
                self.warn_of(field, &format!("uses {what}, which is not set and counts as empty"));
            }
            Some(Doubt::Unknown(what)) => {
                self.warn_of(field, &format!("is not assigned, as {what} cannot be evaluated"));
            }
            None => {}
        }
        let Some(text) = &field.text else { return Ok(false) };
        let name = field.name.to_ascii_lowercase();
        let mut value = Reading { text, problem: None };
        let is_single = matches!(field.index.as_str(), "" | "0");
        let is_known = match name.as_str() {
            "shapefile" | "shapefilefp" if is_single => {
                let library = &mut self.interpreter.library;
                let found = (!text.is_empty())
                    .then(|| self.models.find(library, &field.script.path, text))
                    .transpose()
                    .map_err(|error| field.script.caused_by(field.line, &error))?;
                let model = match name.as_str() {
                    "shapefile" => &mut draft.item.model,
                    _ => &mut draft.item.first_person_model,
                };
                (*model, value.problem) = found.unwrap_or_default();
                true
            }
            _ if name.starts_with("state") => {
                self.read_state(&name, state_index(field), &mut value, &mut draft.item.states)
            }
            _ => is_single && draft.set(&name, &mut value),
        };
        if let Some(problem) = &value.problem {
            self.warn_of(field, problem);
        }
        Ok(is_known)
    }

    /// Tells whether the field is one of a state's, and of one that the engine has room for.
    fn read_state(
        &self,
        name: &str,
        index: Option<usize>,
        value: &mut Reading,
        states: &mut Vec<ItemState>,
    ) -> bool {
        let existing = index.and_then(|index| states.get(index));
        let mut state = existing.cloned().unwrap_or_else(|| ItemState::new(""));
        let is_known = match condition(name) {
            Some((input, _)) if self.is_classic && !is_in_classic_engine(input) => {
                let problem = "has no effect, as the classic engine lacks this condition";
                value.problem = (!value.text.is_empty()).then(|| problem.into());
                false
            }
            Some((input, level)) => {
                state.conditions.retain(|known| (known.0, known.1) != (input, level));
                if !value.text.is_empty() {
                    state.conditions.push((input, level, value.text.into()));
                }
                true
            }
            None => set_state(&mut state, name, value),
        };
        match index {
            Some(index) if is_known => {
                states.resize(states.len().max(index + 1), ItemState::new(""));
                states[index] = state;
            }
            Some(_) => {}
            None => value.problem = None,
        }
        is_known && index.is_some()
    }

    /// Spells the target of a transition as its state does, since Torque ignores case and Teem does not.
    fn link(&mut self, field: &Field, states: &mut [ItemState]) {
        let name = field.name.to_ascii_lowercase();
        let Some(index) = state_index(field).filter(|&index| index < states.len()) else { return };
        let Some(written) = field.text.as_deref() else { return };
        if !name.starts_with("statetransition") {
            return;
        }
        let found = states.iter().find(|state| state.name.eq_ignore_ascii_case(written));
        let is_defined = found.is_some();
        let spelling = match found.unwrap_or(&states[0]).name.as_str() {
            "" if states.iter().all(|state| state.name != "0") => "0".into(),
            spelling => String::from(spelling),
        };
        let ItemState { conditions, then, .. } = &mut states[index];
        let target = match condition(&name) {
            Some(test) => {
                conditions.iter_mut().find(|way| (way.0, way.1) == test).map(|way| &mut way.2)
            }
            None if name == "statetransitionontimeout" => then.as_mut(),
            None => None,
        };
        let Some(target) = target.filter(|target| *target == written) else { return };
        *target = spelling;
        if !is_defined {
            self.warn_of(
                field,
                &format!("names the undefined state {written:?}, so it leads to state 0"),
            );
        }
    }

    fn loops(&mut self, sound: &str) -> bool {
        let Some(profile) = self.interpreter.find(&self.block.script, sound) else { return false };
        let name = profile.text("description").unwrap_or_default();
        let description = self.interpreter.find(&profile.script, name);
        let stated = description.and_then(|block| block.text("isLooping").map(truth));
        // The stock descriptions are often not at hand, but their names tell.
        stated.unwrap_or_else(|| name.to_ascii_lowercase().contains("loop"))
    }

    /// Drops the models if it is they that make the item unusable.
    fn check(&mut self, item: &mut ItemSettings) -> Result<Item, LoadError> {
        Item::new(item.clone()).or_else(|error| {
            item.model = None;
            item.first_person_model = None;
            let Block { script, line, name, .. } = self.block;
            let bare = Item::new(item.clone())
                .map_err(|error| script.error(&(*line, format!("in datablock {name}: {error}"))))?;
            self.warn(&format!("its model cannot be used, and a placeholder stands in: {error}"));
            Ok(bare)
        })
    }
}
