// A level's own meshes.

struct Prop {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uvs: vec4f,
    @location(3) colour: vec4f,
    // The rows of its copy's matrix.
    @location(4) x: vec4f,
    @location(5) y: vec4f,
    @location(6) z: vec4f,
}

@vertex
fn scenery_vertex(prop: Prop) -> Surface {
    let rows = mat3x3f(prop.x.xyz, prop.y.xyz, prop.z.xyz);
    let position = prop.position * rows + (vec3f(prop.x.w, prop.y.w, prop.z.w) - frame.eye);
    let cofactors = mat3x3f(cross(rows[1], rows[2]), cross(rows[2], rows[0]), cross(rows[0], rows[1]));
    let normal = normalize(prop.normal * cofactors);
    return Surface(frame.to_clip * vec4f(position, 1.0), position, normal, prop.uvs, prop.colour, OF_LEVEL);
}
