//! The states that everyone has entered lately, so that whoever is selected has a past.

use std::collections::VecDeque;

use crate::{Event, Handle, World};

/// Entries that are kept, of the whole crowd.
const KEPT: usize = 1 << 18;

#[derive(Clone, Copy)]
pub(super) struct Transition {
    character: Handle,
    pub state: u32,
    /// The world's seconds.
    pub time: f32,
}

#[derive(Default)]
pub(super) struct Transitions(VecDeque<Transition>);

impl Transitions {
    /// Adds those of the last step.
    pub fn record(&mut self, world: &World) {
        for event in world.events() {
            if let Event::StateEntered { character, state, .. } = *event {
                self.0.push_back(Transition { character, state, time: world.time() as f32 });
            }
        }
        self.0.drain(..self.0.len().saturating_sub(KEPT));
    }

    /// One character's, from the latest.
    pub fn of(&self, character: Handle) -> impl Iterator<Item = &Transition> {
        self.0.iter().rev().filter(move |transition| transition.character == character)
    }
}
