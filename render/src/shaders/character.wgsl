// Skinned characters, their shadows, and the smudges that stand in for those far away.

struct Kind {
    joint_count: u32,
    height: f32,
    slider_count: u32,
    tinted_dyes: u32,
    dyes: array<vec4f, 256>,
}

// What one slider does to one vertex. A vertex's first is at its own index, and 0 ends its list.
struct Morph {
    position: vec3f,
    slider: u32,
    normal: vec3f,
    next: u32,
}

struct Material {
    colour: vec4f,
    cutoff: f32,
    double_sided: f32,
    gloss: vec4f,
}

@group(1) @binding(0) var<storage, read> teem_joints: array<mat3x4f>;
@group(1) @binding(1) var<uniform> kind: Kind;
@group(1) @binding(2) var<storage, read> sliders: array<f32>;
@group(1) @binding(3) var<storage, read> morphs: array<Morph>;
// The same buffer as the matrices. The first two units are 0 unless it is compact.
@group(1) @binding(4) var<storage, read> teem_compact_joints: array<vec4u>;
@group(1) @binding(5) var<uniform> units: vec4f;
@group(2) @binding(0) var<uniform> material: Material;
@group(2) @binding(1) var colour_texture: texture_2d<f32>;
@group(2) @binding(2) var colour_sampler: sampler;

struct Vertex {
    @builtin(vertex_index) index: u32,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) joints: vec4u,
    @location(4) weights: vec4f,
    @location(5) colour: vec4f,
    // Above the dye is the number of its part's bit, or 32.
    @location(6) dye: u32,
}

struct Member {
    @location(7) place: vec4f,
    @location(8) rotation: vec4f,
    @location(9) words: vec4u,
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

fn instance_of(member: Member) -> TeemInstance {
    return TeemInstance(member.place.xyz, member.place.w, member.rotation, member.words.x, member.words.y, member.words.z, member.words.w);
}

fn skin_of(instance: TeemInstance, vertex: Vertex) -> mat3x4f {
    let first = instance.pose * kind.joint_count;
    if units.x > 0.0 {
        return teem_skin_compact(first, vertex.joints, vertex.weights, units.xy);
    }
    return teem_skin(first, vertex.joints, vertex.weights);
}

// What a pose's sliders add to a vertex's position and to its normal.
fn blend_morphs(pose: u32, vertex: u32) -> mat2x3f {
    var sum = mat2x3f();
    var at = vertex;
    while kind.slider_count > 0u {
        let morph = morphs[at];
        sum += mat2x3f(morph.position, morph.normal) * sliders[pose * kind.slider_count + morph.slider];
        at = morph.next;
        if at == 0u {
            break;
        }
    }
    return sum;
}

fn choose_colour(dye: u32, variation: u32) -> vec3f {
    let shift = u32(kind.dyes[dye * 16u].w);
    return kind.dyes[dye * 16u + ((variation >> shift) & 15u)].rgb;
}

// What a character's dyes and its tint multiply a vertex by.
fn dye_colour(dye: u32, variation: u32, tint: vec3f) -> vec3f {
    let elsewhere = select(vec3f(1.0), tint, kind.tinted_dyes == 0u);
    if dye == 0u {
        return elsewhere;
    }
    let shown = select(dye - 1u, 0u, choose_colour(dye - 1u, variation).r < 0.0);
    return choose_colour(shown, variation) * select(elsewhere, tint, ((kind.tinted_dyes >> shown) & 1u) == 1u);
}

fn clip_of(instance: TeemInstance, vertex: Vertex, position: vec3f) -> vec4f {
    let part = vertex.dye >> 16u;
    return select(frame.to_clip * vec4f(position, 1.0), NOWHERE, part < 32u && ((instance.hidden_parts >> part) & 1u) == 1u);
}

@vertex
fn character_vertex(member: Member, vertex: Vertex) -> Surface {
    let instance = instance_of(member);
    let skin = skin_of(instance, vertex);
    let morph = blend_morphs(instance.pose, vertex.index);
    let position = teem_position(instance, skin, vertex.position + morph[0], frame.eye);
    // A cubic is near enough to the curve of sRGB.
    let code = unpack4x8unorm(instance.tint).rgb;
    let tint = code * (code * (code * 0.305306 + 0.682171) + 0.012523);
    let colour = material.colour * vertex.colour * vec4f(dye_colour(vertex.dye & 0xFFFFu, instance.variation, tint), 1.0);
    return Surface(clip_of(instance, vertex, position), position, teem_normal(instance, skin, vertex.normal + morph[1]), vertex.uv, colour);
}

@vertex
fn caster_vertex(member: Member, vertex: Vertex) -> @builtin(position) vec4f {
    let instance = instance_of(member);
    let skin = skin_of(instance, vertex);
    let moved = vertex.position + blend_morphs(instance.pose, vertex.index)[0];
    return clip_of(instance, vertex, teem_position(instance, skin, moved, frame.eye));
}

fn colour_of(surface: Surface) -> vec4f {
    return surface.colour * textureSample(colour_texture, colour_sampler, surface.uv);
}

// A coarse mesh can have opposite normals on one triangle.
fn unit(normal: vec3f) -> vec3f {
    return normal * inverseSqrt(max(dot(normal, normal), 1e-6));
}

@fragment
fn solid_fragment(surface: Surface) -> @location(0) vec4f {
    return output(shade_glossy(colour_of(surface).rgb, material.gloss, unit(surface.normal.xyz), surface.position, 1.0));
}

@fragment
fn careful_fragment(surface: Surface, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let colour = colour_of(surface);
    let outside = front == (surface.normal.w > 0.0);
    if colour.a < material.cutoff || (!outside && material.double_sided == 0.0) {
        discard;
    }
    return output(shade_glossy(colour.rgb, material.gloss, unit(surface.normal.xyz) * select(-1.0, 1.0, outside), surface.position, 1.0));
}

@fragment
fn cut_out_fragment(surface: Surface) {
    if colour_of(surface).a < material.cutoff {
        discard;
    }
}

struct Smudge {
    @builtin(position) clip: vec4f,
    // The corner, and the darkness in the middle.
    @location(0) @interpolate(perspective, centroid) point: vec3f,
}

@vertex
fn smudge_vertex(member: Member, @builtin(vertex_index) index: u32) -> Smudge {
    let height = kind.height * member.place.w;
    let slant = -frame.to_sun * vec3f(1.0, 0.0, 1.0) / frame.to_sun.y;
    // In a level the ground is taken to be at its feet.
    let above = select(max(member.place.y - frame.ground_height, 0.0), 0.0, frame.has_level > 0.0);
    let middle = member.place.xyz - frame.eye + slant * (above + 0.5 * height) + vec3f(0.0, 0.03 - above, 0.0);
    let along = normalize(slant + vec3f(1e-4, 0.0, 0.0));
    let corner = quad_corner(index);
    let spread = along * corner.y * (0.5 * length(slant) + 0.14) + along.zyx * vec3f(1.0, 0.0, -1.0) * corner.x * 0.15;
    let direct = frame.sunlight.g * frame.to_sun.y;
    let darkness = direct / (direct + frame.sky_light.g + 1e-6) * (1.0 - mapped(middle)) * (1.0 - haze(middle));
    return Smudge(select(NOWHERE, frame.to_clip * vec4f(middle + spread * height, 1.0), darkness > 0.0), vec3f(corner, darkness));
}

@fragment
fn smudge_fragment(smudge: Smudge) -> @location(0) vec4f {
    return vec4f(0.0, 0.0, 0.0, (1.0 - smoothstep(0.4, 1.0, length(smudge.point.xy))) * smudge.point.z);
}
