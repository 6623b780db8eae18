//! Single nodes of one character, for the step and for queries.

use teem_animation::model::Node;
use teem_animation::pose::{Chain, Instance, Layer, Recipe, Rig, Style};
use teem_table::error::Error;
use teem_table::placement::Frame;
use teem_table::workers::Workers;
use teem_table::{Handle, Location};

use super::View;
use super::batch::{Scene, Work};
use super::gather::{gather, instance_of};
use crate::World;
use crate::movement::passes::mesh_of;
use crate::world::State;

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
}

impl State {
    pub(crate) fn figure(&self, workers: &Workers, location: Location) -> Figure<'_> {
        let (table, row) = (&self.tables[location.table as usize], location.row as usize);
        let (repertoire, instance) =
            (&self.repertoires[location.table as usize / 2], instance_of(table, row, 0.0));
        let scene = Scene {
            workers,
            tables: &self.tables,
            repertoire,
            mesh: mesh_of(&self.level),
            view: &View::default(),
        };
        let mut recipe = Recipe::default();
        gather(&scene, &Work { location, tolerance: 0.0, distance: 0.0 }, &instance, &mut recipe);
        Figure { instance, rig: &repertoire.rig, style: table.style(row), recipe }
    }
}

/// The clips that a character shows, so that a peer can be given the same.
pub fn layers_of(world: &World, handle: Handle) -> Result<Vec<Layer>, Error> {
    let figure = world.state.figure(&world.workers, world.state.slots.find(handle)?);
    Ok(figure.recipe.layers().to_vec())
}
