//! Folds a tree of nodes into joints, and its spheres into meshes on them.

use std::f64::consts::PI;

use glam::{DAffine3, DMat3, DVec3};
use teem_animation::model::{Joint, ModelData, Part, Socket, Transform, Vertex};

use super::Sphere;
use super::keyframes::is_posed;
use super::nodes::Tree;

/// A sphere of radius 1 under `matrix`.
fn ball(stacks: usize, matrix: DAffine3, joint: usize) -> (Vec<Vertex>, Vec<u32>) {
    let slices = 2 * stacks;
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = matrix.matrix3;
    // Unlike the inverse, this holds for a sphere that is squashed flat.
    let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
    let is_mirrored = matrix.matrix3.determinant() < 0.0;
    let vertex = |stack: usize, slice: usize| {
        let (ring, along) = libm::sincos(PI * stack as f64 / stacks as f64);
        let (sine, cosine) = libm::sincos(PI * slice as f64 / stacks as f64);
        let point = DVec3::new(ring * cosine, ring * sine, along);
        let normal = (cofactors * if is_mirrored { -point } else { point }).normalize_or(point);
        Vertex {
            position: matrix.transform_point3(point).as_vec3().into(),
            normal: normal.as_vec3().into(),
            joints: [joint as u16, 0, 0, 0],
            ..Vertex::default()
        }
    };
    let rings = (1..stacks).flat_map(|stack| (0..slices).map(move |slice| (stack, slice)));
    let vertices: Vec<Vertex> = [(0, 0), (stacks, 0)]
        .into_iter()
        .chain(rings)
        .map(|(stack, slice)| vertex(stack, slice))
        .collect();
    let index = |stack: usize, slice: usize| match stack {
        0 => 0,
        _ if stack == stacks => 1,
        _ => (2 + (stack - 1) * slices + slice % slices) as u32,
    };
    let mut indices = Vec::new();
    for (stack, slice) in (0..stacks).flat_map(|stack| (0..slices).map(move |slice| (stack, slice)))
    {
        let [a, b, c, d] =
            [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(down, on)| index(stack + down, slice + on));
        for [a, b, c] in [[a, b, c], [a, c, d]].into_iter().filter(|[a, b, c]| b != c && a != c) {
            indices.extend(if is_mirrored { [a, c, b] } else { [a, b, c] });
        }
    }
    (vertices, indices)
}

/// The model at rest, and its spheres. The root is joint 0.
pub(super) fn fold(tree: &Tree) -> (ModelData, Vec<Sphere>) {
    let mut model = ModelData { materials: tree.materials.clone(), ..ModelData::default() };
    model.skeleton.joints.push(Joint { name: Some("root".into()), ..Joint::default() });
    // For each node, the joint that it moves with, its matrix in that joint's space, and its matrix in the model's.
    let mut places = vec![(0, tree.nodes[0].matrix, tree.nodes[0].matrix)];
    let mut binds = vec![DAffine3::IDENTITY];
    let mut spheres = Vec::new();
    let mut lowest = f64::MAX;
    for (index, node) in tree.nodes.iter().enumerate() {
        let (parent, above, outer) = places[node.parent];
        let world = if index == 0 { outer } else { outer * node.matrix };
        match &node.joint {
            _ if index == 0 => {}
            None => places.push((parent, above * node.matrix, world)),
            Some(name) => {
                // Keys replace a posed joint's own matrix, so that is its rest. Any other's is folded away.
                let (offset, rest) = if is_posed(name) {
                    (above, Transform::of_matrix(node.matrix).unwrap_or_default())
                } else {
                    (above * node.matrix, Transform::default())
                };
                let is_solid = world.matrix3.determinant().abs() > 1e-30;
                let bind = if is_solid { world } else { DAffine3::IDENTITY };
                places.push((binds.len(), DAffine3::IDENTITY, world));
                model.skin_joints.push(binds.len());
                binds.push(bind);
                model.skeleton.joints.push(Joint {
                    name: Some(name.clone()),
                    node: node.id,
                    parent: Some(parent),
                    offset,
                    rest,
                    inverse_bind: bind.inverse(),
                });
            }
        }
        let (joint, local, _) = places[index];
        if node.joint.is_none()
            && let Some(name) = node.name.clone()
        {
            model.skeleton.sockets.push(Socket { name, joint: Some(joint), offset: local });
        }
        if node.stacks > 0 {
            let name = node.name.clone().unwrap_or_else(|| format!("node {}", node.id));
            let (vertices, indices) = ball(node.stacks, binds[joint] * local, joint);
            lowest = lowest.min(world.translation.y - world.matrix3.row(1).length());
            spheres.push(Sphere {
                node: node.id,
                name: name.clone(),
                casts_shadow: node.casts_shadow,
                joint,
                matrix: local,
            });
            model.parts.push(Part {
                name,
                material: node.material,
                vertices,
                indices,
                ..Part::default()
            });
        }
    }
    model.root_roams = true;
    model.lift = Some(if spheres.is_empty() { 0.0 } else { -lowest });
    (model, spheres)
}
