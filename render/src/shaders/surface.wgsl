// Materials, on characters and on levels. Only the entries that are `tested` discard, as that turns early depth tests off.

struct Material {
    colour: vec4f,
    gloss: vec4f,
    emission: vec3f,
    cutoff: f32,
    metallic: f32,
    roughness: f32,
    specular: f32,
    // 0 with no texture.
    normal_scale: f32,
    occlusion_strength: f32,
    double_sided: f32,
    is_translucent: f32,
    // For each texture, the rows that take a vertex's two sets of coordinates to its u and to its v, and their offsets.
    placings: array<mat3x4f, 5>,
}

@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var colour_texture: texture_2d<f32>;
@group(1) @binding(2) var colour_sampler: sampler;
@group(1) @binding(3) var coat_texture: texture_2d<f32>;
@group(1) @binding(4) var coat_sampler: sampler;
@group(1) @binding(5) var normal_texture: texture_2d<f32>;
@group(1) @binding(6) var normal_sampler: sampler;
@group(1) @binding(7) var occlusion_texture: texture_2d<f32>;
@group(1) @binding(8) var occlusion_sampler: sampler;
@group(1) @binding(9) var emission_texture: texture_2d<f32>;
@group(1) @binding(10) var emission_sampler: sampler;

// Its joints mirror it.
const MIRRORED = 1u;
// It shows its own colour alone, and none of its material's.
const PAINTED = 2u;
const OF_LEVEL = 4u;
// What is translucent is drawn as solid from this alpha on, so that it hides what it should.
const OPAQUE = 0.98;
// What shows inside a solid that is cut open.
const SECTION = vec3f(0.11, 0.105, 0.1);

// Centroids keep values from being extrapolated past triangles that are smaller than a pixel.
struct Surface {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(perspective, centroid) position: vec3f,
    @location(1) @interpolate(perspective, centroid) normal: vec3f,
    @location(2) @interpolate(perspective, centroid) uvs: vec4f,
    @location(3) @interpolate(perspective, centroid) colour: vec4f,
    @location(4) @interpolate(flat) flags: u32,
}

fn has(surface: Surface, flag: u32) -> bool {
    return (surface.flags & flag) != 0u;
}

fn placed(surface: Surface, texture: u32) -> vec2f {
    let placing = material.placings[texture];
    return vec2f(dot(placing[0], surface.uvs), dot(placing[1], surface.uvs)) + placing[2].xy;
}

fn colour_of(surface: Surface) -> vec4f {
    let own = material.colour * textureSample(colour_texture, colour_sampler, placed(surface, 0u));
    return surface.colour * vec4f(select(own.rgb, vec3f(1.0), has(surface, PAINTED)), own.a);
}

fn is_outside(surface: Surface, front: bool) -> bool {
    return front != has(surface, MIRRORED);
}

fn normal_of(surface: Surface, front: bool) -> vec3f {
    return unit(surface.normal) * select(-1.0, 1.0, is_outside(surface, front));
}

// A level casts its shadow with the mesh that is seen.
fn slack_of(surface: Surface) -> f32 {
    return select(1.0, 0.2, has(surface, OF_LEVEL));
}

fn matt_light(surface: Surface, front: bool, colour: vec3f) -> vec3f {
    return shade_glossy(colour, material.gloss, normal_of(surface, front), surface.position, slack_of(surface));
}

// Tilts a normal by its texture. The tangents come from how the coordinates change across the pixel, so a mesh needs none.
fn bumped(surface: Surface, normal: vec3f) -> vec3f {
    let uv = placed(surface, 2u);
    let tilt = textureSample(normal_texture, normal_sampler, uv).xyz * 2.0 - 1.0;
    let steps = mat2x3f(dpdx(surface.position), dpdy(surface.position));
    let across = dpdx(uv);
    let down = dpdy(uv);
    let turn = sign(across.x * down.y - across.y * down.x);
    let along_u = steps * vec2f(down.y, -across.y) * turn;
    let along_v = steps * vec2f(-down.x, across.x) * turn;
    let in_plane = along_u - normal * dot(along_u, normal);
    let tangent = in_plane * inverseSqrt(max(dot(in_plane, in_plane), 1e-36));
    let side = cross(normal, tangent);
    let against_v = side * -sign(dot(side, along_v));
    return unit((tangent * tilt.x + against_v * tilt.y) * material.normal_scale + normal * max(tilt.z, 0.01));
}

fn full_light(surface: Surface, front: bool, colour: vec3f) -> vec3f {
    let own = select(1.0, 0.0, has(surface, PAINTED));
    let shares = textureSample(coat_texture, coat_sampler, placed(surface, 1u));
    let open = textureSample(occlusion_texture, occlusion_sampler, placed(surface, 3u)).r;
    let emission = textureSample(emission_texture, emission_sampler, placed(surface, 4u)).rgb;
    var normal = unit(surface.normal);
    if material.normal_scale != 0.0 {
        normal = bumped(surface, normal);
    }
    let coat = Coat(
        colour,
        own * material.metallic * shares.b,
        material.roughness * shares.g,
        own * material.specular,
        mix(1.0, open, material.occlusion_strength),
        own * material.emission * emission,
        normal * select(-1.0, 1.0, is_outside(surface, front)),
    );
    return shade_coat(coat, normal_of(surface, front), surface.position, slack_of(surface));
}

fn is_cut_away(surface: Surface) -> bool {
    return has(surface, OF_LEVEL) && surface.position.y > frame.cut;
}

fn is_back(surface: Surface, front: bool) -> bool {
    return !is_outside(surface, front) && material.double_sided == 0.0;
}

fn is_section(surface: Surface, front: bool) -> bool {
    return has(surface, OF_LEVEL) && frame.is_cut > 0.0 && is_back(surface, front);
}

fn is_hidden(surface: Surface, front: bool, alpha: f32) -> bool {
    let cutoff = select(material.cutoff, OPAQUE, material.is_translucent > 0.0);
    return alpha < cutoff || is_cut_away(surface) || (is_back(surface, front) && !is_section(surface, front));
}

fn tested_output(surface: Surface, front: bool, light: vec3f) -> vec4f {
    let section = SECTION * (frame.sky_light + frame.sunlight * frame.to_sun.y);
    return output(select(light, section, is_section(surface, front)));
}

@fragment
fn matt_fragment(surface: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    return output(matt_light(surface, front, colour_of(surface).rgb));
}

@fragment
fn full_fragment(surface: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    return output(full_light(surface, front, colour_of(surface).rgb));
}

@fragment
fn matt_tested_fragment(surface: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let colour = colour_of(surface);
    if is_hidden(surface, front, colour.a) {
        discard;
    }
    return tested_output(surface, front, matt_light(surface, front, colour.rgb));
}

@fragment
fn full_tested_fragment(surface: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let colour = colour_of(surface);
    // Before the discard, after which some devices have no derivatives.
    let light = full_light(surface, front, colour.rgb);
    if is_hidden(surface, front, colour.a) {
        discard;
    }
    return tested_output(surface, front, light);
}

@fragment
fn translucent_fragment(surface: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let colour = colour_of(surface);
    let light = full_light(surface, front, colour.rgb);
    let shows = colour.a < OPAQUE && !is_cut_away(surface) && !is_back(surface, front);
    return output(light) * select(0.0, saturate(colour.a), shows);
}

// What is translucent leaves holes in a pattern of four texels, which the reading of a map evens out.
@fragment
fn tested_caster_fragment(surface: Surface) {
    let texel = vec2u(surface.clip.xy) & vec2u(1u);
    let pattern = (f32(((texel.x ^ texel.y) << 1u) | texel.y) + 0.5) / 4.0;
    if colour_of(surface).a < select(material.cutoff, pattern, material.is_translucent > 0.0) || is_cut_away(surface) {
        discard;
    }
}
