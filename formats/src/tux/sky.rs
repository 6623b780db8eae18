//! A course's lights and sky box.

use glam::DVec3;
use teem_navigation::level::course::{CourseLooks, Sky};

use super::records::{List, Record};
use super::resources::Resources;
use crate::LoadError;

const SIDES: [&str; 6] = ["front", "left", "right", "back", "top", "bottom"];

/// The first light is the sun. The others have no shadows, so they count as ambient, by the share of a body that they reach.
fn light(list: &List) -> Sky {
    let colour = |record: &Record, tag| {
        DVec3::from(record.numbers(tag).unwrap_or_default()).clamp(DVec3::ZERO, DVec3::splat(4.0))
    };
    let lights = || list.records.iter().filter(|record| record.has("light"));
    let ambient: DVec3 = lights()
        .map(|light| colour(light, "amb"))
        .chain(lights().skip(1).map(|light| colour(light, "diff") / 4.0))
        .sum();
    let sun = lights().next();
    let fog = list.records.iter().find(|record| record.flag("fog") == Some(true));
    let to_sun = DVec3::from(sun.and_then(|sun| sun.numbers("pos")).unwrap_or([1.0; 3]));
    let mut sky = Sky::default();
    sky.to_sun = to_sun.normalize_or(DVec3::Y).as_vec3().into();
    sky.sunlight = sun.map_or(DVec3::ONE, |sun| colour(sun, "diff")).as_vec3().into();
    sky.ambient = ambient.min(DVec3::splat(4.0)).as_vec3().into();
    sky.fog = fog.map(|fog| colour(fog, "fogcol").as_vec3().into());
    sky
}

/// Gives `looks` those of a location, such as `etr`, in a condition, such as `night`.
pub(super) fn add(
    resources: &mut Resources,
    location: &str,
    condition: &str,
    looks: &mut CourseLooks,
) -> Result<(), LoadError> {
    let place = format!("env/{location}/{condition}");
    let file = resources.any(&place, "light.lst");
    if file.is_none() && resources.shared("env", "environment.lst").is_some() {
        resources.warnings.push(format!(
            "{}: there is no {place}/light.lst, so it has a plain sky",
            resources.folder.display()
        ));
    }
    looks.sky = file.map(|path| resources.list(&path)).transpose()?.as_ref().map(light);
    looks.sky_box = SIDES.map(|side| {
        // A name that ends in H is the sharper picture.
        let name =
            [format!("{side}H.png"), format!("{side}.png")].into_iter().min_by_key(|name| {
                (resources.own(&place, name).is_none(), resources.shared(&place, name).is_none())
            })?;
        resources.any(&place, &name)?;
        resources.picture(&place, &name).map_err(|problem| resources.warnings.push(problem)).ok()
    });
    Ok(())
}
