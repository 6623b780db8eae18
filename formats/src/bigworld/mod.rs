//! BigWorld's `.model` files: their actions and animations, with those of their parents.

mod condition;
mod definition;
mod xml;

use std::path::{Path, PathBuf};

use condition::Test;
use teem_table::limits;
use teem_world::{Action, Animation, CharacterSettings};
use xml::Element;

use crate::paths::last_name;
use crate::{Fault, LoadError, Loader, folder_of, has_extension, text};

const PACKED: [u8; 4] = [0x45, 0x4E, 0xA1, 0x62];
/// The most actions and animations in one file.
const DEFINITIONS: usize = 4096;

/// What [`Loader::load_actions`] reads.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ActionSet {
    /// In matching order. Each is [optional](Action::optional).
    pub actions: Vec<Action>,
    /// What they play.
    pub animations: Vec<Animation>,
    /// What was left out, and which triggers can never fire.
    pub warnings: Vec<String>,
}

impl ActionSet {
    /// Adds them to a character's settings, after those that are there.
    pub fn add_to(&self, settings: &mut CharacterSettings) {
        settings.actions.extend_from_slice(&self.actions);
        settings.animations.extend_from_slice(&self.animations);
    }
}

/// An action of one file.
struct Entry {
    action: Action,
    trigger: Option<Test>,
    /// The file and the line.
    place: String,
}

impl Loader {
    /// Reads the BigWorld `.model` files that a character is assembled from, usually one, and their parents.
    /// Animations are bound to the character's clips by name.
    pub fn load_actions(&self, paths: &[impl AsRef<Path>]) -> Result<ActionSet, LoadError> {
        let mut set = ActionSet::default();
        let models = paths
            .iter()
            .map(|path| read_model(self, path.as_ref(), &mut set))
            .collect::<Result<Vec<_>, _>>()?;
        // Names are listed from the last file backwards, and defined by the first that has them.
        let mut listed: Vec<&Entry> = Vec::new();
        for entry in models.iter().rev().flatten() {
            let is_namesake = |other: &&Entry| other.action.name() == entry.action.name();
            let defined = models.iter().flatten().find(is_namesake).unwrap_or(entry);
            if !listed.iter().any(is_namesake)
                && (entry.trigger.is_some() || defined.trigger.is_none())
            {
                listed.push(defined);
            }
        }
        for (index, Entry { action, trigger, place }) in listed.iter().enumerate() {
            let earlier = listed[..index]
                .iter()
                .filter_map(|entry| Some((entry.action.name(), entry.trigger.as_ref()?)));
            if let Some(why) = trigger.as_ref().and_then(|trigger| trigger.why_dead(earlier)) {
                let name = action.name();
                set.warnings
                    .push(format!("{place}: the trigger of action {name:?} can never fire: {why}"));
            }
            set.actions.push(action.clone());
        }
        Ok(set)
    }
}

fn read_root(loader: &Loader, path: &Path) -> Result<Element, LoadError> {
    let bytes = loader.read_within(path, limits::SCRIPT_MEBIBYTES)?;
    if bytes.starts_with(&PACKED) {
        let cause = "this is a packed, binary .model; use the XML that it was made from";
        return Err(Fault::unsupported("", cause).in_file(path));
    }
    let root = text::lines(&bytes)
        .and_then(|text| xml::parse(&text))
        .map_err(|fault| fault.in_file(path))?;
    if let Some(extra) = root.all("animation").chain(root.all("action")).nth(DEFINITIONS) {
        let cause =
            format!("there are over {DEFINITIONS} actions and animations, which is the limit");
        return Err(Fault::at_line(extra.line, cause).in_file(path));
    }
    Ok(root)
}

/// A parent is named from the root of the resources, which may be any folder above its child but the top of the
/// disk. It must be a model, and lie under the folder that it was found from.
fn find_parent(loader: &Loader, child: &Path, written: &str) -> Result<Option<PathBuf>, LoadError> {
    let name = written.trim_end_matches(".model").to_owned() + ".model";
    let store = &loader.store;
    let home = store.resolved(folder_of(child));
    let is_child = |path: &Path| store.resolved(path) == store.resolved(child);
    let above = home.ancestors().filter(|folder| folder.parent().is_some() || !store.is_disk());
    let folders = above.chain(loader.roots().iter().map(PathBuf::as_path));
    let mut found: Vec<_> =
        folders.filter_map(|folder| Some((folder, loader.find(folder, &name)?))).collect();
    let beside = loader.find(&home, last_name(&name)).filter(|path| !is_child(path));
    // A namesake elsewhere is more likely to be meant than the child itself.
    found.sort_by_key(|(_, path)| is_child(path));
    let Some((folder, path)) = found.into_iter().next().or(beside.map(|path| (&*home, path)))
    else {
        return Ok(None);
    };
    let bounds = if has_extension(&store.resolved(&path), &["model"]) { folder } else { &home };
    loader.confined([bounds]).check(&path).map(|()| Some(path))
}

/// A file and its ancestors, and whether one of those is missing.
fn read_lineage(
    loader: &Loader,
    path: &Path,
    warnings: &mut Vec<String>,
) -> Result<(Vec<(PathBuf, Element)>, bool), LoadError> {
    let mut lineage = vec![(path.to_owned(), read_root(loader, path)?)];
    loop {
        let (path, root) = &lineage[lineage.len() - 1];
        let Some(tag) = root.child("parent").filter(|parent| !parent.text.is_empty()) else {
            return Ok((lineage, false));
        };
        let found = find_parent(loader, path, &tag.text)
            .map_err(|error| Fault::at_line(tag.line, &error).of_kind(error.kind).in_file(path))?;
        let Some(parent) = found else {
            warnings.push(format!(
                "{}: line {}: the parent {:?} was not found, so its actions are missing",
                path.display(),
                tag.line,
                tag.text
            ));
            return Ok((lineage, true));
        };
        if lineage
            .iter()
            .any(|(known, _)| loader.store.resolved(known) == loader.store.resolved(&parent))
        {
            let names: Vec<_> = lineage
                .iter()
                .map(|entry| &entry.0)
                .chain([&parent])
                .map(|path| path.file_name().unwrap_or_default().to_string_lossy())
                .collect();
            return Err(Fault::at_line(
                tag.line,
                format!("the parents form a cycle: {}", names.join(" → ")),
            )
            .in_file(path));
        }
        let root = read_root(loader, &parent)?;
        lineage.push((parent, root));
    }
}

/// The most derived definition of each action, in order. Its animations are added to `set`.
fn read_model(loader: &Loader, path: &Path, set: &mut ActionSet) -> Result<Vec<Entry>, LoadError> {
    let (lineage, is_broken) = read_lineage(loader, path, &mut set.warnings)?;
    let mut entries: Vec<Entry> = Vec::new();
    for (generation, (path, root)) in lineage.iter().enumerate() {
        for element in root.all("animation").chain(root.all("action")) {
            let place = format!("{}: line {}", path.display(), element.line);
            let name = element.text_of("name").unwrap_or_default();
            let mut warn = |problem: String| {
                set.warnings.push(format!("{place}: {} {name:?} {problem}", element.name))
            };
            let clip = element.text_of("animation").unwrap_or_default();
            let mut inherited =
                lineage[generation..].iter().flat_map(|(_, root)| root.all("animation"));
            if name.is_empty() {
                warn("has no name, and is left out".into());
            } else if element.name == "animation" {
                if set.animations.iter().all(|known| known.name() != name) {
                    set.animations.push(definition::animation(element, name, &mut warn));
                }
            } else if clip.is_empty()
                || !is_broken && !inherited.any(|animation| animation.text_of("name") == Some(clip))
            {
                warn(format!("is left out: there is no animation {clip:?}"));
            } else if entries.iter().all(|known| known.action.name() != name) {
                let (action, trigger) = definition::action(element, name, clip, &mut warn);
                entries.push(Entry { action, trigger, place });
            }
        }
    }
    Ok(entries)
}
