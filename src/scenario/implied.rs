//! The scenarios that levels and folders stand for.

use std::path::Path;

use crate::files::ModelFormat;
use crate::levels::Floor;
use crate::{CourseSettings, Level, LoadError, Loader};

/// Square metres for each of those who wander over a level, and the most of them.
const GROUND_EACH: f32 = 10.0;
const MOST_WANDERERS: usize = 2000;

/// The text of the scenario that a level's file stands for. A level that `will_change` is not loaded, as it may be of no
/// use until it is scaled, and its crowd is only a stand-in.
pub(super) fn of_level_file(
    path: &Path,
    will_change: bool,
    loader: &Loader,
) -> Result<String, LoadError> {
    if will_change {
        return Ok(strollers(path, 1, [vec![0.0; 2], vec![1.0; 2]], loader));
    }
    of_level(path, &loader.load_level(path, &Default::default())?, loader)
}

/// Whether a path that is given as a scenario is a level's file.
pub(super) fn is_level(path: &Path, loader: &Loader) -> bool {
    let extension = path.extension().unwrap_or_default();
    let has_format = ["map", "obj", "wkt"].iter().any(|own| extension.eq_ignore_ascii_case(own))
        || ModelFormat::of(path).is_some();
    has_format && !loader.is_folder(path)
}

/// What a scenario in its place would call it.
fn quoted_name(path: &Path, loader: &Loader) -> toml::Value {
    let whole = loader.absolute(path);
    let name = path.file_name().map_or(whole.as_path(), Path::new);
    name.to_string_lossy().into_owned().into()
}

/// People stroll over its largest floor.
pub(super) fn of_level(path: &Path, level: &Level, loader: &Loader) -> Result<String, LoadError> {
    let inventory = level.inventory();
    let floors = inventory.floors.iter().filter(|floor| !floor.is_roof);
    let largest =
        floors.clone().reduce(|best, floor| if floor.area > best.area { floor } else { best });
    let ground = inventory
        .islands
        .first()
        .zip(largest)
        .map_or(0.0, |(main, floor)| main.area.min(floor.area));
    if inventory.islands.iter().all(|island| island.area < GROUND_EACH) {
        let cause = format!("it has no {GROUND_EACH} m² of connected ground for a crowd");
        return Err(LoadError::new(path, "", cause));
    }
    let count = ((ground / GROUND_EACH) as usize).clamp(1, MOST_WANDERERS);
    // With no height, an area is the whole of the lowest floor, even if that is a hillside.
    let is_lowest = |floor: &&Floor| floors.clone().all(|other| other.height >= floor.height);
    let corners = level.bounds().map(|[x, z]| match largest.filter(|floor| !is_lowest(floor)) {
        Some(floor) => vec![x, floor.height, z],
        None => vec![x, z],
    });
    Ok(strollers(path, count, corners, loader))
}

fn strollers(path: &Path, count: usize, [min, max]: [Vec<f32>; 2], loader: &Loader) -> String {
    let name = quoted_name(path, loader);
    let area = format!("{{ min = {min:?}, max = {max:?} }}");
    format!(
        "[level]\nfile = {name}\n[[group]]\ncount = {count}\narea = {area}\nwander = {area}\nbehaviour = 'stroll'"
    )
}

/// A race down a course, or else the game that the folder holds.
pub(super) fn of_folder(folder: &Path, loader: &Loader) -> Result<String, LoadError> {
    let name = quoted_name(folder, loader);
    if !loader.is_course(folder) {
        return Ok(format!("tick_rate = 50\n[script]\nfile = {name}"));
    }
    let level = loader.load_course(folder, &CourseSettings::default())?;
    let ([width, length], [x, z]) =
        level.course().map(|course| (course.size, course.start)).unwrap_or_default();
    let x = x.clamp(0.0, width);
    let top = z.clamp(-length / 2.0, 0.0);
    let min = [(x - 20.0).max(0.0), top - 0.25 * length];
    let max = [(x + 20.0).min(width), top];
    Ok(format!(
        "[level]\nfile = {name}\n[[group]]\ncount = 200\narea = {{ min = {min:?}, max = {max:?} }}\nspeed = {{ min = 4, max = 6 }}\nrace = true"
    ))
}
