// The camera and the light. Positions are relative to the eye, to keep their precision.

struct Frame {
    to_clip: mat4x4f,
    to_shadow: array<mat4x4f, 3>,
    // Metres across a texel of each shadow map.
    texels: vec3f,
    // 0 with no shadows.
    shadow_distance: f32,
    eye: vec3f,
    haze_distance: f32,
    // These two reach the edges of the picture at one metre.
    right: vec3f,
    ground_height: f32,
    up: vec3f,
    // The size of a pixel at one metre.
    pixel: f32,
    forward: vec3f,
    has_level: f32,
    to_sun: vec3f,
    encodes: f32,
    sunlight: vec3f,
    sky_light: vec3f,
    ground_light: vec3f,
    zenith: vec3f,
    horizon: vec3f,
    // The middle and the half-size of the part of the picture that is drawn, in clip space.
    crop: vec4f,
}

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var shadow_maps: texture_depth_2d_array;
@group(0) @binding(2) var shadow_sampler: sampler_comparison;

// 1 where the shadow maps count, falling to 0 at their end.
fn mapped(position: vec3f) -> f32 {
    return saturate((frame.shadow_distance - length(position)) / max(0.2 * frame.shadow_distance, 1e-6));
}

// How much of the sun reaches a point. What casts a shadow on itself may do so with a mesh that is `slack` pixels off.
fn sunshine(position: vec3f, normal: vec3f, slack: f32) -> f32 {
    let share = mapped(position);
    if share == 0.0 {
        return 1.0;
    }
    // The finest map that has it.
    var cascade = 2;
    for (var finer = 1; finer >= 0; finer--) {
        let place = (frame.to_shadow[finer] * vec4f(position, 1.0)).xyz;
        cascade = select(cascade, finer, max(abs(place.x), abs(place.y)) < 0.99 && place.z > 0.0);
    }
    let lift = (0.5 + 0.7 * slack) * frame.texels[cascade] + slack * frame.pixel * length(position);
    let place = (frame.to_shadow[cascade] * vec4f(position + (normal + 0.5 * frame.to_sun) * lift, 1.0)).xyz;
    let middle = place.xy * vec2f(0.5, -0.5) + 0.5;
    var sum = 0.0;
    for (var tap = 0u; tap < 4u; tap++) {
        let offset = (vec2f(f32(tap & 1u), f32(tap >> 1u)) - 0.5) / f32(textureDimensions(shadow_maps).x);
        sum += textureSampleCompareLevel(shadow_maps, shadow_sampler, middle + offset, cascade, place.z);
    }
    return mix(1.0, sum / 4.0, select(0.0, share, max(abs(place.x), abs(place.y)) < 1.0));
}

fn haze(position: vec3f) -> f32 {
    let depth = length(position) / frame.haze_distance;
    return 1.0 - exp(-depth * sqrt(depth));
}

// The light that reaches the eye from a surface. `gloss` is the colour of its highlight, and then its exponent.
fn shade_glossy(colour: vec3f, gloss: vec4f, normal: vec3f, position: vec3f, slack: f32) -> vec3f {
    var light = colour * mix(frame.ground_light, frame.sky_light, 0.5 + 0.5 * normal.y);
    let facing = dot(normal, frame.to_sun);
    if facing > 0.0 {
        var share = colour * facing;
        if gloss.w > 0.0 {
            let halfway = normalize(frame.to_sun - normalize(position));
            share += gloss.rgb * pow(max(dot(normal, halfway), 1e-4), gloss.w) * saturate(8.0 * facing);
        }
        light += frame.sunlight * share * sunshine(position, normal, slack);
    }
    return mix(light, frame.horizon, haze(position));
}

// The same for a matt one.
fn shade(colour: vec3f, normal: vec3f, position: vec3f, slack: f32) -> vec3f {
    return shade_glossy(colour, vec4f(0.0), normal, position, slack);
}

// An opaque colour, as the target takes it.
fn output(light: vec3f) -> vec4f {
    let coded = select(1.055 * pow(max(light, vec3f(1e-6)), vec3f(1.0 / 2.4)) - 0.055, 12.92 * light, light < vec3f(0.0031308));
    return vec4f(select(light, coded, frame.encodes > 0.0), 1.0);
}

// From -1 to 1, for a strip of four vertices.
fn quad_corner(index: u32) -> vec2f {
    return vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0 - 1.0;
}

// A place that is never drawn.
const NOWHERE = vec4f(2.0, 2.0, 2.0, 1.0);
