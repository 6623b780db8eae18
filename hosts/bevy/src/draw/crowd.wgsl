// Puts each copy of a mesh where its member is, in every pass. Teem's skinning and dyeing follow it.

#import bevy_pbr::{mesh_functions::get_tag, view_transformations::position_world_to_clip}
#ifdef PREPASS_PIPELINE
#import bevy_pbr::prepass_io::VertexOutput
#else
#import bevy_pbr::forward_io::VertexOutput
#endif

// One who is drawn: its instance and its pose, and the same in the last frame.
struct Entry {
    instance: u32,
    pose: u32,
    past_instance: u32,
    past_pose: u32,
}

struct Frame {
    joint_count: u32,
    slider_count: u32,
    // For each list, its first entry and how many it has.
    lists: array<vec2u, 13>,
    entries: array<Entry>,
}

// What one slider does to one vertex.
struct Morph {
    position: vec3f,
    slider: u32,
    normal: vec3f,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<storage, read> frame: Frame;
@group(#{MATERIAL_BIND_GROUP}) @binding(101) var<storage, read> teem_joints: array<mat3x4f>;
@group(#{MATERIAL_BIND_GROUP}) @binding(102) var<storage, read> sliders: array<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(103) var<storage, read> instances: array<TeemInstance>;
@group(#{MATERIAL_BIND_GROUP}) @binding(104) var<storage, read> morphs: array<Morph>;
@group(#{MATERIAL_BIND_GROUP}) @binding(105) var<uniform> teem_palette: array<vec4f, 272>;

struct Vertex {
    @builtin(instance_index) entity: u32,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
#ifdef VERTEX_UVS_A
    @location(2) uv: vec2f,
#endif
#ifdef VERTEX_UVS_B
    @location(3) uv_b: vec2f,
#endif
#ifdef VERTEX_TANGENTS
    @location(4) tangent: vec4f,
#endif
    @location(5) colour: vec4f,
    @location(6) joints: vec4u,
    @location(7) weights: vec4f,
    @location(8) words: vec4u,
}

// A vertex's position and its normal, with a pose's sliders.
fn morphed(vertex: Vertex, pose: u32) -> mat2x3f {
    var sum = mat2x3f(vertex.position, vertex.normal);
    for (var index = vertex.words.z; index < vertex.words.w; index++) {
        let morph = morphs[index];
        sum += mat2x3f(morph.position, morph.normal) * sliders[pose * frame.slider_count + morph.slider];
    }
    return sum;
}

@vertex
fn vertex(vertex: Vertex) -> VertexOutput {
    var out: VertexOutput;
    // Triangles that are all at this point are not drawn.
    out.position = vec4f(2.0, 2.0, 2.0, 1.0);

    // The tag has its list in its lowest four bits, and above them the place of the first copy in that list.
    let tag = get_tag(vertex.entity);
    let list = frame.lists[tag & 15u];
    let place = (tag >> 4u) + (vertex.words.x >> 16u);
    if place >= list.y {
        return out;
    }
    let entry = frame.entries[list.x + place];
    let member = instances[entry.instance];
    if (member.hidden_parts & vertex.words.y) != 0u {
        return out;
    }

    let shape = morphed(vertex, entry.pose);
    let skin = teem_skin(entry.pose * frame.joint_count, vertex.joints, vertex.weights);
    out.world_position = vec4f(teem_position(member, skin, shape[0], vec3f(0.0)), 1.0);
    out.position = position_world_to_clip(out.world_position.xyz);
    out.color = vertex.colour * vec4f(teem_dye(vertex.words.x & 0xFFFFu, member.variation, member.tint), 1.0);
#ifdef VERTEX_UVS_A
    out.uv = vertex.uv;
#endif
#ifdef VERTEX_UVS_B
    out.uv_b = vertex.uv_b;
#endif
#ifdef VERTEX_OUTPUT_INSTANCE_INDEX
    out.instance_index = vertex.entity;
#endif

    let normal = teem_normal(member, skin, shape[1]);
#ifdef PREPASS_PIPELINE
#ifdef NORMAL_PREPASS_OR_DEFERRED_PREPASS
    out.world_normal = normal.xyz;
#endif
#else
    out.world_normal = normal.xyz;
#endif
#ifdef VERTEX_TANGENTS
    let tangent = teem_rotate(member.rotation, vec4f(vertex.tangent.xyz, 0.0) * skin);
    out.world_tangent = vec4f(normalize(tangent), vertex.tangent.w * normal.w);
#endif

#ifdef PREPASS_PIPELINE
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    out.unclipped_depth = out.position.z;
    out.position.z = min(out.position.z, 1.0);
#endif
#ifdef MOTION_VECTOR_PREPASS
    let past_skin = teem_skin(entry.past_pose * frame.joint_count, vertex.joints, vertex.weights);
    let past_shape = morphed(vertex, entry.past_pose);
    out.previous_world_position = vec4f(teem_position(instances[entry.past_instance], past_skin, past_shape[0], vec3f(0.0)), 1.0);
#endif
#endif
    return out;
}

