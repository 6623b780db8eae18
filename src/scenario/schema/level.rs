//! The keys of `[level]`.

use std::collections::BTreeMap;

use crate::checks::invalid;
use crate::levels::{Building, Flight};
use crate::{CourseSettings, LevelSettings, LoadError};
use crate::{Error, HeightField, Level};
use schemars::JsonSchema;
use serde::Deserialize;

use super::File;
use super::ground::{GroundKeys, LinkKeys, furnish};
use super::shapes::{OutlineKeys, Polygon};
use crate::scenario::source::Source;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LevelKeys {
    /// The walkable polygon, or a string of WKT.
    outline: Option<OutlineKeys>,
    /// The floors and the landings of a building.
    #[serde(rename = "floor")]
    floors: Vec<FloorKeys>,
    /// Straight flights between those.
    stairs: Vec<FlightKeys>,
    /// The same, without treads.
    #[serde(rename = "ramp")]
    ramps: Vec<FlightKeys>,
    /// Polygons that are cut out of the level.
    obstacles: Vec<Polygon>,
    /// Parts that have their own speed or cost, or are not for everyone.
    #[serde(rename = "ground")]
    grounds: Vec<GroundKeys>,
    /// Ladders, jumps, escalators and the like.
    #[serde(rename = "link")]
    links: Vec<LinkKeys>,
    /// A grid .map, a .wkt, an OBJ, glTF or FBX mesh, or a course's folder.
    file: Option<String>,
    /// Rows of heights, along +X and then +Z from the origin.
    heights: Option<Vec<Vec<f32>>>,
    /// For heights: a string for each row of cells, where `.` is plain ground.
    terrain: Vec<String>,
    /// What each letter of terrain multiplies speed by.
    #[schemars(with = "BTreeMap<String, f32>")]
    speeds: BTreeMap<char, f32>,
    /// Metres per cell or unit of the file. Default 1.
    scale: Option<f32>,
    /// Metres between heights. Default 1. For a mesh it has no effect.
    cell_size: Option<f32>,
    /// For a mesh: whether it is another engine's navigation mesh, to take as it is. Default false.
    navigation_mesh: bool,
    /// For such a mesh: metres that it was kept from the walls. Default 0.
    agent_radius: f32,
    /// For a mesh: metres of the highest step. Default 0.6.
    step_height: Option<f32>,
    /// For a mesh: metres of clear height that is needed. Default 1.8.
    headroom: Option<f32>,
    /// Degrees beyond which ground is not walked on. Default 45, or 50 for heights.
    max_slope: Option<f32>,
    /// For a course: the game's data folder.
    data: Option<String>,
    /// For a course: "sunny" (the default), "cloudy", "evening" or "night".
    light: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FloorKeys {
    /// Metres. Default 0.
    #[serde(default)]
    height: f32,
    /// The walkable polygon, or a string of WKT.
    outline: OutlineKeys,
    /// Polygons that are cut out of it.
    #[serde(default)]
    obstacles: Vec<Polygon>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FlightKeys {
    /// The middle of one end, as `[x, y, z]`.
    from: [f32; 3],
    /// The middle of the other.
    to: [f32; 3],
    /// Metres.
    width: f32,
}

impl LevelKeys {
    pub fn build(&self, file: &File, source: &Source) -> Result<Level, LoadError> {
        furnish(self.bare(source)?, &self.grounds, &self.links, file, source)
    }

    fn bare(&self, source: &Source) -> Result<Level, LoadError> {
        let at = |key: &str, error: &dyn std::fmt::Display| source.error(&["level", key], error);
        let is_building =
            !(self.floors.is_empty() && self.stairs.is_empty() && self.ramps.is_empty());
        match (&self.outline, &self.file, &self.heights) {
            (None, None, None) if is_building => self.building(source),
            _ if is_building => {
                Err(at("", &"floors, stairs and ramps cannot go with outline, file or heights"))
            }
            (Some(outline), None, None) => Level::from_outlines(&outline.without(&self.obstacles))
                .map_err(|error| {
                    let place = error
                        .place()
                        .filter(|place| place.starts_with("obstacles.") && !outline.is_wkt);
                    let keys = ["level"].into_iter().chain(place.unwrap_or("outline").split('.'));
                    source.error(&Vec::from_iter(keys), &error)
                }),
            (None, Some(file), None) if source.loader.is_course(&source.beside(file)) => {
                let mut settings = CourseSettings::default();
                settings.data = self.data.as_ref().map(|data| source.beside(data));
                settings.light = self.light.clone().unwrap_or(settings.light);
                source
                    .loader
                    .load_course(source.beside(file), &settings)
                    .map_err(|error| source.caused_by(at("file", &error), &error))
            }
            (None, Some(file), None) => {
                let mut settings = LevelSettings::default();
                settings.scale = self.scale.unwrap_or(settings.scale);
                settings.step_height = self.step_height.unwrap_or(settings.step_height);
                settings.headroom = self.headroom.unwrap_or(settings.headroom);
                settings.max_slope = self.max_slope.map_or(settings.max_slope, f32::to_radians);
                settings.cell_size = self.cell_size;
                settings.navigation_mesh = self.navigation_mesh;
                settings.agent_radius = self.agent_radius;
                source.loader.load_level(source.beside(file), &settings).map_err(|error| {
                    // A level that was given as the scenario need not be named twice.
                    if error.path == source.path {
                        error
                    } else {
                        source.caused_by(at("file", &error), &error)
                    }
                })
            }
            (None, None, Some(heights)) => self
                .height_field(heights)
                .and_then(|field| Level::from_height_field(&field))
                .map_err(|error| at("heights", &error)),
            _ => Err(at(
                "",
                &"a level needs exactly one of outline, file and heights, or else floors",
            )),
        }
    }

    fn building(&self, source: &Source) -> Result<Level, LoadError> {
        let mut building = Building::new();
        // The list and the index that each of the building's floors and flights has in the file.
        let mut floors = Vec::new();
        let mut flights = Vec::new();
        for (index, keys) in self.floors.iter().enumerate() {
            for outline in keys.outline.without(&keys.obstacles) {
                building = building.floor(keys.height, outline);
                floors.push(("floor", index));
            }
        }
        for (index, keys) in self.stairs.iter().enumerate() {
            building = building.flight(Flight::stairs(keys.from, keys.to, keys.width));
            flights.push(("stairs", index));
        }
        for (index, keys) in self.ramps.iter().enumerate() {
            building = building.flight(Flight::ramp(keys.from, keys.to, keys.width));
            flights.push(("ramp", index));
        }
        Level::from_building(&building).map_err(|error| {
            let mut place = error.place().unwrap_or_default().split('.');
            let list = if place.next() == Some("floors") { &floors } else { &flights };
            match place.next().and_then(|index| list.get(index.parse::<usize>().ok()?)) {
                Some((list, index)) => source.error(&["level", list, &index.to_string()], &error),
                None => source.error(&["level"], &error),
            }
        })
    }

    /// The obstacles that the level was not built round, which become barriers that stay closed.
    pub fn loose_obstacles(&self) -> &[Polygon] {
        if self.outline.is_some() { &[] } else { &self.obstacles }
    }

    fn height_field(&self, heights: &[Vec<f32>]) -> Result<HeightField, Error> {
        let width = heights.first().map_or(0, Vec::len);
        if let Some(row) = heights.iter().position(|row| row.len() != width) {
            return Err(invalid(
                format!("row {} of heights", row + 1),
                format!("has {} values, but the first has {width}", heights[row].len()),
            ));
        }
        let mut field = HeightField::new(width, heights.concat());
        field.cell_size = self.cell_size.unwrap_or(field.cell_size);
        field.max_slope = self.max_slope.map_or(field.max_slope, f32::to_radians);
        field.speeds.extend(self.speeds.values());
        for (row, number) in self.terrain.iter().zip(1..) {
            let refuse = |problem: String| invalid(format!("row {number} of terrain"), problem);
            if row.chars().count() + 1 != width {
                return Err(refuse(format!(
                    "has {} cells, but there are {} between the heights",
                    row.chars().count(),
                    width.saturating_sub(1)
                )));
            }
            for letter in row.chars() {
                let index = self.speeds.keys().position(|&known| known == letter);
                let kind = match index.and_then(|index| u8::try_from(index + 1).ok()) {
                    Some(kind) => kind,
                    None if letter == '.' => 0,
                    None => return Err(refuse(format!("has {letter:?}, which is not in speeds"))),
                };
                field.kinds.push(kind);
            }
        }
        Ok(field)
    }
}
