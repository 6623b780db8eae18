//! `StandardMaterial`, with a vertex shader that skins from Teem's poses.

use bevy::asset::uuid_handle;
use bevy::mesh::{MeshVertexAttribute, MeshVertexBufferLayoutRef, VertexFormat};
use bevy::pbr::{
    ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline,
};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AsBindGroup, Buffer, RenderPipelineDescriptor, SpecializedMeshPipelineError,
};
use bevy::shader::ShaderRef;
use teem::poses::{DYEING_WGSL, SKINNING_WGSL};

const SHADER: Handle<Shader> = uuid_handle!("7c1f5a52-3b0e-4d0c-9a57-6e2f0b8d41c3");

// With Bevy's own attributes for joints, it would choose its own skinning.
pub const JOINTS: MeshVertexAttribute =
    MeshVertexAttribute::new("Teem_Joints", 0x7EE4_0001, VertexFormat::Uint16x4);
pub const WEIGHTS: MeshVertexAttribute =
    MeshVertexAttribute::new("Teem_Weights", 0x7EE4_0002, VertexFormat::Float32x4);
/// Its copy and its dye, in 16 bits each; its part's bit; and the start and the end of its morphs.
pub const WORDS: MeshVertexAttribute =
    MeshVertexAttribute::new("Teem_Words", 0x7EE4_0003, VertexFormat::Uint32x4);

/// Where the shader takes each attribute, in every pass.
const LOCATIONS: [MeshVertexAttribute; 9] = [
    Mesh::ATTRIBUTE_POSITION,
    Mesh::ATTRIBUTE_NORMAL,
    Mesh::ATTRIBUTE_UV_0,
    Mesh::ATTRIBUTE_UV_1,
    Mesh::ATTRIBUTE_TANGENT,
    Mesh::ATTRIBUTE_COLOR,
    JOINTS,
    WEIGHTS,
    WORDS,
];

pub type CrowdMaterial = ExtendedMaterial<StandardMaterial, Skinning>;

/// A batch's buffers. `crowd.wgsl` says what each holds.
#[derive(Asset, AsBindGroup, TypePath, Clone)]
pub struct Skinning {
    #[storage(100, read_only, buffer, visibility(vertex))]
    pub frame: Buffer,
    #[storage(101, read_only, buffer, visibility(vertex))]
    pub joints: Buffer,
    #[storage(102, read_only, buffer, visibility(vertex))]
    pub sliders: Buffer,
    #[storage(103, read_only, buffer, visibility(vertex))]
    pub instances: Buffer,
    #[storage(104, read_only, buffer, visibility(vertex))]
    pub morphs: Buffer,
    #[uniform(105)]
    pub palette: [Vec4; teem::Character::PALETTE_SIZE],
}

impl MaterialExtension for Skinning {
    fn vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    /// Shadows are drawn by this too.
    fn prepass_vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn deferred_vertex_shader() -> ShaderRef {
        SHADER.into()
    }

    fn specialize(
        _: &MaterialExtensionPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        layout: &MeshVertexBufferLayoutRef,
        _: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let present =
            LOCATIONS.iter().zip(0..).filter(|(attribute, _)| layout.0.contains(attribute.id));
        let attributes: Vec<_> =
            present.map(|(attribute, location)| attribute.at_shader_location(location)).collect();
        descriptor.vertex.buffers = vec![layout.0.get_layout(&attributes)?];
        Ok(())
    }
}

pub fn plugin(app: &mut App) {
    let source = [include_str!("crowd.wgsl"), SKINNING_WGSL, DYEING_WGSL].concat();
    let shader = Shader::from_wgsl(source, "bevy_teem/crowd.wgsl");
    // Only an index can be stale, and this is a UUID.
    _ = app.world_mut().resource_mut::<Assets<Shader>>().insert(&SHADER, shader);
    app.add_plugins(MaterialPlugin::<CrowdMaterial>::default());
}
