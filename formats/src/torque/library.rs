//! The scripts of one load, each read once, and the search among them for a block.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use teem_table::limits;

use super::folders::{Folders, check_reach};
use super::script::Script;
use crate::loader::Files;
use crate::{FileEntry, LoadError, Loader};

/// Bytes in all the scripts that the caller did not name.
const MOST_UNNAMED: u64 = 32 << 20;

#[derive(Default)]
pub struct Library {
    pub loader: Loader,
    pub folders: Folders,
    /// By canonical path.
    scripts: HashMap<PathBuf, Rc<Script>>,
    /// What `open_unnamed` answered.
    unnamed: HashMap<PathBuf, Option<Rc<Script>>>,
    unnamed_bytes: u64,
    /// By a script's number: where to look for the blocks that it needs.
    candidates: HashMap<usize, Rc<[PathBuf]>>,
    /// The scripts whose candidates have all been opened.
    searched: HashSet<usize>,
    /// Everything that the open scripts declare, in lower case.
    names: HashSet<String>,
    /// By a script's number: its file, until the script is used.
    unused: Vec<Files>,
}

impl Library {
    pub fn new(loader: &Loader) -> Self {
        Self { loader: loader.clone(), folders: Folders::new(loader), ..Self::default() }
    }

    pub fn open(&mut self, path: &Path) -> Result<Rc<Script>, LoadError> {
        let identity = self.loader.store.resolved(path);
        if let Some(known) = self.scripts.get(&identity) {
            return Ok(known.clone());
        }
        let (text, file) =
            self.loader.record_apart(|loader| loader.read_text(path, limits::SCRIPT_MEBIBYTES));
        let text = text?;
        self.unused.push(file);
        let script = Rc::new(Script::parse(&text, path.into(), self.scripts.len()));
        self.names.extend(script.names().cloned());
        self.scripts.insert(identity, script.clone());
        Ok(script)
    }

    /// Has snapshots depend on a script. Those that were only searched do not count.
    pub fn put_to_use(&mut self, script: &Script) {
        self.loader.note(&std::mem::take(&mut self.unused[script.number]));
    }

    /// A script that may be of use. One that cannot be read is of none.
    pub fn open_unnamed(&mut self, path: &Path) -> Option<Rc<Script>> {
        if let Some(known) = self.unnamed.get(path) {
            return known.clone();
        }
        let script = if self.unnamed_bytes < MOST_UNNAMED { self.open(path).ok() } else { None };
        if let (Some(_), Some(FileEntry::File(length))) = (&script, self.loader.entry(path)) {
            self.unnamed_bytes += length;
        }
        self.unnamed.insert(path.into(), script.clone());
        script
    }

    /// The likeliest of the `allowed` scripts that declares a block for `script`, and how many were tried.
    pub fn source_of(
        &mut self,
        script: &Script,
        key: &str,
        allowed: impl Fn(&Script) -> bool,
    ) -> (Option<Rc<Script>>, usize) {
        if self.searched.contains(&script.number) && !self.names.contains(key) {
            return (None, 0);
        }
        let candidates = self.candidates(script);
        for (tried, path) in candidates.iter().enumerate() {
            if let Some(source) = self.open_unnamed(path)
                && allowed(&source)
                && source.declarations(key).next().is_some()
            {
                self.put_to_use(&source);
                return (Some(source), tried);
            }
        }
        self.searched.insert(script.number);
        (None, candidates.len())
    }

    fn candidates(&mut self, script: &Script) -> Rc<[PathBuf]> {
        let folders = &mut self.folders;
        let candidates = self.candidates.entry(script.number).or_insert_with(|| {
            let nearby = folders.scripts_near(&script.path);
            let is_in_reach = |written: &str, path: &Path| {
                check_reach(&self.loader, &script.path, written, path).is_ok()
            };
            let mentioned = script.mentions.iter().filter_map(|written| {
                folders.resolve(&script.path, written).filter(|path| is_in_reach(written, path))
            });
            let others =
                mentioned.chain(nearby.iter().filter(|path| is_in_reach("", path)).cloned());
            [script.path.clone()].into_iter().chain(others).collect()
        });
        candidates.clone()
    }
}
