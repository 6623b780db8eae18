//! One step, as a list of passes.

use std::time::Duration;

use teem_simd::release_spare;
use teem_table::error::{Error, check_range};
use teem_table::workers::Workers;
use teem_table::{LARGE, Timeline, limits};

use super::{Event, World, event};
use crate::world::State;

type Pass = fn(&mut State, &Workers, f32);

pub(crate) const PASSES: [(&str, Pass); 14] = [
    ("timers", State::ring_timers),
    ("machines", State::run_machines),
    ("items", State::run_items),
    ("routes", State::find_ways),
    ("neighbours", State::index_crowd),
    ("avoidance", State::avoid),
    ("motion", State::travel),
    ("filters", State::run_filters),
    ("traps", State::sense),
    ("matcher", State::match_actions),
    ("queue", State::perform),
    ("trackers", State::aim_trackers),
    ("mounts", State::hang),
    ("events", State::finish),
];

impl World {
    /// Advances everyone by `dt` seconds, from 0 to 1. Less than a nanosecond counts as 0.
    /// Read [`Self::events`] afterwards.
    pub fn step(&mut self, dt: f32) -> Result<(), Error> {
        self.step_passes(dt, |_| true)
    }

    /// A step of only some passes, to time those without the others emptying the caches.
    pub(crate) fn step_passes(
        &mut self,
        dt: f32,
        runs: impl Fn(&str) -> bool + Sync,
    ) -> Result<(), Error> {
        check_range("the time step", dt, 0.0, limits::STEP)?;
        let dt = if dt < limits::INSTANT { 0.0 } else { dt };
        let (state, workers, queue) = (&mut self.state, &self.workers, &self.queue.1);
        state.refused.clear();
        state.take_loads();
        // Only what is there now, so that a busy sender cannot hold the step up.
        for (handle, command) in queue.try_iter().take(queue.len()) {
            if let Err(error) = state.apply(handle, command) {
                state.refused.push((handle, error));
            }
        }
        let bursts = [&state.events, &state.pending].map(|list| list.len() >= LARGE);
        state.events.clear();
        state.events.append(&mut state.pending);
        if bursts[1] {
            release_spare(&mut state.pending);
        }
        workers.enter(|| {
            if self.keeps_past {
                state.record_past(workers);
            }
            for (index, (name, pass)) in PASSES.iter().enumerate().filter(|(_, pass)| runs(pass.0))
            {
                state.pass_times[index] = workers.pass(name, || pass(state, workers, dt));
            }
        });
        if bursts[0] && state.events.len() < LARGE {
            release_spare(&mut state.events);
        }
        Ok(())
    }

    /// What happened in the last step, after what calls had caused before it.
    pub fn events(&self) -> &[Event] {
        &self.state.events
    }

    /// The name of each pass of the last step, in order, and how long it took.
    pub fn pass_times(&self) -> impl Iterator<Item = (&'static str, Duration)> + use<> {
        PASSES.iter().map(|(name, _)| *name).zip(self.state.pass_times)
    }

    /// Takes [`Self::pass_times`] from another clock than the wall's, such as one of the time that a thread has run.
    /// It is read before and after each pass, on the thread that leads the step, and decides nothing in it.
    pub fn set_pass_clock(&mut self, clock: fn() -> Duration) {
        self.workers.clock = clock;
    }

    /// Records each pass of every step and [pose](Self::pose) from now on, and each thread's share of it. `None` stops that.
    pub fn set_timeline(&mut self, timeline: Option<Timeline>) {
        self.workers.timeline = timeline;
    }
}

impl State {
    /// Reads poses. Writes the bodies of attachments, and where items' events happened.
    fn hang(&mut self, workers: &Workers, dt: f32) {
        self.hang_attachments(workers, dt);
        self.place_item_events(workers, self.time + f64::from(dt));
    }

    /// Removes those who left, hashes the events and moves the clock on.
    fn finish(&mut self, _: &Workers, dt: f32) {
        self.events.append(&mut self.pending);
        for index in 0..self.events.len() {
            if let Event::Left { character, .. } = self.events[index] {
                if let Some(body) = self.body_of(character) {
                    self.events[index] = Event::Left { character, position: body.position };
                }
                self.remove(character);
            }
        }
        let history = event::fold(self.history.wrapping_add(1), &self.events);
        self.history = self.item_events.iter().fold(history, |history, event| {
            xxhash_rust::xxh3::xxh3_64_with_seed(bytemuck::cast_slice(&event.words()), history)
        });
        self.tick += 1;
        self.time += f64::from(dt);
        self.record_weights();
    }
}
