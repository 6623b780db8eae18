// Skinning from Teem's poses, for GLSL 3.30, GLSL ES 3.00 and later.
//
// Define these before it. They can read a storage buffer, a texture buffer or a texture, and one that you do not use
// can return zeros.
//
//     vec4 teem_joint_row(int index);       // a batch's `joints`, as rows: three to a joint
//     uvec4 teem_compact_joint(int index);  // its `compact_joints`
//     vec4 teem_palette(int index);         // the character's `palette`

struct TeemInstance {
    vec3 position;
    float scale;
    vec4 rotation;
    uint variation;
    uint tint;
    uint hidden_parts;
    uint pose;
};

// One joint's matrix, with each row as a column.
mat3x4 teem_joint(int joint) {
    return mat3x4(teem_joint_row(joint * 3), teem_joint_row(joint * 3 + 1), teem_joint_row(joint * 3 + 2));
}

// A vertex's blend of matrices. `first` is the index of the pose times the batch's `joints_per_pose`.
mat3x4 teem_skin(int first, ivec4 joints, vec4 weights) {
    ivec4 at = joints + first;
    mat3x4 skin = teem_joint(at.x) * weights.x;
    // Weights come heaviest first, and most vertices have one or two.
    if (weights.y > 0.0) {
        skin += teem_joint(at.y) * weights.y;
        if (weights.z > 0.0) {
            skin += teem_joint(at.z) * weights.z + teem_joint(at.w) * weights.w;
        }
    }
    return skin;
}

vec4 teem_fractions(uvec2 words) {
    return vec4(ivec4(words.xxyy << uvec4(16u, 0u, 16u, 0u)) >> 16) / 32767.0;
}

// One compact joint's matrix. `units` are the batch's `translation_unit` and `scale_unit`.
mat3x4 teem_unpack(uvec4 joint, vec2 units) {
    vec4 turn = teem_fractions(joint.xy);
    vec4 rest = teem_fractions(joint.zw) * units.xxxy;
    vec3 twice = turn.xyz * (2.0 * rest.w / dot(turn, turn));
    vec3 squares = turn.xyz * twice;
    vec3 diagonal = rest.w - squares.yxx - squares.zzy;
    vec3 even = turn.yzx * twice.zxy;
    vec3 odd = twice * turn.w;
    return mat3x4(
        vec4(diagonal.x, even.z - odd.z, even.y + odd.y, rest.x),
        vec4(even.z + odd.z, diagonal.y, even.x - odd.x, rest.y),
        vec4(even.y - odd.y, even.x + odd.x, diagonal.z, rest.z));
}

// As `teem_skin`, from compact joints.
mat3x4 teem_skin_compact(int first, ivec4 joints, vec4 weights, vec2 units) {
    ivec4 at = joints + first;
    mat3x4 skin = teem_unpack(teem_compact_joint(at.x), units) * weights.x;
    if (weights.y > 0.0) {
        skin += teem_unpack(teem_compact_joint(at.y), units) * weights.y;
        if (weights.z > 0.0) {
            skin += teem_unpack(teem_compact_joint(at.z), units) * weights.z;
            skin += teem_unpack(teem_compact_joint(at.w), units) * weights.w;
        }
    }
    return skin;
}

vec3 teem_rotate(vec4 rotation, vec3 point) {
    return point + 2.0 * cross(rotation.xyz, cross(rotation.xyz, point) + rotation.w * point);
}

// Where a vertex is, from `origin`. With the eye as the origin, it is exact however far out the character stands.
vec3 teem_position(TeemInstance instance, mat3x4 skin, vec3 position, vec3 origin) {
    return (instance.position - origin) + teem_rotate(instance.rotation, vec4(position, 1.0) * skin) * instance.scale;
}

// Its unit normal, and then 1, or -1 where the joints mirror the mesh.
vec4 teem_normal(TeemInstance instance, mat3x4 skin, vec3 normal) {
    // The cofactors are the inverse transpose times the determinant.
    mat3 cofactors = mat3(
        cross(skin[1].xyz, skin[2].xyz),
        cross(skin[2].xyz, skin[0].xyz),
        cross(skin[0].xyz, skin[1].xyz));
    float handedness = dot(skin[0].xyz, cofactors[0]) < 0.0 ? -1.0 : 1.0;
    return vec4(teem_rotate(instance.rotation, normalize(normal * cofactors)) * handedness, handedness);
}

vec4 teem_palette_entry(uint dye, uint variation) {
    uint shift = uint(teem_palette(int(dye * 16u)).w) & 31u;
    return teem_palette(int(dye * 16u + ((variation >> shift) & 15u)));
}

// An instance's tint as a linear colour. A cubic is near enough to the curve of sRGB.
vec3 teem_tint(uint tint) {
    vec3 code = vec3((uvec3(tint) >> uvec3(0u, 8u, 16u)) & 255u) / 255.0;
    return code * (code * (code * 0.305306 + 0.682171) + 0.012523);
}

// What an instance's variation and its tint multiply the linear colour of a vertex by.
vec3 teem_dye(uint dye, uint variation, uint tint) {
    vec4 entry = teem_palette_entry(dye, variation);
    if (entry.r < 0.0) {
        entry = teem_palette_entry(1u, variation);
    }
    return entry.w >= 32.0 ? entry.rgb * teem_tint(tint) : entry.rgb;
}
