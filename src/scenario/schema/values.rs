//! Values that several keys take.

use crate::Error;
use crate::checks::{check_range, invalid};
use crate::limits;
use crate::world::Random;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer};

/// `[x, z]`, or `[x, y, z]`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<f32>")]
#[schemars(extend("minItems" = 2, "maxItems" = 3))]
pub struct Point {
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

/// A time, or the least and the most to draw one between.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a timeout or a time of service is seconds, or [shortest, longest]")]
pub enum Seconds {
    Fixed(f32),
    Drawn([f32; 2]),
}

impl Seconds {
    pub fn range(self) -> [f32; 2] {
        match self {
            Self::Fixed(seconds) => [seconds; 2],
            Self::Drawn(range) => range,
        }
    }
}

/// A number that each character draws for itself.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(remote = "Self", deny_unknown_fields)]
#[schemars(!remote, extend("type" = ["number", "object"]))]
pub struct Spread {
    /// The mean of a normal or log-normal distribution.
    mean: Option<f32>,
    /// Its standard deviation. Default 0.
    deviation: Option<f32>,
    /// Which of the two. Default "normal".
    distribution: Option<Distribution>,
    /// The least. With no mean, values are drawn evenly from here.
    min: Option<f32>,
    /// The most.
    max: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Distribution {
    /// As likely below the mean as above it.
    Normal,
    /// Never negative, with a long tail. The mean and the deviation are of the values, not of their logarithms.
    LogNormal,
}

/// Deviations at which a distribution is cut.
const TAIL: f32 = 3.0;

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
    pub fn check(&self, key: &str, most: f32) -> Result<(), Error> {
        for value in [self.mean, self.deviation, self.min, self.max].into_iter().flatten() {
            check_range(key, value, 0.0, most)?;
        }
        if self.is_log_normal() && self.mean.is_none_or(|mean| mean == 0.0) {
            return Err(invalid(key, "needs a mean above 0 to be log-normal"));
        }
        match (
            self.mean,
            self.deviation.is_some() || self.distribution.is_some(),
            self.min,
            self.max,
        ) {
            (_, _, Some(min), Some(max)) if min > max => {
                Err(invalid(key, "has its min above its max"))
            }
            (Some(_), ..) | (None, false, Some(_), Some(_)) | (None, false, None, None) => Ok(()),
            _ => Err(invalid(key, "needs a mean, or both a min and a max")),
        }
    }

    fn is_log_normal(&self) -> bool {
        self.distribution == Some(Distribution::LogNormal)
    }

    /// Itself if it has been given, and otherwise another.
    pub fn or(self, other: Self) -> Self {
        if self.mean.or(self.min).is_some() { self } else { other }
    }

    /// Even between the bounds, or else from its distribution and cut at them. It is never above `most`.
    pub fn draw(&self, random: &mut Random, most: f32) -> Option<f32> {
        let Some(mean) = self.mean else { return Some(random.between(self.min?, self.max?)) };
        let deviation = self.deviation.unwrap_or(0.0);
        let radius = (-2.0 * libm::logf(1.0 - random.unit())).sqrt();
        let normal =
            (radius * libm::cosf(std::f32::consts::TAU * random.unit())).clamp(-TAIL, TAIL);
        let (value, least) = if self.is_log_normal() {
            let ratio = f64::from(deviation) / f64::from(mean);
            let variance = libm::log1p(ratio * ratio);
            let exponent = variance.sqrt() * f64::from(normal) - variance / 2.0;
            (mean * libm::exp(exponent) as f32, 0.0)
        } else {
            (mean + deviation * normal, 0.1 * mean)
        };
        Some(value.max(self.min.unwrap_or(least)).min(self.max.unwrap_or(most)))
    }
}

/// A value that has a short form, and a long one that is a table.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(untagged, inline, description = "")]
pub enum Either<Short, Long> {
    Short(Short),
    Long(Long),
}

/// Unlike serde's untagged enums, this keeps the error of the form that was meant.
impl<'de, Short: Deserialize<'de>, Long: Deserialize<'de>> Deserialize<'de>
    for Either<Short, Long>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        let parsed = if value.is_table() {
            Long::deserialize(value).map(Self::Long)
        } else {
            Short::deserialize(value).map(Self::Short)
        };
        parsed.map_err(|error| de::Error::custom(error.message()))
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a clip is given by its name or its index")]
pub enum ClipName {
    Name(String),
    Index(usize),
}

impl ClipName {
    pub fn text(&self) -> String {
        match self {
            Self::Name(name) => name.clone(),
            Self::Index(index) => index.to_string(),
        }
    }
}

/// A list of bit numbers.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<i64>")]
#[schemars(extend("items" = { "type": "integer", "minimum": 0, "maximum": 31 }))]
pub struct Bits(pub u32);

impl TryFrom<Vec<i64>> for Bits {
    type Error = String;

    fn try_from(numbers: Vec<i64>) -> Result<Self, String> {
        match numbers.iter().find(|number| !(0..32).contains(*number)) {
            Some(number) => Err(format!("{number} is no bit: they are numbered from 0 to 31")),
            None => Ok(Self(numbers.iter().fold(0, |bits, number| bits | 1 << number))),
        }
    }
}

/// Whether a key is true, and the method of a builder that it stands for.
pub type Switch<T> = (bool, fn(T) -> T);

/// Calls the methods of the switches that are on, in order.
pub fn switched<T>(mut builder: T, switches: &[Switch<T>]) -> T {
    for &(is_on, method) in switches {
        if is_on {
            builder = method(builder);
        }
    }
    builder
}

/// A range that was given in degrees.
pub fn radians([low, high]: [f32; 2]) -> std::ops::RangeInclusive<f32> {
    low.to_radians()..=high.to_radians()
}

/// One colour, or a list to choose from.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "toml::Value")]
#[schemars(!try_from, with = "Either<String, Vec<String>>")]
pub struct Colours(pub Vec<[u8; 3]>);

impl TryFrom<toml::Value> for Colours {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let colour = |value: &toml::Value| {
            let digits = value
                .as_str()
                .and_then(|text| text.strip_prefix('#'))
                .filter(|digits| digits.len() == 6 && !digits.starts_with('+'));
            let [_, red, green, blue] = digits
                .and_then(|digits| u32::from_str_radix(digits, 16).ok())
                .ok_or(format!("{value} is not a colour: write it like \"#ff8000\""))?
                .to_be_bytes();
            Ok([red, green, blue])
        };
        value
            .as_array()
            .map_or(std::slice::from_ref(&value), Vec::as_slice)
            .iter()
            .map(colour)
            .collect::<Result<_, _>>()
            .map(Self)
    }
}
