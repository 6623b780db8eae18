//! The source of the shaders.

use teem_world::{COMPACT_SKINNING_WGSL, DYEING_WGSL, SKINNING_WGSL};

const OWN: [&str; 10] = [
    include_str!("shaders/frame.wgsl"),
    include_str!("shaders/light.wgsl"),
    include_str!("shaders/surface.wgsl"),
    include_str!("shaders/character.wgsl"),
    include_str!("shaders/shade.wgsl"),
    include_str!("shaders/scenery.wgsl"),
    include_str!("shaders/ground.wgsl"),
    include_str!("shaders/glow.wgsl"),
    include_str!("shaders/course.wgsl"),
    include_str!("shaders/card.wgsl"),
];

/// WGSL for your own surfaces to take the painter's shadows, with [its bindings](crate::Painter::shadow_group) as this group.
///
/// `teem_sunshine(position, normal)` is the share of the sun's light that reaches a point in the world, from 0 to 1.
pub fn shadows_wgsl(group: u32) -> String {
    include_str!("shaders/shadows.wgsl").replace("@group(0)", &format!("@group({group})"))
}

/// All of them, as one module.
pub fn shader_source() -> String {
    [SKINNING_WGSL, COMPACT_SKINNING_WGSL, DYEING_WGSL, &shadows_wgsl(0)].concat() + &OWN.concat()
}
