//! The tree of nodes that a shape file describes.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3};
use teem_animation::model::Material;
use teem_table::error::nearest_name;
use teem_table::placement::axis_angle;

use super::records::{List, Record};
use crate::LoadError;

/// The most nodes in a shape.
const NODES: usize = 4000;

#[derive(Default)]
pub(super) struct Node {
    /// Its id in the file, or in the dialect that has none its place there.
    pub id: usize,
    pub parent: usize,
    pub matrix: DAffine3,
    pub name: Option<String>,
    pub joint: Option<String>,
    /// 0 if it does not show.
    pub stacks: usize,
    pub material: usize,
    pub casts_shadow: bool,
}

pub(super) struct Tree {
    /// The root is first, and parents come before their children.
    pub nodes: Vec<Node>,
    /// The first is for those that have none.
    pub materials: Vec<Material>,
    pub warnings: Vec<String>,
    /// The newest of each name.
    node_names: BTreeMap<String, usize>,
    material_names: BTreeMap<String, usize>,
}

/// An sRGB share as a linear one.
fn linear(share: f64) -> f32 {
    match share.clamp(0.0, 1.0) {
        dark @ ..0.04045 => (dark / 12.92) as f32,
        light => libm::pow((light + 0.055) / 1.055, 2.4) as f32,
    }
}

fn turn(axis: DVec3, degrees: f64) -> DAffine3 {
    DAffine3::from_quat(axis_angle(axis, degrees.to_radians()))
}

fn shift(record: &Record) -> DAffine3 {
    DAffine3::from_translation(record.numbers("trans").unwrap_or_default().into())
}

fn stretch(record: &Record) -> DAffine3 {
    DAffine3::from_scale(record.numbers("scale").unwrap_or([1.0; 3]).into())
}

fn stacks(level: f64) -> usize {
    if level > 0.0 { level.round().clamp(3.0, 16.0) as usize } else { 0 }
}

/// The name that animation knows a joint by.
pub(super) fn joint_name(name: &str) -> String {
    name.strip_suffix("_shoulder").map_or(name.into(), |side| format!("{side}_shldr"))
}

/// Whether a node of this name is a joint, in the dialect that does not mark them.
fn is_telling(name: &str) -> bool {
    let limb = name.strip_prefix("left_").or(name.strip_prefix("right_"));
    ["neck", "head", "tail"].contains(&name)
        || limb.is_some_and(|limb| {
            ["shoulder", "shldr", "elbow", "hand", "hip", "knee", "ankle"].contains(&limb)
        })
}

impl Tree {
    pub fn read(list: &List) -> Result<Self, LoadError> {
        let has_commands = list.records.iter().any(|record| record.has("cmd"));
        let grey = linear(0.5);
        let mut tree = Self {
            nodes: vec![Node::default()],
            materials: vec![Material::new([grey, grey, grey, 1.0])],
            warnings: Vec::new(),
            node_names: [(if has_commands { "root" } else { "0" }.into(), 0)].into(),
            material_names: BTreeMap::new(),
        };
        for record in &list.records {
            match record.text("cmd") {
                _ if tree.nodes.len().max(tree.materials.len()) > NODES => {
                    return Err(list.error(
                        record,
                        "",
                        format!("a shape has at most {NODES} nodes, and as many materials"),
                    ));
                }
                Some("material") => tree.add_material(record),
                Some(command @ ("create" | "prop")) => {
                    tree.obey(list, record, command == "create")?
                }
                _ if has_commands => {
                    return Err(list.error(
                        record,
                        "cmd",
                        "[cmd] must be material, create or prop",
                    ));
                }
                _ if record.integer("material").is_some_and(|flag| flag > 0) => {
                    tree.add_material(record)
                }
                _ => tree.add_node(list, record)?,
            }
        }
        Ok(tree)
    }

    fn add_material(&mut self, record: &Record) {
        let [[red, green, blue], shine] =
            ["diff", "spec"].map(|tag| record.numbers(tag).unwrap_or([0.0; 3]).map(linear));
        let exponent = record.number("exp").unwrap_or(50.0).clamp(1.0, 1000.0) as f32;
        let name = record.text("mat").or(record.text("name")).unwrap_or_default();
        self.material_names.insert(name.into(), self.materials.len());
        let mut material = Material::new([red, green, blue, 1.0]);
        material.gloss = [shine[0], shine[1], shine[2], exponent];
        self.materials.push(material);
    }

    fn find(
        &self,
        list: &List,
        record: &Record,
        tag: &str,
        name: Option<&str>,
    ) -> Result<usize, LoadError> {
        let name =
            name.ok_or_else(|| list.error(record, tag, format!("the record needs a [{tag}]")))?;
        let what = if tag == "par" { "parent" } else { "node" };
        let missing =
            || list.error(record, tag, format!("the {what} {name:?} has not been made yet"));
        self.node_names.get(name).copied().ok_or_else(missing)
    }

    /// Takes the tags that both dialects have.
    fn take_common_tags(&mut self, list: &List, record: &Record, node: usize) {
        let node = &mut self.nodes[node];
        node.casts_shadow = record.flag("shad").unwrap_or(node.casts_shadow);
        node.joint = record.text("joint").map(joint_name).or(node.joint.take());
        let Some(name) = record.text("mat") else { return };
        match self.material_names.get(name) {
            Some(&material) => node.material = material,
            None => {
                let nearest = nearest_name(name, self.material_names.keys().map(String::as_str));
                let hint = nearest
                    .map(|nearest| format!("; the nearest is {nearest:?}"))
                    .unwrap_or_default();
                self.warnings.push(list.warning(
                    record,
                    "mat",
                    format!("there is no material {name:?} yet, so it is ignored{hint}"),
                ));
            }
        }
    }

    fn add_node(&mut self, list: &List, record: &Record) -> Result<(), LoadError> {
        let id = record.integer("node").filter(|id| (1..256).contains(id));
        let id = id.ok_or_else(|| {
            list.error(record, "node", "the record needs a [node] from 1 to 255, or [material] 1")
        })?;
        let parent = self.find(
            list,
            record,
            "par",
            record.integer("par").map(|id| id.to_string()).as_deref(),
        )?;
        let mut node = Node {
            id: id as usize,
            parent,
            name: record.text("name").map(Into::into),
            ..Node::default()
        };
        let [x, y, z] = record.numbers("rot").unwrap_or_default();
        for digit in record.text("order").unwrap_or_default().chars() {
            match digit {
                '0' => node.matrix *= shift(record),
                '1' => node.matrix *= turn(DVec3::X, x),
                '2' => node.matrix *= turn(DVec3::Y, y),
                '3' => node.matrix *= turn(DVec3::Z, z),
                '4' => node.matrix *= stretch(record),
                '5' => node.stacks = stacks(record.number("vis").unwrap_or(-1.0)),
                '9' => node.matrix *= turn(DVec3::Y, z),
                _ => {}
            }
        }
        self.node_names.insert(id.to_string(), self.nodes.len());
        self.nodes.push(node);
        self.take_common_tags(list, record, self.nodes.len() - 1);
        Ok(())
    }

    fn obey(&mut self, list: &List, record: &Record, creates: bool) -> Result<(), LoadError> {
        let name = record.text("node");
        if creates && let Some(name) = name {
            let parent = self.find(list, record, "par", record.text("par"))?;
            let id = self.nodes.len();
            let joint = is_telling(name).then(|| joint_name(name));
            self.nodes.push(Node { id, parent, name: Some(name.into()), joint, ..Node::default() });
            self.node_names.insert(name.into(), id);
        }
        let index = self.find(list, record, "node", name)?;
        let rotation = match record.numbers("rot").unwrap_or([1.0, 0.0]) {
            [axis @ (1.0 | 2.0 | 3.0), degrees] => turn(DVec3::AXES[axis as usize - 1], degrees),
            _ => return Err(list.error(record, "rot", "[rot] starts with its axis: 1, 2 or 3")),
        };
        let node = &mut self.nodes[index];
        node.matrix = node.matrix * shift(record) * rotation * stretch(record);
        node.stacks = record.number("vis").map_or(node.stacks, stacks);
        self.take_common_tags(list, record, index);
        Ok(())
    }
}
