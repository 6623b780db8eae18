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
mod hierarchy;
mod instances;
mod material;
mod mesh;
mod morph;

use std::path::Path;

use document::Document;
use hierarchy::Hierarchy;
pub(crate) use instances::Instances;
use teem_animation::model::{Model, ModelData};
use teem_table::source::Source;

use crate::loader::source_of;
use crate::{Fault, LoadError, Loader, folder_of};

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
        let loader = self.confined([folder_of(path)]);
        let (model, files) = loader.record(|loader| import(loader, bytes, path, instances));
        let source = source_of(Source::default().and(bytes), &files);
        let finish = |(model, has_instances)| {
            let model =
                ModelData { source, ..model }.finish().map_err(|error| Fault::new("", error))?;
            Ok((model, has_instances))
        };
        model.and_then(finish).map_err(|fault| fault.in_file(path))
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
    let mut hierarchy = Hierarchy::new(&document)?;
    let (materials, mappings) =
        material::materials(&document, &mut warnings)?.into_iter().unzip::<_, _, _, Vec<_>>();
    let (parts, sliders) =
        mesh::parts(&document, &mut hierarchy, &mappings, instances, &mut warnings)?;
    let clips = animation::clips(&document, &hierarchy, &sliders)?;
    let (skeleton, skin_joints) = hierarchy.finish(&document.root);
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
