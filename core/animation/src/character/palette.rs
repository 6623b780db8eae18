//! A character's dyes, as shaders take them.

use teem_table::material::linear;

use super::Character;
use crate::model::Dye;

/// WGSL for the colours that vary between characters: the function `teem_dye`. Add your own binding of
/// `teem_palette: array<vec4f, 272>`, which starts with a [`Character::palette`].
pub const DYEING_WGSL: &str = include_str!("dyeing.wgsl");

impl Character {
    /// The most entries in a [palette](Self::palette).
    pub const PALETTE_SIZE: usize = (Dye::MOST + 1) * Dye::COLOURS;

    /// Sixteen entries for vertices that have no dye, and then sixteen for each of its [dyes](Self::dyes).
    ///
    /// An entry is a linear colour, which is negative where the first dye shows, and then the dye's shift, plus 32 if the tint paints it.
    pub fn palette(&self) -> Vec<[f32; 4]> {
        const TINTED: u32 = 32;
        let tints_all = !self.dyes().iter().any(|dye| dye.is_tinted);
        let flag = |is_tinted: bool| if is_tinted || tints_all { TINTED } else { 0 };
        let mut palette = vec![[1.0, 1.0, 1.0, flag(false) as f32]; Dye::COLOURS];
        for dye in self.dyes() {
            palette.extend(dye.colours.map(|colour| {
                let [red, green, blue] = colour.map_or([-1.0; 3], |colour| colour.map(linear));
                [red, green, blue, (dye.shift + flag(dye.is_tinted)) as f32]
            }));
        }
        palette
    }
}
