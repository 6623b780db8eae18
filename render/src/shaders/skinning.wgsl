// The packed pose buffer, exactly as the CPU writes it.

struct Instance {
    position: vec3f,
    scale: f32,
    rotation: vec4f,
    variation: u32,
}

struct Kind {
    joint_count: u32,
    height: f32,
    slider_count: u32,
    dyes: array<vec4f, 256>,
}

// What one slider does to one vertex. A vertex's first is at its own index, and 0 ends its list.
struct Morph {
    position: vec3f,
    slider: u32,
    normal: vec3f,
    next: u32,
}

@group(1) @binding(0) var<storage, read> instances: array<Instance>;
// Each column of these is one row of a skinning matrix.
@group(1) @binding(1) var<storage, read> joints: array<mat3x4f>;
@group(1) @binding(2) var<uniform> kind: Kind;
@group(1) @binding(3) var<storage, read> sliders: array<f32>;
@group(1) @binding(4) var<storage, read> morphs: array<Morph>;

// What a character's sliders add to a vertex's position and to its normal.
fn blend_morphs(character: u32, vertex: u32) -> mat2x3f {
    var sum = mat2x3f();
    var at = vertex;
    while kind.slider_count > 0u {
        let morph = morphs[at];
        sum += mat2x3f(morph.position, morph.normal) * sliders[character * kind.slider_count + morph.slider];
        at = morph.next;
        if at == 0u {
            break;
        }
    }
    return sum;
}

fn blend_joints(character: u32, indices: vec4u, weights: vec4f) -> mat3x4f {
    let at = indices + character * kind.joint_count;
    var skin = joints[at.x] * weights.x;
    // Weights come heaviest first, and most vertices have one or two.
    if weights.y > 0.0 {
        skin += joints[at.y] * weights.y;
        if weights.z > 0.0 {
            skin += joints[at.z] * weights.z + joints[at.w] * weights.w;
        }
    }
    return skin;
}

fn rotate(rotation: vec4f, point: vec3f) -> vec3f {
    return point + 2.0 * cross(rotation.xyz, cross(rotation.xyz, point) + rotation.w * point);
}

