// Skinning from Teem's compact poses. It reads `teem_compact_joints: array<vec4u>`, which holds a batch's joints as they are.

// One joint's matrix, with each row as a column. `units` are the batch's.
fn teem_unpack(joint: vec4u, units: vec2f) -> mat3x4f {
    let turn = vec4f(unpack2x16snorm(joint.x), unpack2x16snorm(joint.y));
    let rest = vec4f(unpack2x16snorm(joint.z), unpack2x16snorm(joint.w)) * units.xxxy;
    let twice = turn.xyz * (2.0 * rest.w / dot(turn, turn));
    let squares = turn.xyz * twice;
    let diagonal = rest.w - squares.yxx - squares.zzy;
    let even = turn.yzx * twice.zxy;
    let odd = twice * turn.w;
    return mat3x4f(
        vec4f(diagonal.x, even.z - odd.z, even.y + odd.y, rest.x),
        vec4f(even.z + odd.z, diagonal.y, even.x - odd.x, rest.y),
        vec4f(even.y - odd.y, even.x + odd.x, diagonal.z, rest.z),
    );
}

// As `teem_skin`.
fn teem_skin_compact(first: u32, joints: vec4u, weights: vec4f, units: vec2f) -> mat3x4f {
    let at = joints + first;
    var skin = teem_unpack(teem_compact_joints[at.x], units) * weights.x;
    if weights.y > 0.0 {
        skin += teem_unpack(teem_compact_joints[at.y], units) * weights.y;
        if weights.z > 0.0 {
            skin += teem_unpack(teem_compact_joints[at.z], units) * weights.z;
            skin += teem_unpack(teem_compact_joints[at.w], units) * weights.w;
        }
    }
    return skin;
}
