// Skinning from Teem's poses, for HLSL of shader model 4 and later.
//
// Define these before it. They can read a structured buffer or a texture, and one that you do not use can return zeros.
//
//     float4 teem_joint_row(uint index);     // a batch's `joints`, as rows: three to a joint
//     uint4 teem_compact_joint(uint index);  // its `compact_joints`
//     float4 teem_palette(uint index);       // the character's `palette`

#ifndef TEEM_SKINNING_HLSL
#define TEEM_SKINNING_HLSL

struct TeemInstance {
    float3 position;
    float scale;
    float4 rotation;
    uint variation;
    uint tint;
    uint hidden_parts;
    uint pose;
};

// One joint's matrix.
float3x4 teem_joint(uint joint) {
    return float3x4(teem_joint_row(joint * 3u), teem_joint_row(joint * 3u + 1u), teem_joint_row(joint * 3u + 2u));
}

// A vertex's blend of matrices. `first` is the index of the pose times the batch's `joints_per_pose`.
float3x4 teem_skin(uint first, uint4 joints, float4 weights) {
    uint4 at = joints + first;
    float3x4 skin = teem_joint(at.x) * weights.x;
    // Weights come heaviest first, and most vertices have one or two.
    if (weights.y > 0.0) {
        skin += teem_joint(at.y) * weights.y;
        if (weights.z > 0.0) {
            skin += teem_joint(at.z) * weights.z + teem_joint(at.w) * weights.w;
        }
    }
    return skin;
}

float4 teem_fractions(uint2 words) {
    return float4(asint(words.xxyy << uint4(16u, 0u, 16u, 0u)) >> 16) / 32767.0;
}

// One compact joint's matrix. `units` are the batch's `translation_unit` and `scale_unit`.
float3x4 teem_unpack(uint4 joint, float2 units) {
    float4 turn = teem_fractions(joint.xy);
    float4 rest = teem_fractions(joint.zw) * units.xxxy;
    float3 twice = turn.xyz * (2.0 * rest.w / dot(turn, turn));
    float3 squares = turn.xyz * twice;
    float3 diagonal = rest.w - squares.yxx - squares.zzy;
    float3 even = turn.yzx * twice.zxy;
    float3 odd = twice * turn.w;
    return float3x4(
        float4(diagonal.x, even.z - odd.z, even.y + odd.y, rest.x),
        float4(even.z + odd.z, diagonal.y, even.x - odd.x, rest.y),
        float4(even.y - odd.y, even.x + odd.x, diagonal.z, rest.z));
}

// As `teem_skin`, from compact joints.
float3x4 teem_skin_compact(uint first, uint4 joints, float4 weights, float2 units) {
    uint4 at = joints + first;
    float3x4 skin = teem_unpack(teem_compact_joint(at.x), units) * weights.x;
    if (weights.y > 0.0) {
        skin += teem_unpack(teem_compact_joint(at.y), units) * weights.y;
        if (weights.z > 0.0) {
            skin += teem_unpack(teem_compact_joint(at.z), units) * weights.z;
            skin += teem_unpack(teem_compact_joint(at.w), units) * weights.w;
        }
    }
    return skin;
}

float3 teem_rotate(float4 rotation, float3 place) {
    return place + 2.0 * cross(rotation.xyz, cross(rotation.xyz, place) + rotation.w * place);
}

// Where a vertex is, from `origin`. With the eye as the origin, it is exact however far out the character stands.
float3 teem_position(TeemInstance member, float3x4 skin, float3 position, float3 origin) {
    return (member.position - origin) + teem_rotate(member.rotation, mul(skin, float4(position, 1.0))) * member.scale;
}

// Its unit normal, and then 1, or -1 where the joints mirror the mesh.
float4 teem_normal(TeemInstance member, float3x4 skin, float3 normal) {
    // The cofactors are the inverse transpose times the determinant.
    float3x3 cofactors = float3x3(
        cross(skin[1].xyz, skin[2].xyz),
        cross(skin[2].xyz, skin[0].xyz),
        cross(skin[0].xyz, skin[1].xyz));
    float handedness = dot(skin[0].xyz, cofactors[0]) < 0.0 ? -1.0 : 1.0;
    return float4(teem_rotate(member.rotation, normalize(mul(cofactors, normal))) * handedness, handedness);
}

float4 teem_palette_entry(uint dye, uint variation) {
    uint shift = uint(teem_palette(dye * 16u).w) & 31u;
    return teem_palette(dye * 16u + ((variation >> shift) & 15u));
}

// An instance's tint as a linear colour. A cubic is near enough to the curve of sRGB.
float3 teem_tint(uint tint) {
    float3 code = float3((uint3(tint, tint, tint) >> uint3(0u, 8u, 16u)) & 255u) / 255.0;
    return code * (code * (code * 0.305306 + 0.682171) + 0.012523);
}

// What an instance's variation and its tint multiply the linear colour of a vertex by.
float3 teem_dye(uint dye, uint variation, uint tint) {
    float4 entry = teem_palette_entry(dye, variation);
    if (entry.r < 0.0) {
        entry = teem_palette_entry(1u, variation);
    }
    return entry.w >= 32.0 ? entry.rgb * teem_tint(tint) : entry.rgb;
}

#endif
