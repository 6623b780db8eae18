//! The lists that name characters, groups and courses.

use std::path::{Path, PathBuf};

use super::records::List;
use crate::{LoadError, Loader, folder_of, has_extension};

pub(super) const SHAPE_FILES: [&str; 2] = ["shape.lst", "char1.lst"];
pub(super) const COURSE_FILES: [&str; 2] = ["course.dim", "course.lst"];

/// The names and the folders that a list in this folder gives.
pub(super) fn entries(
    loader: &Loader,
    folder: &Path,
    file: &str,
) -> Result<Vec<(String, PathBuf)>, LoadError> {
    let Some(path) = loader.find(folder, file) else { return Ok(Vec::new()) };
    // They change nothing in a world, so no snapshot depends on them.
    let list = List::read(&loader.unrecorded(), &path)?;
    let entries = list.records.iter().filter_map(|record| {
        let written = record.text("dir")?;
        Some((record.text("name").unwrap_or(written).into(), loader.beside(&list.path, written)))
    });
    Ok(entries.collect())
}

/// All that the lists in a folder and below give, wherever that lies.
fn catalogue(loader: &Loader, folder: &Path) -> Result<Vec<(String, PathBuf)>, LoadError> {
    let mut found = Vec::new();
    for folder in [folder.into(), folder.join("char"), folder.join("courses")] {
        found.extend(entries(loader, &folder, "characters.lst")?);
        let groups = entries(loader, &folder, "groups.lst")?;
        for group in groups.into_iter().map(|group| group.1).chain([folder]) {
            found.extend(entries(loader, &group, "courses.lst")?);
        }
    }
    Ok(found)
}

impl Loader {
    /// The name and the folder of each character and course that the lists of a game's data folder give. It also takes
    /// that folder's `char` or `courses`, or one group of courses.
    pub fn list_catalogue(
        &self,
        folder: impl AsRef<Path>,
    ) -> Result<Vec<(String, PathBuf)>, LoadError> {
        let loader = self.confined([folder.as_ref()]);
        let found = catalogue(&loader, folder.as_ref())?;
        found.iter().try_for_each(|entry| loader.check(&entry.1))?;
        Ok(found)
    }
}

/// The folder that a list beside a path gives its name to, if nothing is at the path itself.
fn listed(loader: &Loader, path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?;
    if loader.store.exists(path) {
        return None;
    }
    let found = catalogue(&loader.confined([folder_of(path)]), folder_of(path)).ok()?;
    found.into_iter().find(|entry| name.eq_ignore_ascii_case(&entry.0)).map(|entry| entry.1)
}

/// The path itself, or the folder that is [`listed`] under it.
pub(super) fn resolve(loader: &Loader, path: &Path) -> Result<PathBuf, LoadError> {
    let Some(folder) = listed(loader, path) else { return Ok(path.into()) };
    loader.confined([folder_of(path)]).check(&folder).map(|()| folder)
}

impl Loader {
    /// Whether a path is a course's folder, or the file of its sizes.
    pub fn is_course(&self, path: &Path) -> bool {
        let path = listed(self, path).unwrap_or(path.into());
        COURSE_FILES.iter().any(|file| {
            self.find(&path, file).is_some()
                || path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(file))
        })
    }

    /// Whether a path is a [shape](Self::load_shape)'s folder, or a list that is no course's.
    pub fn is_shape(&self, path: &Path) -> bool {
        let path = listed(self, path).unwrap_or(path.into());
        SHAPE_FILES.iter().any(|file| self.find(&path, file).is_some())
            || has_extension(&path, &["lst"]) && !self.is_course(&path)
    }
}
