//! A scenario's files, gathered so that it can run where they are not.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::setup::with_named_root;
use super::{Overrides, Scenario, Simulation};
use crate::Loader;

/// An empty file of this name keeps a scenario's `root` in being, though nothing may be read from it.
const PLACEHOLDER: &str = ".teem";

impl Scenario {
    /// The files that it reads, for [`Loader::with_source`]. With those and its [text](Self::text), a scenario whose path is
    /// absolute runs on any machine. What its scripts read after the start is not among them.
    ///
    /// If it cannot start, they are those that it read until then, so it fails there as it does here.
    pub fn pack(&self, overrides: &Overrides) -> BTreeMap<PathBuf, Vec<u8>> {
        let ((), mut files) = overrides.loader.gather(|loader| {
            let overrides = Overrides { loader: loader.clone(), threads: 1, ..overrides.clone() };
            if Simulation::new(self, &overrides).is_err() {
                // A crowd that does not fit with this seed may with another, and then goes on to load its characters.
                _ = Simulation::new(self, &Overrides { agents: Some(0), ..overrides });
            }
        });
        files.append(&mut self.pack_rest(&overrides.loader));
        files
    }

    /// The part of [its pack](Self::pack) that a start does not read. If you start it anyway, [gather](Loader::gather) the
    /// other part then.
    pub fn pack_rest(&self, loader: &Loader) -> BTreeMap<PathBuf, Vec<u8>> {
        let Ok(loader) = with_named_root(self, loader.clone().and(&self.source.loader)) else {
            return BTreeMap::new();
        };
        let clip_files = self.file.groups.iter().flat_map(|group| &group.clip_files);
        let ((), mut files) = loader.gather(|loader| {
            for keys in clip_files.filter(|keys| keys.background.is_some()) {
                _ = loader.load_model(self.source.beside(&keys.file));
            }
        });
        if let Some(root) = &self.file.root {
            files.insert(loader.in_source(&self.source.beside(root).join(PLACEHOLDER)), Vec::new());
        }
        files
    }
}
