//! The lists that name characters, groups and courses.

use std::path::{Path, PathBuf};

use super::records::List;
use crate::files::record_apart;
use crate::{LoadError, beside, find, folder_of, has_extension};

pub(super) const SHAPE_FILES: [&str; 2] = ["shape.lst", "char1.lst"];
pub(super) const COURSE_FILES: [&str; 2] = ["course.dim", "course.lst"];

/// The names and the folders that a list in this folder gives.
pub(super) fn entries(folder: &Path, file: &str) -> Result<Vec<(String, PathBuf)>, LoadError> {
    // They change nothing in a world, so no snapshot depends on them.
    let Some(list) =
        find(folder, file).map(|path| record_apart(|| List::read(&path)).0).transpose()?
    else {
        return Ok(Vec::new());
    };
    let entries = list.records.iter().filter_map(|record| {
        let written = record.text("dir")?;
        Some((record.text("name").unwrap_or(written).into(), beside(&list.path, written)))
    });
    Ok(entries.collect())
}

/// The name and the folder of each character and course that the lists of a game's data folder give. It also takes that
/// folder's `char` or `courses`, or one group of courses.
pub fn list_catalogue(folder: impl AsRef<Path>) -> Result<Vec<(String, PathBuf)>, LoadError> {
    let (folder, mut found) = (folder.as_ref(), Vec::new());
    for folder in [folder.into(), folder.join("char"), folder.join("courses")] {
        found.extend(entries(&folder, "characters.lst")?);
        for group in
            entries(&folder, "groups.lst")?.into_iter().map(|group| group.1).chain([folder])
        {
            found.extend(entries(&group, "courses.lst")?);
        }
    }
    Ok(found)
}

/// The path itself, or if nothing is there the folder that a list beside it gives that name.
pub(super) fn resolve(path: &Path) -> PathBuf {
    let listed = if path.exists() { None } else { list_catalogue(folder_of(path)).ok() };
    let named = listed
        .into_iter()
        .flatten()
        .find(|entry| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(&entry.0)));
    named.map_or(path.into(), |entry| entry.1)
}

/// Whether a path is a course's folder, or the file of its sizes.
pub fn is_course(path: &Path) -> bool {
    let path = resolve(path);
    COURSE_FILES.iter().any(|file| {
        find(&path, file).is_some()
            || path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(file))
    })
}

/// Whether a path is a character's folder, or a list that is no course's.
pub fn is_shape(path: &Path) -> bool {
    let path = resolve(path);
    SHAPE_FILES.iter().any(|file| find(&path, file).is_some())
        || has_extension(&path, &["lst"]) && !is_course(&path)
}
