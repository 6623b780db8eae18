//! glTF 2.0 and GLB.
//!
//! The `gltf` crate supplies only the JSON types. Its validation refuses quantised and compressed
//! files, and its readers can panic, so every index and range is checked here.

mod accessor;
mod animation;
#[cfg(feature = "meshopt")]
mod compressed;
mod container;
mod document;
mod draco;
mod hierarchy;
mod instances;
mod material;
mod mesh;
mod morph;
mod texture;

use std::path::Path;

use document::Document;
pub(crate) use instances::Instances;
use teem_animation::model::{Model, ModelData};

use crate::{Fault, LoadError, Loader};

impl Loader {
    /// Reads a `.gltf` or `.glb` file, and the buffers and images that it names.
    pub fn load_gltf(&self, path: impl AsRef<Path>) -> Result<Model, LoadError> {
        self.parse_gltf(&self.read_file(path.as_ref())?, path)
    }

    /// Reads a `.gltf` or `.glb` file that is already in memory. `path` names it in errors, and other
    /// files that it needs are looked for beside that.
    pub fn parse_gltf(&self, bytes: &[u8], path: impl AsRef<Path>) -> Result<Model, LoadError> {
        Ok(self.read_gltf(bytes, path.as_ref(), Instances::All)?.0)
    }

    /// The model, and whether any of its nodes is instanced.
    pub(crate) fn read_gltf(
        &self,
        bytes: &[u8],
        path: &Path,
        instances: Instances,
    ) -> Result<(Model, bool), LoadError> {
        let mut has_instances = false;
        let model = self.import(bytes, path, |loader| {
            let model;
            (model, has_instances) = import(loader, bytes, path, instances)?;
            Ok(model)
        })?;
        Ok((model, has_instances))
    }
}

fn import(
    loader: &Loader,
    bytes: &[u8],
    path: &Path,
    instances: Instances,
) -> Result<(ModelData, bool), Fault> {
    let mut warnings = Vec::new();
    let document = Document::open(loader, bytes, path, &mut warnings)?;
    if document.root.nodes.is_empty() {
        return Err(Fault::new("nodes", "there are none, so the file holds nothing to use"));
    }
    let (mut rigging, drawn) = hierarchy::read(&document)?;
    let (materials, coordinates) =
        material::materials(&document, &mut warnings)?.into_iter().unzip::<_, _, _, Vec<_>>();
    let (parts, sliders) =
        mesh::parts(&document, &mut rigging, &drawn, &coordinates, instances, &mut warnings)?;
    let clips = animation::clips(&document, &rigging, &sliders)?;
    let (skeleton, skin_joints) = rigging.finish();
    let model = ModelData {
        skeleton,
        skin_joints,
        clips,
        sliders: sliders.all,
        parts,
        materials,
        warnings,
        ..ModelData::default()
    };
    Ok((model, document.root.nodes.iter().any(|node| instances::attributes(node).is_some())))
}
