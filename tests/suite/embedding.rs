//! The examples of drawing in a host's own frame.

#![expect(
    dead_code,
    clippy::duplicate_mod,
    reason = "each example has a main, and the host's module"
)]

#[path = "../../examples/host_device.rs"]
mod host_device;
#[path = "../../examples/host_ground.rs"]
pub mod host_ground;
#[path = "../../examples/host_renderer.rs"]
mod host_renderer;

use teem::wgpu30::{Painter, Targets, wgpu};
use teem::{Camera, Poses, RenderError, Scene, World};

#[test]
#[ignore = "needs a graphics adapter"]
fn a_host_s_own_renderer_and_ours_on_its_device_put_a_character_in_the_same_pixels() {
    let simulation = crate::start("[[group]]\npositions = [[2, 6]]\ntint = '#000000'");
    let host = host_device::host::Host::new().unwrap();
    let world = simulation.world();
    let ours = host_device::draw(&host, world).unwrap();
    let theirs = host_renderer::draw(&host_renderer::host::Host::new().unwrap(), world).unwrap();
    let covered = || {
        ours.chunks(4)
            .zip(theirs.chunks(4))
            .map(|(ours, theirs)| (ours[2] < 30, theirs != [255; 4]))
    };
    let both = covered().filter(|pair| pair.0 && pair.1).count();
    let either = covered().filter(|pair| pair.0 || pair.1).count();
    assert!(both > 3000 && both > either * 95 / 100, "{both} of {either}");

    let [view, projection] = host_device::host::camera().map(|matrix| matrix.to_cols_array());
    let camera = Camera::from_matrices(view, projection).unwrap();
    let targets = Targets::new(host_device::host::COLOUR, host_device::host::DEPTH, 1);
    let mut painter = Painter::new(&host.device, &host.queue, targets.reversed_depth()).unwrap();
    let mut encoder = host.device.create_command_encoder(&Default::default());
    assert!(matches!(
        painter.prepare(&mut encoder, &Scene::new(&Poses::default(), camera), [9; 2]),
        Err(RenderError::Invalid(_))
    ));
    assert!(
        Painter::new(
            &host.device,
            &host.queue,
            Targets::new(wgpu::TextureFormat::R8Uint, host_device::host::DEPTH, 3)
        )
        .is_err()
    );
    assert!(
        Camera::from_matrices([0.0; 16], projection).is_err()
            && Camera::framing(&World::default()).eye[1] > 0.0
    );
}
