//! Tux Racer's figures of spheres, keyframes and courses, in the dialects of Extreme Tux Racer and of Bunny Hill.

mod catalogue;
mod course;
mod keyframes;
mod nodes;
mod props;
mod records;
mod resources;
mod shape;
mod skin;
mod sky;
mod terrains;

pub use course::CourseSettings;
pub use shape::{Shape, Sphere};
