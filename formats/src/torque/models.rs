//! The glTF files that stand in for Torque's models.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use teem_world::Model;

use super::folders::check_reach;
use super::library::Library;
use crate::{LoadError, LoadErrorKind};

/// Each file is loaded once, however many items show it.
#[derive(Default)]
pub struct Models(HashMap<PathBuf, Result<Model, LoadError>>);

impl Models {
    /// The model for a path in `script`, and what to say unless that is the very file named. One that is
    /// out of reach, or needs a file that is, is an error.
    pub fn find(
        &mut self,
        Library { loader, folders, .. }: &mut Library,
        script: &Path,
        written: &str,
    ) -> Result<(Option<Model>, Option<String>), LoadError> {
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
                check_reach(loader, script, place, &path)?;
                let is_named = place == folder && extension.eq_ignore_ascii_case(tried);
                match self.0.entry(path.clone()).or_insert_with(|| loader.load_gltf(&path)) {
                    Ok(model) => {
                        let note = format!("{written:?} is not read; {} stands in", path.display());
                        return Ok((Some(model.clone()), (!is_named).then_some(note)));
                    }
                    Err(error) if error.kind == LoadErrorKind::Outside => return Err(error.clone()),
                    Err(error) => cause = error.to_string(),
                }
            }
        }
        Ok((None, Some(format!("{written:?} is not read, and a placeholder stands in: {cause}"))))
    }
}
