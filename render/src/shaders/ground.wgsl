// The sky, the endless ground, and levels that have no materials.

struct Backdrop {
    @builtin(position) clip: vec4f,
    @location(0) ray: vec3f,
}

const PAVING = vec3f(0.27, 0.265, 0.245);
const MEADOW = vec3f(0.14, 0.19, 0.08);

fn noise(cell: vec2f) -> f32 {
    let whole = bitcast<vec2u>(vec2i(floor(cell))) & vec2u(63u);
    let mixed = ((whole.x * 1597334677u) ^ (whole.y * 3812015801u)) * 1597334677u;
    return f32(mixed >> 16u) / 65535.0 - 0.5;
}

// What multiplies the colour of the ground: slabs of a metre, or soft patches. Both fade out before they are finer than the pixels.
fn pattern(position: vec3f, paved: f32) -> f32 {
    let point = position.xz + fract(frame.eye.xz / 64.0) * 64.0;
    let blur = fwidth(point);
    let joint = (1.0 - smoothstep(vec2f(0.0), blur + 0.012, 0.5 - abs(fract(point) - 0.5))) * 0.012 / (blur + 0.012);
    let tone = noise(point);
    let across = smoothstep(vec2f(0.0), vec2f(1.0), fract(point));
    let near = mix(tone, noise(point + vec2f(1.0, 0.0)), across.x);
    let far = mix(noise(point + vec2f(0.0, 1.0)), noise(point + 1.0), across.x);
    let detail = 1.0 - smoothstep(0.1, 0.6, max(blur.x, blur.y));
    return 1.0 + detail * mix(0.16 * mix(near, far, across.y), 0.12 * tone - 0.5 * max(joint.x, joint.y), paved);
}

@vertex
fn backdrop_vertex(@builtin(vertex_index) index: u32) -> Backdrop {
    let corner = quad_corner(index) * 2.0 + 1.0;
    return Backdrop(vec4f(corner, 0.0, 1.0), frame.forward + frame.right * corner.x + frame.up * corner.y);
}

@fragment
fn backdrop_fragment(backdrop: Backdrop) -> @location(0) vec4f {
    let ray = normalize(backdrop.ray);
    let height = frame.eye.y - frame.ground_height;
    let position = ray * (max(height, 0.0) / max(-ray.y, 1e-6));
    let ground = mix(PAVING, MEADOW, frame.has_level) * pattern(position, 1.0 - frame.has_level);
    if ray.y < 0.0 && height > 0.0 {
        return output(shade(ground, vec3f(0.0, 1.0, 0.0), position, 0.0));
    }
    let nearness = max(dot(ray, frame.to_sun), 0.0);
    let glare = 0.25 * pow(nearness, 24.0) * smoothstep(0.0, 0.1, ray.y) + 4.0 * smoothstep(0.9997, 0.9998, nearness);
    return output(sky_colour(ray) + frame.sunlight * glare);
}

struct Facet {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(perspective, centroid) position: vec3f,
    @location(1) @interpolate(perspective, centroid) normal: vec3f,
    // The last component is 1 where it is paved.
    @location(2) @interpolate(perspective, centroid) colour: vec4f,
    @location(3) point: vec3f,
}

@vertex
fn facet_vertex(@location(0) position: vec3f, @location(1) normal: vec3f, @location(2) colour: vec4f) -> Facet {
    return Facet(frame.to_clip * vec4f(position - frame.eye, 1.0), position - frame.eye, normal, colour, position - frame.eye);
}

fn facet_light(facet: Facet, front: bool) -> vec3f {
    let normal = unit(facet.normal) * select(-1.0, 1.0, front);
    let tone = mix(1.0, pattern(facet.point, facet.colour.a), abs(normal.y));
    return shade(facet.colour.rgb * tone, normal, facet.position, 0.0);
}

@fragment
fn facet_fragment(facet: Facet, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    return output(facet_light(facet, front));
}

@fragment
fn facet_tested_fragment(facet: Facet, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let light = facet_light(facet, front);
    if facet.position.y > frame.cut {
        discard;
    }
    return output(light);
}

@fragment
fn facet_tested_caster_fragment(facet: Facet) {
    if facet.position.y > frame.cut {
        discard;
    }
}
