//! What characters notice of each other, of traps and of their slots.

use teem_table::Location;
use teem_table::workers::Workers;

use super::Behaving;
use crate::behaviour::{Input, Machine};
use crate::groups::Claim;
use crate::items::reference::with;
use crate::movement::Neighbourhood;
use crate::traps::Traps;

/// What machines sense.
pub(crate) struct Sensed<'a> {
    pub neighbourhood: &'a mut Neighbourhood,
    pub traps: &'a Traps,
    pub tick: u64,
}

impl Behaving<'_> {
    /// Reads bodies, groups and traps. Writes the machines' senses, and what states do about their targets.
    pub(crate) fn sense(&mut self, workers: &Workers, mut sensed: Sensed) {
        self.drop_lost_targets();
        for index in 0..self.crowd.tables.len() {
            let table = &self.crowd.tables[index];
            let senses =
                if table.rows() > 0 { table.behaviour.machines.machine().senses.len() } else { 0 };
            for sense in 0..senses {
                let bit = 1 << (usize::from(Machine::GAME_BITS) + sense);
                match self.crowd.tables[index].behaviour.machines.machine().senses[sense] {
                    Input::Near(..) | Input::Finds(_) => {
                        self.look_around(workers, &mut sensed, index, sense)
                    }
                    Input::HasSlot => self.feel_slots(index, bit, |claim| claim.has_slot()),
                    Input::InSlot => self.feel_slots(index, bit, |claim| claim.is_in_slot()),
                    Input::Losses(share) => self
                        .feel_slots(index, bit, |claim| claim.party != 0 && claim.losses >= share),
                    Input::InTrap(tag) => self.feel_traps(sensed.traps, index, bit, tag, false),
                    Input::TrapSprung(tag) => self.feel_traps(sensed.traps, index, bit, tag, true),
                    Input::Bit(_) | Input::Arrived | Input::Below(..) | Input::Above(..) => {}
                }
            }
            let mut watchers = std::mem::take(&mut self.crowd.tables[index].behaviour.watchers);
            for (row, has_looked) in watchers.drain() {
                self.follow_target(Location { table: index as u32, row }, has_looked);
            }
            self.crowd.tables[index].behaviour.watchers = watchers;
        }
    }

    fn feel_slots(&mut self, index: usize, bit: u32, holds: impl Fn(Claim) -> bool) {
        let table = &mut self.crowd.tables[index];
        let blocks = table.behaviour.machines.runs.blocks_mut().iter_mut();
        for (row, inputs) in blocks
            .flat_map(|block| block.inputs.as_mut_array())
            .take(table.handles.len())
            .enumerate()
        {
            *inputs = with(*inputs, bit, holds(table.claims.get(row)));
        }
    }

    fn feel_traps(&mut self, traps: &Traps, index: usize, bit: u32, tag: u32, is_for_all: bool) {
        let tagged =
            || traps.laid.iter().filter(|laid| laid.trap.is_some_and(|trap| trap.tag == tag));
        let is_sprung =
            is_for_all && tagged().any(|laid| laid.has_viewer || !laid.inside.is_empty());
        let runs = &mut self.crowd.tables[index].behaviour.machines.runs;
        for inputs in runs.blocks_mut().iter_mut().flat_map(|block| block.inputs.as_mut_array()) {
            *inputs = with(*inputs, bit, is_sprung);
        }
        if is_for_all {
            return;
        }
        for &handle in tagged().flat_map(|laid| &laid.inside) {
            if let Ok(location) = self.crowd.slots.find(handle)
                && location.table as usize == index
            {
                runs.edit(location.row as usize, |run| run.inputs |= bit);
            }
        }
    }
}
