//! Single nodes of one character, for the step and for queries.

use glam::DAffine3;
use teem_animation::model::Node;
use teem_animation::pose::{Chain, Instance, Layer, Recipe, Rig, Style};
use teem_table::error::Error;
use teem_table::placement::Frame;
use teem_table::workers::Workers;
use teem_table::{Handle, Location};

use super::View;
use super::gather::{gather, instance_of};
use super::scene::Scene;
use super::work::Work;
use crate::animation::AnimationState;
use crate::crowd::Crowd;
use crate::movement::{MovementState, mesh_of};
use crate::{Item, World};

/// One character, as it would be posed in full detail.
pub(crate) struct Figure<'a> {
    pub instance: Instance,
    rig: &'a Rig,
    style: &'a Style,
    recipe: Recipe,
}

impl Figure<'_> {
    /// Where a node is, in metres from its feet.
    pub fn node(&self, chain: &mut Chain, node: &Node) -> Frame {
        chain.find(self.rig, &self.recipe, self.style, node).scaled(self.instance.scale)
    }

    /// A joint's local transform.
    pub fn local(&self, chain: &mut Chain, joint: usize) -> DAffine3 {
        chain.local(self.rig, &self.recipe, self.style, joint)
    }
}

/// What finding the nodes of characters and of their items borrows.
#[derive(Clone, Copy)]
pub(crate) struct Figures<'a> {
    pub workers: &'a Workers,
    pub crowd: &'a Crowd,
    pub animation: &'a AnimationState,
    pub movement: &'a MovementState,
    pub items: &'a [Item],
}

impl World {
    pub(crate) fn figures(&self) -> Figures<'_> {
        let Self { workers, crowd, animation, movement, items, .. } = self;
        Figures { workers, crowd, animation, movement, items: &items.known }
    }
}

impl<'a> Figures<'a> {
    pub(crate) fn figure(&self, location: Location) -> Figure<'a> {
        let (table, row) = self.crowd.at(location);
        let repertoire = &self.animation.repertoires[location.table as usize / 2];
        let instance = instance_of(table, row, 0.0);
        let scene = Scene {
            workers: self.workers,
            tables: &self.crowd.tables,
            repertoire,
            mesh: mesh_of(&self.movement.level),
            view: &View::default(),
        };
        let mut recipe = Recipe::default();
        gather(&scene, &Work::in_full(location), &instance, &mut recipe);
        Figure { instance, rig: &repertoire.rig, style: table.style(row), recipe }
    }
}

/// The clips that a character shows, so that a peer can be given the same.
pub fn layers_of(world: &World, handle: Handle) -> Result<Vec<Layer>, Error> {
    let figure = world.figures().figure(world.crowd.slots.find(handle)?);
    Ok(figure.recipe.layers().to_vec())
}
