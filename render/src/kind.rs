//! What the shaders know of a kind of character.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec3Swizzles};
use teem_world::{Character, Dye};

use crate::textures::linear;

/// The most that have shade under them.
pub(crate) const SOLES: usize = 4;

/// The `Kind` of the shaders.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct KindUniform {
    joint_count: u32,
    height: f32,
    slider_count: u32,
    /// A bit for each dye that the tint paints. With none, it paints everything.
    tinted_dyes: u32,
    stance: [Vec2; 2],
    soles: [[[f32; 4]; 2]; SOLES],
    shade_limit: [f32; 4],
    /// Linear colours, negative where the first dye shows. The last component is the dye's shift.
    dyes: [[[f32; 4]; Dye::COLOURS]; Dye::MOST],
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
        for ((colours, dye), bit) in uniform.dyes.iter_mut().zip(character.dyes()).zip(0..) {
            uniform.tinted_dyes |= u32::from(dye.is_tinted) << bit;
            *colours = dye.colours.map(|colour| {
                let [red, green, blue] = colour.map_or([-1.0; 3], |colour| colour.map(linear));
                [red, green, blue, dye.shift as f32]
            });
        }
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
