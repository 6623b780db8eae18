//! The keys of a scenario file, and their ranges.

use serde::Deserialize;
use serde::de::{self, Deserializer, value::MapAccessDeserializer};
use teem_core::error::{check_range, invalid};
use teem_core::random::Random;
use teem_core::{Area, CharacterSettings, Error, Goal, Machine, limits};
use teem_formats::LoadError;

use super::source::Source;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct File {
    pub seed: u64,
    pub ticks: u64,
    pub tick_rate: f32,
    #[serde(rename = "group")]
    pub groups: Vec<Group>,
}

impl Default for File {
    fn default() -> Self {
        Self { seed: 0, ticks: 300, tick_rate: 30.0, groups: Vec::new() }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Group {
    pub count: Option<usize>,
    pub area: Option<Rectangle>,
    pub positions: Option<Vec<Point>>,
    pub speed: Spread,
    radius: Option<f32>,
    goal: Option<Rectangle>,
    direction: Option<Point>,
    wander: Option<Rectangle>,
    on_arrival: OnArrival,
    pub behaviour: Behaviour,
    pub feed: Option<Feed>,
    pub character: Option<String>,
    scale: Option<f32>,
    height: Option<f32>,
    facing: Option<f32>,
    hide: Vec<String>,
    clips: Clips,
    clip_speeds: ClipSpeeds,
}

/// `[x, z]`, or `[x, y, z]`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Vec<f32>")]
pub(super) struct Point {
    pub ground: [f32; 2],
    pub height: Option<f32>,
}

impl TryFrom<Vec<f32>> for Point {
    type Error = String;

    fn try_from(numbers: Vec<f32>) -> Result<Self, String> {
        for &number in &numbers {
            check_range("a coordinate", number, -limits::EXTENT, limits::EXTENT)
                .map_err(|error| error.to_string())?;
        }
        match numbers[..] {
            [x, z] => Ok(Self { ground: [x, z], height: None }),
            [x, y, z] => Ok(Self { ground: [x, z], height: Some(y) }),
            _ => Err(format!(
                "a point is [x, z] or [x, y, z], but this has {} numbers",
                numbers.len()
            )),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "{ min = [x, z], max = [x, z] }")]
pub(super) struct Rectangle {
    pub min: Point,
    pub max: Point,
}

impl Rectangle {
    fn area(&self) -> Area {
        Area::new(self.min.ground, self.max.ground)
    }

    fn check(&self, key: &str) -> Result<(), Error> {
        let (min, max) = (self.min.ground, self.max.ground);
        match min[0] <= max[0] && min[1] <= max[1] {
            true => Ok(()),
            false => Err(invalid(key, format!("has its min {min:?} beyond its max {max:?}"))),
        }
    }
}

/// A number that each character draws for itself.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub(super) struct Spread {
    mean: Option<f32>,
    deviation: Option<f32>,
    min: Option<f32>,
    max: Option<f32>,
}

impl<'de> Deserialize<'de> for Spread {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Spread;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("a number, { min, max } or { mean, deviation }")
            }

            fn visit_f64<E>(self, value: f64) -> Result<Spread, E> {
                Ok(Spread { mean: Some(value as f32), ..Spread::default() })
            }

            fn visit_i64<E: de::Error>(self, value: i64) -> Result<Spread, E> {
                self.visit_f64(value as f64)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Spread, A::Error> {
                Spread::deserialize(MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_any(Visitor)
    }
}

impl Spread {
    fn check(&self, key: &str, most: f32) -> Result<(), Error> {
        for value in [self.mean, self.deviation, self.min, self.max].into_iter().flatten() {
            check_range(key, value, 0.0, most)?;
        }
        match (self.mean, self.deviation, self.min, self.max) {
            (_, _, Some(min), Some(max)) if min > max => {
                Err(invalid(key, "has its min above its max"))
            }
            (Some(_), ..) | (None, None, Some(_), Some(_)) | (None, None, None, None) => Ok(()),
            _ => Err(invalid(key, "needs a mean, or both a min and a max")),
        }
    }

    /// Even between the bounds, or else normal and cut at them, or at three deviations.
    pub fn draw(&self, random: &mut Random) -> Option<f32> {
        let Some(mean) = self.mean else { return Some(random.between(self.min?, self.max?)) };
        let deviation = self.deviation.unwrap_or(0.0);
        let radius = (-2.0 * libm::logf(1.0 - random.unit())).sqrt();
        let normal = radius * libm::cosf(std::f32::consts::TAU * random.unit());
        Some(
            (mean + deviation * normal.clamp(-3.0, 3.0))
                .max(self.min.unwrap_or(0.1 * mean))
                .min(self.max.unwrap_or(f32::MAX)),
        )
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum OnArrival {
    #[default]
    Stop,
    Leave,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Behaviour {
    #[default]
    Travel,
    Stroll,
}

impl Behaviour {
    pub fn machine(self) -> Machine {
        match self {
            Self::Travel => Machine::travel(),
            Self::Stroll => Machine::stroll(),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "{ rate, delay, jitter }")]
pub(super) struct Feed {
    pub rate: f32,
    pub delay: f32,
    pub jitter: f32,
}

impl Default for Feed {
    fn default() -> Self {
        Self { rate: 10.0, delay: 0.05, jitter: 0.03 }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "{ idle, walk, run, wave }")]
struct Clips {
    idle: Option<String>,
    walk: Option<String>,
    run: Option<String>,
    wave: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "{ walk, run }")]
struct ClipSpeeds {
    walk: Option<f32>,
    run: Option<f32>,
}

impl File {
    pub fn check(&self, source: &Source) -> Result<(), LoadError> {
        check_range("tick_rate", self.tick_rate, 1.0, 10_000.0)
            .map_err(|error| source.error(&["tick_rate"], error))?;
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
        Ok(())
    }
}

impl Group {
    /// The key at fault, and the fault.
    fn check(&self) -> Result<(), (&'static str, Error)> {
        let at =
            |key: &'static str, result: Result<(), Error>| result.map_err(|error| (key, error));
        let refuse = |key: &'static str, problem: &str| Err((key, invalid(key, problem)));
        match (&self.positions, self.count, self.area) {
            (None, Some(_), Some(_)) | (Some(_), None, None) => {}
            (Some(_), ..) => return refuse("positions", "cannot go with count or area"),
            (None, Some(_), None) => return refuse("count", "needs an area to spread over"),
            (None, None, _) => {
                return refuse("count", "is missing: give count and area, or positions");
            }
        }
        for (key, rectangle) in [("area", self.area), ("goal", self.goal), ("wander", self.wander)]
        {
            at(key, rectangle.map_or(Ok(()), |rectangle| rectangle.check(key)))?;
        }
        let aims = [
            ("goal", self.goal.is_some()),
            ("direction", self.direction.is_some()),
            ("wander", self.wander.is_some()),
        ];
        let aims: Vec<_> = aims.into_iter().filter(|aim| aim.1).collect();
        if let [first, second, ..] = aims[..] {
            return refuse(second.0, &format!("cannot go with {}", first.0));
        }
        if self.direction.is_some_and(|direction| direction.ground == [0.0; 2]) {
            return refuse("direction", "points nowhere");
        }
        at("speed", self.speed.check("speed", limits::SPEED))?;
        at("radius", check_range("radius", self.radius(), 0.01, 100.0))?;
        if let Some(Feed { rate, delay, jitter }) = self.feed {
            at("feed", check_range("the feed's rate", rate, 0.1, 1000.0))?;
            at("feed", check_range("the feed's delay", delay, 0.0, 10.0))?;
            at("feed", check_range("the feed's jitter", jitter, 0.0, 10.0))?;
        }
        Ok(())
    }

    pub fn size(&self) -> usize {
        self.positions.as_ref().map_or(self.count.unwrap_or(0), Vec::len)
    }

    pub fn radius(&self) -> f32 {
        self.radius.unwrap_or(0.25)
    }

    pub fn goal(&self) -> Goal {
        match (self.goal, self.direction, self.wander) {
            (Some(goal), ..) if self.on_arrival == OnArrival::Leave => Goal::Exit(goal.area()),
            (Some(goal), ..) => Goal::Reach(goal.area()),
            (_, Some(direction), _) => Goal::Direction(direction.ground),
            (.., Some(wander)) => Goal::Wander(wander.area()),
            _ => Goal::Stand,
        }
    }

    pub fn character_settings(&self) -> CharacterSettings {
        let mut settings = CharacterSettings::default();
        let Clips { idle, walk, run, wave } = self.clips.clone();
        (settings.idle, settings.walk, settings.run, settings.wave) = (idle, walk, run, wave);
        (settings.walk_speed, settings.run_speed) = (self.clip_speeds.walk, self.clip_speeds.run);
        (settings.scale, settings.height) = (self.scale, self.height);
        settings.facing = self.facing.map(f32::to_radians);
        settings.hide.clone_from(&self.hide);
        settings
    }
}
