//! What the shaders know of a kind of character.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec3Swizzles};
use teem_world::Character;

/// The most that have shade under them.
pub(crate) const SOLES: usize = 4;

/// The `Kind` of the shaders.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct KindUniform {
    joint_count: u32,
    height: f32,
    slider_count: u32,
    padding: u32,
    stance: [Vec2; 2],
    soles: [[[f32; 4]; 2]; SOLES],
    shade_limit: [f32; 4],
}

impl KindUniform {
    /// The shade under it has faded out where a pixel is `shade_limit` metres across.
    pub fn new(character: &Character, shade_limit: f32) -> Self {
        let mut uniform = Self {
            joint_count: character.joint_count() as u32,
            height: character.height(),
            slider_count: character.slider_count() as u32,
            shade_limit: [shade_limit; 4],
            ..Zeroable::zeroed()
        };
        let mut bounds: Option<[Vec2; 2]> = None;
        for (place, sole) in uniform.soles.iter_mut().zip(character.soles()) {
            let half_size = Vec2::from(sole.half_size).max(Vec2::splat(1e-4));
            let middle = Vec3::from(sole.middle).extend(sole.joint as f32);
            *place = [middle.into(), [half_size.x, half_size.y, 0.0, 0.0]];
            let [min, max] = [-half_size, half_size].map(|to| Vec3::from(sole.at_rest).xz() + to);
            bounds = Some(bounds.map_or([min, max], |[low, high]| [low.min(min), high.max(max)]));
        }
        if let Some([min, max]) = bounds {
            uniform.stance = [min.midpoint(max), (max - min) / 2.0];
        }
        uniform
    }
}
