//! Runs borrowed work on a thread that stays in a pool.
//!
//! Rayon's own way in from outside allocates a block of its queue every 63 calls. This does not,
//! which is what lets a steady tick allocate nothing wherever it is called from.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Mutex, PoisonError};

type Work<'a> = &'a mut (dyn FnMut() + Send);

/// A way to hand work to one thread. That thread's loop ends when this is dropped.
pub struct Resident(Mutex<Channels>);

struct Channels {
    work: SyncSender<Work<'static>>,
    done: Receiver<()>,
}

impl Resident {
    /// `start` must run the loop that it is given on another thread.
    pub fn new(start: impl FnOnce(Box<dyn FnOnce() + Send>)) -> Self {
        let (send_work, work) = sync_channel::<Work>(1);
        let (send_done, done) = sync_channel(1);
        start(Box::new(move || {
            for work in work {
                work();
                let _ = send_done.send(());
            }
        }));
        Self(Mutex::new(Channels { work: send_work, done }))
    }

    /// Runs `work` there, and waits for it. Callers take turns.
    pub fn run<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        let mut work = Some(work);
        let mut result = None;
        {
            let mut call = || result = work.take().map(|work| catch_unwind(AssertUnwindSafe(work)));
            let channels = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            #[expect(
                unsafe_code,
                reason = "a scoped borrow has no safe form that outlives a thread's start"
            )]
            // SAFETY: `call` outlives every use of this reference. Nothing between here and `recv` can
            // unwind, and `recv` returns only when the other thread has finished with the reference, or has
            // dropped its end and can never use it. The lock keeps other callers from taking the reply.
            let borrowed = unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(&mut call) };
            let _ = channels.work.send(borrowed);
            let _ = channels.done.recv();
        }
        result.expect("the pool's thread is running").unwrap_or_else(|panic| resume_unwind(panic))
    }
}
