//! One step, as a list of passes. Each borrows what it reads and writes.

use std::time::Duration;

use arrayvec::ArrayVec;
use teem_simd::release_spare;
use teem_table::error::{Error, check_range};
use teem_table::{LARGE, limits};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::animation::{Animating, follow_leaders};
use crate::attachments::Attaching;
use crate::behaviour::{Behaving, Sensed};
use crate::feeds::Feeding;
use crate::groups::Grouping;
use crate::items::Carrying;
use crate::movement::{Moving, Neighbourhood, Riding};
use crate::poses::Figures;
use crate::removal::Removing;
use crate::{Event, Stage, Timeline, World};

/// Teem's own passes, in order.
pub(crate) const PASSES: [&str; 17] = [
    "timers",
    "machines",
    "items",
    "routes",
    "neighbours",
    "detours",
    "slots",
    "avoidance",
    "motion",
    "filters",
    "traps",
    "matcher",
    "queue",
    "trackers",
    "mounts",
    "events",
    "order",
];

/// Those and a host's, each with how long it last took.
pub(crate) type PassTimes =
    ArrayVec<(&'static str, Duration), { PASSES.len() + limits::HOST_PASSES }>;

#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    /// How many steps have been taken.
    pub tick: u64,
    /// Their sum, in seconds.
    pub time: f64,
}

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
        self.take_loads();
        self.take_sent_commands();

        let had_burst = self.events.reported.len() >= LARGE;
        self.events.start_step();
        let mut neighbourhood = self.crowd.index.take();
        self.run_passes(&mut neighbourhood, dt, &runs);
        self.crowd.index.put_back(neighbourhood);
        if had_burst && self.events.reported.len() < LARGE {
            release_spare(&mut self.events.reported);
        }

        self.clock.tick += 1;
        self.clock.time += f64::from(dt);
        self.animation.watch.record(&self.crowd, self.clock.time);
        self.take_commands_of_passes();
        Ok(())
    }

    fn run_passes(
        &mut self,
        neighbourhood: &mut Neighbourhood,
        dt: f32,
        runs: &(dyn Fn(&str) -> bool + Sync),
    ) {
        let Self {
            crowd,
            events,
            movement,
            groups,
            animation,
            items,
            feeds,
            traps,
            timers,
            attachments,
            fields,
            extensions,
            ledger,
            pass_times,
            ..
        } = self;
        let Self { ref workers, clock, seed, keeps_past, .. } = *self;
        let end = clock.time + f64::from(dt);
        workers.enter(|| {
            let mut pass = |name: &'static str, work: &mut dyn FnMut()| {
                if runs(name)
                    && let Some((_, time)) = pass_times.iter_mut().find(|(known, _)| *known == name)
                {
                    *time = workers.pass(name, work);
                }
            };
            if keeps_past {
                crowd.record_past(workers, &animation.repertoires, dt);
            }
            extensions.run(Stage::Start, crowd, workers, clock, dt, &mut pass);
            pass("timers", &mut || timers.ring(end, &mut events.reported));
            pass("machines", &mut || {
                Behaving { crowd, animation, events, movement }.run_machines(workers, dt)
            });
            pass("items", &mut || {
                Carrying { items, crowd, animation, events, clock, seed }.run_items(workers, dt)
            });
            extensions.run(Stage::BeforeMovement, crowd, workers, clock, dt, &mut pass);
            pass("routes", &mut || {
                Moving { movement, crowd, neighbourhood, events }.share_turns(workers, dt);
                Moving { movement, crowd, neighbourhood, events }.find_ways(workers, groups, dt)
            });
            pass("neighbours", &mut || {
                let seeks = !groups.is_empty() || traps.are_searching();
                Moving { movement, crowd, neighbourhood, events }.find_neighbours(
                    workers,
                    feeds.rides().map(|(passenger, _)| passenger),
                    seeks,
                    dt,
                )
            });
            pass("detours", &mut || {
                Moving { movement, crowd, neighbourhood, events }.take_detours(workers)
            });
            pass("slots", &mut || {
                Grouping { groups, crowd, neighbourhood, movement, animation, events }
                    .keep_slots(workers, clock.tick, dt)
            });
            pass("avoidance", &mut || {
                Moving { movement, crowd, neighbourhood, events }.avoid(workers, dt);
                Grouping { groups, crowd, neighbourhood, movement, animation, events }
                    .keep_seated();
            });
            pass("motion", &mut || {
                Moving { movement, crowd, neighbourhood, events }.travel(workers, dt);
                Riding { movement, crowd, animation, events }.ride(dt);
                Grouping { groups, crowd, neighbourhood, movement, animation, events }
                    .face(workers, dt);
                Moving { movement, crowd, neighbourhood, events }.impose(dt);
            });
            pass("filters", &mut || {
                Feeding { feeds, crowd, events, movement, clock }.run_filters(workers, dt)
            });
            extensions.run(Stage::AfterMovement, crowd, workers, clock, dt, &mut pass);
            pass("traps", &mut || {
                traps.poll(workers, crowd, neighbourhood, events);
                let sensed = Sensed { neighbourhood, traps, tick: clock.tick };
                Behaving { crowd, animation, events, movement }.sense(workers, sensed);
            });
            pass("matcher", &mut || {
                Animating { crowd, neighbourhood, events, movement }.match_actions(workers, dt)
            });
            pass("queue", &mut || {
                Animating { crowd, neighbourhood, events, movement }.advance_queues(workers, dt)
            });
            pass("trackers", &mut || {
                Animating { crowd, neighbourhood, events, movement }.aim_trackers(workers, dt);
                follow_leaders(workers, crowd, animation, movement);
            });
            pass("mounts", &mut || {
                Attaching { attachments, crowd, animation, movement, feeds, clock }
                    .move_children(workers, dt);
                items
                    .place_events(Figures { workers, crowd, animation, movement, items: &[] }, end);
            });
            extensions.run(Stage::End, crowd, workers, clock, dt, &mut pass);
            pass("events", &mut || {
                let controls = &mut movement.controls;
                Removing {
                    crowd,
                    events,
                    controls,
                    feeds,
                    traps,
                    timers,
                    fields,
                    items,
                    ledger,
                    clock: Clock { time: end, ..clock },
                }
                .remove_leavers();
                events.history = events.fold_reported(workers);
                for event in &items.events {
                    events.history =
                        xxh3_64_with_seed(bytemuck::cast_slice(&event.words()), events.history);
                }
            });
            pass("order", &mut || {
                crowd.keep_order(workers, clock.tick);
                if keeps_past {
                    crowd.measure_past(workers);
                }
            });
        });
    }

    /// What happened in the last step, after what calls had caused before it.
    pub fn events(&self) -> &[Event] {
        &self.events.reported
    }

    /// The name of each pass of the last step, in order, and how long it took.
    pub fn pass_times(&self) -> impl Iterator<Item = (&'static str, Duration)> + use<> {
        self.pass_times.clone().into_iter()
    }

    /// Takes [`Self::pass_times`] from another clock than the wall's, such as one of the time that a thread has run.
    /// It is read before and after each pass, on the thread that leads the step, and decides nothing in it.
    pub fn set_pass_clock(&mut self, clock: fn() -> Duration) {
        self.workers.clock = clock;
    }

    /// That clock.
    pub fn pass_clock(&self) -> fn() -> Duration {
        self.workers.clock
    }

    /// Records each pass of every step and [pose](Self::pose) from now on, and each thread's share of it. `None` stops that.
    pub fn set_timeline(&mut self, timeline: Option<Timeline>) {
        self.workers.timeline = timeline;
    }
}
