//! The colours that people come in.

use crate::model::Dye;

/// What a face of the mesh is coloured by. The dyes come first, in the order of `dyes`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is what its name says")]
pub enum Paint {
    Skin,
    Hair,
    /// Hair for some, neck for others.
    Nape,
    Shirt,
    /// Shirt for some, arm for others.
    Sleeve,
    Trousers,
    /// Trousers for some, leg for others.
    Shin,
    Shoes,
    Lips,
    Sole,
    Eye,
}

impl Paint {
    /// A vertex's dye, and the linear colour that it is multiplied by.
    pub fn resolve(self) -> (u32, [f32; 3]) {
        match self {
            Paint::Lips => (Paint::Skin as u32 + 1, [0.62, 0.36, 0.36]),
            Paint::Sole => (0, [0.55, 0.53, 0.5]),
            Paint::Eye => (0, [0.012, 0.01, 0.01]),
            dye => (dye as u32 + 1, [1.0; 3]),
        }
    }
}

const SKIN: &[u32] =
    &[0xF1C9A9, 0xE8B792, 0xD9A27A, 0xC68B62, 0xA86F4B, 0x86553A, 0x66422F, 0xEDBFA0];
const HAIR: &[u32] =
    &[0x1E1A19, 0x33251E, 0x4F3524, 0x71492A, 0x26201E, 0xB08A4E, 0x8A4326, 0x9A9794];
const SHIRT: &[u32] = &[
    0xC8453C, 0x3C6FB4, 0xE9E6DE, 0x3E8A5E, 0xE3B23C, 0x2B3550, 0xDD7A3A, 0x7FB2D6, 0x7A4E8E,
    0x2F8C92, 0xD98A9C, 0x70764A, 0x3A3A3F, 0x8C2F42, 0xA9B0B5, 0xF0DDB0,
];
const TROUSERS: &[u32] =
    &[0x33486B, 0x25272D, 0x4B6488, 0xA8946F, 0x55585E, 0x222F4A, 0x5C4A3A, 0x4A5540];
const SHOES: &[u32] = &[0x232326, 0xE6E4E0, 0x5B3B26, 0x3B4252];

/// Bit `n` of `worn` says whether choice `n` covers the skin.
fn dye(name: &'static str, shift: u32, colours: &[u32], worn: u16) -> Dye {
    let colour = |choice: usize| {
        let [_, red, green, blue] = colours[choice % colours.len()].to_be_bytes();
        (worn >> choice & 1 == 1).then_some([red, green, blue])
    };
    Dye { name, is_tinted: false, shift, colours: std::array::from_fn(colour) }
}

pub(super) fn dyes() -> Vec<Dye> {
    const ALL: u16 = u16::MAX;
    vec![
        dye("skin", 0, SKIN, ALL),
        dye("hair", 4, HAIR, ALL),
        dye("hair", 4, HAIR, 0x7F00),
        dye("shirt", 8, SHIRT, ALL),
        dye("shirt", 8, SHIRT, 0b0111_1001_0010_1010),
        dye("trousers", 12, TROUSERS, ALL),
        dye("trousers", 12, TROUSERS, 0b0111_0011_1111_1111),
        dye("shoes", 16, SHOES, ALL),
    ]
}
