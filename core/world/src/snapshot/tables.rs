//! One table in a snapshot.

use serde::{Deserialize, Serialize};
use teem_animation::pose::Style;
use teem_navigation::level::Mesh;
use teem_table::error::require;
use teem_table::{Digest, Saved, Sheet, Sink};

use super::Renumbering;
use super::plausible::is_plausible_body;
use crate::table::{Drive, Table};
use crate::{Error, Goal, Item};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SavedTable {
    sheet: Sheet,
    styles: Vec<(usize, Style)>,
    own_goals: Option<Vec<Goal>>,
}

/// What a table is restored into.
pub(crate) struct Restoring<'a> {
    pub states: Renumbering,
    /// These two count "none" as their first.
    pub actions: Renumbering,
    pub animations: Renumbering,
    pub items: &'a [Item],
    pub item_states: &'a [Renumbering],
    pub mesh: Option<&'a Mesh>,
    /// Whether the level's triangles are the ones that were saved.
    pub is_same_bake: bool,
    pub legs: usize,
    pub custom_filters: usize,
}

impl SavedTable {
    /// All but its columns.
    fn beside_columns(table: &Table) -> Self {
        let styles = table.animation.styles().map(|(row, style)| (row, style.clone())).collect();
        Self {
            sheet: Sheet::new(table.rows()),
            styles,
            own_goals: table.behaviour.own_goals.clone(),
        }
    }

    pub fn new(table: &Table) -> Self {
        let mut saved = Self::beside_columns(table);
        table.write("", &mut Sink::Sheet(&mut saved.sheet));
        saved
    }

    /// Adds what would be saved of a table to a hash.
    pub fn digest(table: &Table, digest: &mut Digest) {
        super::digest(&Self::beside_columns(table), digest);
        table.write("", &mut Sink::Hash(digest, table.rows()));
    }

    /// How many characters it says that it has.
    pub fn rows(&self) -> usize {
        self.sheet.rows
    }

    /// Fills an empty table.
    pub fn restore(self, table: &mut Table, restoring: &Restoring) -> Result<(), Error> {
        require(self.sheet.is_backed(), "a table's size")?;
        // The character may have come to need manners since, and each one's follows from its size.
        let needs_manners = table.animation.manners.take().is_some();
        table.read("", &self.sheet)?;
        table.bodies.fit("body", |body| is_plausible_body(body))?;
        if needs_manners {
            table.animation.manners(&table.character, &table.bodies);
        }
        table.has_ghosts |= table.standings.iter().any(|standing| standing.ghost != 0);
        table.behaviour.fit(self.own_goals, restoring)?;
        table.animation.fit(&table.character, &self.styles, restoring)?;
        match &mut table.drive {
            Drive::Steered(columns) => columns.fit(&mut table.bodies, restoring)?,
            Drive::Fed(filters) => {
                filters.fit(restoring)?;
                table.has_styles = filters.styles.iter().any(|style| style != 0);
            }
        }
        table.fit_claims()?;
        if let Some(items) = &mut table.items {
            items.fit(restoring)?;
            (0..table.rows()).for_each(|row| table.fit_items(restoring.items, row));
        }
        if table.rows() > 0 {
            table.prepare_behaviour();
        }
        Ok(())
    }
}
