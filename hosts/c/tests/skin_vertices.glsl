#version 430
// Skins each vertex for one member, from matrices and from compact joints.

layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Rows { vec4 rows[]; };
layout(std430, binding = 1) buffer Compact { uvec4 compact[]; };
layout(std430, binding = 2) buffer Palette { vec4 palette[]; };

vec4 teem_joint_row(int index) { return rows[index]; }
uvec4 teem_compact_joint(int index) { return compact[index]; }
vec4 teem_palette(int index) { return palette[index]; }

#extension GL_GOOGLE_include_directive : require
#include "teem_skinning.glsl"

// Five for each: a position, a normal, joints, weights, and the units, the first joint and a dye. Results replace the first four.
layout(std430, binding = 3) buffer Work { vec4 work[]; };
layout(std430, binding = 4) buffer Member { TeemInstance member; };

void main() {
    uint at = gl_GlobalInvocationID.x * 5u;
    vec3 position = work[at].xyz;
    vec4 rest = work[at + 4u];
    mat3x4 skin = teem_skin(int(rest.z), ivec4(work[at + 2u]), work[at + 3u]);
    mat3x4 unpacked = teem_skin_compact(int(rest.z), ivec4(work[at + 2u]), work[at + 3u], rest.xy);
    work[at] = vec4(teem_position(member, skin, position, vec3(0)), 0);
    work[at + 1u] = teem_normal(member, skin, work[at + 1u].xyz);
    work[at + 2u] = vec4(teem_position(member, unpacked, position, vec3(0)), 0);
    work[at + 3u] = vec4(teem_dye(uint(rest.w), member.variation, member.tint), 0);
}
