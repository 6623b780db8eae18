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
    dyes: array<vec4f, 256>,
}

@group(1) @binding(0) var<storage, read> instances: array<Instance>;
// Each column of these is one row of a skinning matrix.
@group(1) @binding(1) var<storage, read> joints: array<mat3x4f>;
@group(1) @binding(2) var<uniform> kind: Kind;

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

