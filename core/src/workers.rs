//! Where kernels run: the instruction set and the threads.

use rayon::iter::plumbing::{Producer, ProducerCallback};
use rayon::prelude::*;
use teem_simd::{Level, SimdLevel};

use crate::error::{Error, invalid};
use crate::limits;

enum Threads {
    Caller,
    CurrentPool,
    OwnPool(rayon::ThreadPool),
}

/// Runs chunks of a pass. Chunks have fixed sizes, so results never depend on the threads.
pub struct Workers {
    /// The instruction set to dispatch to inside each chunk.
    pub level: Level,
    threads: Threads,
}

impl Workers {
    /// `threads` is 0 for the caller's rayon pool, 1 for the calling thread, or a pool size.
    pub fn new(threads: usize, simd: SimdLevel) -> Result<Self, Error> {
        let level = Level::new(simd).ok_or(Error::SimdUnavailable(simd))?;
        let threads = match threads {
            0 => Threads::CurrentPool,
            1 => Threads::Caller,
            2..=limits::THREADS => rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .thread_name(|index| format!("teem {index}"))
                .build()
                .map(Threads::OwnPool)
                .map_err(|error| Error::Threads(error.to_string()))?,
            _ => {
                let problem = format!("is {threads}, but can be at most {}", limits::THREADS);
                return Err(invalid("the number of threads", problem));
            }
        };
        Ok(Self { level, threads })
    }

    /// The calling thread alone.
    pub fn single(level: Level) -> Self {
        Self { level, threads: Threads::Caller }
    }

    /// How many threads share the work.
    pub fn count(&self) -> usize {
        match &self.threads {
            Threads::Caller => 1,
            Threads::CurrentPool => rayon::current_num_threads(),
            Threads::OwnPool(pool) => pool.current_num_threads(),
        }
    }

    /// Runs `work` on a pool thread, so that all its passes share one hand-over.
    pub fn enter<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match &self.threads {
            Threads::Caller => work(),
            Threads::CurrentPool => rayon::scope(|_| work()),
            Threads::OwnPool(pool) => pool.install(work),
        }
    }

    /// Runs `work` on every chunk. Call it inside [`Self::enter`].
    pub fn for_each<I: IndexedParallelIterator>(&self, chunks: I, work: impl Fn(I::Item) + Sync) {
        match self.threads {
            Threads::Caller => chunks.with_producer(InOrder(work)),
            _ => chunks.for_each(&work),
        }
    }
}

/// Drives a parallel iterator on this thread, without starting rayon's global pool.
struct InOrder<F>(F);

impl<T, F: Fn(T)> ProducerCallback<T> for InOrder<F> {
    type Output = ();

    fn callback<P: Producer<Item = T>>(self, producer: P) {
        producer.into_iter().for_each(self.0);
    }
}
