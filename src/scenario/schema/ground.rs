//! The keys of `[[level.ground]]` and `[[level.link]]`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::fault::{Fault, at};
use super::shapes::AreaKeys;
use super::values::Point;
use super::{File, Names};
use crate::checks::invalid;
use crate::levels::{Ground, Link};
use crate::scenario::source::Source;
use crate::{Error, Level, LoadError};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GroundKeys {
    /// Where it is.
    area: Option<AreaKeys>,
    /// In place of that: all stairs.
    #[serde(default)]
    stairs: bool,
    /// Multiplies the speed of those on it. Default 1.
    speed: Option<f32>,
    /// Multiplies what routes count the time on it as. Default 1.
    cost: Option<f32>,
    /// The only groups that may enter. Default: all.
    only: Option<Names>,
    /// Groups that may not.
    except: Option<Names>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkKeys {
    /// One end, on the ground.
    from: Point,
    /// The other.
    to: Point,
    /// Metres a second along it. Default 1.
    speed: Option<f32>,
    /// Multiplies what routes count the time on it as. Default 1.
    cost: Option<f32>,
    /// Metres that its middle is raised by, as in a jump. Default 0.
    arc: Option<f32>,
    /// Whether it can be taken only from its first end. Default false.
    #[serde(default)]
    one_way: bool,
    /// An action that is played on it, by those who have one of that name.
    action: Option<String>,
    /// The only groups that may take it. Default: all.
    only: Option<Names>,
    /// Groups that may not.
    except: Option<Names>,
}

/// The bits of the only groups that may enter, and of those that may not.
fn access(file: &File, only: &Option<Names>, except: &Option<Names>) -> Result<[u32; 2], Fault> {
    let bits = |key: &'static str, names: &Option<Names>, default: u32| match names {
        Some(names) => at(key, file.group_bits(names)),
        None => Ok(default),
    };
    Ok([bits("only", only, u32::MAX)?, bits("except", except, 0)?])
}

impl GroundKeys {
    fn ground(&self, file: &File) -> Result<Ground, Fault> {
        let ground = match (&self.area, self.stairs) {
            (Some(area), false) => {
                at("area", area.check("area"))?;
                Ground::new(area.0.clone())
            }
            (None, true) => Ground::stairs(),
            _ => return Err(("", invalid("it", "needs either an area or stairs = true"))),
        };
        let [only, except] = access(file, &self.only, &self.except)?;
        Ok(ground
            .speed(self.speed.unwrap_or(1.0))
            .cost(self.cost.unwrap_or(1.0))
            .only(only)
            .except(except))
    }
}

impl LinkKeys {
    fn link(&self, file: &File, level: &Level) -> Result<Link, Fault> {
        let position = |Point { ground: [x, z], height }: Point| {
            let lowest = || level.ground([x, z], None).map(|position| position[1]);
            [x, height.or_else(lowest).unwrap_or(0.0), z]
        };
        let [only, except] = access(file, &self.only, &self.except)?;
        let mut link = Link::new(position(self.from), position(self.to))
            .speed(self.speed.unwrap_or(1.0))
            .cost(self.cost.unwrap_or(1.0))
            .arc(self.arc.unwrap_or(0.0))
            .only(only)
            .except(except);
        if self.one_way {
            link = link.one_way();
        }
        if let Some(action) = &self.action {
            link = link.action(action);
        }
        Ok(link)
    }
}

/// Gives a level its kinds of ground and its links.
pub fn furnish(
    level: Level,
    grounds: &[GroundKeys],
    links: &[LinkKeys],
    file: &File,
    source: &Source,
) -> Result<Level, LoadError> {
    let at = |list: &str, index: usize, key: &str, error: Error| {
        source.error(
            &["level", list, &index.to_string(), key],
            format!("{list} {}: {error}", index + 1),
        )
    };
    let refused = |list: &str, error: Error| {
        let place = error.place().unwrap_or_default().to_owned();
        let (index, key) = place.split_once('.').unwrap_or((&place, ""));
        match index.parse() {
            Ok(index) => at(list, index, key, error),
            Err(_) => source.error(&["level", list], error),
        }
    };
    let ground = |(index, keys): (usize, &GroundKeys)| {
        keys.ground(file).map_err(|(key, error)| at("ground", index, key, error))
    };
    let grounds: Vec<Ground> = grounds.iter().enumerate().map(ground).collect::<Result<_, _>>()?;
    let link = |(index, keys): (usize, &LinkKeys)| {
        keys.link(file, &level).map_err(|(key, error)| at("link", index, key, error))
    };
    let links: Vec<Link> = links.iter().enumerate().map(link).collect::<Result<_, _>>()?;
    let level = level.with_ground(&grounds).map_err(|error| refused("ground", error))?;
    level.with_links(&links).map_err(|error| refused("link", error))
}
