// Pictures from an atlas: standing in the world, or flat on the screen.

// In place of the angle that a card faces.
const TURNING = 100.0;

struct Card {
    // The middle of its foot and the angle that it faces, or its top left in clip space.
    @location(0) place: vec4f,
    // Its width and height, and the metres that it is brought towards the eye.
    @location(1) size: vec4f,
    // Its left, top, width and height in the atlas, in pixels.
    @location(2) picture: vec4f,
}

struct Face {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) pixel: vec2f,
}

fn stand(card: Card, index: u32, viewer: vec3f) -> Face {
    let corner = pair_corner(index);
    var ahead = vec3f(sin(card.place.w), 0.0, cos(card.place.w));
    if card.place.w == TURNING {
        ahead = normalize(vec3f(viewer.x, 0.0, viewer.z) + vec3f(0.0, 0.0, 1e-6));
    }
    let across = vec3f(ahead.z, 0.0, -ahead.x) * (corner.x - 0.5) * card.size.x;
    let position = card.place.xyz - frame.eye + across + vec3f(0.0, (1.0 - corner.y) * card.size.y, 0.0) + ahead * card.size.z;
    return Face(frame.to_clip * vec4f(position, 1.0), position, card.picture.xy + corner * card.picture.zw);
}

@vertex
fn card_vertex(card: Card, @builtin(vertex_index) index: u32) -> Face {
    return stand(card, index, frame.eye - card.place.xyz);
}

@vertex
fn card_caster_vertex(card: Card, @builtin(vertex_index) index: u32) -> Face {
    return stand(card, index, frame.to_sun);
}

fn card_colour(face: Face) -> vec4f {
    return textureSample(colour_texture, colour_sampler, face.pixel / vec2f(textureDimensions(colour_texture)));
}

// Below a half, so that thin branches outlast their mip-maps.
const CARD_CUTOFF = 0.4;

@fragment
fn card_fragment(face: Face) -> @location(0) vec4f {
    let colour = card_colour(face);
    if colour.a < CARD_CUTOFF {
        discard;
    }
    // The picture has its own shading, and would shade itself.
    let light = mix(frame.ground_light, frame.sky_light, 0.75) + 0.6 * frame.sunlight;
    return output(hazed(colour.rgb * light, face.position));
}

@fragment
fn card_caster_fragment(face: Face) {
    if card_colour(face).a < CARD_CUTOFF {
        discard;
    }
}

@vertex
fn flat_vertex(card: Card, @builtin(vertex_index) index: u32) -> Face {
    let corner = pair_corner(index);
    let clip = (card.place.xy + corner * card.size.xy - frame.crop.xy) / frame.crop.zw;
    return Face(vec4f(clip, 0.0, 1.0), vec3f(0.0), card.picture.xy + corner * card.picture.zw);
}

@fragment
fn flat_fragment(face: Face) -> @location(0) vec4f {
    let colour = textureLoad(colour_texture, vec2u(face.pixel), 0);
    return encode(colour.rgb) * colour.a;
}

@fragment
fn blank_fragment() -> @location(0) vec4f {
    return encode(vec3f(0.012, 0.014, 0.02));
}
