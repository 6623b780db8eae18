//! The characters of a scenario's groups, each loaded and baked once.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::LoadError;
use crate::{Action, Binding, Character, CharacterSettings, Course, Error, ErrorKind, Item, Model};

use super::Overrides;
use super::items::Items;
use super::schema::{BuiltInModel, ClipFile, Group, StateKeys};
use super::source::Source;

pub(super) struct LoadedCharacter {
    /// `None` for the built-in person.
    pub path: Option<PathBuf>,
    pub model: Model,
    is_of_folder: bool,
    pub built_in: Option<BuiltInModel>,
    clip_files: Vec<ClipFile>,
    settings: CharacterSettings,
    /// Those that it has been given actions for.
    items: Vec<Item>,
    /// Those of its files of actions.
    pub warnings: Vec<String>,
    pub character: Character,
}

#[derive(Default)]
pub(super) struct Characters {
    pub all: Vec<LoadedCharacter>,
    /// The bodies of each folder that has been read.
    folders: BTreeMap<PathBuf, Vec<(PathBuf, Model)>>,
}

/// What a character is made from.
struct Origin {
    /// `None` for the built-in person.
    path: Option<PathBuf>,
    /// That of a body in a folder, which has been given the folder's clips.
    body: Option<Model>,
    /// All that are in that folder.
    bodies: Vec<Model>,
}

/// A group, and all else that decides its characters.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub source: &'a Source,
    pub index: usize,
    pub group: &'a Group,
    /// The states of its behaviour.
    pub states: &'a [StateKeys],
    pub items: &'a Items,
    pub course: Option<&'a Course>,
    pub overrides: &'a Overrides,
}

fn overlay(mut own: CharacterSettings, over: &CharacterSettings) -> CharacterSettings {
    if over.scale.is_some() || over.height.is_some() {
        own.scale = over.scale;
        own.height = over.height;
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
    own.animations.extend_from_slice(&over.animations);
    own.trackers.extend_from_slice(&over.trackers);
    own.variants.extend_from_slice(&over.variants);
    own.dyes.extend_from_slice(&over.dyes);
    own.loose_feet |= over.loose_feet;
    own.keep_origin |= over.keep_origin;
    own.plant_feet |= over.plant_feet;
    own.own_actions_only |= over.own_actions_only;
    if over.blending != Default::default() {
        own.blending = over.blending;
    }
    if over.matching != Default::default() {
        own.matching = over.matching.clone();
    }
    own
}

/// The key of a group that an error in its character most likely comes from.
fn key_of(error: &Error) -> &str {
    let setting = error.place().and_then(|place| place.split('.').next());
    match (error.kind(), setting) {
        (ErrorKind::Unknown, Some("part")) => "hide",
        (ErrorKind::Unknown, Some("region")) => "dyes",
        (ErrorKind::Unknown, Some("action")) => "variants",
        (ErrorKind::Unknown, _) => "clips",
        (ErrorKind::Mismatch, _) => "plant_feet",
        (_, Some("walk_speed" | "run_speed")) => "clip_speeds",
        (_, Some("trackers")) => "tracker",
        (_, Some("actions")) => "action",
        (_, setting) => setting.unwrap_or("character"),
    }
}

/// Refuses a table of a group's `list` that has no name, or that of an earlier one.
fn check_names<'a>(
    source: &Source,
    group: usize,
    list: &str,
    names: impl Iterator<Item = &'a String>,
) -> Result<(), LoadError> {
    let mut seen = Vec::new();
    for (item, name) in names.enumerate() {
        if name.is_empty() || seen.contains(&name) {
            return Err(source.part_error(group, list, item, "it needs a name of its own"));
        }
        seen.push(name);
    }
    Ok(())
}

/// The group's own settings, and the warnings of its files of actions.
fn settings_of(
    source: &Source,
    index: usize,
    group: &Group,
) -> Result<(CharacterSettings, Vec<String>), LoadError> {
    let mut settings = group.character_settings();
    check_names(source, index, "animation", group.animations.iter().map(|keys| &keys.name))?;
    check_names(source, index, "action", group.actions.iter().map(|keys| &keys.name))?;
    check_names(source, index, "tracker", group.trackers.iter().map(|keys| &keys.name))?;
    // Those that load in the background are not the character's.
    let is_later = |name: &str| {
        group.clip_files.iter().any(|file| {
            file.background.is_some() && file.single().is_some_and(|single| single.1 == name)
        })
    };
    let animations =
        group.animations.iter().map(|keys| (keys.animation(None), is_later(&keys.name)));
    settings.animations = animations
        .map(|(animation, is_later)| if is_later { animation.optional() } else { animation })
        .collect();
    settings.actions = group.actions.iter().map(|keys| keys.action()).collect();
    for (item, keys) in group.trackers.iter().enumerate() {
        settings.trackers.push(
            keys.tracker().map_err(|error| source.part_error(index, "tracker", item, error))?,
        );
    }
    let paths: Vec<PathBuf> = group.action_files.iter().map(|name| source.beside(name)).collect();
    let set = source.loader.load_actions(&paths).map_err(|error| {
        source.caused_by(source.group_error(index, "action_files", &error), &error)
    })?;
    set.add_to(&mut settings);
    Ok((settings, set.warnings))
}

fn with_clip_files(
    source: &Source,
    index: usize,
    files: &[ClipFile],
    mut model: Model,
) -> Result<Model, LoadError> {
    for (item, keys) in files.iter().enumerate() {
        keys.check().map_err(|error| source.part_error(index, "clip_file", item, error))?;
        if keys.background.is_some() {
            continue;
        }
        let path = source.beside(&keys.file);
        let clips = source.loader.load_model(&path).map_err(|error| {
            source.caused_by(source.part_error(index, "clip_file", item, &error), &error)
        })?;
        let bound = match keys.single() {
            Some((clip, name)) => model.with_clip(&clips, &clip, &name, &keys.binding()),
            None => model.with_clips(&clips, &keys.binding()),
        };
        model = bound.map_err(|error| {
            source.part_error(index, "clip_file", item, format!("{}: {error}", path.display()))
        })?;
    }
    Ok(model)
}

/// Gives a model the built-in person's clips for the actions that it has none for. Returns a warning for each action that is dropped.
fn borrow_clips(model: &mut Model, actions: &mut Vec<Action>) -> Vec<String> {
    let mut warnings = Vec::new();
    actions.retain(|action| {
        let clip = action.clip();
        if model.clips().iter().any(|own| own.name == clip) {
            return true;
        }
        match model.with_clip(&Model::person(), clip, clip, &Binding::retarget()) {
            Ok(borrowed) => {
                *model = borrowed;
                true
            }
            Err(error) => {
                warnings.push(format!("the character does without {clip:?}: {error}"));
                false
            }
        }
    });
    warnings
}

/// An action for each of these clips or animations that the character has no action named for. With `may_borrow`, the
/// built-in person's clips count too.
fn missing_actions(
    played: &BTreeSet<&str>,
    model: &Model,
    group: &Group,
    character: &Character,
    may_borrow: bool,
) -> Vec<Action> {
    let is_missing = |name: &&str| character.actions().iter().all(|action| action.name != *name);
    let has = |model: &Model, name: &str| model.clips().iter().any(|clip| clip.name == name);
    let is_clip = |name: &&str| {
        has(model, name)
            || may_borrow && has(&Model::person(), name)
            || group.animations.iter().any(|animation| animation.name == *name)
    };
    let missing = played.iter().copied().filter(is_missing).filter(is_clip);
    missing.map(|name| Action::queued(name, name).hold()).collect()
}

/// The table of the group that a character fails with by itself, if there is one.
fn blame(
    source: &Source,
    index: usize,
    group: &Group,
    model: &Model,
    settings: &CharacterSettings,
) -> Option<LoadError> {
    let mut bare = CharacterSettings::default();
    bare.own_actions_only = true;
    // Those beyond the group's `own` are from its files of actions.
    let at = |list: &str, own: usize, item: usize, error: Error| {
        if item < own {
            source.part_error(index, list, item, error)
        } else {
            source.group_error(index, "action_files", error)
        }
    };
    for (item, animation) in settings.animations.iter().enumerate() {
        let mut alone = bare.clone();
        alone.animations.push(animation.clone());
        if let Err(error) = Character::new(model, &alone) {
            return Some(at("animation", group.animations.len(), item, error));
        }
    }
    for (item, tracker) in settings.trackers.iter().enumerate() {
        let mut alone = bare.clone();
        alone.trackers.push(tracker.clone());
        if let Err(error) = Character::new(model, &alone) {
            return Some(at("tracker", group.trackers.len(), item, error));
        }
    }
    for (item, action) in settings.actions.iter().enumerate() {
        let mut alone = bare.clone();
        alone.animations = settings.animations.clone();
        alone.actions = vec![action.clone()];
        if let Err(error) = Character::new(model, &alone) {
            return Some(at("action", group.actions.len(), item, error));
        }
    }
    None
}

impl Characters {
    /// The characters of a group. It has several if it names a folder of bodies.
    pub fn find(&mut self, request: Request) -> Result<Vec<Character>, LoadError> {
        let Request { source, index, group, overrides, .. } = request;
        let untouched = Overrides::default();
        let overrides = if group.is_prop() { &untouched } else { overrides };
        let own_path = || group.character.as_ref().map(|name| source.beside(name));
        let origins = match overrides.character.clone().or_else(own_path) {
            Some(folder) if source.loader.is_bodies(&folder) => {
                let in_group = |error: LoadError| match overrides.character {
                    Some(_) => error,
                    None => {
                        source.caused_by(source.group_error(index, "character", &error), &error)
                    }
                };
                let files = self.bodies_in(source, folder).map_err(in_group)?;
                let bodies = Vec::from_iter(files.iter().map(|file| file.1.clone()));
                let origin = |(path, body)| Origin {
                    path: Some(path),
                    body: Some(body),
                    bodies: bodies.clone(),
                };
                files.iter().cloned().map(origin).collect()
            }
            path => vec![Origin { path, body: None, bodies: Vec::new() }],
        };
        let find = |origin| self.find_one(Request { overrides, ..request }, origin);
        origins.into_iter().map(find).collect()
    }

    /// Reads a folder the first time that it is asked for.
    fn bodies_in(
        &mut self,
        source: &Source,
        folder: PathBuf,
    ) -> Result<&[(PathBuf, Model)], LoadError> {
        if !self.folders.contains_key(&folder) {
            self.folders.insert(folder.clone(), source.loader.load_bodies(&folder)?);
        }
        Ok(&self.folders[&folder])
    }

    fn find_one(&mut self, request: Request, origin: Origin) -> Result<Character, LoadError> {
        let Request { source, index, group, states, items, course, overrides } = request;
        let Origin { path, body, bodies } = origin;
        let is_of_folder = body.is_some();
        let built_in = if group.is_prop() { group.model } else { None };
        let clip_files =
            if overrides.character.is_some() { Vec::new() } else { group.clip_files.clone() };
        let (mut own, mut warnings) = match &overrides.character {
            Some(_) if group.keep_actions => {
                let mut kept = CharacterSettings::default();
                // Without the masks of the group's animations, each takes the whole body.
                let actions = settings_of(source, index, group)?.0.actions;
                kept.actions = actions.into_iter().map(|action| action.track(0)).collect();
                (kept, Vec::new())
            }
            Some(_) => (CharacterSettings::default(), Vec::new()),
            None => settings_of(source, index, group)?,
        };
        if let Some(body) = &body {
            own.dyes = own.dyes.iter().map(|dye| dye.among(body, &bodies)).collect();
        }
        let mut settings = overlay(own.clone(), &overrides.character_settings);
        settings.carrier = group.character_settings().carrier;
        if group.race {
            super::race::equip(&mut settings);
        }
        let items: Vec<Item> = group
            .item_names()
            .flat_map(|name| items.find(name))
            .map(|loaded| loaded.item.clone())
            .collect();
        let same_files = || {
            self.all.iter().filter(|loaded| {
                loaded.path == path
                    && loaded.is_of_folder == is_of_folder
                    && loaded.built_in == built_in
                    && loaded.clip_files == clip_files
            })
        };
        // A character that stands in for the group's own does without the actions that the group has written.
        let is_written = |name: &&str| group.actions.iter().any(|keys| keys.name == *name);
        let played = states.iter().filter_map(|state| state.action.as_deref());
        let played = BTreeSet::from_iter(played.filter(|name| !is_written(name)));
        let may_borrow = overrides.character.is_some();
        let same_settings =
            || same_files().filter(|loaded| loaded.settings == settings && loaded.items == items);
        let has_enough = |loaded: &&LoadedCharacter| {
            missing_actions(&played, &loaded.model, group, &loaded.character, may_borrow).is_empty()
        };
        if let Some(loaded) = same_settings().find(has_enough) {
            return Ok(loaded.character.clone());
        }
        // What the overrides set is not the group's fault.
        let in_group = |key: &str, error: LoadError| {
            let is_overridden =
                overrides.character.is_some() || key != "character" && settings != own;
            if is_overridden {
                error
            } else {
                source.caused_by(source.group_error(index, key, &error), &error)
            }
        };
        let mut model = match same_files().next() {
            Some(loaded) => loaded.model.clone(),
            None => {
                let model = match (body, &path, course) {
                    (Some(body), ..) => Ok(body),
                    (_, Some(path), Some(course)) if source.loader.is_shape(path) => source
                        .loader
                        .load_shape(path)
                        .and_then(|shape| Ok(shape.on_course(course)?.model)),
                    (_, Some(path), _) => source.loader.load_model(path),
                    (_, None, _) => Ok(built_in.map_or_else(Model::person, BuiltInModel::model)),
                };
                let model = model.map_err(|error| in_group("character", error))?;
                with_clip_files(source, index, &clip_files, model)?
            }
        };
        let mut armed = settings.clone();
        if overrides.character.is_some() && group.keep_actions {
            warnings.extend(borrow_clips(&mut model, &mut armed.actions));
        }
        for item in &items {
            item.add_actions(&model, &mut armed);
        }
        let is_plain_person = path.is_none()
            && built_in.is_none()
            && clip_files.is_empty()
            && armed == CharacterSettings::default();
        let bake = |model: &Model, armed: &CharacterSettings| {
            Character::new(model, armed).map_err(|error| {
                let file = path.clone().unwrap_or("the built-in person".into());
                blame(source, index, group, model, &own)
                    .unwrap_or_else(|| in_group(key_of(&error), LoadError::new(&file, "", &error)))
            })
        };
        let mut character =
            if is_plain_person { Character::person() } else { bake(&model, &armed)? };
        // Only now is it known which actions it has been given automatically.
        let mut missing = missing_actions(&played, &model, group, &character, may_borrow);
        if may_borrow {
            warnings.extend(borrow_clips(&mut model, &mut missing));
        }
        if !missing.is_empty() {
            armed.actions.extend(missing);
            character = bake(&model, &armed)?;
        }
        self.all.push(LoadedCharacter {
            path,
            model,
            is_of_folder,
            built_in,
            clip_files,
            settings,
            items,
            warnings,
            character: character.clone(),
        });
        Ok(character)
    }
}
