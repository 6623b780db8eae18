//! What the states of a kind's machine do to its characters.

use glam::Vec2;
use teem_animation::character::{self, Character};
use teem_animation::{Queuing, Target};
use teem_navigation::Goal;
use teem_simd::maths::atan2;
use teem_table::body::ghost;
use teem_table::error::{Error, unknown};
use teem_table::workers::Workers;
use teem_table::{Columns, Handle, Location, Outbox, Row, Whole};

use crate::behaviour::{Arrival, BakedState, Entry, Errand, Input, Machine};
use crate::items::reference::with;
use crate::items::{ASKED, ItemInput};
use crate::table::{Drive, Table};
use crate::world::State;
use crate::{Animate, Event};

/// A machine's names, found in a character, and what its states need remembered.
#[derive(Default)]
pub(crate) struct Conduct {
    /// For each state, its action and its tracker.
    uses: Vec<(Option<u32>, Option<usize>)>,
    /// The slots and triggers that any state holds.
    triggers: Vec<(u8, bool)>,
    /// Each character's, if any state goes back to it.
    pub own_goals: Option<Vec<Goal>>,
    /// For each sense that looks for neighbours, whom each character has found.
    pub sightings: Vec<Option<Columns<Whole<Handle>>>>,
    /// Rows whose states have targets, and whether each has looked anew.
    pub watchers: Outbox<(u32, bool)>,
}

impl Conduct {
    pub fn new(character: &Character, machine: &Machine) -> Result<Self, Error> {
        let (data, effects) =
            (character::data(character), || machine.states.iter().map(|state| &state.effects));
        let trackers = || data.trackers.iter().map(|tracker| tracker.name.as_str());
        let tracker = |name: &str| {
            trackers()
                .position(|known| known == name)
                .ok_or_else(|| unknown("tracker", name, trackers()))
        };
        let uses = effects().map(|effects| {
            let action = effects.action.as_ref().map(|name| data.actions.find(name)).transpose()?;
            Ok((action, effects.aim.as_ref().map(|aim| tracker(&aim.0)).transpose()?))
        });
        let mut triggers: Vec<_> =
            effects().flat_map(|effects| effects.triggers.iter().copied()).collect();
        triggers.sort_unstable();
        triggers.dedup();
        Ok(Self {
            uses: uses.collect::<Result<_, Error>>()?,
            triggers,
            own_goals: effects()
                .any(|effects| effects.errand == Some(Errand::OwnGoal))
                .then(Vec::new),
            sightings: machine
                .senses
                .iter()
                .map(|sense| matches!(sense, Input::Near(..)).then(Columns::default))
                .collect(),
            watchers: Outbox::default(),
        })
    }

    pub fn push(&mut self, goal: Goal) {
        self.own_goals.iter_mut().for_each(|goals| goals.push(goal));
        self.sightings.iter_mut().flatten().for_each(|found| found.push(Whole::default()));
    }

    pub fn swap_remove(&mut self, row: usize) {
        self.own_goals.iter_mut().for_each(|goals| _ = goals.swap_remove(row));
        self.sightings.iter_mut().flatten().for_each(|found| found.swap_remove(row));
    }
}

impl Table {
    /// Stores the side columns that its machine will use, so that no step has to.
    pub fn prepare_conduct(&mut self) {
        if self.conduct.uses.iter().any(|uses| uses.0.is_some()) {
            self.sides.prepare_queue(&self.character, &self.bodies);
        }
        if self.conduct.uses.iter().any(|uses| uses.1.is_some()) {
            self.sides.aims.deepen(character::data(&self.character).trackers.len());
        }
        if let Some(&(slot, _)) = self.conduct.triggers.last() {
            self.gear().widen(usize::from(slot) + 1);
        }
    }

    pub fn state_of(&self, row: usize) -> &BakedState {
        &self.machines.machine().states[self.machines.runs.get(row).state as usize]
    }

    /// The target of a row's state.
    pub fn target_of(&self, row: usize) -> Option<Handle> {
        let found = self.conduct.sightings[self.state_of(row).target?].as_ref()?;
        Some(found.get(row).0).filter(|&handle| handle != Handle::default())
    }
}

impl State {
    /// Reads input bits. Writes states, timers, and whatever the states that are entered set.
    pub(crate) fn run_machines(&mut self, workers: &Workers, dt: f32) {
        for index in 0..self.tables.len() {
            self.tables[index].machines.update(workers, dt);
            self.take_entries(index, false);
        }
    }

    /// Gives the states that were entered their effects, and reports them.
    pub(crate) fn take_entries(&mut self, index: usize, is_between_steps: bool) {
        let machines = &mut self.tables[index].machines;
        let (machine, mut entries) =
            (machines.machine().clone(), std::mem::take(&mut machines.entries));
        for Entry { row, state, leftover, arrival } in entries.drain() {
            let character = self.tables[index].handles[row as usize];
            let events = if is_between_steps { &mut self.pending } else { &mut self.events };
            events.push(match arrival {
                Arrival::Entered => Event::StateEntered { character, state, leftover },
                Arrival::Repeated => Event::StateRepeated { character, state, leftover },
                Arrival::Runaway | Arrival::Passed => Event::StateLoop { character, state },
            });
            if arrival == Arrival::Entered {
                self.take_effect(
                    Location { table: index as u32, row },
                    state as usize,
                    &machine.states[state as usize],
                );
            }
        }
        self.tables[index].machines.entries = entries;
    }

    fn take_effect(&mut self, location: Location, index: usize, state: &BakedState) {
        let (table, row, effects) =
            (&mut self.tables[location.table as usize], location.row as usize, &state.effects);
        let (block, lane) = table.matchers.lane_mut(row);
        effects.capabilities.set(&mut block.state_capabilities, lane);
        if let Drive::Steered(steering, _) = &mut table.drive {
            let (block, lane) = steering.lane_mut(row);
            let pace = effects
                .speed
                .map_or(effects.pace, |speed| speed / f32::get(&block.speed, lane).max(1e-3));
            (if effects.is_ghost { 0.0 } else { pace }).set(&mut block.pace, lane);
        }
        if effects.is_ghost || table.has_ghosts || effects.groups.is_some() {
            table.set_ghost(row, ghost::BY_STATE, effects.is_ghost);
            table
                .standings
                .edit(row, |standing| standing.groups = effects.groups.unwrap_or(standing.groups));
        }
        for &(slot, is_alternate) in &table.conduct.triggers {
            let bit = [ItemInput::Trigger, ItemInput::AlternateTrigger][usize::from(is_alternate)]
                .bit()
                << ASKED;
            let is_held = effects.triggers.contains(&(slot, is_alternate));
            if let Some(gear) = &mut table.gear {
                gear.racks.slots[usize::from(slot)]
                    .runs
                    .edit(row, |run| run.inputs = with(run.inputs, bit, is_held));
            }
        }
        self.pending.extend(effects.leaves.then_some(Event::left(table.handles[row])));
        let own_goal = table.conduct.own_goals.as_ref().map(|goals| goals[row]);
        match effects.errand {
            Some(Errand::Goal(goal)) => table.set_goal(row, goal, &self.planner),
            Some(Errand::OwnGoal) => {
                table.set_goal(row, own_goal.unwrap_or_default(), &self.planner)
            }
            _ => {}
        }

        let uses = std::mem::take(&mut table.conduct.uses);
        let (action, tracker) = uses[index];
        let mut animate = Animate::new(self, location);
        for &(other_action, other_tracker) in uses.iter().filter(|uses| **uses != (None, None)) {
            other_action
                .filter(|_| other_action != action)
                .into_iter()
                .for_each(|other| animate.stop_filler(other));
            other_tracker
                .filter(|_| other_tracker != tracker)
                .into_iter()
                .for_each(|other| animate.point(other, None));
        }
        if let Some(action) = action.filter(|&action| !animate.is_filling_with(action)) {
            // A queue that is full has enough to show.
            _ = animate.enqueue(action, &Queuing::default());
        }
        self.tables[location.table as usize].conduct.uses = uses;
        if state.target.is_some() {
            self.follow_target(location, true);
        }
    }

    /// Does what a character's state does about its target. Goals and aims change only if it `has_looked`.
    pub(crate) fn follow_target(&mut self, location: Location, has_looked: bool) {
        let (table, row) = (&self.tables[location.table as usize], location.row as usize);
        let (effects, here) = (&table.state_of(row).effects, table.bodies.get(row).position);
        let target =
            table.target_of(row).and_then(|handle| Some((handle, self.body_of(handle)?.position)));
        let towards = target.map(|(_, there)| Vec2::new(there[0] - here[0], there[2] - here[2]));
        let towards = towards.filter(|towards| towards.length_squared() > 1e-8);
        let goal = match effects.errand.filter(|_| has_looked) {
            Some(Errand::Pursue(distance)) => {
                Some(target.map_or(Goal::Stand, |target| Goal::Follow(target.0, distance)))
            }
            Some(Errand::Flee) => towards.map(|towards| Goal::Direction((-towards).into())),
            _ => None,
        };
        let tracker = table.conduct.uses[table.machines.runs.get(row).state as usize]
            .1
            .filter(|_| has_looked);
        let aim = target
            .zip(effects.aim.as_ref())
            .map(|(target, aim)| Target::character(target.0, aim.1));
        let heading = towards.filter(|_| effects.faces).map(|towards| atan2(towards.x, towards.y));

        let table = &mut self.tables[location.table as usize];
        if let Some(journey) = table.journey_of(row) {
            heading
                .into_iter()
                .for_each(|heading| table.bodies.edit(row, |body| body.heading = heading));
            goal.filter(|&goal| !journey.follows(goal))
                .into_iter()
                .for_each(|goal| table.set_goal(row, goal, &self.planner));
        }
        tracker.into_iter().for_each(|tracker| Animate::new(self, location).point(tracker, aim));
    }
}
