//! One character's animation, from outside the step.

mod actions;
mod clips;
mod joints;

use teem_animation::action::Manner;
use teem_animation::character::{self, CharacterData};
use teem_animation::pose::Style;
use teem_table::error::{Error, invalid};
use teem_table::{Handle, Location, Row, Stacks, limits};

use crate::World;
use crate::table::Table;
use crate::world::State;

/// One character's actions, clips, joints and trackers, from [`World::animate`].
pub struct Animate<'a> {
    state: &'a mut State,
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
        let location = self.state.slots.find(handle)?;
        Ok(Animate::new(&mut self.state, location))
    }
}

/// Makes sure that the last of a row's entries is free.
fn make_room<T: Row + Default + PartialEq>(
    stacks: &mut Stacks<T>,
    row: usize,
    what: &str,
) -> Result<(), Error> {
    let is_full = stacks.get(row).last().is_none_or(|entry| entry != T::default());
    if is_full && stacks.depth() == limits::SLOTS {
        return Err(invalid("a character", format!("can have at most {} {what}", limits::SLOTS)));
    }
    stacks.deepen(stacks.depth() + usize::from(is_full));
    Ok(())
}

impl<'a> Animate<'a> {
    pub(crate) fn new(state: &'a mut State, location: Location) -> Self {
        Self { state, table: location.table as usize, row: location.row as usize }
    }

    fn table(&self) -> &Table {
        &self.state.tables[self.table]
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
        let table = &mut self.state.tables[self.table];
        table.sides.style_mut(&table.character, self.row)
    }

    fn edit_manner<R>(&mut self, change: impl FnOnce(&mut Manner) -> R) -> R {
        let table = &mut self.state.tables[self.table];
        table.sides.manners(&table.character, &table.bodies).edit(self.row, change)
    }
}
