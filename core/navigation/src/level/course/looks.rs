//! What a course is drawn with.

use std::sync::Arc;

use teem_table::image::Image;

/// How an item's picture stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stand {
    /// It turns to the eye.
    Turning,
    /// It faces this many radians from +Z towards +X.
    Fixed(f32),
    /// Two, at right angles.
    Crossed,
}

/// A course's light. Colours are sRGB, and may add up to more than 1.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sky {
    /// The direction of the main light.
    pub to_sun: [f32; 3],
    /// Its colour.
    pub sunlight: [f32; 3],
    /// That of the light from everywhere.
    pub ambient: [f32; 3],
    /// That of the fog, if there is any.
    pub fog: Option<[f32; 3]>,
}

/// The pictures of a course.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CourseLooks {
    /// One for each terrain. Those that no vertex has are a single pixel.
    pub terrains: Vec<Arc<Image>>,
    /// One for each kind of item that is in use and drawn.
    pub props: Vec<Option<(Arc<Image>, Stand)>>,
    /// The light.
    pub sky: Option<Sky>,
    /// The sides of the sky box: towards −Z, −X, +X, +Z, up and down.
    pub sky_box: [Option<Arc<Image>>; 6],
}
