//! The keys of formations and their orders, of companions, and of hulls.

use schemars::JsonSchema;
use serde::Deserialize;

use super::shapes::Rectangle;
use super::values::Point;
use crate::checks::{check_range, invalid};
use crate::groups::{Formation, March};
use crate::movement::Hull;
use crate::{Error, Goal, limits};

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Shape {
    #[default]
    Block,
    Line,
    Column,
    Wedge,
    Circle,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "{ shape, columns, spacing }")]
pub struct FormationKeys {
    /// Default "block".
    shape: Option<Shape>,
    /// How many are abreast. Default: a block is square, a column has 2, and a line has everyone.
    columns: Option<usize>,
    /// Metres between neighbours. Default: 1, or more for broad bodies.
    spacing: Option<f32>,
    /// In place of a shape: metres to the left and ahead, for each member.
    places: Option<Vec<[f32; 2]>>,
    /// Divides the group into formations of at most so many. Default: it is one.
    pub size: Option<usize>,
    /// Degrees from +Z towards +X that it faces once it stands.
    pub facing: Option<f32>,
    /// Keep that facing on the way too.
    hold_facing: bool,
}

fn march(goal: Goal, facing: Option<f32>, holds: bool) -> Result<March, Error> {
    check_range("facing", facing.unwrap_or(0.0), -limits::ANGLE, limits::ANGLE)?;
    let march =
        facing.map_or(March::to(goal), |degrees| March::to(goal).facing(degrees.to_radians()));
    Ok(if holds { march.holding_facing() } else { march })
}

impl FormationKeys {
    /// For bodies of up to this radius.
    pub fn formation(&self, radius: f32) -> Result<Formation, Error> {
        let formation = match (&self.places, self.shape, self.columns) {
            (Some(places), None, None) => Formation::places(places.iter().copied()),
            (Some(_), ..) => return Err(invalid("places", "cannot go with shape or columns")),
            (None, Some(Shape::Wedge | Shape::Circle), Some(_)) => {
                return Err(invalid("columns", "go only with a block, a column or a line"));
            }
            (None, _, Some(columns)) => Formation::block(columns),
            (None, shape, None) => match shape.unwrap_or_default() {
                Shape::Block => Formation::square(),
                Shape::Line => Formation::line(),
                Shape::Column => Formation::column(),
                Shape::Wedge => Formation::wedge(),
                Shape::Circle => Formation::circle(),
            },
        };
        let spacing = self.spacing.unwrap_or((3.0 * radius).max(1.0));
        if spacing < 2.0 * radius {
            return Err(invalid(
                "spacing",
                format!("is {spacing}, but bodies of radius {radius} m need twice that"),
            ));
        }
        check_range("size", self.size.unwrap_or(1) as f32, 1.0, limits::FORMATION as f32)?;
        Ok(formation.spacing(spacing))
    }

    /// The order to go to a goal.
    pub fn march(&self, goal: Goal) -> Result<March, Error> {
        march(goal, self.facing, self.hold_facing)
    }

    /// Whether it has only the keys of a shape.
    pub fn is_bare(&self) -> bool {
        self.size.is_none() && self.facing.is_none() && !self.hold_facing
    }

    /// The way that it faces at the start, in radians, if that is not towards its goal.
    pub fn first_facing(&self, has_goal: bool) -> Option<f32> {
        if self.hold_facing || !has_goal { self.facing.map(f32::to_radians) } else { None }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "{ goal, exit or direction; facing; hold_facing }"
)]
pub struct MarchKeys {
    /// Go into this rectangle. With none of these three, halt.
    goal: Option<Rectangle>,
    /// Go into this rectangle, and leave.
    exit: Option<Rectangle>,
    /// Keep this heading.
    direction: Option<Point>,
    /// Degrees from +Z towards +X that it faces once it stands.
    facing: Option<f32>,
    /// Keep that facing, or its present one, on the way too.
    hold_facing: bool,
}

impl MarchKeys {
    pub fn goal(&self) -> Result<Goal, Error> {
        match (self.goal, self.exit, self.direction) {
            (None, None, None) => Ok(Goal::Stand),
            (Some(goal), None, None) => Ok(Goal::Reach(goal.area())),
            (None, Some(exit), None) => Ok(Goal::Exit(exit.area())),
            (None, None, Some(direction)) => Ok(Goal::Direction(direction.ground)),
            _ => Err(invalid("march", "has at most one of goal, exit and direction")),
        }
    }

    pub fn march(&self) -> Result<March, Error> {
        march(self.goal()?, self.facing, self.hold_facing)
    }
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "companions is how many walk together, or [fewest, most]")]
pub enum PartySize {
    Fixed(usize),
    Drawn([usize; 2]),
}

impl PartySize {
    pub fn range(self) -> [usize; 2] {
        match self {
            Self::Fixed(size) => [size; 2],
            Self::Drawn(range) => range,
        }
    }

    pub fn check(self) -> Result<(), Error> {
        let [fewest, most] = self.range().map(|size| size as f32);
        check_range("companions", fewest, 1.0, limits::COMPANIONS as f32)?;
        check_range("the most companions", most, fewest, limits::COMPANIONS as f32)
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum HullShape {
    #[default]
    Box,
    Capsule,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "{ shape, width, length }")]
pub struct HullKeys {
    /// Default "box".
    #[serde(default)]
    shape: HullShape,
    /// Metres.
    width: f32,
    /// Metres, along its heading.
    length: f32,
}

impl HullKeys {
    pub fn hull(&self) -> Hull {
        match self.shape {
            HullShape::Box => Hull::cuboid(self.width, self.length),
            HullShape::Capsule => Hull::capsule(self.width, self.length),
        }
    }
}
