//! Tells the journeys of those who have found no bypass, so that they do not wait for good.

use glam::Vec2;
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
    let seconds = bypass.seconds_in_dead_end().or((has_spot && is_aim_covered()).then_some(0.0))?;
    let [min, max] = traveller.goal?.map(Vec2::from);
    let corners = [min, Vec2::new(min.x, max.y), max, Vec2::new(max.x, min.y)];
    let mut points = corners.into_iter().chain([min.midpoint(max), from.point]);
    let is_at_covered_area = is_aim_covered()
        && points.all(|point| surroundings.is_covered(point, height, reach_of(traveller, hull)));
    Some(DeadEnd { seconds, is_at_covered_area })
}

/// Whether a member of a party has come up to the hull that covers its slot, and that slot stands still.
pub(super) fn is_at_covered_slot(
    bypass: &Bypass,
    traveller: &Traveller,
    hull: Option<&Placed>,
    surroundings: Surroundings,
) -> bool {
    let Traveller { from, height, radius, aim, keeps_party_slot, stops, .. } = *traveller;
    keeps_party_slot
        && stops
        && aim == bypass.aim()
        && surroundings.is_covered(aim, height, radius)
        && surroundings.is_covered(from.point, height, reach_of(traveller, hull))
        && bypass.next_corner().is_none()
}

/// The metres from its middle within which a traveller is up against a hull.
fn reach_of(traveller: &Traveller, hull: Option<&Placed>) -> f32 {
    hull.map_or(traveller.radius + BESIDE, |hull| hull.reach + CLEAR_METRES)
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
            let point = table.point_of(row);
            let Drive::Steered(SteeredColumns { steering, journeys, .. }) = &mut table.drive else {
                continue;
            };
            let has_given_up = journeys.edit(row, |journey| {
                steering.edit(row, |steering| {
                    journey.give_up_area(steering, planner, handle, point, dead_end)
                })
            });
            if has_given_up {
                self.all.value_mut(entry).bypass = None;
            }
        }
    }
}
