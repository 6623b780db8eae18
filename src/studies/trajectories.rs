//! Where everyone is, in the text format that PedPy loads.

use std::io::{self, Write};

use super::per_character::{PerCharacter, Positions};
use crate::{Event, Handle, World};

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
        mut writer: impl Write,
        world: &World,
        people: impl IntoIterator<Item = (u64, Handle)>,
    ) -> io::Result<()> {
        let departure = |event: &Event| match *event {
            Event::Left { character, position, .. }
            | Event::Despawned { character, position, .. } => Some((character, position)),
            _ => None,
        };
        let mut departures: Vec<_> = world.events().iter().filter_map(departure).collect();
        departures.sort_unstable_by_key(|departure| departure.0);
        let frame = world.tick();
        for (id, handle) in people {
            let departed = || {
                let index =
                    departures.binary_search_by_key(&handle, |departure| departure.0).ok()?;
                Some(departures[index].1)
            };
            let present = world.status(handle).ok().map(|status| status.position);
            if let Some([x, y, z]) = present.or_else(departed) {
                writeln!(writer, "{id} {frame} {:.4} {:.4} {y:.4}", written(x), written(0.0 - z))?;
            }
        }
        Ok(())
    }
}
