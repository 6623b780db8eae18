//! The glTF files that stand in for Torque's models.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use teem_core::Model;

use super::folders::Folders;
use crate::{LoadError, load_gltf};

/// Each file is loaded once, however many items show it.
#[derive(Default)]
pub struct Models(HashMap<PathBuf, Result<Model, LoadError>>);

impl Models {
    /// The model for a path in `script`, and what to say unless that is the very file named.
    pub fn find(
        &mut self,
        folders: &mut Folders,
        script: &Path,
        written: &str,
    ) -> (Option<Model>, Option<String>) {
        let (folder, name) = written.split_at(written.rfind(['/', '\\']).map_or(0, |at| at + 1));
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let is_text = extension.eq_ignore_ascii_case("gltf");
        let extensions = if is_text { ["gltf", "glb"] } else { ["glb", "gltf"] };
        let mut cause = format!("there is no {stem}.glb or {stem}.gltf");
        // Tribes 2 gives bare names, of files in its folder of shapes.
        for place in [folder, "./", &format!("shapes/{folder}")] {
            for tried in extensions {
                let Some(path) = folders.resolve(script, &format!("{place}{stem}.{tried}")) else {
                    continue;
                };
                let is_named = place == folder && extension.eq_ignore_ascii_case(tried);
                match self.0.entry(path.clone()).or_insert_with(|| load_gltf(&path)) {
                    Ok(model) => {
                        let note = format!("{written:?} is not read; {} stands in", path.display());
                        return (Some(model.clone()), (!is_named).then_some(note));
                    }
                    Err(error) => cause = error.to_string(),
                }
            }
        }
        (None, Some(format!("{written:?} is not read, and a placeholder stands in: {cause}")))
    }
}
