//! TorqueScript files: the items that their `ShapeBaseImageData` datablocks describe.

mod blocks;
mod evaluation;
mod expression;
mod fields;
mod folders;
mod library;
mod models;
mod script;
mod tokens;
mod translation;
mod value;

use std::collections::HashSet;
use std::path::Path;

use blocks::Interpreter;
use library::Library;
use models::Models;
use teem_world::ItemSettings;
use translation::Translator;

use crate::{LoadError, Loader};

/// How [`Loader::load_items`] reads.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TorqueSettings {
    /// Whether the files are for [the engine of Tribes 2](ItemSettings::classic) and its descendants.
    /// Default: only those that use its form `(Name) : Parent`, or `TurretImageData`.
    pub classic: Option<bool>,
    /// Names, with or without `$`, and values. They override what the scripts assign.
    pub globals: Vec<(String, String)>,
}

/// What [`Loader::load_items`] reads.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ItemSet {
    /// Those of the given files themselves, in order. [`Item::new`](teem_world::Item::new) accepts each.
    pub items: Vec<ItemSettings>,
    /// What was left out or replaced, unreachable states and zero-time loops, each with its file and line.
    pub warnings: Vec<String>,
}

/// In order, without repeats.
#[derive(Default)]
struct Warnings {
    listed: Vec<String>,
    seen: HashSet<String>,
}

impl Warnings {
    const MOST: usize = 10_000;

    fn add(&mut self, warning: String) {
        let warning = match self.listed.len() {
            ..Self::MOST => format!("{warning:.1000}"),
            _ => format!("warnings after the first {} are left out", Self::MOST),
        };
        if self.seen.insert(warning.clone()) {
            self.listed.push(warning);
        }
    }
}

impl Loader {
    /// Reads the weapons and other items of TorqueScript files, as if the files were run in this order.
    /// A parent may also be in a file that they `exec`, or in one nearby. glTF files of the same names
    /// stand in for their models.
    pub fn load_items(
        &self,
        paths: &[impl AsRef<Path>],
        settings: &TorqueSettings,
    ) -> Result<ItemSet, LoadError> {
        let mut library = Library::new(self);
        let scripts: Vec<_> =
            paths.iter().map(|path| library.open(path.as_ref())).collect::<Result<_, _>>()?;
        if let Some(error) = scripts.iter().find_map(|script| script.first_error()) {
            return Err(error);
        }
        scripts.iter().for_each(|script| library.put_to_use(script));
        let mut interpreter = Interpreter::new(library, &scripts, &settings.globals);
        for script in &scripts {
            for (line, doubt) in &script.doubts {
                interpreter.warnings.add(format!("{}: {doubt}", script.place(*line)));
            }
            interpreter.renew_budget();
            interpreter.run(script)?;
        }
        let mut items = Vec::new();
        let mut names = HashSet::new();
        let mut models = Models::default();
        for script in &scripts {
            let is_classic = settings.classic.unwrap_or(script.is_classic);
            interpreter.renew_budget();
            for block in &interpreter.items_of(script) {
                if names.insert(block.name.clone()) {
                    let translator = Translator {
                        interpreter: &mut interpreter,
                        models: &mut models,
                        block,
                        is_classic,
                    };
                    items.push(translator.translate()?);
                }
            }
        }
        Ok(ItemSet { items, warnings: interpreter.warnings.listed })
    }
}
