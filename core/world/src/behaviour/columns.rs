//! What each character's machine needs remembered.

use teem_animation::character::{self, Character};
use teem_table::error::{Error, require};
use teem_table::{Columns, Handle, Numbered, Outbox, Tail, Whole, columns};

use super::{BakedState, Input, Machine, Machines, StateGoal};
use crate::Goal;
use crate::animation::find_tracker;
use crate::snapshot::Restoring;
use crate::table::Table;

/// What a state has its character play.
#[derive(Clone, Copy, Default)]
pub(crate) struct Uses {
    pub action: Option<u32>,
    /// Whether that stays on its last frame for as long as the state lasts.
    pub holds: bool,
    pub tracker: Option<usize>,
}

columns! {
    pub(crate) struct BehaviourColumns {
        /// For each state.
        pub uses: Vec<Uses>,
        /// The slots and triggers that any state holds.
        pub triggers: Vec<(u8, bool)>,
    } with {
        pub machines: Machines as "",
        /// Each character's, if any state goes back to it. A snapshot holds these beside its columns.
        pub own_goals: Option<Vec<Goal>>,
        /// For each sense that looks for neighbours, whom each character has found.
        pub sightings: Numbered<Option<Columns<Whole<Handle>>>> as "sighting",
        pub enemies: Tail<u32> as "enemies",
        pub given_targets: Tail<Handle> as "given_target",
        /// Rows that have found a new target which others may want too, and how many attackers that had.
        pub suitors: Outbox<(u32, u32)>,
        /// Rows whose states have targets, and whether each has looked anew.
        pub watchers: Outbox<(u32, bool)>,
    }
}

impl BehaviourColumns {
    pub fn new(character: &Character, machine: &Machine) -> Result<Self, Error> {
        let data = character::data(character);
        let effects = || machine.states.iter().map(|state| &state.effects);

        let uses = effects().map(|effects| {
            let action = effects.action.as_ref().map(|name| data.actions.find(name)).transpose()?;
            let tracker =
                effects.aim.as_ref().map(|(name, _)| find_tracker(character, name)).transpose()?;
            Ok(Uses { action, tracker, holds: false })
        });
        let mut uses: Vec<Uses> = uses.collect::<Result<_, Error>>()?;
        for (index, state) in machine.states.iter().enumerate() {
            let Some(action) = uses[index].action else { continue };
            let mut next = state.own_successors().filter_map(|next| uses[next].action);
            uses[index].holds = data.is_pose(action)
                || next.any(|next| next != action && data.leads_into(action, next));
        }
        let mut triggers: Vec<_> =
            effects().flat_map(|effects| effects.triggers.iter().copied()).collect();
        triggers.sort_unstable();
        triggers.dedup();
        Ok(Self {
            uses,
            triggers,
            own_goals: effects().any(|effects| effects.goal == Some(StateGoal::Own)).then(Vec::new),
            machines: Machines::new(machine.clone()),
            sightings: Numbered(
                machine
                    .senses
                    .iter()
                    .map(|sense| sense.targeting().map(|_| Columns::default()))
                    .collect(),
            ),
            enemies: Tail::default(),
            given_targets: Tail::default(),
            suitors: Outbox::with_room(usize::from(
                machine.senses.iter().filter_map(Input::targeting).any(|own| own.is_shared()),
            )),
            watchers: Outbox::with_room(usize::from(!machine.senses.is_empty())),
        })
    }

    /// Makes restored rows suit this world.
    pub fn fit(
        &mut self,
        own_goals: Option<Vec<Goal>>,
        restoring: &Restoring,
    ) -> Result<(), Error> {
        self.machines
            .runs
            .fit("machine", |run| restoring.states.apply(&mut run.state) && run.timer >= 0.0)?;
        self.machines.watch_again();
        if let Some((goals, saved)) = self.own_goals.as_mut().zip(own_goals) {
            let is_sound = |goal| crate::movement::is_plausible_goal(goal, restoring.legs);
            require(saved.len() == goals.len() && saved.iter().all(is_sound), "goals")?;
            *goals = saved;
        }
        Ok(())
    }
}

impl Table {
    /// Stores the side columns that its machine will use, so that no step has to.
    pub fn prepare_behaviour(&mut self) {
        if self.behaviour.uses.iter().any(|uses| uses.action.is_some()) {
            self.animation.prepare_queue(&self.character, &self.bodies);
        }
        if self.behaviour.uses.iter().any(|uses| uses.tracker.is_some()) {
            self.animation.aims.deepen(character::data(&self.character).trackers.len());
        }
        let is_slot = |goal| matches!(goal, Goal::Slot | Goal::Queue(_) | Goal::Seat(_));
        if self.steered().is_some() && self.behaviour.machines.machine().goals().any(is_slot) {
            // A seat plays actions too.
            self.animation.prepare_queue(&self.character, &self.bodies);
            self.claims.get_mut(self.handles.len() - 1);
        }
        if let Some(&(slot, _)) = self.behaviour.triggers.last() {
            self.item_columns().widen(usize::from(slot) + 1);
        }
    }

    pub fn state_of(&self, row: usize) -> &BakedState {
        &self.behaviour.machines.machine().states
            [self.behaviour.machines.runs.get(row).state as usize]
    }

    /// The target that a row was given, or else that of its state.
    pub fn target_of(&self, row: usize) -> Option<Handle> {
        self.target_in(self.state_of(row), row)
    }

    /// The same, for a state that need not be its present one.
    pub(super) fn target_in(&self, state: &BakedState, row: usize) -> Option<Handle> {
        let given = self.behaviour.given_targets.get(row);
        if given != Handle::default() {
            return Some(given);
        }
        let found = self.behaviour.sightings[state.target?].as_ref()?.get(row).0;
        (found != Handle::default()).then_some(found)
    }
}
