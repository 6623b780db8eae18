// The sky, endless paving, and a soft shadow under each character.

struct Flat {
    @builtin(position) clip: vec4f,
    @location(0) point: vec3f,
}

const ZENITH = vec3f(0.25, 0.43, 0.78);
const PAVING = vec3f(0.3, 0.295, 0.275);

@vertex
fn backdrop_vertex(@builtin(vertex_index) index: u32) -> Flat {
    let corner = vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
    return Flat(vec4f(corner, 0.0, 1.0), frame.forward + frame.right * corner.x + frame.up * corner.y);
}

@fragment
fn backdrop_fragment(flat: Flat) -> @location(0) vec4f {
    let ray = normalize(flat.point);
    let position = ray * (max(frame.eye.y, 0.0) / max(-ray.y, 1e-6));
    // One slab a metre. The pattern fades out before it is finer than the pixels.
    let slab = position.xz + fract(frame.eye.xz / 64.0) * 64.0;
    let blur = fwidth(slab);
    let joint = (1.0 - smoothstep(vec2f(0.0), blur + 0.012, 0.5 - abs(fract(slab) - 0.5))) * 0.012 / (blur + 0.012);
    let tone = fract(sin(dot(floor(slab), vec2f(12.99, 78.23))) * 437.585) - 0.5;
    let detail = 1.0 - smoothstep(0.1, 0.6, max(blur.x, blur.y));
    let colour = PAVING * (1.0 + detail * (0.09 * tone - 0.5 * max(joint.x, joint.y)));

    let sky = mix(HORIZON, ZENITH, sqrt(max(ray.y, 0.0)));
    let sees_ground = ray.y < 0.0 && frame.eye.y > 0.0;
    return vec4f(select(sky, shade(colour, vec3f(0.0, 1.0, 0.0), position), sees_ground), 1.0);
}

@vertex
fn shadow_vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) character: u32) -> Flat {
    let instance = instances[character];
    let corner = vec2f(f32((0x16u >> index) & 1u), f32((0x34u >> index) & 1u)) * 2.0 - 1.0;
    let spread = vec3f(corner.x * 0.27, 0.0, corner.y * 0.33) * kind.height * instance.scale;
    let position = (instance.position - frame.eye) + rotate(instance.rotation, spread);
    return Flat(frame.to_clip * vec4f(position, 1.0), vec3f(corner, 1.0 - haze(position)));
}

@fragment
fn shadow_fragment(flat: Flat) -> @location(0) vec4f {
    let inside = 1.0 - smoothstep(0.1, 1.0, length(flat.point.xy));
    return vec4f(0.0, 0.005, 0.02, 0.6 * inside * flat.point.z);
}
