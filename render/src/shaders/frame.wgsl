// The camera and the light. Positions are relative to the eye, to keep their precision.

struct Frame {
    to_clip: mat4x4f,
    eye: vec3f,
    haze_distance: f32,
    // Scaled to reach the edges of the picture at one metre.
    right: vec3f,
    up: vec3f,
    forward: vec3f,
}

@group(0) @binding(0) var<uniform> frame: Frame;

const TO_SUN = vec3f(-0.36, 0.72, 0.593);
const SUN = vec3f(0.86, 0.79, 0.68);
const SKY_LIGHT = vec3f(0.42, 0.48, 0.58);
const BOUNCED_LIGHT = vec3f(0.27, 0.24, 0.2);
const HORIZON = vec3f(0.68, 0.75, 0.83);

// The colour that reaches the eye from a matt surface.
fn shade(colour: vec3f, normal: vec3f, position: vec3f) -> vec3f {
    let ambient = mix(BOUNCED_LIGHT, SKY_LIGHT, 0.5 + 0.5 * normal.y);
    let lit = colour * (ambient + SUN * max(dot(normal, TO_SUN), 0.0));
    return mix(lit, HORIZON, haze(position));
}

fn haze(position: vec3f) -> f32 {
    let depth = length(position) / frame.haze_distance;
    return 1.0 - exp(-depth * sqrt(depth));
}

