//! Where the simulation keeps its full detail.

use teem_navigation::avoid::Schedule;
use teem_navigation::{Detail, Focus};
use teem_table::error::{Error, invalid};
use teem_table::workers::Workers;
use teem_table::{Location, TILE_ROWS, Tile, limits};

use super::Moving;
use crate::World;
use crate::table::{Drive, Table};

pub(crate) fn check_foci(foci: &[Focus]) -> Result<(), Error> {
    if foci.len() > limits::FOCI {
        let problem = format!("can have at most {} foci, not {}", limits::FOCI, foci.len());
        return Err(invalid("a world", problem));
    }
    foci.iter().try_for_each(Focus::check)
}

impl World {
    /// Keeps the simulation's full detail only within these circles, up to 1,024, such as round each camera or player. With
    /// none, which is the default, it keeps it everywhere.
    ///
    /// Elsewhere, characters avoid, look along their ways and choose their actions about seven times a second. They still move
    /// and animate in every step, and cross no wall. Foci are part of the state, so a run that is given the same ones repeats.
    pub fn set_foci(&mut self, foci: &[Focus]) -> Result<(), Error> {
        check_foci(foci)?;
        self.movement.foci.clear();
        self.movement.foci.extend(foci);
        Ok(())
    }

    /// Those that were last set.
    pub fn foci(&self) -> &[Focus] {
        &self.movement.foci
    }
}

fn tiles_of(tables: &[Table]) -> impl Iterator<Item = &Tile> {
    tables.iter().flat_map(|table| table.tiles.all())
}

impl Moving<'_> {
    /// Reads bodies. Writes who has a turn in this step.
    pub(crate) fn share_turns(&mut self, workers: &Workers, dt: f32) {
        let tables = &mut self.crowd.tables;
        let mut reach = 0.0;
        if Detail::has_turns(&self.movement.foci, dt) {
            tables.iter_mut().for_each(|table| table.tiles.update(workers, &mut table.bodies));
            let all = tiles_of(tables).copied().reduce(Tile::join).unwrap_or_default();
            let rows = tables.iter().map(Table::rows).sum();
            reach = Schedule::reach(&all, rows, self.movement.settings.range);
        }
        let detail = &mut self.neighbourhood.detail;
        detail.plan(&self.movement.foci, &mut self.movement.rota, dt, tiles_of(tables));
        for table in tables {
            detail.share_turns(table.tiles.all(), reach, &mut table.turns);
        }
    }

    /// Decides which tiles stay idle, and so out of this step's index, and tells whether any do. None may if a later pass
    /// `seeks` people anywhere. Where most stand, it is quicker to keep the whole index and let them sleep.
    pub(super) fn leave_out_idle(&mut self, seeks: bool) -> bool {
        let movement = &*self.movement;
        let tables = &mut self.crowd.tables;
        let seeks = seeks
            || !(movement.settling.is_empty() && movement.leavers.is_empty())
            || movement.controls.has_hulls()
            || tables.iter().any(|table| table.behaviour.sightings.iter().any(Option::is_some));
        let leaves_out = self.neighbourhood.detail.period().is_some()
            && !seeks
            && 2 * tiles_of(tables).filter(|tile| tile.is_moving).count()
                > tiles_of(tables).count();
        if !leaves_out {
            for turn in tables.iter_mut().flat_map(|table| &mut table.turns) {
                turn.is_idle = false;
            }
            return false;
        }
        for (handle, _) in movement.controls.all.entries() {
            if let Ok(Location { table, row }) = self.crowd.slots.find(*handle) {
                tables[table as usize].turns[row as usize / TILE_ROWS].is_idle = false;
            }
        }
        for Table { drive, turns, .. } in &mut *tables {
            let Drive::Steered(columns) = drive else { continue };
            for hindered in columns.hindered.iter_mut().flatten() {
                turns[hindered.row as usize / TILE_ROWS].is_idle = false;
            }
        }
        tables.iter().flat_map(|table| &table.turns).any(|turn| turn.is_idle)
    }
}
