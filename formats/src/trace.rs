//! Timelines, in the JSON trace format that Perfetto and Chrome open.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde_json::json;
use teem_world::Timeline;

/// Writes a timeline as JSON, for Perfetto or `chrome://tracing` to open. Buffer the writer.
pub fn write_timeline(timeline: &Timeline, mut writer: impl Write) -> io::Result<()> {
    let spans = teem_table::timeline::spans(timeline);
    let threads: BTreeSet<usize> = spans.iter().map(|span| span.thread).collect();
    // Viewers take thread 0 for the idle one.
    let names = threads.into_iter().map(|thread| {
        let name = if thread == 0 { "caller".into() } else { format!("worker {thread}") };
        json!({ "ph": "M", "name": "thread_name", "pid": 1, "tid": thread + 1, "args": { "name": name } })
    });
    let events = spans.iter().map(|span| {
        let [start, duration] = [span.start, span.duration].map(|time| time.as_nanos() as f64 / 1e3);
        let category = if span.is_share { "share" } else { "pass" };
        json!({ "ph": "X", "name": span.name, "cat": category, "pid": 1, "tid": span.thread + 1, "ts": start, "dur": duration })
    });
    let process =
        json!({ "ph": "M", "name": "process_name", "pid": 1, "args": { "name": "teem" } });
    write!(writer, "{{\"traceEvents\":[\n{process}")?;
    names.chain(events).try_for_each(|event| write!(writer, ",\n{event}"))?;
    writeln!(writer, "\n]}}")
}
