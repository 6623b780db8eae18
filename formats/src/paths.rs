//! Finding the files that other files name, however their authors wrote the names.

use std::path::{Component, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::Loader;

/// The folder that a file is in.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Whether a file's extension is one of these, in any case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let own = path.extension().unwrap_or_default();
    extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension))
}

/// A file's name, without its folder and its extension.
pub(crate) fn stem_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

/// The last name of a path that a file gives, whichever way its slashes lean.
pub(crate) fn last_name(written: &str) -> &str {
    written.rsplit(['/', '\\']).next().unwrap_or(written)
}

/// A name in the form that Windows and macOS compare. macOS stores an accent apart from its letter.
pub(crate) fn folded(name: &str) -> String {
    name.nfc().flat_map(char::to_lowercase).collect()
}

/// The last name of a path that is absolute on any system, as those from an artist's machine are.
pub(crate) fn last_name_of_absolute(written: &str) -> Option<String> {
    let name = without_escapes(written).replace('\\', "/");
    let has_drive =
        matches!(name.as_bytes(), [drive, b':', b'/', ..] if drive.is_ascii_alphabetic());
    let is_absolute = has_drive || name.starts_with('/') || name.starts_with("file:/");
    let (_, last) = name.rsplit_once('/')?;
    is_absolute.then(|| last.into())
}

/// A whole path on the disk with no links or dots in it. What is not there is taken as it is written.
pub fn resolved(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    let mut real = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            real.pop();
        } else {
            real.push(component);
            real = real.canonicalize().unwrap_or(real);
        }
    }
    real
}

/// Whether a name is that of something on a network: a URL, or a Windows share.
pub(crate) fn is_remote(written: &str) -> bool {
    let name = percent_encoding::percent_decode_str(written).decode_utf8_lossy().replace('\\', "/");
    name.contains("://") || name.starts_with("//") || name.starts_with("/??/")
}

/// In double quotes, TOML and JSON take the start of `\textures` for a tab.
fn without_escapes(written: &str) -> String {
    let escapes = [
        ('\u{8}', "/b"),
        ('\u{1b}', "/e"),
        ('\u{c}', "/f"),
        ('\n', "/n"),
        ('\r', "/r"),
        ('\t', "/t"),
    ];
    escapes
        .iter()
        .fold(written.into(), |name: String, (letter, meant)| name.replace(*letter, meant))
}

impl Loader {
    /// Follows `written` down from a folder one name at a time, so that it can never become the address of a share.
    pub(crate) fn descend(&self, folder: &Path, written: &str) -> Option<PathBuf> {
        let mut path = folder.to_owned();
        for name in written.split(['/', '\\']).filter(|name| !name.is_empty()) {
            if self.store.exists(&path.join(name)) {
                path.push(name);
                continue;
            }
            let wanted = folded(name);
            let names = self.store.list(&path, usize::MAX).into_iter();
            path.push(
                names.filter(|own| own.to_str().is_some_and(|own| folded(own) == wanted)).min()?,
            );
        }
        Some(path)
    }

    /// The file that `written` names in a folder, whichever way its slashes lean and whatever its case. An absolute path
    /// is looked for by its last name too.
    pub fn find(&self, folder: &Path, written: &str) -> Option<PathBuf> {
        let file = |name: &str| self.descend(folder, name).filter(|path| self.is_file(path));
        file(written).or_else(|| file(&last_name_of_absolute(written)?))
    }

    /// The file or folder that `written` names, in the file at `origin`. A name that is there as written wins. Failing that,
    /// percent escapes, case and the form of accents are put right. It is never on a network.
    pub fn beside(&self, origin: &Path, written: &str) -> PathBuf {
        self.within(origin.parent().unwrap_or(Path::new("")), written)
    }

    /// The same, from a folder.
    pub(crate) fn within(&self, folder: &Path, written: &str) -> PathBuf {
        let name = written.replace('\\', "/");
        // On Unix, two slashes are one, and lead to no share.
        let is_local =
            cfg!(unix) && written.starts_with("//") && self.store.exists(Path::new(written));
        if is_remote(&name) && !is_local {
            // It is not found, under a name that says what it was.
            return folder
                .join(format!("./{}{name}", if name.contains("://") { "" } else { "smb:" }));
        }
        let plain = folder.join(&name);
        if self.store.exists(&plain) {
            return plain;
        }
        let root = if Path::new(&name).has_root() { plain.ancestors().last() } else { None };
        let decoded = percent_encoding::percent_decode_str(&name).decode_utf8_lossy();
        let spellings = [&name[..], &decoded, &without_escapes(&name)];
        let found =
            spellings.into_iter().find_map(|name| self.descend(root.unwrap_or(folder), name));
        found.unwrap_or(plain)
    }
}

/// A path, and then what each link points to.
pub(crate) fn links_from(path: &Path) -> impl Iterator<Item = PathBuf> {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(folder_of(link).join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS)
}

/// Where writing to a path would put a file. It need not be there yet, and links may already point to it.
pub(crate) fn destination(path: &Path) -> PathBuf {
    let last = links_from(path).last().unwrap_or_default();
    let unmade = || Some(folder_of(&last).canonicalize().ok()?.join(last.file_name()?));
    path.canonicalize().ok().or_else(unmade).unwrap_or(last)
}

/// Whether two paths lead to one file, which need not be there yet.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    destination(first) == destination(second)
}
