//! The keys of a scenario file, and their ranges.

mod action;
mod animation;
mod behaviour;
mod feed;
mod group;
mod item;
mod level;
mod order;
mod tracker;
mod values;
mod visual;

pub use animation::{AnimationKeys, ClipFile};
pub use behaviour::Names;
use behaviour::{BehaviourKeys, TrapKeys};
pub use feed::Feed;
use feed::FilterKeys;
pub use group::{Aim, Group};
pub use item::{Hit, ItemKeys};
use level::LevelKeys;
pub use order::Order;
use serde::Deserialize;
use teem_core::error::check_range;
use teem_core::{Movement, View, limits};
use teem_formats::LoadError;
use values::Either;
pub use values::{Point, Rectangle};
use visual::ScriptKeys;
pub use visual::visual_of;

use super::source::Source;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    pub seed: u64,
    pub ticks: u64,
    pub tick_rate: f32,
    movement: Either<Preset, MovementKeys>,
    pub search_budget: Option<u32>,
    pub level: Option<LevelKeys>,
    pub camera: Option<CameraKeys>,
    #[serde(rename = "group")]
    pub groups: Vec<Group>,
    #[serde(rename = "barrier")]
    pub barriers: Vec<BarrierKeys>,
    #[serde(rename = "line")]
    pub lines: Vec<Line>,
    #[serde(rename = "zone")]
    pub zones: Vec<Zone>,
    pub filter: FilterKeys,
    pub water_level: Option<f32>,
    pub time_of_day: Option<f32>,
    pub script: Option<ScriptKeys>,
    pub pixels_per_metre: f32,
    #[serde(rename = "behaviour")]
    pub behaviours: Vec<BehaviourKeys>,
    #[serde(rename = "item")]
    pub items: Vec<ItemKeys>,
    #[serde(rename = "trap")]
    pub traps: Vec<TrapKeys>,
}

impl Default for File {
    fn default() -> Self {
        let (search_budget, level, camera, groups, barriers, lines, zones) = Default::default();
        let (filter, water_level, behaviours, items, traps) = Default::default();
        Self {
            seed: 0,
            ticks: 300,
            tick_rate: 30.0,
            movement: Either::Short(Preset::Game),
            search_budget,
            level,
            camera,
            groups,
            barriers,
            lines,
            zones,
            filter,
            water_level,
            time_of_day: None,
            script: None,
            pixels_per_metre: 32.0,
            behaviours,
            items,
            traps,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Preset {
    #[default]
    Game,
    Pedestrian,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct MovementKeys {
    preset: Preset,
    horizon: Option<f32>,
    range: Option<f32>,
    response: Option<f32>,
    time_gap: Option<f32>,
    keep_right: Option<f32>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BarrierKeys {
    pub polygon: Vec<Point>,
    pub closed: Option<bool>,
    #[serde(default)]
    pub toggle_at: Vec<f32>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Line {
    pub name: Option<String>,
    pub from: Point,
    pub to: Point,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Zone {
    pub name: Option<String>,
    pub min: Point,
    pub max: Point,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CameraKeys {
    pub eye: [f32; 3],
    pub target: [f32; 3],
    field_of_view: Option<f32>,
    size: Option<[u32; 2]>,
    tolerance: Option<f32>,
    joint_budget: Option<usize>,
    #[serde(default)]
    share_poses: bool,
}

impl CameraKeys {
    pub fn field_of_view(&self) -> f32 {
        self.field_of_view.map_or(0.6, f32::to_radians)
    }

    pub fn view(&self) -> View<'static> {
        let view = View::camera(
            self.eye,
            self.target,
            self.field_of_view(),
            self.size.unwrap_or([1920, 1080]),
        );
        let view = if self.share_poses { view.share_poses() } else { view };
        self.joint_budget
            .into_iter()
            .fold(self.tolerance.into_iter().fold(view, View::tolerance), View::joint_budget)
    }
}

/// A polygon's points on the ground plane.
pub fn ground_of(polygon: &[Point]) -> Vec<[f32; 2]> {
    polygon.iter().map(|point| point.ground).collect()
}

impl File {
    pub fn check(&self, source: &Source) -> Result<(), LoadError> {
        check_range("tick_rate", self.tick_rate, 1.0, 10_000.0)
            .map_err(|error| source.error(&["tick_rate"], error))?;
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
        self.camera
            .iter()
            .try_for_each(|camera| camera.view().check())
            .map_err(|error| source.error(&["camera"], error))?;
        let mut total = 0;
        for (index, group) in self.groups.iter().enumerate() {
            group.check().map_err(|(key, error)| source.group_error(index, key, error))?;
            total += group.size().min(limits::CHARACTERS + 1);
            if total > limits::CHARACTERS {
                return Err(source.group_error(
                    index,
                    "count",
                    format!("a world holds at most {} characters", limits::CHARACTERS),
                ));
            }
        }
        for (index, barrier) in self.barriers.iter().enumerate() {
            let checked = barrier
                .toggle_at
                .iter()
                .try_for_each(|&time| check_range("a time in toggle_at", time, 0.0, f32::MAX));
            checked.map_err(|error| source.item_error("barrier", index, "toggle_at", error))?;
        }
        if let Some(index) = self.lines.iter().position(|line| line.from.ground == line.to.ground) {
            return Err(source.item_error("line", index, "to", "it has no length"));
        }
        match self
            .zones
            .iter()
            .position(|zone| (0..2).any(|axis| zone.min.ground[axis] >= zone.max.ground[axis]))
        {
            Some(index) => {
                Err(source.item_error("zone", index, "max", "its max must be beyond its min"))
            }
            None => Ok(()),
        }
    }

    pub fn movement(&self) -> Movement {
        let keys = match self.movement {
            Either::Short(preset) => MovementKeys { preset, ..MovementKeys::default() },
            Either::Long(keys) => keys,
        };
        let mut movement = match keys.preset {
            Preset::Game => Movement::game(),
            Preset::Pedestrian => Movement::pedestrian(),
        };
        movement.horizon = keys.horizon.unwrap_or(movement.horizon);
        movement.range = keys.range.unwrap_or(movement.range);
        movement.response = keys.response.unwrap_or(movement.response);
        movement.time_gap = keys.time_gap.unwrap_or(movement.time_gap);
        movement.keep_right = keys.keep_right.unwrap_or(movement.keep_right);
        movement
    }
}
