//! Primitives that are compressed by Draco. Each is decoded into accessors of its own, and then read as any other.

use draco_core::decode_limits::DecodeLimits;
use draco_core::{DecoderBuffer, Mesh, MeshDecoder};
use gltf::json::accessor::{ComponentType, GenericComponentType, Type};
use gltf::json::mesh::{Mode, Primitive};
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Index};
use serde_json::Value;
use teem_table::limits;

use super::accessor::largest;
use super::document::{Document, item, known};
use crate::Fault;

pub(super) const DRACO: &str = "KHR_draco_mesh_compression";

/// Gives every compressed primitive plain accessors.
pub(super) fn expand(document: &mut Document) -> Result<(), Fault> {
    let mut meshes = std::mem::take(&mut document.root.meshes);
    for (index, mesh) in meshes.iter_mut().enumerate() {
        for (number, primitive) in mesh.primitives.iter_mut().enumerate() {
            let extensions = primitive.extensions.as_mut();
            if let Some(extension) = extensions.and_then(|own| own.others.remove(DRACO)) {
                let place = format!("meshes[{index}].primitives[{number}]");
                expand_primitive(document, primitive, &extension, &place)?;
            }
        }
    }
    document.root.meshes = meshes;
    Ok(())
}

fn decode(document: &Document, extension: &Value, place: &str) -> Result<Mesh, Fault> {
    let view = extension["bufferView"].as_u64().and_then(|view| u32::try_from(view).ok());
    let view = view.ok_or_else(|| Fault::new(place, "its Draco compression has no bufferView"))?;
    let (bytes, _) = document.view(Index::new(view), place)?;
    // While it works, the decoder holds some thirty numbers for each face.
    let left = document.allowance.left();
    let ceilings = DecodeLimits::default()
        .with_max_points(limits::VERTICES as u64)
        .with_max_faces((left / 32).min(limits::TRIANGLES as u64))
        .with_max_decoded_bytes(left);
    let mut mesh = Mesh::new();
    let mut buffer = DecoderBuffer::new(bytes).with_limits(ceilings);
    MeshDecoder::new().decode(&mut buffer, &mut mesh).map_err(|error| {
        Fault::new(place, format!("its Draco-compressed data is garbled or too large: {error}"))
    })?;
    Ok(mesh)
}

fn expand_primitive(
    document: &mut Document,
    primitive: &mut Primitive,
    extension: &Value,
    place: &str,
) -> Result<(), Fault> {
    let mesh = decode(document, extension, place)?;
    let points = mesh.num_points();
    for (semantic, index) in &mut primitive.attributes {
        let Checked::Valid(semantic) = semantic else { continue };
        let name = semantic.to_string();
        let Some(id) = extension["attributes"][&name].as_u64() else { continue };
        let attribute = u32::try_from(id).ok().and_then(|id| mesh.attribute_by_unique_id(id));
        let attribute = attribute
            .ok_or_else(|| Fault::new(place, format!("its Draco-compressed data lacks {name}")))?;
        let accessor = item(&document.root.accessors, "accessors", *index, place)?;
        let shape = known(&accessor.type_, place, "type")?;
        let kind = known(&accessor.component_type, place, "componentType")?.0;
        let is_normalised = accessor.normalized && attribute.data_type().is_integral();
        let whole = if is_normalised { largest(kind) } else { None };
        document.allowance.spend(points as u64 * shape.multiplicity() as u64, place)?;
        let values = attribute.read_f32s(points, shape.multiplicity()).into_iter();
        let values = values.map(|value| value / whole.unwrap_or(1.0) as f32);
        *index = document.add_accessor(ComponentType::F32, shape, values.map(f32::to_bits));
    }
    document.allowance.spend(32 * mesh.num_faces() as u64, place)?;
    let corners = mesh.faces().iter().flatten().map(|corner| corner.0);
    primitive.indices = Some(document.add_accessor(ComponentType::U32, Type::Scalar, corners));
    primitive.mode = Checked::Valid(Mode::Triangles);
    Ok(())
}

impl Document<'_> {
    fn add_accessor(
        &mut self,
        kind: ComponentType,
        shape: Type,
        words: impl Iterator<Item = u32>,
    ) -> Index<Accessor> {
        let bytes = Vec::from_iter(words.flat_map(u32::to_le_bytes));
        let count = bytes.len() / (kind.size() * shape.multiplicity());
        let view = self.add_view(bytes);
        self.root.push(Accessor {
            buffer_view: Some(view),
            byte_offset: None,
            count: count.into(),
            component_type: Checked::Valid(GenericComponentType(kind)),
            extensions: None,
            extras: Default::default(),
            type_: Checked::Valid(shape),
            min: None,
            max: None,
            name: None,
            normalized: false,
            sparse: None,
        })
    }
}
