// Flashes and tracers: lines with round ends that face the eye, and add their light.

struct Glow {
    @builtin(position) clip: vec4f,
    // Across and along it in radii, half its length in radii, and its brightness.
    @location(0) @interpolate(perspective, centroid) point: vec4f,
}

@vertex
fn glow_vertex(@builtin(vertex_index) index: u32, @location(0) start: vec4f, @location(1) end: vec4f) -> Glow {
    let corner = quad_corner(index);
    let line = end.xyz - start.xyz;
    let tip = select(start.xyz, end.xyz, corner.y > 0.0) - frame.eye;
    let ray = normalize(start.xyz - frame.eye + line / 2.0);
    let across = normalize(cross(ray, line) + frame.right * 1e-5);
    let along = cross(across, ray);
    // One that is thinner than a pixel would flicker, so it is widened and dimmed.
    let radius = max(start.w, 1.2 * frame.pixel * length(tip));
    let half = dot(line, along) / 2.0 / radius;
    let position = tip + (across * corner.x + along * corner.y) * radius;
    let brightness = end.w * start.w / radius * (1.0 - haze(tip));
    return Glow(frame.to_clip * vec4f(position, 1.0), vec4f(corner.x, corner.y * (half + 1.0), half, brightness));
}

@fragment
fn glow_fragment(glow: Glow) -> @location(0) vec4f {
    let inside = saturate(1.0 - length(vec2f(glow.point.x, max(abs(glow.point.y) - glow.point.z, 0.0))));
    return vec4f(vec3f(1.0, 0.58, 0.2) * inside * inside * glow.point.w, 0.0);
}
