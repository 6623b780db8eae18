// Skinned characters.

struct Material {
    colour: vec4f,
    cutoff: f32,
    double_sided: f32,
}

@group(2) @binding(0) var<uniform> material: Material;
@group(2) @binding(1) var colour_texture: texture_2d<f32>;
@group(2) @binding(2) var colour_sampler: sampler;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) joints: vec4u,
    @location(4) weights: vec4f,
    @location(5) colour: vec4f,
    @location(6) dye: u32,
}

// Centroids keep values from being extrapolated past triangles that are smaller than a pixel.
struct Surface {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(perspective, centroid) position: vec3f,
    // The last component is negative where the joints mirror the mesh.
    @location(1) @interpolate(perspective, centroid) normal: vec4f,
    @location(2) @interpolate(perspective, centroid) uv: vec2f,
    @location(3) @interpolate(perspective, centroid) colour: vec4f,
}

fn choose_colour(dye: u32, variation: u32) -> vec3f {
    let shift = u32(kind.dyes[dye * 16u].w);
    return kind.dyes[dye * 16u + ((variation >> shift) & 15u)].rgb;
}

fn dye_colour(dye: u32, variation: u32) -> vec3f {
    if dye == 0u {
        return vec3f(1.0);
    }
    let colour = choose_colour(dye - 1u, variation);
    return select(colour, choose_colour(0u, variation), colour.r < 0.0);
}

@vertex
fn character_vertex(vertex: Vertex, @builtin(instance_index) character: u32, @builtin(vertex_index) index: u32) -> Surface {
    let instance = instances[character];
    let skin = blend_joints(character, vertex.joints, vertex.weights);
    let morph = blend_morphs(character, index);
    let local = vec4f(vertex.position + morph[0], 1.0) * skin;
    let position = (instance.position - frame.eye) + rotate(instance.rotation, local) * instance.scale;

    // The cofactors are the inverse transpose times the determinant.
    let cofactors = mat3x3f(
        cross(skin[1].xyz, skin[2].xyz),
        cross(skin[2].xyz, skin[0].xyz),
        cross(skin[0].xyz, skin[1].xyz),
    );
    let handedness = select(1.0, -1.0, dot(skin[0].xyz, cofactors[0]) < 0.0);
    let normal = rotate(instance.rotation, normalize((vertex.normal + morph[1]) * cofactors)) * handedness;

    let colour = material.colour * vertex.colour * vec4f(dye_colour(vertex.dye, instance.variation), 1.0);
    return Surface(frame.to_clip * vec4f(position, 1.0), position, vec4f(normal, handedness), vertex.uv, colour);
}

@fragment
fn solid_fragment(surface: Surface) -> @location(0) vec4f {
    let colour = surface.colour * textureSample(colour_texture, colour_sampler, surface.uv);
    return vec4f(shade(colour.rgb, normalize(surface.normal.xyz), surface.position), 1.0);
}

@fragment
fn careful_fragment(surface: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let colour = surface.colour * textureSample(colour_texture, colour_sampler, surface.uv);
    let outside = front == (surface.normal.w > 0.0);
    if colour.a < material.cutoff || (!outside && material.double_sided == 0.0) {
        discard;
    }
    let normal = normalize(surface.normal.xyz) * select(-1.0, 1.0, outside);
    return vec4f(shade(colour.rgb, normal, surface.position), 1.0);
}

