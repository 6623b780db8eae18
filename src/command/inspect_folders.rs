//! `teem inspect` for a course, a game's data, and scripts.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use teem::{CourseSettings, Loader, Thresholds};

use crate::output::{Report, number};

/// How often each name comes, as JSON and as text.
fn tally<'a>(names: impl Iterator<Item = &'a str>) -> (Value, String) {
    let mut counts = BTreeMap::<&str, usize>::new();
    for name in names {
        *counts.entry(name).or_default() += 1;
    }
    let parts = Vec::from_iter(counts.iter().map(|(name, count)| format!("{count} {name}")));
    (json!(counts), parts.join(", "))
}

pub fn course(loader: &Loader, folder: &Path) -> Result<Report> {
    let level = loader.load_course(folder, &CourseSettings::default())?;
    let course = level.course().context("the level is no course")?;
    let [width, length] = course.size;
    let [across, along] = course.grid_size();
    let terrains = tally(
        course
            .vertex_terrains()
            .iter()
            .map(|&index| course.terrains[usize::from(index)].name.as_str()),
    );
    let props = tally(course.props.iter().map(|prop| course.prop_kinds[prop.kind].name.as_str()));
    let credit = course.author.as_ref().map(|author| format!(" by {author}")).unwrap_or_default();
    let lines = vec![
        format!("{}: the course {:?}{credit}", folder.display(), course.name("")),
        course.description("").into(),
        format!("{width} × {length} m, in {across} × {along} vertices: {}", terrains.1),
        format!("{} items: {}", course.props.len(), props.1),
        format!(
            "The start is at {:?}, and the finish at z = {}.",
            course.start, -course.play_size[1]
        ),
    ];
    let Thresholds { herring, seconds, scores, .. } = course.thresholds;
    let [herring, time, scores] =
        [herring, seconds, scores].map(|levels| levels.map(|levels| levels.map(number)));
    let json = json!({
        "format": "course",
        "name": course.name(""),
        "names": course.names,
        "descriptions": course.descriptions,
        "author": course.author,
        "size": course.size.map(number),
        "play_size": course.play_size.map(number),
        "start": course.start.map(number),
        "grid": course.grid_size(),
        "terrains": terrains.0,
        "items": course.props.len(),
        "item_kinds": props.0,
        "thresholds": { "herring": herring, "time": time, "scores": scores },
    });
    Ok(Report::new(json, lines).with_warnings(&course.warnings))
}

pub fn catalogue(loader: &Loader, folder: &Path) -> Result<Report> {
    let entries = loader.list_catalogue(folder)?;
    ensure!(
        !entries.is_empty(),
        "{}: the folder has no shape.lst, char1.lst, course.dim, course.lst or lua/init.lua, nor a list of characters or courses",
        folder.display()
    );
    let lines =
        entries.iter().map(|(name, path)| format!("{name:<32}{}", path.display())).collect();
    let entries: Value = entries
        .iter()
        .map(|(name, path)| json!({ "name": name, "path": path.to_string_lossy() }))
        .collect();
    Ok(Report::new(json!({ "format": "catalogue", "entries": entries }), lines).with_warnings(&[]))
}

#[cfg(feature = "lua")]
pub fn scripts(loader: &Loader, path: &Path) -> Result<Report> {
    let mut settings = teem::ScriptSettings::default();
    settings.loader = loader.clone();
    let scripts = teem::Scripts::load(path, &mut teem::World::default(), &settings)?;
    let types = scripts.types();
    let count = scripts.len();
    let line = format!(
        "{}: Lua that starts with {count} objects, and has {} types: {}",
        path.display(),
        types.len(),
        types.join(", ")
    );
    let json = json!({ "format": "lua", "types": types, "objects": count });
    let report =
        Report::new(json, vec![crate::output::plain(&line)]).with_warnings(&scripts.problems());
    Ok(Report { failed: scripts.were_stopped(), ..report })
}
