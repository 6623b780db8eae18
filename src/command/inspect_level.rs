//! What `teem inspect` says of a level.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use teem::levels::{Floor, Island, Stairs};
use teem::{Level, LevelSettings, LoadError, Loader};

use crate::output::{Report, number, without_minus_zero};

/// The most of each list that is printed. The JSON has them all.
const MOST_LINES: usize = 30;

/// `scale` is the metres in one of the file's units, if not one.
fn load(loader: &Loader, file: &Path, scale: Option<f32>) -> Result<Level, LoadError> {
    let mut settings = LevelSettings::default();
    settings.scale = scale.unwrap_or(settings.scale);
    loader.load_level(file, &settings)
}

pub fn command(loader: &Loader, file: &Path, scale: Option<f32>) -> Result<Report> {
    let level = load(loader, file, scale)?;
    let (json, mut lines) = describe(&level);
    lines[0] = format!("{}: {}", file.display(), lines[0]);
    Ok(Report::new(json, lines).with_warnings(level.warnings()))
}

/// Adds what a file that has no skin and no clips would be as a level.
pub fn add_to(report: &mut Report, loader: &Loader, file: &Path, scale: Option<f32>) {
    match load(loader, file, scale) {
        Ok(level) => {
            let (json, lines) = describe(&level);
            report.lines.push("\nAs a level".into());
            report.lines.extend(lines);
            for (key, value) in
                json.as_object().into_iter().flatten().filter(|entry| entry.0 != "format")
            {
                report.json[key] = value.clone();
            }
        }
        Err(error) => report.lines.push(format!("\nAs a level: {}", error.cause)),
    }
}

fn place(position: [f32; 3]) -> String {
    let [x, y, z] = position.map(|part| without_minus_zero(part, 2));
    format!("[{x:.2}, {y:.2}, {z:.2}]")
}

fn list<T>(lines: &mut Vec<String>, name: &str, items: &[T], line: impl Fn(&T) -> String) {
    lines.push(format!("  {name}: {}", items.len()));
    lines.extend(items.iter().take(MOST_LINES).map(|item| format!("    {}", line(item))));
    if items.len() > MOST_LINES {
        lines.push(format!("    and {} more", items.len() - MOST_LINES));
    }
}

pub fn describe(level: &Level) -> (Value, Vec<String>) {
    let [min, max] = level.bounds();
    let triangles = level.triangles().count();
    let walls = level.walls().count();
    let area: f32 = level
        .triangles()
        .map(|corners| corners.map(glam::Vec3::from))
        .map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0)
        .sum();
    let mut lines = vec![format!(
        "a level of {area:.0} m² from [{:.2}, {:.2}] to [{:.2}, {:.2}], in {triangles} triangles with {walls} walls",
        min[0], min[1], max[0], max[1]
    )];
    let inventory = level.inventory();
    let floors = Vec::from_iter(inventory.floors.iter().copied().filter(|floor| !floor.is_roof));
    list(&mut lines, "floors", &floors, |floor| {
        format!("at {:.2} m: {:.1} m²", floor.height, floor.area)
    });
    list(&mut lines, "flights of stairs", &inventory.stairs, |stairs| {
        format!(
            "from {} to {}, at {:.0}°",
            place(stairs.bottom),
            place(stairs.top),
            stairs.slope.to_degrees()
        )
    });
    list(&mut lines, "islands, with no way between them", &inventory.islands, |island| {
        let note = if island.is_out_of_bounds { ", on a roof or inside a solid" } else { "" };
        format!("{:.1} m² round {}{note}", island.area, place(island.position))
    });

    let floor =
        |floor: &Floor| json!({ "height": number(floor.height), "area": number(floor.area) });
    let stairs = |stairs: &Stairs| {
        json!({
            "bottom": stairs.bottom.map(number),
            "top": stairs.top.map(number),
            "slope": number(stairs.slope.to_degrees()),
            "area": number(stairs.area),
        })
    };
    let island = |island: &Island| json!({ "position": island.position.map(number), "area": number(island.area), "out_of_bounds": island.is_out_of_bounds });
    let json = json!({
        "format": "level",
        "bounds": { "min": min.map(number), "max": max.map(number) },
        "area": number(area),
        "triangles": triangles,
        "walls": walls,
        "floors": floors.iter().map(floor).collect::<Value>(),
        "stairs": inventory.stairs.iter().map(stairs).collect::<Value>(),
        "islands": inventory.islands.iter().map(island).collect::<Value>(),
    });
    (json, lines)
}
