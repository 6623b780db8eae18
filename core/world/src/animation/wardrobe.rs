//! What a tree's leaves do to a character.

use teem_animation::Character;
use teem_animation::visual::{Visual, VisualTree};
use teem_table::Handle;
use teem_table::error::{Error, invalid};

use crate::World;

/// Dresses characters by a [`VisualTree`]. A leaf such as `#ff8000` is a tint, and one such as `Helmet` shows those parts and
/// hides those of the leaves that are not chosen. An empty one is nothing. A tree of nothing but pictures hides every part.
#[derive(Clone, Debug)]
pub struct Wardrobe {
    /// For each leaf, its parts and its tint.
    leaves: Vec<(u32, Option<[u8; 3]>)>,
    /// The parts that it decides.
    parts: u32,
}

impl Wardrobe {
    /// It is an error if the character lacks a part.
    pub fn new(tree: &VisualTree, character: &Character) -> Result<Self, Error> {
        let meaning = |leaf: &String| match leaf.strip_prefix('#') {
            Some(digits) => {
                let colour = u32::from_str_radix(digits, 16)
                    .ok()
                    .filter(|_| digits.len() == 6 && !digits.starts_with('+'));
                let [_, channels @ ..] = colour
                    .ok_or_else(|| {
                        invalid(format!("the tint {leaf:?}"), "needs six hexadecimal digits")
                    })?
                    .to_be_bytes();
                Ok((0, Some(channels)))
            }
            None if leaf.is_empty() || Visual::is_picture(leaf) => Ok((0, None)),
            None => Ok((character.part_bits(leaf)?, None)),
        };
        let leaves: Vec<_> = tree.leaves().iter().map(meaning).collect::<Result<_, Error>>()?;
        let is_flat = leaves.iter().all(|leaf| *leaf == (0, None))
            && tree.leaves().iter().any(|leaf| Visual::is_picture(leaf));
        Ok(Self {
            parts: if is_flat { u32::MAX } else { leaves.iter().fold(0, |all, leaf| all | leaf.0) },
            leaves,
        })
    }

    /// Gives characters the `leaves` that were [resolved](VisualTree::resolve) for them. Those who have gone are passed over.
    pub fn dress(&self, world: &mut World, characters: &[Handle], leaves: &[u32]) {
        let has_tints = self.leaves.iter().any(|leaf| leaf.1.is_some());
        for (row, &handle) in characters.iter().enumerate() {
            let own = leaves
                .iter()
                .skip(row)
                .step_by(characters.len())
                .filter_map(|&leaf| self.leaves.get(leaf as usize));
            let (shown, tint) = own
                .fold((0, has_tints.then_some([255; 3])), |(shown, tint), leaf| {
                    (shown | leaf.0, leaf.1.or(tint))
                });
            world.edit_look(handle, |mut look| {
                look.hidden_parts = (look.hidden_parts | self.parts) & !shown;
                tint.map_or(look, |tint| look.tinted(tint))
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sign_is_no_digit_of_a_tint() {
        let tree = VisualTree::new(&Visual::leaf("#+f8000")).unwrap();
        assert!(Wardrobe::new(&tree, &Character::person()).is_err());
    }
}
