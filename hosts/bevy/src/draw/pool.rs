//! The entities that draw one list.

use bevy::camera::visibility::{NoAutoAabb, NoFrustumCulling, RenderLayers};
use bevy::light::NotShadowCaster;
use bevy::mesh::MeshTag;
use bevy::prelude::*;

use super::CrowdDetail;
use super::material::CrowdMaterial;
use super::meshes::LEVELS;

/// The bits of a tag that hold its list.
const LIST_BITS: u32 = 4;

pub type Living<'w, 's> = Query<'w, 's, &'static RenderLayers, With<MeshTag>>;

pub struct Pool {
    list: usize,
    /// How many members one entity draws.
    copies: usize,
    pieces: Vec<(Handle<Mesh>, Handle<CrowdMaterial>)>,
    /// One for each piece, for the first so many members, then for the next.
    entities: Vec<Entity>,
    /// How many of those are visible.
    shown: usize,
}

impl Pool {
    pub fn new(
        list: usize,
        copies: usize,
        pieces: Vec<(Handle<Mesh>, Handle<CrowdMaterial>)>,
    ) -> Self {
        Self { list, copies, pieces, entities: Vec::new(), shown: 0 }
    }

    /// Has just enough entities visible to draw so many members.
    pub fn show(&mut self, members: usize, detail: &CrowdDetail, commands: &mut Commands) {
        let wanted = members.div_ceil(self.copies) * self.pieces.len();
        let kept = wanted.min(self.entities.len());
        let visibility = if wanted > self.shown { Visibility::Visible } else { Visibility::Hidden };
        for &entity in &self.entities[self.shown.min(kept)..self.shown.max(kept)] {
            commands.entity(entity).try_insert(visibility);
        }
        for index in kept..wanted {
            let (mesh, material) = self.pieces[index % self.pieces.len()].clone();
            let first = index / self.pieces.len() * self.copies;
            let tag = MeshTag((first as u32) << LIST_BITS | self.list as u32);
            // Teem has culled already, and the mesh's own bounds say nothing of where its copies go.
            let mut entity = commands.spawn((
                Mesh3d(mesh),
                MeshMaterial3d(material),
                tag,
                NoFrustumCulling,
                NoAutoAabb,
                detail.layers.clone(),
            ));
            entity.insert_if(NotShadowCaster, || self.list >= LEVELS);
            self.entities.push(entity.id());
        }
        self.shown = wanted;
    }

    /// Whether its entities are on these layers, and the game has despawned none, as it may when it clears a scene.
    pub fn suits(&self, detail: &CrowdDetail, living: &Living) -> bool {
        self.entities
            .iter()
            .all(|&entity| living.get(entity).is_ok_and(|layers| *layers == detail.layers))
    }

    pub fn clear(&mut self, commands: &mut Commands) {
        self.entities.drain(..).for_each(|entity| commands.entity(entity).try_despawn());
        self.shown = 0;
    }
}
