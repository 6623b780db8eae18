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
        /// As [`Error::place`] gives it, or empty.
        place: Box<str>,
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

/// What sort of [`Error`] one is, to match on or to pass to another language. The numbers never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u32)]
#[expect(missing_docs, reason = "each is the error of the same name")]
pub enum ErrorKind {
    StaleHandle = 1,
    Invalid,
    Unknown,
    Mismatch,
    Load,
    OffLevel,
    NoPath,
    Snapshot,
    Packet,
    SimdUnavailable,
    Threads,
}

impl Error {
    /// What sort it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::StaleHandle(_) => ErrorKind::StaleHandle,
            Self::Invalid { .. } => ErrorKind::Invalid,
            Self::Unknown { .. } => ErrorKind::Unknown,
            Self::Mismatch { .. } => ErrorKind::Mismatch,
            Self::Load(_) => ErrorKind::Load,
            Self::OffLevel { .. } => ErrorKind::OffLevel,
            Self::NoPath => ErrorKind::NoPath,
            Self::Snapshot(_) => ErrorKind::Snapshot,
            Self::Packet(_) => ErrorKind::Packet,
            Self::SimdUnavailable(_) => ErrorKind::SimdUnavailable,
            Self::Threads(_) => ErrorKind::Threads,
        }
    }

    /// Where the fault is, in names that do not change with the wording: the setting or argument as the code spells it,
    /// such as `"movement.radius"` or `"speed"`, or the sort of thing that a name was looked for among, such as `"clip"`.
    pub fn place(&self) -> Option<&str> {
        match self {
            Self::Invalid { place, .. } if !place.is_empty() => Some(place),
            Self::Unknown { what, .. } => Some(what),
            Self::OffLevel { what, .. } => Some(what.trim_start_matches("the ")),
            _ => None,
        }
    }
}

/// Puts the name of the settings that an error came from before its place.
pub fn within(settings: &str) -> impl Fn(Error) -> Error {
    move |mut error| {
        if let Error::Invalid { place, .. } = &mut error {
            *place = crate::joined(settings, place).into();
        }
        error
    }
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

/// An [`Error::Invalid`]. A value that is called by its one name, as `speed` or `the speed`, has that as its place.
pub fn invalid(what: impl Into<String>, problem: impl Into<String>) -> Error {
    let what = what.into();
    let name = what.trim_start_matches("the ");
    let is_name = name.bytes().all(|letter| letter.is_ascii_lowercase() || letter == b'_');
    Error::Invalid { place: if is_name { name } else { "" }.into(), what, problem: problem.into() }
}

/// An [`Error::Unknown`].
pub fn unknown<'a>(what: &'static str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    Error::Unknown { what, name: name.to_owned(), known: known.map(str::to_owned).collect() }
}

/// The refusal of a snapshot whose part called `what` is not sound.
pub fn damaged(what: &str) -> Error {
    Error::Snapshot(format!("is damaged: what it holds as {what} makes no sense"))
}

/// Gives that refusal, unless the part is sound.
pub fn require(is_sound: bool, what: &str) -> Result<(), Error> {
    if is_sound { Ok(()) } else { Err(damaged(what)) }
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
