// What darkens ground that is drawn already: the shade under feet, smudges for far shadows, and shadows on a host's plane.

struct Smudge {
    @builtin(position) clip: vec4f,
    // The corner, and the darkness in the middle.
    @location(0) @interpolate(perspective, centroid) point: vec3f,
}

// The share of its light that level ground loses in a shadow.
fn shadow_darkness(position: vec3f) -> f32 {
    let direct = frame.sunlight.g * frame.to_sun.y;
    return direct / (direct + frame.sky_light.g + 1e-6) * (1.0 - haze(position));
}

// In a level the ground is taken to be at its feet.
fn height_over_ground(member: Member) -> f32 {
    return select(max(member.place.y - frame.ground_height, 0.0), 0.0, frame.has_level > 0.0);
}

@vertex
fn smudge_vertex(member: Member, @builtin(vertex_index) index: u32) -> Smudge {
    let height = kind.height * member.place.w;
    let slant = -frame.to_sun * vec3f(1.0, 0.0, 1.0) / frame.to_sun.y;
    let above = height_over_ground(member);
    let middle = member.place.xyz - frame.eye + slant * (above + 0.5 * height) + vec3f(0.0, 0.03 - above, 0.0);
    let along = normalize(slant + vec3f(1e-4, 0.0, 0.0));
    let corner = quad_corner(index);
    let spread = along * corner.y * (0.5 * length(slant) + 0.14) + along.zyx * vec3f(1.0, 0.0, -1.0) * corner.x * 0.15;
    let darkness = shadow_darkness(middle) * (1.0 - teem_mapped(middle));
    return Smudge(select(NOWHERE, frame.to_clip * vec4f(middle + spread * height, 1.0), darkness > 0.0), vec3f(corner, darkness));
}

@fragment
fn smudge_fragment(smudge: Smudge) -> @location(0) vec4f {
    return vec4f(0.0, 0.0, 0.0, (1.0 - smoothstep(0.4, 1.0, length(smudge.point.xy))) * smudge.point.z);
}

// How dark it is under the body and under a sole, and how far beyond them that reaches, in heights of the character.
const BODY_SHADE = vec2f(0.42, 0.26);
const SOLE_SHADE = vec2f(0.8, 0.075);
// In the same units, how high a sole is when its shade has gone, and how far before the ground that is drawn.
const LIFTED = 0.1;
const PROUD = 0.08;

// Five patches: one under the body, and one under each sole.
@vertex
fn contact_vertex(member: Member, @builtin(vertex_index) index: u32) -> Smudge {
    let instance = instance_of(member);
    let corner = pair_corner(index % 6u) * 2.0 - 1.0;
    var middle = vec3f(kind.stance.x, 0.0, kind.stance.y);
    var half_size = kind.stance.zw;
    var own = BODY_SHADE;
    if index >= 6u {
        let sole = kind.soles[index / 6u * 2u - 2u];
        middle = vec4f(sole.xyz, 1.0) * skin_of(instance, vec4u(u32(sole.w)), vec4f(1.0, 0.0, 0.0, 0.0));
        half_size = kind.soles[index / 6u * 2u - 1u].xy;
        own = SOLE_SHADE * vec2f(1.0 - saturate(middle.y / (LIFTED * kind.height)), 1.0);
    }
    let spread = corner * (half_size * 1.3 + own.y * kind.height);
    let point = vec3f(middle.x + spread.x, 0.0, middle.z + spread.y) * instance.scale;
    let feet = instance.position - frame.eye;
    let position = feet + teem_rotate(instance.rotation, point);
    let height = kind.height * instance.scale;
    let smallness = length(feet) * frame.pixel / (kind.shade_limit * instance.scale);
    let fading = saturate(2.0 - 2.0 * smallness) * saturate(1.0 - height_over_ground(member) / (LIFTED * height));
    let darkness = own.x * fading * (1.0 - haze(feet));
    // It keeps its place in the picture, but is nearer, so that a slope or a step does not hide it.
    let nearer = position * max(1.0 - PROUD * height / length(position), 0.5);
    let shows = darkness > 0.0 && half_size.x > 0.0 && feet.y < 0.0 && instance.hidden_parts != 0xFFFFFFFFu;
    return Smudge(select(NOWHERE, frame.to_clip * vec4f(nearer, 1.0), shows), vec3f(corner, darkness));
}

@fragment
fn contact_fragment(smudge: Smudge) -> @location(0) vec4f {
    let inside = saturate(1.0 - dot(smudge.point.xy, smudge.point.xy));
    return vec4f(0.0, 0.0, 0.0, inside * inside * inside * smudge.point.z);
}

struct Plane {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
}

@vertex
fn plane_vertex(@builtin(vertex_index) index: u32) -> Plane {
    let corner = quad_corner(index) * teem_shadows.reach;
    let position = vec3f(corner.x, frame.shadow_plane, corner.y);
    // A little nearer than the host's ground, whose depths differ in their last bits.
    return Plane(frame.to_clip * vec4f(position * 0.995, 1.0), position);
}

@fragment
fn plane_fragment(plane: Plane) -> @location(0) vec4f {
    let shadow = 1.0 - teem_sunshine_from_eye(plane.position, vec3f(0.0, 1.0, 0.0), 0.0);
    return vec4f(0.0, 0.0, 0.0, shadow * shadow_darkness(plane.position));
}
