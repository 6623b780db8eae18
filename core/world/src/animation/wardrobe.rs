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
    leaves: Vec<Leaf>,
    /// The parts that it decides.
    parts: u32,
}

/// What one leaf of the tree shows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Leaf {
    parts: u32,
    tint: Option<[u8; 3]>,
}

impl Leaf {
    fn new(name: &str, character: &Character) -> Result<Self, Error> {
        if let Some(digits) = name.strip_prefix('#') {
            let tint = parse_tint(digits).ok_or_else(|| {
                invalid(format!("the tint {name:?}"), "needs six hexadecimal digits")
            })?;
            Ok(Self { parts: 0, tint: Some(tint) })
        } else if name.is_empty() || Visual::is_picture(name) {
            Ok(Self::default())
        } else {
            Ok(Self { parts: character.part_bits(name)?, tint: None })
        }
    }
}

fn parse_tint(digits: &str) -> Option<[u8; 3]> {
    if digits.len() != 6 || digits.starts_with('+') {
        return None;
    }
    let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some([red, green, blue])
}

impl Wardrobe {
    /// It is an error if the character lacks a part.
    pub fn new(tree: &VisualTree, character: &Character) -> Result<Self, Error> {
        let leaves = tree.leaves().iter().map(|name| Leaf::new(name, character));
        let leaves: Vec<Leaf> = leaves.collect::<Result<_, _>>()?;
        let is_flat = leaves.iter().all(|leaf| *leaf == Leaf::default())
            && tree.leaves().iter().any(|name| Visual::is_picture(name));
        let parts =
            if is_flat { u32::MAX } else { leaves.iter().fold(0, |all, leaf| all | leaf.parts) };
        Ok(Self { leaves, parts })
    }

    /// Gives characters the `leaves` that were [resolved](VisualTree::resolve) for them. Those who have gone are passed over.
    pub fn dress(&self, world: &mut World, characters: &[Handle], leaves: &[u32]) {
        let has_tints = self.leaves.iter().any(|leaf| leaf.tint.is_some());
        for (row, &handle) in characters.iter().enumerate() {
            let own = leaves
                .iter()
                .skip(row)
                .step_by(characters.len())
                .filter_map(|&leaf| self.leaves.get(leaf as usize));
            let mut shown = 0;
            let mut tint = has_tints.then_some([255; 3]);
            for leaf in own {
                shown |= leaf.parts;
                tint = leaf.tint.or(tint);
            }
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
