//! The keys of `[level]`.

use std::collections::BTreeMap;

use crate::checks::invalid;
use crate::{CourseSettings, LevelSettings, LoadError};
use crate::{Error, HeightField, Level};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Polygon;
use crate::scenario::source::Source;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LevelKeys {
    /// The walkable polygon.
    outline: Option<Polygon>,
    /// Polygons that are cut out of the level.
    obstacles: Vec<Polygon>,
    /// A grid .map, an OBJ or glTF mesh, or a course's folder.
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
    /// Metres between heights (default 1), or across a mesh's voxels (default 0.1 or more).
    cell_size: Option<f32>,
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

impl LevelKeys {
    pub fn build(&self, source: &Source) -> Result<Level, LoadError> {
        let at = |key: &str, error: &dyn std::fmt::Display| source.error(&["level", key], error);
        match (&self.outline, &self.file, &self.heights) {
            (Some(outline), None, None) => {
                let obstacles: Vec<_> = self.obstacles.iter().map(Polygon::ground).collect();
                Level::from_outline(&outline.ground(), &obstacles).map_err(|error| {
                    let place = error.place().filter(|place| place.starts_with("obstacles."));
                    let keys = ["level"].into_iter().chain(place.unwrap_or("outline").split('.'));
                    source.error(&Vec::from_iter(keys), &error)
                })
            }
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
                source
                    .loader
                    .load_level(source.beside(file), &settings)
                    .map_err(|error| source.caused_by(at("file", &error), &error))
            }
            (None, None, Some(heights)) => self
                .height_field(heights)
                .and_then(|field| Level::from_height_field(&field))
                .map_err(|error| at("heights", &error)),
            _ => Err(at("", &"a level needs exactly one of outline, file and heights")),
        }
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
                let kind = self
                    .speeds
                    .keys()
                    .position(|&known| known == letter)
                    .and_then(|index| u8::try_from(index + 1).ok());
                field
                    .kinds
                    .push(kind.or((letter == '.').then_some(0)).ok_or_else(|| {
                        refuse(format!("has {letter:?}, which is not in speeds"))
                    })?);
            }
        }
        Ok(field)
    }
}
