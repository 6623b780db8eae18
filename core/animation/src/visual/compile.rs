//! A tree as tables: one for each leaf that an entity can show at once.

use rustc_hash::FxHashMap;
use teem_table::error::{Error, invalid};

use super::definition::{Form, Visual};

/// The most leaves shown at once.
const LAYERS: usize = 256;
/// The most properties that a tree reads.
const PROPERTIES: usize = 1024;
/// The most entries in all of a tree's branches.
const BRANCHES: usize = 1 << 22;
/// The most entries in one table of every combination of properties.
const CELLS: usize = 1 << 16;
/// Marks a target as the index of a branch, not of a leaf.
const BRANCH: u32 = 1 << 30;

#[derive(Clone, Debug, Default)]
struct Property {
    name: String,
    /// From 1.
    codes: FxHashMap<String, u32>,
    /// The codes of the keys 1, 2, 3 and so on, up to the first that it lacks.
    numbered: Vec<u32>,
}

/// A property that a table depends on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub property: usize,
    /// How many codes it has, with 0.
    pub codes: u32,
    pub stride: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Layer {
    pub root: u32,
    /// The leaf for every combination of its properties, unless they are too many.
    pub table: Option<(Vec<Axis>, Vec<u32>)>,
}

/// A [`Visual`] that is compiled, to resolve many entities at once from columns of their properties.
#[derive(Clone, Debug, Default)]
pub struct VisualTree {
    leaves: Vec<String>,
    properties: Vec<Property>,
    /// Each is its property, and then a target for each code.
    branches: Vec<u32>,
    pub(super) layers: Vec<Layer>,
}

impl VisualTree {
    /// In place of a leaf, for a layer that an entity does not use.
    pub const NONE: u32 = u32::MAX;

    /// Compiles a tree. It may show 256 leaves at once, and read 1,024 properties.
    pub fn new(visual: &Visual) -> Result<Self, Error> {
        let too_large = || {
            let problem = format!(
                "is too large: it may have {LAYERS} layers, {PROPERTIES} properties and {BRANCHES} branches"
            );
            invalid("the tree", problem)
        };
        if visual.width > LAYERS {
            return Err(too_large());
        }
        let mut tree = Self::default();
        let mut leaves = FxHashMap::default();
        tree.name(visual, &mut leaves).ok_or_else(too_large)?;
        for property in &mut tree.properties {
            property.numbered =
                (1_u32..).map_while(|key| property.codes.get(&key.to_string()).copied()).collect();
        }
        for layer in 0..visual.width {
            let mut used = Vec::new();
            let root = tree.add(visual, layer, &leaves, &mut used).ok_or_else(too_large)?;
            tree.layers.push(Layer { root, table: tree.tabulate(root, &used) });
        }
        Ok(tree)
    }

    /// Numbers the leaves, the properties and their keys, unless the properties are too many.
    fn name<'a>(&mut self, visual: &'a Visual, leaves: &mut FxHashMap<&'a str, u32>) -> Option<()> {
        match &visual.form {
            Form::Leaf(name) => {
                leaves.entry(name).or_insert_with(|| {
                    self.leaves.push(name.clone());
                    self.leaves.len() as u32 - 1
                });
            }
            Form::Layers(layers) => layers.iter().try_for_each(|layer| self.name(layer, leaves))?,
            Form::Set(name, children) => {
                let index = self.property(name).unwrap_or_else(|| {
                    self.properties.push(Property { name: name.clone(), ..Property::default() });
                    self.properties.len() - 1
                });
                if index == PROPERTIES {
                    return None;
                }
                for (key, child) in children {
                    let codes = &mut self.properties[index].codes;
                    let next = codes.len() as u32 + 1;
                    codes.entry(key.clone()).or_insert(next);
                    self.name(child, leaves)?;
                }
            }
        }
        Some(())
    }

    fn property(&self, name: &str) -> Option<usize> {
        self.properties.iter().position(|property| property.name == name)
    }

    /// The target that gives one layer of a tree. It adds the properties that it tests to `used`.
    fn add(
        &mut self,
        visual: &Visual,
        mut layer: usize,
        leaves: &FxHashMap<&str, u32>,
        used: &mut Vec<usize>,
    ) -> Option<u32> {
        match &visual.form {
            Form::Leaf(name) => Some(if layer == 0 { leaves[name.as_str()] } else { Self::NONE }),
            Form::Layers(layers) => {
                for inner in layers {
                    if layer < inner.width {
                        return self.add(inner, layer, leaves, used);
                    }
                    layer -= inner.width;
                }
                Some(Self::NONE)
            }
            Form::Set(name, children) => {
                let targets: Vec<u32> = children
                    .iter()
                    .map(|child| self.add(&child.1, layer, leaves, used))
                    .collect::<Option<_>>()?;
                if targets.iter().all(|&target| target == targets[0]) {
                    return Some(targets[0]);
                }
                let property = self.property(name)?;
                let start = self.branches.len();
                let codes = &self.properties[property].codes;
                if !used.contains(&property) {
                    used.push(property);
                }
                self.branches.push(property as u32);
                self.branches.extend(std::iter::repeat_n(targets[0], codes.len() + 1));
                // Backwards, so that the first of two equal keys wins.
                for (child, target) in children.iter().zip(targets).rev() {
                    self.branches[start + 1 + codes[&child.0] as usize] = target;
                }
                (self.branches.len() <= BRANCHES).then_some(BRANCH | start as u32)
            }
        }
    }

    /// The leaf that a target leads to, given the code of each property.
    #[inline]
    pub(super) fn follow(&self, mut target: u32, code: impl Fn(usize) -> u32) -> u32 {
        while (BRANCH..2 * BRANCH).contains(&target) {
            let start = (target ^ BRANCH) as usize;
            let property = self.branches[start] as usize;
            let code = code(property) as usize;
            let is_known = code <= self.properties[property].codes.len();
            target = self.branches[start + 1 + if is_known { code } else { 0 }];
        }
        target
    }

    fn tabulate(&self, root: u32, used: &[usize]) -> Option<(Vec<Axis>, Vec<u32>)> {
        let mut axes = Vec::new();
        let mut cells = 1_usize;
        for &property in used {
            let codes = self.properties[property].codes.len() + 1;
            axes.push(Axis { property, codes: codes as u32, stride: cells as u32 });
            cells = cells.checked_mul(codes).filter(|&cells| cells <= CELLS)?;
        }
        let code = |cell: u32, property| {
            axes.iter()
                .find(|axis| axis.property == property)
                .map_or(0, |axis| cell / axis.stride % axis.codes)
        };
        let leaves = (0..cells as u32)
            .map(|cell| self.follow(root, |property| code(cell, property)))
            .collect();
        Some((axes, leaves))
    }

    /// Each different leaf.
    pub fn leaves(&self) -> &[String] {
        &self.leaves
    }

    /// The names of the properties that it reads, in the order of their columns.
    pub fn properties(&self) -> impl ExactSizeIterator<Item = &str> {
        self.properties.iter().map(|property| property.name.as_str())
    }

    /// The most leaves that one entity shows.
    pub fn layer_count(&self) -> usize {
        self.layers.len()
    }

    /// What the column with this index holds for a value. It is 0 for a value that is no key, and for none.
    pub fn code(&self, property: usize, text: &str) -> u32 {
        self.properties
            .get(property)
            .and_then(|property| property.codes.get(text))
            .copied()
            .unwrap_or(0)
    }

    /// The same for a number.
    pub fn code_of_number(&self, property: usize, number: f64) -> u32 {
        match self.numbered_codes(property).get((number as usize).wrapping_sub(1)) {
            Some(&code) if number.fract() == 0.0 => code,
            // Adding 0 turns −0 into 0.
            _ => self.code(property, &(number + 0.0).to_string()),
        }
    }

    /// The codes of a property's keys 1, 2, 3 and so on, as far as it has them.
    pub fn numbered_codes(&self, property: usize) -> &[u32] {
        self.properties.get(property).map_or(&[], |property| &property.numbered)
    }
}
