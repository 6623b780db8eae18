//! Where everyone is, in the text format that PedPy loads.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::num::NonZeroU64;

use super::Departures;
use super::per_character::{PerCharacter, Positions};
use crate::{Handle, World};

/// Metres to the four decimals that are written. Only what is on a whole millimetre is written as that, since PedPy
/// takes a point on a line for one that has not crossed it.
fn written(metres: f32) -> f64 {
    let exact = f64::from(metres) * 1e4;
    let rounded = exact.round();
    let is_moved_onto_millimetre = rounded % 10.0 == 0.0 && (rounded / 1e4) as f32 != metres;
    let tenths =
        if is_moved_onto_millimetre { rounded + (exact - rounded).signum() } else { rounded };
    tenths / 1e4
}

/// Writes a world's positions as PedPy's text format. The columns are id, frame, and x, −z and height in metres, and the
/// frame is the tick. Buffer the writer.
#[derive(Clone, Debug, Default)]
pub struct Trajectories {
    /// Those who were in the last frame, by id.
    people: Vec<(u64, Handle)>,
    is_known: PerCharacter<bool>,
    last_id: u64,
    now: Positions,
}

impl Trajectories {
    /// Writes the header, for so many steps a second.
    pub fn write_header(mut writer: impl Write, tick_rate: f32) -> io::Result<()> {
        writeln!(writer, "# framerate: {tick_rate} fps\n# id frame x/m y/m z/m")
    }

    /// Writes everyone as one frame. Call it once before the first step, and then after each. People get ids from 1 as
    /// they are first seen, and no id is used again.
    pub fn write_frame(&mut self, writer: impl Write, world: &World) -> io::Result<()> {
        self.now.read(world);
        for &handle in &self.now.handles {
            if self.is_known.replace(handle, true).is_none() {
                self.last_id += 1;
                self.people.push((self.last_id, handle));
            }
        }
        let written = Self::write_frame_of(writer, world, self.people.iter().copied());
        self.people.retain(|person| world.contains(person.1));
        written
    }

    /// The same for people and ids of your own choice.
    ///
    /// Those who left in the last step are in the frame too, as PedPy counts no crossing in the last step of a track.
    pub fn write_frame_of(
        writer: impl Write,
        world: &World,
        people: impl IntoIterator<Item = (u64, Handle)>,
    ) -> io::Result<()> {
        ThinnedTrajectories::new(NonZeroU64::MIN).write(writer, world, people)
    }
}

/// The same format with one frame for every so many ticks, for people and ids of your own choice.
#[derive(Clone, Debug)]
pub struct ThinnedTrajectories {
    every: u64,
    /// The one that the last tick is at or before.
    frame: u64,
    /// The id and the last position of those who have left since the last frame.
    gone: BTreeMap<u64, [f32; 3]>,
}

/// Where one person is in one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TrackPoint {
    /// Who it is.
    pub id: u64,
    /// The frame.
    pub frame: u64,
    /// Its x, y and z, as the world has them.
    pub position: [f32; 3],
}

fn write_points(mut writer: impl Write, points: &[TrackPoint]) -> io::Result<()> {
    for &TrackPoint { id, frame, position: [x, y, z] } in points {
        writeln!(writer, "{id} {frame} {:.4} {:.4} {y:.4}", written(x), written(0.0 - z))?;
    }
    Ok(())
}

impl ThinnedTrajectories {
    /// Frame 1 is tick `every`.
    pub fn new(every: NonZeroU64) -> Self {
        Self { every: every.get(), frame: 0, gone: BTreeMap::new() }
    }

    /// Writes the header, for so many steps a second.
    pub fn write_header(&self, writer: impl Write, tick_rate: f32) -> io::Result<()> {
        Trajectories::write_header(writer, tick_rate / self.every as f32)
    }

    /// Call it once before the first step, and then after each. One who leaves between two frames is in the second,
    /// where it left.
    pub fn write(
        &mut self,
        writer: impl Write,
        world: &World,
        people: impl IntoIterator<Item = (u64, Handle)>,
    ) -> io::Result<()> {
        write_points(writer, &self.points(world, people))
    }

    /// Writes those who have left since the last frame. Call it after the last step.
    pub fn finish(&mut self, writer: impl Write) -> io::Result<()> {
        write_points(writer, &self.last_points())
    }

    /// In place of [`Self::write`]: the same rows, as numbers.
    pub fn points(
        &mut self,
        world: &World,
        people: impl IntoIterator<Item = (u64, Handle)>,
    ) -> Vec<TrackPoint> {
        let departures = Departures::of(world);
        self.frame = world.tick().div_ceil(self.every);
        let mut points = Vec::new();
        if !world.tick().is_multiple_of(self.every) {
            let departed = |(id, handle)| Some((id, departures.position(handle)?));
            self.gone.extend(people.into_iter().filter_map(departed));
            return points;
        }
        for (id, handle) in people {
            let present = world.status(handle).ok().map(|status| status.position);
            let position =
                present.or(departures.position(handle)).or_else(|| self.gone.remove(&id));
            points.extend(position.map(|position| TrackPoint { id, frame: self.frame, position }));
        }
        points.extend(self.last_points());
        points
    }

    /// The same for [`Self::finish`].
    pub fn last_points(&mut self) -> Vec<TrackPoint> {
        let gone = std::mem::take(&mut self.gone).into_iter();
        gone.map(|(id, position)| TrackPoint { id, frame: self.frame, position }).collect()
    }
}
