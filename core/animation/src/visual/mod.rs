//! Trees that turn an entity's properties into its pictures, parts and colours.

mod atlas;
mod compile;
mod definition;
mod kernel;
#[cfg(test)]
mod tests;

pub use atlas::{Atlas, Sprite, SpriteBatch, SpriteView};
pub use compile::VisualTree;
pub use definition::Visual;
