//! The paths in a baseline, which lead from its own folder and may have either slash.

use std::path::{Path, PathBuf};

use teem_formats::{folder_of, resolved};

/// With the links of its folder resolved, but not its own: a scenario's paths start from where it was opened.
pub fn located(path: &Path) -> PathBuf {
    match path.file_name() {
        Some(name) => resolved(folder_of(path)).join(name),
        None => resolved(path),
    }
}

fn relative(path: &Path, folder: &Path) -> PathBuf {
    let way = pathdiff::diff_paths(located(path), resolved(folder));
    match way.unwrap_or_else(|| located(path)) {
        way if way.as_os_str().is_empty() => ".".into(),
        way => way,
    }
}

/// How a baseline in `folder` writes a path.
pub fn stored(path: &Path, folder: &Path) -> PathBuf {
    let way = if path.is_absolute() { path.into() } else { relative(path, folder) };
    way.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/").into()
}

/// What a stored path means, in the first of `folders` that has it, as a path from the current folder.
pub fn found(written: &Path, folders: [&Path; 2]) -> PathBuf {
    let mended = PathBuf::from(written.to_string_lossy().replace('\\', "/"));
    let mut places =
        folders.into_iter().flat_map(|folder| [folder.join(written), folder.join(&mended)]);
    let place = places.find(|place| place.exists()).unwrap_or_else(|| folders[0].join(&mended));
    if mended.is_absolute() { place } else { relative(&place, Path::new(".")) }
}
