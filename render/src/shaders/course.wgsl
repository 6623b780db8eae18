// A course's ground, straight from its grid, and its sky box.

struct Course {
    counts: vec2u,
    size: vec2f,
}

// The bits of each vertex's height, and its terrain, which is over 255 where it is shiny.
@group(1) @binding(0) var<storage, read> course_grid: array<vec2u>;
@group(1) @binding(1) var<uniform> course: Course;
@group(1) @binding(2) var terrain_textures: texture_2d_array<f32>;
@group(1) @binding(3) var terrain_sampler: sampler;
@group(1) @binding(4) var sky_box: texture_2d_array<f32>;

// Metres over which a terrain's texture repeats.
const TERRAIN_TILE = 6.0;

struct Slope {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(perspective, centroid) position: vec3f,
    @location(1) @interpolate(perspective, centroid) normal: vec3f,
    @location(2) @interpolate(perspective, centroid) weights: vec3f,
    @location(3) uv: vec2f,
    @location(4) @interpolate(flat) terrains: vec3u,
}

fn grid_entry(place: vec2u) -> vec2u {
    return course_grid[place.y * course.counts.x + place.x];
}

fn grid_point(place: vec2u) -> vec3f {
    let ground = vec2f(place) / vec2f(course.counts - 1u) * course.size;
    return vec3f(ground.x, bitcast<f32>(grid_entry(place).x), -ground.y);
}

// One corner of one of a cell's two triangles. The diagonals alternate.
fn grid_corner(cell: vec2u, corner: u32) -> vec2u {
    let bits = select(0xB64u, 0xB34u, ((cell.x + cell.y) & 1u) == 0u) >> (2u * corner);
    return cell + vec2u(bits & 1u, (bits >> 1u) & 1u);
}

@vertex
fn slope_vertex(@builtin(vertex_index) index: u32) -> Slope {
    let cell = vec2u(index / 6u % (course.counts.x - 1u), index / 6u / (course.counts.x - 1u));
    let first = index % 6u / 3u * 3u;
    let place = grid_corner(cell, index % 6u);
    let low = max(place, vec2u(1u)) - 1u;
    let high = min(place + 1u, course.counts - 1u);
    let across = grid_point(vec2u(high.x, place.y)) - grid_point(vec2u(low.x, place.y));
    let along = grid_point(vec2u(place.x, high.y)) - grid_point(vec2u(place.x, low.y));
    let point = grid_point(place);
    let terrains = vec3u(
        grid_entry(grid_corner(cell, first)).y,
        grid_entry(grid_corner(cell, first + 1u)).y,
        grid_entry(grid_corner(cell, first + 2u)).y,
    );
    let weights = vec3f(vec3u(index % 3u) == vec3u(0u, 1u, 2u));
    let position = point - frame.eye;
    return Slope(frame.to_clip * vec4f(position, 1.0), position, normalize(cross(across, along)), weights, point.xz / TERRAIN_TILE, terrains);
}

fn sky_box_colour(ray: vec3f) -> vec3f {
    let size = abs(ray);
    var side = vec3f(vec2f(ray.x * -sign(ray.z), -ray.y) / size.z, select(0.0, 3.0, ray.z > 0.0));
    if size.y > max(size.x, size.z) {
        side = vec3f(vec2f(ray.x, -ray.z * sign(ray.y)) / size.y, select(5.0, 4.0, ray.y > 0.0));
    } else if size.x > size.z {
        side = vec3f(vec2f(ray.z * sign(ray.x), -ray.y) / size.x, select(1.0, 2.0, ray.x > 0.0));
    }
    // The sampler repeats, so it stops half a texel short of the edge.
    let most = 1.0 - 1.0 / f32(textureDimensions(sky_box).x);
    return textureSampleLevel(sky_box, terrain_sampler, 0.5 + 0.5 * most * side.xy, i32(side.z), 0.0).rgb;
}

@fragment
fn sky_box_fragment(backdrop: Backdrop) -> @location(0) vec4f {
    return encode(sky_box_colour(backdrop.ray));
}

@fragment
fn slope_fragment(slope: Slope) -> @location(0) vec4f {
    let normal = unit(slope.normal);
    let layers = slope.terrains & vec3u(255u);
    let colour = textureSample(terrain_textures, terrain_sampler, slope.uv, layers.x).rgb * slope.weights.x
        + textureSample(terrain_textures, terrain_sampler, slope.uv, layers.y).rgb * slope.weights.y
        + textureSample(terrain_textures, terrain_sampler, slope.uv, layers.z).rgb * slope.weights.z;
    let shine = dot(vec3f(slope.terrains > vec3u(255u)), slope.weights);
    var light = shade_glossy(colour, vec4f(vec3f(shine), 90.0), normal, slope.position, 1.0);
    if shine > 0.0 {
        let ray = normalize(slope.position);
        let mirrored = reflect(ray, normal);
        let grazing = 0.15 + 0.6 * pow(1.0 - abs(dot(ray, normal)), 3.0);
        light = mix(light, sky_box_colour(vec3f(mirrored.x, abs(mirrored.y), mirrored.z)), shine * grazing * (1.0 - haze(slope.position)));
    }
    return output(light);
}
