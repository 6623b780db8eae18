//! The holders' part of a snapshot.

use serde::{Deserialize, Serialize};
use teem_table::Sheet;
use teem_table::error::{Error, require};

use super::formation::Scout;
use super::{Companions, FormationState, Groups, QueueState, SeatState};
use crate::movement::{MovementState, is_plausible_goal};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SavedGroups {
    formations: Vec<FormationState>,
    /// A row for each of those.
    scouts: Sheet,
    companions: Vec<Companions>,
    queues: Vec<QueueState>,
    seats: Vec<SeatState>,
    last_id: u32,
}

impl Groups {
    pub fn saved(&self) -> SavedGroups {
        let mut scouts = Sheet::new(self.formations.len());
        if !self.formations.is_empty() {
            scouts.put("scout", self.formations.iter().map(|formation| formation.scout));
        }
        SavedGroups {
            formations: self.formations.clone(),
            scouts,
            companions: self.companions.clone(),
            queues: self.queues.clone(),
            seats: self.seats.clone(),
            last_id: self.last_id,
        }
    }
}

impl SavedGroups {
    /// Refuses what no run could have left. `is_same_bake` tells whether the level's triangles are those that were saved.
    pub fn restore(self, movement: &MovementState, is_same_bake: bool) -> Result<Groups, Error> {
        let Self { mut formations, scouts, companions, queues, seats, last_id } = self;
        let legs = movement.planner.legs.len();
        require(scouts.rows == formations.len(), "formations")?;
        let scouts: Vec<Scout> = scouts.get("scout")?;
        for (formation, scout) in formations.iter_mut().zip(scouts) {
            formation.scout = scout;
            require(formation.fit(movement, is_same_bake), "formations")?;
        }
        let has_sound_goal = |companions: &Companions| is_plausible_goal(&companions.goal, legs);
        require(
            companions.iter().all(|own| own.is_plausible() && has_sound_goal(own)),
            "companions",
        )?;
        require(queues.iter().all(QueueState::is_plausible), "queues")?;
        require(seats.iter().all(SeatState::is_plausible), "seats")?;

        let mut ids = Vec::from_iter(formations.iter().map(|formation| formation.id));
        let formation_indices = ids.iter().copied().zip(0..).collect();
        ids.extend(companions.iter().map(|companions| companions.id));
        ids.extend(queues.iter().map(|queue| queue.id));
        ids.extend(seats.iter().map(|seat| seat.id));
        ids.extend([0, last_id.saturating_add(1)]);
        ids.sort_unstable();
        let are_sorted = companions.is_sorted_by_key(|companions| companions.id)
            && queues.is_sorted_by_key(|queue| queue.id)
            && seats.is_sorted_by_key(|seat| seat.id);
        let are_distinct =
            ids.is_sorted_by(|a, b| a < b) && ids.last() == Some(&last_id.saturating_add(1));
        require(are_sorted && are_distinct, "the ids of formations, queues and seats")?;
        Ok(Groups {
            formations,
            formation_indices,
            companions,
            queues,
            seats,
            last_id,
            ..Groups::default()
        })
    }
}
