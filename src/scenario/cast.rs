//! The characters of a scenario's groups, each loaded and baked once.

use std::path::PathBuf;

use teem_core::{Character, CharacterSettings, Error, Model};
use teem_formats::{Fault, LoadError, load_gltf, text};

use super::Overrides;
use super::schema::Group;
use super::source::Source;

pub(super) struct Member {
    /// `None` for the built-in person.
    pub path: Option<PathBuf>,
    pub model: Model,
    settings: CharacterSettings,
    pub character: Character,
}

#[derive(Default)]
pub(super) struct Cast(pub Vec<Member>);

fn overlay(mut own: CharacterSettings, over: &CharacterSettings) -> CharacterSettings {
    if over.scale.is_some() || over.height.is_some() {
        (own.scale, own.height) = (over.scale, over.height);
    }
    own.facing = over.facing.or(own.facing);
    own.idle = over.idle.clone().or(own.idle);
    own.walk = over.walk.clone().or(own.walk);
    own.run = over.run.clone().or(own.run);
    own.wave = over.wave.clone().or(own.wave);
    own.walk_speed = over.walk_speed.or(own.walk_speed);
    own.run_speed = over.run_speed.or(own.run_speed);
    own.hide.extend_from_slice(&over.hide);
    own.actions.extend_from_slice(&over.actions);
    own
}

/// The key of a group that an error in its character most likely comes from.
fn key_of(error: &Error) -> &str {
    match error {
        Error::Unknown { what: "part", .. } => "hide",
        Error::Unknown { .. } => "clips",
        Error::Invalid { what, .. } if what.ends_with("_speed") => "clip_speeds",
        Error::Invalid { what, .. } => what.split(' ').next().unwrap_or(what),
        _ => "character",
    }
}

impl Cast {
    /// The character of the group with this index.
    pub fn find(
        &mut self,
        source: &Source,
        index: usize,
        group: &Group,
        overrides: &Overrides,
    ) -> Result<Character, LoadError> {
        let (path, own) = match &overrides.character {
            Some(path) => (Some(path.clone()), CharacterSettings::default()),
            None => (
                group.character.as_ref().map(|name| text::beside(&source.path, name)),
                group.character_settings(),
            ),
        };
        let settings = overlay(own, &overrides.character_settings);
        let same_file = || self.0.iter().filter(|member| member.path == path);
        if let Some(member) = same_file().find(|member| member.settings == settings) {
            return Ok(member.character.clone());
        }
        // What the overrides set is not the group's fault.
        let in_group = |key: &str, error: LoadError| match overrides.character.is_some()
            || key != "character" && settings != group.character_settings()
        {
            true => error,
            false => source.caused_by(source.group_error(index, key, &error), &error),
        };
        let model = match (same_file().next(), &path) {
            (Some(member), _) => member.model.clone(),
            (None, Some(path)) => load_gltf(path).map_err(|error| in_group("character", error))?,
            (None, None) => Model::person(),
        };
        let character = match path.is_none() && settings == CharacterSettings::default() {
            true => Character::person(),
            false => Character::new(&model, &settings).map_err(|error| {
                let file = path.clone().unwrap_or("the built-in person".into());
                in_group(key_of(&error), Fault::new("", &error).in_file(&file))
            })?,
        };
        self.0.push(Member { path, model, settings, character: character.clone() });
        Ok(character)
    }
}
