//! Codes and messages in place of Rust's errors and panics.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use teem::files::LoadError;
use teem::studies::ScenarioError;
use teem::world::ErrorKind;

use crate::keep::c_string;

/// What came of a call. After any but `TEEM_RESULT_OK`, `teem_error_message` says more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum TeemResult {
    /// It was done.
    Ok = 0,
    /// A character has been despawned, or something that you created has been destroyed.
    Stale = 1,
    /// A number is not finite or is out of range, settings contradict each other, or a world lacks that kind, route or the like.
    Invalid = 2,
    /// A name matches no clip, joint, action, part or state.
    Unknown = 3,
    /// A clip does not fit a skeleton.
    Mismatch = 4,
    /// A file could not be loaded.
    Load = 5,
    /// A point is inside a wall, or outside the level.
    OffLevel = 6,
    /// No way leads there.
    NoPath = 7,
    /// A snapshot cannot be made or restored.
    Snapshot = 8,
    /// This CPU lacks the instruction set.
    SimdUnavailable = 10,
    /// Threads could not be started.
    Threads = 11,
    /// A pointer or an id is null.
    Null = 100,
    /// An array has too little room. Its count has been set to what it needs.
    TooSmall = 101,
    /// Another call is using the object: on another thread, or round this one.
    Busy = 102,
    /// A fault in Teem itself. Whatever was being changed can now only be destroyed.
    Internal = 103,
}

pub(crate) struct Failure {
    code: TeemResult,
    place: String,
    message: String,
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    /// `problem` goes on from the name of the argument, as in "is null".
    pub fn new(code: TeemResult, place: &str, problem: impl Display) -> Self {
        Self { code, place: place.to_owned(), message: format!("{place} {problem}") }
    }

    pub fn invalid(place: &str, problem: impl Display) -> Self {
        Self::new(TeemResult::Invalid, place, problem)
    }

    /// The same, for one item of an array.
    pub fn within(self, array: &str, index: usize) -> Self {
        let dot = if self.place.is_empty() { "" } else { "." };
        Self {
            code: self.code,
            place: format!("{array}.{index}{dot}{}", self.place),
            message: format!("{array}[{index}]: {}", self.message),
        }
    }

    fn of_panic(panic: &(dyn Any + Send)) -> Self {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no reason is known");
        let message = format!("a fault in Teem: {text}");
        Self { code: TeemResult::Internal, place: String::new(), message }
    }
}

impl From<teem::Error> for Failure {
    fn from(error: teem::Error) -> Self {
        let code = match error.kind() {
            ErrorKind::StaleHandle => TeemResult::Stale,
            ErrorKind::Unknown => TeemResult::Unknown,
            ErrorKind::Mismatch => TeemResult::Mismatch,
            ErrorKind::Load => TeemResult::Load,
            ErrorKind::OffLevel => TeemResult::OffLevel,
            ErrorKind::NoPath => TeemResult::NoPath,
            ErrorKind::Snapshot => TeemResult::Snapshot,
            ErrorKind::SimdUnavailable => TeemResult::SimdUnavailable,
            ErrorKind::Threads => TeemResult::Threads,
            _ => TeemResult::Invalid,
        };
        let place = error.place().unwrap_or_default().to_owned();
        Self { code, place, message: error.to_string() }
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        Self { code: TeemResult::Load, message: error.to_string(), place: error.place }
    }
}

impl From<ScenarioError> for Failure {
    fn from(error: ScenarioError) -> Self {
        match error {
            ScenarioError::File(error) => error.into(),
            other => teem::Error::from(other).into(),
        }
    }
}

/// A failure's texts, as C reads them.
#[derive(Default)]
struct LastFailure {
    message: CString,
    place: CString,
}

thread_local! {
    static LAST: RefCell<LastFailure> = RefCell::default();
}

/// Runs the body of a function of the interface.
pub(crate) fn guard(body: impl FnOnce() -> Outcome) -> TeemResult {
    let failure = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return TeemResult::Ok,
        Ok(Err(failure)) => failure,
        Err(panic) => Failure::of_panic(&*panic),
    };
    let texts =
        LastFailure { message: c_string(&failure.message), place: c_string(&failure.place) };
    // A thread that is ending has nowhere to keep it.
    _ = LAST.try_with(|last| last.replace(texts));
    failure.code
}

fn last_text(part: fn(&LastFailure) -> &CString) -> *const c_char {
    LAST.try_with(|last| part(&last.borrow()).as_ptr()).unwrap_or(c"".as_ptr())
}

/// Why this thread's last failed call failed, in words for people. It is never null, and lasts until the next failure.
#[unsafe(no_mangle)]
pub extern "C" fn teem_error_message() -> *const c_char {
    last_text(|last| &last.message)
}

/// The argument or the setting at fault in that call, such as "states.2.name", or "" where the message alone says. It lasts as long.
#[unsafe(no_mangle)]
pub extern "C" fn teem_error_place() -> *const c_char {
    last_text(|last| &last.place)
}
