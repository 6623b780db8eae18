//! Scenarios that are put together in code. They become the text of a file, so one set of rules checks both.

use std::path::Path;

use serde::Serialize;
use toml::{Table, Value};

use super::Scenario;
use super::source::Source;
use crate::movement::Region;
use crate::{LoadError, Loader};

/// Keys, and the first that could not be set.
#[derive(Clone, Debug, Default)]
struct Keys {
    table: Table,
    problem: Option<String>,
}

/// An `f32` as it would be typed, and not as its nearest `f64`.
fn number(value: f32) -> Value {
    Value::Float(value.to_string().parse().unwrap_or(f64::NAN))
}

fn point(numbers: &[f32]) -> Value {
    Value::Array(numbers.iter().copied().map(number).collect())
}

fn polygon(points: &[[f32; 2]]) -> Value {
    Value::Array(points.iter().map(|ground| point(ground)).collect())
}

fn table<const N: usize>(entries: [(&str, Value); N]) -> Table {
    entries.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

fn area_of(region: impl Into<Region>) -> Value {
    let region = region.into();
    let corner = |[x, z]: [f32; 2]| match region.height() {
        Some(y) => point(&[x, y, z]),
        None => point(&[x, z]),
    };
    match region.rectangle().map(|area| area.corners().map(corner)) {
        Some([min, max]) => table([("min", min), ("max", max)]).into(),
        None => Value::Array(region.outline().into_iter().map(corner).collect()),
    }
}

impl Keys {
    /// The table that holds a dotted key, and the last name in that.
    fn holder<'a>(&mut self, key: &'a str) -> Result<(&mut Table, &'a str), String> {
        let mut names = key.split('.');
        let last = names.next_back().unwrap_or_default();
        let mut holder = &mut self.table;
        for name in names {
            let inner = holder.entry(name).or_insert_with(|| Table::new().into());
            holder = inner.as_table_mut().ok_or_else(|| format!("`{name}` is not a table"))?;
        }
        Ok((holder, last))
    }

    fn edit(
        &mut self,
        key: &str,
        value: impl Serialize,
        put: impl FnOnce(&mut Table, &str, Value) -> Result<(), String>,
    ) {
        let edited = Value::try_from(value).map_err(|error| error.to_string()).and_then(|value| {
            let (holder, name) = self.holder(key)?;
            put(holder, name, value)
        });
        if let Err(cause) = edited {
            self.problem.get_or_insert(format!("`{key}` cannot be set: {cause}"));
        }
    }

    fn set(&mut self, key: &str, value: impl Serialize) {
        self.edit(key, value, |holder, name, value| {
            holder.insert(name.into(), value);
            Ok(())
        });
    }

    fn push(&mut self, key: &str, value: impl Serialize) {
        self.edit(key, value, |holder, name, value| {
            let list = holder.entry(name).or_insert_with(|| Value::Array(Vec::new()));
            list.as_array_mut().ok_or("it is not a list")?.push(value);
            Ok(())
        });
    }
}

/// A [`Scenario`] in the making. Its methods are the commonest keys of a file, and [`Self::set`] and [`Self::push`] reach the rest.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ScenarioBuilder {
    keys: Keys,
    loader: Loader,
}

impl Scenario {
    /// Starts one with nothing in it.
    pub fn builder() -> ScenarioBuilder {
        ScenarioBuilder::default()
    }
}

impl ScenarioBuilder {
    /// Sets any key of a file, such as `"movement"` or `"camera.eye"`, to what a file would have there.
    pub fn set(mut self, key: &str, value: impl Serialize) -> Self {
        self.keys.set(key, value);
        self
    }

    /// Adds to any list of a file, such as `"trap"` or `"behaviour"`.
    pub fn push(mut self, key: &str, value: impl Serialize) -> Self {
        self.keys.push(key, value);
        self
    }

    /// Decides everything that is drawn at random. It is below 2⁶³. Default 0.
    pub fn seed(self, seed: u64) -> Self {
        self.set("seed", seed)
    }

    /// How many steps it asks for. Default 300.
    pub fn ticks(self, ticks: u64) -> Self {
        self.set("ticks", ticks)
    }

    /// Makes the level a polygon of `[x, z]` points, in metres.
    pub fn outline(self, points: &[[f32; 2]]) -> Self {
        self.set("level.outline", polygon(points))
    }

    /// Cuts a polygon out of the level.
    pub fn obstacle(self, points: &[[f32; 2]]) -> Self {
        self.push("level.obstacles", polygon(points))
    }

    /// Measures the flow across a line between two points `[x, z]`.
    pub fn line(self, name: &str, from: [f32; 2], to: [f32; 2]) -> Self {
        self.push(
            "line",
            table([("name", name.into()), ("from", point(&from)), ("to", point(&to))]),
        )
    }

    /// Measures the density in an area.
    pub fn zone(self, name: &str, area: impl Into<Region>) -> Self {
        self.push("zone", table([("name", name.into()), ("polygon", area_of(area))]))
    }

    /// Adds a group, after the others.
    pub fn group(mut self, group: GroupBuilder) -> Self {
        self.keys.problem = self.keys.problem.or(group.0.problem);
        self.push("group", group.0.table)
    }

    /// What the files that it names are read with.
    pub fn loader(self, loader: Loader) -> Self {
        Self { loader, ..self }
    }

    /// Checks it as a file is checked. `path` names it in errors, and paths in it are relative to that.
    pub fn build(self, path: impl AsRef<Path>) -> Result<Scenario, LoadError> {
        let refused = |cause: String| LoadError::new(path.as_ref(), "", cause);
        if let Some(problem) = self.keys.problem {
            return Err(refused(problem));
        }
        let text = toml::to_string(&self.keys.table).map_err(|error| refused(error.to_string()))?;
        let mut source = Source::new(&text, path.as_ref());
        source.loader = self.loader;
        source.has_lines = false;
        Scenario::of_source(source)
    }
}

/// People who start and behave alike, for a [`ScenarioBuilder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct GroupBuilder(Keys);

impl GroupBuilder {
    /// So many, spread over an area without overlap.
    pub fn spread(count: usize, area: impl Into<Region>) -> Self {
        Self(Keys::default()).set("count", count).set("area", area_of(area))
    }

    /// One at each of these points `[x, z]`.
    pub fn at(positions: &[[f32; 2]]) -> Self {
        Self(Keys::default()).set("positions", polygon(positions))
    }

    /// Sets any key of a group, such as `"character"` or `"feed.loss"`, to what a file would have there.
    pub fn set(mut self, key: &str, value: impl Serialize) -> Self {
        self.0.set(key, value);
        self
    }

    /// Adds to any list of a group, such as `"items"` or `"order"`.
    pub fn push(mut self, key: &str, value: impl Serialize) -> Self {
        self.0.push(key, value);
        self
    }

    /// Has them come in at so many a second.
    pub fn rate(self, per_second: f32) -> Self {
        self.set("rate", number(per_second))
    }

    /// Draws each one's preferred metres a second from a normal distribution. Default 1.34 for all.
    pub fn speed(self, mean: f32, deviation: f32) -> Self {
        self.set("speed", table([("mean", number(mean)), ("deviation", number(deviation))]))
    }

    /// Has them walk into an area, and stop.
    pub fn goal(self, area: impl Into<Region>) -> Self {
        self.set("goal", area_of(area))
    }

    /// Adds an exit. Each walks to the nearest, and leaves.
    pub fn exit(self, area: impl Into<Region>) -> Self {
        self.push("exits", area_of(area))
    }

    /// Adds an area to pass first.
    pub fn waypoint(self, area: impl Into<Region>) -> Self {
        self.push("waypoints", area_of(area))
    }

    /// Has them keep a heading `[x, z]`.
    pub fn direction(self, direction: [f32; 2]) -> Self {
        self.set("direction", point(&direction))
    }
}
