//! Where kernels run: the instruction set and the threads.

use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam::atomic::AtomicCell;
use rayon::iter::plumbing::{Producer, ProducerCallback};
use rayon::prelude::*;
use teem_simd::{Level, Resident, SimdLevel};
use web_time::Instant;

use crate::error::{Error, invalid};
use crate::{Timeline, limits};

/// Your engine's own threads, for a world to use in place of rayon's.
pub trait TaskSystem: Send + Sync {
    /// How many tasks can run at once.
    fn threads(&self) -> usize;

    /// Calls `task` up to `count` times, side by side, and returns once all those calls have. Each takes work until
    /// none is left, and whatever is left after them is done on the calling thread.
    fn run(&self, count: usize, task: &(dyn Fn() + Sync));
}

enum Threads {
    Host(Box<dyn TaskSystem>),
    Caller,
    /// The pool that the caller is in, or else one of all cores, started when it is first needed.
    Any(OnceLock<Option<Pool>>),
    Own(Pool),
}

/// Its fields are dropped in this order.
struct Pool {
    resident: Resident,
    threads: rayon::ThreadPool,
    _joins: Joins,
}

/// Waits for threads to end when it is dropped, so that a host can unload the library once its worlds have gone.
#[derive(Default)]
pub struct Joins(pub Vec<JoinHandle<()>>);

impl Drop for Joins {
    fn drop(&mut self) {
        let here = std::thread::current().id();
        for thread in self.0.drain(..).filter(|thread| thread.thread().id() != here) {
            _ = thread.join();
        }
    }
}

impl Pool {
    fn new(count: usize) -> Result<Self, Error> {
        let mut joins = Joins::default();
        let builder = rayon::ThreadPoolBuilder::new().num_threads(count).spawn_handler(|thread| {
            let named = std::thread::Builder::new().name(format!("teem {}", thread.index()));
            joins.0.push(named.spawn(|| thread.run())?);
            Ok(())
        });
        let threads = builder.build().map_err(|error| Error::Threads(error.to_string()))?;
        Ok(Self { resident: Resident::new(|serve| threads.spawn(serve)), threads, _joins: joins })
    }
}

/// Runs chunks of a pass. Chunks have fixed sizes, so results never depend on the threads.
pub struct Workers {
    /// The instruction set to dispatch to inside each chunk.
    pub level: Level,
    threads: Threads,
    #[doc(hidden)]
    pub timeline: Option<Timeline>,
    /// What passes are timed by.
    #[doc(hidden)]
    pub clock: fn() -> Duration,
    /// The pass that is under way, while there is a timeline.
    pass: AtomicCell<&'static str>,
}

/// The time since it was first read.
pub fn wall_clock() -> Duration {
    static FIRST: LazyLock<Instant> = LazyLock::new(Instant::now);
    FIRST.elapsed()
}

/// A thread's share of a pass, which is recorded when it ends.
struct Share<'a>(&'a Timeline, &'static str, Instant);

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.0.add(self.1, true, self.2);
    }
}

impl Workers {
    /// `threads` is 0 for the caller's rayon pool, 1 for the calling thread, or a pool size.
    pub fn new(threads: usize, simd: SimdLevel) -> Result<Self, Error> {
        let level = Level::new(simd).ok_or(Error::SimdUnavailable(simd))?;
        let threads = match threads {
            0 => Threads::Any(OnceLock::new()),
            1 => Threads::Caller,
            2..=limits::THREADS => Threads::Own(Pool::new(threads)?),
            _ => {
                let problem = format!("is {threads}, but can be at most {}", limits::THREADS);
                return Err(invalid("threads", problem));
            }
        };
        Ok(Self { threads, ..Self::single(level) })
    }

    /// The calling thread alone.
    pub fn single(level: Level) -> Self {
        Self {
            level,
            threads: Threads::Caller,
            timeline: None,
            clock: wall_clock,
            pass: AtomicCell::new(""),
        }
    }

    /// Runs all later work on a host's threads. Any pool of its own ends.
    pub fn lend(&mut self, system: Box<dyn TaskSystem>) {
        self.threads = Threads::Host(system);
    }

    /// The pool to go into, if the work is not to stay on this thread.
    fn pool(&self) -> Option<&Pool> {
        match &self.threads {
            Threads::Any(pool) if rayon::current_thread_index().is_none() => {
                pool.get_or_init(|| Pool::new(0).ok()).as_ref()
            }
            Threads::Own(pool) => Some(pool),
            _ => None,
        }
    }

    fn is_parallel_here(&self) -> bool {
        !matches!(self.threads, Threads::Caller | Threads::Host(_))
            && rayon::current_thread_index().is_some()
    }

    /// How many threads share the work.
    pub fn count(&self) -> usize {
        if let Threads::Host(system) = &self.threads {
            return system.threads().clamp(1, limits::THREADS);
        }
        match self.pool() {
            Some(pool) => pool.threads.current_num_threads(),
            None if self.is_parallel_here() => rayon::current_num_threads(),
            None => 1,
        }
    }

    /// Runs `work` on a pool thread, so that all its passes share one hand-over.
    pub fn enter<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match self.pool() {
            Some(pool) => pool.resident.run(work),
            None => work(),
        }
    }

    /// Runs a pass, and tells how long it took.
    pub fn pass(&self, name: &'static str, work: impl FnOnce()) -> Duration {
        let start = (self.clock)();
        match &self.timeline {
            Some(timeline) => {
                self.pass.store(name);
                let start = Instant::now();
                work();
                timeline.record(name, start);
            }
            None => work(),
        }
        (self.clock)().saturating_sub(start)
    }

    /// Runs `work` on every chunk. Call it inside [`Self::enter`].
    pub fn for_each<I: IndexedParallelIterator>(&self, chunks: I, work: impl Fn(I::Item) + Sync) {
        if self.is_parallel_here() {
            let begin = || {
                let timeline = self.timeline.as_ref()?;
                Some(Share(timeline, self.pass.load(), Instant::now()))
            };
            chunks.for_each_init(begin, |_, chunk| work(chunk))
        } else {
            let length = chunks.len();
            chunks.with_producer(Handout { workers: self, length, work: &work })
        }
    }
}

/// Hands chunks out one by one, to a host's threads or else to this one, without starting rayon's global pool.
struct Handout<'a, T> {
    workers: &'a Workers,
    length: usize,
    work: &'a (dyn Fn(T) + Sync),
}

impl<T> ProducerCallback<T> for Handout<'_, T> {
    type Output = ();

    fn callback<P: Producer<Item = T>>(self, producer: P) {
        let Threads::Host(system) = &self.workers.threads else {
            return producer.into_iter().for_each(self.work);
        };
        let rest = Mutex::new(Some((producer, self.length)));
        let next = || {
            let mut rest = rest.lock().unwrap_or_else(PoisonError::into_inner);
            let (all, length) = rest.take().filter(|rest| rest.1 > 0)?;
            let (first, others) = all.split_at(1);
            *rest = Some((others, length - 1));
            first.into_iter().next()
        };
        let task = || std::iter::from_fn(&next).for_each(self.work);
        if self.length > 1 {
            system.run(self.workers.count().min(self.length), &task);
        }
        task();
    }
}
