//! `teem new` and `teem schema`, which help to write a scenario.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;
use teem::Scenario;
use teem_formats::{FileKind, is_stream};

use crate::arguments::NewArguments;
use crate::output::{OutputFile, Report};

const TEMPLATE: &str = include_str!("../../scenarios/office.toml");

pub fn command(NewArguments { file, force }: &NewArguments) -> Result<Report> {
    if file == Path::new("-") {
        let json = json!({ "file": null, "text": TEMPLATE });
        return Ok(Report::new(json, vec![TEMPLATE.trim_end().into()]));
    }
    let file = match file.extension() {
        _ if file.is_dir() => file.join("scenario.toml"),
        None if !is_stream(file) => file.with_extension("toml"),
        _ => file.clone(),
    };
    let name = file.display().to_string();
    OutputFile::check(&file, FileKind::Scenario)?;
    ensure!(
        *force || is_stream(&file) || file.metadata().map_or(0, |facts| facts.len()) == 0,
        "{name}: it is there already; give another name, or --force"
    );
    OutputFile::write(&file, FileKind::Scenario, |output| output.write_all(TEMPLATE.as_bytes()))?;
    let line = format!("wrote {name}. Next: teem run {name} --plot plan.png");
    Ok(Report::new(json!({ "file": name, "text": TEMPLATE }), vec![line]))
}

pub fn schema() -> Result<Report> {
    let text = Scenario::json_schema();
    Ok(Report::new(serde_json::from_str(&text)?, vec![text]))
}
