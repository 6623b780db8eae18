//! Internal to `teem`: use that crate instead, as nothing here is stable.
//!
//! Lua objects: sprites that move by themselves, and characters of a world. They run one after another, between steps.

mod budget;
mod calls;
mod crowd;
mod events;
mod game;
mod host;
mod locale;
mod looks;
mod maths;
mod neighbours;
mod operators;
mod pattern;
mod rewrite;
mod sandbox;
mod scripts;
mod sources;
mod strangers;
mod tables;
mod tokens;
mod trees;

pub use scripts::{ScriptSettings, ScriptValue, Scripts, SpriteStatus};
