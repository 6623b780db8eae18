//! The kinds of file that Teem writes, told by what is in them.

use std::path::Path;

use teem_world::seal;

use crate::has_extension;

/// A kind of file that Teem writes. None replaces a file of another kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// Of a world or of a simulation.
    Snapshot,
    /// A picture or a plot.
    Png,
    /// A film.
    Gif,
    /// Positions for PedPy, under Teem's header.
    Trajectories,
    /// A study's people, as CSV.
    People,
    /// A study's counts over time, as CSV.
    Counts,
    /// Passes and threads, for Perfetto.
    Timeline,
    /// The results of benches.
    Baseline,
    /// State machines, for Graphviz.
    Graph,
    /// A scenario, even one with mistakes in it.
    Scenario,
}

fn is_trajectories(text: &str) -> bool {
    let mut lines = text.lines();
    lines.next().is_some_and(|line| line.starts_with("# framerate: "))
        && lines.next() == Some("# id frame x/m y/m z/m")
}

fn is_scenario(path: &Path, text: &str) -> bool {
    match text.parse::<toml::Table>() {
        Ok(keys) => {
            keys.get("group").is_some_and(toml::Value::is_array)
                || keys.get("script").is_some_and(|script| script.get("file").is_some())
        }
        Err(_) => {
            has_extension(path, &["toml"])
                && text.lines().any(|line| line.trim_start().starts_with("[[group]]"))
        }
    }
}

impl FileKind {
    /// The kind of the file at `path`, from its first bytes, which are as many as a scenario or a baseline can have.
    pub(crate) fn of(path: &Path, bytes: &[u8]) -> Option<Self> {
        let signatures = [
            (&seal::WORLD[..], Self::Snapshot),
            (seal::SIMULATION, Self::Snapshot),
            (b"\x89PNG\r\n\x1a\n", Self::Png),
            (b"GIF89a", Self::Gif),
            (b"GIF87a", Self::Gif),
        ];
        if let Some((_, kind)) = signatures.iter().find(|entry| bytes.starts_with(entry.0)) {
            return Some(*kind);
        }
        let text = encoding_rs::UTF_8.decode(bytes).0;
        // It may have been laid out again since it was written.
        let start: String =
            text.chars().filter(|letter| !letter.is_whitespace()).take(200).collect();
        let is_baseline = || {
            start.starts_with(r#"{"format":"teem-baseline""#)
                || serde_json::from_str(&text)
                    .is_ok_and(|json: serde_json::Value| json["format"] == "teem-baseline")
        };
        if is_trajectories(&text) {
            Some(Self::Trajectories)
        } else if text.starts_with("seed,id,group,group_name,kind,") {
            Some(Self::People)
        } else if text.starts_with("seed,time,inside,to_come,left") {
            Some(Self::Counts)
        } else if start.starts_with(r#"{"traceEvents":["#) && start.contains(r#""name":"teem""#) {
            Some(Self::Timeline)
        } else if is_baseline() {
            Some(Self::Baseline)
        } else if text.starts_with("digraph ") {
            Some(Self::Graph)
        } else {
            is_scenario(path, &text).then_some(Self::Scenario)
        }
    }

    /// What a message calls it.
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Snapshot => "a snapshot",
            Self::Png => "a PNG",
            Self::Gif => "a GIF",
            Self::Trajectories => "a file of Teem's trajectories",
            Self::People => "a table of Teem's people",
            Self::Counts => "a table of Teem's counts",
            Self::Timeline => "a timeline",
            Self::Baseline => "a baseline",
            Self::Graph => "a Graphviz graph",
            Self::Scenario => "a scenario",
        }
    }
}
