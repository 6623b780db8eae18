//! Finds a course's lists and pictures: in the game's shared folders, and in the dialect that allows it in its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use teem_table::image::Image;

use super::records::List;
use crate::{LoadError, Loader};

/// The folders of a game's data that its courses draw on.
const SHARED_FOLDERS: [&str; 3] = ["terrains", "objects", "env"];

pub(super) struct Resources {
    /// It reads only from the course's folder, and from the shared ones.
    pub loader: Loader,
    pub folder: PathBuf,
    /// The game's data folder.
    pub shared: Option<PathBuf>,
    pub is_bunny_hill: bool,
    pub warnings: Vec<String>,
    pictures: BTreeMap<PathBuf, Arc<Image>>,
}

impl Resources {
    pub fn new(
        loader: &Loader,
        folder: &Path,
        shared: Option<PathBuf>,
        is_bunny_hill: bool,
    ) -> Self {
        let is_shared = |above: &&Path| {
            let lists = ["terrains/terrains.lst", "objects/object_types.lst"];
            lists.iter().any(|list| loader.find(above, list).is_some())
        };
        let resolved = |path: &Path| loader.store.resolved(path);
        let above =
            || resolved(folder).ancestors().skip(1).take(4).find(is_shared).map(Path::to_owned);
        let shared = shared.or_else(above);
        let mut bounds = vec![folder.to_owned()];
        if let Some(data) = &shared {
            let folders = SHARED_FOLDERS.iter().filter_map(|name| loader.descend(data, name));
            bounds.extend(folders.filter(|folder| resolved(folder).starts_with(resolved(data))));
        }
        Self {
            loader: loader.confined(bounds.iter().map(PathBuf::as_path)),
            folder: folder.into(),
            shared,
            is_bunny_hill,
            warnings: Vec::new(),
            pictures: BTreeMap::new(),
        }
    }

    /// A file of the course's own, in its folder or in a `place` inside that.
    pub fn own(&self, place: &str, name: &str) -> Option<PathBuf> {
        if !self.is_bunny_hill {
            return None;
        }
        let find = |folder: &Path| self.loader.find(folder, name);
        find(&self.folder).or_else(|| find(&self.folder.join(place)))
    }

    pub fn shared(&self, place: &str, name: &str) -> Option<PathBuf> {
        self.loader.find(&self.loader.descend(self.shared.as_ref()?, place)?, name)
    }

    pub fn any(&self, place: &str, name: &str) -> Option<PathBuf> {
        self.own(place, name).or_else(|| self.shared(place, name))
    }

    pub fn list(&self, path: &Path) -> Result<List, LoadError> {
        List::read(&self.loader, path)
    }

    /// A picture, or else why there is none.
    pub fn picture(&mut self, place: &str, name: &str) -> Result<Arc<Image>, String> {
        let path = self.any(place, name).or_else(|| self.any(place, &format!("{name}.png")));
        let path = path.ok_or_else(|| format!("the texture {name:?} was not found"))?;
        if !self.pictures.contains_key(&path) {
            let image =
                self.loader.load_picture(&path).map_err(|error: LoadError| error.to_string())?;
            self.pictures.insert(path.clone(), image.into());
        }
        Ok(self.pictures[&path].clone())
    }
}
