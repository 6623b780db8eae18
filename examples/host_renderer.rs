//! A game's own renderer, which takes only the pose buffer, the meshes and the WGSL that skins them.

pub(crate) mod host;

use host::{Host, Outcome};
use teem::wgpu30::wgpu::util::{BufferInitDescriptor, DeviceExt};
use teem::wgpu30::wgpu::{self, BufferUsages};
use teem::{PoseBatch, Poses, Vertex, View, World};

const SHADER: &str = "
struct Settings { to_clip: mat4x4f, joint_count: vec4u }
@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<storage, read> instances: array<TeemInstance>;
@group(0) @binding(2) var<storage, read> teem_joints: array<mat3x4f>;

struct Surface { @builtin(position) clip: vec4f, @location(0) normal: vec3f }

@vertex
fn vertex(
    @builtin(instance_index) index: u32,
    @location(0) position: vec3f, @location(1) normal: vec3f, @location(3) joints: vec4u, @location(4) weights: vec4f,
) -> Surface {
    let skin = teem_skin(index * settings.joint_count.x, joints, weights);
    let place = teem_position(instances[index], skin, position, vec3f(0.0));
    return Surface(settings.to_clip * vec4f(place, 1.0), teem_normal(instances[index], skin, normal).xyz);
}

@fragment
fn fragment(surface: Surface) -> @location(0) vec4f {
    return vec4f(0.3 + 0.3 * normalize(surface.normal), 1.0);
}";

fn pipeline(host: &Host) -> wgpu::RenderPipeline {
    let source = wgpu::ShaderSource::Wgsl([teem::SKINNING_WGSL, SHADER].concat().into());
    let module =
        &host.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let attributes = &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Uint16x4, 4 => Float32x4];
    let buffers = &[Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<Vertex>() as u64,
        step_mode: Default::default(),
        attributes,
    })];
    host.pipeline(module, None, buffers)
}

fn buffer(host: &Host, usage: BufferUsages, contents: &[u8]) -> wgpu::Buffer {
    host.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
}

/// The shader's three bindings, for one kind of character.
fn bindings(host: &Host, pipeline: &wgpu::RenderPipeline, batch: &PoseBatch) -> wgpu::BindGroup {
    let [view, projection] = host::camera();
    let to_clip = projection * view;
    let joint_count = [batch.character().joint_count() as u32; 4];
    let settings = [bytemuck::bytes_of(&to_clip), bytemuck::bytes_of(&joint_count)].concat();
    let settings = buffer(host, BufferUsages::UNIFORM, &settings);
    let instances = buffer(host, BufferUsages::STORAGE, bytemuck::cast_slice(batch.instances()));
    let joints = buffer(host, BufferUsages::STORAGE, bytemuck::cast_slice(batch.joints()));
    host.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[
            wgpu::BindGroupEntry { binding: 0, resource: settings.as_entire_binding() },
            wgpu::BindGroupEntry { binding: 1, resource: instances.as_entire_binding() },
            wgpu::BindGroupEntry { binding: 2, resource: joints.as_entire_binding() },
        ],
    })
}

/// Draws one frame. A game would keep the pipeline, the meshes and the buffers.
pub(crate) fn draw(host: &Host, world: &World) -> Outcome<Vec<u8>> {
    let view = View::camera(host::EYE, host::TARGET, host::FIELD_OF_VIEW, host::SIZE);
    let mut poses = Poses::default();
    world.pose(&view, &mut poses)?;

    let pipeline = pipeline(host);
    let encoder = host.device.create_command_encoder(&Default::default());
    host.frame(encoder, |pass| {
        pass.set_pipeline(&pipeline);
        for batch in poses.batches() {
            pass.set_bind_group(0, &bindings(host, &pipeline, batch), &[]);
            let instance_count = batch.instances().len() as u32;
            for part in batch.character().parts() {
                let vertices =
                    buffer(host, BufferUsages::VERTEX, bytemuck::cast_slice(part.vertices));
                let indices = buffer(host, BufferUsages::INDEX, bytemuck::cast_slice(part.indices));
                pass.set_vertex_buffer(0, vertices.slice(..));
                pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
                pass.draw_indexed(0..part.indices.len() as u32, 0, 0..instance_count);
            }
        }
    })
}

fn main() -> Outcome<()> {
    let simulation = host::crowd()?;
    let pixels = draw(&Host::new()?, simulation.world())?;
    host::save(&pixels, "host_renderer.png")
}
