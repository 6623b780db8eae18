//! The crowd's shadows on a game's own ground, in two ways.

pub(crate) mod host;

use host::{Host, Outcome};
use teem::wgpu30::{Painter, Targets, shadows_wgsl, wgpu};
use teem::{Camera, Lighting, Poses, Scene, World};

/// A lawn. `SUNSHINE` is how much of the sun reaches a point, and `TO_CLIP` the game's camera.
const LAWN: &str = "
struct Lawn {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Lawn {
    let corner = vec2f(f32(index & 1u), f32(index >> 1u)) * 800.0 - 200.0;
    let position = vec3f(corner.x, 0.0, corner.y);
    return Lawn(TO_CLIP * vec4f(position, 1.0), position);
}

@fragment
fn fragment(lawn: Lawn) -> @location(0) vec4f {
    return vec4f(vec3f(0.15, 0.35, 0.1) * (0.35 + 0.65 * SUNSHINE), 1.0);
}";

fn lawn(host: &Host, painter: &Painter, sunshine: &str) -> wgpu::RenderPipeline {
    let [view, projection] = host::camera();
    let numbers = (projection * view).to_cols_array().map(|number| format!("{number:?}"));
    let to_clip = format!("mat4x4f({})", numbers.join(", "));
    let source = shadows_wgsl(0) + &LAWN.replace("SUNSHINE", sunshine).replace("TO_CLIP", &to_clip);
    let module = &host.device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    });
    let layout = host.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(painter.shadow_layout())],
        ..Default::default()
    });
    host.pipeline(module, Some(&layout), &[])
}

/// Draws one frame.
pub(crate) fn draw(host: &Host, world: &World, has_own_shader: bool) -> Outcome<Vec<u8>> {
    let mut painter =
        Painter::new(&host.device, &host.queue, Targets::new(host::COLOUR, host::DEPTH, 1))?;
    let [view, projection] = host::camera().map(|matrix| matrix.to_cols_array());
    let camera = Camera::from_matrices(view, projection)?;
    let mut poses = Poses::default();
    world.pose(&camera.view(host::SIZE, &Lighting::default()), &mut poses)?;

    let mut scene = Scene::new(&poses, camera);
    scene.backdrop = false;
    let lawn = if has_own_shader {
        // Ground of any shape asks in its own shader.
        lawn(host, &painter, "teem_sunshine(lawn.position, vec3f(0.0, 1.0, 0.0))")
    } else {
        // Level ground needs only its height.
        scene.shadow_plane = Some(0.0);
        lawn(host, &painter, "1.0")
    };
    let mut encoder = host.device.create_command_encoder(&Default::default());
    painter.prepare(&mut encoder, &scene, host::SIZE)?;
    host.frame(encoder, |pass| {
        pass.set_pipeline(&lawn);
        pass.set_bind_group(0, painter.shadow_group(), &[]);
        pass.draw(0..3, 0..1);
        painter.draw(pass);
    })
}

fn main() -> Outcome<()> {
    let simulation = host::crowd()?;
    let pixels = draw(&Host::new()?, simulation.world(), true)?;
    host::save(&pixels, "host_ground.png")
}
