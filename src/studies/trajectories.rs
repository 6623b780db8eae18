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

fn write_row(mut writer: impl Write, id: u64, frame: u64, [x, y, z]: [f32; 3]) -> io::Result<()> {
    writeln!(writer, "{id} {frame} {:.4} {:.4} {y:.4}", written(x), written(0.0 - z))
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
        mut writer: impl Write,
        world: &World,
        people: impl IntoIterator<Item = (u64, Handle)>,
    ) -> io::Result<()> {
        let departures = Departures::of(world);
        let is_frame = world.tick().is_multiple_of(self.every);
        self.frame = world.tick().div_ceil(self.every);
        for (id, handle) in people {
            let departed = departures.position(handle);
            if !is_frame {
                self.gone.extend(departed.map(|position| (id, position)));
                continue;
            }
            let present = world.status(handle).ok().map(|status| status.position);
            if let Some(position) = present.or(departed).or_else(|| self.gone.remove(&id)) {
                write_row(&mut writer, id, self.frame, position)?;
            }
        }
        if is_frame { self.finish(writer) } else { Ok(()) }
    }

    /// Writes those who have left since the last frame. Call it after the last step.
    pub fn finish(&mut self, mut writer: impl Write) -> io::Result<()> {
        let mut gone = std::mem::take(&mut self.gone).into_iter();
        gone.try_for_each(|(id, position)| write_row(&mut writer, id, self.frame, position))
    }
}
