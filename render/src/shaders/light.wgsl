// The light of the sun and the sky on a surface, and the haze before it.

// The share of light that paint or plastic reflects, head on.
const REFLECTANCE = 0.04;
// The sun is no point, so even a mirror spreads it this much.
const LEAST_ROUGHNESS = 0.09;

fn haze(position: vec3f) -> f32 {
    let depth = length(position) / frame.haze_distance;
    return 1.0 - exp(-depth * sqrt(depth));
}

fn hazed(light: vec3f, position: vec3f) -> vec3f {
    return mix(light, frame.horizon, haze(position));
}

fn sky_colour(ray: vec3f) -> vec3f {
    return mix(frame.horizon, frame.zenith, 1.0 - exp(-3.5 * max(ray.y, 0.0)));
}

// What a white surface shows in the shade. The sky is brighter towards the sun, which tells one shaded wall from the next.
fn sky_light(normal: vec3f) -> vec3f {
    let sunward = 1.0 + 0.2 * dot(normal.xz, frame.to_sun.xz);
    return mix(frame.ground_light, frame.sky_light, 0.5 + 0.5 * normal.y) * sunward;
}

// What a white surface shows of the sun.
fn sun_light(normal: vec3f, position: vec3f, slack: f32) -> vec3f {
    let facing = dot(normal, frame.to_sun);
    if facing <= 0.0 {
        return vec3f(0.0);
    }
    return frame.sunlight * facing * teem_sunshine_from_eye(position, normal, slack);
}

// The light that reaches the eye from a matt surface. `gloss` is the colour of a highlight, and then its exponent.
fn shade_glossy(colour: vec3f, gloss: vec4f, normal: vec3f, position: vec3f, slack: f32) -> vec3f {
    var sunlit = colour;
    if gloss.w > 0.0 {
        let halfway = normalize(frame.to_sun - normalize(position));
        sunlit += gloss.rgb * pow(max(dot(normal, halfway), 1e-4), gloss.w) / max(dot(normal, frame.to_sun), 0.125);
    }
    return hazed(colour * sky_light(normal) + sunlit * sun_light(normal, position, slack), position);
}

// The same with no highlight.
fn shade(colour: vec3f, normal: vec3f, position: vec3f, slack: f32) -> vec3f {
    return shade_glossy(colour, vec4f(0.0), normal, position, slack);
}

// A metallic-roughness material at one point.
struct Coat {
    colour: vec3f,
    metallic: f32,
    roughness: f32,
    specular: f32,
    occlusion: f32,
    emission: vec3f,
    normal: vec3f,
}

fn fifth_power(share: f32) -> f32 {
    return share * share * share * share * share;
}

// The sky and the ground, as blurred as a surface mirrors them.
fn surroundings(ray: vec3f, roughness: f32) -> vec3f {
    let blur = 0.02 + roughness;
    let sharp = mix(frame.ground_light, sky_colour(ray), smoothstep(-blur, blur, ray.y));
    return mix(sharp, sky_light(ray), roughness);
}

// GGX with Smith's masking, times pi.
fn highlight(roughness: f32, facing_sun: f32, facing_eye: f32, facing_halfway: f32) -> f32 {
    let width = roughness * roughness;
    let spread = facing_halfway * facing_halfway * (width * width - 1.0) + 1.0;
    let masking = 0.5 / mix(2.0 * facing_sun * facing_eye, facing_sun + facing_eye, width);
    return width * width / (spread * spread) * masking;
}

// `plain_normal` is that of the mesh, which the shadows go by.
fn shade_coat(coat: Coat, plain_normal: vec3f, position: vec3f, slack: f32) -> vec3f {
    let to_eye = -normalize(position);
    let facing_eye = clamp(dot(coat.normal, to_eye), 1e-3, 1.0);
    let roughness = max(coat.roughness, LEAST_ROUGHNESS);
    let sheen = REFLECTANCE * coat.specular;
    let head_on = mix(vec3f(sheen), coat.colour, coat.metallic);
    let grazing = max(coat.specular, coat.metallic);
    // Light that bounces twice among the facets of a rough surface comes out as from a matt one. Without it, that would be dark.
    let scattered = 0.6 * roughness * roughness * sqrt(roughness);
    let diffuse = coat.colour * (1.0 - coat.metallic) * (1.0 - sheen) + head_on * scattered;

    let mirrored = mix(head_on, max(head_on, vec3f(grazing * (1.0 - roughness))), fifth_power(1.0 - facing_eye));
    let ray = normalize(mix(reflect(-to_eye, coat.normal), coat.normal, 0.8 * roughness * roughness));
    var light = diffuse * sky_light(coat.normal) + mirrored * (1.0 - scattered) * surroundings(ray, roughness);
    light = light * coat.occlusion + coat.emission;

    // A bump on the side away from the sun is in the shadow of the rest.
    let lit = saturate(8.0 * dot(plain_normal, frame.to_sun) + 0.5);
    let facing_sun = dot(coat.normal, frame.to_sun);
    if min(facing_sun, lit) > 0.0 {
        let halfway = unit(frame.to_sun + to_eye);
        let reflected = mix(head_on, vec3f(grazing), fifth_power(1.0 - saturate(dot(halfway, to_eye))));
        let glint = highlight(roughness, facing_sun, facing_eye, saturate(dot(coat.normal, halfway)));
        let sun = frame.sunlight * facing_sun * lit * teem_sunshine_from_eye(position, plain_normal, slack);
        light += (diffuse + reflected * glint) * sun;
    }
    return hazed(light, position);
}
