//! Pictures at their limits.

use teem::wgpu30::{Painter, Targets, wgpu};
use teem::{Camera, Character, Model, Poses, RenderError, Renderer, Scene, Spawn};

use crate::render::{as_it_is, posed};

fn camera() -> Camera {
    Camera::new([0.0, 1.0, 5.0], [0.0, 1.0, 0.0])
}

/// A host's device, and a painter on it.
fn host(required_limits: wgpu::Limits) -> (wgpu::Device, Painter) {
    let adapter =
        pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()));
    let wanted = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.unwrap().request_device(&wanted)).unwrap();
    let targets =
        Targets::new(wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureFormat::Depth32Float, 1);
    let painter = Painter::new(&device, &queue, targets).unwrap();
    (device, painter)
}

#[test]
fn a_projection_that_is_not_finite_is_refused() {
    let view = glam::Mat4::IDENTITY.to_cols_array();
    let mut projection = view;
    projection[11] = -1.0;
    assert!(Camera::from_matrices(view, projection).is_ok());
    projection[10] = f32::NAN;
    assert!(Camera::from_matrices(view, projection).is_err());
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_mesh_too_large_for_a_host_s_device_is_an_error() {
    const LIMIT: usize = 16 << 20;
    let (device, mut painter) =
        host(wgpu::Limits { max_buffer_size: LIMIT as u64, ..Default::default() });
    let mut model = teem_animation::model::data(&Model::person()).clone();
    let vertices = &mut model.parts[0].vertices;
    vertices.resize(LIMIT / size_of::<teem::Vertex>() + 1, vertices[0]);
    let [large, small] =
        [as_it_is(&model.finish().unwrap()), Character::person()].map(|character| {
            let poses = posed(&character, [Spawn::at([0.0; 3])], 0);
            let mut encoder = device.create_command_encoder(&Default::default());
            painter.prepare(&mut encoder, &Scene::new(&poses, camera()), [9; 2])
        });
    assert!(matches!(large, Err(RenderError::Invalid(_))) && small.is_ok());
}

/// The device has wgpu's default handler, which panics at any error that reaches it.
#[test]
#[ignore = "needs a graphics adapter"]
fn a_new_character_and_level_on_a_lost_device_are_an_error_and_no_panic() {
    let (device, mut painter) = host(wgpu::Limits::default());
    let mut encoder = device.create_command_encoder(&Default::default());
    device.destroy();
    let simulation = crate::open("scenarios/goslings.toml");
    let poses = posed(&Character::person(), [Spawn::at([0.0; 3])], 0);
    let mut scene = Scene::new(&poses, camera());
    scene.level = simulation.world().level();
    for _ in 0..2 {
        assert!(matches!(painter.prepare(&mut encoder, &scene, [9; 2]), Err(RenderError::Lost(_))));
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_png_that_loses_its_last_byte_is_an_error() {
    let nobody = Poses::default();
    let picture = Renderer::new().unwrap().render(&Scene::new(&nobody, camera()), [9; 2]).unwrap();
    let mut bytes = Vec::new();
    picture.write_png(&mut bytes).unwrap();
    assert!(picture.write_png(&mut bytes[1..]).is_err());
}
