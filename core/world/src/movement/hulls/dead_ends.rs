//! Tells the journeys of those who have found no bypass, so that they do not wait for good.

use teem_navigation::bypass::Surroundings;
use teem_navigation::motion::shunning::DeadEnd;
use teem_navigation::route::Planner;

use super::bypassing::BESIDE;
use super::course::CLEAR_METRES;
use super::traveller::Traveller;
use super::{Bypass, Placed};
use crate::crowd::Crowd;
use crate::movement::{Controls, SteeredColumns};
use crate::table::Drive;

/// The dead end that a traveller is in, if it is in one. `hull` is its own.
pub(super) fn dead_end_of(
    bypass: &Bypass,
    traveller: &Traveller,
    hull: Option<&Placed>,
    surroundings: Surroundings,
) -> Option<DeadEnd> {
    let Traveller { from, height, radius, aim, rest, has_spot, .. } = *traveller;
    let is_aim_covered = || rest == 0.0 && surroundings.is_covered(aim, height, radius);
    // A spot under a hull is not worth a search.
    if !(bypass.is_in_dead_end() || has_spot && is_aim_covered()) {
        return None;
    }
    let reach = hull.map_or(radius + BESIDE, |hull| hull.reach + CLEAR_METRES);
    let is_at_covered_aim = is_aim_covered() && surroundings.is_covered(from.point, height, reach);
    Some(DeadEnd { is_at_covered_aim, is_weary: bypass.is_weary() })
}

impl Controls {
    /// Writes the journeys of those in dead ends, which are listed by their places among the controls.
    pub fn leave_dead_ends(
        &mut self,
        crowd: &mut Crowd,
        planner: &Planner,
        dead_ends: &[(usize, DeadEnd)],
    ) {
        for &(entry, dead_end) in dead_ends {
            let handle = self.all.entries()[entry].0;
            let Ok((table, row)) = crowd.row_mut(handle) else { continue };
            let Drive::Steered(SteeredColumns { steering, journeys, .. }) = &mut table.drive else {
                continue;
            };
            let has_given_up = journeys.edit(row, |journey| {
                steering
                    .edit(row, |steering| journey.give_up_area(steering, planner, handle, dead_end))
            });
            if has_given_up {
                self.all.value_mut(entry).bypass = None;
            }
        }
    }
}
