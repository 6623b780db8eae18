// The sun's shadows, from three maps.

struct TeemShadows {
    // From positions relative to the eye.
    to_map: array<mat4x4f, 3>,
    // Metres across a texel of each.
    texels: vec3f,
    // Metres that they reach, or 0 with no shadows.
    reach: f32,
    eye: vec3f,
    // The size of a pixel at one metre.
    pixel: f32,
    to_sun: vec3f,
}

@group(0) @binding(0) var<uniform> teem_shadows: TeemShadows;
@group(0) @binding(1) var teem_shadow_maps: texture_depth_2d_array;
@group(0) @binding(2) var teem_shadow_sampler: sampler_comparison;

// 1 where the maps count, falling to 0 at their end. `offset` is from the eye.
fn teem_mapped(offset: vec3f) -> f32 {
    return saturate((teem_shadows.reach - length(offset)) / max(0.2 * teem_shadows.reach, 1e-6));
}

fn teem_map_holds(map: i32, offset: vec3f) -> bool {
    let place = (teem_shadows.to_map[map] * vec4f(offset, 1.0)).xyz;
    return max(abs(place.x), abs(place.y)) < 0.99 && place.z > 0.0;
}

// What casts a shadow on itself may do so with a mesh that is `slack` pixels off.
fn teem_sunshine_from_eye(offset: vec3f, normal: vec3f, slack: f32) -> f32 {
    let share = teem_mapped(offset);
    if share == 0.0 {
        return 1.0;
    }
    let map = select(select(2, 1, teem_map_holds(1, offset)), 0, teem_map_holds(0, offset));
    let lift = (0.5 + 0.7 * slack) * teem_shadows.texels[map] + slack * teem_shadows.pixel * length(offset);
    let lifted = offset + (normal + 0.5 * teem_shadows.to_sun) * lift;
    let place = (teem_shadows.to_map[map] * vec4f(lifted, 1.0)).xyz;
    let middle = place.xy * vec2f(0.5, -0.5) + 0.5;
    let aside = vec2f(0.5, -0.5) / f32(textureDimensions(teem_shadow_maps).x);
    let sum = textureSampleCompareLevel(teem_shadow_maps, teem_shadow_sampler, middle + aside.xx, map, place.z)
        + textureSampleCompareLevel(teem_shadow_maps, teem_shadow_sampler, middle + aside.xy, map, place.z)
        + textureSampleCompareLevel(teem_shadow_maps, teem_shadow_sampler, middle + aside.yx, map, place.z)
        + textureSampleCompareLevel(teem_shadow_maps, teem_shadow_sampler, middle + aside.yy, map, place.z);
    return mix(1.0, sum / 4.0, select(0.0, share, max(abs(place.x), abs(place.y)) < 1.0));
}

// How much of the sun reaches a point in the world, from 0 to 1.
fn teem_sunshine(position: vec3f, normal: vec3f) -> f32 {
    return teem_sunshine_from_eye(position - teem_shadows.eye, normal, 0.0);
}
