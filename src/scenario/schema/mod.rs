//! The keys of a scenario file, and their ranges.

mod action;
mod animation;
mod behaviour;
mod camera;
mod condition;
mod detail;
mod dye;
mod fault;
mod feed;
mod formation;
mod ground;
mod group;
mod item;
mod json;
mod level;
mod mix;
mod movement;
mod order;
mod places;
mod shapes;
mod tracker;
mod trap;
mod values;
mod visual;

use crate::LoadError;
use crate::Movement;
use crate::checks::check_range;
use crate::limits;
use crate::movement::Region;
pub use animation::ClipFile;
use behaviour::BehaviourKeys;
pub use behaviour::{Names, StateKeys};
#[cfg(feature = "render")]
pub use camera::StopKeys;
pub use camera::{CameraKeys, ColourKey};
use condition::ColumnKeys;
use detail::FocusKeys;
use feed::FilterKeys;
use level::LevelKeys;
use places::{QueueKeys, SeatKeys};
use schemars::JsonSchema;
use serde::Deserialize;
use trap::TrapKeys;
use values::Either;
use visual::ScriptKeys;

use super::source::Source;
pub use feed::{AttachKeys, Feed};
pub use formation::FormationKeys;
pub use group::{Aim, BuiltInModel, Group};
pub use item::{Hit, ItemKeys};
pub use json::json_schema;
pub use mix::PeopleKeys;
use movement::{MovementKeys, Preset, RoutingKey};
pub use order::Order;
pub use shapes::Polygon;
use shapes::{AreaKeys, Rectangle};
pub use values::Point;
pub use visual::visual_of;

/// A scenario for Teem. Points are `[x, z]` or `[x, y, z]` in metres, angles are degrees, and paths are relative to this file.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "Teem scenario")]
pub struct File {
    /// Decides everything that is drawn at random.
    pub seed: u64,
    /// Steps to take. Default 300, or an hour's if it runs until everyone has left.
    pub ticks: Option<u64>,
    /// Ends `teem run` and `teem bench` early, once everyone has left.
    pub until_empty: bool,
    /// Steps per second, 1 to 10,000.
    pub tick_rate: f32,
    /// How people walk: a preset, or a table of one and its settings. Default "game".
    movement: Either<Preset, MovementKeys>,
    /// The most steps of route search in one tick. Default 250,000.
    pub search_budget: Option<u32>,
    /// A folder from which its models, levels and scripts may read other files, besides their own folders.
    pub root: Option<String>,
    /// The ground. Default: an open plane.
    pub level: Option<LevelKeys>,
    /// Where it is seen from, which also sets the level of detail.
    pub camera: Option<CameraKeys>,
    /// Where the simulation keeps its full detail. With none, it does everywhere.
    #[serde(rename = "focus")]
    pub foci: Vec<FocusKeys>,
    /// People who start and behave alike.
    #[serde(rename = "group")]
    pub groups: Vec<Group>,
    /// Doors, and obstacles that come and go.
    #[serde(rename = "barrier")]
    pub barriers: Vec<BarrierKeys>,
    /// Lines that flow is measured across.
    #[serde(rename = "line")]
    pub lines: Vec<Line>,
    /// Areas that density is measured in.
    #[serde(rename = "zone")]
    pub zones: Vec<Zone>,
    /// How fed groups are smoothed.
    pub filter: FilterKeys,
    /// The height under which items are wet.
    pub water_level: Option<f32>,
    /// The hour that it is lit for, 0 to 24. Default 14.5.
    pub time_of_day: Option<f32>,
    /// What the crowd's colours show in a picture, with a legend. Default: their own.
    pub colour_by: Option<ColourKey>,
    /// The speed or the density at the top of that scale. Default 2 m/s, or 4 people to a square metre.
    pub colour_max: Option<f32>,
    /// Its Lua.
    pub script: Option<ScriptKeys>,
    /// The size of billboards.
    pub pixels_per_metre: f32,
    /// State machines for groups.
    #[serde(rename = "behaviour")]
    pub behaviours: Vec<BehaviourKeys>,
    /// Weapons and other things to carry.
    #[serde(rename = "item")]
    pub items: Vec<ItemKeys>,
    /// Volumes that notice who enters and leaves.
    #[serde(rename = "trap")]
    pub traps: Vec<TrapKeys>,
    /// Numbers that every character has, such as health.
    #[serde(rename = "column")]
    pub columns: Vec<ColumnKeys>,
    /// Lines that people wait along, to be served one at a time.
    #[serde(rename = "queue")]
    pub queues: Vec<QueueKeys>,
    /// Places for one character each to use.
    #[serde(rename = "seat")]
    pub seats: Vec<SeatKeys>,
}

impl File {
    /// The behaviour of a group, if it is one of the file's.
    pub fn behaviour_of(&self, group: &Group) -> Option<&BehaviourKeys> {
        self.behaviours.iter().find(|keys| Some(&keys.name) == group.behaviour.as_ref())
    }
}

impl Default for File {
    fn default() -> Self {
        Self {
            seed: 0,
            ticks: None,
            foci: Vec::new(),
            until_empty: false,
            tick_rate: 30.0,
            movement: Either::Short(Preset::Game),
            search_budget: None,
            root: None,
            level: None,
            camera: None,
            groups: Vec::new(),
            barriers: Vec::new(),
            lines: Vec::new(),
            zones: Vec::new(),
            filter: FilterKeys::default(),
            water_level: None,
            time_of_day: None,
            colour_by: None,
            colour_max: None,
            script: None,
            pixels_per_metre: 32.0,
            behaviours: Vec::new(),
            items: Vec::new(),
            traps: Vec::new(),
            columns: Vec::new(),
            queues: Vec::new(),
            seats: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BarrierKeys {
    /// What it blocks while it is closed.
    pub polygon: Polygon,
    /// Whether it starts closed. Default true.
    pub closed: Option<bool>,
    /// The seconds at which it opens or closes.
    #[serde(default)]
    pub toggle_at: Vec<f32>,
    /// In place of those: the seconds from each change to the next, for ever.
    pub toggle_every: Option<f32>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Line {
    /// What the report calls it. Default: its number.
    pub name: Option<String>,
    /// One end.
    pub from: Point,
    /// The other end.
    pub to: Point,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Zone {
    /// What the report calls it. Default: its number.
    pub name: Option<String>,
    /// The corner with the least x and z.
    min: Option<Point>,
    /// The opposite corner.
    max: Option<Point>,
    /// Its corners, in place of min and max.
    polygon: Option<AreaKeys>,
}

impl Zone {
    /// Or else the key at fault, and the fault.
    pub fn region(&self) -> Result<Region, (&'static str, &'static str)> {
        match (self.min, self.max, &self.polygon) {
            (None, None, Some(polygon)) => Ok(polygon.0.clone()),
            (Some(min), Some(max), None)
                if (0..2).any(|axis| min.ground[axis] >= max.ground[axis]) =>
            {
                Err(("max", "its max must be beyond its min"))
            }
            (Some(min), Some(max), None) => Ok(Rectangle { min, max }.area().into()),
            _ => Err(("", "a zone needs either min and max, or a polygon")),
        }
    }
}

impl File {
    pub fn check(&self, source: &Source) -> Result<(), LoadError> {
        check_range("tick_rate", self.tick_rate, 1.0, 10_000.0)
            .map_err(|error| source.error(&["tick_rate"], error))?;
        check_range("time_of_day", self.time_of_day.unwrap_or(0.0), 0.0, 24.0)
            .map_err(|error| source.error(&["time_of_day"], error))?;
        check_range("pixels_per_metre", self.pixels_per_metre, 0.01, 1e4)
            .map_err(|error| source.error(&["pixels_per_metre"], error))?;
        if let Some(index) =
            self.groups.iter().position(|group| group.script.is_some() && self.script.is_none())
        {
            return Err(source.group_error(
                index,
                "script",
                "there is no [script] to define its type",
            ));
        }
        if self.groups.is_empty() && self.script.is_none() {
            return Err(source.error(&[], "there is no [[group]], and so nobody to simulate"));
        }
        if let Some(camera) = &self.camera {
            camera.check(source)?;
        }
        check_range("colour_max", self.colour_max.unwrap_or(1.0), 0.001, 1e6)
            .map_err(|error| source.error(&["colour_max"], error))?;
        let mut world =
            Self::default().bare_world(None).map_err(|error| source.error(&[], error))?.0;
        for (index, column) in self.columns.iter().enumerate() {
            column
                .add_to(&mut world)
                .map_err(|error| source.item_error("column", index, "name", error))?;
        }
        for (index, keys) in self.foci.iter().enumerate() {
            world
                .set_foci(&[keys.focus()])
                .map_err(|error| source.item_error("focus", index, "radius", error))?;
        }
        self.check_groups(source)?;
        self.check_barriers(source)?;
        self.check_measures(source)
    }

    fn check_groups(&self, source: &Source) -> Result<(), LoadError> {
        let mut total = 0;
        for (index, group) in self.groups.iter().enumerate() {
            group.check().map_err(|(key, error)| source.group_error(index, key, error))?;
            self.check_company(index)
                .map_err(|(key, error)| source.group_error(index, key, error))?;
            for (part, people) in group.mix.iter().enumerate() {
                people
                    .check()
                    .map_err(|(_, error)| source.part_error(index, "mix", part, error))?;
            }
            total += group.size().min(limits::CHARACTERS + 1);
            if total > limits::CHARACTERS {
                return Err(source.group_error(
                    index,
                    "count",
                    format!("a world holds at most {} characters", limits::CHARACTERS),
                ));
            }
        }
        Ok(())
    }

    fn check_barriers(&self, source: &Source) -> Result<(), LoadError> {
        for (index, barrier) in self.barriers.iter().enumerate() {
            for &time in &barrier.toggle_at {
                check_range("a time in toggle_at", time, 0.0, f32::MAX)
                    .map_err(|error| source.item_error("barrier", index, "toggle_at", error))?;
            }
            let refused = |cause: &dyn std::fmt::Display| {
                source.item_error("barrier", index, "toggle_every", cause)
            };
            check_range("toggle_every", barrier.toggle_every.unwrap_or(1.0), 0.001, f32::MAX)
                .map_err(|error| refused(&error))?;
            if barrier.toggle_every.is_some() && !barrier.toggle_at.is_empty() {
                return Err(refused(&"toggle_every cannot go with toggle_at"));
            }
        }
        Ok(())
    }

    fn check_measures(&self, source: &Source) -> Result<(), LoadError> {
        if let Some(index) = self.lines.iter().position(|line| line.from.ground == line.to.ground) {
            return Err(source.item_error("line", index, "to", "it has no length"));
        }
        for (index, zone) in self.zones.iter().enumerate() {
            zone.region().map_err(|(key, cause)| source.item_error("zone", index, key, cause))?;
        }
        Ok(())
    }

    fn movement_keys(&self) -> MovementKeys {
        match self.movement {
            Either::Short(preset) => preset.into(),
            Either::Long(keys) => keys,
        }
    }

    pub fn preset_name(&self) -> &'static str {
        self.movement_keys().preset.name()
    }

    pub fn movement(&self) -> Movement {
        self.movement_keys().movement()
    }
}
