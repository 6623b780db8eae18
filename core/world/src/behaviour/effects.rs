//! What the states of a kind's machine do to its characters.

use glam::Vec2;
use teem_animation::Target;
use teem_navigation::Goal;
use teem_simd::maths::atan2;
use teem_table::body::ghost;
use teem_table::workers::Workers;
use teem_table::{Handle, Location, Row};

use super::columns::Uses;
use crate::animation::{AnimationState, Player};
use crate::behaviour::{Arrival, BakedState, Entry, StateGoal};
use crate::crowd::Crowd;
use crate::event::Events;
use crate::items::reference::with;
use crate::items::{ASKED, ItemInput};
use crate::movement::{MovementState, SteeredColumns};
use crate::table::Drive;
use crate::{Event, World};

/// Metres. A state flees for as long as it lasts.
const ENDLESS_FLIGHT: f32 = 1e5;

/// What running machines borrows.
pub(crate) struct Behaving<'a> {
    pub crowd: &'a mut Crowd,
    pub animation: &'a mut AnimationState,
    pub events: &'a mut Events,
    pub movement: &'a MovementState,
}

impl World {
    pub(crate) fn behaving(&mut self) -> Behaving<'_> {
        let Self { crowd, animation, events, movement, .. } = self;
        Behaving { crowd, animation, events, movement }
    }
}

impl Behaving<'_> {
    fn player(&mut self, location: Location) -> Player<'_> {
        Player::new(self.crowd, self.animation, self.events, location)
    }

    /// Reads input bits. Writes states, timers, and whatever the states that are entered set.
    pub(crate) fn run_machines(&mut self, workers: &Workers, dt: f32) {
        for index in 0..self.crowd.tables.len() {
            self.crowd.tables[index].read_gauges();
            self.crowd.tables[index].behaviour.machines.update(workers, dt);
            self.take_entries(index, false);
        }
    }

    /// Gives the states that were entered their effects, and reports them.
    pub(crate) fn take_entries(&mut self, index: usize, is_between_steps: bool) {
        let machines = &mut self.crowd.tables[index].behaviour.machines;
        let machine = machines.machine().clone();
        let mut entries = std::mem::take(&mut machines.entries);
        for Entry { row, state, leftover, arrival } in entries.drain() {
            let character = self.crowd.tables[index].handles[row as usize];
            let events =
                if is_between_steps { &mut self.events.pending } else { &mut self.events.reported };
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
        self.crowd.tables[index].behaviour.machines.entries = entries;
    }

    fn take_effect(&mut self, location: Location, index: usize, state: &BakedState) {
        let (table, row) = self.crowd.at_mut(location);
        let effects = &state.effects;
        let (block, lane) = table.animation.matchers.lane_mut(row);
        effects.capabilities.set(&mut block.state_capabilities, lane);
        if let Drive::Steered(SteeredColumns { steering, .. }) = &mut table.drive {
            let (block, lane) = steering.lane_mut(row);
            let pace = effects
                .speed
                .map_or(effects.pace, |speed| speed / f32::get(&block.speed, lane).max(1e-3));
            let pace = if effects.is_ghost { 0.0 } else { pace };
            pace.set(&mut block.pace, lane);
        }
        if effects.is_ghost || table.has_ghosts || effects.groups.is_some() {
            table.set_ghost(row, ghost::BY_STATE, effects.is_ghost);
            table
                .standings
                .edit(row, |standing| standing.groups = effects.groups.unwrap_or(standing.groups));
        }
        for &(slot, is_alternate) in &table.behaviour.triggers {
            let trigger =
                if is_alternate { ItemInput::AlternateTrigger } else { ItemInput::Trigger };
            let bit = trigger.bit() << ASKED;
            let is_held = effects.triggers.contains(&(slot, is_alternate));
            if let Some(carried) = &mut table.items {
                carried.racks.slots[usize::from(slot)]
                    .runs
                    .edit(row, |run| run.inputs = with(run.inputs, bit, is_held));
            }
        }
        if effects.leaves {
            self.events.pending.push(Event::left(table.handles[row]));
        }
        let own_goal = table.behaviour.own_goals.as_ref().map(|goals| goals[row]);
        match effects.goal {
            Some(StateGoal::Fixed(goal)) => table.set_goal(row, goal, &self.movement.planner),
            Some(StateGoal::Own) => {
                table.set_goal(row, own_goal.unwrap_or_default(), &self.movement.planner)
            }
            _ => {}
        }

        if effects.breaks_away {
            table.leave_party(row);
        }
        self.play(location, index);
        self.add_to_gauges(location, state);
        if state.target.is_some() {
            self.follow_target(location, true);
        }
    }

    /// Has the action and the tracker of a state take over from those of the others.
    fn play(&mut self, location: Location, state: usize) {
        let uses = std::mem::take(&mut self.crowd.tables[location.table as usize].behaviour.uses);
        let Uses { action, holds, tracker } = uses[state];
        let mut player = self.player(location);
        player.hand_over(uses.iter().filter_map(|other| other.action), action, holds);
        for other in
            uses.iter().filter_map(|other| other.tracker).filter(|&other| Some(other) != tracker)
        {
            player.point(other, None);
        }
        self.crowd.tables[location.table as usize].behaviour.uses = uses;
    }

    fn add_to_gauges(&mut self, location: Location, state: &BakedState) {
        for addition in &state.effects.additions {
            let (table, row) = self.crowd.at(location);
            // Another state of the chain may have followed this one already.
            let target = table.target_in(state, row).unwrap_or_default();
            let handle = if addition.is_to_target { target } else { table.handles[row] };
            if let Ok((table, row)) = self.crowd.row_mut(handle) {
                addition.gauge.add(table, row, addition.amount);
            }
        }
    }

    /// Gives a character a target in place of those that its states find.
    pub(crate) fn give_target(&mut self, location: Location, target: Option<Handle>) {
        let (table, row) = self.crowd.at_mut(location);
        table.behaviour.given_targets.set(row, target.unwrap_or_default());
        if table.state_of(row).target.is_some() {
            self.follow_target(location, true);
        }
    }

    /// Does what a character's state does about its target. Goals and aims change only if it `has_looked`.
    pub(crate) fn follow_target(&mut self, location: Location, has_looked: bool) {
        let (table, row) = self.crowd.at(location);
        if table.behaviour.machines.is_dormant(row) {
            return;
        }
        let effects = &table.state_of(row).effects;
        let here = table.bodies.get(row).position;
        let target = table
            .target_of(row)
            .and_then(|handle| Some((handle, self.crowd.body_of(handle)?.position)));
        let towards = target.map(|(_, there)| Vec2::new(there[0] - here[0], there[2] - here[2]));
        let towards = towards.filter(|towards| towards.length_squared() > 1e-8);
        let goal = match effects.goal {
            _ if !has_looked => None,
            Some(StateGoal::Pursue(distance)) => {
                Some(target.map_or(Goal::Stand, |target| Goal::Follow(target.0, distance)))
            }
            Some(StateGoal::Flee) if self.movement.level.is_some() => {
                target.map(|target| Goal::Flee(target.0, ENDLESS_FLIGHT))
            }
            Some(StateGoal::Flee) => towards.map(|towards| Goal::Direction((-towards).into())),
            _ => None,
        };
        let state = table.behaviour.machines.runs.get(row).state;
        let tracker = table.behaviour.uses[state as usize].tracker;
        let aim = target
            .zip(effects.aim.as_ref())
            .map(|((other, _), (_, height))| Target::character(other, *height));
        let heading = match towards {
            Some(towards) if effects.faces => Some(atan2(towards.x, towards.y)),
            _ => None,
        };
        let (table, _) = self.crowd.at_mut(location);
        if let Some(journey) = table.journey_of(row) {
            if let Some(heading) = heading {
                table.bodies.edit(row, |body| body.heading = heading);
            }
            if let Some(goal) = goal.filter(|&goal| journey.relative_goal() != Some(goal)) {
                table.set_goal(row, goal, &self.movement.planner);
            }
        }
        if has_looked && let Some(tracker) = tracker {
            self.player(location).point(tracker, aim);
        }
    }
}
