//! `teem path`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use teem::{Error, Level, LevelSettings, Loader, PathSettings, Scenario};

use crate::arguments::PathArguments;
use crate::output::{Report, number, warn, without_minus_zero};

fn open(file: &Path, scale: Option<f32>, loader: &Loader) -> Result<Level> {
    if !teem_formats::has_extension(file, &["toml"])
        && file.to_str().and_then(Scenario::built_in).is_none()
    {
        let mut settings = LevelSettings::default();
        settings.scale = scale.unwrap_or(settings.scale);
        return Ok(loader.load_level(file, &settings)?);
    }
    ensure!(
        scale.is_none(),
        "{}: --scale is for a level's file; a scenario has its own",
        file.display()
    );
    crate::run::open(Some(file), loader)?
        .level()?
        .with_context(|| format!("{}: the scenario has no level", file.display()))
}

pub fn command(arguments: &PathArguments) -> Result<Report> {
    let file = arguments.level.display();
    let level = open(&arguments.level, arguments.scale, &arguments.roots.loader())?;
    level.warnings().iter().for_each(warn);
    let ground = |what: &str, (point, height): ([f32; 2], Option<f32>)| {
        level.ground(point, height).with_context(|| {
            format!("{file}: the {what} at {point:?} is inside a wall or off the level")
        })
    };
    let mut settings = PathSettings::default();
    settings.radius = arguments.radius;
    settings.search_limit = arguments.limit.unwrap_or(settings.search_limit);
    let start = ground("start", arguments.from)?;
    let end = ground("end", arguments.to)?;
    let path = match level.path(start, end, &settings) {
        Err(Error::NoPath) => {
            let report = Report::new(
                json!({ "length": null, "points": [] }),
                vec![format!("there is no path for a radius of {} m", settings.radius)],
            );
            return Ok(Report { failed: true, ..report });
        }
        found => found.context(file.to_string())?,
    };
    let mut lines = vec![format!("{:.3} m, through {} points", path.length, path.points.len())];
    for point in &path.points {
        let [x, y, z] = point.map(|part| without_minus_zero(part, 3));
        lines.push(format!("{x:>12.3}{y:>12.3}{z:>12.3}"));
    }
    let points: Value = path.points.iter().map(|point| Value::from(point.map(number))).collect();
    Ok(Report::new(json!({ "length": number(path.length), "points": points }), lines))
}
