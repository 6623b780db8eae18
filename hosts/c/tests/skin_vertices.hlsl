// As skin_vertices.glsl.

StructuredBuffer<float4> rows : register(t0);
StructuredBuffer<uint4> compact : register(t1);
StructuredBuffer<float4> palette : register(t2);

float4 teem_joint_row(uint index) { return rows[index]; }
uint4 teem_compact_joint(uint index) { return compact[index]; }
float4 teem_palette(uint index) { return palette[index]; }

#include "teem_skinning.hlsl"

RWStructuredBuffer<float4> work : register(u3);
StructuredBuffer<TeemInstance> members : register(t4);

[numthreads(1, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    uint at = id.x * 5u;
    TeemInstance member = members[0];
    float3 position = work[at].xyz;
    float4 rest = work[at + 4u];
    float3x4 skin = teem_skin(uint(rest.z), uint4(work[at + 2u]), work[at + 3u]);
    float3x4 unpacked = teem_skin_compact(uint(rest.z), uint4(work[at + 2u]), work[at + 3u], rest.xy);
    work[at] = float4(teem_position(member, skin, position, float3(0, 0, 0)), 0);
    work[at + 1u] = teem_normal(member, skin, work[at + 1u].xyz);
    work[at + 2u] = float4(teem_position(member, unpacked, position, float3(0, 0, 0)), 0);
    work[at + 3u] = float4(teem_dye(uint(rest.w), member.variation, member.tint), 0);
}
