//! Teem's renderer inside a game's own frame: its device, its targets, its camera and its pass.

pub(crate) mod host;

use host::{Host, Outcome};
use teem::wgpu30::{Painter, Targets};
use teem::{Camera, Lighting, Poses, Scene, World};

/// Draws one frame.
pub(crate) fn draw(host: &Host, world: &World) -> Outcome<Vec<u8>> {
    // Keep these two from frame to frame.
    let mut painter =
        Painter::new(&host.device, &host.queue, Targets::new(host::COLOUR, host::DEPTH, 1))?;
    let mut poses = Poses::default();

    let [view, projection] = host::camera().map(|matrix| matrix.to_cols_array());
    let camera = Camera::from_matrices(view, projection)?;
    world.pose(&camera.view(host::SIZE, &Lighting::default()), &mut poses)?;
    let mut encoder = host.device.create_command_encoder(&Default::default());
    painter.prepare(&mut encoder, &Scene::new(&poses, camera), host::SIZE)?;
    // The game's own drawing would follow in the same pass, and share its depth.
    host.frame(encoder, |pass| painter.draw(pass))
}

fn main() -> Outcome<()> {
    let simulation = host::crowd()?;
    let pixels = draw(&Host::new()?, simulation.world())?;
    host::save(&pixels, "host_device.png")
}
