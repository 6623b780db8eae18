//! A queue as users describe it, and the places along it.

use glam::{Vec3, Vec3Swizzles};
use teem_navigation::level::Mesh;
use teem_table::error::{Error, check_range, invalid, off_level};
use teem_table::limits;
use teem_table::placement::check_position;

use super::{MOST_PLACES, PLACES_BEYOND};

/// A line to wait along, and how long service takes at its front.
#[derive(Clone, Debug, PartialEq)]
pub struct Queue {
    pub(super) line: Vec<[f32; 3]>,
    pub(super) service: [f32; 2],
    pub(super) spacing: f32,
    pub(super) tag: u32,
}

impl Queue {
    /// Through 2 to 1,000 points in metres, from where one is served backwards. It goes straight on beyond the last, until it
    /// meets a wall.
    pub fn along(line: impl IntoIterator<Item = impl Into<[f32; 3]>>) -> Self {
        let line = line.into_iter().take(1001).map(Into::into).collect();
        Self { line, service: [3.0; 2], spacing: 0.7, tag: 0 }
    }

    /// Seconds from one's turn to the next's, up to a day. They include stepping up to the front. Default 3.
    pub fn service(self, seconds: f32) -> Self {
        self.service_between(seconds, seconds)
    }

    /// Draws that time anew for each, evenly between two.
    pub fn service_between(self, shortest: f32, longest: f32) -> Self {
        Self { service: [shortest, longest], ..self }
    }

    /// Metres from one's place to the next's, 0.1 to 100. Default 0.7.
    pub fn spacing(self, metres: f32) -> Self {
        Self { spacing: metres, ..self }
    }

    /// What [`Goal::Queue`](crate::Goal::Queue) calls it. Queues that serve the same end share one. Default 0.
    pub fn tag(self, tag: u32) -> Self {
        Self { tag, ..self }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        if !(2..=1000).contains(&self.line.len()) {
            return Err(invalid("the queue's line", "needs 2 to 1,000 points"));
        }
        self.line.iter().copied().try_for_each(check_position)?;
        if self.line.array_windows().any(|[from, to]| (from[0], from[2]) == (to[0], to[2])) {
            return Err(invalid("the queue's line", "has the same point twice in a row"));
        }
        check_range("the service time", self.service[0], 0.0, limits::DURATION)?;
        check_range(
            "the longest service time",
            self.service[1],
            self.service[0],
            limits::DURATION,
        )?;
        check_range("the queue's spacing", self.spacing, 0.1, 100.0)
    }

    /// Where each stands, from the front.
    pub(super) fn places(&self, mesh: Option<&Mesh>) -> Result<Vec<Vec3>, Error> {
        let line = Vec::from_iter(self.line.iter().map(|&point| Vec3::from(point)));
        let mut places = vec![line[0]];
        let mut left = self.spacing;
        let mut way = Vec3::ZERO;
        for &[mut from, to] in line.array_windows() {
            way = (to - from) / from.xz().distance(to.xz());
            while from.xz().distance(to.xz()) >= left && places.len() < MOST_PLACES {
                from += way * left;
                places.push(from);
                left = self.spacing;
            }
            left -= from.xz().distance(to.xz());
        }
        let on_line = places.len();
        let end = line[line.len() - 1];
        let beyond = (0..PLACES_BEYOND)
            .map(|count| end + way.with_y(0.0) * (left + count as f32 * self.spacing));
        places.extend(beyond.take(MOST_PLACES - on_line));
        let Some(mesh) = mesh else { return Ok(places) };

        let mut last = mesh.find("the front of the queue", line[0].into())?;
        places[0] = mesh.position(last).into();
        for index in 1..places.len() {
            let point = places[index].xz();
            let next = if index < on_line {
                mesh.locate(point, Some(places[index].y), 0.005)
                    .ok_or(off_level("a place in the queue", point))?
            } else {
                mesh.walkable().reach_towards(last, point, self.spacing.min(1.0) / 3.0)
            };
            if next.point.distance(point) > 0.01 {
                places.truncate(index);
                break;
            }
            places[index] = mesh.position(next).into();
            last = next;
        }
        Ok(places)
    }
}
