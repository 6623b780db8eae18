// The camera and the target. Positions are relative to the eye, to keep their precision.

struct Frame {
    to_clip: mat4x4f,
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
    maps_tones: f32,
    sky_light: vec3f,
    // The height, from the eye, above which a level is cut away.
    cut: f32,
    ground_light: vec3f,
    is_cut: f32,
    zenith: vec3f,
    // The height of the host's ground, from the eye.
    shadow_plane: f32,
    horizon: vec3f,
    // The middle and the half-size of the part of the picture that is drawn, in clip space.
    crop: vec4f,
}

@group(0) @binding(3) var<uniform> frame: Frame;

// A place that is never drawn.
const NOWHERE = vec4f(2.0, 2.0, 2.0, 1.0);
// Light up to this is shown as it is.
const KNEE = 0.72;
// How much must be cut off a colour for it to go half way to white.
const BLEACHING = 5.0;

// Fits bright light into the picture with its hue, which clipping each channel would change.
fn map_tones(light: vec3f) -> vec3f {
    let peak = max(light.r, max(light.g, light.b));
    let excess = max(peak - KNEE, 0.0) * frame.maps_tones;
    let lost = excess * excess / (excess + 1.0 - KNEE);
    let shown = peak - lost;
    return mix(light * (shown / max(peak, 1e-6)), vec3f(shown), lost / (lost + BLEACHING));
}

// An opaque colour of a picture that is finished already, as the target takes it.
fn encode(colour: vec3f) -> vec4f {
    if frame.encodes == 0.0 {
        return vec4f(colour, 1.0);
    }
    let coded = 1.055 * pow(max(colour, vec3f(1e-6)), vec3f(1.0 / 2.4)) - 0.055;
    return vec4f(select(coded, 12.92 * colour, colour < vec3f(0.0031308)), 1.0);
}

// The same for light.
fn output(light: vec3f) -> vec4f {
    return encode(map_tones(light));
}

// From -1 to 1, for a strip of four vertices.
fn quad_corner(index: u32) -> vec2f {
    return vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0 - 1.0;
}

// From 0 to 1, for two triangles.
fn pair_corner(index: u32) -> vec2f {
    return vec2f(f32((0x32u >> index) & 1u), f32((0x2Cu >> index) & 1u));
}

// A coarse mesh can have opposite normals on one triangle.
fn unit(normal: vec3f) -> vec3f {
    return normal * inverseSqrt(max(dot(normal, normal), 1e-6));
}
