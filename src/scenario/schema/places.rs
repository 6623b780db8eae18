//! The keys of queues and seats.

use schemars::JsonSchema;
use serde::Deserialize;

use super::File;
use super::values::{Point, Seconds};
use crate::checks::{invalid, unknown};
use crate::groups::{Queue, Seat};
use crate::{Error, Level};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QueueKeys {
    /// What groups and states call it. Queues that serve the same end share one.
    pub name: String,
    /// Points from where one is served, backwards. It goes straight on beyond the last.
    line: Vec<Point>,
    /// Seconds from one's turn to the next's, or `[shortest, longest]`. Default 3.
    service: Option<Seconds>,
    /// Metres between those who wait. Default 0.7.
    spacing: Option<f32>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SeatKeys {
    /// What groups and states call it. Seats that serve the same end share one.
    pub name: String,
    /// Where the user of each of these seats stands to get in.
    positions: Vec<Point>,
    /// Degrees from +Z towards +X that it faces there. Default 0.
    #[serde(default)]
    heading: f32,
    /// The action to get in with.
    enter: Option<String>,
    /// The action to stay with.
    stay: Option<String>,
    /// The action to get out with.
    leave: Option<String>,
}

/// A point with no height is on the level's ground.
fn position(point: &Point, level: Option<&Level>) -> Result<[f32; 3], Error> {
    let [x, z] = point.ground;
    let Some(level) = level else { return Ok([x, point.height.unwrap_or(0.0), z]) };
    let refusal =
        || invalid(format!("the point {:?}", point.ground), "is inside a wall or off the level");
    level.ground(point.ground, point.height).ok_or_else(refusal)
}

impl QueueKeys {
    pub fn queue(&self, file: &File, level: Option<&Level>) -> Result<Queue, Error> {
        let line: Vec<[f32; 3]> =
            self.line.iter().map(|point| position(point, level)).collect::<Result<_, _>>()?;
        let mut queue = Queue::along(line).tag(file.queue_tag(&self.name)?);
        if let Some([shortest, longest]) = self.service.map(Seconds::range) {
            queue = queue.service_between(shortest, longest);
        }
        if let Some(metres) = self.spacing {
            queue = queue.spacing(metres);
        }
        Ok(queue)
    }
}

impl SeatKeys {
    pub fn seats(&self, file: &File, level: Option<&Level>) -> Result<Vec<Seat>, Error> {
        let tag = file.seat_tag(&self.name)?;
        let seat = |point| {
            let mut seat = Seat::at(position(point, level)?, self.heading.to_radians()).tag(tag);
            if let Some(action) = &self.enter {
                seat = seat.enter(action);
            }
            if let Some(action) = &self.stay {
                seat = seat.stay(action);
            }
            if let Some(action) = &self.leave {
                seat = seat.leave(action);
            }
            Ok(seat)
        };
        self.positions.iter().map(seat).collect()
    }

    /// The names of its actions.
    pub fn actions(&self) -> impl Iterator<Item = &String> {
        [&self.enter, &self.stay, &self.leave].into_iter().flatten()
    }
}

/// Those that share a name share a tag: the index of the first.
pub(super) fn tag_of<'a>(
    what: &'static str,
    name: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<u32, Error> {
    let index = names.clone().position(|known| known == name);
    index.map(|index| index as u32).ok_or_else(|| unknown(what, name, names))
}

impl File {
    pub fn queue_tag(&self, name: &str) -> Result<u32, Error> {
        tag_of("queue", name, self.queues.iter().map(|queue| queue.name.as_str()))
    }

    pub fn seat_tag(&self, name: &str) -> Result<u32, Error> {
        tag_of("seat", name, self.seats.iter().map(|seat| seat.name.as_str()))
    }
}
