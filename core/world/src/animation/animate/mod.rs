//! One character's animation, from outside the step.

mod actions;
mod clips;
mod joints;

use teem_animation::action::Manner;
use teem_animation::character::{self, CharacterData};
use teem_animation::pose::Style;
use teem_table::error::Error;
use teem_table::{Handle, Location};

use super::Player;
use super::player::make_room;
use crate::World;
use crate::table::Table;

/// One character's actions, clips, joints and trackers, from [`World::animate`].
pub struct Animate<'a> {
    world: &'a mut World,
    table: usize,
    row: usize,
}

impl std::fmt::Debug for Animate<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Animate({:?})", self.handle())
    }
}

impl World {
    /// Changes how a character is animated.
    pub fn animate(&mut self, handle: Handle) -> Result<Animate<'_>, Error> {
        let location = self.crowd.slots.find(handle)?;
        Ok(Animate::new(self, location))
    }
}

impl<'a> Animate<'a> {
    pub(crate) fn new(world: &'a mut World, location: Location) -> Self {
        Self { world, table: location.table as usize, row: location.row as usize }
    }

    pub(crate) fn player(&mut self) -> Player<'_> {
        let World { crowd, animation, events, .. } = self.world;
        Player::new(
            crowd,
            animation,
            events,
            Location { table: self.table as u32, row: self.row as u32 },
        )
    }

    fn table(&self) -> &Table {
        &self.world.crowd.tables[self.table]
    }

    fn handle(&self) -> Handle {
        self.table().handles[self.row]
    }

    fn data(&self) -> &CharacterData {
        character::data(&self.table().character)
    }

    fn style(&self) -> &Style {
        self.table().style(self.row)
    }

    fn style_mut(&mut self) -> &mut Style {
        let table = &mut self.world.crowd.tables[self.table];
        table.animation.style_mut(&table.character, self.row)
    }

    fn edit_manner<R>(&mut self, change: impl FnOnce(&mut Manner) -> R) -> R {
        let table = &mut self.world.crowd.tables[self.table];
        table.animation.manners(&table.character, &table.bodies).edit(self.row, change)
    }
}
