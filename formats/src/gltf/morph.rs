//! Morph targets, and the sliders that weigh them.

use std::ops::Range;

use gltf::json::mesh::{Mesh, Primitive};
use gltf::json::{Accessor, Index, Node};
use teem_animation::model::{Morph, Slider};

use super::document::Document;
use crate::Fault;

/// Every drawn node has sliders of its own, as clips weigh a node and not its mesh.
#[derive(Default)]
pub(super) struct Sliders {
    pub all: Vec<Slider>,
    nodes: Vec<(usize, Range<usize>)>,
}

impl Sliders {
    /// Adds those of the node with this index, and returns the first. `names` are its mesh's for them.
    pub fn add(
        &mut self,
        index: usize,
        node: &Node,
        mesh: &Mesh,
        part: &str,
        names: &[String],
    ) -> Result<usize, Fault> {
        let count = mesh
            .primitives
            .iter()
            .map(|primitive| primitive.targets.as_ref().map_or(0, Vec::len))
            .max()
            .unwrap_or(0);
        let first = self.all.len();
        let rests = node.weights.as_ref().or(mesh.weights.as_ref());
        for target in 0..count {
            let name = names.get(target).filter(|name| !name.is_empty());
            let unnamed = format!("{part}/{target}");
            let rest = rests.and_then(|rests| rests.get(target)).copied().unwrap_or(0.0);
            Slider::add(&mut self.all, part, name.unwrap_or(&unnamed), rest)
                .map_err(|error| Fault::new(format!("nodes[{index}]"), error))?;
        }
        self.nodes.push((index, first..first + count));
        Ok(first)
    }

    pub fn of_node(&self, node: usize) -> Range<usize> {
        self.nodes.iter().find(|entry| entry.0 == node).map_or(0..0, |entry| entry.1.clone())
    }
}

/// The targets of a primitive with this many vertices, whose sliders start at `first`.
pub(super) fn morphs(
    document: &Document,
    primitive: &Primitive,
    vertices: usize,
    first: usize,
    place: &str,
) -> Result<Vec<Morph>, Fault> {
    let mut morphs = Vec::new();
    for (index, target) in primitive.targets.iter().flatten().enumerate() {
        let user = &format!("{place}.targets[{index}]");
        document.allowance.spend(6 * vertices as u64, user)?;
        let read = |accessor: Option<Index<Accessor>>| {
            let values = accessor.map_or(Ok(vec![[0.0; 3]; vertices]), |accessor| {
                document.floats::<3>(accessor, user)
            })?;
            if values.len() == vertices {
                Ok(values)
            } else {
                Err(Fault::new(
                    user,
                    format!("it has {} values for {vertices} vertices", values.len()),
                ))
            }
        };
        let changes = read(target.positions)?
            .into_iter()
            .zip(read(target.normals)?)
            .map(Into::into)
            .collect();
        morphs.push(Morph { slider: first + index, changes });
    }
    Ok(morphs)
}
