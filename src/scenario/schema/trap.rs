//! The keys of traps.

use schemars::JsonSchema;
use serde::Deserialize;

use super::places::tag_of;
use super::values::Point;
use super::{File, Names};
use crate::checks::invalid;
use crate::{Error, Placement, Trap};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TrapKeys {
    /// What conditions and the report call it.
    pub name: String,
    /// Its centre: in the world, or with on from its owner.
    at: Option<Point>,
    /// Metres, for a sphere.
    radius: Option<f32>,
    /// Metres along x, y and z, for an ellipsoid.
    radii: Option<[f32; 3]>,
    /// Degrees that the ellipsoid is turned by.
    #[serde(default)]
    yaw: f32,
    /// A group, each of whose members gets one.
    pub on: Option<String>,
    /// The collectable items of a course that it stands for.
    pub course_items: Option<String>,
    /// The groups that it notices. Default: all.
    watch: Option<Names>,
}

impl TrapKeys {
    /// It has no owner yet. With a level, a point that has no height is on its ground.
    pub fn trap(&self, file: &File, level: Option<&crate::Level>) -> Result<Trap, Error> {
        let ground = |at: Point| Some(level?.ground(at.ground, None)?[1]);
        let centre = self.at.map_or([0.0; 3], |at| {
            [at.ground[0], at.height.or(ground(at)).unwrap_or(0.0), at.ground[1]]
        });
        if let Some(name) = &self.on {
            file.group_bits(&Names::One(name.clone()))?;
        }
        let trap = match (self.radius, self.radii) {
            (None, None)
                if self.course_items.is_some() && self.at.is_none() && self.on.is_none() =>
            {
                Trap::sphere(centre, 0.0)
            }
            _ if self.course_items.is_some() => {
                return Err(invalid("course_items", "cannot go with at, on, radius or radii"));
            }
            _ if self.at.is_none() && self.on.is_none() => {
                return Err(invalid("a trap", "needs at, on, or course_items"));
            }
            (Some(radius), None) => Trap::sphere(centre, radius),
            (None, Some(radii)) => Trap::ellipsoid(
                Placement::at(centre).facing(self.yaw.to_radians(), 0.0, 0.0),
                radii,
            ),
            _ => return Err(invalid("a trap", "needs one of radius and radii")),
        };
        self.adopt(file, trap)
    }

    /// Gives a trap its tag, and whom it watches.
    pub fn adopt(&self, file: &File, trap: Trap) -> Result<Trap, Error> {
        let groups = self.watch.as_ref().map(|names| file.group_bits(names)).transpose()?;
        let trap = trap.tag(file.trap_tag(&self.name)?);
        Ok(match groups {
            Some(groups) => trap.watch_groups(groups),
            None => trap,
        })
    }
}

impl File {
    /// Traps that share a name share a tag: the index of the first.
    pub fn trap_tag(&self, name: &str) -> Result<u32, Error> {
        tag_of("trap", name, self.traps.iter().map(|trap| trap.name.as_str()))
    }
}
