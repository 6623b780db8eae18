//! Rectangles and polygons, in the forms that keys take them.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserializer};

use super::values::{Either, Point};
use crate::checks::invalid;
use crate::levels::{Outline, outlines_from_wkt};
use crate::movement::Region;
use crate::{Area, Error, Goal, Route, World};

/// Metres either way from a waypoint that count as at it.
const WAYPOINT_REACH: f32 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ min = [x, z], max = [x, z] }")]
pub struct Rectangle {
    /// The corner with the least x and z.
    pub min: Point,
    /// The opposite corner.
    pub max: Point,
}

impl Rectangle {
    pub fn area(&self) -> Area {
        let area = Area::new(self.min.ground, self.max.ground);
        self.floor().map_or(area, |floor| area.on_floor(floor))
    }

    pub fn corners(&self) -> [[f32; 2]; 4] {
        let [left, near] = self.min.ground;
        let [right, far] = self.max.ground;
        [[left, near], [right, near], [right, far], [left, far]]
    }

    pub fn floor(&self) -> Option<f32> {
        match (self.min.height, self.max.height) {
            (Some(min), Some(max)) => Some((min + max) / 2.0),
            (min, max) => min.or(max),
        }
    }
}

/// A list of corners, or the rectangle `{ min, max }`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Polygon(Either<Vec<Point>, Rectangle>);

impl Polygon {
    /// Its corners on the ground plane.
    pub fn ground(&self) -> Vec<[f32; 2]> {
        match &self.0 {
            Either::Short(points) => points.iter().map(|point| point.ground).collect(),
            Either::Long(rectangle) => rectangle.corners().into(),
        }
    }

    pub fn floor(&self) -> Option<f32> {
        match &self.0 {
            Either::Short(points) => points.iter().find_map(|point| point.height),
            Either::Long(rectangle) => rectangle.floor(),
        }
    }
}

/// A polygon, or a string of WKT.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "toml::Value")]
#[schemars(!try_from, with = "Either<Polygon, String>")]
pub struct OutlineKeys {
    outlines: Vec<Outline>,
    pub is_wkt: bool,
}

impl TryFrom<toml::Value> for OutlineKeys {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let is_wkt = value.is_str();
        let outlines = match value.as_str() {
            Some(text) => outlines_from_wkt(text).map_err(|error| error.to_string())?,
            None => vec![Outline::new(
                Polygon::deserialize(value).map_err(|error| error.message().to_owned())?.ground(),
            )],
        };
        Ok(Self { outlines, is_wkt })
    }
}

impl OutlineKeys {
    /// Its outlines, with these cut out of each.
    pub fn without(&self, obstacles: &[Polygon]) -> Vec<Outline> {
        let cut = |outline: &Outline| {
            obstacles.iter().map(Polygon::ground).fold(outline.clone(), Outline::obstacle)
        };
        self.outlines.iter().map(cut).collect()
    }
}

/// The rectangle `{ min, max }`, or a list of corners.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
#[schemars(with = "Polygon")]
pub struct AreaKeys(pub Region);

impl<'de> Deserialize<'de> for AreaKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl<'de> de::Visitor<'de> for Visitor {
            type Value = AreaKeys;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("{ min = [x, z], max = [x, z] }, or a list of corners")
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<AreaKeys, A::Error> {
                Ok(AreaKeys(Rectangle::deserialize(MapAccessDeserializer::new(map))?.area().into()))
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<AreaKeys, A::Error> {
                let polygon =
                    Polygon(Either::Short(Vec::deserialize(SeqAccessDeserializer::new(list))?));
                let region = Region::polygon(&polygon.ground()).map_err(de::Error::custom)?;
                Ok(AreaKeys(match polygon.floor() {
                    Some(height) => region.on_floor(height),
                    None => region,
                }))
            }
        }
        deserializer.deserialize_any(Visitor)
    }
}

/// A goal, or the route that stands for one whose area is a polygon.
pub enum Destination {
    Goal(Goal),
    Route(Route),
}

impl Destination {
    /// Gives a world its route, if it has one.
    pub fn goal_in(self, world: &mut World) -> Result<Goal, Error> {
        match self {
            Self::Goal(goal) => Ok(goal),
            Self::Route(route) => world.add_route(&route).map(Goal::Route),
        }
    }
}

impl AreaKeys {
    pub fn check(&self, key: &str) -> Result<(), Error> {
        let [min, max] = self.0.bounds().corners();
        if min[0] <= max[0] && min[1] <= max[1] {
            Ok(())
        } else {
            Err(invalid(key, format!("has its min {min:?} beyond its max {max:?}")))
        }
    }

    fn destination(&self, goal: fn(Area) -> Goal, end: fn(Route) -> Route) -> Destination {
        match self.0.rectangle() {
            Some(area) => Destination::Goal(goal(area)),
            None => Destination::Route(end(Route::new().to(self.0.clone()))),
        }
    }

    pub fn reach(&self) -> Destination {
        self.destination(Goal::Reach, |route| route)
    }

    pub fn exit(&self) -> Destination {
        self.destination(Goal::Exit, Route::then_leave)
    }

    pub fn wander(&self) -> Destination {
        self.destination(Goal::Wander, Route::then_wander)
    }
}

/// A point, or an area.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "toml::Value")]
#[schemars(!try_from, with = "Either<Point, Polygon>")]
pub struct Waypoint(pub AreaKeys);

impl TryFrom<toml::Value> for Waypoint {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let round = |Point { ground, height }| {
            let mut area = Area::new(
                ground.map(|part| part - WAYPOINT_REACH),
                ground.map(|part| part + WAYPOINT_REACH),
            );
            if let Some(height) = height {
                area = area.on_floor(height);
            }
            AreaKeys(area.into())
        };
        let is_area = value.is_table() || value.get(0).is_some_and(toml::Value::is_array);
        let area = if is_area {
            AreaKeys::deserialize(value)
        } else {
            Point::deserialize(value).map(round)
        };
        area.map(Self).map_err(|error| error.message().into())
    }
}
