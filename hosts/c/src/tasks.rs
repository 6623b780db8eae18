//! The host's own threads.

use std::any::Any;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};

use teem::World;
use teem::host::TaskSystem;

/// The threads that a world steps and poses on. The results are the same on any. All zeros means one of Teem's own for
/// each core, which end when the world is destroyed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TeemThreads {
    /// How many share the work. No more than 1,024 can. With 1 it stays on the calling thread. With 0 there is one for each core.
    pub count: u32,
    /// Runs the work on your own threads, so that the world starts none but to load a scenario's background clips, unless it is null. Call `task(work)` up to
    /// `count` times, side by side, and return once all those calls have. Each takes work until none is left, and
    /// whatever is left after them is done on the calling thread. It must not throw or jump out.
    pub run: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            count: u32,
            task: unsafe extern "C" fn(work: *mut c_void),
            work: *mut c_void,
        ),
    >,
    /// Passed to `run`. It must last as long as the world.
    pub context: *mut c_void,
}

impl TeemThreads {
    pub(crate) const OWN: Self = Self { count: 0, run: None, context: std::ptr::null_mut() };

    /// How many the world is made with.
    pub(crate) fn own_count(&self) -> usize {
        if self.run.is_some() { 1 } else { self.count as usize }
    }

    pub(crate) fn lend(mut self, world: &mut World) {
        if self.run.is_some() {
            if self.count == 0 {
                self.count =
                    std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
            }
            world.set_task_system(Lent(self));
        }
    }
}

struct Lent(TeemThreads);

// SAFETY: the host promises that `run` can be called with its context from any thread that calls the world.
unsafe impl Send for Lent {}
// SAFETY: as above.
unsafe impl Sync for Lent {}

struct Work<'a> {
    task: &'a (dyn Fn() + Sync),
    /// A panic waits here until the host's frames are off the stack.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

unsafe extern "C" fn do_work(work: *mut c_void) {
    let work = &*work.cast::<Work>();
    if let Err(panic) = catch_unwind(AssertUnwindSafe(work.task)) {
        *work.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
    }
}

impl TaskSystem for Lent {
    fn threads(&self) -> usize {
        self.0.count as usize
    }

    fn run(&self, count: usize, task: &(dyn Fn() + Sync)) {
        let work = Work { task, panic: Mutex::new(None) };
        if let Some(run) = self.0.run {
            // SAFETY: the host promises that every call of `do_work` has returned before `run` does.
            unsafe {
                run(self.0.context, count as u32, do_work, (&raw const work).cast_mut().cast())
            };
        }
        if let Some(panic) = work.panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            resume_unwind(panic);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::{TeemResult, guard};

    unsafe extern "C" fn run_here(
        _context: *mut c_void,
        _count: u32,
        task: unsafe extern "C" fn(*mut c_void),
        work: *mut c_void,
    ) {
        task(work);
    }

    #[test]
    fn a_panic_in_a_task_does_not_unwind_through_the_host() {
        let lent = Lent(TeemThreads { run: Some(run_here), ..TeemThreads::OWN });
        let result = guard(|| {
            lent.run(2, &|| panic!("in a task"));
            Ok(())
        });
        assert_eq!(result, TeemResult::Internal);
    }
}
