// Skinned characters, and their shadows.

struct Kind {
    joint_count: u32,
    height: f32,
    slider_count: u32,
    // The middle of all its soles on the ground, and half their width and length.
    stance: vec4f,
    // For each of four, its middle in the mesh and its joint, and then half its width and length, which are 0 for none.
    soles: array<vec4f, 8>,
    // Metres across a pixel from which it has no shade under its feet.
    shade_limit: f32,
}

// What one slider does to one vertex. A vertex's first is at its own index, and 0 ends its list.
struct Morph {
    position: vec3f,
    slider: u32,
    normal: vec3f,
    next: u32,
}

@group(2) @binding(0) var<storage, read> teem_joints: array<mat3x4f>;
@group(2) @binding(1) var<uniform> kind: Kind;
@group(2) @binding(2) var<storage, read> sliders: array<f32>;
@group(2) @binding(3) var<storage, read> morphs: array<Morph>;
// The same buffer as the matrices. The first two units are 0 unless it is compact.
@group(2) @binding(4) var<storage, read> teem_compact_joints: array<vec4u>;
@group(2) @binding(5) var<uniform> units: vec4f;
@group(2) @binding(6) var<uniform> teem_palette: array<vec4f, 272>;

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
    // Its second coordinates. A baked one has its emission and its sheen, and in `uv` its shares of the sky and the sun.
    @location(10) extra: vec4f,
}

struct Member {
    @location(7) place: vec4f,
    @location(8) rotation: vec4f,
    @location(9) words: vec4u,
}

fn instance_of(member: Member) -> TeemInstance {
    return TeemInstance(member.place.xyz, member.place.w, member.rotation, member.words.x, member.words.y, member.words.z, member.words.w);
}

fn skin_of(instance: TeemInstance, joints: vec4u, weights: vec4f) -> mat3x4f {
    let first = instance.pose * kind.joint_count;
    if units.x > 0.0 {
        return teem_skin_compact(first, joints, weights, units.xy);
    }
    return teem_skin(first, joints, weights);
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

fn clip_of(instance: TeemInstance, vertex: Vertex, position: vec3f) -> vec4f {
    let part = vertex.dye >> 16u;
    return select(frame.to_clip * vec4f(position, 1.0), NOWHERE, part < 32u && ((instance.hidden_parts >> part) & 1u) == 1u);
}

@vertex
fn character_vertex(member: Member, vertex: Vertex) -> Surface {
    return surface_of(instance_of(member), vertex);
}

fn surface_of(instance: TeemInstance, vertex: Vertex) -> Surface {
    let skin = skin_of(instance, vertex.joints, vertex.weights);
    let morph = blend_morphs(instance.pose, vertex.index);
    let position = teem_position(instance, skin, vertex.position + morph[0], frame.eye);
    let normal = teem_normal(instance, skin, vertex.normal + morph[1]);
    let is_painted = (instance.tint >> 24u) == 0u;
    let dyed = vertex.colour.rgb * teem_dye(vertex.dye & 0xFFFFu, instance.variation, instance.tint);
    return Surface(
        clip_of(instance, vertex, position),
        position,
        normal.xyz,
        vec4f(vertex.uv, vertex.extra.xy),
        vec4f(select(dyed, teem_tint(instance.tint), is_painted), vertex.colour.a),
        select(0u, MIRRORED, normal.w < 0.0) | select(0u, PAINTED, is_painted),
    );
}

@vertex
fn caster_vertex(member: Member, vertex: Vertex) -> @builtin(position) vec4f {
    let instance = instance_of(member);
    let skin = skin_of(instance, vertex.joints, vertex.weights);
    let moved = vertex.position + blend_morphs(instance.pose, vertex.index)[0];
    return clip_of(instance, vertex, teem_position(instance, skin, moved, frame.eye));
}

// One who is far away has no material. The last components are 1, or -1 where it is mirrored, and its two shares of light.
struct Baked {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(perspective, centroid) position: vec3f,
    @location(1) @interpolate(perspective, centroid) normal: vec4f,
    @location(2) @interpolate(perspective, centroid) colour: vec4f,
    @location(3) @interpolate(perspective, centroid) emission: vec4f,
}

@vertex
fn baked_vertex(member: Member, vertex: Vertex) -> Baked {
    let surface = surface_of(instance_of(member), vertex);
    let finish = select(vertex.extra, vec4f(0.0), has(surface, PAINTED));
    let shares = select(vertex.uv, vec2f(1.0), has(surface, PAINTED));
    return Baked(
        surface.clip,
        surface.position,
        vec4f(surface.normal, select(1.0, -1.0, has(surface, MIRRORED))),
        vec4f(mix(surface.colour.rgb, vec3f(1.0), finish.w), shares.x),
        vec4f(finish.rgb, shares.y),
    );
}

@fragment
fn baked_fragment(baked: Baked, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let normal = unit(baked.normal.xyz) * select(-1.0, 1.0, front == (baked.normal.w > 0.0));
    let light = sky_light(normal) * baked.colour.w + sun_light(normal, baked.position, 1.0) * baked.emission.w;
    return output(hazed(baked.colour.rgb * light + baked.emission.rgb, baked.position));
}
