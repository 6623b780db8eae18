//! The groups whose looks a tree chooses.

use std::f32::consts::TAU;
use std::ops::Range;

use crate::Visual;
use crate::checks::unknown;
use crate::files::{LoadError, folder_of};
use crate::{Atlas, Handle, Sprite, SpriteBatch, SpriteView, Value, VisualTree, Wardrobe, World};

use super::Scenario;
use super::orders::SpawnedGroup;
use super::schema::visual_of;
use crate::world::Random;

/// Those that every character has.
const PROPERTIES: [&str; 6] = ["state", "action", "frame", "variation", "heading", "facing"];

pub(super) struct Look {
    tree: VisualTree,
    /// None if it is of another character than the tree is for.
    wardrobe: Option<Wardrobe>,
    atlas: Option<Atlas>,
    /// Its places among the handles.
    members: Range<usize>,
    pub warnings: Vec<String>,
    /// Scratch.
    columns: Vec<Vec<u32>>,
    leaves: Vec<u32>,
}

impl Look {
    pub fn new(
        Scenario { source, file, .. }: &Scenario,
        spawned: &SpawnedGroup,
        world: &World,
        is_substituted: bool,
    ) -> Result<Option<Self>, LoadError> {
        let Some(keys) = &file.groups[spawned.index].visual else { return Ok(None) };
        let refused =
            |error: &dyn std::fmt::Display| source.group_error(spawned.index, "visual", error);
        let mut trail = vec!["group".into(), spawned.index.to_string(), "visual".into()];
        let visual = visual_of(keys, &mut trail).map_err(|error| {
            let keys: Vec<&str> = trail.iter().map(String::as_str).collect();
            source.error(&keys, format!("group {}: {error}", spawned.index + 1))
        })?;
        let tree = VisualTree::new(&visual).map_err(|error| refused(&error))?;
        let wardrobe = match &spawned.bodies[..] {
            [body] => Wardrobe::new(&tree, &body.character),
            _ => Err(crate::checks::invalid("visual", "cannot go with a folder of bodies")),
        };
        let wardrobe = match wardrobe {
            Err(error) if !is_substituted => return Err(refused(&error)),
            made => made.ok(),
        };
        let has_pictures = tree.leaves().iter().any(|leaf| Visual::is_picture(leaf));
        let mut atlas = None;
        let mut warnings = Vec::new();
        if has_pictures {
            let loaded = source.loader.load_atlas(folder_of(&source.path), tree.leaves());
            let (pictures, own_warnings) = loaded.map_err(|error| refused(&error))?;
            atlas = Some(pictures);
            warnings = own_warnings;
        }
        let known = || PROPERTIES.into_iter().chain(world.fields().map(|(_, name)| name));
        for name in tree.properties().filter(|name| known().all(|known| known != *name)) {
            let error = unknown("property or field", name, known());
            warnings.push(format!("{error}; its first child is shown"));
        }
        let warnings = warnings.iter().map(|warning| refused(warning).to_string()).collect();
        Ok(Some(Self {
            tree,
            wardrobe,
            atlas,
            members: spawned.members.clone(),
            warnings,
            columns: Vec::new(),
            leaves: Vec::new(),
        }))
    }

    /// Fills the columns, and resolves them. `facing` is as seen from the `eye`.
    fn resolve(
        &self,
        world: &World,
        handles: &[Handle],
        eye: Option<[f32; 3]>,
        columns: &mut Vec<Vec<u32>>,
        leaves: &mut Vec<u32>,
    ) {
        let tree = &self.tree;
        columns.resize_with(tree.properties().len(), Vec::new);
        for ((property, name), column) in tree.properties().enumerate().zip(&mut *columns) {
            let numbered = tree.numbered_codes(property);
            let field = world.fields().find(|field| field.1 == name);
            // A share of a whole picks among the children 1, 2, 3 and so on.
            let share = |share: f32| {
                numbered
                    .get(((share - share.floor()) * numbered.len() as f32) as usize)
                    .copied()
                    .unwrap_or(0)
            };
            let sector = |turns: f32| share(turns + 0.5 / numbered.len().max(1) as f32);
            let code = |(&handle, id): (&Handle, u64)| {
                let status = world.status(handle).ok()?;
                Some(match (name, field) {
                    (_, Some((field, _))) => match world.field(handle, field).ok()? {
                        Value::Integer(number) => tree.code_of_number(property, *number as f64),
                        Value::Float(number) => tree.code_of_number(property, (*number).into()),
                        Value::Text(text) => tree.code(property, text),
                        Value::Bool(flag) => {
                            tree.code(property, if *flag { "true" } else { "false" })
                        }
                        _ => 0,
                    },
                    ("state", _) => tree.code(property, status.state),
                    ("action", _) => tree.code(property, status.action?),
                    ("frame", _) => share(status.phase),
                    ("variation", _) => share(Random::new(id, property as u64).unit()),
                    ("heading", _) => sector(status.yaw / TAU),
                    ("facing", _) => {
                        let [x, _, z] = eye?;
                        let to_eye = libm::atan2f(x - status.position[0], z - status.position[2]);
                        sector((status.yaw - to_eye) / TAU)
                    }
                    _ => 0,
                })
            };
            column.clear();
            column.extend(
                handles
                    .iter()
                    .zip(self.members.start as u64..)
                    .map(|member| code(member).unwrap_or(0)),
            );
        }
        _ = tree.resolve(
            &columns.iter().map(Vec::as_slice).collect::<Vec<_>>(),
            handles.len(),
            leaves,
        );
    }

    pub fn dress(&mut self, world: &mut World, handles: &[Handle]) {
        let handles = &handles[self.members.clone()];
        let mut columns = std::mem::take(&mut self.columns);
        let mut leaves = std::mem::take(&mut self.leaves);
        if self.tree.leaves().iter().any(|leaf| !Visual::is_picture(leaf) && !leaf.is_empty()) {
            self.resolve(world, handles, None, &mut columns, &mut leaves);
        }
        if let Some(wardrobe) = &self.wardrobe {
            wardrobe.dress(world, handles, &leaves);
        }
        self.columns = columns;
        self.leaves = leaves;
    }

    pub fn sprites(
        &self,
        world: &World,
        handles: &[Handle],
        eye: [f32; 3],
        share: f32,
        metres_per_pixel: f32,
    ) -> Option<SpriteBatch> {
        let atlas = self.atlas.as_ref()?;
        let handles = &handles[self.members.clone()];
        let mut leaves = Vec::new();
        self.resolve(world, handles, Some(eye), &mut Vec::new(), &mut leaves);
        let sprite = |(index, &leaf): (usize, &u32)| {
            let mut sprite = Sprite::new(
                leaf,
                world.placement_between(handles[index % handles.len()], share).ok()?.position,
            );
            sprite.scale = [metres_per_pixel; 2];
            sprite.layer = (index / handles.len()) as u32;
            Some(sprite)
        };
        Some(SpriteBatch::new(
            atlas,
            SpriteView::Billboards,
            leaves.iter().enumerate().filter_map(sprite).collect(),
        ))
    }
}
