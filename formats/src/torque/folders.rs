//! Finds files as Torque would on Windows: in any case, and from a game's root that is not known here.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::paths::{folded, last_name_of_absolute};
use crate::{LoadError, Loader, has_extension};

/// Levels above a script that a search goes up, and below each of those that it goes down.
const REACH: usize = 3;
/// Folders that one search looks in.
const MOST_FOLDERS: usize = 1000;
/// Scripts that one search offers.
const MOST_SCRIPTS: usize = 2000;
/// Entries of one folder.
const MOST_ENTRIES: usize = 20_000;
/// Bytes in a path.
const LONGEST_PATH: usize = 1024;

/// The extensions of the scripts and models that may be read from anywhere in a game.
const GAME_FILES: [&str; 7] = ["cs", "tscript", "gui", "mis", "prefab", "glb", "gltf"];

/// The entries of a folder, sorted, by their names in lower case.
type Listing = BTreeMap<String, Vec<PathBuf>>;

#[derive(Default)]
pub struct Folders {
    loader: Loader,
    listings: HashMap<PathBuf, Rc<Listing>>,
    scripts: HashMap<PathBuf, Rc<[PathBuf]>>,
}

/// The folder of a script, as a whole path.
pub fn home_of(loader: &Loader, script: &Path) -> PathBuf {
    loader.store.resolved(crate::folder_of(script))
}

/// Whether a folder holds unrelated things, and so is no part of a game.
fn is_common_ground(loader: &Loader, folder: &Path) -> bool {
    if !loader.store.is_disk() {
        return false;
    }
    let common = [Some(std::env::temp_dir()), Some("/tmp".into()), std::env::home_dir()];
    let mut common = common.into_iter().flatten().filter_map(|path| path.canonicalize().ok());
    common.any(|path| path.starts_with(folder)) || folder.parent().is_none()
}

/// A folder, and those above it that may be of the same game.
fn roots<'a>(loader: &Loader, folder: &'a Path) -> Vec<&'a Path> {
    let above = folder.ancestors().skip(1).take_while(|above| !is_common_ground(loader, above));
    [folder].into_iter().chain(above).collect()
}

/// Refuses a file that a script has no business with: one outside its folder, unless it is of its game. A path that
/// is `written` with `..` climbs no higher than a search does.
pub fn check_reach(
    loader: &Loader,
    script: &Path,
    written: &str,
    path: &Path,
) -> Result<(), LoadError> {
    let home = home_of(loader, script);
    let climbs = written.split(['/', '\\']).any(|name| name == "..");
    let top = roots(loader, &home)
        .into_iter()
        .take(if climbs { REACH + 1 } else { usize::MAX })
        .next_back();
    let bounds = match top {
        Some(game) if has_extension(&loader.store.resolved(path), &GAME_FILES) => game,
        _ => &home,
    };
    loader.confined([bounds]).check(path)
}

impl Folders {
    pub fn new(loader: &Loader) -> Self {
        Self { loader: loader.clone(), ..Self::default() }
    }

    fn list(&mut self, folder: &Path) -> Rc<Listing> {
        let listing = self.listings.entry(folder.into()).or_insert_with(|| {
            let mut listing = Listing::new();
            for name in self.loader.store.list(folder, MOST_ENTRIES) {
                listing.entry(folded(&name.to_string_lossy())).or_default().push(folder.join(name));
            }
            listing.values_mut().for_each(|namesakes| namesakes.sort());
            listing.into()
        });
        listing.clone()
    }

    fn descend(&mut self, root: &Path, relative: &str) -> Option<PathBuf> {
        let mut path = root.to_owned();
        for name in relative.split('/').filter(|name| !matches!(*name, "" | "." | "~")) {
            if name == ".." {
                path.pop();
                continue;
            }
            let listing = self.list(&path);
            if listing.is_empty() {
                // A host's source need not list its folders.
                path.push(name);
                continue;
            }
            let namesakes = listing.get(&folded(name))?;
            path =
                namesakes.iter().find(|path| path.ends_with(name)).or(namesakes.first())?.clone();
        }
        self.loader.is_file(&path).then_some(path)
    }

    /// The file that a path in `script` names.
    pub fn resolve(&mut self, script: &Path, written: &str) -> Option<PathBuf> {
        if written.len() > LONGEST_PATH {
            return None;
        }
        let folder = home_of(&self.loader, script);
        let written = written.replace('\\', "/");
        let is_relative = written.starts_with("./") || written.starts_with("../");
        let mut roots =
            roots(&self.loader, &folder).into_iter().take(if is_relative { 1 } else { usize::MAX });
        let found = roots.find_map(|root| self.descend(root, &written));
        found.or_else(|| self.descend(&folder, &last_name_of_absolute(&written)?))
    }

    /// The scripts around one, nearest first.
    pub fn scripts_near(&mut self, script: &Path) -> Rc<[PathBuf]> {
        let home = home_of(&self.loader, script);
        if let Some(known) = self.scripts.get(&home) {
            return known.clone();
        }
        let mut found = Vec::new();
        let mut visited = Vec::new();
        for root in roots(&self.loader, &home).into_iter().take(1 + REACH) {
            let reach = if is_common_ground(&self.loader, root) { 0 } else { REACH };
            let mut waiting = VecDeque::from([(root.to_owned(), reach)]);
            while let Some((folder, reach)) = waiting.pop_front()
                && visited.len() < MOST_FOLDERS
                && found.len() < MOST_SCRIPTS
            {
                for (name, paths) in self.list(&folder).iter() {
                    if name.ends_with(".cs") || name.ends_with(".tscript") {
                        found.extend_from_slice(paths);
                    } else if reach > 0 && !name.starts_with('.') && waiting.len() < MOST_FOLDERS {
                        // Links are not followed, as they can lead anywhere.
                        let is_new_folder = |path: &&PathBuf| {
                            self.loader.is_folder(path)
                                && !self.loader.store.is_link(path)
                                && !visited.contains(*path)
                        };
                        let inner = paths.iter().filter(is_new_folder);
                        waiting.extend(inner.map(|path| (path.clone(), reach - 1)));
                    }
                }
                visited.push(folder);
            }
        }
        found.truncate(MOST_SCRIPTS);
        self.scripts.entry(home).or_insert(found.into()).clone()
    }
}
