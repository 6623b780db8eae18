//! When each pass ran, and on which threads.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use web_time::Instant;

/// Beyond this many spans the oldest are dropped.
const MOST_SPANS: usize = 1 << 20;

/// A stretch of one thread's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The pass.
    pub name: &'static str,
    /// Whether it is a thread's share of the pass, rather than the whole.
    pub is_share: bool,
    /// 0 outside any pool, else the thread's number in its pool, from 1.
    pub thread: usize,
    /// Since the timeline was made.
    pub start: Duration,
    /// How long it lasted.
    pub duration: Duration,
}

/// Records when passes run, and on which threads. It keeps the latest million spans.
///
/// Give it to `World::set_timeline`. Clones share one record.
#[derive(Clone)]
pub struct Timeline {
    origin: Instant,
    spans: Arc<Mutex<VecDeque<Span>>>,
}

impl Default for Timeline {
    fn default() -> Self {
        Self { origin: Instant::now(), spans: Arc::default() }
    }
}

impl std::fmt::Debug for Timeline {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Timeline({} spans)", self.lock().len())
    }
}

impl Timeline {
    /// Records work of your own, which this thread began at `start` and has just finished.
    pub fn record(&self, name: &'static str, start: Instant) {
        self.add(name, false, start);
    }

    pub(crate) fn add(&self, name: &'static str, is_share: bool, start: Instant) {
        let span = Span {
            name,
            is_share,
            thread: rayon::current_thread_index().map_or(0, |index| index + 1),
            start: start.saturating_duration_since(self.origin),
            duration: start.elapsed(),
        };
        let mut spans = self.lock();
        if spans.len() == MOST_SPANS {
            spans.pop_front();
        }
        spans.push_back(span);
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Span>> {
        self.spans.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What a timeline holds, by start, and the longest first.
pub fn spans(timeline: &Timeline) -> Vec<Span> {
    let mut spans: Vec<Span> = timeline.lock().iter().copied().collect();
    spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.duration)));
    spans
}
