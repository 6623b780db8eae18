//! Keeps the machine's other work out of a round's times.

use std::cell::Cell;
use std::time::Duration;

use teem_world::workload::wall_clock;

/// A shorter wait is left in: in a virtual machine, a thread's own time can be some microseconds short.
const SHORTEST_TURN: Duration = Duration::from_micros(100);

/// Asks to be run before other processes. Most systems grant that only to an administrator.
pub fn ask_for_priority() {
    #[cfg(unix)]
    {
        const HIGHEST: i32 = -20;
        _ = rustix::process::setpriority_process(None, HIGHEST);
    }
}

#[cfg(unix)]
fn thread_time() -> Duration {
    rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

#[cfg(not(unix))]
fn thread_time() -> Duration {
    wall_clock()
}

#[derive(Clone, Copy, Default)]
struct Reading {
    wall: Duration,
    thread: Duration,
    running: Duration,
}

/// The wall's clock, but for the turns that other processes have on the core, and the time that it takes to read.
pub fn running_clock() -> Duration {
    thread_local!(static LAST: Cell<Reading> = Cell::default());
    let last = LAST.get();
    let passed = wall_clock() - last.wall;
    let thread = thread_time();
    let ran = thread.saturating_sub(last.thread);
    let running = last.running + if passed > ran + SHORTEST_TURN { ran } else { passed };
    LAST.set(Reading { wall: wall_clock(), thread, running });
    running
}
