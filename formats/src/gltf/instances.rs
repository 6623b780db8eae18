//! Nodes whose mesh is drawn many times over.

use glam::{DAffine3, DQuat, Vec3, Vec4};
use gltf::json::{Index, Node};
use serde_json::Value;
use teem_animation::model::Part;
use teem_table::limits::VERTICES;

use super::document::Document;
use crate::Fault;

pub(super) const INSTANCING: &str = "EXT_mesh_gpu_instancing";

/// How many copies of an instanced mesh are made.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Instances {
    All,
    /// At the node itself. Snapshots of format 1 may know a level by its triangles as they are then.
    One,
}

pub(super) fn attributes(node: &Node) -> Option<&Value> {
    node.extensions.as_ref()?.others.get(INSTANCING)?.get("attributes")
}

/// Where each instance is in its node's space, if the node has any.
pub(super) fn transforms(
    document: &Document,
    node: &Node,
    user: &str,
) -> Result<Option<Vec<DAffine3>>, Fault> {
    fn read<const N: usize>(
        document: &Document,
        value: Option<&Value>,
        user: &str,
    ) -> Result<Vec<[f32; N]>, Fault> {
        let Some(value) = value else { return Ok(Vec::new()) };
        let index = value.as_u64().and_then(|index| u32::try_from(index).ok());
        let index = index.ok_or_else(|| {
            Fault::new(user, "an attribute of its instances is no accessor's index")
        })?;
        document.floats(Index::new(index), user)
    }
    let Some(attributes) = attributes(node) else { return Ok(None) };
    let translations = read::<3>(document, attributes.get("TRANSLATION"), user)?;
    let rotations = read::<4>(document, attributes.get("ROTATION"), user)?;
    let scales = read::<3>(document, attributes.get("SCALE"), user)?;
    let counts = [translations.len(), rotations.len(), scales.len()];
    let count = counts.into_iter().max().unwrap_or(0);
    if counts.iter().any(|&own| own != 0 && own != count) {
        return Err(Fault::new(
            user,
            format!("its instances' translations, rotations and scales number {counts:?}"),
        ));
    }
    let transform = |index: usize| {
        let rotation =
            rotations.get(index).and_then(|&own| Vec4::from(own).as_dvec4().try_normalize());
        DAffine3::from_scale_rotation_translation(
            scales.get(index).map_or(Vec3::ONE, |&own| own.into()).as_dvec3(),
            rotation.map_or(DQuat::IDENTITY, DQuat::from_vec4),
            translations.get(index).map_or(Vec3::ZERO, |&own| own.into()).as_dvec3(),
        )
    };
    Ok((count > 0).then(|| (0..count).map(transform).collect()))
}

/// One part that holds a copy of `part` for each transform. The model has `others` vertices besides.
pub(super) fn repeat(
    part: Part,
    transforms: &[DAffine3],
    others: usize,
    user: &str,
) -> Result<Part, Fault> {
    // A vertex is a corner of some six triangles, so a part that has more counts as larger.
    let each = part.vertices.len().max(part.indices.len() / 6) * (1 + part.morphs.len());
    let total = each.saturating_mul(transforms.len()).saturating_add(others);
    if total > VERTICES {
        let cause = format!(
            "with its instances the model has {total} vertices, but the limit is {VERTICES}"
        );
        return Err(Fault::unsupported(user, cause));
    }
    let mut all = Part { vertices: Vec::new(), indices: Vec::new(), ..part.clone() };
    all.second_uvs = part.second_uvs.repeat(transforms.len());
    if let Some(copies) = &mut all.copies {
        copies.transforms = transforms.into();
    }
    all.morphs.iter_mut().for_each(|morph| morph.changes.clear());
    for &transform in transforms {
        let mut copy = part.clone();
        copy.transform(transform);
        all.indices.extend(copy.indices.iter().map(|index| index + all.vertices.len() as u32));
        all.vertices.extend(copy.vertices);
        for (morph, own) in all.morphs.iter_mut().zip(copy.morphs) {
            morph.changes.extend(own.changes);
        }
    }
    Ok(all)
}
