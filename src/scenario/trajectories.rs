//! Where everyone is, in the text format that PedPy loads.

use std::io::{self, Write};

use super::Simulation;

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

impl Simulation {
    /// Where each of [`Self::handles`] is, if it is in the world.
    pub fn positions(&self) -> impl Iterator<Item = Option<[f32; 3]>> {
        self.handles()
            .iter()
            .map(|&handle| self.world().status(handle).ok().map(|status| status.position))
    }

    /// Writes the header of PedPy's text format.
    pub fn write_trajectory_header(&self, mut writer: impl Write) -> io::Result<()> {
        writeln!(writer, "# framerate: {} fps\n# id frame x/m y/m z/m", self.scenario.tick_rate())
    }

    /// Writes everyone's position now as one frame of that format. The columns are id, frame, and x, −z and
    /// height in metres. Buffer the writer.
    ///
    /// Those who left in the last step are in it too, as PedPy counts no crossing in the last step of a track.
    pub fn write_trajectory_frame(&self, mut writer: impl Write) -> io::Result<()> {
        let frame = self.world().tick();
        for ((position, handle), id) in self.positions().zip(self.handles()).zip(1..) {
            let departure = || {
                let index = self.departures.binary_search_by_key(handle, |departure| departure.0);
                Some(self.departures[index.ok()?].1)
            };
            let Some([x, y, z]) = position.or_else(departure) else { continue };
            writeln!(writer, "{id} {frame} {:.4} {:.4} {y:.4}", written(x), written(0.0 - z))?;
        }
        Ok(())
    }
}
