//! The weights of one character's actions: now, and over the last few seconds.

use std::collections::VecDeque;

use teem_animation::action::Playing;
use teem_animation::{Ticket, character};
use teem_simd::LANES;
use teem_table::error::Error;
use teem_table::{Handle, Row};

use crate::World;
use crate::crowd::Crowd;
use crate::table::Table;

/// Seconds that are kept.
const SPAN: f64 = 5.0;
/// Weights that are kept. Steps of no time would otherwise add them for ever.
const MOST_WEIGHTS: usize = 1 << 16;

/// One action that a character is playing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ActionWeight {
    /// The world's [time](World::time), in seconds.
    pub time: f64,
    /// An index into [`Character::actions`](teem_animation::Character::actions).
    pub action: u32,
    /// Which playing it is, unless it is the matcher's.
    pub ticket: Option<Ticket>,
    /// From 0 to 1, before masks and before weights are made relative.
    pub weight: f32,
    /// How far through its clip it is, from 0 to 1.
    pub phase: f32,
}

#[derive(Default)]
pub(crate) struct Watch {
    pub handle: Option<Handle>,
    samples: VecDeque<ActionWeight>,
}

impl Table {
    /// Visits the matched action, those that are fading out, and the queue's.
    #[inline(always)]
    pub(crate) fn visit_weights(&self, row: usize, time: f64, mut visit: impl FnMut(ActionWeight)) {
        let matcher = self.animation.matchers.block_of(row);
        let list = &character::data(&self.character).actions;
        let lane = row % LANES;
        for block in [&matcher.current, &matcher.fading[0], &matcher.fading[1], &matcher.fading[2]]
        {
            let Playing { action, phase, weight } = Playing::get(block, lane);
            if weight > 0.0 && action > 0 {
                visit(ActionWeight { time, action: action - 1, ticket: None, weight, phase });
            }
        }
        for entry in self.animation.queue.get(row) {
            let action = &list.actions[entry.action as usize];
            let weight = entry.weight(action);
            if weight >= f32::MIN_POSITIVE {
                visit(ActionWeight {
                    time,
                    action: entry.action - 1,
                    ticket: Some(Ticket(entry.ticket)),
                    weight,
                    phase: entry.phase(action),
                });
            }
        }
    }
}

impl World {
    /// The actions that have any weight in a character now.
    pub fn action_weights(
        &self,
        handle: Handle,
    ) -> Result<impl Iterator<Item = ActionWeight>, Error> {
        let (table, row) = self.crowd.row(handle)?;
        let mut weights = Vec::new();
        table.visit_weights(row, self.clock.time, |weight| weights.push(weight));
        Ok(weights.into_iter())
    }

    /// Starts to record one character's [`action_weights`](Self::action_weights) after each step, or
    /// with `None` stops. It is no part of the state.
    pub fn watch_weights(&mut self, handle: Option<Handle>) -> Result<(), Error> {
        if let Some(handle) = handle {
            self.crowd.slots.find(handle)?;
        }
        if std::mem::replace(&mut self.animation.watch.handle, handle) != handle {
            self.animation.watch.samples.clear();
        }
        Ok(())
    }

    /// What [`Self::watch_weights`] recorded in the last five seconds, oldest first: about 65,000 weights at most.
    pub fn weight_history(&self) -> impl Iterator<Item = &ActionWeight> {
        self.animation.watch.samples.iter()
    }
}

impl Watch {
    pub fn record(&mut self, crowd: &Crowd, time: f64) {
        let Self { handle, samples } = self;
        let expired = samples.partition_point(|sample| sample.time < time - SPAN);
        samples.drain(..expired.max(samples.len().saturating_sub(MOST_WEIGHTS)));
        if let Some(handle) = *handle
            && let Ok((table, row)) = crowd.row(handle)
        {
            table.visit_weights(row, time, |weight| samples.push_back(weight));
        }
    }
}
