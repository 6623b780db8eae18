//! One who cannot get past those who stand in their slots takes one of theirs, and that one moves on instead.

use glam::Vec2;

use super::FormationState;
use crate::groups::pass::PartyScene;

/// The most trades that one roll call makes.
pub(super) const MOST_TRADES: usize = 32;
/// The stall from which one is held up, and the share of the spacing from which it is out of its slot.
const HELD_UP: f32 = 0.3;
const OUT_OF_PLACE: f32 = 0.55;
/// Spacings within which another's slot can be in its way.
const NEAR: f32 = 2.0;
/// The least that a trade must gain, in square spacings.
const LEAST_GAIN: f32 = 0.02;

/// Whether a member is held up so many metres from its slot.
pub(super) fn wants_to_trade(stall: f32, metres: f32, spacing: f32) -> bool {
    stall > HELD_UP && metres > OUT_OF_PLACE * spacing
}

impl FormationState {
    /// Where a member is, if it is free to take another slot.
    fn point_of(&self, index: usize, scene: &PartyScene) -> Option<Vec2> {
        let location = scene.crowd.member_of(self.id, self.members[index].handle)?;
        let (table, row) = scene.crowd.at(location);
        let can_move = table.steering()?.get(row).free_speed() > 0.0;
        (can_move && table.keeps_party_slot(row)).then(|| table.point_of(row))
    }

    /// Makes the trade that does most to shorten two ways. Each lessens the sum of their squares, so trading comes to an end.
    pub(super) fn trade_place(&mut self, index: usize, scene: &PartyScene) {
        let Some(here) = self.point_of(index, scene) else { return };
        let slot = self.members[index].point;
        let spacing = self.plan.spacing;
        let mut best_gain = LEAST_GAIN * spacing * spacing;
        let mut best = index;
        for (other, member) in self.members.iter().enumerate() {
            if member.point.distance_squared(here) < NEAR * NEAR * spacing * spacing
                && let Some(there) = self.point_of(other, scene)
            {
                let gain = (there - here).dot(slot - member.point);
                if gain > best_gain {
                    best_gain = gain;
                    best = other;
                }
            }
        }
        let handle = self.members[index].handle;
        self.members[index].handle = std::mem::replace(&mut self.members[best].handle, handle);
    }
}
