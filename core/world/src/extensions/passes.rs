//! A host's passes, which run between Teem's own and over the same workers.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bytemuck::Pod;
use rayon::prelude::*;
use teem_table::error::{Error, invalid};
use teem_table::workers::Workers;
use teem_table::{CHUNK_ROWS, Outbox, limits};

use super::{Extensions, HostColumn};
use crate::crowd::Crowd;
use crate::step::Clock;
use crate::table::Table;
use crate::{Column, Command, Handle, KindId, World};

/// Where in a step one of [your passes](World::add_pass) runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Before all of Teem's.
    Start,
    /// After timers, machines and items, with everyone still where the last step left them.
    BeforeMovement,
    /// Once everyone has moved, before traps and animation.
    AfterMovement,
    /// After animation, while those who left in this step are still there.
    End,
}

impl Stage {
    /// The pass of Teem's own that comes next.
    fn next_pass(self) -> &'static str {
        match self {
            Self::Start => "timers",
            Self::BeforeMovement => "routes",
            Self::AfterMovement => "traps",
            Self::End => "events",
        }
    }
}

/// Up to 2,048 characters of one kind, for one of [your passes](World::add_pass). Indices count from 0 within it.
pub struct Batch<'a> {
    table: &'a Table,
    first_row: usize,
    handles: &'a [Handle],
    clock: Clock,
    dt: f32,
    commands: &'a mut Vec<(Handle, Command)>,
}

impl std::fmt::Debug for Batch<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Batch({} characters)", self.handles.len())
    }
}

impl<'a> Batch<'a> {
    /// Who is in it.
    pub fn handles(&self) -> &'a [Handle] {
        self.handles
    }

    /// What they all are.
    pub fn kind(&self) -> KindId {
        self.table.kind
    }

    /// The seconds of this step.
    pub fn dt(&self) -> f32 {
        self.dt
    }

    /// How many steps came before this one.
    pub fn tick(&self) -> u64 {
        self.clock.tick
    }

    /// The world's [time](World::time) at the start of this step.
    pub fn time(&self) -> f64 {
        self.clock.time
    }

    /// One character's value in another column than the pass's own.
    ///
    /// # Panics
    ///
    /// If the index is beyond the batch, or the column is the pass's own or another world's.
    #[inline]
    pub fn get<T>(&self, column: Column<T>, index: usize) -> T {
        assert!(
            index < self.handles.len(),
            "a batch of {} has no index {index}",
            self.handles.len()
        );
        assert!(
            column.is_among(&self.table.host.0),
            "the column is the pass's own, or another world's"
        );
        column.value(self.table, self.first_row + index)
    }

    /// Has a command applied when the step ends. If it is refused, the reason is in [`World::refused`].
    pub fn send(&mut self, handle: Handle, command: Command) {
        self.commands.push((handle, command));
    }
}

/// One pass over one table, whose column has been taken out of it.
struct Job<'a> {
    workers: &'a Workers,
    table: &'a Table,
    column: &'a mut HostColumn,
    outbox: &'a mut Outbox<(Handle, Command)>,
    clock: Clock,
    dt: f32,
}

impl Job<'_> {
    fn run<T: Pod + Send>(self, work: &(impl Fn(&mut Batch, &mut [T]) + Sync)) {
        let Self { workers, table, column, outbox, clock, dt } = self;
        let chunks = column.values_mut::<T>().par_chunks_mut(CHUNK_ROWS).zip(outbox.lists());
        workers.for_each(chunks.enumerate(), |(chunk, (values, commands))| {
            let first_row = chunk * CHUNK_ROWS;
            let handles = &table.handles[first_row..][..values.len()];
            work(&mut Batch { table, first_row, handles, clock, dt, commands }, values);
        });
    }
}

pub(super) struct HostPass {
    name: &'static str,
    stage: Stage,
    column: usize,
    run: Box<dyn Fn(Job) + Send + Sync>,
}

impl Extensions {
    /// Runs the passes of a stage, each through `timed`.
    pub fn run(
        &mut self,
        stage: Stage,
        crowd: &mut Crowd,
        workers: &Workers,
        clock: Clock,
        dt: f32,
        timed: &mut impl FnMut(&'static str, &mut dyn FnMut()),
    ) {
        let Self { passes, outbox, commands, .. } = self;
        for pass in passes.iter().filter(|pass| pass.stage == stage) {
            timed(pass.name, &mut || {
                for table in &mut crowd.tables {
                    let mut column = std::mem::take(&mut table.host.0[pass.column]);
                    outbox.fit(table.rows(), 0);
                    let job = Job { workers, table, column: &mut column, outbox, clock, dt };
                    // A host that catches its own panic must still have its column.
                    let ended = catch_unwind(AssertUnwindSafe(|| (pass.run)(job)));
                    table.host.0[pass.column] = column;
                    if let Err(panic) = ended {
                        outbox.drain().for_each(drop);
                        resume_unwind(panic);
                    }
                    commands.extend(outbox.drain());
                }
            });
        }
    }
}

impl World {
    /// Has `work` run in every step, on the world's threads. It gets the crowd batch by batch, each with its values of
    /// one of [your columns](Self::add_column) to change. The passes of a stage run in the order in which they were
    /// added, and a world has up to 32.
    ///
    /// Batches do not depend on the threads, so a run repeats if `work` depends only on what it is given.
    pub fn add_pass<T: Pod + Send>(
        &mut self,
        name: &'static str,
        stage: Stage,
        column: Column<T>,
        work: impl Fn(&mut Batch, &mut [T]) + Send + Sync + 'static,
    ) -> Result<(), Error> {
        column.check(self)?;
        let column = column
            .host_index()
            .ok_or_else(|| invalid("the column of a pass", "must be one of your own"))?;
        if self.pass_times.is_full() || self.pass_times.iter().any(|known| known.0 == name) {
            return Err(invalid(
                format!("pass {name:?}"),
                format!("is there already, or is more than {}", limits::HOST_PASSES),
            ));
        }
        let place =
            self.pass_times.iter().take_while(|(known, _)| *known != stage.next_pass()).count();
        self.pass_times.insert(place, (name, Default::default()));
        self.extensions.passes.push(HostPass {
            name,
            stage,
            column,
            run: Box::new(move |job| job.run(&work)),
        });
        Ok(())
    }

    pub(crate) fn take_commands_of_passes(&mut self) {
        for index in 0..self.extensions.commands.len() {
            let (handle, command) = self.extensions.commands[index];
            self.apply_or_note(handle, command);
        }
        self.extensions.commands.clear();
    }
}
