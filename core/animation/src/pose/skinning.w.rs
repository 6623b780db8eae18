// Skinning from Teem's pose buffer. It reads `teem_joints: array<mat3x4f>`, which holds a batch's joints as they are.

struct TeemInstance {
    position: vec3f,
    scale: f32,
    rotation: vec4f,
    variation: u32,
    // For `unpack4x8unorm`. It is sRGB.
    tint: u32,
    hidden_parts: u32,
    pose: u32,
}

// A vertex's blend of matrices. `first` is the index of the pose times the character's number of joints.
// Each column of the result is one row of the matrix.
fn teem_skin(first: u32, joints: vec4u, weights: vec4f) -> mat3x4f {
    let at = joints + first;
    var skin = teem_joints[at.x] * weights.x;
    // Weights come heaviest first, and most vertices have one or two.
    if weights.y > 0.0 {
        skin += teem_joints[at.y] * weights.y;
        if weights.z > 0.0 {
            skin += teem_joints[at.z] * weights.z + teem_joints[at.w] * weights.w;
        }
    }
    return skin;
}

fn teem_rotate(rotation: vec4f, point: vec3f) -> vec3f {
    return point + 2.0 * cross(rotation.xyz, cross(rotation.xyz, point) + rotation.w * point);
}

// Where a vertex is, from `origin`. With the eye as the origin, it is exact however far out the character stands.
fn teem_position(instance: TeemInstance, skin: mat3x4f, position: vec3f, origin: vec3f) -> vec3f {
    return (instance.position - origin) + teem_rotate(instance.rotation, vec4f(position, 1.0) * skin) * instance.scale;
}

// Its unit normal, and then 1, or -1 where the joints mirror the mesh.
fn teem_normal(instance: TeemInstance, skin: mat3x4f, normal: vec3f) -> vec4f {
    // The cofactors are the inverse transpose times the determinant.
    let cofactors = mat3x3f(
        cross(skin[1].xyz, skin[2].xyz),
        cross(skin[2].xyz, skin[0].xyz),
        cross(skin[0].xyz, skin[1].xyz),
    );
    let handedness = select(1.0, -1.0, dot(skin[0].xyz, cofactors[0]) < 0.0);
    return vec4f(teem_rotate(instance.rotation, normalize(normal * cofactors)) * handedness, handedness);
}
