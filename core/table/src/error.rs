//! What can go wrong when building assets or changing a world.

use teem_simd::SimdLevel;

use crate::Handle;

/// A refused request. Whatever was asked to change is left as it was.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The character has been despawned.
    #[error("{0:?} is stale: its character is not in this world")]
    StaleHandle(Handle),
    /// A number is NaN, infinite or out of range, or settings contradict each other.
    #[error("{what} {problem}")]
    #[non_exhaustive]
    Invalid {
        /// The value at fault.
        what: String,
        /// What is wrong with it.
        problem: String,
    },
    /// A name matches no clip, joint, action, part or state.
    #[error("there is no {what} {name:?}{}", suggest(name, known))]
    #[non_exhaustive]
    Unknown {
        /// The kind of thing that was looked for, such as `"clip"`.
        what: &'static str,
        /// The name that was given.
        name: String,
        /// The names that exist.
        known: Vec<String>,
    },
    /// A clip does not fit a skeleton.
    #[error("{problem}: {}", names.join(", "))]
    #[non_exhaustive]
    Mismatch {
        /// In what way.
        problem: String,
        /// The joints or bones that did not match.
        names: Vec<String>,
    },
    /// A file could not be loaded. It names the file, the place and the cause.
    #[error("{0}")]
    Load(String),
    /// A point is inside a wall, or outside the level.
    #[error("{what} at {point:?} is inside a wall or off the level")]
    #[non_exhaustive]
    OffLevel {
        /// What the point is, such as `"the goal"`.
        what: &'static str,
        /// Its x and z.
        point: [f32; 2],
    },
    /// No way leads there, for that radius and within that limit.
    #[error("there is no path")]
    NoPath,
    /// A snapshot cannot be restored, for this reason.
    #[error("the snapshot {0}")]
    Snapshot(String),
    /// Some bytes are no packet for this end, for this reason.
    #[error("the packet {0}")]
    Packet(&'static str),
    /// This CPU lacks the instruction set.
    #[error("this CPU cannot run {0}; it has {list}", list = available())]
    SimdUnavailable(SimdLevel),
    /// The worker threads could not be started.
    #[error("cannot start threads: {0}")]
    Threads(String),
}

fn available() -> String {
    let names: Vec<_> = SimdLevel::available().iter().map(SimdLevel::to_string).collect();
    names.join(", ")
}

fn suggest(name: &str, known: &[String]) -> String {
    match nearest_name(name, known.iter().map(String::as_str)) {
        Some(nearest) => format!("; the nearest is {nearest:?}"),
        None => String::new(),
    }
}

/// The known name most like a mistyped one.
pub fn nearest_name<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let likeness = |other: &str| strsim::jaro_winkler(&name, &other.to_lowercase());
    known.min_by(|a, b| likeness(b).total_cmp(&likeness(a)))
}

/// An [`Error::Invalid`].
pub fn invalid(what: impl Into<String>, problem: impl Into<String>) -> Error {
    Error::Invalid { what: what.into(), problem: problem.into() }
}

/// An [`Error::Unknown`].
pub fn unknown<'a>(what: &'static str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    Error::Unknown { what, name: name.to_owned(), known: known.map(str::to_owned).collect() }
}

/// An [`Error::Mismatch`].
pub fn mismatch(problem: impl Into<String>, names: Vec<String>) -> Error {
    Error::Mismatch { problem: problem.into(), names }
}

/// An [`Error::OffLevel`].
pub fn off_level(what: &'static str, point: impl Into<[f32; 2]>) -> Error {
    Error::OffLevel { what, point: point.into() }
}

/// Refuses a value outside `low..=high`, and so NaN too.
#[inline]
pub fn check_range(what: &str, value: f32, low: f32, high: f32) -> Result<(), Error> {
    if (low..=high).contains(&value) { Ok(()) } else { Err(out_of_range(what, value, low, high)) }
}

/// Refuses work that needs more memory than the system would give, as running out later would abort the process.
/// The memory is only asked for, and not touched.
pub fn check_memory(what: impl Into<String>, bytes: usize) -> Result<(), Error> {
    let mut probe = Vec::<u8>::new();
    let granted = probe.try_reserve_exact(bytes);
    std::hint::black_box(&probe);
    granted.map_err(|_| {
        let gigabytes = bytes as f64 / 1e9;
        invalid(
            what,
            format!("may need {gigabytes:.1} GB of memory, which the system will not give"),
        )
    })
}

#[cold]
fn out_of_range(what: &str, value: f32, low: f32, high: f32) -> Error {
    let range =
        if high < f32::MAX { format!("from {low} to {high}") } else { format!("at least {low}") };
    invalid(what, format!("is {value}, but must be {range}"))
}
