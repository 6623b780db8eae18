//! A study as CSV.

use std::io::{self, Write};

use super::{Moment, PersonRecord, Study};

const PEOPLE: [&str; 18] = [
    "seed",
    "id",
    "group",
    "group_name",
    "kind",
    "start_x",
    "start_y",
    "start_z",
    "end_x",
    "end_y",
    "end_z",
    "exit",
    "entered",
    "set_off",
    "arrived",
    "left",
    "distance",
    "held_up",
];
const COUNTS: [&str; 5] = ["seed", "time", "inside", "to_come", "left"];

const MONTHS: &str =
    "january february march april may june july august september october november december";

/// Whether a spreadsheet would take a name for something else, as it would `=1+1`, `007`, `true` or `Sept 2`.
fn is_mistakable(name: &str) -> bool {
    let name = name.to_lowercase();
    let (word, rest) =
        name.split_at(name.find(|own: char| !own.is_alphabetic()).unwrap_or(name.len()));
    let is_month = word.len() >= 3 && MONTHS.split(' ').any(|month| month.starts_with(word));
    if rest.is_empty() { word == "true" || word == "false" } else { word.is_empty() || is_month }
}

fn text(name: &Option<String>) -> String {
    match name {
        Some(name) if is_mistakable(name) => format!("'{name}"),
        _ => name.clone().unwrap_or_default(),
    }
}

/// To a millimetre or a millisecond.
fn number(value: f32) -> String {
    format!("{value:.3}")
}

fn person_row(seed: u64, person: &PersonRecord) -> Vec<String> {
    let mut row = vec![seed.to_string(), person.id.to_string(), person.group.to_string()];
    row.extend([&person.group_name, &person.kind].map(text));
    row.extend(person.start.into_iter().chain(person.end).map(number));
    row.push(person.exit.map(|exit| exit.to_string()).unwrap_or_default());
    let times = [Some(person.entered), person.set_off, person.arrived, person.left];
    row.extend(times.map(|time| time.map(number).unwrap_or_default()));
    row.extend([person.distance, person.held_up].map(number));
    row
}

fn moment_row(seed: u64, moment: &Moment) -> Vec<String> {
    let mut row = vec![seed.to_string(), number(moment.time)];
    let counts =
        [&moment.inside, &moment.to_come, &moment.left].into_iter().chain(&moment.crossings);
    row.extend(counts.map(usize::to_string));
    row.extend(moment.densities.iter().copied().map(number));
    row
}

impl Study {
    /// Writes a row of CSV for each [person](PersonRecord) in each run.
    pub fn write_people(&self, writer: impl Write) -> io::Result<()> {
        let mut table = csv::Writer::from_writer(writer);
        table.write_record(PEOPLE)?;
        for run in &self.runs {
            for person in run.records.people() {
                table.write_record(person_row(run.seed, person))?;
            }
        }
        table.flush()
    }

    /// Writes a row of CSV for each [second](Moment) of each run.
    pub fn write_counts(&self, writer: impl Write) -> io::Result<()> {
        let mut header = Vec::from(COUNTS.map(String::from));
        if let Some(run) = self.runs.first() {
            header.extend(run.analysis.lines.iter().map(|line| format!("line {}", line.name)));
            header.extend(run.analysis.zones.iter().map(|zone| format!("zone {}", zone.name)));
        }
        let mut table = csv::Writer::from_writer(writer);
        table.write_record(header)?;
        for run in &self.runs {
            for moment in run.records.moments() {
                table.write_record(moment_row(run.seed, moment))?;
            }
        }
        table.flush()
    }
}
